//! The rows of a CSV or xlsx file, one at a time, as text.

use std::{
    fs::File,
    io::{BufRead, BufReader, Cursor, Read},
    path::Path,
};

use anyhow::{Context, bail, ensure};
use calamine::{DataRef, Reader, Xlsx};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use indicatif::ProgressBar;

use super::columns::Header;

pub const MAX_ROW: usize = 8 << 10;
/// The header is looked for in this much of a CSV file, to learn its separator.
const OPENING: u64 = 64 << 10;
const MAX_COLUMNS: usize = 256;

pub enum Source {
    /// With its size in bytes.
    Csv(Box<dyn Read>, u64, Option<&'static Encoding>),
    /// With the name of the sheet to read, if one was given.
    Xlsx(Box<Xlsx<BufReader<File>>>, Option<String>),
}

/// Takes a row's number as a spreadsheet shows it, and its cells.
pub trait Visit: FnMut(u64, Vec<String>) -> anyhow::Result<()> {}
impl<F: FnMut(u64, Vec<String>) -> anyhow::Result<()>> Visit for F {}

impl Source {
    pub fn open(
        path: &Path,
        encoding: Option<&'static Encoding>,
        sheet: Option<String>,
    ) -> anyhow::Result<Self> {
        let file = File::open(path)?;
        ensure!(file.metadata()?.is_file(), "it is not a file; a pipe cannot be read twice");
        let (size, mut file) = (file.metadata()?.len(), BufReader::new(file));
        match file.fill_buf()? {
            [b'P', b'K', 3, 4, ..] => {
                Ok(Self::Xlsx(Box::new(Xlsx::new(file).context("not an xlsx workbook")?), sheet))
            }
            [0xD0, 0xCF, ..] => {
                bail!("this is an old or encrypted workbook; save it as plain xlsx or CSV")
            }
            _ => Ok(Self::Csv(Box::new(file), size, encoding)),
        }
    }

    pub(super) fn notice(&self) -> Option<String> {
        let Self::Xlsx(workbook, None) = self else { return None };
        let sheets = workbook.sheet_names();
        (sheets.len() > 1).then(|| {
            format!("Reading only the first of the sheets {sheets:?}; --sheet picks another.")
        })
    }

    pub(super) fn visit(self, bar: &ProgressBar, visit: impl Visit) -> anyhow::Result<()> {
        match self {
            Self::Csv(file, size, encoding) => {
                bar.set_length(size);
                let text = DecodeReaderBytesBuilder::new()
                    .encoding(encoding)
                    .utf8_passthru(true)
                    .strip_bom(true)
                    .build(bar.wrap_read(file));
                csv_rows(text, visit)
            }
            Self::Xlsx(workbook, sheet) => xlsx_rows(*workbook, sheet, bar, visit),
        }
    }
}

fn csv_rows(mut text: impl Read, mut visit: impl Visit) -> anyhow::Result<()> {
    let mut opening = Vec::new();
    text.by_ref().take(OPENING).read_to_end(&mut opening)?;
    let builder = |separator: u8| {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(separator);
        builder
    };
    let known_columns = |separator: &u8| {
        let rows = builder(*separator)
            .from_reader(&opening[..])
            .into_records()
            .flatten()
            .take(Header::WITHIN_ROWS);
        rows.map(|row| Header::known(row.iter())).max()
    };
    let separator = [b'\t', b';', b','].into_iter().max_by_key(known_columns).unwrap_or(b',');
    // Rows are numbered by their line ends, which the last one may lack.
    let mut reader =
        builder(separator).from_reader(Cursor::new(&opening).chain(text).chain(&b"\n"[..]));
    let (mut record, mut number) = (csv::StringRecord::new(), 0);
    loop {
        let line = reader.position().line();
        match reader.read_record(&mut record) {
            Ok(false) => return Ok(()),
            Ok(true) => {}
            Err(error) if matches!(error.kind(), csv::ErrorKind::Utf8 { .. }) => {
                bail!(
                    "row {} is not UTF-8 text; if Excel saved it in Chinese, add --encoding gbk",
                    number + 1
                )
            }
            Err(error) => return Err(error.into()),
        }
        // The reader passes over empty lines, which a spreadsheet counts as rows.
        let inner = record.as_slice().matches('\n').count() as u64;
        number += (reader.position().line() - line).saturating_sub(inner).max(1);
        visit(number, record.iter().map(String::from).collect())?;
    }
}

fn xlsx_rows(
    mut workbook: Xlsx<BufReader<File>>,
    sheet: Option<String>,
    bar: &ProgressBar,
    mut visit: impl Visit,
) -> anyhow::Result<()> {
    let sheets = workbook.sheet_names();
    let chosen = sheets.iter().find(|name| sheet.as_ref().is_none_or(|wanted| wanted == *name));
    let chosen = chosen.with_context(|| format!("--sheet: the workbook has only {sheets:?}"))?;
    let mut reader = workbook.worksheet_cells_reader(chosen)?;
    bar.set_length(reader.dimensions().end.0.into());
    let (mut number, mut cells) = (0, Vec::new());
    while let Some(cell) = reader.next_cell()? {
        let (row, column) = (u64::from(cell.get_position().0) + 1, cell.get_position().1 as usize);
        if row != number {
            visit(number, std::mem::take(&mut cells))?;
            number = row;
            bar.set_position(row);
        }
        if column < MAX_COLUMNS {
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = text(cell.get_value());
        }
    }
    visit(number, cells)
}

fn text(cell: &DataRef) -> String {
    match cell {
        // A spreadsheet keeps 15 digits of a number. This form says that the rest are lost.
        DataRef::Float(number) if number.abs() >= 1e15 => format!("{number:E}").replace('E', "E+"),
        DataRef::DateTime(serial) => serial.as_datetime().map_or_else(String::new, |at| {
            at.format("%Y-%m-%d %H:%M:%S").to_string().trim_end_matches(" 00:00:00").into()
        }),
        other => calamine::Data::from(other.clone()).to_string(),
    }
}

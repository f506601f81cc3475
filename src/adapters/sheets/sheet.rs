//! The rows of a CSV or xlsx file, one at a time, as text.

use std::{
    fs,
    io::{BufReader, Cursor, Read},
    path::Path,
};

use anyhow::{bail, ensure};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use indicatif::ProgressBar;

use super::{
    columns::Header,
    limits::{self, MAX_COLUMNS, MAX_ROW},
    workbook::Workbook,
    worksheet::File,
};
use crate::domain::message::{Message, msg};

/// The header is looked for in this much of a CSV file, to learn its separator.
const OPENING: u64 = 64 << 10;

pub enum Source {
    /// With its size in bytes.
    Csv(Box<dyn Read>, u64, Option<&'static Encoding>),
    Xlsx(Box<Workbook>),
}

/// Takes a row's number as a spreadsheet shows it, and its cells.
pub trait Visit: FnMut(u64, Vec<String>) -> anyhow::Result<()> {}
impl<F: FnMut(u64, Vec<String>) -> anyhow::Result<()>> Visit for F {}

/// How a file is to be read.
pub struct Reading {
    /// Of a CSV file that is not UTF-8.
    pub encoding: Option<&'static Encoding>,
    pub sheet: Option<String>,
    /// For all the parts of a workbook together, in bytes. Its cells' text may take a quarter of it.
    pub max_unpacked: u64,
}

impl Source {
    pub fn open(path: &Path, how: &Reading) -> anyhow::Result<Self> {
        let file = fs::File::open(path)?;
        let metadata = file.metadata()?;
        ensure!(metadata.is_file(), "it is not a file; a pipe cannot be read twice");
        Self::new(Box::new(BufReader::new(file)), metadata.len(), how)
    }

    pub fn new(mut file: Box<dyn File>, size: u64, how: &Reading) -> anyhow::Result<Self> {
        match file.fill_buf()? {
            [b'P', b'K', 3, 4, ..] => {
                Ok(Self::Xlsx(Workbook::open(file, how.sheet.clone(), how.max_unpacked)?.into()))
            }
            [0xD0, 0xCF, ..] => bail!(msg::old_workbook()),
            _ => Ok(Self::Csv(file, size, how.encoding)),
        }
    }

    /// In bytes. Many cells of a workbook can share one long string.
    pub(super) fn max_text(&self) -> u64 {
        if let Self::Xlsx(workbook) = self { workbook.max_text } else { u64::MAX }
    }

    pub(super) fn notice(&self) -> Option<Message> {
        if let Self::Xlsx(workbook) = self { workbook.notice.clone() } else { None }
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
            Self::Xlsx(workbook) => workbook.visit(bar, visit),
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
    let whole = Cursor::new(&opening).chain(text).chain(&b"\n"[..]);
    let mut reader = builder(separator).from_reader(whole.take(MAX_ROW));
    let (mut record, mut number) = (csv::StringRecord::new(), 0);
    loop {
        let line = reader.position().line();
        reader.get_mut().set_limit(MAX_ROW);
        let outcome = reader.read_record(&mut record);
        ensure!(reader.get_ref().limit() > 0, msg::open_quote(limits::long_row(number + 1)));
        match outcome {
            Ok(false) => return Ok(()),
            Ok(true) => {}
            Err(error) if matches!(error.kind(), csv::ErrorKind::Utf8 { .. }) => {
                bail!(msg::not_utf8(number + 1))
            }
            Err(error) => return Err(error.into()),
        }
        // The reader passes over empty lines, which a spreadsheet counts as rows.
        let inner = record.as_slice().matches('\n').count() as u64;
        number += (reader.position().line() - line).saturating_sub(inner).max(1);
        ensure!(record.len() <= MAX_COLUMNS, limits::wide_row(number));
        visit(number, record.iter().map(String::from).collect())?;
    }
}

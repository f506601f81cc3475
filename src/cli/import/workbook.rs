//! The rows of one sheet of an xlsx file.

use std::{fs::File, io::BufReader};

use anyhow::{Context, ensure};
use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use indicatif::ProgressBar;

use super::{
    columns::Header,
    limits::{self, MAX_COLUMNS, MAX_ROW},
};

pub struct Workbook {
    file: Xlsx<BufReader<File>>,
    sheet: String,
    /// Set if there was a choice, and the user made none.
    pub notice: Option<String>,
}

impl Workbook {
    /// Without `sheet`, it takes the first visible one that has a header and a row below it.
    pub fn open(mut file: BufReader<File>, sheet: Option<String>) -> anyhow::Result<Self> {
        limits::check_workbook(&mut file)?;
        let file = Xlsx::new(file).context("not an xlsx workbook")?;
        let names = file.sheet_names();
        if let Some(sheet) = sheet {
            ensure!(names.contains(&sheet), "--sheet: the workbook has only {names:?}");
            return Ok(Self { file, sheet, notice: None });
        }
        let shown = file.sheets_metadata().iter().filter(|sheet| {
            sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
        });
        let shown: Vec<String> = shown.map(|sheet| sheet.name.clone()).collect();
        let first = shown.first().context("the workbook has no visible sheet")?.clone();
        let mut workbook = Self { file, sheet: first, notice: None };
        for sheet in shown {
            if workbook.has_orders(&sheet)? {
                workbook.sheet = sheet;
                break;
            }
        }
        workbook.notice = (names.len() > 1).then(|| {
            format!(
                "Reading only {:?} of the sheets {names:?}; --sheet picks another.",
                workbook.sheet
            )
        });
        Ok(workbook)
    }

    pub fn visit(
        mut self,
        bar: &ProgressBar,
        mut visit: impl FnMut(u64, Vec<String>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let sheet = self.sheet.clone();
        self.read_while(&sheet, bar, |row, cells| visit(row, cells).map(|()| true))
    }

    fn has_orders(&mut self, sheet: &str) -> anyhow::Result<bool> {
        let (mut has_header, mut has_orders) = (false, false);
        self.read_while(sheet, &ProgressBar::hidden(), |row, cells| {
            has_orders = has_header && cells.iter().any(|cell| !cell.trim().is_empty());
            has_header |= Header::known(cells.iter().map(String::as_str)) >= Header::LEAST_KNOWN;
            Ok(!has_orders && (has_header || row < Header::WITHIN_ROWS as u64))
        })?;
        Ok(has_orders)
    }

    /// Gives `visit` one row after another, for as long as it returns true.
    fn read_while(
        &mut self,
        sheet: &str,
        bar: &ProgressBar,
        mut visit: impl FnMut(u64, Vec<String>) -> anyhow::Result<bool>,
    ) -> anyhow::Result<()> {
        let mut reader = self.file.worksheet_cells_reader(sheet)?;
        bar.set_length(reader.dimensions().end.0.into());
        let (mut number, mut cells, mut bytes) = (0, Vec::new(), 0);
        while let Some(cell) = reader.next_cell()? {
            let (row, column) = cell.get_position();
            let (row, column) = (u64::from(row) + 1, column as usize);
            if row != number {
                if !visit(number, std::mem::take(&mut cells))? {
                    return Ok(());
                }
                (number, bytes) = (row, 0);
                bar.set_position(row);
            }
            let text = text(cell.get_value());
            bytes += text.len() as u64;
            ensure!(bytes <= MAX_ROW, limits::long_row(row));
            ensure!(column < MAX_COLUMNS, limits::wide_row(row));
            if !text.is_empty() {
                cells.resize(cells.len().max(column + 1), String::new());
                cells[column] = text;
            }
        }
        visit(number, cells).map(drop)
    }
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

//! An xlsx file, and the choice of its sheet.

use std::{fs::File, io::BufReader};

use anyhow::{Context, ensure};
use calamine::{Reader, SheetType, SheetVisible, Xlsx};
use indicatif::ProgressBar;

use super::{
    columns::Header,
    limits::{self, Counts},
    worksheet,
};

pub struct Workbook {
    file: Xlsx<BufReader<File>>,
    counts: Counts,
    sheet: String,
    /// Set if there was a choice, and the user made none.
    pub notice: Option<String>,
}

impl Workbook {
    /// Without `sheet`, it takes the first visible one that has a header and an order below it.
    pub fn open(mut file: BufReader<File>, sheet: Option<String>) -> anyhow::Result<Self> {
        let counts = limits::check_workbook(&mut file)?;
        let file = Xlsx::new(file).context("not an xlsx workbook")?;
        let names = file.sheet_names();
        if let Some(sheet) = sheet {
            ensure!(names.contains(&sheet), "--sheet: the workbook has only {names:?}");
            return Ok(Self { file, counts, sheet, notice: None });
        }
        let shown = file.sheets_metadata().iter().filter(|sheet| {
            sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
        });
        let shown: Vec<String> = shown.map(|sheet| sheet.name.clone()).collect();
        let first = shown.first().context("the workbook has no visible sheet")?.clone();
        let mut workbook = Self { file, counts, sheet: first, notice: None };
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
        let visit = |row, cells| visit(row, cells).map(|()| true);
        worksheet::read_while(&mut self.file, &self.sheet, self.counts, bar, visit)
    }

    /// A template may have its rows numbered, or a row of totals, and no order.
    fn has_orders(&mut self, sheet: &str) -> anyhow::Result<bool> {
        let (mut origin, mut has_orders) = (None, false);
        let look = |row, cells: Vec<String>| {
            if let Some(place) = origin {
                has_orders = cells.get(place).is_some_and(|cell: &String| !cell.trim().is_empty());
            } else if Header::known(cells.iter().map(String::as_str)) >= Header::LEAST_KNOWN {
                origin = Some(Header::origin_place(&cells).unwrap_or_default());
            }
            Ok(!has_orders && (origin.is_some() || row < Header::WITHIN_ROWS as u64))
        };
        let hidden = ProgressBar::hidden();
        worksheet::read_while(&mut self.file, sheet, Counts::default(), &hidden, look)?;
        Ok(has_orders)
    }
}

//! An xlsx file, and the choice of its sheet.

use anyhow::ensure;
use calamine::{Reader, SheetType, SheetVisible, Xlsx};
use indicatif::ProgressBar;

use super::{
    columns::Header,
    limits::{self, Counts},
    worksheet::{self, Book, File},
};
use crate::domain::message::{Arg, Message, msg};

pub struct Workbook {
    file: Book,
    counts: Counts,
    sheet: String,
    /// Set if there was a choice, and the user made none.
    pub notice: Option<Message>,
    pub(super) max_text: u64,
}

impl Workbook {
    /// Without `sheet`, it takes the first visible one that has a header and an order below it.
    pub fn open(
        mut file: Box<dyn File>,
        sheet: Option<String>,
        max_unpacked: u64,
    ) -> anyhow::Result<Self> {
        let counts = limits::check_workbook(&mut file, max_unpacked)?;
        let file = Xlsx::new(file).map_err(limits::not_a_workbook)?;
        let (names, max_text) = (file.sheet_names(), max_unpacked / 4);
        let listed = || Arg::list(names.iter().map(|name| Arg::typed(name)));
        if let Some(sheet) = sheet {
            ensure!(names.contains(&sheet), msg::no_such_sheet(listed()));
            return Ok(Self { file, counts, sheet, notice: None, max_text });
        }
        let shown = file.sheets_metadata().iter().filter(|sheet| {
            sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
        });
        let shown: Vec<String> = shown.map(|sheet| sheet.name.clone()).collect();
        let first = shown.first().ok_or_else(msg::no_visible_sheet)?.clone();
        let mut workbook = Self { file, counts, sheet: first, notice: None, max_text };
        for sheet in shown {
            if workbook.has_orders(&sheet)? {
                workbook.sheet = sheet;
                break;
            }
        }
        workbook.notice = (names.len() > 1)
            .then(|| msg::reading_one_sheet(Arg::typed(&workbook.sheet), listed()));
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

//! The rows of one sheet of an xlsx file, as a person sees them.

use std::{
    collections::BTreeMap,
    io::{BufRead, Seek},
};

use anyhow::ensure;
use calamine::{DataRef, Style, Xlsx};
use foldhash::{HashMap, HashSet};
use indicatif::ProgressBar;

use super::limits::{self, Counts, MAX_COLUMNS, MAX_ROW};

/// Stands for a formula that a program wrote, and no spreadsheet has yet worked out.
pub const UNSAVED_FORMULA: &str = "=…";

/// A file on disk, or one that was uploaded.
pub trait File: BufRead + Seek {}
impl<T: BufRead + Seek> File for T {}

pub type Book = Xlsx<Box<dyn File>>;
/// A row and a column, counted from 0.
type Position = (u32, u32);

/// Gives `visit` each row's number and cells, for as long as it returns true.
pub fn read_while(
    book: &mut Book,
    sheet: &str,
    counts: Counts,
    bar: &ProgressBar,
    mut visit: impl FnMut(u64, Vec<String>) -> anyhow::Result<bool>,
) -> anyhow::Result<()> {
    // Each of these takes a pass over the sheet.
    let mut merges = if counts.merges > 0 { Merges::of(book, sheet)? } else { Merges::default() };
    let unsaved =
        if counts.formulas > 0 { unsaved_formulas(book, sheet)? } else { HashSet::default() };

    let mut reader = book.worksheet_cells_reader(sheet)?;
    bar.set_length(reader.dimensions().end.0.into());
    let mut row = Row::default();
    while let Some((cell, style)) = reader.next_cell_with_style_id()? {
        let position = cell.get_position();
        let number = u64::from(position.0) + 1;
        if number != row.number {
            let done = std::mem::replace(&mut row, Row { number, ..Row::default() });
            if !visit(done.number, merges.fill(done)?)? {
                return Ok(());
            }
            bar.set_position(number);
        }
        let text = match unsaved.contains(&position) {
            true => UNSAVED_FORMULA.into(),
            false => text(cell.get_value(), reader.styles().get(style)),
        };
        merges.remember(position, &text);
        row.set(position.1 as usize, text)?;
    }
    visit(row.number, merges.fill(row)?).map(drop)
}

#[derive(Default)]
struct Row {
    number: u64,
    cells: Vec<String>,
    bytes: u64,
}

impl Row {
    fn set(&mut self, column: usize, text: String) -> anyhow::Result<()> {
        self.bytes += text.len() as u64;
        ensure!(self.bytes <= MAX_ROW, limits::long_row(self.number));
        ensure!(column < MAX_COLUMNS, limits::wide_row(self.number));
        if !text.is_empty() {
            self.cells.resize(self.cells.len().max(column + 1), String::new());
            self.cells[column] = text;
        }
        Ok(())
    }
}

/// A cell that is merged downwards is stored in its first row only, and speaks for all of them.
#[derive(Default)]
struct Merges {
    /// The number of the last row of each, by its first cell.
    ahead: HashMap<Position, u64>,
    /// By column: the number of the last row, and the text.
    open: BTreeMap<usize, (u64, String)>,
}

impl Merges {
    fn of(book: &mut Book, sheet: &str) -> anyhow::Result<Self> {
        let ranges = book.merge_cells_by_sheet_name(sheet)?.into_iter();
        let ahead = ranges.map(|range| (range.start, u64::from(range.end.0) + 1)).collect();
        Ok(Self { ahead, open: BTreeMap::new() })
    }

    fn remember(&mut self, position: Position, text: &str) {
        if let Some(last_row) = self.ahead.remove(&position) {
            self.open.insert(position.1 as usize, (last_row, text.into()));
        }
    }

    /// A row with no cell of its own is only the lower part of a tall one, and stays empty.
    fn fill(&mut self, mut row: Row) -> anyhow::Result<Vec<String>> {
        self.open.retain(|_, (last_row, _)| *last_row >= row.number);
        if !row.cells.is_empty() {
            for (&column, (_, text)) in &self.open {
                if row.cells.get(column).is_none_or(String::is_empty) {
                    row.set(column, text.clone())?;
                }
            }
        }
        Ok(row.cells)
    }
}

fn unsaved_formulas(book: &mut Book, sheet: &str) -> anyhow::Result<HashSet<Position>> {
    let (mut reader, mut unsaved) = (book.worksheet_cells_reader(sheet)?, HashSet::default());
    while let Some(cell) = reader.next_cell_with_formula_metadata()? {
        if cell.formula.is_some() && cell.value == DataRef::Empty {
            unsaved.insert(cell.pos);
        }
    }
    Ok(unsaved)
}

fn text(cell: &DataRef, style: Option<&Style>) -> String {
    match cell {
        // A spreadsheet keeps 15 digits of a number. This form says that the rest are lost.
        DataRef::Float(number) if number.abs() >= 1e15 => format!("{number:E}").replace('E', "E+"),
        DataRef::DateTime(serial) => {
            let format = style.and_then(|style| style.number_format.as_ref());
            let shows_hours = format.is_some_and(|format| format.format_code.contains(['h', 'H']));
            let form = match serial.as_f64() {
                ..1.0 => "%H:%M",
                days if shows_hours || days.fract() > 0.0 => "%Y-%m-%d %H:%M:%S",
                _ => "%Y-%m-%d",
            };
            let written = serial.as_datetime().map(|at| at.format(form).to_string());
            written.unwrap_or_else(|| "###".into())
        }
        other => calamine::Data::from(other.clone()).to_string(),
    }
}

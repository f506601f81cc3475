//! How large a file may be. A small xlsx can unpack to gigabytes, so it is measured before it is
//! read. Each limit is above what a spreadsheet can hold, or a million orders need.

use std::io::{BufReader, Read, Seek};

use anyhow::ensure;
use quick_xml::events::Event;
use zip::ZipArchive;

use crate::domain::message::{Arg, Message, msg};

/// A longer row is refused alone. A batch of such rows stays within the API's 4 MiB.
pub const MAX_ORDER_ROW: usize = 8 << 10;
/// Past this many of those, or any limit below, the whole file is refused.
const MAX_LONG_ROWS: u32 = 100;
pub const MAX_ROW: u64 = 1 << 20;
pub const MAX_COLUMNS: usize = 16_384;
/// Excel's 32,767 characters, each escaped as XML.
const MAX_CELL: u64 = 256 << 10;
/// Of one sheet's XML, and of its cells' text.
const MAX_SHEET: u64 = 2 << 30;
/// These parts of a workbook are held in memory.
const MAX_STRING_TABLE: u64 = 256 << 20;
/// Shared strings, merged ranges and formulas are each held in memory.
const MAX_ITEMS: u64 = 8_000_000;
const MAX_OTHER_PART: u64 = 32 << 20;

/// The size of the rows that were read so far.
pub struct Total {
    max_bytes: u64,
    bytes: u64,
    long_rows: u32,
}

impl Total {
    pub fn within(max_bytes: u64) -> Self {
        Self { max_bytes: max_bytes.min(MAX_SHEET), bytes: 0, long_rows: 0 }
    }

    pub fn add(&mut self, row: u64, cells: &[String]) -> anyhow::Result<()> {
        self.bytes += cells.iter().map(|cell| cell.len() as u64 + 1).sum::<u64>();
        self.long_rows += u32::from(is_too_long(cells));
        ensure!(self.bytes <= self.max_bytes, msg::sheet_too_large(row, self.max_bytes >> 20));
        ensure!(
            self.long_rows <= MAX_LONG_ROWS,
            msg::too_many_long_rows(row, MAX_LONG_ROWS, MAX_ORDER_ROW)
        );
        Ok(())
    }
}

pub fn is_too_long(cells: &[String]) -> bool {
    cells.iter().map(String::len).sum::<usize>() > MAX_ORDER_ROW
}

pub fn long_row(row: u64) -> Message {
    msg::row_too_large(row, MAX_ROW >> 20)
}

pub fn wide_row(row: u64) -> Message {
    msg::row_too_wide(row, MAX_COLUMNS)
}

/// How many of some things a workbook has.
#[derive(Default, Clone, Copy)]
pub struct Counts {
    strings: u64,
    pub merges: u64,
    pub formulas: u64,
}

/// What any error in reading a file says.
pub fn cause(error: anyhow::Error) -> Message {
    error.downcast().unwrap_or_else(|error| msg::file_unreadable(format!("{error:#}")))
}

pub fn not_a_workbook(cause: impl ToString) -> Message {
    msg::not_a_workbook(cause.to_string())
}

/// `room` is the most that all of its parts may unpack to.
pub fn check_workbook(file: impl Read + Seek, mut room: u64) -> anyhow::Result<Counts> {
    let mut counts = Counts::default();
    let mut archive = ZipArchive::new(file).map_err(not_a_workbook)?;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(not_a_workbook)?;
        let name = part.name()?.to_lowercase();
        let limit = match &name {
            name if name.ends_with("sharedstrings.xml") => MAX_STRING_TABLE,
            name if ["styles.xml", "workbook.xml", ".rels"]
                .iter()
                .any(|end| name.ends_with(end)) =>
            {
                MAX_OTHER_PART
            }
            name if name.contains("sheet") && name.ends_with(".xml") => MAX_SHEET,
            // Pictures and the like are never read.
            _ => continue,
        };
        let limit = limit.min(room);
        let too_large = msg::part_too_large(&name, limit >> 20);
        ensure!(part.size() <= limit, too_large);
        // The size that an archive states may be untrue.
        let mut unpacked = part.take(limit + 1);
        let checked = check_cells(&mut unpacked, &mut counts);
        ensure!(unpacked.limit() > 0, too_large);
        checked.map_err(|error| msg::in_part(&name, cause(error)))?;
        room -= limit + 1 - unpacked.limit();
    }
    Ok(counts)
}

/// No cell, shared string, tag or text may be larger than `MAX_CELL`.
fn check_cells(xml: impl Read, counts: &mut Counts) -> anyhow::Result<()> {
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(xml).take(MAX_CELL));
    reader.config_mut().check_end_names = false;
    reader.config_mut().expand_empty_elements = true;
    let (mut buffer, mut in_cell) = (Vec::new(), false);
    loop {
        buffer.clear();
        let event = reader.read_event_into(&mut buffer);
        ensure!(reader.get_ref().limit() > 0, msg::cell_too_large(MAX_CELL >> 10));
        match event? {
            Event::Start(tag) => {
                let name = tag.local_name();
                in_cell |= matches!(name.as_ref(), "c" | "si");
                match name.as_ref() {
                    "si" => count(&mut counts.strings, "strings")?,
                    "mergeCell" => count(&mut counts.merges, "merged ranges")?,
                    "f" => count(&mut counts.formulas, "formulas")?,
                    _ => {}
                }
            }
            Event::End(tag) if matches!(tag.local_name().as_ref(), "c" | "si") => in_cell = false,
            Event::Eof => return Ok(()),
            _ => {}
        }
        if !in_cell {
            reader.get_mut().set_limit(MAX_CELL);
        }
    }
}

fn count(so_far: &mut u64, what: &str) -> anyhow::Result<()> {
    *so_far += 1;
    ensure!(*so_far <= MAX_ITEMS, msg::too_many_items(MAX_ITEMS, Arg::word(what)));
    Ok(())
}

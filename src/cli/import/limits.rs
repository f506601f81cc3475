//! How large a file may be. A small xlsx can unpack to gigabytes, so it is measured before it is
//! read. Each limit is above what a spreadsheet can hold, or a million orders need.

use std::io::{BufReader, Read, Seek};

use anyhow::{Context, ensure};
use quick_xml::events::Event;
use zip::ZipArchive;

/// A longer row is refused alone. A batch of such rows stays within the API's 4 MiB.
pub const MAX_ORDER_ROW: usize = 8 << 10;
/// Past this, or any limit below, the whole file is refused.
pub const MAX_ROW: u64 = 1 << 20;
pub const MAX_COLUMNS: usize = 16_384;
/// Excel's 32,767 characters, each escaped as XML.
const MAX_CELL: u64 = 256 << 10;
/// Of one sheet's XML, and of its cells' text.
const MAX_SHEET: u64 = 2 << 30;
/// These parts of a workbook are held in memory.
const MAX_STRING_TABLE: u64 = 256 << 20;
const MAX_STRINGS: u64 = 8_000_000;
const MAX_OTHER_PART: u64 = 32 << 20;

/// The size of the rows that were read so far.
#[derive(Default)]
pub struct Total(u64);

impl Total {
    pub fn add(&mut self, row: u64, cells: &[String]) -> anyhow::Result<()> {
        self.0 += cells.iter().map(|cell| cell.len() as u64 + 1).sum::<u64>();
        ensure!(
            self.0 <= MAX_SHEET,
            "by row {row} it is over the limit of {} GiB",
            MAX_SHEET >> 30
        );
        Ok(())
    }
}

pub fn long_row(row: u64) -> String {
    format!("row {row} is over the limit of {} MiB", MAX_ROW >> 20)
}

pub fn wide_row(row: u64) -> String {
    format!("row {row} is over the limit of {MAX_COLUMNS} columns")
}

pub fn check_workbook(file: impl Read + Seek) -> anyhow::Result<()> {
    let mut archive = ZipArchive::new(file).context("not an xlsx workbook")?;
    for index in 0..archive.len() {
        let part = archive.by_index(index).context("not an xlsx workbook")?;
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
        let too_large = format!("its part {name} unpacks to over the limit of {} MiB", limit >> 20);
        ensure!(part.size() <= limit, too_large);
        // The size that an archive states may be untrue.
        let mut unpacked = part.take(limit + 1);
        let checked = check_cells(&mut unpacked);
        ensure!(unpacked.limit() > 0, too_large);
        checked.with_context(|| format!("in its part {name}"))?;
    }
    Ok(())
}

/// No cell, shared string, tag or text may be larger than `MAX_CELL`.
fn check_cells(xml: impl Read) -> anyhow::Result<()> {
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(xml).take(MAX_CELL));
    reader.config_mut().check_end_names = false;
    reader.config_mut().expand_empty_elements = true;
    let (mut buffer, mut in_cell, mut strings) = (Vec::new(), false, 0);
    loop {
        buffer.clear();
        let event = reader.read_event_into(&mut buffer);
        ensure!(reader.get_ref().limit() > 0, "a cell is over the limit of {} KiB", MAX_CELL >> 10);
        match event? {
            Event::Start(tag) if matches!(tag.local_name().as_ref(), "c" | "si") => {
                in_cell = true;
                strings += u64::from(tag.local_name().as_ref() == "si");
                ensure!(strings <= MAX_STRINGS, "it is over the limit of {MAX_STRINGS} strings");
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

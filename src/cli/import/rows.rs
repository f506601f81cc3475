//! Turns the rows of a sheet into orders: finds the header, and gathers each party.

use std::hash::{BuildHasher, RandomState};

use anyhow::{Context, ensure};
use foldhash::HashMap;
use indicatif::ProgressBar;
use serde_json::Value;

use super::{
    cells::{self, Cells},
    columns::Header,
    sheet::{MAX_ROW, Source},
};
use crate::domain::text::Invalid;

/// More rows than this under one reference are not a party.
const MAX_PARTY_ROWS: usize = 9;

#[derive(Debug, PartialEq)]
pub struct Entry {
    pub row: u64,
    pub order: Result<Value, Invalid>,
}

/// Reads the file twice. The first pass finds what would make placing any of it wrong: a header or
/// an encoding that cannot be read, or a party whose rows lie apart.
pub fn read(
    open: impl Fn() -> anyhow::Result<Source>,
    bar: &ProgressBar,
    mut emit: impl FnMut(Entry) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    // By the reference's hash: its first row and content, then another row that differs.
    let (hasher, mut seen) =
        (RandomState::new(), HashMap::<u64, (u64, u64, Option<u64>)>::default());
    let key = |party: &Party| party.rows[0].get("reference").map(|text| hasher.hash_one(text));
    let notices = parties(open()?, bar, |party| {
        if let Some(key) = key(&party) {
            let content = hasher.hash_one(&party.rows);
            let (_, first, other) = seen.entry(key).or_insert((party.row, content, None));
            *other = other.or((*first != content).then_some(party.row));
        }
        Ok(())
    })?;
    notices.iter().for_each(|notice| bar.suspend(|| eprintln!("{notice}")));
    bar.reset();
    parties(open()?, bar, |mut party| {
        if let Some((first, _, Some(other))) = key(&party).and_then(|key| seen.get(&key)) {
            let cause = format!("rows {first} and {other} share it; put a party's rows together");
            party.flaw = Some(Invalid::new("reference", cause));
        }
        emit(party.entry())
    })
    .map(drop)
}

/// Returns what the user should be told of the file.
fn parties(
    source: Source,
    bar: &ProgressBar,
    mut emit: impl FnMut(Party) -> anyhow::Result<()>,
) -> anyhow::Result<Vec<String>> {
    let (mut header, mut party): (Option<Header>, Option<Party>) = (None, None);
    let mut notices = Vec::from_iter(source.notice());
    source.visit(bar, |row, cells: Vec<String>| {
        let Some(header) = &header else {
            ensure!(row <= Header::WITHIN_ROWS as u64, NO_HEADER);
            if let Some((found, unknown)) = Header::read(&cells)? {
                notices
                    .extend(unknown.iter().map(|title| format!("Ignoring the column {title:?}.")));
                header = Some(found);
            }
            return Ok(());
        };
        let labelled: Cells = header.label(&cells).collect();
        if labelled.is_empty() {
            return Ok(());
        }
        let flaw = flaw(header, &cells);
        match party.as_mut().filter(|party| party.continues_with(row, &labelled)) {
            Some(party) => party.join(row, labelled, flaw),
            None => party
                .replace(Party { row, last_row: row, rows: vec![labelled], flaw })
                .map_or(Ok(()), &mut emit)?,
        }
        Ok(())
    })?;
    header.context(NO_HEADER)?;
    party.map_or(Ok(()), emit).map(|()| notices)
}

const NO_HEADER: &str = "no header row was found; it needs the columns reference, from, to, dates and classes \
    (订单号, 出发站, 到达站, 日期, 席别). In a workbook, --sheet picks the sheet";

fn flaw(header: &Header, cells: &[String]) -> Option<Invalid> {
    if cells.iter().map(String::len).sum::<usize>() > MAX_ROW {
        return Some(Invalid::new(
            "size",
            format!("over {MAX_ROW} bytes; look for a quote that is never closed"),
        ));
    }
    let spills = cells.iter().skip(header.width()).any(|cell| !cell.trim().is_empty());
    spills.then(|| {
        Invalid::new(
            "cells",
            "there are more than the header has; look for a comma that needs quotes",
        )
    })
}

/// Rows that follow each other under one reference. A party is placed whole or not at all.
struct Party {
    row: u64,
    last_row: u64,
    rows: Vec<Cells>,
    flaw: Option<Invalid>,
}

impl Party {
    /// Merged cells leave the later rows with a passenger and nothing else.
    fn continues_with(&self, row: u64, next: &Cells) -> bool {
        let only_a_passenger = next.keys().all(|field| cells::PASSENGER.contains(field));
        only_a_passenger && row == self.last_row + 1
            || next.get("reference").is_some_and(|own| Some(own) == self.rows[0].get("reference"))
    }

    fn join(&mut self, row: u64, next: Cells, flaw: Option<Invalid>) {
        let differs = |(field, cell): &(&&str, &String)| {
            !cells::PASSENGER.contains(field) && self.rows[0].get(**field) != Some(cell)
        };
        let conflict = next.iter().find(differs).map(|(field, _)| {
            Invalid::new(*field, format!("row {row} has the same reference and another value"))
        });
        self.last_row = row;
        self.flaw = self.flaw.take().or(flaw).or(conflict);
        if self.rows.len() <= MAX_PARTY_ROWS && !self.rows.contains(&next) {
            self.rows.push(next);
        }
    }

    fn entry(self) -> Entry {
        Entry { row: self.row, order: self.flaw.map_or_else(|| cells::order(&self.rows), Err) }
    }
}

//! Turns the rows of a sheet into orders: finds the header, and gathers each party.

use anyhow::{Context, ensure};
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

pub fn read(
    source: Source,
    bar: &ProgressBar,
    mut emit: impl FnMut(Entry) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let (mut header, mut party): (Option<Header>, Option<Party>) = (None, None);
    source.visit(bar, |row, cells: Vec<String>| {
        let Some(header) = &header else {
            ensure!(row <= Header::WITHIN_ROWS as u64, NO_HEADER);
            if let Some((found, unknown)) = Header::read(&cells)? {
                unknown
                    .iter()
                    .for_each(|title| bar.suspend(|| eprintln!("Ignoring the column {title:?}.")));
                header = Some(found);
            }
            return Ok(());
        };
        let labelled: Cells = header.label(&cells).collect();
        if labelled.is_empty() {
            return Ok(());
        }
        let flaw = flaw(header, &cells);
        match party.as_mut().filter(|party| party.continues_with(&labelled)) {
            Some(party) => party.join(row, labelled, flaw),
            None => party
                .replace(Party { row, rows: vec![labelled], flaw })
                .map_or(Ok(()), |done| emit(done.entry()))?,
        }
        Ok(())
    })?;
    header.context(NO_HEADER)?;
    party.map_or(Ok(()), |last| emit(last.entry()))
}

const NO_HEADER: &str = "no header row was found; it needs the columns reference, from, to, dates and classes \
    (订单号, 出发站, 到达站, 日期, 席别)";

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
    rows: Vec<Cells>,
    flaw: Option<Invalid>,
}

impl Party {
    /// Merged cells leave the later rows with a passenger and nothing else.
    fn continues_with(&self, next: &Cells) -> bool {
        let only_a_passenger = next.keys().all(|field| cells::PASSENGER.contains(field));
        only_a_passenger
            || next.get("reference").is_some_and(|own| Some(own) == self.rows[0].get("reference"))
    }

    fn join(&mut self, row: u64, next: Cells, flaw: Option<Invalid>) {
        let differs = |(field, cell): &(&&str, &String)| {
            !cells::PASSENGER.contains(field) && self.rows[0].get(**field) != Some(cell)
        };
        let conflict = next.iter().find(differs).map(|(field, _)| {
            Invalid::new(*field, format!("row {row} has the same reference and another value"))
        });
        self.flaw = self.flaw.take().or(flaw).or(conflict);
        if self.rows.len() <= MAX_PARTY_ROWS && !self.rows.contains(&next) {
            self.rows.push(next);
        }
    }

    fn entry(self) -> Entry {
        Entry { row: self.row, order: self.flaw.map_or_else(|| cells::order(&self.rows), Err) }
    }
}

//! Turns the rows of a sheet into orders: finds the header, and gathers each party.

use std::hash::{BuildHasher, RandomState};

use anyhow::ensure;
use foldhash::HashMap;
use indicatif::ProgressBar;
use serde_json::Value;

use super::{
    cells::{self, Cells},
    columns::Header,
    fields,
    limits::{self, MAX_ORDER_ROW, Total},
    passengers,
    sheet::Source,
    worksheet::UNSAVED_FORMULA,
};
use crate::{
    adapters::clock,
    domain::{
        message::{Arg, Message, msg},
        text::{self, Invalid},
    },
};

/// More rows than this under one reference are not a party, even one that was pasted again.
const MAX_PARTY_ROWS: usize = 100;
/// The first word of a row that adds up those above it, or signs them.
#[rustfmt::skip]
const TOTALS: [&str; 16] = [
    "合计", "总计", "小计", "共计", "汇总", "总数", "共", "合计金额", "总金额", "总人数", "制表", "制表人",
    "审核人", "TOTAL", "SUBTOTAL", "GRAND",
];
/// What a spreadsheet shows in place of a value.
const ERRORS: [&str; 9] =
    ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#SPILL!", "###"];
/// A row that is too long is refused by this many characters of each cell, and no more is read.
const GLANCE: usize = 200;
/// Of a file's notices, only so many are kept.
const MAX_NOTICES: usize = 100;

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
    tell: impl FnMut(Message),
    mut emit: impl FnMut(Entry) -> anyhow::Result<()>,
) -> Result<(), Message> {
    // By the reference's hash: its first row and content, then another row that differs.
    let (hasher, mut seen) =
        (RandomState::new(), HashMap::<u64, (u64, u64, Option<u64>)>::default());
    let key = |party: &Party| party.rows[0].get("reference").map(|text| hasher.hash_one(text));
    let notices = parties(&open, bar, |party| {
        if let Some(key) = key(&party) {
            let content = hasher.hash_one(&party.rows);
            let (_, first, other) = seen.entry(key).or_insert((party.row, content, None));
            *other = other.or((*first != content).then_some(party.row));
        }
        Ok(())
    });
    notices.map_err(limits::cause)?.into_iter().for_each(tell);
    bar.reset();
    parties(&open, bar, |mut party| {
        if let Some((first, _, Some(other))) = key(&party).and_then(|key| seen.get(&key)) {
            let cause = msg::rows_apart(*first, *other);
            party.flaw = Some(Invalid::new("reference", cause));
        }
        emit(party.entry())
    })
    .map(drop)
    .map_err(limits::cause)
}

/// Returns what the user should be told of the file.
fn parties(
    open: impl Fn() -> anyhow::Result<Source>,
    bar: &ProgressBar,
    mut emit: impl FnMut(Party) -> anyhow::Result<()>,
) -> anyhow::Result<Vec<Message>> {
    let source = open()?;
    let (mut header, mut party): (Option<Header>, Option<Party>) = (None, None);
    let mut notices = Vec::from_iter(source.notice());
    let mut total = Total::within(source.max_text());
    source.visit(bar, |row, mut cells: Vec<String>| {
        total.add(row, &cells)?;
        let too_long = limits::is_too_long(&cells);
        if too_long {
            cells.iter_mut().for_each(|cell| *cell = cell.chars().take(GLANCE).collect());
        }
        let Some(header) = &header else {
            ensure!(row <= Header::WITHIN_ROWS as u64, msg::no_header());
            if let Some(found) = Header::read(&cells)? {
                let ignored = found.ignored().take(MAX_NOTICES);
                notices.extend(ignored.map(|title| msg::ignoring_column(Arg::typed(title))));
                header = Some(found);
            }
            return Ok(());
        };
        let labelled = header.label(&cells);
        if labelled.is_empty() || header.is_repeated_by(&cells) {
            return Ok(());
        }
        if is_totals(&cells, &labelled) {
            if notices.len() < MAX_NOTICES {
                notices.push(msg::skipping_totals(row));
            }
            return Ok(());
        }
        let flaw = too_long.then(long_row).or_else(|| flaw(header, &cells, &labelled));
        match party.as_mut().filter(|party| party.continues_with(row, &labelled)) {
            Some(party) => party.join(row, labelled, flaw),
            None => party
                .replace(Party { row, last_row: row, rows: vec![labelled], flaw })
                .map_or(Ok(()), &mut emit)?,
        }
        Ok(())
    })?;
    ensure!(header.is_some(), msg::no_header());
    party.map_or(Ok(()), emit).map(|()| notices)
}

fn is_totals(cells: &[String], labelled: &Cells) -> bool {
    if ["from", "to", "classes"].iter().all(|field| labelled.contains_key(field)) {
        return false;
    }
    let first = cells.iter().map(|cell| cells::visible(cell)).find(|cell| !cell.is_empty());
    let first = text::code(&first.unwrap_or_default());
    // 合 计 is often spaced out. A passenger may be called GRAND too, but has a document.
    let label: String = first.chars().take_while(|c| c.is_alphabetic() || *c == ' ').collect();
    let has_document = labelled.get("id_number").is_some_and(|number| number.len() > 6);
    let words = [label.replace(' ', ""), label.split(' ').next().unwrap_or_default().into()];
    !has_document && words.iter().any(|word| TOTALS.contains(&word.as_str()))
}

fn long_row() -> Invalid {
    Invalid::new("size", msg::open_quote(msg::over_bytes(MAX_ORDER_ROW)))
}

fn flaw(header: &Header, cells: &[String], labelled: &Cells) -> Option<Invalid> {
    for (&field, cell) in labelled {
        if cell == UNSAVED_FORMULA {
            return Some(Invalid::new(field, msg::formula_unsaved()));
        }
        if ERRORS.iter().any(|error| cell.starts_with(error)) {
            return Some(Invalid::new(field, msg::cell_shows_error(cell)));
        }
    }
    if cells.iter().any(|cell| cell.contains(char::REPLACEMENT_CHARACTER)) {
        return Some(Invalid::new("cells", msg::character_lost()));
    }
    let spills = cells.iter().skip(header.width()).any(|cell| !cell.trim().is_empty());
    spills.then(|| Invalid::new("cells", msg::cells_spill())).or_else(|| header.unmet_wish(cells))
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
        let only_a_passenger = next.keys().all(|field| passengers::FIELDS.contains(field));
        only_a_passenger && (row == self.last_row + 1 || next.contains_key("id_number"))
            || next.get("reference").is_some_and(|own| Some(own) == self.rows[0].get("reference"))
    }

    fn join(&mut self, row: u64, next: Cells, flaw: Option<Invalid>) {
        let differs = |(field, cell): &(&&str, &String)| {
            let agrees = |first: &String| fields::agree(field, first, cell, clock::now().day());
            !passengers::FIELDS.contains(field) && !self.rows[0].get(**field).is_some_and(agrees)
        };
        let conflict =
            next.iter().find(differs).map(|(field, _)| Invalid::new(*field, msg::rows_differ(row)));
        let stands_apart = row > self.last_row + 1 && !next.contains_key("reference");
        let gap = stands_apart.then(|| {
            let cause = msg::row_may_belong(row);
            Invalid::new("reference", cause)
        });
        self.last_row = row;
        self.flaw = self.flaw.take().or(flaw).or(conflict).or(gap);
        if self.rows.len() < MAX_PARTY_ROWS {
            self.rows.push(next);
        } else {
            let cause = msg::too_many_rows(MAX_PARTY_ROWS);
            self.flaw.get_or_insert(Invalid::new("reference", cause));
        }
    }

    fn entry(self) -> Entry {
        let read = || fields::order(&self.rows, clock::now().day());
        Entry { row: self.row, order: self.flaw.map_or_else(read, Err) }
    }
}

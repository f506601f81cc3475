//! One function for each thing that a user can do. Each file has one service, whose fields are
//! all that it may touch.

pub mod access;
pub mod audit;
pub mod cluster;
pub mod distributors;
mod error;
pub mod events;
pub mod explain;
pub mod files;
pub mod frequency;
pub mod holds;
pub mod intake;
pub mod intake_gate;
pub mod operators;
pub mod orders;
pub mod overview;
pub mod reconciling;
pub mod refunds;
pub mod routes;
pub mod search;
pub mod seats;
pub mod statements;

use std::{collections::BTreeMap, sync::Arc};

use serde::Serialize;
use serde_json::Value;

pub use self::error::{Error, ErrorKind, Result};
use crate::{
    adapters::{cache::SeatCache, clock, latest::Latest},
    domain::{
        calendar::SalesRules,
        message::{Arg, Message, msg},
        order::OrderView,
        plan::advice::Adviser,
        railway::stations::Stations,
        storage::Record,
        text,
    },
};

fn fetched(stations: &Latest<Stations>) -> Result<Arc<Stations>> {
    let table = Some(stations.get()).filter(|table| !table.all().is_empty());
    table.ok_or_else(|| Error::unavailable(msg::no_station_table()))
}

/// An order, with the warnings that follow from the calendar and the last polls.
fn view(record: Record, seats: &SeatCache, table: &Stations, rules: &SalesRules) -> OrderView {
    let adviser = Adviser { order: &record.order, polls: seats, table, rules, now: clock::now() };
    let warnings: Vec<Message> = adviser.warnings().map(Message::from).collect();
    let mut view = record.view();
    view.warnings.extend(warnings.iter().map(Message::to_string));
    view.warning_messages.extend(warnings);
    view
}

/// A filter that was left blank is not given.
fn given(typed: &Option<String>) -> Option<&str> {
    typed.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

/// An operator's reason, for the audit trail.
fn reason(typed: &str) -> Result<String> {
    const LONGEST: usize = 1000;
    text::check("reason", typed.trim(), LONGEST)?;
    Ok(typed.trim().into())
}

/// The name of a new distributor or operator, which goes into URLs.
fn new_name(typed: &str) -> Result<&str> {
    const LONGEST: usize = 100;
    let name = typed.trim();
    text::check("name", name, LONGEST)?;
    if name.chars().all(|c| c == '.') {
        return Err(Error::invalid("name", msg::only_dots()));
    }
    Ok(name)
}

/// Refuses `field` while a node could misread it.
fn require_upgraded(outdated_nodes: &[String], field: &str, why: Message) -> Result<()> {
    if outdated_nodes.is_empty() {
        return Ok(());
    }
    Err(Error::conflict(field, msg::needs_upgrade(why, Arg::list(outdated_nodes))))
}

/// Fields as a caller last read them. A change is made only if they still stand.
#[derive(Default, Serialize, serde::Deserialize, utoipa::ToSchema)]
#[schema(value_type = Option<Object>)]
pub struct Expected(Option<BTreeMap<String, Value>>);

impl Expected {
    fn check(&self, current: &impl Serialize) -> Result<()> {
        let current = serde_json::json!(current);
        for (field, expected) in self.0.iter().flatten() {
            let unknown = || Error::invalid(&format!("expected.{field}"), msg::not_comparable());
            let stands = current.get(field).ok_or_else(unknown)?;
            // JavaScript writes 2.0 as 2.
            let is_same_number = stands.is_number() && stands.as_f64() == expected.as_f64();
            if stands != expected && !is_same_number {
                return Err(Error::conflict(field, msg::changed_meanwhile()));
            }
        }
        Ok(())
    }
}

/// The size of a page: 100 unless given, and at most 1,000.
fn page_size(limit: Option<u64>) -> Result<u64> {
    match limit.unwrap_or(100) {
        limit @ 1..=1000 => Ok(limit),
        _ => Err(Error::invalid("limit", msg::out_of_range(1, 1000))),
    }
}

fn cursor(typed: Option<&str>) -> Result<Option<i64>> {
    let read = |typed: &str| typed.parse().map_err(|_| Error::invalid("cursor", msg::bad_cursor()));
    typed.filter(|typed| !typed.is_empty()).map(read).transpose()
}

/// Where a list goes on from, and how long a page is.
#[derive(serde::Deserialize, utoipa::IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The `next_cursor` of the last answer.
    pub cursor: Option<String>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    pub limit: Option<u64>,
}

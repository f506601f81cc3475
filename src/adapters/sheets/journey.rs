//! An order's tickets in a traveller's words: where to board and change, and what the extra costs.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::Value;

use crate::{
    adapters::json::{field, items},
    domain::{calendar::Time, railway::seats::Fen},
};

/// By telecode. A station that it lacks is shown by that.
pub struct StationNames(pub BTreeMap<String, String>);

impl StationNames {
    /// For a field that holds one telecode, or a list.
    pub fn of(&self, object: &Value, path: &str) -> String {
        let name = |code: &str| self.0.get(code).map_or(code, String::as_str).to_owned();
        field(object, path).split(", ").map(name).join(", ")
    }
}

/// A line for each part, and one for a change between two.
pub fn lines(order: &Value, names: &StationNames) -> Vec<String> {
    let mut lines = Vec::new();
    let mut before: Option<&Value> = None;
    for part in items(&order["tickets"]) {
        if let Some(before) = before.filter(|before| before["alight"] == part["board"]) {
            let wait = time(part, "board_at").since(time(before, "alight_at")).as_secs() / 60;
            let station = names.of(part, "board");
            lines.push(if before["train"] == part["train"] {
                format!("stay aboard at {station}, and change seats")
            } else {
                format!("change at {station}, with {wait} min to wait")
            });
        }
        lines.push(part_line(order, part, names));
        before = Some(part);
    }
    lines
}

fn part_line(order: &Value, part: &Value, names: &StationNames) -> String {
    let place = |index: &Value| field(order, &format!("passengers/{index}/name"));
    let seat = |seat: &Value| {
        let parts = ["coach", "seat", "berth"].map(|name| field(seat, name));
        parts.iter().filter(|part| !part.is_empty()).join(" ")
    };
    let seats = items(&part["seats"]).iter().map(seat).chain(std::iter::repeat(String::new()));
    let seated = items(&part["passengers"]).iter().map(place).zip(seats);
    let at = |station: &str| {
        let time = field(part, &format!("{station}_at")).parse::<Time>();
        let when = time.map(|time| format!(" {} {}", time.day(), time.clock()));
        names.of(part, station) + &when.unwrap_or_default()
    };
    let mut line = format!(
        "{} {}, {} → {}: {}",
        field(part, "board_train"),
        field(part, "class"),
        at("board"),
        at("alight"),
        seated.map(|(name, seat)| format!("{name} {seat}").trim().to_owned()).join(", "),
    );
    if (&part["from"], &part["to"]) != (&part["board"], &part["alight"]) {
        let [from, to] = ["from", "to"].map(|end| names.of(part, end));
        let extra = Fen(part["extra_fen"].as_u64().unwrap_or(0) as u32);
        let train = field(part, "train");
        line += &format!("; the ticket is for {train} from {from} to {to}, for {extra} more");
    }
    match field(part, "ticket_number") {
        _ if part["issued"] == false => line + "; held",
        number => format!("{line}; ticket {number}"),
    }
}

fn time(part: &Value, name: &str) -> Time {
    field(part, name).parse().unwrap_or_default()
}

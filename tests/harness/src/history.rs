//! Judges a run from outside: by what was accepted, the supplier's ledger and the railway's log.

use std::{
    collections::{BTreeMap, BTreeSet},
    slice,
};

use serde_json::Value;

use crate::{Request, items, text};

/// The ids of what went wrong.
#[derive(Debug, Default, PartialEq)]
pub struct Faults {
    /// Orders with a passenger in two holds at once for one leg, or in a hold after their ticket.
    pub duplicate_holds: Vec<String>,
    /// Accepted orders, all of which had seats, that lack the tickets that the supplier issued.
    pub lost_orders: Vec<String>,
    /// Holds that still keep a seat.
    pub stuck_holds: Vec<String>,
}

/// `ledger` is oldest first.
pub fn judge(accepted: &[String], orders: &[Value], ledger: &[Value]) -> Faults {
    let mut faults = Faults::default();
    // A ticket never closes.
    let mut open_until: BTreeMap<[&str; 3], u64> = BTreeMap::new();
    let mut tickets: BTreeMap<&str, BTreeSet<Option<&str>>> = BTreeMap::new();
    for hold in ledger {
        let request = &hold["request"];
        let Some(order) = request["order_id"].as_str() else { continue };
        // The orders that are judged have one station to start from, so only a second leg differs.
        for passenger in items(&request["passengers"]) {
            let key = [order, text(&passenger["id_number"]), text(&request["from"])];
            let until = open_until.entry(key).or_default();
            if hold["opened"].as_u64() < Some(*until) {
                faults.duplicate_holds.push(order.into());
            }
            *until = hold["closed"].as_u64().unwrap_or(u64::MAX).max(*until);
        }
        match text(&hold["state"]) {
            "ticketed" => {
                tickets.entry(order).or_default().insert(hold["ticket_number"].as_str());
            }
            "refused" | "released" | "expired" => {}
            _ => faults.stuck_holds.push(text(&hold["id"]).into()),
        }
    }
    let has_its_tickets = |order: &&Value| {
        // Format 1 shows only `ticket`.
        let parts =
            order["tickets"].as_array().map_or(slice::from_ref(&order["ticket"]), Vec::as_slice);
        let shown = parts.iter().map(|part| part["ticket_number"].as_str()).collect();
        order["state"] == "ticketed" && tickets.get(text(&order["id"])) == Some(&shown)
    };
    let served: BTreeSet<&str> =
        orders.iter().filter(has_its_tickets).map(|one| text(&one["id"])).collect();
    faults.lost_orders =
        accepted.iter().filter(|id| !served.contains(id.as_str())).cloned().collect();
    faults
}

/// The longest time in milliseconds without a poll of one of `routes`, among the gaps that
/// overlap `from..to`. The log must begin well before `from`.
pub fn worst_gap(log: &[Request], routes: &[String], from: i64, to: i64) -> i64 {
    let worst = |route: &String| {
        let times: Vec<i64> =
            log.iter().filter(|one| one.route == *route).map(|one| one.at).collect();
        let gaps = times.windows(2).filter(|pair| pair[1] > from && pair[0] < to);
        let open = to - times.last().map_or(from, |last| *last);
        gaps.map(|pair| pair[1] - pair[0]).fold(open, i64::max)
    };
    routes.iter().map(worst).max().unwrap_or_default()
}

/// How orders that all had seats were served, in milliseconds.
#[derive(Debug, Default, PartialEq)]
pub struct Service {
    /// From sending an order to its ticket.
    pub worst_wait: i64,
    /// With no ticket for anybody. It also shows a time in which no order was accepted.
    pub worst_lull: i64,
}

impl Service {
    /// `orders` has when each was sent and ticketed. Only the tickets after `from` count.
    pub fn of(orders: &[(i64, i64)], from: i64) -> Self {
        let recent = || orders.iter().filter(|(_, ticketed)| *ticketed > from);
        let mut times: Vec<i64> = recent().map(|(_, ticketed)| *ticketed).chain([from]).collect();
        times.sort();
        Self {
            worst_wait: recent().map(|(sent, ticketed)| ticketed - sent).max().unwrap_or_default(),
            worst_lull: times.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or_default(),
        }
    }
}

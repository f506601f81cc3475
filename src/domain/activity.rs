//! The last day's polls and tickets, minute by minute, from the totals that nodes have saved.

use std::{collections::BTreeMap, time::Duration};

use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use super::{calendar::Time, cluster::heartbeat::Totals};

pub const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);
const MINUTE_MS: i64 = 60_000;
/// Two readings further apart than this say nothing of when the work between them was done.
const LONGEST_GAP: Duration = Duration::from_secs(120);

#[derive(Debug, Clone, PartialEq)]
pub struct Reading {
    pub node: String,
    pub at: Time,
    pub totals: Totals,
    /// The first since its node started.
    pub is_first: bool,
}

impl Reading {
    /// A reading replaces its node's last one with the same slot. So each minute keeps its last,
    /// and a first reading stays, for the rest of its minute to be measured from.
    pub fn slot(&self) -> Time {
        if self.is_first { self.at } else { self.minute() }
    }

    fn minute(&self) -> Time {
        Time(self.at.0 - self.at.0.rem_euclid(MINUTE_MS))
    }
}

#[derive(Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct Minute {
    /// Its start.
    at: Time,
    /// Polls a second, failed ones too.
    polls: f64,
    /// Failed polls a second.
    failed_polls: f64,
    /// Requests a second, from the monitoring budget.
    requests: f64,
    /// From due to sent, on average.
    lateness_ms: f64,
    tickets: u64,
}

/// Oldest first. A minute that no two readings of a node span is left out.
pub fn by_minute(mut readings: Vec<Reading>) -> Vec<Minute> {
    readings.sort_by(|a, b| (&a.node, a.at).cmp(&(&b.node, b.at)));
    let mut minutes = BTreeMap::<Time, Minute>::new();
    let mut last: Option<&Reading> = None;
    for reading in &readings {
        let before = last.replace(reading).filter(|before| before.node == reading.node);
        let Some(before) = before.filter(|one| reading.at.since(one.at) <= LONGEST_GAP) else {
            continue;
        };
        let minute = minutes.entry(reading.minute()).or_default();
        let has_restarted = reading.totals.polls < before.totals.polls;
        let base = if has_restarted { Totals::default() } else { before.totals };
        let gain = |of: fn(Totals) -> u64| of(reading.totals).saturating_sub(of(base));
        let seconds = reading.at.since(before.at).as_secs_f64().max(1.0);
        minute.polls += gain(|totals| totals.polls) as f64 / seconds;
        minute.failed_polls += gain(|totals| totals.failed_polls) as f64 / seconds;
        minute.requests += gain(|totals| totals.grab_requests) as f64 / seconds;
        // Divided by the polls below.
        minute.lateness_ms += gain(|totals| totals.lateness_ms) as f64 / seconds;
        minute.tickets += gain(|totals| totals.tickets);
    }
    let finish = |(at, sums): (Time, Minute)| {
        let lateness_ms = if sums.polls > 0.0 { sums.lateness_ms / sums.polls } else { 0.0 };
        Minute { at, lateness_ms, ..sums }
    };
    minutes.into_iter().map(finish).collect_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nodes_add_up_and_a_restart_or_a_gap_makes_no_spike() {
        let reading = |(node, minute, polls, tickets): (&str, i64, u64, u64)| Reading {
            node: node.into(),
            at: Time(minute * MINUTE_MS + 55_000),
            totals: Totals { polls, tickets, lateness_ms: polls * 7, ..Totals::default() },
            is_first: false,
        };
        let readings = [
            ("a", 0, 600, 5),
            ("a", 1, 720, 6),
            ("a", 2, 60, 1),
            ("a", 9, 9000, 90),
            ("b", 0, 0, 0),
            ("b", 1, 180, 2),
        ];
        let minutes = by_minute(readings.map(reading).into());
        let shown = |one: &Minute| (one.at.0 / MINUTE_MS, one.polls, one.lateness_ms, one.tickets);
        assert_eq!(minutes.iter().map(shown).collect_vec(), [(1, 5.0, 7.0, 3), (2, 1.0, 7.0, 1)]);
    }
}

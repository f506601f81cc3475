//! A train's whole run, as its stop list gives it.

use std::time::Duration;

use serde::Serialize;

use super::{
    route::{Pair, Telecode},
    seats::Row,
    stations::Stations,
};
use crate::domain::calendar::{Clock, Day};

pub const DAY_MINUTES: i32 = 24 * 60;

/// What the railway must be told to list a train's stops.
#[derive(Debug, Clone, PartialEq)]
pub struct StopsQuery {
    pub train_id: Box<str>,
    pub stations: Pair,
    pub origin_day: Day,
}

impl StopsQuery {
    /// `None` for a row that does not say where it lies in its run.
    pub fn of(row: &Row) -> Option<Self> {
        Some(Self {
            train_id: row.train_id.clone(),
            stations: row.sold_as.unwrap_or(row.stations),
            origin_day: row.run?.origin_day,
        })
    }
}

/// A stop as the railway lists it, with no day and no telecode.
pub struct ListedStop {
    pub number: u8,
    pub name: String,
    pub arrive: Option<Clock>,
    pub depart: Option<Clock>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Stop {
    pub number: u8,
    pub name: String,
    /// `None` if the station table lacks it.
    pub code: Option<Telecode>,
    /// Minutes after the midnight that began the day on which the train left its origin.
    pub arrive_min: i32,
    pub depart_min: i32,
}

/// In the order of travel. It may be empty.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct StopList(pub Vec<Stop>);

impl StopList {
    /// A train's id can outlive a change of timetable, so no list is used for over a day. A node's
    /// cache keeps it this long, and then a shard may.
    pub const LIFE: Duration = Duration::from_secs(12 * 3600);

    /// Adds a day whenever the clock goes back.
    pub fn new(listed: Vec<ListedStop>, table: &Stations) -> Self {
        let mut reached = 0;
        let mut walk_to = |clock: Option<Clock>| {
            if let Some(Clock(minutes)) = clock {
                reached += (i32::from(minutes) - reached).rem_euclid(DAY_MINUTES);
            }
            reached
        };
        let last = listed.len().saturating_sub(1);
        let stop = |(place, stop): (usize, ListedStop)| {
            // The origin's arrival and the terminus's departure are only fillers.
            let arrive = if place == 0 { stop.depart } else { stop.arrive.or(stop.depart) };
            let depart = stop.depart.filter(|_| place < last);
            Stop {
                number: stop.number,
                code: table.named(&stop.name),
                name: stop.name,
                arrive_min: walk_to(arrive),
                depart_min: walk_to(depart),
            }
        };
        Self(listed.into_iter().enumerate().map(stop).collect())
    }

    /// The stops with these numbers and all between. A list can lack some.
    pub fn numbered(&self, first: u8, last: u8) -> impl Iterator<Item = &Stop> + Clone {
        self.0.iter().filter(move |stop| (first..=last).contains(&stop.number))
    }

    pub fn stop(&self, number: u8) -> Option<&Stop> {
        self.numbered(number, number).next()
    }
}

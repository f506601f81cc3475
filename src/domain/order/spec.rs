//! An order as it was accepted: checked, in telecodes, and without its passengers.

use std::collections::BTreeMap;

use chrono::{DateTime, FixedOffset};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::want::{Itinerary, Leg, Memory, Named, Terms, Want};
use crate::domain::{
    calendar::{Day, Time, Window},
    railway::{
        route::Telecode,
        seats::{Class, Fen, TrainNumber, TrainType},
    },
};

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Mode {
    #[default]
    Ticket,
    Hold,
    Notify,
}

/// Stored as JSON.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    pub asked: Asked,
    /// Passengers, or the seats that a `notify` order waits for.
    pub party: u8,
    /// Fixed at intake, so that a newer station table never moves an order between shards.
    pub legs: Vec<Leg>,
    /// The stations that match at each end, where `same_city` widened them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub widened: Option<(Vec<Telecode>, Vec<Telecode>)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// What each typed station name meant at intake: names move between telecodes. Format 1
    /// leaves it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub station_names: Option<BTreeMap<String, Telecode>>,
}

/// The fields that an answer repeats from the request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Asked {
    pub reference: String,
    pub mode: Mode,
    pub from: Vec<Telecode>,
    pub to: Vec<Telecode>,
    pub same_city: bool,
    pub dates: Vec<Day>,
    pub trains: Vec<TrainNumber>,
    pub exclude_trains: Vec<TrainNumber>,
    pub train_types: Vec<TrainType>,
    pub classes: Vec<Class>,
    pub depart: Option<Window>,
    pub arrive_by: Option<DateTime<FixedOffset>>,
    pub max_fare_fen: Option<Fen>,
    pub deadline: Option<DateTime<FixedOffset>>,
    pub priority: i32,
    /// Only on a `notify` order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seats: Option<u8>,
}

impl Spec {
    /// The deadline, or the end of the last date if that is sooner.
    pub fn ends(&self) -> Time {
        let last = self.asked.dates.iter().max().map_or(Time(0), |date| date.plus(1).at(0));
        self.asked.deadline.map_or(last, |deadline| last.min(deadline.into()))
    }

    /// A warning for each limit that no offer can meet.
    pub(super) fn contradictions(&self) -> Vec<String> {
        let asked = &self.asked;
        let terms = self.want(Memory::default()).terms;
        let barred = asked.trains.iter().filter(|train| !terms.allows(**train));
        let mut warnings: Vec<String> = barred
            .map(|train| format!("trains: exclude_trains or train_types rules {train} out"))
            .collect();
        if terms.arrive_by.is_some_and(|by| asked.dates.iter().all(|date| by < date.at(0))) {
            warnings.push("arrive_by: it is before every date, so no train can match".into());
        }
        if asked.max_fare_fen == Some(Fen(0)) {
            warnings.push("max_fare_fen: no seat is free; leave it out for no cap".into());
        }
        warnings
    }

    /// The stations at each end: those named, then those that `same_city` added. It adds none of
    /// a city that lies at both ends, though format 1 stored them.
    pub(super) fn ends_by_preference(&self) -> (Vec<Telecode>, Vec<Telecode>) {
        let Asked { from, to, .. } = &self.asked;
        let Some((wide_from, wide_to)) = &self.widened else { return (from.clone(), to.clone()) };
        let end = |named: &[Telecode], wide: &[Telecode], other_end: &[Telecode]| {
            let added = wide.iter().filter(|station| !other_end.contains(station));
            named.iter().chain(added).copied().unique().collect()
        };
        (end(from, wide_from, wide_to), end(to, wide_to, wide_from))
    }

    pub fn want(&self, memory: Memory) -> Want {
        let asked = &self.asked;
        let (from, to) = self.ends_by_preference();
        let named = Named { from: asked.from.len() as u8, to: asked.to.len() as u8 };
        Want {
            itinerary: Itinerary { legs: self.legs[..].into(), dates: asked.dates[..].into() },
            trains: asked.trains[..].into(),
            terms: Terms {
                priority: asked.priority,
                notify: asked.mode == Mode::Notify,
                party: self.party,
                from: from[..].into(),
                to: to[..].into(),
                classes: asked.classes[..].into(),
                train_types: asked.train_types[..].into(),
                exclude_trains: asked.exclude_trains.clone(),
                depart: asked.depart,
                arrive_by: asked.arrive_by.map(Time::from),
                max_fare: asked.max_fare_fen,
                memory,
                same_city: asked.same_city.then_some(named),
            },
        }
    }
}

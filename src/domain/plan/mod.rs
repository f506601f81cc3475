//! Plans: the ways to get a party there. Buying one direct offer for everybody is a plan of one.
//!
//! `criteria` says whether a plan suits an order, `search` finds those that are in `sight`, `survey`
//! works out which other routes to watch for them, `choices` picks offers for the railway's waitlist,
//! and `advice` says what else would work.

pub mod advice;
pub mod choices;
mod criteria;
mod search;
mod sight;
pub mod survey;
#[cfg(test)]
mod tests;
mod view;

use std::{fmt, sync::Arc};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use utoipa::ToSchema;
use xxhash_rust::xxh3::xxh3_64;

pub use self::{
    criteria::{Criteria, HoldLimit},
    search::Search,
    sight::{Scene, Sight},
    view::{OfferView, PlanView},
};
use super::{
    calendar::{Clock, Day, Time},
    railway::{
        route::{Pair, Route},
        seats::{Ask, Class, Fen, Offer, OfferKey, Row, TrainNumber},
    },
};

/// In the order of travel, and within a section in that of the order's classes.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Plan(pub SmallVec<[Pick; 1]>);

/// Some seats of one offer. It becomes one hold, or several if a supplier takes fewer passengers.
#[derive(Debug, Clone, PartialEq)]
pub struct Pick {
    pub offer: Arc<Offer>,
    pub seats: u8,
    pub section: Section,
    pub longer: Option<Box<Longer>>,
}

/// The best kind first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PlanKind {
    Direct,
    Split,
    LongerRide,
    Transfer,
}

impl PlanKind {
    pub const ALL: [Self; 4] = [Self::Direct, Self::Split, Self::LongerRide, Self::Transfer];
}

/// Which of a trip a ticket is for.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Section {
    #[default]
    Whole,
    FirstLeg,
    SecondLeg,
}

impl Section {
    pub const ALL: [Self; 3] = [Self::Whole, Self::FirstLeg, Self::SecondLeg];

    /// Whether one passenger with a ticket for each would have two for some stretch.
    pub fn overlaps(self, other: Self) -> bool {
        self == other || self == Self::Whole || other == Self::Whole
    }
}

/// What passengers really ride on one train. On a longer ride, the ticket says more.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Trip {
    pub date: Day,
    pub train: TrainNumber,
    pub train_id: Box<str>,
    pub stations: Pair,
    pub depart: Clock,
    pub arrives: Time,
}

/// How an offer is longer than the stretch that is wanted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Longer {
    pub wanted: Trip,
    /// Of the wanted stretch, in the offer's class.
    pub base_fare: Fen,
    pub stops_before: u8,
    pub stops_after: u8,
}

/// Names a plan that a `notify` order has reported, and the route whose polls answer for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PlanId {
    pub source: Route,
    digest: u64,
}

impl Trip {
    /// `longer` is that of the pick or the hold that has this offer.
    pub fn of(offer: &Offer, longer: Option<&Longer>) -> Self {
        let whole = || Self {
            date: offer.key.date,
            train: offer.key.train,
            train_id: offer.train_id.clone(),
            stations: offer.key.stations(),
            depart: offer.depart,
            arrives: offer.arrives,
        };
        longer.map_or_else(whole, |longer| longer.wanted.clone())
    }

    pub fn of_row(date: Day, row: &Row) -> Self {
        Self {
            date,
            train: row.train,
            train_id: row.train_id.clone(),
            stations: row.stations,
            depart: row.depart,
            arrives: row.arrives(date),
        }
    }

    pub fn departs(&self) -> Time {
        self.date.at(self.depart.0)
    }

    pub fn key(&self, class: Class) -> OfferKey {
        let Pair { from, to } = self.stations;
        OfferKey { date: self.date, train: self.train, from, to, class }
    }

    /// A train that runs late or is retimed is still the same train.
    pub fn is_same(&self, other: &Self) -> bool {
        (self.date, self.train, self.stations) == (other.date, other.train, other.stations)
    }
}

impl Pick {
    pub fn trip(&self) -> Trip {
        Trip::of(&self.offer, self.longer.as_deref())
    }

    /// For each passenger, above the fare of the wanted stretch.
    pub fn extra(&self) -> Fen {
        match (&self.longer, self.offer.fare) {
            (Some(longer), Some(fare)) => Fen(fare.0.saturating_sub(longer.base_fare.0)),
            _ => Fen(0),
        }
    }

    /// Whether both are on one row of a reply.
    fn shares_row_with(&self, other: &Self) -> bool {
        let class = self.offer.key.class;
        self.offer.key == OfferKey { class, ..other.offer.key } && self.section == other.section
    }
}

impl Plan {
    #[cfg(test)]
    pub fn direct(offer: Offer, seats: u8) -> Self {
        Self([Pick { offer: offer.into(), seats, section: Section::Whole, longer: None }].into())
    }

    pub fn asks(&self) -> impl Iterator<Item = Ask> {
        self.0.iter().map(|pick| (pick.offer.key, pick.seats))
    }

    pub fn section(&self, section: Section) -> impl Iterator<Item = &Pick> + Clone {
        self.0.iter().filter(move |pick| pick.section == section)
    }

    /// For a party of this size.
    pub fn kind(&self, party: u8) -> PlanKind {
        match &self.0[..] {
            [first, ..] if first.section != Section::Whole => PlanKind::Transfer,
            [first, ..] if first.longer.is_some() => PlanKind::LongerRide,
            [only] if only.seats == party => PlanKind::Direct,
            _ => PlanKind::Split,
        }
    }

    /// For all of its passengers.
    pub fn extra(&self) -> Fen {
        Fen(self.0.iter().map(|pick| pick.extra().0 * u32::from(pick.seats)).sum())
    }

    /// `None` if a fare is unknown.
    pub fn total(&self) -> Option<Fen> {
        let cost = |pick: &Pick| Some(pick.offer.fare?.0 * u32::from(pick.seats));
        self.0.iter().map(cost).sum::<Option<u32>>().map(Fen)
    }

    pub fn id(&self, source: Route) -> PlanId {
        PlanId { source, digest: xxh3_64(self.to_string().as_bytes()) }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().map(|pick| pick.offer.key).format(" + ").fmt(out)
    }
}

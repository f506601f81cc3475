//! What a book knows of an order that may take more than one direct offer for its whole party.

use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as};

use super::options::{LongerRide, Split, Transfer};
use crate::domain::{
    calendar::Day,
    plan::{PlanId, Section, Trip},
    railway::{
        places::Berth,
        route::Route,
        seats::{Class, Fen},
    },
};

/// Stored as JSON in a book entry. Most orders have none.
#[serde_as]
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Journey {
    pub split: Split,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub longer_ride: Option<LongerRide>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transfer: Option<Transfer>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub required_berths: Vec<Berth>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub requires_seat_sides: bool,
    /// Of the order's dates and trains, so that orders with equal terms have the same plans.
    pub digest: u64,
    /// The routes of its longer rides and transfer legs, in whichever shard.
    #[serde_as(as = "Vec<DisplayFromStr>")]
    pub fallbacks: Vec<Route>,
    /// A bit for each of those that lies in this book's shard.
    pub fallbacks_here: u64,
    /// This book's shard is the order's home.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_home: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub booked: Vec<Booked>,
    /// On this day it has given back too many plans, and takes none that it might give back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rests_on: Option<Day>,
    /// The plans that a `notify` order has reported and that are still there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reported: Vec<PlanId>,
}

/// The tickets that an order has for one section of its trip.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Booked {
    pub section: Section,
    pub trip: Trip,
    /// Of the first ticket.
    pub class: Class,
    pub seats: u8,
    /// The highest.
    pub fare: Option<Fen>,
}

impl Journey {
    /// That of an order with no options and no tickets.
    pub fn plain() -> &'static Self {
        static PLAIN: std::sync::LazyLock<Journey> = std::sync::LazyLock::new(Journey::default);
        &PLAIN
    }

    pub fn has_fallbacks(&self) -> bool {
        self.longer_ride.is_some() || self.transfer.is_some()
    }

    /// Whether this shard works out its fallback routes. Once it has a ticket they stay as they are,
    /// unless the database has lost them.
    pub fn is_surveyed_here(&self) -> bool {
        self.is_home
            && self.has_fallbacks()
            && (self.booked.is_empty() || self.fallbacks.is_empty())
    }

    pub fn watched_fallbacks(&self) -> impl Iterator<Item = Route> {
        let here = self.fallbacks.iter().zip(0..).filter(|(_, n)| self.fallbacks_here >> n & 1 > 0);
        here.map(|(route, _)| *route)
    }

    pub fn booked(&self, section: Section) -> Option<&Booked> {
        self.booked.iter().find(|booked| booked.section == section)
    }

    /// A `one_by_one` order expects to have only some of its tickets. For any other, it is a loss.
    pub fn has_lost_a_part(&self) -> bool {
        !self.booked.is_empty() && self.split != Split::OneByOne
    }

    pub fn requires_places_in(&self, class: Class) -> bool {
        !self.required_berths.is_empty() && !class.berths().is_empty()
            || self.requires_seat_sides && class.has_lettered_seats()
    }
}

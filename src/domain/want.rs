//! What an order book knows of an order: which offers it accepts, and nothing of its passengers.
//!
//! These types are stored in their field order. A change to them needs a new stored format.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{
    calendar::{Day, Time, Window},
    route::{Pair, Route, Telecode},
    seats::{Class, Fen, Offer, OfferKey, TrainNumber, TrainType},
    text::text_or_compact,
};

/// Ids rise in the order in which orders were accepted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OrderId(pub i64);
text_or_compact!(OrderId);

impl std::str::FromStr for OrderId {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}

impl std::fmt::Display for OrderId {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

pub type Trains = SmallVec<[TrainNumber; 4]>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Want {
    pub itinerary: Itinerary,
    /// First choice first; empty for any.
    pub trains: Trains,
    pub terms: Terms,
}

/// Where and when: every leg on every date.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Itinerary {
    pub legs: SmallVec<[Leg; 2]>,
    pub dates: SmallVec<[Day; 4]>,
}

/// A wanted station pair, and the city pair whose reply should cover it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Leg {
    pub cities: Pair,
    pub stations: Pair,
}

impl Itinerary {
    /// Each route once. Legs are kept sorted by their cities.
    pub fn routes(&self) -> impl Iterator<Item = Route> {
        self.legs.chunk_by(|a, b| a.cities == b.cities).flat_map(|legs| {
            self.dates.iter().map(move |&date| Route { pair: legs[0].cities, date })
        })
    }
}

/// Everything but trains and dates that decides whether an offer suits. Many orders share one.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Terms {
    pub priority: i32,
    pub notify: bool,
    pub party: u8,
    pub from: SmallVec<[Telecode; 4]>,
    pub to: SmallVec<[Telecode; 4]>,
    pub classes: SmallVec<[Class; 8]>,
    pub train_types: SmallVec<[TrainType; 8]>,
    pub exclude_trains: Vec<TrainNumber>,
    pub depart: Option<Window>,
    pub arrive_by: Option<Time>,
    pub max_fare: Option<Fen>,
    pub memory: Memory,
}

/// What an order has learned while watching.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Memory {
    /// Trains that a supplier cannot sell to these passengers on that date.
    pub dropped: Vec<(Day, TrainNumber)>,
    /// Offers on which this order's hold was unsuitable or lapsed.
    pub shunned: Vec<(OfferKey, Backoff)>,
    /// Offers that a `notify` order has reported and that are still there, by city pair.
    pub reported: Vec<(Pair, OfferKey)>,
}

/// A pause in asking for an offer: one period, doubling up to a minute, while its count stays.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Backoff {
    pub count: u8,
    strikes: u8,
    pub until: Time,
}

impl Backoff {
    const LONGEST: Duration = Duration::from_secs(60);

    pub fn after(previous: Option<Self>, count: u8, period: Duration, now: Time) -> Self {
        let strikes = match previous.filter(|previous| previous.count == count) {
            // Holds that were sent together and refused together are one strike.
            Some(previous) if now < previous.until => return previous,
            Some(previous) => (previous.strikes + 1).min(16),
            None => 0,
        };
        Self { count, strikes, until: now + (period * (1 << strikes)).min(Self::LONGEST) }
    }

    pub fn blocks(self, count: u8, now: Time) -> bool {
        count == self.count && now < self.until
    }
}

/// Why an order does not take an offer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mismatch {
    Stations,
    Train,
    Class,
    Dropped,
    Time,
    Fare,
    TooFewSeats,
    BackingOff,
}

impl Terms {
    /// Judges an offer of which `free` seats are not already asked for.
    pub fn judge(&self, offer: &Offer, free: u8, now: Time) -> Result<(), Mismatch> {
        let OfferKey { date, train, from, to, class } = offer.key;
        let require = |holds: bool, otherwise: Mismatch| holds.then_some(()).ok_or(otherwise);
        require(self.classes.contains(&class), Mismatch::Class)?;
        require(self.from.contains(&from) && self.to.contains(&to), Mismatch::Stations)?;
        require(self.allows(train), Mismatch::Train)?;
        require(!self.memory.dropped.contains(&(date, train)), Mismatch::Dropped)?;
        require(self.depart.is_none_or(|window| window.contains(offer.depart)), Mismatch::Time)?;
        require(self.arrive_by.is_none_or(|latest| offer.arrives <= latest), Mismatch::Time)?;
        require(offer.fare.zip(self.max_fare).is_none_or(|(f, cap)| f <= cap), Mismatch::Fare)?;
        require(free >= self.party, Mismatch::TooFewSeats)?;
        let mut shunned = self.memory.shunned.iter().filter(|(key, _)| *key == offer.key);
        require(!shunned.any(|(_, pause)| pause.blocks(offer.count, now)), Mismatch::BackingOff)
    }

    pub fn allows(&self, train: TrainNumber) -> bool {
        !self.exclude_trains.contains(&train)
            && (self.train_types.is_empty() || self.train_types.contains(&train.kind()))
    }

    /// Sorts the offers that an order accepts, best first; `None` if it lists other trains.
    pub fn preference(&self, trains: &[TrainNumber], offer: &Offer) -> Option<impl Ord + use<>> {
        let train = trains.iter().position(|&train| train == offer.key.train);
        let class = self.classes.iter().position(|&class| class == offer.key.class);
        (train.is_some() || trains.is_empty()).then_some((train, class, offer.depart, offer.key))
    }
}

impl Want {
    pub fn accepts(&self, offer: &Offer, now: Time) -> bool {
        self.itinerary.dates.contains(&offer.key.date)
            && self.terms.preference(&self.trains, offer).is_some()
            && self.terms.judge(offer, offer.count, now).is_ok()
    }
}

/// Where an order stands, as one shard's book needs to know it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Standing {
    /// `refused` names an offer, and its count, that a supplier just failed to hold.
    Watching { want: Box<Want>, refused: Option<(OfferKey, u8)> },
    /// A hold is on its way, so these seats are spoken for though the railway may show them.
    Asking { offer: OfferKey, party: u8 },
    /// Ended, or holding seats that the railway no longer counts.
    Out,
}

/// The changes that take a shard's book from version `after` to version `upto`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    pub after: i64,
    pub upto: i64,
    pub entries: Vec<(OrderId, Standing)>,
}

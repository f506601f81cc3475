//! What an order book knows of an order: which offers it accepts, and nothing of its passengers.
//!
//! These types are stored in their field order. `adapters/wire` says how to add a field.

use std::time::Duration;

use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use utoipa::ToSchema;

use super::{Buyer, Split, journey::Journey};
use crate::domain::{
    calendar::{Clock, Day, Time, Window},
    message::as_arg,
    plan::Section,
    railway::{
        route::{Pair, Route, Telecode},
        seats::{Ask, Class, Fen, Offer, OfferKey, TrainNumber, TrainType},
        stations::Stations,
    },
    text::text_or_compact,
};

/// Ids rise in the order in which orders were accepted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OrderId(pub i64);
text_or_compact!(OrderId);
as_arg!(Text: OrderId);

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
    /// Apart from the terms, so that the orders of many distributors share those.
    #[serde(skip)]
    pub buyer: Buyer,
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
    /// The stations as listed; with `same_city`, then the others that their cities had at intake.
    pub from: SmallVec<[Telecode; 4]>,
    pub to: SmallVec<[Telecode; 4]>,
    pub classes: SmallVec<[Class; 8]>,
    pub train_types: SmallVec<[TrainType; 8]>,
    pub exclude_trains: Vec<TrainNumber>,
    pub depart: Option<Window>,
    pub arrive_by: Option<Time>,
    pub max_fare: Option<Fen>,
    pub memory: Memory,
    #[serde(skip)]
    pub same_city: Option<Named>,
    /// How many of the party need an adult in their hold.
    #[serde(skip)]
    pub children: u8,
    #[serde(skip)]
    pub journey: Option<Box<Journey>>,
    /// Empty for all.
    #[serde(skip)]
    pub suppliers: Box<[String]>,
    /// Only in the order's home, which picks the choices.
    #[serde(skip)]
    pub joining: Option<Joining>,
}

/// An order's wish for an entry in the railway's waitlist.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Joining {
    pub from: Time,
    /// How many suppliers to pass over.
    pub turn: u8,
}

/// How many stations at the head of `Terms::from` and `Terms::to` the order named itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Named {
    pub from: u8,
    pub to: u8,
}

/// What an order has learned while watching.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Memory {
    /// Trains that a supplier cannot sell to these passengers on that date.
    pub dropped: Vec<(Day, TrainNumber)>,
    /// Offers on which this order's hold was unsuitable, lapsed or refused for an unknown reason.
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
    pub const LONGEST: Duration = Duration::from_secs(60);

    /// One period, doubled for each strike, up to a minute.
    pub fn length(period: Duration, strikes: u32) -> Duration {
        period.saturating_mul(1 << strikes.min(16)).min(Self::LONGEST)
    }

    pub fn after(previous: Option<Self>, count: u8, period: Duration, now: Time) -> Self {
        let strikes = match previous.filter(|previous| previous.count == count) {
            // Holds that were sent together and refused together are one strike.
            Some(previous) if now < previous.until => return previous,
            // It starts again short of 255, to which a node of format 1 could not add.
            Some(previous) => (previous.strikes + 1) % u8::MAX,
            None => 0,
        };
        Self { count, strikes, until: now + Self::length(period, strikes.into()) }
    }

    /// How many times running it was begun.
    pub fn rounds(self) -> usize {
        usize::from(self.strikes) + 1
    }

    pub fn blocks(self, count: u8, now: Time) -> bool {
        // A longer one was begun before the clock was set back.
        count == self.count && now < self.until && self.until <= now + Self::LONGEST * 2
    }
}

/// Why an order does not take an offer. The later, the nearer it came.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mismatch {
    Class,
    Stations,
    Train,
    Dropped,
    Time,
    Fare,
    TooFewSeats,
    BackingOff,
}

impl Terms {
    pub fn journey(&self) -> &Journey {
        self.journey.as_deref().unwrap_or_else(|| Journey::plain())
    }

    /// How many of the party have no ticket for a section.
    pub fn seats_missing(&self, section: Section) -> u8 {
        self.party.saturating_sub(self.journey().booked(section).map_or(0, |booked| booked.seats))
    }

    /// The fewest seats of one offer that it could buy with no other part.
    pub fn least_seats(&self) -> u8 {
        match &self.journey {
            None => self.party,
            Some(journey) if journey.split == Split::OneByOne => 1,
            Some(_) => self.seats_missing(Section::Whole),
        }
    }

    /// Judges a direct offer of which `free` seats are not already asked for.
    pub fn judge(
        &self,
        offer: &Offer,
        free: u32,
        table: &Stations,
        now: Time,
    ) -> Result<(), Mismatch> {
        let OfferKey { date, train, class, .. } = offer.key;
        let require = |holds: bool, otherwise: Mismatch| holds.then_some(()).ok_or(otherwise);
        require(self.classes.contains(&class), Mismatch::Class)?;
        require(self.serves(offer.key.stations(), offer.sold_as, table), Mismatch::Stations)?;
        require(self.allows(train), Mismatch::Train)?;
        require(!self.memory.dropped.contains(&(date, train)), Mismatch::Dropped)?;
        require(self.depart.is_none_or(|window| window.contains(offer.depart)), Mismatch::Time)?;
        require(self.arrive_by.is_none_or(|latest| offer.arrives <= latest), Mismatch::Time)?;
        require(offer.fare.zip(self.max_fare).is_none_or(|(f, cap)| f <= cap), Mismatch::Fare)?;
        require(free >= self.least_seats().into(), Mismatch::TooFewSeats)?;
        require(!self.shuns(offer, now), Mismatch::BackingOff)
    }

    /// A quick test of whether an offer could be part of some plan. `plan::Search` has the rest.
    pub fn judge_as_part(&self, offer: &Offer, table: &Stations) -> Result<(), Mismatch> {
        let OfferKey { from, to, class, .. } = offer.key;
        let journey = self.journey();
        if !self.classes.contains(&class) {
            return Err(Mismatch::Class);
        }
        let has_stations = journey.longer_ride.is_some()
            || journey.transfer.is_some()
                && (self.starts_at(from, table) || self.ends_at(to, table))
            || self.serves(offer.key.stations(), offer.sold_as, table);
        if has_stations { Ok(()) } else { Err(Mismatch::Stations) }
    }

    pub fn shuns(&self, offer: &Offer, now: Time) -> bool {
        let mut shunned = self.memory.shunned.iter().filter(|(key, _)| *key == offer.key);
        shunned.any(|(_, pause)| pause.blocks(offer.count, now))
    }

    /// Whether a train between these stations will do. `sold_as` is as in `Row`.
    pub fn serves(&self, stations: Pair, sold_as: Option<Pair>, table: &Stations) -> bool {
        let both_fit = |Pair { from, to }| self.starts_at(from, table) && self.ends_at(to, table);
        both_fit(stations) || sold_as.is_some_and(both_fit)
    }

    pub fn starts_at(&self, station: Telecode, table: &Stations) -> bool {
        self.has_at_end(station, &self.from, &self.to, table)
    }

    pub fn ends_at(&self, station: Telecode, table: &Stations) -> bool {
        self.has_at_end(station, &self.to, &self.from, table)
    }

    /// Today's table decides, since a station may have opened after the order was placed. A city
    /// at both ends is not widened, or the trip could turn round.
    fn has_at_end(
        &self,
        station: Telecode,
        this_end: &[Telecode],
        other_end: &[Telecode],
        table: &Stations,
    ) -> bool {
        let in_city = |end: &[Telecode]| table.city_of(&station).iter().any(|s| end.contains(s));
        this_end.contains(&station)
            || self.same_city.is_some() && in_city(this_end) && !in_city(other_end)
    }

    /// The city pairs of its direct routes, in whichever shard.
    pub fn city_pairs(&self, table: &Stations) -> Vec<Pair> {
        let pairs = iproduct!(&self.from, &self.to).map(|(&from, &to)| Pair { from, to });
        pairs.map(|stations| table.cities(stations)).sorted().dedup().collect()
    }

    pub fn allows(&self, train: TrainNumber) -> bool {
        !self.exclude_trains.contains(&train)
            && (self.train_types.is_empty() || self.train_types.contains(&train.kind()))
    }

    /// Sorts the trips that an order accepts, best first; `None` if it lists other trains.
    pub fn preference(
        &self,
        trains: &[TrainNumber],
        key: OfferKey,
        depart: Clock,
    ) -> Option<Preference> {
        let train = trains.iter().position(|&train| train == key.train);
        let class = self.classes.iter().position(|&class| class == key.class);
        // The stations that were not named come last, and tie.
        let place = |station: Telecode, end: &[Telecode], named: Option<u8>| {
            let named = end.iter().take(named.map_or(end.len(), usize::from));
            named.take_while(|known| **known != station).count()
        };
        let stations = (
            place(key.from, &self.from, self.same_city.map(|named| named.from)),
            place(key.to, &self.to, self.same_city.map(|named| named.to)),
        );
        let rank = Preference { train, class, stations, departs: (key.date, depart), key };
        (train.is_some() || trains.is_empty()).then_some(rank)
    }
}

/// The lesser is the better. Its fields decide in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Preference {
    pub train: Option<usize>,
    class: Option<usize>,
    stations: (usize, usize),
    departs: (Day, Clock),
    key: OfferKey,
}

/// Where an order stands, as one shard's book needs to know it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Standing {
    /// `refused` names an offer, and its count, that a supplier just called sold out.
    Watching { want: Box<Want>, refused: Option<(OfferKey, u8)> },
    /// Holds are on their way, so these seats are spoken for though the railway may show them.
    Asking {
        first: Ask,
        #[serde(skip)]
        more: Vec<Ask>,
    },
    /// Ended, or holding seats that the railway no longer counts.
    Out,
}

impl Standing {
    /// `Out` if there are none.
    pub fn asking(mut asks: impl Iterator<Item = Ask>) -> Self {
        asks.next().map_or(Self::Out, |first| Self::Asking { first, more: asks.collect() })
    }

    pub fn asks(&self) -> Vec<Ask> {
        match self {
            Self::Asking { first, more } => [&[*first], &more[..]].concat(),
            _ => Vec::new(),
        }
    }
}

/// The changes that take a shard's book from version `after` to version `upto`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    pub after: i64,
    pub upto: i64,
    pub entries: Vec<(OrderId, Standing)>,
}

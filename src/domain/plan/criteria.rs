//! Whether a plan suits an order. The book asks while it searches, and the claim asks again.

use std::time::Duration;

use itertools::{Itertools, iproduct};

use super::{Pick, Plan, Section, Trip};
use crate::domain::{
    calendar::{Day, Time},
    order::{
        MAX_PASSENGERS, Split,
        want::{Itinerary, Leg, Terms, Want},
    },
    railway::{
        route::{Pair, Route, Telecode},
        seats::{Class, Fen, Offer, TrainNumber},
        stations::Stations,
    },
};

/// No train stands this long at a stop. After that, one with its id is the next day's.
const LONGEST_STOP: Duration = Duration::from_secs(6 * 3600);

#[derive(Clone, Copy)]
pub struct Criteria<'a> {
    pub terms: &'a Terms,
    pub trains: &'a [TrainNumber],
    pub dates: &'a [Day],
    /// As they were stored. A book has only those of its own shard.
    pub legs: &'a [Leg],
    pub table: &'a Stations,
    pub now: Time,
}

/// What the holds of a plan may be.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct HoldLimit {
    /// In one hold.
    pub passengers: u8,
    /// False while a node of format 1 could read the order.
    pub allows_several: bool,
    /// In fen: what a spending limit leaves for all of them.
    pub room: Option<u64>,
}

impl HoldLimit {
    pub const NONE: Self =
        Self { passengers: MAX_PASSENGERS as u8, allows_several: true, room: None };
}

impl<'a> Criteria<'a> {
    pub fn of(want: &'a Want, table: &'a Stations, now: Time) -> Self {
        let Want { terms, trains, itinerary: Itinerary { legs, dates }, .. } = want;
        Self { terms, trains, dates, legs, table, now }
    }

    /// In whichever shard. An order is polled under the cities that its stations had at intake,
    /// which today's table may no longer give.
    pub fn direct_routes(&self) -> Vec<Route> {
        let mut pairs = self.terms.city_pairs(self.table);
        pairs.extend(self.legs.iter().map(|leg| leg.cities));
        pairs.sort();
        pairs.dedup();
        iproduct!(pairs, self.dates).map(|(pair, &date)| Route { pair, date }).collect()
    }

    pub fn accepts(&self, plan: &Plan, limit: HoldLimit) -> bool {
        plan.0.iter().all(|pick| self.suits(pick) && pick.seats <= pick.offer.count)
            && self.is_whole(plan)
            && self.can_be_held(plan, limit)
    }

    /// Judges one pick by itself, whatever its number of seats.
    pub fn suits(&self, pick: &Pick) -> bool {
        let Pick { offer, section, .. } = pick;
        let journey = self.terms.journey();
        let class = offer.key.class;
        let has_berths = class.berths().is_empty()
            || journey.required_berths.iter().all(|berth| class.berths().contains(berth));
        // A party that is not split keeps to its first ticket's class, while that is listed.
        let booked = journey.booked(*section).filter(|one| self.terms.classes.contains(&one.class));
        let keeps_class = journey.split != Split::Never || booked.is_none_or(|b| b.class == class);
        self.terms.classes.contains(&class)
            && keeps_class
            && has_berths
            && !(self.is_resting() && journey.requires_places_in(class))
            && offer.fare.zip(self.terms.max_fare).is_none_or(|(fare, cap)| fare <= cap)
            && !self.terms.shuns(offer, self.now)
            && self.allows_length_of(pick)
            && self.takes(&pick.trip(), *section, offer.sold_as)
    }

    /// Whether a ticket from the railway's waitlist for this offer would do.
    pub fn would_wait_for(&self, offer: &Offer) -> bool {
        offer.key.class != Class::Standing
            && self.terms.classes.contains(&offer.key.class)
            && offer.fare.zip(self.terms.max_fare).is_none_or(|(fare, cap)| fare <= cap)
            && self.takes(&Trip::of(offer, None), Section::Whole, offer.sold_as)
    }

    /// Judges a train between two stations. `sold_as` is as in `Row`.
    pub fn takes(&self, trip: &Trip, section: Section, sold_as: Option<Pair>) -> bool {
        let Self { terms, table, .. } = *self;
        let Pair { from, to } = trip.stations;
        let has_stations = match section {
            Section::Whole => terms.serves(trip.stations, sold_as, table),
            Section::FirstLeg => terms.starts_at(from, table) && self.may_change_at(to),
            Section::SecondLeg => self.may_change_at(from) && terms.ends_at(to, table),
        };
        let leaves_in_time = section == Section::SecondLeg
            || self.dates.contains(&trip.date)
                && terms.depart.is_none_or(|window| window.contains(trip.depart));
        has_stations
            && leaves_in_time
            && terms.arrive_by.is_none_or(|latest| trip.arrives <= latest)
            && (self.trains.is_empty() || self.trains.contains(&trip.train))
            && terms.allows(trip.train)
            && !terms.memory.dropped.contains(&(trip.date, trip.train))
            && self.goes_with_tickets(trip, section)
    }

    /// The first ticket fixes the train, date and stations of its section, and what must connect.
    pub fn goes_with_tickets(&self, trip: &Trip, section: Section) -> bool {
        self.terms.journey().booked.iter().all(|booked| match (booked.section, section) {
            (has, wanted) if has == wanted => booked.trip.is_same(trip),
            (Section::FirstLeg, Section::SecondLeg) => self.connects(&booked.trip, trip),
            (Section::SecondLeg, Section::FirstLeg) => self.connects(trip, &booked.trip),
            _ => false,
        })
    }

    pub fn connects(&self, first: &Trip, second: &Trip) -> bool {
        let Some(transfer) = &self.terms.journey().transfer else { return false };
        let minutes = |wait: u16| Duration::from_secs(u64::from(wait) * 60);
        let wait = second.departs().since(first.arrives);
        let stays_aboard = first.train_id == second.train_id && wait < LONGEST_STOP;
        first.stations.to == second.stations.from
            && first.arrives <= second.departs()
            && (stays_aboard
                || (minutes(transfer.min_wait)..=minutes(transfer.max_wait)).contains(&wait))
    }

    /// The most that a seat of this pick may cost, apart from any other leg.
    pub fn cap_on(&self, pick: &Pick) -> Option<Fen> {
        let longer = pick.longer.as_ref().zip(self.terms.journey().longer_ride);
        let with_extra =
            longer.map(|(ride, most)| Fen(ride.base_fare.0.saturating_add(most.max_extra_fen.0)));
        self.terms.max_fare.into_iter().chain(with_extra).min()
    }

    /// The highest fare of a section, among the order's tickets and the plan's picks.
    pub fn fare_of(&self, section: Section, plan: &Plan) -> Fen {
        let booked = self.terms.journey().booked(section).and_then(|booked| booked.fare);
        let picked = plan.section(section).filter_map(|pick| pick.offer.fare);
        picked.chain(booked).max().unwrap_or(Fen(0))
    }

    /// Each hold needs an adult, unless one already has a ticket for that section.
    pub fn can_be_held(&self, plan: &Plan, limit: HoldLimit) -> bool {
        let holds = |pick: &Pick| pick.seats.div_ceil(limit.passengers);
        let adults = self.terms.party - self.terms.children;
        let has_adults = |picks: &[Pick]| {
            self.terms.journey().booked(picks[0].section).is_some()
                || picks.iter().map(holds).sum::<u8>() <= adults
        };
        let is_one_hold = plan.0.iter().map(holds).sum::<u8>() == 1;
        let may_be_several = || {
            limit.allows_several
                && !self.is_resting()
                && plan.0.chunk_by(|a, b| a.section == b.section).all(has_adults)
        };
        (is_one_hold || may_be_several()) && limit.room.is_none_or(|room| self.cost(plan) <= room)
    }

    /// By its fares, or else its caps. With neither, it needs at least some room.
    fn cost(&self, plan: &Plan) -> u64 {
        let each = |pick: &Pick| pick.offer.fare.or(self.cap_on(pick)).unwrap_or(Fen(1));
        plan.0.iter().map(|pick| u64::from(each(pick).times(pick.seats).0)).sum()
    }

    /// Whether its picks together give each passenger what is missing, and no more.
    pub(super) fn is_whole(&self, plan: &Plan) -> bool {
        let Some(first) = plan.0.first() else { return false };
        if first.section == Section::Whole {
            return plan.section(Section::Whole).count() == plan.0.len()
                && self.seats_the_party(Section::Whole, plan);
        }
        let [first, second] = [Section::FirstLeg, Section::SecondLeg];
        let legs = plan.section(first).next().zip(plan.section(second).next());
        let fare = self.fare_of(first, plan).0.saturating_add(self.fare_of(second, plan).0);
        plan.0.is_sorted_by_key(|pick| pick.section)
            && self.seats_the_party(first, plan)
            && self.seats_the_party(second, plan)
            && legs.is_none_or(|(first, second)| self.connects(&first.trip(), &second.trip()))
            && self.terms.max_fare.is_none_or(|cap| fare <= cap.0)
    }

    fn seats_the_party(&self, section: Section, plan: &Plan) -> bool {
        let picks = plan.section(section);
        let seats: u8 = picks.clone().map(|pick| pick.seats).sum();
        let missing = self.terms.seats_missing(section);
        let is_on_one_row = picks
            .clone()
            .tuple_windows()
            .all(|(a, b)| a.shares_row_with(b) && a.trip().is_same(&b.trip()));
        let has_seats = picks.clone().all(|pick| pick.seats > 0);
        has_seats
            && match self.terms.journey().split {
                Split::Never => seats == missing && picks.count() <= 1,
                Split::Classes => seats == missing && is_on_one_row,
                Split::OneByOne => seats <= missing && picks.count() == 1,
            }
    }

    /// A longer ride must cover the whole wanted stretch, within the order's stops and extra fare.
    fn allows_length_of(&self, pick: &Pick) -> bool {
        let Some(longer) = &pick.longer else { return true };
        let Some(most) = self.terms.journey().longer_ride else { return false };
        pick.section == Section::Whole
            && longer.stops_before <= most.before
            && longer.stops_after <= most.after
            && pick.offer.fare.is_some()
            && pick.extra() <= most.max_extra_fen
            && pick.offer.key.date.at(pick.offer.depart.0) <= longer.wanted.departs()
            && pick.offer.arrives >= longer.wanted.arrives
    }

    pub(super) fn may_change_at(&self, station: Telecode) -> bool {
        let Self { terms, table, .. } = *self;
        match &terms.journey().transfer {
            None => false,
            Some(transfer) if transfer.via.is_empty() => {
                !terms.starts_at(station, table) && !terms.ends_at(station, table)
            }
            Some(transfer) => transfer.via.contains(&station),
        }
    }

    pub fn is_resting(&self) -> bool {
        self.terms.journey().rests_on.is_some_and(|day| day == self.now.day())
    }
}

//! The festival's line: sold-out trains, the tickets that come back, and the rivals who take them.

use std::{num::NonZeroU8, ops::Range};

use itertools::Itertools;

use super::Setting;
use crate::{
    dice::Dice,
    domain::{
        calendar::{Clock, Day},
        railway::{
            route::{Pair, Route, Telecode},
            seats::{Class, Fen, OfferKey, Row, Run, Seats, Snapshot, TrainNumber, TrainStatus},
            stations::Stations,
            stops::{Stop, StopList},
        },
    },
};

pub const STOPS: u8 = 12;
pub const TRAINS: usize = 24;
/// 2027-02-01.
pub const DATE: Day = Day(20_850);
const FIRST_DEPARTURE_MIN: u16 = 360;
const BETWEEN_TRAINS_MIN: u16 = 25;
const HOP_MIN: u16 = 35;
const CLASSES: [Class; 2] = [Class::Second, Class::First];
/// For each hop.
const FARES: [u32; 2] = [6000, 9600];
/// The longest stretch that can have seats to spare.
const SPARE_HOPS: usize = 4;
/// A rival takes a returned seat after this long, on average.
const SEAT_LIFE_MS: f64 = 10_000.0;

pub struct Line {
    /// Every seat that comes back, the latest first.
    coming: Vec<Seat>,
    free: Vec<Seat>,
    has_spare_seats: bool,
}

#[derive(Clone)]
pub struct Seat {
    train: usize,
    class: usize,
    hops: Range<u8>,
    comes_at: i64,
    gone_at: i64,
}

pub fn station(stop: u8) -> Telecode {
    format!("QA{}", char::from(b'A' + stop)).parse().expect("a telecode")
}

pub fn hops(stations: Pair) -> Range<u8> {
    let stop = |code: Telecode| code.as_str().as_bytes()[2] - b'A';
    stop(stations.from)..stop(stations.to)
}

pub fn stations() -> Stations {
    let record = |stop| format!("@|站{stop}|{}|zhan{stop}|z|0|0|站{stop}|", station(stop));
    Stations::parse(&(0..STOPS).map(record).join("")).expect("a station table")
}

pub fn fare(class: Class, hops: usize) -> Fen {
    Fen(FARES[usize::from(class != CLASSES[0])] * hops as u32)
}

pub fn train_number(train: usize) -> TrainNumber {
    format!("G{}", train + 1).parse().expect("a train number")
}

fn time_at(train: usize, stop: u8) -> Clock {
    Clock(FIRST_DEPARTURE_MIN + BETWEEN_TRAINS_MIN * train as u16 + HOP_MIN * u16::from(stop))
}

/// 72% of all trips, of orders and of returned tickets alike, start at the line's big city.
pub fn draw_trip(dice: &mut Dice) -> Range<u8> {
    loop {
        let from = if dice.percent(50) { 0 } else { dice.below(STOPS.into()) as u8 };
        let to = dice.below(STOPS.into()) as u8;
        if from < to {
            return from..to;
        }
    }
}

impl Line {
    pub fn new(dice: &mut Dice, setting: Setting, length_ms: i64) -> Self {
        let Setting { returns, has_spare_seats, .. } = setting;
        let mut coming = Vec::new();
        for train in (0..TRAINS).flat_map(|train| std::iter::repeat_n(train, returns)) {
            let (hops, comes_at) = (draw_trip(dice), dice.within(0..=length_ms));
            let class = usize::from(dice.percent(15));
            for _ in 0..dice.pick(&[1, 1, 1, 1, 1, 1, 1, 2, 2, 3]) {
                let chance = (dice.below(10_000) + 1) as f64 / 10_000.0;
                let gone_at = comes_at + (-chance.ln() * SEAT_LIFE_MS) as i64;
                coming.push(Seat { train, class, hops: hops.clone(), comes_at, gone_at });
            }
        }
        coming.sort_by_key(|seat| -seat.comes_at);
        Self { coming, free: Vec::new(), has_spare_seats }
    }

    fn is_never_sold_out(&self, hops: &Range<u8>, class: Class) -> bool {
        self.has_spare_seats && class == CLASSES[0] && hops.start > 0 && hops.len() <= SPARE_HOPS
    }

    fn advance(&mut self, now: i64) {
        while let Some(seat) = self.coming.pop_if(|seat| seat.comes_at <= now) {
            self.free.push(seat);
        }
        self.free.retain(|seat| now < seat.gone_at);
    }

    /// A seat is sold only for the stretch that it was returned for. `None` if it is as `known`.
    pub fn snapshot(&mut self, route: Route, known: Option<u64>, now: i64) -> Option<Snapshot> {
        self.advance(now);
        let hops = hops(route.pair);
        let shown = || self.free.iter().filter(|seat| route.date == DATE && seat.hops == hops);
        let mark = |seat: &Seat| Dice((seat.train * 2 + seat.class) as u64).roll();
        let digest = shown().map(mark).fold(1, u64::wrapping_add);
        let number = |stop: u8| NonZeroU8::MIN.saturating_add(stop);
        let row = |train: usize| {
            let seats = |(place, class): (usize, Class)| {
                let returned = shown().filter(|seat| (seat.train, seat.class) == (train, place));
                let has_plenty = route.date == DATE && self.is_never_sold_out(&hops, class);
                let count = if has_plenty { Seats::PLENTY } else { returned.count() as u8 };
                Seats { class, count, fare: Some(fare(class, hops.len())) }
            };
            Row {
                train: train_number(train),
                train_id: train.to_string().into(),
                stations: route.pair,
                depart: time_at(train, hops.start),
                arrive: time_at(train, hops.end),
                duration_min: HOP_MIN * hops.len() as u16,
                status: TrainStatus::OnSale,
                sale_start: None,
                base_class: Class::Second,
                seats: CLASSES.into_iter().enumerate().map(seats).collect(),
                sold_as: None,
                run: Some(Run {
                    origin_day: route.date,
                    from_stop: number(hops.start),
                    to_stop: number(hops.end),
                }),
                berths: Box::default(),
                waitlists: Default::default(),
            }
        };
        (known != Some(digest)).then(|| Snapshot { digest, rows: (0..TRAINS).map(row).collect() })
    }

    /// All of `count` seats, or none.
    pub fn take(&mut self, offer: &OfferKey, count: usize, now: i64) -> Option<Vec<Seat>> {
        self.advance(now);
        if self.is_never_sold_out(&hops(offer.stations()), offer.class) {
            return Some(Vec::new());
        }
        let fits = |seat: &Seat| {
            (train_number(seat.train), CLASSES[seat.class]) == (offer.train, offer.class)
                && seat.hops == hops(offer.stations())
        };
        let is_enough = self.free.iter().filter(|seat| fits(seat)).count() >= count;
        is_enough.then(|| self.free.extract_if(.., |seat| fits(seat)).take(count).collect())
    }

    /// The rivals get another chance at them.
    pub fn give_back(&mut self, seats: Vec<Seat>, now: i64) {
        let again = |seat: Seat| Seat { gone_at: now + seat.gone_at - seat.comes_at, ..seat };
        self.free.extend(seats.into_iter().map(again));
    }
}

pub fn stop_list(train_id: &str) -> StopList {
    let train = train_id.parse().expect("a train's id");
    let stop = |stop: u8| {
        let minutes = time_at(train, stop).0.into();
        let code = Some(station(stop));
        Stop {
            number: stop + 1,
            name: String::new(),
            code,
            arrive_min: minutes,
            depart_min: minutes,
        }
    };
    StopList((0..STOPS).map(stop).collect())
}

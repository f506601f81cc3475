//! The one line that every history is on, with two trains that stop everywhere.

use std::{num::NonZeroU8, ops::Range};

use crate::{
    domain::{
        calendar::Clock,
        railway::{
            route::{Pair, Route, Telecode},
            seats::{Class, Fen, OfferKey, Row, Run, Seats, TrainNumber, TrainStatus},
            stops::{Stop, StopList},
        },
    },
    load::FARE,
};

pub const STOPS: [&str; 5] = ["BJP", "OXH", "SZH", "SHH", "WHN"];
/// A route's seats are kept in this order: each train's second class, then each one's business.
pub const CELLS: usize = 4;
pub const TRAINS: usize = 2;
const CLASSES: [Class; 2] = [Class::Second, Class::Business];
/// From one stop to the next, and from one train to the next.
const MINUTES: u16 = 60;
/// Of one hop. Each further one adds ¥10, so that the whole line costs `FARE`.
pub const LEAST_FARE: Fen = Fen(FARE.0 - 3000);

fn stop_of(station: Telecode) -> u8 {
    STOPS.iter().position(|code| *code == station.as_str()).expect("a stop of the line") as u8
}

/// The stretches between neighbouring stops that a ticket is for, numbered from 0.
pub fn hops(stations: Pair) -> Range<u8> {
    stop_of(stations.from)..stop_of(stations.to)
}

pub fn fare(stations: Pair) -> Fen {
    Fen(LEAST_FARE.0 + 1000 * (hops(stations).len() as u32 - 1))
}

fn train_number(index: usize) -> TrainNumber {
    ["G1", "G2"][index].parse().expect("a train number")
}

pub fn cell_of(offer: &OfferKey) -> usize {
    usize::from(offer.train != train_number(0)) + TRAINS * usize::from(offer.class != CLASSES[0])
}

pub fn rows(route: Route, counts: [u8; CELLS]) -> Vec<Row> {
    let Range { start, end } = hops(route.pair);
    let number = |stop: u8| NonZeroU8::MIN.saturating_add(stop);
    let row = |train: usize| {
        let at = |stop: u8| Clock(390 + MINUTES * (train as u16 + u16::from(stop)));
        let seats = |(place, class): (usize, Class)| Seats {
            class,
            count: counts[train + TRAINS * place],
            fare: Some(fare(route.pair)),
        };
        Row {
            train: train_number(train),
            train_id: ["1", "2"][train].into(),
            stations: route.pair,
            depart: at(start),
            arrive: at(end),
            duration_min: at(end).0 - at(start).0,
            status: TrainStatus::OnSale,
            sale_start: None,
            base_class: Class::Second,
            seats: CLASSES.into_iter().enumerate().map(seats).collect(),
            sold_as: None,
            run: Some(Run {
                origin_day: route.date,
                from_stop: number(start),
                to_stop: number(end),
            }),
            berths: Box::default(),
            waitlists: CLASSES.into_iter().collect(),
        }
    };
    (0..TRAINS).map(row).collect()
}

/// The trains differ only in their times, which no fallback route depends on.
pub fn stop_list() -> StopList {
    let stop = |(number, code): (u8, &str)| {
        let minutes = i32::from(330 + MINUTES * u16::from(number));
        let (name, code) = (code.into(), code.parse().ok());
        Stop { number, name, code, arrive_min: minutes, depart_min: minutes }
    };
    StopList((1..).zip(STOPS).map(stop).collect())
}

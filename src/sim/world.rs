//! The simulated railway's seats: finite, released at times, and taken by rivals or by holds.

use std::time::Duration;

use foldhash::HashMap;
use rand::{RngExt, SeedableRng, distr::Alphanumeric, rngs::SmallRng};

use super::timetable::{self, Train};
use crate::domain::{
    calendar::Time,
    railway::{
        route::{Pair, Route},
        seats::{Class, Fen, OfferKey},
        stations::Stations,
    },
};

/// With these, a row is about 620 bytes, like a modern real one.
const TOKEN_BYTES: [usize; 2] = [310, 84];
const TOKEN_POOL: usize = 1 << 16;

/// A row, and one of its four classes.
type Cell = (usize, usize);

pub struct World {
    pub stations: Stations,
    pub rng: SmallRng,
    rows: usize,
    tokens: String,
    trains: HashMap<Pair, Vec<Train>>,
    stock: HashMap<Route, Vec<(Cell, Stock)>>,
}

#[derive(Default)]
struct Stock {
    /// When a rival takes each free seat.
    seats: Vec<Time>,
    /// The first reply that showed them.
    shown: Option<Time>,
}

pub struct Taken {
    pub fare: Fen,
    pub shown: Option<Time>,
}

impl World {
    pub fn new(seed: u64, stations: Stations, rows: usize) -> Self {
        let mut rng = SmallRng::seed_from_u64(seed);
        let tokens = (&mut rng)
            .sample_iter(Alphanumeric)
            .take(TOKEN_POOL + TOKEN_BYTES[0])
            .map(char::from)
            .collect();
        Self { stations, rng, rows, tokens, trains: HashMap::default(), stock: HashMap::default() }
    }

    /// The seat query's body, which covers both whole cities.
    pub fn reply(&mut self, asked: Route, now: Time) -> String {
        let route = self.route(asked);
        let mut counts = vec![[0; 4]; self.rows];
        if let Some(stocks) = self.stock.get_mut(&route) {
            stocks.retain_mut(|((row, class), stock)| {
                stock.seats.retain(|gone| *gone > now);
                stock.shown.get_or_insert(now);
                counts[*row][*class] = stock.seats.len();
                !stock.seats.is_empty()
            });
        }
        let date = route.date.to_string().replace('-', "");
        let mut body = String::with_capacity(self.rows * 660 + 200);
        body.push_str(r#"{"httpstatus":200,"data":{"result":["#);
        for (index, (train, counts)) in self.trains[&route.pair].iter().zip(counts).enumerate() {
            let tokens = TOKEN_BYTES
                .map(|bytes| &self.tokens[usize::from(self.rng.random::<u16>())..][..bytes]);
            body.push_str(if index == 0 { "\"" } else { ",\"" });
            train.write(&mut body, tokens, &date, counts);
            body.push('"');
        }
        body.push_str(
            r#"],"flag":"1","level":"10","sametlc":"Y","map":{}},"messages":"","status":true}"#,
        );
        body
    }

    /// The offers of a route in the classes that `keep` picks.
    pub fn offers(&mut self, asked: Route, keep: impl Fn(Class) -> bool) -> Vec<OfferKey> {
        let Route { pair, date } = self.route(asked);
        let keys = self.trains[&pair].iter().flat_map(|train| {
            let Pair { from, to } = train.stations;
            train.classes.map(|(class, _)| OfferKey { date, train: train.number, from, to, class })
        });
        keys.filter(|key| keep(key.class)).collect()
    }

    /// Frees seats. Rivals take each after `life` on average, or never. False for no such offer.
    pub fn release(
        &mut self,
        offer: OfferKey,
        seats: usize,
        life: Option<Duration>,
        now: Time,
    ) -> bool {
        let mut gone = || {
            life.map_or(Time::NEVER, |mean| {
                now + mean.mul_f64(-(1.0 - self.rng.random::<f64>()).ln())
            })
        };
        let gone: Vec<Time> = (0..seats).map(|_| gone()).collect();
        self.stock(offer, now).map(|(stock, _)| stock.seats.extend(gone)).is_some()
    }

    /// Takes all of `seats`, or none.
    pub fn take(&mut self, offer: OfferKey, seats: usize, now: Time) -> Option<Taken> {
        let (stock, fare) = self.stock(offer, now)?;
        stock.seats.truncate(stock.seats.len().checked_sub(seats)?);
        let shown = if stock.seats.is_empty() { stock.shown.take() } else { stock.shown };
        Some(Taken { fare, shown })
    }

    /// Changes the count of the first train's business seats.
    pub fn churn(&mut self, asked: Route) {
        const BUSINESS: Cell = (0, 2);
        let route = self.route(asked);
        let seats = &mut cell(self.stock.entry(route).or_default(), BUSINESS).seats;
        seats.resize(seats.len() % 3 + 1, Time::NEVER);
    }

    fn stock(&mut self, offer: OfferKey, now: Time) -> Option<(&mut Stock, Fen)> {
        let route =
            self.route(Route { pair: Pair { from: offer.from, to: offer.to }, date: offer.date });
        let (row, train) = self.trains[&route.pair]
            .iter()
            .enumerate()
            .find(|(_, one)| one.number == offer.train)?;
        let class = train.classes.iter().position(|(class, _)| *class == offer.class)?;
        let stock = cell(self.stock.entry(route).or_default(), (row, class));
        stock.seats.retain(|gone| *gone > now);
        Some((stock, train.classes[class].1))
    }

    fn route(&mut self, asked: Route) -> Route {
        let pair = self.stations.cities(asked.pair);
        self.trains
            .entry(pair)
            .or_insert_with(|| timetable::trains(pair, self.rows, &self.stations));
        Route { pair, ..asked }
    }
}

fn cell(stocks: &mut Vec<(Cell, Stock)>, wanted: Cell) -> &mut Stock {
    let index = stocks.iter().position(|(cell, _)| *cell == wanted).unwrap_or_else(|| {
        stocks.push((wanted, Stock::default()));
        stocks.len() - 1
    });
    &mut stocks[index].1
}

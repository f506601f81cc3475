//! The simulated railway's seats: finite, released at times, and taken by rivals or by holds.

use std::time::Duration;

use foldhash::HashMap;
use rand::{RngExt, SeedableRng, distr::Alphanumeric, rngs::SmallRng};
use serde_json::Value;

use super::{
    lines::{self, Line},
    timetable::{self, Train},
};
use crate::domain::{
    calendar::{Day, Time},
    railway::{
        route::{Pair, Route},
        seats::{Class, Fen, OfferKey},
        stations::Stations,
    },
};

/// With these, a row is about 620 bytes, like a modern real one.
const TOKEN_BYTES: [usize; 2] = [310, 84];
const TOKEN_POOL: usize = 1 << 16;

pub struct World {
    pub stations: Stations,
    pub rng: SmallRng,
    rows: usize,
    tokens: String,
    lines: Vec<Line>,
    trains: HashMap<Pair, Vec<Train>>,
    stock: HashMap<Owner, Vec<Batch>>,
}

/// Whose seats they are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    /// The trains of a route that run without a stop.
    Route(Route),
    /// One line, by the day on which it leaves its origin.
    Run(usize, Day),
}

/// What a seat is for: a row (0 on a line), one of its four classes, and two stop numbers.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    row: usize,
    class: usize,
    stretch: (u8, u8),
}

struct Batch {
    place: Place,
    sale: Sale,
    /// When a rival takes each free seat.
    seats: Vec<Time>,
    /// The first reply that showed them.
    shown: Option<Time>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sale {
    /// The railway keeps seats for long rides, which is why a short one can be sold out first.
    WholeStretch,
    /// What is left of a seat on either side of a ticket stays on sale.
    AnyPart,
}

pub struct Taken {
    pub fare: Fen,
    pub shown: Option<Time>,
}

impl Batch {
    fn serves(&self, wanted: Place) -> bool {
        let (from, to) = self.place.stretch;
        let covers =
            self.sale == Sale::AnyPart && from <= wanted.stretch.0 && wanted.stretch.1 <= to;
        self.place == wanted || covers && Place { stretch: wanted.stretch, ..self.place } == wanted
    }
}

impl World {
    pub fn new(seed: u64, stations: Stations, rows: usize) -> Self {
        let mut rng = SmallRng::seed_from_u64(seed);
        let tokens = (&mut rng)
            .sample_iter(Alphanumeric)
            .take(TOKEN_POOL + TOKEN_BYTES[0])
            .map(char::from)
            .collect();
        let lines = lines::lines(&stations);
        let (trains, stock) = Default::default();
        Self { stations, rng, rows, tokens, lines, trains, stock }
    }

    /// The seat query's body, which covers both whole cities.
    pub fn reply(&mut self, asked: Route, now: Time) -> String {
        let route = self.route(asked);
        let counts = self.counts(route, now);
        let digits = |day: Day| day.to_string().replace('-', "");
        let date = digits(route.date);
        let mut body = String::with_capacity(counts.len() * 700 + 200);
        body.push_str(r#"{"httpstatus":200,"data":{"result":["#);
        for (index, (train, counts)) in self.trains[&route.pair].iter().zip(counts).enumerate() {
            let tokens = TOKEN_BYTES
                .map(|bytes| &self.tokens[usize::from(self.rng.random::<u16>())..][..bytes]);
            body.push_str(if index == 0 { "\"" } else { ",\"" });
            match train.ride.days {
                0 => train.write(&mut body, tokens, &date, counts),
                days => train.write(&mut body, tokens, &digits(route.date.plus(-days)), counts),
            }
            body.push('"');
        }
        body.push_str(
            r#"],"flag":"1","level":"10","sametlc":"Y","map":{}},"messages":"","status":true}"#,
        );
        body
    }

    /// For each row and class.
    fn counts(&mut self, route: Route, now: Time) -> Vec<[usize; 4]> {
        let trains = &self.trains[&route.pair];
        let mut counts = vec![[0; 4]; trains.len()];
        let mut show = |owner: Owner, row_of: &dyn Fn(&Batch) -> Option<usize>| {
            let Some(batches) = self.stock.get_mut(&owner) else { return };
            batches.retain_mut(|batch| {
                batch.seats.retain(|gone| *gone > now);
                if let Some(row) = row_of(batch) {
                    batch.shown.get_or_insert(now);
                    counts[row][batch.place.class] += batch.seats.len();
                }
                !batch.seats.is_empty()
            });
        };
        show(Owner::Route(route), &|batch| Some(batch.place.row));
        for (row, train) in trains.iter().enumerate().skip(self.rows) {
            let (owner, place) = locate(route, row, train);
            show(owner, &|batch| {
                batch.serves(Place { class: batch.place.class, ..place }).then_some(row)
            });
        }
        counts
    }

    /// The reply to a query for a stop list. That of an unknown train is empty.
    pub fn stop_list(&mut self, train_id: &str, stations: Pair) -> Value {
        if let Some(line) = self.lines.iter().find(|line| line.id == train_id) {
            return line.stop_list();
        }
        let pair = self.route(Route { pair: stations, date: Day(0) }).pair;
        let Some(train) = self.trains[&pair].iter().find(|one| one.ride.train_id == train_id)
        else {
            return serde_json::json!({"status": true, "data": {"data": []}});
        };
        let [from, to] =
            [train.stations.from, train.stations.to].map(|one| self.stations.name(one));
        let depart = i32::from(train.ride.depart.0);
        let arrive = depart + i32::from(train.ride.minutes);
        lines::stop_list(train.number, &[(&from, depart, depart), (&to, arrive, arrive)])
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
        sale: Sale,
        life: Option<Duration>,
        now: Time,
    ) -> bool {
        let Some((owner, place, _)) = self.find(offer) else { return false };
        let mut gone = || {
            life.map_or(Time::NEVER, |mean| {
                now + mean.mul_f64(-(1.0 - self.rng.random::<f64>()).ln())
            })
        };
        let batch = batch(self.stock.entry(owner).or_default(), place, sale);
        batch.seats.extend((0..seats).map(|_| gone()));
        true
    }

    /// Takes all of `seats`, or none.
    pub fn take(&mut self, offer: OfferKey, seats: usize, now: Time) -> Option<Taken> {
        let (owner, place, fare) = self.find(offer)?;
        let batches = self.stock.get_mut(&owner)?;
        batches.iter_mut().for_each(|batch| batch.seats.retain(|gone| *gone > now));
        let serving = batches.iter().filter(|batch| batch.serves(place));
        let shown = serving.clone().filter_map(|batch| batch.shown).min();
        if serving.map(|batch| batch.seats.len()).sum::<usize>() < seats {
            return None;
        }
        for _ in 0..seats {
            let from = batches.iter_mut().find(|one| one.serves(place) && !one.seats.is_empty())?;
            let (gone, whole) = (from.seats.pop()?, from.place.stretch);
            from.shown = from.shown.filter(|_| !from.seats.is_empty());
            for stretch in [(whole.0, place.stretch.0), (place.stretch.1, whole.1)] {
                if stretch.0 < stretch.1 {
                    batch(batches, Place { stretch, ..place }, Sale::AnyPart).seats.push(gone);
                }
            }
        }
        Some(Taken { fare, shown })
    }

    pub fn fare(&mut self, offer: OfferKey) -> Option<Fen> {
        self.find(offer).map(|(_, _, fare)| fare)
    }

    /// Changes the count of the first train's business seats.
    pub fn churn(&mut self, asked: Route) {
        const BUSINESS: Place = Place { row: 0, class: 2, stretch: (1, 2) };
        let owner = Owner::Route(self.route(asked));
        let seats =
            &mut batch(self.stock.entry(owner).or_default(), BUSINESS, Sale::WholeStretch).seats;
        seats.resize(seats.len() % 3 + 1, Time::NEVER);
    }

    fn find(&mut self, offer: OfferKey) -> Option<(Owner, Place, Fen)> {
        let route = self.route(Route { pair: offer.stations(), date: offer.date });
        let mut trains = self.trains[&route.pair].iter().enumerate();
        let (row, train) = trains.find(|(_, one)| one.number == offer.train)?;
        let class = train.classes.iter().position(|(class, _)| *class == offer.class)?;
        let (owner, place) = locate(route, row, train);
        Some((owner, Place { class, ..place }, train.classes[class].1))
    }

    fn route(&mut self, asked: Route) -> Route {
        let pair = self.stations.cities(asked.pair);
        self.trains.entry(pair).or_insert_with(|| {
            let mut trains = timetable::trains(pair, self.rows, &self.stations);
            trains.extend(timetable::line_trains(pair, &self.lines, &self.stations));
            trains
        });
        Route { pair, ..asked }
    }
}

/// Where the seats of a row's first class are kept.
fn locate(route: Route, row: usize, train: &Train) -> (Owner, Place) {
    let place = Place { row, class: 0, stretch: train.ride.stretch };
    match train.ride.line {
        None => (Owner::Route(route), place),
        Some(line) => {
            (Owner::Run(line, route.date.plus(-train.ride.days)), Place { row: 0, ..place })
        }
    }
}

fn batch(batches: &mut Vec<Batch>, place: Place, sale: Sale) -> &mut Batch {
    let known = batches.iter().position(|batch| (batch.place, batch.sale) == (place, sale));
    let index = known.unwrap_or_else(|| {
        batches.push(Batch { place, sale, seats: Vec::new(), shown: None });
        batches.len() - 1
    });
    &mut batches[index]
}

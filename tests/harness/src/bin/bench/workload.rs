//! The orders and seats of a Spring Festival, made up from a seed.

use std::{
    fmt::Write,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

use harness::{Api, city, day, pause};
use rand::{
    RngExt, SeedableRng, distr::weighted::WeightedIndex, rngs::SmallRng, seq::IndexedRandom,
};
use serde_json::{Value, json};

const DATES: usize = 10;
const CITIES: usize = 51;
const MAX_ROUTES: usize = CITIES * (CITIES - 1) * DATES;
const BATCH: usize = 1000;
const SENDERS: usize = 3;
const CLASSES: [&str; 3] = [r#""second""#, r#""second","first""#, r#""first","second""#];
const LIMITS: [&str; 5] = ["", "", "", r#""max_fare_fen":70000,"#, r#""depart":"06:00-22:00","#];

pub struct Workload {
    pub routes: usize,
    /// Zipf 1.0 over the routes.
    demand: WeightedIndex<f64>,
    dates: Vec<String>,
    /// The fast trains among the simulator's 40.
    trains: Vec<String>,
}

/// One for each 200 orders.
pub fn routes_for(orders: usize) -> usize {
    (orders / 2000 * DATES).clamp(DATES, MAX_ROUTES)
}

impl Workload {
    pub fn new(routes: usize) -> Self {
        let g = (0..21).map(|n| format!("G{}", n * 2 + 1));
        Self {
            routes,
            demand: WeightedIndex::new((1..=routes).map(|rank| 1.0 / rank as f64)).expect("routes"),
            dates: (0..DATES).map(|ahead| day(ahead as i64 + 3)).collect(),
            trains: g.chain((0..7).map(|n| format!("D{}", 301 + n * 2))).collect(),
        }
    }

    /// From, to and date.
    pub fn route(&self, rank: usize) -> (String, String, &str) {
        let pair = rank / DATES;
        let (from, step) = (pair % CITIES, pair / CITIES + 1);
        (city(from), city((from + step) % CITIES), &self.dates[rank % DATES])
    }

    /// The path of a route's seat query.
    pub fn query(&self, rank: usize) -> String {
        let (from, to, date) = self.route(rank);
        format!(
            "/otn/leftTicket/queryG?leftTicketDTO.train_date={date}&leftTicketDTO.from_station={from}\
             &leftTicketDTO.to_station={to}&purpose_codes=ADULT"
        )
    }

    /// One to three dates, one to five trains, one to three passengers. The first orders take
    /// each route in turn, so that none is empty at any size.
    pub fn order(&self, number: usize, rng: &mut SmallRng) -> String {
        let rank = if number < self.routes { number } else { rng.sample(&self.demand) };
        let (from, to, _) = self.route(rank);
        let dates: Vec<&String> =
            (0..rng.random_range(1..=3)).map(|n| &self.dates[(rank + n) % DATES]).collect();
        let count = rng.random_range(1..=5);
        let trains: Vec<&String> = self.trains.sample(rng, count).collect();
        let (classes, limit) = (CLASSES[rng.random_range(0..3)], LIMITS[rng.random_range(0..5)]);
        let mut order = format!(
            r#"{{"reference":"B-{number:08}","from":"{from}","to":"{to}","dates":{dates:?},
            "trains":{trains:?},"classes":[{classes}],{limit}"passengers":["#
        );
        for seat in 0..rng.random_range(1..=3) {
            let comma = if seat > 0 { "," } else { "" };
            write!(order, r#"{comma}{{"name":"测试甲","id_type":"passport","id_number":"E{number:08}{seat}"}}"#).ok();
        }
        order + "]}"
    }

    /// In turn: a split party, a longer ride on a train that stops on the way, and a transfer.
    pub fn order_with_option(&self, number: usize, rng: &mut SmallRng) -> String {
        let mut order: Value = serde_json::from_str(&self.order(number, rng)).expect("an order");
        let place =
            |end: &str| (0..CITIES).position(|one| order[end] == city(one)).expect("a city");
        let (from, to) = (place("from"), place("to"));
        match number / 5 % 3 {
            0 => {
                order["split"] = ["classes", "one_by_one"][number / 15 % 2].into();
                order["classes"] = json!(["second", "first"]);
            }
            1 => {
                // The simulator's lines run through eight cities in a row.
                let from = from % 48 / 8 * 8 + 1 + from % 4;
                (order["from"], order["to"]) = (city(from).into(), city(from + 1 + to % 2).into());
                order["trains"] = json!(["G9001", "G9003"]);
                order["longer_ride"] = json!({"before": 1, "after": 2, "max_extra_fen": 30_000});
            }
            _ => {
                let via = (1..).map(|step| (from + step) % CITIES).find(|via| *via != to);
                order["transfer"] = json!({"via": [city(via.expect("a third city"))]});
                order["trains"] = json!([]);
            }
        }
        order.to_string()
    }

    /// Second-class seats on one train of a route.
    pub fn seats(&self, rank: usize, train: usize, seats: usize) -> Value {
        let ((from, to, date), train) = (self.route(rank), &self.trains[train % self.trains.len()]);
        json!({"date": date, "train": train, "from": from, "to": to, "class": "second", "seats": seats})
    }

    pub fn wanted_seat(&self, rng: &mut SmallRng) -> Value {
        self.seats(rng.sample(&self.demand), rng.random_range(0..self.trains.len()), 1)
    }
}

/// Places the orders of these numbers in batches. A refused batch is sent again.
pub fn place(
    client: &Api,
    numbers: std::ops::Range<usize>,
    order: impl Fn(usize, &mut SmallRng) -> String + Sync,
) {
    let next = AtomicUsize::new(numbers.start);
    let send = || loop {
        let first = next.fetch_add(BATCH, Ordering::Relaxed);
        if first >= numbers.end {
            return;
        }
        let mut rng = SmallRng::seed_from_u64(first as u64);
        let orders: Vec<String> =
            (first..numbers.end.min(first + BATCH)).map(|n| order(n, &mut rng)).collect();
        let body = format!(r#"{{"orders":[{}]}}"#, orders.join(","));
        let answer =
            (0..60).find_map(|_| match client.raw("POST", "/v1/orders/batch", body.as_bytes()) {
                (200, answer) => Some(answer),
                (429 | 503, _) => {
                    pause(500);
                    None
                }
                (status, answer) => panic!("a batch got {status}: {answer}"),
            });
        assert_eq!(
            answer.expect("the node takes a batch").matches(r#""status":20"#).count(),
            orders.len()
        );
        if first.is_multiple_of(250 * BATCH) {
            eprintln!("  placed {first} of {}", numbers.end);
        }
    };
    thread::scope(|scope| (0..SENDERS).for_each(|_| drop(scope.spawn(send))));
}

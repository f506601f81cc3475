//! A festival day on one line, with rivals: how many travellers get home with each option, and
//! what they pay extra. It runs the shipped shard core and order machine. docs/performance.md
//! states the model.

mod day;
mod line;

use std::{iter::Sum, thread};

use serde_json::{Value, json};

use self::day::Day;

const SEEDS: u64 = 3;

/// What is varied.
#[derive(Clone, Copy)]
struct Setting {
    /// Tickets that are returned on each train in the day.
    returns: usize,
    /// Requests a second.
    budget: f64,
    /// Whether short stretches that do not start at the big city have seats to spare.
    has_spare_seats: bool,
}

const MAIN: Setting = Setting { returns: 60, budget: 10.0, has_spare_seats: false };
const SETTINGS: [Setting; 4] = [
    MAIN,
    Setting { returns: 20, ..MAIN },
    Setting { budget: 2.0, ..MAIN },
    Setting { has_spare_seats: true, ..MAIN },
];

#[derive(Default)]
struct Tally {
    travellers: u64,
    /// With tickets for the whole way.
    home: u64,
    /// Of those, the ones whose whole party has them.
    home_together: u64,
    /// With a ticket for only one leg.
    stranded: u64,
    /// What those who got home paid above the direct second-class fare.
    extra_fen: i64,
    requests: u64,
    plans_given_back: u64,
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            travellers: a.travellers + b.travellers,
            home: a.home + b.home,
            home_together: a.home_together + b.home_together,
            stranded: a.stranded + b.stranded,
            extra_fen: a.extra_fen + b.extra_fen,
            requests: a.requests + b.requests,
            plans_given_back: a.plans_given_back + b.plans_given_back,
        })
    }
}

/// What every order of a run asks for. `one_by_one` cannot go with a transfer.
fn options() -> [(&'static str, Value); 7] {
    let longer = json!({"before": 2, "after": 3, "max_extra_fen": 20_000});
    [
        ("none", json!({})),
        ("split: classes", json!({"split": "classes"})),
        ("split: one_by_one", json!({"split": "one_by_one"})),
        ("longer_ride", json!({"longer_ride": longer})),
        ("transfer", json!({"transfer": {}})),
        (
            "all: classes, longer_ride, transfer",
            json!({"split": "classes", "longer_ride": longer, "transfer": {}}),
        ),
        ("all: one_by_one, longer_ride", json!({"split": "one_by_one", "longer_ride": longer})),
    ]
}

pub fn report() {
    for setting @ Setting { returns, budget, has_spare_seats } in SETTINGS {
        let spare = if has_spare_seats { ", seats to spare on short stretches" } else { "" };
        println!(
            "\n{returns} returns a train, {budget} requests a second{spare}, sums of {SEEDS} days\n"
        );
        println!(
            "| Options | Home | Times | With their whole party | Half-way | Extra each | Requests | Given back |"
        );
        println!("|---|---|---|---|---|---|---|---|");
        let mut without = None;
        for (name, options) in options() {
            let tally: Tally = thread::scope(|scope| {
                let options = &options;
                let run = |seed| scope.spawn(move || Day::new(seed, setting, options).run());
                let days: Vec<_> = (0..SEEDS).map(run).collect();
                days.into_iter().map(|day| day.join().expect("a day ran")).sum()
            });
            let Tally {
                travellers, home, home_together, stranded, requests, plans_given_back, ..
            } = tally;
            let times = home as f64 / *without.get_or_insert(home) as f64;
            let extra = tally.extra_fen as f64 / 100.0 / home as f64;
            println!(
                "| {name} | {home} of {travellers} | {times:.2} | {home_together} | {stranded} | \
                 ¥{extra:.0} | {requests} | {plans_given_back} |"
            );
        }
    }
}

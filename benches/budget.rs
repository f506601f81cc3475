//! Tickets won at one budget by demand-weighted and by even polling. The simulator's seats and a
//! shard's own schedule run in virtual time; docs/performance.md gives the model.

use std::time::Duration;

use itertools::iproduct;
use rand::{RngExt, SeedableRng, distr::weighted::WeightedIndex, rngs::SmallRng};
use seatwatch::internals::{
    Allowances, Class, Frequency, OfferKey, PacingRules, Pair, PollResult, Query, Reply, Route,
    Sale, SalesRules, Stations, Time, Watchlist, World, parse, script,
};

const SEED: u64 = 1;
const ORDERS: f64 = 200_000.0;
/// 1,000 routes, so that even polling comes round in 5 s.
const BUDGET: f64 = 200.0;
const SET_PERIOD: Duration = Duration::from_millis(200);
const SEAT_LIFE: Duration = Duration::from_secs(3);
/// One seat returns in each step.
const STEP_MS: i64 = 20;
const STEPS: i64 = 60_000;
const START: Time = Time(1_800_849_600_000);

struct Market {
    zipf: f64,
    /// Otherwise every route is as likely to get one.
    seats_follow_demand: bool,
}

/// Tickets won, and requests made.
fn run(market: &Market, weighted: bool) -> (u32, u32) {
    let stations = Stations::parse(&script(101)).expect("the simulator's table");
    let cities: Vec<_> =
        stations.all().iter().rev().take(101).map(|station| station.code).collect();
    let route = |(ends, days): (&[_], i32)| Route {
        pair: Pair { from: ends[0], to: ends[1] },
        date: START.day().plus(days),
    };
    let routes: Vec<Route> = iproduct!(cities.windows(2), 1..=10).map(route).collect();
    let demand: Vec<f64> =
        (1..=routes.len()).map(|rank| (rank as f64).powf(-market.zipf)).collect();
    let total: f64 = demand.iter().sum();
    let orders = |share: &f64| if weighted { (ORDERS * share / total).ceil() as u32 } else { 1 };
    let odds = demand.iter().map(|share| if market.seats_follow_demand { *share } else { 1.0 });
    let returns = WeightedIndex::new(odds).expect("positive odds");

    let (mut world, mut rng) = (World::new(SEED, stations, 1), SmallRng::seed_from_u64(SEED));
    let (frequency, mut list) = (Frequency::default(), Watchlist::default());
    let rules = SalesRules { presale_days: 15, stop_sale: Duration::ZERO, closed: Vec::new() };
    let mut pacing = PacingRules {
        frequency: &frequency,
        configured: SET_PERIOD,
        allowances: Allowances::default(),
        rules: &rules,
    };
    list.follow(routes.iter().copied().zip(demand.iter().map(orders)), START);
    pacing.allowances = Allowances::solve(&list.plan(&pacing, START).demands, BUDGET);
    list.plan(&pacing, START);

    let (mut tickets, mut requests) = (0, 0);
    for now in (0..STEPS).map(|step| Time(START.0 + step * STEP_MS)) {
        let offer: OfferKey =
            world.offers(routes[rng.sample(&returns)], |class| class == Class::Second)[0];
        world.release(offer, 1, Sale::WholeStretch, Some(SEAT_LIFE), now);
        while let Some(Query { asked, .. }) = list.take_due(now) {
            let body = world.reply(asked, now);
            let Ok(Reply::Trains(seen)) = parse(body.as_bytes(), None, &world.stations) else {
                panic!("no trains")
            };
            let offer = seen.rows[0].key(asked.date, Class::Second);
            let shown = seen.count(&offer).unwrap_or_default();
            tickets += (0..shown).filter_map(|_| world.take(offer, 1, now)).count() as u32;
            requests += 1;
            list.finish(asked, now, PollResult::Good(Some(seen), Duration::ZERO));
        }
    }
    (tickets, requests)
}

fn main() {
    println!("| Seats return | Demand | Even: tickets (requests) | Weighted | Ratio |");
    println!("|---|---|---|---|---|");
    for (seats_follow_demand, zipf) in iproduct!([true, false], [1.0, 0.5, 0.0]) {
        let [even, weighted] =
            [false, true].map(|weighted| run(&Market { zipf, seats_follow_demand }, weighted));
        let seats = if seats_follow_demand { "in step with demand" } else { "evenly" };
        let ratio = f64::from(weighted.0) / f64::from(even.0);
        let [even, weighted] =
            [even, weighted].map(|(tickets, requests)| format!("{tickets} ({requests})"));
        println!("| {seats} | Zipf {zipf:.1} | {even} | {weighted} | {ratio:.2} |");
    }
}

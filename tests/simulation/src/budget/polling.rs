//! Polls a market in one way, on virtual time.

use std::time::Duration;

use super::market::{Market, START, STEP};
use crate::domain::{
    calendar::{SalesRules, Time},
    polling::{
        budget::{Allowances, FLOOR},
        frequency::Frequency,
        pacing::PacingRules,
        watchlist::{PollResult, Query, Watchlist},
    },
    railway::seats::Snapshot,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Policy {
    Even,
    ByDemand,
    Learning,
    Oracle,
}

/// It fails if more than the budget is spent.
pub fn tickets(mut market: Market, policy: Policy) -> u32 {
    let (tickets, requests) = match policy {
        Policy::Oracle => as_oracle(&mut market),
        _ => by_watchlist(&mut market, policy),
    };
    let budget = market.size.budget * (STEP * market.size.steps()).as_secs_f64();
    assert!(f64::from(requests) <= budget * 1.01, "{requests} requests, of {budget}");
    tickets
}

fn by_watchlist(market: &mut Market, policy: Policy) -> (u32, u32) {
    let (frequency, mut list) = (Frequency::default(), Watchlist::default());
    let sales = SalesRules { presale_days: 15, stop_sale: Duration::ZERO, closed: Vec::new() };
    let mut rules = PacingRules {
        frequency: &frequency,
        configured: market.size.set_period,
        allowances: Allowances::default(),
        today: START.day(),
    };
    let (mut tickets, mut requests) = (0, 0);
    // A pool lets no request follow another sooner than its rate allows.
    let mut pool_free_at = START;
    let gap = Duration::from_secs_f64(market.size.budget.recip());
    for step in 0..market.size.steps() {
        let start = START + STEP * step;
        market.begin_step(step);
        let waiting = market.routes.iter().zip(&market.orders).filter(|(_, orders)| **orders > 0);
        let weigh = |orders: u32| if policy == Policy::Even { 1 } else { orders };
        list.follow(waiting.map(|(route, orders)| (*route, weigh(*orders))), start);
        let needs = list.plan(&rules, &sales, start);
        let forecast = needs.experience.forecast().filter(|_| policy == Policy::Learning);
        rules.allowances = Allowances::solve(&needs.demands, market.size.budget).with(forecast);
        list.plan(&rules, &sales, start);

        let next = |list: &Watchlist, free_at: Time| Some(list.next_due()?.max(free_at).max(start));
        while let Some(now) = next(&list, pool_free_at).filter(|at| *at < start + STEP) {
            let Some(Query { asked, known, .. }) = list.take_due(now) else { break };
            let (won, found) =
                market.poll(market.routes.binary_search(&asked).expect("its own"), now);
            tickets += won;
            requests += 1;
            // Requests may be saved up for a second.
            pool_free_at = pool_free_at.max(now.before(Duration::from_secs(1))) + gap;
            list.get_mut(asked).expect("it is watched").learn(found, now);
            let first = known.is_none().then(Snapshot::default);
            list.finish(asked, now, PollResult::Good(first, Duration::ZERO));
        }
    }
    (tickets, requests)
}

/// It knows each route's rate at each moment, and how long seats last. It keeps to the same floor
/// and set period, and its polls are evenly spaced.
fn as_oracle(market: &mut Market) -> (u32, u32) {
    // How far each route is on its way to the next poll.
    let mut progress: Vec<f64> = market.routes.iter().map(|route| route.phase()).collect();
    let (mut tickets, mut requests) = (0, 0);
    let (mut known, mut polls_a_second) = (Vec::new(), Vec::new());
    for step in 0..market.size.steps() {
        market.begin_step(step);
        let rate = |(rate, orders): (&f64, &u32)| (*orders > 0).then_some(*rate);
        let rates: Vec<Option<f64>> = market.rates.iter().zip(&market.orders).map(rate).collect();
        if rates != known {
            polls_a_second = best_spending(&rates, market);
            known = rates;
        }
        for (route, (rate, progress)) in polls_a_second.iter().zip(&mut progress).enumerate() {
            let mut at = (1.0 - *progress) / rate;
            while at < STEP.as_secs_f64() {
                tickets += market.poll(route, START + STEP * step + Duration::from_secs_f64(at)).0;
                requests += 1;
                at += rate.recip();
            }
            *progress = (*progress + rate * STEP.as_secs_f64()).fract();
        }
    }
    (tickets, requests)
}

/// The polls a second at which one more would win as much on every route. With x seat lives
/// between polls, that is the route's rate times 1 - (1 + x) / e^x, times a constant.
fn best_spending(rates: &[Option<f64>], market: &Market) -> Vec<f64> {
    let size = market.size;
    let floor = FLOOR * size.budget / rates.iter().flatten().count() as f64;
    let most = size.set_period.as_secs_f64().recip();
    let at_price = |price: f64| {
        rates.iter().map(move |rate| {
            let Some(rate) = rate else { return 0.0 };
            let pays = |polls: f64| {
                let lives = (polls * size.seat_life).recip();
                rate * (1.0 - (1.0 + lives) * (-lives).exp()) > price
            };
            last_where(pays, floor, most)
        })
    };
    let spends_all = |price: f64| at_price(price).sum::<f64>() > size.budget;
    let spending: Vec<f64> = at_price(last_where(spends_all, 1e-9, 1e3)).collect();
    // Many routes can tie at one price.
    let excess = (spending.iter().sum::<f64>() / size.budget).max(1.0);
    spending.iter().map(|polls| polls / excess).collect()
}

/// Bisects, by ratio.
fn last_where(holds: impl Fn(f64) -> bool, mut low: f64, mut high: f64) -> f64 {
    while high > low * 1.002 {
        let middle = (low * high).sqrt();
        *(if holds(middle) { &mut low } else { &mut high }) = middle;
    }
    low
}

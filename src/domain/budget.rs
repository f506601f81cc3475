//! Spending a request budget: among nodes, among routes, and from one request to the next.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::calendar::Time;

/// No route gets less than this part of an even share, however little waits on it.
const FLOOR: f64 = 0.25;

/// What a route, or all the routes of a node, would like.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Appetite {
    /// Requests a second at the set period.
    pub rate: f64,
    /// The square root of the orders waiting; for a node, the sum over its routes.
    pub weight: f64,
}

impl Appetite {
    pub fn of_route(period: Duration, orders: u32) -> Self {
        Self { rate: period.as_secs_f64().recip(), weight: f64::from(orders.max(1)).sqrt() }
    }
}

impl std::iter::Sum for Appetite {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            rate: a.rate + b.rate,
            weight: a.weight + b.weight,
        })
    }
}

/// Turns an appetite into the rate that the budget allows it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Ration {
    #[default]
    Ample,
    Short {
        per_weight: f64,
        floor: f64,
    },
}

impl Ration {
    /// Finds the ration under which `all` together spend exactly `budget`.
    pub fn solve(all: &[Appetite], budget: f64) -> Self {
        if all.iter().map(|one| one.rate).sum::<f64>() <= budget {
            return Self::Ample;
        }
        let floor = FLOOR * budget / all.len() as f64;
        // Spending grows with `per_weight`, and no weight that is not zero is below one.
        let (mut low, mut high) = (0.0, budget);
        for _ in 0..40 {
            let ration = Self::Short { per_weight: f64::midpoint(low, high), floor };
            let spent: f64 = all.iter().map(|one| ration.rate(*one)).sum();
            *(if spent > budget { &mut high } else { &mut low }) = f64::midpoint(low, high);
        }
        Self::Short { per_weight: low, floor }
    }

    pub fn rate(self, appetite: Appetite) -> f64 {
        match self {
            Self::Ample => appetite.rate,
            Self::Short { per_weight, floor } => {
                (per_weight * appetite.weight).max(floor).min(appetite.rate)
            }
        }
    }
}

/// One node's share of the cluster's budget. What nobody needs is split evenly, as headroom.
pub fn share(mine: Appetite, everyone: &[Appetite], budget: f64) -> f64 {
    let ration = Ration::solve(everyone, budget);
    let spent: f64 = everyone.iter().map(|one| ration.rate(*one)).sum();
    ration.rate(mine) + (budget - spent).max(0.0) / everyone.len().max(1) as f64
}

/// Spaces one pool's requests, and stops them when the railway refuses.
#[derive(Debug, Default)]
pub struct Throttle {
    rate: f64,
    /// When the last request was due, in milliseconds.
    last: f64,
    paused_until: Time,
    /// Refusals less good replies, never below zero.
    strikes: u32,
}

impl Throttle {
    /// Timers fire late. This much lost time may be made up, which is the largest burst.
    const SLACK_MS: f64 = 25.0;
    const LONGEST_PAUSE: Duration = Duration::from_secs(300);

    pub fn rate(&self) -> f64 {
        self.rate
    }

    pub fn set_rate(&mut self, rate: f64) {
        self.rate = rate;
    }

    pub fn paused_until(&self) -> Time {
        self.paused_until
    }

    /// Takes the next turn, or says how long to wait before asking again.
    pub fn take(&mut self, now: Time) -> Result<(), Duration> {
        let now_ms = now.0 as f64;
        // A clock set back must not silence the pool.
        self.last = self.last.min(now_ms);
        let due = (self.last + 1000.0 / self.rate).max(self.paused_until.0 as f64);
        if due > now_ms {
            return Err(Duration::from_millis((due - now_ms).ceil().min(3.6e6) as u64));
        }
        let on_time = due >= now_ms - Self::SLACK_MS;
        let busy = 1000.0 / self.rate < Self::SLACK_MS;
        self.last = if on_time { due } else { now_ms - if busy { Self::SLACK_MS } else { 0.0 } };
        Ok(())
    }

    pub fn pause(&mut self, until: Time) {
        self.paused_until = self.paused_until.max(until);
    }

    pub fn accepted(&mut self) {
        self.strikes = self.strikes.saturating_sub(1);
    }

    pub fn refused(&mut self, retry_after: Option<Duration>, now: Time) {
        // Requests that were already on their way are part of the same refusal.
        if now >= self.paused_until {
            self.strikes = (self.strikes + 1).min(10);
        }
        let doubled = Duration::from_secs(1 << self.strikes.saturating_sub(1));
        self.pause(now + retry_after.unwrap_or(doubled.min(Self::LONGEST_PAUSE)));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::samples::seeded;

    fn throttle(rate: f64) -> Throttle {
        Throttle { rate, ..Throttle::default() }
    }

    fn turns(throttle: &mut Throttle, from_ms: i64, to_ms: i64, step: usize) -> usize {
        let at = |ms| std::iter::from_fn(|| throttle.take(Time(ms)).ok()).count();
        (from_ms..to_ms).step_by(step).map(at).sum()
    }

    #[test]
    fn requests_keep_to_the_rate_whatever_the_timer_does() {
        for (rate, step) in [(1.0, 7), (50.0, 1), (5000.0, 10)] {
            let made = turns(&mut throttle(rate), 100_000, 110_000, step) as f64;
            assert!((made / (rate * 10.0) - 1.0).abs() < 0.01, "{made} at {rate}");
        }
        assert_eq!(turns(&mut throttle(0.0), 100_000, 110_000, 10), 0);
    }

    #[test]
    fn retry_after_30_stops_the_pool_for_30_seconds() {
        let mut throttle = throttle(10.0);
        throttle.refused(Some(Duration::from_secs(30)), Time(100_000));
        assert_eq!(turns(&mut throttle, 100_000, 130_000, 1), 0);
        assert_eq!(turns(&mut throttle, 130_000, 131_000, 1), 10);
    }

    #[test]
    fn pauses_double_while_refusals_outnumber_good_replies() {
        let mut throttle = throttle(10.0);
        let mut pause = |good: u32| {
            (0..good).for_each(|_| throttle.accepted());
            let now = throttle.paused_until();
            throttle.refused(None, now);
            throttle.refused(None, now);
            throttle.paused_until().since(now).as_secs()
        };
        assert_eq!([0, 0, 0, 1, 9].map(&mut pause), [1, 2, 4, 4, 1]);
    }

    #[test]
    fn a_hundred_times_the_orders_get_ten_times_the_polls() {
        let routes = [10_000, 100, 100].map(|n| Appetite::of_route(Duration::from_millis(100), n));
        let ration = Ration::solve(&routes, 6.0);
        assert_eq!(routes.map(|route| (ration.rate(route) * 10.0).round()), [50.0, 5.0, 5.0]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn shares_add_up_to_the_budget_and_none_starves(
            routes in prop::collection::vec((100u64..60_000, 1u32..1_000_000), 1..60),
            budget in 0.1..200.0,
        ) {
            let all: Vec<_> =
                routes.iter().map(|&(ms, n)| Appetite::of_route(Duration::from_millis(ms), n)).collect();
            let shares: Vec<f64> = all.iter().map(|one| share(*one, &all, budget)).collect();
            prop_assert!((shares.iter().sum::<f64>() / budget - 1.0).abs() < 1e-6);
            for (one, share) in all.iter().zip(shares) {
                prop_assert!(share >= one.rate.min(FLOOR * budget / all.len() as f64) * 0.999);
            }
        }
    }
}

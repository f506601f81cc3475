//! Learns from polls where wanted seats come back, so that a short budget is spent there.
//!
//! Each route counts what its own polls find. All the routes of a cluster together give a forecast
//! by waiting orders and days to departure, which stands in where a route has found too little.
//!
//! The counts are of what polls find, and not of all that comes back. So where seats last for less
//! than a period, a route that is polled more finds more, and its share grows further. That is as
//! it should be, and spares measuring how long seats last.

use std::{
    collections::BTreeMap,
    ops::{AddAssign, RangeInclusive},
    time::Duration,
};

use serde::{Deserialize, Serialize};

/// Older finds count for less, by a factor of e in this much watching. That follows the hour of day.
const MEMORY: Duration = Duration::from_secs(7200);
/// The same, in polls, for the count that shows when a route has changed.
const RECENT_POLLS: f64 = 50.0;
/// Recent finds are taken for a change above this Poisson deviance, which chance seldom gives.
const CHANGE: f64 = 6.0;
/// The forecast weighs as much as this many of a route's own finds: the fewer, the more that like
/// routes have been seen to differ.
const FORECAST_FINDS: RangeInclusive<f64> = 0.05..=16.0;
/// A route that beats the forecast by this deviance is unlike the others, however alike those are.
/// The forecast then weighs one find at most.
const STANDS_OUT: f64 = 12.0;
/// Days to departure are taken to matter once a class of them has had about this many finds.
const DAYS_FINDS: f64 = 10.0;
/// How firmly seats are first taken to come back in step with orders: one over a variance.
const TRUST_IN_DEMAND: f64 = 2.0;
/// More at once is a sale opening or a glitch, and says little of what comes back.
const MOST_IN_A_POLL: usize = 5;
/// Today, tomorrow, in 2–3 days, in 4–7, and later.
const DAY_CLASSES: usize = 5;

/// Offers that showed new seats which some order wanted, in so much watching.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Count {
    found: f64,
    seconds: f64,
}

impl Count {
    fn fade_and_add(&mut self, kept: f64, more: Self) {
        self.found = self.found * kept + more.found;
        self.seconds = self.seconds * kept + more.seconds;
    }

    /// How unlikely it is at `rate` finds a second.
    fn deviance(self, rate: f64) -> f64 {
        let expected = (rate * self.seconds).max(f64::MIN_POSITIVE);
        let found = self.found.max(f64::MIN_POSITIVE);
        2.0 * (found * (found.ln() - expected.ln()) - (found - expected))
    }
}

/// What one route's polls have found.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finds {
    lasting: Count,
    recent: Count,
}

impl Finds {
    /// Counts a poll that came `gap` after the one before.
    pub fn add(&mut self, found: usize, gap: Duration) {
        if gap.is_zero() {
            return;
        }
        let poll = Count { found: found.min(MOST_IN_A_POLL) as f64, seconds: gap.as_secs_f64() };
        let kept = (-gap.div_duration_f64(MEMORY)).exp();
        self.lasting.fade_and_add(kept, poll);
        self.recent.fade_and_add(kept.min(1.0 - 1.0 / RECENT_POLLS), poll);
        if self.recent.deviance(self.lasting.found / self.lasting.seconds) > CHANGE {
            self.lasting = self.recent;
        }
    }
}

/// What is known of a route before its own polls.
#[derive(Debug, Clone, Copy)]
pub struct Traits {
    pub orders: u32,
    pub days_ahead: i32,
}

impl Traits {
    fn day_class(self) -> usize {
        let bits = self.days_ahead.checked_ilog2().map_or(0, |log| log as usize + 1);
        bits.min(DAY_CLASSES - 1)
    }

    /// Routes of one group are as many days ahead, and within a factor of two in orders.
    fn group(self) -> usize {
        self.orders.max(1).ilog2() as usize * DAY_CLASSES + self.day_class()
    }
}

/// The finds of many routes, by group. Heartbeats carry it, as JSON.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Experience(BTreeMap<usize, Group>);

/// Sums over its routes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Group {
    found: f32,
    seconds: f32,
    order_seconds: f32,
    /// Of `found²`, `found × seconds` and `seconds²`, which tell how much the routes differ.
    products: [f32; 3],
}

impl AddAssign for Group {
    fn add_assign(&mut self, other: Self) {
        self.found += other.found;
        self.seconds += other.seconds;
        self.order_seconds += other.order_seconds;
        self.products = std::array::from_fn(|n| self.products[n] + other.products[n]);
    }
}

impl Group {
    /// What it would find, up to a factor, if finds went with orders to this power.
    fn exposure(self, power: f64) -> f64 {
        f64::from(self.seconds) * f64::from(self.order_seconds / self.seconds).powf(power)
    }

    /// If its routes find `rate` on average: the variance of their finds beyond what chance gives,
    /// and the sum of their squared means. Both are scaled so that busy groups do not drown the rest.
    fn spread(self, rate: f64) -> (f64, f64) {
        let [found_squared, found_by_seconds, seconds_squared] = self.products.map(f64::from);
        let squared_means = rate * rate * seconds_squared;
        let variance = found_squared - 2.0 * rate * found_by_seconds + squared_means;
        // A count that has faded for long varies half as much as a plain one.
        let by_chance = f64::from(self.found) - found_by_seconds / MEMORY.as_secs_f64() / 2.0;
        let scale = (1.0 + rate * seconds_squared / f64::from(self.seconds)).powi(2);
        ((variance - by_chance) / scale, squared_means / scale)
    }
}

impl Experience {
    pub fn add(&mut self, traits: Traits, finds: &Finds) {
        let Count { found, seconds } = finds.lasting;
        if seconds > 0.0 {
            *self.0.entry(traits.group()).or_default() += Group {
                found: found as f32,
                seconds: seconds as f32,
                order_seconds: seconds as f32 * traits.orders.max(1) as f32,
                products: [found * found, found * seconds, seconds * seconds].map(|n| n as f32),
            };
        }
    }

    /// `None` until something has been found.
    pub fn forecast(&self) -> Option<Forecast> {
        let found = self.total(|group| group.found.into());
        if found < 1.0 {
            return None;
        }
        let power = self.likeliest_power(found);
        let level = found / self.total(|group| group.exposure(power));
        let by_days: [f64; DAY_CLASSES] = std::array::from_fn(|class| {
            let (mut found, mut expected) = (DAYS_FINDS, DAYS_FINDS);
            for (_, group) in self.0.iter().filter(|(key, _)| *key % DAY_CLASSES == class) {
                found += f64::from(group.found);
                expected += level * group.exposure(power);
            }
            level * found / expected
        });
        let spreads = self.0.iter().map(|(key, group)| {
            group.spread(
                by_days[key % DAY_CLASSES] * group.exposure(power) / f64::from(group.seconds),
            )
        });
        let (variance, squared_means) = spreads.fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        let weight = squared_means / variance.max(f64::MIN_POSITIVE);
        Some(Forecast {
            weight: weight.clamp(*FORECAST_FINDS.start(), *FORECAST_FINDS.end()),
            power,
            by_days,
            per_order: found / self.total(|group| group.order_seconds.into()),
            per_route: found / self.total(|group| group.seconds.into()),
        })
    }

    /// Poisson regression on the logarithm of the orders, by trying each tenth from -2 to 2.
    fn likeliest_power(&self, found: f64) -> f64 {
        let log_orders = |group: &Group| f64::from(group.order_seconds / group.seconds).ln();
        let found_by_orders = self.total(|group| f64::from(group.found) * log_orders(group));
        let log_likelihood = |power: f64| {
            power * found_by_orders
                - found * self.total(|group| group.exposure(power)).ln()
                - TRUST_IN_DEMAND * (power - 1.0).powi(2) / 2.0
        };
        let powers = (-20..=20).map(|tenths| f64::from(tenths) / 10.0);
        let tried = powers.map(|power| (power, log_likelihood(power)));
        tried.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(1.0, |(power, _)| power)
    }

    fn total(&self, of: impl Fn(&Group) -> f64) -> f64 {
        self.0.values().map(of).sum()
    }
}

impl<'a> std::iter::Sum<&'a Self> for Experience {
    fn sum<I: Iterator<Item = &'a Self>>(all: I) -> Self {
        let mut sum = Self::default();
        for (key, group) in all.flat_map(|one| &one.0) {
            *sum.0.entry(*key).or_default() += *group;
        }
        sum
    }
}

/// What routes find, by their traits. Each rate is in finds a second.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Forecast {
    /// As so many of a route's own finds.
    weight: f64,
    /// Finds go with the orders to this power: 1 is in step with demand, and 0 is evenly.
    power: f64,
    /// For a route with one order.
    by_days: [f64; DAY_CLASSES],
    per_order: f64,
    pub per_route: f64,
}

impl Forecast {
    /// What one route is expected to find: the mean of a gamma prior, after its own finds.
    pub fn rate(&self, traits: Traits, finds: &Finds) -> f64 {
        let prior =
            self.by_days[traits.day_class()] * f64::from(traits.orders.max(1)).powf(self.power);
        let Count { found, seconds } = finds.lasting;
        let stands_out = found > prior * seconds && finds.lasting.deviance(prior) > STANDS_OUT;
        let weight = if stands_out { self.weight.min(1.0) } else { self.weight };
        (found + weight) / (seconds + weight / prior)
    }

    /// The same as a number of orders that find as much on average. Nodes that do not learn weigh
    /// routes by orders, so both kinds can share one budget.
    pub fn worth_in_orders(&self, traits: Traits, finds: &Finds) -> f64 {
        self.rate(traits, finds) / self.per_order
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PERIOD: Duration = Duration::from_secs(5);
    const PLAIN: Traits = Traits { orders: 10, days_ahead: 3 };

    /// One poll in `every` finds something.
    fn after(mut finds: Finds, polls: usize, every: usize) -> Finds {
        (1..=polls).for_each(|poll| finds.add(usize::from(poll % every == 0), PERIOD));
        finds
    }

    fn forecast(routes: &[(Traits, Finds)]) -> Option<Forecast> {
        let mut experience = Experience::default();
        routes.iter().for_each(|(traits, finds)| experience.add(*traits, finds));
        experience.forecast()
    }

    #[test]
    fn there_is_no_forecast_before_the_first_find() {
        assert_eq!(forecast(&[(PLAIN, after(Finds::default(), 500, 501))]), None);
    }

    #[test]
    fn a_route_gains_within_100_polls_when_seats_start_to_come_back_and_loses_when_they_stop() {
        let usual = after(Finds::default(), 5000, 200);
        let times_the_rest = |finds: Finds| {
            let forecast = forecast(&[vec![(PLAIN, usual); 79], vec![(PLAIN, finds)]].concat());
            let rate = |finds| forecast.unwrap().rate(PLAIN, finds);
            rate(&finds) / rate(&usual)
        };
        let started = after(usual, 100, 5);
        assert!(times_the_rest(started) > 4.0, "{}", times_the_rest(started));
        let busy = after(started, 5000, 5);
        let after_stopping = [0, 300, 1000].map(|polls| times_the_rest(after(busy, polls, 1001)));
        let [at_first, soon, later] = after_stopping;
        assert!(soon < at_first / 10.0 && later < 1.25, "{after_stopping:?}");
    }

    #[test]
    fn a_new_route_is_judged_by_others_with_its_orders_and_its_days_to_departure() {
        let (busy, near) = (Traits { orders: 1000, ..PLAIN }, Traits { days_ahead: 0, ..PLAIN });
        let times_a_plain_one = |other: Traits, every: usize| {
            let routes = [(PLAIN, 100), (other, every)]
                .map(|(traits, every)| vec![(traits, after(Finds::default(), 1000, every)); 50]);
            let forecast = forecast(&routes.concat()).unwrap();
            let [other, plain] = [other, PLAIN].map(|one| forecast.rate(one, &Finds::default()));
            (other / plain).round()
        };
        assert_eq!([100, 10].map(|every| times_a_plain_one(busy, every)), [1.0, 10.0]);
        assert_eq!([100, 25].map(|every| times_a_plain_one(near, every)), [1.0, 4.0]);
    }
}

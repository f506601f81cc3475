//! Spaces one pool's requests, and stops them when the railway refuses.

use std::{collections::BTreeSet, ops::RangeInclusive, time::Duration};

use crate::domain::{calendar::Time, railway::route::Route};

/// Timers fire late. This much lost time may be made up, which is the largest burst.
const SLACK_MS: f64 = 25.0;
const LONGEST_DOUBLED: Duration = Duration::from_secs(300);
/// What `Retry-After` is held within.
pub const PAUSES: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_secs(3600);
/// Bad replies for this many routes running are a refusal of the whole pool.
const SEVERAL_ROUTES: usize = 3;
/// A route fails alone only if another has had a good reply within this time.
const RECENT: Duration = Duration::from_secs(60);
const FEW_ROUTES: usize = 16;
const MAX_LONE_ROUTES: usize = 4096;

#[derive(Debug, Default)]
pub struct Throttle {
    rate: f64,
    /// When the last request was due, or else the rate last changed, in milliseconds.
    last: f64,
    /// How much of the wait for the next turn had passed by then, from 0 to 1.
    waited: f64,
    paused_until: Time,
    /// Refusals less good replies, never below zero.
    strikes: u32,
    /// The routes that have had a bad reply since the last good one.
    failing: BTreeSet<Route>,
    /// The routes that failed while others succeeded.
    lone: BTreeSet<Route>,
    good_at: Time,
    /// The latest time that it was told, by which it knows a clock that is set back.
    clock: Time,
}

/// Whose trouble a bad reply is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Blame {
    /// The route's: others succeed.
    Route,
    /// It is too early to say.
    Unknown,
    /// The pool's, which is now paused.
    Pool,
}

impl Throttle {
    pub fn new(rate: f64) -> Self {
        Self { rate, ..Self::default() }
    }

    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// The time so far counts at the old rate: another node may have been spending the difference.
    pub fn set_rate(&mut self, rate: f64, now: Time) {
        if rate != self.rate {
            self.follow_clock(now);
            let turns = (now.0 as f64 - self.last) * self.rate / 1000.0;
            self.waited = (self.waited + turns).min(1.0);
            self.last = now.0 as f64;
            self.rate = rate;
        }
    }

    /// The node's last process may have made a request just now, so the first waits its turn.
    pub fn start(&mut self, now: Time) {
        self.last = now.0 as f64;
    }

    pub fn paused_until(&mut self, now: Time) -> Time {
        self.follow_clock(now);
        self.paused_until
    }

    /// Takes the next turn, or says how long to wait before asking again.
    pub fn take(&mut self, now: Time) -> Result<(), Duration> {
        self.follow_clock(now);
        let now_ms = now.0 as f64;
        let left =
            if self.rate > 0.0 { (1.0 - self.waited) * 1000.0 / self.rate } else { f64::MAX };
        let due = (self.last + left).max(self.paused_until.0 as f64);
        if due > now_ms {
            return Err(Duration::from_millis((due - now_ms).ceil().min(3.6e6) as u64));
        }
        let on_time = due >= now_ms - SLACK_MS;
        let busy = 1000.0 / self.rate < SLACK_MS;
        self.waited = 0.0;
        self.last = if on_time { due } else { now_ms - if busy { SLACK_MS } else { 0.0 } };
        Ok(())
    }

    pub fn pause(&mut self, until: Time, now: Time) {
        self.follow_clock(now);
        self.paused_until = self.paused_until.max(until.min(now + *PAUSES.end()));
    }

    /// The strikes stay, so that another refusal is met with a longer pause.
    pub fn lift_pause(&mut self) {
        self.paused_until = Time(0);
    }

    pub fn accepted(&mut self, route: Route, now: Time) {
        self.strikes = self.strikes.saturating_sub(1);
        self.blame_routes(now);
        self.lone.remove(&route);
    }

    /// Another node has had a good reply. That clears the pool only while few routes fail here,
    /// since the railway may be refusing this node's address alone.
    pub fn accepted_elsewhere(&mut self, now: Time) {
        self.lone.retain(|route| route.date >= now.day());
        if self.lone.len() < FEW_ROUTES {
            self.blame_routes(now);
        }
    }

    /// The railway answers, so the bad replies since its last good one were their routes' own.
    fn blame_routes(&mut self, now: Time) {
        self.good_at = now;
        if !self.failing.is_empty() {
            self.lone.retain(|route| route.date >= now.day());
            let room = MAX_LONE_ROUTES.saturating_sub(self.lone.len());
            self.lone.extend(std::mem::take(&mut self.failing).into_iter().take(room));
        }
    }

    /// Records an error page, or another reply by which the railway may be turning the pool away.
    pub fn bad_reply(&mut self, route: Route, now: Time) -> Blame {
        if self.lone.contains(&route) && now.since(self.good_at) < RECENT {
            return Blame::Route;
        }
        if self.failing.len() < SEVERAL_ROUTES {
            self.failing.insert(route);
        }
        if self.failing.len() < SEVERAL_ROUTES {
            return Blame::Unknown;
        }
        self.refused(None, now);
        Blame::Pool
    }

    pub fn refused(&mut self, retry_after: Option<Duration>, now: Time) {
        // Requests that were already on their way are part of the same refusal.
        if now >= self.paused_until(now) {
            self.strikes = (self.strikes + 1).min(10);
        }
        let doubled = Duration::from_secs(1 << self.strikes.saturating_sub(1)).min(LONGEST_DOUBLED);
        self.pause(now + retry_after.unwrap_or(doubled).max(*PAUSES.start()), now);
    }

    /// A clock that is set back takes the pause with it, or the pool would stay silent.
    fn follow_clock(&mut self, now: Time) {
        let set_back = self.clock.since(now);
        self.paused_until = self.paused_until.before(set_back);
        self.last = self.last.min(now.0 as f64);
        self.clock = now;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::samples::{NOW, route};

    #[test]
    fn a_share_that_rises_earns_nothing_for_the_time_before() {
        let (mut throttle, second) = (Throttle::new(0.25), Duration::from_secs(1));
        throttle.take(NOW).unwrap();
        throttle.set_rate(1.0, NOW + second * 2);
        assert_eq!(throttle.take(NOW + second * 2), Err(second / 2));
        throttle.set_rate(0.0, NOW + second * 9);
        assert!(throttle.take(NOW + second * 10).is_err());
    }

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
    fn a_restart_gains_no_request() {
        let mut throttle = throttle(2.0);
        throttle.start(NOW);
        assert_eq!(throttle.take(NOW), Err(Duration::from_millis(500)));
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
            (0..good).for_each(|_| throttle.accepted(route(), NOW));
            let now = throttle.paused_until;
            throttle.refused(None, now);
            throttle.refused(None, now);
            throttle.paused_until.since(now).as_secs()
        };
        assert_eq!([0, 0, 0, 1, 9].map(&mut pause), [1, 2, 4, 4, 1]);
    }

    #[test]
    fn retry_after_has_a_floor_and_a_ceiling_and_a_clock_set_back_does_not_stretch_it() {
        let pause = |seconds: u64, read_at: Time| {
            let mut throttle = throttle(10.0);
            throttle.refused(Some(Duration::from_secs(seconds)), NOW);
            throttle.paused_until(read_at).since(read_at).as_secs()
        };
        assert_eq!([0, 30, u64::MAX].map(|seconds| pause(seconds, NOW)), [1, 30, 3600]);
        assert_eq!(pause(30, NOW.before(Duration::from_secs(1800))), 30);
    }

    #[test]
    fn good_replies_on_other_nodes_clear_the_pool_of_a_few_failing_routes_but_not_of_many() {
        let mut throttle = throttle(10.0);
        let blamed_on_the_pool = (1..100).find(|&day| {
            throttle.accepted_elsewhere(NOW);
            throttle.bad_reply(Route { date: NOW.day().plus(day), ..route() }, NOW) == Blame::Pool
        });
        assert_eq!(blamed_on_the_pool, Some(19));
    }

    #[test]
    fn only_bad_replies_for_several_routes_running_pause_the_pool() {
        let (mut throttle, on) =
            (throttle(10.0), |day| Route { date: NOW.day().plus(day), ..route() });
        for day in [1, 2, 3] {
            assert_eq!([day, day].map(|day| throttle.bad_reply(on(day), NOW)), [Blame::Unknown; 2]);
            throttle.accepted(on(0), NOW);
        }
        assert_eq!([1, 2, 3].map(|day| throttle.bad_reply(on(day), NOW)), [Blame::Route; 3]);
        assert!(throttle.paused_until(NOW) < NOW);
        let blames = [4, 5, 6].map(|day| throttle.bad_reply(on(day), NOW));
        assert_eq!(blames, [Blame::Unknown, Blame::Unknown, Blame::Pool]);
        assert!(throttle.paused_until(NOW) > NOW);
    }
}

//! When one route is next polled.

use std::time::Duration;

use crate::domain::{
    calendar::{SalesRules, Time, millis},
    railway::{route::Route, seats::Snapshot},
};

/// Polls that a lost node missed are made up in their usual order, this many times as fast.
const MAKE_UP_SPEED: i64 = 4;
/// One that fell into the hand-over itself does not wait for its turn: the last owner may have
/// polled until then, and few routes are due within so short a time.
const JUST_MISSED_MS: i64 = 150;
/// A route counts as opening from this long before a sale, so that its node has the budget by
/// then, until this long after.
const BEFORE_SALE: Duration = Duration::from_secs(5);
const AFTER_SALE: Duration = Duration::from_secs(60);

/// A route's pulse: the period asked for, and the one that the budget allows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pace {
    pub set: Duration,
    pub allowed: Duration,
}

impl Pace {
    pub fn is_limited(self) -> bool {
        self.allowed != self.set
    }
}

/// What the schedule remembers of one route.
#[derive(Debug, Clone, Copy)]
pub struct Schedule {
    /// When the last poll was due, or else when watching began.
    last: Time,
    polled: bool,
    /// Until the first poll: since when nobody has polled the route.
    unpolled_since: Option<Time>,
    /// When a poll was asked for out of turn.
    extra: Option<Time>,
    /// The next minute at which some train's sale starts.
    sale: Option<Time>,
    /// The last one.
    last_sale: Option<Time>,
}

impl Schedule {
    pub fn new(now: Time, unpolled_since: Option<Time>) -> Self {
        Self { last: now, polled: false, unpolled_since, extra: None, sale: None, last_sale: None }
    }

    pub fn add_poll(&mut self, now: Time) {
        self.extra = Some(now);
    }

    pub fn due(&self, route: Route, pace: Pace) -> Time {
        let period = millis(pace.allowed).max(1);
        let offset = (route.phase() * period as f64) as i64;
        let schedule = if pace.allowed == pace.set {
            // On absolute time, so that a new owner keeps the beat.
            let last_beat = self.last.0 - (self.last.0 - offset).rem_euclid(period);
            match self.unpolled_since.map(|since| since.0.max(self.last.0 - period)) {
                Some(since) if since < last_beat && self.last.0 - last_beat <= JUST_MISSED_MS => {
                    self.last.0
                }
                Some(since) if since < last_beat => {
                    self.last.0 + (last_beat - since) / MAKE_UP_SPEED
                }
                _ => last_beat + period,
            }
        } else {
            // A limited period drifts, and would throw an absolute beat about.
            self.last.0.saturating_add(if self.polled { period } else { offset })
        };
        [self.sale, self.extra].into_iter().flatten().fold(Time(schedule), Time::min)
    }

    /// Records that the poll due at `due` starts. Ticks missed before `now` are dropped.
    pub fn fire(&mut self, due: Time, pace: Pace, now: Time) {
        let on_time = now.since(due) < pace.allowed / 2;
        self.last = if on_time { due } else { now };
        self.polled = true;
        self.unpolled_since = None;
        self.extra = None;
        self.last_sale = self.sale.take_if(|sale| *sale <= now).or(self.last_sale);
    }

    /// Starts afresh, so that routes spread out again after a time in which none was polled.
    pub fn rest(&mut self, now: Time) {
        *self = Self { sale: self.sale, last_sale: self.last_sale, ..Self::new(now, None) };
    }

    pub fn observe(&mut self, snapshot: &Snapshot, began: Time) {
        let starts = || snapshot.rows.iter().filter_map(|row| row.sale_start);
        self.sale = starts().filter(|at| *at > began).min();
        self.last_sale = starts().filter(|at| *at <= began).max();
    }

    pub fn is_opening(&self, now: Time) -> bool {
        self.sale.is_some_and(|sale| sale <= now + BEFORE_SALE)
            || self.last_sale.is_some_and(|sale| sale <= now && now < sale + AFTER_SALE)
    }

    /// A clock that was set back has left the last poll in the future.
    pub fn follow_clock(&mut self, now: Time) {
        self.last = self.last.min(now);
    }
}

/// Why a route is not polled now.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Idle {
    Past,
    BeforePresale(Time),
    Closed(Time),
}

pub fn idle(route: Route, rules: &SalesRules, now: Time) -> Option<Idle> {
    let opens = rules.presale_opens(route.date);
    if route.date < now.day() {
        Some(Idle::Past)
    } else if now < opens {
        Some(Idle::BeforePresale(opens))
    } else {
        rules.closed_until(now).map(Idle::Closed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::samples::{NOW, route, row, rules, snapshot};

    const EVEN: Pace = Pace { set: Duration::from_secs(5), allowed: Duration::from_secs(5) };

    fn polls(mut schedule: Schedule, pace: Pace, from: Time, seconds: i64) -> Vec<i64> {
        let mut fired = Vec::new();
        for now in (from.0..from.0 + seconds * 1000).map(Time) {
            let due = schedule.due(route(), pace);
            if due <= now {
                schedule.fire(due, pace, now);
                fired.push(now.0 - NOW.0);
            }
        }
        fired
    }

    #[test]
    fn a_new_owner_keeps_the_beat() {
        let old = polls(Schedule::new(NOW, None), EVEN, NOW, 30);
        let later = Time(NOW.0 + 12_345);
        assert_eq!(old.len(), 6);
        assert!(old.windows(2).all(|pair| pair[1] - pair[0] == 5000));
        assert!(old.ends_with(&polls(Schedule::new(later, None), EVEN, later, 17)));
    }

    #[test]
    fn only_a_poll_that_a_lost_node_missed_is_made_up_and_the_beat_goes_on() {
        let beat = polls(Schedule::new(NOW, None), EVEN, NOW, 5)[0];
        // Watching begins 500 ms after that beat.
        let after_silence_of = |millis: i64| {
            let start = Time(NOW.0 + beat + 500);
            let schedule = Schedule::new(start, Some(Time(start.0 - millis)));
            polls(schedule, EVEN, start, 10).iter().map(|at| at - beat).collect::<Vec<_>>()
        };
        assert_eq!(after_silence_of(400), [5000, 10_000]);
        assert_eq!(after_silence_of(800), [575, 5000, 10_000]);
        assert_eq!(after_silence_of(60_000), [1625, 5000, 10_000]);
    }

    #[test]
    fn missed_ticks_are_not_fired_in_a_burst() {
        let after_a_stall = polls(Schedule::new(NOW, None), EVEN, Time(NOW.0 + 60_000), 5);
        assert!(after_a_stall.len() <= 2, "{after_a_stall:?}");
    }

    #[test]
    fn a_route_is_polled_at_the_minute_when_its_sale_starts() {
        let slow = Pace { allowed: Duration::from_secs(3600), ..EVEN };
        let mut waiting = row("G1", &[]);
        waiting.sale_start = Some(Time(NOW.0 + 60_000));
        let mut schedule = Schedule::new(NOW, None);
        schedule.fire(NOW, slow, NOW);
        schedule.observe(&snapshot(vec![waiting]), NOW);
        assert_eq!(polls(schedule, slow, NOW, 120), [60_000]);
    }

    #[test]
    fn past_dates_and_dates_beyond_presale_are_idle() {
        let on = |days| idle(Route { date: NOW.day().plus(days), ..route() }, &rules(), NOW);
        let tomorrow = NOW.day().plus(1).at(0);
        assert_eq!(
            [-1, 0, 14, 15].map(on),
            [Some(Idle::Past), None, None, Some(Idle::BeforePresale(tomorrow))]
        );
    }
}

//! What suppliers' `sold_out` answers say about an offer that the railway still shows.

use std::time::Duration;

use crate::domain::{calendar::Time, order::want::Backoff};

/// A seat that is gone can show in every other reply, so it counts as gone only after this many.
const GONE_AFTER_POLLS: u8 = 3;

#[derive(Default)]
pub struct Refusals {
    /// One bit for each count that was refused. Another count is news, and is asked for at once.
    counts: u32,
    strikes: u32,
    /// The last back-off.
    from: Time,
    pub until: Time,
    polls_without_seats: u8,
    /// How often it was refused. Each time, the next supplier gets its turn.
    pub rounds: usize,
}

impl Refusals {
    pub fn add(&mut self, count: u8, period: Duration, now: Time) {
        // Holds that were sent together and refused together are one round.
        if self.block(count, now) {
            return;
        }
        self.strikes = if self.include(count) { self.strikes + 1 } else { 0 };
        self.counts |= bit(count);
        self.from = now;
        self.until = now + Backoff::length(period, self.strikes);
        self.rounds += 1;
    }

    pub fn block(&self, count: u8, now: Time) -> bool {
        self.include(count) && now < self.until
    }

    /// Once the seats are gone, the next to appear are asked for. If they are refused too, the
    /// pause goes on doubling.
    pub fn observe(&mut self, count: u8, now: Time) {
        let without = if count == 0 { self.polls_without_seats.saturating_add(1) } else { 0 };
        self.polls_without_seats = without;
        if without >= GONE_AFTER_POLLS {
            self.until = self.until.min(now);
        }
    }

    /// A clock that is set back takes the back-off with it.
    pub fn follow_clock(&mut self, now: Time) {
        let set_back = self.from.since(now);
        (self.from, self.until) = (self.from.before(set_back), self.until.before(set_back));
    }

    fn include(&self, count: u8) -> bool {
        self.counts & bit(count) != 0
    }
}

fn bit(count: u8) -> u32 {
    1 << count.min(31)
}

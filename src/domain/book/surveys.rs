//! When each order's fallback routes, or its choices for the waitlist, are next worked out.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use crate::domain::{order::want::OrderId, protocol::Uptime};

/// Timetables change, and dates come on sale.
const AGAIN_AFTER: Duration = Duration::from_secs(600);
/// While something is missing the wait doubles from this.
const FIRST_RETRY: Duration = Duration::from_millis(250);
/// Each minute without an entry is a worse place in the railway's queue.
const LONGEST_WAIT_TO_JOIN: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Surveys {
    turns: BTreeMap<OrderId, Turn>,
    by_time: BTreeSet<(Uptime, OrderId)>,
    /// Those whose last survey was not complete, and that have not been brought forward since.
    waiting_to_retry: BTreeSet<OrderId>,
}

#[derive(Clone, Copy, Default)]
struct Turn {
    due: Uptime,
    /// Surveys in a row that were not complete.
    retries: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Surveyed {
    Complete,
    Incomplete,
    WithoutEntry,
}

impl Surveys {
    pub(super) fn add(&mut self, id: OrderId) {
        self.set(id, Turn::default());
    }

    pub(super) fn remove(&mut self, id: OrderId) {
        if let Some(turn) = self.turns.remove(&id) {
            self.by_time.remove(&(turn.due, id));
            self.waiting_to_retry.remove(&id);
        }
    }

    fn set(&mut self, id: OrderId, turn: Turn) {
        self.remove(id);
        self.turns.insert(id, turn);
        self.by_time.insert((turn.due, id));
    }

    pub fn next_due(&self) -> Option<Uptime> {
        self.by_time.first().map(|(due, _)| *due)
    }

    /// Those that have waited longest come first. Call `done` for each that is surveyed.
    pub fn due(&self, now: Uptime, most: usize) -> Vec<OrderId> {
        let due = self.by_time.iter().take_while(|(due, _)| *due <= now);
        due.take(most).map(|(_, id)| *id).collect()
    }

    /// How many surveys of an order in a row were not complete.
    pub fn retries(&self, id: OrderId) -> u32 {
        self.turns.get(&id).map_or(0, |turn| turn.retries)
    }

    pub fn done(&mut self, id: OrderId, outcome: Surveyed, now: Uptime) {
        let Some(&Turn { retries, .. }) = self.turns.get(&id) else { return };
        let longest = match outcome {
            Surveyed::Complete => return self.set(id, Turn { due: now + AGAIN_AFTER, retries: 0 }),
            Surveyed::Incomplete => AGAIN_AFTER,
            Surveyed::WithoutEntry => LONGEST_WAIT_TO_JOIN,
        };
        let wait = FIRST_RETRY.saturating_mul(1 << retries.min(16)).min(longest);
        self.set(id, Turn { due: now + wait, retries: retries + 1 });
        self.waiting_to_retry.insert(id);
    }

    /// Something that the incomplete ones may have lacked has come.
    pub fn retry_now(&mut self, now: Uptime) {
        self.bring_forward(now, u32::MAX);
    }

    /// A route has had its first poll, as when sales open. Those of other shards will soon follow.
    pub fn retry_afresh(&mut self, now: Uptime) {
        self.bring_forward(now, 1);
    }

    fn bring_forward(&mut self, now: Uptime, most_retries: u32) {
        for id in std::mem::take(&mut self.waiting_to_retry) {
            let Turn { due, retries } = self.turns[&id];
            self.set(id, Turn { due: due.min(now), retries: retries.min(most_retries) });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::samples::after_ms;

    #[test]
    fn a_first_poll_ends_the_long_wait_of_an_incomplete_survey_alone() {
        let (mut surveys, at) = (Surveys::default(), |millis| after_ms(millis).uptime);
        let [complete, early] = [OrderId(1), OrderId(2)];
        for (id, outcome) in [(complete, Surveyed::Complete), (early, Surveyed::Incomplete)] {
            surveys.add(id);
            (0..20).for_each(|_| surveys.done(id, outcome, at(0)));
        }
        assert_eq!(surveys.due(at(500_000), 9), []);
        surveys.retry_afresh(at(500_000));
        assert_eq!(surveys.due(at(500_000), 9), [early]);
        surveys.done(early, Surveyed::Incomplete, at(500_000));
        assert_eq!(surveys.due(at(500_500), 9), [early]);
    }
}

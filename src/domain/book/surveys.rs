//! When each order's fallback routes are next worked out.

use std::{collections::BTreeMap, time::Duration};

use crate::domain::{order::want::OrderId, protocol::Uptime};

/// Timetables change, and dates come on sale.
const AGAIN_AFTER: Duration = Duration::from_secs(600);
/// While something is missing the wait doubles from this.
const FIRST_RETRY: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Surveys {
    turns: BTreeMap<OrderId, Turn>,
    /// No turn is due before this.
    earliest: Option<Uptime>,
}

#[derive(Default)]
struct Turn {
    due: Uptime,
    /// Surveys in a row that were not complete.
    retries: u32,
}

impl Surveys {
    pub(super) fn add(&mut self, id: OrderId) {
        self.turns.insert(id, Turn::default());
        self.earliest = Some(Uptime::AT_ONCE);
    }

    pub(super) fn remove(&mut self, id: OrderId) {
        self.turns.remove(&id);
    }

    pub fn next_due(&self) -> Option<Uptime> {
        self.earliest
    }

    /// Those that have waited longest come first. Call `done` for each that is surveyed.
    pub fn due(&mut self, now: Uptime, most: usize) -> Vec<OrderId> {
        self.earliest = self.turns.values().map(|turn| turn.due).min();
        let due = self.turns.iter().filter(|(_, turn)| turn.due <= now);
        let first = itertools::Itertools::k_smallest(due.map(|(id, turn)| (turn.due, *id)), most);
        first.map(|(_, id)| id).collect()
    }

    pub fn done(&mut self, id: OrderId, is_complete: bool, now: Uptime) {
        let Some(turn) = self.turns.get_mut(&id) else { return };
        let retry = FIRST_RETRY.saturating_mul(1 << turn.retries.min(16));
        turn.due = now + if is_complete { AGAIN_AFTER } else { retry.min(AGAIN_AFTER) };
        turn.retries = if is_complete { 0 } else { turn.retries + 1 };
    }

    /// Something that the incomplete ones may have lacked has come.
    pub fn retry_now(&mut self, now: Uptime) {
        for turn in self.turns.values_mut().filter(|turn| turn.retries > 0) {
            turn.due = turn.due.min(now);
            self.earliest = Some(Uptime::AT_ONCE);
        }
    }

    /// A route has had its first poll, as when sales open. Those of other shards will soon follow.
    pub fn retry_afresh(&mut self, now: Uptime) {
        self.retry_now(now);
        self.turns.values_mut().for_each(|turn| turn.retries = turn.retries.min(1));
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
        for id in [complete, early] {
            surveys.add(id);
            (0..20).for_each(|_| surveys.done(id, id == complete, at(0)));
        }
        assert_eq!(surveys.due(at(500_000), 9), []);
        surveys.retry_afresh(at(500_000));
        assert_eq!(surveys.due(at(500_000), 9), [early]);
        surveys.done(early, false, at(500_000));
        assert_eq!(surveys.due(at(500_500), 9), [early]);
    }
}

//! Keeps a node that lost its shards by being slow from getting them back until it is steady.

use std::time::Duration;

use super::heartbeat::{OVERDUE_AFTER, STALE_AFTER};
use crate::domain::protocol::Uptime;

/// How long its heartbeats must be on time. Each further probation is `GROWTH` times as long.
const FIRST: Duration = Duration::from_secs(5);
const GROWTH: u32 = 4;
const LONGEST: Duration = Duration::from_secs(600);
/// One that begins this long after the last has ended is a first again.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Probation {
    last_heartbeat: Option<Uptime>,
    /// The last time at which a heartbeat was overdue.
    last_lapse: Option<Uptime>,
    /// The length of the last probation, and when it ends or ended.
    term: Option<(Duration, Uptime)>,
}

impl Probation {
    pub fn heartbeat_written(&mut self, now: Uptime) {
        self.notice_lapse(now);
        self.last_heartbeat = Some(now);
    }

    pub fn shard_lost(&mut self, now: Uptime) {
        self.notice_lapse(now);
        let was_slow = self.last_lapse.is_some_and(|at| now.since(at) <= STALE_AFTER);
        if was_slow && !self.is_running(now) {
            let recent = self.term.filter(|(_, ended)| now.since(*ended) < FORGOTTEN_AFTER);
            let length = recent.map_or(FIRST, |(last, _)| LONGEST.min(last * GROWTH));
            self.term = Some((length, now + length));
        }
    }

    /// A lapse during a probation starts it again.
    pub fn notice_lapse(&mut self, now: Uptime) {
        let Some(written) = self.last_heartbeat.filter(|at| now.since(*at) > OVERDUE_AFTER) else {
            return;
        };
        self.last_lapse = Some(now);
        if let Some((length, ends)) = self.term.as_mut().filter(|(_, ends)| written < *ends) {
            *ends = now + *length;
        }
    }

    pub fn is_running(&self, now: Uptime) -> bool {
        self.term.is_some_and(|(_, ends)| now < ends)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seconds of the first hour in which a node is on probation, as first and last of each
    /// spell. It is frozen for the two seconds before each of `thaws`, and loses a shard at `losses`.
    fn spells(thaws: &[i64], losses: &[i64]) -> Vec<(i64, i64)> {
        let mut probation = Probation::default();
        let mut spells: Vec<(i64, i64)> = Vec::new();
        for second in (0..3600).filter(|second| !thaws.contains(&(second + 1))) {
            let now = Uptime(second * 1000);
            if losses.contains(&second) {
                probation.shard_lost(now);
            }
            probation.heartbeat_written(now);
            match spells.last_mut() {
                _ if !probation.is_running(now) => {}
                Some((_, last)) if second - *last <= 2 => *last = second,
                _ => spells.push((second, second)),
            }
        }
        spells
    }

    #[test]
    fn neither_a_planned_move_nor_a_lapse_that_costs_nothing_begins_one() {
        assert_eq!(spells(&[10], &[20]), []);
    }

    #[test]
    fn each_is_four_times_as_long_as_the_last_until_the_node_has_long_been_steady() {
        let times = [10, 20, 50, 1000];
        assert_eq!(spells(&times, &times), [(10, 14), (20, 39), (50, 129), (1000, 1004)]);
    }

    #[test]
    fn it_lasts_while_the_node_stays_slow() {
        assert_eq!(spells(&[10, 14, 18, 22], &[10]), [(10, 26)]);
    }
}

//! Which nodes have fallen silent on NATS.
//!
//! Every node sends beacons on one subject, and hears its own come back. It judges the others only
//! then, and only up to the time at which it sent that one: whatever they sent earlier has come
//! first. So a node that is slow, frozen or cut off accuses nobody.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use crate::domain::protocol::Uptime;

pub const BEACON_EVERY: Duration = Duration::from_millis(200);
const SILENT_AFTER: Duration = Duration::from_millis(600);
/// If a node's own beacon takes longer, or two come back further apart, others' may be lost too.
const LONGEST_ROUND_TRIP: Duration = Duration::from_millis(200);
const LONGEST_ECHO_GAP: Duration = Duration::from_millis(450);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Beacon {
    pub node: String,
    /// Tells two processes with one id apart.
    pub process: u64,
    /// The sender's uptime in milliseconds.
    pub sent: i64,
    /// Whether the sender would notice another's silence. If not, no shard is left to it.
    pub can_judge: bool,
}

#[derive(Default)]
pub struct Listener {
    heard: BTreeMap<String, Uptime>,
    /// Each stays so until it is heard again, even while this node can hear nothing.
    silent: BTreeSet<String>,
    /// Those whose last beacon said that they cannot judge.
    deaf: BTreeSet<String>,
    /// When this node's own last beacon came back.
    echoed: Option<Uptime>,
    /// Since when all of them have, promptly.
    listening_since: Uptime,
}

impl Listener {
    /// Takes another node's beacon. Returns whether that node was silent.
    pub fn hear(&mut self, Beacon { node, can_judge, .. }: Beacon, now: Uptime) -> bool {
        let was_silent = self.silent.remove(&node);
        if can_judge {
            self.deaf.remove(&node);
        } else {
            self.deaf.insert(node.clone());
        }
        self.heard.insert(node, now);
        was_silent
    }

    /// Takes this node's own beacon, and judges the `others`.
    pub fn hear_echo(&mut self, sent: Uptime, others: &BTreeSet<String>, now: Uptime) {
        if !self.is_listening(now) || now.since(sent) > LONGEST_ROUND_TRIP {
            self.listening_since = now;
        }
        self.echoed = Some(now);
        self.heard.retain(|node, at| others.contains(node) || now.since(*at) < SILENT_AFTER);
        self.silent.retain(|node| others.contains(node));
        self.deaf.retain(|node| others.contains(node));
        for node in others {
            if sent >= self.deadline(self.last_heard(node)) && !self.is_silent(node) {
                self.silent.insert(node.clone());
            }
        }
    }

    /// Sooner than usual if another node's time is up by then.
    pub fn next_beacon(&self, now: Uptime) -> Uptime {
        let deadlines = self.heard.values().map(|at| self.deadline(Some(*at)));
        deadlines.filter(|at| *at > now).fold(now + BEACON_EVERY, Uptime::min)
    }

    fn deadline(&self, heard: Option<Uptime>) -> Uptime {
        heard.unwrap_or_default().max(self.listening_since) + SILENT_AFTER
    }

    pub fn last_heard(&self, node: &str) -> Option<Uptime> {
        self.heard.get(node).copied()
    }

    pub fn is_silent(&self, node: &str) -> bool {
        self.silent.contains(node)
    }

    pub fn is_deaf(&self, node: &str) -> bool {
        self.deaf.contains(node)
    }

    pub fn has_silent_nodes(&self) -> bool {
        !self.silent.is_empty()
    }

    pub fn is_listening(&self, now: Uptime) -> bool {
        self.echoed.is_some_and(|at| now.since(at) <= LONGEST_ECHO_GAP)
    }

    /// Whether a silent node that had spoken again would have been heard by now.
    pub fn can_judge(&self, now: Uptime) -> bool {
        self.is_listening(now) && self.echoed >= Some(self.deadline(None))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Node `b` is last heard at 1,000 ms. Returns when it is found silent, if each of this node's
    /// own beacons takes `round_trip` of the time at which it is sent, or is lost.
    fn found_silent_at(round_trip: impl Fn(i64) -> Option<i64>) -> Option<i64> {
        let others = BTreeSet::from(["b".into()]);
        let mut listener = Listener::default();
        let mut sent = Uptime(150);
        while sent < Uptime(5000) {
            let beacon = Beacon { node: "b".into(), process: 1, sent: 0, can_judge: true };
            listener.hear(beacon, Uptime((sent.0 / 200 * 200).min(1000)));
            if let Some(back) = round_trip(sent.0).map(|took| Uptime(sent.0 + took)) {
                listener.hear_echo(sent, &others, back);
                if listener.is_silent("b") {
                    return Some(back.0);
                }
            }
            sent = listener.next_beacon(sent);
        }
        None
    }

    #[test]
    fn a_node_is_silent_600_ms_after_it_was_last_heard() {
        assert_eq!(found_silent_at(|_| Some(1)), Some(1601));
    }

    #[test]
    fn a_node_that_does_not_hear_itself_promptly_accuses_nobody() {
        assert_eq!(found_silent_at(|sent| (sent < 1000).then_some(1)), None);
        assert_eq!(found_silent_at(|sent| Some(if sent < 1000 { 1 } else { 201 })), None);
    }

    #[test]
    fn after_its_own_outage_a_node_gives_the_others_their_whole_time_again() {
        let lost_for_a_while = |sent| (!(1000..3000).contains(&sent)).then_some(1);
        assert_eq!(found_silent_at(lost_for_a_while), Some(3602));
    }
}

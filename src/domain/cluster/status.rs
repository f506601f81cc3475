//! What SQL last showed of the shards and the nodes.

use std::time::Duration;

use super::heartbeat::{FirstRead, Heartbeat, OVERDUE_AFTER, STALE_AFTER};
use crate::domain::{
    calendar::Time,
    protocol::{Now, Uptime},
    railway::route::ShardId,
    storage::{ShardRow, Writability},
};

/// Two readings further apart than this had an outage between them.
const OUTAGE_GAP: Duration = Duration::from_millis(2500);

/// The last good reading of the shard and node rows.
#[derive(Debug, Default)]
pub struct ClusterStatus {
    /// When the reading began.
    pub at: Time,
    /// The same moment in uptime. `None` before the first reading.
    pub begun: Option<Uptime>,
    /// Indexed by shard.
    pub shards: Vec<ShardRow>,
    pub heartbeats: Vec<Heartbeat>,
    /// When SQL was last reached after an outage.
    pub regained: Time,
    /// How many shards no working node is matching, and since when there have been such.
    pub idle_shards: Option<(usize, Time)>,
}

impl ClusterStatus {
    /// The status that follows this one, from rows that were read between `begun` and `ended`.
    pub fn followed_by(
        &self,
        begun: Now,
        shards: Vec<ShardRow>,
        mut heartbeats: Vec<Heartbeat>,
        ended: Now,
    ) -> Self {
        heartbeats.iter_mut().for_each(|beat| self.place_in_time(beat, ended));
        let now = ended.wall;
        let had_outage = self.begun.is_some() && now.since(self.at) > OUTAGE_GAP;
        let mut next = Self {
            at: begun.wall,
            begun: Some(begun.uptime),
            shards,
            heartbeats,
            regained: if had_outage { now } else { self.regained.min(now) },
            idle_shards: None,
        };
        let ready: usize = next.working().map(|beat| beat.report.load.ready_shards).sum();
        let idle = next.shards.len().saturating_sub(ready);
        let idle_since = self.idle_shards.map_or(now, |(_, since)| since.min(now));
        next.idle_shards = (idle > 0).then_some((idle, idle_since));
        next
    }

    /// Dates a heartbeat of the next reading.
    fn place_in_time(&self, beat: &mut Heartbeat, now: Now) {
        let last_begun = self.begun.unwrap_or_default();
        let unchanged = self.heartbeat(&beat.node).filter(|before| before.stamp == beat.stamp);
        // A stamp from the future, left by a clock that is ahead or by one that was set back, would
        // keep a dead node fresh. It counts from when it was first read.
        beat.at = unchanged.map_or(beat.stamp, |before| before.at).min(now.wall);
        let new = FirstRead { written_after: last_begun, unchanged_since: now.uptime };
        beat.first_read = unchanged.map_or(new, |before| before.first_read);
        // What kept this node from reading may have kept the other from writing.
        if now.uptime.since(last_begun) > OVERDUE_AFTER {
            beat.first_read.unchanged_since = now.uptime;
        }
    }

    pub fn is_fresh(&self, now: Now) -> bool {
        self.begun.is_some_and(|begun| now.uptime.since(begun) <= STALE_AFTER)
    }

    pub fn shard(&self, id: ShardId) -> Option<&ShardRow> {
        self.shards.get(id.index())
    }

    pub fn heartbeat(&self, node: &str) -> Option<&Heartbeat> {
        self.heartbeats.iter().find(|beat| beat.node == node)
    }

    /// For how long, at the least, the node had written no heartbeat when this was read.
    pub fn time_without_heartbeat(&self, node: &str) -> Duration {
        match self.heartbeat(node).filter(|beat| !beat.has_left(self.at)) {
            Some(beat) => self.begun.unwrap_or_default().since(beat.first_read.unchanged_since),
            None => Duration::MAX,
        }
    }

    pub fn is_overdue(&self, node: &str) -> bool {
        self.time_without_heartbeat(node) >= OVERDUE_AFTER
    }

    /// Only once every node that may be running knows of them.
    pub fn allows_standbys(&self) -> bool {
        !self.heartbeats.iter().any(|beat| beat.is_outdated() && !beat.has_left(self.at))
    }

    /// Whether an order may be stored in a form that format 1 cannot read.
    pub fn all_read_format_2(&self, me: &str) -> bool {
        self.begun.is_some()
            && self.heartbeats.iter().all(|one| one.node == me || !one.is_outdated())
    }

    /// The nodes that were working when this was read.
    pub fn working(&self) -> impl Iterator<Item = &Heartbeat> {
        self.heartbeats.iter().filter(|beat| beat.is_fresh(self.at))
    }

    /// The other known nodes that read only an older format. A silent one may be frozen, and wake.
    pub fn outdated_nodes(&self, me: &str) -> Vec<String> {
        let others = self.heartbeats.iter().filter(|beat| beat.node != me);
        others.filter(|beat| beat.is_outdated()).map(|beat| beat.node.clone()).collect()
    }

    /// Why the database takes no writes, though it answers.
    pub fn write_failure<'a>(&self, writes: &'a Writability, now: Now) -> Option<&'a str> {
        writes.failure.as_deref().filter(|_| self.is_fresh(now))
    }
}

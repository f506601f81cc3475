//! What SQL last showed of the shards and the nodes.

use std::time::Duration;

use super::heartbeat::{Heartbeat, STALE_AFTER};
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
    /// The status that follows this one, from rows that were read between `begun` and `now`.
    pub fn followed_by(
        &self,
        begun: Now,
        shards: Vec<ShardRow>,
        mut heartbeats: Vec<Heartbeat>,
        now: Time,
    ) -> Self {
        for beat in &mut heartbeats {
            beat.place_in_time(self.heartbeats.iter().find(|old| old.node == beat.node), now);
        }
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
        let idle_before = self.idle_shards.filter(|_| !had_outage);
        let idle_since = idle_before.map_or(now, |(_, since)| since.min(now));
        next.idle_shards = (idle > 0).then_some((idle, idle_since));
        next
    }

    pub fn is_fresh(&self, now: Now) -> bool {
        self.begun.is_some_and(|begun| now.uptime.since(begun) <= STALE_AFTER)
    }

    pub fn shard(&self, id: ShardId) -> Option<&ShardRow> {
        self.shards.get(id.index())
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

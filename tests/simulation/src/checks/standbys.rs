//! What a standby may take: only a fence that it saw, from a node that both NATS and SQL show gone.

use crate::{
    domain::{cluster::placement::Tenure, railway::route::ShardId},
    load::MOST_NODES,
    world::World,
};

const SILENT_MS: i64 = 600;
const OVERDUE_MS: i64 = 1300;

/// What NATS and SQL have really seen of each node.
#[derive(Default)]
pub struct SignsOfLife {
    /// By sender and receiver.
    beacons: [[Option<i64>; MOST_NODES]; MOST_NODES],
    heartbeats: [Option<i64>; MOST_NODES],
    /// When a heartbeat last ended a long time without any.
    lapses: [Option<i64>; MOST_NODES],
    pub take_overs: usize,
}

impl World {
    pub fn beacon_arrives(&mut self, from: usize, to: usize) {
        self.signs.beacons[from][to] = Some(self.now);
    }

    /// One that says that its node is stopping is no sign of life.
    pub fn heartbeat_arrives(&mut self, node: usize, is_leaving: bool) {
        let before = self.signs.heartbeats[node];
        self.signs.heartbeats[node] = Some(self.now).filter(|_| !is_leaving);
        if before.is_none_or(|at| self.now - at >= OVERDUE_MS) {
            self.signs.lapses[node] = Some(self.now);
        }
    }

    /// As a standby decides to take over. A shard that nobody has ever held has no `owner`.
    pub fn check_take_over(&mut self, node: usize, owner: &str) {
        let Some(from) = self.nodes.iter().position(|node| node.name == owner) else { return };
        let name = self.nodes[node].name;
        let is_within = |at: Option<i64>, span: i64| at.is_some_and(|at| self.now - at < span);
        let is_heard = is_within(self.signs.beacons[from][node], SILENT_MS);
        // A reading of SQL may be that old again when it is acted on.
        let is_beating = is_within(self.signs.heartbeats[from], OVERDUE_MS)
            && !is_within(self.signs.lapses[from], OVERDUE_MS)
            && !self.safety.has_gone_back
            && !self.safety.has_clock_stepped;
        self.require(!is_heard, format_args!("{name} takes over from {owner}, whom it hears"));
        self.require(
            !is_beating,
            format_args!("{name} takes over from {owner}, whose heartbeat goes on"),
        );
    }

    pub fn take_over_and_check(
        &mut self,
        node: usize,
        seen: &[(ShardId, Tenure)],
        above: i64,
    ) -> usize {
        let name = self.nodes[node].name;
        self.signs.take_overs += 1;
        let taken = self.sql.take_over_seen(name, seen, above);
        self.tell(format_args!("{name}, as standby, takes {taken} of {seen:?}"));
        for (id, before) in seen {
            let is_raised = self.sql.shard(*id).row.fence.epoch > before.epoch;
            self.require(
                is_raised || taken < seen.len(),
                format_args!("{name} takes shard {id} without raising its fence"),
            );
        }
        taken
    }
}

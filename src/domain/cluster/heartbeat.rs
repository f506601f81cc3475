//! What each node writes about itself every second, and what the others conclude from it.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::domain::{
    calendar::Time,
    order::{HoldId, want::OrderId},
    polling::{
        budget::{ByRank, Demand},
        learning::Experience,
        throttle::PAUSES,
    },
    protocol::Uptime,
    railway::route::ShardId,
};

/// A node whose last heartbeat is older than this is of no use, whatever its lease says.
pub const STALE_AFTER: Duration = Duration::from_secs(4);

/// A node that writes no heartbeat for this long has missed one.
pub const OVERDUE_AFTER: Duration = Duration::from_millis(1300);

/// Orders with a missing part that a heartbeat names. The rest follow as those are made whole.
pub const MAX_MISSING_PARTS: usize = 20;

/// The highest stored format that this release reads. docs/architecture.md lists the formats.
pub const FORMAT: u32 = 2;

#[derive(Debug, Clone, PartialEq)]
pub struct Heartbeat {
    pub node: String,
    /// When it was written, by this node's clock: see `ClusterStatus::followed_by`.
    pub at: Time,
    /// The same, by its writer's clock.
    pub stamp: Time,
    /// Set by an operator, and kept across restarts.
    pub draining: bool,
    pub report: Report,
    pub first_read: FirstRead,
}

/// What its reader's uptime says of a heartbeat's age. That needs no two clocks to agree.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct FirstRead {
    /// When the last reading that lacked it began.
    pub written_after: Uptime,
    /// Since when it has been read again and again, with no outage between.
    pub unchanged_since: Uptime,
}

impl Heartbeat {
    pub fn new(node: String, stamp: Time, draining: bool, report: Report) -> Self {
        Self { node, at: stamp, stamp, draining, report, first_read: FirstRead::default() }
    }

    pub fn is_fresh(&self, now: Time) -> bool {
        now.since(self.at) <= STALE_AFTER
    }

    /// The pauses of the `grab` and `query` pools that a node should join, if it last saw an
    /// operator lift them at `lifted_at`.
    pub fn pauses(&self, lifted_at: Option<Time>, now: Time) -> [Option<Time>; 2] {
        let recent_lift = lifted_at.filter(|at| now.since(*at) < *PAUSES.end());
        let valid = self.report.pause_lifted_at >= recent_lift && self.stamp <= now + STALE_AFTER;
        let running = |until: Time| (valid && until > self.stamp).then_some(until);
        [self.report.grab_paused_until, self.report.query_paused_until].map(running)
    }

    /// The highest stored format that the node reads.
    pub fn format(&self) -> u32 {
        self.report.format.unwrap_or(1)
    }

    pub fn is_outdated(&self) -> bool {
        self.format() < FORMAT
    }

    pub fn is_willing(&self) -> bool {
        !(self.draining || self.report.leaving || self.report.lookups_only)
    }

    /// It was told to stop, and has.
    pub fn has_left(&self, now: Time) -> bool {
        self.report.leaving && !self.is_fresh(now)
    }

    /// It has stopped, and was neither drained nor told to stop.
    pub fn is_lost(&self, now: Time) -> bool {
        !(self.is_fresh(now) || self.report.leaving || self.draining)
    }
}

/// Stored as JSON, and read by nodes of other releases: every field has a default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// Nodes of format 1 leave it out.
    pub format: Option<u32>,
    pub leaving: bool,
    pub lookups_only: bool,
    /// `node.zone`.
    pub zone: String,
    /// It has lately lost shards by being slow, and is given none.
    pub recovering: bool,
    /// It has restarted, and cannot register until the lease of its last life has run out.
    pub awaits_lease: bool,
    /// The highest fence that it has read. Older releases leave it out.
    pub highest_epoch: Option<i64>,
    pub load: Load,
    pub shard_loads: Vec<ShardLoad>,
    /// For how long it has been without etcd, NATS or Redis.
    pub down_ms: BTreeMap<String, i64>,
    /// For how long it has known of no leader.
    pub leaderless_ms: i64,
    #[serde(rename = "appetite")]
    pub demand: Demand,
    /// The same, split up. Older releases leave it out.
    pub demand_by_rank: Option<ByRank<Demand>>,
    /// What the polls of its routes have found.
    pub experience: Experience,
    pub grab_paused_until: Time,
    pub query_paused_until: Time,
    /// The last lifting of those pauses that it has obeyed.
    pub pause_lifted_at: Option<Time>,
    pub dead_proxies: Vec<String>,
    pub busy_suppliers: Vec<String>,
    pub open_circuits: Vec<String>,
    pub refused_accounts: Vec<String>,
    pub unsettled_holds: usize,
    /// Of the orders whose home is here.
    pub unwanted_tickets: Vec<UnwantedTicket>,
    /// Those of them that lost a part after another was issued, and still lack it.
    pub missing_parts: Vec<OrderId>,
    /// From the node that reconciles: how many findings stand, and whose listings last failed.
    pub unexplained: usize,
    pub failed_listings: Vec<String>,
    /// It buys with nowhere to keep its high-water mark.
    pub no_high_water_mark: bool,
    /// By kind, the latest thing that it could not read, and why.
    pub unreadable: BTreeMap<String, String>,
    pub totals: Totals,
}

/// What one shard costs its node.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ShardLoad {
    pub shard: ShardId,
    /// Requests a second, as the budget allows them.
    pub polls: f32,
    pub orders: usize,
}

/// A ticket that a supplier issued on an abandoned hold, for an order that no longer needs it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UnwantedTicket {
    pub hold: HoldId,
    pub order: OrderId,
    pub supplier: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Load {
    /// Shards whose books are loaded and matching.
    pub ready_shards: usize,
    pub routes: usize,
    /// Watching orders, counted once in each shard that they are in.
    pub orders: usize,
    /// Routes with no good poll for three periods.
    pub stale_routes: usize,
}

impl std::iter::Sum for Load {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            ready_shards: a.ready_shards + b.ready_shards,
            routes: a.routes + b.routes,
            orders: a.orders + b.orders,
            stale_routes: a.stale_routes + b.stale_routes,
        })
    }
}

/// Counted since the node started.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Totals {
    pub polls: u64,
    pub failed_polls: u64,
    /// Summed over all polls: from due to sent.
    pub lateness_ms: u64,
    pub grab_requests: u64,
    pub tickets: u64,
}

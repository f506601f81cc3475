//! What each node writes about itself every second, and what the others conclude from it.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::domain::{
    calendar::Time,
    order::{HoldId, want::OrderId},
    polling::{
        budget::{ByRank, Demand},
        throttle::PAUSES,
    },
};

/// A node whose last heartbeat is older than this is of no use, whatever its lease says.
pub const STALE_AFTER: Duration = Duration::from_secs(4);

/// The highest stored format that this release reads. docs/architecture.md lists the formats.
pub const FORMAT: u32 = 2;

#[derive(Debug, Clone, PartialEq)]
pub struct Heartbeat {
    pub node: String,
    /// When it was written, by this node's clock: see `place_in_time`.
    pub at: Time,
    /// The same, by its writer's clock.
    pub stamp: Time,
    /// Set by an operator, and kept across restarts.
    pub draining: bool,
    pub report: Report,
}

impl Heartbeat {
    pub fn is_fresh(&self, now: Time) -> bool {
        now.since(self.at) <= STALE_AFTER
    }

    /// A stamp from the future, left by a clock that is ahead or by one that was set back, would
    /// keep a dead node fresh. It counts from when it was first read.
    pub fn place_in_time(&mut self, last_read: Option<&Self>, now: Time) {
        let unchanged = last_read.filter(|before| before.stamp == self.stamp);
        self.at = unchanged.map_or(self.stamp, |before| before.at).min(now);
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
}

/// Stored as JSON, and read by nodes of other releases: every field has a default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// Nodes of format 1 leave it out.
    pub format: Option<u32>,
    pub leaving: bool,
    pub lookups_only: bool,
    pub load: Load,
    #[serde(rename = "appetite")]
    pub demand: Demand,
    /// The same, split up. Older releases leave it out.
    #[serde(rename = "appetite_by_rank")]
    pub demand_by_rank: Option<ByRank<Demand>>,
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
    /// It buys with nowhere to keep its high-water mark.
    pub no_high_water_mark: bool,
    /// By kind, the latest thing that it could not read, and why.
    pub unreadable: BTreeMap<String, String>,
    pub totals: Totals,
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

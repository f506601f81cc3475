//! What SQL holds, as the protocols read it.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::domain::{
    calendar::Time,
    cluster::placement::Tenure,
    order::{Hold, HoldId, HoldState, Order, OrderView, Reply, want::OrderId},
    polling::pacing::WatchedRoute,
    protocol::Log,
    railway::route::ShardId,
};

/// A write that fails this way may still have been committed.
#[derive(Debug, Clone, thiserror::Error)]
#[error("the database failed: {0}")]
pub struct Unavailable(pub String);

impl Unavailable {
    /// Only a debug line: the region reports an outage of SQL, so that no other core has to.
    pub fn log(&self, consequence: &str) -> Log {
        Log::Debug(format!("{consequence}: {self}"))
    }
}

/// An order, with what is stored beside it.
#[derive(Debug, Clone)]
pub struct Record {
    pub order: Order,
    pub created_at: Time,
}

impl Record {
    pub fn view(self) -> OrderView {
        OrderView::new(self.order, self.created_at)
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct OpenHold {
    pub id: HoldId,
    pub order_id: OrderId,
    pub supplier: String,
    /// Since when the supplier owes an answer. Null while the seats wait for a distributor.
    pub waiting_since: Option<Time>,
    #[serde(skip)]
    pub version: i32,
}

/// A hold that its order has left without the supplier's word that it is closed.
#[derive(Debug, Clone)]
pub struct AbandonedHold {
    pub hold: Hold,
    pub order: OrderId,
    pub since: Time,
}

impl AbandonedHold {
    /// The supplier's word, if that is a ticket which no order needs.
    pub fn unwanted_ticket(&self) -> Option<&Reply> {
        self.hold.reply.as_ref().filter(|reply| reply.state == HoldState::Ticketed)
    }
}

/// An operator's word on the hold of a damaged order.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Settlement {
    pub order: OrderId,
    pub hold: HoldId,
    pub supplier: String,
    pub reply: Reply,
    pub reason: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ShardRow {
    pub version: i64,
    pub fence: Tenure,
}

impl ShardRow {
    pub fn highest_epoch(rows: &[Self]) -> i64 {
        let present = rows.iter().filter(|row| !row.fence.is_closed());
        present.map(|row| row.fence.epoch).max().unwrap_or(0)
    }
}

/// The routes to poll without a book.
pub type RoutesByShard = BTreeMap<ShardId, Vec<WatchedRoute>>;

/// What a shard leaves for its next owner.
#[derive(Debug, Clone, Default)]
pub struct Checkpoint {
    /// The routes to poll while the book loads.
    pub routes: Vec<WatchedRoute>,
    pub copy: Option<Manifest>,
}

/// Names a copy of a book. It is written last, and to SQL: a database restored from a backup
/// therefore never points at a copy from a history that it has lost.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub version: i64,
    pub written: Time,
    /// Keeps apart two copies of one version.
    pub nonce: u32,
    pub chunks: usize,
    pub checksum: u64,
}

impl Manifest {
    /// How long Redis keeps a copy.
    pub const COPY_LIFE: Duration = Duration::from_secs(2 * 3600);

    pub fn is_old(&self, now: Time) -> bool {
        now.since(self.written) > Self::COPY_LIFE / 2
    }
}

/// A stored document, with the version that it was read at.
#[derive(Debug, Clone, Default)]
pub struct Versioned<T> {
    pub version: i64,
    pub value: T,
}

/// Whether the database takes this node's writes. A read-only or full one still answers reads.
#[derive(Debug, Clone, Default)]
pub struct Writability {
    pub last_heartbeat_failed: bool,
    /// Why writes fail, once they have for long enough to say so.
    pub failure: Option<String>,
}

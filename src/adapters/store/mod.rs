//! SQL, the truth about orders, on SQLite, PostgreSQL or MySQL.
//!
//! Transactions lock in one order: a `meta` counter, orders by id, travellers, shards by id,
//! accounts by id, distributors by id, tallies by key, and last the counter of the audit trail.

mod abandoned;
mod accounts;
mod activity;
mod audit;
mod backfill;
mod books;
mod bulk;
mod change;
mod connect;
mod damaged;
mod distributors;
mod durability;
mod follow_ups;
mod frequency;
mod health;
mod holds;
mod intake;
mod lists;
mod marks;
mod meta;
mod migrations;
mod nodes;
mod orders;
mod outbox;
mod pool;
mod purge;
mod reconciliation;
#[cfg(test)]
mod released;
mod sales;
mod search;
mod search_index;
mod settlements;
#[cfg(test)]
mod shared_tests;
mod tables;
mod tallies;
#[cfg(test)]
mod tests;
mod travellers;

use std::{collections::BTreeMap, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures_util::FutureExt;
use parking_lot::Mutex;
use sea_orm::{
    DatabaseConnection, DatabaseTransaction, DbErr, SqliteTransactionMode, TransactionOptions,
    TransactionTrait,
};

pub use self::{
    audit::{AuditEntry, AuditFilter},
    connect::OutOfReach,
    damaged::Damage,
    health::WriteHealth,
    intake::Admission,
    meta::Document,
    orders::HistoryLine,
    sales::{SalesFilter, StoredSale},
    search::{Filter, Page},
    tallies::SupplierAnswers,
};
use super::vault::Vault;
use crate::domain::{
    order::want::OrderId,
    storage::{Unavailable, high_water::Expected},
};

/// Leaves a second of the five in which the API must answer.
const DEADLINE: Duration = Duration::from_secs(4);

type Result<T> = std::result::Result<T, Unavailable>;
type DbResult<T> = std::result::Result<T, DbErr>;

pub struct Store {
    /// On SQLite this is one connection, and reads have a pool of their own.
    writer: DatabaseConnection,
    reader: DatabaseConnection,
    vault: Vault,
    id: String,
    shards: u16,
    /// The high-water marks that the database must have, unless it has gone back.
    expected: Mutex<Expected>,
    /// The orders that this node has found unreadable.
    damaged: Mutex<BTreeMap<OrderId, Damage>>,
    health: Arc<WriteHealth>,
}

impl Store {
    /// Made up when the database was created.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn shards(&self) -> u16 {
        self.shards
    }

    pub fn write_health(&self) -> &WriteHealth {
        &self.health
    }

    pub async fn close(&self) {
        timely(self.reader.close_by_ref()).await.ok();
        timely(self.writer.close_by_ref()).await.ok();
    }

    /// Commits if `work` succeeds within the deadline.
    async fn write<T>(
        &self,
        work: impl AsyncFnOnce(&DatabaseTransaction) -> DbResult<T>,
    ) -> Result<T> {
        let transaction = async {
            let options = TransactionOptions {
                sqlite_transaction_mode: Some(SqliteTransactionMode::Immediate),
                ..TransactionOptions::default()
            };
            let txn = self.writer.begin_with_options(options).await?;
            let value = work(&txn).await?;
            txn.commit().await?;
            Ok(value)
        };
        // A panic costs this transaction, and not the actor that waits for it.
        let transaction = AssertUnwindSafe(transaction).catch_unwind().map(|outcome| {
            let outcome =
                outcome.unwrap_or_else(|_| Err(DbErr::Custom("a transaction panicked".into())));
            outcome.inspect_err(|error| self.health.record_error(error))
        });
        timely(transaction).await
    }
}

async fn timely<T>(call: impl Future<Output = DbResult<T>>) -> Result<T> {
    match tokio::time::timeout(DEADLINE, call).await {
        Ok(outcome) => outcome.map_err(|error| Unavailable(error.to_string())),
        Err(_) => Err(Unavailable("no answer in time".into())),
    }
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("stored values have only text keys")
}

/// Outside text, cut to what a line of history needs. PostgreSQL refuses a NUL.
fn printable(text: &str) -> String {
    text.chars().filter(|c| !c.is_control()).take(2000).collect()
}

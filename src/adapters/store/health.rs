//! Whether the database takes writes. One that is read-only or full still answers every read.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use sea_orm::{DbErr, RuntimeErr, sqlx::mysql::MySqlDatabaseError};

use crate::domain::storage::Writability;

/// One heartbeat that fails means little.
const FAILING_FOR: Duration = Duration::from_secs(2);
/// A full disk can take a heartbeat and refuse an order, so such a refusal is remembered.
const REFUSAL_LASTS: Duration = Duration::from_secs(10);
/// Read-only and disk full, in PostgreSQL; read-only, full and a failed write, in SQLite.
const CODES: [&str; 5] = ["25006", "53100", "8", "13", "778"];
/// Disk full, table full, and two kinds of read-only.
const MYSQL_NUMBERS: [u16; 4] = [1021, 1114, 1290, 1836];

#[derive(Default)]
pub struct WriteHealth {
    /// Since when, and why.
    heartbeat_fails: Mutex<Option<(Instant, String)>>,
    /// The same, for connections to read without a lock.
    renew_connections: AtomicBool,
    /// When, and why.
    last_refusal: Mutex<Option<(Instant, String)>>,
}

impl WriteHealth {
    pub fn writability(&self) -> Writability {
        Writability { last_heartbeat_failed: self.last_heartbeat_failed(), failure: self.failure() }
    }

    /// Why writes fail, if they do.
    fn failure(&self) -> Option<String> {
        let heartbeat = self.heartbeat_fails.lock().clone();
        let refusal = self.last_refusal.lock().clone();
        let heartbeat = heartbeat.filter(|(since, _)| since.elapsed() >= FAILING_FOR);
        let refusal = refusal.filter(|(at, _)| at.elapsed() < REFUSAL_LASTS);
        heartbeat.or(refusal).map(|(_, cause)| cause)
    }

    /// While it does, connections are not reused: they may lead to a primary that was demoted.
    pub fn last_heartbeat_failed(&self) -> bool {
        self.renew_connections.load(Relaxed)
    }

    pub(super) fn record_heartbeat(&self, failure: Option<&str>) {
        self.renew_connections.store(failure.is_some(), Relaxed);
        let mut fails = self.heartbeat_fails.lock();
        let since = fails.as_ref().map_or_else(Instant::now, |(since, _)| *since);
        *fails = failure.map(|cause| (since, cause.into()));
    }

    pub(super) fn record_error(&self, error: &DbErr) {
        let (DbErr::Exec(RuntimeErr::SqlxError(inner))
        | DbErr::Query(RuntimeErr::SqlxError(inner))) = error
        else {
            return;
        };
        let Some(answer) = inner.as_database_error() else { return };
        let refused = match answer.try_downcast_ref::<MySqlDatabaseError>() {
            Some(mysql) => MYSQL_NUMBERS.contains(&mysql.number()),
            None => answer.code().is_some_and(|code| CODES.contains(&&*code)),
        };
        if refused {
            *self.last_refusal.lock() = Some((Instant::now(), answer.message().into()));
        }
    }
}

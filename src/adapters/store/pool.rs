//! Pools of connections: their session settings, and dropping those that have gone silent.

use std::{sync::Arc, time::Duration};

use futures_util::future::BoxFuture;
use sea_orm::{
    ConnectOptions, Database, DatabaseConnection,
    sqlx::{
        self, Connection,
        pool::PoolOptions,
        sqlite::{SqliteJournalMode, SqliteSynchronous},
    },
};

use super::{DEADLINE, DbResult, health::WriteHealth};
use crate::adapters::metrics::METRICS;

/// A connection that has been idle this long is tested before use.
const IDLE: Duration = Duration::from_secs(2);
const TEST_DEADLINE: Duration = Duration::from_secs(1);

/// The server ends a transaction that a frozen node leaves open. Every query has an index, and
/// a plan made while a table was small must not scan it once it is large.
const POSTGRES_SESSION: &str = "
    SET idle_in_transaction_session_timeout = '2s';
    SET statement_timeout = '5s';
    SET enable_seqscan = off;
    SET enable_bitmapscan = off;
    SET jit = off";
/// MariaDB reads the first comment. MySQL reads the second, and ends any idle session.
const MYSQL_SESSION: &str = "
    SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET SESSION innodb_lock_wait_timeout = 4
        /*M!, idle_transaction_timeout = 2 */ /*!50700 , wait_timeout = 3 */";

/// One connection without the session settings, whose time-outs would cut a migration short.
pub async fn single(url: &str) -> DbResult<DatabaseConnection> {
    Database::connect(options(url, 1)).await
}

pub async fn open(url: &str, size: u32, health: &Arc<WriteHealth>) -> DbResult<DatabaseConnection> {
    let (mut options, for_postgres, for_mysql) =
        (options(url, size), health.clone(), health.clone());
    options.map_sqlx_postgres_pool_opts(move |pool| {
        guarded(pool, for_postgres.clone(), |session| Box::pin(session.ping())).after_connect(
            |session, _| {
                Box::pin(async { sqlx::raw_sql(POSTGRES_SESSION).execute(session).await.map(drop) })
            },
        )
    });
    options.map_sqlx_mysql_pool_opts(move |pool| {
        // The MySQL driver, cancelled in BEGIN, gives back a connection with a transaction open.
        let pool = guarded(pool, for_mysql.clone(), |session| {
            Box::pin(async { sqlx::raw_sql("ROLLBACK").execute(session).await.map(drop) })
        });
        pool.after_connect(|session, _| {
            Box::pin(async { sqlx::raw_sql(MYSQL_SESSION).execute(session).await.map(drop) })
        })
    });
    let mut pool = Database::connect(options).await?;
    pool.set_metric_callback(|_| METRICS.sql_statements.inc());
    Ok(pool)
}

fn options(url: &str, connections: u32) -> ConnectOptions {
    let mut options = ConnectOptions::new(url);
    options
        .max_connections(connections)
        .acquire_timeout(DEADLINE)
        .test_before_acquire(false)
        .sqlx_logging(false)
        .map_sqlx_sqlite_opts(|sqlite| {
            sqlite
                .create_if_missing(true)
                .journal_mode(SqliteJournalMode::Wal)
                .synchronous(SqliteSynchronous::Full)
        });
    options
}

type Test<C> = for<'a> fn(&'a mut C) -> BoxFuture<'a, sqlx::Result<()>>;

/// The pool tests each connection that comes back, but waits for the answer for ever. A silent
/// one would keep its slot, so it is tested under a deadline first.
fn guarded<D: sqlx::Database>(
    pool: PoolOptions<D>,
    health: Arc<WriteHealth>,
    test: Test<D::Connection>,
) -> PoolOptions<D> {
    pool.before_acquire(move |session, about| {
        Box::pin(async move {
            if about.idle_for > IDLE {
                in_time(test(session)).await?;
            }
            Ok(true)
        })
    })
    .after_release(move |session, _| {
        let keep = !health.last_heartbeat_failed();
        Box::pin(async move { in_time(test(session)).await.map(|()| keep) })
    })
}

async fn in_time(test: BoxFuture<'_, sqlx::Result<()>>) -> sqlx::Result<()> {
    let silent = |_| sqlx::Error::Io(std::io::ErrorKind::TimedOut.into());
    tokio::time::timeout(TEST_DEADLINE, test).await.map_err(silent)?
}

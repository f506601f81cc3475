//! Looks for server settings under which a crash or a failover loses commits.

use std::collections::BTreeMap;

use sea_orm::{ConnectionTrait, DatabaseConnection, DbBackend, Statement};

use super::DbResult;

/// A standby that is away leaves its slot. Without `pg_monitor`, a standby's `sync_state` is null.
const POSTGRES: &str = "
    SELECT name, setting FROM pg_settings
        WHERE name IN ('fsync', 'synchronous_commit', 'synchronous_standby_names')
    UNION ALL SELECT 'standbys', count(*)::text FROM pg_stat_replication
    UNION ALL SELECT 'async_standbys', count(*)::text FROM pg_stat_replication
        WHERE sync_state IN ('async', 'potential')
    UNION ALL SELECT 'slots', count(*)::text FROM pg_replication_slots
        WHERE slot_type = 'physical'";
const MYSQL: &str = "
    SHOW GLOBAL VARIABLES WHERE Variable_name IN (
        'innodb_flush_log_at_trx_commit', 'log_bin', 'sync_binlog',
        'rpl_semi_sync_master_enabled', 'rpl_semi_sync_source_enabled',
        'rpl_semi_sync_master_timeout', 'rpl_semi_sync_source_timeout',
        'rpl_semi_sync_master_wait_point', 'rpl_semi_sync_source_wait_point')";
/// After its time-out, a semi-synchronous source stops waiting for its replicas.
const LEAST_SEMI_SYNC_MS: u64 = 3_600_000;

const CRASH: &str = "commits are not durable, so a crash can forget purchases";
const FAILOVER: &str = "replication is asynchronous, so a failover can forget purchases";

type Settings = BTreeMap<String, String>;

pub async fn warnings(db: &DatabaseConnection) -> DbResult<Vec<String>> {
    let backend = db.get_database_backend();
    let (query, judge): (&str, fn(&Settings) -> Vec<String>) = match backend {
        DbBackend::Postgres => (POSTGRES, postgres),
        DbBackend::MySql => (MYSQL, mysql),
        // Each SQLite connection is opened with full syncing.
        _ => return Ok(Vec::new()),
    };
    let mut settings = Settings::new();
    for row in db.query_all_raw(Statement::from_string(backend, query)).await? {
        settings.insert(row.try_get_by_index(0)?, row.try_get_by_index(1)?);
    }
    Ok(judge(&settings))
}

fn postgres(settings: &Settings) -> Vec<String> {
    let is = |name: &str, value: &str| settings.get(name).is_some_and(|found| found == value);
    let replicated = !is("standbys", "0") || !is("slots", "0");
    let waits_for_none = is("synchronous_commit", "off") || is("synchronous_commit", "local");
    those_that_apply([
        (is("fsync", "off"), CRASH, "set fsync = on"),
        (is("synchronous_commit", "off"), CRASH, "set synchronous_commit = on"),
        (replicated && waits_for_none, FAILOVER, "set synchronous_commit = on"),
        (
            replicated && is("synchronous_standby_names", "") || !is("async_standbys", "0"),
            FAILOVER,
            "promote only a standby that synchronous_standby_names makes synchronous",
        ),
    ])
}

fn mysql(settings: &Settings) -> Vec<String> {
    let is = |name: &str, value: &str| settings.get(name).is_some_and(|found| found == value);
    let logged = is("log_bin", "ON");
    let semi_sync_setting = |name: &str| {
        let named = |role| settings.get(&format!("rpl_semi_sync_{role}_{name}"));
        named("source").or_else(|| named("master")).map_or("", String::as_str)
    };
    let semi_sync = semi_sync_setting("enabled") == "ON";
    let gives_up =
        semi_sync_setting("timeout").parse().is_ok_and(|ms: u64| ms < LEAST_SEMI_SYNC_MS);
    those_that_apply([
        (
            !is("innodb_flush_log_at_trx_commit", "1"),
            CRASH,
            "set innodb_flush_log_at_trx_commit = 1",
        ),
        (logged && !is("sync_binlog", "1"), CRASH, "set sync_binlog = 1"),
        (logged && !semi_sync, FAILOVER, "if there is a replica, make it semi-synchronous"),
        (
            semi_sync && semi_sync_setting("wait_point") != "AFTER_SYNC",
            FAILOVER,
            "set the semi-synchronous wait_point to AFTER_SYNC",
        ),
        (semi_sync && gives_up, FAILOVER, "set the semi-synchronous timeout to an hour or more"),
    ])
}

fn those_that_apply<const N: usize>(checks: [(bool, &str, &str); N]) -> Vec<String> {
    let found = checks.into_iter().filter(|(applies, ..)| *applies);
    found.map(|(_, risk, remedy)| format!("{risk}; {remedy}")).collect()
}

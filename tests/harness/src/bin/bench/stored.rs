//! Short cuts in PostgreSQL, past work that other parts measure.

use harness::{cluster::Cluster, servers::ask_postgres};

/// Ids are microseconds, and each copy of an order is an hour older than the last.
pub const HOUR: i64 = 3_600_000_000;

/// The search index follows behind intake, and would still be catching up during a measurement.
pub fn skip_backlogs(cluster: &Cluster) {
    // Without the lock, a page that is being indexed would set the position back.
    let done = "LOCK TABLE meta;
                INSERT INTO meta
                SELECT name, (SELECT max(id) FROM orders), ''
                FROM unnest(ARRAY['indexed', 'backfilled_with_sales']) AS name
                ON CONFLICT (name) DO UPDATE SET version = excluded.version";
    ask_postgres(&cluster.sql, done);
}

/// A table with the column `copy`, which counts down to 1.
pub fn copies(times: usize) -> String {
    format!("generate_series({}, 1, -1) AS copy", times - 1)
}

/// SQL that multiplies the rows of `orders`.
pub fn copy_orders(times: usize) -> String {
    format!(
        "INSERT INTO orders
         SELECT id - copy * {HOUR}, distributor, reference || convert_to('/' || copy, 'UTF8'),
             fingerprint, spec, passengers, state, version, progress, home, due_at, notes,
             created_at - copy * {HOUR} / 1000
         FROM {}, orders",
        copies(times)
    )
}

pub fn megabytes(cluster: &Cluster, table: &str) -> f64 {
    let size = ask_postgres(&cluster.sql, &format!("SELECT pg_total_relation_size('{table}')"));
    size.parse::<f64>().expect("a size") / 1e6
}

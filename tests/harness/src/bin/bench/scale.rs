//! Three nodes with four seasons' orders, and the space that those take.
//!
//! One order in `COPIES` is placed. SQL then copies those, each with its entries in the books.

use std::{thread, time::Instant};

use harness::{
    cluster::{Cluster, Plan},
    pause,
    servers::{ask_postgres, ask_redis},
};
use serde_json::json;

use crate::{
    PERIOD_MS, SHARDS,
    measure::{Stretch, quantiles, wait_for_copies},
    one_node_plan, report,
    stored::{self, HOUR},
    workload::{Workload, place, routes_for},
};

const COPIES: usize = 80;
const LONGEST_START_S: u64 = 900;

pub fn run(orders: usize, seconds: u64) {
    let mut cluster = Plan { nodes: 3, sim: &["--trains", "40"], ..one_node_plan() }.start();
    let (workload, placed) = (Workload::new(routes_for(orders / 4)), orders / COPIES);
    report("Workload", format!("{orders} orders on {} routes", workload.routes));
    cluster.nodes[0].admin.tune(json!({"paused": {"polling": true}}));
    place(&cluster.client(0), 0..placed, |number, rng| workload.order(number, rng));
    cluster.nodes.iter_mut().for_each(|node| _ = node.process.terminate());
    copy_orders(&cluster);

    let start = Instant::now();
    cluster.nodes.iter_mut().for_each(|node| node.process.restart());
    cluster.nodes.iter_mut().for_each(|node| node.ready());
    while sum(&cluster, "ready_shards") != SHARDS {
        assert!(start.elapsed().as_secs() < LONGEST_START_S, "the books did not load");
        pause(500);
    }
    report("Cold start of three nodes from SQL", format!("{:.0} s", start.elapsed().as_secs_f64()));
    cluster.settled();
    assert_eq!(sum(&cluster, "watching_orders"), orders as f64);
    wait_for_copies(&cluster);

    cluster.sim.faults("railway", json!({"churn": 0.05}));
    cluster.nodes[0].admin.tune(json!({"paused": {"polling": false}}));
    pause(PERIOD_MS as u64 * 3);
    let seats = if workload.routes < 100 { 10 } else { 50 };
    let busy = Stretch::of(&cluster, &workload, seconds, PERIOD_MS, seats);
    report("Polls", busy.polling());
    report("Reply to hold request", quantiles(&busy.hold_ms));
    let memory: Vec<f64> = cluster.nodes.iter().map(|node| node.process.memory()[0]).collect();
    report("Memory of each node", format!("{memory:.0?} MB"));

    let [rows, entries, travellers] =
        ["orders", "book_entries", "travellers"].map(|table| stored::megabytes(&cluster, table));
    report(
        "PostgreSQL, without the search index",
        format!(
            "{rows:.0} MB of orders, {entries:.0} MB of books; travellers would add {:.0} MB",
            travellers * COPIES as f64
        ),
    );
    let info = ask_redis(&cluster.redis, "INFO memory");
    let used = info.lines().find_map(|line| line.strip_prefix("used_memory:")?.parse::<f64>().ok());
    report("Redis", format!("{:.0} MB", used.expect("Redis names its memory") / 1e6));
}

fn sum(cluster: &Cluster, metric: &str) -> f64 {
    cluster.nodes.iter().map(|node| node.admin.metric(metric)).sum()
}

fn copy_orders(cluster: &Cluster) {
    stored::skip_backlogs(cluster);
    let entries = format!(
        "INSERT INTO book_entries
         SELECT order_id - copy * {HOUR}, shard,
             entry.version + ({COPIES} - copy) * shards.version, standing
         FROM {}, book_entries AS entry JOIN shards ON shards.id = entry.shard;
         UPDATE shards SET version = version * {COPIES}",
        stored::copies(COPIES)
    );
    thread::scope(|scope| {
        scope.spawn(|| ask_postgres(&cluster.sql, &entries));
        ask_postgres(&cluster.sql, &stored::copy_orders(COPIES));
    });
    for sql in ["VACUUM ANALYZE", "CHECKPOINT"] {
        ask_postgres(&cluster.sql, sql);
    }
    ask_redis(&cluster.redis, "FLUSHALL");
}

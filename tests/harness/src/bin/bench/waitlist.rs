//! Polls and holds beside a great many queued waitlist entries, each checked every half hour.

use std::time::Instant;

use harness::{
    cluster::{Cluster, Plan},
    now_ms, pause,
    servers::ask_postgres,
    wait_until,
};
use serde_json::json;

use crate::{
    PERIOD_MS, SHARDS,
    measure::{Stretch, quantiles},
    one_node_plan, report,
    stored::skip_backlogs,
    workload::{Workload, place, routes_for},
};

const CHECK_MS: i64 = 30 * 60_000;
const SUPPLIER: &str = "suppliers = [{ name = 'east', url = '$SIM/supplier', token = 'sim-token', \
                        waitlist = true, waitlist_check = '30m' }]";
/// Joining is over when no entry has been added for this long.
const QUIET_MS: u64 = 10_000;

/// The same node is measured first with its checks put off, and then with them spread evenly.
pub fn run(entries: usize, seconds: u64) {
    let entries = entries.max(400);
    let mut cluster = Plan { sim: &["--trains", "40"], ..one_node_plan() }.with(SUPPLIER).start();
    let workload = Workload::new(routes_for(entries));
    let start = Instant::now();
    // Polls are few while the entries are made, so that this takes less long.
    cluster.nodes[0].admin.tune(json!({"period_ms": (workload.routes as i64 * 6).max(PERIOD_MS)}));
    // A few orders have no train that suits them.
    place(&cluster.client(0), 0..entries + entries / 20, |number, rng| {
        workload.order(number, rng).replacen('{', r#"{"waitlist":true,"#, 1)
    });
    skip_backlogs(&cluster);
    let queued = all_queued(&cluster);
    let took = start.elapsed().as_secs_f64() - QUIET_MS as f64 / 1000.0;
    report(&format!("Placing orders and queueing {queued} entries"), format!("{took:.0} s"));
    assert!(queued >= entries as u64, "only {queued} orders have joined");

    cluster.nodes[0].admin.tune(json!({"period_ms": PERIOD_MS}));
    cluster.sim.faults("railway", json!({"churn": 0.05}));
    cluster.nodes[0].process.terminate();
    // They are spread as after a day of joining, and begin once the first measurement is over.
    let settle_ms = seconds * 500 + 2 * PERIOD_MS as u64;
    let margin_ms = 20_000 + entries as i64 / 10;
    let checks_from = now_ms() + margin_ms + (settle_ms + seconds * 1000) as i64;
    let spread = format!("UPDATE follow_ups SET due_at = {checks_from} + random() * {CHECK_MS}");
    for sql in [&spread, "VACUUM follow_ups", "CHECKPOINT"] {
        ask_postgres(&cluster.sql, sql);
    }
    cluster.nodes[0].restart();
    wait_until("every shard", || cluster.nodes[0].admin.metric("ready_shards") == SHARDS);
    pause(settle_ms);
    measure(&cluster, &workload, &format!("{queued} entries, none due"), seconds);
    assert!(now_ms() < checks_from, "the checks began during the first measurement");
    pause((checks_from - now_ms()) as u64 + 2000);
    measure(&cluster, &workload, &format!("{queued} entries, each checked every 30 min"), seconds);
    assert_eq!(cluster.nodes[0].admin.metric("actor_restarts_total"), 0.0);
}

fn count(cluster: &Cluster, what: &str) -> u64 {
    cluster.sim.api.get("/sim/waitlists/count")[what].as_u64().expect("a count")
}

fn all_queued(cluster: &Cluster) -> u64 {
    let mut before = 0;
    loop {
        pause(QUIET_MS);
        let queued = count(cluster, "queued");
        eprintln!("  queued {queued}");
        if queued == std::mem::replace(&mut before, queued) {
            return queued;
        }
    }
}

fn measure(cluster: &Cluster, workload: &Workload, name: &str, seconds: u64) {
    let calls = count(cluster, "calls");
    let busy = Stretch::of(
        cluster,
        workload,
        seconds,
        PERIOD_MS,
        if workload.routes < 100 { 10 } else { 50 },
    );
    let calls = (count(cluster, "calls") - calls) / seconds;
    let [memory, _] = cluster.nodes[0].process.memory();
    let holds = quantiles(&busy.hold_ms);
    report(
        name,
        format!(
            "{calls} calls/s about entries; {}; {memory:.0} MB; reply to hold {holds}",
            busy.polling()
        ),
    );
}

//! What split parties, longer rides and transfers cost, when one order in five has them.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use harness::{
    cluster::{Cluster, Plan},
    history::judge,
    pause, wait_until,
};

use crate::{
    PERIOD_MS, SHARDS,
    measure::{Stretch, quantiles},
    one_node_plan, report,
    stored::skip_backlogs,
    workload::{Workload, place, routes_for},
};

/// Orders' fallback routes are stored in the background. This is ample for a million.
const LONGEST_SURVEY: Duration = Duration::from_secs(900);

/// Given the binary of an earlier release, it first compares the two on plain orders.
pub fn run(orders: usize, seconds: u64, before: Option<PathBuf>) {
    let orders = orders.max(2000);
    if before.is_some() {
        measure("Before, no options", orders, seconds, before, false);
        measure("No options", orders, seconds, None, false);
    }
    measure("One in five with options", orders, seconds, None, true);
}

fn measure(name: &str, orders: usize, seconds: u64, release: Option<PathBuf>, has_options: bool) {
    let mut cluster = Plan { sim: &["--trains", "40"], release, ..one_node_plan() }.start();
    let workload = Workload::new(routes_for(orders));
    cluster.sim.faults("railway", serde_json::json!({"churn": 0.05}));
    let start = Instant::now();
    place(&cluster.client(0), 0..orders, |number, rng| match number % 5 {
        0 if has_options && number >= workload.routes => workload.order_with_option(number, rng),
        _ => workload.order(number, rng),
    });
    skip_backlogs(&cluster);
    let placed = start.elapsed().as_secs_f64();
    surveyed(&cluster);
    let settled = start.elapsed().as_secs_f64();

    // A restart sheds the memory that intake has used.
    cluster.nodes[0].process.terminate();
    cluster.nodes[0].restart();
    wait_until("every shard", || cluster.nodes[0].admin.metric("ready_shards") == SHARDS);
    pause(seconds * 500 + 2 * PERIOD_MS as u64);
    let seats_a_second = (orders / 10_000).clamp(1, 5) * 10;
    let busy = Stretch::of(&cluster, &workload, seconds, PERIOD_MS, seats_a_second);
    let [memory, _] = cluster.nodes[0].process.memory();
    report(
        &format!("{name}, at {orders} orders"),
        format!(
            "placed in {placed:.0} s, at rest after {settled:.0} s; {}; {memory:.0} MB; reply to hold {}",
            busy.polling(),
            quantiles(&busy.plan_ms)
        ),
    );
    assert_eq!(judge(&[], &[], &cluster.sim.ledger()).duplicate_holds, [""; 0]);
    assert_eq!(cluster.nodes[0].admin.metric("actor_restarts_total"), 0.0);
}

/// Waits until SQL is nearly idle.
fn surveyed(cluster: &Cluster) {
    const LOOK_S: u64 = 10;
    let statements = || cluster.nodes[0].admin.metric("sql_statements_total");
    let start = Instant::now();
    loop {
        let before = statements();
        pause(LOOK_S * 1000);
        if statements() - before < 30.0 * LOOK_S as f64 {
            return;
        }
        assert!(start.elapsed() < LONGEST_SURVEY, "SQL does not come to rest");
    }
}

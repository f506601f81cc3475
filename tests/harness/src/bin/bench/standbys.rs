//! Three nodes with many orders: what they cost, what the death of one costs, and how evenly they
//! and a larger cluster are loaded.

use std::{collections::HashMap, time::Instant};

use harness::{
    cluster::{Cluster, Plan, owners},
    items, now_ms, pause,
};
use serde_json::{Value, json};

use crate::{
    PERIOD_MS, SHARDS,
    measure::Stretch,
    one_node_plan, report,
    stored::skip_backlogs,
    workload::{Workload, place, routes_for},
};

/// Shards are swapped above this many routes, after five minutes.
const LEAST_ROUTES_TO_SWAP: usize = 1000;
const SWAPPED_AFTER_MS: u64 = 320_000;

pub fn run(orders: usize, most_nodes: usize, seconds: u64) {
    let mut cluster = Plan { nodes: 3, sim: &["--trains", "40"], ..one_node_plan() }.start();
    let workload = Workload::new(routes_for(orders));
    report("Workload", format!("{orders} orders on {} routes", workload.routes));
    let idle = Stretch::of(&cluster, &workload, seconds / 2, PERIOD_MS, 0).cpu_cores;
    report("3 nodes with no orders", format!("{:.3} cores", idle.iter().sum::<f64>()));

    cluster.sim.faults("railway", json!({"churn": 0.05}));
    place(&cluster.client(0), 0..orders, |number, rng| workload.order(number, rng));
    skip_backlogs(&cluster);
    // By then each book has its copy in Redis.
    pause(seconds * 750);
    let stretch = Stretch::of(&cluster, &workload, seconds, PERIOD_MS, 10);
    report(
        &format!("3 nodes, at {orders} orders"),
        format!(
            "{}; {:.3} cores, {:.0} MB",
            stretch.polling(),
            stretch.cpu_cores.iter().sum::<f64>(),
            memories(&cluster).iter().sum::<f64>()
        ),
    );
    report("Busiest of 3 nodes against the mean", busiest(&cluster));

    for node in 0..3 {
        let has_etcd = node < 2;
        let what =
            format!("One of them killed, with etcd {}", if has_etcd { "up" } else { "down" });
        report(&what, kill(&mut cluster, node, has_etcd));
        pause(seconds * 500);
    }
    balance(&mut cluster, most_nodes, workload.routes);
}

fn kill(cluster: &mut Cluster, node: usize, has_etcd: bool) -> String {
    if !has_etcd {
        cluster.etcd.kill();
        pause(3000);
    }
    let (start, from) = (Instant::now(), now_ms());
    cluster.nodes[node].process.kill();
    let survivors = [1, 2].map(|after| &cluster.nodes[(node + after) % 3].admin);
    while survivors.iter().map(|admin| admin.metric("ready_shards")).sum::<f64>() < SHARDS {
        assert!(start.elapsed().as_secs() < 90, "the shards did not move");
        pause(50);
    }
    let seconds = start.elapsed().as_secs_f64();
    pause(PERIOD_MS as u64 * 2);
    let mut last = HashMap::new();
    let log = cluster.sim.requests(from - 2 * PERIOD_MS).into_iter();
    let gap = log.filter_map(|one| Some(one.at - last.insert(one.route, one.at)?)).max();
    if !has_etcd {
        cluster.etcd.restart();
    }
    cluster.nodes[node].restart();
    cluster.settled();
    format!("full matching after {seconds:.1} s; worst poll gap {} ms", gap.unwrap_or_default())
}

fn balance(cluster: &mut Cluster, nodes: usize, routes: usize) {
    for id in ('d'..).take(nodes - 3) {
        cluster.add(&id.to_string(), "");
    }
    cluster.settled();
    // Each then holds only the memory of its own shards.
    for node in 0..3 {
        cluster.nodes[node].process.terminate();
        cluster.nodes[node].restart();
        cluster.settled();
    }
    pause(PERIOD_MS as u64 * 2);
    report(&format!("Busiest of {nodes} nodes against the mean"), busiest(cluster));
    if routes > LEAST_ROUTES_TO_SWAP {
        let before = owners(&view(cluster));
        pause(SWAPPED_AFTER_MS);
        cluster.settled();
        let after = owners(&view(cluster));
        let moved = before.iter().filter(|(shard, owner)| after[shard] != **owner).count();
        report(
            "The same, five minutes later",
            format!("{}; {moved} shards moved", busiest(cluster)),
        );
    }
}

fn view(cluster: &Cluster) -> Value {
    cluster.nodes[0].admin.get("/v1/admin/cluster")
}

fn memories(cluster: &Cluster) -> Vec<f64> {
    cluster.nodes.iter().map(|node| node.process.memory()[0]).collect()
}

/// With an ample budget, polls go by routes.
fn busiest(cluster: &Cluster) -> String {
    let view = view(cluster);
    let of = |field: &str| {
        items(&view["nodes"]).iter().filter_map(|node| node[field].as_f64()).collect()
    };
    let ratio = |loads: Vec<f64>| {
        loads.iter().copied().fold(0.0, f64::max) * loads.len() as f64 / loads.iter().sum::<f64>()
    };
    let [polls, orders, memory] = [of("routes"), of("orders"), memories(cluster)].map(ratio);
    format!("{polls:.2}× in polls, {orders:.2}× in orders, {memory:.2}× in memory")
}

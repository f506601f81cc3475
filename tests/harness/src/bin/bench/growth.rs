//! A cluster under order load grows by one node and shrinks by four, two of them killed at once.

use harness::{
    Load,
    cluster::{Cluster, Plan, owners},
    history::{Faults, worst_gap},
    now_ms,
};
use serde_json::Value;

use crate::{SHARDS, one_node_plan, report};

pub fn run(nodes: usize) {
    let mut cluster = Plan { nodes, ..one_node_plan() }.start();
    let load = Load::start(&cluster);
    load.keeps_ticketing(&cluster.sim);
    let change = |cluster: &mut Cluster, what: &str, act: fn(&mut Cluster)| {
        let (before, from) = (owners(&view(cluster)), now_ms());
        act(cluster);
        let after = owners(&view(cluster));
        load.keeps_ticketing(&cluster.sim);
        load.all_polled(&cluster.sim);
        let moved = before.iter().filter(|(shard, owner)| after[shard] != **owner).count();
        let gap = worst_gap(&cluster.sim.requests(from - 20_000), &load.routes, from, now_ms());
        let share = moved as f64 * 100.0 / SHARDS;
        report(
            &format!("{what}, leaving {} nodes", cluster.nodes.len()),
            format!("{moved} shards moved ({share:.1}%); worst poll gap {gap} ms"),
        );
    };
    change(&mut cluster, "One node joins", |cluster| cluster.add("z", ""));
    change(&mut cluster, "Two nodes stop", |cluster| {
        for mut node in cluster.nodes.split_off(cluster.nodes.len() - 2) {
            assert!(node.process.terminate().success());
        }
    });
    change(&mut cluster, "Two nodes are killed at once", |cluster| {
        cluster.nodes.truncate(cluster.nodes.len() - 2);
    });
    let (orders, faults) = load.finish(&cluster.sim, &cluster.nodes[0].admin);
    assert_eq!(faults, Faults::default());
    report("Orders placed meanwhile", format!("{orders}, each with exactly one ticket"));
}

fn view(cluster: &Cluster) -> Value {
    cluster.settled_among(&Vec::from_iter(0..cluster.nodes.len()))
}

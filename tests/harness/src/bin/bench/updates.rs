//! How many of a cluster's seat updates reach each node, while nobody looks seats up.

use harness::{cluster::Plan, pause};
use serde_json::json;

use crate::{
    PERIOD_MS,
    measure::Stretch,
    one_node_plan, report,
    workload::{Workload, place},
};

pub fn run(routes: usize, nodes: usize, seconds: u64) {
    let cluster = Plan { nodes, sim: &["--trains", "40"], ..one_node_plan() }.start();
    let workload = Workload::new(routes);
    cluster.sim.faults("railway", json!({"churn": 0.05}));
    place(&cluster.client(0), 0..(routes * 10).max(2000), |number, rng| {
        workload.order(number, rng)
    });
    pause(PERIOD_MS as u64 * 2);

    let each = |metric: &str| cluster.nodes.iter().map(|node| node.admin.metric(metric)).collect();
    let read =
        || -> [Vec<f64>; 2] { ["seat_updates_sent_total", "seat_updates_heard_total"].map(each) };
    let [sent_before, heard_before] = read();
    let stretch = Stretch::of(&cluster, &workload, seconds, PERIOD_MS, 10);
    let [sent, heard] = read();
    let sent = sent.iter().sum::<f64>() - sent_before.iter().sum::<f64>();
    let heard = heard.iter().zip(heard_before).map(|(after, before)| after - before);
    assert!(sent > 0.0, "no seat update was sent");
    report(
        &format!("Seat updates that reach the busiest of {nodes} nodes, on {routes} routes"),
        format!(
            "{:.1}% of {:.0} a second; NATS {:.0} KB/s",
            heard.fold(0.0, f64::max) / sent * 100.0,
            sent / seconds as f64,
            stretch.bytes_a_second[0] / 1e3
        ),
    );
}

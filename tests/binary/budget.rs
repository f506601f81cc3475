//! One budget, one frequency and one pause for the whole cluster.

use std::collections::BTreeMap;

use harness::{
    city,
    cluster::{Cluster, Plan},
    day, now_ms, order, pause, wait_until,
};
use serde_json::json;

/// Route 0 gets `favourite` orders, and each other route one.
fn watch(cluster: &Cluster, routes: usize, favourite: usize) {
    let (date, pairs) = (day(3), (0..routes).chain(std::iter::repeat_n(0, favourite - 1)));
    let trip = |(n, pair): (usize, usize)| {
        order(&n.to_string(), &date, json!({"from": city(pair), "to": "上海"}))
    };
    cluster.client(0).place_all(pairs.enumerate().map(trip));
}

fn polls_by_route(cluster: &Cluster, since: i64) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    cluster
        .sim
        .requests(since)
        .into_iter()
        .for_each(|one| *counts.entry(one.route).or_default() += 1);
    counts
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn three_nodes_share_a_short_budget_by_demand_and_no_route_starves() {
    let cluster = Plan::default().with("railway.grab.rate = 20\npolling.period = '200ms'").start();
    let since = now_ms();
    watch(&cluster, 100, 100);
    wait_until("every route twice", || {
        polls_by_route(&cluster, since).values().filter(|n| **n > 1).count() == 100
    });
    let log = cluster.sim.requests(since);
    let within_10s =
        |start: i64| log.iter().filter(|one| (start..start + 10_000).contains(&one.at)).count();
    let most = log.iter().map(|one| within_10s(one.at)).max().unwrap();
    assert!(most <= 210, "{most} requests in 10 s");
    let counts = polls_by_route(&cluster, since);
    let (favourite, others) =
        (counts.values().next().unwrap(), counts.values().skip(1).max().unwrap());
    assert!(*favourite > others * 2, "{counts:?}");
    let frequency = cluster.nodes[1].admin.get("/v1/admin/frequency");
    assert_eq!(
        [&frequency["effective_period_ms"], &frequency["required_rate"]],
        [&json!(5000), &json!(500.0)]
    );
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn a_new_period_an_override_and_a_refusal_reach_every_node_without_etcd() {
    let mut cluster = Plan::default().with("polling.period = '10m'").start();
    watch(&cluster, 20, 1);
    cluster.etcd.kill();
    let slow = json!([{"from": city(0), "to": "上海虹桥", "period_ms": 600_000}]);
    let since = now_ms();
    cluster.nodes[2].admin.tune(json!({"period_ms": 300, "overrides": slow}));
    wait_until("the new period", || {
        polls_by_route(&cluster, since).values().filter(|n| **n > 4).count() == 19
    });
    assert!(
        cluster.sim.requests(since).iter().filter(|one| one.route.starts_with(&city(0))).count()
            <= 1
    );

    // One route is left, so one node alone is refused; then all routes are wanted again.
    let only = json!([{"from": city(1), "to": "上海", "period_ms": 300}]);
    cluster.nodes[0].admin.tune(json!({"period_ms": 600_000, "overrides": only}));
    pause(3000);
    cluster.sim.faults("railway", json!({"status": 429, "retry_after": 300}));
    let paused = |node: &harness::Node| {
        node.admin.get("/v1/admin/overview")["grab_paused_until"].is_string()
    };
    wait_until("every node to pause", || cluster.nodes.iter().all(paused));
    let since = now_ms();
    cluster.nodes[1].admin.tune(json!({"period_ms": 300}));
    pause(3000);
    assert_eq!(cluster.sim.requests(since).len(), 0);
}

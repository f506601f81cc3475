//! One budget, one frequency and one pause for the whole cluster.

use std::collections::BTreeMap;

use harness::{
    Alone, city,
    cluster::{Cluster, Plan},
    day, items, now_ms, order, pause, wait_until,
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

#[test]
fn a_short_budget_goes_where_wanted_seats_come_back_and_that_outlives_a_restart() {
    let mut rig = Alone::start("railway.grab.rate = 20\npolling.period = '100ms'");
    assert_eq!(rig.node.admin.get("/v1/admin/frequency")["required_rate"].to_string(), "0.0");
    let watch = |pair: usize| {
        let trip = json!({"from": city(pair), "to": "上海虹桥", "mode": "notify", "trains": []});
        rig.place(&pair.to_string(), trip)
    };
    let orders: Vec<String> = (0..20).map(watch).collect();
    let route = |rig: &Alone, pair: usize| {
        rig.client.get(&format!("/v1/orders/{}/explain", orders[pair]))["routes"][0].take()
    };
    let is_favoured = |rig: &Alone| {
        let [wanted, unwanted, quiet] =
            [0, 1, 2].map(|pair| route(rig, pair)["period_ms"].as_u64());
        wanted.is_some_and(|period| unwanted.min(quiet) > Some(period * 2))
    };
    wait_until("even polling", || route(&rig, 0)["period_message"]["code"] == "paced_by_demand");

    let mut trains = ["G1", "G3", "G5", "G7", "G9", "G11"].into_iter().cycle();
    wait_until("the first route to be favoured", || {
        let train = trains.next().unwrap();
        for (pair, class) in [(0, "second"), (1, "business")] {
            rig.sim.release_on(&rig.date, train, [&city(pair), "AOH"], class, 1);
        }
        is_favoured(&rig)
    });
    assert_eq!(route(&rig, 0)["period_message"]["code"], "paced_by_finds");

    wait_until("the checkpoint to show it", || {
        let listed = rig.node.admin.get("/v1/admin/routes");
        let period = |pair: usize| {
            let found = items(&listed["routes"]).iter().find(|one| one["from"] == city(pair));
            found.and_then(|one| one["period_ms"].as_u64())
        };
        period(0).is_some_and(|favoured| period(2) > Some(favoured * 5 / 2)) || {
            rig.sim.release_on(&rig.date, trains.next().unwrap(), [&city(0), "AOH"], "second", 1);
            false
        }
    });
    rig.node.restart();
    wait_until("the first route to be favoured again", || is_favoured(&rig));

    rig.node.configure("polling.learning = false");
    rig.node.restart();
    rig.sim.polls(60);
    assert_eq!(route(&rig, 0)["period_ms"], route(&rig, 2)["period_ms"]);
}

//! Seat look-ups.

use std::thread;

use harness::{
    Alone, Api, city, cluster::Plan, day, items, now_ms, order, text, wait_for, wait_until,
};
use serde_json::{Value, json};

fn seats(date: &str) -> String {
    format!("/v1/seats?from=VNP&to=AOH&date={date}")
}

/// Sends one look-up from each of many threads at once.
fn flood(calls: impl Iterator<Item = (Api, String)>) -> Vec<(u16, Value)> {
    let send =
        |(api, path): (Api, String)| thread::spawn(move || api.call("GET", &path, &Value::Null));
    calls.map(send).collect::<Vec<_>>().into_iter().map(|call| call.join().unwrap()).collect()
}

#[test]
fn a_look_up_shows_counts_and_fares_for_the_stations_or_their_cities() {
    let rig = Alone::start("");
    rig.release(30);
    let answer = rig.client.get(&seats(&rig.date));
    let g1 = &answer["trains"][0];
    assert_eq!((&answer["stale"], &g1["status"]), (&json!(false), &json!("on_sale")));
    assert_eq!(g1["seats"]["second"], json!({"count": 21, "more": true, "fare_fen": 66_100}));
    assert_eq!(
        (&g1["seats"]["first"]["count"], &g1["seats"]["hard_seat"]),
        (&json!(0), &Value::Null)
    );
    let whole = rig.client.get(&(seats(&rig.date) + "&same_city=true"));
    assert_eq!([&answer, &whole].map(|one| items(&one["trains"]).len()), [10, 14]);
    assert_eq!(rig.client.raw("GET", &seats(&day(30)), &[]).0, 422);
}

#[test]
fn a_failure_is_a_stale_answer_or_a_503_and_never_no_trains() {
    let rig = Alone::start("");
    let fresh = rig.client.get(&seats(&rig.date));
    let oversized = json!({"body": " ".repeat(3 << 20)});
    let zipped = json!({"body": oversized["body"], "gzip": true});
    for (fault, cause) in [(zipped, "limit"), (json!({"status": 502}), "502"), (oversized, "limit")]
    {
        rig.sim.faults("railway", fault);
        let stale = wait_for("staleness", || {
            rig.client.try_get(&seats(&rig.date)).filter(|one| one["stale"] == true)
        });
        assert_eq!(stale["trains"], fresh["trains"]);
        let (status, problem) = rig.client.call("GET", &seats(&day(6)), &Value::Null);
        assert!(status == 503 && text(&problem["detail"]).contains(cause), "{problem}");
    }
}

#[test]
fn a_flood_of_cold_look_ups_is_refused_and_takes_nothing_from_monitoring() {
    let rig = Alone::start("railway.query.rate = 2\nrailway.grab.rate = 4");
    rig.place("a", json!({}));
    rig.sim.polls(2);
    let (since, date) = (now_ms(), day(4));
    let cold = |n| (rig.client.clone(), format!("/v1/seats?from={}&to=AOH&date={date}", city(n)));
    let answers = flood((0..100).map(cold));
    let refused = answers
        .iter()
        .filter(|(status, body)| *status == 503 && text(&body["detail"]).contains("limit of 6"));
    assert!(refused.count() >= 50);
    let (log, seconds) = (rig.sim.requests(since), (now_ms() - since) as usize / 1000 + 1);
    let (lookups, polls): (Vec<_>, Vec<_>) = log.iter().partition(|one| one.route.ends_with(&date));
    assert!(
        lookups.len() <= 2 * seconds + 1 && polls.len() >= lookups.len(),
        "{} {}",
        lookups.len(),
        polls.len()
    );
    assert_ne!(lookups[0].session, polls[0].session);
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn a_watched_route_costs_no_request_on_any_node_and_a_cold_one_at_most_one_a_node() {
    let mut cluster = Plan { nodes: 2, ..Plan::default() }.with("polling.period = '3s'").start();
    cluster.add("c", "node.lookups_only = true");
    cluster.settled();
    assert_eq!(cluster.nodes[2].admin.metric("ready_shards"), 0.0);
    let (watched, cold) = (day(3), day(4));
    cluster.client(0).place(&order("a", &watched, json!({})));
    cluster.sim.polls(2);
    let asked = |cluster: &harness::cluster::Cluster| -> f64 {
        cluster
            .nodes
            .iter()
            .map(|node| node.admin.metric("cache_reads_total{cache=\"seats\",level=\"railway\""))
            .sum()
    };
    for call in 0..1000 {
        assert_eq!(cluster.client(call % 3).get(&seats(&watched))["stale"], false);
    }
    let sessions: std::collections::BTreeSet<u32> =
        cluster.sim.requests(0).iter().map(|one| one.session).collect();
    assert_eq!((asked(&cluster), sessions.len()), (0.0, 1));

    cluster.nats.process.kill();
    cluster.sim.release(&watched, "G1", "first", 4);
    wait_until("the change to come by Redis", || {
        cluster.client(2).get(&seats(&watched))["trains"][0]["seats"]["first"]["count"] == 4
    });
    assert_eq!(asked(&cluster), 0.0);

    cluster.sim.faults("railway", json!({"delay_ms": 500}));
    let answers = flood((0..100).map(|call| (cluster.client(call % 3), seats(&cold))));
    assert!(answers.iter().all(|(status, _)| *status == 200));
    assert!(cluster.sim.requests(0).iter().filter(|one| one.route.ends_with(&cold)).count() <= 3);
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn a_node_hears_a_routes_changes_only_once_it_is_asked_about_it_and_misses_nothing() {
    let mut cluster = Plan { nodes: 1, ..Plan::default() }.start();
    for id in ["b", "c"] {
        cluster.add(id, "node.lookups_only = true");
    }
    cluster.settled();
    let date = day(3);
    let id = cluster.client(0).place(&order("a", &date, json!({})));
    let heard = |node: usize| cluster.nodes[node].admin.metric("seat_updates_heard_total");
    cluster.sim.polls(2);
    for _ in 0..2 {
        cluster.sim.release(&date, "G1", "business", 1);
        cluster.sim.polls(3);
    }
    // The first snapshot, and the route's turn in ten minutes if that has come.
    assert!((1.0..=2.0).contains(&heard(1)), "{}", heard(1));

    let count =
        || cluster.client(1).get(&seats(&date))["trains"][0]["seats"]["business"]["count"].take();
    wait_until("the seats from Redis", || count() == 2);
    cluster.sim.release(&date, "G1", "business", 1);
    wait_until("the change from NATS", || count() == 3 && heard(1) > 2.0);
    assert!(heard(2) <= 2.0);

    cluster.client(2).post(&format!("/v1/orders/{id}/cancel"));
    let seen = cluster.client(2).get(&format!("/v1/orders/{id}/explain"))["seen"].take();
    assert_eq!(seen[0]["mismatch"], "class", "{seen}");
}

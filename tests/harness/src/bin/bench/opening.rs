//! A sale opening on one node: hundreds of seats behind 有, and a crowd of `notify` orders.

use std::collections::BTreeSet;

use harness::{
    city, cluster::Cluster, day, now_ms, order, pause, seats_between, text, wait_for, wait_until,
};
use serde_json::{Value, json};

use crate::{
    PERIOD_MS,
    measure::{hold_times, quantiles},
    one_node, report,
    workload::place,
};

const ROUTES: usize = 10;

/// Sizes are divided by `scale`.
pub fn run(scale: usize) {
    for pending_ms in [0, 10_000 / scale] {
        sale(500 / scale, pending_ms);
    }
    beside_notify_orders(20_000 / scale, 10_usize.div_ceil(scale));
}

fn sale(seats: usize, pending_ms: usize) {
    let (cluster, date) = (one_node(), day(3));
    cluster.sim.faults("supplier", json!({ "pending_ms": pending_ms }));
    let orders = (0..seats * 2).map(|n| order(&n.to_string(), &date, json!({})));
    let ids = cluster.client(0).place_all(orders);
    cluster.sim.polls(1);
    cluster.sim.release(&date, "G1", "second", seats);
    wait_until("every seat to be sold", || {
        cluster.nodes[0].admin.metric("tickets_total") == seats as f64
    });
    pause(PERIOD_MS as u64 + pending_ms as u64);

    let ledger = cluster.sim.ledger();
    let times = |field: &'static str| ledger.iter().filter_map(move |hold| hold[field].as_i64());
    let shown = times("shown_ms").min().expect("a hold");
    let sold = times("ticketed_ms").max().expect("a ticket");
    let winners = BTreeSet::from_iter(cluster.sim.orders_with("ticketed"));
    let oldest = ids[..seats].iter().filter(|id| winners.contains(*id)).count();
    report(
        &format!(
            "{seats} seats behind 有, {} orders, holds pending for {pending_ms} ms",
            ids.len()
        ),
        format!(
            "all ticketed {} ms after the poll; {oldest} to the oldest {seats}; {} refusals",
            sold - shown,
            cluster.sim.orders_with("refused").len()
        ),
    );
}

/// In each round, one reply on each route brings seats for all its watchers and for five buyers.
fn beside_notify_orders(watchers: usize, rounds: usize) {
    let (cluster, date) = (one_node(), day(3));
    let trip = |route: usize| json!({"from": city(route), "to": city(route + 1)});
    place(&cluster.client(0), 0..watchers, |number, _| {
        let mut watcher = order(&format!("watcher-{number}"), &date, trip(number % ROUTES));
        (watcher["mode"], watcher["passengers"]) = ("notify".into(), Value::Null);
        watcher["seats"] = 1.into();
        watcher.to_string()
    });
    let since = now_ms();
    for round in 0..rounds {
        let buyer = |n: usize| order(&format!("buyer-{round}-{n}"), &date, trip(n % ROUTES));
        let buyers = cluster.client(0).place_all((0..ROUTES * 5).map(buyer));
        // The watchers are told again only of seats that were seen to be gone.
        pause(PERIOD_MS as u64);
        let seats = |route: usize| seats_between(&city(route), &city(route + 1), &date, 5);
        cluster.sim.api.ok("POST", "/sim/seats", &Value::from_iter((0..ROUTES).map(seats)));
        buyers.iter().for_each(|id| drop(cluster.client(0).reaches(id, "ticketed")));
    }
    let sightings = wait_for("the watchers to be told", || {
        Some(sightings(&cluster)).filter(|count| *count >= watchers)
    });
    report(
        &format!("Reply to hold request, beside {watchers} notify orders on {ROUTES} routes"),
        format!("{}; {sightings} sightings told", quantiles(&hold_times(&cluster.sim, since))),
    );
}

fn sightings(cluster: &Cluster) -> usize {
    let (mut count, mut cursor) = (0, String::new());
    loop {
        let page = cluster.client(0).get(&format!("/v1/events?limit=1000&cursor={cursor}"));
        let events = harness::items(&page["events"]);
        if events.is_empty() {
            return count;
        }
        count += events.iter().filter(|event| event["type"] == "seats.found").count();
        cursor = text(&page["next_cursor"]).into();
    }
}

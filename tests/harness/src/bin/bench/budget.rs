//! Three nodes with far more routes than budget, on a cluster of their own.

use std::thread;

use harness::{
    Request, city,
    cluster::{Cluster, Plan},
    day, now_ms, order, pause, wait_for,
};
use serde_json::json;

use crate::report;

const RATE: usize = 50;
const ROUTES: usize = 400;

pub fn run(seconds: u64) {
    let settings = format!("cluster.shards =\nrailway.grab.rate = {RATE}\nrailway.query.rate = 6");
    let cluster = Plan { links: false, ..Plan::default() }.with(&settings).start();
    let trip = |n: usize| {
        order(
            &n.to_string(),
            &day(3 + n as i64 / 100),
            json!({"from": city(n % 100), "to": "上海"}),
        )
    };
    cluster.client(0).place_all((0..ROUTES).map(trip));
    pause(seconds * 300);
    let (from, span) = (now_ms(), seconds.max(20) * 500 + 1000);
    pause(span);
    let (flooded, mut answers) = (now_ms(), Vec::new());
    while now_ms() < flooded + span as i64 {
        answers.extend(flood(&cluster, answers.len()));
    }
    let mut polls = cluster.sim.requests(from);
    polls.retain(|request| !request.route.contains("-BJP-"));
    let mut routes: Vec<&str> = polls.iter().map(|request| &*request.route).collect();
    routes.sort();
    routes.dedup();
    report(
        &format!("3 nodes, {ROUTES} routes at 1 s, a rate of {RATE}"),
        format!("{}; {} routes polled", spent(&polls, from, flooded), routes.len()),
    );
    let mut refusals: Vec<i64> =
        answers.iter().filter(|one| one.0 == 503).map(|one| one.1).collect();
    refusals.sort();
    report(
        &format!("The same, under {} cold look-ups", answers.len()),
        format!(
            "{}; {} refused, in a median {} ms",
            spent(&polls, flooded, flooded + span as i64),
            refusals.len(),
            refusals[refusals.len() / 2]
        ),
    );
    report("A new period of 1 s is in force on 3 nodes", format!("after {} ms", retune(&cluster)));
}

/// The least and the most of the budget that any 10 s used.
fn spent(polls: &[Request], from: i64, to: i64) -> String {
    let within =
        |start: i64| polls.iter().filter(|one| (start..start + 10_000).contains(&one.at)).count();
    let shares: Vec<usize> =
        (from..to - 10_000).step_by(20).map(|at| within(at) * 10 / RATE).collect();
    let [least, most] = [shares.iter().min(), shares.iter().max()].map(|one| one.expect("10 s"));
    format!("{least}–{most}% of it in any 10 s")
}

/// The status and milliseconds of 60 look-ups at once.
fn flood(cluster: &Cluster, first: usize) -> Vec<(u16, i64)> {
    let ask = |n: usize| {
        let client = cluster.client(n % 3);
        let path = format!(
            "/v1/seats?from={}&to=BJP&date={}",
            city(n % 100),
            day(1 + n as i64 / 100 % 12)
        );
        thread::spawn(move || {
            let start = now_ms();
            (client.raw("GET", &path, &[]).0, now_ms() - start)
        })
    };
    let calls: Vec<_> = (first..first + 60).map(ask).collect();
    calls.into_iter().map(|call| call.join().expect("it ran")).collect()
}

/// Milliseconds from a change until the last of 30 routes has been polled under it.
fn retune(cluster: &Cluster) -> i64 {
    let admin = &cluster.nodes[0].admin;
    admin.tune(json!({"period_ms": 600_000}));
    pause(4000);
    let quick =
        |n: usize| json!({"from": city(n), "to": "上海", "date": day(3), "period_ms": 1000});
    let start = now_ms();
    admin.tune(json!({"overrides": (0..30).map(quick).collect::<Vec<_>>()}));
    // A route may be polled once from the old queue, and so counts only with a second poll.
    let first_of_two = |log: &[Request], n: usize| {
        let route = format!("{}-SHH-{}", city(n), day(3));
        let polls: Vec<&Request> = log.iter().filter(|request| request.route == route).collect();
        (polls.len() > 1).then(|| polls[0].at - start)
    };
    wait_for("every route to follow the new period", || {
        let log = cluster.sim.requests(start);
        (0..30).try_fold(0, |latest, n| Some(first_of_two(&log, n)?.max(latest)))
    })
}

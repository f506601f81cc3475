//! What it costs when a route, a proxy, an etcd member or a SQL connection is half dead.

use std::time::Instant;

use harness::{
    Link, Load, Signal, Sim, city,
    cluster::{Cluster, Plan},
    day, free_port, now_ms, order, pause,
};
use serde_json::json;

use crate::{SHARDS, report};

const ROUTES: usize = 100;
const FAILING: usize = 3;
const PERIOD_MS: u64 = 1000;

pub fn run(seconds: u64) {
    failing_routes_and_proxies(seconds);
    let mut cluster = Plan { etcd_members: 3, ..Plan::default() }
        .with("cluster.shards =\npolling.period =")
        .start();
    let load = Load::start(&cluster);
    failovers(&mut cluster, seconds as usize / 10);
    silent_sql(&cluster, &load);
}

fn failing_routes_and_proxies(seconds: u64) {
    let proxies = [Link::to(0), Link::to(0)];
    let mut urls = proxies.each_ref().map(Link::url).to_vec();
    urls.push(format!("http://127.0.0.1:{}", free_port()));
    let plan = Plan { nodes: 1, links: false, ..Plan::default() };
    let cluster = plan.with(&format!("railway.grab.proxies = {urls:?}")).start();
    proxies.iter().for_each(|proxy| proxy.point_at(cluster.sim.port));
    let trip = |n: usize| order(&n.to_string(), &day(3), json!({"from": city(n)}));
    cluster.client(0).place_all((0..ROUTES).map(trip));
    cluster.sim.polls(ROUTES * 2);

    let share = || share_of_polls(&cluster.sim, seconds / 2);
    report("Polls made, with one proxy of three refusing connections", share());
    cluster.sim.faults("railway", json!({"html_from": Vec::from_iter((0..FAILING).map(city))}));
    report(&format!("The same, from when {FAILING} other routes get the error page"), share());
    cluster.sim.faults("railway", json!({}));
    proxies[0].cut();
    report("The same, from when a second proxy falls silent", share());
    report("The same, while it stays silent", share());
}

/// Of the routes that never fail.
fn share_of_polls(sim: &Sim, seconds: u64) -> String {
    let from = now_ms();
    pause(seconds * 1000 + 100);
    let failing: Vec<String> = (0..FAILING).map(city).collect();
    let mut polls = sim.requests(from);
    polls.retain(|poll| poll.at < from + seconds as i64 * 1000);
    polls.retain(|poll| !failing.iter().any(|city| poll.route.starts_with(city)));
    let due = (ROUTES - FAILING) as u64 * seconds * 1000 / PERIOD_MS;
    format!("{:.1}% of those due in {seconds} s", polls.len() as f64 * 100.0 / due as f64)
}

/// The member that is struck is etcd's leader.
fn failovers(cluster: &mut Cluster, times: usize) {
    let cases = [("up", None), ("dead", Some(Signal::SIGKILL)), ("frozen", Some(Signal::SIGSTOP))];
    for (state, signal) in cases {
        let member = cluster.etcd.leader();
        if let Some(signal) = signal {
            cluster.etcd.members[member].process.signal(signal);
            pause(8000);
        }
        let seconds: Vec<f64> = (0..times).map(|_| failover(cluster)).collect();
        report(
            &format!("Leader of 3 nodes killed, with one etcd member of three {state}"),
            format!("full matching after {seconds:.1?} s"),
        );
        if signal.is_some() {
            cluster.etcd.members[member].restart();
        }
    }
}

fn failover(cluster: &mut Cluster) -> f64 {
    let (leader, start) = (cluster.settled(), Instant::now());
    cluster.nodes[leader].process.kill();
    let survivors = [1, 2].map(|after| &cluster.nodes[(leader + after) % 3].admin);
    while survivors.iter().map(|admin| admin.metric("ready_shards")).sum::<f64>() < SHARDS {
        assert!(start.elapsed().as_secs() < 90, "the shards did not move");
        pause(50);
    }
    let seconds = start.elapsed().as_secs_f64();
    cluster.nodes[leader].restart();
    cluster.settled();
    seconds
}

fn silent_sql(cluster: &Cluster, load: &Load) {
    load.keeps_ticketing(&cluster.sim);
    let from = now_ms();
    cluster.links.values().for_each(|links| links.sql.silence_open_connections());
    load.keeps_ticketing(&cluster.sim);
    let service = load.service_since(&cluster.sim, from);
    report(
        "Every SQL connection of 3 nodes goes silent",
        format!(
            "no ticket for {} ms; the longest wait for one {} ms",
            service.worst_lull, service.worst_wait
        ),
    );
}

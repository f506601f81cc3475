//! What a poll costs beside the least that any client must do: plain, and over TLS with gzip.

use std::{process::Command, time::Instant};

use harness::{
    cluster::{Cluster, Plan},
    pause, servers, wait_until,
};
use serde_json::json;

use crate::{
    PERIOD_MS, SHARDS,
    measure::wrk,
    one_node_plan, report,
    stored::skip_backlogs,
    workload::{Workload, place},
};

const COOKIE: &str = "Cookie: JSESSIONID=0";

pub fn run(routes: usize, seconds: u64) {
    let mut cluster = Plan { sim: &["--trains", "40"], ..one_node_plan() }.start();
    let workload = Workload::new(routes);
    pause_polling(&cluster, true);
    place(&cluster.client(0), 0..routes * 2, |number, rng| workload.order(number, rng));
    skip_backlogs(&cluster);

    cluster.sim.faults("railway", json!({"churn": 0.05}));
    let (rate, cpu) = cost_of_a_poll(&cluster, seconds);
    let [_, least, size] = wrk(&cluster.sim.url(&workload.query(0)), COOKIE, seconds / 8);
    report(
        &format!("A plain poll of {size:.0} KB, at {rate:.0} a second"),
        format!("{cpu:.0} µs, which is {:.1}× wrk's {least:.1} µs", cpu / least),
    );
    let [memory, _] = cluster.nodes[0].process.memory();
    report(&format!("Memory for {routes} routes"), format!("{memory:.0} MB"));

    // One query in twenty gets past the front's cache, and each of those has changed.
    cluster.sim.faults("railway", json!({"churn": 1.0, "gzip": true}));
    let (front, authority) = servers::tls_front(cluster.sim.port);
    let base = format!("https://127.0.0.1:{}", front.port);
    cluster.nodes[0].configure(&format!("railway.url = '{base}'"));
    cluster.nodes[0].restart_trusting(&authority);
    let node = &cluster.nodes[0].admin;
    wait_until("every shard", || node.metric("ready_shards") == SHARDS);
    node.tune(json!({"period_ms": PERIOD_MS * 5, "paused": {"polling": false}}));
    wait_until("the front's cache to fill", || polls(&cluster) >= routes as f64);
    node.tune(json!({"period_ms": PERIOD_MS}));
    let (rate, cpu) = cost_of_a_poll(&cluster, seconds);
    let url = format!("{base}{}", workload.query(0));
    let [_, fetching, size] = wrk(&url, COOKIE, seconds / 8);
    let unzipping = gunzip_micros(&cluster.sim.url(&workload.query(0)));
    report(
        &format!("A poll of {size:.0} KB over TLS with gzip, at {rate:.0} a second"),
        format!(
            "{cpu:.0} µs, which is {:.1}× wrk's {fetching:.1} µs and libdeflate's {unzipping:.1} µs",
            cpu / (fetching + unzipping)
        ),
    );
}

fn pause_polling(cluster: &Cluster, is_paused: bool) {
    cluster.nodes[0].admin.tune(json!({"paused": {"polling": is_paused}}));
}

fn polls(cluster: &Cluster) -> f64 {
    cluster.nodes[0].admin.metric("polls_total{outcome=\"ok\"")
}

/// Good polls a second, and the node's microseconds for each. It leaves polling paused.
fn cost_of_a_poll(cluster: &Cluster, seconds: u64) -> (f64, f64) {
    pause_polling(cluster, false);
    pause(seconds * 400);
    let read = || (polls(cluster), cluster.nodes[0].process.cpu(), Instant::now());
    let (before, cpu_before, start) = read();
    pause(seconds * 500);
    let (after, cpu_after, end) = read();
    pause_polling(cluster, true);
    assert!(after > before, "nothing was polled");
    let made = after - before;
    (made / (end - start).as_secs_f64(), (cpu_after - cpu_before).as_secs_f64() * 1e6 / made)
}

/// The mean over many replies, so that the processor cannot learn one by heart.
fn gunzip_micros(url: &str) -> f64 {
    let fetch = |_| {
        let mut curl = Command::new("curl");
        curl.args(["--silent", "--fail", "--noproxy", "*", "-H", COOKIE, url]);
        curl.output().expect("curl runs").stdout
    };
    let replies: Vec<Vec<u8>> = (0..50).map(fetch).collect();
    let (mut gunzip, mut contents) = (libdeflater::Decompressor::new(), vec![0; 1 << 20]);
    let start = Instant::now();
    for reply in replies.iter().cycle().take(10_000) {
        gunzip.gzip_decompress(reply, &mut contents).expect("a gzipped reply");
    }
    start.elapsed().as_secs_f64() * 1e6 / 10_000.0
}

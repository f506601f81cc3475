//! Measurements: by the simulator's clock, the kernel's accounts and `wrk`.

use std::{collections::HashMap, process::Command, time::Instant};

use harness::{Process, Sim, cluster::Cluster, now_ms, pause, servers};
use rand::{SeedableRng, rngs::SmallRng};
use serde_json::Value;

use crate::workload::Workload;

/// What happened in one stretch of time.
pub struct Stretch {
    pub polls_a_second: f64,
    pub orders_covered_a_second: f64,
    /// The share of due polls that were made before the next was due.
    pub on_time: f64,
    /// For each node.
    pub cpu_cores: Vec<f64>,
    pub sql_a_second: f64,
    /// From the reply that first showed a seat to its hold request, sorted.
    pub hold_ms: Vec<i64>,
    pub plan_ms: Vec<i64>,
    /// NATS, then Redis.
    pub bytes_a_second: [f64; 2],
}

impl Stretch {
    /// Releases `seats` wanted seats each second meanwhile.
    pub fn of(
        cluster: &Cluster,
        workload: &Workload,
        seconds: u64,
        period_ms: i64,
        seats: usize,
    ) -> Self {
        let sum =
            |name: &str| cluster.nodes.iter().map(|node| node.admin.metric(name)).sum::<f64>();
        let counters = || {
            let [nats, redis] = servers::traffic(cluster.nats_monitor, &cluster.redis);
            let cpu = cluster.nodes.iter().map(|node| node.process.cpu().as_secs_f64());
            let all = [sum("orders_covered_total"), sum("sql_statements_total"), nats, redis];
            all.into_iter().chain(cpu).collect::<Vec<f64>>()
        };
        let (before, from) = (counters(), now_ms());
        let mut rng = SmallRng::seed_from_u64(from as u64);
        for tenth in 1..=seconds as i64 * 10 {
            let offers = Value::from_iter((0..seats / 10).map(|_| workload.wanted_seat(&mut rng)));
            cluster.sim.api.ok("POST", "/sim/seats", &offers);
            pause((from + tenth * 100 - now_ms()).max(0) as u64);
        }
        let (after, to) = (counters(), now_ms());
        let elapsed = (to - from) as f64 / 1000.0;
        let rates: Vec<f64> =
            after.iter().zip(before).map(|(after, before)| (after - before) / elapsed).collect();
        let (made, missed) = punctuality(&cluster.sim, workload.routes, from..to, period_ms);
        Self {
            polls_a_second: made / elapsed,
            orders_covered_a_second: rates[0],
            on_time: made / (made + missed),
            cpu_cores: rates[4..].to_vec(),
            sql_a_second: rates[1],
            hold_ms: hold_times(&cluster.sim, from),
            plan_ms: plan_times(&cluster.sim, from),
            bytes_a_second: [rates[2], rates[3]],
        }
    }

    /// Of all nodes, in microseconds.
    pub fn cpu_a_poll(&self) -> f64 {
        self.cpu_cores.iter().sum::<f64>() * 1e6 / self.polls_a_second
    }

    pub fn polling(&self) -> String {
        let (rate, share, cpu) = (self.polls_a_second, self.on_time * 100.0, self.cpu_a_poll());
        format!("{rate:.0} polls/s, {share:.2}% within their period, {cpu:.0} µs of CPU each")
    }
}

/// Polls made in `window`, and due polls never made. A route is due once a period, so a silence
/// of two periods has missed one.
fn punctuality(
    sim: &Sim,
    routes: usize,
    window: std::ops::Range<i64>,
    period_ms: i64,
) -> (f64, f64) {
    let mut last: HashMap<String, i64> = HashMap::new();
    let (mut made, mut missed) = (0, 0);
    let skipped = |gap: i64| ((gap + period_ms / 2) / period_ms - 1).max(0);
    let earliest = window.start - period_ms * 3 / 2;
    for request in sim.requests(earliest).into_iter().filter(|one| one.at < window.end) {
        let before = last.insert(request.route, request.at).unwrap_or(earliest);
        if request.at >= window.start {
            (made, missed) = (made + 1, missed + skipped(request.at - before));
        }
    }
    let silent = std::iter::repeat_n(earliest, routes.saturating_sub(last.len()));
    missed += last
        .into_values()
        .chain(silent)
        .map(|at| ((window.end - at) / period_ms - 1).max(0))
        .sum::<i64>();
    (f64::from(made), missed as f64)
}

/// From the reply that first showed a hold's seat, if that was after `since`, to its request.
fn delay(hold: &Value, since: i64) -> Option<i64> {
    Some(hold["asked_ms"].as_i64()? - hold["shown_ms"].as_i64().filter(|shown| *shown >= since)?)
}

pub fn hold_times(sim: &Sim, since: i64) -> Vec<i64> {
    let mut times: Vec<i64> = sim.ledger().iter().filter_map(|hold| delay(hold, since)).collect();
    times.sort();
    times
}

/// One for each order. A plan can be claimed only once its last seat shows, so that seat's delay,
/// the least, is the plan's.
fn plan_times(sim: &Sim, since: i64) -> Vec<i64> {
    let mut by_order: HashMap<String, i64> = HashMap::new();
    for hold in sim.ledger() {
        let Some(delay) = delay(&hold, since) else { continue };
        let least = by_order.entry(hold["request"]["order_id"].to_string()).or_insert(delay);
        *least = delay.min(*least);
    }
    let mut times: Vec<i64> = by_order.into_values().collect();
    times.sort();
    times
}

pub fn quantiles(sorted: &[i64]) -> String {
    assert!(!sorted.is_empty(), "seats were released, and no hold followed");
    let [median, tail] = [50, 99].map(|percent| sorted[(sorted.len() - 1) * percent / 100]);
    format!("p50 {median} ms, p99 {tail} ms, of {} holds", sorted.len())
}

/// Waits until no more books are being copied to Redis.
pub fn wait_for_copies(cluster: &Cluster) {
    let books = || servers::ask_redis(&cluster.redis, "KEYS *:book:*");
    let mut before = String::new();
    while std::mem::replace(&mut before, books()) != before {
        pause(3000);
    }
}

/// Requests a second, wrk's own CPU for each in microseconds, and the kilobytes of each.
pub fn wrk(url: &str, header: &str, seconds: u64) -> [f64; 3] {
    let (cpu, start) = (Process::reaped_cpu(), Instant::now());
    let mut command = Command::new("wrk");
    let report =
        servers::run(command.args(["-t1", "-c32", &format!("-d{seconds}s"), "-H", header, url]));
    assert!(!report.contains("Non-2xx") && !report.contains(" 0 requests in "), "{report}");
    let line = report.lines().find(|line| line.contains(" requests in ")).expect("wrk's total");
    let words: Vec<&str> = line.split_whitespace().collect();
    let (amount, unit) = words[4].split_at(words[4].len() - 2);
    let [requests, amount] =
        [words[0], amount].map(|number| number.parse::<f64>().expect("a number"));
    let power =
        ["KB", "MB", "GB"].iter().position(|known| *known == unit).expect("a unit") as i32 + 1;
    let cpu = (Process::reaped_cpu() - cpu).as_secs_f64();
    [
        requests / start.elapsed().as_secs_f64(),
        cpu * 1e6 / requests,
        amount * 1024f64.powi(power) / 1e3 / requests,
    ]
}

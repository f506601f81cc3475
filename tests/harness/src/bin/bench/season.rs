//! One node under a Spring Festival's orders.

use std::time::Instant;

use harness::{
    ADMIN_KEY, Api,
    cluster::{Cluster, Plan},
    history::judge,
    now_ms, order, pause, servers, wait_until,
};
use serde_json::{Value, json};

use crate::{
    PERIOD_MS, SHARDS,
    measure::{Stretch, quantiles, wait_for_copies, wrk},
    one_node_plan, report,
    stored::skip_backlogs,
    workload::{Workload, place, routes_for},
};

pub struct Bench {
    pub cluster: Cluster,
    pub workload: Workload,
    pub placed: usize,
    pub seconds: u64,
    pub seats_a_second: usize,
}

pub fn run(orders: usize, seconds: u64) {
    let plan = Plan { sim: &["--trains", "40"], ..one_node_plan() };
    let workload = Workload::new(routes_for(orders));
    // A small run gets fewer seats, or no order would be left waiting by its end.
    let seats_a_second = (orders / 10_000).clamp(1, 5) * 10;
    let mut bench = Bench { cluster: plan.start(), workload, placed: 0, seconds, seats_a_second };
    report("Workload", format!("{orders} orders on {} routes", bench.workload.routes));
    bench.railway(json!({}));
    bench.look_ups();
    bench.grow(orders / 10, true);
    bench.restart();
    bench.steady();
    bench.grow(orders / 5, false);
    bench.nodes();
    bench.grow(orders, true);
    bench.cold_starts();
    bench.steady();
    bench.queries();
    bench.hard_railways();
    bench.hot_route(orders / 50);
    bench.burst((orders / 500).max(160));
    bench.overload();
    let faults = judge(&[], &[], &bench.cluster.sim.ledger());
    assert_eq!(faults.duplicate_holds, [""; 0]);
    assert_eq!(bench.admin().metric("actor_restarts_total"), 0.0);
}

impl Bench {
    pub fn admin(&self) -> &Api {
        &self.cluster.nodes[0].admin
    }

    pub fn railway(&self, mut faults: Value) {
        faults["churn"] = 0.05.into();
        self.cluster.sim.faults("railway", faults);
    }

    pub fn stretch(&self, seconds: u64, seats: usize) -> Stretch {
        Stretch::of(&self.cluster, &self.workload, seconds.max(10), PERIOD_MS, seats)
    }

    /// Lets every route be polled, and the last seats be taken.
    pub fn rest(&self) {
        pause(PERIOD_MS as u64 * 8 / 5);
    }

    fn look_ups(&self) {
        let (from, to, date) = self.workload.route(0);
        let url = format!("{}/v1/seats?from={from}&to={to}&date={date}", self.admin().url);
        let [rate, _, size] =
            wrk(&url, &format!("Authorization: Bearer {ADMIN_KEY}"), self.seconds / 8);
        report("Cached look-ups", format!("{rate:.0} a second, of {size:.0} KB"));
    }

    fn grow(&mut self, orders: usize, paused: bool) {
        self.admin().tune(json!({"paused": {"polling": paused}}));
        let start = Instant::now();
        place(&self.cluster.client(0), self.placed..orders, |number, rng| {
            self.workload.order(number, rng)
        });
        let rate = (orders - self.placed) as f64 / start.elapsed().as_secs_f64();
        let [memory, _] = self.cluster.nodes[0].process.memory();
        let polling = if paused { "paused" } else { "running" };
        report(
            &format!("Batch intake up to {orders}, polling {polling}"),
            format!("{rate:.0} orders a second; then {memory:.0} MB"),
        );
        self.placed = orders;
        skip_backlogs(&self.cluster);
        self.admin().tune(json!({"paused": {"polling": false}}));
    }

    /// Seconds from the start of the process until every shard matches.
    fn restart(&mut self) -> f64 {
        self.cluster.nodes[0].process.terminate();
        let start = Instant::now();
        self.cluster.nodes[0].restart();
        wait_until("every shard", || self.admin().metric("ready_shards") == SHARDS);
        let seconds = start.elapsed().as_secs_f64();
        wait_for_copies(&self.cluster);
        seconds
    }

    fn cold_starts(&mut self) {
        // A book that was copied during intake waits this long for its next copy.
        pause(self.seconds * 400);
        wait_for_copies(&self.cluster);
        for level in ["redis", "sql"] {
            if level == "sql" {
                servers::ask_redis(&self.cluster.redis, "FLUSHALL");
            }
            let seconds = self.restart();
            let books = self
                .admin()
                .metric(&format!("cache_reads_total{{cache=\"book\",level=\"{level}\""));
            report(&format!("Cold start, {books} books from {level}"), format!("{seconds:.1} s"));
        }
    }

    fn steady(&self) {
        let at = |measure: &str| format!("{measure}, at {} orders", self.placed);
        self.rest();
        let quiet = self.stretch(self.seconds / 4, 0);
        report(
            &at("With no seats"),
            format!("{}; {:.1} SQL statements/s", quiet.polling(), quiet.sql_a_second),
        );
        let busy = self.stretch(self.seconds, self.seats_a_second);
        assert!(busy.polls_a_second > 0.0, "nothing was polled");
        report(&at(&format!("With {} seats a second", self.seats_a_second)), busy.polling());
        report(&at("Orders covered"), format!("{:.0} a second", busy.orders_covered_a_second));
        report(&at("Reply to hold request"), quantiles(&busy.hold_ms));
        let [now, peak] = self.cluster.nodes[0].process.memory();
        report(&at("Memory"), format!("{now:.0} MB, peak {peak:.0} MB"));

        self.admin().tune(json!({"paused": {"polling": true}}));
        let url = self.cluster.sim.url(&self.workload.query(0));
        let [_, cpu, size] = wrk(&url, "Cookie: JSESSIONID=0", self.seconds / 8);
        let ratio = busy.cpu_a_poll() / cpu;
        report(
            "wrk on the same reply",
            format!("{cpu:.1} µs for {size:.0} KB; a poll costs {ratio:.1}× that"),
        );
        self.admin().tune(json!({"paused": {"polling": false}}));
    }

    fn nodes(&mut self) {
        for id in ["a", "b", "c"] {
            if id != "a" {
                self.cluster.add(id, "");
            }
            self.cluster.settled();
            wait_for_copies(&self.cluster);
            self.rest();
            let stretch = self.stretch(self.seconds / 3, self.seats_a_second);
            let [nats, redis] = stretch.bytes_a_second.map(|bytes| bytes / 1e3);
            report(
                &format!("{} nodes, at {} orders", self.cluster.nodes.len(), self.placed),
                format!(
                    "{}; cores {:.2?}; NATS {nats:.0} KB/s, Redis {redis:.0} KB/s",
                    stretch.polling(),
                    stretch.cpu_cores
                ),
            );
        }
        let leader = self.cluster.settled();
        let (start, from) = (Instant::now(), now_ms());
        drop(self.cluster.nodes.remove(leader));
        wait_until("the survivors to match every shard", || {
            self.cluster.nodes.iter().map(|node| node.admin.metric("ready_shards")).sum::<f64>()
                == SHARDS
        });
        let seconds = start.elapsed().as_secs_f64();
        self.rest();
        let mut last = std::collections::HashMap::new();
        let log = self.cluster.sim.requests(from - 2 * PERIOD_MS).into_iter();
        let gap = log
            .filter_map(|one| Some(one.at - last.insert(one.route, one.at)?))
            .max()
            .unwrap_or_default();
        report(
            "Leader killed",
            format!("full matching after {seconds:.1} s; worst poll gap {gap} ms"),
        );
        self.cluster.nodes.pop().map(|mut node| node.process.terminate());
        self.cluster.settled();
    }

    fn queries(&self) {
        let client = self.cluster.client(0);
        let timed = |method: &str, path: &str| {
            let start = Instant::now();
            (client.ok(method, path, &Value::Null), start.elapsed().as_millis())
        };
        let (page, list) = timed("GET", "/v1/orders?state=watching&newest_first=true");
        let (_, rare) = timed("GET", "/v1/orders?state=failed");
        let (_, find) = timed("GET", "/v1/orders?reference=B-00000001");
        let id = harness::text(&page["orders"][0]["id"]);
        let (_, explain) = timed("GET", &format!("/v1/orders/{id}/explain"));
        let (from, to, date) = self.workload.route(0);
        let brief = json!({"from": from, "to": to, "classes": ["hard_seat"], "deadline": harness::time_in(1000)});
        let (start, brief) = (Instant::now(), client.place(&order("brief", date, brief)));
        client.reaches(&brief, "expired");
        let expiry = start.elapsed().as_millis().saturating_sub(1000);
        report(
            "List; list a rare state; find; explain; expire",
            format!("{list}; {rare}; {find}; {explain}; {expiry} ms"),
        );
    }
}

//! One node under a Spring Festival's orders, through its public API. Prints a table of figures.

mod measure;
mod workload;

use std::time::Instant;

use clap::Parser;
use harness::{
    ADMIN_KEY, Api, city,
    cluster::{Cluster, Database, Plan},
    history::judge,
    now_ms, order, pause, servers, wait_until,
};
use serde_json::{Value, json};

use self::{
    measure::{Stretch, hold_times, quantiles, wrk},
    workload::{MAX_ROUTES, Workload, place},
};

const PERIOD_MS: i64 = 5000;
const SEATS_A_SECOND: usize = 50;
const SHARDS: f64 = 256.0;
/// Commits are durable. The rest sizes PostgreSQL for a few gigabytes of orders.
const POSTGRES: &str = "-c shared_buffers=2GB -c max_wal_size=16GB -c checkpoint_timeout=30min";

#[derive(Parser)]
#[command(name = "scripts/bench")]
struct Options {
    /// Routes scale with it, at one for each 200 orders
    #[arg(long, default_value_t = 5_000_000, value_parser = clap::value_parser!(u32).range(2000..))]
    orders: u32,
    /// The length of each main measurement
    #[arg(long, default_value_t = 40, value_parser = clap::value_parser!(u64).range(10..))]
    seconds: u64,
}

struct Bench {
    cluster: Cluster,
    workload: Workload,
    placed: usize,
    seconds: u64,
}

fn report(measure: &str, figure: String) {
    println!("| {measure} | {figure} |");
}

fn main() {
    let Options { orders, seconds } = Options::parse();
    let orders = orders as usize;
    let plan = Plan {
        nodes: 1,
        settings: "polling.period =\nrailway.grab.rate = 100000".into(),
        sim: &["--trains", "40"],
        database: Database::Postgres(POSTGRES),
        links: false,
    };
    let workload = Workload::new((orders / 2000 * 10).min(MAX_ROUTES));
    let mut bench = Bench { cluster: plan.start(), workload, placed: 0, seconds };
    println!("| Measure | Figure |\n|---|---|");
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
    bench.burst(orders / 500);
    bench.overload();
    let faults = judge(&[], &[], &bench.cluster.sim.ledger());
    assert_eq!(faults.duplicate_holds, [""; 0]);
    assert_eq!(bench.admin().metric("actor_restarts_total"), 0.0);
}

impl Bench {
    fn admin(&self) -> &Api {
        &self.cluster.nodes[0].admin
    }

    fn railway(&self, mut faults: Value) {
        faults["churn"] = 0.05.into();
        self.cluster.sim.faults("railway", faults);
    }

    fn stretch(&self, seconds: u64, seats: usize) -> Stretch {
        Stretch::of(&self.cluster, &self.workload, seconds.max(10), PERIOD_MS, seats)
    }

    /// Lets every route be polled, and the last seats be taken.
    fn rest(&self) {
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
        self.admin().tune(json!({"paused": {"polling": false}}));
    }

    /// Seconds from the start of the process until every shard matches.
    fn restart(&mut self) -> f64 {
        self.cluster.nodes[0].process.terminate();
        let start = Instant::now();
        self.cluster.nodes[0].restart();
        wait_until("every shard", || self.admin().metric("ready_shards") == SHARDS);
        let seconds = start.elapsed().as_secs_f64();
        self.copied();
        seconds
    }

    /// Waits until no more books are being copied to Redis.
    fn copied(&self) {
        let books = || servers::ask_redis(&self.cluster.redis, "KEYS *:book:*:0");
        let mut before = String::new();
        while std::mem::replace(&mut before, books()) != before {
            pause(3000);
        }
    }

    fn cold_starts(&mut self) {
        // A book that was copied during intake waits this long for its next copy.
        pause(self.seconds * 400);
        self.copied();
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
        let busy = self.stretch(self.seconds, SEATS_A_SECOND);
        assert!(busy.polls_a_second > 0.0, "nothing was polled");
        report(&at("With 50 seats a second"), busy.polling());
        report(&at("Orders covered"), format!("{:.0} a second", busy.orders_covered_a_second));
        report(&at("Reply to hold request"), quantiles(&busy.hold_ms));
        let [now, peak] = self.cluster.nodes[0].process.memory();
        report(&at("Memory"), format!("{now:.0} MB, peak {peak:.0} MB"));

        self.admin().tune(json!({"paused": {"polling": true}}));
        let (from, to, date) = self.workload.route(0);
        let url = self.cluster.sim.url(&format!(
            "/otn/leftTicket/queryG?leftTicketDTO.train_date={date}&leftTicketDTO.from_station={from}\
             &leftTicketDTO.to_station={to}&purpose_codes=ADULT"
        ));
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
            self.copied();
            self.rest();
            let stretch = self.stretch(self.seconds / 3, SEATS_A_SECOND);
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

    fn hard_railways(&self) {
        self.railway(json!({"delay_ms": 300, "hang": 0.01}));
        self.rest();
        let slow = self.stretch(self.seconds / 2, SEATS_A_SECOND);
        report(
            "Replies after 300 ms, 1% never",
            format!("{}; {}", slow.polling(), quantiles(&slow.hold_ms)),
        );

        // The simulator cannot gzip at the full rate on the cores that it shares.
        let (period, seconds) = (PERIOD_MS * self.seconds as i64 / 8, (self.seconds / 2).max(10));
        self.admin().tune(json!({ "period_ms": period }));
        pause(2000);
        let [plain, zipped] = [false, true].map(|gzip| {
            self.railway(json!({ "gzip": gzip }));
            Stretch::of(&self.cluster, &self.workload, seconds, period, 0)
        });
        let (rate, cpu) = (zipped.polls_a_second, [plain.cpu_a_poll(), zipped.cpu_a_poll()]);
        report(
            &format!("Gzip, at {rate:.0} polls/s"),
            format!("{:.0} µs a poll; {:.0} µs without", cpu[1], cpu[0]),
        );
        self.railway(json!({}));
        self.admin().tune(json!({ "period_ms": PERIOD_MS }));
    }

    /// One route is polled ten times a second, and every other is left alone.
    fn hot_route(&self, orders: usize) {
        let (from, to, (_, _, date)) = (city(98), city(99), self.workload.route(0));
        let alone = json!([{"from": from, "to": to, "period_ms": 100}]);
        self.admin().tune(json!({"period_ms": 600_000, "overrides": alone}));
        let hot = |number: usize| {
            order(&format!("hot-{number}"), date, json!({"from": from, "to": to})).to_string()
        };
        place(&self.cluster.client(0), 0..orders, |number, _| hot(number));
        self.copied();
        let before = self.stretch(0, 0).cpu_cores[0];
        let standing = json!([{"date": date, "train": "G1", "from": from, "to": to, "class": "standing", "seats": 1}]);
        self.cluster.sim.api.ok("POST", "/sim/seats", &standing);
        let after = self.stretch(0, 0);
        report(
            &format!("{orders} orders on one route, and an unwanted standing place"),
            format!(
                "{:.3} cores, {before:.3} without it; {:.1} SQL statements/s",
                after.cpu_cores[0], after.sql_a_second
            ),
        );
        self.admin().tune(json!({"period_ms": PERIOD_MS, "overrides": []}));
    }

    fn burst(&self, seats: usize) {
        self.rest();
        let (tickets, start) = (|| self.admin().metric("tickets_total"), now_ms());
        let mut seen = (tickets(), start);
        let before = seen.0;
        let offers =
            (0..seats / 4).map(|n| self.workload.seats(n / 4 % self.workload.routes, n, 4));
        self.cluster.sim.api.ok("POST", "/sim/seats", &Value::from_iter(offers));
        while now_ms() < seen.1 + PERIOD_MS * 3 / 2 {
            pause(200);
            seen = Some((tickets(), now_ms())).filter(|now| now.0 > seen.0).unwrap_or(seen);
        }
        let (won, seconds) = (seen.0 - before, (seen.1 - start) as f64 / 1000.0);
        report(
            &format!("{seats} seats released at once"),
            format!(
                "{won} orders ticketed in {seconds:.1} s; {}",
                quantiles(&hold_times(&self.cluster.sim, start))
            ),
        );
    }

    /// Far more polls than the machine can make, and far more batches than it can store.
    fn overload(&self) {
        let (client, leader) =
            (self.cluster.client(0), self.admin().get("/v1/admin/cluster")["leader"].take());
        let (end, late) = (
            now_ms() + self.seconds as i64 * 400,
            self.admin().metric("poll_lateness_seconds_sum"),
        );
        let polls = self.admin().metric("poll_lateness_seconds_count");
        self.admin().tune(json!({"period_ms": 100}));
        let flood = |sender: usize| {
            let mut answers = Vec::new();
            let mut rng = rand::SeedableRng::seed_from_u64(sender as u64);
            for first in (0..)
                .map(|batch| (10 + sender) * 1_000_000 + batch * 1000)
                .take_while(|_| now_ms() < end)
            {
                let orders: Vec<String> =
                    (first..first + 1000).map(|n| self.workload.order(n, &mut rng)).collect();
                let body = format!(r#"{{"orders":[{}]}}"#, orders.join(","));
                answers
                    .push((client.raw("POST", "/v1/orders/batch", body.as_bytes()).0, first + 999));
                pause(200);
            }
            answers
        };
        let answers: Vec<(u16, usize)> = std::thread::scope(|scope| {
            let senders: Vec<_> =
                (0..48).map(|sender| scope.spawn(move || flood(sender))).collect();
            senders.into_iter().flat_map(|sender| sender.join().expect("it ran")).collect()
        });
        let late = self.admin().metric("poll_lateness_seconds_sum") - late;
        let late = late / (self.admin().metric("poll_lateness_seconds_count") - polls);
        wait_until("relief", || {
            self.admin().call("PUT", "/v1/admin/frequency", &json!({"period_ms": PERIOD_MS})).0
                == 200
        });
        let count = |status: u16| answers.iter().filter(|answer| answer.0 == status).count();
        for (_, last) in answers.iter().filter(|answer| answer.0 == 200) {
            assert!(
                client.get(&format!("/v1/orders?reference=B-{last:08}"))["orders"][0].is_object()
            );
        }
        let lost_etcd = self.cluster.nodes[0].process.output().contains("etcd");
        let kept = !lost_etcd && self.admin().get("/v1/admin/cluster")["leader"] == leader;
        let (taken, refused, [_, peak]) =
            (count(200), count(503), self.cluster.nodes[0].process.memory());
        report(
            "Overload: a 100 ms period and 48 senders",
            format!(
                "{taken} batches stored, {refused} got 503, {} no answer; mean lateness {late:.1} s; \
                 peak {peak:.0} MB; lease kept: {kept}",
                answers.len() - taken - refused
            ),
        );
    }
}

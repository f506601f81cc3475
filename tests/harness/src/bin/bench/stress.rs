//! Harder days: a slow railway, one crowded route, a flood of seats, and overload.

use harness::{city, now_ms, order, pause, wait_until};
use serde_json::{Value, json};

use crate::{
    PERIOD_MS,
    measure::{hold_times, quantiles, wait_for_copies},
    report,
    season::Bench,
    workload::place,
};

impl Bench {
    pub fn hard_railways(&self) {
        self.railway(json!({"delay_ms": 300, "hang": 0.01}));
        self.rest();
        let slow = self.stretch(self.seconds / 2, self.seats_a_second);
        report(
            "Replies after 300 ms, 1% never",
            format!("{}; {}", slow.polling(), quantiles(&slow.hold_ms)),
        );
        self.railway(json!({}));
    }

    /// One route is polled ten times a second, and every other is left alone.
    pub fn hot_route(&self, orders: usize) {
        let (from, to, (_, _, date)) = (city(98), city(99), self.workload.route(0));
        let alone = json!([{"from": from, "to": to, "period_ms": 100}]);
        self.admin().tune(json!({"period_ms": 600_000, "overrides": alone}));
        let hot = |number: usize| {
            order(&format!("hot-{number}"), date, json!({"from": from, "to": to})).to_string()
        };
        place(&self.cluster.client(0), 0..orders, |number, _| hot(number));
        wait_for_copies(&self.cluster);
        self.rest();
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

    pub fn burst(&self, seats: usize) {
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
    pub fn overload(&self) {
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
                (0..80).map(|sender| scope.spawn(move || flood(sender))).collect();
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
            "Overload: a 100 ms period and 80 senders",
            format!(
                "{taken} batches stored, {refused} got 503, {} no answer; mean lateness {late:.1} s; \
                 peak {peak:.0} MB; lease kept: {kept}",
                answers.len() - taken - refused
            ),
        );
    }
}

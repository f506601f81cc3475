//! One distributor's single orders, beside another that stalls or floods intake.

use std::{
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    thread,
    time::{Duration, Instant},
};

use harness::{Api, city, day, order, pause};
use serde_json::{Value, json};

use crate::{one_node, report};

const SENDERS: usize = 8;
const BATCH: usize = 1000;
/// Each sender stops by itself after this many.
const MAX_BATCHES: usize = 500;

pub fn run(seconds: u64) {
    let cluster = one_node();
    let (greedy, _) = cluster.nodes[0].admin.distributor(json!({"name": "greedy"}));
    let (modest, span) = (cluster.client(0), Duration::from_millis(seconds * 250));
    let quiet = single_orders(&modest, "quiet", span);
    report("Single orders on a quiet node", quiet.beside(&quiet));

    let uploads = [(); 4].map(|()| greedy.stall_upload(4 << 20));
    let stalled = single_orders(&modest, "stalled", span);
    report("The same, beside another's four stalled uploads", stalled.beside(&quiet));
    drop(uploads);

    let (done, stored) = (AtomicBool::new(false), AtomicUsize::new(0));
    let flooded = thread::scope(|scope| {
        for sender in 0..SENDERS {
            let (greedy, done, stored) = (&greedy, &done, &stored);
            scope.spawn(move || {
                for number in (0..MAX_BATCHES).take_while(|_| !done.load(SeqCst)) {
                    let body = batch(&format!("{sender}-{number}"));
                    let (_, answer) = greedy.raw("POST", "/v1/orders/batch", body.as_bytes());
                    stored.fetch_add(answer.matches(r#""status":201"#).count(), SeqCst);
                }
            });
        }
        let flooded = single_orders(&modest, "flooded", span);
        done.store(true, SeqCst);
        flooded
    });
    report(
        &format!("The same, beside another's {SENDERS} senders of batches"),
        format!("{}; the other stored {}", flooded.beside(&quiet), stored.into_inner()),
    );
}

fn batch(prefix: &str) -> String {
    let date = day(3);
    let one = |n: usize| order(&format!("{prefix}-{n}"), &date, json!({"from": city(n % 100)}));
    json!({"orders": Value::from_iter((0..BATCH).map(one))}).to_string()
}

struct Intake {
    sent: usize,
    accepted: usize,
    median_ms: f64,
}

impl Intake {
    fn beside(&self, quiet: &Self) -> String {
        let (Self { sent, accepted, median_ms }, ratio) = (self, self.median_ms / quiet.median_ms);
        format!("{accepted} of {sent} accepted; median {median_ms:.1} ms, {ratio:.1}× quiet")
    }
}

fn single_orders(client: &Api, prefix: &str, span: Duration) -> Intake {
    let (begun, mut times, mut accepted) = (Instant::now(), Vec::new(), 0);
    while begun.elapsed() < span {
        let order = order(&format!("{prefix}-{}", times.len()), &day(3), json!({}));
        let start = Instant::now();
        accepted += usize::from(client.call("POST", "/v1/orders", &order).0 == 201);
        times.push(start.elapsed());
        pause(50);
    }
    times.sort();
    Intake { sent: times.len(), accepted, median_ms: times[times.len() / 2].as_secs_f64() * 1e3 }
}

//! Orders that race the waitlist against holds and cancels and are then refunded, a database that
//! loses purchases, and the check of statements against the simulator's ledger.

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use parking_lot::RwLock;
use serde_json::{Value, json};

use crate::{
    Api, Replica, Sim, city, cluster::Cluster, day, items, order, party, pause, seats_between,
    text, wait_until,
};

/// It stops by itself after this many.
const MAX_ORDERS: usize = 20_000;
const EVERY_MS: u64 = 1000;
const PAIRS: usize = 16;
/// How many orders later one gets its seats, and is refunded.
const SEATS_AFTER: usize = 8;
const REFUND_AFTER: usize = 30;
pub const DISTRIBUTOR: &str = "queuers";

pub struct Load {
    client: Api,
    stop: Arc<AtomicBool>,
    thread: JoinHandle<()>,
}

impl Load {
    /// For a distributor of its own, with this spending limit. `intake` is that of the main load.
    pub fn start(cluster: &Cluster, daily_limit_fen: u64, intake: Arc<RwLock<()>>) -> Self {
        let profile = json!({"name": DISTRIBUTOR, "daily_limit_fen": daily_limit_fen});
        let (client, _) = cluster.nodes[0].admin.distributor(profile);
        let clients: Vec<Api> =
            cluster.nodes.iter().map(|node| node.admin.with_key(&client.key)).collect();
        let stop = Arc::<AtomicBool>::default();
        let (sim, is_stopped) = (cluster.sim.api.clone(), stop.clone());
        let thread = thread::spawn(move || {
            let mut ids = Vec::new();
            for number in (0..MAX_ORDERS).take_while(|_| !is_stopped.load(SeqCst)) {
                let turn = intake.read();
                step(&sim, &clients[number % clients.len()], &mut ids);
                drop(turn);
                pause(EVERY_MS);
            }
        });
        Self { client, stop, thread }
    }

    /// Cancels what is still live, and waits until all is settled. Returns its statement.
    pub fn finish(self) -> Value {
        self.stop.store(true, SeqCst);
        self.thread.join().expect("the load ran");
        let is_unsettled = |order: &&Value| {
            !["ticketed", "cancelled"].contains(&text(&order["state"]))
                || items(&order["refunds"]).iter().any(|refund| refund["state"] == "pending")
        };
        wait_until("every entry and refund to be settled", || {
            let Some(orders) = self.client.all_orders() else { return false };
            let cancel = |order: &Value| {
                self.client.post(&format!("/v1/orders/{}/cancel", text(&order["id"])))
            };
            orders.iter().filter(is_unsettled).map(cancel).collect::<Vec<_>>().is_empty()
        });
        statement(&self.client)
    }
}

/// Places one order, and moves two earlier ones on. A call that fails is left at that.
fn step(sim: &Api, client: &Api, ids: &mut Vec<Option<String>>) {
    let (number, date) = (ids.len(), day(4));
    let trip = |number: usize| [0, 1].map(|end| city(60 + number % PAIRS + end));
    let [from, to] = trip(number);
    let changes = json!({"from": from, "to": to, "waitlist": true, "passengers": party(2)});
    let (status, answer) =
        client.call("POST", "/v1/orders", &order(&format!("queuer-{number}"), &date, changes));
    ids.push((status == 201).then(|| text(&answer["id"]).into()));
    let earlier =
        |by: usize| number.checked_sub(by).and_then(|number| Some((number, ids[number].as_ref()?)));

    if let Some((number, id)) = earlier(SEATS_AFTER) {
        let [from, to] = trip(number);
        let seats = |waitlist_first: bool| {
            let mut seats = seats_between(&from, &to, &date, 2);
            (seats["waitlist_first"], seats["life_ms"]) = (waitlist_first.into(), 5000.into());
            sim.call("POST", "/sim/seats", &json!([seats]));
        };
        match number % 5 {
            0 => seats(true),
            1 => seats(false),
            2 => [false, true].into_iter().for_each(seats),
            3 => drop(client.post(&format!("/v1/orders/{id}/cancel"))),
            _ => {
                client.post(&format!("/v1/orders/{id}/cancel"));
                seats(true);
            }
        }
    }
    if let Some((number, id)) = earlier(REFUND_AFTER) {
        let bodies = [json!({"passengers": [number % 2]}), Value::Null, Value::Null];
        for body in bodies.iter().take(number % 4) {
            client.call("POST", &format!("/v1/orders/{id}/refund"), body);
        }
        client.post(&format!("/v1/orders/{id}/cancel"));
    }
}

/// Buys for `count` orders while a replica hears nothing, one of them through the waitlist, and
/// refunds one. Then it promotes the replica, and returns how long booking stayed paused.
pub fn lose_purchases(cluster: &mut Cluster, name: &str, count: usize) -> Duration {
    let (client, date) = (cluster.client(0), day(5));
    let (from, to) = (city(90), city(91));
    let lost = |number: usize| {
        let changes = json!({"from": from, "to": to, "waitlist": number == 0});
        order(&format!("{name}-{number}"), &date, changes)
    };
    let replica = Replica::of(cluster);
    let ids = client.place_all((0..count).map(lost));
    let path = format!("/v1/orders/{}", ids[0]);
    wait_until("the entry", || client.get(&path)["waitlisted"]["state"] == "queued");
    replica.fall_behind(cluster);

    // As many are left over, so that any order could be bought again.
    let mut seats = seats_between(&from, &to, &date, 2 * count);
    seats["waitlist_first"] = true.into();
    cluster.sim.api.ok("POST", "/sim/seats", &json!([seats]));
    let tickets = || {
        ids.iter()
            .map(|id| client.reaches(id, "ticketed")["ticket"]["hold_id"].take())
            .collect::<Vec<_>>()
    };
    let bought = tickets();
    let path = format!("/v1/orders/{}", ids[count - 1]);
    client.ok("POST", &format!("{path}/refund"), &Value::Null);
    wait_until("the refund", || client.get(&path)["refunds"][0]["state"] == "refunded");

    let promoted_at = Instant::now();
    replica.promote(cluster);
    let is_paused = || {
        let frequency = cluster.nodes[0].admin.try_get("/v1/admin/frequency");
        frequency.map(|frequency| frequency["paused"]["booking"] == true)
    };
    wait_until("the pause", || is_paused() == Some(true));
    wait_until("booking to resume", || is_paused() == Some(false));
    let paused_for = promoted_at.elapsed();
    assert_eq!(tickets(), bought, "the orders have other tickets than before");
    let ledger = cluster.sim.ledger();
    let holds =
        ledger.iter().filter(|hold| hold["request"]["from"] == from && hold["state"] == "ticketed");
    assert_eq!(holds.count(), count - 1, "an order was bought again");
    paused_for
}

/// Over midnight too.
pub fn statement(of: &Api) -> Value {
    of.get(&format!("/v1/statements?from={}&max_lines=0", day(-1)))
}

/// Where the statement differs from the simulator's ledger, and whoever has two tickets or refunds.
pub fn faults(admin: &Api, sim: &Sim) -> Vec<String> {
    let (entries, refunds) = (sim.entries(), sim.refunds());
    let mut tickets = [sim.ledger(), entries.clone()].concat();
    tickets.retain(|one| one["state"] == "ticketed");
    let refunded: Vec<Value> =
        refunds.iter().filter(|one| one["state"] == "refunded").cloned().collect();
    let sum =
        |all: &[Value], field: &str| all.iter().filter_map(|one| one[field].as_u64()).sum::<u64>();
    let totals = statement(admin)["totals"].take();
    let mut faults = Vec::new();
    for (field, in_ledger) in [
        ("tickets", tickets.len() as u64),
        ("sales_fen", sum(&tickets, "total_fen")),
        ("refunds", refunded.len() as u64),
        ("refund_fen", sum(&refunded, "refund_fen")),
        ("fee_fen", sum(&refunded, "fee_fen")),
    ] {
        faults.extend(
            (totals[field] != in_ledger)
                .then(|| format!("{field}: {}, and {in_ledger} in the ledger", totals[field])),
        );
    }

    let mut seated = BTreeSet::new();
    for request in tickets.iter().map(|one| &one["request"]) {
        let from = request.get("from").unwrap_or_else(|| &request["choices"][0]["from"]);
        for passenger in items(&request["passengers"]) {
            let key = [&request["order_id"], &passenger["id_number"], from].map(text);
            faults.extend((!seated.insert(key)).then(|| format!("two tickets: {key:?}")));
        }
    }
    let twice = refunds.iter().filter(|one| one["reason"] == "already refunded");
    faults.extend(twice.map(|one| format!("a second refund: {}", one["id"])));
    let open = entries.iter().filter(|one| one["state"] == "queued");
    faults.extend(open.map(|one| format!("still queued: {}", one["id"])));
    faults
}

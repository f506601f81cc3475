//! A steady stream of orders, each with seats on two routes, for faults to be thrown at.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use parking_lot::{Mutex, RwLock};
use serde_json::{Value, json};

use crate::{
    Api, Sim, city,
    cluster::Cluster,
    day,
    history::{Faults, Service, judge},
    now_ms, order, party, pause, seats_between, text, wait_for, wait_until,
};

const PAIRS: usize = 24;
const EVERY_MS: u64 = 250;
/// It stops by itself after this many.
const MAX_ORDERS: usize = 50_000;
/// How long the last orders may take, after the faults have ended.
const SETTLING: Duration = Duration::from_secs(90);

pub struct Load {
    /// Each has an order that never finds a seat, so each must always be polled.
    pub routes: Vec<String>,
    /// Each order's id, and when it was sent.
    accepted: Arc<Mutex<Vec<(String, i64)>>>,
    /// The ids of the orders that need a plan of several parts, or a longer ride.
    journeys: Arc<Mutex<Vec<String>>>,
    stop: Arc<AtomicBool>,
    /// Whoever holds it for writing keeps new orders from being placed.
    pub intake: Arc<RwLock<()>>,
    threads: Vec<JoinHandle<()>>,
}

impl Load {
    /// Each node gets orders from a thread of its own, so a dead one holds up no other.
    pub fn start(cluster: &Cluster) -> Self {
        let date = day(3);
        let sentinel = |pair: usize| {
            let trip = json!({"from": city(pair), "to": city(pair + 1), "classes": ["business"]});
            order(&format!("sentinel-{pair}"), &date, trip)
        };
        cluster.client(0).place_all((0..PAIRS).map(sentinel));
        Self::usual_supplier(&cluster.sim);
        let route = |pair: usize| format!("{}-{}-{date}", city(pair), city(pair + 1));
        let mut load = Self {
            routes: (0..PAIRS).map(route).collect(),
            accepted: Arc::default(),
            journeys: Arc::default(),
            stop: Arc::default(),
            intake: Arc::default(),
            threads: Vec::new(),
        };
        for node in 0..cluster.nodes.len() {
            let (client, sim) = (cluster.client(node), cluster.sim.api.clone());
            let (accepted, stop, date) = (load.accepted.clone(), load.stop.clone(), date.clone());
            let rest = EVERY_MS * cluster.nodes.len() as u64;
            let intake = load.intake.clone();
            load.threads.push(thread::spawn(move || {
                for number in (0..MAX_ORDERS).take_while(|_| !stop.load(SeqCst)) {
                    let turn = intake.read();
                    let sent_at = now_ms();
                    let id = offer_and_order(&sim, &client, &date, node, number);
                    accepted.lock().extend(id.map(|id| (id, sent_at)));
                    drop(turn);
                    pause(rest);
                }
            }));
        }
        load.all_polled(&cluster.sim);
        load
    }

    /// Adds split parties, longer rides and transfers. Their waits are not timed. The nodes need a
    /// high `booking.releases_per_day`, since faults make them give plans back.
    pub fn add_journeys(&mut self, cluster: &Cluster) {
        let clients: Vec<Api> = (0..cluster.nodes.len()).map(|node| cluster.client(node)).collect();
        let (sim, journeys, stop) =
            (cluster.sim.api.clone(), self.journeys.clone(), self.stop.clone());
        let intake = self.intake.clone();
        self.threads.push(thread::spawn(move || {
            for number in (0..MAX_ORDERS).take_while(|_| !stop.load(SeqCst)) {
                let turn = intake.read();
                let id =
                    offer_and_order_journey(&sim, &clients[number / 3 % clients.len()], number);
                journeys.lock().extend(id);
                drop(turn);
                pause(EVERY_MS * 4);
            }
        }));
    }

    pub fn journeys(&self) -> usize {
        self.journeys.lock().len()
    }

    /// The first supplier is a little slow, and loses some of its replies.
    pub fn usual_supplier(sim: &Sim) {
        sim.faults("supplier", json!({"pending_ms": 200, "lose_replies": 0.05}));
    }

    /// Waits until every route has been polled again.
    pub fn all_polled(&self, sim: &Sim) {
        let since = now_ms();
        wait_until("every route to be polled", || {
            let log = sim.requests(since);
            self.routes.iter().all(|route| log.iter().any(|request| request.route == *route))
        });
    }

    /// Waits until the next few orders to be accepted have their tickets at the supplier.
    pub fn keeps_ticketing(&self, sim: &Sim) {
        let next = self.accepted.lock().len();
        let orders =
            wait_for("new orders", || Some(self.accepted.lock().get(next..next + 6)?.to_vec()));
        ticket_times(sim, &orders);
    }

    /// Waits until every order so far has its ticket, and judges the time since `from`.
    pub fn service_since(&self, sim: &Sim, from: i64) -> Service {
        let orders = self.accepted.lock().clone();
        let tickets = ticket_times(sim, &orders);
        let waits = orders.iter().map(|(id, sent_at)| (*sent_at, tickets[id]));
        Service::of(&waits.collect::<Vec<_>>(), from)
    }

    /// Stops, lets the last orders finish, and returns how many there were and what went wrong.
    pub fn finish(mut self, sim: &Sim, admin: &Api) -> (usize, Faults) {
        self.stop.store(true, SeqCst);
        self.threads.drain(..).for_each(|thread| thread.join().expect("the load ran"));
        let mut accepted = self.journeys.lock().clone();
        accepted.extend(self.accepted.lock().iter().map(|(id, _)| id.clone()));
        let start = Instant::now();
        loop {
            let orders = admin.all_orders().unwrap_or_default();
            let faults = judge(&accepted, &orders, &sim.ledger());
            let settled = faults.lost_orders.is_empty() && faults.stuck_holds.is_empty();
            if settled || start.elapsed() > SETTLING {
                return (accepted.len(), faults);
            }
            pause(500);
        }
    }
}

/// Waits until each of `orders` is ticketed at the supplier. Returns when every ticket was issued.
fn ticket_times(sim: &Sim, orders: &[(String, i64)]) -> HashMap<String, i64> {
    let issued = |hold: &Value| {
        Some((hold["request"]["order_id"].as_str()?.into(), hold["ticketed_ms"].as_i64()?))
    };
    wait_for("orders to be ticketed", || {
        let times: HashMap<String, i64> = sim.ledger().iter().filter_map(issued).collect();
        orders.iter().all(|(id, _)| times.contains_key(id)).then_some(times)
    })
}

impl Drop for Load {
    fn drop(&mut self) {
        self.stop.store(true, SeqCst);
    }
}

/// The two routes mostly lie in different shards, whose owners then race for the order. Seats
/// come first, because an order that got no answer may still have been stored.
fn offer_and_order(
    sim: &Api,
    client: &Api,
    date: &str,
    node: usize,
    number: usize,
) -> Option<String> {
    let pair = (number * 7 + node) % PAIRS;
    let (from, to) = (city(pair), [city(pair + 1), city(pair + 2)]);
    let seat = |to: &String| seats_between(&from, to, date, 1);
    sim.call("POST", "/sim/seats", &Value::from_iter(to.iter().map(seat)));
    let order = order(&format!("load-{node}-{number}"), date, json!({"from": from, "to": to}));
    let (status, answer) = client.call("POST", "/v1/orders", &order);
    (status == 201).then(|| text(&answer["id"]).into())
}

/// One kind after another, on one of the simulator's lines of eight made-up cities. The direct
/// train never has enough seats.
fn offer_and_order_journey(sim: &Api, client: &Api, number: usize) -> Option<String> {
    let date = day(3);
    let first = 32 + 8 * (number % 3);
    let [a, b, c] = [0, 1, 2].map(|stop| city(first + stop + number / 3 % 2 * 3));
    let seat = |from: &str, to: &str, class: &str| json!({"date": date, "train": "G9001", "from": from, "to": to, "class": class, "seats": 1});
    let (seats, mut changes) = match number % 3 {
        0 => (
            json!([seat(&a, &b, "second"), seat(&a, &b, "first")]),
            json!({"to": b, "split": "classes", "classes": ["second", "first"], "passengers": party(2)}),
        ),
        1 => (
            json!([seat(&a, &c, "second")]),
            json!({"to": b, "longer_ride": {"after": 1, "max_extra_fen": 20_000}}),
        ),
        _ => (
            json!([seat(&a, &b, "second"), seat(&b, &c, "second")]),
            json!({"to": c, "transfer": {"via": [b]}}),
        ),
    };
    (changes["from"], changes["trains"]) = (json!(a), json!(["G9001"]));
    sim.call("POST", "/sim/seats", &seats);
    let (status, answer) =
        client.call("POST", "/v1/orders", &order(&format!("journey-{number}"), &date, changes));
    (status == 201).then(|| text(&answer["id"]).into())
}

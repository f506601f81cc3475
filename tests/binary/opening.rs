//! A sale opening: many seats, many orders, and a short budget. `scripts/bench` reports the times.

use std::collections::BTreeSet;

use harness::{Alone, city, now_ms, text, wait_for, wait_until};
use serde_json::json;

#[test]
fn one_poll_that_shows_plenty_sells_500_seats_to_the_oldest_of_1000_orders() {
    let rig = Alone::start("polling.period = '3s'");
    let ids = rig.place_many(1000);
    rig.sim.polls(1);
    rig.release(500);
    wait_until("the first hold", || !rig.sim.ledger().is_empty());
    rig.sim.faults("railway", json!({"status": 502}));
    rig.node.admin.tune(json!({"period_ms": 600_000}));
    wait_until("500 tickets", || rig.node.admin.metric("tickets_total") == 500.0);
    let refused = rig.sim.orders_with("refused");
    assert!(refused.len() <= 300, "{} refusals", refused.len());
    // Holds that are on their way together can overtake each other, but none is left unasked.
    let asked: BTreeSet<String> =
        [rig.sim.orders_with("ticketed"), refused].concat().into_iter().collect();
    assert_eq!(asked, ids[..asked.len()].iter().cloned().collect());
}

#[test]
fn while_holds_are_pending_each_poll_that_shows_plenty_asks_for_more() {
    let rig = Alone::start("");
    rig.sim.faults("supplier", json!({"pending_ms": 600_000}));
    rig.place_many(300);
    rig.release(400);
    wait_until("a hold for each order", || rig.sim.ledger().len() == 300);
}

#[test]
fn calls_leave_by_priority_and_the_metric_counts_their_wait() {
    let rig = Alone::start(
        "suppliers = [{ name = 'east', url = '$SIM/supplier', token = 'sim-token', max_in_flight = 1 }]",
    );
    rig.sim.faults("supplier", json!({"delay_ms": 500}));
    rig.place_many(15);
    rig.release(20);
    wait_until("the first hold", || !rig.sim.ledger().is_empty());
    let urgent = rig.place("urgent", json!({"priority": 5}));
    let ledger = wait_for("every hold", || Some(rig.sim.ledger()).filter(|all| all.len() == 16));
    let place = ledger.iter().position(|hold| hold["request"]["order_id"] == urgent);
    assert!(place < Some(15), "it waited behind every other order");
    // One call at a time: the holds waited for 0, 1, 2 … 14 calls of half a second.
    assert!(rig.node.admin.metric("sighting_to_hold_seconds_sum") >= 50.0);
}

#[test]
fn a_purchase_goes_ahead_of_thousands_of_notify_orders() {
    let rig = Alone::start("");
    let notify = json!({"mode": "notify", "passengers": null, "seats": 1, "trains": ["G3"]});
    let watchers =
        rig.client.place_all((0..5000).map(|n| rig.order(&n.to_string(), notify.clone())));
    let buyer = rig.place("buyer", json!({}));
    let seat = |train: &str| json!({"date": rig.date, "train": train, "from": "VNP", "to": "AOH", "class": "second", "seats": 1});
    rig.sim.api.ok("POST", "/sim/seats", &json!([seat("G3"), seat("G1")]));
    rig.client.reaches(&buyer, "ticketed");
    let claimed_at =
        rig.client.get(&format!("/v1/orders/{buyer}/events"))["events"][1]["at"].take();
    let last_told = wait_for("the last notify order to be told", || {
        let history = rig.client.get(&format!("/v1/orders/{}/events", watchers[4999]));
        history["events"][1]["at"].as_str().map(String::from)
    });
    assert!(text(&claimed_at) < last_told.as_str(), "{claimed_at} is not before {last_told}");
}

#[test]
fn on_a_short_budget_an_override_is_served_first() {
    let rig = Alone::start("railway.grab.rate = 10\npolling.period = '200ms'");
    let trip = |n: usize| rig.order(&n.to_string(), json!({"from": city(n)}));
    rig.client.place_all((0..40).map(trip));
    rig.node.admin.tune(json!({"overrides": [{"from": city(0), "to": "上海", "period_ms": 200}]}));
    rig.sim.polls(50);
    let since = now_ms();
    rig.sim.polls(60);
    let log = rig.sim.requests(since);
    let overridden = log.iter().filter(|poll| poll.route.starts_with(&city(0))).count();
    // It asks for half of the budget. An even share would be a fortieth.
    assert!(overridden * 4 > log.len(), "{overridden} of {} polls", log.len());
}

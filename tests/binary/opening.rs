//! A sale opening: many seats, many orders, and a short budget. `scripts/bench` reports the times.

use std::collections::BTreeSet;

use harness::{
    Alone, city, now_ms,
    servers::{self, ask_postgres},
    wait_for, wait_until,
};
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
#[ignore = "needs PostgreSQL; scripts/test installs it"]
fn a_purchase_goes_ahead_of_thousands_of_notify_orders_that_cannot_be_written() {
    let sql = servers::postgres("-c fsync=off -c max_prepared_transactions=1");
    let rig = Alone::start(&format!("database.url = '{}'", servers::postgres_url(sql.port)));
    let notify = json!({"mode": "notify", "passengers": null, "seats": 1});
    let watchers =
        rig.client.place_all((0..2500).map(|n| rig.order(&n.to_string(), notify.clone())));
    ask_postgres(&sql, "BEGIN; SELECT 1 FROM orders FOR UPDATE; PREPARE TRANSACTION 'locks'");
    rig.release(5);
    rig.sim.polls(3);
    rig.client.reaches(&rig.place("buyer", json!({})), "ticketed");

    let is_told = |id| rig.client.get(&format!("/v1/orders/{id}/events"))["events"][1].is_object();
    assert!(!is_told(&watchers[0]));
    ask_postgres(&sql, "ROLLBACK PREPARED 'locks'");
    wait_until("the first and the last to be told", || {
        is_told(&watchers[0]) && is_told(&watchers[2499])
    });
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

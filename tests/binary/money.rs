//! Pauses, versions and holds that are settled by hand: nothing is paid for that was not meant.

use harness::{
    ALERTS, Alone, TWO_SUPPLIERS, city, cluster::Plan, day, items, order, seats_between, text,
    wait_for, wait_until,
};
use serde_json::{Value, json};

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn once_a_pause_is_answered_no_node_claims() {
    let (cluster, date) = (Plan::default().with("polling.period = '100ms'").start(), day(3));
    let trip = |pair: usize| json!({"from": city(pair), "to": city(pair + 1)});
    let seats = |pair: usize| seats_between(&city(pair), &city(pair + 1), &date, 99);
    cluster.sim.api.ok("POST", "/sim/seats", &Value::from_iter((0..10).map(seats)));
    let pauses = [json!({"booking": true}), json!({"suppliers": ["east"]})];
    for (round, paused) in pauses.iter().cycle().take(4).enumerate() {
        let admin = &cluster.nodes[round % 3].admin;
        admin.tune(json!({"paused": paused}));
        let orders = (0..10).map(|pair| order(&format!("{round}-{pair}"), &date, trip(pair)));
        let ids = cluster.client(round % 3).place_all(orders);
        cluster.sim.polls(100);
        for id in &ids {
            assert_eq!(admin.history(id), ["order.accepted"], "{paused}");
        }
        admin.tune(json!({"paused": {"booking": false, "suppliers": []}}));
        ids.iter().for_each(|id| drop(admin.reaches(id, "ticketed")));
    }
}

#[test]
fn a_stale_version_neither_pays_for_another_hold_nor_overwrites_an_amendment() {
    let rig = Alone::start("");
    let id = rig.place("a", json!({"mode": "hold"}));
    let call = |method: &str, action: &str, body: Value| {
        let (status, answer) = rig.client.call(method, &format!("/v1/orders/{id}{action}"), &body);
        assert!(status != 409 || text(&answer["detail"]).starts_with("version:"), "{answer}");
        status
    };
    assert_eq!(call("PATCH", "", json!({"version": 1, "classes": ["second", "business"]})), 200);
    assert_eq!(call("PATCH", "", json!({"version": 1, "classes": ["first"]})), 409);

    rig.release(1);
    let cheap = rig.client.reaches(&id, "held");
    rig.sim.faults("supplier", json!({"fare_fen": 231_500}));
    rig.sim.api.post(&format!("/supplier/holds/{}/release", text(&cheap["ticket"]["hold_id"])));
    let dear = wait_for("another hold", || {
        Some(rig.client.reaches(&id, "held")).filter(|now| now["ticket"]["total_fen"] == 231_500)
    });
    let confirm = |seen: &Value| call("POST", "/confirm", json!({"version": seen["version"]}));
    assert_eq!([&cheap, &dear, &dear].map(confirm), [409, 200, 200]);
    rig.client.reaches(&id, "ticketed");
    assert_eq!([&cheap, &dear].map(confirm), [409, 200]);
}

/// `east` holds seats, but none of its answers arrives and it releases nothing.
struct SilentHold {
    rig: Alone,
    order: String,
    hold: String,
}

impl SilentHold {
    fn start() -> Self {
        let rig = Alone::start(&format!("{ALERTS}\n{TWO_SUPPLIERS}"));
        rig.sim.faults("supplier", json!({"lose_replies": 1.0, "refuse_releases": true}));
        rig.release(1);
        let order = rig.place("a", json!({}));
        let hold = text(&wait_for("a hold", || rig.sim.ledger().pop())["id"]).into();
        rig.node.admin.tune(json!({"paused": {"suppliers": ["east"]}}));
        Self { rig, order, hold }
    }

    fn admin(&self, action: &str, body: Value) -> u16 {
        self.rig
            .node
            .admin
            .call("POST", &format!("/v1/admin/holds/{}/{action}", self.hold), &body)
            .0
    }

    fn settle_as_released(&self) {
        assert_eq!(self.admin("resolve", json!({"state": "released", "reason": "by phone"})), 200);
    }

    fn supplier_tickets_it_and_answers(&self) {
        self.rig.sim.api.post(&format!("/supplier/holds/{}/confirm", self.hold));
        self.rig.sim.faults("supplier", json!({"refuse_releases": true}));
    }

    fn holds(&self, list: &str) -> Value {
        self.rig.node.admin.get("/v1/admin/holds")[list].take()
    }

    fn states_become(&self, expected: &[&str]) {
        wait_until(&format!("holds that are {expected:?}"), || {
            self.rig
                .sim
                .ledger()
                .iter()
                .map(|hold| text(&hold["state"]))
                .eq(expected.iter().copied())
        });
    }
}

#[test]
fn a_hold_that_was_settled_by_hand_is_released_when_its_supplier_returns() {
    let mut silent = SilentHold::start();
    silent.settle_as_released();
    silent.rig.node.restart();
    silent.rig.sim.faults("supplier", json!({}));
    wait_until("the release", || silent.rig.sim.ledger()[0]["state"] == "released");
    wait_until("the list to empty", || silent.holds("abandoned") == json!([]));
}

#[test]
fn a_late_ticket_is_adopted_and_the_other_hold_is_given_back() {
    let silent = SilentHold::start();
    let SilentHold { rig, order, hold } = &silent;
    rig.sim.faults("supplier-west", json!({"pending_ms": 600_000}));
    silent.settle_as_released();
    rig.release(1);
    silent.states_become(&["held", "held"]);
    silent.supplier_tickets_it_and_answers();
    let ticket = rig.client.reaches(order, "ticketed")["ticket"].take();
    assert_eq!((text(&ticket["hold_id"]), &ticket["total_fen"]), (&**hold, &json!(66_100)));
    silent.states_become(&["ticketed", "released"]);
    wait_until("the list to empty", || silent.holds("abandoned") == json!([]));
    assert_eq!(
        rig.client.history(order).last_chunk().unwrap(),
        &["hold.adopted", "order.ticketed"]
    );
}

#[test]
fn a_late_ticket_for_an_ended_order_is_alerted_until_it_is_dismissed() {
    let silent = SilentHold::start();
    let SilentHold { rig, order, hold } = &silent;
    silent.settle_as_released();
    rig.client.post(&format!("/v1/orders/{order}/cancel"));
    assert_eq!(silent.admin("dismiss", json!({"reason": "too soon"})), 409);
    silent.supplier_tickets_it_and_answers();
    rig.sim.alerted(&format!("ALERT: supplier east ticketed hold {hold}"));
    assert!(items(&silent.holds("abandoned"))[0]["ticket_number"].is_string());
    assert_eq!(rig.client.history(order).pop().unwrap(), "ticket.unwanted");
    assert_eq!(silent.admin("dismiss", json!({"reason": "refunded"})), 204);
    rig.sim.alerted("RECOVERED: supplier east ticketed");
}

#[test]
fn a_cancel_keeps_the_time_that_a_hold_has_waited() {
    let silent = SilentHold::start();
    let since = silent.holds("holds")[0]["waiting_since"].take();
    silent.rig.client.post(&format!("/v1/orders/{}/cancel", silent.order));
    assert_eq!(text(&silent.holds("holds")[0]["waiting_since"]), text(&since));
}

#[test]
fn settling_as_ticketed_needs_a_ticket_number() {
    let silent = SilentHold::start();
    let settle = |number: Value| {
        silent.admin(
            "resolve",
            json!({"state": "ticketed", "reason": "by phone", "ticket_number": number}),
        )
    };
    assert_eq!([Value::Null, json!(" "), json!("E1")].map(settle), [422, 422, 200]);
}

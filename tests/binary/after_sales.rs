//! The railway's waitlist, refunds and reconciling.

use std::fs;

use harness::{
    AFTER_SALES, ALERTS, Alone, after_sales, items, party, seats_between, servers::run, text,
    wait_for, wait_until,
};
use serde_json::{Value, json};

use crate::cli::{client, failure, typed};

fn start(settings: &str) -> Alone {
    Alone::start(&format!("{AFTER_SALES}\n{ALERTS}\n{settings}"))
}

/// Waits until the order has this at this JSON pointer, and returns the order.
#[track_caller]
fn shows(rig: &Alone, id: &str, pointer: &str, value: &str) -> Value {
    wait_for(&format!("{pointer} to be {value}"), || {
        let order = rig.client.try_get(&format!("/v1/orders/{id}"))?;
        (order.pointer(pointer)? == value).then_some(order)
    })
}

fn queued(rig: &Alone, reference: &str) -> String {
    let id = rig.place(reference, json!({"waitlist": true}));
    shows(rig, &id, "/waitlisted/state", "queued");
    id
}

fn states(records: Vec<Value>) -> Vec<String> {
    records.iter().map(|one| text(&one["state"]).into()).collect()
}

fn hooks(rig: &Alone, kind: &str) -> Value {
    wait_for(kind, || {
        let bodies = rig
            .sim
            .inbox("hooks")
            .into_iter()
            .map(|one| text(&one["body"]).parse::<Value>().unwrap());
        bodies.into_iter().find(|body| body["type"] == kind)
    })["data"]["order"]
        .take()
}

#[test]
fn the_waitlist_issues_a_ticket_and_a_callback_brings_it_before_the_next_check() {
    let mut rig = Alone::start(&AFTER_SALES.replace("'2s'", "'1h'"));
    let id = rig.place(
        "a",
        json!({"waitlist": true, "classes": ["first", "second"], "metadata": {"desk": "7"}}),
    );
    let order = shows(&rig, &id, "/waitlisted/state", "queued");
    let classes = items(&order["waitlisted"]["choices"]).iter().map(|one| text(&one["class"]));
    assert_eq!((text(&order["state"]), classes.collect()), ("watching", vec!["first", "second"]));
    let why = rig.client.get(&format!("/v1/orders/{id}/explain"));
    assert!(text(&why["summary"]).contains("east's waitlist is queued"), "{why}");

    wait_until("the first check", || rig.sim.entries()[0]["calls"] == 2);
    rig.node.restart();
    let mut seats = seats_between("VNP", "AOH", &rig.date, 1);
    seats["waitlist_first"] = true.into();
    rig.sim.api.ok("POST", "/sim/seats", &json!([seats]));
    let order = hooks(&rig, "order.ticketed");
    assert_eq!(
        (&order["ticket"]["class"], &order["metadata"]["desk"]),
        (&json!("second"), &json!("7"))
    );
    assert!(text(&order["ticket"]["seats"][0]["ticket_number"]).ends_with("-1"));
    assert_eq!(after_sales::faults(&rig.node.admin, &rig.sim), [""; 0]);
}

#[test]
fn a_hold_is_paid_for_only_once_the_entry_is_proven_closed_and_is_released_if_that_has_won() {
    let rig = start("");
    let id = queued(&rig, "a");
    rig.place("keeps the polls going", json!({"classes": ["business"]}));
    rig.sim.faults("supplier", json!({"refuse_releases": true}));
    rig.release(1);
    rig.client.reaches(&id, "held");
    wait_until("the withdrawal to be listed", || {
        rig.node.admin.get("/v1/admin/holds")["follow_ups"][0]["task"] == "withdraw"
    });
    rig.sim.polls(5);
    assert_eq!(states(rig.sim.ledger()), ["held"]);
    rig.sim.faults("supplier", json!({}));
    rig.client.reaches(&id, "ticketed");

    let id = queued(&rig, "b");
    rig.sim.faults("supplier", json!({"fill_on_withdraw": true}));
    rig.release(1);
    let order = rig.client.reaches(&id, "ticketed");
    assert_eq!(order["ticket"]["hold_id"], order["waitlisted"]["id"]);
    wait_until("the release", || states(rig.sim.ledger()) == ["ticketed", "released"]);
    assert_eq!(states(rig.sim.entries()), ["withdrawn", "ticketed"]);
}

#[test]
fn a_cancel_waits_for_the_withdrawal_or_for_an_operator_and_the_withdrawal_goes_on() {
    let rig = start("");
    let id = queued(&rig, "a");
    rig.sim.faults("supplier", json!({"refuse_releases": true}));
    let (_, order) = rig.client.post(&format!("/v1/orders/{id}/cancel"));
    assert_eq!(order["state"], "cancelling");
    let resolve = |body: Value| {
        let path = format!("/v1/admin/holds/{}/resolve", text(&order["waitlisted"]["id"]));
        rig.node.admin.call("POST", &path, &body)
    };
    assert_eq!(
        resolve(json!({"state": "ticketed", "reason": "a", "ticket_number": "E1", "choice": 1})).0,
        422
    );
    assert_eq!(resolve(json!({"state": "released", "reason": "by phone"})).1["state"], "cancelled");
    rig.sim.faults("supplier", json!({}));
    wait_until("the withdrawal", || states(rig.sim.entries()) == ["withdrawn"]);
}

#[test]
fn an_entry_that_the_database_does_not_know_is_unexplained_until_it_is_withdrawn() {
    let rig = start("");
    queued(&rig, "a");
    // The node's first run, which would withdraw it too, is over once this one is.
    run(&mut client(&rig.node.admin, "reconcile"));
    let request = rig.sim.entries()[0]["request"].take();
    rig.sim.api.with_key("sim-token").ok("PUT", "/supplier/waitlists/stray", &request);
    rig.sim.faults("supplier", json!({"refuse_releases": true}));
    assert!(failure(&mut client(&rig.node.admin, "reconcile")).contains("not closed yet"));
    rig.sim.alerted("ALERT: reconciling has left 1 unexplained");
    rig.sim.faults("supplier", json!({}));
    assert!(run(&mut client(&rig.node.admin, "reconcile --since 1h")).contains("Released: 1"));
    assert_eq!(states(rig.sim.entries()), ["queued", "withdrawn"]);
    rig.sim.alerted("RECOVERED: reconciling has left");
}

#[test]
fn an_entry_that_one_supplier_refuses_goes_to_the_next() {
    let rig = start("");
    rig.sim.faults("supplier", json!({"refuse_entries": "full"}));
    let id = queued(&rig, "a");
    shows(&rig, &id, "/waitlisted/supplier", "west");
    assert_eq!(
        Alone::start("")
            .client
            .call("POST", "/v1/orders", &rig.order("b", json!({"waitlist": true})))
            .0,
        422
    );
}

#[test]
fn refunds_survive_lost_answers_and_a_restart_and_are_made_once() {
    let mut rig = start("");
    let id = rig.place("a", json!({"passengers": party(3)}));
    let path = format!("/v1/orders/{id}/refund");
    assert_eq!(
        [rig.client.post(&path).0, rig.client.call("GET", &path, &Value::Null).0],
        [409, 409]
    );
    rig.release(3);
    rig.client.reaches(&id, "ticketed");
    let (rival, _) = rig.node.admin.distributor(json!({"name": "rival"}));
    assert_eq!(rival.post(&path).0, 404);
    assert_eq!(
        rig.client.get(&format!("{path}?passengers=1")),
        json!({"refund_fen": 62_800, "fee_fen": 3300})
    );

    rig.sim.faults("supplier", json!({"lose_replies": 1.0}));
    assert!(run(&mut client(&rig.client, "orders refund a --passengers 1")).contains("pending"));
    wait_until("the request", || !rig.sim.refunds().is_empty());
    rig.node.restart();
    rig.sim.faults("supplier", json!({"refuse_refunds": "printed"}));
    rig.client.post(&path);
    assert_eq!(hooks(&rig, "order.refunded")["refunds"][0]["refund_fen"], 62_800);
    let refused = hooks(&rig, "order.refund_refused")["refunds"][1].take();
    assert_eq!((&refused["passengers"], &refused["reason"]), (&json!([0, 2]), &json!("printed")));

    let record = "orders record-refund a --passengers 0,2 --refund-fen 100000 --reason counter";
    assert!(failure(&mut client(&rig.client, record)).contains("HTTP 403"));
    assert!(run(&mut client(&rig.node.admin, record)).contains("¥322.00"));
    let (status, order) = rig.client.post(&path);
    assert_eq!(
        (status, text(&order["state"]), items(&order["refunds"]).len()),
        (200, "ticketed", 3)
    );
    assert_eq!(states(rig.sim.refunds()), ["refunded", "refused"]);
}

#[test]
fn a_refused_passenger_reaches_the_order_its_webhook_and_explain() {
    let rig = Alone::start("");
    rig.sim.faults(
        "supplier",
        json!({"refuse": "passenger", "refuse_passenger": 1, "refuse_message": "证件未核验"}),
    );
    rig.release(2);
    let id = rig.place("a", json!({"passengers": party(2)}));
    let expected =
        json!({"supplier": "east", "reason": "passenger", "passenger": 1, "message": "证件未核验"});
    assert_eq!(hooks(&rig, "order.failed")["refusal"], expected);
    let why = rig.client.get(&format!("/v1/orders/{id}/explain"));
    assert!(text(&why["summary"]).contains("(passengers[1]): 证件未核验"), "{why}");
}

/// A ticket is bought, and then the node starts on a copy of its file from before that.
fn restored(settings: &str, flags: &[&str], before_buying: impl FnOnce(&Alone)) -> (Alone, String) {
    let mut rig = start(settings);
    let id = rig.place("a", json!({}));
    let (file, backup) = (rig.node.path("data/seatwatch.db"), rig.node.path("backup"));
    rig.node.process.terminate();
    fs::copy(&file, &backup).unwrap();
    rig.node.restart();
    before_buying(&rig);
    rig.release(9);
    rig.client.reaches(&id, "ticketed");
    rig.node.process.terminate();
    fs::copy(&backup, &file).unwrap();
    rig.node.replace(None, flags);
    rig.node.ready();
    rig.sim.alerted("ALERT: the database went back");
    rig.client.reaches(&id, "ticketed");
    (rig, id)
}

#[test]
fn a_ticket_of_a_lost_order_is_unexplained_and_booking_resumes_once_it_is_dismissed() {
    let lose_an_order = |rig: &Alone| {
        rig.sim.release(&rig.date, "G1", "first", 1);
        rig.client.reaches(&rig.place("lost", json!({"classes": ["first"]})), "ticketed");
    };
    let (rig, _) = restored("", &[], lose_an_order);
    let admin = &rig.node.admin;
    let has_one = |found: &Value| found["unexplained"] != json!([]);
    let found = wait_for("the finding", || Some(admin.get("/v1/admin/reconcile")).filter(has_one));
    assert!(text(&found["unexplained"][0]["detail"]).contains("does not have its order"));
    let new = rig.place("new", json!({}));
    let dismiss =
        format!("reconcile dismiss {} --reason phoned", text(&found["unexplained"][0]["hold_id"]));
    assert!(run(&mut client(admin, &dismiss)).contains("Booking is paused"));
    assert!(failure(&mut client(admin, &dismiss)).contains("HTTP 404"));
    rig.client.reaches(&new, "ticketed");
    assert_eq!(rig.sim.ledger().len(), 3);
}

#[test]
fn reconciling_ends_a_loss_and_leaves_the_operators_own_pause() {
    let (rig, _) = restored("", &["--paused"], |_| ());
    rig.sim.alerted("RECOVERED: the database went back");
    assert_eq!(rig.node.admin.get("/v1/admin/frequency")["paused"]["booking"], true);
}

#[test]
fn supplier_check_examines_the_further_abilities_only_when_asked() {
    let rig = Alone::start("");
    let check = format!("supplier check {}", rig.sim.url("/supplier"));
    assert!(run(&mut typed(&check)).contains("give --waitlist, --refunds, --listing"));
    assert!(rig.sim.entries().is_empty() && rig.sim.refunds().is_empty());
    let all = format!("{check} --waitlist --refunds --listing");
    assert_eq!(run(&mut typed(&all)).matches("ok  ").count(), 9);
    rig.sim.faults("supplier", json!({"fill_on_withdraw": true, "refuse_refunds": "no"}));
    assert!(failure(&mut typed(&all)).contains("breaks 2 of 9 rules"));
}

//! From an order to a ticket, through all that a supplier can do.

use harness::{
    Alone, Node, Settings, Sim, TWO_SUPPLIERS, day,
    history::{Faults, judge},
    items, now_ms, order, party, text, time_in, wait_for, wait_until,
};
use serde_json::{Value, json};

fn states(rig: &Alone) -> Vec<String> {
    let state = |hold: &Value| format!("{} {}", text(&hold["supplier"]), text(&hold["state"]));
    rig.sim.ledger().iter().map(state).collect()
}

fn has_had(rig: &Alone, id: &str, kind: &str) {
    wait_until(kind, || rig.client.history(id).iter().any(|seen| seen == kind));
}

#[test]
fn a_thousand_orders_cost_one_request_a_period_and_three_seats_make_three_holds() {
    let rig = Alone::start("");
    let size = |number| if number == 1 { 4 } else { 1 };
    let orders =
        (0..1000).map(|n| rig.order(&n.to_string(), json!({"passengers": party(size(n))})));
    let ids = rig.client.place_all(orders);
    let since = now_ms();
    rig.sim.polls(10);
    let requests = rig.sim.requests(since).len() as i64;
    assert!(requests <= (now_ms() - since) / 300 + 2, "{requests} requests");

    rig.release(3);
    let first_that_fit = [0, 2, 3].map(|index| ids[index].as_str());
    for id in first_that_fit {
        assert_eq!(rig.client.reaches(id, "ticketed")["ticket"]["total_fen"], 66_100);
    }
    rig.sim.polls(3);
    assert_eq!(states(&rig), ["supplier ticketed"; 3]);
    assert_eq!(
        rig.client.history(&ids[0]),
        ["order.accepted", "order.holding", "order.held", "order.confirming", "order.ticketed"]
    );
}

#[test]
fn lost_replies_and_repeated_sigkill_still_give_each_order_exactly_one_ticket() {
    let mut rig = Alone::start("");
    rig.sim.faults("supplier", json!({"lose_replies": 0.34, "delay_ms": 40, "pending_ms": 100}));
    let ids = rig.client.place_all((0..60).map(|n| rig.order(&n.to_string(), json!({}))));
    for round in 0..12 {
        let holds = rig.sim.ledger().len();
        // The last round leaves seats over, for a second hold to find.
        rig.release(if round == 11 { 30 } else { 5 });
        wait_until("a new hold", || rig.sim.ledger().len() > holds);
        harness::pause(round * 25);
        rig.node.restart();
    }
    ids.iter().for_each(|id| drop(rig.client.reaches(id, "ticketed")));
    let ledger = rig.sim.ledger();
    assert_eq!(judge(&ids, &rig.client.all_orders().unwrap(), &ledger), Faults::default());
    assert_eq!(ledger.iter().filter(|hold| hold["state"] == "ticketed").count(), 60);
}

#[test]
fn a_hold_order_waits_for_its_distributor_or_expires() {
    let rig = Alone::start("");
    let [kept, dropped, left] =
        ["kept", "dropped", "left"].map(|name| rig.place(name, json!({"mode": "hold"})));
    let act = |id: &str, action: &str| rig.client.post(&format!("/v1/orders/{id}/{action}")).0;
    assert_eq!(act(&kept, "confirm"), 409);
    rig.release(2);
    assert!(rig.client.reaches(&kept, "held")["ticket"]["expires_at"].is_string());
    rig.client.reaches(&dropped, "held");
    assert_eq!(
        [act(&kept, "confirm"), act(&kept, "confirm"), act(&kept, "cancel")],
        [200, 200, 409]
    );
    rig.sim.faults("supplier", json!({"hold_ms": 1500}));
    assert_eq!(act(&dropped, "cancel"), 200);
    for (id, state) in [(&kept, "ticketed"), (&dropped, "cancelled"), (&left, "expired")] {
        rig.client.reaches(id, state);
    }
    assert_eq!(states(&rig).iter().filter(|state| state.ends_with("held")).count(), 0);
}

#[test]
fn a_deadline_releases_a_pending_hold_before_the_order_expires() {
    let rig = Alone::start("");
    rig.sim.faults("supplier", json!({"pending_ms": 600_000}));
    rig.release(1);
    let [holding, idle] = ["G1", "G3"]
        .map(|train| rig.place(train, json!({"trains": [train], "deadline": time_in(6000)})));
    rig.client.reaches(&idle, "expired");
    rig.client.reaches(&holding, "expired");
    assert_eq!(states(&rig), ["supplier released"]);
}

#[test]
fn a_callback_prompts_a_question_about_its_hold_and_takes_only_its_suppliers_token() {
    let rig = Alone::start("");
    rig.sim.faults("supplier", json!({"pending_ms": 600_000}));
    rig.release(1);
    rig.place("slow", json!({}));
    wait_until("the hold", || !rig.sim.ledger().is_empty());
    let hold = rig.sim.ledger().remove(0);
    let path = text(&hold["request"]["callback_url"]).strip_prefix(&rig.client.url).unwrap();
    let call = |key| rig.client.with_key(key).call("POST", path, &json!({"hold_id": hold["id"]})).0;
    assert_eq!([call("sim-token"), call("wrong"), call(&rig.client.key)], [204, 401, 403]);
    // Unprompted it asks every 4 s, and so would need over three minutes for this.
    wait_until("50 questions", || {
        call("sim-token");
        rig.sim.ledger()[0]["calls"].as_u64() >= Some(50)
    });
}

#[test]
fn unsuitable_seats_are_released_and_the_order_watches_on() {
    for fault in [json!({"class": "standing"}), json!({"fare_fen": 70_001})] {
        let rig = Alone::start("");
        rig.sim.faults("supplier", fault);
        rig.release(1);
        let id = rig.place("picky", json!({"max_fare_fen": 70_000}));
        has_had(&rig, &id, "hold.closed");
        assert_eq!(states(&rig)[0], "supplier released");
        rig.sim.faults("supplier", json!({}));
        assert_eq!(rig.client.reaches(&id, "ticketed")["ticket"]["total_fen"], 66_100);
    }
}

#[test]
fn a_busy_supplier_passes_the_order_to_the_next_under_a_new_id() {
    let rig = Alone::start(TWO_SUPPLIERS);
    rig.sim.faults("supplier", json!({"refuse": "busy"}));
    rig.release(1);
    assert_eq!(
        rig.client.reaches(&rig.place("a", json!({})), "ticketed")["ticket"]["supplier"],
        "west"
    );
    assert_eq!(states(&rig), ["supplier refused", "supplier-west ticketed"]);
}

#[test]
fn a_dead_supplier_keeps_its_hold_until_an_operator_resolves_it() {
    let rig = Alone::start(TWO_SUPPLIERS);
    rig.sim.faults("supplier", json!({"down": true}));
    rig.release(2);
    let stuck = rig.place("stuck", json!({}));
    wait_until("the circuit to open", || rig.node.admin.metric("circuit_open") == 1.0);
    assert_eq!(
        rig.client.reaches(&rig.place("next", json!({})), "ticketed")["ticket"]["supplier"],
        "west"
    );
    rig.client.reaches(&stuck, "holding");

    let hold = rig.node.admin.get("/v1/admin/holds")["holds"][0]["id"].clone();
    let resolution = json!({"state": "released", "reason": "asked by phone"});
    rig.node.admin.ok("POST", &format!("/v1/admin/holds/{}/resolve", text(&hold)), &resolution);
    assert_eq!(rig.client.reaches(&stuck, "ticketed")["ticket"]["supplier"], "west");
    rig.sim.faults("supplier", json!({}));
    wait_until("the circuit to close", || rig.node.admin.metric("circuit_open") == 0.0);
}

#[test]
fn a_hold_that_was_resolved_by_hand_is_never_asked_for_again() {
    let rig = Alone::start("");
    rig.sim.faults("supplier", json!({"down": true}));
    rig.release(1);
    let id = rig.place("a", json!({}));
    wait_until("the circuit to open", || rig.node.admin.metric("circuit_open") == 1.0);
    rig.node.admin.tune(json!({"paused": {"booking": true}}));
    let hold = rig.node.admin.get("/v1/admin/holds")["holds"][0]["id"].clone();
    let resolution = json!({"state": "released", "reason": "asked by phone"});
    rig.node.admin.ok("POST", &format!("/v1/admin/holds/{}/resolve", text(&hold)), &resolution);
    rig.sim.polls(3);
    rig.sim.faults("supplier", json!({}));
    // Longer than the longest wait between two calls.
    rig.sim.polls(18);
    assert_eq!(judge(&[], &[], &rig.sim.ledger()), Faults::default());
    rig.client.reaches(&id, "watching");
}

#[test]
fn a_trip_conflict_drops_that_train_and_a_passenger_refusal_fails_the_order() {
    let rig = Alone::start("");
    rig.sim.faults("supplier", json!({"refuse": "trip_conflict"}));
    rig.release(1);
    let id = rig.place("a", json!({"trains": ["G1", "G3"]}));
    has_had(&rig, &id, "hold.refused");
    rig.sim.faults("supplier", json!({"refuse": "passenger"}));
    rig.sim.polls(3);
    rig.sim.release(&rig.date, "G3", "second", 1);
    rig.client.reaches(&id, "failed");
    let trains: Vec<Value> =
        rig.sim.ledger().iter().map(|hold| hold["request"]["train"].clone()).collect();
    assert_eq!(trains, ["G1", "G3"]);
}

#[test]
fn an_amended_order_keeps_its_place_and_priority_goes_first() {
    let rig = Alone::start("");
    let amended = rig.place("amended", json!({"trains": ["G3"]}));
    let (younger, urgent) =
        (rig.place("younger", json!({})), rig.place("urgent", json!({"priority": 1})));
    rig.client.ok("PATCH", &format!("/v1/orders/{amended}"), &json!({"trains": ["g1"]}));
    let ahead = |id: &str| {
        rig.client.get(&format!("/v1/orders/{id}/explain"))["routes"][0]["trains"][0].clone()
    };
    let why = wait_for("the queue", || Some(ahead(&younger)).filter(|why| why["ahead"] == 2));
    assert_eq!(why["reason"], "sold_out");
    rig.release(2);
    rig.client.reaches(&amended, "ticketed");
    rig.client.reaches(&urgent, "ticketed");
    rig.client.reaches(&younger, "watching");
    assert_eq!(rig.client.call("PATCH", &format!("/v1/orders/{amended}"), &json!({})).0, 409);
}

#[test]
fn paused_booking_buys_nothing_and_the_pause_survives_a_restart() {
    let mut rig = Alone::start("");
    rig.node.admin.tune(json!({"paused": {"booking": true}}));
    rig.release(1);
    let id = rig.place("a", json!({}));
    rig.node.restart();
    rig.sim.polls(4);
    assert_eq!(states(&rig), [""; 0]);
    rig.node.admin.tune(json!({"paused": {"booking": false}}));
    rig.client.reaches(&id, "ticketed");
    let audit = rig.node.admin.get("/v1/admin/audit");
    assert_eq!(
        items(&audit["entries"]).iter().filter(|one| one["action"] == "frequency.changed").count(),
        2
    );
}

#[test]
#[ignore = "needs SEATWATCH_RECORDINGS"]
fn recordings_of_beijing_to_baoding_give_a_hard_sleeper_on_k599() {
    let folder = std::env::var("SEATWATCH_RECORDINGS").unwrap();
    let rows =
        std::fs::read_to_string(format!("{folder}/replies/2026-10-beijing-baoding.rows.txt"))
            .unwrap();
    let sim = Sim::start(&["--stations", &format!("{folder}/stations/station_name.2026.js")]);
    let body = json!({"status": true, "data": {"result": rows.lines().collect::<Vec<_>>()}});
    sim.faults("railway", json!({"body": body.to_string()}));
    sim.faults("supplier", json!({"boundless": true}));
    let node = Node::start("a", Settings::of(&sim));
    let (client, date) = (node.admin.distributor(json!({"name": "acme"})).0, day(3));
    let trip = json!({"from": "北京丰台", "to": "保定", "trains": ["K599"], "classes": ["硬卧"]});
    client.reaches(&client.place(&order("a", &date, trip)), "ticketed");
    let request = sim.ledger().remove(0)["request"].take();
    let fields = ["date", "train", "train_id", "from", "to", "depart", "class", "class_code"];
    assert_eq!(
        fields.map(|field| text(&request[field])),
        [&date, "K599", "330000K59800", "FTP", "BDP", "05:19", "hard_sleeper", "3"]
    );
}

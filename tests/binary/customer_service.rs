//! What a desk does for customers: many orders at once, corrections, and why there is no ticket.

use std::fs;

use harness::{
    ALERTS, Alone, cluster::Plan, day, items, order, seats_between, servers::run, text, time_in,
    wait_for, wait_until,
};
use serde_json::{Value, json};

use crate::cli::{client, failure};

fn last_event(rig: &Alone, id: &str) -> Value {
    items(&rig.client.get(&format!("/v1/orders/{id}/events"))["events"]).last().unwrap().clone()
}

fn webhooks(rig: &Alone, kind: &str) -> Vec<Value> {
    let body = |one: Value| serde_json::from_str::<Value>(text(&one["body"])).unwrap();
    rig.sim.inbox("hooks").into_iter().map(body).filter(|one| one["type"] == kind).collect()
}

fn explain(rig: &Alone, id: &str) -> Value {
    rig.client.get(&format!("/v1/orders/{id}/explain"))
}

#[test]
fn many_orders_are_changed_only_with_their_count_and_the_reason_reaches_the_distributor() {
    let rig = Alone::start("");
    rig.release(1);
    let ids = rig.place_many(3);
    rig.client.reaches(&ids[0], "ticketed");
    let spared = rig.place("spared", json!({"trains": ["G3"]}));
    let agent = rig.node.admin.operator("desk", "agent");
    let cancel = |more: &str| client(&agent, &format!("orders cancel-all --train G1 {more}"));
    assert!(failure(&mut cancel("--reason snow --count 2")).contains("give --count 3"));
    assert_eq!(rig.client.history(&ids[1]), ["order.accepted"]);

    let amend = json!({
        "action": "amend", "ids": [ids[1], "x"], "reason": "upgrade",
        "amendment": {"classes": ["first"]},
    });
    let results = agent.ok("POST", "/v1/orders/bulk", &amend)["results"].take();
    assert_eq!([&results[0]["status"], &results[1]["status"]], [200, 404]);
    let amended = last_event(&rig, &ids[1]);
    assert!(["second → first", "upgrade"].iter().all(|one| text(&amended["detail"]).contains(one)));

    for _ in 0..2 {
        assert!(failure(&mut cancel("--reason snow --count 3")).contains("2 done, 1 refused"));
    }
    assert!(text(&last_event(&rig, &ids[2])["detail"]).contains("snow"));
    let told = wait_for("two webhooks", || {
        Some(webhooks(&rig, "order.cancelled")).filter(|all| all.len() == 2)
    });
    assert!(told.iter().all(|one| one["data"]["order"]["reason"] == "snow"), "{told:?}");
    let audit = rig.node.admin.get("/v1/admin/audit?action=order.cancelled");
    assert_eq!(items(&audit["entries"]).len(), 1, "{audit}");
    assert_eq!(rig.client.history(&spared), ["order.accepted"]);
}

#[test]
fn an_operator_imports_a_file_for_a_distributor() {
    let rig = Alone::start("");
    let row = |reference: &str, to: &str| {
        format!("{reference},北京南,{to},{},second,测试甲,passport,E12345670\n", rig.date)
    };
    let header = "reference,from,to,dates,classes,name,id_type,id_number\n";
    let sheet = [header, &row("a", "上海虹桥"), &row("b", "南京南")].concat();
    let (status, read) = rig.client.raw("POST", "/v1/orders/read-file", sheet.as_bytes());
    let read: Value = serde_json::from_str(&read).unwrap();
    assert_eq!((status, &read["rows"][1]["order"]["to"]), (200, &json!(["南京南"])), "{read}");
    assert_eq!(rig.client.all_orders(), Some(Vec::new()));

    let file = rig.node.path("orders.csv");
    fs::write(&file, sheet).unwrap();
    let agent = rig.node.admin.operator("desk", "agent");
    assert!(failure(client(&agent, "orders import").arg(&file)).contains("distributor"));
    run(client(&agent, "orders import --distributor acme").arg(&file));
    assert_eq!(rig.client.all_orders().unwrap().len(), 2);
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn an_order_whose_stations_are_corrected_keeps_its_place_and_leaves_its_old_route() {
    let (cluster, date) = (Plan::default().start(), day(3));
    let api = cluster.client(0);
    let mistyped = api.place(&order("first", &date, json!({"to": "南京南"})));
    let later = api.place(&order("second", &date, json!({})));
    let polled = |id: &str| {
        let routes = api.get(&format!("/v1/orders/{id}/explain"))["routes"].take();
        routes[0]["status"] == "watching"
    };
    wait_until("both routes", || polled(&mistyped) && polled(&later));
    let corrected = json!({"to": "上海虹桥"});
    cluster.client(1).ok("PATCH", &format!("/v1/orders/{mistyped}"), &corrected);
    let events = api.get(&format!("/v1/orders/{mistyped}/events"))["events"].take();
    assert!(text(&events[1]["detail"]).contains("to: NKH → AOH"), "{events}");

    let pause =
        |booking: bool| cluster.nodes[0].admin.tune(json!({"paused": {"booking": booking}}));
    pause(true);
    cluster.sim.api.ok("POST", "/sim/seats", &json!([seats_between("VNP", "NKH", &date, 1)]));
    cluster.sim.release(&date, "G1", "second", 1);
    wait_until("the corrected order to be ahead", || {
        let routes = api.get(&format!("/v1/orders/{later}/explain"))["routes"].take();
        routes[0]["trains"][0]["ahead"] == 1
    });
    pause(false);
    assert_eq!(api.reaches(&mistyped, "ticketed")["ticket"]["to"], "AOH");
    assert_eq!(cluster.sim.orders_with("ticketed"), [mistyped]);
}

#[test]
fn a_withdrawn_train_is_told_once_to_each_order_that_names_it_and_to_the_operator() {
    let mut rig = Alone::start(ALERTS);
    let opted_in = json!({"extra_events": ["train.suspended"]});
    rig.node.admin.ok("PATCH", "/v1/admin/distributors/acme", &opted_in);
    let profile = json!({"name": "other", "webhook_url": rig.sim.url("/sim/inbox/other")});
    let (other, _) = rig.node.admin.distributor(profile);
    rig.release(1);
    let ticketed = rig.place("ticketed", json!({}));
    rig.client.reaches(&ticketed, "ticketed");
    let waiting = rig.place("waiting", json!({}));
    let any_train = rig.place("any", json!({"trains": []}));
    let not_opted_in = other.place(&rig.order("a", json!({})));

    rig.sim.faults("railway", json!({"suspended": ["G1"]}));
    let tellings = |rig: &Alone, id: &str| {
        rig.node.admin.history(id).iter().filter(|kind| *kind == "train.suspended").count()
    };
    wait_until("two webhooks", || webhooks(&rig, "train.suspended").len() == 2);
    rig.sim.alerted("G1");
    assert_eq!(explain(&rig, &waiting)["routes"][0]["trains"][0]["reason"], "suspended");

    rig.node.restart();
    let late = rig.place("late", json!({}));
    wait_until("the late order", || tellings(&rig, &late) == 1);
    let counts = [&ticketed, &waiting, &not_opted_in, &any_train].map(|id| tellings(&rig, id));
    assert_eq!(counts, [1, 1, 1, 0]);
    assert_eq!(rig.sim.inbox("other"), [Value::Null; 0]);
    let dismissal = json!({"train": "G1", "date": rig.date, "reason": "all were rung"});
    rig.node.admin.ok("POST", "/v1/admin/suspensions/dismiss", &dismissal);
    assert_eq!(rig.node.admin.get("/v1/admin/overview")["suspended_trains"], json!([]));
}

#[test]
fn an_ended_order_still_says_which_seats_were_seen_and_why_they_did_not_fit() {
    let mut rig = Alone::start("");
    let id = rig.place("a", json!({"max_fare_fen": 100}));
    rig.release(1);
    rig.sim.release(&rig.date, "G3", "second", 1);
    rig.sim.polls(3);
    rig.client.post(&format!("/v1/orders/{id}/cancel"));
    rig.node.restart();
    let seen = explain(&rig, &id)["seen"].take();
    let reasons = items(&seen).iter().map(|one| (text(&one["train"]), text(&one["mismatch"])));
    assert_eq!(Vec::from_iter(reasons), [("G1", "fare"), ("G3", "train")]);
}

#[test]
fn a_deadline_before_presale_gets_a_warning() {
    let rig = Alone::start("");
    let early = rig.order("a", json!({"dates": [day(40)], "deadline": time_in(3_600_000)}));
    let placed = rig.client.ok("POST", "/v1/orders", &early);
    assert!(text(&placed["warnings"][0]).starts_with("deadline:"), "{placed}");
    let path = format!("/v1/orders/{}", text(&placed["id"]));
    assert_eq!(
        items(&rig.client.ok("PATCH", &path, &json!({"deadline": null}))["warnings"]).len(),
        0
    );
}

#[test]
fn the_budget_changes_without_a_restart_and_an_echoed_rate_changes_nothing() {
    let rig = Alone::start("");
    let admin = &rig.node.admin;
    rig.place("a", json!({}));
    rig.sim.polls(2);
    let mut echoed = admin.get("/v1/admin/frequency");
    assert_eq!(admin.tune(json!({"budget": 0.5, "expected": {"budget": null}}))["rate"], 0.5);
    echoed["period_ms"] = 100.into();
    assert_eq!(admin.tune(echoed)["rate"], 0.5);
    assert_eq!(admin.call("PUT", "/v1/admin/frequency", &json!({"budget": 1e-9})).0, 422);
    let stale = json!({"budget": 9, "expected": {"budget": null}});
    assert_eq!(admin.call("PUT", "/v1/admin/frequency", &stale).0, 409);
    wait_until("polls two seconds apart", || {
        let polls = rig.sim.requests(0);
        polls.last_chunk().is_some_and(|[a, b, c]| b.at - a.at > 1500 && c.at - b.at > 1500)
    });
    assert_eq!(admin.tune(json!({"budget": null}))["rate"], 500.0);
    rig.sim.polls(30);
}

#[test]
fn a_reason_names_no_passenger_and_a_cancel_takes_any_reason() {
    let rig = Alone::start("");
    let admin = &rig.node.admin;
    let person = json!([{"name": "张三丰", "id_type": "passport", "id_number": "E11112222"}]);
    let ids = [rig.place("a", json!({})), rig.place("b", json!({"passengers": person}))];
    let same_people =
        json!({"action": "amend", "ids": ids, "reason": "x", "amendment": {"passengers": person}});
    assert_eq!(admin.call("POST", "/v1/orders/bulk", &same_people).0, 422);
    let cancel = json!({"action": "cancel", "ids": ids, "reason": "张三丰 e11112222 rang"});
    let results = admin.ok("POST", "/v1/orders/bulk", &cancel)["results"].take();
    assert_eq!(results[0]["order"]["reason"], "*** ******222 rang");

    let path = format!("/v1/orders/{}/cancel", rig.place("c", json!({})));
    let cancelled = rig.client.ok("POST", &path, &json!({"reason": "a line\n".repeat(50)}));
    assert_eq!(cancelled["state"], "cancelled");
}

#[test]
fn a_train_that_was_refused_to_a_mistyped_passenger_is_bought_for_the_corrected_one() {
    let rig = Alone::start("");
    rig.sim.faults("supplier", json!({"refuse": "trip_conflict"}));
    rig.release(1);
    let id = rig.place("a", json!({"trains": ["G1", "G3"]}));
    wait_until("the drop", || explain(&rig, &id)["routes"][0]["trains"][0]["reason"] == "dropped");
    rig.sim.faults("supplier", json!({}));
    let person = json!([{"name": "张三丰", "id_type": "passport", "id_number": "E11112222"}]);
    rig.client.ok("PATCH", &format!("/v1/orders/{id}"), &json!({"passengers": person}));
    assert_eq!(rig.client.reaches(&id, "ticketed")["ticket"]["train"], "G1");

    let has_no_supplier = || rig.client.get("/v1/me")["status"]["no_supplier"] == true;
    assert!(!has_no_supplier());
    rig.node.admin.tune(json!({"paused": {"suppliers": ["east"]}}));
    assert!(has_no_supplier());
}

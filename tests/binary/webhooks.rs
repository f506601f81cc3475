//! Webhooks and the event feed.

use harness::{Alone, items, text, wait_for, wait_until};
use serde_json::{Value, json};

/// The bodies that the inbox accepted, with their ids, each checked against its signature.
fn delivered(rig: &Alone) -> Vec<Value> {
    let verifier = standardwebhooks::Webhook::new(&rig.webhook_secret).unwrap();
    let open = |message: &Value| {
        let headers = ["webhook-id", "webhook-timestamp", "webhook-signature"]
            .map(|name| (name.parse().unwrap(), text(&message["headers"][name]).parse().unwrap()));
        let body = text(&message["body"]);
        verifier.verify(body.as_bytes(), &headers.into_iter().collect()).unwrap();
        let mut event: Value = serde_json::from_str(body).unwrap();
        event["id"] = message["headers"]["webhook-id"].clone();
        event
    };
    rig.sim.inbox("hooks").iter().filter(|message| message["status"] == 200).map(open).collect()
}

fn failed(rig: &Alone) -> Vec<Value> {
    items(&rig.node.admin.get("/v1/admin/distributors/acme/failed-webhooks")["webhooks"]).to_vec()
}

fn place_and_cancel(rig: &Alone, count: usize) {
    for id in rig.place_many(count) {
        rig.client.post(&format!("/v1/orders/{id}/cancel"));
    }
}

/// When the inbox was called, once it has been called `count` times.
fn attempts(rig: &Alone, count: usize) -> Vec<i64> {
    let inbox =
        wait_for("attempts", || Some(rig.sim.inbox("hooks")).filter(|all| all.len() >= count));
    inbox.iter().filter_map(|message| message["at"].as_i64()).collect()
}

fn feed(rig: &Alone) -> Vec<Value> {
    items(&rig.client.get("/v1/events")["events"]).to_vec()
}

#[test]
fn webhooks_arrive_signed_and_in_order_through_an_outage_and_a_kill() {
    let mut rig = Alone::start("");
    rig.sim.answer("hooks", 500, "");
    rig.release(5);
    let ids = ["a", "b", "c", "d", "e"].map(|reference| rig.place(reference, json!({})));
    ids.iter().for_each(|id| drop(rig.client.reaches(id, "ticketed")));
    wait_until("five failures", || failed(&rig).len() == 5);
    rig.node.restart();
    rig.sim.answer("hooks", 200, "");
    assert_eq!(rig.node.admin.post("/v1/admin/distributors/acme/redeliver").0, 200);
    wait_until("every webhook", || delivered(&rig).len() == 10);
    for id in ids {
        let of_order = |all: Vec<Value>| {
            all.into_iter().filter(|one| one["data"]["order"]["id"] == id).collect::<Vec<_>>()
        };
        let hooks = of_order(delivered(&rig));
        assert_eq!([&hooks[0]["type"], &hooks[1]["type"]], ["order.held", "order.ticketed"]);
        assert_eq!(hooks, of_order(feed(&rig)));
    }
}

#[test]
fn a_hanging_endpoint_delays_no_other_distributor() {
    let rig = Alone::start("");
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let profile = json!({"name": "silent", "webhook_url": format!("http://{}", silent.local_addr().unwrap())});
    let (other, _) = rig.node.admin.distributor(profile);
    // One after another, these would take 2,000 s.
    for id in other.place_all((0..200).map(|n| rig.order(&n.to_string(), json!({})))) {
        other.post(&format!("/v1/orders/{id}/cancel"));
    }
    rig.client.post(&format!("/v1/orders/{}/cancel", rig.place("a", json!({}))));
    assert_eq!(wait_for("the webhook", || delivered(&rig).pop())["type"], "order.cancelled");
}

#[test]
fn seats_are_reported_once_for_each_appearance_even_across_a_restart() {
    let mut rig = Alone::start("");
    let id = rig.place("watcher", json!({"mode": "notify", "passengers": null, "seats": 2}));
    rig.release(2);
    let found = wait_for("a report", || feed(&rig).pop());
    assert_eq!(
        (&found["type"], &found["data"]["offers"][0]["count"]),
        (&json!("seats.found"), &json!(2))
    );
    rig.node.restart();
    rig.sim.polls(4);
    assert_eq!(feed(&rig).len(), 1);

    rig.client.reaches(&rig.place("buyer", json!({})), "ticketed");
    rig.sim.polls(3);
    rig.release(1);
    wait_until("a second report", || {
        feed(&rig).iter().filter(|one| one["type"] == "seats.found").count() == 2
    });
    rig.client.reaches(&id, "watching");
}

#[test]
fn a_410_ends_the_retries_and_the_event_outlasts_a_cleared_url() {
    let rig = Alone::start("");
    rig.sim.answer("hooks", 410, "");
    place_and_cancel(&rig, 1);
    let failure = wait_for("the failure", || failed(&rig).pop());
    assert_eq!(failure["next_attempt_at"], Value::Null, "{failure}");

    let (admin, acme) = (&rig.node.admin, "/v1/admin/distributors/acme");
    admin.ok("PATCH", acme, &json!({"webhook_url": null}));
    admin.post(&format!("{acme}/redeliver"));
    wait_until("the cause", || {
        failed(&rig).iter().any(|one| one.to_string().contains("no webhook_url"))
    });
    rig.sim.answer("hooks", 200, "");
    admin.ok("PATCH", acme, &json!({"webhook_url": rig.sim.url("/sim/inbox/hooks")}));
    admin.post(&format!("{acme}/redeliver"));
    assert_eq!(wait_for("the webhook", || delivered(&rig).pop())["type"], "order.cancelled");
    assert_eq!(rig.sim.inbox("hooks").len(), 2);
}

#[test]
fn retry_after_is_obeyed() {
    let rig = Alone::start("");
    rig.sim.api.ok("PUT", "/sim/inbox/hooks", &json!({"status": 429, "retry_after": 4}));
    place_and_cancel(&rig, 1);
    let times = attempts(&rig, 2);
    assert!(times[1] - times[0] >= 4000, "{times:?}");
}

#[test]
fn a_receiver_that_fails_everything_gets_16_attempts_a_second() {
    let rig = Alone::start("");
    rig.sim.answer("hooks", 500, "");
    place_and_cancel(&rig, 200);
    let times = attempts(&rig, 50);
    assert!(times.windows(17).all(|run| run[16] - run[0] >= 1000), "{times:?}");
}

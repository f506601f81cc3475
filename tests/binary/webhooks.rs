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
    let failed =
        || rig.node.admin.get("/v1/admin/distributors/acme/failed-webhooks")["webhooks"].take();
    wait_until("five failures", || items(&failed()).len() == 5);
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

//! Statuses, roles, limits and secrets.

use std::fs;

use harness::{Alone, Node, Settings, Sim, items, party, text, wait_until};
use serde_json::{Value, json};

#[test]
fn bad_input_gets_its_status_and_names_the_cause() {
    let rig = Alone::start("");
    rig.place("taken", json!({}));
    let order = |changes| rig.order("new", changes).to_string();
    let batch =
        |count, padding: usize| json!({"orders": vec![" ".repeat(padding); count]}).to_string();
    for (path, body, status, cause) in [
        ("", "{".into(), 400, "not JSON"),
        ("", "[]".into(), 422, "JSON object"),
        ("", order(json!({"colour": "red"})), 422, "colour"),
        ("", order(json!({"dates": "2027-02-01"})), 422, "dates"),
        ("", order(json!({"to": "上海红桥"})), 422, "上海虹桥"),
        ("", order(json!({"reference": "taken", "trains": []})), 409, "reference"),
        ("", order(json!({"reference": "x".repeat(64 << 10)})), 413, "64 KiB"),
        ("/batch", batch(1001, 0), 422, "1000"),
        ("/nothing/cancel", String::new(), 404, "no such order"),
    ] {
        let (found, problem) =
            rig.client.raw("POST", &format!("/v1/orders{path}"), body.as_bytes());
        let problem: Value = serde_json::from_str(&problem).unwrap();
        assert!(found == status && text(&problem["detail"]).contains(cause), "{found} {problem}");
    }
    assert_eq!(rig.client.all_orders().unwrap().len(), 1);
}

#[test]
fn a_batch_over_4_mib_is_refused_before_it_is_sent_and_a_stalled_one_is_dropped() {
    use std::io::{BufRead, BufReader};
    let rig = Alone::start("");
    for (length, status) in [((4 << 20) + 1, "413"), (4 << 20, "400")] {
        let link = rig.client.stall_upload(length);
        assert!(BufReader::new(link).lines().next().unwrap().unwrap().contains(status));
    }
}

#[test]
fn each_order_of_a_batch_stands_alone_and_a_repeat_passes_the_quota() {
    let rig = Alone::start("");
    let (capped, _) = rig.node.admin.distributor(json!({"name": "capped", "max_live_orders": 2}));
    let plain = |reference| rig.order(reference, json!({}));
    let orders = json!({"orders": [plain("a"), 7, plain("b"), plain("c"), plain("a")]});
    let answer = capped.ok("POST", "/v1/orders/batch", &orders);
    let statuses: Vec<&Value> =
        items(&answer["results"]).iter().map(|one| &one["status"]).collect();
    assert_eq!(statuses, [201, 422, 201, 429, 200]);
}

#[test]
fn a_key_opens_only_its_own_doors() {
    let rig = Alone::start("auth.metrics_key = 'scrape'");
    let order = format!("/v1/orders/{}", rig.place("a", json!({})));
    let (rival, _) = rig.node.admin.distributor(json!({"name": "rival"}));
    let keys = ["wrong", "scrape", &rival.key, &rig.client.key, &rig.node.admin.key];
    for (path, statuses) in [
        (&*order, [401, 403, 404, 200, 200]),
        ("/v1/events", [401, 403, 200, 200, 403]),
        ("/v1/admin/cluster", [401, 403, 403, 403, 200]),
        ("/metrics", [401, 200, 403, 403, 200]),
        ("/healthz", [200; 5]),
        ("/", [200; 5]),
    ] {
        assert_eq!(keys.map(|key| rival.with_key(key).raw("GET", path, &[]).0), statuses, "{path}");
    }
    assert_eq!(rival.all_orders().unwrap().len(), 0);

    let (_, rotated) = rig.node.admin.post("/v1/admin/distributors/rival/rotate");
    let renewed = rival.with_key(text(&rotated["key"]));
    assert_eq!([&rival, &renewed].map(|api| api.all_orders().is_some()), [false, true]);
    rig.node.admin.ok("PATCH", "/v1/admin/distributors/rival", &json!({"disabled": true}));
    assert_eq!(renewed.raw("GET", "/v1/orders", &[]).0, 401);
}

#[test]
fn passengers_and_keys_reach_neither_disk_nor_log_in_the_clear() {
    let mut rig = Alone::start("");
    rig.release(1);
    let id = rig.place("findable", json!({}));
    assert_eq!(rig.client.reaches(&id, "ticketed")["passengers"][0]["id_number"], "******670");
    assert_eq!(
        rig.sim.ledger()[0]["request"]["passengers"][0]["id_number"],
        party(1)[0]["id_number"]
    );
    rig.node.process.kill();
    let files = fs::read_dir(rig.node.path("data"))
        .unwrap()
        .map(|file| fs::read(file.unwrap().path()).unwrap());
    let all = String::from_utf8_lossy(&files.flatten().collect::<Vec<u8>>()).into_owned()
        + &rig.node.process.output();
    let secrets = [
        "findable",
        "E12345670",
        "测试甲",
        &rig.client.key,
        &rig.webhook_secret,
        &rig.node.admin.key,
    ];
    assert_eq!(
        secrets.map(|secret| all.contains(secret)),
        [true, false, false, false, false, false]
    );
}

#[test]
fn alone_a_node_makes_its_own_keys_and_keeps_the_station_table() {
    use std::os::unix::fs::PermissionsExt;
    let mut sim = Sim::start(&[]);
    let mut node = Node::start(
        "a",
        Settings::of(&sim).with("auth.admin_key =\nauth.passenger_key =\nsuppliers ="),
    );
    let file = node.path("data/admin_key");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    let admin = node.admin.with_key(fs::read_to_string(file).unwrap().trim());
    sim.process.kill();
    assert!(node.process.terminate().success());
    node.restart();
    assert_eq!(
        admin.get("/v1/stations?q=beijingnan")["stations"][0],
        json!({"code": "VNP", "name": "北京南", "city": "北京"})
    );
    let (client, _) = admin.distributor(json!({"name": "acme"}));
    let status = |mode| {
        client
            .call(
                "POST",
                "/v1/orders",
                &harness::order(mode, &harness::day(3), json!({"mode": mode})),
            )
            .0
    };
    assert_eq!([status("ticket"), status("notify")], [422, 201]);
}

#[test]
fn ended_orders_are_purged_after_their_retention() {
    let rig = Alone::start("database.retention = '1s'");
    let (ended, live) = (rig.place("ended", json!({})), rig.place("live", json!({})));
    rig.client.post(&format!("/v1/orders/{ended}/cancel"));
    wait_until("the purge", || rig.client.raw("GET", &format!("/v1/orders/{ended}"), &[]).0 == 404);
    rig.client.reaches(&live, "watching");
}

#[test]
fn explain_gives_each_wanted_train_its_reason() {
    let rig = Alone::start("");
    for (train, class, seats) in [("G3", "second", 1), ("G5", "first", 2), ("G7", "second", 2)] {
        rig.sim.release(&rig.date, train, class, seats);
    }
    let wants = json!({
        "trains": ["G1", "G3", "G5", "G7", "G999", "K501"], "classes": ["second", "first"],
        "passengers": party(2), "max_fare_fen": 70_000, "depart": "06:00-12:00",
    });
    let path = format!("/v1/orders/{}/explain", rig.place("a", wants));
    wait_until("a poll", || rig.client.get(&path)["routes"][0]["observed_at"].is_string());
    let route = rig.client.get(&path)["routes"][0].take();
    let reason = |(train, class): (&str, Value)| {
        items(&route["trains"])
            .iter()
            .find(|one| one["train"] == train && one["class"] == class)
            .unwrap()["reason"]
            .clone()
    };
    let (second, first) = (|| json!("second"), json!("first"));
    let asked = [
        ("G1", second()),
        ("G3", second()),
        ("G5", first),
        ("G7", second()),
        ("G999", Value::Null),
        ("K501", Value::Null),
    ];
    assert_eq!(
        asked.map(reason),
        ["sold_out", "too_few_seats", "fare", "time", "no_such_train", "other_stations"]
    );
}

//! A node takes up the work in a database that a release wrote.

use harness::{
    Node, Settings, Sim,
    history::{Faults, judge},
    items, party,
    released::{Engine, formats},
    text, wait_until,
};
use serde_json::json;

#[test]
fn on_sqlite() {
    check(Engine::Sqlite);
}

#[test]
#[ignore = "needs PostgreSQL; scripts/test installs it"]
fn on_postgres() {
    check(Engine::Postgres);
}

#[test]
#[ignore = "needs MariaDB; scripts/test installs it"]
fn on_mariadb() {
    check(Engine::Mariadb);
}

/// Repeats are recognised, the pause holds, and each open hold is seen through.
fn check(engine: Engine) {
    for format in formats() {
        let (database, account, sim) =
            (engine.load(&format), engine.account(&format), Sim::start(&[]));
        sim.faults("supplier", json!({"boundless": true}));
        for hold in items(&account["holds"]) {
            let request = json!({
                "order_id": hold["order_id"], "date": "2027-02-01", "train": "G1", "train_id": "1",
                "from": "VNP", "to": "AOH", "depart": "06:30", "class": "second", "class_code": "O",
                "passengers": [{"name": "甲", "id_type": "passport", "id_number": "1", "ticket": "adult"}],
            });
            sim.api.ok("PUT", &format!("/supplier/holds/{}", text(&hold["id"])), &request);
        }
        let settings = format!("database.url = '{}'\ndatabase.retention = '100y'", database.url);
        let node = Node::start("a", Settings::of(&sim).with(&settings));
        let admin = &node.admin;
        let name = admin.get("/v1/admin/distributors")["distributors"][0]["name"].take();
        let name =
            percent_encoding::utf8_percent_encode(text(&name), percent_encoding::NON_ALPHANUMERIC);
        let place = format!("/v1/admin/distributors/{name}/orders");
        for shown in items(&account["orders"]) {
            let (status, order) = admin.call("POST", &place, &shown["request"]);
            assert_eq!((status, &order["id"]), (200, &shown["order"]["id"]));
            let mut other = shown["request"].clone();
            other["passengers"] = party(3);
            assert_eq!(admin.call("POST", &place, &other).0, 409);
        }

        wait_until("every hold to end", || admin.get("/v1/admin/holds")["holds"] == json!([]));
        let orders = admin.all_orders().unwrap();
        let state = |reference: &str| {
            text(&orders.iter().find(|order| order["reference"] == reference).unwrap()["state"])
        };
        assert_eq!(
            ["confirming", "cancelling", "held"].map(state),
            ["ticketed", "cancelled", "expired"]
        );
        // Once its travel date has passed, it is released and not paid for.
        assert!(["ticketed", "expired"].contains(&state("holding")));
        assert_eq!((judge(&[], &[], &sim.ledger()), sim.ledger().len()), (Faults::default(), 4));
        assert_eq!(admin.get("/v1/admin/frequency")["paused"]["booking"], true);
    }
}

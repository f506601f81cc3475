//! An order whose stored row is damaged is alerted, and harms no other.

use harness::{
    ALERTS, Alone,
    servers::{self, Server, ask_postgres},
    text, time_in, wait_until,
};
use serde_json::{Value, json};

fn start() -> (Alone, Server) {
    let sql = servers::postgres("-c fsync=off");
    let url = servers::postgres_url(sql.port);
    (Alone::start(&format!("{ALERTS}\ndatabase.url = '{url}'")), sql)
}

fn damage_all(sql: &Server) {
    ask_postgres(sql, "UPDATE orders SET spec = '!' || spec");
}

fn mend_all(sql: &Server) {
    ask_postgres(sql, "UPDATE orders SET spec = substr(spec, 2)");
}

#[test]
#[ignore = "needs PostgreSQL; scripts/test installs it"]
fn it_is_no_404_and_is_watched_again_once_it_is_mended() {
    let (rig, sql) = start();
    let id = rig.place("a", json!({}));
    damage_all(&sql);
    rig.release(1);
    let alert = rig.sim.alerted(&format!("ALERT: node a cannot read order {id}"));
    assert!(alert.contains("its spec"), "{alert}");
    assert!(rig.node.admin.metric("unreadable_total{kind=\"order\"") > 0.0);
    let (status, problem) = rig.client.call("GET", &format!("/v1/orders/{id}"), &Value::Null);
    assert!(status == 500 && text(&problem["detail"]).contains("damaged"), "{status} {problem}");
    let (other, _) = rig.node.admin.distributor(json!({"name": "other"}));
    assert_eq!(other.call("GET", &format!("/v1/orders/{id}"), &Value::Null).0, 404);

    mend_all(&sql);
    rig.client.reaches(&id, "ticketed");
}

/// Damages an order whose supplier is silent, and settles its hold. Returns the order's id.
fn settle(rig: &Alone, sql: &Server, resolution: Value) -> String {
    rig.sim.faults("supplier", json!({"down": true}));
    rig.release(1);
    let id = rig.place("a", json!({}));
    rig.client.reaches(&id, "holding");
    damage_all(sql);
    let holds = || rig.node.admin.get("/v1/admin/holds")["holds"].take();
    let path = format!("/v1/admin/holds/{}/resolve", text(&holds()[0]["id"]));
    assert_eq!(rig.node.admin.call("POST", &path, &resolution).0, 204);
    assert_eq!(holds(), json!([]));
    id
}

#[test]
#[ignore = "needs PostgreSQL; scripts/test installs it"]
fn its_hold_can_be_settled_as_released_and_is_then_released() {
    let (rig, sql) = start();
    settle(&rig, &sql, json!({"state": "released", "reason": "by phone"}));
    rig.sim.faults("supplier", json!({}));
    wait_until("the release", || rig.sim.ledger().iter().any(|hold| hold["state"] == "released"));
}

#[test]
#[ignore = "needs PostgreSQL; scripts/test installs it"]
fn its_hold_can_be_settled_as_ticketed_and_shows_its_ticket_once_it_is_mended() {
    let (rig, sql) = start();
    let ticket = json!({"state": "ticketed", "reason": "by phone", "ticket_number": "E7"});
    let id = settle(&rig, &sql, ticket);
    mend_all(&sql);
    assert_eq!(rig.client.reaches(&id, "ticketed")["ticket"]["ticket_number"], "E7");
}

#[test]
#[ignore = "needs PostgreSQL; scripts/test installs it"]
fn hundreds_of_them_keep_no_sound_order_from_expiring() {
    let (rig, sql) = start();
    rig.place_many(300);
    ask_postgres(&sql, "UPDATE orders SET spec = '!' || spec, due_at = 1");
    let sound = rig.place("sound", json!({"deadline": time_in(3000)}));
    rig.client.reaches(&sound, "expired");
}

#[test]
#[ignore = "needs PostgreSQL; scripts/test installs it"]
fn a_book_entry_that_disagrees_with_its_order_is_written_again() {
    let (mut rig, sql) = start();
    let id = rig.place("a", json!({}));
    rig.node.process.kill();
    ask_postgres(&sql, r#"UPDATE orders SET spec = replace(spec, '"G1"', '"G3"')"#);
    rig.node.restart();
    rig.release(1);
    rig.sim.release(&rig.date, "G3", "second", 1);
    assert_eq!(rig.client.reaches(&id, "ticketed")["ticket"]["train"], "G3");
}

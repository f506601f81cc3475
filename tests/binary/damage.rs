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

fn damage_all(sql: &Server, column: &str) {
    ask_postgres(sql, &format!("UPDATE orders SET {column} = '!' || {column}"));
}

fn mend_all(sql: &Server, column: &str) {
    ask_postgres(sql, &format!("UPDATE orders SET {column} = substr({column}, 2)"));
}

#[test]
#[ignore = "needs PostgreSQL; scripts/test installs it"]
fn it_is_no_404_and_is_watched_again_once_it_is_mended() {
    let (rig, sql) = start();
    let id = rig.place("a", json!({}));
    damage_all(&sql, "spec");
    rig.release(1);
    let alert = rig.sim.alerted(&format!("ALERT: node a cannot read order {id}"));
    assert!(alert.contains("its spec"), "{alert}");
    assert!(rig.node.admin.metric("unreadable_total{kind=\"order\"") > 0.0);
    let (status, problem) = rig.client.call("GET", &format!("/v1/orders/{id}"), &Value::Null);
    assert!(status == 500 && text(&problem["detail"]).contains("damaged"), "{status} {problem}");
    let (other, _) = rig.node.admin.distributor(json!({"name": "other"}));
    assert_eq!(other.call("GET", &format!("/v1/orders/{id}"), &Value::Null).0, 404);

    mend_all(&sql, "spec");
    rig.client.reaches(&id, "ticketed");
}

/// An order whose supplier is silent about its hold.
fn holding(rig: &Alone) -> String {
    rig.sim.faults("supplier", json!({"down": true}));
    rig.release(1);
    let id = rig.place("a", json!({}));
    rig.client.reaches(&id, "holding");
    id
}

fn settle(rig: &Alone, resolution: Value) {
    let holds = || rig.node.admin.get("/v1/admin/holds")["holds"].take();
    let path = format!("/v1/admin/holds/{}/resolve", text(&holds()[0]["id"]));
    assert_eq!(rig.node.admin.call("POST", &path, &resolution).0, 204);
    assert_eq!(holds(), json!([]));
}

fn reaches_once_mended(rig: &Alone, id: &str, state: &str) -> Value {
    let order = rig.client.reaches(id, state);
    let feed = rig.client.get("/v1/events").to_string();
    assert!(feed.contains(&format!("order.{state}")), "{feed}");
    order
}

#[test]
#[ignore = "needs PostgreSQL; scripts/test installs it"]
fn its_hold_can_be_settled_as_released_and_a_cancel_is_not_forgotten() {
    for column in ["spec", "progress", "state"] {
        let (rig, sql) = start();
        let id = holding(&rig);
        rig.client.post(&format!("/v1/orders/{id}/cancel"));
        damage_all(&sql, column);
        settle(&rig, json!({"state": "released", "reason": "by phone"}));
        rig.sim.faults("supplier", json!({}));
        wait_until("the release", || rig.sim.ledger().iter().any(|one| one["state"] == "released"));
        mend_all(&sql, column);
        reaches_once_mended(&rig, &id, "cancelled");
    }
}

#[test]
#[ignore = "needs PostgreSQL; scripts/test installs it"]
fn its_hold_can_be_settled_as_ticketed_and_shows_its_ticket_once_it_is_mended() {
    for column in ["spec", "progress", "state"] {
        let (mut rig, sql) = start();
        let id = holding(&rig);
        damage_all(&sql, column);
        settle(&rig, json!({"state": "ticketed", "reason": "by phone", "ticket_number": "E7"}));
        rig.node.process.kill();
        mend_all(&sql, column);
        rig.node.restart();
        assert_eq!(reaches_once_mended(&rig, &id, "ticketed")["ticket"]["ticket_number"], "E7");
    }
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

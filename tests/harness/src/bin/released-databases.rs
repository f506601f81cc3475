//! Has a release write a database on each engine, with orders in every state that lasts.

use std::{
    fs,
    path::{Path, PathBuf},
};

use clap::Parser;
use harness::{Node, Settings, Sim, day, order, party, released::Engine, wait_until};
use serde_json::{Value, json};

/// SEATWATCH_BIN names the release's binary.
#[derive(Parser)]
struct Options {
    /// Such as tests/released/format-1
    folder: PathBuf,
}

fn main() {
    let Options { folder } = Options::parse();
    fs::create_dir_all(&folder).expect("a writable folder");
    for engine in [Engine::Sqlite, Engine::Postgres, Engine::Mariadb] {
        write(engine, &folder);
    }
}

fn write(engine: Engine, folder: &Path) {
    let (database, sim, date) = (engine.empty(), Sim::start(&[]), day(3));
    let url = format!("database.url = '{}'", database.url);
    let mut node = Node::start("a", Settings::of(&sim).with(&url));
    let (client, _) = node.admin.distributor(json!({"name": "春运🚄", "max_priority": 3}));
    let mut placed = Vec::new();
    let mut place = |reference: &str, changes: Value, state: &str| {
        let request = order(reference, &date, changes);
        let id = client.place(&request);
        client.reaches(&id, state);
        placed.push((id.clone(), request));
        id
    };
    let act = |id: &str, action: &str| client.post(&format!("/v1/orders/{id}/{action}"));

    let resident =
        json!([{"name": "测试乙", "id_type": "resident_id", "id_number": "11010519491231002x"}]);
    let every_field = json!({
        "from": ["beijingnan", "bjp"], "same_city": true, "trains": ["g3", "K501"],
        "exclude_trains": ["G5"], "train_types": ["G", "K"], "classes": ["一等座", "hard_sleeper"],
        "depart": "22:00-12:00", "arrive_by": format!("{}T12:00:00+08:00", day(5)),
        "deadline": format!("{}T20:00:00+08:00", day(2)), "max_fare_fen": 120_000, "priority": 2,
        "passengers": resident,
    });
    place("watching 甲'🚄", every_field, "watching");
    act(&place("cancelled", json!({}), "watching"), "cancel");
    // The holds lapse soon, so that they have lapsed whenever a test opens the database.
    sim.faults("supplier", json!({"hold_ms": 20_000}));
    sim.release(&date, "G1", "second", 7);
    place("ticketed", json!({"passengers": party(2)}), "ticketed");
    let [_, confirming, cancelling] = ["held", "confirming", "cancelling"]
        .map(|name| place(name, json!({"mode": "hold"}), "held"));
    let notify = place("notify", json!({"mode": "notify", "passengers": null}), "watching");
    wait_until("a report", || client.history(&notify).len() > 1);
    sim.faults("supplier", json!({"down": true}));
    place("holding", json!({}), "holding");
    act(&confirming, "confirm");
    act(&cancelling, "cancel");
    let slow = json!([{"from": "北京", "to": "上海", "period_ms": 900}]);
    let frequency = node.admin.tune(json!({"paused": {"booking": true}, "overrides": slow}));

    let account_of = |(id, request): &(String, Value)| {
        let [order, events] =
            ["", "/events"].map(|part| client.get(&format!("/v1/orders/{id}{part}")));
        json!({"request": request, "order": order, "events": events["events"]})
    };
    let account = json!({
        "orders": Value::from_iter(placed.iter().map(account_of)),
        "holds": node.admin.get("/v1/admin/holds")["holds"],
        "feed": client.get("/v1/events")["events"],
        "frequency": frequency,
    });
    assert!(node.process.terminate().success());
    database.save(folder);
    fs::write(engine.account_file(folder), format!("{account}\n")).expect("a writable folder");
}

//! Each database in tests/released was written by a release, and must open whole for ever.

use harness::{
    items,
    released::{Engine, formats},
};
use serde_json::{Value, json};

use super::{Document, Filter, Store};
use crate::{
    config::Keys,
    domain::{
        order::{Order, want::Standing},
        railway::route::ShardId,
        storage::Record,
    },
};

const PASSENGER_KEY: &[u8; 32] = b"seatwatch-tests-passenger-key-32";

async fn records(store: &Store) -> Vec<Record> {
    store.orders(&Filter { limit: 100, ..Filter::default() }).await.unwrap().records
}

/// All that the store holds, one thing to a line.
async fn contents(store: &Store) -> Vec<Value> {
    let mut all = Vec::new();
    for record in records(store).await {
        let history = store.history(&record).await.unwrap();
        all.extend([
            json!(record.order.spec.passengers),
            json!(record.order.progress),
            json!(history),
        ]);
        all.push(json!(record.view()));
    }
    for shard in (0..store.shards()).map(ShardId) {
        all.extend(store.changes(shard, 0).await.unwrap().entries.iter().map(|one| json!(one)));
    }
    for distributor in store.distributors().await.unwrap() {
        let feed = store.feed(distributor.id, 0, 100).await.unwrap();
        all.extend(feed.iter().map(|hook| json!([hook.id, hook.next_at, hook.body.len()])));
        all.push(json!(distributor));
    }
    let routes = store.checkpointed_routes().await.unwrap();
    all.push(routes.iter().map(|one| json!([one.route, one.orders])).collect());
    all.push(json!(store.open_holds(None, 100).await.unwrap()));
    all.push(json!(store.audit_trail(Default::default(), 100).await.unwrap()));
    all.push(json!(store.document(Document::Frequency).await.unwrap()));
    all.push(json!(store.document(Document::Stations).await.unwrap().1.len()));
    all
}

async fn open(url: &str) -> Store {
    let keys = Keys { admin: "".into(), passenger: *PASSENGER_KEY, previous_passenger: None };
    Store::open(url, &keys, None).await.unwrap()
}

#[test]
fn the_first_database_opens_as_reviewed() {
    let (file, dir) = ("tests/released/0.1.0.db", tempfile::tempdir().unwrap());
    std::fs::copy(file, dir.path().join("copy.db")).unwrap();
    let url = format!("sqlite:{}/copy.db", dir.path().display());
    let lines = actix::System::new().block_on(async { contents(&open(&url).await).await });
    let opened = format!("# {file}\n{}\n", itertools::join(lines, "\n"));
    insta::with_settings!({snapshot_path => "../../../tests/binary/snapshots"}, {
        insta::assert_snapshot!("released", opened);
    });
}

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

fn check(engine: Engine) {
    for format in formats() {
        let database = engine.load(&format);
        actix::System::new().block_on(async {
            let store = open(&database.url).await;
            shows_what_the_release_showed(&store, &engine.account(&format)).await;
            the_backfill_completes_each_book_entry(&store).await;
        });
    }
}

async fn shows_what_the_release_showed(store: &Store, account: &Value) {
    let records = records(store).await;
    assert_eq!(records.len(), items(&account["orders"]).len());
    for (record, shown) in records.iter().zip(items(&account["orders"])) {
        let mut history = json!(store.history(record).await.unwrap());
        for line in history.as_array_mut().unwrap() {
            line.as_object_mut().unwrap().remove("message");
        }
        assert_eq!(history, shown["events"]);
        let view = json!(record.clone().view());
        for (field, value) in shown["order"].as_object().unwrap() {
            assert_eq!(view.get(field), Some(value), "{field}");
        }
    }
    assert_eq!(json!(store.open_holds(None, 100).await.unwrap()), account["holds"]);
    let feed = store.feed(records[0].order.distributor, 0, 100).await.unwrap();
    let shown = items(&account["feed"]).iter().map(|event| event["id"].clone());
    assert_eq!(
        feed.iter().map(|hook| json!(hook.id)).collect::<Vec<_>>(),
        shown.collect::<Vec<_>>()
    );
    let (_, frequency) = store.frequency().await.unwrap();
    assert_eq!(json!(frequency.paused), account["frequency"]["paused"]);
    assert_eq!(json!(frequency.overrides), account["frequency"]["overrides"]);
}

async fn the_backfill_completes_each_book_entry(store: &Store) {
    while store.backfill().await.unwrap().is_some() {}
    let records = records(store).await;
    for order in records.iter().map(|record| &record.order) {
        assert_eq!(
            entry(store, order).await,
            order.standing(order.home(store.shards), store.shards)
        );
    }
}

async fn entry(store: &Store, order: &Order) -> Standing {
    let entries = store.changes(order.home(store.shards), 0).await.unwrap().entries;
    entries.into_iter().find(|(id, _)| *id == order.id).unwrap().1
}

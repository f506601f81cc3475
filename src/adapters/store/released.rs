//! Each database in tests/released was written by a release, and must open whole for ever.

use serde_json::{Value, json};

use super::{Document, Filter, Store};
use crate::{config::Keys, domain::route::ShardId};

const PASSENGER_KEY: &[u8; 32] = b"seatwatch-tests-passenger-key-32";

/// All that the store holds, one thing to a line.
async fn contents(store: &Store) -> Vec<Value> {
    let mut all = Vec::new();
    for record in store.orders(Filter { limit: 100, ..Filter::default() }).await.unwrap().0 {
        let history = store.history(&record).await.unwrap();
        all.extend([json!(record.passengers), json!(record.order.progress), json!(history)]);
        all.push(json!(record.view()));
    }
    for shard in (0..store.shards()).map(ShardId) {
        all.extend(store.changes(shard, 0, 0).await.unwrap().entries.iter().map(|one| json!(one)));
    }
    for distributor in store.distributors().await.unwrap() {
        let feed = store.feed(distributor.id, 0, 100).await.unwrap();
        all.extend(feed.iter().map(|hook| json!([hook.id, hook.next_at, hook.body.len()])));
        all.push(json!(distributor));
    }
    all.push(json!(store.noted_routes().await.unwrap()));
    all.push(json!(store.open_holds(None, 100).await.unwrap()));
    all.push(json!(store.audit_trail(None, 100).await.unwrap()));
    all.push(json!(store.document(Document::Frequency).await.unwrap()));
    all.push(json!(store.document(Document::Stations).await.unwrap().1.len()));
    all
}

#[test]
fn every_released_database_opens_whole() {
    let mut opened = String::new();
    let files = std::fs::read_dir("tests/released").unwrap().map(|file| file.unwrap().path());
    for file in itertools::sorted(files) {
        let dir = tempfile::tempdir().unwrap();
        std::fs::copy(&file, dir.path().join("copy.db")).unwrap();
        let keys = Keys { admin: "".into(), passenger: *PASSENGER_KEY, previous_passenger: None };
        let url = format!("sqlite:{}/copy.db", dir.path().display());
        let read = async { contents(&Store::open(&url, &keys, None).await.unwrap()).await };
        let lines = actix::System::new().block_on(read);
        opened += &format!("# {}\n{}\n", file.display(), itertools::join(lines, "\n"));
    }
    insta::with_settings!({snapshot_path => "../../../tests/binary/snapshots"}, {
        insta::assert_snapshot!("released", opened);
    });
}

//! The same behaviours on each engine.

use futures_util::future::join_all;
use harness::servers;
use sea_orm::{ConnectionTrait, EntityTrait};
use serde_json::{Value, json};

use super::*;
use crate::{
    config::Keys,
    domain::{
        calendar::{Days, Time},
        message::msg,
        order::{
            Distributor, Event, HoldId, HoldState, RefundRequest, RefundWay, Reply, State,
            want::OrderId,
        },
        plan::Plan,
        railway::{
            route::ShardId,
            seats::{Class, Offer},
        },
        samples::{
            NOW, PERIOD, SUPPLIERS, attempt, context_at, intake, request, route, row, stations,
        },
        statement::OrderCounts,
        storage::{Change, Record, Verdict, high_water::KEPT_FOR},
    },
};

const SHARD: ShardId = ShardId(0);

#[test]
fn on_sqlite() {
    let dir = tempfile::tempdir().unwrap();
    check(&format!("sqlite:{}/store.db", dir.path().display()), 1);
}

#[test]
#[ignore = "needs PostgreSQL; scripts/test installs it"]
fn on_postgres() {
    let server = servers::postgres("");
    check(&servers::postgres_url(server.port), 4);
}

#[test]
#[ignore = "needs MariaDB; scripts/test installs it"]
fn on_mariadb() {
    let server = servers::mariadb();
    check(&servers::mariadb_url(server.port), 4);
}

#[test]
#[ignore = "needs MySQL; scripts/test installs it"]
fn on_mysql() {
    let server = servers::mysql();
    check(&servers::mysql_url(server.port), 4);
}

/// `nodes` stores open the empty database at the same moment.
fn check(url: &str, nodes: usize) {
    actix::System::new().block_on(async {
        let mut stores = join_all((0..nodes).map(|_| open(url, 1, None))).await;
        let store = stores.pop().unwrap().unwrap();
        assert!(stores.iter().all(|other| other.as_ref().unwrap().id() == store.id()));
        shared_tests::check(&store).await;
        references_are_exact_and_repeats_are_recognised(&store).await;
        a_quota_holds_under_a_race(&store).await;
        a_purge_takes_only_ended_orders(&store).await;
        a_rewrite_keeps_the_fields_of_a_newer_release(&store).await;
        a_damaged_frequency_stops_claims(&store).await;
        a_traveller_is_warned_of_the_latest_orders(&store).await;
        a_purged_mark_is_not_a_lost_one(&store).await;
        only_a_row_of_format_2_records_its_migration(&store).await;
        shared_tests::each_part_of_a_plan_is_open_until_it_is_closed(&store).await;
        shared_tests::an_entry_obeys_the_limit_and_is_followed_until_it_is_sold(&store).await;
        a_limit_holds_under_a_race_and_counts_what_was_sold_before_it(&store).await;
        statements_outlive_the_purge(&store).await;
        the_passenger_key_is_checked_and_can_be_rotated(url).await;
    });
}

async fn open(url: &str, key: u8, previous: Option<u8>) -> anyhow::Result<Store> {
    let previous_passenger = previous.map(|byte| [byte; 32]);
    Store::open(url, &Keys { admin: "".into(), passenger: [key; 32], previous_passenger }, Some(1))
        .await
}

pub fn audit() -> AuditEntry {
    AuditEntry::new(NOW, "test".into(), "made", String::new(), msg::verbatim(""))
}

async fn distributor(store: &Store, name: &str, max_live_orders: Option<u32>) -> Distributor {
    let webhook_url = Some("http://127.0.0.1:9".into());
    let new =
        Distributor { name: name.into(), max_live_orders, webhook_url, ..Distributor::default() };
    store.save_distributor(name, audit(), |_| Ok::<_, ()>(new)).await.unwrap().unwrap()
}

async fn admit(store: &Store, by: &Distributor, orders: &[Value]) -> Vec<(u16, Option<OrderId>)> {
    let stations = stations();
    let submit = |one: &Value| store.submission(request(one.clone()), by.id, &intake(&stations));
    let (admissions, _) = store
        .admit(by, orders.iter().map(submit).collect(), &intake(&stations), false)
        .await
        .unwrap();
    let status = |admission| match admission {
        Admission::Created(record) => (201, Some(record.order.id)),
        Admission::Repeated(record) => (200, Some(record.order.id)),
        Admission::Conflict => (409, None),
        Admission::Damaged => (500, None),
        Admission::Invalid(_) => (422, None),
        Admission::OverQuota(_) => (429, None),
    };
    admissions.into_iter().map(status).collect()
}

pub async fn one_order(store: &Store, name: &str) -> (Distributor, OrderId) {
    let by = distributor(store, name, None).await;
    let id = admit(store, &by, &[json!({})]).await[0].1.unwrap();
    (by, id)
}

async fn apply(store: &Store, order: OrderId, event: Event) -> Verdict {
    let changes = vec![Change::unfenced(order, event)];
    store.change(changes, context_at(NOW)).await.unwrap().verdicts.remove(0)
}

pub fn claim(hold: &str) -> Event {
    let train = row("G1", &[(Class::Second, 1)]);
    let plan = Plan::direct(Offer::new(route().date, &train, train.seats[0]), 1);
    Event::Claim { plan, attempt: attempt(hold) }
}

async fn references_are_exact_and_repeats_are_recognised(store: &Store) {
    let (by, other) =
        (distributor(store, "甲🚄", None).await, distributor(store, "乙", None).await);
    let orders = [
        json!({"reference": "a'🚄"}),
        json!({"reference": "A'🚄"}),
        json!({"reference": "a'🚄", "from": "vnp"}),
        json!({"reference": "a'🚄", "classes": ["first"]}),
        json!({"reference": "b", "classes": []}),
    ];
    let statuses =
        async |by| admit(store, by, &orders).await.iter().map(|one| one.0).collect::<Vec<_>>();
    assert_eq!(statuses(&by).await, [201, 201, 200, 409, 422]);
    assert_eq!(statuses(&by).await, [200, 200, 200, 409, 422]);
    assert_eq!(statuses(&other).await, [201, 201, 200, 409, 422]);
    let page = |cursor| Filter { distributor: Some(by.id), limit: 1, cursor, ..Filter::default() };
    let Page { records: first, next, .. } = store.orders(&page(None)).await.unwrap();
    let Page { records: second, next: end, .. } = store.orders(&page(next)).await.unwrap();
    assert_eq!(
        [&first[0], &second[0]].map(|one| &one.order.spec.asked.reference),
        ["a'🚄", "A'🚄"]
    );
    assert_eq!((&*first[0].order.spec.passengers[0].name, end), ("测试甲", None));
}

async fn a_quota_holds_under_a_race(store: &Store) {
    let by = distributor(store, "capped", Some(3)).await;
    let race =
        (0..8).map(async |n| admit(store, &by, &[json!({"reference": n.to_string()})]).await[0].0);
    let mut statuses = join_all(race).await;
    statuses.sort();
    assert_eq!(statuses, [201, 201, 201, 429, 429, 429, 429, 429]);
    let filter = Filter { distributor: Some(by.id), limit: 1, ..Filter::default() };
    let first = store.orders(&filter).await.unwrap().records[0].order.id;
    for _ in 0..2 {
        apply(store, first, Event::Cancel(None)).await.unwrap();
    }
    let more = admit(store, &by, &[json!({"reference": "x"}), json!({"reference": "y"})]).await;
    assert_eq!([more[0].0, more[1].0], [201, 429]);
}

async fn sell(store: &Store, id: OrderId) {
    let hold = HoldId(format!("sold-{id}"));
    apply(store, id, claim(&hold.0)).await.unwrap();
    let seats = serde_json::from_value(json!([{"class": "second"}])).unwrap();
    let held = Reply { seats, heard_at: Some(NOW + PERIOD), ..Reply::bare(HoldState::Held) };
    for reply in [held, Reply::bare(HoldState::Ticketed)] {
        apply(store, id, Event::Answer { hold: hold.clone(), reply, next: None }).await.unwrap();
    }
}

async fn a_limit_holds_under_a_race_and_counts_what_was_sold_before_it(store: &Store) {
    let mut by = distributor(store, "limited", None).await;
    let orders: Vec<Value> = (0..9).map(|n| json!({"reference": n.to_string()})).collect();
    let ids: Vec<OrderId> =
        admit(store, &by, &orders).await.iter().map(|one| one.1.unwrap()).collect();
    sell(store, ids[0]).await;
    by.buying.daily_limit_fen = Some(4 * 66_100);
    store.save_distributor("limited", audit(), |_| Ok::<_, ()>(by.clone())).await.unwrap().unwrap();
    let claims =
        join_all(ids[1..].iter().map(|id| apply(store, *id, claim(&format!("race-{id}"))))).await;
    assert_eq!(claims.iter().flatten().count(), 3);
    let account = store.accounts().await.unwrap().0.remove(&by.id).unwrap();
    assert_eq!((account.spent, account.reserved), (66_100, 3 * 66_100));
}

async fn statements_outlive_the_purge(store: &Store) {
    let by = distributor(store, "billed", None).await;
    let orders = [
        json!({"reference": "sold", "metadata": {"mode": "desk"}}),
        json!({"reference": "refunding"}),
        json!({"reference": r#""mode":"notify""#}),
        json!({"reference": "watcher", "mode": "notify"}),
    ];
    let ids: Vec<OrderId> =
        admit(store, &by, &orders).await.iter().map(|one| one.1.unwrap()).collect();
    sell(store, ids[0]).await;
    sell(store, ids[1]).await;
    let refund = RefundRequest {
        id: HoldId("refund".into()),
        passengers: None,
        way: RefundWay::Ask(SUPPLIERS.to_vec()),
    };
    apply(store, ids[1], Event::Refund(refund.into())).await.unwrap();
    apply(store, ids[2], Event::Cancel(None)).await.unwrap();
    apply(store, ids[3], Event::Cancel(None)).await.unwrap();

    let days = Days { first: NOW.day(), last: NOW.day() };
    let filter = SalesFilter { days: Some(days), distributor: Some(by.id), supplier: None };
    let statement = async || {
        let mut counts = OrderCounts::default();
        store
            .order_groups(days, Some(by.id))
            .await
            .unwrap()
            .into_iter()
            .for_each(|one| counts.add(one));
        let sales = store.sales(&filter, None).await.unwrap();
        let rest = store.sales(&filter, Some(&sales[0].sale)).await.unwrap();
        let metadata: usize = sales.iter().map(|one| one.metadata.len()).sum();
        (counts.placed, counts.ticketed, counts.cancelled, sales.len(), rest.len(), metadata)
    };
    assert_eq!(statement().await, (3, 2, 1, 2, 1, 1));
    store.purge_orders(Time::NEVER).await.unwrap();
    assert_eq!(statement().await, (3, 2, 1, 2, 1, 0));
    let sold = Filter { sold: Some(filter.clone()), limit: 9, ..Filter::default() };
    let left = store.orders(&sold).await.unwrap().records;
    assert_eq!(left.iter().map(|one| one.order.id).collect::<Vec<_>>(), [ids[1]]);
    let east = store.supplier_answers(days).await.unwrap().remove("east").unwrap();
    assert_eq!((east.answers, east.granted, east.waited_ms), (3, 3, 15_000));
}

async fn a_purge_takes_only_ended_orders(store: &Store) {
    let (by, id) = one_order(store, "leaver").await;
    assert!(store.overdue(&[], Time::NEVER, 0).await.unwrap().sound.is_empty());
    assert!(store.overdue(&[SHARD], NOW, 0).await.unwrap().sound.is_empty());
    assert!(store.overdue(&[SHARD], Time::NEVER, 0).await.unwrap().sound.contains(&id));
    let is_loaded = async || {
        let live = store.live_entries(SHARD, 0, i64::MAX).await.unwrap();
        assert_eq!(live.upto, store.changes(SHARD, 0).await.unwrap().upto);
        live.entries.iter().any(|(other, _)| *other == id)
    };
    assert!(is_loaded().await);
    apply(store, id, Event::Cancel(None)).await.unwrap();
    assert!(!is_loaded().await);
    assert_eq!(store.purge_orders(NOW.before(PERIOD)).await.unwrap(), 0);
    assert_eq!(store.purge_orders(Time::NEVER).await.unwrap(), 4);
    assert!(store.feed(by.id, 0, 9).await.unwrap().is_empty());
    let left = store.orders(&Filter { limit: 99, ..Filter::default() }).await.unwrap().records;
    assert_eq!(left.iter().filter(|one| one.order.state == State::Watching).count(), 10);
}

async fn a_rewrite_keeps_the_fields_of_a_newer_release(store: &Store) {
    let (_, id) = one_order(store, "newer").await;
    let add_fields = format!(
        r#"UPDATE orders SET progress = '{{"later":1}}',
            spec = REPLACE(spec, '"asked":{{', '"asked":{{"later":2,') WHERE id = {id}"#
    );
    store.writer.execute_unprepared(&add_fields).await.unwrap();
    let frequency = r#"{"later":3,"paused":{"polling":true,"later":4}}"#;
    let (version, _) = store.document(Document::Frequency).await.unwrap();
    store.save_document(Document::Frequency, version + 1, frequency.into()).await.unwrap();

    let amendment = serde_json::from_value(json!({"trains": ["G1"]})).unwrap();
    for event in [Event::Amend(std::sync::Arc::new(amendment)), claim("newer")] {
        apply(store, id, event).await.unwrap();
    }
    store.tune(audit(), |frequency| frequency.period_ms = Some(900)).await.unwrap();
    let row = tables::order::Entity::find_by_id(id.0).one(&store.reader).await.unwrap().unwrap();
    let stored = [row.progress, row.spec, store.document(Document::Frequency).await.unwrap().1];
    let [progress, spec, frequency] = stored.map(|text| text.parse::<Value>().unwrap());
    let later = [&progress, &spec["asked"], &frequency, &frequency["paused"]];
    assert_eq!(later.map(|object| &object["later"]), [1, 2, 3, 4]);
    assert_eq!(frequency["paused"]["polling"], true);
}

async fn a_damaged_frequency_stops_claims(store: &Store) {
    let (_, id) = one_order(store, "damaged").await;
    let (version, _) = store.frequency().await.unwrap();
    store.save_document(Document::Frequency, version + 1, "{damaged".into()).await.unwrap();
    assert!(apply(store, id, claim("damaged")).await.is_err());
    store.tune(audit(), |frequency| frequency.paused.booking = false).await.unwrap();
    apply(store, id, claim("damaged")).await.unwrap();
}

async fn a_traveller_is_warned_of_the_latest_orders(store: &Store) {
    let by = distributor(store, "commuter", None).await;
    let listed = async || tables::traveller::Entity::find().all(&store.reader).await.unwrap().len();
    let before = listed().await;
    for batch in [0..10, 10..20, 20..21] {
        let orders: Vec<_> = batch.map(|n| json!({"reference": n.to_string()})).collect();
        let id = admit(store, &by, &orders).await.pop().unwrap().1.unwrap();
        let Record { order, .. } = store.order(id).await.unwrap().unwrap();
        let last_but_one = order.spec.asked.reference.parse::<i32>().unwrap() - 1;
        assert!(order.spec.warnings[0].ends_with(&format!("\"{last_but_one}\"")), "{order:?}");
    }
    assert_eq!(listed().await - before, 16);
}

async fn a_purged_mark_is_not_a_lost_one(store: &Store) {
    let first = *store.expected_marks().own().first().unwrap();
    let later = NOW + KEPT_FOR * 2;
    store.mark_holds(&[], later).await.unwrap();
    store.purge_marks().await.unwrap();
    assert_eq!(tables::mark::Entity::find().all(&store.reader).await.unwrap().len(), 1);
    store.expected_marks().inherit([first].into());
    assert!(store.is_whole().await.unwrap());
}

async fn only_a_row_of_format_2_records_its_migration(store: &Store) {
    let by = distributor(store, "permits", None).await;
    for (id_type, migrations) in [("passport", 1), ("residence_permit", 2), ("residence_permit", 2)]
    {
        let passengers = json!([{"name": "测试甲", "id_type": id_type, "id_number": "1"}]);
        let reference = crate::config::random_token("");
        admit(store, &by, &[json!({"reference": reference, "passengers": passengers})]).await;
        let recorded = sea_orm_migration::seaql_migrations::Entity::find().all(&store.reader);
        assert_eq!(recorded.await.unwrap().len(), migrations);
    }
}

async fn the_passenger_key_is_checked_and_can_be_rotated(url: &str) {
    let refusal = async |key| open(url, key, None).await.err().map(|error| error.to_string());
    assert!(refusal(2).await.unwrap().contains("auth.passenger_key"));
    open(url, 2, Some(1)).await.unwrap();
    assert!(refusal(1).await.is_some());
    let filter = Filter { limit: 1, ..Filter::default() };
    let orders = open(url, 2, None).await.unwrap().orders(&filter).await.unwrap().records;
    assert_eq!(orders[0].order.spec.passengers[0].id_number, "E00000000");
}

//! The behaviours that the simulation relies on, tested alike on each real database and on the
//! simulation's model of one, so that the model cannot drift from them.

#[allow(dead_code, reason = "the simulation uses the rest")]
#[path = "../../../tests/simulation/src/models/sql.rs"]
mod model;

use std::{cell::RefCell, time::Duration};

use futures_util::future::join_all;
use serde_json::json;

use super::{
    Store,
    tests::{audit, claim, one_order},
};
use crate::domain::{
    booking::follow_ups::{Job, Take},
    calendar::Time,
    cluster::{heartbeat::Report, placement::Tenure},
    order::{
        Amendment, BuyingRules, EntryReply, EntryState, Event, HoldId, HoldState, Reply,
        want::{Changes, OrderId, Standing},
    },
    plan::HoldLimit,
    polling::frequency::Frequency,
    railway::{
        route::ShardId,
        seats::{Class, Fen, Offer},
    },
    reconciling::{
        Known,
        listing::{Listed, What},
    },
    samples::{NOW, PERIOD, SUPPLIERS, attempt, best_plan, context_at, order, route, row, stretch},
    storage::{
        Change, Committed, Rejection, ShardRow, Verdict,
        follow_up::{Queue, Task},
        high_water::{Expected, Loss, Mark},
    },
    webhooks::delivery::{Delivery, Webhook},
};

const SHARD: ShardId = ShardId(0);

/// An empty database with one shard.
pub trait Database {
    async fn place(&self, name: &str) -> OrderId;
    async fn commit(&self, changes: Vec<Change>) -> Committed;
    async fn raise_fence(&self, tenure: &Tenure) -> bool;
    async fn take_if_seen(&self, node: &str, seen: Tenure, floor: i64) -> usize;
    async fn mint(&self, floor: i64) -> i64;
    async fn row(&self) -> ShardRow;
    async fn changes_after(&self, version: i64) -> Changes;
    async fn open(&self) -> Vec<(HoldId, i32)>;
    async fn abandoned(&self) -> Vec<HoldId>;
    async fn overdue_at(&self, now: Time) -> Vec<OrderId>;
    async fn retune(&self, change: impl FnOnce(&mut Frequency));
    /// For the distributor of `order`.
    async fn due(&self, order: OrderId, now: Time) -> Vec<Webhook>;
    async fn delivered(&self, delivery: Delivery);
    async fn hasten(&self, by: Duration);
    async fn beat(&self, node: &str, at: Time) -> Vec<(String, Time)>;
    fn expect(&self, mark: Mark);
    /// `None` if the write is refused.
    async fn mark(&self, holds: &[HoldId]) -> Option<Vec<HoldId>>;
    async fn whole(&self) -> bool;
    async fn loss(&self) -> Option<Loss>;
    /// For the distributor of `order`.
    async fn limit(&self, order: OrderId, fen: u64);
    async fn take(&self, take: &Take) -> Vec<Job>;
    async fn known_of(&self, items: &[Listed]) -> Known;
}

#[test]
fn on_the_model() {
    let new = || Model { sql: model::Sql::new(1, 1000).into(), expected: RefCell::default() };
    actix::System::new().block_on(async {
        check(&new()).await;
        each_part_of_a_plan_is_open_until_it_is_closed(&new()).await;
        an_entry_obeys_the_limit_and_is_followed_until_it_is_sold(&new()).await;
    });
}

pub async fn check(database: &impl Database) {
    racing_claims_open_one_hold_under_the_fence(database).await;
    changes_are_read_in_sequence_with_each_orders_last_word(database).await;
    a_pause_stops_claims_that_have_not_heard_of_it(database).await;
    webhooks_wait_behind_a_failed_one(database).await;
    a_hold_that_is_settled_by_hand_is_abandoned(database).await;
    only_watching_orders_are_overdue(database).await;
    generations_only_rise(database).await;
    of_racing_standbys_one_takes_the_fence_that_it_saw(database).await;
    a_node_has_one_heartbeat(database).await;
    a_missing_mark_stops_writes_until_it_has_paused_booking(database).await;
}

async fn apply(db: &impl Database, order: OrderId, event: Event, by: Option<Tenure>) -> Verdict {
    let change = Change { order, event, fence: by.map(|tenure| (SHARD, tenure)) };
    db.commit(vec![change]).await.verdicts.remove(0)
}

async fn racing_claims_open_one_hold_under_the_fence(db: &impl Database) {
    let id = db.place("racer").await;
    let tenure = |owner: &str, epoch| Tenure { owner: owner.into(), epoch };
    for (owner, epoch, wins) in
        [("a", 1, true), ("b", 2, true), ("a", 1, false), ("a", 2, false), ("b", 2, true)]
    {
        assert_eq!(db.raise_fence(&tenure(owner, epoch)).await, wins);
    }
    let stale = apply(db, id, claim("old"), Some(tenure("a", 1))).await;
    assert_eq!(stale.unwrap_err(), Rejection::Fenced);
    let before = db.row().await.version;
    let race = (0..8).map(|n| apply(db, id, claim(&n.to_string()), Some(tenure("b", 2))));
    let won: Vec<_> = join_all(race).await.into_iter().flatten().collect();
    assert_eq!(won.iter().map(|one| one.shown_at).collect::<Vec<_>>(), [Some(before + 1)]);
    let hold = won[0].record.order.open_holds().next().unwrap().id.clone();
    assert_eq!(db.open().await, [(hold.clone(), 2)]);
    assert_eq!(db.mark(&[hold.clone(), HoldId("old".into())]).await, Some(vec![hold]));
    let changes = db.changes_after(before).await;
    assert!(matches!(changes.entries[..], [(order, Standing::Asking { .. })] if order == id));
    assert_eq!(db.row().await, ShardRow { version: changes.upto, fence: tenure("b", 2) });
}

async fn changes_are_read_in_sequence_with_each_orders_last_word(db: &impl Database) {
    let before = db.row().await.version;
    let ids = [db.place("first").await, db.place("second").await];
    let cancels = [ids[0], OrderId(-1)].map(|id| Change::unfenced(id, Event::Cancel(None)));
    let Committed { verdicts, news } = db.commit(cancels.into()).await;
    assert!(matches!(verdicts[..], [Ok(_), Err(Rejection::Missing)]));
    let entries = vec![(ids[0], Standing::Out)];
    assert_eq!(news, [(SHARD, Changes { after: before + 2, upto: before + 3, entries })]);
    let read = db.changes_after(before).await;
    assert_eq!(read.entries.iter().map(|(id, _)| *id).collect::<Vec<_>>(), [ids[1], ids[0]]);
    assert_eq!(db.changes_after(before + 99).await.upto, before + 3, "a book that is ahead");
}

/// Apart from `check`, since it takes the database to format 2.
pub async fn each_part_of_a_plan_is_open_until_it_is_closed(db: &impl Database) {
    let id = db.place("in two legs").await;
    let amendment: Amendment = serde_json::from_value(json!({"transfer": {}})).unwrap();
    let amended = apply(db, id, Event::Amend(amendment.into()), None).await.unwrap().record.order;
    let legs = [[1, 3], [3, 4]]
        .map(|stops| stretch("G1", "2027-02-01T08:00", stops, &[(Class::Second, 1)]));
    let plan = best_plan(&amended, &legs, HoldLimit::NONE, NOW).unwrap();
    let plans_before = db.open().await.len();
    let claimed =
        apply(db, id, Event::Claim { plan, attempt: attempt("legs") }, None).await.unwrap();
    let mut holds: Vec<HoldId> =
        claimed.record.order.open_holds().map(|one| one.id.clone()).collect();
    let all = holds.clone();
    while let Some(hold) = holds.first().cloned() {
        assert_eq!(
            (db.open().await.len(), db.mark(&all).await),
            (plans_before + 1, Some(holds.clone()))
        );
        let reply = Reply::bare(HoldState::Released);
        apply(db, id, Event::Answer { hold, reply, next: None }, None).await.unwrap();
        holds.remove(0);
    }
    assert_eq!(
        (all.len(), db.open().await.len(), db.mark(&all).await),
        (2, plans_before, Some(vec![]))
    );
    apply(db, id, Event::Cancel(None), None).await.unwrap();
}

/// Apart from `check`, for the same reason.
pub async fn an_entry_obeys_the_limit_and_is_followed_until_it_is_sold(db: &impl Database) {
    let (id, entry) = (db.place("queuer").await, HoldId("entry".into()));
    let known_suppliers = SUPPLIERS.to_vec();
    let amendment =
        Amendment { waitlist: Some(Some(true)), known_suppliers, ..Amendment::default() };
    apply(db, id, Event::Amend(amendment.into()), None).await.unwrap();
    let train = row("G1", &[(Class::Second, 0)]);
    let choices = vec![Offer::new(route().date, &train, train.seats[0])];
    let join = Event::Join { choices, attempt: attempt("entry") };
    for (limit, joins) in [(66_099, false), (66_100, true)] {
        db.limit(id, limit).await;
        assert_eq!(apply(db, id, join.clone(), None).await.is_ok(), joins);
    }

    let check = Duration::from_secs(1800);
    let taken = async |queue, now, also_after| {
        let take = Take {
            supplier: "east".into(),
            queue,
            homes: vec![SHARD].into(),
            check,
            now,
            also_after,
        };
        let describe = |job: Job| (job.follow_up.task, job.record.is_some());
        db.take(&take).await.into_iter().map(describe).collect::<Vec<_>>()
    };
    let says = async |state| {
        let reply = EntryReply { total_fen: Some(Fen(66_100)), ..EntryReply::bare(state) };
        apply(db, id, Event::EntryAnswer { entry: entry.clone(), reply, by_hand: None }, None)
            .await
            .unwrap();
    };
    assert_eq!(taken(Queue::Joining, NOW, None).await, [(Task::Join, true)]);
    assert_eq!(db.mark(std::slice::from_ref(&entry)).await, Some(vec![entry.clone()]));
    says(EntryState::Queued).await;
    assert_eq!(db.mark(std::slice::from_ref(&entry)).await, Some(vec![]));
    for (now, also_after, is_due) in [
        (NOW, None, true),
        (NOW + (check - PERIOD), None, false),
        (NOW + check, None, true),
        (NOW, Some(NOW + check), true),
    ] {
        let expected = Vec::from_iter(is_due.then_some((Task::Check, false)));
        assert_eq!(taken(Queue::Routine, now, also_after).await, expected);
    }

    let what = What::Unreadable(String::new());
    let items = [Listed { id: entry.clone(), order: None, passengers: Vec::new(), what }];
    let known = db.known_of(&items).await;
    assert!(known.followed.contains(&entry) && known.sold.is_empty() && known.orders.is_empty());
    says(EntryState::Ticketed).await;
    let known = db.known_of(&items).await;
    assert!(
        known.followed.is_empty() && known.sold[&entry] == id && known.orders.contains_key(&id)
    );
    assert_eq!(taken(Queue::Routine, NOW + check * 9, None).await, []);
}

async fn a_pause_stops_claims_that_have_not_heard_of_it(db: &impl Database) {
    let id = db.place("paused").await;
    db.retune(|frequency| frequency.paused.suppliers = vec!["east".into()]).await;
    assert!(apply(db, id, claim("paused"), None).await.is_err());
    db.retune(|frequency| frequency.paused.suppliers.clear()).await;
    apply(db, id, claim("paused"), None).await.unwrap();
}

async fn webhooks_wait_behind_a_failed_one(db: &impl Database) {
    let id = db.place("listener").await;
    let seats = serde_json::from_value(json!([{"class": "second"}])).unwrap();
    let answer = |reply| Event::Answer { hold: HoldId("h".into()), reply, next: None };
    let replies =
        [Reply { seats, ..Reply::bare(HoldState::Held) }, Reply::bare(HoldState::Ticketed)];
    for event in [claim("h")].into_iter().chain(replies.map(answer)) {
        apply(db, id, event, None).await.unwrap();
    }
    let hooks = db.due(id, NOW).await;
    let later = NOW + PERIOD * 2;
    let failed = Some((hooks[0].seq, "HTTP 500".into(), Some(later)));
    db.delivered(Delivery { order: id, delivered: vec![], failed }).await;
    assert!(db.due(id, NOW + PERIOD).await.is_empty());
    db.hasten(PERIOD).await;
    let attempts = db.due(id, NOW + PERIOD).await.into_iter().map(|hook| hook.attempts);
    assert_eq!(attempts.collect::<Vec<_>>(), [1, 0]);
    let delivered = hooks.iter().map(|hook| hook.seq).collect();
    db.delivered(Delivery { order: id, delivered, failed: None }).await;
    assert!(db.due(id, later).await.is_empty());
}

async fn a_hold_that_is_settled_by_hand_is_abandoned(db: &impl Database) {
    let id = db.place("settled").await;
    let hold = HoldId("settled".into());
    let reply = Reply::bare(HoldState::Released);
    for event in
        [claim("settled"), Event::Resolve { hold: hold.clone(), reply, reason: "why".into() }]
    {
        apply(db, id, event, None).await.unwrap();
    }
    assert!(db.open().await.iter().all(|(open, _)| *open != hold));
    assert_eq!(db.abandoned().await, [hold]);
}

async fn only_watching_orders_are_overdue(db: &impl Database) {
    let id = db.place("late").await;
    assert!(db.overdue_at(NOW).await.is_empty());
    assert!(db.overdue_at(Time::NEVER).await.contains(&id));
    apply(db, id, claim("late"), None).await.unwrap();
    assert!(!db.overdue_at(Time::NEVER).await.contains(&id));
}

async fn generations_only_rise(db: &impl Database) {
    assert_eq!(
        [db.mint(0).await, db.mint(NOW.0).await, db.mint(0).await],
        [1, NOW.0 + 1, NOW.0 + 2]
    );
}

async fn of_racing_standbys_one_takes_the_fence_that_it_saw(db: &impl Database) {
    let seen = db.row().await.fence;
    let floor = db.mint(0).await + 100;
    let nodes = ["c", "d", "e"];
    let taken = join_all(nodes.map(|node| db.take_if_seen(node, seen.clone(), floor))).await;
    let winners: Vec<_> = nodes.into_iter().zip(taken).filter(|(_, taken)| *taken > 0).collect();
    let fence = db.row().await.fence;
    assert_eq!(winners, [(&*fence.owner, 1)]);
    assert!(floor < fence.epoch && fence.epoch < db.mint(0).await);
}

async fn a_node_has_one_heartbeat(db: &impl Database) {
    db.beat("b", NOW).await;
    db.beat("a", NOW).await;
    assert_eq!(db.beat("b", Time(1)).await, [("a".into(), NOW), ("b".into(), Time(1))]);
}

async fn a_missing_mark_stops_writes_until_it_has_paused_booking(db: &impl Database) {
    assert!(db.whole().await && db.loss().await.is_none());
    db.expect(Mark::new(NOW + PERIOD, 0));
    assert!(db.mark(&[]).await.is_none() && !db.whole().await);
    let loss = db.loss().await.unwrap();
    assert!(
        loss.from.is_some_and(|from| (NOW..loss.to).contains(&from)) && loss.to == NOW + PERIOD
    );
    assert_eq!(db.loss().await, None);
    assert!(db.mark(&[]).await.is_some() && !db.whole().await);
    let id = db.place("after the loss").await;
    assert!(apply(db, id, claim("after the loss"), None).await.is_err());
    db.retune(|frequency| *frequency = Frequency::default()).await;
    assert!(db.whole().await);
}

impl Store {
    async fn distributor_of(&self, order: OrderId) -> i32 {
        self.order(order).await.unwrap().unwrap().order.distributor
    }
}

impl Database for Store {
    async fn place(&self, name: &str) -> OrderId {
        one_order(self, name).await.1
    }

    async fn commit(&self, changes: Vec<Change>) -> Committed {
        self.change(changes, context_at(NOW)).await.unwrap()
    }

    async fn raise_fence(&self, tenure: &Tenure) -> bool {
        self.take_over(Some(SHARD), tenure).await.unwrap()
    }

    async fn take_if_seen(&self, node: &str, seen: Tenure, floor: i64) -> usize {
        self.take_over_seen(node, &[(SHARD, seen)], floor).await.unwrap()
    }

    async fn mint(&self, floor: i64) -> i64 {
        self.mint_generation(floor).await.unwrap()
    }

    async fn row(&self) -> ShardRow {
        self.shard_rows().await.unwrap().remove(0)
    }

    async fn changes_after(&self, version: i64) -> Changes {
        self.changes(SHARD, version).await.unwrap()
    }

    async fn open(&self) -> Vec<(HoldId, i32)> {
        let holds = self.open_holds(Some(&[SHARD]), 99).await.unwrap();
        holds.into_iter().map(|hold| (hold.id, hold.version)).collect()
    }

    async fn abandoned(&self) -> Vec<HoldId> {
        let holds = self.abandoned_holds(Some(&[SHARD])).await.unwrap();
        holds.into_iter().map(|one| one.hold.id).collect()
    }

    async fn overdue_at(&self, now: Time) -> Vec<OrderId> {
        self.overdue(&[SHARD], now, 0).await.unwrap().sound
    }

    async fn retune(&self, change: impl FnOnce(&mut Frequency)) {
        self.tune(audit(), change).await.unwrap();
    }

    async fn due(&self, order: OrderId, now: Time) -> Vec<Webhook> {
        let to = self.distributor_of(order).await;
        let due = self.due_webhooks(to, &[SHARD], now).await.unwrap().concat();
        assert_eq!(self.owed(&[SHARD], now).await.unwrap().contains(&to), !due.is_empty());
        due
    }

    async fn delivered(&self, delivery: Delivery) {
        let to = self.distributor_of(delivery.order).await;
        let cause = delivery.failed.as_ref().map(|(_, cause, _)| cause.clone());
        self.record_deliveries(to, &[delivery], NOW).await.unwrap();
        let failed = self.failed_webhooks(to, 9).await.unwrap();
        assert_eq!(failed.first().map(|hook| &hook.last_error), cause.as_ref());
        assert_eq!(self.feed(to, 0, 9).await.unwrap().len(), 2, "the feed keeps both events");
    }

    async fn hasten(&self, by: Duration) {
        self.hasten_webhooks(&[SHARD], by, NOW).await.unwrap();
    }

    async fn beat(&self, node: &str, at: Time) -> Vec<(String, Time)> {
        self.write_heartbeat(node, at, &Report::default()).await.unwrap();
        self.heartbeats().await.unwrap().into_iter().map(|beat| (beat.node, beat.at)).collect()
    }

    fn expect(&self, mark: Mark) {
        self.expected_marks().inherit([mark].into());
    }

    async fn mark(&self, holds: &[HoldId]) -> Option<Vec<HoldId>> {
        self.mark_holds(holds, NOW).await.ok()
    }

    async fn whole(&self) -> bool {
        self.is_whole().await.unwrap()
    }

    async fn loss(&self) -> Option<Loss> {
        self.notice_loss("a", NOW).await.unwrap()
    }

    async fn limit(&self, order: OrderId, fen: u64) {
        let id = self.distributor_of(order).await;
        let mut owner =
            self.distributors().await.unwrap().into_iter().find(|one| one.id == id).unwrap();
        owner.buying.daily_limit_fen = Some(fen);
        self.save_distributor(&owner.name.clone(), audit(), |_| Ok::<_, ()>(owner))
            .await
            .unwrap()
            .unwrap();
    }

    async fn take(&self, take: &Take) -> Vec<Job> {
        self.take_follow_ups(take).await.unwrap()
    }

    async fn known_of(&self, items: &[Listed]) -> Known {
        self.known(items).await.unwrap()
    }
}

struct Model {
    sql: RefCell<model::Sql>,
    expected: RefCell<Expected>,
}

impl Database for Model {
    async fn place(&self, _: &str) -> OrderId {
        let id = self.sql.borrow().orders().count() as i64 + 1;
        self.sql.borrow_mut().admit(order(id, json!({})), NOW);
        OrderId(id)
    }

    async fn commit(&self, changes: Vec<Change>) -> Committed {
        self.sql.borrow_mut().change(changes, context_at(NOW))
    }

    async fn raise_fence(&self, tenure: &Tenure) -> bool {
        self.sql.borrow_mut().take_over(SHARD, tenure)
    }

    async fn take_if_seen(&self, node: &str, seen: Tenure, floor: i64) -> usize {
        self.sql.borrow_mut().take_over_seen(node, &[(SHARD, seen)], floor)
    }

    async fn mint(&self, floor: i64) -> i64 {
        self.sql.borrow_mut().mint_generation(floor)
    }

    async fn row(&self) -> ShardRow {
        self.sql.borrow().shard_rows().remove(0)
    }

    async fn changes_after(&self, version: i64) -> Changes {
        self.sql.borrow().changes(SHARD, version)
    }

    async fn open(&self) -> Vec<(HoldId, i32)> {
        let holds = self.sql.borrow().open_holds(&[SHARD]);
        holds.into_iter().map(|hold| (hold.id, hold.version)).collect()
    }

    async fn abandoned(&self) -> Vec<HoldId> {
        self.sql.borrow().abandoned_holds(&[SHARD]).into_iter().map(|one| one.hold.id).collect()
    }

    async fn overdue_at(&self, now: Time) -> Vec<OrderId> {
        self.sql.borrow().overdue(&[SHARD], now, 0).sound
    }

    async fn retune(&self, change: impl FnOnce(&mut Frequency)) {
        self.sql.borrow_mut().tune(NOW, change);
    }

    async fn due(&self, order: OrderId, now: Time) -> Vec<Webhook> {
        let mut due = self.sql.borrow().due_webhooks(&[SHARD], now).concat();
        due.retain(|hook| hook.order == order);
        due
    }

    async fn delivered(&self, delivery: Delivery) {
        self.sql.borrow_mut().record_deliveries(&[delivery]);
    }

    async fn hasten(&self, by: Duration) {
        self.sql.borrow_mut().hasten_webhooks(&[SHARD], by, NOW);
    }

    async fn beat(&self, node: &str, at: Time) -> Vec<(String, Time)> {
        let mut sql = self.sql.borrow_mut();
        sql.write_heartbeat(node, at, Report::default());
        sql.heartbeats.iter().map(|beat| (beat.node.clone(), beat.at)).collect()
    }

    fn expect(&self, mark: Mark) {
        self.expected.borrow_mut().inherit([mark].into());
    }

    async fn mark(&self, holds: &[HoldId]) -> Option<Vec<HoldId>> {
        let mut expected = self.expected.borrow_mut();
        let mark = expected.next(NOW, 0);
        let known = expected.all();
        self.sql.borrow_mut().add_mark(mark, &known).ok()?;
        expected.committed(mark, &known);
        Some(self.sql.borrow().open_among(holds.into()))
    }

    async fn whole(&self) -> bool {
        self.sql.borrow().is_whole(&self.expected.borrow().all())
    }

    async fn loss(&self) -> Option<Loss> {
        self.sql.borrow_mut().notice_loss(&self.expected.borrow().all(), NOW)
    }

    async fn limit(&self, _: OrderId, fen: u64) {
        let rules = BuyingRules { daily_limit_fen: Some(fen), ..BuyingRules::default() };
        self.sql.borrow_mut().set_rules(1, rules, NOW);
    }

    async fn take(&self, take: &Take) -> Vec<Job> {
        self.sql.borrow_mut().take_follow_ups(take)
    }

    async fn known_of(&self, items: &[Listed]) -> Known {
        self.sql.borrow().known(items)
    }
}

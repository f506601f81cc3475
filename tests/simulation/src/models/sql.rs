//! SQL, with a method for each statement or transaction of the store. It passes the same tests as
//! the real databases: see `src/adapters/store/shared_tests.rs`.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use crate::domain::{
    alerts::alerter::Told,
    booking::{
        Overdue,
        follow_ups::{Job, Take},
    },
    calendar::Time,
    cluster::{
        heartbeat::{Heartbeat, Report},
        placement::{Assignment, Tenure},
    },
    order::{
        Account, Accounts, BuyingRules, Context, Hold, HoldId, Order, State,
        want::{Changes, OrderId, Standing},
    },
    polling::frequency::Frequency,
    railway::route::ShardId,
    reconciling::{
        Known,
        listing::Listed,
        reconciler,
        report::{Ended, Occasion, Reconciliation},
    },
    statement::Sale,
    storage::{
        AbandonedHold, Applied, Change, Checkpoint, Committed, LockedOrder, OpenHold, Record,
        Rejection, ShardRow, Unavailable, Verdict, Versioned,
        follow_up::FollowUp,
        high_water::{Loss, Mark, Marks},
    },
    webhooks::delivery::{Delivery, Webhook},
};

#[derive(Clone)]
pub struct Sql {
    orders: BTreeMap<OrderId, Arc<Record>>,
    shards: Vec<Partition>,
    /// Book entries in one read.
    page: usize,
    pub frequency: Arc<Versioned<Frequency>>,
    pub assignment: Arc<Assignment>,
    generation: i64,
    pub heartbeats: Vec<Heartbeat>,
    pub abandoned: Vec<AbandonedHold>,
    /// Those that are not yet delivered, oldest first.
    pub webhooks: Vec<(ShardId, Webhook)>,
    last_webhook: i64,
    pub told: Versioned<Told>,
    pub accounts: Arc<Accounts>,
    /// Each with when it is due.
    pub follow_ups: BTreeMap<HoldId, (FollowUp, Time)>,
    pub sales: Vec<Sale>,
    pub reconciliation: Reconciliation,
    /// For the checks. It goes back with the database, as the pause itself does.
    pub is_paused_by_operator: bool,
    marks: Marks,
    /// No mark below it is missed.
    mark_floor: i64,
}

/// All that belongs to one shard.
#[derive(Clone, Default)]
pub struct Partition {
    pub row: ShardRow,
    /// Each with the version that it was stamped at.
    pub entries: BTreeMap<OrderId, (i64, Standing)>,
    pub checkpoint: Checkpoint,
}

impl Sql {
    pub fn new(shards: u16, page: usize) -> Self {
        Self {
            orders: BTreeMap::new(),
            shards: vec![Partition::default(); shards.into()],
            page,
            frequency: Arc::default(),
            assignment: Arc::default(),
            generation: 0,
            heartbeats: Vec::new(),
            abandoned: Vec::new(),
            webhooks: Vec::new(),
            last_webhook: 0,
            told: Versioned::default(),
            accounts: Arc::default(),
            follow_ups: BTreeMap::new(),
            sales: Vec::new(),
            reconciliation: Reconciliation::default(),
            is_paused_by_operator: false,
            marks: Marks::new(),
            mark_floor: 0,
        }
    }

    fn shard_count(&self) -> u16 {
        self.shards.len() as u16
    }

    pub fn shard(&self, id: ShardId) -> &Partition {
        &self.shards[id.index()]
    }

    pub fn checkpoint(&mut self, id: ShardId) -> &mut Checkpoint {
        &mut self.shards[id.index()].checkpoint
    }

    pub fn shard_rows(&self) -> Vec<ShardRow> {
        self.shards.iter().map(|shard| shard.row.clone()).collect()
    }

    pub fn take_over(&mut self, id: ShardId, tenure: &Tenure) -> bool {
        let fence = &mut self.shards[id.index()].row.fence;
        if fence.epoch < tenure.epoch {
            *fence = tenure.clone();
        }
        fence == tenure
    }

    pub fn take_over_seen(&mut self, node: &str, seen: &[(ShardId, Tenure)], floor: i64) -> usize {
        let tenure = Tenure { owner: node.into(), epoch: self.mint_generation(floor) };
        let mut taken = 0;
        for (id, as_seen) in seen {
            let fence = &mut self.shards[id.index()].row.fence;
            if fence == as_seen {
                *fence = tenure.clone();
                taken += 1;
            }
        }
        taken
    }

    pub fn mint_generation(&mut self, floor: i64) -> i64 {
        self.generation = self.generation.max(floor) + 1;
        self.generation
    }

    pub fn changes(&self, id: ShardId, after: i64) -> Changes {
        let later = self.shard(id).entries.iter().filter(|(_, (version, _))| *version > after);
        let mut rows: Vec<_> = later.collect();
        rows.sort_by_key(|(_, (version, _))| *version);
        rows.truncate(self.page);
        let last = rows.last().map_or(0, |(_, (version, _))| *version);
        let upto = if rows.len() < self.page { self.shard(id).row.version } else { last };
        let entries = rows.into_iter().map(|(id, (_, standing))| (*id, standing.clone()));
        Changes { after, upto, entries: entries.collect() }
    }

    pub fn orders(&self) -> impl Iterator<Item = &Order> {
        self.orders.values().map(|record| &record.order)
    }

    pub fn order(&self, id: OrderId) -> Option<Arc<Record>> {
        self.orders.get(&id).cloned()
    }

    fn at_home(&self, homes: &[ShardId]) -> impl Iterator<Item = &Order> {
        self.orders().filter(|order| homes.contains(&order.home(self.shard_count())))
    }

    pub fn open_holds(&self, homes: &[ShardId]) -> Vec<OpenHold> {
        let open = self.orders().filter_map(|order| Some((order, order.open_holds().next()?)));
        let mine = open.filter(|(order, _)| homes.contains(&order.home(self.shard_count())));
        let row = |(order, hold): (&Order, &Hold)| OpenHold {
            id: hold.id.clone(),
            order_id: order.id,
            supplier: hold.supplier.clone(),
            waiting_since: hold.sighted_at.filter(|_| hold.is_waiting()),
            version: order.version,
        };
        mine.map(row).collect()
    }

    pub fn overdue(&self, homes: &[ShardId], now: Time, skip: u64) -> Overdue {
        let due = self.orders().filter(|one| one.state == State::Watching && one.ends() <= now);
        let mine = due.filter(|order| homes.contains(&order.home(self.shard_count())));
        Overdue { sound: mine.skip(skip as usize).map(|order| order.id).collect(), damaged: 0 }
    }

    pub fn abandoned_holds(&self, homes: &[ShardId]) -> Vec<AbandonedHold> {
        let is_mine = |one: &&AbandonedHold| self.at_home(homes).any(|order| order.id == one.order);
        self.abandoned.iter().filter(is_mine).cloned().collect()
    }

    pub fn is_abandoned(&self, hold: &HoldId) -> bool {
        self.abandoned.iter().any(|one| one.hold.id == *hold)
    }

    pub fn admit(&mut self, order: Order, now: Time) -> Vec<(ShardId, Changes)> {
        let mut news = BTreeMap::new();
        for shard in order.shards(self.shard_count()) {
            self.stamp(shard, order.id, order.standing(shard, self.shard_count()), &mut news);
        }
        let record = Record { order, created_at: now };
        self.orders.insert(record.order.id, record.into());
        news.into_iter().collect()
    }

    pub fn change(&mut self, changes: Vec<Change>, mut context: Context) -> Committed {
        if changes.iter().any(Change::needs_stored_pauses) {
            context.paused = self.frequency.value.paused.clone();
        }
        context.accounts = Accounts::clone(&self.accounts);
        let lock = |change: &Change| {
            let record = Record::clone(self.orders.get(&change.order)?);
            Some((change.order, LockedOrder::new(record)))
        };
        let mut locked: BTreeMap<OrderId, LockedOrder> = changes.iter().filter_map(lock).collect();
        let fenced: Vec<_> = changes.iter().map(|one| Some(one.fence.as_ref()?.0)).collect();
        let apply = |change: Change| {
            let order = locked.get_mut(&change.order).ok_or(Rejection::Missing)?;
            order.apply(change, |shard| Some(self.shard(shard).row.fence.clone()), &mut context)
        };
        let mut verdicts: Vec<Verdict> = changes.into_iter().map(apply).collect();

        let mut news = BTreeMap::new();
        for (id, order) in locked.into_iter().filter(|(_, order)| order.must_be_written()) {
            for (shard, standing) in order.new_standings(self.shard_count()) {
                self.stamp(shard, id, standing, &mut news);
            }
            let (ended, begun) = order.changed_follow_ups(context.now);
            self.follow_ups.retain(|id, _| ended.iter().all(|one| one.id != *id));
            for one in begun {
                let due = one.task.first_due(context.now);
                self.follow_ups.insert(one.id.clone(), (one, due));
            }
            self.sales.extend(order.new_sales(context.now));
            self.orders.insert(id, order.record.into());
        }
        if context.accounts != *self.accounts {
            self.accounts = context.accounts.clone().into();
        }
        for (verdict, shard) in verdicts.iter_mut().zip(fenced) {
            if let Ok(applied) = verdict {
                applied.shown_at = shard.map(|shard| self.shard(shard).row.version);
                self.keep_history(applied, context.now);
            }
        }
        Committed { verdicts, news: news.into_iter().collect() }
    }

    fn stamp(
        &mut self,
        id: ShardId,
        order: OrderId,
        standing: Standing,
        news: &mut BTreeMap<ShardId, Changes>,
    ) {
        let shard = &mut self.shards[id.index()];
        let after = shard.row.version;
        shard.row.version += 1;
        shard.entries.insert(order, (shard.row.version, standing.clone()));
        let changes = news.entry(id).or_insert(Changes { after, upto: after, entries: Vec::new() });
        changes.upto = shard.row.version;
        changes.entries.push((order, standing));
    }

    fn keep_history(&mut self, Applied { record, history, .. }: &Applied, now: Time) {
        let order = record.order.id;
        for entry in history {
            let abandoned = entry.abandoned.clone();
            self.abandoned.extend(abandoned.map(|hold| AbandonedHold { hold, order, since: now }));
            if entry.kind.is_webhook() {
                self.last_webhook = (self.last_webhook + 1).max(now.0 * 1000);
                let hook = Webhook {
                    id: String::new(),
                    seq: self.last_webhook,
                    order,
                    body: entry.kind.name().into(),
                    queued_at: now,
                    attempts: 0,
                    next_at: Some(now),
                    last_error: String::new(),
                };
                self.webhooks.push((record.order.home(self.shard_count()), hook));
            }
        }
    }

    pub fn due_webhooks(&self, homes: &[ShardId], now: Time) -> Vec<Vec<Webhook>> {
        let waiting = || self.webhooks.iter().filter(|(_, hook)| hook.next_at.is_some());
        let due =
            waiting().filter(|(home, hook)| homes.contains(home) && hook.next_at <= Some(now));
        let orders: BTreeSet<OrderId> = due.map(|(_, hook)| hook.order).collect();
        let of = |order| waiting().map(|(_, hook)| hook).filter(move |hook| hook.order == order);
        orders.into_iter().map(|order| of(order).cloned().collect()).collect()
    }

    pub fn record_deliveries(&mut self, deliveries: &[Delivery]) {
        for Delivery { order, delivered, failed } in deliveries {
            self.webhooks.retain(|(_, hook)| !delivered.contains(&hook.seq));
            let Some((seq, _, retry)) = failed else { continue };
            for (_, hook) in self.webhooks.iter_mut().filter(|(_, hook)| hook.order == *order) {
                if hook.seq == *seq {
                    hook.attempts += 1;
                    hook.next_at = *retry;
                } else if retry.is_some() && hook.next_at.is_some() {
                    hook.next_at = *retry;
                }
            }
        }
    }

    pub fn hasten_webhooks(&mut self, homes: &[ShardId], by: Duration, now: Time) {
        for (_, hook) in self.webhooks.iter_mut().filter(|(home, _)| homes.contains(home)) {
            hook.next_at = hook.next_at.map(|at| if at > now { at.before(by) } else { at });
        }
    }

    pub fn tune(&mut self, now: Time, change: impl FnOnce(&mut Frequency)) {
        let stored = Arc::make_mut(&mut self.frequency);
        stored.version = stored.version.max(now.0) + 1;
        change(&mut stored.value);
    }

    /// A history lasts less than a day, so the account is never counted afresh.
    pub fn set_rules(&mut self, distributor: i32, rules: BuyingRules, now: Time) {
        let accounts = &mut Arc::make_mut(&mut self.accounts).0;
        let new = Account { day: now.day(), ..Account::new(rules.clone()) };
        accounts.entry(distributor).or_insert(new).rules = rules;
    }

    pub fn take_follow_ups(&mut self, take: &Take) -> Vec<Job> {
        let shards = self.shard_count();
        let mut jobs = Vec::new();
        for (follow_up, due) in self.follow_ups.values_mut() {
            let is_due = *due <= take.now || take.also_after.is_some_and(|far| *due > far);
            let is_its =
                follow_up.supplier == take.supplier && follow_up.task.queue() == take.queue;
            let record = &self.orders[&follow_up.order_id];
            if is_due && is_its && take.homes.contains(&record.order.home(shards)) {
                *due = take.now + follow_up.rest(*due, take.check, take.now);
                let record = follow_up.task.needs_order().then(|| record.clone());
                jobs.push(Job { follow_up: follow_up.clone(), record });
            }
        }
        jobs
    }

    pub fn stored_for_reconciling(&self, tickets_since: Option<Time>) -> reconciler::Stored {
        let is_recent = |sale: &&Sale| tickets_since.is_some_and(|since| sale.at >= since);
        let tickets = self.sales.iter().filter(is_recent).filter(|sale| sale.spent().0 > 0);
        reconciler::Stored {
            reconciliation: self.reconciliation.clone(),
            latest_tickets: tickets.map(|sale| (sale.supplier.clone(), sale.id.clone())).collect(),
        }
    }

    pub fn known(&self, items: &[Listed]) -> Known {
        let is_named = |id: &HoldId| items.iter().any(|one| one.id == *id || one.ticket_id() == id);
        let sold = self.sales.iter().filter(|sale| is_named(&sale.id));
        let sold: BTreeMap<_, _> = sold.map(|sale| (sale.id.clone(), sale.order_id)).collect();
        let orders = items.iter().filter_map(|one| one.order).chain(sold.values().copied());
        let is_followed = |id: &HoldId| {
            self.is_open(id) || self.is_abandoned(id) || self.follow_ups.contains_key(id)
        };
        Known {
            orders: orders.filter_map(|id| Some((id, self.order(id)?))).collect(),
            followed: items.iter().map(|one| one.id.clone()).filter(is_followed).collect(),
            sold,
        }
    }

    pub fn save_run(&mut self, run: &Ended, now: Time) -> bool {
        self.reconciliation.add(run);
        let mut has_ended = false;
        if let (Occasion::Loss(loss), true) = (run.occasion, run.ends_loss) {
            self.tune(now, |stored| has_ended = stored.end_loss(loss));
        }
        has_ended
    }

    pub fn write_heartbeat(&mut self, node: &str, at: Time, report: Report) {
        let place = self.heartbeats.binary_search_by(|beat| beat.node.as_str().cmp(node));
        match place {
            Ok(place) => {
                let beat = &mut self.heartbeats[place];
                (beat.at, beat.stamp, beat.report) = (at, at, report);
            }
            Err(place) => {
                self.heartbeats.insert(place, Heartbeat::new(node.into(), at, false, report));
            }
        }
    }

    pub fn set_draining(&mut self, node: &str, draining: bool) {
        let found = self.heartbeats.iter_mut().filter(|beat| beat.node == node);
        found.for_each(|beat| beat.draining = draining);
    }

    fn missing(&self, expected: &Marks) -> Marks {
        expected.difference(&self.marks).filter(|mark| mark.0 >= self.mark_floor).copied().collect()
    }

    /// The marks that it would lose by going back to `replica`.
    pub fn marks_beyond(&self, replica: &Self) -> Marks {
        &self.marks - &replica.marks
    }

    /// How a transaction that changes an order begins.
    pub fn add_mark(&mut self, mark: Mark, expected: &Marks) -> Result<(), Unavailable> {
        if !self.missing(expected).is_empty() {
            return Err(Unavailable("it has gone back, and lacks recent commits".into()));
        }
        self.marks.insert(mark);
        Ok(())
    }

    pub fn open_among(&self, holds: Vec<HoldId>) -> Vec<HoldId> {
        let is_to_be_sent =
            |id| self.follow_ups.get(id).is_some_and(|(one, _)| one.task.needs_clearing());
        let open = holds.iter().filter(|id| self.is_open(id) || is_to_be_sent(*id));
        open.cloned().collect()
    }

    pub fn is_open(&self, hold: &HoldId) -> bool {
        self.orders().any(|order| order.open_hold(hold).is_some())
    }

    pub fn is_whole(&self, expected: &Marks) -> bool {
        self.missing(expected).is_empty() && self.frequency.value.lost.is_none()
    }

    pub fn notice_loss(&mut self, expected: &Marks, now: Time) -> Option<Loss> {
        let gone = self.missing(expected);
        let (first, last) = gone.first().zip(gone.last())?;
        let from = self.marks.range(..first).next_back().map(|mark| mark.time());
        let loss = Loss { from, to: last.time(), noticed_at: now, is_only_pause: true };
        self.tune(now, |frequency| frequency.pause_for(loss));
        self.mark_floor = last.0 + 1;
        Some(loss)
    }
}

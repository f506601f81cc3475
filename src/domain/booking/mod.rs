//! The booking core: drives open holds to their end, and ends orders whose time has run out.
//!
//! The node that commits a change makes the next call at once. An order's home finds every open
//! hold in SQL each second, so none is forgotten. Two nodes that drive one hold are harmless.

pub mod circuit;
mod expiry;
pub mod follow_ups;
mod purchase;
pub mod releaser;
pub mod suppliers;

use std::{
    collections::{BTreeMap, BTreeSet},
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::Duration,
};

pub use self::expiry::Overdue;
use self::{
    expiry::Expiry,
    purchase::{Purchase, Turn},
    suppliers::{CallResult, SupplierCall, Suppliers},
};
use super::{
    order::{Accounts, Call, CallRank, Context, Event, HoldId, HoldIds, want::OrderId},
    polling::frequency::Frequency,
    protocol::{Core, Log, Now, Rounds, Uptime, earliest},
    railway::{route::ShardId, stations::Stations},
    storage::{Change, OpenHold, Outcome, Record, Unavailable, Versioned, loss_guard::Clearance},
};

const SWEEP_EVERY: Duration = Duration::from_secs(1);
/// Open holds that one node drives at once; the rest wait their turn.
pub const MAX_PURCHASES: usize = 50_000;
/// A hold can be `pending` for a minute. After two, an operator is told.
const UNSETTLED_AFTER: Duration = Duration::from_secs(120);

pub struct Booking {
    setup: Setup,
    view: View,
    suppliers: Suppliers,
    /// One for each supplier.
    queues: Vec<CallQueue>,
    purchases: BTreeMap<PartId, Purchase>,
    /// The purchases that wait for a time.
    timers: BTreeSet<(Uptime, PartId)>,
    sweeps: Rounds,
    expiry: Expiry,
    hold_ids: HoldIds,
}

/// One part of an order's open plan. A hold that goes to the next supplier stays the same part.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PartId {
    pub order: OrderId,
    number: u8,
}

/// The calls about orders that wait for one supplier, the most pressing first.
struct CallQueue {
    free_slots: usize,
    waiting: BTreeSet<(CallRank, PartId)>,
}

#[derive(Clone)]
pub struct Setup {
    pub shards: u16,
    pub configured_period: Duration,
    /// For each supplier, how many calls about orders it may have in flight.
    pub calls_in_flight: Vec<usize>,
}

#[derive(Default)]
pub struct View {
    pub stations: Arc<Stations>,
    pub frequency: Arc<Versioned<Frequency>>,
    pub homes: Arc<Vec<ShardId>>,
    pub accounts: Arc<Accounts>,
}

#[derive(Debug)]
pub enum Input {
    Tick,
    /// This node has committed a change to the order.
    Changed(Arc<Record>),
    /// The supplier has something new to say.
    Prompted(OrderId),
    OpenHoldsRead(Result<Vec<OpenHold>, Unavailable>),
    OrderRead(PartId, Result<Option<Arc<Record>>, Unavailable>),
    Cleared(PartId, Clearance),
    /// With no order, the call was a probe, or the releaser's.
    Answered(Option<PartId>, SupplierCall, Box<CallResult>),
    Recorded(PartId, Box<Outcome>),
    OverdueRead(Result<Overdue, Unavailable>),
    Expired(Vec<(OrderId, Outcome)>),
}

#[derive(Debug)]
pub enum Effect {
    ReadOpenHolds(Arc<Vec<ShardId>>),
    ReadOrder(PartId),
    /// Ask the guard whether the hold may be sent.
    Clear(PartId, HoldId),
    /// With no order, it is a probe.
    Call(Option<(PartId, Arc<Record>)>, SupplierCall),
    Record(PartId, Box<Event>),
    ReadOverdue {
        homes: Arc<Vec<ShardId>>,
        skip: u64,
    },
    Expire(Vec<Change>),
    PublishSuppliers(Suppliers),
    PublishUnsettled {
        count: usize,
        longest_wait: Duration,
    },
    Panicked(OrderId),
    /// For the metrics: a hold is first sent this long after its seats were seen.
    FirstSent(Duration),
    /// For the metrics: an answer has moved an order on.
    Moved {
        supplier: String,
        outcome: String,
    },
    Log(Log),
}

/// That of the oldest order's purchase, if there is one.
#[derive(Debug, Clone, Copy, strum::IntoStaticStr, strum::VariantNames)]
pub enum Phase {
    Idle,
    Sweeping,
    Expiring,
    ReadingOrder,
    Clearing,
    Queued,
    Calling,
    Gathering,
    Recording,
    Resting,
}

impl Core for Booking {
    type View = View;
    type Input = Input;
    type Effect = Effect;
    type Phase = Phase;

    const TICK: Input = Input::Tick;

    fn see(&mut self, view: View) {
        self.view = view;
    }

    fn step(&mut self, now: Now, input: Input, effects: &mut Vec<Effect>) {
        match input {
            Input::Tick => self.tick(now, effects),
            Input::Changed(record) => {
                for id in self.parts_of(record.order.id) {
                    self.drive(now, id, effects, |one, turn| one.changed(record.clone(), turn));
                }
                self.take_on_parts(now, &record, effects);
            }
            Input::Prompted(order) => {
                for id in self.take_on(order) {
                    self.drive(now, id, effects, Purchase::prompted);
                }
            }
            Input::OpenHoldsRead(result) => {
                self.sweeps.end(now);
                match result {
                    Ok(holds) => self.sweep(now, &holds, effects),
                    Err(why) => effects.push(Effect::Log(why.log("open holds were not read"))),
                }
            }
            Input::OrderRead(id, result) => {
                let record = result.clone().unwrap_or_default();
                self.drive(now, id, effects, |purchase, turn| purchase.order_read(result, turn));
                record.iter().for_each(|record| self.take_on_parts(now, record, effects));
            }
            Input::Cleared(id, clearance) => {
                self.drive(now, id, effects, |purchase, turn| purchase.cleared(clearance, turn));
            }
            Input::Answered(order, call, result) => {
                self.answered(now, order, &call, *result, effects);
            }
            Input::Recorded(id, outcome) => {
                self.drive(now, id, effects, |purchase, turn| purchase.recorded(*outcome, turn));
            }
            Input::OverdueRead(result) => self.expiry.overdue_read(result, effects),
            Input::Expired(outcomes) => self.expiry.expired(outcomes, &self.view.homes, effects),
        }
        self.start_waiting_calls(now, effects);
    }

    fn next_wake(&self) -> Option<Uptime> {
        earliest([self.sweeps.next_wake(), self.timers.first().map(|(at, _)| *at)])
    }

    fn phase(&self) -> Phase {
        match self.purchases.values().next() {
            Some(purchase) => purchase.phase(),
            None if self.sweeps.is_running() => Phase::Sweeping,
            None if self.expiry.is_running() => Phase::Expiring,
            None => Phase::Idle,
        }
    }
}

impl Booking {
    pub fn new(setup: Setup, suppliers: Suppliers, hold_ids: HoldIds) -> Self {
        let queue = |free_slots| CallQueue { free_slots, waiting: BTreeSet::new() };
        Self {
            suppliers,
            queues: setup.calls_in_flight.iter().copied().map(queue).collect(),
            setup,
            view: View::default(),
            purchases: BTreeMap::new(),
            timers: BTreeSet::new(),
            sweeps: Rounds::every(SWEEP_EVERY),
            expiry: Expiry::Idle,
            hold_ids,
        }
    }

    fn tick(&mut self, now: Now, effects: &mut Vec<Effect>) {
        while let Some(&(_, id)) = self.timers.first().filter(|(at, _)| *at <= now.uptime) {
            self.drive(now, id, effects, Purchase::time_is_up);
        }
        if !self.sweeps.begin_if_due(now) {
            return;
        }
        // A probe asks about a hold that does not exist. The 404 closes the circuit.
        for supplier in self.suppliers.take_probes(now.wall) {
            let hold = self.hold_ids.next_id();
            effects.push(Effect::Call(None, SupplierCall { supplier, call: Call::Get, hold }));
        }
        self.expiry.begin(&self.view.homes, effects);
        effects.push(Effect::ReadOpenHolds(self.view.homes.clone()));
    }

    /// Brings the purchases in line with the open holds that SQL shows for this node's homes.
    fn sweep(&mut self, now: Now, holds: &[OpenHold], effects: &mut Vec<Effect>) {
        let waits = holds.iter().filter_map(|hold| Some(now.wall.since(hold.waiting_since?)));
        effects.push(Effect::PublishUnsettled {
            count: waits.clone().filter(|wait| *wait > UNSETTLED_AFTER).count(),
            longest_wait: waits.max().unwrap_or_default(),
        });
        // Another node may have closed a hold that is driven here.
        let open: BTreeSet<OrderId> = holds.iter().map(|hold| hold.order_id).collect();
        let unlisted = self.purchases.keys().filter(|id| !open.contains(&id.order));
        for id in unlisted.copied().collect::<Vec<_>>() {
            self.drive(now, id, effects, Purchase::mark_stale);
        }
        for hold in holds {
            let parts = self.take_on(hold.order_id);
            for &id in &parts {
                self.drive(now, id, effects, |purchase, turn| purchase.listed(hold, turn));
            }
            // SQL lists one hold for each plan. The others may have been let go of while the
            // order's home was elsewhere.
            let mut records =
                parts.iter().filter_map(|id| self.purchases.get(id)?.record_at_hand());
            if let Some(record) = records.find(|record| record.order.version == hold.version) {
                self.take_on_parts(now, &record, effects);
            }
        }
    }

    fn parts_of(&self, order: OrderId) -> Vec<PartId> {
        let all = PartId { order, number: 0 }..=PartId { order, number: u8::MAX };
        self.purchases.range(all).map(|(id, _)| *id).collect()
    }

    /// Returns the order's purchases. If it has none, a first one reads it and so finds the rest.
    fn take_on(&mut self, order: OrderId) -> Vec<PartId> {
        if self.parts_of(order).is_empty() && self.purchases.len() < MAX_PURCHASES {
            let id = PartId { order, number: 0 };
            self.purchases.insert(id, Purchase::new(id));
        }
        self.parts_of(order)
    }

    /// Starts a purchase for each open hold that has none.
    fn take_on_parts(&mut self, now: Now, record: &Arc<Record>, effects: &mut Vec<Effect>) {
        for hold in record.order.open_holds() {
            let id = PartId { order: record.order.id, number: hold.part.number };
            if self.purchases.len() < MAX_PURCHASES && !self.purchases.contains_key(&id) {
                self.purchases.insert(id, Purchase::new(id));
                self.drive(now, id, effects, |one, turn| one.changed(record.clone(), turn));
            }
        }
    }

    /// Lets one purchase act, and then files it under what it waits for.
    fn drive(
        &mut self,
        now: Now,
        id: PartId,
        effects: &mut Vec<Effect>,
        act: impl FnOnce(&mut Purchase, &mut Turn),
    ) {
        let Some(purchase) = self.purchases.get_mut(&id) else { return };
        if let Some(at) = purchase.next_wake() {
            self.timers.remove(&(at, id));
        }
        let View { stations, frequency, homes, accounts } = &self.view;
        let mut turn = Turn {
            now,
            context: Context::new(
                now.wall,
                stations,
                &frequency.value,
                self.setup.configured_period,
            ),
            has_gone_back: frequency.value.lost.is_some(),
            shards: self.setup.shards,
            homes,
            accounts,
            suppliers: &self.suppliers,
            hold_ids: &mut self.hold_ids,
            effects,
        };
        // One order that panics stops no other. The next sweep takes it on afresh.
        if catch_unwind(AssertUnwindSafe(|| act(purchase, &mut turn))).is_err() {
            self.purchases.remove(&id);
            return effects.push(Effect::Panicked(id.order));
        }
        self.timers.extend(purchase.next_wake().map(|at| (at, id)));
        if let Some((supplier, rank)) = purchase.place_in_queue() {
            self.queues[supplier].waiting.insert((rank, id));
        }
        if purchase.is_over() {
            self.purchases.remove(&id);
        }
    }

    fn start_waiting_calls(&mut self, now: Now, effects: &mut Vec<Effect>) {
        while let Some((supplier, id)) = self.next_call() {
            let mut has_called = false;
            self.drive(now, id, effects, |purchase, turn| has_called = purchase.call(turn));
            self.queues[supplier].free_slots -= usize::from(has_called);
        }
    }

    fn next_call(&mut self) -> Option<(usize, PartId)> {
        let mut free = self.queues.iter_mut().enumerate().filter(|(_, queue)| queue.free_slots > 0);
        free.find_map(|(supplier, queue)| Some((supplier, queue.waiting.pop_first()?.1)))
    }

    fn answered(
        &mut self,
        now: Now,
        order: Option<PartId>,
        call: &SupplierCall,
        result: CallResult,
        effects: &mut Vec<Effect>,
    ) {
        if self.suppliers.learn(call, &result, now.wall, |line| effects.push(Effect::Log(line))) {
            effects.push(Effect::PublishSuppliers(self.suppliers.clone()));
        }
        if let Some(id) = order {
            self.queues[call.supplier].free_slots += 1;
            self.drive(now, id, effects, |purchase, turn| purchase.answered(result, turn));
        }
    }
}

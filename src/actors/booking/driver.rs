//! The conversation with a supplier about one order's open hold.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    sync::Arc,
    time::Duration,
};

use futures_util::future::join;
use tokio::{sync::Notify, time::timeout};

use crate::{
    actors::{high_water::Clearance, hub::Hub},
    adapters::{clock, metrics::METRICS, store::Record},
    domain::{
        order::{Call, Event, Hold, HoldId, HoldState, Reply},
        want::OrderId,
    },
};

const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(4);
/// Once seats are safe, what follows may wait this long to share a commit with other orders.
const GATHER: Duration = Duration::from_millis(200);

/// What reaches a driver from outside.
#[derive(Default)]
pub struct Cue {
    /// The highest version of the order that is known to exist, and the record if it is at hand.
    version: Cell<i32>,
    record: Cell<Option<Record>>,
    /// The version that the driver works from.
    known: Cell<i32>,
    wake: Notify,
}

impl Cue {
    pub fn changed(&self, record: Record) {
        let version = record.order.version;
        if version >= self.version.get() {
            self.record.set(Some(record));
        }
        self.reached(version);
    }

    pub fn reached(&self, version: i32) {
        if version > self.version.get() {
            self.version.set(version);
            if version > self.known.get() {
                self.wake.notify_waiters();
            }
        }
    }

    /// The record at hand may be old, so it is read again before the next call.
    pub fn doubt(&self) {
        self.reached(self.known.get() + 1);
    }

    pub fn prompt(&self) {
        self.wake.notify_one();
    }
}

pub struct Driver {
    hub: Arc<Hub>,
    id: OrderId,
    cue: Rc<Cue>,
    /// The last hold that was cleared for sending.
    last_cleared: Cell<Option<HoldId>>,
    /// The kinds of call that have been made about the latest hold.
    sent: RefCell<Vec<(HoldId, Call)>>,
}

impl Driver {
    pub fn new(hub: Arc<Hub>, id: OrderId, cue: Rc<Cue>) -> Self {
        Self { hub, id, cue, last_cleared: Cell::default(), sent: RefCell::default() }
    }

    pub async fn run(self) {
        let (mut record, mut last, mut wait) = (None, None, FIRST_WAIT);
        loop {
            let before = self.cue.known.get();
            record = self.latest(record).await;
            let Some((current, hold)) =
                record.as_ref().and_then(|r| Some((r, r.order.open_hold()?)))
            else {
                return;
            };
            if current.order.version > before {
                (last, wait) = (None, FIRST_WAIT);
            }
            self.step(current, hold, &mut last).await;
            if self.cue.version.get() > current.order.version {
                continue;
            }
            let home = current.order.home(self.hub.store.shards());
            if wait > FIRST_WAIT * 2 && !self.hub.view.homes.get().contains(&home) {
                return;
            }
            timeout(wait, self.cue.wake.notified()).await.ok();
            wait = (wait * 2).min(LONGEST_WAIT);
        }
    }

    /// While SQL is down, the record at hand is driven on. A hold that was never cleared waits.
    async fn latest(&self, known: Option<Record>) -> Option<Record> {
        let mut record =
            known.into_iter().chain(self.cue.record.take()).max_by_key(|r| r.order.version);
        if record.as_ref().is_none_or(|record| record.order.version < self.cue.version.get()) {
            record = self.hub.store.order(self.id).await.unwrap_or(record);
        }
        let version = record.as_ref()?.order.version;
        self.cue.known.set(version);
        // A version that could not be read is announced again by the next sweep.
        let announced = self.cue.record.take().filter(|newer| newer.order.version > version);
        self.cue.version.set(announced.as_ref().map_or(version, |newer| newer.order.version));
        self.cue.record.set(announced);
        record
    }

    /// Records what time has brought, or else makes one call and records what it says.
    async fn step(&self, record: &Record, hold: &Hold, last: &mut Option<HoldState>) {
        if self.moves(record, &Event::Tick) {
            return self.record(Event::Tick).await;
        }
        let answer = match hold.next_call(*last) {
            Call::Put => self.put(record, hold).await,
            call => self.call(record, hold, call).await,
        };
        let Some(answer) = answer else { return };
        *last = answer.as_ref().map(|reply| reply.state);
        let Some(reply) = answer else { return };
        let outcome = reply.reason.map_or(reply.state.to_string(), |reason| reason.to_string());
        let next = self.hub.supplier_after(&hold.supplier).map(|supplier| supplier.attempt());
        let (is_held, is_issued) =
            (reply.state == HoldState::Held, reply.state == HoldState::Ticketed);
        let event = Event::Answer { hold: hold.id.clone(), reply, next };
        if self.moves(record, &event) {
            METRICS.holds.with_label_values(&[&hold.supplier, &outcome]).inc();
            if is_held || is_issued {
                clock::next_multiple(GATHER).await;
            }
            // Queued together, the hold and the decision to pay for it mostly share one commit.
            let tick = async {
                if is_held {
                    self.record(Event::Tick).await
                }
            };
            join(self.record(event), tick).await;
        }
    }

    /// A hold that is not cleared is only asked about: an earlier request for it may have arrived.
    async fn put(&self, record: &Record, hold: &Hold) -> Option<Option<Reply>> {
        let clearance = match self.last_cleared.take() {
            Some(cleared) if cleared == hold.id => Clearance::Given,
            _ => self.hub.high_water.clear(&hold.id).await,
        };
        if clearance == Clearance::Given {
            self.last_cleared.set(Some(hold.id.clone()));
            return self.call(record, hold, Call::Put).await;
        }
        let answer = self.call(record, hold, Call::Get).await?;
        if answer.is_none() && clearance == Clearance::DatabaseWentBack {
            // Left open, it would be sent as soon as the operator resumes.
            return self.call(record, hold, Call::Release).await;
        }
        Some(answer)
    }

    /// `None` leaves the outcome unknown.
    async fn call(&self, record: &Record, hold: &Hold, call: Call) -> Option<Option<Reply>> {
        let Some(supplier) = self.hub.supplier(&hold.supplier) else {
            tracing::warn!(
                "hold {} is with {}, which is not in the settings",
                hold.id,
                hold.supplier
            );
            return None;
        };
        let is_repeat = self.sent.borrow().iter().any(|(id, sent)| (id, *sent) == (&hold.id, call));
        let rank = call.rank(self.id, record.order.spec.asked.priority, is_repeat);
        let _turn = supplier.turns.wait(rank).await;
        // The order may have been cancelled or settled while the call waited.
        if self.cue.version.get() > record.order.version {
            return None;
        }
        if !is_repeat {
            let mut sent = self.sent.borrow_mut();
            sent.retain(|(id, _)| *id == hold.id);
            sent.push((hold.id.clone(), call));
        }
        if call == Call::Put && !is_repeat {
            let waited = hold.sighted_at.map(|at| clock::now().since(at));
            waited.inspect(|waited| METRICS.sighting_to_hold.observe(waited.as_secs_f64()));
        }
        let body =
            (call == Call::Put).then(|| supplier.request(&record.order, hold, &record.passengers));
        let answer = supplier.call(call, &hold.id, body.as_ref()).await;
        answer.inspect_err(|why| tracing::debug!("hold {}: {call:?} failed: {why}", hold.id)).ok()
    }

    fn moves(&self, record: &Record, event: &Event) -> bool {
        let mut order = record.order.clone();
        order.apply(event.clone(), &self.hub.surroundings()).is_ok()
            && order.version != record.order.version
    }

    async fn record(&self, event: Event) {
        match self.hub.recorder.event(self.id, event).await {
            Ok(Ok(applied)) => self.cue.changed(applied.record),
            // Someone else has moved the order on, so the record at hand is old.
            Ok(Err(_)) => self.cue.doubt(),
            Err(_) => {}
        }
    }
}

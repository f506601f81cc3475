//! The conversation with a supplier about one open hold. The parts of a plan each have their own.
//!
//! It goes in turns. A turn reads the order if a newer version is known to exist, makes one call,
//! and records what the answer changes. The next begins at once if the order has moved on, and
//! otherwise after a rest.

use std::{sync::Arc, time::Duration};

use super::{
    Effect, PartId, Phase,
    suppliers::{CallResult, SupplierCall, Suppliers},
};
use crate::domain::{
    order::{
        Accounts, Call, CallRank, Context, Event, Hold, HoldId, HoldIds, HoldState, Order, Reply,
    },
    protocol::{Log, Now, Uptime},
    railway::route::ShardId,
    storage::{
        OpenHold, Outcome, Record, Unavailable,
        loss_guard::{CLEARED_FOR, Clearance},
    },
};

const FIRST_REST: Duration = Duration::from_millis(500);
const LONGEST_REST: Duration = Duration::from_secs(4);
/// Once seats are safe, what follows may wait this long to share a commit with other orders.
const GATHER: Duration = Duration::from_millis(200);

pub(super) struct Purchase {
    id: PartId,
    step: Step,
    /// What this turn works from. While SQL is down, it is driven on as it is.
    record: Option<Arc<Record>>,
    /// A later one, for the next turn.
    announced: Option<Arc<Record>>,
    /// The highest version of the order that is known to exist.
    latest_version: i32,
    /// What the supplier last said, since the order last changed.
    last_answer: Option<HoldState>,
    next_rest: Duration,
    /// The supplier has called back during this turn, so no rest follows it.
    is_prompted: bool,
    /// The last hold that the guard cleared for sending, and until when.
    cleared: Option<(HoldId, Uptime)>,
    /// The kinds of call that have been made about the latest hold.
    sent: Vec<(HoldId, Call)>,
}

enum Step {
    New,
    ReadingOrder,
    Clearing { request: Request, since: Uptime },
    Queued(Request),
    Calling(Request),
    Gathering { events: Vec<Event>, until: Uptime },
    Recording { events_left: usize },
    Resting { until: Uptime },
    Over,
}

struct Request {
    record: Arc<Record>,
    call: SupplierCall,
    /// After lost commits: if the supplier answers 404, release the hold, so that it is not sent
    /// when the operator resumes.
    release_if_unknown: bool,
}

/// What a purchase may read and use in one step.
pub(super) struct Turn<'a> {
    pub now: Now,
    pub context: Context,
    /// The database has lost commits, so one version can stand for two states of an order.
    pub has_gone_back: bool,
    pub shards: u16,
    pub homes: &'a [ShardId],
    pub suppliers: &'a Suppliers,
    pub accounts: &'a Accounts,
    pub hold_ids: &'a mut HoldIds,
    pub effects: &'a mut Vec<Effect>,
}

impl Purchase {
    pub fn new(id: PartId) -> Self {
        Self {
            id,
            step: Step::New,
            record: None,
            announced: None,
            latest_version: 0,
            last_answer: None,
            next_rest: FIRST_REST,
            is_prompted: false,
            cleared: None,
            sent: Vec::new(),
        }
    }

    pub fn phase(&self) -> Phase {
        match self.step {
            Step::New | Step::Over => Phase::Idle,
            Step::ReadingOrder => Phase::ReadingOrder,
            Step::Clearing { .. } => Phase::Clearing,
            Step::Queued(_) => Phase::Queued,
            Step::Calling(_) => Phase::Calling,
            Step::Gathering { .. } => Phase::Gathering,
            Step::Recording { .. } => Phase::Recording,
            Step::Resting { .. } => Phase::Resting,
        }
    }

    pub fn next_wake(&self) -> Option<Uptime> {
        match self.step {
            Step::Gathering { until, .. } | Step::Resting { until } => Some(until),
            _ => None,
        }
    }

    /// The supplier that its call waits for, and how pressing that call is.
    pub fn place_in_queue(&self) -> Option<(usize, CallRank)> {
        let Step::Queued(Request { record, call, .. }) = &self.step else { return None };
        let priority = record.order.spec.asked.priority;
        Some((call.supplier, call.call.rank(self.id.order, priority, self.is_repeat(call))))
    }

    pub fn record_at_hand(&self) -> Option<Arc<Record>> {
        self.record.clone()
    }

    pub fn is_over(&self) -> bool {
        matches!(self.step, Step::Over)
    }

    pub fn changed(&mut self, record: Arc<Record>, turn: &mut Turn) {
        let version = record.order.version;
        if version >= self.latest_version {
            self.announced = Some(record);
        }
        self.reached(version, turn);
    }

    /// SQL shows this open hold. One that is behind the record at hand may have been read before
    /// it, or else the database has gone back.
    pub fn listed(&mut self, listed: &OpenHold, turn: &mut Turn) {
        let known = self.record.as_ref().and_then(|record| record.order.open_hold(&listed.id));
        if listed.version > self.version() {
            self.reached(listed.version, turn);
        } else if listed.version < self.version() || known.is_none() {
            self.mark_stale(turn);
        }
    }

    /// The order is known to have reached this version.
    fn reached(&mut self, version: i32, turn: &mut Turn) {
        self.latest_version = self.latest_version.max(version);
        if self.is_between_turns() && self.is_behind() {
            self.begin_turn(turn);
        }
    }

    /// The record at hand may be old, so it is read again before the next call.
    pub fn mark_stale(&mut self, turn: &mut Turn) {
        self.reached(self.version() + 1, turn);
    }

    pub fn prompted(&mut self, turn: &mut Turn) {
        if self.is_between_turns() {
            self.begin_turn(turn);
        } else {
            self.is_prompted = true;
        }
    }

    pub fn time_is_up(&mut self, turn: &mut Turn) {
        match self.take_step() {
            Step::Gathering { events, .. } => self.record(events, turn),
            _ => self.begin_turn(turn),
        }
    }

    fn begin_turn(&mut self, turn: &mut Turn) {
        self.take_announced();
        if self.record.is_none() || self.is_behind() || turn.has_gone_back {
            self.step = Step::ReadingOrder;
            turn.effects.push(Effect::ReadOrder(self.id));
        } else {
            self.act(turn);
        }
    }

    pub fn order_read(
        &mut self,
        result: Result<Option<Arc<Record>>, Unavailable>,
        turn: &mut Turn,
    ) {
        match result {
            Ok(record) => self.work_from(record),
            Err(why) => turn.effects.push(Effect::Log(why.log("an order was not read"))),
        }
        self.take_announced();
        // A version that could not be read is announced again by the next sweep.
        self.latest_version = self.version();
        self.act(turn);
    }

    fn take_announced(&mut self) {
        if let Some(later) = self.announced.take().filter(|r| r.order.version > self.version()) {
            self.work_from(Some(later));
        }
    }

    fn work_from(&mut self, record: Option<Arc<Record>>) {
        let before = std::mem::replace(&mut self.record, record);
        if self.record.as_ref().map(|now| &now.order) != before.as_ref().map(|then| &then.order) {
            self.last_answer = None;
            self.next_rest = FIRST_REST;
        }
    }

    /// Records what time has brought, or else sets out to make one call.
    fn act(&mut self, turn: &mut Turn) {
        self.step = Step::Over;
        let Some(record) = self.record.clone() else { return };
        let is_mine = |hold: &&Hold| hold.part.number == self.id.number;
        let Some(hold) = record.order.open_holds().find(is_mine) else { return };
        if would_change(&record.order, &Event::Tick, &turn.context) {
            return self.record(vec![Event::Tick], turn);
        }
        let Some(supplier) = turn.suppliers.place_of(&hold.supplier) else {
            let Hold { id, supplier, .. } = hold;
            let text = format!("hold {id} is with {supplier}, which is not in the settings");
            turn.effects.push(Effect::Log(Log::Warn(text)));
            return self.end_turn(turn);
        };
        let call = hold.next_call(self.last_answer);
        let call = SupplierCall { supplier, call, hold: hold.id.clone() };
        let needs_clearing = self.needs_clearing(&call, turn.now);
        let request = Request { record, call, release_if_unknown: false };
        self.step = if needs_clearing {
            turn.effects.push(Effect::Clear(self.id, request.call.hold.clone()));
            Step::Clearing { request, since: turn.now.uptime }
        } else {
            Step::Queued(request)
        };
    }

    fn needs_clearing(&self, call: &SupplierCall, now: Now) -> bool {
        let covers = |(hold, until): &(HoldId, Uptime)| *hold == call.hold && now.uptime < *until;
        call.call == Call::Put && !self.cleared.as_ref().is_some_and(covers)
    }

    pub fn cleared(&mut self, clearance: Clearance, turn: &mut Turn) {
        let Step::Clearing { mut request, since } = self.take_step() else {
            return self.end_turn(turn);
        };
        if clearance == Clearance::Given {
            self.cleared = Some((request.call.hold.clone(), since + CLEARED_FOR));
        } else {
            // It is only asked about: an earlier request for it may have arrived.
            request.call.call = Call::Get;
            request.release_if_unknown = clearance == Clearance::DatabaseWentBack;
        }
        self.step = Step::Queued(request);
    }

    /// The supplier has room for its call. Returns whether it makes one.
    pub fn call(&mut self, turn: &mut Turn) -> bool {
        // The order may have been cancelled or settled while the call waited.
        let (Step::Queued(request), false) = (self.take_step(), self.is_behind()) else {
            self.end_turn(turn);
            return false;
        };
        let Request { record, call, .. } = &request;
        if self.needs_clearing(call, turn.now) {
            self.begin_turn(turn);
            return false;
        }
        if !self.is_repeat(call) {
            self.sent.retain(|(hold, _)| *hold == call.hold);
            self.sent.push((call.hold.clone(), call.call));
            let sighted_at = record.order.open_hold(&call.hold).and_then(|hold| hold.sighted_at);
            if let Some(at) = sighted_at.filter(|_| call.call == Call::Put) {
                turn.effects.push(Effect::FirstSent(turn.now.wall.since(at)));
            }
        }
        turn.effects.push(Effect::Call(Some((self.id, record.clone())), call.clone()));
        self.step = Step::Calling(request);
        true
    }

    pub fn answered(&mut self, result: CallResult, turn: &mut Turn) {
        let Step::Calling(mut request) = self.take_step() else { return self.end_turn(turn) };
        match result {
            Ok(Some(reply)) => self.hear(&request, reply, turn),
            Ok(None) if request.release_if_unknown => {
                request.call.call = Call::Release;
                request.release_if_unknown = false;
                self.step = Step::Queued(request);
            }
            Ok(None) => {
                self.last_answer = None;
                self.end_turn(turn);
            }
            // The outcome is unknown, so the next turn makes the same call under the same id.
            Err(why) => {
                let SupplierCall { hold, call, .. } = request.call;
                let text = format!("hold {hold}: {call:?} failed: {why}");
                turn.effects.push(Effect::Log(Log::Debug(text)));
                self.end_turn(turn);
            }
        }
    }

    fn hear(&mut self, Request { record, call, .. }: &Request, reply: Reply, turn: &mut Turn) {
        let Reply { state, reason, .. } = reply;
        self.last_answer = Some(state);
        let now = turn.now;
        let Order { spec, distributor, .. } = &record.order;
        let next = turn
            .suppliers
            .after(call.supplier, &turn.context.paused, now.wall)
            .find(|one| {
                spec.asked.allows_supplier(one.name())
                    && turn.accounts.allows(*distributor, one.name())
            })
            .map(|one| turn.hold_ids.attempt(one.name(), one.hold_limit(), now.wall));
        let reply = Reply { heard_at: Some(now.wall), ..reply };
        let answer = Event::Answer { hold: call.hold.clone(), reply, next };
        if !would_change(&record.order, &answer, &turn.context) {
            return self.end_turn(turn);
        }
        turn.effects.push(Effect::Moved {
            supplier: turn.suppliers.all()[call.supplier].name().into(),
            outcome: reason.map_or(state.to_string(), |reason| reason.to_string()),
        });
        let until = now.uptime.next_multiple(GATHER);
        match state {
            // Queued together, the hold and the decision to pay for it mostly share one commit.
            HoldState::Held => {
                self.step = Step::Gathering { events: vec![answer, Event::Tick], until };
            }
            HoldState::Ticketed => self.step = Step::Gathering { events: vec![answer], until },
            _ => self.record(vec![answer], turn),
        }
    }

    fn record(&mut self, events: Vec<Event>, turn: &mut Turn) {
        self.step = Step::Recording { events_left: events.len() };
        turn.effects.extend(events.into_iter().map(|event| Effect::Record(self.id, event.into())));
    }

    pub fn recorded(&mut self, outcome: Outcome, turn: &mut Turn) {
        match outcome {
            Ok(Ok(applied)) => self.changed(Arc::new(applied.record), turn),
            // Someone else has moved the order on.
            Ok(Err(_)) => self.mark_stale(turn),
            Err(why) => turn.effects.push(Effect::Log(why.log("a hold's news was not recorded"))),
        }
        match &mut self.step {
            Step::Recording { events_left } if *events_left > 1 => *events_left -= 1,
            _ => self.end_turn(turn),
        }
    }

    fn end_turn(&mut self, turn: &mut Turn) {
        if self.is_behind() {
            return self.begin_turn(turn);
        }
        // Away from its home, a hold is driven only while it moves quickly.
        let home = self.record.as_ref().map(|record| record.order.home(turn.shards));
        let is_at_home = home.is_some_and(|home| turn.homes.contains(&home));
        if !is_at_home && self.next_rest > FIRST_REST * 2 {
            self.step = Step::Over;
            return;
        }
        self.step = Step::Resting { until: turn.now.uptime + self.next_rest };
        self.next_rest = (self.next_rest * 2).min(LONGEST_REST);
        if std::mem::take(&mut self.is_prompted) {
            self.begin_turn(turn);
        }
    }

    fn take_step(&mut self) -> Step {
        std::mem::replace(&mut self.step, Step::Over)
    }

    /// Zero while there is no record.
    fn version(&self) -> i32 {
        self.record.as_ref().map_or(0, |record| record.order.version)
    }

    fn is_behind(&self) -> bool {
        self.latest_version > self.version()
    }

    fn is_between_turns(&self) -> bool {
        matches!(self.step, Step::New | Step::Resting { .. })
    }

    fn is_repeat(&self, call: &SupplierCall) -> bool {
        self.sent.iter().any(|(hold, kind)| *hold == call.hold && *kind == call.call)
    }
}

fn would_change(order: &Order, event: &Event, context: &Context) -> bool {
    let mut trial = order.clone();
    trial.apply(event.clone(), context).is_ok() && trial.version != order.version
}

//! The releaser core: goes on releasing abandoned holds, until their suppliers answer or their
//! travel dates pass.
//!
//! An operator who settles a hold by hand can be wrong. If the supplier has ticketed it after all,
//! its order adopts the ticket, or else the operator is told. A damaged order is given the
//! operator's word here, once it can be read again.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
    time::Duration,
};

use super::suppliers::{CallResult, SupplierCall};
use crate::domain::{
    cluster::heartbeat::UnwantedTicket,
    order::{Call, Event, Hold, HoldId, HoldState, Reply},
    protocol::{Core, Log, Now, Rounds, Uptime},
    railway::route::ShardId,
    storage::{AbandonedHold, Change, Outcome, Rejection, Settlement, Unavailable, Verdict},
};

const EVERY: Duration = Duration::from_secs(3);
/// Holds of one queue that are worked on at once.
const IN_FLIGHT: usize = 16;
/// Unwanted tickets that a heartbeat names. The rest follow as those are dismissed.
const MAX_REPORTED: usize = 20;

pub struct Releaser {
    /// In the order of the settings.
    suppliers: Vec<String>,
    homes: Arc<Vec<ShardId>>,
    rounds: Rounds,
    queues: BTreeMap<QueueKey, VecDeque<Job>>,
    /// The holds that are in a queue.
    waiting: BTreeSet<HoldId>,
    working: BTreeMap<HoldId, (Job, Step)>,
}

/// A silent supplier delays no other, and old holds delay nothing that an operator has just done.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct QueueKey {
    supplier: String,
    is_routine: bool,
}

#[derive(Debug)]
enum Job {
    Release(Box<AbandonedHold>),
    /// From this node, in case its order's home runs format 1, which does not release such holds.
    ReleaseOnce(Box<Hold>),
    Settle(Box<Settlement>),
}

enum Step {
    Asking,
    /// With what the supplier said.
    Recording(Option<Reply>),
    Storing,
}

#[derive(Debug)]
pub enum Input {
    Tick,
    Wake,
    /// An operator has just settled it by hand on this node.
    Abandoned(Box<Hold>),
    Listed(Result<(Vec<AbandonedHold>, Vec<Settlement>), Unavailable>),
    Answered(SupplierCall, Box<CallResult>),
    Recorded {
        hold: HoldId,
        outcome: Box<Outcome>,
        order_is_damaged: bool,
    },
    Stored(HoldId, Result<(), Unavailable>),
}

#[derive(Debug)]
pub enum Effect {
    /// The abandoned holds of these homes, and every settlement.
    List(Arc<Vec<ShardId>>),
    Call(SupplierCall),
    /// So that the supplier's circuit follows these calls too.
    TellBooking(SupplierCall, Box<CallResult>),
    Record(HoldId, Box<Change>),
    KeepUnwantedTicket(Box<Hold>, Reply),
    ForgetAbandoned(HoldId),
    ForgetSettlement(HoldId),
    PublishUnwanted {
        count: usize,
        first: Vec<UnwantedTicket>,
    },
    Log(Log),
}

#[derive(Debug, Clone, Copy, strum::IntoStaticStr, strum::VariantNames)]
pub enum Phase {
    Idle,
    Listing,
    Asking,
    Recording,
    Storing,
}

impl Core for Releaser {
    type View = Arc<Vec<ShardId>>;
    type Input = Input;
    type Effect = Effect;
    type Phase = Phase;

    const TICK: Input = Input::Tick;

    fn see(&mut self, homes: Self::View) {
        self.homes = homes;
    }

    fn step(&mut self, now: Now, input: Input, effects: &mut Vec<Effect>) {
        match input {
            Input::Tick if self.rounds.begin_if_due(now) => {
                effects.push(Effect::List(self.homes.clone()));
            }
            Input::Tick => {}
            Input::Wake => self.rounds.wake(),
            Input::Abandoned(hold) => self.take_on(Job::ReleaseOnce(hold)),
            Input::Listed(result) => {
                self.rounds.end(now);
                match result {
                    Ok((holds, settlements)) => self.take_on_all(holds, settlements, effects),
                    Err(why) => effects.push(Effect::Log(why.log("abandoned holds were not read"))),
                }
            }
            Input::Answered(call, result) => self.answered(now, call, *result, effects),
            Input::Recorded { hold, outcome, order_is_damaged } => match *outcome {
                Ok(verdict) => self.recorded(hold, verdict, order_is_damaged, effects),
                Err(why) => self.finish(&hold, Err(why), effects),
            },
            Input::Stored(hold, result) => self.finish(&hold, result, effects),
        }
        self.start_waiting_jobs(now, effects);
    }

    fn next_wake(&self) -> Option<Uptime> {
        self.rounds.next_wake()
    }

    fn phase(&self) -> Phase {
        match self.working.values().next() {
            Some((_, Step::Asking)) => Phase::Asking,
            Some((_, Step::Recording(_))) => Phase::Recording,
            Some((_, Step::Storing)) => Phase::Storing,
            None if self.rounds.is_running() => Phase::Listing,
            None => Phase::Idle,
        }
    }
}

impl Releaser {
    pub fn new(suppliers: Vec<String>) -> Self {
        Self {
            suppliers,
            homes: Arc::default(),
            rounds: Rounds::every(EVERY),
            queues: BTreeMap::new(),
            waiting: BTreeSet::new(),
            working: BTreeMap::new(),
        }
    }

    fn take_on_all(
        &mut self,
        holds: Vec<AbandonedHold>,
        settlements: Vec<Settlement>,
        effects: &mut Vec<Effect>,
    ) {
        let (unwanted, unanswered): (Vec<_>, Vec<_>) =
            holds.into_iter().partition(|one| one.unwanted_ticket().is_some());
        let ticket = |AbandonedHold { hold, order, .. }| UnwantedTicket {
            hold: hold.id,
            order,
            supplier: hold.supplier,
        };
        effects.push(Effect::PublishUnwanted {
            count: unwanted.len(),
            first: unwanted.into_iter().take(MAX_REPORTED).map(ticket).collect(),
        });
        unanswered.into_iter().for_each(|one| self.take_on(Job::Release(one.into())));
        settlements.into_iter().for_each(|one| self.take_on(Job::Settle(one.into())));
    }

    fn take_on(&mut self, job: Job) {
        if !self.working.contains_key(job.hold()) && self.waiting.insert(job.hold().clone()) {
            self.queues.entry(job.queue()).or_default().push_back(job);
        }
    }

    fn next_job(&mut self) -> Option<Job> {
        let has_room = |key: &QueueKey| {
            self.working.values().filter(|(job, _)| job.queue() == *key).count() < IN_FLIGHT
        };
        let mut ready = self.queues.iter_mut().filter(|(_, queue)| !queue.is_empty());
        let job = ready.find(|(key, _)| has_room(key))?.1.pop_front()?;
        self.waiting.remove(job.hold());
        Some(job)
    }

    fn start_waiting_jobs(&mut self, now: Now, effects: &mut Vec<Effect>) {
        while let Some(job) = self.next_job() {
            let place = self.suppliers.iter().position(|name| name == job.supplier());
            let is_called_a_ticket =
                matches!(&job, Job::Settle(one) if !one.reply.state.is_closed());
            match place.filter(|_| !is_called_a_ticket) {
                Some(supplier) => {
                    let hold = job.hold().clone();
                    effects.push(Effect::Call(SupplierCall {
                        supplier,
                        call: Call::Release,
                        hold,
                    }));
                    self.work_on(job, Step::Asking);
                }
                None => self.conclude(now, job, None, effects),
            }
        }
    }

    fn work_on(&mut self, job: Job, step: Step) {
        self.working.insert(job.hold().clone(), (job, step));
    }

    fn answered(
        &mut self,
        now: Now,
        call: SupplierCall,
        result: CallResult,
        effects: &mut Vec<Effect>,
    ) {
        effects.push(Effect::TellBooking(call.clone(), result.clone().into()));
        if let Err(why) = &result {
            let text = format!("abandoned hold {}: {:?} failed: {why}", call.hold, call.call);
            effects.push(Effect::Log(Log::Debug(text)));
            // A supplier may refuse to release what it has ticketed, and still say so when asked.
            if call.call == Call::Release {
                return effects.push(Effect::Call(SupplierCall { call: Call::Get, ..call }));
            }
        }
        if let Some((job, _)) = self.working.remove(&call.hold) {
            self.conclude(now, job, result.unwrap_or_default(), effects);
        }
    }

    /// Acts on what the supplier has `said`, if anything.
    fn conclude(&mut self, now: Now, job: Job, said: Option<Reply>, effects: &mut Vec<Effect>) {
        let hold = job.hold().clone();
        let ticket = said.clone().filter(|reply| reply.state == HoldState::Ticketed);
        let change = match (&job, ticket) {
            (Job::ReleaseOnce(_), _) => return,
            (Job::Release(one), Some(reply)) => Change::unfenced(
                one.order,
                Event::LateTicket { hold: one.hold.clone().into(), reply },
            ),
            (Job::Release(one), None) => {
                if !said.is_some_and(|reply| reply.state.is_closed()) {
                    if one.hold.offer.key.date >= now.wall.day() {
                        return;
                    }
                    let text =
                        format!("hold {hold} was never answered, and its travel date has passed");
                    effects.push(Effect::Log(Log::Warn(text)));
                }
                effects.push(Effect::ForgetAbandoned(hold));
                return self.work_on(job, Step::Storing);
            }
            (Job::Settle(one), Some(reply)) => {
                Change::unfenced(one.order, Event::Answer { hold: hold.clone(), reply, next: None })
            }
            (Job::Settle(one), None) => {
                let Settlement { order, hold, reply, reason, .. } = (**one).clone();
                Change::unfenced(order, Event::Resolve { hold, reply, reason })
            }
        };
        effects.push(Effect::Record(hold, change.into()));
        self.work_on(job, Step::Recording(said));
    }

    fn recorded(
        &mut self,
        hold: HoldId,
        verdict: Verdict,
        order_is_damaged: bool,
        effects: &mut Vec<Effect>,
    ) {
        let Some((job, Step::Recording(said))) = self.working.remove(&hold) else { return };
        let is_adopted =
            verdict.as_ref().is_ok_and(|done| done.record.order.has_ticket_from(&hold));
        match (&job, said) {
            (Job::Release(one), Some(reply)) if !is_adopted => {
                let order = one.order;
                let text =
                    format!("hold {hold} has become a ticket that order {order} does not need");
                effects.push(Effect::Log(Log::Error(text)));
                effects.push(Effect::KeepUnwantedTicket(one.hold.clone().into(), reply));
            }
            (Job::Release(_) | Job::ReleaseOnce(_), _) => {
                effects.push(Effect::ForgetAbandoned(hold))
            }
            (Job::Settle(_), _)
                if order_is_damaged && matches!(verdict, Err(Rejection::Missing)) =>
            {
                return;
            }
            (Job::Settle(_), _) => effects.push(Effect::ForgetSettlement(hold)),
        }
        self.work_on(job, Step::Storing);
    }

    /// After a failure, the next round lists the hold again.
    fn finish(
        &mut self,
        hold: &HoldId,
        result: Result<(), Unavailable>,
        effects: &mut Vec<Effect>,
    ) {
        self.working.remove(hold);
        if let Err(why) = result {
            let text = format!("the outcome of hold {hold} was not stored: {why}");
            effects.push(Effect::Log(Log::Warn(text)));
        }
    }
}

impl Job {
    fn hold(&self) -> &HoldId {
        match self {
            Self::Release(one) => &one.hold.id,
            Self::ReleaseOnce(hold) => &hold.id,
            Self::Settle(one) => &one.hold,
        }
    }

    fn queue(&self) -> QueueKey {
        QueueKey { supplier: self.supplier().into(), is_routine: matches!(self, Self::Release(_)) }
    }

    fn supplier(&self) -> &str {
        match self {
            Self::Release(one) => &one.hold.supplier,
            Self::ReleaseOnce(hold) => &hold.supplier,
            Self::Settle(one) => &one.supplier,
        }
    }
}

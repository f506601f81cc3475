//! The follow-ups core: makes the calls about waitlist entries and refunds.
//!
//! There may be millions, so they stay in SQL. Each queue takes a page of those that are due, which
//! also sets when they are due again. So whatever fails here is simply tried again then.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use itertools::iproduct;
use strum::VariantArray;

use super::suppliers::{CallFailure, Suppliers};
use crate::domain::{
    calendar::Time,
    order::{
        Abilities, Accounts, EntryReply, EntryState, Event, HoldId, Reason, RefundReply,
        RefundState,
    },
    polling::frequency::Frequency,
    protocol::{Core, Log, Now, Rounds, Uptime},
    railway::route::ShardId,
    storage::{
        Change, Outcome, Record, Unavailable, Versioned,
        follow_up::{FollowUp, Queue, Task},
        loss_guard::{CLEARED_FOR, Clearance},
        recorder::Lane,
    },
};

const EVERY: Duration = Duration::from_secs(1);
/// For a supplier that has neither ability now, and may have had.
const SELDOM: Duration = Duration::from_secs(30);
pub const PAGE: usize = 256;
/// In each queue. They come on top of a supplier's `max_in_flight`, so that no hold waits for them.
const CALLS_IN_FLIGHT: usize = 32;
/// The tasks of a queue that may be at any step, which lets answers share commits.
const IN_WORK: usize = 256;
/// One read in this many looks for tasks that a clock has left too far ahead.
const LOOK_AHEAD_EVERY: u32 = 8;
/// As for a hold.
const UNSETTLED_AFTER: Duration = Duration::from_secs(120);
/// An unsettled task is taken again within this, or else it has been settled.
const TAKEN_AGAIN_WITHIN: Duration = Duration::from_secs(15);

pub struct FollowUps {
    view: View,
    queues: Vec<Work>,
    /// Each with when it was last taken.
    unsettled: BTreeMap<HoldId, Uptime>,
    published: Status,
}

/// For the alerts.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Status {
    pub unsettled: usize,
    /// By supplier.
    pub refused_accounts: Vec<String>,
}

/// One queue of one supplier.
struct Work {
    supplier: usize,
    abilities: Abilities,
    queue: Queue,
    rounds: Rounds,
    reads: u32,
    /// The last page was full.
    has_more: bool,
    waiting: VecDeque<Job>,
    started: BTreeMap<HoldId, (Job, Step)>,
    calls: usize,
    /// From an `account` refusal until the next entry that it takes.
    refuses_account: bool,
}

#[derive(Debug, Clone)]
pub struct Job {
    pub follow_up: FollowUp,
    /// If its task needs that, and it can be read.
    pub record: Option<Arc<Record>>,
}

enum Step {
    Clearing { since: Uptime },
    Calling(Task),
    Recording,
}

/// Names a queue of a supplier.
#[derive(Debug, Clone, Copy)]
pub struct QueueId(usize);

#[derive(Debug, Clone)]
pub struct Take {
    pub supplier: String,
    pub queue: Queue,
    pub homes: Arc<Vec<ShardId>>,
    /// The supplier's `waitlist_check`.
    pub check: Duration,
    pub now: Time,
    /// Those that are due after this are taken too.
    pub also_after: Option<Time>,
}

#[derive(Debug, Clone)]
pub struct FollowUpCall {
    /// Its place in the settings.
    pub supplier: usize,
    pub id: HoldId,
    pub task: Task,
    pub record: Option<Arc<Record>>,
}

#[derive(Debug, Clone)]
pub enum Answer {
    Entry(EntryReply),
    Refund(RefundReply),
    /// A 404 to a check.
    Unknown,
}

#[derive(Default)]
pub struct View {
    pub homes: Arc<Vec<ShardId>>,
    pub suppliers: Arc<Suppliers>,
    pub frequency: Arc<Versioned<Frequency>>,
    pub accounts: Arc<Accounts>,
}

impl View {
    fn allows_joining(&self, job: &Job) -> bool {
        let supplier = &job.follow_up.supplier;
        let may_buy =
            |record: &Arc<Record>| self.accounts.allows(record.order.distributor, supplier);
        self.frequency.value.paused.allows_holds_with(supplier)
            && job.record.as_ref().is_some_and(may_buy)
    }
}

#[derive(Debug)]
pub enum Input {
    Tick,
    /// Something urgent is due.
    Wake,
    Taken(QueueId, Result<Vec<Job>, Unavailable>),
    Cleared(QueueId, HoldId, Clearance),
    Answered(QueueId, HoldId, Box<Result<Answer, CallFailure>>),
    Recorded(QueueId, HoldId, Box<Outcome>),
}

#[derive(Debug)]
pub enum Effect {
    /// Read a page of what is due, and make each due again after its rest.
    Take(QueueId, Take),
    /// Ask the guard whether it may be sent.
    Clear(QueueId, HoldId),
    Call(QueueId, FollowUpCall),
    Record(QueueId, HoldId, Lane, Box<Change>),
    Publish(Status),
    Log(Log),
}

#[derive(Debug, Clone, Copy, strum::IntoStaticStr, strum::VariantNames)]
pub enum Phase {
    Idle,
    Taking,
    Clearing,
    Calling,
    Recording,
}

impl Core for FollowUps {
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
            Input::Tick => {
                (0..self.queues.len()).for_each(|at| self.take_if_due(now, QueueId(at), effects));
            }
            Input::Wake => {
                let pressing = self.queues.iter_mut().filter(|work| work.queue != Queue::Routine);
                pressing.for_each(|work| work.rounds.wake());
            }
            Input::Taken(queue, result) => self.taken(now, queue, result, effects),
            Input::Cleared(queue, id, clearance) => {
                self.queues[queue.0].cleared(now, queue, &id, clearance, effects);
            }
            Input::Answered(queue, id, result) => {
                self.queues[queue.0].answered(queue, &id, *result, effects);
            }
            Input::Recorded(queue, id, outcome) => {
                self.queues[queue.0].started.remove(&id);
                if let Err(why) = *outcome {
                    effects.push(Effect::Log(why.log("a supplier's answer was not recorded")));
                }
            }
        }
        for (at, work) in self.queues.iter_mut().enumerate() {
            work.start_waiting(now, QueueId(at), &self.view, effects);
        }
        let refusing = self.queues.iter().filter(|work| work.refuses_account);
        let refused_accounts = refusing.map(|work| work.abilities.name.clone()).collect();
        let status = Status { unsettled: self.unsettled.len(), refused_accounts };
        if status != self.published {
            self.published = status.clone();
            effects.push(Effect::Publish(status));
        }
    }

    fn next_wake(&self) -> Option<Uptime> {
        self.queues.iter().filter_map(|work| work.rounds.next_wake()).min()
    }

    fn phase(&self) -> Phase {
        match self.queues.iter().find_map(|work| work.started.values().next()) {
            Some((_, Step::Clearing { .. })) => Phase::Clearing,
            Some((_, Step::Calling(_))) => Phase::Calling,
            Some((_, Step::Recording)) => Phase::Recording,
            None if self.queues.iter().any(|work| work.rounds.is_running()) => Phase::Taking,
            None => Phase::Idle,
        }
    }
}

impl FollowUps {
    /// In the order of the settings.
    pub fn new(suppliers: &[Abilities]) -> Self {
        let work = |((supplier, abilities), &queue): ((usize, &Abilities), &Queue)| {
            let is_used = abilities.waitlist || abilities.refunds && queue != Queue::Joining;
            Work {
                supplier,
                abilities: abilities.clone(),
                queue,
                rounds: Rounds::every(if is_used { EVERY } else { SELDOM }),
                reads: 0,
                has_more: false,
                waiting: VecDeque::new(),
                started: BTreeMap::new(),
                calls: 0,
                refuses_account: false,
            }
        };
        let queues = iproduct!(suppliers.iter().enumerate(), Queue::VARIANTS).map(work).collect();
        Self {
            view: View::default(),
            queues,
            unsettled: BTreeMap::new(),
            published: Status::default(),
        }
    }

    fn take_if_due(&mut self, now: Now, id: QueueId, effects: &mut Vec<Effect>) {
        let work = &mut self.queues[id.0];
        if !work.rounds.begin_if_due(now) {
            return;
        }
        // What is not taken stays due, so an outage of a supplier costs no entry its check.
        let health = self.view.suppliers.all().get(work.supplier);
        let is_away = health.is_some_and(|health| health.circuit_is_open());
        if is_away || !work.waiting.is_empty() || self.view.homes.is_empty() {
            return work.rounds.end(now);
        }
        work.reads += 1;
        let check = work.abilities.waitlist_check;
        let looks_ahead = work.reads.is_multiple_of(LOOK_AHEAD_EVERY);
        let take = Take {
            supplier: work.abilities.name.clone(),
            queue: work.queue,
            homes: self.view.homes.clone(),
            check,
            now: now.wall,
            also_after: looks_ahead.then(|| now.wall + work.queue.longest_rest(check)),
        };
        effects.push(Effect::Take(id, take));
    }

    fn taken(
        &mut self,
        now: Now,
        id: QueueId,
        result: Result<Vec<Job>, Unavailable>,
        effects: &mut Vec<Effect>,
    ) {
        let work = &mut self.queues[id.0];
        work.rounds.end(now);
        let jobs = match result {
            Ok(jobs) => jobs,
            Err(why) => return effects.push(Effect::Log(why.log("entries and refunds wait"))),
        };
        self.unsettled.retain(|_, taken| now.uptime.since(*taken) < TAKEN_AGAIN_WITHIN);
        for Job { follow_up, .. } in jobs.iter().filter(|_| work.queue != Queue::Routine) {
            if now.wall.since(follow_up.since) > UNSETTLED_AFTER {
                self.unsettled.insert(follow_up.id.clone(), now.uptime);
            }
        }
        work.has_more = jobs.len() >= PAGE;
        work.waiting.extend(jobs);
    }
}

impl Work {
    fn start_waiting(&mut self, now: Now, queue: QueueId, view: &View, effects: &mut Vec<Effect>) {
        while self.calls < CALLS_IN_FLIGHT
            && self.started.len() < IN_WORK
            && let Some(job) = self.waiting.pop_front()
        {
            let FollowUp { id, task, .. } = job.follow_up.clone();
            if self.started.contains_key(&id) || task.needs_order() && job.record.is_none() {
                continue;
            }
            self.calls += 1;
            if task == Task::Join && !view.allows_joining(&job) {
                // It is only asked about: an earlier request for it may have arrived.
                self.call(queue, job, Task::Check, effects);
            } else if task.needs_clearing() {
                effects.push(Effect::Clear(queue, id.clone()));
                self.started.insert(id, (job, Step::Clearing { since: now.uptime }));
            } else {
                self.call(queue, job, task, effects);
            }
        }
        if self.waiting.is_empty() && std::mem::take(&mut self.has_more) {
            self.rounds.wake();
        }
    }

    fn call(&mut self, queue: QueueId, job: Job, task: Task, effects: &mut Vec<Effect>) {
        let id = job.follow_up.id.clone();
        let record = job.record.clone();
        let call = FollowUpCall { supplier: self.supplier, id: id.clone(), task, record };
        effects.push(Effect::Call(queue, call));
        self.started.insert(id, (job, Step::Calling(task)));
    }

    fn cleared(
        &mut self,
        now: Now,
        queue: QueueId,
        id: &HoldId,
        clearance: Clearance,
        effects: &mut Vec<Effect>,
    ) {
        let Some((job, Step::Clearing { since })) = self.started.remove(id) else { return };
        let task = job.follow_up.task;
        if clearance == Clearance::Given && now.uptime < since + CLEARED_FOR {
            self.call(queue, job, task, effects);
        } else {
            self.calls -= 1;
        }
    }

    fn answered(
        &mut self,
        queue: QueueId,
        id: &HoldId,
        result: Result<Answer, CallFailure>,
        effects: &mut Vec<Effect>,
    ) {
        let Some((job, Step::Calling(call))) = self.started.remove(id) else { return };
        let FollowUp { task, order_id, ref supplier, .. } = job.follow_up;
        let mut log = |line| effects.push(Effect::Log(line));
        let news = match result {
            Err(why) => {
                log(Log::Debug(format!("{id}: {call} failed: {why}")));
                // A supplier may refuse to withdraw what it has ticketed, and still say so when asked.
                if call == task && matches!(task, Task::Withdraw | Task::Abandon) {
                    return self.call(queue, job, Task::Check, effects);
                }
                None
            }
            // A withdrawal is remembered, so it closes even an entry that its supplier lacks.
            Ok(Answer::Unknown) if matches!(task, Task::Join | Task::Check) => {
                if task == Task::Check {
                    log(Log::Warn(format!("{supplier} no longer knows its queued entry {id}")));
                }
                return self.call(queue, job, Task::Withdraw, effects);
            }
            Ok(Answer::Unknown) => None,
            Ok(Answer::Entry(reply)) => {
                if reply.reason == Some(Reason::Account) {
                    log(Log::Error(format!("supplier {supplier} refuses the account for {id}")));
                }
                if call == Task::Join {
                    self.refuses_account = reply.reason == Some(Reason::Account)
                        || self.refuses_account && reply.state == EntryState::Refused;
                }
                let is_news = !reply.state.is_open()
                    || (task, reply.state) == (Task::Join, EntryState::Queued);
                is_news.then(|| Event::EntryAnswer { entry: id.clone(), reply, by_hand: None })
            }
            Ok(Answer::Refund(reply)) => (task == Task::Refund
                || reply.state != RefundState::Pending)
                .then(|| Event::RefundAnswer { refund: id.clone(), reply }),
        };
        self.calls -= 1;
        if let Some(event) = news {
            let lane = if self.queue == Queue::Urgent { Lane::Urgent } else { Lane::Background };
            let change = Change::unfenced(order_id, event);
            effects.push(Effect::Record(queue, id.clone(), lane, change.into()));
            self.started.insert(id.clone(), (job, Step::Recording));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::domain::samples::{NOW, SUPPLIERS, order};

    const JOINING: QueueId = QueueId(Queue::Joining as usize);

    fn id() -> HoldId {
        HoldId("entry".into())
    }

    fn step(core: &mut FollowUps, input: Input) -> Vec<Effect> {
        let mut effects = Vec::new();
        core.step(Now { wall: NOW, uptime: Uptime(0) }, input, &mut effects);
        effects
    }

    fn take_a_join(frequency: Frequency) -> (FollowUps, Vec<Effect>) {
        let mut core = FollowUps::new(&SUPPLIERS[..1]);
        let frequency = Arc::new(Versioned { version: 1, value: frequency });
        core.see(View { frequency, ..View::default() });
        let order = order(1, json!({}));
        let supplier = SUPPLIERS[0].name.clone();
        let follow_up =
            FollowUp { id: id(), order_id: order.id, supplier, task: Task::Join, since: NOW };
        let job = Job { follow_up, record: Some(Record { order, created_at: NOW }.into()) };
        let effects = step(&mut core, Input::Taken(JOINING, Ok(vec![job])));
        (core, effects)
    }

    #[test]
    fn an_entry_that_was_claimed_before_a_pause_is_not_sent_but_closed() {
        let (mut core, effects) = take_a_join(Frequency::booking_paused());
        assert!(matches!(&effects[..], [Effect::Call(_, call)] if call.task == Task::Check));
        let effects = step(&mut core, Input::Answered(JOINING, id(), Ok(Answer::Unknown).into()));
        assert!(matches!(&effects[..], [Effect::Call(_, call)] if call.task == Task::Withdraw));
    }

    #[test]
    fn an_entry_that_is_refused_for_the_account_is_alerted() {
        let (mut core, _) = take_a_join(Frequency::default());
        step(&mut core, Input::Cleared(JOINING, id(), Clearance::Given));
        let reply =
            EntryReply { reason: Some(Reason::Account), ..EntryReply::bare(EntryState::Refused) };
        let effects =
            step(&mut core, Input::Answered(JOINING, id(), Ok(Answer::Entry(reply)).into()));
        let Some(Effect::Publish(status)) = effects.last() else { panic!("{effects:?}") };
        assert_eq!(status.refused_accounts, [SUPPLIERS[0].name.clone()]);
    }
}

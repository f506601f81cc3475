//! The notifier core: delivers webhooks. Each distributor has a queue of its own, and one order's
//! events go in order.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use super::delivery::{Delivery, Setback, Webhook, next_attempt};
use crate::domain::{
    calendar::Time,
    order::{Distributor, want::OrderId},
    protocol::{Core, Log, Now, Rounds, Uptime},
    railway::route::ShardId,
    storage::{Unavailable, Versioned},
};

const EVERY: Duration = Duration::from_secs(1);
/// Orders whose webhooks are in flight to one distributor.
const IN_FLIGHT: usize = 16;
/// A failed attempt keeps its place in flight this long. So however many events wait, a receiver
/// that fails them all gets `IN_FLIGHT` attempts a second.
const REST_AFTER_FAILURE: Duration = Duration::from_secs(1);

pub struct Notifier {
    view: View,
    rounds: Rounds,
    /// When the last round that reached SQL began, by which a clock that is set back shows.
    last_round: Time,
    this_round: Time,
    /// By distributor, for those that are owed webhooks.
    queues: BTreeMap<i32, Queue>,
}

/// One page of a distributor's due webhooks. The next is read when this is all recorded.
struct Queue {
    to: Arc<Distributor>,
    /// One list for each order, oldest event first.
    waiting: VecDeque<Vec<Webhook>>,
    sending: BTreeMap<OrderId, Sending>,
    finished: Vec<Delivery>,
    awaits_sql: bool,
    /// SQL has failed, so the queue ends with what is in flight.
    is_ending: bool,
}

struct Sending {
    /// The first is being posted, or has failed.
    hooks: VecDeque<Webhook>,
    delivered: Vec<i64>,
    failure: Option<Failure>,
}

struct Failure {
    setback: Setback,
    cause: String,
    at: Uptime,
    rests_until: Uptime,
}

#[derive(Default)]
pub struct View {
    pub homes: Arc<Vec<ShardId>>,
    pub distributors: Arc<Versioned<Vec<Arc<Distributor>>>>,
}

#[derive(Debug)]
pub enum Input {
    Tick,
    Wake,
    Hastened(Result<(), Unavailable>),
    /// The distributors that are owed webhooks.
    OwedRead(Result<Vec<i32>, Unavailable>),
    DueRead(i32, Result<Vec<Vec<Webhook>>, Unavailable>),
    Posted(i32, OrderId, Result<(), (Setback, String)>),
    Recorded(i32, Result<(), Unavailable>),
}

#[derive(Debug)]
pub enum Effect {
    /// Bring every retry forward, since the clock was set back.
    Hasten {
        homes: Arc<Vec<ShardId>>,
        by: Duration,
    },
    ReadOwed(Arc<Vec<ShardId>>),
    ReadDue(i32, Arc<Vec<ShardId>>),
    Post(Arc<Distributor>, Webhook),
    Record(i32, Vec<Delivery>),
    Log(Log),
}

#[derive(Debug, Clone, Copy, strum::IntoStaticStr, strum::VariantNames)]
pub enum Phase {
    Idle,
    ReadingOwed,
    AwaitingSql,
    Posting,
    Resting,
}

impl Core for Notifier {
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
            Input::Tick if self.rounds.begin_if_due(now) => {
                self.this_round = now.wall;
                let set_back = self.last_round.since(now.wall);
                let homes = self.view.homes.clone();
                effects.push(if set_back.is_zero() {
                    Effect::ReadOwed(homes)
                } else {
                    Effect::Hasten { homes, by: set_back }
                });
            }
            Input::Tick => {}
            Input::Wake => self.rounds.wake(),
            Input::Hastened(Ok(())) => effects.push(Effect::ReadOwed(self.view.homes.clone())),
            Input::OwedRead(Ok(owed)) => {
                self.rounds.end(now);
                self.open_queues(owed);
            }
            Input::Hastened(Err(why)) | Input::OwedRead(Err(why)) => {
                self.rounds.end(now);
                effects.push(Effect::Log(why.log("webhooks wait")));
            }
            Input::DueRead(id, result) => {
                let is_done = result.as_ref().is_ok_and(Vec::is_empty);
                self.sql_answered(id, result, effects);
                if is_done {
                    self.queues.remove(&id);
                }
            }
            Input::Posted(id, order, result) => {
                if let Some(queue) = self.queues.get_mut(&id) {
                    queue.posted(now, order, result, effects);
                }
            }
            Input::Recorded(id, result) => {
                self.sql_answered(id, result.map(|()| Vec::new()), effects)
            }
        }
        self.queues.retain(|_, queue| queue.go_on(now, &self.view.homes, effects));
    }

    fn next_wake(&self) -> Option<Uptime> {
        let rests = self.queues.values().flat_map(Queue::rests);
        rests.chain(self.rounds.next_wake()).min()
    }

    fn phase(&self) -> Phase {
        match self.queues.values().next() {
            Some(queue) if queue.awaits_sql => Phase::AwaitingSql,
            Some(queue) if queue.rests().next().is_some() => Phase::Resting,
            Some(_) => Phase::Posting,
            None if self.rounds.is_running() => Phase::ReadingOwed,
            None => Phase::Idle,
        }
    }
}

impl Notifier {
    pub fn new(now: Time) -> Self {
        Self {
            view: View::default(),
            rounds: Rounds::every(EVERY),
            last_round: now,
            this_round: now,
            queues: BTreeMap::new(),
        }
    }

    /// One that this node does not know yet waits for a later round.
    fn open_queues(&mut self, owed: Vec<i32>) {
        self.last_round = self.this_round;
        for to in self.view.distributors.value.iter().filter(|one| owed.contains(&one.id)) {
            self.queues.entry(to.id).or_insert_with(|| Queue {
                to: to.clone(),
                waiting: VecDeque::new(),
                sending: BTreeMap::new(),
                finished: Vec::new(),
                awaits_sql: false,
                is_ending: false,
            });
        }
    }

    fn sql_answered(
        &mut self,
        id: i32,
        due: Result<Vec<Vec<Webhook>>, Unavailable>,
        effects: &mut Vec<Effect>,
    ) {
        let Some(queue) = self.queues.get_mut(&id) else { return };
        queue.awaits_sql = false;
        // Its URL or secret may have changed.
        if let Some(current) = self.view.distributors.value.iter().find(|one| one.id == id) {
            queue.to = current.clone();
        }
        match due {
            Ok(due) => queue.waiting.extend(due),
            Err(why) => {
                effects.push(Effect::Log(why.log("webhooks wait")));
                queue.waiting.clear();
                queue.is_ending = true;
            }
        }
    }
}

impl Queue {
    fn rests(&self) -> impl Iterator<Item = Uptime> {
        self.sending.values().filter_map(|one| Some(one.failure.as_ref()?.rests_until))
    }

    /// An order's webhooks stop at the first that fails.
    fn posted(
        &mut self,
        now: Now,
        order: OrderId,
        result: Result<(), (Setback, String)>,
        effects: &mut Vec<Effect>,
    ) {
        let Some(sending) = self.sending.get_mut(&order) else { return };
        if let Err((setback, cause)) = result {
            let rest = self.to.webhook_url.as_ref().map_or(Duration::ZERO, |_| REST_AFTER_FAILURE);
            sending.failure =
                Some(Failure { setback, cause, at: now.uptime, rests_until: now.uptime + rest });
            return;
        }
        sending.delivered.extend(sending.hooks.pop_front().map(|hook| hook.seq));
        effects
            .extend(sending.hooks.front().map(|hook| Effect::Post(self.to.clone(), hook.clone())));
    }

    /// Returns whether the queue is still needed.
    fn go_on(&mut self, now: Now, homes: &Arc<Vec<ShardId>>, effects: &mut Vec<Effect>) -> bool {
        let finished = self.sending.extract_if(.., |_, one| one.is_finished(now));
        self.finished.extend(finished.map(|(order, one)| one.into_delivery(order, now)));
        while self.sending.len() < IN_FLIGHT
            && let Some(hooks) = self.waiting.pop_front()
        {
            let Some(first) = hooks.first().cloned() else { continue };
            let sending = Sending { hooks: hooks.into(), delivered: Vec::new(), failure: None };
            self.sending.insert(first.order, sending);
            effects.push(Effect::Post(self.to.clone(), first));
        }
        if self.awaits_sql {
            return true;
        }
        if !self.finished.is_empty() {
            effects.push(Effect::Record(self.to.id, std::mem::take(&mut self.finished)));
            self.awaits_sql = true;
        } else if self.sending.is_empty() {
            if self.is_ending {
                return false;
            }
            effects.push(Effect::ReadDue(self.to.id, homes.clone()));
            self.awaits_sql = true;
        }
        true
    }
}

impl Sending {
    fn is_finished(&self, now: Now) -> bool {
        let has_rested = |failure: &Failure| failure.rests_until <= now.uptime;
        self.hooks.is_empty() || self.failure.as_ref().is_some_and(has_rested)
    }

    fn into_delivery(self, order: OrderId, now: Now) -> Delivery {
        let failed = self.failure.zip(self.hooks.front()).map(|(failure, hook)| {
            // Worked out after the rest, in case the clock was set back during it.
            let failed_at = now.wall.before(now.uptime.since(failure.at));
            let retry = next_attempt(failure.setback, hook.attempts, hook.queued_at, failed_at);
            (hook.seq, failure.cause, retry)
        });
        Delivery { order, delivered: self.delivered, failed }
    }
}

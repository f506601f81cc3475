//! The recorder core: commits changes to orders, many to a transaction, and tells whoever must
//! act on them. A node runs one for each lane.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use super::{Applied, Change, Committed, Outcome, Record, Unavailable, Versioned};
use crate::domain::{
    message::Message,
    order::{
        Context, Event, Kind,
        want::{Changes, OrderId},
    },
    polling::{frequency::Frequency, observation::LastPolls},
    protocol::{Core, Now, Uptime},
    railway::{route::ShardId, stations::Stations},
};

/// Changes that may wait in a lane: a second's worth of the largest release of seats.
pub const BACKLOG: usize = 32_768;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Lane {
    /// Purchases, and whatever a caller waits for.
    Urgent,
    /// Sightings, surveys, waitlist entries, expiries and suspensions, which can come by the
    /// thousand. A purchase waits for at most one small transaction of theirs.
    Background,
}

impl Lane {
    fn changes_per_transaction(self) -> usize {
        match self {
            Self::Urgent => 256,
            Self::Background => 32,
        }
    }

    /// With two, one can be read and decided while the other commits.
    fn transactions(self) -> usize {
        match self {
            Self::Urgent => 2,
            Self::Background => 1,
        }
    }

    fn deadline(self) -> Duration {
        match self {
            Self::Urgent => Duration::from_millis(4500),
            Self::Background => Duration::from_secs(30),
        }
    }
}

/// `C` stands for a caller. The core only hands it back, with the outcome of its change.
pub struct Recorder<C> {
    lane: Lane,
    configured_period: Duration,
    releases_per_day: u8,
    view: View,
    /// Suppliers' words on entries and refunds go ahead of the rest. Behind thousands of claims,
    /// each of them would hold up the sending of the next entry.
    answers: Line<C>,
    others: Line<C>,
    /// The callers of each open transaction. Those whose deadline has passed are gone.
    committing: BTreeMap<TransactionId, VecDeque<Caller<C>>>,
    last_transaction: TransactionId,
}

type Line<C> = VecDeque<(Change, Caller<C>)>;

struct Caller<C> {
    address: C,
    deadline: Uptime,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TransactionId(u64);

#[derive(Default)]
pub struct View {
    pub stations: Arc<Stations>,
    pub frequency: Arc<Versioned<Frequency>>,
    pub last_polls: Option<Arc<dyn LastPolls + Send + Sync>>,
}

#[derive(Debug)]
pub enum Input<C> {
    Tick,
    Submit(Box<Change>, C),
    Committed(TransactionId, Result<Committed, Unavailable>),
}

#[derive(Debug)]
pub enum Effect<C> {
    Commit(TransactionId, Vec<Change>, Context),
    Answer(C, Box<Outcome>),
    TellShard(ShardId, Changes),
    TellBooking(Arc<Record>),
    WakeNotifier,
    WakeReleaser,
    WakeFollowUps,
    /// For the log and the metrics.
    Happened(OrderId, Kind, Message),
    /// For the metrics: how many changes still wait.
    Backlog(usize),
}

#[derive(Debug, Clone, Copy, strum::IntoStaticStr, strum::VariantNames)]
pub enum Phase {
    Idle,
    Committing,
    /// Changes wait for a transaction to end.
    Backlogged,
}

impl<C> Core for Recorder<C> {
    type View = View;
    type Input = Input<C>;
    type Effect = Effect<C>;
    type Phase = Phase;

    const TICK: Input<C> = Input::Tick;

    fn see(&mut self, view: View) {
        self.view = view;
    }

    fn step(&mut self, now: Now, input: Input<C>, effects: &mut Vec<Effect<C>>) {
        match input {
            Input::Tick => {
                self.give_up_overdue(now, effects);
                self.begin_transactions(now, effects);
                effects.push(Effect::Backlog(self.waiting()));
            }
            Input::Submit(_, address) if self.waiting() >= BACKLOG => {
                effects.push(fail(address, overloaded()));
            }
            // It begins at the next tick, so that changes which come together share a commit.
            Input::Submit(change, address) => {
                let deadline = now.uptime + self.lane.deadline();
                let is_answer =
                    matches!(change.event, Event::EntryAnswer { .. } | Event::RefundAnswer { .. });
                let goes_ahead = is_answer && self.lane == Lane::Background;
                let line = if goes_ahead { &mut self.answers } else { &mut self.others };
                line.push_back((*change, Caller { address, deadline }));
            }
            Input::Committed(id, result) => {
                let callers = self.committing.remove(&id).unwrap_or_default();
                match result {
                    Ok(committed) => announce(committed, callers, effects),
                    Err(why) => effects
                        .extend(callers.into_iter().map(|one| fail(one.address, why.clone()))),
                }
            }
        }
    }

    fn next_wake(&self) -> Option<Uptime> {
        if self.can_begin() {
            return Some(Uptime::AT_ONCE);
        }
        let lines = [&self.answers, &self.others];
        let first_waiting = lines.into_iter().filter_map(|line| Some(&line.front()?.1));
        let callers = self.committing.values().filter_map(VecDeque::front).chain(first_waiting);
        callers.map(|caller| caller.deadline).min()
    }

    fn phase(&self) -> Phase {
        if self.committing.is_empty() {
            Phase::Idle
        } else if self.waiting() == 0 || self.can_begin() {
            Phase::Committing
        } else {
            Phase::Backlogged
        }
    }
}

impl<C> Recorder<C> {
    pub fn new(lane: Lane, configured_period: Duration, releases_per_day: u8) -> Self {
        Self {
            lane,
            configured_period,
            releases_per_day,
            view: View::default(),
            answers: Line::new(),
            others: Line::new(),
            committing: BTreeMap::new(),
            last_transaction: TransactionId(0),
        }
    }

    fn waiting(&self) -> usize {
        self.answers.len() + self.others.len()
    }

    fn can_begin(&self) -> bool {
        self.waiting() > 0 && self.committing.len() < self.lane.transactions()
    }

    fn begin_transactions(&mut self, now: Now, effects: &mut Vec<Effect<C>>) {
        while self.can_begin() {
            let line = if self.answers.is_empty() { &mut self.others } else { &mut self.answers };
            let size = line.len().min(self.lane.changes_per_transaction());
            let (changes, callers) = line.drain(..size).unzip();
            self.last_transaction.0 += 1;
            self.committing.insert(self.last_transaction, callers);
            let View { stations, frequency, last_polls } = &self.view;
            let context = Context {
                releases_per_day: self.releases_per_day,
                last_polls: last_polls.clone(),
                ..Context::new(now.wall, stations, &frequency.value, self.configured_period)
            };
            effects.push(Effect::Commit(self.last_transaction, changes, context));
        }
    }

    fn give_up_overdue(&mut self, now: Now, effects: &mut Vec<Effect<C>>) {
        let is_overdue = |caller: &Caller<C>| caller.deadline <= now.uptime;
        for line in [&mut self.answers, &mut self.others] {
            while let Some((_, caller)) = line.pop_front_if(|(_, caller)| is_overdue(caller)) {
                effects.push(fail(caller.address, overloaded()));
            }
        }
        for callers in self.committing.values_mut() {
            while let Some(caller) = callers.pop_front_if(|caller| is_overdue(caller)) {
                effects.push(fail(caller.address, overloaded()));
            }
        }
    }
}

pub fn overloaded() -> Unavailable {
    Unavailable("too many changes are waiting".into())
}

fn fail<C>(address: C, why: Unavailable) -> Effect<C> {
    Effect::Answer(address, Box::new(Err(why)))
}

/// `callers` are those of the last changes: the first may have given up.
fn announce<C>(committed: Committed, callers: VecDeque<Caller<C>>, effects: &mut Vec<Effect<C>>) {
    let Committed { verdicts, news } = committed;
    effects.extend(news.into_iter().map(|(shard, changes)| Effect::TellShard(shard, changes)));
    for applied in verdicts.iter().flatten() {
        follow_up(applied, effects);
    }
    let given_up = verdicts.len() - callers.len();
    for (verdict, caller) in verdicts.into_iter().skip(given_up).zip(callers) {
        effects.push(Effect::Answer(caller.address, Box::new(Ok(verdict))));
    }
}

fn follow_up<C>(Applied { record, history, .. }: &Applied, effects: &mut Vec<Effect<C>>) {
    for entry in history {
        effects.push(Effect::Happened(record.order.id, entry.kind, entry.detail.clone()));
        if entry.kind.is_webhook() || entry.kind.opt_in().is_some() {
            effects.push(Effect::WakeNotifier);
        }
        if matches!(entry.kind, Kind::WaitlistJoining | Kind::WaitlistLeaving | Kind::RefundAsked) {
            effects.push(Effect::WakeFollowUps);
        }
        if entry.abandoned.is_some() {
            effects.push(Effect::WakeReleaser);
        }
    }
    let was_resolved = history.iter().any(|entry| entry.kind == Kind::HoldResolved);
    let hold_has_moved = !history.is_empty() && !record.order.progress.holds.is_empty();
    if was_resolved || hold_has_moved {
        effects.push(Effect::TellBooking(Arc::new(record.clone())));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{
        order::{EntryReply, EntryState, HoldId},
        samples::{PERIOD, effects},
        storage::Rejection,
    };

    #[test]
    fn a_suppliers_word_on_an_entry_does_not_wait_behind_a_backlog() {
        let recorder = &mut Recorder::new(Lane::Background, PERIOD, 3);
        let reply = EntryReply::bare(EntryState::Queued);
        let answer = Event::EntryAnswer { entry: HoldId("a".into()), reply, by_hand: None };
        for event in vec![Event::Tick; 100].into_iter().chain([answer]) {
            effects(recorder, 0, Input::Submit(Change::unfenced(OrderId(1), event).into(), ()));
        }
        assert!(effects(recorder, 0, Input::Tick)[0].contains("EntryAnswer"));
    }

    #[test]
    fn changes_share_a_commit_and_one_that_gave_up_takes_no_other_callers_verdict() {
        let recorder = &mut Recorder::new(Lane::Urgent, PERIOD, 3);
        for (millis, caller) in [(0, "early"), (1000, "late")] {
            let change = Change::unfenced(OrderId(1), Event::Cancel(None));
            assert_eq!(effects(recorder, millis, Input::Submit(change.into(), caller)), [""; 0]);
        }
        assert_eq!(effects(recorder, 1000, Input::Tick)[0].matches("Cancel").count(), 2);
        assert_eq!(recorder.next_wake(), Some(Uptime(4500)));
        assert!(effects(recorder, 4500, Input::Tick)[0].starts_with(r#"Answer("early", Err("#));

        let verdicts = vec![Err(Rejection::Missing), Err(Rejection::Fenced)];
        let committed =
            Input::Committed(TransactionId(1), Ok(Committed { verdicts, news: vec![] }));
        assert_eq!(effects(recorder, 4600, committed), [r#"Answer("late", Ok(Err(Fenced)))"#]);
    }
}

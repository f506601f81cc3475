//! The reconciler core. Any node makes a run when it is asked. The owner of shard 0 also makes one
//! each night, and again and again while the database has lost commits.

mod run;

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use self::run::Run;
use super::{
    judging::{Judge, Known},
    listing::{Listed, ListedKind, Page},
    report::{Ended, Occasion, Reconciliation, Report},
};
use crate::domain::{
    booking::suppliers::CallFailure,
    calendar::{Clock, Time},
    message::msg,
    order::{Abilities, Context, HoldId},
    polling::{
        frequency::Frequency,
        observation::{LastPolls, Observation},
    },
    protocol::{Core, Log, Now, Rounds, Uptime},
    railway::{
        route::{Route, ShardId},
        stations::Stations,
    },
    storage::{Change, Outcome, Unavailable, Versioned, high_water::Loss, loss_guard::CLEARED_FOR},
};

const EVERY: Duration = Duration::from_secs(3);
/// In Beijing, when the railway is closed.
const NIGHTLY_AT: Clock = Clock(3 * 60);
const NIGHTLY_RETRY: Duration = Duration::from_secs(600);
const FIRST_NIGHTLY_SPAN: Duration = Duration::from_secs(2 * 24 * 3600);
/// A run begins this much earlier than it must, since a supplier's clock is not ours.
const MARGIN: Duration = Duration::from_secs(600);
/// Between the runs for a loss that stays unexplained.
const LOSS_RETRY: Duration = Duration::from_secs(10);
const MAX_WAITING: usize = 4;

/// `C` stands for a caller. The core only hands it back, with the report of its run.
pub struct Reconciler<C> {
    setup: Setup,
    view: View,
    rounds: Rounds,
    waiting: VecDeque<(Time, C)>,
    /// With whoever waits for it.
    run: Option<(Run, Option<C>)>,
    /// The loss on record, and from when nothing that it has forgotten can still be on its way.
    loss: Option<(Loss, Uptime)>,
    next_loss_run: Uptime,
    next_nightly: Uptime,
}

#[derive(Clone)]
pub struct Setup {
    /// In the order of the settings.
    pub suppliers: Vec<Abilities>,
    /// `booking.resume_after_loss`.
    pub resumes: bool,
    pub configured_period: Duration,
}

#[derive(Default)]
pub struct View {
    pub stations: Arc<Stations>,
    pub frequency: Arc<Versioned<Frequency>>,
    pub homes: Arc<Vec<ShardId>>,
    pub last_polls: Option<Arc<dyn LastPolls>>,
}

/// A call about a hold or an entry that the database does not know.
#[derive(Debug, Clone)]
pub struct StrayCall {
    pub supplier: usize,
    pub id: HoldId,
    pub kind: ListedKind,
    /// Release or withdraw it. Otherwise only ask.
    pub closes: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum StrayState {
    Open,
    Closed,
    Ticketed,
}

/// What a run begins from.
#[derive(Debug)]
pub struct Stored {
    pub reconciliation: Reconciliation,
    /// By supplier. A listing that lacks this one cannot be trusted to have those that were lost.
    pub latest_tickets: BTreeMap<String, HoldId>,
}

/// For the alerts. Only the node in charge has anything to say.
#[derive(Debug, Default)]
pub struct Status {
    pub unexplained: usize,
    /// The suppliers whose listings failed in the last run.
    pub failed: Vec<String>,
}

#[derive(Debug)]
pub enum NotReconciled {
    /// Several runs are waiting.
    Busy,
    Unavailable(Unavailable),
}

#[derive(Debug)]
pub enum Input<C> {
    Tick,
    Asked(Time, C),
    StoredRead(Result<Box<Stored>, Unavailable>),
    Listed(Result<Page, CallFailure>),
    KnownRead(Result<Known, Unavailable>),
    Recorded(HoldId, Box<Outcome>),
    Answered(HoldId, Result<StrayState, CallFailure>),
    /// With whether it has ended the loss.
    Saved(Result<bool, Unavailable>),
}

#[derive(Debug)]
pub enum Effect<C> {
    /// With each supplier's latest ticket, if that was issued since then.
    ReadStored {
        tickets_since: Option<Time>,
    },
    List {
        supplier: usize,
        since: Time,
        cursor: Option<String>,
    },
    ReadKnown(Vec<Listed>),
    Record(HoldId, Box<Change>),
    Call(StrayCall),
    Save(Box<Ended>),
    Answer(C, Box<Result<Report, NotReconciled>>),
    Publish(Status),
    WakeRegion,
    Log(Log),
}

#[derive(Debug, Clone, Copy, strum::IntoStaticStr, strum::VariantNames)]
pub enum Phase {
    Idle,
    ReadingStored,
    Listing,
    ReadingKnown,
    Acting,
    Saving,
}

impl<C> Core for Reconciler<C> {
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
            Input::Tick if self.rounds.begin_if_due(now) => self.begin_round(now, effects),
            Input::Tick => {}
            Input::Asked(_, caller) if self.waiting.len() >= MAX_WAITING => {
                effects.push(Effect::Answer(caller, Err(NotReconciled::Busy).into()));
            }
            Input::Asked(since, caller) => {
                self.waiting.push_back((since, caller));
                self.rounds.wake();
            }
            Input::StoredRead(result) => self.stored_read(now, result, effects),
            Input::Saved(result) => self.saved(now, result, effects),
            Input::KnownRead(result) => self.known_read(now, result, effects),
            Input::Listed(result) => self.with_run(|run| run.listed(result, effects)),
            Input::Recorded(id, outcome) => self.with_run(|run| run.recorded(&id, *outcome)),
            Input::Answered(id, result) => self.with_run(|run| run.answered(&id, result, effects)),
        }
        self.with_run(|run| run.go_on(effects));
    }

    fn next_wake(&self) -> Option<Uptime> {
        self.rounds.next_wake()
    }

    fn phase(&self) -> Phase {
        match &self.run {
            Some((run, _)) => run.phase(),
            None if self.rounds.is_running() => Phase::ReadingStored,
            None => Phase::Idle,
        }
    }
}

impl<C> Reconciler<C> {
    pub fn new(setup: Setup) -> Self {
        Self {
            setup,
            view: View::default(),
            rounds: Rounds::every(EVERY),
            waiting: VecDeque::new(),
            run: None,
            loss: None,
            next_loss_run: Uptime::AT_ONCE,
            next_nightly: Uptime::AT_ONCE,
        }
    }

    fn is_in_charge(&self) -> bool {
        self.view.homes.contains(&ShardId(0)) && self.setup.suppliers.iter().any(|one| one.listing)
    }

    fn begin_round(&mut self, now: Now, effects: &mut Vec<Effect<C>>) {
        let known = self.loss.take();
        self.loss = self.view.frequency.value.lost.map(|loss| {
            // A call that is given up on may still arrive, so it is allowed twice its time.
            let slowest = self.setup.suppliers.iter().map(|one| one.timeout).max();
            let quiet_from = now.uptime + CLEARED_FOR + slowest.unwrap_or_default() * 2;
            let same = known.filter(|(known, _)| known.noticed_at == loss.noticed_at);
            (loss, same.map_or(quiet_from, |(_, quiet_from)| quiet_from))
        });
        if self.is_in_charge() || !self.waiting.is_empty() {
            let lost_from = self.loss.map(|(loss, _)| loss.from.unwrap_or_default());
            let tickets_since = lost_from.map(|from| from.before(MARGIN / 2));
            return effects.push(Effect::ReadStored { tickets_since });
        }
        effects.push(Effect::Publish(Status::default()));
        self.rounds.end(now);
    }

    fn stored_read(
        &mut self,
        now: Now,
        result: Result<Box<Stored>, Unavailable>,
        effects: &mut Vec<Effect<C>>,
    ) {
        let stored = match result {
            Ok(stored) => *stored,
            Err(why) => {
                for (_, caller) in self.waiting.drain(..) {
                    let failure = NotReconciled::Unavailable(why.clone());
                    effects.push(Effect::Answer(caller, Err(failure).into()));
                }
                effects.push(Effect::Log(why.log("reconciling waits")));
                return self.rounds.end(now);
            }
        };
        let before = &stored.reconciliation;
        if self.is_in_charge() {
            let failures = before.last.iter().flat_map(|last| &last.failed);
            let failed = failures.map(|one| one.supplier.clone()).collect();
            effects.push(Effect::Publish(Status { unexplained: before.unexplained.len(), failed }));
        }
        let Some((occasion, since, caller)) = self.next_run(now, before) else {
            return self.rounds.end(now);
        };
        let is_late_enough = self.loss.is_some_and(|(_, quiet_from)| quiet_from <= now.uptime);
        let may_end_loss = self.setup.resumes && is_late_enough;
        let report = Report { since, at: now.wall, ..Report::default() };
        let run =
            Run::begin(&self.setup.suppliers, occasion, may_end_loss, stored, report, effects);
        self.run = Some((run, caller));
    }

    fn with_run(&mut self, act: impl FnOnce(&mut Run)) {
        if let Some((run, _)) = &mut self.run {
            act(run);
        }
    }

    fn next_run(
        &mut self,
        now: Now,
        stored: &Reconciliation,
    ) -> Option<(Occasion, Time, Option<C>)> {
        if let Some((since, caller)) = self.waiting.pop_front() {
            return Some((Occasion::Asked, since, Some(caller)));
        }
        if !self.is_in_charge() {
            return None;
        }
        if let Some((loss, _)) = self.loss {
            let since = loss.from.map_or(Time(0), |from| from.before(MARGIN));
            return (self.next_loss_run <= now.uptime).then_some((
                Occasion::Loss(loss),
                since,
                None,
            ));
        }
        let night = now.wall.day().plus(-i32::from(now.wall.clock() < NIGHTLY_AT)).at(NIGHTLY_AT.0);
        // One that lies in the future was made by a clock that has been set back.
        let last = stored.nightly_at.filter(|last| *last <= now.wall + MARGIN);
        if last.is_some_and(|last| last >= night) || now.uptime < self.next_nightly {
            return None;
        }
        let since = last.map_or(night.before(FIRST_NIGHTLY_SPAN), |last| last.before(MARGIN));
        Some((Occasion::Nightly, since, None))
    }

    fn known_read(
        &mut self,
        now: Now,
        result: Result<Known, Unavailable>,
        effects: &mut Vec<Effect<C>>,
    ) {
        let Some((run, _)) = &mut self.run else { return };
        let known = match result {
            Ok(known) => known,
            Err(why) => {
                effects.push(Effect::Log(why.log("a listing was not compared")));
                return run.give_up_on_supplier(msg::database_failed(), effects);
            }
        };
        let View { stations, frequency, last_polls, .. } = &self.view;
        let no_polls = BTreeMap::<Route, Observation>::new();
        let supplier = run.supplier().to_owned();
        run.judge_page(&Judge {
            supplier: &supplier,
            known: &known,
            polls: last_polls.as_deref().unwrap_or(&no_polls),
            context: &Context::new(
                now.wall,
                stations,
                &frequency.value,
                self.setup.configured_period,
            ),
        });
    }

    fn saved(&mut self, now: Now, result: Result<bool, Unavailable>, effects: &mut Vec<Effect<C>>) {
        let Some((Run { occasion, report, .. }, caller)) = self.run.take() else { return };
        self.rounds.end(now);
        self.rounds.wake();
        match occasion {
            Occasion::Asked => {}
            Occasion::Nightly => self.next_nightly = now.uptime + NIGHTLY_RETRY,
            Occasion::Loss(_) => {
                let retry = now.uptime + LOSS_RETRY;
                let quiet_from = self.loss.map(|(_, from)| from).filter(|from| *from > now.uptime);
                self.next_loss_run = quiet_from.map_or(retry, |from| from.min(retry));
            }
        }
        let is_clean = report.unexplained.is_empty() && report.failed.is_empty();
        let line = if is_clean { Log::Info } else { Log::Warn };
        effects.push(Effect::Log(line(format!("reconciled {}", report.summary()))));
        match &result {
            Ok(false) => {}
            Ok(true) => {
                let text = "every supplier is reconciled, so the loss no longer pauses booking";
                effects.extend([Effect::Log(Log::Info(text.into())), Effect::WakeRegion]);
            }
            Err(why) => effects.push(Effect::Log(why.log("a run of reconciling was not stored"))),
        }
        let answer = result.map(|_| report).map_err(NotReconciled::Unavailable);
        effects.extend(caller.map(|caller| Effect::Answer(caller, answer.into())));
    }
}

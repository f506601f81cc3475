//! The guard core: notices that the database has gone back, before that can cost a second ticket.
//!
//! Each second it shares this node's high-water marks, learns the others', and looks for them all
//! in SQL. It does the same before each new hold, waitlist entry or refund is sent. Of two nodes that claim
//! one order, before and after a failover, each shares its mark and only then looks for all marks.
//! So one of them finds a mark missing, and does not buy.
//!
//! A node alone keeps its marks in a file. In a cluster Redis gets every mark, because it is quick.
//! etcd is durable, but keeps each write until it is compacted. So it gets a copy now and then, and
//! every mark only while Redis is away.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use super::{Unavailable, high_water::Loss};
use crate::domain::{
    cluster::registry::{MembershipStatus, Registry},
    order::HoldId,
    protocol::{Core, Log, Now, Rounds, Uptime, earliest},
};

const CHECK_EVERY: Duration = Duration::from_secs(1);
const COPY_TO_ETCD_EVERY: Duration = Duration::from_secs(10);
/// Holds that may wait to be cleared, and that are cleared together.
pub const BACKLOG: usize = 65_536;
const BATCH: usize = 1024;
/// A request may leave this long after its clearance was asked for, and no later. So after a loss,
/// reconciling knows when the last request that the database has forgotten must have arrived.
pub const CLEARED_FOR: Duration = Duration::from_secs(10);

/// `C` stands for a caller. The core only hands it back, with the clearance of its hold.
pub struct Guard<C> {
    is_alone: bool,
    membership: Arc<MembershipStatus>,
    checks: Rounds,
    waiting: VecDeque<(HoldId, C)>,
    /// The holds that are being cleared.
    batch: Option<Vec<(HoldId, C)>>,
    redis_failed: bool,
    copied_to_etcd_at: Option<Uptime>,
    status: GuardStatus,
}

#[derive(Debug, Clone, Default)]
pub struct GuardStatus {
    /// The marks could not be kept outside the database at the last try. That stops no purchase.
    pub marks_are_unkept: bool,
    /// Whether SQL answered the last search for marks. `None` before the first.
    pub last_check: Option<Result<(), Unavailable>>,
}

/// Whether a hold may be sent to its supplier.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Clearance {
    /// Losing its claim would now be noticed, and no earlier claim is known to be lost.
    Given,
    NotYet,
    /// Its order may have a ticket that the database has forgotten.
    DatabaseWentBack,
}

/// Why marks are being exchanged.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Purpose {
    Check,
    Purchase,
    Leaving,
}

/// Where marks are kept outside the database.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Place {
    File,
    Redis,
    /// Beside Redis, which has them too.
    EtcdAsCopy,
    EtcdInsteadOfRedis,
}

#[derive(Debug)]
pub enum Input<C> {
    Tick,
    Clear(HoldId, C),
    /// The node is stopping, so its last marks go everywhere that they are kept.
    Leave,
    /// With those of the holds that are open.
    HoldsMarked(Result<Vec<HoldId>, Unavailable>),
    /// With whether there was anything new to write.
    Exchanged(Purpose, Place, Result<bool, String>),
    NothingIsLost(Result<bool, Unavailable>),
    PausedIfLost(Result<Option<Loss>, Unavailable>),
}

#[derive(Debug)]
pub enum Effect<C> {
    /// Commit a mark above the claims of these holds.
    MarkHolds(Vec<HoldId>),
    /// Expect the marks that membership last read from etcd.
    LearnFrom(Arc<Registry>),
    /// Write this process's marks there, and expect those of the others.
    Exchange(Purpose, Place),
    /// Ask whether SQL has every expected mark, and no loss awaits an operator.
    CheckNothingIsLost,
    /// Pause booking for the whole cluster if SQL lacks an expected mark.
    PauseIfLost,
    Answer(C, Clearance),
    Publish(GuardStatus),
    WakeRegion,
    Left,
    Log(Log),
}

#[derive(Debug, Clone, Copy, strum::IntoStaticStr, strum::VariantNames)]
pub enum Phase {
    Idle,
    Checking,
    Clearing,
    WithoutRedis,
    WithoutMarks,
}

impl<C> Core for Guard<C> {
    type View = Arc<MembershipStatus>;
    type Input = Input<C>;
    type Effect = Effect<C>;
    type Phase = Phase;

    const TICK: Input<C> = Input::Tick;

    fn see(&mut self, membership: Self::View) {
        self.membership = membership;
    }

    fn step(&mut self, now: Now, input: Input<C>, effects: &mut Vec<Effect<C>>) {
        match input {
            Input::Tick => {
                if self.checks.begin_if_due(now) {
                    self.exchange(now, Purpose::Check, effects);
                }
                self.begin_batch(effects);
            }
            Input::Clear(_, caller) if self.waiting.len() >= BACKLOG => {
                effects.push(Effect::Answer(caller, Clearance::NotYet));
            }
            Input::Clear(hold, caller) => self.waiting.push_back((hold, caller)),
            Input::Leave => self.exchange(now, Purpose::Leaving, effects),
            Input::HoldsMarked(Ok(open)) => {
                let batch = self.batch.get_or_insert_default();
                let closed = batch.extract_if(.., |(hold, _)| !open.contains(hold));
                effects.extend(closed.map(|(_, caller)| Effect::Answer(caller, Clearance::NotYet)));
                self.exchange(now, Purpose::Purchase, effects);
            }
            Input::Exchanged(purpose, place, result) => {
                self.exchanged(now, purpose, place, result, effects);
            }
            Input::NothingIsLost(Ok(true)) => self.end_batch(Clearance::Given, effects),
            Input::NothingIsLost(Ok(false)) => self.end_batch(Clearance::DatabaseWentBack, effects),
            Input::HoldsMarked(Err(why)) | Input::NothingIsLost(Err(why)) => {
                let count = self.batch.as_ref().map_or(0, Vec::len);
                let text = format!("{count} holds wait to be sent, because {why}");
                effects.push(Effect::Log(Log::Warn(text)));
                self.end_batch(Clearance::NotYet, effects);
            }
            Input::PausedIfLost(result) => self.end_check(now, result, effects),
        }
    }

    fn next_wake(&self) -> Option<Uptime> {
        let can_begin_batch = self.batch.is_none() && !self.waiting.is_empty();
        earliest([can_begin_batch.then_some(Uptime::AT_ONCE), self.checks.next_wake()])
    }

    fn phase(&self) -> Phase {
        match () {
            () if self.status.marks_are_unkept => Phase::WithoutMarks,
            () if self.redis_failed => Phase::WithoutRedis,
            () if self.batch.is_some() => Phase::Clearing,
            () if self.checks.is_running() => Phase::Checking,
            () => Phase::Idle,
        }
    }
}

impl<C> Guard<C> {
    pub fn new(is_alone: bool) -> Self {
        Self {
            is_alone,
            membership: Arc::default(),
            checks: Rounds::every(CHECK_EVERY),
            waiting: VecDeque::new(),
            batch: None,
            redis_failed: false,
            copied_to_etcd_at: None,
            status: GuardStatus::default(),
        }
    }

    fn begin_batch(&mut self, effects: &mut Vec<Effect<C>>) {
        if self.batch.is_some() || self.waiting.is_empty() {
            return;
        }
        let batch: Vec<_> = self.waiting.drain(..self.waiting.len().min(BATCH)).collect();
        effects.push(Effect::MarkHolds(batch.iter().map(|(hold, _)| hold.clone()).collect()));
        self.batch = Some(batch);
    }

    fn end_batch(&mut self, clearance: Clearance, effects: &mut Vec<Effect<C>>) {
        let batch = self.batch.take().unwrap_or_default();
        effects.extend(batch.into_iter().map(|(_, caller)| Effect::Answer(caller, clearance)));
    }

    fn exchange(&mut self, now: Now, purpose: Purpose, effects: &mut Vec<Effect<C>>) {
        if self.is_alone {
            return effects.push(Effect::Exchange(purpose, Place::File));
        }
        // A node that cannot reach Redis leaves its marks in etcd alone.
        effects.push(Effect::LearnFrom(self.membership.registry.clone()));
        // A purchase does not wait for a service that failed last time.
        if purpose == Purpose::Purchase && self.redis_failed {
            self.exchange_with_etcd(now, purpose, Place::EtcdInsteadOfRedis, effects);
        } else {
            effects.push(Effect::Exchange(purpose, Place::Redis));
        }
    }

    fn exchange_with_etcd(
        &mut self,
        now: Now,
        purpose: Purpose,
        place: Place,
        effects: &mut Vec<Effect<C>>,
    ) {
        if self.membership.reaches_etcd(now.wall) {
            effects.push(Effect::Exchange(purpose, place));
        } else {
            self.exchanged(now, purpose, place, Err("this node has no lease".into()), effects);
        }
    }

    fn exchanged(
        &mut self,
        now: Now,
        purpose: Purpose,
        place: Place,
        result: Result<bool, String>,
        effects: &mut Vec<Effect<C>>,
    ) {
        let kept = match (place, result) {
            (Place::File, result) => result.map(drop),
            (Place::Redis, Ok(_)) => {
                self.redis_failed = false;
                if self.etcd_needs_a_copy(now, purpose) {
                    return self.exchange_with_etcd(now, purpose, Place::EtcdAsCopy, effects);
                }
                Ok(())
            }
            (Place::Redis, Err(why)) => {
                if !std::mem::replace(&mut self.redis_failed, true) {
                    let text = format!("marks go to etcd, not Redis: {why}");
                    effects.push(Effect::Log(Log::Warn(text)));
                }
                return self.exchange_with_etcd(now, purpose, Place::EtcdInsteadOfRedis, effects);
            }
            (Place::EtcdAsCopy | Place::EtcdInsteadOfRedis, Ok(has_written)) => {
                if has_written {
                    self.copied_to_etcd_at = Some(now.uptime);
                }
                Ok(())
            }
            (Place::EtcdAsCopy, Err(why)) => {
                let text = format!("etcd got no copy of the high-water mark: {why}");
                effects.push(Effect::Log(Log::Debug(text)));
                Ok(())
            }
            (Place::EtcdInsteadOfRedis, Err(why)) => {
                Err(format!("Redis does not answer, and nor does etcd: {why}"))
            }
        };
        self.report_whether_kept(kept, effects);
        effects.push(match purpose {
            Purpose::Check => Effect::PauseIfLost,
            Purpose::Purchase => Effect::CheckNothingIsLost,
            Purpose::Leaving => Effect::Left,
        });
    }

    fn etcd_needs_a_copy(&self, now: Now, purpose: Purpose) -> bool {
        match purpose {
            Purpose::Check => {
                self.copied_to_etcd_at.is_none_or(|at| now.uptime.since(at) >= COPY_TO_ETCD_EVERY)
            }
            Purpose::Purchase => false,
            Purpose::Leaving => true,
        }
    }

    fn report_whether_kept(&mut self, kept: Result<(), String>, effects: &mut Vec<Effect<C>>) {
        if self.status.marks_are_unkept == kept.is_err() {
            return;
        }
        self.status.marks_are_unkept = kept.is_err();
        effects.push(Effect::Publish(self.status.clone()));
        effects.push(Effect::Log(match kept {
            Ok(()) => Log::Info("the high-water mark is kept again".into()),
            Err(why) => Log::Error(format!("buying on without a high-water mark: {why}")),
        }));
    }

    fn end_check(
        &mut self,
        now: Now,
        result: Result<Option<Loss>, Unavailable>,
        effects: &mut Vec<Effect<C>>,
    ) {
        match &result {
            Ok(None) => {}
            Ok(Some(loss)) => {
                let text = format!("{loss}; booking is paused until it has been reconciled");
                effects.extend([Effect::Log(Log::Error(text)), Effect::WakeRegion]);
            }
            Err(why) => {
                effects.push(Effect::Log(why.log("the high-water marks were not verified")))
            }
        }
        self.status.last_check = Some(result.map(drop));
        effects.push(Effect::Publish(self.status.clone()));
        self.checks.end(now);
    }
}

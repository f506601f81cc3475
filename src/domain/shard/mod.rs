//! The shard core: one order book, and the clock that polls its routes.
//!
//! This file has its state, inputs and effects. Each of the others has one part of its work.

mod checkpoint;
mod claiming;
mod explaining;
mod joining;
mod loading;
mod polling;
mod sharing;
mod surveying;
mod suspensions;

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
    time::Duration,
};

pub use self::checkpoint::CopySlice;
use self::{
    checkpoint::Checkpoints, loading::Read, surveying::Surveying, suspensions::Suspensions,
};
use super::{
    book::Book,
    booking::suppliers::Suppliers,
    calendar::{SalesRules, Time},
    cluster::{heartbeat::Load, placement::Tenure, status::ClusterStatus},
    order::{
        Accounts, HoldIds,
        want::{Changes, OrderId},
    },
    polling::{
        budget::{Allowances, ByRank, Demand},
        following::Audience,
        frequency::Frequency,
        learning::Experience,
        observation::{LastPolls, Observation, Seen},
        pacing::WatchedRoute,
        query::{Failure, Inquiry},
        watchlist::{Query, Watchlist},
    },
    protocol::{Core, Log, Now, Uptime, earliest},
    railway::{
        route::{Route, ShardId},
        stations::Stations,
        stops::{StopList, StopsQuery},
        suspension::Suspension,
    },
    storage::{
        Change, Checkpoint, Manifest, Outcome, RoutesByShard, Unavailable, Versioned,
        recorder::Lane,
    },
};

/// How often a shard retries what failed, plans its polls afresh, and reports.
const REVIEW_EVERY: Duration = Duration::from_secs(1);

pub struct Shard {
    setup: Setup,
    view: View,
    directive: Directive,
    /// `None` until it is loaded. Until then, the routes of the last checkpoint are polled.
    book: Option<Book>,
    /// `None` until this shard has raised the fence, and after a claim has been fenced out.
    ownership: Option<Ownership>,
    /// What SQL is being asked for the book.
    read: Option<Read>,
    /// The highest version that the shard is known to have reached.
    latest_version: i64,
    /// When the book or the fence was last brought up to date.
    learned_at: Uptime,
    /// The version of the book whose routes the watchlist has.
    followed_version: Option<i64>,
    watchlist: Watchlist,
    has_read_checkpoint: bool,
    polls_in_flight: BTreeSet<Route>,
    /// Wins that may or may not have committed, and until when they keep their seats.
    in_doubt: VecDeque<(Uptime, OrderId)>,
    checkpoints: Checkpoints,
    surveying: Surveying,
    suspensions: Suspensions,
    /// Other shards' routes whose last polls were asked of Redis, and when they may be again.
    fetched: BTreeMap<Route, Uptime>,
    hold_ids: HoldIds,
    next_review: Uptime,
    next_poll: Option<Uptime>,
    /// When the other nodes were last told which routes are unchanged.
    digest_at: Time,
    was_redis_failing: bool,
    /// When every snapshot is to be shared afresh.
    share_again_at: Option<Uptime>,
}

#[derive(Clone, Copy)]
struct Ownership {
    epoch: i64,
    /// Earlier polls match nothing, since they may show seats that the last owner has asked for.
    since: Time,
}

#[derive(Clone)]
pub struct Setup {
    pub node: String,
    pub id: ShardId,
    pub is_alone: bool,
    pub configured_period: Duration,
    pub retention: Duration,
    pub rules: SalesRules,
}

#[derive(Default)]
pub struct View {
    pub stations: Arc<Stations>,
    pub frequency: Arc<Versioned<Frequency>>,
    pub allowances: Allowances,
    pub suppliers: Arc<Suppliers>,
    pub accounts: Arc<Accounts>,
    pub cluster: Arc<ClusterStatus>,
    /// Of the shards that this node stands by for.
    pub standby_routes: Arc<RoutesByShard>,
    pub last_polls: Option<Arc<dyn LastPolls>>,
    pub last_heartbeat_failed: bool,
    pub is_redis_failing: bool,
    /// Whether any of this node's books is being loaded.
    pub books_are_loading: bool,
}

/// The region's word: the epoch to run under, and the versions that SQL shows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Directive {
    /// `None` for a cover, which polls the routes of the checkpoint and has no book.
    pub epoch: Option<i64>,
    /// Set if the last owner has dropped out, and polls may have been missed.
    pub unpolled_since: Option<Time>,
    pub version: i64,
    pub frequency_version: i64,
    pub loss_noticed_at: Option<Time>,
}

/// What a shard tells its region.
#[derive(Debug, Default)]
pub struct ShardStatus {
    pub at: Uptime,
    pub load: Load,
    /// Of each route that is being polled.
    pub demands: ByRank<Vec<Demand>>,
    pub experience: Experience,
    pub missing_parts: Vec<OrderId>,
}

impl ShardStatus {
    /// Stands for a shard until its first report, so that it does not count as stalled.
    pub fn starting(at: Uptime) -> Self {
        Self { at, ..Self::default() }
    }
}

#[derive(Debug)]
pub struct LoadedBook {
    pub book: Box<Book>,
    pub is_from_copy: bool,
}

#[derive(Debug)]
pub enum Input {
    Tick,
    Directed(Directive),
    /// From the node that committed them.
    Changed(Changes),
    CheckpointRead(Result<Checkpoint, Unavailable>),
    Loaded(Result<LoadedBook, Unavailable>),
    /// False if the fence is already higher.
    FenceRaised(Result<bool, Unavailable>),
    ChangesRead(Result<Changes, Unavailable>),
    Polled(Route, Inquiry),
    Recorded(Vec<(OrderId, Outcome)>),
    /// With the route whose last poll is to be matched again.
    LastPollsFetched(Option<Route>),
    StopsFetched(Result<Arc<StopList>, Failure>),
    SurveysRecorded(Vec<(OrderId, Outcome)>),
    SuspensionTold(Suspension, Result<(), Unavailable>),
    RoutesSaved(Result<(), Unavailable>),
    CopyMayBegin,
    /// With the manifest of all that is written so far, or `None` if Redis failed.
    SliceWritten(Option<Manifest>),
    ManifestSaved(Result<(), Unavailable>),
}

#[derive(Debug)]
pub enum Effect {
    ReadCheckpoint,
    /// From the copy if that is whole, and then from SQL, up to `version` at least.
    Load {
        copy: Option<Manifest>,
        version: i64,
        period: Duration,
    },
    RaiseFence(Tenure),
    /// The next page.
    ReadChanges {
        after: i64,
    },
    Poll(Query),
    /// No input answers a poll that is cancelled.
    CancelPoll(Route),
    /// Keep it for look-ups. `orders` is for the metrics.
    KeepObservation {
        asked: Route,
        observation: Observation,
        orders: u32,
    },
    ShareObservation(Route, Observation, Audience),
    ShareUnchanged(Vec<Seen>),
    Record(Lane, Vec<Change>),
    /// From Redis into the node's cache.
    FetchLastPolls {
        routes: Vec<Route>,
        then: Option<Route>,
    },
    FetchStops(StopsQuery),
    RecordSurveys(Vec<Change>),
    /// Tell each order that must hear of it, and the operator if there is any.
    TellSuspension(Suspension),
    SaveRoutes(Vec<WatchedRoute>),
    /// A node copies one book at a time.
    QueueForCopy,
    WriteSlice(CopySlice),
    SaveManifest(Manifest),
    DiscardCopy(Manifest),
    EndCopy,
    Publish(ShardStatus),
    Log(Log),
}

#[derive(Debug, Clone, Copy, strum::IntoStaticStr, strum::VariantNames)]
pub enum Phase {
    /// A step of loading or taking over has failed, and is tried again at the next review.
    WithoutBook,
    WithoutFence,
    Covering,
    ReadingCheckpoint,
    Loading,
    RaisingFence,
    ReadingLastClaims,
    CatchingUp,
    Matching,
    DoubtingClaims,
    Copying,
}

impl Core for Shard {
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
            Input::Directed(directive) => self.obey(now, directive, effects),
            Input::Changed(changes) => self.hear(now, changes, effects),
            Input::CheckpointRead(_)
            | Input::Loaded(_)
            | Input::FenceRaised(_)
            | Input::ChangesRead(_)
                if matches!(self.read, Some(Read::Void)) =>
            {
                self.read = None;
                self.read_next(effects);
            }
            Input::CheckpointRead(result) => self.checkpoint_read(now, result, effects),
            Input::Loaded(result) => self.loaded(now, result, effects),
            Input::FenceRaised(result) => self.fence_raised(now, result, effects),
            Input::ChangesRead(result) => self.changes_read(now, result, effects),
            Input::Polled(asked, inquiry) => self.polled(now, asked, inquiry, effects),
            Input::Recorded(outcomes) => self.recorded(now, outcomes, effects),
            Input::LastPollsFetched(Some(asked)) => self.match_last_poll_again(now, asked, effects),
            Input::LastPollsFetched(None) => {}
            Input::StopsFetched(result) => self.stops_fetched(now, result, effects),
            Input::SurveysRecorded(outcomes) => self.surveys_recorded(outcomes, effects),
            Input::SuspensionTold(one, result) => self.suspensions.told(now, one, result, effects),
            Input::RoutesSaved(result) => self.checkpoints.routes_saved(result, effects),
            Input::CopyMayBegin => self.checkpoints.begin_copy(now, self.book.as_ref(), effects),
            Input::SliceWritten(manifest) => self.checkpoints.slice_written(now, manifest, effects),
            Input::ManifestSaved(result) => self.checkpoints.manifest_saved(now, result, effects),
        }
    }

    fn next_wake(&self) -> Option<Uptime> {
        let doubt_ends = self.in_doubt.front().map(|(until, _)| *until);
        earliest([
            Some(self.next_review),
            self.next_poll,
            doubt_ends,
            self.checkpoints.next_wake(),
            self.next_survey_wake(),
        ])
    }

    fn phase(&self) -> Phase {
        match self.read {
            Some(Read::Checkpoint) => Phase::ReadingCheckpoint,
            Some(Read::Book) => Phase::Loading,
            Some(Read::Fence { .. }) => Phase::RaisingFence,
            Some(Read::LastClaims { .. }) => Phase::ReadingLastClaims,
            Some(Read::Changes) => Phase::CatchingUp,
            Some(Read::Void) => Phase::WithoutBook,
            None if self.directive.epoch.is_none() => Phase::Covering,
            None if self.book.is_none() => Phase::WithoutBook,
            None if self.ownership.is_none() => Phase::WithoutFence,
            None if !self.in_doubt.is_empty() => Phase::DoubtingClaims,
            None if self.checkpoints.is_copying() => Phase::Copying,
            None => Phase::Matching,
        }
    }
}

impl Shard {
    pub fn new(setup: Setup, directive: Directive, hold_ids: HoldIds) -> Self {
        let mut watchlist = Watchlist::default();
        watchlist.unpolled_since = directive.unpolled_since;
        Self {
            setup,
            view: View::default(),
            directive,
            book: None,
            ownership: None,
            read: None,
            latest_version: 0,
            learned_at: Uptime::default(),
            followed_version: None,
            watchlist,
            has_read_checkpoint: false,
            polls_in_flight: BTreeSet::new(),
            in_doubt: VecDeque::new(),
            checkpoints: Checkpoints::default(),
            surveying: Surveying::default(),
            suspensions: Suspensions::default(),
            fetched: BTreeMap::new(),
            hold_ids,
            next_review: Uptime::AT_ONCE,
            next_poll: None,
            digest_at: Time(0),
            was_redis_failing: false,
            share_again_at: None,
        }
    }

    pub fn book(&self) -> Option<&Book> {
        self.book.as_ref()
    }

    fn tick(&mut self, now: Now, effects: &mut Vec<Effect>) {
        self.end_doubts(now);
        self.checkpoints.go_on_copying(now, self.book.as_ref(), effects);
        if now.uptime >= self.next_review {
            self.review(now, effects);
        }
        self.start_due_polls(now, effects);
        self.survey_if_due(now, effects);
    }

    fn review(&mut self, now: Now, effects: &mut Vec<Effect>) {
        // On whole seconds, so that one wake-up serves all of a thread's shards.
        self.next_review = now.uptime.next_multiple(REVIEW_EVERY);
        self.follow_clock(now.wall);
        self.follow_standby_routes(now);
        self.share_again_if_due(now);
        self.surveying.tidy(now.uptime);
        self.suspensions.tidy(now.wall.day());
        self.fetched.retain(|_, until| now.uptime < *until);
        self.compare_with_sql(effects);
        self.read_next(effects);
        if let Some(book) = self.book.as_ref().filter(|_| self.ownership.is_some()) {
            let may_copy = !self.setup.is_alone && !self.view.books_are_loading;
            let is_short = self.view.allowances.is_short();
            self.checkpoints.save_if_due(now, book, &self.watchlist, is_short, may_copy, effects);
        }
        self.plan_polls(now, effects);
    }

    /// A clock that was set back has left times in the future.
    fn follow_clock(&mut self, now: Time) {
        if let Some(book) = &mut self.book {
            book.tidy(now);
        }
        if let Some(ownership) = &mut self.ownership {
            ownership.since = ownership.since.min(now);
        }
        self.digest_at = self.digest_at.min(now);
    }

    /// The unit of back-off.
    fn default_period(&self) -> Duration {
        self.view.frequency.value.default_period(self.setup.configured_period)
    }
}

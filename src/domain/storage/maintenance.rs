//! The maintenance core: the station table, damaged orders, the backfill after an upgrade, the
//! search index, the record of activity, and the purge of what has outlived its retention.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use crate::domain::{
    activity::{self, Reading},
    calendar::Time,
    cluster::{heartbeat::Heartbeat, registry::MembershipStatus, status::ClusterStatus},
    order::want::OrderId,
    protocol::{Core, Log, Now, Rounds, Uptime},
};

const EVERY: Duration = Duration::from_secs(1);
const DAY: Duration = Duration::from_secs(24 * 3600);
/// The longest wait between two tries for a station table: while there is none, and after that.
const LONGEST_FIRST_RETRY: Duration = Duration::from_secs(60);
const REFRESH_RETRY: Duration = Duration::from_secs(3600);
const PURGE_EVERY: Duration = Duration::from_secs(60);
/// In one round.
const PURGE_FOR: Duration = Duration::from_secs(2);
/// Pages of the backfill in one round: about 2,000 orders a second.
const BACKFILL_PAGES: usize = 8;
/// Pages of the search index in one round, which is about as fast as orders can be placed.
const INDEX_PAGES: usize = 64;
const SAVE_ACTIVITY_EVERY: Duration = Duration::from_secs(10);
/// Another node may restart a backfill that was done.
const BACKFILL_RECHECK: Duration = Duration::from_secs(60);

pub struct Maintenance {
    setup: Setup,
    view: View,
    rounds: Rounds,
    /// What is left of this round. The first is under way.
    tasks: VecDeque<Task>,
    fetch_retry: Duration,
    next_fetch: Uptime,
    next_purge: Uptime,
    purge_until: Uptime,
    next_backfill: Uptime,
    next_activity: Uptime,
    /// The sum of the shards' versions when the search index was last asked to catch up, unless
    /// it has yet to. While that sum stands, no order is new.
    indexed_at: Option<i64>,
    /// The last of the damaged orders that was read again.
    rechecked: Option<OrderId>,
}

#[derive(Clone)]
pub struct Setup {
    pub node: String,
    pub retention: Duration,
    pub has_stations_file: bool,
    /// An older release ran under this node's id, and the backfill has not been told yet.
    pub was_outdated: bool,
}

#[derive(Default)]
pub struct View {
    /// `Time(0)` if there is no table yet.
    pub stations_fetched_at: Time,
    pub cluster: Arc<ClusterStatus>,
    pub membership: Arc<MembershipStatus>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Task {
    FetchStations,
    RecheckDamaged { after: Option<OrderId> },
    RestartBackfill,
    Backfill,
    IndexOrders,
    SaveActivity(Reading),
    PurgeActivity { before: Time },
    PurgeOrders { ended_before: Time },
    PurgeAudit { before: Time },
    PurgeMarks,
    ForgetNode(Box<Heartbeat>),
}

/// How far a task has come.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Extent {
    All,
    /// One page, and more are left.
    Page,
    /// The damaged orders up to this one.
    UpTo(OrderId),
}

#[derive(Debug)]
pub enum Input {
    Tick,
    Done(Result<Extent, String>),
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    Do(Task),
    Log(Log),
}

#[derive(Debug, Clone, Copy, strum::IntoStaticStr, strum::VariantNames)]
pub enum Phase {
    Idle,
    FetchingStations,
    RecheckingDamaged,
    Backfilling,
    Indexing,
    SavingActivity,
    Purging,
}

impl Core for Maintenance {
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
            Input::Tick if self.rounds.begin_if_due(now) => self.plan_round(now),
            Input::Tick => return,
            Input::Done(result) => self.finish_task(now, result, effects),
        }
        match self.tasks.front() {
            Some(task) => effects.push(Effect::Do(task.clone())),
            None => self.rounds.end(now),
        }
    }

    fn next_wake(&self) -> Option<Uptime> {
        self.rounds.next_wake()
    }

    fn phase(&self) -> Phase {
        match self.tasks.front() {
            None => Phase::Idle,
            Some(Task::FetchStations) => Phase::FetchingStations,
            Some(Task::RecheckDamaged { .. }) => Phase::RecheckingDamaged,
            Some(Task::RestartBackfill | Task::Backfill) => Phase::Backfilling,
            Some(Task::IndexOrders) => Phase::Indexing,
            Some(Task::SaveActivity(_)) => Phase::SavingActivity,
            Some(_) => Phase::Purging,
        }
    }
}

impl Maintenance {
    pub fn new(setup: Setup) -> Self {
        Self {
            setup,
            view: View::default(),
            rounds: Rounds::every(EVERY),
            tasks: VecDeque::new(),
            fetch_retry: EVERY,
            next_fetch: Uptime::AT_ONCE,
            next_purge: Uptime::AT_ONCE,
            purge_until: Uptime::AT_ONCE,
            next_backfill: Uptime::AT_ONCE,
            next_activity: Uptime::AT_ONCE,
            indexed_at: None,
            rechecked: None,
        }
    }

    fn plan_round(&mut self, now: Now) {
        let is_leader = self.view.membership.is_leader(&self.setup.node, now.wall);
        self.plan_fetch(now, is_leader);
        if !self.view.cluster.is_fresh(now) {
            return;
        }
        self.tasks.push_back(Task::RecheckDamaged { after: self.rechecked });
        self.plan_activity(now);
        // While an older node works, it writes more orders that need the backfill.
        if self.setup.was_outdated || self.view.cluster.working().any(Heartbeat::is_outdated) {
            self.tasks.push_back(Task::RestartBackfill);
        } else if is_leader {
            self.plan_catching_up(now);
        }
        if is_leader && now.uptime >= self.next_purge {
            self.plan_purge(now);
        }
    }

    fn plan_activity(&mut self, now: Now) {
        let own = self.view.cluster.heartbeat(&self.setup.node);
        if let Some(beat) =
            own.filter(|beat| beat.is_fresh(now.wall) && now.uptime >= self.next_activity)
        {
            let is_first = self.next_activity == Uptime::AT_ONCE;
            self.next_activity = now.uptime + SAVE_ACTIVITY_EVERY;
            let (node, totals) = (beat.node.clone(), beat.report.totals);
            self.tasks.push_back(Task::SaveActivity(Reading {
                node,
                at: beat.at,
                totals,
                is_first,
            }));
        }
    }

    fn plan_catching_up(&mut self, now: Now) {
        let is_recheck_due = now.uptime >= self.next_backfill;
        if is_recheck_due {
            self.tasks.extend(std::iter::repeat_n(Task::Backfill, BACKFILL_PAGES));
        }
        let versions = Some(self.view.cluster.shards.iter().map(|shard| shard.version).sum());
        if std::mem::replace(&mut self.indexed_at, versions) != versions || is_recheck_due {
            self.tasks.extend(std::iter::repeat_n(Task::IndexOrders, INDEX_PAGES));
        }
    }

    fn plan_fetch(&mut self, now: Now, is_leader: bool) {
        let has_table = self.view.stations_fetched_at != Time(0);
        let is_old = now.wall.since(self.view.stations_fetched_at) > DAY;
        let is_wanted = !self.setup.has_stations_file && (!has_table || is_old && is_leader);
        if is_wanted && now.uptime >= self.next_fetch {
            self.fetch_retry = (self.fetch_retry * 2).min(LONGEST_FIRST_RETRY);
            self.next_fetch = now.uptime + if has_table { REFRESH_RETRY } else { self.fetch_retry };
            self.tasks.push_back(Task::FetchStations);
        }
    }

    fn plan_purge(&mut self, now: Now) {
        let retention = self.setup.retention;
        self.next_purge = now.uptime + PURGE_EVERY.min(retention);
        self.purge_until = now.uptime + PURGE_FOR;
        self.tasks.extend([
            Task::PurgeOrders { ended_before: now.wall.before(retention) },
            Task::PurgeAudit { before: now.wall.before(retention.max(DAY * 365)) },
            Task::PurgeMarks,
            Task::PurgeActivity { before: now.wall.before(activity::KEPT_FOR) },
        ]);
        for beat in &self.view.cluster.heartbeats {
            // Only an operator forgets a lost node, or an older one that may yet wake.
            let may_be_forgotten = beat.report.leaving || beat.draining && !beat.is_outdated();
            if may_be_forgotten && now.wall.since(beat.at) > DAY {
                self.tasks.push_back(Task::ForgetNode(beat.clone().into()));
            }
        }
    }

    fn finish_task(&mut self, now: Now, result: Result<Extent, String>, effects: &mut Vec<Effect>) {
        let Some(task) = self.tasks.pop_front() else { return };
        match (task, result) {
            (Task::FetchStations, Err(why)) => {
                let text = format!("{why}; check railway.url, or set railway.stations_file");
                effects.push(Effect::Log(Log::Warn(text)));
            }
            (_, Err(why)) => {
                effects.push(Effect::Log(Log::Warn(format!("the upkeep of orders waits: {why}"))));
                self.tasks.clear();
                self.indexed_at = None;
            }
            (Task::RecheckDamaged { .. }, Ok(Extent::UpTo(id))) => self.rechecked = Some(id),
            (Task::RecheckDamaged { .. }, Ok(_)) => self.rechecked = None,
            (Task::RestartBackfill, Ok(_)) => {
                self.setup.was_outdated = false;
                self.next_backfill = now.uptime;
            }
            (Task::Backfill, Ok(Extent::All)) => {
                self.tasks.retain(|task| *task != Task::Backfill);
                self.next_backfill = now.uptime + BACKFILL_RECHECK;
            }
            (Task::IndexOrders, Ok(Extent::All)) => {
                self.tasks.retain(|task| *task != Task::IndexOrders);
            }
            (Task::IndexOrders, Ok(_)) if !self.tasks.contains(&Task::IndexOrders) => {
                self.indexed_at = None;
            }
            (purge @ (Task::PurgeOrders { .. } | Task::PurgeMarks), Ok(Extent::Page)) => {
                // The next round goes on with it, so that the search index does not wait for long.
                if now.uptime < self.purge_until {
                    self.tasks.push_front(purge);
                } else {
                    self.next_purge = now.uptime;
                }
            }
            (_, Ok(_)) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::samples::{cluster, effects};

    /// The tasks of one round, of which the first `pages` leave more to do.
    fn round(core: &mut Maintenance, millis: i64, leader: &str, pages: usize) -> Vec<String> {
        let membership = MembershipStatus::alone(leader).into();
        core.see(View { stations_fetched_at: Time(1), cluster: cluster(millis, &[]), membership });
        let mut tasks = effects(core, millis, Input::Tick);
        while core.rounds.is_running() {
            let extent = if tasks.len() <= pages { Extent::Page } else { Extent::All };
            tasks.extend(effects(core, millis, Input::Done(Ok(extent))));
        }
        let name = |task: &String| {
            task["Do(".len()..].chars().take_while(char::is_ascii_alphabetic).collect()
        };
        tasks.iter().map(name).collect()
    }

    #[test]
    fn only_the_leader_backfills_and_purges_and_each_at_most_once_a_minute() {
        let setup =
            Setup { node: "a".into(), retention: DAY, has_stations_file: true, was_outdated: true };
        let core = &mut Maintenance::new(setup);
        assert_eq!(round(core, 0, "b", 0), ["RecheckDamaged", "RestartBackfill"]);
        assert_eq!(round(core, 1000, "b", 0), ["RecheckDamaged"]);
        let all = [
            "RecheckDamaged",
            "Backfill",
            "Backfill",
            "IndexOrders",
            "PurgeOrders",
            "PurgeAudit",
            "PurgeMarks",
            "PurgeActivity",
        ];
        assert_eq!(round(core, 2000, "a", 2), all);
        assert_eq!(round(core, 61_000, "a", 2), ["RecheckDamaged"]);
        assert_eq!(round(core, 62_000, "a", 2), all);

        // A purge with no end lets the next round begin.
        core.see(View {
            cluster: cluster(122_000, &[]),
            membership: core.view.membership.clone(),
            ..core.view
        });
        effects(core, 122_000, Input::Tick);
        let mut pages = (0..1000).map(|_| effects(core, 124_000, Input::Done(Ok(Extent::Page))));
        assert!(pages.any(|next| next.is_empty()));
        assert!(round(core, 126_000, "a", 0).contains(&"PurgeOrders".into()));
    }
}

//! The region core: this node's part of the cluster's work.
//!
//! A round reads SQL, starts and stops shards to fit the assignment, the fences and the standby's
//! covers, shares out the railway's budget, and writes the heartbeat.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use super::{
    budget_shares::{Budgets, Peers, PoolChange, Shares},
    heartbeat::{FORMAT, Load, MAX_MISSING_PARTS, Report, STALE_AFTER, ShardLoad},
    ownership::epoch_to_run,
    placement::Assignment,
    probation::Probation,
    registry::{Enrolment, MembershipStatus},
    standby::Covers,
    status::ClusterStatus,
};
use crate::domain::{
    calendar::{Time, millis},
    polling::{
        budget::{Allowances, ByRank, Demand},
        frequency::Frequency,
        learning::Experience,
    },
    protocol::{Core, Log, Now, Rounds, Uptime},
    railway::route::ShardId,
    shard::{Directive, ShardStatus},
    storage::{ShardRow, Unavailable, Versioned, Writability},
};

const EVERY: Duration = Duration::from_secs(1);

pub struct Region {
    setup: Setup,
    view: View,
    rounds: Rounds,
    phase: Phase,
    /// What each running shard was last told.
    running: BTreeMap<ShardId, Directive>,
    /// The shards whose fences were this node's at the last reading.
    homes: Vec<ShardId>,
    shares: Shares,
    allowances: Allowances,
    probation: Probation,
    leaderless_since: Option<Uptime>,
}

#[derive(Clone)]
pub struct Setup {
    pub node: String,
    pub zone: String,
    pub shards: u16,
    pub is_alone: bool,
    pub lookups_only: bool,
    pub budgets: Budgets,
    /// `polling.learning`.
    pub learns: bool,
}

#[derive(Default)]
pub struct View {
    pub cluster: Arc<ClusterStatus>,
    pub membership: Arc<MembershipStatus>,
    pub assignment: Arc<Assignment>,
    pub covers: Arc<Covers>,
    pub frequency: Arc<Versioned<Frequency>>,
    pub shards: Vec<(ShardId, Arc<ShardStatus>)>,
    pub writes: Writability,
    pub is_leaving: bool,
}

#[derive(Debug)]
pub enum Input {
    Tick,
    Wake,
    /// The view now has what was read.
    Surveyed(Result<(), Unavailable>),
    HeartbeatWritten(Result<(), Unavailable>),
    /// The view has other covers. They cannot wait for SQL.
    CoversChanged,
    /// The railway has refused one of this node's pools.
    Refused,
    /// Stops every shard, and frees this node's share of the budget.
    Close,
}

#[derive(Debug)]
pub enum Effect {
    /// Read the stored documents, the shard rows and the heartbeats.
    Survey,
    /// Whether SQL answers and takes writes, for the log and the metrics.
    Reached(Result<(), String>),
    /// Start the shard if it does not run, and tell it this.
    RunShard(ShardId, Directive),
    StopShard(ShardId),
    /// The shards that run here and whose fences are this node's.
    PublishHomes(Vec<ShardId>),
    PublishAllowances(Allowances),
    ChangePool(PoolChange),
    /// Tell the other nodes at once. The heartbeat repeats it, in case that is lost.
    AnnouncePauses,
    /// For the metrics.
    Measured {
        load: Load,
        required_rate: f64,
    },
    /// Add what the pools, the suppliers and the other cores report, and write it with this date.
    WriteHeartbeat(Time, Box<Report>),
    WakeCoordinator,
    Log(Log),
    Stop,
}

#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr, strum::VariantNames)]
pub enum Phase {
    Idle,
    Surveying,
    WritingHeartbeat,
    /// The last heartbeat waits for an earlier one, which could otherwise overwrite it.
    WaitingToClose,
    WritingLastHeartbeat,
}

impl Core for Region {
    type View = View;
    type Input = Input;
    type Effect = Effect;
    type Phase = Phase;

    const TICK: Input = Input::Tick;

    fn see(&mut self, view: View) {
        self.view = view;
    }

    fn step(&mut self, now: Now, input: Input, effects: &mut Vec<Effect>) {
        match &input {
            Input::HeartbeatWritten(Ok(())) => self.probation.heartbeat_written(now.uptime),
            // The store remembers the failure, and the next round reports it.
            Input::HeartbeatWritten(Err(why)) => {
                effects.push(Effect::Log(why.log("no heartbeat was written")));
            }
            _ => {}
        }
        match (self.phase, input) {
            (Phase::Idle, Input::Tick) if self.rounds.begin_if_due(now) => {
                self.phase = Phase::Surveying;
                effects.push(Effect::Survey);
            }
            (Phase::Surveying, Input::Surveyed(result)) => self.act_on_survey(now, result, effects),
            (Phase::WritingHeartbeat, Input::HeartbeatWritten(_)) => self.end_round(now),
            (Phase::WritingHeartbeat, Input::Close) => self.phase = Phase::WaitingToClose,
            (Phase::Idle | Phase::Surveying, Input::Close)
            | (Phase::WaitingToClose, Input::HeartbeatWritten(_)) => self.close(now, effects),
            (Phase::WritingLastHeartbeat, Input::HeartbeatWritten(_)) => effects.push(Effect::Stop),
            (Phase::Idle | Phase::Surveying | Phase::WritingHeartbeat, Input::CoversChanged) => {
                self.place_shards(now, effects);
            }
            (_, Input::Refused) => {
                effects.push(Effect::AnnouncePauses);
                self.rounds.wake();
            }
            (_, Input::Wake) => self.rounds.wake(),
            _ => {}
        }
    }

    fn next_wake(&self) -> Option<Uptime> {
        self.rounds.next_wake().filter(|_| self.phase == Phase::Idle)
    }

    fn phase(&self) -> Phase {
        self.phase
    }
}

impl Region {
    /// After a panic, shards are already `running`.
    pub fn new(setup: Setup, running: BTreeMap<ShardId, Directive>) -> Self {
        Self {
            shares: Shares::new(setup.budgets),
            setup,
            view: View::default(),
            rounds: Rounds::every(EVERY),
            phase: Phase::Idle,
            running,
            homes: Vec::new(),
            allowances: Allowances::default(),
            probation: Probation::default(),
            leaderless_since: None,
        }
    }

    fn act_on_survey(
        &mut self,
        now: Now,
        read: Result<(), Unavailable>,
        effects: &mut Vec<Effect>,
    ) {
        let cluster = self.view.cluster.clone();
        let reached = match (read, cluster.write_failure(&self.view.writes, now)) {
            (Err(why), _) => Err(why.to_string()),
            (Ok(()), Some(why)) => Err(why.into()),
            (Ok(()), None) => Ok(()),
        };
        effects.push(Effect::Reached(reached));

        self.probation.notice_lapse(now.uptime);
        self.place_shards(now, effects);
        // If the others cannot write either, they only seem to be gone.
        let is_in_touch = cluster.is_fresh(now) && !self.view.writes.last_heartbeat_failed;
        let demand = self.share_budget(now, is_in_touch.then_some(&cluster), effects);
        let report = self.report(now, demand, effects);
        effects.push(Effect::WakeCoordinator);

        // Without a heartbeat, the leader moves this node's work elsewhere.
        if self.shard_statuses().any(|shard| now.uptime.since(shard.at) > STALE_AFTER) {
            let text = "a shard has stalled, so no heartbeat is written";
            effects.push(Effect::Log(Log::Warn(text.into())));
            return self.end_round(now);
        }
        self.phase = Phase::WritingHeartbeat;
        effects.push(Effect::WriteHeartbeat(now.wall, report.into()));
    }

    fn end_round(&mut self, now: Now) {
        self.phase = Phase::Idle;
        self.rounds.end(now);
    }

    fn place_shards(&mut self, now: Now, effects: &mut Vec<Effect>) {
        let cluster = self.view.cluster.clone();
        let rows = if cluster.is_fresh(now) { cluster.shards.as_slice() } else { &[] };
        for id in (0..self.setup.shards).map(ShardId) {
            let told = self.running.get(&id).copied();
            let directive = self.directive(id, rows.get(id.index()), told);
            // A cover has no book, so a shard that becomes one starts afresh.
            let loses_book = told.is_some_and(|told| told.epoch.is_some())
                && directive.is_some_and(|next| next.epoch.is_none());
            if (directive.is_none() || loses_book) && self.running.remove(&id).is_some() {
                effects.push(Effect::StopShard(id));
            }
            if let Some(directive) = directive.filter(|_| directive != told) {
                self.running.insert(id, directive);
                effects.push(Effect::RunShard(id, directive));
            }
        }

        let held =
            (0..).map(ShardId).zip(rows).filter(|(_, row)| row.fence.owner == self.setup.node);
        let homes: Vec<ShardId> = held.map(|(id, _)| id).collect();
        effects.push(Effect::PublishHomes(homes.clone()));
        if !rows.is_empty() {
            if self.homes.iter().any(|id| homes.binary_search(id).is_err()) {
                self.probation.shard_lost(now.uptime);
            }
            self.homes = homes;
        }
    }

    /// `None` if the shard should not run here. `row` is `None` while SQL is out of reach.
    fn directive(
        &self,
        id: ShardId,
        row: Option<&ShardRow>,
        told: Option<Directive>,
    ) -> Option<Directive> {
        let View { assignment, covers, frequency, .. } = &self.view;
        let fence = row.map(|row| &row.fence);
        let running = told.and_then(|told| told.epoch);
        let epoch = epoch_to_run(&self.setup.node, assignment.tenure(id), fence, running);
        let cover = covers.get(&id).copied();
        (epoch.is_some() || cover.is_some()).then(|| Directive {
            epoch,
            unpolled_since: match told {
                Some(told) if epoch.is_some() => told.unpolled_since,
                _ => cover.or_else(|| self.dropped_out_at(&fence?.owner)),
            },
            version: row.map(|row| row.version).or(told.map(|told| told.version)).unwrap_or(0),
            frequency_version: frequency.version,
            loss_noticed_at: frequency.value.lost.map(|loss| loss.noticed_at),
        })
    }

    /// The last heartbeat of a shard's holder, if that has stopped without handing the shard over.
    /// It may be this node, in an earlier life.
    fn dropped_out_at(&self, holder: &str) -> Option<Time> {
        let View { cluster, membership, .. } = &self.view;
        let beat = cluster.heartbeat(holder)?;
        let has_dropped_out = if holder == self.setup.node {
            !beat.report.leaving
        } else {
            !(beat.is_fresh(cluster.at) && membership.registry.members.contains(holder))
        };
        has_dropped_out.then_some(beat.at)
    }

    /// Without `cluster`, the shares stay as they are. Returns what the routes would like.
    fn share_budget(
        &mut self,
        now: Now,
        cluster: Option<&ClusterStatus>,
        effects: &mut Vec<Effect>,
    ) -> ByRank<Demand> {
        let routes: ByRank<Vec<Demand>> = std::array::from_fn(|rank| {
            self.shard_statuses().flat_map(|shard| &shard.demands[rank]).copied().collect()
        });
        let demand = routes.each_ref().map(|rank| rank.iter().copied().sum());
        let frequency = &self.view.frequency.value;
        self.shares.set_grab_budget(frequency.budget.unwrap_or(self.setup.budgets.grab));
        let lift = self.shares.obey_lift(frequency.pause_lifted_at);
        effects.extend(lift.map(Effect::ChangePool));
        if let Some(cluster) = cluster {
            let peers = Peers {
                node: &self.setup.node,
                is_alone: self.setup.is_alone,
                lookups_only: self.setup.lookups_only,
                covers: &self.view.covers,
                cluster,
                members: self.view.membership.registry.members.len(),
            };
            let changes = self.shares.adjust(&peers, demand, now);
            effects.extend(changes.into_iter().map(Effect::ChangePool));
        }
        let others = self.view.cluster.working().filter(|beat| beat.node != self.setup.node);
        let own = self.shard_statuses().map(|shard| &shard.experience);
        let experience: Experience = others.map(|beat| &beat.report.experience).chain(own).sum();
        let forecast = self.setup.learns.then(|| experience.forecast()).flatten();
        self.allowances = Allowances::within(&routes, self.shares.grab_rates()).with(forecast);
        effects.push(Effect::PublishAllowances(self.allowances));
        demand
    }

    fn report(
        &mut self,
        now: Now,
        demand_by_rank: ByRank<Demand>,
        effects: &mut Vec<Effect>,
    ) -> Report {
        let is_leaderless = self.view.membership.leader(now.wall).is_none();
        self.leaderless_since = is_leaderless.then(|| self.leaderless_since.unwrap_or(now.uptime));
        let load = self.shard_statuses().map(|shard| shard.load).sum();
        let demand: Demand = demand_by_rank.into_iter().sum();
        let missing_parts = self.shard_statuses().flat_map(|shard| &shard.missing_parts);
        effects.push(Effect::Measured { load, required_rate: demand.rate });
        Report {
            format: Some(FORMAT),
            leaving: self.view.is_leaving,
            lookups_only: self.setup.lookups_only,
            zone: self.setup.zone.clone(),
            recovering: self.probation.is_running(now.uptime),
            awaits_lease: self.view.membership.enrolment == Enrolment::Waiting,
            highest_epoch: Some(ShardRow::highest_epoch(&self.view.cluster.shards)),
            load,
            shard_loads: if self.setup.is_alone { Vec::new() } else { self.shard_loads() },
            leaderless_ms: self.leaderless_since.map_or(0, |at| millis(now.uptime.since(at))),
            demand,
            demand_by_rank: Some(demand_by_rank),
            experience: self.shard_statuses().map(|shard| &shard.experience).sum(),
            missing_parts: missing_parts.copied().take(MAX_MISSING_PARTS).collect(),
            pause_lifted_at: self.shares.pause_lifted_at(),
            ..Report::default()
        }
    }

    /// Of the shards that match here.
    fn shard_loads(&self) -> Vec<ShardLoad> {
        let ready = self.view.shards.iter().filter(|(_, status)| status.load.ready_shards > 0);
        let load = |(shard, status): &(ShardId, Arc<ShardStatus>)| ShardLoad {
            shard: *shard,
            polls: self.allowances.total_for(&status.demands) as f32,
            orders: status.load.orders,
        };
        ready.map(load).collect()
    }

    fn shard_statuses(&self) -> impl Iterator<Item = &ShardStatus> {
        let still_running = self.view.shards.iter().filter(|(id, _)| self.running.contains_key(id));
        still_running.map(|(_, status)| &**status)
    }

    fn close(&mut self, now: Now, effects: &mut Vec<Effect>) {
        effects.extend(std::mem::take(&mut self.running).into_keys().map(Effect::StopShard));
        let report = self.report(now, ByRank::default(), effects);
        // Dated in the past, so that the others count this node out at once.
        let date = now.wall.before(STALE_AFTER + Duration::from_secs(1));
        self.phase = Phase::WritingLastHeartbeat;
        effects.push(Effect::WriteHeartbeat(date, report.into()));
    }
}

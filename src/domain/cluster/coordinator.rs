//! The coordinator core: on the leader, decides where shards should run.
//!
//! A round starts from what the standbys have done, plans the moves, mints a generation for them in
//! SQL, and writes the assignment to etcd. It then saves a copy in SQL, where a node finds it while
//! etcd is down.

#[cfg(test)]
mod tests;

use std::{sync::Arc, time::Duration};

use itertools::Itertools;

use super::{
    balance::{self, Balance},
    heartbeat::Heartbeat,
    placement::{Assignment, Candidate, Fitness},
    registry::{Lease, MembershipStatus, Registry},
    status::ClusterStatus,
};
use crate::domain::{
    calendar::Time,
    protocol::{Core, Log, Now, Rounds, Uptime},
    railway::route::ShardId,
    storage::{ShardRow, Unavailable},
};

const EVERY: Duration = Duration::from_secs(1);
/// After regaining etcd or SQL, the leader removes no node for this many lease TTLs.
const LENIENT_TTLS: u32 = 2;
/// etcd has lost the assignment if it shows an older one for this long.
const LOST_AFTER: Duration = Duration::from_secs(3);

pub struct Coordinator {
    node: String,
    view: View,
    rounds: Rounds,
    step: Step,
    /// The last generation known to be in SQL.
    saved: i64,
    /// Since when etcd has shown an older assignment than this node knows.
    etcd_behind_since: Option<Uptime>,
    /// Since when one node has had too much of the load.
    uneven_since: Option<Uptime>,
    /// The last time that this node could not write its heartbeat. Nor, perhaps, could the others.
    unwritable_at: Time,
}

enum Step {
    Idle,
    Minting(Rebalance),
    Assigning { next: Arc<Assignment>, summary: String },
    Saving { generation: i64 },
}

/// A plan that waits for its generation, and what it was planned from.
struct Rebalance {
    plan: Assignment,
    nodes: Vec<Candidate>,
    registry: Arc<Registry>,
    lease: Lease,
}

#[derive(Default)]
pub struct View {
    pub cluster: Arc<ClusterStatus>,
    pub membership: Arc<MembershipStatus>,
    pub assignment: Arc<Assignment>,
    pub last_heartbeat_failed: bool,
}

#[derive(Debug)]
pub enum Input {
    Tick,
    Wake,
    Minted(Result<i64, Unavailable>),
    /// False if the lead or the assignment had changed.
    Assigned(Result<bool, String>),
    Saved(Result<(), Unavailable>),
}

#[derive(Debug)]
pub enum Effect {
    Mint {
        above: i64,
    },
    /// Write it to etcd, if `lease` still leads and the assignment is still that of `registry`.
    Assign {
        next: Arc<Assignment>,
        registry: Arc<Registry>,
        lease: Lease,
    },
    /// Publish this newer assignment, and wake the region.
    Adopt(Assignment),
    Save(Arc<Assignment>),
    Log(Log),
}

#[derive(Debug, Clone, Copy, strum::IntoStaticStr, strum::VariantNames)]
pub enum Phase {
    Idle,
    Minting,
    Assigning,
    Saving,
}

impl Core for Coordinator {
    type View = View;
    type Input = Input;
    type Effect = Effect;
    type Phase = Phase;

    const TICK: Input = Input::Tick;

    fn see(&mut self, view: View) {
        self.view = view;
    }

    fn step(&mut self, now: Now, input: Input, effects: &mut Vec<Effect>) {
        self.unwritable_at = if self.view.last_heartbeat_failed {
            now.wall
        } else {
            self.unwritable_at.min(now.wall)
        };
        let step = std::mem::replace(&mut self.step, Step::Idle);
        self.step = match (step, input) {
            (Step::Idle, Input::Tick) if self.rounds.begin_if_due(now) => self.begin(now, effects),
            (Step::Minting(rebalance), Input::Minted(Ok(generation))) => {
                self.assign(rebalance, generation, effects)
            }
            (Step::Assigning { next, summary }, Input::Assigned(Ok(true))) => {
                effects.push(Effect::Log(Log::Info(summary)));
                effects.push(Effect::Adopt((*next).clone()));
                self.save(now, next, effects)
            }
            (_, Input::Minted(Err(why))) => self.give_up(now, &why.to_string(), effects),
            (_, Input::Assigned(Err(why))) => self.give_up(now, &why, effects),
            (_, Input::Assigned(Ok(false))) => {
                self.give_up(now, "the lead or the plan has changed", effects)
            }
            (Step::Saving { generation }, Input::Saved(result)) => {
                match result {
                    Ok(()) => self.saved = generation,
                    Err(why) => effects.push(Effect::Log(why.log("the assignment was not saved"))),
                }
                self.end_round(now)
            }
            (step, Input::Wake) => {
                self.rounds.wake();
                step
            }
            (step, _) => step,
        };
    }

    fn next_wake(&self) -> Option<Uptime> {
        self.rounds.next_wake()
    }

    fn phase(&self) -> Phase {
        match self.step {
            Step::Idle => Phase::Idle,
            Step::Minting(_) => Phase::Minting,
            Step::Assigning { .. } => Phase::Assigning,
            Step::Saving { .. } => Phase::Saving,
        }
    }
}

impl Coordinator {
    pub fn new(node: String) -> Self {
        Self {
            node,
            view: View::default(),
            rounds: Rounds::every(EVERY),
            step: Step::Idle,
            saved: 0,
            etcd_behind_since: None,
            uneven_since: None,
            unwritable_at: Time(0),
        }
    }

    fn begin(&mut self, now: Now, effects: &mut Vec<Effect>) -> Step {
        let View { membership, assignment, .. } = &self.view;
        let is_behind = membership.registry.assignment.generation < assignment.generation;
        self.etcd_behind_since = is_behind.then(|| self.etcd_behind_since.unwrap_or(now.uptime));
        let Some(rebalance) = self.plan(now) else {
            return self.save(now, self.view.assignment.clone(), effects);
        };
        let floor = generation_floor(&self.view.cluster.shards, now.wall);
        effects.push(Effect::Mint { above: floor.max(rebalance.plan.generation) });
        Step::Minting(rebalance)
    }

    /// `None` if this node does not lead, or nothing needs to be written.
    fn plan(&mut self, now: Now) -> Option<Rebalance> {
        let uneven_since = self.uneven_since.take();
        let View { cluster, membership, assignment, .. } = &self.view;
        let can_lead = membership.is_leader(&self.node, now.wall) && cluster.is_fresh(now);
        let lease = membership.lease.filter(|_| can_lead)?;
        let regained = membership.regained.max(cluster.regained).max(self.unwritable_at);
        let is_lenient = now.wall.since(regained) < membership.lease_ttl * LENIENT_TTLS;

        let mut plan = assignment.following(cluster.shards.iter().map(|row| &row.fence));
        let nodes = self.view.candidates(|node| is_lenient && plan.count(node) > 0);
        if !nodes.is_empty() {
            plan.even_out(&nodes);
            if let Some(mut loads) =
                self.view.settled_loads(&plan, &nodes).filter(Balance::is_uneven)
            {
                let since = uneven_since.unwrap_or(now.uptime);
                if now.uptime.since(since) < balance::PATIENCE {
                    self.uneven_since = Some(since);
                } else {
                    loads.relieve().into_iter().for_each(|(one, other)| plan.swap(one, other));
                }
            }
            plan.name_standbys(if cluster.allows_standbys() { &nodes } else { &[] });
        }
        // A node that restarts would otherwise never learn which shards are its own.
        let is_lost = self.etcd_behind_since.is_some_and(|at| now.uptime.since(at) >= LOST_AFTER);
        let has_changed = !nodes.is_empty() && plan != **assignment;
        let registry = membership.registry.clone();
        (is_lost || has_changed).then_some(Rebalance { plan, nodes, registry, lease })
    }

    fn assign(&mut self, rebalance: Rebalance, generation: i64, effects: &mut Vec<Effect>) -> Step {
        let Rebalance { plan, nodes, registry, lease } = rebalance;
        self.etcd_behind_since = None;
        let moved = plan.moves();
        let nodes = nodes.iter().map(|node| &node.id).collect_vec();
        let summary = format!("generation {generation} moves {moved} shards among {nodes:?}");
        let next = Arc::new(plan.under(generation));
        effects.push(Effect::Assign { next: next.clone(), registry, lease });
        Step::Assigning { next, summary }
    }

    fn give_up(&mut self, now: Now, why: &str, effects: &mut Vec<Effect>) -> Step {
        effects.push(Effect::Log(Log::Warn(format!("could not rebalance: {why}"))));
        self.save(now, self.view.assignment.clone(), effects)
    }

    fn save(&mut self, now: Now, assignment: Arc<Assignment>, effects: &mut Vec<Effect>) -> Step {
        let generation = assignment.generation;
        if generation <= self.saved || !self.view.membership.is_leader(&self.node, now.wall) {
            return self.end_round(now);
        }
        effects.push(Effect::Save(assignment));
        Step::Saving { generation }
    }

    fn end_round(&mut self, now: Now) -> Step {
        self.rounds.end(now);
        Step::Idle
    }
}

/// A new generation must pass every fence. It follows the clock too, so that a database that went
/// back gives none out twice.
pub fn generation_floor(shards: &[ShardRow], now: Time) -> i64 {
    ShardRow::highest_epoch(shards).max(now.0)
}

impl View {
    /// The nodes that may own shards. One that `is_excused` needs no lease and no heartbeat: the
    /// leader has only just regained etcd or SQL, and others may be about to.
    fn candidates(&self, is_excused: impl Fn(&str) -> bool) -> Vec<Candidate> {
        let Self { cluster, membership, .. } = self;
        let is_eligible = |beat: &&Heartbeat| {
            let has_lease =
                membership.registry.members.contains(&beat.node) || beat.report.awaits_lease;
            beat.is_willing() && (has_lease && beat.is_fresh(cluster.at) || is_excused(&beat.node))
        };
        let highest_epoch = ShardRow::highest_epoch(&cluster.shards);
        let candidate = |Heartbeat { node, report, .. }: &Heartbeat| Candidate {
            id: node.clone(),
            zone: report.zone.clone(),
            fitness: match report.highest_epoch {
                _ if report.recovering => Fitness::Recovering,
                Some(seen) if seen < highest_epoch => Fitness::Uninformed,
                _ => Fitness::Steady,
            },
        };
        cluster.heartbeats.iter().filter(is_eligible).map(candidate).collect()
    }

    /// `None` for a small cluster, and until every node is steady and runs just what `plan` says.
    fn settled_loads(&self, plan: &Assignment, nodes: &[Candidate]) -> Option<Balance> {
        let routes: usize = self.cluster.working().map(|beat| beat.report.load.routes).sum();
        if routes <= balance::LEAST_ROUTES || plan.moves() > 0 {
            return None;
        }
        let loads_of = |node: &Candidate| {
            let loads = &self.cluster.heartbeat(&node.id)?.report.shard_loads;
            let planned = plan.shards.iter().positions(|tenure| tenure.owner == node.id);
            let is_as_planned = planned.eq(loads.iter().map(|load| load.shard.index()));
            (is_as_planned && node.fitness == Fitness::Steady).then_some(loads.as_slice())
        };
        Some(Balance::of(&nodes.iter().map(loads_of).collect::<Option<Vec<_>>>()?))
    }

    /// Whether a stopping node should wait: it still has shards, and another could take them.
    pub fn awaits_hand_over(&self, node: &str, homes: &[ShardId], now: Now) -> bool {
        let Self { cluster, membership, assignment, .. } = self;
        let has_shards = assignment.count(node) > 0 || !homes.is_empty();
        let has_taker = self.candidates(|_| false).iter().any(|other| other.id != node);
        has_shards && has_taker && membership.is_sound(now.wall) && cluster.is_fresh(now)
    }
}

//! The coordinator core: on the leader, decides where shards should run.
//!
//! A round plans the moves, mints a generation for them in SQL, and writes the assignment to etcd.
//! It then saves a copy in SQL, where a node finds it while etcd is down.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use super::{
    placement::{Assignment, Candidate, Tenure, eligible},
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
}

enum Step {
    Idle,
    Minting(Rebalance),
    Assigning { next: Arc<Assignment>, summary: String },
    Saving { generation: i64 },
}

/// Moves, and what they were planned from.
struct Rebalance {
    moves: Vec<(ShardId, String)>,
    nodes: BTreeSet<String>,
    current: Arc<Assignment>,
    registry: Arc<Registry>,
    lease: Lease,
}

#[derive(Default)]
pub struct View {
    pub cluster: Arc<ClusterStatus>,
    pub membership: Arc<MembershipStatus>,
    pub assignment: Arc<Assignment>,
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
        effects.push(Effect::Mint { above: floor.max(rebalance.current.generation) });
        Step::Minting(rebalance)
    }

    /// `None` if this node does not lead, or nothing needs to be written.
    fn plan(&self, now: Now) -> Option<Rebalance> {
        let View { cluster, membership, assignment } = &self.view;
        let can_lead = membership.is_leader(&self.node, now.wall) && cluster.is_fresh(now);
        let lease = membership.lease.filter(|_| can_lead)?;
        let regained = membership.regained.max(cluster.regained);
        let is_lenient = now.wall.since(regained) < membership.lease_ttl * LENIENT_TTLS;
        let nodes = eligible_nodes(membership, cluster, assignment, is_lenient);
        let fences: Vec<Tenure> = cluster.shards.iter().map(|row| row.fence.clone()).collect();
        let moves = assignment.plan(&nodes, &fences);
        // A node that restarts would otherwise never learn which shards are its own.
        let is_lost = self.etcd_behind_since.is_some_and(|at| now.uptime.since(at) >= LOST_AFTER);
        (is_lost || !moves.is_empty()).then(|| Rebalance {
            moves,
            nodes,
            current: assignment.clone(),
            registry: membership.registry.clone(),
            lease,
        })
    }

    fn assign(&mut self, rebalance: Rebalance, generation: i64, effects: &mut Vec<Effect>) -> Step {
        let Rebalance { moves, nodes, current, registry, lease } = rebalance;
        self.etcd_behind_since = None;
        let moved = moves.len();
        let summary = format!("generation {generation} moves {moved} shards among {nodes:?}");
        let shards = self.view.cluster.shards.len() as u16;
        let next = Arc::new(current.moved(moves, shards, generation));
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
    let epochs = shards.iter().map(|row| row.fence.epoch);
    // A missing shard row reads as the highest epoch, which no generation is meant to pass.
    epochs.filter(|&epoch| epoch < i64::MAX).fold(now.0, i64::max)
}

/// The nodes that may own shards.
fn eligible_nodes(
    membership: &MembershipStatus,
    cluster: &ClusterStatus,
    current: &Assignment,
    is_lenient: bool,
) -> BTreeSet<String> {
    let candidates = cluster.heartbeats.iter().map(|beat| Candidate {
        id: &beat.node,
        has_lease: membership.registry.members.contains(&beat.node),
        fresh_heartbeat: beat.is_fresh(cluster.at),
        willing: beat.is_willing(),
    });
    eligible(candidates, current, is_lenient)
}

impl View {
    /// Whether a stopping node should wait: it still has shards, and another could take them.
    pub fn awaits_hand_over(&self, node: &str, homes: &[ShardId], now: Now) -> bool {
        let Self { cluster, membership, assignment } = self;
        let is_planned = assignment.shards.iter().any(|tenure| tenure.owner == node);
        let takers = eligible_nodes(membership, cluster, assignment, false);
        let can_move = membership.is_sound(now.wall) && cluster.is_fresh(now);
        (is_planned || !homes.is_empty()) && can_move && takers.iter().any(|other| other != node)
    }
}

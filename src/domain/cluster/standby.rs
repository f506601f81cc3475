//! The standby core: stands in for a node that has stopped, with or without etcd.
//!
//! When a shard's owner falls silent on NATS, its successor *covers* it: polls its routes, and buys
//! nothing. If the owner's heartbeat in SQL goes on, the cover ends. If that has stopped too, the
//! successor takes the fence, and the region then runs the shard like any other.

#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use itertools::Itertools;

use super::{
    beacons::{BEACON_EVERY, Beacon, Listener},
    coordinator::generation_floor,
    heartbeat::{OVERDUE_AFTER, STALE_AFTER},
    ownership::successor,
    placement::{Assignment, Tenure},
    status::ClusterStatus,
};
use crate::domain::{
    calendar::Time,
    protocol::{Core, Log, Now, Uptime},
    railway::route::ShardId,
    storage::{RoutesByShard, Unavailable},
};

/// A node that stops may yet write one heartbeat, this long after the last beacon that was heard.
const LAST_HEARTBEAT_WITHIN: Duration = Duration::from_millis(400);
/// Its last polls may have been due this long before that beacon, and never have left.
const UNSENT_POLLS_WITHIN: Duration = Duration::from_millis(200);
/// How often the region reads SQL and writes its heartbeat: while a cover waits for SQL's word, and
/// while the heartbeat is all that others hear of this node.
const ROUNDS_WHILE_COVERING: Duration = Duration::from_millis(100);
const ROUNDS_WHILE_UNHEARD: Duration = Duration::from_millis(300);
/// Rounds stay that quick for this long after a take-over, so that shares of the budget follow it.
const SETTLING: Duration = Duration::from_secs(2);
const READ_ROUTES_EVERY: Duration = Duration::from_secs(5);

/// The shards to cover, and since when each may have gone unpolled.
pub type Covers = BTreeMap<ShardId, Time>;

pub struct Standby {
    setup: Setup,
    view: View,
    listener: Listener,
    /// Every other node with a heartbeat or a fence, as of the reading that began at `others_as_of`.
    others: BTreeSet<String>,
    others_as_of: Option<Uptime>,
    covers: Arc<Covers>,
    started: Option<Uptime>,
    next_beacon: Uptime,
    next_round: Uptime,
    settled_at: Uptime,
    /// Since when this node's own heartbeats have been written.
    writable_since: Uptime,
    /// Only a reading that began after this shows what the last take-over did. `None` during one.
    take_over_ended: Option<Uptime>,
    /// `None` while they are being read.
    next_routes_read: Option<Uptime>,
    /// Of the assignment when they last were.
    routes_generation: i64,
}

#[derive(Clone)]
pub struct Setup {
    pub node: String,
    /// See `Beacon::process`.
    pub process: u64,
}

#[derive(Default)]
pub struct View {
    pub cluster: Arc<ClusterStatus>,
    pub assignment: Arc<Assignment>,
    pub last_heartbeat_failed: bool,
}

#[derive(Debug)]
pub enum Input {
    Tick,
    Heard(Beacon),
    /// The view has a new reading of SQL.
    Surveyed,
    /// With how many fences were still as they had been seen.
    TakenOver(Result<usize, Unavailable>),
    RoutesRead(Result<RoutesByShard, Unavailable>),
    Close,
}

#[derive(Debug)]
pub enum Effect {
    /// To every node, this one too. It is dropped unless it can leave at once.
    Send(Beacon),
    /// Publish them, and tell the region.
    Cover(Arc<Covers>),
    /// In one transaction: mint a generation above this, and take each fence that is still as seen.
    TakeOver {
        seen: Vec<(ShardId, Tenure)>,
        above: i64,
    },
    /// From their checkpoints.
    ReadRoutes(Vec<ShardId>),
    PublishRoutes(RoutesByShard),
    WakeRegion,
    /// For the metrics.
    CountTaken(usize),
    Log(Log),
    Stop,
}

#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr, strum::VariantNames)]
pub enum Phase {
    Listening,
    WithoutNats,
    Covering,
    TakingOver,
}

impl Core for Standby {
    type View = View;
    type Input = Input;
    type Effect = Effect;
    type Phase = Phase;

    const TICK: Input = Input::Tick;

    fn see(&mut self, view: View) {
        self.view = view;
    }

    fn step(&mut self, now: Now, input: Input, effects: &mut Vec<Effect>) {
        self.started.get_or_insert(now.uptime);
        if self.view.last_heartbeat_failed {
            self.writable_since = now.uptime;
        }
        match input {
            Input::Tick if now.uptime >= self.next_beacon => self.tick(now, effects),
            Input::Tick => {}
            Input::Heard(beacon) => self.hear(now, beacon, effects),
            Input::Surveyed => self.review(now, effects),
            Input::TakenOver(result) => self.taken_over(now, result, effects),
            Input::RoutesRead(result) => {
                self.next_routes_read = Some(now.uptime + READ_ROUTES_EVERY);
                effects.push(match result {
                    Ok(routes) => Effect::PublishRoutes(routes),
                    Err(why) => Effect::Log(why.log("a standby's routes were not read")),
                });
            }
            Input::Close => effects.push(Effect::Stop),
        }
    }

    fn next_wake(&self) -> Option<Uptime> {
        Some(self.next_beacon)
    }

    fn phase(&self) -> Phase {
        match () {
            () if self.take_over_ended.is_none() => Phase::TakingOver,
            () if !self.covers.is_empty() => Phase::Covering,
            () if self.listener.is_listening(self.next_beacon) => Phase::Listening,
            () => Phase::WithoutNats,
        }
    }
}

impl Standby {
    /// After a panic, `covers` are those that were last published.
    pub fn new(setup: Setup, covers: Arc<Covers>) -> Self {
        Self {
            setup,
            view: View::default(),
            listener: Listener::default(),
            others: BTreeSet::new(),
            others_as_of: None,
            covers,
            started: None,
            next_beacon: Uptime::AT_ONCE,
            next_round: Uptime::AT_ONCE,
            settled_at: Uptime::AT_ONCE,
            writable_since: Uptime::AT_ONCE,
            take_over_ended: Some(Uptime::AT_ONCE),
            next_routes_read: Some(Uptime::AT_ONCE),
            routes_generation: 0,
        }
    }

    fn age(&self, now: Now) -> Duration {
        now.uptime.since(self.started.unwrap_or(now.uptime))
    }

    fn tick(&mut self, now: Now, effects: &mut Vec<Effect>) {
        let Setup { node, process } = self.setup.clone();
        effects.push(Effect::Send(Beacon { node, process, sent: now.uptime.0 }));
        self.next_beacon = self.listener.next_beacon(now.uptime);

        let is_unheard = self.age(now) > BEACON_EVERY && !self.listener.is_listening(now.uptime);
        if !self.covers.is_empty() || now.uptime < self.settled_at {
            self.wake_region(now, ROUNDS_WHILE_COVERING, effects);
        } else if is_unheard && self.view.cluster.working().count() > 1 {
            self.wake_region(now, ROUNDS_WHILE_UNHEARD, effects);
        }
        let has_other_plan = self.routes_generation != self.view.assignment.generation;
        if self.next_routes_read.is_some_and(|at| at <= now.uptime || has_other_plan) {
            self.read_routes(now, effects);
        }
    }

    fn wake_region(&mut self, now: Now, rest: Duration, effects: &mut Vec<Effect>) {
        if now.uptime >= self.next_round {
            self.next_round = now.uptime + rest;
            effects.push(Effect::WakeRegion);
        }
    }

    /// They are known beforehand, so that a cover needs no SQL.
    fn read_routes(&mut self, now: Now, effects: &mut Vec<Effect>) {
        let plan = &self.view.assignment;
        let named = plan.standbys.iter().positions(|node| *node == self.setup.node);
        let shards = named.map(|index| ShardId(index as u16)).collect_vec();
        self.routes_generation = plan.generation;
        self.next_routes_read = shards.is_empty().then_some(now.uptime + READ_ROUTES_EVERY);
        effects.push(if shards.is_empty() {
            Effect::PublishRoutes(RoutesByShard::new())
        } else {
            Effect::ReadRoutes(shards)
        });
    }

    fn hear(&mut self, now: Now, beacon: Beacon, effects: &mut Vec<Effect>) {
        if beacon.node != self.setup.node {
            if self.listener.hear(beacon.node, now.uptime) {
                self.review(now, effects);
            }
        } else if beacon.process == self.setup.process {
            self.list_others();
            self.listener.hear_echo(Uptime(beacon.sent), &self.others, now.uptime);
            if self.listener.has_silent_nodes() {
                self.review(now, effects);
            }
        }
    }

    fn list_others(&mut self) {
        let cluster = &self.view.cluster;
        if std::mem::replace(&mut self.others_as_of, cluster.begun) != cluster.begun {
            let holders = cluster.shards.iter().map(|row| &row.fence.owner);
            let known = cluster.heartbeats.iter().map(|beat| &beat.node).chain(holders);
            let others = known.filter(|node| !node.is_empty() && **node != self.setup.node);
            self.others = others.dedup().cloned().collect();
        }
    }

    /// The nodes that could stand in for another.
    fn able_nodes(&self) -> Vec<&str> {
        let cluster = &self.view.cluster;
        if !cluster.allows_standbys() {
            return Vec::new();
        }
        let willing = cluster.working().filter(|beat| beat.is_willing());
        willing.map(|beat| &*beat.node).filter(|node| !self.listener.is_silent(node)).collect()
    }

    fn review(&mut self, now: Now, effects: &mut Vec<Effect>) {
        let View { cluster, assignment, .. } = &self.view;
        let able = self.able_nodes();
        let mut covers = Covers::new();
        let mut seen = Vec::new();
        for (id, row) in (0..).map(ShardId).zip(&cluster.shards) {
            let owner = &row.fence.owner;
            let unpolled_since = self.unpolled_since(now, owner);
            // A new cluster that has no etcd has no coordinator to give out its shards.
            let is_unclaimed = owner.is_empty() && self.age(now) >= STALE_AFTER;
            if row.fence.is_closed()
                || unpolled_since.is_none() && !is_unclaimed
                || successor(id, &row.fence, assignment, &able) != Some(&self.setup.node)
            {
                continue;
            }
            covers
                .extend(unpolled_since.map(|since| (id, *self.covers.get(&id).unwrap_or(&since))));
            if is_unclaimed || self.has_stopped(now, owner) {
                seen.push((id, row.fence.clone()));
            }
        }
        let is_recent = |begun: Uptime| now.uptime.since(begun) < OVERDUE_AFTER;
        let is_informed = self.take_over_ended.is_some_and(|ended| cluster.begun > Some(ended));
        if !seen.is_empty() && is_informed && cluster.begun.is_some_and(is_recent) {
            let owners = seen.iter().map(|(_, fence)| &fence.owner).unique().collect_vec();
            let text = format!("taking over {} shards from {owners:?}", seen.len());
            let above = generation_floor(&cluster.shards, now.wall).max(assignment.generation);
            self.take_over_ended = None;
            effects.extend([Effect::Log(Log::Warn(text)), Effect::TakeOver { seen, above }]);
        }
        if covers != *self.covers {
            self.covers = covers.into();
            effects.push(Effect::Cover(self.covers.clone()));
            self.wake_region(now, ROUNDS_WHILE_COVERING, effects);
        }
    }

    /// `None` if the node is heard, or SQL shows that it has only lost NATS.
    fn unpolled_since(&self, now: Now, node: &str) -> Option<Time> {
        if !self.listener.is_silent(node) {
            return None;
        }
        let cluster = &self.view.cluster;
        let heard = self.listener.last_heard(node);
        let written = cluster.heartbeat(node).map(|beat| beat.first_read.written_after);
        let has_outlived_nats = written >= Some(heard.unwrap_or_default() + LAST_HEARTBEAT_WITHIN);
        if has_outlived_nats && !cluster.is_overdue(node) {
            return None;
        }
        let last_sign = heard.max(written).filter(|at| *at > Uptime::default());
        let since = |at| now.wall.before(now.uptime.since(at) + UNSENT_POLLS_WITHIN);
        Some(last_sign.map_or(Time(0), since))
    }

    /// Whether SQL agrees with NATS about a silent node.
    fn has_stopped(&self, now: Now, node: &str) -> bool {
        let cluster = &self.view.cluster;
        // A node that was itself too slow a moment ago must not take its shards back lightly.
        let is_recovering =
            cluster.heartbeat(&self.setup.node).is_some_and(|me| me.report.recovering);
        let patience = if is_recovering { STALE_AFTER } else { OVERDUE_AFTER };
        let time_writable = cluster.begun.unwrap_or_default().since(self.writable_since);
        self.listener.is_certain(now.uptime)
            && cluster.time_without_heartbeat(node).min(time_writable) >= patience
    }

    fn taken_over(
        &mut self,
        now: Now,
        result: Result<usize, Unavailable>,
        effects: &mut Vec<Effect>,
    ) {
        self.take_over_ended = Some(now.uptime);
        match result {
            Ok(shards) => {
                effects.push(Effect::CountTaken(shards));
                self.settled_at = now.uptime + SETTLING;
                effects.push(Effect::WakeRegion);
            }
            Err(why) => {
                self.writable_since = now.uptime;
                effects.push(Effect::Log(Log::Warn(format!("could not take over: {why}"))));
            }
        }
    }
}

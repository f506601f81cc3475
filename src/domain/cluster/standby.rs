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
    heartbeat::{Heartbeat, OVERDUE_AFTER, STALE_AFTER},
    ownership::successor,
    placement::{Assignment, Tenure},
    status::ClusterStatus,
};
use crate::domain::{
    calendar::Time,
    protocol::{Core, Log, Now, Uptime},
    railway::route::ShardId,
    storage::{RoutesByShard, ShardRow, Unavailable},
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
const REPORT_DEAFNESS_AFTER: Duration = Duration::from_secs(2);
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
    /// Since when this node has been unable to judge the others.
    deaf_since: Option<Uptime>,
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
    /// Whether beacons work, for the log, the metrics and the alerts.
    Reached(Result<(), &'static str>),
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

/// What NATS and SQL together say of the holder of a fence.
#[derive(Clone, Copy)]
enum Holder {
    /// It is heard, or its heartbeat shows that it has only lost NATS.
    Alive,
    /// On NATS. Its routes may have gone unpolled since this time.
    Silent(Time),
    /// The same, and its heartbeat has stopped too.
    Stopped(Time),
    /// No coordinator has given the shard out, as in a new cluster that has no etcd.
    Nobody,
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
            deaf_since: None,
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
        let can_judge = self.listener.can_judge(now.uptime);
        effects.push(Effect::Send(Beacon { node, process, sent: now.uptime.0, can_judge }));
        if can_judge {
            self.deaf_since = None;
            effects.push(Effect::Reached(Ok(())));
        } else if now.uptime.since(*self.deaf_since.get_or_insert(now.uptime))
            > REPORT_DEAFNESS_AFTER
        {
            effects.push(Effect::Reached(Err("this node's own beacons are lost or late")));
        }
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
            if self.listener.hear(beacon, now.uptime) {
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
        let me = &self.setup.node;
        // While the database takes no writes, an old heartbeat says nothing about its node.
        let heartbeats_tell = cluster.working().any(|beat| beat.node == *me);
        let is_able = |beat: &&Heartbeat| {
            let is_working = beat.is_fresh(cluster.at) || !heartbeats_tell;
            let is_in_touch =
                !self.listener.is_silent(&beat.node) && !self.listener.is_deaf(&beat.node);
            beat.is_willing() && is_working && is_in_touch
        };
        cluster.heartbeats.iter().filter(is_able).map(|beat| &*beat.node).collect()
    }

    fn review(&mut self, now: Now, effects: &mut Vec<Effect>) {
        let View { cluster, assignment, .. } = &self.view;
        let able = self.able_nodes();
        let mut covers = Covers::new();
        let mut seen = Vec::new();
        for (id, ShardRow { fence, .. }) in (0..).map(ShardId).zip(&cluster.shards) {
            let holder = self.judge(now, fence);
            let is_successor = || successor(id, fence, assignment, &able) == Some(&self.setup.node);
            if matches!(holder, Holder::Alive) || !is_successor() {
                continue;
            }
            if let Holder::Silent(since) | Holder::Stopped(since) = holder {
                covers.insert(id, self.covers.get(&id).copied().unwrap_or(since));
            }
            if let Holder::Stopped(_) | Holder::Nobody = holder {
                seen.push((id, fence.clone()));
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

    fn judge(&self, now: Now, fence: &Tenure) -> Holder {
        let node = &fence.owner;
        if node.is_empty() && !fence.is_closed() && self.age(now) >= STALE_AFTER {
            return Holder::Nobody;
        }
        if !self.listener.is_silent(node) {
            return Holder::Alive;
        }
        // Each is the start of this process if there has been none since.
        let cluster = &self.view.cluster;
        let beacon = self.listener.last_heard(node).unwrap_or_default();
        let heartbeat =
            cluster.heartbeat(node).map(|beat| beat.first_read.written_after).unwrap_or_default();
        if heartbeat >= beacon + LAST_HEARTBEAT_WITHIN && !cluster.is_overdue(node) {
            return Holder::Alive;
        }
        let last_sign = beacon.max(heartbeat);
        let since = match last_sign {
            // It may have stopped long before this process started.
            Uptime(0) => Time(0),
            _ => now.wall.before(now.uptime.since(last_sign) + UNSENT_POLLS_WITHIN),
        };
        if self.has_stopped(now, node) { Holder::Stopped(since) } else { Holder::Silent(since) }
    }

    /// Whether SQL agrees with NATS about a silent node.
    fn has_stopped(&self, now: Now, node: &str) -> bool {
        let cluster = &self.view.cluster;
        // A node that was itself too slow a moment ago must not take its shards back lightly.
        let is_recovering =
            cluster.heartbeat(&self.setup.node).is_some_and(|me| me.report.recovering);
        let patience = if is_recovering { STALE_AFTER } else { OVERDUE_AFTER };
        let time_writable = cluster.begun.unwrap_or_default().since(self.writable_since);
        self.listener.can_judge(now.uptime)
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

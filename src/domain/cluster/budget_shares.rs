//! This node's shares of the railway's two budgets, and the pauses that all nodes keep together.

use std::{collections::VecDeque, time::Duration};

use super::{heartbeat::Heartbeat, standby::Covers, status::ClusterStatus};
use crate::domain::{
    calendar::Time,
    polling::budget::{ByRank, Demand, Share, share, unranked},
    protocol::{Now, Uptime},
};

/// A backlog of polls is worked off at twice the needed rate, or at this many requests a second if
/// that is more. Any faster, and opening connections would take the CPU from reading replies.
const CATCH_UP_RATE: f64 = 500.0;
/// A share falls at once but rises this late, by when the other nodes have lowered theirs.
const RISES_AFTER: Duration = Duration::from_millis(950);

pub struct Shares {
    budgets: Budgets,
    /// What each round worked out, back to the last that was `RISES_AFTER` ago.
    worked_out: VecDeque<(Uptime, f64)>,
    share: f64,
    /// What the `grab` pool is set to.
    grab_rate: f64,
    /// The most of that for fallback routes and stop lists.
    fallback_rate: f64,
    /// How many good polls the other nodes had made by the last round.
    others_good_polls: u64,
    /// The operator's last lifting of the pools' pauses that this node has obeyed.
    pause_lifted_at: Option<Time>,
}

/// Requests a second, for the whole cluster.
#[derive(Debug, Clone, Copy)]
pub struct Budgets {
    pub grab: f64,
    pub query: f64,
}

/// What to do to this node's pools.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PoolChange {
    /// `rate` is at most `share`.
    SetGrabRate {
        share: f64,
        rate: f64,
    },
    SetQueryRate(f64),
    PauseGrab(Time),
    PauseQuery(Time),
    LiftPauses,
    /// A node whose own routes all fail learns from the others that the railway answers.
    AcceptedElsewhere,
}

/// This node among the others.
pub struct Peers<'a> {
    pub node: &'a str,
    pub is_alone: bool,
    pub lookups_only: bool,
    pub covers: &'a Covers,
    pub cluster: &'a ClusterStatus,
    /// How many nodes etcd lists.
    pub members: usize,
}

impl Shares {
    /// A pool starts with the whole budget.
    pub fn new(budgets: Budgets) -> Self {
        Self {
            budgets,
            worked_out: VecDeque::new(),
            share: 0.0,
            grab_rate: budgets.grab,
            fallback_rate: budgets.grab,
            others_good_polls: 0,
            pause_lifted_at: None,
        }
    }

    pub fn set_grab_budget(&mut self, rate: f64) {
        self.budgets.grab = rate;
        self.grab_rate = self.grab_rate.min(rate);
    }

    pub fn grab_rates(&self) -> Share {
        Share { all: self.grab_rate, fallbacks: self.fallback_rate }
    }

    pub fn pause_lifted_at(&self) -> Option<Time> {
        self.pause_lifted_at
    }

    pub fn obey_lift(&mut self, lifted_at: Option<Time>) -> Option<PoolChange> {
        let obeyed = std::mem::replace(&mut self.pause_lifted_at, lifted_at);
        (obeyed < lifted_at).then_some(PoolChange::LiftPauses)
    }

    /// `mine` is what this node's routes of each rank would like.
    pub fn adjust(&mut self, peers: &Peers, mine: ByRank<Demand>, now: Now) -> Vec<PoolChange> {
        let Share { all: worked_out, fallbacks } = self.grab_share(peers, mine);
        self.fallback_rate = fallbacks;
        let share = if peers.is_alone { worked_out } else { self.follow(worked_out, peers, now) };
        let needed = mine.into_iter().sum::<Demand>().rate;
        self.grab_rate = share.min(CATCH_UP_RATE.max(needed * 2.0));

        // A member that has lost SQL writes no heartbeat, and still serves look-ups.
        let serving = peers.members.max(peers.working_others().count() + 1);
        let mut changes = vec![
            PoolChange::SetGrabRate { share, rate: self.grab_rate },
            PoolChange::SetQueryRate(self.budgets.query / serving as f64),
        ];
        let good_polls = peers.others_good_polls();
        if std::mem::replace(&mut self.others_good_polls, good_polls) < good_polls {
            changes.push(PoolChange::AcceptedElsewhere);
        }
        for beat in &peers.cluster.heartbeats {
            let [grab, query] = beat.pauses(self.pause_lifted_at, now.wall);
            changes.extend(grab.map(PoolChange::PauseGrab));
            changes.extend(query.map(PoolChange::PauseQuery));
        }
        changes
    }

    /// Takes as much of the share that was worked out as the others have surely made room for.
    fn follow(&mut self, worked_out: f64, peers: &Peers, now: Now) -> f64 {
        if self.worked_out.is_empty() {
            // They still leave room for a node that has only just restarted.
            let is_counted = peers.cluster.working().any(|beat| beat.node == peers.node);
            self.share = if is_counted { worked_out } else { 0.0 };
            self.worked_out.push_back((now.uptime, self.share));
        }
        self.worked_out.push_back((now.uptime, worked_out));
        while self.worked_out.get(1).is_some_and(|(at, _)| now.uptime.since(*at) >= RISES_AFTER) {
            self.worked_out.pop_front();
        }
        let least = self.worked_out.iter().map(|(_, share)| *share).fold(worked_out, f64::min);
        // A node that seems to have stopped may only be slow, and still spend its old share.
        let is_in_doubt = peers.working_others().any(|beat| peers.seems_stopped(&beat.node));
        self.share = if is_in_doubt { least.min(self.share) } else { least };
        self.share
    }

    fn grab_share(&self, peers: &Peers, mut mine: ByRank<Demand>) -> Share {
        if peers.lookups_only {
            return Share { all: 0.0, fallbacks: 0.0 };
        }
        let reports = || {
            let reports = peers.working_others().map(|beat| &beat.report);
            reports.filter(|report| !report.lookups_only)
        };
        let ranked: Option<Vec<_>> = reports().map(|report| report.demand_by_rank).collect();
        // The shares add up only if every node works them out alike, and format 1 knows no ranks.
        let mut everyone = ranked.unwrap_or_else(|| {
            mine = unranked(mine.into_iter().sum());
            reports().map(|report| unranked(report.demand)).collect()
        });
        everyone.push(mine);
        share(&mine, &everyone, self.budgets.grab)
    }
}

impl Peers<'_> {
    fn working_others(&self) -> impl Iterator<Item = &Heartbeat> {
        self.cluster.working().filter(|beat| beat.node != self.node)
    }

    fn seems_stopped(&self, node: &str) -> bool {
        let mut covered = self.covers.keys().filter_map(|id| self.cluster.shard(*id));
        self.cluster.is_overdue(node) || covered.any(|row| row.fence.owner == node)
    }

    fn others_good_polls(&self) -> u64 {
        let others = self.cluster.heartbeats.iter().filter(|beat| beat.node != self.node);
        let totals = others.map(|beat| beat.report.totals);
        totals.map(|totals| totals.polls.saturating_sub(totals.failed_polls)).sum()
    }
}

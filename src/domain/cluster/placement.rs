//! Which node should own which shard, and which should stand by for it.

#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::domain::railway::route::ShardId;

/// The epoch of a shard that a plan moves, until a generation has been minted for that plan.
const UNMINTED: i64 = -1;

/// A shard's owner, and the generation that gave it the shard. As a row in SQL it is the fence.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tenure {
    pub owner: String,
    pub epoch: i64,
}

impl Tenure {
    /// The epoch that a missing shard row reads as. No generation passes it.
    pub const CLOSED: i64 = i64::MAX;

    pub fn is_closed(&self) -> bool {
        self.epoch == Self::CLOSED
    }
}

/// An immutable plan for every shard. Of two, the higher generation holds.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assignment {
    pub generation: i64,
    pub shards: Vec<Tenure>,
    /// By shard. Empty while there are none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub standbys: Vec<String>,
}

/// A node that may own shards.
#[derive(Debug, Clone, PartialEq)]
pub struct Candidate {
    pub id: String,
    pub zone: String,
    pub fitness: Fitness,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fitness {
    Steady,
    /// Its heartbeat is from before the last take-over, which may have been from it.
    Uninformed,
    /// It keeps what it has, and gets more only if there is no other node.
    Recovering,
}

impl Assignment {
    pub fn alone(node: &str, shards: u16, generation: i64) -> Self {
        let tenure = Tenure { owner: node.into(), epoch: generation };
        Self { generation, shards: vec![tenure; shards.into()], standbys: Vec::new() }
    }

    pub fn tenure(&self, shard: ShardId) -> Option<&Tenure> {
        self.shards.get(shard.index())
    }

    pub fn standby(&self, shard: ShardId) -> Option<&str> {
        self.standbys.get(shard.index()).map(String::as_str)
    }

    pub fn count(&self, node: &str) -> usize {
        self.shards.iter().filter(|tenure| tenure.owner == node).count()
    }

    /// How many shards it moves.
    pub fn moves(&self) -> usize {
        self.shards.iter().filter(|tenure| tenure.epoch == UNMINTED).count()
    }

    /// With every fence that has passed its plan, as a standby's does. The owner that was displaced
    /// becomes the standby.
    pub fn following<'a>(&self, fences: impl ExactSizeIterator<Item = &'a Tenure>) -> Self {
        let mut next = self.clone();
        next.shards.resize(fences.len(), Tenure::default());
        for (index, fence) in fences.enumerate().filter(|(_, fence)| !fence.is_closed()) {
            let planned = &mut next.shards[index];
            if fence.epoch >= planned.epoch && fence != planned {
                let displaced = std::mem::replace(planned, fence.clone());
                if let Some(standby) = next.standbys.get_mut(index) {
                    *standby = displaced.owner;
                }
            }
        }
        next
    }

    /// Evens out `nodes`, of which there must be one, in as few moves as can be.
    pub fn even_out(&mut self, nodes: &[Candidate]) {
        let mut counts: Vec<usize> = nodes.iter().map(|node| self.count(&node.id)).collect();
        let place_of = |name: &str| nodes.iter().position(|node| node.id == name);
        let neediest = |counts: &[usize]| {
            (0..nodes.len())
                .min_by_key(|&place| (nodes[place].fitness == Fitness::Recovering, counts[place]))
        };

        // A shard's standby may be running it already.
        let least = self.shards.len() / nodes.len();
        let ids = (0..self.shards.len() as u16).map(ShardId);
        let is_orphan = |id: &ShardId| place_of(&self.shards[id.index()].owner).is_none();
        let mut left_over = Vec::new();
        for id in ids.filter(is_orphan).collect_vec() {
            let has_room =
                |to: &usize| nodes[*to].fitness == Fitness::Steady && counts[*to] < least;
            match self.standby(id).and_then(place_of).filter(has_room) {
                Some(to) => {
                    counts[to] += 1;
                    self.give(id, &nodes[to].id);
                }
                None => left_over.push(id),
            }
        }
        for id in left_over {
            let Some(to) = neediest(&counts) else { return };
            counts[to] += 1;
            self.give(id, &nodes[to].id);
        }

        if nodes.iter().any(|node| node.fitness == Fitness::Uninformed) {
            return;
        }
        while let Some(to) = neediest(&counts).filter(|to| nodes[*to].fitness == Fitness::Steady)
            && let Some(from) = counts.iter().position_max()
            && counts[from] > counts[to] + 1
            && let Some(id) = self.longest_held(&nodes[from].id)
        {
            counts[from] -= 1;
            counts[to] += 1;
            self.give(id, &nodes[to].id);
        }
    }

    /// It is the first to go, so that a shard that has just moved stays.
    fn longest_held(&self, node: &str) -> Option<ShardId> {
        let held = (0..).zip(&self.shards).filter(|(_, tenure)| tenure.owner == node);
        let age =
            |(id, tenure): &(u16, &Tenure)| (tenure.epoch == UNMINTED, tenure.epoch, Reverse(*id));
        held.min_by_key(age).map(|(id, _)| ShardId(id))
    }

    fn give(&mut self, shard: ShardId, to: &str) {
        self.shards[shard.index()] = Tenure { owner: to.into(), epoch: UNMINTED };
    }

    pub fn swap(&mut self, one: ShardId, other: ShardId) {
        let [first, second] = [one, other].map(|id| self.shards[id.index()].owner.clone());
        self.give(one, &second);
        self.give(other, &first);
    }

    /// Deals each node's shards out to the others in turn: to those in other zones, if there are
    /// any. A node that is recovering stays the standby that it is.
    pub fn name_standbys(&mut self, nodes: &[Candidate]) {
        let before = std::mem::take(&mut self.standbys);
        if nodes.len() < 2 {
            return;
        }
        self.standbys.resize(self.shards.len(), String::new());
        // Standbys may be taking over just now. Dealt afresh, all would go to the quickest.
        let is_unsettled = nodes.iter().any(|node| node.fitness == Fitness::Uninformed);
        // Those with fewest shards get the odd ones, so that a death leaves the counts even.
        let in_turn = nodes.iter().sorted_by_cached_key(|node| self.count(&node.id)).collect_vec();
        for owner in nodes {
            let others = || in_turn.iter().filter(|node| node.id != owner.id);
            let has_other_zone = others().any(|node| node.zone != owner.zone);
            let takers = others().filter(|node| !has_other_zone || node.zone != owner.zone);
            let owned = self.shards.iter().positions(|tenure| tenure.owner == owner.id);
            for (index, taker) in owned.zip(takers.cycle()) {
                let stays = |node: &&&Candidate| {
                    let is_kept = is_unsettled || node.fitness == Fitness::Recovering;
                    is_kept && before.get(index) == Some(&node.id)
                };
                self.standbys[index] = others().find(stays).unwrap_or(taker).id.clone();
            }
        }
    }

    /// The finished plan, in which each shard that moves has this generation as its epoch.
    pub fn under(mut self, generation: i64) -> Self {
        self.generation = generation;
        for tenure in self.shards.iter_mut().filter(|tenure| tenure.epoch == UNMINTED) {
            tenure.epoch = generation;
        }
        self
    }
}

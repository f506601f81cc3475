//! Which node should own which shard.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::domain::railway::route::ShardId;

/// A shard's owner, and the generation that gave it the shard. As a row in SQL it is the fence.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tenure {
    pub owner: String,
    pub epoch: i64,
}

/// An immutable plan for every shard. Of two, the higher generation holds.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assignment {
    pub generation: i64,
    pub shards: Vec<Tenure>,
}

impl Assignment {
    pub fn alone(node: &str, shards: u16, generation: i64) -> Self {
        let tenure = Tenure { owner: node.into(), epoch: generation };
        Self { generation, shards: vec![tenure; shards.into()] }
    }

    pub fn tenure(&self, shard: ShardId) -> Option<&Tenure> {
        self.shards.get(shard.index())
    }

    /// The moves that even out `nodes`, as few as can be. None, if there is no node to move to.
    /// A shard whose fence has passed its epoch is given again, even to the same node.
    pub fn plan(&self, nodes: &BTreeSet<String>, fences: &[Tenure]) -> Vec<(ShardId, String)> {
        if nodes.is_empty() {
            return Vec::new();
        }
        let ids = || (0..fences.len() as u16).map(ShardId);
        let owned_by = |node: &String| -> Vec<ShardId> {
            ids().filter(|&id| self.tenure(id).is_some_and(|t| t.owner == *node)).collect()
        };
        // The odd shards stay with those who have most.
        let mut hands: Vec<(&String, Vec<ShardId>)> =
            nodes.iter().map(|n| (n, owned_by(n))).collect();
        hands.sort_by_key(|(_, shards)| std::cmp::Reverse(shards.len()));
        let quota =
            |rank| fences.len() / nodes.len() + usize::from(rank < fences.len() % nodes.len());
        for (rank, (_, shards)) in hands.iter_mut().enumerate() {
            shards.truncate(quota(rank));
        }
        let kept: BTreeSet<ShardId> =
            hands.iter().flat_map(|(_, shards)| shards).copied().collect();
        let mut loose = ids().filter(|id| !kept.contains(id));
        let overtaken = |id: &ShardId| {
            let planned = &self.shards[id.index()];
            let fence = &fences[id.index()];
            fence.epoch >= planned.epoch && fence != planned
        };
        let mut moves = Vec::new();
        for (rank, (node, shards)) in hands.iter().enumerate() {
            let dealt = loose.by_ref().take(quota(rank) - shards.len());
            let given = dealt.chain(shards.iter().copied().filter(overtaken));
            moves.extend(given.map(|id| (id, (*node).clone())));
        }
        moves.into_iter().sorted().collect()
    }

    pub fn moved(&self, moves: Vec<(ShardId, String)>, shards: u16, generation: i64) -> Self {
        let mut next = Self { generation, shards: self.shards.clone() };
        next.shards.resize(shards.into(), Tenure::default());
        for (shard, owner) in moves {
            next.shards[shard.index()] = Tenure { owner, epoch: generation };
        }
        next
    }
}

/// What the leader knows of a node.
pub struct Candidate<'a> {
    pub id: &'a str,
    pub has_lease: bool,
    pub fresh_heartbeat: bool,
    /// Not draining, not leaving, and not set to serve look-ups only.
    pub willing: bool,
}

/// The nodes that may own shards. While `lenient`, an owner keeps its shards without a lease or
/// a heartbeat: the leader has only just regained etcd or SQL, and others may be about to.
pub fn eligible<'a>(
    candidates: impl Iterator<Item = Candidate<'a>>,
    current: &Assignment,
    lenient: bool,
) -> BTreeSet<String> {
    let owns = |id: &str| current.shards.iter().any(|tenure| tenure.owner == id);
    candidates
        .filter(|c| c.willing && (c.has_lease && c.fresh_heartbeat || lenient && owns(c.id)))
        .map(|candidate| candidate.id.into())
        .collect()
}

#[cfg(test)]
mod tests {

    use proptest::prelude::*;

    use super::*;
    use crate::domain::samples::seeded;

    fn replan(before: &Assignment, nodes: &BTreeSet<String>, shards: u16) -> (Assignment, usize) {
        let moves = before.plan(nodes, &vec![Tenure::default(); shards.into()]);
        (before.moved(moves.clone(), shards, before.generation + 1), moves.len())
    }

    fn nodes(names: &str) -> BTreeSet<String> {
        names.chars().map(String::from).collect()
    }

    #[test]
    fn going_from_three_nodes_to_four_moves_64_of_256_shards() {
        let (three, _) = replan(&Assignment::default(), &nodes("abc"), 256);
        assert_eq!(replan(&three, &nodes("abcd"), 256).1, 64);
        assert_eq!(replan(&three, &nodes(""), 256).1, 0);
    }

    #[test]
    fn a_lenient_leader_removes_no_owner_but_still_drains() {
        let current = Assignment::alone("a", 4, 1);
        let lost = |id, willing| Candidate { id, has_lease: false, fresh_heartbeat: true, willing };
        let pick = |willing, lenient| {
            eligible([lost("a", willing), lost("b", true)].into_iter(), &current, lenient)
        };
        assert_eq!(
            [pick(true, true), pick(true, false), pick(false, true)],
            ["a", "", ""].map(nodes)
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn plans_are_even_minimal_and_stable(steps in prop::collection::vec("[a-f]{1,6}", 1..8), shards in 1u16..70) {
            let mut current = Assignment::default();
            for names in steps {
                let nodes = nodes(&names);
                let count = |plan: &Assignment, node: &String| plan.shards.iter().filter(|t| t.owner == *node).count();
                let (next, moved) = replan(&current, &nodes, shards);
                let counts: Vec<usize> = nodes.iter().map(|node| count(&next, node)).collect();
                prop_assert_eq!(counts.iter().sum::<usize>(), usize::from(shards));
                prop_assert!(counts.iter().max().unwrap() - counts.iter().min().unwrap() <= 1);
                let (least, odd) = (usize::from(shards) / nodes.len(), usize::from(shards) % nodes.len());
                let had: Vec<usize> = nodes.iter().map(|node| count(&current, node)).collect();
                let can_stay = had.iter().map(|&n| n.min(least)).sum::<usize>()
                    + had.iter().filter(|&&n| n > least).count().min(odd);
                prop_assert_eq!(moved, usize::from(shards) - can_stay);
                prop_assert_eq!(replan(&next, &nodes, shards).1, 0);
                current = next;
            }
        }
    }
}

//! Evens out the nodes' loads by swapping shards, which keeps their counts even.
//!
//! A node's memory is a fixed part, a part for each route and a part for each order. So it is no
//! further from the mean than its polls or its orders are.

use std::time::Duration;

use itertools::Itertools;

use super::heartbeat::ShardLoad;
use crate::domain::railway::route::ShardId;

/// Shards are swapped only above this many routes, and after an imbalance has lasted this long.
pub const LEAST_ROUTES: usize = 1000;
pub const PATIENCE: Duration = Duration::from_secs(300);
/// A node is overloaded above `LIMIT` times the mean. Swaps aim lower, so that it stays relieved.
const LIMIT: f64 = 1.25;
const AIM: f64 = 1.15;
/// Swaps are worth their reloads only if they bring a node under the limit, or this much nearer.
const LEAST_RELIEF: f64 = 0.05;
/// One swap must lower `excess` by this much.
const LEAST_STEP: f64 = 0.0001;
/// Of an overloaded node's shards, so many of the heaviest are tried.
const TRIED: usize = 32;

/// Polls and orders, each as a multiple of the mean node's.
type Weight = [f64; 2];

#[derive(Clone)]
pub struct Balance {
    /// By node.
    shards: Vec<Vec<(ShardId, Weight)>>,
}

impl Balance {
    pub fn of(nodes: &[&[ShardLoad]]) -> Self {
        let raw = |load: &ShardLoad| [f64::from(load.polls), load.orders as f64];
        let total = sum(nodes.iter().copied().flatten().map(raw));
        let means = total.map(|total| (total / nodes.len() as f64).max(f64::MIN_POSITIVE));
        let weigh =
            |load: &ShardLoad| (load.shard, [0, 1].map(|kind| raw(load)[kind] / means[kind]));
        Self { shards: nodes.iter().map(|loads| loads.iter().map(weigh).collect()).collect() }
    }

    fn loads(&self) -> Vec<Weight> {
        self.shards.iter().map(|shards| sum(shards.iter().map(|(_, weight)| *weight))).collect()
    }

    /// The nodes' polls from least to most, and then their orders.
    fn ranked_loads(&self) -> impl Iterator<Item = f64> {
        let loads = self.loads();
        [0, 1]
            .map(|kind| loads.iter().map(|load| load[kind]).sorted_by(f64::total_cmp))
            .into_iter()
            .flatten()
    }

    pub fn is_uneven(&self) -> bool {
        self.ranked_loads().any(|load| load > LIMIT)
    }

    /// Makes the swaps that relieve overloaded nodes, and returns them in order. One shard can be
    /// too heavy for any node, and then there may be none.
    pub fn relieve(&mut self) -> Vec<(ShardId, ShardId)> {
        let mut after = self.clone();
        let swaps = std::iter::from_fn(|| after.make_best_swap()).collect();
        let is_relieved =
            |(was, is): (f64, f64)| was > LIMIT && is <= LIMIT.max(was - LEAST_RELIEF);
        // Rank by rank, since moving an overload to another node relieves nobody.
        if !self.ranked_loads().zip(after.ranked_loads()).any(is_relieved) {
            return Vec::new();
        }
        *self = after;
        swaps
    }

    fn make_best_swap(&mut self) -> Option<(ShardId, ShardId)> {
        let loads = self.loads();
        let mut best = (LEAST_STEP, None);
        for from in (0..loads.len()).filter(|from| excess(loads[*from]) > 0.0) {
            let heaviness = |place: &usize| {
                let (_, weight) = self.shards[from][*place];
                (0..2).map(|kind| weight[kind] * (loads[from][kind] - AIM).max(0.0)).sum::<f64>()
            };
            let heaviest = (0..self.shards[from].len())
                .k_largest_by(TRIED, |a, b| heaviness(a).total_cmp(&heaviness(b)));
            for (given, to) in heaviest.cartesian_product((0..loads.len()).filter(|to| *to != from))
            {
                let (_, out) = self.shards[from][given];
                for (taken, (_, back)) in self.shards[to].iter().enumerate() {
                    let gain = excess(loads[from]) + excess(loads[to])
                        - excess([0, 1].map(|kind| loads[from][kind] - out[kind] + back[kind]))
                        - excess([0, 1].map(|kind| loads[to][kind] + out[kind] - back[kind]));
                    if gain > best.0 {
                        best = (gain, Some((from, given, to, taken)));
                    }
                }
            }
        }
        let (from, given, to, taken) = best.1?;
        let out = self.shards[from][given];
        let back = std::mem::replace(&mut self.shards[to][taken], out);
        self.shards[from][given] = back;
        Some((out.0, back.0))
    }
}

fn sum(weights: impl Iterator<Item = Weight>) -> Weight {
    weights.fold([0.0; 2], |total, one| [total[0] + one[0], total[1] + one[1]])
}

/// Squared, so that relieving the busiest node counts most.
fn excess(load: Weight) -> f64 {
    load.iter().map(|load| (load - AIM).max(0.0).powi(2)).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::samples::seeded;

    /// Deals shards with these polls and orders to the nodes in turn.
    fn dealt(shards: &[(f32, usize)], nodes: usize) -> Balance {
        let mut hands = vec![Vec::new(); nodes];
        for (id, &(polls, orders)) in shards.iter().enumerate() {
            hands[id % nodes].push(ShardLoad { shard: ShardId(id as u16), polls, orders });
        }
        Balance::of(&hands.iter().map(Vec::as_slice).collect_vec())
    }

    #[test]
    fn demand_that_follows_zipfs_law_is_brought_under_the_limit() {
        let zipf = (1..=256).map(|rank| (20.0, 1_000_000 / rank)).collect_vec();
        let mut balance = dealt(&zipf, 4);
        assert!(balance.is_uneven());
        assert!(matches!(balance.relieve().len(), 1..=4));
        assert!(!balance.is_uneven());
    }

    #[test]
    fn nothing_is_swapped_under_the_limit_or_where_one_shard_is_the_whole_excess() {
        assert_eq!(dealt(&[(6.0, 1), (5.0, 1), (6.0, 1), (3.0, 1)], 2).relieve(), []);
        assert_eq!(dealt(&[(1.0, 900), (1.0, 9), (1.0, 10), (1.0, 9)], 2).relieve(), []);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn swaps_keep_the_counts_lower_the_excess_and_are_stable(
            shards in prop::collection::vec((0f32..9.0, 0u32..12), 2..60),
            nodes in 2usize..8,
        ) {
            let skewed = shards.iter().map(|(polls, size)| (polls * polls, 1 << size)).collect_vec();
            let before = dealt(&skewed, nodes);
            let mut after = before.clone();
            let swaps = after.relieve();
            let counts = |of: &Balance| of.shards.iter().map(Vec::len).collect_vec();
            let total = |of: &Balance| of.loads().into_iter().map(excess).sum::<f64>();
            prop_assert_eq!(counts(&after), counts(&before));
            prop_assert_eq!(total(&after) < total(&before), !swaps.is_empty());
            prop_assert_eq!(after.relieve(), []);
        }
    }
}

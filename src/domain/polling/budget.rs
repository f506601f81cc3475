//! Spending a request budget: among nodes, and among routes.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::learning::Forecast;

/// No route gets less than this part of an even share, however little waits on it.
pub const FLOOR: f64 = 0.25;
/// The most of a short budget that fallback routes and stop lists get.
const MOST_FOR_FALLBACKS: f64 = 0.5;
/// Of any route.
const LEAST_WEIGHT: f64 = 0.01;

/// What a route, or all the routes of a node, would like.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Demand {
    /// Requests a second at the set period.
    pub rate: f64,
    /// The square root of the orders that it is worth; for a node, the sum over its routes.
    pub weight: f64,
}

impl Demand {
    pub fn of_route(period: Duration, orders: u32) -> Self {
        Self::worth(period, orders.max(1).into())
    }

    /// The seats that polls miss fall with the period, so the most are caught by square roots.
    pub fn worth(period: Duration, orders: f64) -> Self {
        Self { rate: period.as_secs_f64().recip(), weight: orders.sqrt().max(LEAST_WEIGHT) }
    }
}

impl std::iter::Sum for Demand {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            rate: a.rate + b.rate,
            weight: a.weight + b.weight,
        })
    }
}

/// Turns a demand into the rate that the budget allows it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Allowance {
    #[default]
    Ample,
    Short {
        per_weight: f64,
        floor: f64,
    },
}

impl Allowance {
    /// Finds the allowance under which `all` together spend exactly `budget`.
    pub fn solve(all: &[Demand], budget: f64) -> Self {
        if all.iter().map(|one| one.rate).sum::<f64>() <= budget {
            return Self::Ample;
        }
        let floor = FLOOR * budget / all.len() as f64;
        // Spending grows with `per_weight`.
        let (mut low, mut high) = (0.0, budget / LEAST_WEIGHT);
        for _ in 0..48 {
            let allowance = Self::Short { per_weight: f64::midpoint(low, high), floor };
            let spent: f64 = all.iter().map(|one| allowance.rate(*one)).sum();
            *(if spent > budget { &mut high } else { &mut low }) = f64::midpoint(low, high);
        }
        Self::Short { per_weight: low, floor }
    }

    pub fn rate(self, demand: Demand) -> f64 {
        match self {
            Self::Ample => demand.rate,
            Self::Short { per_weight, floor } => {
                (per_weight * demand.weight).max(floor).min(demand.rate)
            }
        }
    }
}

/// Who goes first when the budget is short.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// A sale is opening.
    Opening,
    /// An operator has given it a period of its own.
    Overridden,
    #[default]
    Ordinary,
    /// Only longer rides and transfers need it. Stop lists rank here too.
    Fallback,
}

/// A value for each rank, the first rank first.
pub type ByRank<T> = [T; 4];

/// An allowance for each rank.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Allowances {
    by_rank: ByRank<Allowance>,
    /// Without it, a route is worth the orders that wait on it.
    pub forecast: Option<Forecast>,
}

impl Allowances {
    pub fn with(self, forecast: Option<Forecast>) -> Self {
        Self { forecast, ..self }
    }

    /// Each rank takes what it needs of what those before it left, but leaves the `FLOOR` of that
    /// for those after it.
    pub fn solve(all: &ByRank<Vec<Demand>>, budget: f64) -> Self {
        let is_short = all.iter().flatten().map(|one| one.rate).sum::<f64>() > budget;
        let fallbacks = if is_short { budget * MOST_FOR_FALLBACKS } else { budget };
        Self::within(all, Share { all: budget, fallbacks })
    }

    /// The same for one node. Whether the budget is short is a fact about the whole cluster.
    pub fn within(all: &ByRank<Vec<Demand>>, share: Share) -> Self {
        let mut allowances = Self::default();
        let mut left = share.all;
        for (rank, these) in all.iter().enumerate() {
            if rank == Rank::Fallback as usize {
                left = left.min(share.fallbacks);
            }
            let wanted_later: f64 = all[rank + 1..].iter().flatten().map(|one| one.rate).sum();
            let allowance = Allowance::solve(these, left - wanted_later.min(left * FLOOR));
            left = (left - these.iter().map(|one| allowance.rate(*one)).sum::<f64>()).max(0.0);
            allowances.by_rank[rank] = allowance;
        }
        allowances
    }

    pub fn is_short(self) -> bool {
        self.by_rank != [Allowance::Ample; 4]
    }

    pub fn is_short_for(self, rank: Rank) -> bool {
        self.by_rank[rank as usize] != Allowance::Ample
    }

    pub fn rate(self, rank: Rank, demand: Demand) -> f64 {
        self.by_rank[rank as usize].rate(demand)
    }

    /// What all these routes together may spend.
    pub fn total_for(self, routes: &ByRank<Vec<Demand>>) -> f64 {
        let ranks = self.by_rank.iter().zip(routes);
        ranks.flat_map(|(allowance, these)| these.iter().map(|one| allowance.rate(*one))).sum()
    }

    fn total(self, demands: &ByRank<Demand>) -> f64 {
        self.by_rank.iter().zip(demands).map(|(allowance, demand)| allowance.rate(*demand)).sum()
    }
}

/// Requests a second.
#[derive(Debug, Clone, Copy)]
pub struct Share {
    pub all: f64,
    /// The most of that for `Rank::Fallback`.
    pub fallbacks: f64,
}

/// One node's share of the cluster's budget. What nobody needs is split evenly, as headroom.
pub fn share(mine: &ByRank<Demand>, everyone: &[ByRank<Demand>], budget: f64) -> Share {
    let by_rank = std::array::from_fn(|rank| everyone.iter().map(|node| node[rank]).collect());
    let allowances = Allowances::solve(&by_rank, budget);
    let spent: f64 = everyone.iter().map(|node| allowances.total(node)).sum();
    let all = allowances.total(mine) + (budget - spent).max(0.0) / everyone.len().max(1) as f64;
    let fallbacks = match allowances.by_rank[Rank::Fallback as usize] {
        Allowance::Ample => all,
        short => short.rate(mine[Rank::Fallback as usize]),
    };
    Share { all, fallbacks }
}

/// Everything as ordinary, which is how nodes of format 1 share the budget.
pub fn unranked(demand: Demand) -> ByRank<Demand> {
    [Demand::default(), Demand::default(), demand, Demand::default()]
}

#[cfg(test)]
mod tests {

    use proptest::prelude::*;

    use super::*;
    use crate::domain::samples::seeded;

    #[test]
    fn opening_routes_then_overridden_ones_come_first_and_the_rest_do_not_starve() {
        let (quick, slow) = (Duration::from_secs(1), Duration::from_secs(5));
        let (unwanted, busy) = (Demand::of_route(quick, 1), Demand::of_route(slow, 9999));
        let rates = |budget: f64| {
            let allowances = Allowances::solve(
                &[vec![unwanted; 3], vec![unwanted], vec![busy; 100], vec![]],
                budget,
            );
            let ranked =
                [(Rank::Opening, unwanted), (Rank::Overridden, unwanted), (Rank::Ordinary, busy)];
            ranked.map(|(rank, demand)| (allowances.rate(rank, demand) * 1e4).round() / 1e4)
        };
        assert_eq!(rates(10.0), [1.0, 1.0, 0.06]);
        assert_eq!(rates(4.0), [1.0, 0.75, 0.0025]);
    }

    #[test]
    fn fallbacks_get_what_they_need_of_an_ample_budget_and_at_most_half_of_a_short_one() {
        let route = Demand::of_route(Duration::from_secs(1), 1);
        let spent = |direct: usize, budget: f64| {
            // Some of the fallbacks are on a second node, which alone would seem to have enough.
            let nodes = [(direct, 90), (0, 10)]
                .map(|(direct, more)| [vec![], vec![], vec![route; direct], vec![route; more]]);
            let sums = nodes.each_ref().map(|all| all.each_ref().map(|v| v.iter().copied().sum()));
            let on_fallbacks = |(node, sum): (&ByRank<Vec<Demand>>, &ByRank<Demand>)| {
                let allowances = Allowances::within(node, share(sum, &sums, budget));
                allowances.rate(Rank::Fallback, route) * node[3].len() as f64
            };
            nodes.iter().zip(&sums).map(on_fallbacks).sum::<f64>().round()
        };
        assert_eq!([spent(2, 102.0), spent(2, 60.0), spent(200, 60.0)], [100.0, 30.0, 15.0]);
    }

    #[test]
    fn a_hundred_times_the_orders_get_ten_times_the_polls() {
        let routes = [10_000, 100, 100].map(|n| Demand::of_route(Duration::from_millis(100), n));
        let allowance = Allowance::solve(&routes, 6.0);
        assert_eq!(routes.map(|route| (allowance.rate(route) * 10.0).round()), [50.0, 5.0, 5.0]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn shares_add_up_to_the_budget_and_none_starves(
            routes in prop::collection::vec((100u64..60_000, 1u32..1_000_000), 1..60),
            budget in 0.1..200.0,
        ) {
            let all: Vec<_> =
                routes.iter().map(|&(ms, n)| Demand::of_route(Duration::from_millis(ms), n)).collect();
            let nodes: Vec<_> = all.iter().copied().map(unranked).collect();
            let shares: Vec<f64> = nodes.iter().map(|one| share(one, &nodes, budget).all).collect();
            prop_assert!((shares.iter().sum::<f64>() / budget - 1.0).abs() < 1e-6);
            for (one, share) in all.iter().zip(shares) {
                prop_assert!(share >= one.rate.min(FLOOR * budget / all.len() as f64) * 0.999);
            }
        }
    }
}

//! How often a route is polled, and why.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{
    budget::{Allowances, Demand, Rank},
    frequency::Frequency,
    learning::{Finds, Traits},
    schedule::Pace,
};
use crate::domain::{
    calendar::Day,
    message::{Message, msg},
    railway::route::Route,
};

/// Everything that sets the routes' paces.
#[derive(Clone, Copy)]
pub struct PacingRules<'a> {
    pub frequency: &'a Frequency,
    pub configured: Duration,
    pub allowances: Allowances,
    pub today: Day,
}

/// All that one route's pace depends on. A checkpoint has it in its field order: see `adapters/wire`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct WatchedRoute {
    pub route: Route,
    /// 0 if it is only a fallback.
    pub orders: u32,
    #[serde(skip)]
    pub finds: Finds,
    #[serde(skip)]
    pub fallback_orders: u32,
    #[serde(skip)]
    pub is_opening: bool,
}

impl WatchedRoute {
    pub fn new(route: Route, orders: u32) -> Self {
        Self { route, orders, finds: Finds::default(), fallback_orders: 0, is_opening: false }
    }
}

/// What a route asks of the budget, and what it gets.
#[derive(Debug, Clone, Copy)]
pub struct Pacing {
    pub rank: Rank,
    pub demand: Demand,
    pub pace: Pace,
}

impl PacingRules<'_> {
    pub fn pacing(&self, watched: &WatchedRoute) -> Pacing {
        let overridden = self.frequency.override_for(watched.route);
        let rank = match overridden {
            _ if watched.orders == 0 => Rank::Fallback,
            _ if watched.is_opening => Rank::Opening,
            Some(_) => Rank::Overridden,
            None => Rank::Ordinary,
        };
        let set = overridden.unwrap_or(self.frequency.default_period(self.configured));
        let demand = match (rank, self.allowances.forecast) {
            (Rank::Fallback, _) => Demand::of_route(set, watched.fallback_orders),
            // What a sale puts on offer has nothing to do with what comes back.
            (Rank::Opening, _) | (_, None) => Demand::of_route(set, watched.orders),
            (_, Some(forecast)) => {
                Demand::worth(set, forecast.worth_in_orders(self.traits(watched), &watched.finds))
            }
        };
        let rate = self.allowances.rate(rank, demand).max(1e-6);
        let allowed = if rate < demand.rate { Duration::from_secs_f64(rate.recip()) } else { set };
        Pacing { rank, demand, pace: Pace { set, allowed } }
    }

    pub fn traits(&self, watched: &WatchedRoute) -> Traits {
        Traits { orders: watched.orders, days_ahead: watched.route.date.0 - self.today.0 }
    }

    /// Why a route has its period.
    pub fn reason(&self, watched: &WatchedRoute) -> Message {
        let Pacing { rank, pace, .. } = self.pacing(watched);
        // An ordinary route may have earned its set period, while the others go short.
        let competes =
            pace.is_limited() || rank == Rank::Ordinary && self.allowances.is_short_for(rank);
        match (rank, self.allowances.forecast) {
            (Rank::Overridden, _) if !competes => msg::paced_by_override(),
            _ if !competes => msg::paced_as_set(),
            (Rank::Opening, _) => msg::paced_for_opening(),
            (Rank::Overridden, _) => msg::paced_short_of_override(),
            (Rank::Fallback, _) => msg::paced_as_fallback(),
            (Rank::Ordinary, None) => msg::paced_by_demand(watched.orders),
            (Rank::Ordinary, Some(forecast)) => msg::paced_by_finds(
                in_an_hour(forecast.rate(self.traits(watched), &watched.finds)),
                in_an_hour(forecast.per_route),
            ),
        }
    }
}

/// From a rate for each second. Only small figures keep a decimal.
fn in_an_hour(rate: f64) -> f64 {
    let times = rate * 3600.0;
    if times < 10.0 { (times * 10.0).round() / 10.0 } else { times.round() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::samples::{NOW, route};

    #[test]
    fn a_route_that_has_earned_its_set_period_still_says_that_the_budget_is_short() {
        let (frequency, set) = (Frequency::default(), Duration::from_secs(1));
        let demands = [10_000, 1, 1].map(|orders| Demand::of_route(set, orders)).to_vec();
        let busiest = WatchedRoute::new(route(), 10_000);
        for (budget, reason) in [(3.0, msg::paced_as_set()), (2.0, msg::paced_by_demand(10_000))] {
            let allowances = Allowances::solve(&[vec![], vec![], demands.clone(), vec![]], budget);
            let today = NOW.day();
            let rules = PacingRules { frequency: &frequency, configured: set, allowances, today };
            assert_eq!(rules.pacing(&busiest).pace.allowed, set);
            assert_eq!(rules.reason(&busiest), reason);
        }
    }
}

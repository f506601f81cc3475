//! An estimate of every route's pace, for a node that does not poll it.

use std::{sync::Arc, time::Duration};

use super::{
    budget::{Allowances, ByRank, Demand},
    frequency::Frequency,
    learning::Experience,
    pacing::{Pacing, PacingRules, WatchedRoute},
};
use crate::domain::{
    calendar::{SalesRules, Time},
    storage::Versioned,
};

/// The whole cluster's routes as their checkpoints have them. Those do not say which sales are opening.
pub struct Outlook {
    pub routes: Vec<WatchedRoute>,
    pub frequency: Arc<Versioned<Frequency>>,
    pub configured_period: Duration,
    pub budget: f64,
    pub learns: bool,
    pub sales: SalesRules,
    pub now: Time,
}

impl Outlook {
    pub fn is_on_sale(&self, watched: &WatchedRoute) -> bool {
        self.sales.check_on_sale(watched.route.date, self.now).is_ok()
    }

    /// The rules under which the routes that are on sale spend the budget.
    pub fn rules(&self) -> PacingRules<'_> {
        let mut rules = PacingRules {
            frequency: &self.frequency.value,
            configured: self.configured_period,
            allowances: Allowances::default(),
            today: self.now.day(),
        };
        let polled = || self.routes.iter().filter(|one| self.is_on_sale(one));
        let mut experience = Experience::default();
        for watched in polled().filter(|one| self.learns && one.orders > 0) {
            experience.add(rules.traits(watched), &watched.finds);
        }
        let forecast = experience.forecast();
        rules.allowances.forecast = forecast;

        let mut demands = ByRank::<Vec<Demand>>::default();
        for Pacing { rank, demand, .. } in polled().map(|one| rules.pacing(one)) {
            demands[rank as usize].push(demand);
        }
        rules.allowances = Allowances::solve(&demands, self.budget).with(forecast);
        rules
    }
}

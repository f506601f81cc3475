//! A `notify` order reports each plan once, for as long as it stays in sight.

use super::{HistoryEntry, Kind, Mode, Order, Refusal, State, refusal::Outcome};
use crate::domain::{message::msg, plan::Plan, railway::route::Route};

/// All that a `notify` order matches after the latest reply about `source`, which may be nothing.
#[derive(Debug, Clone, PartialEq)]
pub struct Sighting {
    pub source: Route,
    /// Best first.
    pub direct: Vec<Plan>,
    /// The longer rides and transfers that begin on that route.
    pub fallbacks: Vec<Plan>,
    /// If not, a fallback that is absent may still be there.
    pub sees_all_routes: bool,
}

impl Order {
    pub(super) fn sight(&mut self, sighting: Sighting) -> Outcome {
        if self.state != State::Watching || self.spec.asked.mode != Mode::Notify {
            return Err(Refusal::Conflict(self.state, msg::reports_no_seats()));
        }
        let Sighting { source, direct, fallbacks, sees_all_routes } = sighting;
        let offers = &mut self.progress.memory.reported;
        let plans = &mut self.progress.reported_plans;
        let key = |plan: &Plan| plan.0[0].offer.key;
        let new_direct = direct.iter().filter(|one| !offers.iter().any(|(_, k)| *k == key(one)));
        let new_fallbacks = fallbacks.iter().filter(|one| !plans.contains(&one.id(source)));
        let fresh: Vec<Plan> = new_direct.chain(new_fallbacks).cloned().collect();

        offers.retain(|(pair, key)| Route { pair: *pair, date: key.date } != source);
        offers.extend(direct.iter().map(|one| (source.pair, key(one))));
        offers.sort();
        plans.retain(|id| id.source != source || !sees_all_routes);
        plans.extend(fallbacks.iter().map(|one| one.id(source)));
        plans.sort();
        plans.dedup();

        let Some(best) = fresh.first() else { return Ok(Vec::new()) };
        let detail = match fresh.len() {
            1 => best.offers(),
            all => msg::and_more(best.offers(), all - 1),
        };
        Ok(vec![HistoryEntry { plans: fresh, ..HistoryEntry::new(Kind::SeatsFound, detail) }])
    }
}

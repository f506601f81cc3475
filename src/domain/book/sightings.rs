//! What one poll has to tell the `notify` orders of its route.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Book, Poll, RouteOrders, Win, interner::Slot, matching::Group};
use crate::domain::{
    order::{
        Sighting,
        want::{OrderId, Terms},
    },
    plan::{HoldLimit, Pick, Plan, PlanKind, Scene, Search, Section, Sight},
    railway::{route::Route, seats::Offer},
};

/// Of each kind, from one route. Trains can be paired in very many ways.
const MAX_FALLBACKS: usize = 20;

impl Book {
    /// The orders whose matches differ from those that they last reported.
    pub(super) fn sightings(
        &self,
        poll: &Poll,
        waiting: &RouteOrders,
        sight: &Sight,
        polled: &Scene,
        groups: &[Group],
    ) -> Vec<(OrderId, Win)> {
        let mut matches: BTreeMap<OrderId, Vec<usize>> =
            waiting.reporters.iter().map(|&id| (id, Vec::new())).collect();
        for group in groups {
            for order in group.orders {
                matches.entry(self.entries[*order].id).or_default().push(group.offer);
            }
        }
        let mut by_terms: BTreeMap<Slot, Option<Sighting>> = BTreeMap::new();
        let news = |(id, offers): (OrderId, Vec<usize>)| {
            let slot = self.entries[id].terms;
            let sighting = match self.terms[slot].journey {
                None => self.direct_news(id, poll, polled, offers),
                Some(_) => {
                    by_terms.entry(slot).or_insert_with(|| self.plan_news(id, poll, sight)).clone()
                }
            };
            Some((id, Win::Sighting(sighting?)))
        };
        matches.into_iter().filter_map(news).collect()
    }

    /// `offers` are places in the polled scene.
    fn direct_news(
        &self,
        id: OrderId,
        poll: &Poll,
        polled: &Scene,
        offers: Vec<usize>,
    ) -> Option<Sighting> {
        let entry = &self.entries[id];
        let terms = &self.terms[entry.terms];
        let source = poll.asked_route();
        let offers = offers.into_iter().map(|at| &polled.on_sale[at].offer);
        if has_reported(terms, source, offers.clone().map(|offer| &**offer)) {
            return None;
        }
        let best_first =
            offers.sorted_by_key(|offer| terms.preference(&entry.trains, offer.key, offer.depart));
        let picks = best_first.map(|offer| Pick {
            offer: offer.clone(),
            seats: terms.party,
            section: Section::Whole,
            longer: None,
        });
        let direct = picks.map(|pick| Plan([pick].into())).collect();
        Some(Sighting { source, direct, fallbacks: Vec::new(), sees_all_routes: true })
    }

    /// A plan is reported by the polls of the route that its first ticket is on, and by no other.
    fn plan_news(&self, id: OrderId, poll: &Poll, sight: &Sight) -> Option<Sighting> {
        let criteria = self.criteria(id, poll.stations, poll.now);
        let search = Search::new(criteria, sight, HoldLimit::NONE);
        let source = poll.asked_route();
        let begins_here =
            |plan: &Plan| sight.find(&plan.0[0].offer.key).is_some_and(|at| at.0 == poll.route);
        let plans = |kind| search.all(kind).into_iter().filter(begins_here);
        let direct: Vec<Plan> = plans(PlanKind::Direct).collect();
        let fallbacks = [PlanKind::LongerRide, PlanKind::Transfer].map(plans);
        let fallbacks: Vec<Plan> =
            fallbacks.into_iter().flat_map(|all| all.take(MAX_FALLBACKS)).collect();
        let sees_all_routes = search.sees_all();

        let reported = &criteria.terms.journey().reported;
        let reported = reported.iter().filter(|plan| plan.source == source).collect_vec();
        let is_same =
            has_reported(criteria.terms, source, direct.iter().map(|one| &*one.0[0].offer))
                && fallbacks.iter().all(|plan| reported.contains(&&plan.id(source)))
                && (reported.len() <= fallbacks.len() || !sees_all_routes);
        (!is_same).then_some(Sighting { source, direct, fallbacks, sees_all_routes })
    }
}

/// Whether these are just the direct offers that it last reported from `source`.
fn has_reported<'a>(
    terms: &Terms,
    source: Route,
    offers: impl Iterator<Item = &'a Offer> + Clone,
) -> bool {
    let reported = terms.memory.reported.iter();
    let mut before = reported.filter(|(pair, key)| (*pair, key.date) == (source.pair, source.date));
    before.clone().count() == offers.clone().count()
        && before.all(|(_, key)| offers.clone().any(|offer| offer.key == *key))
}

//! A home shard picks the choices for its orders' entries in the railway's waitlist.

use super::Shard;
use crate::domain::{
    calendar::Time,
    order::{Event, want::OrderId},
    plan::choices,
    railway::route::Route,
    storage::Change,
};

/// An order waits for a poll of each of its routes, but only for this many tries: about 15 s.
const TRIES_FOR_ALL_ROUTES: u32 = 6;

impl Shard {
    /// The claim of an entry, if the order wants one and can have it now. Routes of which no fresh
    /// poll is at hand are added to `unseen`.
    pub(super) fn join(
        &mut self,
        id: OrderId,
        now: Time,
        unseen: &mut Vec<Route>,
    ) -> Option<Change> {
        let book = self.book.as_ref()?;
        let criteria = book.criteria(id, &self.view.stations, now);
        let terms = criteria.terms;
        let joining = terms.joining.filter(|joining| joining.from <= now)?;
        let able = self
            .suppliers_for(book.buyer(id), terms, now)
            .filter(|(one, limit)| one.abilities.waitlist && terms.party <= limit.passengers);
        let (supplier, limit) = able.cycle().nth(joining.turn.into())?;

        let routes = criteria.direct_routes();
        let mut polls = Vec::new();
        for &route in &routes {
            match self.last_poll(route, now).filter(|seen| seen.is_fresh(now)) {
                Some(seen) => polls.push((route, seen.snapshot)),
                None => unseen.push(route),
            }
        }
        if polls.len() < routes.len() && book.surveys.retries(id) < TRIES_FOR_ALL_ROUTES {
            return None;
        }
        let choices = choices::best(&criteria, &polls, supplier.abilities.waitlist_choices);
        let cost =
            choices::most_for_one(&choices, terms.max_fare).map(|one| one.times(terms.party));
        let is_affordable =
            limit.room.is_none_or(|room| cost.is_some_and(|cost| u64::from(cost.0) <= room));
        if choices.is_empty() || !is_affordable {
            return None;
        }
        let name = supplier.name().to_owned();
        let attempt = self.hold_ids.attempt(&name, limit, now);
        Some(Change { order: id, event: Event::Join { choices, attempt }, fence: self.fence() })
    }
}

//! What a poll teaches: whether seats have come back that some order wants.

use super::Book;
use crate::domain::{
    calendar::Time,
    railway::{
        route::Route,
        seats::{Offer, Snapshot},
        stations::Stations,
    },
};

impl Book {
    /// The wanted offers with more seats than before. Seats that only stay on show do not count, so
    /// a route gains nothing from those that no supplier can buy.
    pub fn count_returns(
        &self,
        route: Route,
        before: &Snapshot,
        after: &Snapshot,
        table: &Stations,
    ) -> usize {
        let Some(waiting) = self.routes.get(&route) else { return 0 };
        let is_wanted = |offer: &Offer| {
            let groups = waiting.groups(offer.key.train, &self.entries);
            groups.map(|(slot, _)| &self.terms[slot]).any(|terms| match terms.journey {
                None => terms.judge(offer, offer.count.into(), table, Time::NEVER).is_ok(),
                Some(_) => terms.judge_as_part(offer, table).is_ok(),
            })
        };
        let rows = after.rows.iter().enumerate();
        let changed = rows.filter(|(place, row)| before.rows.get(*place) != Some(row));
        changed
            .flat_map(|(_, row)| row.on_sale(route.date))
            .filter(|offer| waiting.classes[offer.key.class as usize] > 0)
            .filter(|offer| before.count(&offer.key) < Some(offer.count) && is_wanted(offer))
            .count()
    }
}

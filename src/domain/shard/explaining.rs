//! A shard's part of the answer to "why have I no ticket?".

use super::{Shard, polling::pacing_rules};
use crate::domain::{
    book::explain::{Findings, Question, Why, verdicts},
    calendar::{Time, millis},
    railway::{route::Route, seats::Snapshot},
};

impl Shard {
    /// `None` while the book is loading.
    pub fn explain(&self, question: &Question, now: Time) -> Option<Findings> {
        let Question { order, want, route } = question;
        let snapshot = self.all_rows_of(*route);
        let book = self.book.as_ref()?;
        let Some(watch) = self.watchlist.get(*route) else { return Some(Findings::default()) };
        let table = &self.view.stations;
        let mut trains = match watch.seen {
            Some(_) => verdicts(want, *route, &snapshot, table, self.setup.rules.stop_sale, now),
            None => Vec::new(),
        };
        for verdict in &mut trains {
            let Some(offer) = &verdict.offer else { continue };
            verdict.ahead = Some(book.ahead(*route, offer, *order, want.terms.priority, table));
            if verdict.reason == Why::Matches && book.backing_off(&offer.key, offer.count, now) {
                verdict.reason = Why::BackingOff;
            }
        }
        let reason = pacing_rules(&self.view, &self.setup, now).reason(&watch.watched(now));
        Some(Findings {
            observed_at: watch.seen.as_ref().map(|seen| seen.observed_at),
            period_ms: Some(millis(watch.pace.allowed) as u64),
            period_reason: Some(reason.to_string()),
            period_message: Some(reason),
            failed_polls: watch.failures.as_ref().map_or(0, |(count, _)| *count),
            last_error: watch.failures.as_ref().map(|(_, cause)| cause.to_string()),
            last_error_message: watch.failures.as_ref().map(|(_, cause)| cause.clone()),
            trains,
        })
    }

    /// From the route's own last poll, and from those of station pairs that are polled apart.
    fn all_rows_of(&self, route: Route) -> Snapshot {
        let watches = self.watchlist.iter().filter(|(_, watch)| watch.route == route);
        let rows = watches.flat_map(|(asked, watch)| {
            let rows = watch.seen.iter().flat_map(|seen| &seen.snapshot.rows);
            rows.filter(move |row| asked == route || asked.pair == row.stations).cloned()
        });
        Snapshot { digest: 0, rows: rows.collect() }
    }
}

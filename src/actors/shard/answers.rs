//! A shard's part of the answer to "why have I no ticket?".

use super::Shard;
use crate::{
    adapters::clock,
    domain::{
        calendar::millis,
        explain::{Findings, Question, Why, verdicts},
        seats::Snapshot,
    },
};

impl Shard {
    /// `None` while the book is loading.
    pub(super) fn answer(
        &mut self,
        Question { order, want, route }: &Question,
    ) -> Option<Findings> {
        let (now, table, work) = (clock::now(), self.hub.stations(), &mut self.work);
        let book = work.book.as_mut()?;
        let Some(watch) = work.watchlist.get(*route) else { return Some(Findings::default()) };
        let watches = work.watchlist.iter().filter(|(_, watch)| watch.route == *route);
        let rows = watches.flat_map(|(asked, watch)| {
            let rows = watch.seen.iter().flat_map(|seen| &seen.snapshot.rows);
            rows.filter(move |row| asked == *route || asked.pair == row.stations).cloned()
        });
        let snapshot = Snapshot { digest: 0, rows: rows.collect() };
        let seen = watch
            .seen
            .as_ref()
            .map(|_| verdicts(want, *route, &snapshot, &table, self.hub.rules.stop_sale, now));
        let mut trains = seen.unwrap_or_default();
        for verdict in &mut trains {
            let Some(offer) = &verdict.offer else { continue };
            verdict.ahead = Some(book.ahead(*route, offer, *order, want.terms.priority, &table));
            if verdict.reason == Why::Matches && book.backing_off(&offer.key, offer.count, now) {
                verdict.reason = Why::BackingOff;
            }
        }
        Some(Findings {
            observed_at: watch.seen.as_ref().map(|seen| seen.observed_at),
            period_ms: Some(millis(watch.pace.allowed) as u64),
            failed_polls: watch.failures.as_ref().map_or(0, |(count, _)| *count),
            last_error: watch.failures.as_ref().map(|(_, cause)| cause.clone()),
            trains,
        })
    }
}

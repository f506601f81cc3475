//! What an order that ends without a ticket keeps of the seats that were seen.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Context, Missed, Mode, Order, want::Mismatch};
use crate::domain::{calendar::Time, polling::observation::Glimpse, railway::seats::Offer};

const MAX_KEPT: usize = 8;

impl Order {
    /// Those that came nearest to fitting are first. `since` is when it was placed.
    pub fn keep_missed_seats(&mut self, since: Time, context: &Context) {
        let is_missing_out = !self.has_tickets() && self.spec.asked.mode != Mode::Notify;
        let Some(polls) = context.last_polls.as_ref().filter(|_| is_missing_out) else { return };
        let want = self.want();
        let seen = want.itinerary.routes().filter_map(|one| Some((one, polls.last_poll(one)?)));
        let seen = seen.filter(|(_, observation)| observation.at >= since).collect_vec();
        let judge = |offer: &Offer| {
            let is_listed = want.trains.is_empty() || want.trains.contains(&offer.key.train);
            let verdict =
                want.terms.judge(offer, offer.count.into(), &context.stations, Time::NEVER);
            [verdict.err(), (!is_listed).then_some(Mismatch::Train)].into_iter().flatten().min()
        };
        let missed = |Glimpse { offer, at }| Missed {
            mismatch: judge(&offer),
            offer: offer.key,
            depart: offer.depart,
            count: offer.count,
            fare_fen: offer.fare,
            at,
        };
        let glimpses =
            seen.iter().flat_map(|(route, observation)| observation.glimpses(route.date));
        let nearness = |one: &Missed| (one.mismatch.map(Reverse), Reverse(one.at));
        let all = glimpses.filter(|one| one.at >= since).map(missed).sorted_by_key(nearness);
        let kept = all.unique_by(|one| one.offer).take(MAX_KEPT).collect();
        self.progress.missed = (!seen.is_empty()).then_some(kept);
    }
}

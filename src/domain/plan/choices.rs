//! The offers for which an order queues in the railway's waitlist.

use std::{sync::Arc, time::Duration};

use itertools::Itertools;

use super::Criteria;
use crate::domain::{
    calendar::Time,
    message::{Arg, msg},
    railway::{
        route::Route,
        seats::{Fen, Offer, Snapshot, TrainStatus},
    },
};

/// The railway's limits on one entry.
const MAX_DATES: usize = 3;
const CLOSES_BEFORE_DEPARTURE: Duration = Duration::from_secs(20 * 60);

/// The direct offers that are sold out and open to the waitlist, best first. There are none while
/// another offer could be held at once, since an entry is prepaid.
pub fn best(criteria: &Criteria, polls: &[(Route, Arc<Snapshot>)], most: u8) -> Vec<Offer> {
    let Criteria { terms, trains, now, .. } = *criteria;
    let mut open = Vec::new();
    for (route, snapshot) in polls {
        for row in &snapshot.rows {
            let is_selling = matches!(row.status, TrainStatus::OnSale | TrainStatus::SoldOut)
                && now + CLOSES_BEFORE_DEPARTURE < row.departs(route.date)
                && (trains.is_empty() || trains.contains(&row.train));
            let wanted = terms.classes.iter().filter(|_| is_selling);
            for seats in wanted.filter_map(|class| row.seats_of(*class)) {
                let offer = Offer::new(route.date, row, seats);
                if !criteria.would_wait_for(&offer) {
                    continue;
                }
                if seats.count >= terms.party && !terms.shuns(&offer, now) {
                    return Vec::new();
                }
                open.extend(
                    (seats.count == 0 && row.waitlists.contains(seats.class)).then_some(offer),
                );
            }
        }
    }
    open.sort_by_cached_key(|offer| terms.preference(trains, offer.key, offer.depart));
    open.dedup_by_key(|offer| offer.key);
    let dates = open.iter().map(|offer| offer.key.date).unique().take(MAX_DATES).collect_vec();
    open.into_iter().filter(|offer| dates.contains(&offer.key.date)).take(most.into()).collect()
}

/// When the railway stops filling the last of them. `None` if there are none.
pub fn closes(choices: &[Offer]) -> Option<Time> {
    let departures = choices.iter().map(|offer| offer.key.date.at(offer.depart.0));
    departures.max().map(|last| last.before(CLOSES_BEFORE_DEPARTURE))
}

/// The most that one passenger's ticket costs: the dearest fare, or the cap where one is unknown.
/// A sleeper's fare is that of its upper berth, so a third is allowed on top for a lower one.
pub fn most_for_one(choices: &[Offer], cap: Option<Fen>) -> Option<Fen> {
    let most = |offer: &Offer| {
        let premium = |fare: Fen| if offer.key.class.berths().is_empty() { 0 } else { fare.0 / 3 };
        offer.fare.map(|fare| fare + Fen(premium(fare))).into_iter().chain(cap).min()
    };
    let fares: Option<Vec<Fen>> = choices.iter().map(most).collect();
    fares?.into_iter().max()
}

pub fn named(choices: &[Offer]) -> Arg {
    match choices {
        [] => Arg::word("none"),
        [only] => only.key.into(),
        [best, others @ ..] => msg::and_more(best.key, others.len()).into(),
    }
}

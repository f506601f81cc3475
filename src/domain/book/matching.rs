//! Hands the seats of one poll to the orders that come first.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, BinaryHeap},
    time::Duration,
};

use super::{Book, RouteOrders, queue::Posting};
use crate::domain::{
    calendar::Time,
    order::want::{Mismatch, OrderId, Terms},
    railway::{
        route::{Pair, Route},
        seats::{Offer, Snapshot, TrainStatus},
        stations::Stations,
    },
};

/// One poll tells at most this many `notify` orders; the next poll tells the rest.
const MAX_SIGHTINGS: usize = 2_000;

pub struct Poll<'a> {
    pub route: Route,
    /// What the railway was asked: the route's cities, or a station pair polled on its own.
    pub asked: Pair,
    pub snapshot: &'a Snapshot,
    pub stations: &'a Stations,
    /// When the railway made its reply. Holds that were answered since may not show in it.
    pub observed_at: Time,
    pub now: Time,
    pub stop_sale: Duration,
    /// False while booking is paused or no supplier can be reached.
    pub can_book: bool,
}

impl Poll<'_> {
    fn asked_route(&self) -> Route {
        Route { pair: self.asked, date: self.route.date }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    BuyAndReport,
    BuyMore,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Win {
    Claim(Offer),
    /// Everything on this route that a `notify` order now matches, which may be nothing.
    Sighting(Route, Vec<Offer>),
}

/// Orders with equal terms that all accept one offer, oldest first.
struct Group<'a> {
    offer: usize,
    terms: &'a Terms,
    orders: &'a [Posting],
}

impl Book {
    /// The winners are set aside until `written` is called for each.
    pub fn allot(&mut self, poll: &Poll) -> Vec<(OrderId, Win)> {
        self.ledger.observe(poll.asked_route(), poll.snapshot, poll.observed_at, poll.now);
        self.match_offers(poll, Purpose::BuyAndReport)
    }

    /// Whether it shows a seat of a class that someone on this route asks for.
    pub fn wants_seats_in(&self, route: Route, snapshot: &Snapshot) -> bool {
        let Some(waiting) = self.routes.get(&route) else { return false };
        let mut seats = snapshot.rows.iter().flat_map(|row| &row.seats);
        seats.any(|seats| seats.count > 0 && waiting.classes[seats.class as usize] > 0)
    }

    /// The polls to give to `allot_again`, because holds that succeeded have made room for more.
    pub fn take_widened(&mut self) -> BTreeSet<Route> {
        std::mem::take(&mut self.ledger.widened)
    }

    /// Like `allot`, for a poll that it has already had.
    pub fn allot_again(&mut self, poll: &Poll) -> Vec<(OrderId, Win)> {
        self.match_offers(poll, Purpose::BuyMore)
    }

    fn match_offers(&mut self, poll: &Poll, purpose: Purpose) -> Vec<(OrderId, Win)> {
        let Some(waiting) = self.routes.get_mut(&poll.route) else { return Vec::new() };
        if waiting.barren == Some(poll.snapshot.digest) {
            return Vec::new();
        }
        let offers = wanted_offers(waiting, poll);
        offers.iter().for_each(|offer| waiting.sort(offer.key.train));

        let waiting = &self.routes[&poll.route];
        let mut buying = Vec::new();
        let mut watching = Vec::new();
        let mut may_fit_later = false;
        for (index, offer) in offers.iter().enumerate() {
            for (slot, orders) in waiting.groups(offer.key.train) {
                let terms = &self.terms[slot];
                let groups = if terms.notify { &mut watching } else { &mut buying };
                match terms.judge(offer, offer.count.into(), poll.stations, poll.now) {
                    Ok(()) => groups.push(Group { offer: index, terms, orders }),
                    Err(why) => may_fit_later |= why == Mismatch::BackingOff,
                }
            }
        }
        let mut wins = match purpose {
            Purpose::BuyAndReport => self.sightings(poll, waiting, &offers, &watching),
            Purpose::BuyMore => Vec::new(),
        };
        let all_done = purpose == Purpose::BuyAndReport && wins.is_empty();
        let barren = all_done && buying.is_empty() && !may_fit_later;
        wins.retain(|(id, _)| !self.ledger.is_writing(*id));
        wins.truncate(MAX_SIGHTINGS);
        if poll.can_book && !buying.is_empty() {
            wins.extend(self.claims(poll, &offers, buying));
        }

        for (id, win) in &wins {
            let party = self.terms[self.entries[id].terms].party;
            let ask = if let Win::Claim(offer) = win { Some((offer.key, party)) } else { None };
            self.ledger.begin_writing(*id, ask);
            if let Win::Claim(offer) = win {
                self.ledger.open_window(offer, poll.asked_route(), poll.now);
            }
        }
        if let Some(waiting) = self.routes.get_mut(&poll.route) {
            waiting.barren = barren.then_some(poll.snapshot.digest);
        }
        wins
    }

    /// Merges the groups by priority and age. Each order looked at wins a seat or has just won one.
    fn claims(&self, poll: &Poll, offers: &[Offer], mut groups: Vec<Group>) -> Vec<(OrderId, Win)> {
        let mut free = self.ledger.free_seats(offers, poll.observed_at, poll.now);
        let head = |index: usize, group: &Group| {
            Some((group.terms.priority, Reverse(group.orders.first()?.id()), index))
        };
        let mut heads: BinaryHeap<_> =
            groups.iter().enumerate().filter_map(|(index, group)| head(index, group)).collect();

        let mut wins: Vec<(OrderId, Win)> = Vec::new();
        while let Some((_, Reverse(id), index)) = heads.pop() {
            let group = &mut groups[index];
            if free[group.offer] < group.terms.party.into() {
                continue;
            }
            group.orders = &group.orders[1..];
            heads.extend(head(index, group));
            // An order heads all of its groups in a row, so only the last winner can repeat.
            if self.ledger.is_writing(id) || wins.last().is_some_and(|(last, _)| *last == id) {
                continue;
            }
            let trains = &self.entries[&id].trains;
            let best = (0..offers.len())
                .filter(|&at| {
                    group.terms.judge(&offers[at], free[at], poll.stations, poll.now).is_ok()
                })
                .filter_map(|at| Some((group.terms.preference(trains, &offers[at])?, at)))
                .min();
            if let Some((_, at)) = best {
                free[at] -= u32::from(group.terms.party);
                wins.push((id, Win::Claim(offers[at].clone())));
            }
        }
        wins
    }

    /// The `notify` orders whose matches differ from those that they last reported.
    fn sightings(
        &self,
        poll: &Poll,
        waiting: &RouteOrders,
        offers: &[Offer],
        groups: &[Group],
    ) -> Vec<(OrderId, Win)> {
        let mut matches: BTreeMap<OrderId, Vec<&Offer>> =
            waiting.reporters.iter().map(|&id| (id, Vec::new())).collect();
        for group in groups {
            for posting in group.orders {
                matches.entry(posting.id()).or_default().push(&offers[group.offer]);
            }
        }
        let source = poll.asked_route();
        let news = |(id, mut found): (OrderId, Vec<&Offer>)| {
            let entry = &self.entries[&id];
            let terms = &self.terms[entry.terms];
            let reported = terms.memory.reported.iter();
            let before =
                reported.filter(|(pair, key)| (*pair, key.date) == (source.pair, source.date));
            let same = before.clone().count() == found.len()
                && before.into_iter().all(|(_, key)| found.iter().any(|offer| offer.key == *key));
            found.sort_by_key(|offer| terms.preference(&entry.trains, offer));
            (!same).then(|| (id, Win::Sighting(source, found.into_iter().cloned().collect())))
        };
        matches.into_iter().filter_map(news).collect()
    }
}

/// The offers on sale in a class that someone on this route lists.
fn wanted_offers(waiting: &RouteOrders, poll: &Poll) -> Vec<Offer> {
    let date = poll.route.date;
    let mut offers: Vec<Offer> = Vec::new();
    for row in &poll.snapshot.rows {
        let open = row.status == TrainStatus::OnSale
            && poll.now + poll.stop_sale < row.departs(date)
            && (poll.asked == poll.route.pair || poll.asked == row.stations);
        for seats in row.seats.iter().filter(|seats| open && seats.count > 0) {
            if waiting.classes[seats.class as usize] > 0 {
                offers.push(Offer::new(date, row, *seats));
            }
        }
    }
    // A row that the railway repeats does not double its seats.
    offers.sort_by_key(|offer| offer.key);
    offers.dedup_by_key(|offer| offer.key);
    offers
}

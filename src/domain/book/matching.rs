//! Hands the seats of one poll to the orders that come first.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, BinaryHeap},
    sync::Arc,
    time::Duration,
};

use super::{Book, RouteOrders, entries::Handle, interner::Slot};
use crate::domain::{
    calendar::Time,
    order::{
        Buyer, Sighting, Split,
        want::{Mismatch, OrderId, Terms},
    },
    plan::{HoldLimit, Pick, Plan, Scene, Search, Section, Sight},
    polling::observation::Observation,
    railway::{
        route::{Pair, Route},
        seats::{Fen, Offer, Row, Snapshot},
        stations::Stations,
    },
};

/// One poll tells at most this many `notify` orders; the next poll tells the rest.
const MAX_SIGHTINGS: usize = 2_000;

pub struct Poll<'a> {
    pub route: Route,
    /// What the railway was asked: the route's cities, or a station pair polled on its own.
    pub asked: Pair,
    pub snapshot: &'a Arc<Snapshot>,
    pub stations: &'a Stations,
    /// When the railway made its reply. Holds that were answered since may not show in it.
    pub observed_at: Time,
    pub now: Time,
    pub stop_sale: Duration,
    /// The widest of any supplier. `None` while booking is paused or no supplier can be reached.
    pub hold_limit: Option<HoldLimit>,
    /// What one order's own suppliers and its distributor's rules leave of that, if anything.
    pub narrowed: &'a dyn Fn(Buyer, &Terms, HoldLimit) -> Option<HoldLimit>,
    /// The last poll of any other route, in this shard or another.
    pub last_poll: &'a dyn Fn(Route) -> Option<Observation>,
}

impl Poll<'_> {
    pub(super) fn asked_route(&self) -> Route {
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
    Claim(Plan),
    Sighting(Sighting),
}

/// Orders with equal terms that could all use one offer, oldest first.
pub(super) struct Group<'a> {
    /// Its place in the polled scene.
    pub offer: usize,
    pub slot: Slot,
    pub terms: &'a Terms,
    pub orders: &'a [Handle],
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

    /// The routes that matching has looked for, and found no fresh poll of.
    pub fn take_unseen(&mut self) -> BTreeSet<Route> {
        std::mem::take(&mut self.unseen)
    }

    /// Like `allot`, for a poll that it has already had.
    pub fn allot_again(&mut self, poll: &Poll) -> Vec<(OrderId, Win)> {
        self.match_offers(poll, Purpose::BuyMore)
    }

    fn match_offers(&mut self, poll: &Poll, purpose: Purpose) -> Vec<(OrderId, Win)> {
        let Some(waiting) = self.routes.get(&poll.route) else { return Vec::new() };
        if waiting.barren == Some(poll.snapshot.digest) {
            return Vec::new();
        }
        let is_of_interest =
            !waiting.reporters.is_empty() || self.wants_seats_in(poll.route, poll.snapshot);
        let Matched { wins, is_barren, windows, unseen } = if is_of_interest {
            self.find_wins(poll, purpose)
        } else {
            Matched { is_barren: true, ..Matched::default() }
        };

        for (id, win) in &wins {
            let asks = if let Win::Claim(plan) = win { plan.asks().collect() } else { Vec::new() };
            self.ledger.begin_writing(*id, asks);
        }
        for (offer, asked) in windows {
            self.ledger.open_window(&offer, asked, poll.now);
        }
        self.unseen.extend(unseen);
        if let Some(waiting) = self.routes.get_mut(&poll.route) {
            waiting.barren = is_barren.then_some(poll.snapshot.digest);
        }
        wins
    }

    fn find_wins(&self, poll: &Poll, purpose: Purpose) -> Matched {
        let sight = Sight::new(|route| Some(self.scene(route, (poll.last_poll)(route)?, poll)));
        let polled = sight.show(self.polled_scene(poll));
        let waiting = &self.routes[&poll.route];
        let Takers { buying, watching, may_fit_later } = self.takers(poll, waiting, &polled);

        let mut wins = match purpose {
            Purpose::BuyAndReport => self.sightings(poll, waiting, &sight, &polled, &watching),
            Purpose::BuyMore => Vec::new(),
        };
        let all_done = purpose == Purpose::BuyAndReport && wins.is_empty();
        let is_barren = all_done && buying.is_empty() && !may_fit_later;
        wins.retain(|(id, _)| !self.ledger.is_writing(*id));
        wins.truncate(MAX_SIGHTINGS);

        let mut windows = Vec::new();
        if let Some(limit) = poll.hold_limit {
            for (id, plan) in self.claims(poll, &sight, &polled, buying, limit) {
                let polled_as = |pick: &Pick| match sight.find(&pick.offer.key)?.0 {
                    route if route == poll.route => Some((pick.offer.clone(), poll.asked_route())),
                    route => self.routes.contains_key(&route).then(|| (pick.offer.clone(), route)),
                };
                windows.extend(plan.0.iter().filter_map(polled_as));
                wins.push((id, Win::Claim(plan)));
            }
        }
        Matched { wins, is_barren, windows, unseen: sight.unseen() }
    }

    fn polled_scene(&self, poll: &Poll) -> Scene {
        let counts = |row: &Row| poll.asked == poll.route.pair || poll.asked == row.stations;
        let scene =
            Scene::new(poll.route, poll.snapshot.clone(), poll.now + poll.stop_sale, counts);
        self.set_free_seats(&scene, poll.observed_at, poll.now);
        scene
    }

    /// Of another route, only the seats that its own queue left over are free.
    fn scene(&self, route: Route, seen: Observation, poll: &Poll) -> Scene {
        let scene = seen.scene(route, poll.stop_sale, poll.now);
        self.set_free_seats(&scene, seen.at, poll.now);
        scene
    }

    fn set_free_seats(&self, scene: &Scene, observed_at: Time, now: Time) {
        if scene.on_sale.is_empty() {
            return;
        }
        let free = self.ledger.free_seats(observed_at, now);
        for one in &scene.on_sale {
            let Offer { key, count, .. } = *one.offer;
            let taken_elsewhere = u32::from(count) - one.free.get();
            one.free.set(free(key, count).saturating_sub(taken_elsewhere));
        }
    }

    fn takers<'a>(&'a self, poll: &Poll, waiting: &'a RouteOrders, polled: &Scene) -> Takers<'a> {
        let mut takers = Takers::default();
        for (index, one) in polled.on_sale.iter().enumerate() {
            let offer = &*one.offer;
            if waiting.classes[offer.key.class as usize] == 0 {
                continue;
            }
            for (slot, orders) in waiting.groups(offer.key.train, &self.entries) {
                let terms = &self.terms[slot];
                let verdict = match terms.journey {
                    None => terms.judge(offer, offer.count.into(), poll.stations, poll.now),
                    Some(_) => terms.judge_as_part(offer, poll.stations),
                };
                match verdict {
                    Ok(()) => {
                        let groups =
                            if terms.notify { &mut takers.watching } else { &mut takers.buying };
                        groups.push(Group { offer: index, slot, terms, orders });
                        // Its other routes can change while this one does not.
                        takers.may_fit_later |= terms.journey.is_some();
                    }
                    Err(why) => takers.may_fit_later |= why == Mismatch::BackingOff,
                }
            }
        }
        takers
    }

    /// Merges the groups by priority and age. Each order looked at wins a plan or has just won one,
    /// is held back by its distributor's rules, or else shows that no order with its terms can win.
    fn claims(
        &self,
        poll: &Poll,
        sight: &Sight,
        polled: &Scene,
        mut groups: Vec<Group>,
        limit: HoldLimit,
    ) -> Vec<(OrderId, Plan)> {
        let head = |index: usize, group: &Group| {
            Some((group.terms.priority, Reverse(self.entries[*group.orders.first()?].id), index))
        };
        let mut heads: BinaryHeap<_> =
            groups.iter().enumerate().filter_map(|(index, group)| head(index, group)).collect();

        let mut wins = Vec::new();
        let mut winners = BTreeSet::new();
        let mut without_plan = BTreeSet::new();
        // The same, under a distributor's own limit. Those behind may have more to spend.
        let mut without_means = BTreeSet::new();
        while let Some((priority, Reverse(id), index)) = heads.pop() {
            let group = &mut groups[index];
            let is_plain = group.terms.journey.is_none();
            let needed = if is_plain { group.terms.party } else { 1 };
            let has_seats = polled.on_sale[group.offer].free.get() >= needed.into();
            if !has_seats || without_plan.contains(&group.slot) {
                continue;
            }
            let limit_of = |id: OrderId, fare: Option<Fen>| {
                if self.ledger.is_writing(id) || winners.contains(&id) {
                    return None;
                }
                let entry = &self.entries[id];
                let own = (poll.narrowed)(entry.buyer, &self.terms[entry.terms], limit)?;
                own.room
                    .is_none_or(|room| room >= fare.map_or(1, |fare| fare.0.into()))
                    .then_some(own)
            };
            if let Some(own_limit) = limit_of(id, polled.on_sale[group.offer].offer.fare)
                && !without_means.contains(&(group.slot, own_limit))
            {
                let is_its_turn = |pick: &Pick| match sight.find(&pick.offer.key) {
                    Some((route, free)) if route != poll.route => {
                        let may_buy = |other| limit_of(other, pick.offer.fare).is_some();
                        let ahead =
                            self.waiting_ahead(route, &pick.offer, id, priority, poll.stations);
                        leaves(free, ahead.filter(|(other, _)| may_buy(*other)), pick.seats)
                    }
                    _ => true,
                };
                let criteria = self.criteria(id, poll.stations, poll.now);
                match Search::new(criteria, sight, own_limit).best(is_its_turn) {
                    Some(plan) => {
                        sight.take_seats(&plan);
                        winners.insert(id);
                        wins.push((id, plan));
                    }
                    None if own_limit != limit => {
                        without_means.extend((!is_plain).then_some((group.slot, own_limit)));
                    }
                    None => {
                        without_plan.extend((!is_plain).then_some(group.slot));
                        continue;
                    }
                }
            }
            group.orders = &group.orders[1..];
            heads.extend(head(index, group));
        }
        wins
    }
}

#[derive(Default)]
struct Matched {
    wins: Vec<(OrderId, Win)>,
    /// The same snapshot again can give nothing to anybody.
    is_barren: bool,
    /// The claimed offers that this shard polls, with what the railway was asked.
    windows: Vec<(Arc<Offer>, Route)>,
    unseen: Vec<Route>,
}

#[derive(Default)]
struct Takers<'a> {
    buying: Vec<Group<'a>>,
    watching: Vec<Group<'a>>,
    may_fit_later: bool,
}

/// Whether `seats` are left of `free`, once the orders ahead have what fits of theirs.
fn leaves<'a>(
    mut free: u32,
    mut ahead: impl Iterator<Item = (OrderId, &'a Terms)>,
    seats: u8,
) -> bool {
    let is_enough = |free: u32| free >= seats.into();
    is_enough(free)
        && ahead.all(|(_, terms)| {
            free = match terms.journey().split {
                Split::OneByOne => free.saturating_sub(terms.seats_missing(Section::Whole).into()),
                _ => free.checked_sub(terms.least_seats().into()).unwrap_or(free),
            };
            is_enough(free)
        })
}

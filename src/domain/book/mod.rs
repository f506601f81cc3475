//! One shard's order book: its watching orders, queued by the offers that they accept.

mod entries;
pub mod explain;
mod interner;
mod ledger;
mod matching;
#[cfg(test)]
mod plan_tests;
mod queue;
mod refusals;
mod returns;
mod sightings;
mod surveys;
#[cfg(test)]
mod tests;
mod window;

use std::{collections::BTreeSet, time::Duration};

use itertools::Itertools;
use strum::EnumCount;

use self::{
    entries::{Entries, Entry, Handle},
    interner::{Interner, Slot},
    ledger::Ledger,
    queue::Queue,
    surveys::Surveys,
};
pub use self::{
    matching::{Poll, Win},
    surveys::Surveyed,
};
use super::{
    calendar::Time,
    order::{
        Buyer,
        want::{Changes, Itinerary, Mismatch, OrderId, Standing, Terms, Want},
    },
    plan::Criteria,
    railway::{
        route::{Pair, Route},
        seats::{Ask, Class, Offer, OfferKey, Snapshot, TrainNumber},
        stations::Stations,
    },
};
use crate::domain::HashMap;

#[derive(Default)]
pub struct Book {
    version: i64,
    entries: Entries,
    /// Until `settle`, no order is in a queue or counted on a route.
    is_loading: bool,
    terms: Interner<Terms>,
    itineraries: Interner<Itinerary>,
    routes: HashMap<Route, RouteOrders>,
    /// Counts changes to the set of routes, so that a caller can tell when to look again.
    route_changes: u64,
    ledger: Ledger,
    unseen: BTreeSet<Route>,
    pub surveys: Surveys,
    /// The orders of this home that lost a part after another was issued, and still lack it.
    missing_parts: BTreeSet<OrderId>,
    /// How many orders have only fallback routes here.
    fallback_only: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Indexing {
    /// The order comes after all that are in the queues.
    Append,
    Insert,
    Remove,
}

/// Everyone waiting on one route.
#[derive(Default)]
struct RouteOrders {
    orders: u32,
    /// Of those, how many have it only as a fallback.
    fallback_orders: u32,
    /// How many may take a longer ride or a transfer.
    planning_orders: u32,
    /// How many orders list each class, so that unwanted seats cost one array read.
    classes: [u32; Class::COUNT],
    /// `None` queues the orders that take any train.
    queues: HashMap<Option<TrainNumber>, Queue>,
    stations: Vec<(Pair, u32)>,
    /// `notify` orders that must hear when reported seats are gone.
    reporters: BTreeSet<OrderId>,
    /// The digest of a snapshot known to hold nothing for these orders.
    barren: Option<u64>,
}

impl Book {
    /// An empty book, to be filled with the orders of `version` and later. Call `settle` after that.
    pub fn loading(version: i64) -> Self {
        Self { version, is_loading: true, ..Self::default() }
    }

    pub fn version(&self) -> i64 {
        self.version
    }

    pub fn orders(&self) -> usize {
        self.entries.len()
    }

    /// Those with a direct route here.
    pub fn direct_orders(&self) -> usize {
        self.orders() - self.fallback_only
    }

    pub fn route_changes(&self) -> u64 {
        self.route_changes
    }

    /// Each route with the number of orders that need it. That is 0 if it is only a fallback.
    pub fn routes(&self) -> impl Iterator<Item = (Route, u32)> {
        self.routes.iter().map(|(route, all)| (*route, all.orders - all.fallback_orders))
    }

    pub fn fallback_orders(&self, route: Route) -> u32 {
        self.routes.get(&route).map_or(0, |waiting| waiting.fallback_orders)
    }

    /// Whether another shard may need this route's polls to put a plan together.
    pub fn is_in_plans(&self, route: Route) -> bool {
        self.routes.get(&route).is_some_and(|waiting| waiting.planning_orders > 0)
    }

    pub fn missing_parts(&self) -> impl Iterator<Item = OrderId> {
        self.missing_parts.iter().copied()
    }

    /// For an order that is watching.
    pub fn criteria<'a>(&'a self, id: OrderId, table: &'a Stations, now: Time) -> Criteria<'a> {
        let entry = &self.entries[id];
        let Itinerary { legs, dates } = &self.itineraries[entry.itinerary];
        Criteria { terms: &self.terms[entry.terms], trains: &entry.trains, dates, legs, table, now }
    }

    /// For an order that is watching.
    pub fn buyer(&self, id: OrderId) -> Buyer {
        self.entries[id].buyer
    }

    /// The seats that a poll of `route` shows, and that other shards must leave alone.
    pub fn spoken_for(
        &self,
        route: Route,
        seen: &Snapshot,
        observed_at: Time,
        now: Time,
    ) -> Vec<Ask> {
        self.ledger.spoken_for(route.date, seen, observed_at, now)
    }

    /// It changes when an order that names this train comes or goes.
    pub fn digest_of_orders_naming(&self, route: Route, train: TrainNumber) -> u64 {
        let queue = self.routes.get(&route).and_then(|waiting| waiting.queues.get(&Some(train)));
        queue.map_or(0, |queue| queue.digest(&self.entries))
    }

    pub fn wanted_stations(&self, route: Route) -> impl Iterator<Item = Pair> {
        self.routes.get(&route).into_iter().flat_map(|d| d.stations.iter().map(|(pair, _)| *pair))
    }

    /// Applies changes that continue this book. False means that some were missed before them.
    pub fn apply(&mut self, changes: Changes, period: Duration, now: Time) -> bool {
        if changes.after > self.version {
            return false;
        }
        // A batch that overlaps what is here holds each order's latest word, so it may be replayed.
        if changes.upto > self.version {
            for (id, standing) in changes.entries {
                self.set(id, standing, period, now);
            }
            self.version = changes.upto;
            self.ledger.catch_up(self.version, now);
        }
        true
    }

    pub fn set(&mut self, id: OrderId, standing: Standing, period: Duration, now: Time) {
        self.ledger.record(id, &standing, period, now);
        self.remove(id);
        if !matches!(standing, Standing::Asking { .. }) {
            self.missing_parts.remove(&id);
        }
        if let Standing::Watching { want, .. } = standing {
            self.insert(id, *want);
        }
    }

    /// Ends loading. One sort of all the orders puts every queue in order.
    pub fn settle(&mut self) {
        if !std::mem::take(&mut self.is_loading) {
            return;
        }
        self.entries.shrink();
        let handles = self.entries.handles();
        for handle in handles.sorted_by_cached_key(|one| self.entries[*one].queue_key()) {
            self.index(handle, Indexing::Append);
        }
        let all_waiting = self.routes.values_mut();
        all_waiting.flat_map(|waiting| waiting.queues.values_mut()).for_each(Queue::shrink);
    }

    /// Every order that is watching, or asking for seats.
    pub fn ids(&self) -> impl Iterator<Item = OrderId> {
        self.entries.handles().map(|handle| self.entries[handle].id).chain(self.ledger.askers())
    }

    /// One order, in the form that `set` takes.
    pub fn standing(&self, id: OrderId) -> Standing {
        let Some(entry) = self.entries.get(id) else { return self.ledger.standing(id) };
        let want = Box::new(Want {
            itinerary: self.itineraries[entry.itinerary].clone(),
            trains: entry.trains.clone(),
            terms: self.terms[entry.terms].clone(),
            buyer: entry.buyer,
        });
        Standing::Watching { want, refused: None }
    }

    /// Ends the wait for a win to be written: at `version` of this shard, or not at all.
    pub fn written(&mut self, id: OrderId, version: Option<i64>, now: Time) {
        self.ledger.written(id, version);
        self.ledger.catch_up(self.version, now);
    }

    /// Drops an order that SQL no longer has, or cannot read.
    pub fn forget(&mut self, id: OrderId) {
        self.missing_parts.remove(&id);
        self.remove(id);
    }

    /// Forgets holds and back-offs too old to matter.
    pub fn tidy(&mut self, now: Time) {
        self.ledger.tidy(now);
    }

    pub fn backing_off(&self, offer: &OfferKey, count: u8, now: Time) -> bool {
        self.ledger.backing_off(offer, count, now)
    }

    /// How many suppliers to pass over: one for each time that the offer was called sold out, and
    /// one for each time that this order alone had to back off from it.
    pub fn supplier_turn(&self, id: OrderId, offer: &OfferKey) -> usize {
        let shunned = self.entries.get(id).map(|entry| &self.terms[entry.terms].memory.shunned);
        let own = shunned.into_iter().flatten().find(|(key, _)| key == offer);
        self.ledger.rounds_refused(offer) + own.map_or(0, |(_, pause)| pause.rounds())
    }

    /// How many orders would be served from `offer` before one with this id and priority.
    pub fn ahead(
        &self,
        route: Route,
        offer: &Offer,
        id: OrderId,
        priority: i32,
        table: &Stations,
    ) -> usize {
        self.groups_ahead(route, offer, id, priority, table).map(|(orders, _)| orders.len()).sum()
    }

    /// Those orders, each with its terms.
    fn waiting_ahead(
        &self,
        route: Route,
        offer: &Offer,
        id: OrderId,
        priority: i32,
        table: &Stations,
    ) -> impl Iterator<Item = (OrderId, &Terms)> {
        let groups = self.groups_ahead(route, offer, id, priority, table);
        groups.flat_map(move |(orders, terms)| {
            orders.iter().map(move |one| (self.entries[*one].id, terms))
        })
    }

    fn groups_ahead(
        &self,
        route: Route,
        offer: &Offer,
        id: OrderId,
        priority: i32,
        table: &Stations,
    ) -> impl Iterator<Item = (&[Handle], &Terms)> {
        let groups = self
            .routes
            .get(&route)
            .into_iter()
            .flat_map(|all| all.groups(offer.key.train, &self.entries));
        groups.filter_map(move |(slot, group)| {
            let terms = &self.terms[slot];
            let ahead = match terms.priority.cmp(&priority) {
                std::cmp::Ordering::Less => 0,
                std::cmp::Ordering::Equal => {
                    group.partition_point(|one| self.entries[*one].id < id)
                }
                std::cmp::Ordering::Greater => group.len(),
            };
            let fits = || {
                let verdict = terms.judge(offer, u32::MAX, table, Time::NEVER);
                !terms.notify && matches!(verdict, Ok(()) | Err(Mismatch::BackingOff))
            };
            (ahead > 0 && fits()).then(|| (&group[..ahead], terms))
        })
    }

    fn insert(&mut self, id: OrderId, want: Want) {
        let journey = want.terms.journey();
        if journey.is_surveyed_here() || want.terms.joining.is_some() {
            self.surveys.add(id);
        }
        if journey.is_home && journey.has_lost_a_part() {
            self.missing_parts.insert(id);
        }
        self.fallback_only += usize::from(want.itinerary.legs.is_empty());
        let entry = Entry {
            id,
            terms: self.terms.put(want.terms),
            itinerary: self.itineraries.put(want.itinerary),
            trains: want.trains,
            buyer: want.buyer,
        };
        let handle = self.entries.insert(entry);
        if !self.is_loading {
            self.index(handle, Indexing::Insert);
        }
    }

    fn remove(&mut self, id: OrderId) {
        let Some(handle) = self.entries.find(id) else { return };
        let Entry { terms, itinerary, .. } = self.entries[handle];
        self.surveys.remove(id);
        self.fallback_only -= usize::from(self.itineraries[itinerary].legs.is_empty());
        if !self.is_loading {
            self.index(handle, Indexing::Remove);
        }
        self.entries.remove(handle);
        self.terms.release(terms);
        self.itineraries.release(itinerary);
    }

    /// Adds an order to each of its routes, or takes it out.
    fn index(&mut self, handle: Handle, indexing: Indexing) {
        let entry @ &Entry { id, .. } = &self.entries[handle];
        let step = if indexing == Indexing::Remove { -1 } else { 1 };
        let terms = &self.terms[entry.terms];
        let journey = terms.journey();
        let itinerary = &self.itineraries[entry.itinerary];
        let count = |counter: &mut u32| *counter = counter.wrapping_add_signed(step);
        // A longer ticket can bear another train number than the wanted stretch.
        let trains = if journey.longer_ride.is_some() { &[][..] } else { &entry.trains };
        let fallbacks =
            journey.watched_fallbacks().filter(|route| !itinerary.routes().contains(route));
        // An order that has some of its tickets needs its other routes as much as a direct one.
        let fallbacks = fallbacks.map(|route| (route, journey.booked.is_empty()));
        for (route, is_fallback) in itinerary.routes().map(|route| (route, false)).chain(fallbacks)
        {
            let waiting = self.routes.entry(route).or_default();
            let need_before = waiting.need();
            count(&mut waiting.orders);
            if is_fallback {
                count(&mut waiting.fallback_orders);
            }
            if journey.has_fallbacks() {
                count(&mut waiting.planning_orders);
            }
            for class in &terms.classes {
                count(&mut waiting.classes[*class as usize]);
            }
            for leg in itinerary.legs.iter().filter(|leg| leg.cities == route.pair) {
                match waiting.stations.iter_mut().find(|(pair, _)| *pair == leg.stations) {
                    Some((_, orders)) => count(orders),
                    None => waiting.stations.push((leg.stations, 1)),
                }
            }
            let any = trains.is_empty().then_some(None);
            for train in trains.iter().copied().map(Some).chain(any) {
                let queue = waiting.queues.entry(train).or_default();
                match indexing {
                    Indexing::Append => queue.push(handle),
                    Indexing::Insert => queue.insert(handle, &self.entries),
                    Indexing::Remove => queue.remove(handle, &self.entries),
                }
                if queue.is_empty() {
                    waiting.queues.remove(&train);
                }
            }
            if step > 0 {
                waiting.barren = None;
                if !terms.memory.reported.is_empty() || !journey.reported.is_empty() {
                    waiting.reporters.insert(id);
                }
            } else {
                waiting.reporters.remove(&id);
                waiting.stations.retain(|(_, orders)| *orders > 0);
            }
            self.route_changes += u64::from(waiting.need() != need_before);
            if waiting.orders == 0 {
                self.routes.remove(&route);
            }
        }
    }
}

impl std::fmt::Debug for Book {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} orders at version {}", self.orders(), self.version)
    }
}

impl RouteOrders {
    /// Whether any order waits here, and whether any does so for more than a fallback.
    fn need(&self) -> (bool, bool) {
        (self.orders > 0, self.orders > self.fallback_orders)
    }

    /// The orders that take `train`, grouped by equal terms, oldest first.
    fn groups<'a>(
        &'a self,
        train: TrainNumber,
        entries: &'a Entries,
    ) -> impl Iterator<Item = (Slot, &'a [Handle])> {
        let queues = [Some(train), None].into_iter().filter_map(|key| self.queues.get(&key));
        queues.flat_map(|queue| queue.groups(entries))
    }
}

//! One shard's routes: which is polled next, and what was last seen of each.

use std::{cmp::Reverse, collections::BinaryHeap, sync::Arc, time::Duration};

use super::{
    budget::{ByRank, Demand, Rank},
    learning::{Experience, Finds},
    pacing::{Pacing, PacingRules, WatchedRoute},
    schedule::{Pace, Schedule, idle},
};
use crate::domain::{
    HashMap,
    calendar::{SalesRules, Time},
    message::Message,
    order::want::Backoff,
    railway::{
        route::{Pair, Route},
        seats::{Ask, Snapshot},
    },
};

/// A route is stale, and its last poll no longer answers look-ups, after this many periods.
pub const FRESH_PERIODS: u32 = 3;
const PROBE_EVERY: Duration = Duration::from_secs(24 * 3600);
/// What a poll finds after a longer break than this, and than `FRESH_PERIODS`, is not counted.
const LONGEST_GAP: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Watchlist {
    /// By what the railway is asked: a route, or a station pair that its city's reply lacks.
    watches: HashMap<Route, Watch>,
    due: BinaryHeap<Reverse<(Time, Route)>>,
    /// When a station pair was last asked about by its own codes, and whether that found trains.
    probes: HashMap<Pair, (Time, bool)>,
    /// While this is set, a route that is added makes up the poll that it has missed since then.
    pub unpolled_since: Option<Time>,
}

pub struct Watch {
    /// The route whose orders this serves.
    pub route: Route,
    /// 0 if it is only a fallback.
    pub orders: u32,
    fallback_orders: u32,
    finds: Finds,
    pub pace: Pace,
    /// The last good poll.
    pub seen: Option<LastPoll>,
    /// Failed polls in a row, and the cause of the last.
    pub failures: Option<(u32, Message)>,
    /// When the whole snapshot was last shared.
    pub shared_at: Time,
    /// The seats of that snapshot that were last shared as spoken for.
    pub spoken_for: Vec<Ask>,
    schedule: Schedule,
    rank: Rank,
    /// Bad replies in a row that were this route's own trouble, and until when it rests for them.
    rest: (u32, Time),
    /// When the poll in flight was due.
    flight: Option<Time>,
    /// The last good poll, or when polling was last not expected.
    sound_at: Time,
}

#[derive(Clone)]
pub struct LastPoll {
    pub snapshot: Arc<Snapshot>,
    pub began: Time,
    /// Earlier than `began` if the reply came from one of the railway's caches.
    pub observed_at: Time,
}

/// What came of a poll.
pub enum PollResult {
    /// With how old the reply was. `None` is a snapshot that has not changed.
    Good(Option<Snapshot>, Duration),
    /// The railway turned this route away, and it backs off.
    Rejected(Message),
    Failed(Message),
}

#[derive(Debug)]
pub struct Query {
    pub asked: Route,
    pub known: Option<u64>,
    pub rank: Rank,
    pub due: Time,
}

/// What the routes that are being polled would like, and how many of them are stale.
#[derive(Debug, Clone, Default)]
pub struct PollingNeeds {
    pub demands: ByRank<Vec<Demand>>,
    pub stale: usize,
    pub experience: Experience,
}

impl Watch {
    fn new(route: Route, orders: u32, now: Time, unpolled_since: Option<Time>) -> Self {
        let unplanned = Duration::MAX / 8;
        Self {
            route,
            orders,
            fallback_orders: 0,
            finds: Finds::default(),
            pace: Pace { set: unplanned, allowed: unplanned },
            seen: None,
            failures: None,
            shared_at: Time(0),
            spoken_for: Vec::new(),
            schedule: Schedule::new(now, unpolled_since),
            rank: Rank::Ordinary,
            rest: (0, Time(0)),
            flight: None,
            sound_at: now,
        }
    }

    pub fn watched(&self, now: Time) -> WatchedRoute {
        let Self { route, orders, finds, fallback_orders, .. } = *self;
        let is_opening = self.schedule.is_opening(now);
        WatchedRoute { route, orders, finds, fallback_orders, is_opening }
    }

    /// Counts what a poll has found since the last good one. Call it before `Watchlist::finish`.
    pub fn learn(&mut self, found: usize, began: Time) {
        let Some(gap) = self.seen.as_ref().map(|seen| began.since(seen.began)) else { return };
        let is_unbroken = gap <= LONGEST_GAP.max(self.pace.allowed * FRESH_PERIODS);
        if is_unbroken && matches!(self.rank, Rank::Ordinary | Rank::Overridden) {
            self.finds.add(found, gap);
        }
    }

    fn serves(&self, stations: Pair) -> bool {
        self.seen.as_ref().is_some_and(|seen| seen.snapshot.serves(stations))
    }

    fn due(&self, asked: Route) -> Time {
        self.schedule.due(asked, self.pace).max(self.rest.1)
    }

    /// A clock that was set back has left times in the future.
    fn follow_clock(&mut self, now: Time) {
        self.schedule.follow_clock(now);
        (self.sound_at, self.shared_at) = (self.sound_at.min(now), self.shared_at.min(now));
        self.rest.1 = self.rest.1.min(now + Backoff::LONGEST);
    }
}

impl Watchlist {
    pub fn get(&self, asked: Route) -> Option<&Watch> {
        self.watches.get(&asked)
    }

    pub fn get_mut(&mut self, asked: Route) -> Option<&mut Watch> {
        self.watches.get_mut(&asked)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Route, &Watch)> {
        self.watches.iter().map(|(asked, watch)| (*asked, watch))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Watch> {
        self.watches.values_mut()
    }

    pub fn in_flight(&self, asked: Route) -> bool {
        self.get(asked).is_some_and(|watch| watch.flight.is_some())
    }

    /// Watches exactly these routes. Call `plan` next.
    pub fn follow(&mut self, routes: impl Iterator<Item = (Route, u32)>, now: Time) {
        let wanted: HashMap<Route, u32> = routes.collect();
        self.watches
            .retain(|_, watch| wanted.get(&watch.route).map(|n| watch.orders = *n).is_some());
        for (route, orders) in wanted {
            let watch = || Watch::new(route, orders, now, self.unpolled_since);
            self.watches.entry(route).or_insert_with(watch);
        }
    }

    /// The same for the routes of a checkpoint, which also has what their polls had found.
    pub fn resume(&mut self, saved: &[WatchedRoute], now: Time) {
        self.follow(saved.iter().map(|one| (one.route, one.orders)), now);
        for one in saved {
            let watch = self.watches.get_mut(&one.route);
            if let Some(watch) = watch.filter(|watch| watch.finds == Finds::default()) {
                watch.finds = one.finds;
            }
        }
    }

    /// Weighs the routes that are only fallbacks by the orders that have them.
    pub fn weigh_fallbacks(&mut self, orders: impl Fn(Route) -> u32) {
        let fallbacks = self.watches.values_mut().filter(|watch| watch.orders == 0);
        fallbacks.for_each(|watch| watch.fallback_orders = orders(watch.route));
    }

    /// Polls a route out of turn. Call `plan` next.
    pub fn poll_again(&mut self, asked: Route, now: Time) {
        if let Some(watch) = self.watches.get_mut(&asked) {
            watch.schedule.add_poll(now);
        }
    }

    /// Works out each route's pace and next poll. A poll that is no longer allowed is given up.
    pub fn plan(&mut self, pacing: &PacingRules, rules: &SalesRules, now: Time) -> PollingNeeds {
        let mut needs = PollingNeeds::default();
        self.due.clear();
        for (&asked, watch) in &mut self.watches {
            watch.follow_clock(now);
            let watched = watch.watched(now);
            let Pacing { rank, demand, pace } = pacing.pacing(&watched);
            if pace.allowed < watch.pace.allowed / 2 {
                // It is not stale by a period that it was never polled at.
                watch.sound_at = now;
            }
            (watch.rank, watch.pace) = (rank, pace);
            if pacing.frequency.paused.polling || idle(asked, rules, now).is_some() {
                watch.schedule.rest(now);
                (watch.flight, watch.sound_at) = (None, now);
                continue;
            }
            needs.demands[rank as usize].push(demand);
            if rank != Rank::Fallback {
                needs.experience.add(pacing.traits(&watched), &watched.finds);
            }
            needs.stale += usize::from(now.since(watch.sound_at) > pace.allowed * FRESH_PERIODS);
            if watch.flight.is_none() {
                self.due.push(Reverse((watch.due(asked), asked)));
            }
        }
        needs
    }

    pub fn next_due(&self) -> Option<Time> {
        self.due.peek().map(|Reverse((due, _))| *due)
    }

    /// The route is in flight until `finish`.
    pub fn take_due(&mut self, now: Time) -> Option<Query> {
        while self.next_due()? <= now {
            let Reverse((due, asked)) = self.due.pop()?;
            if let Some(watch) = self.watches.get_mut(&asked).filter(|watch| watch.flight.is_none())
            {
                watch.flight = Some(due);
                let known = watch.seen.as_ref().map(|seen| seen.snapshot.digest);
                return Some(Query { asked, known, rank: watch.rank, due });
            }
        }
        None
    }

    /// Records a poll. Returns the watch if it went well.
    pub fn finish(&mut self, asked: Route, began: Time, outcome: PollResult) -> Option<&mut Watch> {
        let watch = self.watches.get_mut(&asked)?;
        let due = watch.flight.take()?;
        watch.schedule.fire(due, watch.pace, began);
        if let PollResult::Rejected(_) = outcome {
            // Half a period less, so that the first rest costs no poll.
            let rest = Backoff::length(watch.pace.allowed, watch.rest.0);
            watch.rest = (watch.rest.0 + 1, began + rest.saturating_sub(watch.pace.allowed / 2));
        }
        match outcome {
            PollResult::Good(changed, age) => {
                let snapshot =
                    changed.map(Arc::new).or(watch.seen.take().map(|seen| seen.snapshot))?;
                watch.schedule.observe(&snapshot, began);
                watch.seen = Some(LastPoll { snapshot, began, observed_at: began.before(age) });
                (watch.failures, watch.rest, watch.sound_at) = (None, (0, Time(0)), began);
            }
            PollResult::Rejected(cause) | PollResult::Failed(cause) => {
                watch.failures = Some((watch.failures.take().map_or(1, |f| f.0 + 1), cause))
            }
        }
        self.due.push(Reverse((watch.due(asked), asked)));
        watch.failures.is_none().then_some(watch)
    }

    /// After a good poll, decides which wanted station pairs are asked about by their own codes:
    /// once a day while absent from their city's reply, and every period if that finds trains.
    pub fn probe(&mut self, asked: Route, mut wanted: impl Iterator<Item = Pair>, now: Time) {
        let Some(watch) = self.watches.get(&asked) else { return };
        let Watch { route, orders, .. } = *watch;
        if asked != route {
            let found = watch.serves(asked.pair);
            self.probes.insert(asked.pair, (now, found));
            let covered = self.get(route).is_some_and(|city| city.serves(asked.pair));
            if !found || covered || !wanted.any(|pair| pair == asked.pair) {
                self.watches.remove(&asked);
            }
            return;
        }
        let absent: Vec<Pair> =
            wanted.filter(|pair| *pair != route.pair && !watch.serves(*pair)).collect();
        for pair in absent {
            let (at, found) = self.probes.entry(pair).or_default();
            if *found || now.since(*at) >= PROBE_EVERY || *at > now {
                *at = now;
                self.watches
                    .entry(Route { pair, ..route })
                    .or_insert_with(|| Watch::new(route, orders, now, None));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{
        message::msg,
        polling::frequency::Frequency,
        samples::{NOW, pair, route, row, rules, snapshot},
    };

    fn good(row: crate::domain::railway::seats::Row) -> PollResult {
        PollResult::Good(Some(snapshot(vec![row])), Duration::ZERO)
    }

    /// Runs a minute at a 5 s period, and counts the requests for the route and for BXP to SHH.
    fn minute(reply: impl Fn(Route) -> PollResult) -> ([usize; 2], PollingNeeds) {
        let (frequency, rules) = (Frequency::default(), rules());
        let pacing = PacingRules {
            frequency: &frequency,
            configured: Duration::from_secs(5),
            allowances: Default::default(),
            today: NOW.day(),
        };
        let (mut list, mut counts, mut needs) =
            (Watchlist::default(), [0, 0], PollingNeeds::default());
        list.follow([(route(), 1000)].into_iter(), NOW);
        for now in (0..=600).map(|tenth| Time(NOW.0 + tenth * 100)) {
            needs = list.plan(&pacing, &rules, now);
            while let Some(Query { asked, .. }) = list.take_due(now) {
                counts[usize::from(asked != route())] += 1;
                if list.finish(asked, now, reply(asked)).is_some() {
                    list.probe(asked, [pair("VNP", "AOH"), pair("BXP", "SHH")].into_iter(), now);
                }
            }
        }
        (counts, needs)
    }

    #[test]
    fn an_absent_station_pair_is_probed_once_and_polled_only_if_it_has_trains() {
        assert_eq!(minute(|_| good(row("G1", &[]))).0, [12, 1]);
        let own_trains = |asked: Route| {
            let mut train = row("G1", &[]);
            train.stations = if asked == route() { train.stations } else { asked.pair };
            good(train)
        };
        assert!(matches!(minute(own_trains).0, [12, 11..=12]));
    }

    #[test]
    fn failing_polls_go_on_and_the_route_is_reported_stale() {
        let (counts, needs) = minute(|_| PollResult::Failed(msg::railway_failed("HTTP 502")));
        assert_eq!((counts, needs.stale), ([12, 0], 1));
    }

    #[test]
    fn a_route_that_the_railway_turns_away_backs_off() {
        let (counts, needs) =
            minute(|_| PollResult::Rejected(msg::railway_rejected("its error page")));
        assert_eq!((counts, needs.stale), ([4, 0], 1));
    }

    #[test]
    fn a_route_ranks_first_for_a_minute_after_its_sale_opens() {
        let ranks_first = |seconds_before_the_end: u64| {
            let end = NOW + Duration::from_secs(60);
            let mut train = row("G1", &[]);
            train.sale_start = Some(end.before(Duration::from_secs(seconds_before_the_end)));
            !minute(|_| good(train.clone())).1.demands[Rank::Opening as usize].is_empty()
        };
        assert_eq!([1, 59, 61].map(ranks_first), [true, true, false]);
    }
}

//! Which of the seats on show are spoken for, so that no more are asked for than were seen.

use std::{collections::BTreeSet, time::Duration};

use itertools::Itertools;

use super::{
    refusals::Refusals,
    window::{SLOW_ANSWER, Window},
};
use crate::domain::{
    HashMap,
    calendar::{Day, Time},
    order::want::{OrderId, Standing},
    railway::{
        route::Route,
        seats::{Ask, Offer, OfferKey, Seats, Snapshot},
    },
};

/// Longer than any poll is in flight, and than the longest back-off.
const MEMORY: Duration = Duration::from_secs(120);
/// A hold can be pending for a minute. One that is silent for longer has no claim on the seats
/// that the railway still shows.
const LONGEST_CLAIM: Duration = Duration::from_secs(75);

#[derive(Default)]
pub struct Ledger {
    /// Wins on their way into SQL and back, with the version that will show them once known.
    writing: HashMap<OrderId, (Vec<Ask>, Option<i64>)>,
    /// Holds that the supplier has not yet answered, and since when.
    asking: HashMap<OrderId, (Vec<Ask>, Time)>,
    /// Answered holds, which a poll that began before the answer may not reflect.
    answered: Vec<(Ask, Time)>,
    refusals: HashMap<OfferKey, Refusals>,
    windows: HashMap<OfferKey, Window>,
    /// The polls whose seats are worth allotting again, since a window has widened.
    pub widened: BTreeSet<Route>,
}

impl Ledger {
    pub fn begin_writing(&mut self, id: OrderId, asks: Vec<Ask>) {
        self.writing.insert(id, (asks, None));
    }

    /// Records that an offer is being asked for, in a poll of `asked`.
    pub fn open_window(&mut self, offer: &Offer, asked: Route, now: Time) {
        if offer.count >= Seats::PLENTY {
            self.windows.entry(offer.key).or_insert_with(|| Window::new(asked, now)).used_at = now;
        }
    }

    pub fn is_writing(&self, id: OrderId) -> bool {
        self.writing.contains_key(&id)
    }

    pub fn written(&mut self, id: OrderId, version: Option<i64>) {
        if version.is_none() {
            self.writing.remove(&id);
        } else if let Some((_, shown_at)) = self.writing.get_mut(&id) {
            *shown_at = version;
        }
    }

    /// Lets go of the wins that the book now shows.
    pub fn catch_up(&mut self, version: i64, now: Time) {
        let shown = self.writing.extract_if(|_, (_, at)| at.is_some_and(|at| at <= version));
        for (id, (asks, _)) in shown {
            // These holds came and went between two looks at SQL.
            let open = self.asking.get(&id).map_or(&[][..], |(open, _)| open);
            let gone = asks.into_iter().filter(|(key, _)| !open.iter().any(|ask| ask.0 == *key));
            self.answered.extend(gone.map(|ask| (ask, now)));
        }
    }

    pub fn record(&mut self, id: OrderId, standing: &Standing, period: Duration, now: Time) {
        let asks = standing.asks();
        let (mut answered, since) = self.asking.remove(&id).unwrap_or((Vec::new(), now));
        let mut is_new = false;
        for ask in &asks {
            match answered.iter().position(|before| before == ask) {
                Some(place) => drop(answered.swap_remove(place)),
                None => is_new = true,
            }
        }
        if !asks.is_empty() {
            self.asking.insert(id, (asks, if is_new { now } else { since }));
        }
        self.answered.extend(answered.iter().map(|ask| (*ask, now)));
        match standing {
            Standing::Watching { refused: Some((offer, count)), .. } => {
                self.refusals.entry(*offer).or_default().add(*count, period, now);
                if let Some(window) = self.windows.get_mut(offer) {
                    window.closed_at = Some(now);
                }
            }
            Standing::Out => answered.into_iter().for_each(|ask| self.granted(ask, now)),
            _ => {}
        }
    }

    fn granted(&mut self, (offer, seats): Ask, now: Time) {
        if let Some(window) = self.windows.get_mut(&offer).filter(|w| w.closed_at.is_none()) {
            window.granted(seats, now);
            self.widened.insert(window.asked);
        }
    }

    /// Says how many seats of an offer and its count may be asked for, going by a poll from
    /// `observed_at`.
    pub fn free_seats(&self, observed_at: Time, now: Time) -> impl Fn(OfferKey, u8) -> u32 {
        let open = seats_by_offer(self.open(now));
        let recent = seats_by_offer(self.answered_since(observed_at));
        move |key, count| {
            let [open, recent] =
                [&open, &recent].map(|seats| seats.get(&key).copied().unwrap_or(0));
            match self.windows.get(&key) {
                _ if self.backing_off(&key, count, now) => 0,
                Some(window) if window.closed_at.is_none() => window.size.saturating_sub(open),
                _ => u32::from(count).saturating_sub(open + recent),
            }
        }
    }

    /// The seats that a poll shows and that may not be asked for, by offer.
    pub fn spoken_for(&self, date: Day, seen: &Snapshot, observed_at: Time, now: Time) -> Vec<Ask> {
        let asked = self.open(now).chain(self.answered_since(observed_at)).map(|(key, _)| key);
        let on_date = asked.chain(self.refusals.keys()).filter(|key| key.date == date);
        let shown = on_date.sorted().dedup().filter_map(|key| Some((*key, seen.count(key)?)));
        let mut shown = shown.filter(|(_, count)| *count > 0).peekable();
        if shown.peek().is_none() {
            return Vec::new();
        }
        let free = self.free_seats(observed_at, now);
        let taken =
            |(key, count): Ask| (key, u32::from(count).saturating_sub(free(key, count)) as u8);
        shown.map(taken).filter(|(_, seats)| *seats > 0).collect()
    }

    fn open(&self, now: Time) -> impl Iterator<Item = &Ask> {
        let writing = self.writing.iter().filter(|(id, _)| !self.asking.contains_key(id));
        writing.flat_map(|(_, (asks, _))| asks).chain(self.asked_by(Time::NEVER, now))
    }

    fn answered_since(&self, time: Time) -> impl Iterator<Item = &Ask> {
        self.answered.iter().filter(move |(_, at)| *at >= time).map(|(ask, _)| ask)
    }

    pub fn backing_off(&self, offer: &OfferKey, count: u8, now: Time) -> bool {
        self.refusals.get(offer).is_some_and(|refusals| refusals.block(count, now))
    }

    pub fn rounds_refused(&self, offer: &OfferKey) -> usize {
        self.refusals.get(offer).map_or(0, |refusals| refusals.rounds)
    }

    /// Learns from a new poll of `asked`.
    pub fn observe(&mut self, asked: Route, snapshot: &Snapshot, observed_at: Time, now: Time) {
        for (offer, refusals) in &mut self.refusals {
            if let Some(count) = (offer.date == asked.date).then(|| snapshot.count(offer)).flatten()
            {
                refusals.observe(count, now);
            }
        }
        self.windows.retain(|offer, window| {
            let plenty = || snapshot.count(offer) >= Some(Seats::PLENTY);
            window.asked != asked || plenty() && window.closed_at.is_none_or(|at| at >= observed_at)
        });
        if self.windows.values().any(|window| window.asked == asked) {
            let slow = seats_by_offer(self.asked_by(observed_at.before(SLOW_ANSWER), now));
            for (offer, window) in self.windows.iter_mut().filter(|(_, w)| w.asked == asked) {
                window.still_plenty(slow.get(offer).copied().unwrap_or(0));
            }
        }
    }

    /// Forgets what is too old to matter. Times that a clock set back has left in the future are
    /// brought to the present.
    pub fn tidy(&mut self, now: Time) {
        let is_recent = |at: &mut Time| {
            *at = now.min(*at);
            now < *at + MEMORY
        };
        self.answered.retain_mut(|(_, at)| is_recent(at));
        self.windows.retain(|_, window| is_recent(&mut window.used_at));
        self.asking.values_mut().for_each(|(_, since)| *since = now.min(*since));
        self.refusals.retain(|_, refusals| {
            refusals.follow_clock(now);
            now < refusals.until + MEMORY
        });
    }

    pub fn askers(&self) -> impl Iterator<Item = OrderId> {
        self.asking.keys().copied()
    }

    pub fn standing(&self, id: OrderId) -> Standing {
        Standing::asking(self.asking.get(&id).into_iter().flat_map(|(asks, _)| asks).copied())
    }

    /// The unanswered holds from before `time` that still count against their offers.
    fn asked_by(&self, time: Time, now: Time) -> impl Iterator<Item = &Ask> {
        let counts = move |since: Time| since <= time && now < since + LONGEST_CLAIM;
        self.asking.values().filter(move |(_, since)| counts(*since)).flat_map(|(asks, _)| asks)
    }
}

fn seats_by_offer<'a>(asks: impl Iterator<Item = &'a Ask>) -> HashMap<OfferKey, u32> {
    let mut seats = HashMap::default();
    for (offer, party) in asks {
        *seats.entry(*offer).or_default() += u32::from(*party);
    }
    seats
}

//! Which of the seats on show are spoken for, so that no more are asked for than were seen.

use std::time::Duration;

use foldhash::HashMap;

use crate::domain::{
    calendar::Time,
    seats::{OfferKey, Snapshot},
    want::{Backoff, OrderId, Standing},
};

/// Longer than any poll is in flight, and than the longest back-off.
const MEMORY: Duration = Duration::from_secs(120);

type Ask = (OfferKey, u8);

#[derive(Default)]
pub struct Ledger {
    /// Wins on their way into SQL and back, with the version that will show them once known.
    writing: HashMap<OrderId, (Option<Ask>, Option<i64>)>,
    /// Holds that the supplier has not yet answered.
    asking: HashMap<OrderId, Ask>,
    /// Answered holds, which a poll that began before the answer may not reflect.
    answered: Vec<(Ask, Time)>,
    backoffs: HashMap<OfferKey, Backoff>,
}

impl Ledger {
    pub fn begin_writing(&mut self, id: OrderId, ask: Option<Ask>) {
        self.writing.insert(id, (ask, None));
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
        for (id, (ask, _)) in shown {
            // The hold came and went between two looks at SQL.
            if let Some(ask) = ask.filter(|_| !self.asking.contains_key(&id)) {
                self.answered.push((ask, now));
            }
        }
    }

    pub fn note(&mut self, id: OrderId, standing: &Standing, period: Duration, now: Time) {
        let before = match standing {
            Standing::Asking { offer, party } => self.asking.insert(id, (*offer, *party)),
            _ => self.asking.remove(&id),
        };
        if let Some(ask) = before.filter(|ask| self.asking.get(&id) != Some(ask)) {
            self.answered.push((ask, now));
        }
        if let Standing::Watching { refused: Some((offer, count)), .. } = standing {
            let previous = self.backoffs.get(offer).copied();
            self.backoffs.insert(*offer, Backoff::after(previous, *count, period, now));
        }
    }

    /// Seats of each offer that a poll which began at `began` may show but cannot give.
    pub fn spoken_for(&self, began: Time) -> HashMap<OfferKey, u8> {
        let writing = self.writing.iter().filter(|(id, _)| !self.asking.contains_key(id));
        let recent = self.answered.iter().filter(|(_, at)| *at >= began).map(|(ask, _)| ask);
        let mut seats = HashMap::<OfferKey, u8>::default();
        let asks = writing.filter_map(|(_, (ask, _))| ask.as_ref());
        for (offer, party) in asks.chain(self.asking.values()).chain(recent) {
            let taken = seats.entry(*offer).or_default();
            *taken = taken.saturating_add(*party);
        }
        seats
    }

    pub fn backing_off(&self, offer: &OfferKey, count: u8, now: Time) -> bool {
        self.backoffs.get(offer).is_some_and(|backoff| backoff.blocks(count, now))
    }

    /// Ends the back-off of each offer whose count has changed.
    pub fn observe(&mut self, date: crate::domain::calendar::Day, snapshot: &Snapshot) {
        self.backoffs.retain(|offer, backoff| {
            offer.date != date || snapshot.count(offer).is_none_or(|count| count == backoff.count)
        });
    }

    pub fn tidy(&mut self, now: Time) {
        self.answered.retain(|(_, at)| now < *at + MEMORY);
        self.backoffs.retain(|_, backoff| now < backoff.until + MEMORY);
    }

    pub fn askers(&self) -> impl Iterator<Item = OrderId> {
        self.asking.keys().copied()
    }

    pub fn standing(&self, id: OrderId) -> Standing {
        self.asking
            .get(&id)
            .map_or(Standing::Out, |&(offer, party)| Standing::Asking { offer, party })
    }
}

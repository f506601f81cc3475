//! A shard's claims and sightings: matching a poll against the book, and committing the wins.

use std::time::Duration;

use super::{Effect, Shard};
use crate::domain::{
    book::{Book, Poll, Win},
    calendar::Time,
    cluster::placement::Tenure,
    order::{Event, want::OrderId},
    polling::watchlist::FRESH_PERIODS,
    protocol::Now,
    railway::route::Route,
    storage::{Change, Outcome, Rejection, recorder::Lane},
};

/// A claim that may or may not have committed keeps its seats this long, by when the region's next
/// read of the shard's version has shown which.
const UNKNOWN_COMMIT_WAIT: Duration = Duration::from_secs(2);

type Matcher = fn(&mut Book, &Poll) -> Vec<(OrderId, Win)>;

impl Shard {
    pub(super) fn match_new_poll(&mut self, now: Now, asked: Route, effects: &mut Vec<Effect>) {
        self.match_poll(now.wall, asked, Book::allot, effects);
        if let Some(book) = &self.book
            && let Some(watch) = self.watchlist.get(asked)
            && self.ownership.is_some()
        {
            let wanted = book.wanted_stations(watch.route);
            self.watchlist.probe(asked, wanted, now.wall);
        }
    }

    /// For when holds that succeeded have made room for more, before the next poll.
    pub(super) fn match_last_poll_again(
        &mut self,
        now: Now,
        asked: Route,
        effects: &mut Vec<Effect>,
    ) {
        let Some(watch) = self.watchlist.get(asked) else { return };
        let fresh_for = watch.pace.allowed * FRESH_PERIODS;
        if watch.seen.as_ref().is_some_and(|seen| now.wall.since(seen.began) < fresh_for) {
            self.match_poll(now.wall, asked, Book::allot_again, effects);
        }
    }

    fn match_poll(&mut self, now: Time, asked: Route, matcher: Matcher, effects: &mut Vec<Effect>) {
        let Some(book) = &mut self.book else { return };
        let Some(ownership) = self.ownership else { return };
        let Some(watch) = self.watchlist.get(asked) else { return };
        let Some(seen) = watch.seen.as_ref().filter(|seen| seen.began >= ownership.since) else {
            return;
        };
        let suppliers = self.view.suppliers.available(&self.view.frequency.value.paused, now);
        let poll = Poll {
            route: watch.route,
            asked: asked.pair,
            snapshot: &seen.snapshot,
            stations: &self.view.stations,
            observed_at: seen.observed_at,
            now,
            stop_sale: self.setup.rules.stop_sale,
            can_book: suppliers.clone().next().is_some(),
        };
        let mut claims = Vec::new();
        let mut sightings = Vec::new();
        for (order, win) in matcher(book, &poll) {
            let tenure = Tenure { owner: self.setup.node.clone(), epoch: ownership.epoch };
            let fence = Some((self.setup.id, tenure));
            match win {
                Win::Claim(offer) => {
                    let turn = book.supplier_turn(order, &offer.key);
                    let supplier = suppliers.clone().cycle().nth(turn);
                    let supplier = supplier.expect("the book claims only if there is a supplier");
                    let attempt = self.hold_ids.attempt(supplier, now);
                    claims.push(Change { order, event: Event::Claim { offer, attempt }, fence });
                }
                Win::Sighting(source, offers) => {
                    let event = Event::Sighting { source, offers };
                    sightings.push(Change { order, event, fence });
                }
            }
        }
        for (lane, changes) in [(Lane::Urgent, claims), (Lane::Background, sightings)] {
            if !changes.is_empty() {
                effects.push(Effect::Record(lane, changes));
            }
        }
    }

    pub(super) fn recorded(
        &mut self,
        now: Now,
        outcomes: Vec<(OrderId, Outcome)>,
        effects: &mut Vec<Effect>,
    ) {
        for (order, outcome) in outcomes {
            match outcome {
                Ok(Ok(applied)) => self.end_write(now, order, applied.shown_at),
                Ok(Err(rejection)) => self.rejected(now, order, &rejection),
                Err(why) => {
                    effects.push(Effect::Log(why.log("a win may not have been recorded")));
                    self.in_doubt.push_back((now.uptime + UNKNOWN_COMMIT_WAIT, order));
                }
            }
        }
    }

    fn rejected(&mut self, now: Now, order: OrderId, rejection: &Rejection) {
        self.end_write(now, order, None);
        match rejection {
            Rejection::Missing => {
                if let Some(book) = &mut self.book {
                    book.forget(order);
                }
                self.followed_version = None;
            }
            // It matches no more unless it can raise the fence again.
            Rejection::Fenced => self.ownership = None,
            Rejection::Refused(_) => {}
        }
    }

    pub(super) fn end_doubts(&mut self, now: Now) {
        while let Some((_, order)) = self.in_doubt.pop_front_if(|(until, _)| *until <= now.uptime) {
            self.end_write(now, order, None);
        }
    }

    fn end_write(&mut self, now: Now, order: OrderId, shown_at: Option<i64>) {
        if let Some(book) = &mut self.book {
            book.written(order, shown_at, now.wall);
        }
    }
}

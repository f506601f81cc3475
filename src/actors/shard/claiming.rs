//! A shard's claims and sightings: matching a poll against the book, and committing the wins.

use std::time::Duration;

use actix::prelude::*;
use futures_util::future::join_all;

use super::Shard;
use crate::{
    actors::recorder::{Lane, Outcome},
    adapters::{
        clock,
        store::{Change, Rejection},
    },
    domain::{
        book::{Book, Poll, Win},
        order::Event,
        placement::Tenure,
        route::Route,
        want::OrderId,
        watchlist::FRESH_PERIODS,
    },
};

/// A claim that may or may not have committed keeps its seats until the version query can tell.
const DOUBT: Duration = Duration::from_secs(2);

type Matcher = fn(&mut Book, &Poll) -> Vec<(OrderId, Win)>;

impl Shard {
    /// Matches the poll that has just come in.
    pub(super) fn allot(&mut self, asked: Route, ctx: &mut Context<Self>) {
        self.match_poll(asked, Book::allot, ctx);
        let work = &mut self.work;
        if let Some((book, watch)) = work.book.as_ref().zip(work.watchlist.get(asked))
            && work.tenure.is_some()
        {
            let wanted = book.wanted_stations(watch.route);
            work.watchlist.probe(asked, wanted, clock::now());
        }
    }

    /// Matches the last poll once more, without waiting for the next.
    pub(super) fn allot_again(&mut self, asked: Route, ctx: &mut Context<Self>) {
        let fresh = self.work.watchlist.get(asked).is_some_and(|watch| {
            let began = watch.seen.as_ref().map(|seen| seen.began);
            began.is_some_and(|at| clock::now().since(at) < watch.pace.allowed * FRESH_PERIODS)
        });
        if fresh {
            self.match_poll(asked, Book::allot_again, ctx);
        }
    }

    fn match_poll(&mut self, asked: Route, matcher: Matcher, ctx: &mut Context<Self>) {
        let (hub, work) = (&self.hub, &mut self.work);
        let Some((book, (epoch, since))) = work.book.as_mut().zip(work.tenure) else { return };
        let Some(watch) = work.watchlist.get(asked) else { return };
        let Some(seen) = watch.seen.as_ref().filter(|seen| seen.began >= since) else { return };
        let poll = Poll {
            route: watch.route,
            asked: asked.pair,
            snapshot: &seen.snapshot,
            stations: &hub.stations(),
            observed_at: seen.observed_at,
            now: clock::now(),
            stop_sale: hub.rules.stop_sale,
            can_book: hub.can_book(),
        };
        let wins = matcher(book, &poll);
        if wins.is_empty() {
            return;
        }
        let suppliers = hub.available_suppliers();
        let (mut claims, mut sightings) = (Vec::new(), Vec::new());
        for (order, win) in wins {
            let fence = Some((self.id, Tenure { owner: hub.node.clone(), epoch }));
            match win {
                Win::Claim(offer) => {
                    match suppliers.iter().cycle().nth(book.supplier_turn(order, &offer.key)) {
                        Some(supplier) => {
                            let event = Event::Claim { offer, attempt: supplier.attempt() };
                            claims.push(Change { order, event, fence });
                        }
                        // The last supplier has dropped out just now.
                        None => book.written(order, None, poll.now),
                    }
                }
                Win::Sighting(source, offers) => {
                    sightings.push(Change {
                        order,
                        event: Event::Sighting { source, offers },
                        fence,
                    });
                }
            }
        }
        self.record(claims, Lane::Urgent, ctx);
        self.record(sightings, Lane::Background, ctx);
    }

    /// One future serves them all, since actix polls each of an actor's futures at every wake-up.
    fn record(&mut self, changes: Vec<Change>, lane: Lane, ctx: &mut Context<Self>) {
        if changes.is_empty() {
            return;
        }
        let ids: Vec<OrderId> = changes.iter().map(|change| change.order).collect();
        let outcomes = join_all(changes.into_iter().map(|one| self.hub.recorder.change(one, lane)));
        ctx.spawn(outcomes.into_actor(self).map(|outcomes, shard, ctx| {
            let mut doubtful = Vec::new();
            for (id, outcome) in ids.into_iter().zip(outcomes) {
                doubtful.extend(shard.settle(id, outcome).then_some(id));
            }
            if !doubtful.is_empty() {
                ctx.run_later(DOUBT, |shard, _| {
                    doubtful.into_iter().for_each(|id| shard.written(id, None))
                });
            }
        }));
    }

    /// Returns whether the outcome is in doubt.
    fn settle(&mut self, id: OrderId, outcome: Outcome) -> bool {
        let Ok(verdict) = outcome else { return true };
        self.written(id, verdict.as_ref().ok().and_then(|applied| applied.shown_at));
        match (verdict, &mut self.work.book) {
            (Err(Rejection::Missing), Some(book)) => {
                book.forget(id);
                self.work.followed = None;
            }
            // It matches no more unless it can raise the fence again.
            (Err(Rejection::Fenced), _) => self.work.tenure = None,
            _ => {}
        }
        false
    }

    fn written(&mut self, id: OrderId, version: Option<i64>) {
        if let Some(book) = &mut self.work.book {
            book.written(id, version, clock::now());
        }
    }
}

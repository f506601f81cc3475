//! A shard's claims and sightings: matching a poll against the book, and committing the wins.

use std::time::Duration;

use super::{Effect, Shard};
use crate::domain::{
    book::{Book, Poll, Win},
    booking::suppliers::SupplierHealth,
    calendar::Time,
    cluster::placement::Tenure,
    order::{
        Attempt, Buyer, Event, is_among,
        want::{OrderId, Terms},
    },
    plan::{HoldLimit, Plan},
    polling::watchlist::{FRESH_PERIODS, LastPoll},
    protocol::Now,
    railway::route::{Route, ShardId},
    storage::{Change, Outcome, Rejection, recorder::Lane},
};

/// A claim that may or may not have committed keeps its seats this long, by when the region's next
/// read of the shard's version has shown which.
const UNKNOWN_COMMIT_WAIT: Duration = Duration::from_secs(2);

type Matcher = fn(&mut Book, &Poll) -> Vec<(OrderId, Win)>;
type Usable<'a> = (&'a SupplierHealth, HoldLimit);

fn widest_of<'a>(suppliers: impl Iterator<Item = Usable<'a>>) -> Option<HoldLimit> {
    suppliers.map(|(_, limit)| limit).max_by_key(|limit| limit.passengers)
}

impl Shard {
    pub(super) fn match_new_poll(&mut self, now: Now, asked: Route, effects: &mut Vec<Effect>) {
        self.match_poll(now, asked, Book::allot, effects);
    }

    /// For when holds that succeeded have made room for more, or the polls of other routes have
    /// been fetched, before the next poll.
    pub(super) fn match_last_poll_again(
        &mut self,
        now: Now,
        asked: Route,
        effects: &mut Vec<Effect>,
    ) {
        let Some(watch) = self.watchlist.get(asked) else { return };
        let fresh_for = watch.pace.allowed * FRESH_PERIODS;
        if watch.seen.as_ref().is_some_and(|seen| now.wall.since(seen.began) < fresh_for) {
            self.match_poll(now, asked, Book::allot_again, effects);
            self.share_spoken_for(now.wall, asked, effects);
        }
    }

    fn match_poll(&mut self, now: Now, asked: Route, matcher: Matcher, effects: &mut Vec<Effect>) {
        if self.ownership.is_none() {
            return;
        }
        // It is taken out, so that matching can read the rest of the shard.
        let Some(mut book) = self.book.take() else { return };
        let wins = self.wins(&mut book, now.wall, asked, matcher);
        let mut claims = Vec::new();
        let mut sightings = Vec::new();
        for (order, win) in wins {
            let fence = self.fence();
            match win {
                Win::Claim(plan) => {
                    let attempt = self.attempt(&book, order, &plan, now.wall);
                    claims.push(Change { order, event: Event::Claim { plan, attempt }, fence });
                }
                Win::Sighting(sighting) => {
                    sightings.push(Change { order, event: Event::Sighting(sighting), fence });
                }
            }
        }
        for (lane, changes) in [(Lane::Urgent, claims), (Lane::Background, sightings)] {
            if !changes.is_empty() {
                effects.push(Effect::Record(lane, changes));
            }
        }
        let unseen = book.take_unseen().into_iter().collect();
        self.book = Some(book);
        self.fetch_last_polls(now, unseen, Some(asked), effects);
    }

    /// For a change that counts only while this shard is the owner.
    pub(super) fn fence(&self) -> Option<(ShardId, Tenure)> {
        let epoch = self.ownership?.epoch;
        Some((self.setup.id, Tenure { owner: self.setup.node.clone(), epoch }))
    }

    fn wins(
        &self,
        book: &mut Book,
        now: Time,
        asked: Route,
        matcher: Matcher,
    ) -> Vec<(OrderId, Win)> {
        let Some(watch) = self.watchlist.get(asked) else { return Vec::new() };
        let is_own = |seen: &&LastPoll| self.ownership.is_some_and(|own| seen.began >= own.since);
        let Some(seen) = watch.seen.as_ref().filter(is_own) else { return Vec::new() };
        let narrowed = |buyer: Buyer, terms: &Terms, widest: HoldLimit| {
            if terms.suppliers.is_empty() && !self.view.accounts.0.contains_key(&buyer.distributor)
            {
                return Some(widest);
            }
            widest_of(self.suppliers_for(buyer, terms, now))
        };
        let poll = Poll {
            route: watch.route,
            asked: asked.pair,
            snapshot: &seen.snapshot,
            stations: &self.view.stations,
            observed_at: seen.observed_at,
            now,
            stop_sale: self.setup.rules.stop_sale,
            hold_limit: widest_of(self.suppliers(now)),
            narrowed: &narrowed,
            last_poll: &|route| self.last_poll(route, now),
        };
        matcher(book, &poll)
    }

    /// Those that may get a new hold, as listed.
    fn suppliers(&self, now: Time) -> impl Iterator<Item = Usable<'_>> + Clone {
        let allows_several = self.view.cluster.all_read_format_2(&self.setup.node);
        let available = self.view.suppliers.available(&self.view.frequency.value.paused, now);
        available.map(move |one| (one, HoldLimit { allows_several, ..one.hold_limit() }))
    }

    /// Those of them that one order may use, each with what the order may spend.
    pub(super) fn suppliers_for<'a>(
        &'a self,
        buyer: Buyer,
        terms: &'a Terms,
        now: Time,
    ) -> impl Iterator<Item = Usable<'a>> + Clone {
        let accounts = &self.view.accounts;
        let room = accounts.room(buyer, now.day());
        let allowed = self.suppliers(now).filter(move |(one, _)| {
            accounts.allows(buyer.distributor, one.name()) && is_among(&terms.suppliers, one.name())
        });
        allowed.map(move |(one, limit)| (one, HoldLimit { room, ..limit }))
    }

    /// With the supplier whose turn it is, of those that can hold the plan.
    fn attempt(&mut self, book: &Book, order: OrderId, plan: &Plan, now: Time) -> Attempt {
        let criteria = book.criteria(order, &self.view.stations, now);
        let usable = self.suppliers_for(book.buyer(order), criteria.terms, now);
        let able = usable.filter(|(_, limit)| criteria.can_be_held(plan, *limit));
        let turn = plan.asks().map(|(offer, _)| book.supplier_turn(order, &offer)).sum();
        let (one, limit) = able.cycle().nth(turn).expect("the book claims only what one can hold");
        let name = one.name().to_owned();
        self.hold_ids.attempt(&name, limit, now)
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

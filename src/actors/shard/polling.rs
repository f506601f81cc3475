//! A shard's polls: sending them on time, claiming what they show, and sharing what they saw.

use std::{sync::Arc, time::Duration};

use actix::prelude::*;

use super::Shard;
use crate::{
    actors::hub::Hub,
    adapters::{
        bus::News,
        cache::{Observation, SeatCache},
        clock,
        metrics::METRICS,
        railway::{Failure, Inquiry},
        store::{Change, Rejection},
    },
    domain::{
        book::{Poll, Win},
        calendar::Time,
        order::Event,
        placement::Tenure,
        route::{Route, ShardId},
        seats::Snapshot,
        want::OrderId,
        watchlist::{FRESH_PERIODS, Query, Watch},
    },
};

/// Polls start on multiples of this, so that one wake-up of a thread sends many.
const GRID_MS: i64 = 20;
/// A claim that may or may not have committed keeps its seats until the version query can tell.
const DOUBT: Duration = Duration::from_secs(2);

impl Shard {
    /// Starts the polls that are due, and sets the alarm for the next.
    pub(super) fn poll_due(&mut self, ctx: &mut Context<Self>) {
        let now = clock::now();
        while let Some(Query { asked, known, urgent, due }) = self.work.watchlist.take_due(now) {
            let (railway, table) = (self.railway.clone(), self.hub.stations());
            let query =
                async move { railway.query(asked, known, urgent, &table).await }.into_actor(self);
            let flight = ctx.spawn(
                query.map(move |inquiry, shard, ctx| shard.landed(asked, due, inquiry, ctx)),
            );
            self.work.flights.insert(asked, flight);
        }
        let Some(due) = self.work.watchlist.next_due() else { return };
        let at = Time(due.0.saturating_add(GRID_MS - 1) / GRID_MS * GRID_MS);
        if self.work.alarm.is_none_or(|(set, _)| at < set) {
            let ring = ctx.run_later(at.since(now), |shard, ctx| {
                shard.work.alarm = None;
                shard.poll_due(ctx);
            });
            if let Some((_, later)) = self.work.alarm.replace((at, ring)) {
                ctx.cancel_future(later);
            }
        }
    }

    fn landed(
        &mut self,
        asked: Route,
        due: Time,
        Inquiry { began, outcome }: Inquiry,
        ctx: &mut Context<Self>,
    ) {
        self.work.flights.remove(&asked);
        METRICS.poll_lateness.observe(began.since(due).as_secs_f64());
        match outcome {
            Ok(_) => METRICS.polls_ok.inc(),
            Err(Failure::Failed(_)) => METRICS.polls_failed.inc(),
            Err(Failure::Refused(_)) => METRICS.polls_refused.inc(),
        }
        let changed = matches!(outcome, Ok(Some(_)));
        if let Some(watch) =
            self.work.watchlist.finish(asked, began, outcome.map_err(|why| why.to_string()))
            && let Some(observation) = observation(watch)
        {
            METRICS.orders_covered.inc_by(watch.orders.into());
            let (route, snapshot, period) =
                (watch.route, observation.snapshot.clone(), watch.pace.allowed);
            publish(&self.hub, self.id, asked, watch, observation, changed);
            self.allot(route, asked, &snapshot, began, ctx);
            self.send_digest(period);
        }
        self.poll_due(ctx);
    }

    fn allot(
        &mut self,
        route: Route,
        asked: Route,
        snapshot: &Arc<Snapshot>,
        began: Time,
        ctx: &mut Context<Self>,
    ) {
        let (now, work) = (clock::now(), &mut self.work);
        let Some((book, (epoch, since))) = work.book.as_mut().zip(work.tenure) else { return };
        work.watchlist.probe(asked, book.wanted_stations(route), now);
        if began < since {
            return;
        }
        let hub = self.hub.clone();
        let supplier = hub.next_supplier(None);
        let (stop_sale, can_book) = (hub.rules.stop_sale, supplier.is_some());
        for (order, win) in book.allot(&Poll {
            route,
            asked: asked.pair,
            snapshot,
            stations: &hub.stations(),
            began,
            now,
            stop_sale,
            can_book,
        }) {
            let event = match (win, supplier) {
                (Win::Claim(offer), Some(supplier)) => {
                    Event::Claim { offer, attempt: supplier.attempt() }
                }
                (Win::Sighting(source, offers), _) => Event::Sighting { source, offers },
                (Win::Claim(_), None) => continue,
            };
            let fence = Some((self.id, Tenure { owner: hub.node.clone(), epoch }));
            self.record(Change { order, event, fence }, now, ctx);
        }
    }

    fn record(&mut self, change: Change, sighted: Time, ctx: &mut Context<Self>) {
        let (id, is_claim) = (change.order, matches!(change.event, Event::Claim { .. }));
        let outcome = self.hub.recorder.change(change).into_actor(self);
        ctx.spawn(outcome.map(move |outcome, shard, ctx| match outcome {
            Ok(Ok(applied)) => {
                if is_claim {
                    METRICS.sighting_to_hold.observe(clock::now().since(sighted).as_secs_f64());
                }
                shard.written(id, applied.shown_at);
            }
            Ok(Err(rejection)) => {
                shard.written(id, None);
                match (rejection, &mut shard.work.book) {
                    (Rejection::Missing, Some(book)) => {
                        book.forget(id);
                        shard.work.followed = None;
                    }
                    // It matches no more unless it can raise the fence again.
                    (Rejection::Fenced, _) => shard.work.tenure = None,
                    _ => {}
                }
            }
            Err(_) => drop(ctx.run_later(DOUBT, move |shard, _| shard.written(id, None))),
        }));
    }

    fn written(&mut self, id: OrderId, version: Option<i64>) {
        if let Some(book) = &mut self.work.book {
            book.written(id, version, clock::now());
        }
    }

    /// Once a period, tells the other nodes which routes still look the same.
    fn send_digest(&mut self, period: Duration) {
        let now = clock::now();
        if self.hub.is_alone() || now < self.work.digest_at + period.mul_f64(0.9) {
            return;
        }
        self.work.digest_at = now;
        let seen = |(asked, watch): (Route, &Watch)| Some(observation(watch)?.seen(asked));
        let seen: Vec<_> = self.work.watchlist.iter().filter_map(seen).collect();
        self.hub.seats.share_seen(self.id, &seen);
        self.hub.bus.announce(Some(self.id), &News::Unchanged(seen));
    }
}

fn observation(watch: &Watch) -> Option<Observation> {
    let (at, snapshot) = watch.seen.clone()?;
    Some(Observation { snapshot, at, fresh_until: at + watch.pace.allowed * FRESH_PERIODS })
}

fn publish(
    hub: &Hub,
    shard: ShardId,
    asked: Route,
    watch: &mut Watch,
    observation: Observation,
    changed: bool,
) {
    if !hub.is_alone() && (changed || observation.at.since(watch.shared_at) > SeatCache::RESHARE) {
        watch.shared_at = observation.at;
        hub.seats.share(asked, &observation);
        hub.bus.announce(Some(shard), &News::Changed(asked, observation.clone()));
    }
    hub.seats.keep(asked, observation);
}

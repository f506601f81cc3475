//! A shard's polls: sending them on time, and sharing what they saw.

use std::time::Duration;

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
    },
    domain::{
        calendar::Time,
        route::{Route, ShardId},
        watchlist::{FRESH_PERIODS, Outcome, Query, Sight, Watch},
    },
};

/// Polls start on multiples of this, so that one wake-up of a thread sends many.
const GRID_MS: i64 = 20;

impl Shard {
    /// Starts the polls that are due, and sets the alarm for the next.
    pub(super) fn poll_due(&mut self, ctx: &mut Context<Self>) {
        let now = clock::now();
        while let Some(Query { asked, known, rank, due }) = self.work.watchlist.take_due(now) {
            let (railway, table) = (self.railway.clone(), self.hub.stations());
            let query =
                async move { railway.query(asked, known, rank, &table).await }.into_actor(self);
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

    fn landed(&mut self, asked: Route, due: Time, inquiry: Inquiry, ctx: &mut Context<Self>) {
        let Inquiry { began, age, outcome } = inquiry;
        self.work.flights.remove(&asked);
        METRICS.poll_lateness.observe(began.since(due).as_secs_f64());
        let changed = matches!(outcome, Ok(Some(_)));
        let (counter, outcome) = match outcome {
            Ok(snapshot) => (&METRICS.polls_ok, Outcome::Good(snapshot, age)),
            Err(why @ Failure::Failed(_)) => {
                (&METRICS.polls_failed, Outcome::Failed(why.to_string()))
            }
            Err(why @ Failure::Rejected(_)) => {
                (&METRICS.polls_failed, Outcome::Rejected(why.to_string()))
            }
            Err(why @ Failure::Refused(_)) => {
                (&METRICS.polls_refused, Outcome::Failed(why.to_string()))
            }
        };
        counter.inc();
        if let Some(watch) = self.work.watchlist.finish(asked, began, outcome)
            && let Some(observation) = observation(watch)
        {
            METRICS.orders_covered.inc_by(watch.orders.into());
            let period = watch.pace.allowed;
            publish(&self.hub, self.id, asked, watch, observation, changed);
            self.allot(asked, ctx);
            self.send_digest(period);
        }
        self.poll_due(ctx);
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
    let Sight { snapshot, began, observed_at } = watch.seen.clone()?;
    let fresh_until = began + watch.pace.allowed * FRESH_PERIODS;
    Some(Observation { snapshot, at: observed_at, fresh_until })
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

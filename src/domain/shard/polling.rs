//! A shard's polls: sending them on time, and sharing what they saw.

use std::time::Duration;

use super::{Effect, Shard, ShardStatus};
use crate::domain::{
    book::Book,
    calendar::Time,
    cluster::heartbeat::Load,
    polling::{
        observation::{Observation, SHARE_AGAIN_AFTER},
        query::{Failure, Inquiry},
        watchlist::{FRESH_PERIODS, LastPoll, PacingRules, PollResult, PollingNeeds, Watch},
    },
    protocol::Now,
    railway::route::Route,
};

/// Polls start on multiples of this, so that one wake-up of a thread sends many.
const GRID_MS: i64 = 20;

impl Shard {
    /// Brings the watchlist in line with the book, the frequency and the budget.
    pub(super) fn plan_polls(&mut self, now: Now, effects: &mut Vec<Effect>) {
        let version = self.book().map(Book::version);
        if std::mem::replace(&mut self.followed_version, version) != version
            && let Some(book) = &self.book
        {
            self.watchlist.follow(book.routes(), now.wall);
            self.watchlist.unpolled_since = None;
        }
        let pacing = PacingRules {
            frequency: &self.view.frequency.value,
            configured: self.setup.configured_period,
            allowances: self.view.allowances,
            rules: &self.setup.rules,
        };
        let PollingNeeds { demands, stale } = self.watchlist.plan(&pacing, now.wall);
        let given_up =
            self.polls_in_flight.extract_if(.., |asked| !self.watchlist.in_flight(*asked));
        effects.extend(given_up.map(Effect::CancelPoll));

        let load = Load {
            ready_shards: self.ownership.is_some().into(),
            routes: self.watchlist.iter().filter(|(asked, watch)| *asked == watch.route).count(),
            orders: self.book().map_or(0, Book::orders),
            stale_routes: stale,
        };
        effects.push(Effect::Publish(ShardStatus { at: now.uptime, load, demands }));
        self.start_due_polls(now, effects);
    }

    pub(super) fn start_due_polls(&mut self, now: Now, effects: &mut Vec<Effect>) {
        while let Some(query) = self.watchlist.take_due(now.wall) {
            self.polls_in_flight.insert(query.asked);
            effects.push(Effect::Poll(query));
        }
        self.next_poll = self.watchlist.next_due().map(|due| {
            let on_grid = Time(due.0.saturating_add(GRID_MS - 1) / GRID_MS * GRID_MS);
            now.uptime + on_grid.since(now.wall)
        });
    }

    pub(super) fn polled(
        &mut self,
        now: Now,
        asked: Route,
        Inquiry { began, age, outcome }: Inquiry,
        effects: &mut Vec<Effect>,
    ) {
        self.polls_in_flight.remove(&asked);
        let has_changed = matches!(outcome, Ok(Some(_)));
        let result = match outcome {
            Ok(snapshot) => PollResult::Good(snapshot, age),
            Err(why @ Failure::Rejected(_)) => PollResult::Rejected(why.to_string()),
            Err(why) => PollResult::Failed(why.to_string()),
        };
        if let Some(watch) = self.watchlist.finish(asked, began, result)
            && let Some(observation) = observation(watch)
        {
            let is_due = observation.at.since(watch.shared_at) > SHARE_AGAIN_AFTER;
            if !self.setup.is_alone && (has_changed || is_due) {
                watch.shared_at = observation.at;
                effects.push(Effect::ShareObservation(asked, observation.clone()));
            }
            effects.push(Effect::KeepObservation { asked, observation, orders: watch.orders });
            let period = watch.pace.allowed;
            self.match_new_poll(now, asked, effects);
            self.share_unchanged(now.wall, period, effects);
            if self.poll_again_if_too_early(now, asked) {
                self.plan_polls(now, effects);
            }
        }
        self.start_due_polls(now, effects);
    }

    /// A poll from before the take-over matches nothing. If it shows seats that are wanted, they
    /// should not wait for the next beat. Returns whether it does; if so, call `plan_polls`.
    pub(super) fn poll_again_if_too_early(&mut self, now: Now, asked: Route) -> bool {
        let (Some(book), Some(ownership)) = (&self.book, self.ownership) else { return false };
        let Some(watch) = self.watchlist.get(asked) else { return false };
        let is_worth_it = watch.seen.as_ref().is_some_and(|seen| {
            seen.began < ownership.since && book.wants_seats_in(watch.route, &seen.snapshot)
        });
        if is_worth_it {
            self.watchlist.poll_again(asked, now.wall);
        }
        is_worth_it
    }

    /// Once a period, tells the other nodes which routes still look the same.
    fn share_unchanged(&mut self, now: Time, period: Duration, effects: &mut Vec<Effect>) {
        if self.setup.is_alone || now < self.digest_at + period.mul_f64(0.9) {
            return;
        }
        self.digest_at = now;
        let seen = |(asked, watch): (Route, &Watch)| Some(observation(watch)?.seen(asked));
        effects.push(Effect::ShareUnchanged(self.watchlist.iter().filter_map(seen).collect()));
    }
}

fn observation(watch: &Watch) -> Option<Observation> {
    let LastPoll { snapshot, began, observed_at } = watch.seen.clone()?;
    let fresh_until = began + watch.pace.allowed * FRESH_PERIODS;
    Some(Observation { snapshot, at: observed_at, fresh_until })
}

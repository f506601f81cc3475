//! What a shard tells the others of its polls, and what it reads of theirs.
//!
//! A plan can span shards. Whichever of them polls last sees the other parts in its node's cache,
//! less the seats that their own queues have taken, and claims the whole plan.

use std::{sync::Arc, time::Duration};

use super::{Effect, Shard};
use crate::domain::{
    calendar::Time,
    order::want::Changes,
    polling::{
        following::Audience,
        observation::{Observation, SHARE_FOR_PLANS_AFTER},
        schedule::{Idle, idle},
        watchlist::{FRESH_PERIODS, LastPoll, Watch},
    },
    protocol::Now,
    railway::{route::Route, seats::Ask},
};

/// By then the other nodes have noticed the same, and listen to every shard.
const SHARE_AGAIN_AFTER: Duration = Duration::from_secs(3);

impl Shard {
    /// When Redis has gone, the other nodes need each snapshot. When it is back, it may be empty.
    pub(super) fn share_again_if_due(&mut self, now: Now) {
        if self.was_redis_failing != self.view.is_redis_failing {
            self.was_redis_failing = self.view.is_redis_failing;
            self.share_again_at = Some(now.uptime + SHARE_AGAIN_AFTER);
        }
        if self.share_again_at.take_if(|at| *at <= now.uptime).is_some() {
            self.watchlist.iter_mut().for_each(|watch| watch.shared_at = Time(0));
        }
    }

    /// After a poll has been matched.
    pub(super) fn share_poll(
        &mut self,
        now: Time,
        asked: Route,
        has_changed: bool,
        effects: &mut Vec<Effect>,
    ) {
        let has_changed = self.update_spoken_for(now, asked) || has_changed;
        let Some(watch) = self.watchlist.get_mut(asked) else { return };
        let Some(observation) = observation(watch) else { return };
        let is_in_plans = self.book.as_ref().is_some_and(|book| book.is_in_plans(watch.route));
        let audience = Audience::of(asked, watch.shared_at, now);
        let is_due = audience == Audience::Everyone
            || is_in_plans && now.since(watch.shared_at) > SHARE_FOR_PLANS_AFTER;
        if !self.setup.is_alone && (has_changed || is_due) {
            watch.shared_at = now;
            effects.push(Effect::ShareObservation(asked, observation.clone(), audience));
        }
        effects.push(Effect::KeepObservation { asked, observation, orders: watch.orders });
    }

    /// The routes on which these changes ask for seats.
    pub(super) fn routes_asked_on(&self, changes: &Changes) -> Vec<Route> {
        let asks = changes.entries.iter().flat_map(|(_, standing)| standing.asks());
        let route = |(key, _): Ask| Route {
            pair: self.view.stations.cities(key.stations()),
            date: key.date,
        };
        let mut routes: Vec<Route> = asks.map(route).collect();
        routes.sort();
        routes.dedup();
        routes
    }

    /// Between two polls of a route, when more of its seats are spoken for.
    pub(super) fn share_spoken_for(&mut self, now: Time, asked: Route, effects: &mut Vec<Effect>) {
        if self.update_spoken_for(now, asked)
            && let Some(observation) = self.watchlist.get(asked).and_then(observation)
        {
            if !self.setup.is_alone {
                effects.push(Effect::ShareObservation(
                    asked,
                    observation.clone(),
                    Audience::Followers,
                ));
            }
            effects.push(Effect::KeepObservation { asked, observation, orders: 0 });
        }
    }

    /// Returns whether that has changed.
    fn update_spoken_for(&mut self, now: Time, asked: Route) -> bool {
        let (Some(book), Some(watch)) = (&self.book, self.watchlist.get_mut(asked)) else {
            return false;
        };
        let Some(seen) = &watch.seen else { return false };
        let spoken_for = book.spoken_for(asked, &seen.snapshot, seen.observed_at, now);
        std::mem::replace(&mut watch.spoken_for, spoken_for) != watch.spoken_for
    }

    /// Once a period, tells its followers which routes still look the same.
    pub(super) fn share_unchanged(
        &mut self,
        now: Time,
        period: Duration,
        effects: &mut Vec<Effect>,
    ) {
        if self.setup.is_alone || now < self.digest_at + period.mul_f64(0.9) {
            return;
        }
        self.digest_at = now;
        let seen = |(asked, watch): (Route, &Watch)| Some(observation(watch)?.seen(asked));
        effects.push(Effect::ShareUnchanged(self.watchlist.iter().filter_map(seen).collect()));
    }

    /// A route that is not on sale is known to have nothing. A poll from before this shard was
    /// taken over is not fresh, since it may show seats that the last owner has asked for.
    pub(super) fn last_poll(&self, route: Route, now: Time) -> Option<Observation> {
        if let Some(Idle::Past | Idle::BeforePresale(_)) = idle(route, &self.setup.rules, now) {
            return Some(Observation::new(Arc::default(), now, Time::NEVER));
        }
        let (mut seen, began) = match self.watchlist.get(route).filter(|one| one.seen.is_some()) {
            Some(watch) => {
                // The book itself knows which of these seats are spoken for.
                let seen = Observation { spoken_for: Vec::new(), ..observation(watch)? };
                (seen, watch.seen.as_ref()?.began)
            }
            None => {
                let seen = self.view.last_polls.as_ref()?.last_poll(route)?;
                let at = seen.at;
                (seen, at)
            }
        };
        if self.ownership.is_none_or(|owned| began < owned.since) {
            seen.fresh_until = seen.at;
        }
        Some(seen)
    }

    /// For polls that NATS has not brought. Afterwards, the last poll of `then` is matched again.
    pub(super) fn fetch_last_polls(
        &mut self,
        now: Now,
        mut routes: Vec<Route>,
        then: Option<Route>,
        effects: &mut Vec<Effect>,
    ) {
        let is_elsewhere = |route: &Route| self.watchlist.get(*route).is_none();
        routes.retain(|route| is_elsewhere(route) && !self.fetched.contains_key(route));
        if !self.setup.is_alone && !routes.is_empty() {
            let until = now.uptime + self.default_period();
            self.fetched.extend(routes.iter().map(|route| (*route, until)));
            effects.push(Effect::FetchLastPolls { routes, then });
        }
    }
}

fn observation(watch: &Watch) -> Option<Observation> {
    let LastPoll { snapshot, began, observed_at } = watch.seen.clone()?;
    let fresh_until = began + watch.pace.allowed * FRESH_PERIODS;
    Some(Observation {
        snapshot,
        at: observed_at,
        fresh_until,
        spoken_for: watch.spoken_for.clone(),
        gone: None,
    })
}

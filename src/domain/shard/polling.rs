//! A shard's polls: sending them on time, and acting on what they saw.

use super::{Effect, Setup, Shard, ShardStatus, View};
use crate::domain::{
    book::Book,
    calendar::Time,
    cluster::heartbeat::{Load, MAX_MISSING_PARTS},
    polling::{
        budget::Rank,
        pacing::PacingRules,
        query::{Failure, Inquiry},
        watchlist::{PollResult, PollingNeeds},
    },
    protocol::Now,
    railway::{route::Route, seats::Snapshot},
};

/// Polls start on multiples of this, so that one wake-up of a thread sends many.
const GRID_MS: i64 = 20;

pub(super) fn pacing_rules<'a>(view: &'a View, setup: &Setup, now: Time) -> PacingRules<'a> {
    PacingRules {
        frequency: &view.frequency.value,
        configured: setup.configured_period,
        allowances: view.allowances,
        today: now.day(),
    }
}

impl Shard {
    /// Brings the watchlist in line with the book, the frequency and the budget.
    pub(super) fn plan_polls(&mut self, now: Now, effects: &mut Vec<Effect>) {
        let version = self.book().map(Book::version);
        if std::mem::replace(&mut self.followed_version, version) != version
            && let Some(book) = &self.book
        {
            self.watchlist.follow(book.routes(), now.wall);
            self.watchlist.weigh_fallbacks(|route| book.fallback_orders(route));
            self.watchlist.unpolled_since = None;
        }
        let pacing = pacing_rules(&self.view, &self.setup, now.wall);
        let PollingNeeds { mut demands, stale, experience } =
            self.watchlist.plan(&pacing, &self.setup.rules, now.wall);
        demands[Rank::Fallback as usize].extend(self.surveying.demand());
        let given_up =
            self.polls_in_flight.extract_if(.., |asked| !self.watchlist.in_flight(*asked));
        effects.extend(given_up.map(Effect::CancelPoll));

        let load = Load {
            ready_shards: self.ownership.is_some().into(),
            routes: self.watchlist.iter().filter(|(asked, watch)| *asked == watch.route).count(),
            orders: self.book().map_or(0, Book::direct_orders),
            stale_routes: stale,
        };
        let missing_parts =
            self.book().into_iter().flat_map(Book::missing_parts).take(MAX_MISSING_PARTS).collect();
        let status = ShardStatus { at: now.uptime, load, demands, experience, missing_parts };
        effects.push(Effect::Publish(status));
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
        if let Ok(changed) = &outcome {
            self.learn(asked, changed.as_ref(), began);
        }
        let result = match outcome {
            Ok(snapshot) => PollResult::Good(snapshot, age),
            Err(why @ Failure::Rejected(_)) => PollResult::Rejected(why.message()),
            Err(why) => PollResult::Failed(why.message()),
        };
        let is_first = self.watchlist.get(asked).is_some_and(|watch| watch.seen.is_none());
        if let Some(watch) = self.watchlist.finish(asked, began, result) {
            let period = watch.pace.allowed;
            if is_first && let Some(book) = &mut self.book {
                book.surveys.retry_afresh(now.uptime);
            }
            self.match_new_poll(now, asked, effects);
            self.share_poll(now.wall, asked, has_changed, effects);
            self.share_unchanged(now.wall, period, effects);
            self.notice_suspensions(now, asked, effects);
            self.probe_stations(now, asked);
            if self.poll_again_if_too_early(now, asked) {
                self.plan_polls(now, effects);
            }
        }
        self.start_due_polls(now, effects);
    }

    fn learn(&mut self, asked: Route, changed: Option<&Snapshot>, began: Time) {
        let (Some(book), Some(watch)) = (&self.book, self.watchlist.get_mut(asked)) else { return };
        let found = changed.zip(watch.seen.as_ref()).map_or(0, |(after, before)| {
            book.count_returns(watch.route, &before.snapshot, after, &self.view.stations)
        });
        watch.learn(found, began);
        self.checkpoints.has_new_finds |= found > 0;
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

    /// It may end the watch of a station pair that was polled on its own.
    fn probe_stations(&mut self, now: Now, asked: Route) {
        if let Some(book) = &self.book
            && let Some(watch) = self.watchlist.get(asked)
            && self.ownership.is_some()
        {
            let wanted = book.wanted_stations(watch.route);
            self.watchlist.probe(asked, wanted, now.wall);
        }
    }
}

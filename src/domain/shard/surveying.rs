//! A home shard keeps its orders' fallback routes up to date, and fetches the stop lists for that.
//! The same rounds take its orders into the railway's waitlist.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use itertools::Itertools;

use super::{Effect, Shard};
use crate::domain::{
    HashMap,
    book::Surveyed,
    order::{Event, want::OrderId},
    plan::{Criteria, Scene, Sight, survey::Surveyor},
    polling::{
        budget::{Demand, Rank},
        query::Failure,
        schedule::{Idle, idle},
    },
    protocol::{Log, Now, Uptime, earliest},
    railway::{
        route::Route,
        stops::{StopList, StopsQuery},
    },
    storage::{Change, Outcome},
};

/// One round is short, so that the thread's polls stay on time: this many orders, and no further
/// survey once `DIRECT_ROUTES` have been looked at. Orders with equal terms share a survey.
const ORDERS: usize = 32;
const DIRECT_ROUTES: usize = 60;
const BETWEEN_ROUNDS: Duration = Duration::from_millis(100);
const MAX_WAITING_LISTS: usize = 256;
/// What a shard asks of the budget while stop lists are waiting.
const DEMAND: Demand = Demand { rate: 2.0, weight: 4.0 };
/// A list that failed or was empty counts as empty for this long.
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Surveying {
    next_round: Uptime,
    is_recording: bool,
    /// By train id, each with when it is forgotten.
    stop_lists: HashMap<Box<str>, (Arc<StopList>, Uptime)>,
    /// The first may be in flight.
    wanted: VecDeque<StopsQuery>,
    is_fetching: bool,
    last_fetch: Option<Uptime>,
}

impl Surveying {
    pub fn demand(&self) -> Option<Demand> {
        (!self.wanted.is_empty()).then_some(DEMAND)
    }

    pub fn tidy(&mut self, now: Uptime) {
        self.stop_lists.retain(|_, (_, until)| now < *until);
    }

    fn want(&mut self, query: StopsQuery) {
        let is_new = self.wanted.iter().all(|other| other.train_id != query.train_id);
        if is_new && self.wanted.len() < MAX_WAITING_LISTS {
            self.wanted.push_back(query);
        }
    }
}

impl Shard {
    pub(super) fn next_survey_wake(&self) -> Option<Uptime> {
        earliest([self.next_round(), self.next_fetch()])
    }

    fn next_round(&self) -> Option<Uptime> {
        let is_free = self.ownership.is_some() && !self.surveying.is_recording;
        let due = self.book.as_ref().filter(|_| is_free)?.surveys.next_due()?;
        Some(due.max(self.surveying.next_round))
    }

    /// On a short budget, stop lists are spaced out like polls.
    fn next_fetch(&self) -> Option<Uptime> {
        let Surveying { wanted, is_fetching, last_fetch, .. } = &self.surveying;
        if wanted.is_empty() || *is_fetching || self.view.frequency.value.paused.polling {
            return None;
        }
        let rate = self.view.allowances.rate(Rank::Fallback, DEMAND);
        let gap = if rate < DEMAND.rate { rate.max(1e-3).recip() } else { 0.0 };
        Some(last_fetch.map_or(Uptime::AT_ONCE, |last| last + Duration::from_secs_f64(gap)))
    }

    pub(super) fn survey_if_due(&mut self, now: Now, effects: &mut Vec<Effect>) {
        if self.next_round().is_some_and(|due| due <= now.uptime) {
            self.surveying.next_round = now.uptime + BETWEEN_ROUNDS;
            self.survey(now, effects);
        }
        if self.next_fetch().is_some_and(|due| due <= now.uptime) {
            self.surveying.last_fetch = Some(now.uptime);
            if self.setup.rules.closed_until(now.wall).is_some() {
                return self.surveying.wanted.clear();
            }
            self.surveying.is_fetching = true;
            effects.extend(self.surveying.wanted.front().cloned().map(Effect::FetchStops));
        }
    }

    fn survey(&mut self, now: Now, effects: &mut Vec<Effect>) {
        let Some(book) = &self.book else { return };
        let due = book.surveys.due(now.uptime, ORDERS);
        let Round { surveyed, mut changes, missing_stops, mut unseen } = self.round(&due, now);
        for (id, outcome) in surveyed {
            changes.extend(self.join(id, now.wall, &mut unseen));
            if let Some(book) = &mut self.book {
                book.surveys.done(id, outcome, now.uptime);
            }
        }
        missing_stops.into_iter().for_each(|query| self.surveying.want(query));
        self.fetch_last_polls(now, unseen, None, effects);
        if !changes.is_empty() {
            self.surveying.is_recording = true;
            effects.push(Effect::RecordSurveys(changes));
        }
    }

    fn round(&self, due: &[OrderId], now: Now) -> Round {
        let mut round = Round::default();
        let Some(book) = &self.book else { return round };
        let timetable =
            |route| Some(Scene::stale(route, self.last_poll(route, now.wall)?.snapshot));
        let sight = Sight::new(timetable);
        let stop_list = |id: &str| Some(self.surveying.stop_lists.get(id)?.0.clone());
        let mut found: Vec<(Criteria, Vec<Route>, bool)> = Vec::new();
        let mut looked_at = 0;
        for &id in due {
            let criteria = book.criteria(id, &self.view.stations, now.wall);
            let wants_entry = criteria.terms.joining.is_some();
            if !criteria.terms.journey().is_surveyed_here() {
                round.surveyed.push((id, Surveyed::WithoutEntry));
                continue;
            }
            let stored = &criteria.terms.journey().fallbacks;
            let alike = found.iter().position(|(one, ..)| std::ptr::eq(one.terms, criteria.terms));
            if alike.is_none() {
                if looked_at >= DIRECT_ROUTES {
                    continue;
                }
                let direct = criteria.direct_routes();
                looked_at += direct.len();
                let survey = Surveyor { criteria, sight: &sight, stop_list: &stop_list }.survey();
                let is_early = |route| {
                    matches!(idle(route, &self.setup.rules, now.wall), Some(Idle::BeforePresale(_)))
                };
                let is_all_on_sale = !direct.into_iter().any(is_early);
                found.push((
                    criteria,
                    survey.or_else(stored),
                    survey.is_complete && is_all_on_sale,
                ));
                round.missing_stops.extend(survey.missing_stops);
            }
            let (_, routes, is_complete) = &found[alike.unwrap_or(found.len() - 1)];
            let is_same = routes.iter().sorted().eq(stored.iter().sorted());
            round
                .changes
                .extend((!is_same).then(|| Change::unfenced(id, Event::Survey(routes.clone()))));
            // An order that is rewritten comes back at once. One whose write fails is retried.
            let outcome = match is_same && *is_complete {
                _ if wants_entry => Surveyed::WithoutEntry,
                true => Surveyed::Complete,
                false => Surveyed::Incomplete,
            };
            round.surveyed.push((id, outcome));
        }
        round.unseen = sight.unknown();
        round
    }

    pub(super) fn surveys_recorded(
        &mut self,
        outcomes: Vec<(OrderId, Outcome)>,
        effects: &mut Vec<Effect>,
    ) {
        self.surveying.is_recording = false;
        let failure = outcomes.into_iter().find_map(|(_, outcome)| outcome.err());
        effects.extend(failure.map(|why| {
            Effect::Log(why.log("fallback routes or waitlist entries were not stored"))
        }));
    }

    pub(super) fn stops_fetched(
        &mut self,
        now: Now,
        result: Result<Arc<StopList>, Failure>,
        effects: &mut Vec<Effect>,
    ) {
        self.surveying.is_fetching = false;
        let Some(query) = self.surveying.wanted.pop_front() else { return };
        let list = result.unwrap_or_else(|why| {
            let text = format!("the stops of train {} were not read: {why}", query.train_id);
            effects.push(Effect::Log(Log::Warn(text)));
            Arc::default()
        });
        let life = if list.0.is_empty() { ASK_AGAIN_AFTER } else { StopList::LIFE };
        self.surveying.stop_lists.insert(query.train_id, (list, now.uptime + life));
        if let Some(book) = self.book.as_mut().filter(|_| self.surveying.wanted.is_empty()) {
            book.surveys.retry_now(now.uptime);
        }
    }
}

#[derive(Default)]
struct Round {
    surveyed: Vec<(OrderId, Surveyed)>,
    changes: Vec<Change>,
    missing_stops: Vec<StopsQuery>,
    unseen: Vec<Route>,
}

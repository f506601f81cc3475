//! Works out an order's fallback routes: those that its longer rides and transfer legs are on.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use itertools::{Itertools, iproduct};

use super::{Criteria, Section, Sight, Trip};
use crate::domain::{
    calendar::Day,
    order::{LongerRide, MAX_ROUTES, Transfer},
    railway::{
        route::{Pair, Route, Telecode},
        seats::{Row, Run, TrainStatus},
        stops::{DAY_MINUTES, Stop, StopList, StopsQuery},
    },
};

/// While stop lists are missing, fewer trains than this are not worth rewriting the order for.
const ENOUGH_TRAINS: usize = 12;
/// Stations to change at, where the order names none.
const MAX_PICKED_VIA: usize = 3;

#[derive(Debug, Default)]
pub struct Survey {
    /// The most promising first, and no more than the order has room for.
    pub routes: Vec<Route>,
    pub missing_stops: Vec<StopsQuery>,
    /// False if a poll or a stop list that it needs was not at hand.
    pub is_complete: bool,
    room: usize,
}

impl Survey {
    /// An incomplete survey takes nothing away that there is room for.
    pub fn or_else(&self, stored: &[Route]) -> Vec<Route> {
        let kept = stored.iter().filter(|_| !self.is_complete);
        self.routes.iter().chain(kept).copied().unique().take(self.room).collect()
    }
}

/// A direct train that the order would take.
struct DirectTrain {
    date: Day,
    run: Run,
    stops: Arc<StopList>,
}

pub struct Surveyor<'a> {
    pub criteria: Criteria<'a>,
    pub sight: &'a Sight<'a>,
    /// By train id.
    pub stop_list: &'a dyn Fn(&str) -> Option<Arc<StopList>>,
}

impl Surveyor<'_> {
    pub fn survey(&self) -> Survey {
        let journey = self.criteria.terms.journey();
        let direct = self.criteria.direct_routes();
        let room = MAX_ROUTES.saturating_sub(direct.len());
        let mut survey = Survey { is_complete: true, room, ..Survey::default() };
        let needs_stops = journey.longer_ride.is_some()
            || journey.transfer.as_ref().is_some_and(|transfer| transfer.via.is_empty());
        let mut trains = Vec::new();
        for route in direct.iter().filter(|_| needs_stops) {
            trains.extend(self.direct_trains(*route, &mut survey));
        }

        let longer = journey.longer_ride.iter().flat_map(|most| self.longer_routes(&trains, *most));
        let transfers = match &journey.transfer {
            Some(transfer) => self.transfer_routes(transfer, &trains, &mut survey),
            None => Vec::new(),
        };
        // A transfer's routes are of use only together. The two kinds take turns for the room.
        for mut group in transfers.into_iter().interleave(longer.map(|route| vec![route])) {
            group.retain(|route| !direct.contains(route) && !survey.routes.contains(route));
            if survey.routes.len() + group.len() <= room {
                survey.routes.extend(group);
            }
        }
        survey
    }

    /// Those whose stop lists are at hand.
    fn direct_trains(&self, route: Route, survey: &mut Survey) -> Vec<DirectTrain> {
        let rows = self.rows(route, Section::Whole, survey);
        let listed_first = |row: &Row| self.criteria.trains.iter().position(|t| *t == row.train);
        let mut trains = Vec::new();
        let missing_before = survey.missing_stops.len();
        for row in rows.into_iter().sorted_by_key(listed_first) {
            let Some(run) = row.run else { continue };
            match (self.stop_list)(&row.train_id) {
                Some(stops) => {
                    survey.is_complete &= !stops.0.is_empty();
                    trains.push(DirectTrain { date: route.date, run, stops });
                }
                None => survey.missing_stops.extend(StopsQuery::of(&row)),
            }
        }
        if survey.missing_stops.len() > missing_before {
            survey.is_complete = false;
            if trains.len() < ENOUGH_TRAINS {
                trains.clear();
            }
        }
        trains
    }

    /// The rows of a route that the order would take for a section, with seats or without.
    fn rows(&self, route: Route, section: Section, survey: &mut Survey) -> Vec<Row> {
        let Some(scene) = self.sight.scene(route) else {
            survey.is_complete = false;
            return Vec::new();
        };
        let is_wanted = |row: &&Row| {
            row.status != TrainStatus::Suspended
                && self.criteria.terms.classes.iter().any(|class| row.seats_of(*class).is_some())
                && self.criteria.takes(&Trip::of_row(route.date, row), section, row.sold_as)
        };
        scene.snapshot.rows.iter().filter(is_wanted).cloned().collect()
    }

    /// A route promises more the more trains it serves, and the less of their run it adds.
    fn longer_routes(&self, trains: &[DirectTrain], most: LongerRide) -> Vec<Route> {
        let mut promise: BTreeMap<Route, i32> = BTreeMap::new();
        for DirectTrain { date, run, stops } in trains {
            let (from, to) = (run.from_stop.get(), run.to_stop.get());
            let Some((board, alight)) = stops.stop(from).zip(stops.stop(to)) else { continue };
            let starts = stops.numbered(from.saturating_sub(most.before), from);
            let ends = stops.numbered(to, to.saturating_add(most.after));
            for (start, end) in iproduct!(starts, ends) {
                let Some(pair) = self.cities(start.code, end.code) else { continue };
                let days = start.depart_min / DAY_MINUTES - board.depart_min / DAY_MINUTES;
                let added =
                    board.depart_min - start.depart_min + end.arrive_min - alight.arrive_min;
                let route = Route { pair, date: date.plus(days) };
                *promise.entry(route).or_default() += 100_000 / (30 + added.max(0));
            }
        }
        let best_first = promise.into_iter().sorted_by_key(|(_, promise)| -promise);
        best_first.map(|(route, _)| route).collect()
    }

    /// For each station and date: a first leg's route, and those of the second legs that follow it.
    fn transfer_routes(
        &self,
        transfer: &Transfer,
        trains: &[DirectTrain],
        survey: &mut Survey,
    ) -> Vec<Vec<Route>> {
        let Criteria { terms, dates, now, .. } = self.criteria;
        let dates = dates.iter().filter(|date| **date >= now.day());
        let via =
            if transfer.via.is_empty() { self.pick_via(trains) } else { transfer.via.clone() };
        let mut groups = Vec::new();
        for (&via, &date) in iproduct!(&via, dates) {
            let firsts = terms.from.iter().filter_map(|from| self.cities(Some(*from), Some(via)));
            let seconds = terms.to.iter().filter_map(|to| self.cities(Some(via), Some(*to)));
            for pair in firsts.unique() {
                let first = Route { pair, date };
                let days = self.days_of_second_leg(first, transfer, survey);
                let seconds = iproduct!(seconds.clone().unique(), days);
                let seconds = seconds.map(|(pair, date)| Route { pair, date });
                groups.push([first].into_iter().chain(seconds).collect());
            }
        }
        groups
    }

    /// The same day, until a poll of the first leg says when its trains arrive.
    fn days_of_second_leg(
        &self,
        first: Route,
        transfer: &Transfer,
        survey: &mut Survey,
    ) -> Vec<Day> {
        let longest_wait = Duration::from_secs(u64::from(transfer.max_wait) * 60);
        let arrivals = self.rows(first, Section::FirstLeg, survey).into_iter();
        let arrivals = arrivals.map(|row| row.arrives(first.date));
        let days = arrivals.flat_map(|arrival| [arrival.day(), (arrival + longest_wait).day()]);
        let last_day = self.criteria.terms.arrive_by.map(|latest| latest.day());
        let days: Vec<Day> =
            days.filter(|day| last_day.is_none_or(|last| *day <= last)).sorted().dedup().collect();
        if days.is_empty() { vec![first.date] } else { days }
    }

    /// The stations at which most direct trains stop on the way; of equals, those nearest half-way.
    fn pick_via(&self, trains: &[DirectTrain]) -> Vec<Telecode> {
        let mut calls: BTreeMap<Telecode, (i32, i32)> = BTreeMap::new();
        for DirectTrain { run, stops, .. } in trains {
            let ridden: Vec<&Stop> =
                stops.numbered(run.from_stop.get(), run.to_stop.get()).collect();
            let [board, between @ .., alight] = &ridden[..] else { continue };
            let half_way = (board.depart_min + alight.arrive_min) / 2;
            for (code, stop) in between.iter().filter_map(|stop| Some((stop.code?, stop))) {
                let (count, distance) = calls.entry(code).or_default();
                *count += 1;
                *distance += (stop.arrive_min - half_way).abs();
            }
        }
        let best_first = calls.into_iter().sorted_by_key(|(_, (count, far))| (-count, *far));
        let city = |code: &Telecode| self.criteria.table.city_of(code)[0];
        best_first
            .map(|(code, _)| code)
            .filter(|code| self.criteria.may_change_at(*code))
            .unique_by(city)
            .take(MAX_PICKED_VIA)
            .collect()
    }

    fn cities(&self, from: Option<Telecode>, to: Option<Telecode>) -> Option<Pair> {
        let (from, to) = from.zip(to).filter(|(from, to)| from != to)?;
        Some(self.criteria.table.cities(Pair { from, to }))
    }
}

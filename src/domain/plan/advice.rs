//! What `explain` can tell an order from the polls at hand: other ways home, and what is in the way.

use serde::Serialize;
use utoipa::ToSchema;

use super::{Criteria, HoldLimit, Plan, PlanKind, PlanView, Search, Sight, choices};
use crate::domain::{
    HashSet,
    calendar::{Clock, SalesRules, Time},
    message::{Message, msg},
    order::{Accounts, Journey, LongerRide, Mode, Order, Split, State, Transfer, want::Want},
    polling::observation::{LastPolls, Observation},
    railway::{
        route::Route,
        seats::{Fen, Offer, Row, TrainNumber},
        stations::Stations,
    },
    text::Invalid,
};

const OF_EACH_KIND: usize = 3;
/// A longer ticket can start, and a second leg can leave, this many days from a wanted date.
const DAYS_AROUND: u32 = 3;

/// A plan that has seats now.
#[derive(Serialize, ToSchema)]
pub struct Alternative {
    /// In English, for a traveller.
    text: String,
    pub message: Message,
    /// False if the order must be amended to take it.
    asked: bool,
    #[serde(flatten)]
    plan: PlanView,
}

#[derive(Serialize, ToSchema)]
pub struct Note {
    kind: NoteKind,
    pub text: String,
    message: Message,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum NoteKind {
    /// It has some of its tickets.
    PartTicketed,
    /// It has given back `booking.releases_per_day` plans today.
    ReleasesUsedUp,
    NoDirectTrain,
    ViaNeeded,
    /// Where it stands in the railway's waitlist.
    Waitlist,
    /// A supplier's latest refusal.
    Refused,
    /// Buying is paused for its distributor, or the day's spending limit is nearly used.
    DistributorLimit,
    /// A train that it names, or has a ticket for, is withdrawn.
    Suspended,
    /// None of its trains is on sale yet.
    SaleOpens,
    /// Other stations of its cities have trains too.
    SameCity,
    /// It has ended without a ticket.
    Seen,
}

pub struct Adviser<'a> {
    pub order: &'a Order,
    pub polls: &'a dyn LastPolls,
    pub table: &'a Stations,
    pub rules: &'a SalesRules,
    pub now: Time,
}

impl Adviser<'_> {
    /// Whether some of its routes have been polled, and none has a train between its stations.
    pub fn sees_no_direct_train(&self) -> bool {
        let spec = &self.order.spec;
        let mut polls = Vec::new();
        for (leg, &date) in itertools::iproduct!(&spec.legs, &spec.asked.dates) {
            // A station pair is polled on its own if its city's reply lacks it.
            for pair in [leg.cities, leg.stations] {
                match self.polls.last_poll(Route { pair, date }) {
                    Some(seen) if seen.snapshot.serves(leg.stations) => return false,
                    seen => polls.extend(seen),
                }
            }
        }
        if self.order.state != State::Watching || polls.is_empty() {
            return false;
        }
        let terms = self.order.want().terms;
        let mut rows = polls.iter().flat_map(|seen| &seen.snapshot.rows);
        !rows.any(|row| terms.serves(row.stations, row.sold_as, self.table))
    }

    /// Those that follow from the calendar and the polls. They are not stored, since a timetable
    /// can change.
    pub fn warnings(&self) -> impl Iterator<Item = Invalid> {
        let no_train = self.sees_no_direct_train().then(msg::no_direct_train_seen);
        let is_too_late = |opens: &Time| self.order.ends() <= *opens;
        let deadline = self.order.spec.asked.deadline.and_then(|_| self.sale_opens());
        let too_early = deadline.filter(is_too_late).map(msg::deadline_before_sale);
        let all = [("to", no_train), ("deadline", too_early)];
        all.into_iter().filter_map(|(field, cause)| Some(Invalid::new(field, cause?)))
    }

    /// The soonest that a watching order could buy, if none of its trains is on sale yet. Before
    /// presale only the day is known.
    fn sale_opens(&self) -> Option<Time> {
        let want = (self.order.state == State::Watching).then(|| self.order.want())?;
        let mut openings = Vec::new();
        for route in want.itinerary.routes().filter(|route| route.date >= self.now.day()) {
            let presale = self.rules.presale_opens(route.date);
            if self.now < presale {
                openings.push(presale);
                continue;
            }
            let seen = self.polls.last_poll(route)?;
            for row in seen.snapshot.rows.iter().filter(|row| wants(&want, row.train)) {
                if want.terms.serves(row.stations, row.sold_as, self.table) {
                    openings.push(row.opens_after(self.now)?);
                }
            }
        }
        openings.into_iter().min()
    }

    /// The trains that it would take, were they not between other stations of its cities.
    fn trains_at_other_stations(&self) -> usize {
        let want = self.order.want();
        let on_route = |route: Route| {
            let snapshot = self.polls.last_poll(route)?.snapshot;
            let serves = |row: &Row| want.terms.serves(row.stations, row.sold_as, self.table);
            Some(snapshot.trains_apart_from(serves).filter(|train| wants(&want, *train)).count())
        };
        want.itinerary.routes().filter_map(on_route).max().unwrap_or(0)
    }

    pub fn notes(&self, accounts: &Accounts) -> Vec<Note> {
        let order = self.order;
        let is_watching = order.state == State::Watching;
        let mut notes = Vec::new();
        let mut note =
            |kind, message: Message| notes.push(Note { kind, text: message.to_string(), message });
        if order.has_tickets() && !order.is_fully_ticketed() {
            note(NoteKind::PartTicketed, msg::sentence(order.what_is_missing()));
        }
        if let Some(given) = order.progress.given_back.filter(|_| is_watching)
            && order.rests_on() == Some(self.now.day())
        {
            note(NoteKind::ReleasesUsedUp, msg::releases_used_up(given.plans));
        }
        if self.sees_no_direct_train() {
            note(NoteKind::NoDirectTrain, msg::no_direct_train());
        }
        if self.needs_via() {
            note(NoteKind::ViaNeeded, msg::via_needed());
        }
        if let Some(refusal) = &order.progress.refusal {
            note(NoteKind::Refused, msg::last_refused(&refusal.supplier, refusal.describe()));
        }
        self.waitlist().into_iter().for_each(|text| note(NoteKind::Waitlist, text));
        self.limit(accounts).into_iter().for_each(|text| note(NoteKind::DistributorLimit, text));
        for one in &order.progress.suspended_trains {
            note(NoteKind::Suspended, msg::named_train_suspended(one.train, one.date));
        }
        match self.sale_opens() {
            Some(at) if at.clock() == Clock(0) => {
                note(NoteKind::SaleOpens, msg::presale_opens(at.day()))
            }
            Some(at) => note(NoteKind::SaleOpens, msg::sale_opens(at)),
            None => {}
        }
        if is_watching
            && !order.spec.asked.same_city
            && let count @ 1.. = self.trains_at_other_stations()
        {
            note(NoteKind::SameCity, msg::same_city_has_more(count));
        }
        self.what_was_seen().into_iter().for_each(|text| note(NoteKind::Seen, text));
        notes
    }

    fn what_was_seen(&self) -> Option<Message> {
        let Order { state, spec, progress, .. } = self.order;
        if state.is_live() || self.order.has_tickets() || spec.asked.mode == Mode::Notify {
            return None;
        }
        Some(match progress.missed.as_deref() {
            None => msg::nothing_on_record(),
            Some([]) => msg::no_seats_were_seen(),
            Some([nearest, ..]) if nearest.mismatch.is_some() => msg::seats_did_not_fit(),
            Some(_) => msg::seats_went_elsewhere(),
        })
    }

    fn waitlist(&self) -> Option<Message> {
        let Order { spec, state, .. } = self.order;
        let could_join =
            spec.asked.waitlist && *state == State::Watching && !self.order.has_tickets();
        match self.order.open_entry() {
            Some(entry) if entry.is_leaving => Some(msg::is_leaving_waitlist(&entry.supplier)),
            Some(entry) => {
                let choices = choices::named(&entry.choices);
                Some(msg::is_in_waitlist(&entry.supplier, entry.state, choices))
            }
            None => could_join.then(msg::not_in_waitlist),
        }
    }

    fn limit(&self, accounts: &Accounts) -> Option<Message> {
        let order = self.order;
        let buys = order.state == State::Watching && order.spec.asked.mode != Mode::Notify;
        if accounts.0.get(&order.distributor).filter(|_| buys)?.rules.paused {
            return Some(msg::distributor_paused());
        }
        let room = accounts.room(order.buyer(), self.now.day())?;
        let want = order.want();
        let criteria = Criteria::of(&want, self.table, self.now);
        let cheapest_on = |route: Route| {
            let seen = self.polls.last_poll(route)?;
            let offers = seen.snapshot.rows.iter().flat_map(|row| {
                row.seats.iter().map(move |seats| Offer::new(route.date, row, *seats))
            });
            offers.filter(|one| criteria.would_wait_for(one)).filter_map(|one| one.fare).min()
        };
        let cheapest = criteria.direct_routes().into_iter().filter_map(cheapest_on).min();
        let needed = cheapest.unwrap_or(Fen(1)).times(want.terms.least_seats());
        (room < needed.0.into()).then(|| msg::limit_nearly_used(Fen(room as u32)))
    }

    fn needs_via(&self) -> bool {
        let Order { spec, progress, state, .. } = self.order;
        if *state != State::Watching
            || spec.asked.transfer.as_ref().is_none_or(|t| !t.via.is_empty())
        {
            return false;
        }
        let want = self.order.want();
        let direct = Criteria::of(&want, self.table, self.now).direct_routes();
        let polls: Vec<Observation> =
            direct.into_iter().filter_map(|route| self.polls.last_poll(route)).collect();
        let stops_on_the_way = |row: &Row| {
            want.terms.serves(row.stations, row.sold_as, self.table)
                && row.run.is_some_and(|run| run.to_stop.get() - 1 > run.from_stop.get())
        };
        let mut rows = polls.iter().flat_map(|seen| &seen.snapshot.rows);
        !polls.is_empty()
            && !rows.any(stops_on_the_way)
            && (progress.fallbacks.is_empty() || spec.asked.longer_ride.is_some())
    }

    /// Picks the routes whose trains could be part of an alternative, if they had seats.
    pub fn could_help(&self) -> impl Fn(Route, &Observation) -> bool {
        let could_help = self.row_filter();
        move |route, seen| self.is_near(route) && seen.snapshot.rows.iter().any(&could_help)
    }

    /// Picks those of them that have seats in a wanted class.
    pub fn helps_now(&self) -> impl Fn(Route, &Observation) -> bool {
        let (could_help, classes) = (self.row_filter(), self.order.want().terms.classes);
        move |route, seen| {
            let has_seats = |row: &&Row| {
                row.seats.iter().any(|one| one.count > 0 && classes.contains(&one.class))
            };
            self.is_near(route)
                && seen.is_fresh(self.now)
                && seen.snapshot.rows.iter().filter(has_seats).any(&could_help)
        }
    }

    fn is_near(&self, route: Route) -> bool {
        let dates = &self.order.spec.asked.dates;
        dates.iter().any(|date| date.0.abs_diff(route.date.0) <= DAYS_AROUND)
    }

    fn row_filter(&self) -> impl Fn(&Row) -> bool {
        let want = self.order.want();
        let direct = Criteria::of(&want, self.table, self.now).direct_routes();
        let polls = direct.into_iter().filter_map(|route| self.polls.last_poll(route));
        let train_ids: HashSet<Box<str>> = polls
            .flat_map(|seen| {
                seen.snapshot.rows.iter().map(|row| row.train_id.clone()).collect::<Vec<_>>()
            })
            .collect();
        move |row| {
            want.terms.starts_at(row.stations.from, self.table)
                || want.terms.ends_at(row.stations.to, self.table)
                || train_ids.contains(&row.train_id)
        }
    }

    /// The best plans of each kind but the direct one, on its own routes and on `others`.
    pub fn alternatives(&self, others: &[Route]) -> Vec<Alternative> {
        let asked = self.order.want();
        let own = asked.terms.journey();
        let sight = Sight::new(|route| {
            Some(self.polls.last_poll(route)?.scene(route, self.rules.stop_sale, self.now))
        });
        let direct = Criteria::of(&asked, self.table, self.now).direct_routes();
        let best = |kind, split| -> Vec<Plan> {
            let mut want: Want = asked.clone();
            let most = LongerRide::MAX_STOPS;
            let waits = own.transfer.clone().unwrap_or_default();
            want.terms.journey = Some(Box::new(Journey {
                split,
                longer_ride: Some(LongerRide {
                    before: most,
                    after: most,
                    max_extra_fen: Fen(u32::MAX),
                }),
                transfer: Some(Transfer { via: Vec::new(), ..waits }),
                fallbacks: others.iter().copied().filter(|one| !direct.contains(one)).collect(),
                rests_on: None,
                ..own.clone()
            }));
            let criteria = Criteria::of(&want, self.table, self.now);
            let all = Search::new(criteria, &sight, HoldLimit::NONE).all(kind);
            all.into_iter().take(OF_EACH_KIND).collect()
        };

        let mode = self.order.spec.asked.mode;
        let all_at_once = if own.split == Split::OneByOne { Split::Never } else { own.split };
        let mut plans = Vec::new();
        if mode != Mode::Notify {
            plans = best(PlanKind::Split, Split::Classes);
        }
        if mode == Mode::Ticket && plans.is_empty() {
            plans = best(PlanKind::Split, Split::OneByOne);
        }
        plans.extend(best(PlanKind::LongerRide, own.split));
        plans.extend(best(PlanKind::Transfer, all_at_once));
        let criteria = Criteria::of(&asked, self.table, self.now);
        let alternative = |plan: Plan| {
            let message = self.describe(&plan, &asked);
            Alternative {
                text: message.to_string(),
                message,
                asked: criteria.accepts(&plan, HoldLimit::NONE),
                plan: plan.view(asked.terms.party),
            }
        };
        plans.into_iter().map(alternative).collect()
    }

    fn describe(&self, plan: &Plan, want: &Want) -> Message {
        let text = plan.describe(self.table);
        match &plan.0[..] {
            [only] if only.seats < want.terms.seats_missing(only.section) => {
                msg::enough_for(text, only.seats)
            }
            _ => text,
        }
    }
}

fn wants(Want { trains, terms, .. }: &Want, train: TrainNumber) -> bool {
    (trains.is_empty() || trains.contains(&train)) && terms.allows(train)
}

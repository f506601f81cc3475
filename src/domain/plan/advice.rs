//! What `explain` can tell an order from the polls at hand: other ways home, and what is in the way.

use std::time::Duration;

use serde::Serialize;
use utoipa::ToSchema;

use super::{Criteria, HoldLimit, Plan, PlanKind, PlanView, Search, Sight, choices};
use crate::domain::{
    calendar::Time,
    order::{Accounts, Journey, LongerRide, Mode, Order, Split, State, Transfer, want::Want},
    polling::observation::{LastPolls, Observation},
    railway::{
        route::Route,
        seats::{Fen, Offer, Row},
        stations::Stations,
    },
};

const OF_EACH_KIND: usize = 3;
/// A longer ticket can start, and a second leg can leave, this many days from a wanted date.
const DAYS_AROUND: u32 = 3;

pub const NO_DIRECT_TRAIN: &str = "to: no direct train runs between these stations on the dates \
    that have been looked at; it takes same_city, or a transfer with via";

/// A plan that has seats now.
#[derive(Serialize, ToSchema)]
pub struct Alternative {
    /// In English, for a traveller.
    pub text: String,
    /// False if the order must be amended to take it.
    asked: bool,
    #[serde(flatten)]
    plan: PlanView,
}

#[derive(Serialize, ToSchema)]
pub struct Note {
    kind: NoteKind,
    pub text: String,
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
}

pub struct Adviser<'a> {
    pub order: &'a Order,
    pub polls: &'a dyn LastPolls,
    pub table: &'a Stations,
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

    pub fn notes(&self, accounts: &Accounts) -> Vec<Note> {
        let order = self.order;
        let mut notes = Vec::new();
        let mut note = |kind, text: String| notes.push(Note { kind, text });
        if order.has_tickets() && !order.is_fully_ticketed() {
            note(NoteKind::PartTicketed, format!("{}.", order.what_is_missing()));
        }
        if let Some(given) = order.progress.given_back.filter(|_| order.state == State::Watching)
            && order.rests_on() == Some(self.now.day())
        {
            let text = format!(
                "It has given back {} plans today over a missing part or a required place, which \
                 is the limit (releases_per_day). Until tomorrow it tries no plan of several \
                 parts, and no class in which it requires a place.",
                given.plans
            );
            note(NoteKind::ReleasesUsedUp, text);
        }
        if self.sees_no_direct_train() {
            note(NoteKind::NoDirectTrain, "No direct train runs between its stations.".into());
        }
        if self.needs_via() {
            let text = "No direct train stops on the way, so there is no station to change at: \
                        transfer.via is needed.";
            note(NoteKind::ViaNeeded, text.into());
        }
        if let Some(refusal) = &order.progress.refusal {
            note(NoteKind::Refused, format!("{} last refused it: {refusal}.", refusal.supplier));
        }
        self.waitlist().into_iter().for_each(|text| note(NoteKind::Waitlist, text));
        self.limit(accounts).into_iter().for_each(|text| note(NoteKind::DistributorLimit, text));
        notes
    }

    fn waitlist(&self) -> Option<String> {
        let Order { spec, state, .. } = self.order;
        Some(match self.order.open_entry() {
            Some(entry) if entry.is_leaving => format!(
                "It is leaving {}'s waitlist, and waits for proof that the entry won no ticket.",
                entry.supplier
            ),
            Some(entry) => format!(
                "Its entry in {}'s waitlist is {}, for {}.",
                entry.supplier,
                entry.state,
                choices::named(&entry.choices)
            ),
            None if spec.asked.waitlist
                && *state == State::Watching
                && !self.order.has_tickets() =>
            {
                "It is not in the waitlist. That takes a wanted train that is sold out and open to \
                 it, none with seats, and a supplier that may be asked and takes the whole party."
                    .into()
            }
            None => return None,
        })
    }

    fn limit(&self, accounts: &Accounts) -> Option<String> {
        let order = self.order;
        let buys = order.state == State::Watching && order.spec.asked.mode != Mode::Notify;
        if accounts.0.get(&order.distributor).filter(|_| buys)?.rules.paused {
            return Some("Buying is paused for its distributor.".into());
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
        (room < needed.0.into()).then(|| {
            format!(
                "Only {} is left of its distributor's spending limit for today.",
                Fen(room as u32)
            )
        })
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

    /// Picks the routes that could have an alternative, out of all that a node has heard of.
    pub fn route_filter(&self) -> impl Fn(Route, &Observation) -> bool {
        let want = self.order.want();
        let direct = Criteria::of(&want, self.table, self.now).direct_routes();
        let polls = direct.into_iter().filter_map(|route| self.polls.last_poll(route));
        let train_ids: Vec<Box<str>> = polls
            .flat_map(|seen| {
                seen.snapshot.rows.iter().map(|row| row.train_id.clone()).collect::<Vec<_>>()
            })
            .collect();
        move |route, seen| {
            let could_help = |row: &Row| {
                row.seats
                    .iter()
                    .any(|seats| seats.count > 0 && want.terms.classes.contains(&seats.class))
                    && (want.terms.starts_at(row.stations.from, self.table)
                        || want.terms.ends_at(row.stations.to, self.table)
                        || train_ids.contains(&row.train_id))
            };
            want.itinerary.dates.iter().any(|date| date.0.abs_diff(route.date.0) <= DAYS_AROUND)
                && seen.is_fresh(self.now)
                && seen.snapshot.rows.iter().any(could_help)
        }
    }

    /// The best plans of each kind but the direct one, on its own routes and on `others`.
    pub fn alternatives(&self, others: &[Route], stop_sale: Duration) -> Vec<Alternative> {
        let asked = self.order.want();
        let own = asked.terms.journey();
        let sight = Sight::new(|route| {
            Some(self.polls.last_poll(route)?.scene(route, stop_sale, self.now))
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
        let alternative = |plan: Plan| Alternative {
            text: self.describe(&plan, &asked),
            asked: criteria.accepts(&plan, HoldLimit::NONE),
            plan: plan.view(asked.terms.party),
        };
        plans.into_iter().map(alternative).collect()
    }

    fn describe(&self, plan: &Plan, want: &Want) -> String {
        let text = plan.describe(self.table);
        match &plan.0[..] {
            [only] if only.seats < want.terms.seats_missing(only.section) => {
                format!("{text}, enough for {} of the party", only.seats)
            }
            _ => text,
        }
    }
}

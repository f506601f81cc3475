//! Why an order has no ticket yet.

use std::sync::Arc;

use futures_util::future::join_all;
use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Result, access::Caller, orders::Orders, seats::Lookups};
use crate::{
    adapters::{bus::Bus, cache::SeatCache, clock, latest::Latest, railway::Pool},
    domain::{
        book::explain::{Findings, Question, verdicts},
        booking::suppliers::Suppliers,
        calendar::{Day, SalesRules, Time},
        order::{Accounts, Hold, Mode, Order, State, want::OrderId},
        plan::advice::{Adviser, Alternative, Note},
        polling::{
            frequency::Frequency,
            schedule::{Idle, idle},
        },
        railway::{
            route::{Route, Telecode},
            stations::Stations,
        },
        storage::Versioned,
    },
};

#[derive(Serialize, ToSchema)]
pub struct Explanation {
    id: OrderId,
    state: State,
    summary: String,
    /// Empty unless the order is watching.
    routes: Vec<RouteReport>,
    /// The routes that are watched for its longer rides and transfers, the most promising first.
    fallback_routes: Vec<FallbackRoute>,
    /// What else has seats now, by the polls at hand, whether the order asks for it or not.
    alternatives: Vec<Alternative>,
    /// Each is in the summary too.
    notes: Vec<Note>,
}

#[derive(Serialize, ToSchema)]
struct FallbackRoute {
    from: Telecode,
    to: Telecode,
    date: Day,
    /// The last good poll.
    observed_at: Option<Time>,
}

#[derive(Serialize, ToSchema)]
struct RouteReport {
    /// The station that stands for the city.
    from: Telecode,
    to: Telecode,
    date: Day,
    status: RouteStatus,
    /// When presale opens, or closed hours end.
    until: Option<Time>,
    #[serde(flatten)]
    findings: Findings,
}

#[derive(Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum RouteStatus {
    Watching,
    NotYetPolled,
    Failing,
    Paused,
    BeforePresale,
    ClosedHours,
    Past,
}

pub struct Explainer {
    pub rules: SalesRules,
    pub shards: u16,
    pub orders: Arc<Orders>,
    pub lookups: Arc<Lookups>,
    pub seats: Arc<SeatCache>,
    pub bus: Arc<Bus>,
    pub grab: Arc<Pool>,
    pub stations: Latest<Stations>,
    pub frequency: Latest<Versioned<Frequency>>,
    pub suppliers: Latest<Suppliers>,
    pub accounts: Latest<Accounts>,
}

impl Explainer {
    pub async fn explain(&self, caller: &Caller, id: &str) -> Result<Explanation> {
        let order = self.orders.record(caller, id).await?.order;
        let itinerary = order.want().itinerary;
        let watched = itinerary.routes().filter(|_| order.state == State::Watching);
        let routes = join_all(watched.map(|route| self.report(&order, route))).await;
        let is_watching = order.state == State::Watching;
        let fallbacks = if is_watching { &order.progress.fallbacks[..] } else { &[] };
        let own = itinerary.routes().filter(|_| is_watching).chain(fallbacks.iter().copied());
        let is_fresh =
            |route: &Route| self.seats.local(*route).is_some_and(|one| one.is_fresh(clock::now()));
        self.seats.fetch(own.filter(|route| !is_fresh(route)).collect(), self.shards).await;

        let table = self.stations.get();
        let adviser =
            Adviser { order: &order, polls: &*self.seats, table: &table, now: clock::now() };
        let notes = adviser.notes(&self.accounts.get());
        let alternatives = if is_watching {
            adviser.alternatives(&self.seats.routes(adviser.route_filter()), self.rules.stop_sale)
        } else {
            Vec::new()
        };
        let mut summary = vec![self.summary(&order, &routes)];
        summary.extend(notes.iter().map(|note| note.text.clone()));
        summary.extend(alternatives.first().map(|best| format!("On sale now: {}.", best.text)));
        Ok(Explanation {
            id: order.id,
            state: order.state,
            summary: summary.join(" "),
            routes,
            fallback_routes: fallbacks.iter().map(|route| self.fallback(*route)).collect(),
            alternatives,
            notes,
        })
    }

    fn fallback(&self, route: Route) -> FallbackRoute {
        let observed_at = self.seats.local(route).map(|seen| seen.at);
        FallbackRoute { from: route.pair.from, to: route.pair.to, date: route.date, observed_at }
    }

    async fn report(&self, order: &Order, route: Route) -> RouteReport {
        let now = clock::now();
        let question = Question { order: order.id, want: order.want(), route };
        let findings = match self.bus.ask(route.pair.shard(self.shards), question).await {
            Some(findings) => findings,
            // Without its shard, the last observation still tells all but the queue.
            None => self.lookups.last_seen(route).await.map_or_else(Findings::default, |seen| {
                Findings {
                    observed_at: Some(seen.at),
                    trains: verdicts(
                        &order.want(),
                        route,
                        &seen.snapshot,
                        &self.stations.get(),
                        self.rules.stop_sale,
                        now,
                    ),
                    ..Findings::default()
                }
            }),
        };
        let (status, until) = match idle(route, &self.rules, now) {
            Some(Idle::Past) => (RouteStatus::Past, None),
            Some(Idle::BeforePresale(until)) => (RouteStatus::BeforePresale, Some(until)),
            Some(Idle::Closed(until)) => (RouteStatus::ClosedHours, Some(until)),
            None if self.frequency.get().value.paused.polling => (RouteStatus::Paused, None),
            None if findings.failed_polls > 0 => (RouteStatus::Failing, None),
            None if findings.observed_at.is_none() => (RouteStatus::NotYetPolled, None),
            None => (RouteStatus::Watching, None),
        };
        let period_ms = findings.period_ms.filter(|_| idle(route, &self.rules, now).is_none());
        let findings = Findings { period_ms, ..findings };
        RouteReport {
            from: route.pair.from,
            to: route.pair.to,
            date: route.date,
            status,
            until,
            findings,
        }
    }

    fn can_book(&self) -> bool {
        let paused = &self.frequency.get().value.paused;
        self.suppliers.get().available(paused, clock::now()).next().is_some()
    }

    fn summary(&self, order: &Order, routes: &[RouteReport]) -> String {
        if order.has_open_plan() {
            let has = |hold: &Hold| format!("{} has its hold on {}", hold.supplier, hold.offer.key);
            return format!(
                "The order is {}: {}.",
                order.state,
                order.open_holds().map(has).join("; ")
            );
        }
        let any = |status: RouteStatus| routes.iter().any(|route| route.status == status);
        let rests_until = self.grab.paused_until();
        let sentence = match () {
            () if order.state != State::Watching => {
                return format!("The order is {}.", order.state);
            }
            () if order.spec.asked.mode != Mode::Notify && !self.can_book() => {
                "Nothing can be bought: booking is paused, or every supplier is busy or silent."
            }
            () if rests_until > clock::now() => {
                return format!("The railway has refused, and polling rests until {rests_until}.");
            }
            () if any(RouteStatus::Failing) => "Polls of the railway are failing.",
            () if any(RouteStatus::Watching) => {
                "Watching; each wanted train is listed with its reason."
            }
            () if any(RouteStatus::NotYetPolled) => "Waiting for the first poll.",
            () if any(RouteStatus::Paused) => "Polling is paused.",
            () if any(RouteStatus::ClosedHours) => "The railway is closed for the night.",
            () => "No date is on sale.",
        };
        sentence.into()
    }
}

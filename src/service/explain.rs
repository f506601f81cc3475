//! Why an order has no ticket yet.

use std::sync::Arc;

use futures_util::future::join_all;
use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Result, access::Caller, orders::Orders};
use crate::{
    adapters::{bus::Bus, cache::SeatCache, clock, latest::Latest, railway::Pool},
    domain::{
        book::explain::{Findings, Question, verdicts},
        booking::suppliers::Suppliers,
        calendar::{Day, SalesRules, Time},
        message::{Message, msg},
        order::{Accounts, Hold, Missed, Mode, Order, State, want::OrderId},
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

/// The most routes of other nodes that are fetched to look for alternatives.
const MAX_RELATED: usize = 200;

#[derive(Serialize, ToSchema)]
pub struct Explanation {
    id: OrderId,
    state: State,
    summary: String,
    /// The summary's first sentence. The notes and the best alternative make the rest.
    summary_message: Message,
    /// False while booking is paused, or no supplier is taking holds.
    can_buy: bool,
    /// For an order that ended without a ticket: up to 8 offers that were seen while it watched,
    /// those that came nearest to fitting first.
    seen: Vec<Missed>,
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
        let is_watching = order.state == State::Watching;
        let fallbacks = if is_watching { &order.progress.fallbacks[..] } else { &[] };
        let own = itinerary.routes().filter(|_| is_watching).chain(fallbacks.iter().copied());
        self.seats.fetch_all(own.collect()).await;
        let routes = join_all(watched.map(|route| self.report(&order, route))).await;

        let table = self.stations.get();
        let adviser = Adviser {
            order: &order,
            polls: &*self.seats,
            table: &table,
            rules: &self.rules,
            now: clock::now(),
        };
        let notes = adviser.notes(&self.accounts.get());
        let alternatives = if is_watching {
            self.fetch_related(&adviser).await;
            adviser.alternatives(&self.seats.routes(adviser.helps_now()))
        } else {
            Vec::new()
        };
        let summary_message = self.summary(&order, &routes);
        let mut summary = vec![summary_message.to_string()];
        summary.extend(notes.iter().map(|note| note.text.clone()));
        summary.extend(
            alternatives.first().map(|best| msg::on_sale_now(best.message.clone()).to_string()),
        );
        Ok(Explanation {
            id: order.id,
            state: order.state,
            summary: summary.join(" "),
            summary_message,
            can_buy: self.can_buy(&order),
            seen: order.progress.missed.clone().unwrap_or_default(),
            routes,
            fallback_routes: fallbacks.iter().map(|route| self.fallback(*route)).collect(),
            alternatives,
            notes,
        })
    }

    /// This node knows the trains of other nodes' routes, and Redis their seats. Those nearest to
    /// the order's dates come first.
    async fn fetch_related(&self, adviser: &Adviser<'_>) {
        if self.seats.is_shared() {
            let dates = &adviser.order.spec.asked.dates;
            let days_off =
                |route: &Route| dates.iter().map(|one| one.0.abs_diff(route.date.0)).min();
            let related = self.seats.routes(adviser.could_help()).into_iter();
            self.seats.fetch_all(related.sorted_by_key(days_off).take(MAX_RELATED).collect()).await;
        }
    }

    fn fallback(&self, route: Route) -> FallbackRoute {
        let observed_at = self.seats.local(route).map(|seen| seen.at);
        FallbackRoute { from: route.pair.from, to: route.pair.to, date: route.date, observed_at }
    }

    async fn report(&self, order: &Order, route: Route) -> RouteReport {
        let now = clock::now();
        let question = Question { order: order.id, want: order.want(), route };
        let mut findings = match self.bus.ask(route.pair.shard(self.shards), question).await {
            Some(findings) => findings,
            // Without its shard, the last observation still tells all but the queue.
            None => self.seats.local(route).map_or_else(Findings::default, |seen| Findings {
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
        if idle(route, &self.rules, now).is_some() {
            (findings.period_ms, findings.period_reason, findings.period_message) =
                (None, None, None);
        }
        for verdict in &mut findings.trains {
            verdict.add_refusal(route.date, &order.progress.refused_offers);
        }
        RouteReport {
            from: route.pair.from,
            to: route.pair.to,
            date: route.date,
            status,
            until,
            findings,
        }
    }

    /// A `notify` order needs no supplier.
    fn can_buy(&self, order: &Order) -> bool {
        let (frequency, accounts) = (self.frequency.get(), self.accounts.get());
        let may_use = |name: &str| {
            accounts.allows(order.distributor, name) && order.spec.asked.allows_supplier(name)
        };
        let suppliers = self.suppliers.get();
        let mut available = suppliers.available(&frequency.value.paused, clock::now());
        order.spec.asked.mode == Mode::Notify || available.any(|one| may_use(one.name()))
    }

    fn summary(&self, order: &Order, routes: &[RouteReport]) -> Message {
        let holds =
            order.open_holds().map(|one: &Hold| msg::has_its_hold(&one.supplier, one.offer.key));
        if let Some(holds) = holds.reduce(msg::and_also) {
            return msg::order_has_holds(order.state, holds);
        }
        let any = |status: RouteStatus| routes.iter().any(|route| route.status == status);
        let rests_until = self.grab.paused_until();
        match () {
            () if order.state != State::Watching => msg::order_is(order.state),
            () if !self.can_buy(order) => msg::nothing_can_be_bought(),
            () if rests_until > clock::now() => msg::polling_rests(rests_until),
            () if any(RouteStatus::Failing) => msg::polls_are_failing(),
            () if any(RouteStatus::Watching) => msg::is_watching(),
            () if any(RouteStatus::NotYetPolled) => msg::awaits_first_poll(),
            () if any(RouteStatus::Paused) => msg::polling_is_paused(),
            () if any(RouteStatus::ClosedHours) => msg::railway_is_closed(),
            () => msg::no_date_on_sale(),
        }
    }
}

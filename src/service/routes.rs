//! The routes on which the most orders wait, and those whose sales are about to open.

use std::{cmp::Reverse, sync::Arc};

use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Result, frequency::FrequencyService};
use crate::{
    adapters::{cache::SeatCache, clock, store::Store},
    domain::{
        calendar::{Day, SalesRules, Time, millis},
        message::Message,
        order::search::Term,
        polling::{
            outlook::Outlook,
            pacing::{PacingRules, WatchedRoute},
        },
        railway::route::{Route, Telecode},
    },
};

const BUSIEST: usize = 50;
const OPENINGS: usize = 20;

#[derive(Serialize, ToSchema)]
pub struct RouteList {
    /// Up to 50, the busiest first.
    routes: Vec<RouteView>,
    /// Up to 20, the soonest first.
    openings: Vec<RouteView>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Route)]
struct RouteView {
    /// The station that stands for the city.
    from: Telecode,
    to: Telecode,
    date: Day,
    /// Those that wait on it, as of a minute ago at most.
    orders: u32,
    /// Null without a fresh poll. "21 or more" counts as 21.
    #[schema(required)]
    seats_now: Option<u32>,
    /// On sale now, or among the last 24 offers that were seen to go.
    seats_seen: u32,
    #[schema(required)]
    seats_last_seen_at: Option<Time>,
    /// Orders with a ticket on it.
    tickets: u64,
    /// The next sale to open on it. Before presale it is the start of that day.
    #[schema(required)]
    opens_at: Option<Time>,
    /// About the period that the budget allows it. Null before presale.
    #[schema(required)]
    period_ms: Option<u64>,
    /// Why it has that period.
    #[schema(required)]
    period_message: Option<Message>,
}

pub struct Routes {
    pub rules: SalesRules,
    pub frequency: Arc<FrequencyService>,
    pub store: Arc<Store>,
    pub seats: Arc<SeatCache>,
}

impl Routes {
    pub async fn busiest(&self) -> Result<RouteList> {
        let outlook = self.frequency.outlook().await?;
        let now = outlook.now;
        let waited_on =
            outlook.routes.iter().filter(|one| one.route.date >= now.day() && one.orders > 0);
        let all = waited_on.sorted_by_key(|one| (Reverse(one.orders), one.route)).collect_vec();
        let openings = all.iter().filter_map(|one| Some((self.opens_at(one.route, now)?, *one)));
        let soonest = openings.sorted_by_key(|(at, _)| *at).map(|(_, one)| one);
        let rules = outlook.rules();
        Ok(RouteList {
            routes: self
                .views(all.iter().copied().take(BUSIEST).collect(), &outlook, rules)
                .await?,
            openings: self.views(soonest.take(OPENINGS).collect(), &outlook, rules).await?,
        })
    }

    fn opens_at(&self, route: Route, now: Time) -> Option<Time> {
        let presale = self.rules.presale_opens(route.date);
        if now < presale {
            return Some(presale);
        }
        self.seats.local(route)?.snapshot.rows.iter().filter_map(|row| row.opens_after(now)).min()
    }

    async fn views(
        &self,
        routes: Vec<&WatchedRoute>,
        outlook: &Outlook,
        rules: PacingRules<'_>,
    ) -> Result<Vec<RouteView>> {
        self.seats.fetch_all(routes.iter().map(|one| one.route).collect()).await;
        let (mut views, now) = (Vec::new(), clock::now());
        for watched @ &WatchedRoute { route, orders, .. } in routes {
            let is_polled = outlook.is_on_sale(watched);
            let seen = self.seats.local(route);
            let glimpses = seen.iter().flat_map(|seen| seen.glimpses(route.date)).collect_vec();
            let most = glimpses.iter().map(|one| (one.offer.key, u32::from(one.offer.count)));
            let seats_now = seen.as_ref().filter(|seen| seen.is_fresh(now)).map(|seen| {
                let offers = seen.snapshot.rows.iter().flat_map(|row| row.on_sale(route.date));
                offers.map(|offer| u32::from(offer.count)).sum()
            });
            views.push(RouteView {
                from: route.pair.from,
                to: route.pair.to,
                date: route.date,
                orders,
                seats_now,
                seats_seen: most.into_grouping_map().max().values().sum(),
                seats_last_seen_at: glimpses.iter().map(|one| one.at).max(),
                tickets: self.store.count_orders_with(&Term::Won(route)).await?,
                opens_at: self.opens_at(route, now),
                period_ms: is_polled.then(|| millis(rules.pacing(watched).pace.allowed) as u64),
                period_message: is_polled.then(|| rules.reason(watched)),
            });
        }
        Ok(views)
    }
}

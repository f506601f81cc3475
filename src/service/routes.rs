//! The routes on which the most orders wait, and those whose sales are about to open.

use std::{cmp::Reverse, sync::Arc};

use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use super::Result;
use crate::{
    adapters::{cache::SeatCache, clock, store::Store},
    domain::{
        calendar::{Day, SalesRules, Time},
        order::search::Term,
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
    /// On sale now, or among the last 24 offers that this node saw go.
    seats_seen: u32,
    #[schema(required)]
    seats_last_seen_at: Option<Time>,
    /// Orders with a ticket on it.
    tickets: u64,
    /// The next sale to open on it. Before presale it is the start of that day.
    #[schema(required)]
    opens_at: Option<Time>,
}

pub struct Routes {
    pub rules: SalesRules,
    pub store: Arc<Store>,
    pub seats: Arc<SeatCache>,
}

impl Routes {
    pub async fn busiest(&self) -> Result<RouteList> {
        let now = clock::now();
        let mut all = self.store.checkpointed_routes().await?;
        all.retain(|(route, orders)| route.date >= now.day() && *orders > 0);
        all.sort_by_key(|&(route, orders)| (Reverse(orders), route));
        let opening = |one: &(Route, u32)| Some((self.opens_at(one.0, now)?, *one));
        let soonest = all.iter().filter_map(opening).sorted_by_key(|(at, _)| *at);
        Ok(RouteList {
            routes: self.views(all.iter().copied().take(BUSIEST), now).await?,
            openings: self.views(soonest.map(|(_, one)| one).take(OPENINGS), now).await?,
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
        routes: impl Iterator<Item = (Route, u32)>,
        now: Time,
    ) -> Result<Vec<RouteView>> {
        let mut views = Vec::new();
        for (route, orders) in routes {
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
            });
        }
        Ok(views)
    }
}

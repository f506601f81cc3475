//! The last observation of each route, for look-ups and for plans that span shards.

use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, stream};
use itertools::Itertools;
use parking_lot::Mutex;
use quick_cache::{Weighter, sync::Cache};
use tokio::sync::Notify;

use super::redis::{Redis, Write};
use crate::{
    adapters::{
        clock,
        wire::{self, Wire},
    },
    domain::{
        calendar::Time,
        order::Order,
        polling::{
            following::Following,
            observation::{LastPolls, Observation, Seen},
        },
        protocol::Uptime,
        railway::{
            route::{Pair, Route, ShardId},
            seats::Row,
            stops::StopList,
        },
    },
};

/// Room for about 45,000 routes of 40 rows. A watched route's rows are shared with its shard.
const LOCAL_BYTES: u64 = 256 << 20;
/// How long Redis keeps an observation, fresh or stale.
const LIFE: Duration = Duration::from_secs(3600);
/// For one caller, which leaves connections to Redis for the others.
const FETCHES_AT_ONCE: usize = 4;

/// Stop lists that a node keeps: more than the railway has trains.
const STOP_LISTS: usize = 16_384;

#[derive(Clone)]
struct Kept {
    observation: Observation,
    at: Uptime,
}

#[derive(Clone)]
struct ByRows;

impl Weighter<Route, Kept> for ByRows {
    fn weight(&self, _: &Route, kept: &Kept) -> u64 {
        (128 + kept.observation.snapshot.rows.len() * (size_of::<Row>() + 32)) as u64
    }
}

pub struct SeatCache {
    local: Cache<Route, Kept, ByRows>,
    /// By train id, each with when it was read.
    stop_lists: Cache<Box<str>, (Arc<StopList>, Time)>,
    redis: Option<Redis>,
    shards: u16,
    following: Mutex<Following>,
    follows_more: Notify,
}

impl LastPolls for SeatCache {
    fn last_poll(&self, route: Route) -> Option<Observation> {
        self.local(route)
    }
}

/// The cache, for a reader that needs the routes which it reads to be kept up to date.
pub struct FollowedSeats(pub Arc<SeatCache>);

impl LastPolls for FollowedSeats {
    fn last_poll(&self, route: Route) -> Option<Observation> {
        self.0.follow(route, route.pair)
    }
}

impl SeatCache {
    pub fn new(redis: Option<Redis>, shards: u16) -> Self {
        Self {
            local: Cache::with_weighter(32_768, LOCAL_BYTES, ByRows),
            stop_lists: Cache::new(STOP_LISTS),
            redis,
            shards,
            following: Mutex::default(),
            follows_more: Notify::new(),
        }
    }

    /// Whether other nodes poll routes too.
    pub fn is_shared(&self) -> bool {
        self.redis.is_some()
    }

    pub fn is_redis_failing(&self) -> bool {
        self.redis.as_ref().is_some_and(Redis::is_failing)
    }

    /// It may lack the latest changes of another node's route.
    pub fn local(&self, route: Route) -> Option<Observation> {
        Some(self.local.get(&route)?.observation)
    }

    /// Like `local`, and asks for the changes of the route's shard from now on. A copy from before
    /// that is not fresh. `cities` differs from the route's pair if that is polled on its own.
    pub fn follow(&self, route: Route, cities: Pair) -> Option<Observation> {
        if !self.is_shared() {
            return self.local(route);
        }
        let now = clock::both().uptime;
        let since = self.following.lock().add(cities.shard(self.shards), now);
        if since == now {
            self.follows_more.notify_one();
        }
        let Kept { mut observation, at } = self.local.get(&route)?;
        if at < since {
            observation.fresh_until = observation.at;
        }
        Some(observation)
    }

    /// The shards to listen to, in order.
    pub fn followed(&self, needs_all: bool) -> Vec<ShardId> {
        let (mut following, now) = (self.following.lock(), clock::both().uptime);
        if needs_all {
            (0..self.shards).for_each(|shard| _ = following.add(ShardId(shard), now));
        }
        following.review(now)
    }

    pub async fn follows_more(&self) {
        self.follows_more.notified().await;
    }

    /// Every route that this node has heard of and that `wanted` picks.
    pub fn routes(&self, wanted: impl Fn(Route, &Observation) -> bool) -> Vec<Route> {
        let picked = self.local.iter().filter(|(route, kept)| wanted(*route, &kept.observation));
        picked.map(|(route, _)| route).collect()
    }

    /// Brings this node's copy up to date from Redis, and returns it. `cities` is as in `follow`.
    pub async fn fetch(&self, route: Route, cities: Pair) -> Option<Observation> {
        let Some(redis) = &self.redis else { return self.local(route) };
        let values = redis.get(&[seats_key(route), seen_key(cities.shard(self.shards))]).await;
        let (shared, unchanged) = values.into_iter().collect_tuple()?;
        let shared: Option<Observation> = shared.as_deref().and_then(wire::decode);
        let unchanged: Vec<Seen> = unchanged.as_deref().and_then(wire::decode).unwrap_or_default();
        let seen = unchanged.iter().find(|seen| seen.route == route);
        let mut copies = self.local(route).into_iter().chain(shared).collect_vec();
        for copy in &mut copies {
            seen.inspect(|seen| copy.renew(seen));
        }
        copies.sort_by_key(|copy| (!copy.is_from_the_future(clock::now()), copy.at));
        let mut latest = copies.pop()?;
        copies.iter().for_each(|older| latest.remember(older.gone.as_ref()));
        self.keep(route, latest);
        self.local(route)
    }

    /// It does not wait for a Redis that is failing: every shard is then followed.
    pub async fn fetch_all(&self, routes: Vec<Route>) {
        let fetch = |route: Route| async move {
            if self.is_shared() && !self.is_redis_failing() {
                self.fetch(route, route.pair).await;
            }
        };
        stream::iter(routes).for_each_concurrent(FETCHES_AT_ONCE, fetch).await;
    }

    /// For orders that are about to end, and keep the seats that were seen for them.
    pub async fn fetch_routes_of<'a>(&self, orders: impl Iterator<Item = &'a Order>) {
        if self.is_shared() {
            let routes = orders.flat_map(|order| order.want().itinerary.routes().collect_vec());
            let routes = routes.unique().collect();
            self.fetch_all(routes).await;
        }
    }

    /// A train's stop list: as it is kept, or else from `read`.
    pub async fn stop_list<E>(
        &self,
        train_id: &str,
        read: impl Future<Output = Result<StopList, E>>,
    ) -> Result<Arc<StopList>, E> {
        let is_recent = |at: Time| (at..at + StopList::LIFE).contains(&clock::now());
        if let Some((list, _)) = self.stop_lists.get(train_id).filter(|(_, at)| is_recent(*at)) {
            return Ok(list);
        }
        let list = Arc::new(read.await?);
        if !list.0.is_empty() {
            self.stop_lists.insert(train_id.into(), (list.clone(), clock::now()));
        }
        Ok(list)
    }

    pub fn keep(&self, route: Route, mut observation: Observation) {
        let now = clock::both();
        match self.local.peek(&route).map(|kept| kept.observation) {
            Some(known) if !observation.replaces(&known, now.wall) => return,
            Some(known) => observation.follow(&known, route.date),
            None => {}
        }
        self.local.insert(route, Kept { observation, at: now.uptime });
    }

    pub fn renew(&self, seen: &[Seen]) {
        for seen in seen {
            if let Some(Kept { mut observation, .. }) = self.local.peek(&seen.route) {
                observation.renew(seen);
                self.keep(seen.route, observation);
            }
        }
    }

    /// Keeps it, and gives it to Redis with the seats that earlier polls showed.
    pub fn share(&self, route: Route, observation: Observation) {
        self.keep(route, observation.clone());
        self.write(seats_key(route), &self.local(route).unwrap_or(observation));
    }

    pub fn share_seen(&self, shard: ShardId, seen: &[Seen]) {
        self.write(seen_key(shard), &seen.to_vec());
    }

    fn write(&self, key: String, value: &impl Wire) {
        if let Some(redis) = &self.redis {
            redis.set_later(Write { key, value: wire::encode(value), life: LIFE });
        }
    }
}

fn seats_key(route: Route) -> String {
    format!("seats:{route}")
}

fn seen_key(shard: ShardId) -> String {
    format!("seen:{shard}")
}

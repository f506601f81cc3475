//! The last observation of each route, for look-ups and for plans that span shards.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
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

/// Stop lists that a node keeps: more than the railway has trains.
const STOP_LISTS: usize = 16_384;

#[derive(Clone)]
struct ByRows;

impl Weighter<Route, Observation> for ByRows {
    fn weight(&self, _: &Route, observation: &Observation) -> u64 {
        (128 + observation.snapshot.rows.len() * (size_of::<Row>() + 32)) as u64
    }
}

pub struct SeatCache {
    local: Cache<Route, Observation, ByRows>,
    /// By train id, each with when it was read.
    stop_lists: Cache<Box<str>, (Arc<StopList>, Time)>,
    redis: Option<Redis>,
    shards: u16,
    following: Mutex<Following>,
    follows_more: Notify,
}

/// The cache, for a reader that needs the routes which it reads to be kept up to date.
pub struct FollowedSeats(pub Arc<SeatCache>);

impl LastPolls for FollowedSeats {
    fn last_poll(&self, route: Route) -> Option<Observation> {
        self.0.follow(route);
        self.0.local(route)
    }
}

impl LastPolls for SeatCache {
    fn last_poll(&self, route: Route) -> Option<Observation> {
        self.local(route)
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

    /// Asks for the changes of this route's shard, for a while.
    pub fn follow(&self, route: Route) {
        let shard = route.pair.shard(self.shards);
        if self.is_shared() && self.following.lock().add(shard, clock::both().uptime) {
            self.follows_more.notify_one();
        }
    }

    /// The shards to listen to. Without Redis nothing can be fetched later, so that is all of them.
    pub fn followed(&self) -> Vec<ShardId> {
        let (mut following, now) = (self.following.lock(), clock::both().uptime);
        if self.redis.as_ref().is_some_and(Redis::is_failing) {
            (0..self.shards).for_each(|shard| _ = following.add(ShardId(shard), now));
        }
        following.review(now)
    }

    pub async fn follows_more(&self) {
        self.follows_more.notified().await;
    }

    pub fn local(&self, route: Route) -> Option<Observation> {
        self.local.get(&route)
    }

    /// Every route that this node has heard of and that `wanted` picks.
    pub fn routes(&self, wanted: impl Fn(Route, &Observation) -> bool) -> Vec<Route> {
        self.local.iter().filter(|(route, seen)| wanted(*route, seen)).map(|one| one.0).collect()
    }

    /// Brings what Redis has of these routes into this node's cache, and follows them.
    pub async fn fetch(&self, routes: Vec<Route>) {
        let fetch = async |route: Route| {
            self.follow(route);
            if let Some(seen) = self.shared(route).await {
                self.keep(route, seen);
            }
        };
        join_all(routes.into_iter().map(fetch)).await;
    }

    /// The same for those of them that are not fresh here. It does not wait for a failing Redis.
    pub async fn refresh(&self, routes: impl Iterator<Item = Route>) {
        if self.redis.as_ref().is_none_or(Redis::is_failing) {
            return;
        }
        let is_fresh =
            |route: &Route| self.local(*route).is_some_and(|one| one.is_fresh(clock::now()));
        self.fetch(routes.unique().filter(|route| !is_fresh(route)).collect()).await;
    }

    /// For orders that are about to end, and keep the seats that were seen for them.
    pub async fn refresh_for<'a>(&self, orders: impl Iterator<Item = &'a Order>) {
        if self.is_shared() {
            let routes = orders.flat_map(|order| order.want().itinerary.routes().collect_vec());
            self.refresh(routes.collect_vec().into_iter()).await;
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
        match self.local.peek(&route) {
            Some(known) if !observation.replaces(&known, clock::now()) => return,
            Some(known) => observation.follow(&known, route.date),
            None => {}
        }
        self.local.insert(route, observation);
    }

    /// For what has been announced to every node. A copy that no change will reach is not fresh.
    pub fn hear(&self, route: Route, mut observation: Observation) {
        if !self.following.lock().contains(route.pair.shard(self.shards)) {
            observation.fresh_until = observation.at;
        }
        self.keep(route, observation);
    }

    pub fn renew(&self, seen: &[Seen]) {
        for seen in seen {
            if let Some(mut known) = self.local.peek(&seen.route) {
                known.renew(seen);
                self.keep(seen.route, known);
            }
        }
    }

    /// The fresh poll of a station pair that is polled on its own, by the shard of its `cities`.
    pub async fn of_stations(&self, stations: Route, cities: Pair) -> Option<Observation> {
        if !self.local(stations)?.is_fresh(clock::now()) {
            self.keep(stations, self.shared_by(stations, cities.shard(self.shards)).await?);
        }
        self.local(stations).filter(|seen| seen.is_fresh(clock::now()))
    }

    pub async fn shared(&self, route: Route) -> Option<Observation> {
        self.shared_by(route, route.pair.shard(self.shards)).await
    }

    async fn shared_by(&self, route: Route, shard: ShardId) -> Option<Observation> {
        let values = self.redis.as_ref()?.get(&[seats_key(route), seen_key(shard)]).await;
        let mut observation: Observation = wire::decode(values.first()?.as_ref()?)?;
        let seen: Option<Vec<Seen>> = values.get(1)?.as_deref().and_then(wire::decode);
        seen.iter()
            .flatten()
            .filter(|seen| seen.route == route)
            .for_each(|seen| observation.renew(seen));
        Some(observation)
    }

    /// Keeps it, and gives it to Redis with the seats that earlier polls showed.
    pub fn share(&self, route: Route, observation: Observation) {
        self.keep(route, observation.clone());
        self.write(seats_key(route), &self.local.peek(&route).unwrap_or(observation));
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

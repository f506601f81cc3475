//! The last observation of each route, for look-ups and for plans that span shards.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use quick_cache::{Weighter, sync::Cache};

use super::redis::{Redis, Write};
use crate::{
    adapters::{
        clock,
        wire::{self, Wire},
    },
    domain::{
        calendar::Time,
        polling::observation::{LastPolls, Observation, Seen},
        railway::{
            route::{Route, ShardId},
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
}

impl LastPolls for SeatCache {
    fn last_poll(&self, route: Route) -> Option<Observation> {
        self.local(route)
    }
}

impl SeatCache {
    pub fn new(redis: Option<Redis>) -> Self {
        Self {
            local: Cache::with_weighter(32_768, LOCAL_BYTES, ByRows),
            stop_lists: Cache::new(STOP_LISTS),
            redis,
        }
    }

    pub fn local(&self, route: Route) -> Option<Observation> {
        self.local.get(&route)
    }

    /// Every route that this node has heard of and that `wanted` picks.
    pub fn routes(&self, wanted: impl Fn(Route, &Observation) -> bool) -> Vec<Route> {
        self.local.iter().filter(|(route, seen)| wanted(*route, seen)).map(|one| one.0).collect()
    }

    /// Brings what Redis has of these routes into this node's cache.
    pub async fn fetch(&self, routes: Vec<Route>, shards: u16) {
        let fetch = async |route: Route| {
            if let Some(seen) = self.shared(route, route.pair.shard(shards)).await {
                self.keep(route, seen);
            }
        };
        join_all(routes.into_iter().map(fetch)).await;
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

    pub fn renew(&self, seen: &[Seen]) {
        for seen in seen {
            if let Some(mut known) = self.local.peek(&seen.route) {
                known.renew(seen);
                self.keep(seen.route, known);
            }
        }
    }

    pub async fn shared(&self, route: Route, shard: ShardId) -> Option<Observation> {
        let values = self.redis.as_ref()?.get(&[seats_key(route), seen_key(shard)]).await;
        let mut observation: Observation = wire::decode(values.first()?.as_ref()?)?;
        let seen: Option<Vec<Seen>> = values.get(1)?.as_deref().and_then(wire::decode);
        seen.iter()
            .flatten()
            .filter(|seen| seen.route == route)
            .for_each(|seen| observation.renew(seen));
        Some(observation)
    }

    pub fn share(&self, route: Route, observation: &Observation) {
        self.write(seats_key(route), observation);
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

//! The last observation of each route, for look-ups.

use std::{sync::Arc, time::Duration};

use quick_cache::{Weighter, sync::Cache};

use super::redis::{Redis, Write};
use crate::{
    adapters::{
        clock,
        wire::{self, Nothing, Wire},
    },
    domain::{
        polling::observation::{Observation, Seen},
        railway::{
            route::{Route, ShardId},
            seats::{Row, Snapshot},
        },
    },
};

/// Room for about 45,000 routes of 40 rows. A watched route's rows are shared with its shard.
const LOCAL_BYTES: u64 = 256 << 20;
/// How long Redis keeps an observation, fresh or stale.
const LIFE: Duration = Duration::from_secs(3600);

impl Wire for Seen {
    type Later = Nothing;
}

impl Wire for Observation {
    type Later = <Snapshot as Wire>::Later;

    fn later(&self) -> Self::Later {
        self.snapshot.later()
    }

    fn set_later(&mut self, later: Self::Later) {
        Arc::make_mut(&mut self.snapshot).set_later(later);
    }
}

#[derive(Clone)]
struct ByRows;

impl Weighter<Route, Observation> for ByRows {
    fn weight(&self, _: &Route, observation: &Observation) -> u64 {
        (128 + observation.snapshot.rows.len() * (size_of::<Row>() + 32)) as u64
    }
}

pub struct SeatCache {
    local: Cache<Route, Observation, ByRows>,
    redis: Option<Redis>,
}

impl SeatCache {
    pub fn new(redis: Option<Redis>) -> Self {
        Self { local: Cache::with_weighter(32_768, LOCAL_BYTES, ByRows), redis }
    }

    pub fn local(&self, route: Route) -> Option<Observation> {
        self.local.get(&route)
    }

    pub fn keep(&self, route: Route, observation: Observation) {
        let is_older = |known: Observation| {
            known.at <= observation.at || known.is_from_the_future(clock::now())
        };
        if self.local.peek(&route).is_none_or(is_older) {
            self.local.insert(route, observation);
        }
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

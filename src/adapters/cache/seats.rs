//! The last observation of each route, for look-ups.

use std::{sync::Arc, time::Duration};

use quick_cache::{Weighter, sync::Cache};
use serde::{Deserialize, Serialize};

use super::redis::{Redis, Write};
use crate::{
    adapters::{
        clock,
        wire::{self, Nothing, Wire},
    },
    domain::{
        calendar::Time,
        heartbeat::STALE_AFTER,
        route::{Route, ShardId},
        seats::{Row, Snapshot},
    },
};

/// Room for about 45,000 routes of 40 rows. A watched route's rows are shared with its shard.
const LOCAL_BYTES: u64 = 256 << 20;
/// How long Redis keeps an observation, fresh or stale.
const LIFE: Duration = Duration::from_secs(3600);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Observation {
    pub snapshot: Arc<Snapshot>,
    pub at: Time,
    pub fresh_until: Time,
}

/// Says that a route still looks the same, in 30 bytes.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Seen {
    pub route: Route,
    pub digest: u64,
    pub at: Time,
    pub fresh_until: Time,
}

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

impl Observation {
    pub fn is_fresh(&self, now: Time) -> bool {
        now < self.fresh_until && !self.is_from_the_future(now)
    }

    /// As after a clock was set back. Nodes' clocks may differ by less.
    pub fn is_from_the_future(&self, now: Time) -> bool {
        self.at > now + STALE_AFTER
    }

    pub fn seen(&self, route: Route) -> Seen {
        Seen { route, digest: self.snapshot.digest, at: self.at, fresh_until: self.fresh_until }
    }

    fn renew(&mut self, seen: &Seen) {
        if seen.digest == self.snapshot.digest && seen.at >= self.at {
            (self.at, self.fresh_until) = (seen.at, seen.fresh_until);
        } else if seen.at > self.at {
            // The route has changed, and this copy missed it.
            self.fresh_until = self.at;
        }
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
    /// An unchanged snapshot must be shared again this often, to outlive expiry or a flush.
    pub const RESHARE: Duration = Duration::from_secs(600);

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

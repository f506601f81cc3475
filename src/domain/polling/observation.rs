//! What a poll saw, in the form that answers look-ups on every node.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

use crate::domain::{
    calendar::Time,
    cluster::heartbeat::STALE_AFTER,
    railway::{route::Route, seats::Snapshot},
};

/// An unchanged snapshot must be shared again this often, to outlive expiry or a flush of Redis.
pub const SHARE_AGAIN_AFTER: Duration = Duration::from_secs(600);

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

    pub fn renew(&mut self, seen: &Seen) {
        if seen.digest == self.snapshot.digest && seen.at >= self.at {
            (self.at, self.fresh_until) = (seen.at, seen.fresh_until);
        } else if seen.at > self.at {
            // The route has changed, and this copy missed it.
            self.fresh_until = self.at;
        }
    }
}

//! What a poll saw, in the form that answers look-ups on every node.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::domain::{
    calendar::{Day, Time},
    cluster::heartbeat::STALE_AFTER,
    plan::Scene,
    railway::{
        route::Route,
        seats::{Ask, Offer, Row, Snapshot},
    },
};

/// An unchanged route of a longer ride or a transfer is shared again this often. A node that missed
/// its snapshot, and does not find it in Redis, cannot put those plans together.
pub const SHARE_FOR_PLANS_AFTER: Duration = Duration::from_secs(30);

/// For each route: under 2 KB.
const MAX_GLIMPSES: usize = 24;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Observation {
    pub snapshot: Arc<Snapshot>,
    pub at: Time,
    pub fresh_until: Time,
    /// The seats on show that the route's own queue has taken, by offer.
    #[serde(skip)]
    pub spoken_for: Vec<Ask>,
    /// The latest seats that earlier polls showed, oldest first.
    #[serde(skip)]
    pub gone: Option<Arc<[Glimpse]>>,
}

/// Seats that were on sale, and when they were last seen.
#[derive(Debug, Clone)]
pub struct Glimpse {
    pub offer: Offer,
    pub at: Time,
}

/// The last poll that a node has heard of for each route, from whichever shard.
pub trait LastPolls {
    fn last_poll(&self, route: Route) -> Option<Observation>;
}

impl std::fmt::Debug for dyn LastPolls + Send + Sync {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("LastPolls")
    }
}

impl LastPolls for BTreeMap<Route, Observation> {
    fn last_poll(&self, route: Route) -> Option<Observation> {
        self.get(&route).cloned()
    }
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
    pub fn new(snapshot: Arc<Snapshot>, at: Time, fresh_until: Time) -> Self {
        Self { snapshot, at, fresh_until, spoken_for: Vec::new(), gone: None }
    }

    /// Takes the place of `earlier`, and remembers the seats that have gone or changed since.
    pub fn follow(&mut self, earlier: &Self, date: Day) {
        self.remember(earlier.gone.as_ref());
        if self.snapshot.digest == earlier.snapshot.digest {
            return;
        }
        let has_changed =
            |(place, row): &(usize, &Row)| self.snapshot.rows.get(*place) != Some(row);
        let rows = earlier.snapshot.rows.iter().enumerate().filter(has_changed);
        let offers = rows.flat_map(|(_, row)| row.on_sale(date));
        let gone = offers.filter(|one| self.snapshot.count(&one.key) != Some(one.count));
        let glimpse =
            |offer| Glimpse { offer: Offer { train_id: "".into(), ..offer }, at: earlier.at };
        let new: Vec<Glimpse> = gone.map(glimpse).take(MAX_GLIMPSES).collect();
        self.remember((!new.is_empty()).then(|| new.into()).as_ref());
    }

    /// Adds glimpses to its own. Of those that are alike it keeps the latest.
    pub fn remember(&mut self, more: Option<&Arc<[Glimpse]>>) {
        let Some(more) = more else { return };
        let Some(own) = self.gone.as_ref().filter(|own| !Arc::ptr_eq(own, more)) else {
            self.gone = Some(more.clone());
            return;
        };
        let mut kept: Vec<Glimpse> = Vec::new();
        for one in own.iter().chain(more.iter()).sorted_by_key(|one| one.at).rev() {
            if kept.len() < MAX_GLIMPSES && kept.iter().all(|later| later.offer != one.offer) {
                kept.push(one.clone());
            }
        }
        self.gone = Some(kept.into_iter().rev().collect());
    }

    fn earlier_glimpses(&self) -> impl Iterator<Item = &Glimpse> {
        self.gone.iter().flat_map(|all| all.iter())
    }

    /// The seats that it remembers, and then those that it shows.
    pub fn glimpses(&self, date: Day) -> impl Iterator<Item = Glimpse> {
        let shown = self.snapshot.rows.iter().flat_map(move |row| row.on_sale(date));
        self.earlier_glimpses().cloned().chain(shown.map(|offer| Glimpse { offer, at: self.at }))
    }

    pub fn scene(&self, route: Route, stop_sale: Duration, now: Time) -> Scene {
        if !self.is_fresh(now) {
            return Scene::stale(route, self.snapshot.clone());
        }
        let scene = Scene::new(route, self.snapshot.clone(), now + stop_sale, |_| true);
        for (offer, seats) in &self.spoken_for {
            for one in scene.on_sale.iter().filter(|one| one.offer.key == *offer) {
                one.free.update(|free| free.saturating_sub((*seats).into()));
            }
        }
        scene
    }

    pub fn is_fresh(&self, now: Time) -> bool {
        now < self.fresh_until && !self.is_from_the_future(now)
    }

    /// As after a clock was set back. Nodes' clocks may differ by less.
    pub fn is_from_the_future(&self, now: Time) -> bool {
        self.at > now + STALE_AFTER
    }

    /// Whether a cache should keep this in place of `known`.
    pub fn replaces(&self, known: &Self, now: Time) -> bool {
        known.at <= self.at || known.is_from_the_future(now)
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

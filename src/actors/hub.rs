//! What a node's actors and request handlers share: its adapters, and its latest view of things.

use std::{
    sync::{Arc, atomic::AtomicBool},
    time::{Duration, Instant},
};

use actix::Addr;
use parking_lot::RwLock;
use tokio::sync::Notify;

use super::{
    booking::Booking, high_water::HighWater, membership::Coordination, recorder::Recorder,
};
use crate::{
    adapters::{
        bus::Bus,
        cache::{Copies, SeatCache},
        clock,
        railway::{Pool, Railway},
        store::{Distributor, ShardRow, Store},
        supplier::Supplier,
    },
    config::Settings,
    domain::{
        budget::Rations,
        calendar::{SalesRules, Time},
        frequency::Frequency,
        heartbeat::{Heartbeat, STALE_AFTER, UnwantedTicket},
        incident::{Incidents, incidents},
        order::Surroundings,
        placement::Assignment,
        route::{Route, ShardId},
        stations::Stations,
    },
};

/// Loading a book or taking it over needs less than this.
const IDLE_TOO_LONG: Duration = Duration::from_secs(20);

pub struct Hub {
    pub node: String,
    pub settings: Settings,
    pub rules: SalesRules,
    pub store: Store,
    pub bus: Bus,
    pub seats: SeatCache,
    /// Only in a cluster.
    pub copies: Option<Copies>,
    pub grab: Arc<Pool>,
    pub query: Arc<Pool>,
    /// Through the `query` pool.
    pub lookups: Railway,
    pub suppliers: Vec<Supplier>,
    pub recorder: Recorder,
    pub high_water: HighWater,
    pub booking: Addr<Booking>,
    pub view: View,
    pub wake: Wakers,
    pub leaving: AtomicBool,
}

#[derive(Default)]
pub struct View {
    pub stations: Latest<Versioned<Arc<Stations>>>,
    pub frequency: Latest<Versioned<Frequency>>,
    pub distributors: Latest<Versioned<Vec<Arc<Distributor>>>>,
    pub assignment: Latest<Assignment>,
    pub census: Latest<Census>,
    pub coordination: Latest<Coordination>,
    pub rations: Latest<Rations>,
    /// The shards that run here and whose fences are this node's.
    pub homes: Latest<Vec<ShardId>>,
    pub unsettled_holds: Latest<usize>,
    pub unwanted_tickets: Latest<Vec<UnwantedTicket>>,
}

#[derive(Default)]
pub struct Wakers {
    pub region: Arc<Notify>,
    pub coordinator: Arc<Notify>,
    pub notifier: Arc<Notify>,
    pub releaser: Arc<Notify>,
}

/// The last good reading of the shard and node rows.
#[derive(Default)]
pub struct Census {
    pub at: Time,
    /// The same moment, on a clock that never steps. `None` before the first reading.
    pub begun: Option<Instant>,
    pub shards: Vec<ShardRow>,
    pub heartbeats: Vec<Heartbeat>,
    /// When SQL was last reached after a gap.
    pub regained: Time,
    /// How many shards no working node is matching, and since when there have been such.
    pub idle_shards: Option<(usize, Time)>,
}

impl Census {
    pub fn is_fresh(&self) -> bool {
        self.begun.is_some_and(|begun| begun.elapsed() <= STALE_AFTER)
    }

    /// The nodes that were working when this was read.
    pub fn working(&self) -> impl Iterator<Item = &Heartbeat> {
        self.heartbeats.iter().filter(|beat| beat.is_fresh(self.at))
    }
}

/// A value that one side replaces whole and others read.
#[derive(Default)]
pub struct Latest<T>(RwLock<Arc<T>>);

impl<T> Latest<T> {
    pub fn get(&self) -> Arc<T> {
        self.0.read().clone()
    }

    pub fn set(&self, value: T) {
        *self.0.write() = Arc::new(value);
    }

    /// Replaces the value unless `rank` puts it above the new one.
    pub fn advance<R: Ord>(&self, value: T, rank: impl Fn(&T) -> R) {
        let mut current = self.0.write();
        if rank(&value) >= rank(&current) {
            *current = Arc::new(value);
        }
    }
}

#[derive(Default)]
pub struct Versioned<T> {
    pub version: i64,
    pub value: T,
}

impl Hub {
    pub fn is_alone(&self) -> bool {
        self.settings.cluster.is_none()
    }

    pub fn leader(&self) -> Option<String> {
        if self.is_alone() {
            return Some(self.node.clone());
        }
        self.view.coordination.get().leader(clock::now()).map(String::from)
    }

    pub fn is_leader(&self) -> bool {
        self.leader().is_some_and(|leader| leader == self.node)
    }

    pub fn shard_of(&self, route: Route) -> ShardId {
        route.pair.shard(self.store.shards())
    }

    pub fn default_period(&self) -> Duration {
        self.view.frequency.get().value.default_period(self.settings.polling.period)
    }

    pub fn period(&self, route: Route) -> Duration {
        self.view.frequency.get().value.period(route, self.settings.polling.period)
    }

    pub fn surroundings(&self) -> Surroundings {
        Surroundings {
            now: clock::now(),
            period: self.default_period(),
            stations: self.stations(),
            paused: self.view.frequency.get().value.paused.clone(),
        }
    }

    pub fn stations(&self) -> Arc<Stations> {
        self.view.stations.get().value.clone()
    }

    /// The other known nodes that read only an older format. A silent one may be frozen, and wake.
    pub fn outdated_nodes(&self) -> Vec<String> {
        let census = self.view.census.get();
        let others = census.heartbeats.iter().filter(|beat| beat.node != self.node);
        others.filter(|beat| beat.is_outdated()).map(|beat| beat.node.clone()).collect()
    }

    pub fn supplier(&self, name: &str) -> Option<&Supplier> {
        self.suppliers.iter().find(|supplier| supplier.name() == name)
    }

    /// Those that may get a new hold, as listed.
    pub fn available_suppliers(&self) -> Vec<&Supplier> {
        self.suppliers.iter().filter(|one| self.may_ask(one)).collect()
    }

    /// Who gets a hold that `refuser` has declined: the next on the list, going round. Those listed
    /// earlier are passed over if they too have been busy, or the hold could go round for ever.
    pub fn supplier_after(&self, refuser: &str) -> Option<&Supplier> {
        let place = self.suppliers.iter().position(|one| one.name() == refuser)?;
        let earlier = self.suppliers[..place].iter().filter(|one| !one.has_been_busy());
        self.suppliers[place + 1..].iter().chain(earlier).find(|one| self.may_ask(one))
    }

    pub fn can_book(&self) -> bool {
        self.suppliers.iter().any(|one| self.may_ask(one))
    }

    fn may_ask(&self, supplier: &Supplier) -> bool {
        self.view.frequency.get().value.paused.allows_holds_with(supplier.name())
            && supplier.is_available()
    }

    /// Why the database takes no writes, though it answers.
    pub fn write_failure(&self) -> Option<String> {
        self.store.write_health().failure().filter(|_| self.view.census.get().is_fresh())
    }

    pub fn incidents(&self, now: Time) -> Incidents {
        let (census, node) = (self.view.census.get(), &self.node);
        let mut open =
            incidents(&census.heartbeats, self.view.frequency.get().value.lost, census.at);
        if !census.is_fresh() {
            open.insert("database".into(), format!("node {node} cannot reach the database"));
        } else if let Some(why) = self.write_failure() {
            // Every heartbeat is old then, which says nothing about its node.
            open.retain(|key, _| !key.starts_with("node_lost:"));
            let text = format!("node {node} cannot write to the database: {why}");
            open.insert("database_unwritable".into(), text);
        } else if let Some((idle, since)) = census.idle_shards
            && now.since(since) > IDLE_TOO_LONG
        {
            open.insert(
                "idle_shards".into(),
                format!("shards whose orders nobody matches: {idle}"),
            );
        }
        open
    }
}

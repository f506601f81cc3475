//! A node's copies of what SQL says about the whole cluster. Bringing them up to date takes three
//! statements when nothing has changed, and one more while a distributor has a spending limit.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{
    cache::{Copies, Level},
    clock,
    latest::{Latest, Publisher},
    metrics::METRICS,
    railway::Railway,
    store::{Document, Store},
    unreadable,
};
use crate::domain::{
    alerts::incident::Situation,
    calendar::Time,
    cluster::{placement::Assignment, status::ClusterStatus},
    operator::Operator,
    order::{Accounts, Distributor},
    polling::frequency::Frequency,
    railway::{stations::Stations, suspension::SuspendedTrain},
    storage::{Unavailable, Versioned},
};

/// It alone writes them, but for the assignment, which also comes from etcd.
pub struct Documents {
    store: Arc<Store>,
    /// Only in a cluster.
    copies: Option<Arc<Copies>>,
    node: String,
    has_stations_file: bool,
    stations: Publisher<Stations>,
    /// `Time(0)` while there is no table from the railway.
    stations_fetched_at: Mutex<Time>,
    frequency: Publisher<Versioned<Frequency>>,
    distributors: Publisher<Versioned<Vec<Arc<Distributor>>>>,
    accounts: Publisher<Accounts>,
    operators: Publisher<Versioned<Vec<Operator>>>,
    suspended_trains: Publisher<Versioned<Vec<SuspendedTrain>>>,
    assignment: Publisher<Assignment>,
    cluster: Publisher<ClusterStatus>,
}

impl Documents {
    pub fn new(
        store: Arc<Store>,
        copies: Option<Arc<Copies>>,
        node: String,
        stations_from_file: Option<Stations>,
        assignment: Publisher<Assignment>,
    ) -> Self {
        Self {
            store,
            copies,
            node,
            has_stations_file: stations_from_file.is_some(),
            stations: Publisher::new(stations_from_file.unwrap_or_default()),
            stations_fetched_at: Mutex::default(),
            frequency: Publisher::default(),
            distributors: Publisher::default(),
            accounts: Publisher::default(),
            operators: Publisher::default(),
            suspended_trains: Publisher::default(),
            assignment,
            cluster: Publisher::default(),
        }
    }

    pub fn stations(&self) -> Latest<Stations> {
        self.stations.latest()
    }

    pub fn stations_fetched_at(&self) -> Time {
        *self.stations_fetched_at.lock()
    }

    pub fn frequency(&self) -> Latest<Versioned<Frequency>> {
        self.frequency.latest()
    }

    pub fn distributors(&self) -> Latest<Versioned<Vec<Arc<Distributor>>>> {
        self.distributors.latest()
    }

    pub fn accounts(&self) -> Latest<Accounts> {
        self.accounts.latest()
    }

    pub fn cluster(&self) -> Latest<ClusterStatus> {
        self.cluster.latest()
    }

    pub fn operators(&self) -> Latest<Versioned<Vec<Operator>>> {
        self.operators.latest()
    }

    pub fn situation(&self) -> Situation {
        Situation {
            cluster: self.cluster.get(),
            lost: self.frequency.get().value.lost,
            writes: self.store.write_health().writability(),
            suspended_trains: self.suspended_trains.get(),
        }
    }

    /// Like `refresh`, and reads the shard rows and the heartbeats too.
    pub async fn survey(&self) -> Result<(), Unavailable> {
        self.refresh().await?;
        let begun = clock::both();
        let shards = self.store.shard_rows().await?;
        let mut heartbeats = self.store.heartbeats().await?;
        // Rows from a time under another id say nothing about a node that is alone.
        heartbeats.retain(|beat| self.copies.is_some() || beat.node == self.node);
        let status = self.cluster.get().followed_by(begun, shards, heartbeats, clock::both());
        self.cluster.advance(status, |status| status.begun);
        Ok(())
    }

    /// Reads again each document whose version has changed.
    pub async fn refresh(&self) -> Result<(), Unavailable> {
        let versions = self.store.versions().await?;
        let version = |document: Document| versions.get(&document).copied().unwrap_or_default();
        if version(Document::Frequency) != self.frequency.get().version {
            let (version, value) = self.store.frequency().await?;
            METRICS.database_went_back.set(value.lost.is_some().into());
            self.frequency.set(Versioned { version, value });
        }
        let distributors_changed =
            version(Document::Distributors) != self.distributors.get().version;
        if distributors_changed || self.accounts.get().has_limits() {
            self.accounts.set(self.store.accounts().await?);
        }
        if distributors_changed {
            let value = self.store.distributors().await?.into_iter().map(Arc::new).collect();
            self.distributors.set(Versioned { version: version(Document::Distributors), value });
        }
        if version(Document::Operators) != self.operators.get().version {
            self.operators.set(self.store.list(Document::Operators).await?);
        }
        if version(Document::SuspendedTrains) != self.suspended_trains.get().version {
            self.suspended_trains.set(self.store.list(Document::SuspendedTrains).await?);
        }
        if !self.has_stations_file && version(Document::Stations) > self.stations_fetched_at().0 {
            let (version, script) = self.store.document(Document::Stations).await?;
            let read = Stations::parse(&script);
            if let Some(table) = unreadable::or_report("stations", "the stored station table", read)
            {
                self.adopt_stations(table, Time(version));
            }
        }
        let generation = version(Document::Assignment);
        if let Some(copies) = &self.copies
            && generation > self.assignment.get().generation
        {
            let (plan, level) = match copies.assignment(generation).await {
                Some(copy) => copy,
                None => (self.stored_assignment().await?, Level::Sql),
            };
            level.count("assignment");
            self.assignment.advance(plan, |plan| plan.generation);
        }
        Ok(())
    }

    /// Fetches the railway's station table, for every node.
    pub async fn fetch_stations(&self, railway: &Railway) -> anyhow::Result<()> {
        let (table, script) = railway.stations().await?;
        let now = clock::now();
        self.store.save_document(Document::Stations, now.0, script.replace('\0', "")).await?;
        self.adopt_stations(table, now);
        Ok(())
    }

    fn adopt_stations(&self, table: Stations, fetched_at: Time) {
        let mut latest = self.stations_fetched_at.lock();
        if fetched_at >= *latest {
            *latest = fetched_at;
            self.stations.set(table);
        }
    }

    async fn stored_assignment(&self) -> Result<Assignment, Unavailable> {
        let (_, stored) = self.store.document(Document::Assignment).await?;
        let read = serde_json::from_str(&stored);
        Ok(unreadable::or_report("assignment", "the stored assignment", read).unwrap_or_default())
    }
}

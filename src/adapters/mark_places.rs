//! The places outside the database where high-water marks are kept: a file, or Redis and etcd.

use std::sync::Arc;

use anyhow::Context;
use tokio::sync::Mutex;

use super::{cache::Redis, etcd::EtcdLink, mark_file::MarkFile, store::Store};
use crate::{
    config::random_token,
    domain::{
        cluster::registry::Registry,
        storage::{
            high_water::{Marks, MarksByProcess},
            loss_guard::Place,
        },
    },
};

/// Each lock keeps an older write to that place from overtaking a newer one.
pub struct MarkPlaces {
    /// It knows the marks: this process's own, and those that it has learned.
    store: Arc<Store>,
    /// New at each start, so that a node never overwrites marks that it has not yet read.
    process: String,
    file: MarkFile,
    in_file: Mutex<Marks>,
    /// Only in a cluster.
    redis: Option<Redis>,
    /// The processes to drop from Redis.
    retired_from_redis: Mutex<Vec<String>>,
    etcd: EtcdLink,
    in_etcd: Mutex<Marks>,
    retired_from_etcd: parking_lot::Mutex<Vec<String>>,
}

impl MarkPlaces {
    pub fn new(store: Arc<Store>, file: MarkFile, redis: Option<Redis>, etcd: EtcdLink) -> Self {
        Self {
            store,
            process: random_token(""),
            file,
            in_file: Mutex::default(),
            redis,
            retired_from_redis: Mutex::default(),
            etcd,
            in_etcd: Mutex::default(),
            retired_from_etcd: parking_lot::Mutex::default(),
        }
    }

    pub fn learn_from(&self, registry: &Registry) {
        *self.retired_from_etcd.lock() = self.learn(registry.marks_of(self.store.id()));
    }

    /// Writes this process's marks, and learns the others'. False if there was nothing to write.
    pub async fn exchange(&self, place: Place) -> anyhow::Result<bool> {
        match place {
            Place::File => self.write_file().await,
            Place::Redis => self.exchange_with_redis().await,
            Place::EtcdAsCopy | Place::EtcdInsteadOfRedis => self.exchange_with_etcd().await,
        }
    }

    async fn write_file(&self) -> anyhow::Result<bool> {
        let mut written = self.in_file.lock().await;
        let own = self.own_marks();
        if own == *written {
            return Ok(false);
        }
        self.file.write(&own).await?;
        *written = own;
        Ok(true)
    }

    async fn exchange_with_redis(&self) -> anyhow::Result<bool> {
        let redis = self.redis.as_ref().context("this node has no Redis")?;
        let mut retired = self.retired_from_redis.lock().await;
        let read = redis.exchange_marks(&self.process, &self.own_marks(), &retired).await?;
        *retired = self.learn(read);
        Ok(true)
    }

    async fn exchange_with_etcd(&self) -> anyhow::Result<bool> {
        let mut written = self.in_etcd.lock().await;
        let own = self.own_marks();
        if own == *written {
            return Ok(false);
        }
        let mut etcd = self.etcd.client()?;
        let retired = self.retired_from_etcd.lock().clone();
        etcd.save_marks(self.store.id(), &self.process, &own, &retired).await?;
        self.learn(etcd.registry().await?.marks_of(self.store.id()));
        *written = own;
        Ok(true)
    }

    /// Returns the processes that need no longer be kept.
    fn learn(&self, mut read: MarksByProcess) -> Vec<String> {
        read.remove(&self.process);
        self.store.expected_marks().learn(read)
    }

    fn own_marks(&self) -> Marks {
        self.store.expected_marks().own().clone()
    }
}

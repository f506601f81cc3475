//! Redis as a store of small, expiring values, and of high-water marks. When it fails, a read of
//! a value misses and a write is lost.

use std::{
    collections::BTreeMap,
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use anyhow::{Context, anyhow, ensure};
use deadpool_redis::{
    Manager, Pool,
    redis::{self, ClientTlsConfig, FromRedisValue, InfoDict, Pipeline, TlsCertificates},
};
use tokio::sync::mpsc;

use crate::{
    adapters::{clock, metrics::METRICS, versions},
    config::Cluster,
    domain::storage::high_water::{Marks, MarksByProcess},
};

pub const MAX_VALUE: usize = 64 << 10;
const DEADLINE: Duration = Duration::from_millis(750);
const CONNECTIONS: usize = 8;
/// Writes that may wait in the background, and how many go in one round trip.
const BACKLOG: usize = 8192;
const BATCH: usize = 128;
const GATHER: Duration = Duration::from_millis(100);

pub struct Write {
    pub key: String,
    pub value: Vec<u8>,
    pub life: Duration,
}

#[derive(Clone)]
pub struct Redis {
    pool: Pool,
    /// Holds the database's id, so that two databases never read each other's values.
    prefix: String,
    later: mpsc::Sender<Write>,
    is_failing: Arc<AtomicBool>,
}

impl Redis {
    /// Succeeds with no server.
    pub fn new(settings: &Cluster, database: &str) -> anyhow::Result<Self> {
        let url = settings.redis.as_ref().context("cluster.redis is not set")?;
        let client = if url.scheme() == "rediss" {
            let tls = &settings.redis_tls;
            let identity = tls.identity().map(|(cert, key)| {
                std::io::Result::Ok(ClientTlsConfig {
                    client_cert: fs::read(cert)?,
                    client_key: fs::read(key)?,
                })
            });
            let root_cert = tls.ca.as_ref().map(fs::read).transpose()?;
            redis::Client::build_with_tls(
                url.as_str(),
                TlsCertificates { client_tls: identity.transpose()?, root_cert },
            )?
        } else {
            redis::Client::open(url.as_str())?
        };
        let manager = Manager::new(client.get_connection_info().clone())?;
        let pool = Pool::builder(manager).max_size(CONNECTIONS).build()?;
        let (later, mut backlog) = mpsc::channel(BACKLOG);
        let prefix = format!("{}:{database}:", settings.name);
        let redis = Self { pool, prefix, later, is_failing: Arc::default() };
        let writer = redis.clone();
        tokio::spawn(async move {
            let mut batch = Vec::new();
            while backlog.recv_many(&mut batch, BATCH).await > 0 {
                writer.set(std::mem::take(&mut batch)).await;
                if backlog.len() < BATCH {
                    clock::next_multiple(GATHER).await;
                }
            }
        });
        Ok(redis)
    }

    /// Whether its last call failed.
    pub fn is_failing(&self) -> bool {
        self.is_failing.load(Relaxed)
    }

    pub async fn check(&self) -> anyhow::Result<()> {
        let (info,): (InfoDict,) = self.run(redis::pipe().cmd("INFO")).await?;
        let field = |name: &str| info.get::<String>(name).unwrap_or_default();
        ensure!(field("cluster_enabled") != "1", "Redis Cluster is not supported; use one server");
        ensure!(field("role") != "slave", "it is a replica; name its primary");
        versions::REDIS.check(&field("redis_version"))
    }

    /// One value for each key.
    pub async fn get(&self, keys: &[String]) -> Vec<Option<Vec<u8>>> {
        let mut reads = redis::pipe();
        for key in keys {
            reads.get(self.key(key));
        }
        self.run(&reads).await.unwrap_or_else(|_| vec![None; keys.len()])
    }

    pub async fn set(&self, writes: Vec<Write>) -> bool {
        let mut pipe = redis::pipe();
        for write in writes.iter().filter(|write| write.value.len() <= MAX_VALUE) {
            pipe.set_ex(self.key(&write.key), &write.value, write.life.as_secs()).ignore();
        }
        pipe.len() == writes.len() && self.run::<()>(&pipe).await.is_ok()
    }

    pub fn set_later(&self, write: Write) {
        if write.value.len() <= MAX_VALUE {
            self.later.try_send(write).ok();
        }
    }

    pub async fn delete(&self, keys: &[String]) {
        let keys: Vec<String> = keys.iter().map(|key| self.key(key)).collect();
        self.run::<()>(redis::pipe().unlink(keys).ignore()).await.ok();
    }

    /// Stores one process's marks, drops those of the `retired` ones, and reads all that are left.
    pub async fn exchange_marks(
        &self,
        process: &str,
        marks: &Marks,
        retired: &[String],
    ) -> anyhow::Result<MarksByProcess> {
        let (key, mut pipe) = (self.key("marks"), redis::pipe());
        if !marks.is_empty() {
            pipe.hset(&key, process, serde_json::to_vec(marks)?).ignore();
        }
        if !retired.is_empty() {
            pipe.hdel(&key, retired).ignore();
        }
        let (all,): (BTreeMap<String, Vec<u8>>,) = self.run(pipe.hgetall(&key)).await?;
        let read = |(process, bytes): (String, Vec<u8>)| {
            let marks = serde_json::from_slice(&bytes)
                .with_context(|| format!("field {process} of {key} holds no marks; delete it"))?;
            Ok((process, marks))
        };
        all.into_iter().map(read).collect()
    }

    fn key(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    async fn run<T: FromRedisValue>(&self, pipe: &Pipeline) -> anyhow::Result<T> {
        let call = async { anyhow::Ok(pipe.query_async(&mut self.pool.get().await?).await?) };
        let timed = tokio::time::timeout(DEADLINE, call).await;
        let outcome = timed.unwrap_or_else(|_| Err(anyhow!("no answer in time")));
        METRICS.service("redis", &outcome);
        self.is_failing.store(outcome.is_err(), Relaxed);
        outcome
    }
}

//! Where marks are kept outside the database: a file when alone, or else Redis and etcd.
//!
//! Redis gets every mark, because it is quick. etcd is durable, but keeps each write until it is
//! compacted. So it gets a copy now and then, and every mark only while Redis is away.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use anyhow::Context;
use tokio::{sync::Mutex, time::Instant};

use crate::{
    actors::hub::Hub,
    adapters::{cache::Redis, clock, mark_file::MarkFile, metrics::METRICS},
    config::random_token,
    domain::high_water::{Marks, MarksByProcess},
};

const COPY_EVERY: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Urgency {
    Routine,
    /// A service that failed last time is not waited for.
    PurchaseWaits,
    Leaving,
}

pub struct Outside {
    place: Place,
    unkept: AtomicBool,
}

enum Place {
    /// With the marks that it holds.
    File(MarkFile, Mutex<Marks>),
    Services(Box<Services>),
}

/// Each lock keeps an older write to that service from overtaking a newer one.
struct Services {
    /// New at each start, so that a node never overwrites marks that it has not yet read.
    process: String,
    redis: Redis,
    redis_failed: AtomicBool,
    /// The processes to drop from Redis.
    redis_turn: Mutex<Vec<String>>,
    /// What etcd was last given, and when.
    etcd_turn: Mutex<Option<(Marks, Instant)>>,
}

impl Outside {
    pub fn in_file(file: MarkFile) -> Self {
        Self { place: Place::File(file, Mutex::default()), unkept: false.into() }
    }

    pub fn in_services(redis: Redis) -> Self {
        let services = Services {
            process: random_token(""),
            redis,
            redis_failed: false.into(),
            redis_turn: Mutex::default(),
            etcd_turn: Mutex::default(),
        };
        Self { place: Place::Services(services.into()), unkept: false.into() }
    }

    pub(super) fn is_unkept(&self) -> bool {
        self.unkept.load(Relaxed)
    }

    /// Shares this process's marks, and learns those of the others. A failure stops no purchase.
    pub(super) async fn exchange(&self, hub: &Hub, urgency: Urgency) {
        let kept = match &self.place {
            Place::File(file, written) => write_file(hub, file, &mut *written.lock().await).await,
            Place::Services(services) => services.exchange(hub, urgency).await,
        };
        METRICS.no_high_water_mark.set(kept.is_err().into());
        match (self.unkept.swap(kept.is_err(), Relaxed), kept) {
            (false, Err(why)) => tracing::error!("buying on without a high-water mark: {why:#}"),
            (true, Ok(())) => tracing::info!("the high-water mark is kept again"),
            _ => {}
        }
    }
}

async fn write_file(hub: &Hub, file: &MarkFile, written: &mut Marks) -> anyhow::Result<()> {
    let own = own_marks(hub);
    if own != *written {
        file.write(&own).await?;
        *written = own;
    }
    Ok(())
}

impl Services {
    async fn exchange(&self, hub: &Hub, urgency: Urgency) -> anyhow::Result<()> {
        // A node that cannot reach Redis leaves its marks in etcd alone.
        let retired = self.learn(hub, hub.view.coordination.get().roll.marks(hub.store.id()));
        let skip_redis = urgency == Urgency::PurchaseWaits && self.redis_failed.load(Relaxed);
        if skip_redis || !self.with_redis(hub).await {
            let kept = self.with_etcd(hub, &retired, Duration::ZERO).await;
            return kept.context("Redis does not answer, and nor does etcd");
        }
        let rest = match urgency {
            Urgency::PurchaseWaits => return Ok(()),
            Urgency::Routine => COPY_EVERY,
            Urgency::Leaving => Duration::ZERO,
        };
        if let Err(why) = self.with_etcd(hub, &retired, rest).await {
            tracing::debug!("etcd got no copy of the high-water mark: {why:#}");
        }
        Ok(())
    }

    /// False if that fails.
    async fn with_redis(&self, hub: &Hub) -> bool {
        let mut retired = self.redis_turn.lock().await;
        let read = self.redis.exchange_marks(&self.process, &own_marks(hub), &retired).await;
        let failed_before = self.redis_failed.swap(read.is_err(), Relaxed);
        match read {
            Ok(marks) => *retired = self.learn(hub, marks),
            Err(why) if !failed_before => tracing::warn!("marks go to etcd, not Redis: {why:#}"),
            Err(_) => {}
        }
        !self.redis_failed.load(Relaxed)
    }

    /// Does nothing within `rest` of the last write, or if there is nothing new to write.
    async fn with_etcd(&self, hub: &Hub, retired: &[String], rest: Duration) -> anyhow::Result<()> {
        let mut last = self.etcd_turn.lock().await;
        let coordination = hub.view.coordination.get();
        let session = coordination.session.clone().filter(|_| coordination.is_sound(clock::now()));
        let (mut etcd, _) = session.context("this node has no lease")?;
        let own = own_marks(hub);
        if own.is_empty()
            || last.as_ref().is_some_and(|(had, at)| *had == own || at.elapsed() < rest)
        {
            return Ok(());
        }
        etcd.save_marks(hub.store.id(), &self.process, &own, retired).await?;
        self.learn(hub, etcd.roll().await?.marks(hub.store.id()));
        *last = Some((own, Instant::now()));
        Ok(())
    }

    /// Returns the processes that need no longer be kept.
    fn learn(&self, hub: &Hub, mut read: MarksByProcess) -> Vec<String> {
        read.remove(&self.process);
        hub.store.expected_marks().learn(read)
    }
}

fn own_marks(hub: &Hub) -> Marks {
    hub.store.expected_marks().own().clone()
}

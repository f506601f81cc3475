//! Slow upkeep: the station table, damaged orders, the backfill after an upgrade, and the purge of
//! what has outlived its retention.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use actix::prelude::*;

use super::{
    hub::{Hub, Versioned},
    supervisor::Rounds,
};
use crate::{
    adapters::{
        clock,
        store::{Document, Unavailable},
    },
    domain::{calendar::Time, heartbeat::Heartbeat, want::OrderId},
};

const DAY: Duration = Duration::from_secs(24 * 3600);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
const PURGE_EVERY: Duration = Duration::from_secs(60);
/// Pages of the backfill in one round: about 2,000 orders a second.
const BACKFILL_PAGES: usize = 8;
/// Another node may restart a backfill that was done.
const BACKFILL_RECHECK: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Keeper {
    hub: Arc<Hub>,
    next_fetch: Instant,
    retry: Duration,
    next_purge: Instant,
    next_backfill: Instant,
    /// An older release ran under this node's id, and the backfill has not been told yet.
    was_outdated: bool,
    /// The last of the damaged orders that was read again.
    rechecked: Option<OrderId>,
}

impl Keeper {
    /// Call it before this node's first heartbeat, which replaces that of its last life.
    pub fn new(hub: Arc<Hub>) -> Self {
        let last_life = |beat: &Heartbeat| beat.node == hub.node && beat.is_outdated();
        let now = Instant::now();
        Self {
            was_outdated: hub.view.census.get().heartbeats.iter().any(last_life),
            hub,
            next_fetch: now,
            retry: Self::EVERY,
            next_purge: now,
            next_backfill: now,
            rechecked: None,
        }
    }

    async fn keep_stations(&mut self) -> anyhow::Result<()> {
        let (hub, now) = (&self.hub, Instant::now());
        let fetched = Time(hub.view.stations.get().version);
        let wanted = fetched == Time(0) || clock::now().since(fetched) > DAY && hub.is_leader();
        if !wanted || now < self.next_fetch || hub.settings.railway.stations_file.is_some() {
            return Ok(());
        }
        self.retry = (self.retry * 2).min(LONGEST_RETRY);
        self.next_fetch = now + if fetched == Time(0) { self.retry } else { DAY / 24 };
        fetch_stations(hub).await
    }

    async fn keep_orders(&mut self) -> Result<(), Unavailable> {
        let (hub, now) = (&self.hub, Instant::now());
        let (rechecked, news) = hub.store.recheck_damaged(self.rechecked).await?;
        self.rechecked = rechecked;
        news.into_iter().for_each(|(shard, changes)| hub.bus.send_changes(shard, changes));

        // While an older node works, it writes more orders that need the backfill.
        if self.was_outdated || hub.view.census.get().working().any(Heartbeat::is_outdated) {
            hub.store.restart_backfill().await?;
            (self.was_outdated, self.next_backfill) = (false, now);
        } else if now >= self.next_backfill && hub.is_leader() && backfill(hub).await? {
            self.next_backfill = now + BACKFILL_RECHECK;
        }
        if now >= self.next_purge && hub.is_leader() {
            self.next_purge = now + PURGE_EVERY.min(hub.settings.database.retention);
            purge(hub, clock::now()).await?;
        }
        Ok(())
    }
}

impl Rounds for Keeper {
    fn round(&mut self) -> ResponseActFuture<Self, ()> {
        let mut next = self.clone();
        let upkeep = async move {
            if let Err(error) = next.keep_stations().await {
                tracing::warn!("{error:#}; check railway.url, or set railway.stations_file");
            }
            // The region reports an outage of SQL.
            if next.hub.view.census.get().is_fresh()
                && let Err(error) = next.keep_orders().await
            {
                tracing::warn!("the upkeep of orders waits: {error}");
            }
            next
        };
        Box::pin(upkeep.into_actor(self).map(|next, keeper, _| *keeper = next))
    }
}

async fn fetch_stations(hub: &Hub) -> anyhow::Result<()> {
    let (value, script) = hub.lookups.stations().await?;
    let version = clock::now().0;
    hub.store.save_document(Document::Stations, version, script.replace('\0', "")).await?;
    hub.view.stations.advance(Versioned { version, value: value.into() }, |table| table.version);
    Ok(())
}

async fn purge(hub: &Hub, now: Time) -> Result<(), Unavailable> {
    let retention = hub.settings.database.retention;
    while hub.store.purge_orders(now.before(retention)).await? > 0 {}
    hub.store.purge_audit(now.before(retention.max(DAY * 365))).await?;
    while hub.store.purge_marks().await? {}
    for beat in &hub.view.census.get().heartbeats {
        // An older node that fell silent may wake, so only an operator forgets it.
        if now.since(beat.at) > DAY && (beat.report.leaving || !beat.is_outdated()) {
            hub.store.forget_node(beat, None).await?;
        }
    }
    Ok(())
}

/// Returns whether it is done.
async fn backfill(hub: &Hub) -> Result<bool, Unavailable> {
    for _ in 0..BACKFILL_PAGES {
        let Some(news) = hub.store.backfill().await? else { return Ok(true) };
        for (shard, changes) in news {
            hub.bus.send_changes(shard, changes);
        }
    }
    Ok(false)
}

impl Actor for Keeper {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.run_rounds(Arc::default(), ctx);
    }
}

impl Supervised for Keeper {}

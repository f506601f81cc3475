//! Slow upkeep: the station table, the backfill after an upgrade, and the purge of what has
//! outlived its retention.

use std::{sync::Arc, time::Duration};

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
    domain::{calendar::Time, heartbeat::Heartbeat},
};

const DAY: Duration = Duration::from_secs(24 * 3600);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
const PURGE_EVERY: Duration = Duration::from_secs(60);
/// Pages of the backfill in one round: about 2,000 orders a second.
const BACKFILL_PAGES: usize = 8;
/// Another node may restart a backfill that was done.
const BACKFILL_RECHECK: Duration = Duration::from_secs(60);

pub struct Keeper {
    hub: Arc<Hub>,
    next_fetch: Time,
    retry: Duration,
    next_purge: Time,
    next_backfill: Time,
    /// An older release ran under this node's id, and the backfill has not been told yet.
    was_outdated: bool,
}

impl Keeper {
    /// Call it before this node's first heartbeat, which replaces that of its last life.
    pub fn new(hub: Arc<Hub>) -> Self {
        let last_life = |beat: &Heartbeat| beat.node == hub.node && beat.is_outdated();
        let was_outdated = hub.view.census.get().heartbeats.iter().any(last_life);
        Self {
            hub,
            next_fetch: Time(0),
            retry: Self::EVERY,
            next_purge: Time(0),
            next_backfill: Time(0),
            was_outdated,
        }
    }
}

impl Rounds for Keeper {
    fn round(&mut self) -> ResponseActFuture<Self, ()> {
        let (hub, now) = (self.hub.clone(), clock::now());
        let fetched = Time(hub.view.stations.get().version);
        let wanted = fetched == Time(0) || now.since(fetched) > DAY && hub.is_leader();
        let fetch =
            wanted && now >= self.next_fetch && hub.settings.railway.stations_file.is_none();
        if fetch {
            self.retry = (self.retry * 2).min(LONGEST_RETRY);
            self.next_fetch = now + if fetched == Time(0) { self.retry } else { DAY / 24 };
        }
        let purge = now >= self.next_purge && hub.is_leader();
        if purge {
            self.next_purge = now + PURGE_EVERY.min(hub.settings.database.retention);
        }
        // While an older node works, it writes more orders that need the backfill.
        let restart =
            self.was_outdated || hub.view.census.get().working().any(Heartbeat::is_outdated);
        let go_on = now >= self.next_backfill && hub.is_leader();
        let upkeep = async move {
            if fetch && let Err(error) = fetch_stations(&hub).await {
                tracing::warn!("{error:#}; check railway.url, or set railway.stations_file");
            }
            if purge && let Err(error) = self::purge(&hub, now).await {
                tracing::warn!("could not purge: {error}");
            }
            if restart {
                hub.store.restart_backfill().await.map(|()| Some(now))
            } else if go_on {
                backfill(&hub).await.map(|done| done.then_some(now + BACKFILL_RECHECK))
            } else {
                Ok(None)
            }
        };
        Box::pin(upkeep.into_actor(self).map(|next_backfill, keeper, _| match next_backfill {
            Ok(None) => {}
            Ok(Some(at)) => (keeper.next_backfill, keeper.was_outdated) = (at, false),
            Err(error) => tracing::debug!("the backfill waits: {error}"),
        }))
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

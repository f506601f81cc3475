//! Slow upkeep: the station table, and the purge of what has outlived its retention.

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
    domain::calendar::Time,
};

const DAY: Duration = Duration::from_secs(24 * 3600);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
const PURGE_EVERY: Duration = Duration::from_secs(60);

pub struct Keeper {
    hub: Arc<Hub>,
    next_fetch: Time,
    retry: Duration,
    next_purge: Time,
}

impl Keeper {
    pub fn new(hub: Arc<Hub>) -> Self {
        Self { hub, next_fetch: Time(0), retry: Self::EVERY, next_purge: Time(0) }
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
        Box::pin(fut::wrap_future(async move {
            if fetch && let Err(error) = fetch_stations(&hub).await {
                tracing::warn!("{error:#}; check railway.url, or set railway.stations_file");
            }
            if purge && let Err(error) = self::purge(&hub, now).await {
                tracing::warn!("could not purge: {error}");
            }
        }))
    }
}

async fn fetch_stations(hub: &Hub) -> anyhow::Result<()> {
    let (value, script) = hub.lookups.stations().await?;
    let version = clock::now().0;
    hub.store.save_document(Document::Stations, version, script.replace('\0', "")).await?;
    hub.view.stations.advance(Versioned { version, value }, |table| table.version);
    Ok(())
}

async fn purge(hub: &Hub, now: Time) -> Result<(), Unavailable> {
    let retention = hub.settings.database.retention;
    while hub.store.purge_orders(now.before(retention)).await? > 0 {}
    hub.store.purge_audit(now.before(retention.max(DAY * 365))).await?;
    hub.store.purge_nodes(now.before(DAY)).await
}

impl Actor for Keeper {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.run_rounds(Arc::default(), ctx);
    }
}

impl Supervised for Keeper {}

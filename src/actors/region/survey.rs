//! Brings a node's view up to date from SQL, in three statements when nothing has changed.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use crate::{
    actors::hub::{Census, Hub, Versioned},
    adapters::{
        cache::Level,
        clock,
        metrics::METRICS,
        store::{Document, Unavailable},
        unreadable,
    },
    domain::{calendar::Time, stations::Stations},
};

/// Two readings further apart than this had an outage between them.
const GAP: Duration = Duration::from_millis(2500);

impl Hub {
    pub async fn survey(&self) -> Result<(), Unavailable> {
        self.refresh().await?;
        let (at, begun) = (clock::now(), Some(Instant::now()));
        let shards = self.store.shard_rows().await?;
        let mut heartbeats = self.store.heartbeats().await?;
        // Rows from a time under another id say nothing about a node that is alone.
        heartbeats.retain(|beat| !self.is_alone() || beat.node == self.node);
        let (before, now) = (self.view.census.get(), clock::now());
        for beat in &mut heartbeats {
            beat.place_in_time(before.heartbeats.iter().find(|old| old.node == beat.node), now);
        }
        let had_gap = before.at > Time(0) && now.since(before.at) > GAP;
        let regained = if had_gap { now } else { before.regained.min(now) };
        let mut census = Census { at, begun, shards, heartbeats, regained, idle_shards: None };
        let ready: usize = census.working().map(|beat| beat.report.load.ready_shards).sum();
        let idle = census.shards.len().saturating_sub(ready);
        let since =
            before.idle_shards.filter(|_| !had_gap).map_or(now, |(_, since)| since.min(now));
        census.idle_shards = (idle > 0).then_some((idle, since));
        self.view.census.advance(census, |census| census.begun);
        Ok(())
    }

    /// Reads again each document whose version has changed.
    pub async fn refresh(&self) -> Result<(), Unavailable> {
        let (store, view) = (&self.store, &self.view);
        let versions = store.versions().await?;
        let version = |document: Document| versions.get(&document).copied().unwrap_or_default();
        if version(Document::Frequency) != view.frequency.get().version {
            let (version, value) = store.frequency().await?;
            METRICS.database_went_back.set(value.lost.is_some().into());
            view.frequency.set(Versioned { version, value });
        }
        if version(Document::Distributors) != view.distributors.get().version {
            let value = store.distributors().await?.into_iter().map(Arc::new).collect();
            view.distributors.set(Versioned { version: version(Document::Distributors), value });
        }
        let own_table = self.settings.railway.stations_file.is_some();
        if !own_table && version(Document::Stations) > view.stations.get().version {
            let (version, script) = store.document(Document::Stations).await?;
            let read = Stations::parse(&script);
            if let Some(table) = unreadable::or_report("stations", "the stored station table", read)
            {
                view.stations.set(Versioned { version, value: table.into() });
            }
        }
        let generation = version(Document::Assignment);
        if let Some(copies) =
            self.copies.as_ref().filter(|_| generation > view.assignment.get().generation)
        {
            let (plan, level) = match copies.assignment(generation).await {
                Some(copy) => copy,
                None => {
                    let read = serde_json::from_str(&store.document(Document::Assignment).await?.1);
                    let plan = unreadable::or_report("assignment", "the stored assignment", read);
                    (plan.unwrap_or_default(), Level::Sql)
                }
            };
            level.count("assignment");
            view.assignment.advance(plan, |plan| plan.generation);
        }
        Ok(())
    }
}

//! `seatwatch check`: reaches each service that the settings name, and changes nothing.

use std::{sync::Arc, time::Duration};

use anyhow::{anyhow, ensure};
use futures_util::{
    FutureExt,
    future::{LocalBoxFuture, join_all},
};
use tokio::time::timeout;

use super::output::say;
use crate::{
    adapters::{
        bus::Bus,
        cache::Redis,
        etcd::Etcd,
        railway::{self, Pool, Railway},
        store::Store,
        supplier::Supplier,
    },
    config::{Keys, Settings},
    node::database_url,
};

const DEADLINE: Duration = Duration::from_secs(12);

/// What is usable, but unsafe.
type Warnings = Vec<String>;
type Check<'a> = LocalBoxFuture<'a, anyhow::Result<Warnings>>;

fn reach<'a>(probe: impl Future<Output = anyhow::Result<()>> + 'a) -> Check<'a> {
    probe.map(|reached| reached.map(|()| Warnings::new())).boxed_local()
}

pub async fn run(settings: &Settings) -> anyhow::Result<()> {
    let mut checks: Vec<(String, Check)> = vec![
        ("database".into(), database(settings).boxed_local()),
        ("railway".into(), reach(stations(settings))),
    ];
    if let Some(cluster) = &settings.cluster {
        let etcd = async { Etcd::connect(cluster).await?.roll().await.map(drop) };
        checks.push(("etcd".into(), reach(etcd)));
        checks.push(("nats".into(), reach(Bus::check(cluster))));
        checks.push(("redis".into(), reach(async { Redis::new(cluster, "")?.ping().await })));
    }
    for supplier in &settings.suppliers {
        let probe =
            async { Supplier::new(supplier, None)?.probe().await.map_err(anyhow::Error::msg) };
        checks.push((format!("supplier {}", supplier.name), reach(probe)));
    }
    let timed = |(name, check)| async {
        (name, timeout(DEADLINE, check).await.unwrap_or(Err(anyhow!("no answer in time"))))
    };
    say!("ok      settings");
    let mut failed = Vec::new();
    for (name, outcome) in join_all(checks.into_iter().map(timed)).await {
        match outcome {
            Ok(warnings) => {
                say!("ok      {name}");
                for warning in warnings {
                    say!("WARNING {name}: {warning}");
                }
            }
            Err(error) => {
                say!("FAILED  {name}: {error:#}");
                failed.push(name);
            }
        }
    }
    ensure!(failed.is_empty(), "not usable: {}", failed.join(", "));
    Ok(())
}

async fn database(settings: &Settings) -> anyhow::Result<Warnings> {
    let dir = &settings.node.data_dir;
    if settings.database.url.is_none() && !dir.join("seatwatch.db").exists() {
        let file = dir.ancestors().find(|path| path.exists()).filter(|path| !path.is_dir());
        ensure!(
            file.is_none(),
            "node.data_dir: {} is not a directory",
            file.unwrap_or(dir).display()
        );
        return Ok(Warnings::new());
    }
    let shards = settings.cluster.as_ref().map(|cluster| cluster.shards);
    Store::check(&database_url(settings), Keys::existing(settings)?.as_ref(), shards).await
}

/// One request, for the station table.
async fn stations(settings: &Settings) -> anyhow::Result<()> {
    let config = &settings.railway;
    config.stations_file.as_deref().map(railway::read_stations).transpose()?;
    Railway::new(Pool::new("query", &config.url, &config.query, Arc::default()))?
        .stations()
        .await
        .map(drop)
}

//! `seatwatch check`: reaches each service that the settings name, and changes nothing.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, anyhow, ensure};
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
        clock,
        etcd::Etcd,
        railway::{self, Pool, Railway},
        store::Store,
        supplier::Supplier,
        web,
    },
    config::{Cluster, Egress, Keys, Settings},
    domain::{
        polling::budget::Rank,
        railway::route::{Pair, Route},
    },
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
        ("railway".into(), reach(seat_query(settings))),
    ];
    for (name, pool) in [("grab", &settings.railway.grab), ("query", &settings.railway.query)] {
        if !pool.proxies.is_empty() {
            checks.push((format!("{name} proxies"), proxies(settings, name, pool).boxed_local()));
        }
    }
    if let Some(cluster) = &settings.cluster {
        checks.push(("etcd".into(), etcd(cluster).boxed_local()));
        checks.push(("nats".into(), reach(Bus::check(cluster))));
        checks.push(("redis".into(), reach(async { Redis::new(cluster, "")?.check().await })));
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

async fn etcd(cluster: &Cluster) -> anyhow::Result<Warnings> {
    let check = async |member| {
        let checked = async { Etcd::connect(cluster, member).await?.check().await };
        checked.await.err().map(|why| format!("{}: {why:#}", web::without_login(member)))
    };
    let failures: Warnings =
        join_all(cluster.etcd.iter().map(check)).await.into_iter().flatten().collect();
    usable_while_one_answers(failures, cluster.etcd.len())
}

async fn proxies(
    settings: &Settings,
    name: &'static str,
    pool: &Egress,
) -> anyhow::Result<Warnings> {
    let client = Railway::new(Pool::new(name, &settings.railway, pool, Arc::default()))?;
    let dead = client.dead_proxies().await;
    let dead: Warnings = dead.iter().map(|proxy| format!("{proxy} does not answer")).collect();
    usable_while_one_answers(dead, pool.proxies.len())
}

/// Failures among `count` equal servers are warnings, unless all have failed.
fn usable_while_one_answers(failures: Warnings, count: usize) -> anyhow::Result<Warnings> {
    ensure!(failures.len() < count, "{}", failures.join("; "));
    Ok(failures)
}

/// Three requests: the station table, the query's page, and the seats of one route tomorrow.
async fn seat_query(settings: &Settings) -> anyhow::Result<()> {
    let config = &settings.railway;
    config.stations_file.as_deref().map(railway::read_stations).transpose()?;
    let client = Railway::new(Pool::new("query", config, &config.query, Arc::default()))?;
    let (table, _) = client.stations().await?;
    let (first, last) = (table.all()[0].code, table.all()[table.all().len() - 1].code);
    let pair = table.trip("北京", "上海").unwrap_or(Pair { from: first, to: last });
    let date = clock::now().day().plus(i32::from(config.presale_days > 1));
    let inquiry = client.query(Route { pair, date }, None, Rank::Ordinary, &table).await;
    inquiry.outcome.map(drop).context("its seat query")
}

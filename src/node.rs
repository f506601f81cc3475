//! The one place that wires a node, starts it and drains it.

use std::{
    fs::{self, File},
    net::{SocketAddr, TcpListener},
    os::unix::fs::DirBuilderExt,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use actix::prelude::*;
use actix_web::dev::ServerHandle;
use anyhow::{Context as _, anyhow};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use secrecy::ExposeSecret;
use tokio::{
    sync::{Notify, watch},
    time::{sleep, timeout},
};

use crate::{
    actors::{
        alerter::Alerter,
        booking::{self, Booking},
        coordinator::{Coordinator, takers},
        high_water::{self, Guard, HighWater, Outside},
        hub::{Hub, Versioned, View, Wakers},
        keeper::Keeper,
        membership::{Depart, Enrolment, Membership},
        notifier::Notifier,
        recorder::Recorder,
        region::{Close, Region},
        releaser::Releaser,
        supervisor::Mailbox,
    },
    adapters::{
        alerts::Channel,
        bus::Bus,
        cache::{Copies, Redis, SeatCache},
        clock,
        mark_file::MarkFile,
        metrics::METRICS,
        railway::{self, Pool, Railway},
        store::{AuditEntry, Store},
        supplier::Supplier,
    },
    config::{Keys, Settings},
    domain::placement::Assignment,
    http,
    service::Service,
};

/// The longest that a stopping node waits for others to take its shards.
const HAND_OVER: Duration = Duration::from_secs(30);
const FAREWELL: Duration = Duration::from_secs(3);
/// Actors that only do rounds get at most a message to stop.
const MAILBOX: usize = 1;

pub struct Node {
    pub address: SocketAddr,
    hub: Arc<Hub>,
    server: ServerHandle,
    region: Addr<Region>,
    membership: Option<(Addr<Membership>, watch::Receiver<Enrolment>)>,
    _data_lock: Option<File>,
}

impl Node {
    /// With `paused`, it first pauses booking for the whole cluster.
    pub async fn start(settings: Settings, paused: bool) -> anyhow::Result<Self> {
        let listen = settings.node.listen;
        let listener = TcpListener::bind(listen)
            .with_context(|| format!("node.listen: cannot use {listen}"))?;
        let address = listener.local_addr()?;
        let data_lock = settings.cluster.is_none().then(|| lock_data_dir(&settings)).transpose()?;
        let keys = Keys::of(&settings)?;
        let (refused, bookings) = (Arc::new(Notify::new()), Mailbox::new(booking::MAILBOX));
        let hub = wire(settings, &keys, address, &refused, bookings.address.clone()).await?;

        // Nothing is written under this node's id before it is known to be free.
        let membership = join(&hub).await?;
        high_water::verify(&hub).await?;
        if paused {
            pause_booking(&hub).await?;
        }
        hub.survey().await?;
        let region = Mailbox::new(MAILBOX).supervise("region", Region::new(hub.clone(), refused)?);
        bookings.supervise("booking", Booking::new(hub.clone()));
        Mailbox::new(MAILBOX).supervise("guard", Guard(hub.clone()));
        Mailbox::new(MAILBOX).supervise("releaser", Releaser::new(hub.clone()));
        Mailbox::new(MAILBOX).supervise("keeper", Keeper::new(hub.clone()));
        if !hub.settings.alerts.is_empty() {
            Mailbox::new(MAILBOX).supervise(
                "alerter",
                Alerter::new(hub.clone(), Channel::all(&hub.settings.alerts)?),
            );
        }
        let serving = http::serve(Service::new(hub.clone(), &keys.admin), listener)?;
        let server = serving.handle();
        actix::spawn(serving);
        tracing::info!("node {} listens on http://{address}", hub.node);
        Ok(Self { address, hub, server, region, membership, _data_lock: data_lock })
    }

    /// Runs until `stop`, then hands its shards over.
    pub async fn run(mut self, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
        let usurped = async {
            let (_, enrolment) = self.membership.as_mut()?;
            enrolment.wait_for(|enrolment| *enrolment == Enrolment::Duplicate).await.ok().map(drop)
        };
        tokio::select! {
            () = stop => {}
            Some(()) = usurped => return Err(duplicate(&self.hub)),
        }
        tracing::info!("draining");
        self.hub.leaving.store(true, Ordering::Relaxed);
        if timeout(HAND_OVER, hand_over(&self.hub)).await.is_err() {
            tracing::warn!("shards were not all taken over in {HAND_OVER:?}");
        }
        timeout(FAREWELL, self.region.send(Close)).await.ok();
        timeout(FAREWELL, high_water::leave_marks(&self.hub)).await.ok();
        if let Some((membership, _)) = &self.membership {
            timeout(FAREWELL, membership.send(Depart)).await.ok();
        }
        self.server.stop(true).await;
        // The last requests may have raised them again.
        timeout(FAREWELL, high_water::leave_marks(&self.hub)).await.ok();
        self.hub.store.close().await;
        Ok(())
    }
}

pub fn database_url(settings: &Settings) -> String {
    let file = settings.node.data_dir.join("seatwatch.db");
    let escaped = || percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    settings
        .database
        .url
        .as_ref()
        .map_or_else(|| format!("sqlite:{}", escaped()), |url| url.expose_secret().into())
}

fn lock_data_dir(settings: &Settings) -> anyhow::Result<File> {
    let dir = &settings.node.data_dir;
    let open = fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(dir)
        .and_then(|()| File::open(dir));
    let lock = open.with_context(|| format!("node.data_dir: cannot use {}", dir.display()))?;
    lock.try_lock()
        .map_err(|_| anyhow!("node.data_dir: another node is running in {}", dir.display()))?;
    Ok(lock)
}

async fn wire(
    settings: Settings,
    keys: &Keys,
    address: SocketAddr,
    refused: &Arc<Notify>,
    booking: Addr<Booking>,
) -> anyhow::Result<Arc<Hub>> {
    let view = View::default();
    if let Some(file) = &settings.railway.stations_file {
        view.stations.set(Versioned { version: 1, value: railway::read_stations(file)?.into() });
    }
    let cluster = settings.cluster.as_ref();
    let store =
        Store::open(&database_url(&settings), keys, cluster.map(|cluster| cluster.shards)).await?;
    let redis = cluster
        .map(|cluster| Redis::new(cluster, store.id()))
        .transpose()
        .context("cluster.redis")?;
    let pool = |name, egress| Pool::new(name, &settings.railway, egress, refused.clone());
    let query = pool("query", &settings.railway.query);
    let supplier = |one| Supplier::new(one, settings.node.public_url.as_ref());
    let default_id =
        || format!("{}:{}", gethostname::gethostname().to_string_lossy(), address.port());
    let (recorder, [urgent, background]) = Recorder::new();
    let (high_water, clearances) = HighWater::new(match &redis {
        Some(redis) => Outside::in_services(redis.clone()),
        None => {
            let file = MarkFile::new(&settings.node.data_dir, store.id());
            store.expected_marks().inherit(file.read()?);
            Outside::in_file(file)
        }
    });
    let hub = Arc::new(Hub {
        node: settings.node.id.clone().unwrap_or_else(default_id),
        rules: settings.railway.rules(),
        store,
        bus: match cluster {
            Some(cluster) => Bus::connect(cluster).await.context("cluster.nats")?,
            None => Bus::default(),
        },
        seats: SeatCache::new(redis.clone()),
        copies: redis.map(Copies::new),
        grab: pool("grab", &settings.railway.grab),
        lookups: Railway::new(query.clone())?,
        query,
        suppliers: settings.suppliers.iter().map(supplier).collect::<Result<_, _>>()?,
        recorder,
        high_water,
        booking,
        view,
        wake: Wakers::default(),
        leaving: false.into(),
        settings,
    });
    actix::spawn(urgent.run(hub.clone()));
    // What can wait has a thread of its own, so that no purchase waits for it.
    let (notifier, shared) = (Notifier::new(hub.clone())?, hub.clone());
    Arbiter::new().spawn_fn(move || {
        actix::spawn(background.run(shared));
        Mailbox::new(MAILBOX).supervise("notifier", notifier);
    });
    actix::spawn(clearances.run(hub.clone()));
    Ok(hub)
}

/// A node alone takes every shard. One in a cluster registers, unless etcd is down.
async fn join(
    hub: &Arc<Hub>,
) -> anyhow::Result<Option<(Addr<Membership>, watch::Receiver<Enrolment>)>> {
    let Some(cluster) = hub.settings.cluster.clone() else {
        let plan =
            Assignment::alone(&hub.node, hub.store.shards(), hub.store.mint_generation(0).await?);
        hub.store.take_over(None, &plan.shards[0]).await?;
        hub.view.assignment.set(plan);
        METRICS.leader.set(1);
        return Ok(None);
    };
    Mailbox::new(MAILBOX).supervise("coordinator", Coordinator::new(hub.clone()));
    let ((sender, mut enrolment), mailbox) =
        (watch::channel(Enrolment::Waiting), Mailbox::new(MAILBOX));
    let (address, actor) = (mailbox.address.clone(), Membership::new(hub.clone(), cluster, sender));
    Arbiter::new().spawn_fn(move || drop(mailbox.supervise("membership", actor)));
    if *enrolment.wait_for(|enrolment| *enrolment != Enrolment::Waiting).await?
        == Enrolment::Duplicate
    {
        return Err(duplicate(hub));
    }
    Ok(Some((address, enrolment)))
}

async fn pause_booking(hub: &Hub) -> anyhow::Result<()> {
    let audit = AuditEntry {
        at: clock::now(),
        actor: format!("node {} (serve --paused)", hub.node),
        action: "frequency.changed".into(),
        detail: String::new(),
    };
    hub.store.tune(audit, |frequency| frequency.paused.booking = true).await?;
    tracing::warn!("booking is paused; `seatwatch frequency resume booking` resumes it");
    Ok(())
}

fn duplicate(hub: &Hub) -> anyhow::Error {
    anyhow!("node.id: another live node has the id {:?}", hub.node)
}

/// Waits while this node owns shards and another could take them.
async fn hand_over(hub: &Hub) {
    loop {
        let (view, now) = (&hub.view, clock::now());
        let (coordination, census) = (view.coordination.get(), view.census.get());
        let others = takers(&coordination, &census, &view.assignment.get(), false)
            .iter()
            .any(|node| *node != hub.node);
        let planned = view.assignment.get().shards.iter().any(|tenure| tenure.owner == hub.node);
        let busy = planned || !view.homes.get().is_empty();
        if !(busy && others && coordination.is_sound(now) && census.is_fresh()) {
            return;
        }
        hub.wake.region.notify_one();
        sleep(Duration::from_millis(200)).await;
    }
}

#[cfg(test)]
mod tests {
    use harness::{ADMIN_KEY, Api, day, order, wait_until};
    use serde_json::json;

    use super::*;
    use crate::domain::samples::{STATIONS, pair};

    #[test]
    fn a_shard_that_panics_reloads_alone_and_polls_on() {
        let (dir, railway) =
            (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
        let (stations, address) = (dir.path().join("stations.js"), railway.local_addr().unwrap());
        fs::write(&stations, STATIONS).unwrap();
        std::thread::spawn(move || railway.incoming().for_each(drop));
        crate::adapters::web::set_up_tls();
        let settings = Settings::over(&format!(
            "node = {{ listen = '127.0.0.1:0', data_dir = {:?} }}
             auth.admin_key = '{ADMIN_KEY}'
             railway = {{ url = 'http://{address}', closed = [], stations_file = {stations:?} }}
             polling.period = '1s'",
            dir.path()
        ));
        System::new().block_on(async {
            let node = Node::start(settings.unwrap(), false).await.unwrap();
            let (hub, admin) = (node.hub.clone(), Api::new(node.address.port(), ADMIN_KEY));
            let trial = tokio::task::spawn_blocking(move || {
                let (client, _) = admin.distributor(json!({"name": "one"}));
                let id = client.place(&order("a", &day(3), json!({"mode": "notify"})));
                // Only a shard that has its book, reads its mail and polls can say this.
                let polls = || {
                    client.get(&format!("/v1/orders/{id}/explain"))["routes"][0]["status"]
                        == "failing"
                };
                wait_until("every shard", || admin.metric("ready_shards") == 256.0);
                wait_until("a poll", polls);
                hub.bus.plant_panic(pair("BJP", "SHH").shard(hub.store.shards()));
                wait_until("the restart", || {
                    admin.metric("actor_restarts_total{actor=\"shard") == 1.0
                });
                wait_until("a poll after it", polls);
                assert_eq!(admin.metric("cache_reads_total{cache=\"book"), 257.0);
            });
            trial.await.unwrap();
        });
    }
}

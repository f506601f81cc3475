//! Starts a node, and drains it.

#[cfg(test)]
mod tests;
mod waiting;
mod wiring;

use std::{
    fs::{self, File},
    net::{SocketAddr, TcpListener},
    os::unix::fs::DirBuilderExt,
    time::Duration,
};

use actix_web::dev::ServerHandle;
use anyhow::{Context as _, anyhow};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use secrecy::ExposeSecret;
use tokio::time::{sleep, timeout};

use self::{
    waiting::Waiting,
    wiring::{Mailboxes, Wiring},
};
use crate::{
    adapters::{
        clock,
        metrics::METRICS,
        store::{AuditEntry, OutOfReach, Store},
    },
    config::{Keys, Settings},
    domain::{
        cluster::{
            coordinator, membership,
            placement::Assignment,
            region,
            registry::{Enrolment, MembershipStatus},
            standby,
        },
        message::msg,
        storage::{Unavailable, loss_guard},
    },
    http,
};

/// The longest that a stopping node waits for others to take its shards.
const HAND_OVER: Duration = Duration::from_secs(30);
/// How often it looks whether they have, and a starting node whether it may go on.
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// The longest that each later step of stopping may take.
const LAST_STEP: Duration = Duration::from_secs(3);

pub struct Node {
    pub address: SocketAddr,
    wiring: Wiring,
    server: ServerHandle,
    _data_lock: Option<File>,
}

impl Node {
    /// Waits for as long as its database is out of reach. With `paused`, it first pauses booking
    /// for the whole cluster.
    pub async fn start(settings: Settings, paused: bool) -> anyhow::Result<Self> {
        let listen = settings.node.listen;
        let listener = TcpListener::bind(listen)
            .with_context(|| format!("node.listen: cannot use {listen}"))?;
        let address = listener.local_addr()?;
        let data_lock = settings.cluster.is_none().then(|| lock_data_dir(&settings)).transpose()?;
        let keys = Keys::of(&settings)?;
        let default_id =
            || format!("{}:{}", gethostname::gethostname().to_string_lossy(), address.port());
        let id = settings.node.id.clone().unwrap_or_else(default_id);
        let mut waiting = Waiting::on(listener);
        let store = open_store(&settings, &keys, &mut waiting).await?;
        let mailboxes = Mailboxes::default();
        let wiring = Wiring::connect(id, settings, store, &mailboxes).await?;

        // Nothing is written under this node's id before it is known to be free.
        if wiring.start_membership(mailboxes.cluster) {
            wait_for_admission(&wiring, &mut waiting).await?;
        } else {
            waiting.until_done(async || take_every_shard(&wiring).await).await?;
        }
        wiring.start_guard(mailboxes.guard);
        waiting.until_done(async || marks_are_checked(&wiring).await).await?;
        if paused {
            waiting.until_done(async || pause_booking(&wiring).await).await?;
        }
        waiting.until_done(async || wiring.documents.survey().await).await?;
        wiring.start_work(mailboxes.work)?;

        let serving = http::serve(wiring.services(&keys), waiting.end().await)?;
        let server = serving.handle();
        actix::spawn(serving);
        tracing::info!("node {} listens on http://{address}", wiring.node);
        Ok(Self { address, wiring, server, _data_lock: data_lock })
    }

    /// Runs until `stop`, then hands its shards over.
    pub async fn run(self, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
        let wiring = &self.wiring;
        let mut status = wiring.membership_status.latest();
        tokio::select! {
            () = stop => {}
            _ = status.wait_for(|now| now.enrolment == Enrolment::Duplicate) => {
                return Err(duplicate(&wiring.node));
            }
        }
        tracing::info!("draining");
        wiring.is_leaving.set(true);
        if timeout(HAND_OVER, hand_over(wiring)).await.is_err() {
            tracing::warn!("shards were not all taken over in {HAND_OVER:?}");
        }
        if wiring.settings.cluster.is_some() {
            last_step("the last beacon", wiring.standby.stop_with(standby::Input::Close)).await;
        }
        last_step("the last heartbeat", wiring.region.stop_with(region::Input::Close)).await;
        leave_marks(wiring).await;
        if wiring.settings.cluster.is_some() {
            let depart = wiring.membership.stop_with(membership::Input::Depart);
            last_step("giving up the lease", depart).await;
        }
        self.server.stop(true).await;
        // The last requests may have raised them again.
        leave_marks(wiring).await;
        wiring.store.close().await;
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

async fn open_store(
    settings: &Settings,
    keys: &Keys,
    waiting: &mut Waiting,
) -> anyhow::Result<Store> {
    let shards = settings.cluster.as_ref().map(|cluster| cluster.shards);
    loop {
        match waiting.during(Store::open(&database_url(settings), keys, shards)).await? {
            Err(why) if why.is::<OutOfReach>() => waiting.rest(why).await?,
            outcome => return outcome,
        }
    }
}

async fn wait_for_admission(wiring: &Wiring, waiting: &mut Waiting) -> anyhow::Result<()> {
    let mut membership = wiring.membership_status.latest();
    membership.wait_for(|status| status.enrolment != Enrolment::Starting).await;
    while !membership.get().admits(&wiring.node, &wiring.documents.cluster().get()) {
        if membership.get().enrolment == Enrolment::Duplicate {
            return Err(duplicate(&wiring.node));
        }
        waiting.until_done(async || wiring.documents.survey().await).await?;
        sleep(LOOK_EVERY).await;
    }
    Ok(())
}

async fn take_every_shard(wiring: &Wiring) -> Result<(), Unavailable> {
    let Wiring { node, store, .. } = wiring;
    let floor = coordinator::generation_floor(&store.shard_rows().await?, clock::now());
    let plan = Assignment::alone(node, store.shards(), store.mint_generation(floor).await?);
    store.take_over(None, &plan.shards[0]).await?;
    wiring.assignment.set(plan);
    wiring.membership_status.set(MembershipStatus::alone(node));
    METRICS.leader.set(1);
    Ok(())
}

/// The guard checks them again each second.
async fn marks_are_checked(wiring: &Wiring) -> Result<(), Unavailable> {
    let checked = wiring.guard_status.latest().wait_for(|status| status.last_check.is_some()).await;
    checked.and_then(|status| status.last_check.clone()).transpose().map(drop)
}

async fn pause_booking(wiring: &Wiring) -> Result<(), Unavailable> {
    let actor = format!("node {} (serve --paused)", wiring.node);
    let audit =
        AuditEntry::new(clock::now(), actor, "frequency.changed", String::new(), msg::did_tune());
    wiring.store.tune(audit, |frequency| frequency.set_booking_paused(true)).await?;
    tracing::warn!("booking is paused; `seatwatch frequency resume booking` resumes it");
    Ok(())
}

fn duplicate(node: &str) -> anyhow::Error {
    anyhow!("node.id: another live node has the id {node:?}")
}

async fn hand_over(wiring: &Wiring) {
    loop {
        let view = coordinator::View {
            cluster: wiring.documents.cluster().get(),
            membership: wiring.membership_status.get(),
            assignment: wiring.assignment.get(),
            last_heartbeat_failed: wiring.store.write_health().last_heartbeat_failed(),
        };
        if !view.awaits_hand_over(&wiring.node, &wiring.homes.get(), clock::both()) {
            return;
        }
        wiring.region.send(region::Input::Wake);
        sleep(LOOK_EVERY).await;
    }
}

async fn leave_marks(wiring: &Wiring) {
    let left = wiring.marks_are_left.notified();
    wiring.guard.send(loss_guard::Input::Leave);
    last_step("saving the high-water marks", left).await;
}

async fn last_step(what: &str, step: impl Future<Output = ()>) {
    if timeout(LAST_STEP, step).await.is_err() {
        tracing::debug!("{what} took over {LAST_STEP:?}, and is not waited for");
    }
}

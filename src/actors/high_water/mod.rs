//! Notices that the database has gone back, before that can cost a second ticket.
//!
//! Each second the guard shares this node's marks, learns the others', and looks for them in SQL.
//! The same is done before each new hold is sent to its supplier: see `HighWater::clear`.

mod outside;

use std::sync::Arc;

use actix::prelude::*;
use tokio::sync::{mpsc, oneshot};

pub use self::outside::Outside;
use self::outside::Urgency;
use super::{hub::Hub, supervisor::Rounds};
use crate::{
    adapters::{clock, store::Unavailable},
    domain::order::HoldId,
};

/// Holds that may wait to be cleared, and that are cleared together.
const BACKLOG: usize = 65_536;
const BATCH: usize = 1024;

type Request = (HoldId, oneshot::Sender<Clearance>);

/// Whether a hold may be sent to its supplier.
#[derive(Clone, Copy, PartialEq)]
pub enum Clearance {
    /// Losing its claim would now be noticed, and no earlier claim is known to be lost.
    Given,
    NotYet,
    /// Its order may have a ticket that the database has forgotten.
    DatabaseWentBack,
}

pub struct HighWater {
    outside: Outside,
    requests: mpsc::Sender<Request>,
}

/// The holds that wait to be cleared.
pub struct Clearances(mpsc::Receiver<Request>);

impl HighWater {
    pub fn new(outside: Outside) -> (Self, Clearances) {
        let (requests, receiver) = mpsc::channel(BACKLOG);
        (Self { outside, requests }, Clearances(receiver))
    }

    /// Whether the marks could not be kept outside the database at the last try.
    pub fn is_unkept(&self) -> bool {
        self.outside.is_unkept()
    }

    pub async fn clear(&self, hold: &HoldId) -> Clearance {
        let (reply, clearance) = oneshot::channel();
        // With the backlog full, the request is dropped, and its answer with it.
        self.requests.try_send((hold.clone(), reply)).ok();
        clearance.await.unwrap_or(Clearance::NotYet)
    }
}

impl Clearances {
    pub async fn run(mut self, hub: Arc<Hub>) {
        let mut requests = Vec::new();
        while self.0.recv_many(&mut requests, BATCH).await > 0 {
            let count = requests.len();
            // In a task of its own, so that a panic costs one batch.
            let batch = actix::spawn(clear(hub.clone(), std::mem::take(&mut requests)));
            match batch.await {
                Ok(Ok(())) => {}
                Ok(Err(error)) => tracing::warn!("{count} holds wait to be sent, because {error}"),
                Err(panic) => tracing::error!("{count} holds wait to be sent, because {panic}"),
            }
        }
    }
}

/// Of two nodes that claim one order, before and after a failover, each shares its mark and only
/// then looks for all marks. So one of them finds a mark missing, and does not buy.
async fn clear(hub: Arc<Hub>, requests: Vec<Request>) -> Result<(), Unavailable> {
    let ids: Vec<HoldId> = requests.iter().map(|(id, _)| id.clone()).collect();
    let open = hub.store.mark_holds(&ids, clock::now()).await?;
    hub.high_water.outside.exchange(&hub, Urgency::PurchaseWaits).await;
    let is_whole = hub.store.is_whole().await?;
    for (id, reply) in requests.into_iter().filter(|(id, _)| open.contains(id)) {
        let clearance = if is_whole { Clearance::Given } else { Clearance::DatabaseWentBack };
        if reply.send(clearance).is_err() {
            tracing::debug!("hold {id} is no longer driven");
        }
    }
    Ok(())
}

/// Shares marks, and pauses booking for the whole cluster if the database lacks one.
pub async fn verify(hub: &Hub) -> Result<(), Unavailable> {
    hub.high_water.outside.exchange(hub, Urgency::Routine).await;
    if let Some(loss) = hub.store.notice_loss(&hub.node, clock::now()).await? {
        tracing::error!("{loss}; booking is paused until an operator resumes it");
        hub.wake.region.notify_one();
    }
    Ok(())
}

/// Leaves this node's last marks everywhere that they are kept.
pub async fn leave_marks(hub: &Hub) {
    hub.high_water.outside.exchange(hub, Urgency::Leaving).await;
}

pub struct Guard(pub Arc<Hub>);

impl Rounds for Guard {
    fn round(&mut self) -> ResponseActFuture<Self, ()> {
        let hub = self.0.clone();
        Box::pin(fut::wrap_future(async move {
            if let Err(error) = verify(&hub).await {
                // The region reports an outage of SQL.
                tracing::debug!("the high-water marks were not verified: {error}");
            }
        }))
    }
}

impl Actor for Guard {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.run_rounds(Arc::default(), ctx);
    }
}

impl Supervised for Guard {}

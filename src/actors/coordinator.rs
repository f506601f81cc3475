//! On the leader, decides where shards should run.

use std::{collections::BTreeSet, sync::Arc};

use actix::prelude::*;
use anyhow::ensure;

use super::{
    hub::{Census, Hub},
    membership::Coordination,
    supervisor::Rounds,
};
use crate::{
    adapters::{clock, store::Document},
    domain::{
        heartbeat::Heartbeat,
        placement::{Assignment, Candidate, Tenure, eligible},
    },
};

/// After regaining etcd or SQL, the leader removes no node for this many lease lives.
const LENIENT_LIVES: u32 = 2;

pub struct Coordinator {
    hub: Arc<Hub>,
    /// The last generation known to be in SQL, where a node finds it while etcd is down.
    filed: i64,
}

impl Coordinator {
    pub fn new(hub: Arc<Hub>) -> Self {
        Self { hub, filed: 0 }
    }
}

impl Rounds for Coordinator {
    fn round(&mut self) -> ResponseActFuture<Self, ()> {
        let (hub, filed) = (self.hub.clone(), self.filed);
        let lead = async move {
            if let Err(error) = rebalance(&hub).await {
                tracing::warn!("could not rebalance: {error}");
            }
            let plan = hub.view.assignment.get();
            let done =
                plan.generation > filed && hub.is_leader() && file(&hub, &plan).await.is_ok();
            if done { plan.generation } else { filed }
        };
        Box::pin(lead.into_actor(self).map(|filed, coordinator, _| coordinator.filed = filed))
    }
}

async fn rebalance(hub: &Hub) -> anyhow::Result<()> {
    let (now, coordination, census) =
        (clock::now(), hub.view.coordination.get(), hub.view.census.get());
    let leading = coordination.session.clone().filter(|_| hub.is_leader() && census.is_fresh());
    let Some((mut etcd, lease)) = leading else { return Ok(()) };
    let current = hub.view.assignment.get();
    let grace = coordination.lease_ttl * LENIENT_LIVES;
    let lenient = now.since(coordination.regained.max(census.regained)) < grace;
    let nodes = takers(&coordination, &census, &current, lenient);
    let fences: Vec<Tenure> = census.shards.iter().map(|row| row.fence.clone()).collect();
    let moves = current.plan(&nodes, &fences);
    if moves.is_empty() {
        return Ok(());
    }
    let epochs = fences.iter().map(|fence| fence.epoch).filter(|&epoch| epoch < i64::MAX);
    let generation = hub.store.mint_generation(epochs.fold(current.generation, i64::max)).await?;
    let moved = moves.len();
    let next = current.moved(moves, hub.store.shards(), generation);
    ensure!(
        etcd.assign(&next, &coordination.roll, lease).await?,
        "the lead or the plan has changed"
    );
    tracing::info!("generation {generation} moves {moved} shards among {nodes:?}");
    hub.view.assignment.advance(next, |plan| plan.generation);
    hub.wake.region.notify_one();
    Ok(())
}

async fn file(hub: &Hub, plan: &Assignment) -> anyhow::Result<()> {
    hub.copies.as_ref().inspect(|copies| copies.save_assignment(plan));
    let document = serde_json::to_string(plan)?;
    Ok(hub.store.save_document(Document::Assignment, plan.generation, document).await?)
}

/// The nodes that may own shards.
pub fn takers(
    coordination: &Coordination,
    census: &Census,
    current: &Assignment,
    lenient: bool,
) -> BTreeSet<String> {
    let candidates = census.heartbeats.iter().map(|beat @ Heartbeat { node, .. }| Candidate {
        id: node,
        has_lease: coordination.roll.members.contains(node),
        fresh_heartbeat: beat.is_fresh(census.at),
        willing: beat.is_willing(),
    });
    eligible(candidates, current, lenient)
}

impl Actor for Coordinator {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.run_rounds(self.hub.wake.coordinator.clone(), ctx);
    }
}

impl Supervised for Coordinator {}

//! Goes on releasing abandoned holds, until their suppliers answer or their travel dates pass.
//!
//! An operator who settles a hold by hand can be wrong. If the supplier has ticketed it after all,
//! its order adopts the ticket, or else the operator is told. A damaged order is given the
//! operator's word here, once it can be read again.

use std::{sync::Arc, time::Duration};

use actix::prelude::*;
use foldhash::HashMap;
use futures_util::{StreamExt, stream};
use itertools::Itertools;
use tokio::task::JoinHandle;

use super::{hub::Hub, supervisor::Rounds};
use crate::{
    adapters::{
        clock,
        metrics::METRICS,
        store::{AbandonedHold, Rejection, Settlement, Unavailable},
    },
    domain::{
        heartbeat::UnwantedTicket,
        order::{Call, Event, HoldId, HoldState, Reply},
    },
};

/// Calls in flight to one supplier.
const IN_FLIGHT: usize = 16;
/// Unwanted tickets that a heartbeat names. The rest follow as those are dismissed.
const MAX_REPORTED: usize = 20;

pub struct Releaser {
    hub: Arc<Hub>,
    /// By supplier, so that a silent one delays no other.
    passes: HashMap<String, JoinHandle<()>>,
    settling: Option<JoinHandle<()>>,
}

impl Releaser {
    pub fn new(hub: Arc<Hub>) -> Self {
        Self { hub, passes: HashMap::default(), settling: None }
    }

    fn take_on(&mut self, holds: Vec<AbandonedHold>) {
        let (unwanted, unanswered): (Vec<_>, Vec<_>) =
            holds.into_iter().partition(|one| one.unwanted_ticket().is_some());
        METRICS.unwanted_tickets.set(unwanted.len() as i64);
        let ticket = |AbandonedHold { hold, order, .. }| UnwantedTicket {
            hold: hold.id,
            order,
            supplier: hold.supplier,
        };
        let reported = unwanted.into_iter().take(MAX_REPORTED).map(ticket);
        self.hub.view.unwanted_tickets.set(reported.collect());

        self.passes.retain(|_, pass| !pass.is_finished());
        let by_supplier = unanswered.into_iter().into_group_map_by(|one| one.hold.supplier.clone());
        for (supplier, holds) in by_supplier {
            let hub = self.hub.clone();
            self.passes.entry(supplier).or_insert_with(|| actix::spawn(release_all(hub, holds)));
        }
    }
}

async fn release_all(hub: Arc<Hub>, holds: Vec<AbandonedHold>) {
    let release = async |one: AbandonedHold| {
        if let Err(error) = release(&hub, &one).await {
            tracing::warn!("the outcome of hold {} was not stored: {error}", one.hold.id);
        }
    };
    stream::iter(holds).for_each_concurrent(IN_FLIGHT, release).await;
}

async fn release(
    hub: &Hub,
    AbandonedHold { hold, order, .. }: &AbandonedHold,
) -> Result<(), Unavailable> {
    match ask(hub, &hold.supplier, &hold.id).await {
        Some(reply) if reply.state == HoldState::Ticketed => {
            let late = Event::LateTicket { hold: hold.clone().into(), reply: reply.clone() };
            let outcome = hub.recorder.event(*order, late).await?;
            if !outcome.is_ok_and(|applied| applied.record.order.has_ticket_from(&hold.id)) {
                tracing::error!(
                    "hold {} has become a ticket that order {order} does not need",
                    hold.id
                );
                return hub.store.keep_unwanted_ticket(hold, reply).await;
            }
        }
        Some(reply) if reply.state.is_closed() => {}
        _ if hold.offer.key.date < clock::now().day() => {
            tracing::warn!("hold {} was never answered, and its travel date has passed", hold.id);
        }
        _ => return Ok(()),
    }
    hub.store.forget_abandoned(&hold.id).await
}

async fn settle_all(hub: Arc<Hub>) {
    let settle = async |one: Settlement| {
        let hold = one.hold.clone();
        if let Err(error) = settle(&hub, one).await {
            tracing::warn!("the settlement of hold {hold} was not applied: {error}");
        }
    };
    match hub.store.settlements().await {
        Ok(all) => stream::iter(all).for_each_concurrent(IN_FLIGHT, settle).await,
        // The region reports an outage of SQL.
        Err(error) => tracing::debug!("settlements were not read: {error}"),
    }
}

async fn settle(hub: &Hub, settlement: Settlement) -> Result<(), Unavailable> {
    let Settlement { order, hold, supplier, reply, reason } = settlement;
    let said = if reply.state.is_closed() { ask(hub, &supplier, &hold).await } else { None };
    let event = match said.filter(|said| said.state == HoldState::Ticketed) {
        Some(reply) => Event::Answer { hold: hold.clone(), reply, next: None },
        None => Event::Resolve { hold: hold.clone(), reply, reason },
    };
    match hub.recorder.event(order, event).await? {
        Err(Rejection::Missing) if hub.store.damage(order).is_some() => Ok(()),
        _ => hub.store.forget_settlement(&hold).await,
    }
}

/// Releases the hold. A supplier may refuse if it has ticketed it, and still say so when asked.
pub async fn ask(hub: &Hub, supplier: &str, hold: &HoldId) -> Option<Reply> {
    let supplier = hub.supplier(supplier)?;
    for call in [Call::Release, Call::Get] {
        match supplier.call(call, hold, None).await {
            Ok(reply) => return reply,
            Err(why) => tracing::debug!("abandoned hold {hold}: {call:?} failed: {why}"),
        }
    }
    None
}

impl Rounds for Releaser {
    const EVERY: Duration = Duration::from_secs(3);

    fn round(&mut self) -> ResponseActFuture<Self, ()> {
        if self.settling.as_ref().is_none_or(JoinHandle::is_finished) {
            self.settling = Some(actix::spawn(settle_all(self.hub.clone())));
        }
        let (hub, homes) = (self.hub.clone(), self.hub.view.homes.get());
        let holds = async move { hub.store.abandoned_holds(Some(&homes)).await };
        Box::pin(holds.into_actor(self).map(|holds, releaser, _| match holds {
            Ok(holds) => releaser.take_on(holds),
            // The region reports an outage of SQL.
            Err(error) => tracing::debug!("abandoned holds were not read: {error}"),
        }))
    }
}

impl Actor for Releaser {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.run_rounds(self.hub.wake.releaser.clone(), ctx);
    }
}

impl Supervised for Releaser {}

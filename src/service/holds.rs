//! Open and abandoned holds: suppliers' callbacks, and what an operator settles by hand.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Error, Result, access::Admin};
use crate::{
    actors::{recorder::Recorders, supervisor::Address},
    adapters::store::{AuditEntry, Store},
    domain::{
        booking::{self, releaser},
        calendar::Time,
        order::{Event, HoldId, HoldState, OrderView, Reply, want::OrderId},
        railway::seats::Fen,
        storage::{AbandonedHold, OpenHold, Settlement},
        text::{self, Invalid},
    },
};

const HOLDS_SHOWN: u64 = 1000;
const MAX_REASON: usize = 1000;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Callback {
    hold_id: HoldId,
}

/// Ask the supplier first: the order of a hold that is called closed may buy again.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Resolution {
    /// `ticketed`, `released`, `refused` or `expired`.
    #[serde(alias = "outcome")]
    state: HoldState,
    /// For the order's history and the audit trail.
    reason: String,
    /// Needed with `ticketed`.
    ticket_number: Option<String>,
    total_fen: Option<Fen>,
}

#[derive(Serialize, ToSchema)]
pub struct OpenHolds {
    /// Up to 1,000, of the oldest orders.
    holds: Vec<OpenHold>,
    /// Up to 1,000, oldest first.
    abandoned: Vec<AbandonedView>,
}

/// A hold that was settled by hand as closed, or was given back, and that its supplier has not
/// called closed. seatwatch goes on releasing it until its travel date has passed.
#[derive(Serialize, ToSchema)]
#[schema(as = AbandonedHold)]
struct AbandonedView {
    id: HoldId,
    order_id: OrderId,
    supplier: String,
    since: Time,
    /// The supplier has ticketed it, and its order does not need the ticket.
    ticketed: bool,
    #[schema(required)]
    ticket_number: Option<String>,
}

impl From<AbandonedHold> for AbandonedView {
    fn from(one: AbandonedHold) -> Self {
        let ticket = one.unwanted_ticket();
        Self {
            ticketed: ticket.is_some(),
            ticket_number: ticket.and_then(|reply| reply.ticket_number.clone()),
            id: one.hold.id,
            order_id: one.order,
            supplier: one.hold.supplier,
            since: one.since,
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Dismissal {
    /// What was done about the ticket, for the audit trail.
    reason: String,
}

pub struct Holds {
    pub store: Arc<Store>,
    pub recorders: Recorders,
    pub booking: Address<booking::Input>,
    pub releaser: Address<releaser::Input>,
}

impl Holds {
    pub async fn open_holds(&self) -> Result<OpenHolds> {
        let store = &self.store;
        let (holds, abandoned) =
            tokio::try_join!(store.all_open_holds(HOLDS_SHOWN), store.abandoned_holds(None))?;
        Ok(OpenHolds { holds, abandoned: abandoned.into_iter().map(Into::into).collect() })
    }

    pub async fn callback(&self, supplier: &str, Callback { hold_id }: Callback) -> Result<()> {
        if let Some(hold) =
            self.store.open_hold(&hold_id).await?.filter(|hold| hold.supplier == supplier)
        {
            self.booking.send(booking::Input::Prompted(hold.order_id));
        }
        Ok(())
    }

    /// `None` if its order is damaged. It takes the outcome once it is mended.
    pub async fn resolve(
        &self,
        admin: &Admin,
        hold: HoldId,
        resolution: Resolution,
    ) -> Result<Option<OrderView>> {
        let Resolution { state, reason, ticket_number, total_fen } = resolution;
        if matches!(state, HoldState::Pending | HoldState::Held | HoldState::Confirming) {
            return Err(
                Invalid::new("state", "must be ticketed, released, refused or expired").into()
            );
        }
        text::check("reason", reason.trim(), MAX_REASON)?;
        let ticket_number = ticket_number.map(|number| number.trim().to_owned());
        if state == HoldState::Ticketed && ticket_number.is_none() {
            return Err(Invalid::new("ticket_number", "is needed to settle as ticketed").into());
        }
        ticket_number
            .iter()
            .try_for_each(|number| text::check("ticket_number", number, MAX_REASON))?;
        let open =
            self.store.open_hold(&hold).await?.ok_or(Error::NotFound("id: no such open hold"))?;
        let audit = admin.did(
            "hold.resolved",
            format!("{hold} of order {} is {state}: {reason}", open.order_id),
        );
        let store = &self.store;
        let reply = Reply { ticket_number, total_fen, ..Reply::bare(state) };
        if store.order(open.order_id).await?.is_none() {
            let number = reply.ticket_number.as_ref().map(|number| format!(" (ticket {number})"));
            let audit = AuditEntry { detail: audit.detail + &number.unwrap_or_default(), ..audit };
            let OpenHold { order_id: order, supplier, .. } = open;
            let settlement = Settlement { order, hold, supplier, reply, reason };
            if !store.keep_settlement(&settlement, audit).await? {
                return Err(Error::Conflict("id: the hold has changed meanwhile".into()));
            }
            self.releaser.send(releaser::Input::Wake);
            return Ok(None);
        }
        let applied =
            self.recorders.event(open.order_id, Event::Resolve { hold, reply, reason }).await??;
        for hold in applied.history.iter().filter_map(|entry| entry.abandoned.clone()) {
            self.releaser.send(releaser::Input::Abandoned(hold.into()));
        }
        self.store.audit(audit).await?;
        Ok(Some(applied.record.view()))
    }

    /// Ends the alert about an unwanted ticket.
    pub async fn dismiss(&self, admin: &Admin, id: HoldId, dismissal: Dismissal) -> Result<()> {
        let (store, reason) = (&self.store, dismissal.reason.trim());
        text::check("reason", reason, MAX_REASON)?;
        let found = store.abandoned_hold(&id).await?;
        let found = found.ok_or(Error::NotFound("id: no such abandoned hold"))?;
        if found.unwanted_ticket().is_none() {
            return Err(Error::Conflict("id: its supplier has not answered yet".into()));
        }
        let audit = admin.did("hold.dismissed", format!("{id} of order {}: {reason}", found.order));
        store.dismiss_abandoned(&id, audit).await?;
        self.releaser.send(releaser::Input::Wake);
        Ok(())
    }
}

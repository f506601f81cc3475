//! Open and abandoned holds: suppliers' callbacks, and what an operator settles by hand.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Error, Result, Service,
    access::{Admin, Caller},
};
use crate::{
    actors::{booking::Drive, releaser},
    adapters::store::{AbandonedHold, AuditEntry, OpenHold, Settlement},
    domain::{
        calendar::Time,
        order::{Event, HoldId, HoldState, OrderView, Reply},
        seats::Fen,
        text::{self, Invalid},
        want::OrderId,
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

impl Service {
    pub async fn open_holds(&self) -> Result<OpenHolds> {
        let store = &self.hub.store;
        let (holds, abandoned) =
            tokio::try_join!(store.open_holds(None, HOLDS_SHOWN), store.abandoned_holds(None))?;
        Ok(OpenHolds { holds, abandoned: abandoned.into_iter().map(Into::into).collect() })
    }

    pub fn check_supplier(&self, caller: &Caller, name: &str) -> Result<()> {
        let supplier = self.hub.supplier(name).ok_or(Error::NotFound("name: no such supplier"))?;
        match caller {
            Caller::Supplier(token) if token == supplier.token() => Ok(()),
            _ => Err(Error::Forbidden("this supplier's token")),
        }
    }

    pub async fn callback(&self, supplier: &str, Callback { hold_id }: Callback) -> Result<()> {
        if let Some(hold) =
            self.hub.store.open_hold(&hold_id).await?.filter(|hold| hold.supplier == supplier)
        {
            self.hub.booking.try_send(Drive::Prompted(hold.order_id)).ok();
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
        let open = self
            .hub
            .store
            .open_hold(&hold)
            .await?
            .ok_or(Error::NotFound("id: no such open hold"))?;
        let audit = admin.did(
            "hold.resolved",
            format!("{hold} of order {} is {state}: {reason}", open.order_id),
        );
        let store = &self.hub.store;
        let reply = Reply { ticket_number, total_fen, ..Reply::bare(state) };
        if store.order(open.order_id).await?.is_none() {
            let number = reply.ticket_number.as_ref().map(|number| format!(" (ticket {number})"));
            let audit = AuditEntry { detail: audit.detail + &number.unwrap_or_default(), ..audit };
            let OpenHold { order_id: order, supplier, .. } = open;
            let settlement = Settlement { order, hold, supplier, reply, reason };
            if !store.keep_settlement(&settlement, audit).await? {
                return Err(Error::Conflict("id: the hold has changed meanwhile".into()));
            }
            self.hub.wake.releaser.notify_one();
            return Ok(None);
        }
        let applied = self
            .hub
            .recorder
            .event(open.order_id, Event::Resolve { hold, reply, reason })
            .await??;
        // The order's home goes on releasing it, but a home of format 1 would not.
        for hold in applied.notes.iter().filter_map(|note| note.abandoned.clone()) {
            let hub = self.hub.clone();
            tokio::spawn(async move { releaser::ask(&hub, &hold.supplier, &hold.id).await });
        }
        self.hub.store.audit(audit).await?;
        Ok(Some(applied.record.view()))
    }

    /// Ends the alert about an unwanted ticket.
    pub async fn dismiss(&self, admin: &Admin, id: HoldId, dismissal: Dismissal) -> Result<()> {
        let (store, reason) = (&self.hub.store, dismissal.reason.trim());
        text::check("reason", reason, MAX_REASON)?;
        let found = store.abandoned_hold(&id).await?;
        let found = found.ok_or(Error::NotFound("id: no such abandoned hold"))?;
        if found.unwanted_ticket().is_none() {
            return Err(Error::Conflict("id: its supplier has not answered yet".into()));
        }
        let audit = admin.did("hold.dismissed", format!("{id} of order {}: {reason}", found.order));
        store.dismiss_abandoned(&id, audit).await?;
        self.hub.wake.releaser.notify_one();
        Ok(())
    }
}

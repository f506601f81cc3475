//! Open holds: suppliers' callbacks, and settling one by hand.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Error, Result, Service,
    access::{Admin, Caller},
};
use crate::{
    actors::booking::Drive,
    adapters::store::OpenHold,
    domain::{
        order::{Call, Event, HoldId, HoldState, OrderView, Reply},
        seats::Fen,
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

/// Ask the supplier first: a hold wrongly called closed can lead to a second ticket.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Resolution {
    /// `ticketed`, `released`, `refused` or `expired`.
    #[serde(alias = "outcome")]
    state: HoldState,
    /// For the order's history and the audit trail.
    reason: String,
    ticket_number: Option<String>,
    total_fen: Option<Fen>,
}

#[derive(Serialize, ToSchema)]
pub struct OpenHolds {
    /// Up to 1,000, of the oldest orders.
    holds: Vec<OpenHold>,
}

impl Service {
    pub async fn open_holds(&self) -> Result<OpenHolds> {
        Ok(OpenHolds { holds: self.hub.store.open_holds(None, HOLDS_SHOWN).await? })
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

    pub async fn resolve(
        &self,
        admin: &Admin,
        hold: HoldId,
        resolution: Resolution,
    ) -> Result<OrderView> {
        let Resolution { state, reason, ticket_number, total_fen } = resolution;
        if matches!(state, HoldState::Pending | HoldState::Held | HoldState::Confirming) {
            return Err(
                Invalid::new("state", "must be ticketed, released, refused or expired").into()
            );
        }
        text::check("reason", reason.trim(), MAX_REASON)?;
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
        let reply = Reply { ticket_number, total_fen, ..Reply::bare(state) };
        let applied = self
            .hub
            .recorder
            .event(open.order_id, Event::Resolve { hold, reply, reason })
            .await??;
        if state != HoldState::Ticketed {
            // If the supplier is there after all, a request still on its way then holds nothing.
            let hub = self.hub.clone();
            tokio::spawn(async move {
                hub.supplier(&open.supplier)?.call(Call::Release, &open.id, None).await.ok()
            });
        }
        self.hub.store.audit(audit).await?;
        Ok(applied.record.view())
    }
}

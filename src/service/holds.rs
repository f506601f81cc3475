//! Open and abandoned holds: suppliers' callbacks, and what an operator settles by hand.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Error, Result, access::Staff, distributors::Distributors};
use crate::{
    actors::{recorder::Recorders, supervisor::Address},
    adapters::store::{AuditEntry, Store},
    domain::{
        booking::{self, releaser},
        calendar::Time,
        message::{Arg, msg},
        order::{
            EntryReply, EntryState, Event, HoldId, HoldState, OrderView, Reply, Stage,
            want::OrderId,
        },
        railway::seats::Fen,
        storage::{AbandonedHold, OpenHold, Settlement, follow_up::FollowUp},
        text::{self, Invalid},
    },
};

const HOLDS_SHOWN: u64 = 1000;
const MAX_TICKET_NUMBER: usize = 1000;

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
    /// Needed for a waitlist entry that is `ticketed`: an index into its `choices`.
    choice: Option<usize>,
}

#[derive(Serialize, ToSchema)]
pub struct OpenHolds {
    /// Up to 1,000, of the oldest orders.
    holds: Vec<OpenHoldView>,
    /// Up to 1,000, oldest first.
    abandoned: Vec<AbandonedView>,
    /// Withdrawals from the waitlist, and refunds, that their suppliers have not answered.
    follow_ups: Vec<FollowUp>,
}

#[derive(Serialize, ToSchema)]
struct OpenHoldView {
    #[serde(flatten)]
    hold: OpenHold,
    /// Null if its order is damaged.
    #[schema(required)]
    stage: Option<HoldStage>,
    #[schema(required)]
    reference: Option<String>,
    #[schema(required)]
    distributor: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum HoldStage {
    Asking,
    Held,
    Confirming,
    Releasing,
}

impl From<Stage> for HoldStage {
    fn from(stage: Stage) -> Self {
        match stage {
            Stage::Asking => Self::Asking,
            Stage::Held => Self::Held,
            Stage::Confirming => Self::Confirming,
            _ => Self::Releasing,
        }
    }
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
    /// What was done about it, for the audit trail.
    pub(super) reason: String,
}

pub struct Holds {
    pub supplier_names: Vec<String>,
    pub store: Arc<Store>,
    pub distributors: Arc<Distributors>,
    pub recorders: Recorders,
    pub booking: Address<booking::Input>,
    pub releaser: Address<releaser::Input>,
}

impl Holds {
    pub async fn open_holds(&self) -> Result<OpenHolds> {
        let store = &self.store;
        let (holds, abandoned) =
            tokio::try_join!(store.all_open_holds(HOLDS_SHOWN), store.abandoned_holds(None))?;
        let mut follow_ups = Vec::new();
        for supplier in &self.supplier_names {
            follow_ups.extend(store.urgent_follow_ups(supplier, HOLDS_SHOWN).await?);
        }
        let records = store.orders_among(holds.iter().map(|hold| hold.order_id)).await?;
        let view = |hold: OpenHold| {
            let order = records.get(&hold.order_id).map(|record| &record.order);
            OpenHoldView {
                stage: order.and_then(|order| Some(order.open_hold(&hold.id)?.stage.into())),
                reference: order.map(|order| order.spec.asked.reference.clone()),
                distributor: order.and_then(|order| self.distributors.name_of(order.distributor)),
                hold,
            }
        };
        let holds = holds.into_iter().map(view).collect();
        let abandoned = abandoned.into_iter().map(Into::into).collect();
        Ok(OpenHolds { holds, abandoned, follow_ups })
    }

    pub async fn callback(&self, supplier: &str, Callback { hold_id }: Callback) -> Result<()> {
        match self.store.open_hold(&hold_id).await?.filter(|hold| hold.supplier == supplier) {
            Some(hold) => self.booking.send(booking::Input::Prompted(hold.order_id)),
            None => self.store.prompt_follow_up(&hold_id, supplier).await?,
        }
        Ok(())
    }

    /// `None` if its order is damaged. It takes the outcome once it is mended.
    pub async fn resolve(
        &self,
        by: &Staff,
        hold: HoldId,
        resolution: Resolution,
    ) -> Result<Option<OrderView>> {
        let Resolution { state, reason, ticket_number, total_fen, choice } = resolution;
        if matches!(state, HoldState::Pending | HoldState::Held | HoldState::Confirming) {
            return Err(Invalid::new("state", msg::not_a_final_state()).into());
        }
        let reason = super::reason(&reason)?;
        let ticket_number = ticket_number.map(|number| number.trim().to_owned());
        if state == HoldState::Ticketed && ticket_number.is_none() {
            return Err(Invalid::new("ticket_number", msg::ticket_number_needed()).into());
        }
        ticket_number
            .iter()
            .try_for_each(|number| text::check("ticket_number", number, MAX_TICKET_NUMBER))?;
        let reply = Reply { ticket_number, total_fen, ..Reply::bare(state) };
        let Some(open) = self.store.open_hold(&hold).await? else {
            return self.resolve_entry(by, hold, reply, choice, reason).await.map(Some);
        };
        let audit = resolved(by, &hold, open.order_id, state, &reason);
        let store = &self.store;
        if store.order(open.order_id).await?.is_none() {
            let number = reply.ticket_number.as_ref().map(|number| format!(" (ticket {number})"));
            let audit = AuditEntry { detail: audit.detail + &number.unwrap_or_default(), ..audit };
            let OpenHold { order_id: order, supplier, .. } = open;
            let settlement = Settlement { order, hold, supplier, reply, reason };
            if !store.keep_settlement(&settlement, audit).await? {
                return Err(Error::conflict("id", msg::hold_changed()));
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

    async fn resolve_entry(
        &self,
        by: &Staff,
        entry: HoldId,
        Reply { state, ticket_number, total_fen, .. }: Reply,
        choice: Option<usize>,
        reason: String,
    ) -> Result<OrderView> {
        let not_open = || Error::not_found("id", msg::no_such_open_hold());
        let order = self.store.follow_up(&entry).await?.ok_or_else(not_open)?.order_id;
        let record = self.store.order(order).await?.ok_or_else(Error::damaged)?;
        let open =
            record.order.open_entry().filter(|open| open.id == entry).ok_or_else(not_open)?;
        let last = open.choices.len() - 1;
        let state = match state {
            HoldState::Ticketed if choice.map_or(last > 0, |place| place > last) => {
                let cause = msg::choice_needed(last);
                return Err(Invalid::new("choice", cause).into());
            }
            HoldState::Ticketed => EntryState::Ticketed,
            HoldState::Refused => EntryState::Refused,
            HoldState::Expired => EntryState::Expired,
            _ => EntryState::Withdrawn,
        };
        let audit = resolved(by, &entry, order, state, &reason);
        let reply = EntryReply { choice, ticket_number, total_fen, ..EntryReply::bare(state) };
        let event = Event::EntryAnswer { entry, reply, by_hand: Some(reason) };
        let applied = self.recorders.event(order, event).await??;
        self.store.audit(audit).await?;
        Ok(applied.record.view())
    }

    /// Ends the alert about an unwanted ticket.
    pub async fn dismiss(&self, by: &Staff, id: HoldId, dismissal: Dismissal) -> Result<()> {
        let (store, reason) = (&self.store, super::reason(&dismissal.reason)?);
        let found = store.abandoned_hold(&id).await?;
        let found = found.ok_or_else(|| Error::not_found("id", msg::no_such_abandoned_hold()))?;
        if found.unwanted_ticket().is_none() {
            return Err(Error::conflict("id", msg::supplier_has_not_answered()));
        }
        let detail = format!("{id} of order {}: {reason}", found.order);
        let audit =
            by.did("hold.dismissed", detail, msg::did_dismiss_ticket(&id, found.order, reason));
        store.dismiss_abandoned(&id, audit).await?;
        self.releaser.send(releaser::Input::Wake);
        Ok(())
    }
}

fn resolved(
    by: &Staff,
    id: &HoldId,
    order: OrderId,
    state: impl std::fmt::Display,
    reason: &str,
) -> AuditEntry {
    let detail = format!("{id} of order {order} is {state}: {reason}");
    by.did("hold.resolved", detail, msg::did_resolve_hold(id, order, Arg::word(state), reason))
}

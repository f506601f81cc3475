//! The calls about waitlist entries and refunds.

use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::{MAX_REPLY, Supplier, failure};
use crate::domain::{
    booking::{
        follow_ups::{Answer, FollowUpCall},
        suppliers::CallFailure,
    },
    calendar::Time,
    order::{EntryReply, HoldId, Order, Passenger, RefundReply},
    railway::seats::Fen,
    reconciling::listing::SentOffer,
    storage::follow_up::Task,
};

/// The body of `PUT /waitlists/{id}`.
#[serde_with::skip_serializing_none]
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct EntryRequest {
    pub order_id: String,
    pub passengers: Vec<Passenger>,
    /// Best first.
    pub choices: Vec<SentOffer>,
    /// When it expires.
    pub until: Time,
    /// For each passenger.
    pub max_fare_fen: Option<Fen>,
    pub callback_url: Option<String>,
}

/// The body of `PUT /refunds/{id}`.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = RefundRequest)]
pub struct RefundBody {
    /// Of the hold or the waitlist entry that became the ticket.
    pub hold_id: HoldId,
    pub ticket_number: Option<String>,
    pub passengers: Vec<Passenger>,
}

impl Supplier {
    pub async fn follow_up(&self, call: &FollowUpCall) -> Result<Answer, CallFailure> {
        let id = &call.id;
        let order = call.record.as_ref().map(|record| &record.order);
        let settled = || failure("its order has settled it meanwhile".into());
        Ok(match call.task {
            Task::Join => {
                let body = order.and_then(|order| self.entry_request(order, id));
                Answer::Entry(self.join(id, &body.ok_or_else(settled)?).await?)
            }
            Task::Check => self.entry(id).await?.map_or(Answer::Unknown, Answer::Entry),
            Task::Withdraw | Task::Abandon => Answer::Entry(self.withdraw(id).await?),
            Task::Refund | Task::AwaitRefund => {
                let body = order.and_then(|order| refund_body(order, id));
                Answer::Refund(self.refund(id, &body.ok_or_else(settled)?).await?)
            }
        })
    }

    fn entry_request(&self, order: &Order, id: &HoldId) -> Option<EntryRequest> {
        let entry = order.open_entry().filter(|entry| entry.id == *id && !entry.is_leaving)?;
        Some(EntryRequest {
            order_id: order.id.to_string(),
            passengers: order.spec.passengers.to_vec(),
            choices: entry.choices.iter().map(SentOffer::from).collect(),
            until: entry.until,
            max_fare_fen: entry.max_fare,
            callback_url: self.callback_url.as_ref().map(Url::to_string),
        })
    }

    pub async fn join(&self, id: &HoldId, body: &EntryRequest) -> Result<EntryReply, CallFailure> {
        self.ask(self.client.put(self.url(&["waitlists", &id.0])).json(body), MAX_REPLY).await
    }

    pub async fn entry(&self, id: &HoldId) -> Result<Option<EntryReply>, CallFailure> {
        self.find(&["waitlists", &id.0]).await
    }

    pub async fn withdraw(&self, id: &HoldId) -> Result<EntryReply, CallFailure> {
        self.ask(self.post(&["waitlists", &id.0, "withdraw"]), MAX_REPLY).await
    }

    pub async fn refund(&self, id: &HoldId, body: &RefundBody) -> Result<RefundReply, CallFailure> {
        self.ask(self.client.put(self.url(&["refunds", &id.0])).json(body), MAX_REPLY).await
    }
}

fn refund_body(order: &Order, id: &HoldId) -> Option<RefundBody> {
    let refund = order.refund(id)?;
    let passenger = |place: &u8| order.spec.passengers.get(usize::from(*place)).cloned();
    Some(RefundBody {
        hold_id: refund.hold_id.clone(),
        ticket_number: order.ticket(&refund.hold_id)?.reply.as_ref()?.ticket_number.clone(),
        passengers: refund.passengers.iter().filter_map(passenger).collect(),
    })
}

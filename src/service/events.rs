//! A distributor's event feed, and its failed webhooks.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::{Paging, Result, access::Caller, cursor, page_size};
use crate::{
    actors::supervisor::Address,
    adapters::{
        clock,
        store::{AuditEntry, Store},
    },
    domain::{
        calendar::{Day, Time},
        message::msg,
        order::{Distributor, OrderView, want::OrderId},
        plan::{OfferView, PlanView},
        railway::seats::TrainNumber,
        webhooks::{delivery::Webhook, notifier},
    },
};

const FAILURES_SHOWN: u64 = 100;

/// A webhook's body, with its `webhook-id`.
#[derive(Serialize, Deserialize, ToSchema)]
struct FeedEvent {
    #[serde(default)]
    #[schema(required)]
    id: String,
    #[serde(rename = "type")]
    #[schema(example = "order.ticketed")]
    kind: String,
    timestamp: Time,
    #[schema(value_type = EventData)]
    data: Box<RawValue>,
}

#[derive(Serialize, ToSchema)]
pub struct EventData {
    /// With every type but `database.went_back`, which a distributor gets only if it has opted in.
    order: OrderView,
    /// With `database.went_back`: the span whose orders, cancels and amendments are lost.
    from: Option<Time>,
    to: Option<Time>,
    /// With `train.suspended`.
    train: Option<TrainNumber>,
    /// With `train.suspended`.
    date: Option<Day>,
    /// With `seats.found`.
    offers: Option<Vec<OfferView>>,
    /// With `seats.found`, if the order has `longer_ride` or `transfer`. `offers` has their parts.
    plans: Option<Vec<PlanView>>,
}

#[derive(Serialize, ToSchema)]
pub struct Feed {
    events: Vec<FeedEvent>,
    /// Keep it, and ask with it next time, even after an empty page.
    next_cursor: String,
}

#[derive(Serialize, ToSchema)]
struct FailedWebhook {
    id: String,
    #[serde(rename = "type")]
    kind: String,
    /// Null if it is about no order.
    #[schema(required)]
    order_id: Option<OrderId>,
    attempts: i32,
    last_error: String,
    /// Null once retries have ended.
    next_attempt_at: Option<Time>,
}

#[derive(Serialize, ToSchema)]
pub struct FailedWebhooks {
    /// The latest 100.
    webhooks: Vec<FailedWebhook>,
}

#[derive(Serialize, ToSchema)]
pub struct Redelivery {
    queued: u64,
}

fn event(hook: &Webhook) -> Option<FeedEvent> {
    Some(FeedEvent { id: hook.id.clone(), ..serde_json::from_str(&hook.body).ok()? })
}

pub struct Events {
    pub store: Arc<Store>,
    pub notifier: Address<notifier::Input>,
}

impl Events {
    pub async fn feed(&self, of: &Distributor, paging: &Paging) -> Result<Feed> {
        let after = cursor(paging.cursor.as_deref())?.unwrap_or_default();
        let hooks = self.store.feed(of.id, after, page_size(paging.limit)?).await?;
        let next_cursor = hooks.last().map_or(after, |hook| hook.seq).to_string();
        Ok(Feed { events: hooks.iter().filter_map(event).collect(), next_cursor })
    }

    pub async fn failed_webhooks(&self, of: &Distributor) -> Result<FailedWebhooks> {
        let hooks = self.store.failed_webhooks(of.id, FAILURES_SHOWN).await?;
        let failure = |hook: Webhook| {
            let kind = event(&hook).map(|event| event.kind).unwrap_or_default();
            let Webhook { id, order, attempts, last_error, next_at, .. } = hook;
            FailedWebhook {
                id,
                kind,
                order_id: (order.0 > 0).then_some(order),
                attempts,
                last_error,
                next_attempt_at: next_at,
            }
        };
        Ok(FailedWebhooks { webhooks: hooks.into_iter().map(failure).collect() })
    }

    pub async fn redeliver(&self, caller: &Caller, of: &Distributor) -> Result<Redelivery> {
        let (action, name) = ("webhooks.redelivered", &of.name);
        let message = msg::did_redeliver(name);
        let audit = match caller {
            Caller::Staff(by) => by.did(action, name, message),
            _ => AuditEntry::new(
                clock::now(),
                format!("distributor {name}"),
                action,
                name.into(),
                message,
            ),
        };
        let queued = self.store.redeliver(of.id, audit).await?;
        self.notifier.send(notifier::Input::Wake);
        Ok(Redelivery { queued })
    }
}

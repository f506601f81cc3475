//! Delivers webhooks: a task for each distributor, and one order's events in order.

use std::{sync::Arc, time::Duration};

use actix::prelude::*;
use foldhash::HashMap;
use futures_util::{StreamExt, stream};
use reqwest::{Client, StatusCode, header};
use tokio::task::JoinHandle;

use super::{hub::Hub, supervisor::Rounds};
use crate::adapters::{
    clock,
    metrics::METRICS,
    store::{Delivery, Distributor, Unavailable, Webhook},
    web,
};
use crate::domain::{
    calendar::Time,
    delivery::{Setback, next_attempt},
};

const TIMEOUT: Duration = Duration::from_secs(10);
/// Orders whose webhooks are in flight to one distributor.
const IN_FLIGHT: usize = 16;
/// A failed attempt keeps its place in flight this long. So however many events wait, a receiver
/// that fails them all gets `IN_FLIGHT` attempts a second.
const REST_AFTER_FAILURE: Duration = Duration::from_secs(1);

pub struct Notifier {
    hub: Arc<Hub>,
    client: Client,
    couriers: HashMap<i32, JoinHandle<Result<(), Unavailable>>>,
    /// The time of the last round that reached SQL, by which a clock that is set back shows.
    last_round: Time,
}

impl Notifier {
    pub fn new(hub: Arc<Hub>) -> anyhow::Result<Self> {
        let client = web::client(TIMEOUT).build()?;
        Ok(Self { hub, client, couriers: HashMap::default(), last_round: clock::now() })
    }
}

impl Rounds for Notifier {
    fn round(&mut self) -> ResponseActFuture<Self, ()> {
        let (hub, homes, now) = (self.hub.clone(), self.hub.view.homes.get(), clock::now());
        let set_back = self.last_round.since(now);
        let owed = async move {
            if !set_back.is_zero() {
                hub.store.hasten_webhooks(&homes, set_back, now).await?;
            }
            hub.store.owed(&homes, now).await
        };
        Box::pin(owed.into_actor(self).map(move |owed, notifier, _| {
            let Self { hub, client, couriers, last_round } = notifier;
            let owed = match owed {
                Ok(owed) => owed,
                // The region reports an outage of SQL.
                Err(error) => return tracing::debug!("webhooks wait: {error}"),
            };
            *last_round = now;
            couriers.retain(|_, courier| !courier.is_finished());
            for id in owed {
                couriers
                    .entry(id)
                    .or_insert_with(|| actix::spawn(courier(hub.clone(), client.clone(), id)));
            }
        }))
    }
}

impl Actor for Notifier {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.run_rounds(self.hub.wake.notifier.clone(), ctx);
    }
}

impl Supervised for Notifier {}

async fn courier(hub: Arc<Hub>, client: Client, id: i32) -> Result<(), Unavailable> {
    loop {
        let due = hub.store.due_webhooks(id, &hub.view.homes.get(), clock::now()).await?;
        let distributors = hub.view.distributors.get();
        let Some(to) =
            distributors.value.iter().find(|one| one.id == id).filter(|_| !due.is_empty())
        else {
            return Ok(());
        };
        let deliveries =
            stream::iter(due).map(|hooks| deliver(&client, to, hooks)).buffer_unordered(IN_FLIGHT);
        let mut finished = deliveries.ready_chunks(IN_FLIGHT);
        while let Some(deliveries) = finished.next().await {
            hub.store.record_deliveries(id, &deliveries, clock::now()).await?;
        }
    }
}

/// Sends one order's webhooks, and stops at the first that fails.
async fn deliver(client: &Client, to: &Distributor, hooks: Vec<Webhook>) -> Delivery {
    let mut delivery = Delivery { order: hooks[0].order, delivered: Vec::new(), failed: None };
    for hook in hooks {
        let sent = post(client, to, &hook).await;
        METRICS
            .webhooks
            .with_label_values(&[if sent.is_ok() { "delivered" } else { "failed" }])
            .inc();
        if let Err((setback, cause)) = sent {
            let rest = to.webhook_url.as_ref().map_or(Duration::ZERO, |_| REST_AFTER_FAILURE);
            tokio::time::sleep(rest).await;
            // Read after the rest, in case the clock was set back during it.
            let failed_at = clock::now().before(rest);
            let retry = next_attempt(setback, hook.attempts, hook.queued_at, failed_at);
            delivery.failed = Some((hook.seq, cause, retry));
            break;
        }
        delivery.delivered.push(hook.seq);
    }
    delivery
}

async fn post(client: &Client, to: &Distributor, hook: &Webhook) -> Result<(), (Setback, String)> {
    let url = to.webhook_url.as_ref().ok_or((Setback::Gone, "there is no webhook_url".into()))?;
    if hook.body.is_empty() {
        return Err((Setback::Gone, "the stored event is damaged".into()));
    }
    let seconds = clock::now().0 / 1000;
    let signature = standardwebhooks::Webhook::new(&to.webhook_secret)
        .and_then(|signer| signer.sign(&hook.id, seconds, hook.body.as_bytes()))
        .map_err(|error| (Setback::Other, error.to_string()))?;
    let request = client
        .post(url)
        .header(header::CONTENT_TYPE, "application/json")
        .header("webhook-id", &hook.id)
        .header("webhook-timestamp", seconds)
        .header("webhook-signature", signature)
        .body(hook.body.clone());
    let response = request.send().await.map_err(|error| (Setback::Other, web::cause(error)))?;
    let setback = match response.status() {
        status if status.is_success() => return Ok(()),
        StatusCode::GONE => Setback::Gone,
        _ => web::retry_after(&response).map_or(Setback::Other, Setback::RetryAfter),
    };
    Err((setback, format!("HTTP {}", response.status().as_u16())))
}

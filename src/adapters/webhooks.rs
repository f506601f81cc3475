//! Signs and posts webhooks to distributors.

use std::time::Duration;

use reqwest::{Client, StatusCode, header};

use super::{clock, metrics::METRICS, web};
use crate::domain::{
    order::Distributor,
    webhooks::delivery::{Setback, Webhook},
};

const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct WebhookClient(Client);

impl WebhookClient {
    pub fn new() -> anyhow::Result<Self> {
        Ok(Self(web::client(TIMEOUT).build()?))
    }

    pub async fn post(&self, to: &Distributor, hook: &Webhook) -> Result<(), (Setback, String)> {
        let sent = post(&self.0, to, hook).await;
        let outcome = if sent.is_ok() { "delivered" } else { "failed" };
        METRICS.webhooks.with_label_values(&[outcome]).inc();
        sent
    }
}

async fn post(client: &Client, to: &Distributor, hook: &Webhook) -> Result<(), (Setback, String)> {
    let url = to.webhook_url.as_ref().ok_or((Setback::Gone, "there is no webhook_url".into()))?;
    if hook.body.is_empty() {
        return Err((Setback::Gone, "the stored event is damaged".into()));
    }
    let now = clock::now();
    let seconds = now.0 / 1000;
    let sign = |secret| {
        standardwebhooks::Webhook::new(secret)?.sign(&hook.id, seconds, hook.body.as_bytes())
    };
    let signatures: Result<Vec<String>, _> = to.webhook_secrets(now).map(sign).collect();
    let signature = signatures.map_err(|error| (Setback::Other, error.to_string()))?.join(" ");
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

//! The client side of the supplier protocol.

use reqwest::{Client, StatusCode};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::{metrics::METRICS, unreadable, web};
use crate::{
    config,
    domain::{
        booking::suppliers::{CallFailure, CallResult, SupplierCall},
        calendar::Clock,
        order::{Call, HoldId, HoldIds, Order, Passenger},
        railway::seats::{Fen, OfferKey},
        storage::Record,
    },
};

const MAX_REPLY: usize = 64 << 10;

/// The body of `PUT /holds/{hold_id}`.
#[serde_with::skip_serializing_none]
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct HoldRequest {
    pub order_id: String,
    #[serde(flatten)]
    pub offer: OfferKey,
    pub train_id: String,
    pub depart: Clock,
    /// The railway's code; for standing room, that of the train's base class.
    pub class_code: char,
    pub max_fare_fen: Option<Fen>,
    pub passengers: Vec<Passenger>,
    pub callback_url: Option<String>,
}

pub struct Supplier {
    settings: config::Supplier,
    callback_url: Option<Url>,
    client: Client,
}

impl Supplier {
    pub fn new(settings: &config::Supplier, public_url: Option<&Url>) -> anyhow::Result<Self> {
        let callback = ["v1", "suppliers", &settings.name, "callback"];
        METRICS.circuit_open.with_label_values(&[&settings.name]).set(0);
        // A counter that is born at 1 shows no increase, so its alert would miss the first refusal.
        METRICS.holds.with_label_values(&[&*settings.name, "account"]).inc_by(0);
        Ok(Self {
            callback_url: public_url.map(|base| web::below(base, callback)),
            client: web::client(settings.timeout).build()?,
            settings: settings.clone(),
        })
    }

    fn name(&self) -> &str {
        &self.settings.name
    }

    /// Makes a call of a core. A PUT is about an open hold of `order`.
    pub async fn perform(&self, call: &SupplierCall, order: Option<&Record>) -> CallResult {
        let order = order.filter(|_| call.call == Call::Put);
        let body = order.and_then(|record| self.request(&record.order, &call.hold));
        self.call(call.call, &call.hold, body.as_ref()).await
    }

    fn request(&self, order: &Order, id: &HoldId) -> Option<HoldRequest> {
        let hold = order.open_hold(id)?;
        let offer = &hold.offer;
        Some(HoldRequest {
            order_id: order.id.to_string(),
            offer: offer.key_for_supplier(),
            train_id: offer.train_id.to_string(),
            depart: offer.depart,
            class_code: offer.class_code,
            max_fare_fen: hold.max_fare(&order.spec),
            passengers: hold.passengers_to_send(&order.spec),
            callback_url: self.callback_url.as_ref().map(Url::to_string),
        })
    }

    pub async fn call(&self, call: Call, id: &HoldId, body: Option<&HoldRequest>) -> CallResult {
        let url = |action: Option<&str>| {
            web::below(&self.settings.url, ["holds", &id.0].into_iter().chain(action))
        };
        let request = match call {
            Call::Put => self.client.put(url(None)).json(&body),
            Call::Get => self.client.get(url(None)),
            Call::Confirm => self.client.post(url(Some("confirm"))).header("content-length", 0),
            Call::Release => self.client.post(url(Some("release"))).header("content-length", 0),
        };
        let sent = request.bearer_auth(self.settings.token.expose_secret()).send().await;
        let is_unreachable = sent.as_ref().is_err_and(reqwest::Error::is_connect);
        let outcome = match sent {
            Err(error) => Err(web::cause(error)),
            Ok(response) if call == Call::Get && response.status() == StatusCode::NOT_FOUND => {
                Ok(None)
            }
            Ok(response) if response.status() != StatusCode::OK => {
                Err(format!("HTTP {}", response.status().as_u16()))
            }
            Ok(response) => web::body(response, MAX_REPLY).await.and_then(|body| {
                // The parser's own message could quote a passenger's details.
                serde_json::from_slice(&body).map(Some).map_err(|error| {
                    let (line, column) = (error.line(), error.column());
                    let cause = format!("it is not a hold, at line {line} column {column}");
                    unreadable::report(
                        "supplier_answer",
                        format!("{}'s answer on {id}", self.name()),
                        &cause,
                    );
                    format!("its answer cannot be read: {cause}")
                })
            }),
        };
        outcome.map_err(|cause| CallFailure { cause, is_unreachable })
    }

    /// Asks about a hold that does not exist.
    pub async fn probe(&self) -> Result<(), CallFailure> {
        self.call(Call::Get, &unused_hold_id(), None).await.map(drop)
    }
}

pub fn unused_hold_id() -> HoldId {
    HoldIds(rand::random()).next_id()
}

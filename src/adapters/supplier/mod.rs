//! The client side of the supplier protocol.

mod follow_ups;
mod listing;

use reqwest::{Client, RequestBuilder, Response, StatusCode};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use url::Url;
use utoipa::ToSchema;

pub use self::{
    follow_ups::{EntryRequest, RefundBody},
    listing::{ListedItem, Listing},
};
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
        let request = match call {
            Call::Put => self.client.put(self.url(&["holds", &id.0])).json(&body),
            Call::Get => return self.find(&["holds", &id.0]).await,
            Call::Confirm => self.post(&["holds", &id.0, "confirm"]),
            Call::Release => self.post(&["holds", &id.0, "release"]),
        };
        self.ask(request, MAX_REPLY).await.map(Some)
    }

    fn url(&self, path: &[&str]) -> Url {
        web::below(&self.settings.url, path.iter().copied())
    }

    fn post(&self, path: &[&str]) -> RequestBuilder {
        self.client.post(self.url(path)).header("content-length", 0)
    }

    /// `None` for a 404.
    async fn find<T: DeserializeOwned>(&self, path: &[&str]) -> Result<Option<T>, CallFailure> {
        match self.send(self.client.get(self.url(path))).await? {
            response if response.status() == StatusCode::NOT_FOUND => Ok(None),
            response => self.read(response, MAX_REPLY).await.map(Some),
        }
    }

    async fn ask<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
        limit: usize,
    ) -> Result<T, CallFailure> {
        self.read(self.send(request).await?, limit).await
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, CallFailure> {
        let sent = request.bearer_auth(self.settings.token.expose_secret()).send().await;
        sent.map_err(|error| CallFailure {
            is_unreachable: error.is_connect(),
            cause: web::cause(error),
        })
    }

    async fn read<T: DeserializeOwned>(
        &self,
        response: Response,
        limit: usize,
    ) -> Result<T, CallFailure> {
        if response.status() != StatusCode::OK {
            return Err(failure(format!("HTTP {}", response.status().as_u16())));
        }
        let path = response.url().path().to_owned();
        let body = web::body(response, limit).await.map_err(failure)?;
        // The parser's own message could quote a passenger's details.
        serde_json::from_slice(&body).map_err(|error| {
            let (line, column) = (error.line(), error.column());
            let cause = format!("it breaks the protocol at line {line} column {column}");
            unreadable::report(
                "supplier_answer",
                format!("{}'s answer to {path}", self.name()),
                &cause,
            );
            failure(format!("its answer cannot be read: {cause}"))
        })
    }

    /// Asks about a hold that does not exist.
    pub async fn probe(&self) -> Result<(), CallFailure> {
        self.call(Call::Get, &unused_hold_id(), None).await.map(drop)
    }
}

fn failure(cause: String) -> CallFailure {
    CallFailure { cause, is_unreachable: false }
}

pub fn unused_hold_id() -> HoldId {
    HoldIds(rand::random()).next_id()
}

//! The client side of the supplier protocol, with a circuit breaker for each supplier.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use reqwest::{Client, StatusCode};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::{clock, metrics::METRICS, turns::Turns, unreadable, web};
use crate::{
    config,
    domain::{
        calendar::Clock,
        circuit::{BusySpell, Circuit},
        order::{
            Attempt, Call, CallRank, Hold, HoldId, HoldState, Order, Passenger, Reason, Reply,
        },
        seats::{Fen, OfferKey},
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
    /// Take one for each call about an order.
    pub turns: Turns<CallRank>,
    circuit: Mutex<Circuit>,
    busy: Mutex<BusySpell>,
    /// From an `account` refusal until the next hold that it grants.
    account_refused: AtomicBool,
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
            turns: Turns::new(settings.max_in_flight),
            circuit: Mutex::default(),
            busy: Mutex::default(),
            account_refused: AtomicBool::new(false),
        })
    }

    pub fn name(&self) -> &str {
        &self.settings.name
    }

    pub fn token(&self) -> &str {
        self.settings.token.expose_secret()
    }

    pub fn circuit_open(&self) -> bool {
        self.circuit.lock().is_open()
    }

    /// Whether it should get a new hold now.
    pub fn is_available(&self) -> bool {
        !self.circuit_open() && !self.busy.lock().is_resting(clock::now())
    }

    pub fn has_been_busy(&self) -> bool {
        self.busy.lock().is_on(clock::now())
    }

    pub fn is_long_busy(&self) -> bool {
        self.busy.lock().is_long(clock::now()) && !self.account_refused()
    }

    pub fn account_refused(&self) -> bool {
        self.account_refused.load(Ordering::Relaxed)
    }

    pub fn attempt(&self) -> Attempt {
        Attempt {
            id: HoldId(config::random_token("")),
            supplier: self.name().into(),
            sighted_at: clock::now(),
        }
    }

    pub fn request(&self, order: &Order, hold: &Hold, passengers: &[Passenger]) -> HoldRequest {
        HoldRequest {
            order_id: order.id.to_string(),
            offer: hold.offer.key_for_supplier(),
            train_id: hold.offer.train_id.to_string(),
            depart: hold.offer.depart,
            class_code: hold.offer.class_code,
            max_fare_fen: order.spec.asked.max_fare_fen,
            passengers: passengers.to_vec(),
            callback_url: self.callback_url.as_ref().map(Url::to_string),
        }
    }

    /// `Ok(None)` is a 404 to a GET. An error leaves the outcome unknown.
    pub async fn call(
        &self,
        call: Call,
        id: &HoldId,
        body: Option<&HoldRequest>,
    ) -> Result<Option<Reply>, String> {
        let url = |action: Option<&str>| {
            web::below(&self.settings.url, ["holds", &id.0].into_iter().chain(action))
        };
        let request = match call {
            Call::Put => self.client.put(url(None)).json(&body),
            Call::Get => self.client.get(url(None)),
            Call::Confirm => self.client.post(url(Some("confirm"))).header("content-length", 0),
            Call::Release => self.client.post(url(Some("release"))).header("content-length", 0),
        };
        let sent = request.bearer_auth(self.token()).send().await;
        let unreachable = sent.as_ref().is_err_and(reqwest::Error::is_connect);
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
        self.judge(call, &outcome, unreachable);
        outcome
    }

    pub fn wants_probe(&self) -> bool {
        self.circuit.lock().take_probe(clock::now())
    }

    /// Asks about a hold that does not exist. A 404 closes the circuit.
    pub async fn probe(&self) -> Result<(), String> {
        self.call(Call::Get, &self.attempt().id, None).await.map(drop)
    }

    fn judge(&self, call: Call, outcome: &Result<Option<Reply>, String>, unreachable: bool) {
        let mut circuit = self.circuit.lock();
        let was_open = circuit.is_open();
        match outcome {
            Ok(_) => circuit.succeed(),
            Err(_) => circuit.fail(unreachable, clock::now()),
        }
        if circuit.is_open() != was_open {
            METRICS.circuit_open.with_label_values(&[self.name()]).set((!was_open).into());
            match outcome {
                Ok(_) => tracing::info!("supplier {} answers again", self.name()),
                Err(why) => {
                    tracing::warn!("supplier {} gets no new holds for now: {why}", self.name())
                }
            }
        }
        let Ok(Some(reply)) = outcome else { return };
        match reply.reason {
            Some(Reason::Busy | Reason::Account) => self.busy.lock().extend(clock::now()),
            // The other answers can be about holds that it took before it became busy.
            _ if call == Call::Put => self.busy.lock().end(),
            _ => {}
        }
        if reply.reason == Some(Reason::Account) {
            if !self.account_refused.swap(true, Ordering::Relaxed) {
                tracing::error!(
                    "supplier {} refuses the account: check its balance and token",
                    self.name()
                );
            }
        } else if reply.state == HoldState::Held {
            self.account_refused.store(false, Ordering::Relaxed);
        }
    }
}

//! Simulated suppliers, at `/supplier` and `/supplier-NAME`, with one ledger of all that they do.

mod holds;
mod listing;
mod refunds;
mod waitlist;

use std::time::Duration;

use actix_web::{
    HttpRequest, HttpResponse,
    http::header,
    web::{Path, ServiceConfig},
};
use foldhash::HashMap;
use rand::RngExt;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Sim, State, World, delay};
use crate::{
    adapters::{supplier::HoldRequest, web as outbound},
    domain::{
        order::{Reason, Remark},
        railway::{
            route::Telecode,
            seats::{Class, Fen, OfferKey},
        },
    },
};

/// The fare of a seat that the simulated railway does not have.
const NOMINAL_FARE: Fen = Fen(7000);

#[derive(Default)]
pub struct Ledger {
    pub faults: HashMap<String, Faults>,
    pub holds: HashMap<String, holds::Hold>,
    pub entries: HashMap<String, waitlist::Entry>,
    pub refunds: HashMap<String, refunds::Refund>,
    /// The ids of the entries that have named each offer, oldest first.
    queues: HashMap<OfferKey, Vec<String>>,
    /// Counts openings and closings, so that their order is never in doubt.
    steps: u64,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Faults {
    delay_ms: u64,
    /// The share of calls that take effect, and are then answered with a 502.
    lose_replies: f64,
    /// Every call gets a 503, and has no effect.
    down: bool,
    /// Releases and withdrawals get a 503, and have no effect.
    refuse_releases: bool,
    /// `refuse` and `lose_at_confirm` apply only to this order, class or boarding station.
    refuse_order: Option<String>,
    refuse_class: Option<Class>,
    refuse_from: Option<Telecode>,
    /// A hold turns out to have expired when it is paid for.
    lose_at_confirm: bool,
    /// Everybody gets an upper berth or a middle seat.
    ignore_places: bool,
    pending_ms: u64,
    hold_ms: Option<u64>,
    refuse: Option<Reason>,
    /// Said with a refusal.
    refuse_passenger: Option<usize>,
    refuse_message: Option<String>,
    refuse_entries: Option<Reason>,
    /// An entry turns out to have just won its last choice when it is withdrawn.
    fill_on_withdraw: bool,
    /// With this reason.
    refuse_refunds: Option<String>,
    /// Seats are held in this class, or at this fare, whatever was asked.
    class: Option<String>,
    fare_fen: Option<Fen>,
    /// Holds seats that the simulated railway does not have.
    boundless: bool,
}

impl Faults {
    fn remark(&self) -> Remark {
        Remark { passenger: self.refuse_passenger, message: self.refuse_message.clone() }
    }

    fn singles_out(&self, asked: &HoldRequest) -> bool {
        self.refuse_order.as_ref().is_none_or(|order| *order == asked.order_id)
            && self.refuse_class.is_none_or(|class| class == asked.offer.class)
            && self.refuse_from.is_none_or(|station| station == asked.offer.from)
    }
}

pub fn routes(config: &mut ServiceConfig) {
    for resource in [holds::routes, waitlist::routes, refunds::routes, listing::routes] {
        resource(config);
    }
}

/// The supplier's name and an id.
type Address = Path<(String, String)>;

/// Answers with what `action` returns, or a 404, unless a fault gets in the way.
async fn serve<T: Serialize>(
    sim: &Sim,
    name: &str,
    request: &HttpRequest,
    action: impl FnOnce(&mut Ledger, &mut World) -> Option<T>,
) -> HttpResponse {
    let given = request.headers().get(header::AUTHORIZATION);
    if given.is_none_or(|given| *given != format!("Bearer {}", sim.options.token)) {
        return HttpResponse::Unauthorized().finish();
    }
    let faults = sim.state.lock().supplier.faults(name);
    delay(faults.delay_ms).await;
    let gives_up = ["/release", "/withdraw"].iter().any(|end| request.path().ends_with(end));
    if faults.down || faults.refuse_releases && gives_up {
        return HttpResponse::ServiceUnavailable().finish();
    }
    let State { world, supplier: ledger, .. } = &mut *sim.state.lock();
    match action(ledger, world) {
        _ if world.rng.random::<f64>() < faults.lose_replies => HttpResponse::BadGateway().finish(),
        None => HttpResponse::NotFound().finish(),
        Some(answer) => HttpResponse::Ok().json(answer),
    }
}

impl Ledger {
    fn faults(&self, supplier: &str) -> Faults {
        self.faults.get(supplier).cloned().unwrap_or_default()
    }

    fn step(&mut self) -> u64 {
        self.steps += 1;
        self.steps
    }

    /// Ends whatever has run out of time.
    pub fn lapse_all(&mut self, world: &mut World) {
        let ids: Vec<String> = self.holds.keys().cloned().collect();
        ids.iter().for_each(|id| self.lapse(world, id));
        self.entries.values_mut().for_each(waitlist::Entry::lapse);
    }
}

fn is_exam(order_id: &str) -> bool {
    order_id.starts_with("conformance-")
}

async fn call_back(url: String, token: String, id: String, after_ms: u64) -> reqwest::Result<()> {
    delay(after_ms).await;
    let client = outbound::client(Duration::from_secs(5)).build()?;
    client.post(url).bearer_auth(token).json(&json!({ "hold_id": id })).send().await.map(drop)
}

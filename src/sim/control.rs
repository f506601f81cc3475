//! The `/sim` routes, by which tests and people steer the simulator and read what it saw.

use std::{collections::BTreeMap, time::Duration};

use actix_web::{
    HttpRequest, HttpResponse, get,
    http::{StatusCode, header::RETRY_AFTER},
    post, put,
    web::{Data, Json, JsonConfig, Path, Query, ServiceConfig},
};
use foldhash::HashMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Sale, Sim, State, railway, supplier};
use crate::{adapters::clock, domain::railway::seats::OfferKey};

const MAX_BODY: usize = 16 << 20;
const MAX_SEATS: usize = 100_000;
const MAX_MESSAGES: usize = 100_000;

/// Stands in for webhook and alert receivers.
pub type Inbox = HashMap<String, Receiver>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Receiver {
    status: Option<u16>,
    body: String,
    retry_after: Option<u32>,
    #[serde(skip)]
    messages: Vec<Value>,
}

pub fn routes(config: &mut ServiceConfig) {
    config.app_data(JsonConfig::default().limit(MAX_BODY).content_type_required(false));
    config.service((
        release,
        railway_faults,
        supplier_faults,
        requests,
        stop_requests,
        user_agent,
        ledger,
        receive,
        received,
        answer_with,
    ));
    config.service((waitlists, waitlist_count, refunds));
}

#[derive(Deserialize)]
struct Release {
    #[serde(flatten)]
    offer: OfferKey,
    seats: usize,
    /// Left out, no rival takes them.
    life_ms: Option<u64>,
    /// Also sold for any part of the stretch.
    #[serde(default)]
    any_part: bool,
    /// Entries in the waitlist get them first.
    #[serde(default)]
    waitlist_first: bool,
}

#[post("/sim/seats")]
async fn release(sim: Data<Sim>, Json(all): Json<Vec<Release>>) -> HttpResponse {
    let State { world, supplier, .. } = &mut *sim.state.lock();
    for Release { offer, mut seats, life_ms, any_part, waitlist_first } in all {
        if waitlist_first {
            seats = supplier.serve_waitlist(world, offer, seats, &sim.options.token);
        }
        let sale = if any_part { Sale::AnyPart } else { Sale::WholeStretch };
        if !world.release(
            offer,
            seats.min(MAX_SEATS),
            sale,
            life_ms.map(Duration::from_millis),
            clock::now(),
        ) {
            return HttpResponse::UnprocessableEntity().body(format!("no such offer: {offer}"));
        }
    }
    HttpResponse::NoContent().finish()
}

#[put("/sim/faults/railway")]
async fn railway_faults(sim: Data<Sim>, Json(faults): Json<railway::Faults>) -> HttpResponse {
    sim.state.lock().railway.faults = faults;
    HttpResponse::NoContent().finish()
}

#[put("/sim/faults/{supplier}")]
async fn supplier_faults(
    sim: Data<Sim>,
    name: Path<String>,
    Json(faults): Json<supplier::Faults>,
) -> HttpResponse {
    sim.state.lock().supplier.faults.insert(name.into_inner(), faults);
    HttpResponse::NoContent().finish()
}

#[derive(Deserialize)]
struct Since {
    since: Option<i64>,
}

/// `[milliseconds, "BJP-SHH-2027-02-01", session]` for each seat query.
#[get("/sim/requests")]
async fn requests(sim: Data<Sim>, query: Query<Since>) -> HttpResponse {
    let log = &sim.state.lock().railway.log;
    let recent = log.range(log.partition_point(|(at, ..)| Some(at.0) < query.since)..);
    HttpResponse::Ok().json(
        recent.map(|(at, route, session)| (at.0, route.to_string(), session)).collect::<Vec<_>>(),
    )
}

/// How many stop lists have been asked for.
#[get("/sim/stop-requests")]
async fn stop_requests(sim: Data<Sim>) -> HttpResponse {
    HttpResponse::Ok().json(sim.state.lock().railway.stop_requests)
}

#[get("/sim/user-agent")]
async fn user_agent(sim: Data<Sim>) -> String {
    sim.state.lock().railway.user_agent.clone()
}

#[get("/sim/ledger")]
async fn ledger(sim: Data<Sim>) -> HttpResponse {
    let State { world, supplier, .. } = &mut *sim.state.lock();
    supplier.lapse_all(world);
    HttpResponse::Ok().json(&supplier.holds)
}

#[get("/sim/waitlists")]
async fn waitlists(sim: Data<Sim>) -> HttpResponse {
    let State { world, supplier, .. } = &mut *sim.state.lock();
    supplier.lapse_all(world);
    HttpResponse::Ok().json(&supplier.entries)
}

/// How many entries are queued, and how many calls have been made about entries.
#[get("/sim/waitlists/count")]
async fn waitlist_count(sim: Data<Sim>) -> HttpResponse {
    HttpResponse::Ok().json(sim.state.lock().supplier.count_entries())
}

#[get("/sim/refunds")]
async fn refunds(sim: Data<Sim>) -> HttpResponse {
    HttpResponse::Ok().json(&sim.state.lock().supplier.refunds)
}

#[post("/sim/inbox/{name}{rest:.*}")]
async fn receive(
    sim: Data<Sim>,
    path: Path<(String, String)>,
    request: HttpRequest,
    body: String,
) -> HttpResponse {
    let inbox = &mut sim.state.lock().inbox;
    let receiver = inbox.entry(path.0.clone()).or_default();
    let status = receiver
        .status
        .and_then(|status| StatusCode::from_u16(status).ok())
        .unwrap_or(StatusCode::OK);
    let headers: BTreeMap<&str, &str> = request
        .headers()
        .iter()
        .filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)))
        .collect();
    if receiver.messages.len() < MAX_MESSAGES {
        let (at, url) = (clock::now().0, request.uri().to_string());
        receiver.messages.push(json!({"at": at, "url": url, "headers": headers, "body": body, "status": status.as_u16()}));
    }
    let mut response = HttpResponse::build(status);
    if let Some(seconds) = receiver.retry_after {
        response.insert_header((RETRY_AFTER, seconds));
    }
    response.body(receiver.body.clone())
}

#[get("/sim/inbox/{name}")]
async fn received(sim: Data<Sim>, name: Path<String>) -> HttpResponse {
    HttpResponse::Ok().json(&sim.state.lock().inbox.entry(name.into_inner()).or_default().messages)
}

#[put("/sim/inbox/{name}")]
async fn answer_with(
    sim: Data<Sim>,
    name: Path<String>,
    Json(answer): Json<Receiver>,
) -> HttpResponse {
    let inbox = &mut sim.state.lock().inbox;
    let receiver = inbox.entry(name.into_inner()).or_default();
    *receiver = Receiver { messages: std::mem::take(&mut receiver.messages), ..answer };
    HttpResponse::NoContent().finish()
}

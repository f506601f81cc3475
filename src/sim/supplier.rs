//! Simulated suppliers, at `/supplier` and `/supplier-NAME`, with one ledger of every hold.

use std::time::Duration;

use actix_web::{
    HttpRequest, HttpResponse,
    http::header,
    web::{self, Data, Json, Path, ServiceConfig},
};
use foldhash::HashMap;
use rand::RngExt;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Sale, Sim, State, World, delay, timetable::berth_fare, world::Taken};
use crate::{
    adapters::{clock, supplier::HoldRequest, web as outbound},
    domain::{
        calendar::Time,
        order::{HoldState, Passenger, Reason, Reply, Seat},
        railway::{
            places::{Berth, SeatSide},
            route::Telecode,
            seats::{Class, Fen},
        },
    },
};

const HOLD_WINDOW: Duration = Duration::from_secs(30 * 60);
/// The fare of a seat that the simulated railway does not have.
const NOMINAL_FARE: Fen = Fen(7000);

#[derive(Default)]
pub struct Ledger {
    pub faults: HashMap<String, Faults>,
    pub holds: HashMap<String, Entry>,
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
    /// Releases get a 503, and have no effect.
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
    /// Seats are held in this class, or at this fare, whatever was asked.
    class: Option<String>,
    fare_fen: Option<Fen>,
    /// Holds seats that the simulated railway does not have.
    boundless: bool,
}

impl Faults {
    fn singles_out(&self, asked: &HoldRequest) -> bool {
        self.refuse_order.as_ref().is_none_or(|order| *order == asked.order_id)
            && self.refuse_class.is_none_or(|class| class == asked.offer.class)
            && self.refuse_from.is_none_or(|station| station == asked.offer.from)
    }
}

#[derive(Serialize)]
pub struct Entry {
    supplier: String,
    /// Absent if the first call was a release.
    request: Option<HoldRequest>,
    #[serde(flatten)]
    reply: Reply,
    opened: u64,
    closed: Option<u64>,
    /// When the railway first showed the seats, and when the request came.
    shown_ms: Option<i64>,
    asked_ms: i64,
    ticketed_ms: Option<i64>,
    /// How many calls have been made about it.
    calls: u64,
    #[serde(skip)]
    pending_until: Time,
}

pub fn routes(config: &mut ServiceConfig) {
    let hold = "/{supplier:supplier[^/]*}/holds/{id}";
    let call = |action: fn(&mut Ledger, &mut World, &str, &str)| {
        move |sim, path, request| serve(sim, path, request, action)
    };
    config.route(hold, web::put().to(put));
    config.route(hold, web::get().to(call(|_, _, _, _| ())));
    config.route(&format!("{hold}/confirm"), web::post().to(call(Ledger::confirm)));
    config.route(&format!("{hold}/release"), web::post().to(call(Ledger::release)));
}

type Address = Path<(String, String)>;

async fn put(
    sim: Data<Sim>,
    path: Address,
    request: HttpRequest,
    Json(asked): Json<HoldRequest>,
) -> HttpResponse {
    let token = sim.options.token.clone();
    serve(sim, path, request, |ledger, world, supplier, id| {
        ledger.open(world, supplier, id, asked, token)
    })
    .await
}

async fn serve(
    sim: Data<Sim>,
    path: Address,
    request: HttpRequest,
    action: impl FnOnce(&mut Ledger, &mut World, &str, &str),
) -> HttpResponse {
    let (name, id) = path.into_inner();
    if request
        .headers()
        .get(header::AUTHORIZATION)
        .is_none_or(|given| *given != format!("Bearer {}", sim.options.token))
    {
        return HttpResponse::Unauthorized().finish();
    }
    let faults = sim.state.lock().supplier.faults(&name);
    delay(faults.delay_ms).await;
    if faults.down || faults.refuse_releases && request.path().ends_with("/release") {
        return HttpResponse::ServiceUnavailable().finish();
    }
    let State { world, supplier: ledger, .. } = &mut *sim.state.lock();
    ledger.lapse(world, &id);
    action(ledger, world, &name, &id);
    if let Some(entry) = ledger.holds.get_mut(&id) {
        entry.calls += 1;
    }
    match ledger.holds.get(&id) {
        _ if world.rng.random::<f64>() < faults.lose_replies => HttpResponse::BadGateway().finish(),
        None => HttpResponse::NotFound().finish(),
        Some(entry) if entry.is_pending() => {
            HttpResponse::Ok().json(Reply::bare(HoldState::Pending))
        }
        Some(entry) => HttpResponse::Ok().json(&entry.reply),
    }
}

impl Entry {
    fn is_pending(&self) -> bool {
        self.reply.state != HoldState::Released && clock::now() < self.pending_until
    }
}

impl Ledger {
    fn faults(&self, supplier: &str) -> Faults {
        self.faults.get(supplier).cloned().unwrap_or_default()
    }

    fn enter(&mut self, supplier: &str, id: &str, reply: Reply) -> &mut Entry {
        self.steps += 1;
        self.holds.entry(id.into()).or_insert(Entry {
            supplier: supplier.into(),
            request: None,
            opened: self.steps,
            closed: (reply.state != HoldState::Held).then_some(self.steps),
            reply,
            shown_ms: None,
            asked_ms: clock::now().0,
            ticketed_ms: None,
            calls: 0,
            pending_until: Time(0),
        })
    }

    fn open(
        &mut self,
        world: &mut World,
        supplier: &str,
        id: &str,
        asked: HoldRequest,
        token: String,
    ) {
        if self.holds.contains_key(id) {
            return;
        }
        let (now, faults) = (clock::now(), self.faults(supplier));
        let boundless = faults.boundless || asked.order_id.starts_with("conformance-");
        let taken = match faults.refuse.filter(|_| faults.singles_out(&asked)) {
            Some(reason) => Err(reason),
            None if boundless => Ok(Taken { fare: NOMINAL_FARE, shown: None }),
            None => world.take(asked.offer, asked.passengers.len(), now).ok_or(Reason::SoldOut),
        };
        let reply = match &taken {
            Ok(taken) => held(&asked, faults.fare_fen.unwrap_or(taken.fare), &faults, now),
            Err(reason) => Reply { reason: Some(*reason), ..Reply::bare(HoldState::Refused) },
        };
        if let Some(url) = asked.callback_url.clone().filter(|_| faults.pending_ms > 0) {
            actix::spawn(call_back(url, token, id.into(), faults.pending_ms));
        }
        let entry = self.enter(supplier, id, reply);
        entry.request = Some(asked);
        entry.shown_ms = taken.ok().and_then(|taken| Some(taken.shown?.0));
        entry.pending_until = now + Duration::from_millis(faults.pending_ms);
    }

    fn confirm(&mut self, world: &mut World, supplier: &str, id: &str) {
        let faults = self.faults(supplier);
        let asked = self.holds.get(id).and_then(|entry| entry.request.as_ref());
        if faults.lose_at_confirm && asked.is_some_and(|asked| faults.singles_out(asked)) {
            self.close(world, id, HoldState::Expired);
        }
        if let Some(entry) = self
            .holds
            .get_mut(id)
            .filter(|one| one.reply.state == HoldState::Held && !one.is_pending())
        {
            entry.reply.state = HoldState::Ticketed;
            entry.ticketed_ms = Some(clock::now().0);
            entry.reply.ticket_number = Some(format!("E{:09}", entry.opened));
        }
    }

    fn release(&mut self, world: &mut World, supplier: &str, id: &str) {
        self.enter(supplier, id, Reply::bare(HoldState::Released));
        self.close(world, id, HoldState::Released);
    }

    pub fn lapse(&mut self, world: &mut World, id: &str) {
        if self
            .holds
            .get(id)
            .and_then(|entry| entry.reply.expires_at)
            .is_some_and(|at| at <= clock::now())
        {
            self.close(world, id, HoldState::Expired);
        }
    }

    fn close(&mut self, world: &mut World, id: &str, state: HoldState) {
        let Some(entry) =
            self.holds.get_mut(id).filter(|entry| entry.reply.state == HoldState::Held)
        else {
            return;
        };
        self.steps += 1;
        (entry.reply, entry.closed) = (Reply::bare(state), Some(self.steps));
        if let Some(request) = &entry.request {
            world.release(
                request.offer,
                request.passengers.len(),
                Sale::WholeStretch,
                None,
                clock::now(),
            );
        }
    }
}

fn held(asked: &HoldRequest, fare: Fen, faults: &Faults, now: Time) -> Reply {
    let berths = asked.offer.class.berths();
    let seat = |(row, passenger): (usize, &Passenger)| {
        let wish = passenger.berth.filter(|wish| !faults.ignore_places && berths.contains(wish));
        let berth = (!berths.is_empty()).then(|| wish.unwrap_or(Berth::Upper));
        let letter = match passenger.seat {
            _ if berth.is_some() => "",
            _ if faults.ignore_places => "B",
            Some(SeatSide::Aisle) => "C",
            _ => "A",
        };
        Seat {
            class: faults.class.clone().unwrap_or_else(|| asked.offer.class.to_string()),
            coach: Some("05".into()),
            seat: Some(format!("{}{letter}", 12 + row)),
            berth: berth.map(|berth| berth.to_string()),
            fare_fen: Some(berth.map_or(fare, |berth| berth_fare(fare, berth))),
        }
    };
    let seats: Vec<Seat> = asked.passengers.iter().enumerate().map(seat).collect();
    let fares = seats.iter().filter_map(|seat| seat.fare_fen);
    Reply {
        total_fen: Some(Fen(fares.fold(0, |total, fare| fare.0.saturating_add(total)))),
        expires_at: Some(now + faults.hold_ms.map_or(HOLD_WINDOW, Duration::from_millis)),
        seats: Some(seats),
        ..Reply::bare(HoldState::Held)
    }
}

async fn call_back(url: String, token: String, id: String, after_ms: u64) -> reqwest::Result<()> {
    delay(after_ms).await;
    let client = outbound::client(Duration::from_secs(5)).build()?;
    client.post(url).bearer_auth(token).json(&json!({ "hold_id": id })).send().await.map(drop)
}

//! Holds, and the tickets that they become.

use std::time::Duration;

use actix_web::{
    HttpRequest, HttpResponse,
    web::{self, Data, Json, ServiceConfig},
};
use serde::Serialize;

use super::{Address, Faults, Ledger, NOMINAL_FARE, call_back, is_exam, serve};
use crate::{
    adapters::{clock, supplier::HoldRequest},
    domain::{
        calendar::Time,
        order::{HoldState, Passenger, Reason, Reply, Seat},
        railway::{
            places::{Berth, SeatSide},
            seats::{Class, Fen},
        },
    },
    sim::{Sale, Sim, World, timetable::berth_fare, world::Taken},
};

const HOLD_WINDOW: Duration = Duration::from_secs(30 * 60);

#[derive(Serialize)]
pub struct Hold {
    pub(super) supplier: String,
    /// Absent if the first call was a release.
    pub(super) request: Option<HoldRequest>,
    #[serde(flatten)]
    pub(super) reply: Reply,
    pub(super) opened: u64,
    closed: Option<u64>,
    /// When the railway first showed the seats, and when the request came.
    shown_ms: Option<i64>,
    asked_ms: i64,
    ticketed_ms: Option<i64>,
    pub(super) changed_ms: i64,
    /// How many calls have been made about it.
    calls: u64,
    #[serde(skip)]
    pending_until: Time,
}

pub fn routes(config: &mut ServiceConfig) {
    let hold = "/{supplier:supplier[^/]*}/holds/{id}";
    let call = |action: fn(&mut Ledger, &mut World, &str, &str)| {
        move |sim, path, request| act(sim, path, request, action)
    };
    config.route(hold, web::put().to(put));
    config.route(hold, web::get().to(call(|_, _, _, _| ())));
    config.route(&format!("{hold}/confirm"), web::post().to(call(Ledger::confirm)));
    config.route(&format!("{hold}/release"), web::post().to(call(Ledger::release)));
}

async fn put(
    sim: Data<Sim>,
    path: Address,
    request: HttpRequest,
    Json(asked): Json<HoldRequest>,
) -> HttpResponse {
    let token = sim.options.token.clone();
    act(sim, path, request, |ledger, world, supplier, id| {
        ledger.open(world, supplier, id, asked, token)
    })
    .await
}

async fn act(
    sim: Data<Sim>,
    path: Address,
    request: HttpRequest,
    action: impl FnOnce(&mut Ledger, &mut World, &str, &str),
) -> HttpResponse {
    let (name, id) = &*path;
    serve(&sim, name, &request, |ledger, world| {
        ledger.lapse(world, id);
        action(ledger, world, name, id);
        let hold = ledger.holds.get_mut(id)?;
        hold.calls += 1;
        Some(hold.shown())
    })
    .await
}

impl Hold {
    pub(super) fn shown(&self) -> Reply {
        if self.is_pending() { Reply::bare(HoldState::Pending) } else { self.reply.clone() }
    }

    fn is_pending(&self) -> bool {
        self.reply.state != HoldState::Released && clock::now() < self.pending_until
    }
}

impl Ledger {
    fn enter(&mut self, supplier: &str, id: &str, reply: Reply) -> &mut Hold {
        self.steps += 1;
        self.holds.entry(id.into()).or_insert(Hold {
            supplier: supplier.into(),
            request: None,
            opened: self.steps,
            closed: (reply.state != HoldState::Held).then_some(self.steps),
            reply,
            shown_ms: None,
            asked_ms: clock::now().0,
            ticketed_ms: None,
            changed_ms: clock::now().0,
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
        let boundless = faults.boundless || is_exam(&asked.order_id);
        let taken = match faults.refuse.filter(|_| faults.singles_out(&asked)) {
            Some(reason) => Err(reason),
            None if boundless => Ok(Taken { fare: NOMINAL_FARE, shown: None }),
            None => world.take(asked.offer, asked.passengers.len(), now).ok_or(Reason::SoldOut),
        };
        let reply = match &taken {
            Ok(taken) => held(&asked, faults.fare_fen.unwrap_or(taken.fare), &faults, now),
            Err(reason) => Reply {
                reason: Some(*reason),
                remark: faults.remark(),
                ..Reply::bare(HoldState::Refused)
            },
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
            entry.changed_ms = clock::now().0;
            let seats = entry.reply.seats.as_deref_mut().unwrap_or_default();
            entry.reply.ticket_number = Some(number_tickets(entry.opened, seats));
        }
    }

    fn release(&mut self, world: &mut World, supplier: &str, id: &str) {
        self.enter(supplier, id, Reply::bare(HoldState::Released));
        self.close(world, id, HoldState::Released);
    }

    pub(super) fn lapse(&mut self, world: &mut World, id: &str) {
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
        entry.changed_ms = clock::now().0;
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

/// Gives each seat a number of its own, and returns the whole ticket's.
pub(super) fn number_tickets(serial: u64, seats: &mut [Seat]) -> String {
    let number = format!("E{serial:09}");
    for (place, seat) in (1..).zip(seats) {
        seat.ticket_number = Some(format!("{number}-{place}"));
    }
    number
}

pub(super) fn seats(
    class: Class,
    passengers: &[Passenger],
    fare: Fen,
    faults: &Faults,
) -> Vec<Seat> {
    let berths = class.berths();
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
            class: faults.class.clone().unwrap_or_else(|| class.to_string()),
            coach: Some("05".into()),
            seat: Some(format!("{}{letter}", 12 + row)),
            berth: berth.map(|berth| berth.to_string()),
            fare_fen: Some(berth.map_or(fare, |berth| berth_fare(fare, berth))),
            ticket_number: None,
        }
    };
    passengers.iter().enumerate().map(seat).collect()
}

fn held(asked: &HoldRequest, fare: Fen, faults: &Faults, now: Time) -> Reply {
    let seats = seats(asked.offer.class, &asked.passengers, fare, faults);
    Reply {
        total_fen: seats.iter().map(|seat| seat.fare_fen).sum(),
        expires_at: Some(now + faults.hold_ms.map_or(HOLD_WINDOW, Duration::from_millis)),
        seats: Some(seats),
        ..Reply::bare(HoldState::Held)
    }
}

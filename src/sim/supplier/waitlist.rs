//! The railway's waitlist, as suppliers offer it.

use std::time::Duration;

use actix_web::{
    HttpRequest, HttpResponse,
    web::{self, Data, Json, ServiceConfig},
};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Address, Ledger, NOMINAL_FARE, call_back, holds, serve};
use crate::{
    adapters::{clock, supplier::EntryRequest},
    domain::{
        calendar::Time,
        order::{EntryReply, EntryState, Passenger},
        railway::seats::OfferKey,
    },
    sim::{Sim, World},
};

#[derive(Serialize)]
pub struct Entry {
    pub(super) supplier: String,
    /// Absent if the first call was a withdrawal.
    pub(super) request: Option<EntryRequest>,
    #[serde(flatten)]
    pub(super) reply: EntryReply,
    pub(super) opened: u64,
    closed: Option<u64>,
    pub(super) changed_ms: i64,
    calls: u64,
    #[serde(skip)]
    pending_until: Time,
}

pub fn routes(config: &mut ServiceConfig) {
    let entry = "/{supplier:supplier[^/]*}/waitlists/{id}";
    let call = |action: fn(&mut Ledger, &mut World, &str, &str)| {
        move |sim, path, request| act(sim, path, request, action)
    };
    config.route(entry, web::put().to(put));
    config.route(entry, web::get().to(call(|_, _, _, _| ())));
    config.route(&format!("{entry}/withdraw"), web::post().to(call(Ledger::withdraw)));
}

async fn put(
    sim: Data<Sim>,
    path: Address,
    request: HttpRequest,
    Json(asked): Json<EntryRequest>,
) -> HttpResponse {
    act(sim, path, request, |ledger, _, supplier, id| ledger.join(supplier, id, Some(asked))).await
}

async fn act(
    sim: Data<Sim>,
    path: Address,
    request: HttpRequest,
    action: impl FnOnce(&mut Ledger, &mut World, &str, &str),
) -> HttpResponse {
    let (name, id) = &*path;
    serve(&sim, name, &request, |ledger, world| {
        ledger.entries.get_mut(id).into_iter().for_each(Entry::lapse);
        action(ledger, world, name, id);
        let entry = ledger.entries.get_mut(id)?;
        entry.calls += 1;
        Some(entry.shown())
    })
    .await
}

impl Entry {
    pub(super) fn shown(&self) -> EntryReply {
        let is_pending = self.reply.state.is_open() && clock::now() < self.pending_until;
        if is_pending { EntryReply::bare(EntryState::Pending) } else { self.reply.clone() }
    }

    pub(super) fn lapse(&mut self) {
        let until = self.request.as_ref().map(|request| request.until);
        if self.reply.state.is_open() && until <= Some(clock::now()) {
            self.reply = EntryReply::bare(EntryState::Expired);
            self.changed_ms = clock::now().0;
        }
    }

    fn close(&mut self, reply: EntryReply, step: u64) {
        self.reply = reply;
        self.closed = Some(step);
        self.changed_ms = clock::now().0;
    }
}

impl Ledger {
    pub fn count_entries(&self) -> Value {
        let queued = self.entries.values().filter(|entry| entry.reply.state.is_open()).count();
        json!({"queued": queued, "calls": self.entries.values().map(|one| one.calls).sum::<u64>()})
    }

    fn join(&mut self, supplier: &str, id: &str, request: Option<EntryRequest>) {
        if self.entries.contains_key(id) {
            return;
        }
        let (faults, now) = (self.faults(supplier), clock::now());
        let reply = match faults.refuse_entries.filter(|_| request.is_some()) {
            None => EntryReply::bare(EntryState::Queued),
            reason => EntryReply {
                reason,
                remark: faults.remark(),
                ..EntryReply::bare(EntryState::Refused)
            },
        };
        for choice in request.iter().flat_map(|request| &request.choices) {
            self.queues.entry(choice.key).or_default().push(id.into());
        }
        let opened = self.step();
        let entry = Entry {
            supplier: supplier.into(),
            request,
            closed: (!reply.state.is_open()).then_some(opened),
            reply,
            opened,
            changed_ms: now.0,
            calls: 0,
            pending_until: now + Duration::from_millis(faults.pending_ms),
        };
        self.entries.insert(id.into(), entry);
    }

    fn withdraw(&mut self, world: &mut World, supplier: &str, id: &str) {
        self.join(supplier, id, None);
        let choices = self.entries[id].request.iter().flat_map(|request| &request.choices);
        if let Some(last) = choices.last().filter(|_| self.faults(supplier).fill_on_withdraw) {
            self.fill(world, id, last.key);
        }
        let step = self.step();
        if let Some(entry) = self.entries.get_mut(id).filter(|entry| entry.reply.state.is_open()) {
            entry.close(EntryReply::bare(EntryState::Withdrawn), step);
        }
    }

    /// Gives returned seats to the entries that wait for them, oldest first and all or nothing.
    /// Returns how many are left for the public.
    pub fn serve_waitlist(
        &mut self,
        world: &mut World,
        offer: OfferKey,
        mut seats: usize,
        token: &str,
    ) -> usize {
        let Some(mut queue) = self.queues.remove(&offer) else { return seats };
        for id in &queue {
            let Some(request) = &self.entries[id].request else { continue };
            let (party, url) = (request.passengers.len(), request.callback_url.clone());
            if party <= seats && self.fill(world, id, offer) {
                seats -= party;
                url.map(|url| actix::spawn(call_back(url, token.into(), id.clone(), 0)));
            }
            if seats == 0 {
                break;
            }
        }
        queue.retain(|id| self.entries[id].reply.state.is_open());
        self.queues.insert(offer, queue);
        seats
    }

    /// Returns whether the entry was open, and takes this offer at its fare.
    fn fill(&mut self, world: &mut World, id: &str, offer: OfferKey) -> bool {
        let (step, faults) = (self.step(), self.faults(&self.entries[id].supplier));
        let Some(entry) = self.entries.get_mut(id) else { return false };
        entry.lapse();
        let Some(request) = entry.request.as_ref().filter(|_| entry.reply.state.is_open()) else {
            return false;
        };
        let fare = world.fare(offer).unwrap_or(NOMINAL_FARE);
        if request.max_fare_fen.is_some_and(|cap| fare > cap) {
            return false;
        }
        // The waitlist takes no wishes.
        let anywhere = |one: &Passenger| Passenger { berth: None, ..one.clone() };
        let passengers: Vec<Passenger> = request.passengers.iter().map(anywhere).collect();
        let mut seats = holds::seats(offer.class, &passengers, fare, &faults);
        let reply = EntryReply {
            choice: request.choices.iter().position(|choice| choice.key == offer),
            ticket_number: Some(holds::number_tickets(entry.opened, &mut seats)),
            total_fen: seats.iter().map(|seat| seat.fare_fen).sum(),
            seats: Some(seats),
            ..EntryReply::bare(EntryState::Ticketed)
        };
        entry.close(reply, step);
        true
    }
}

//! The suppliers, who keep to the supplier protocol. Their ledger is the truth about tickets.

use std::{collections::BTreeMap, sync::Arc};

use crate::{
    domain::{
        booking::suppliers::{CallFailure, CallResult, SupplierCall},
        calendar::Time,
        order::{Call, HoldId, HoldState, Order, Reason, Reply, Seat, want::OrderId},
        railway::seats::{Fen, OfferKey},
        storage::Record,
    },
    faults::Mishap,
    load::{FARE, START},
    models::timetable,
    network::{Failed, Service},
    world::World,
};

/// Longer than any history, so that a hold which is forgotten stays open and is found.
const HOLD_LIFE_MS: i64 = 3_600_000;

#[derive(Default)]
pub struct SupplierLedger(BTreeMap<HoldId, Entry>);

struct Entry {
    /// `None` if the first call was a release.
    asked: Option<Asked>,
    reply: Reply,
    pending_until: i64,
    lapses_at: i64,
}

/// What a request said.
pub struct Asked {
    pub record: Arc<Record>,
    /// Its place in the settings.
    pub supplier: usize,
    pub offer: OfferKey,
    /// Places in the order's list.
    pub passengers: Vec<u8>,
    pub was_granted: bool,
}

impl Entry {
    fn shown(&self, now: i64) -> Reply {
        if now < self.pending_until { Reply::bare(HoldState::Pending) } else { self.reply.clone() }
    }
}

impl SupplierLedger {
    pub fn get(&self, id: &HoldId) -> Option<(&Asked, &Reply)> {
        let entry = self.0.get(id)?;
        Some((entry.asked.as_ref()?, &entry.reply))
    }

    /// A ticket from the waitlist is kept here too, under its entry's id.
    pub fn add_ticket(&mut self, id: HoldId, asked: Asked, reply: Reply) {
        self.0.insert(id, Entry { asked: Some(asked), reply, pending_until: 0, lapses_at: 0 });
    }

    /// Each as its supplier would say that it stands.
    pub fn all(&self, now: i64) -> impl Iterator<Item = (&HoldId, &Asked, Reply)> {
        self.0
            .iter()
            .filter_map(move |(id, entry)| Some((id, entry.asked.as_ref()?, entry.shown(now))))
    }

    pub fn shown(&self, id: &HoldId, now: i64) -> Option<Reply> {
        Some(self.0.get(id)?.shown(now))
    }

    /// Those that hold seats, or have become tickets.
    pub fn live_holds(&self) -> Vec<(HoldId, OrderId, HoldState)> {
        let live = self.0.iter().filter(|(_, entry)| !entry.reply.state.is_closed());
        let describe = |(id, entry): (&HoldId, &Entry)| {
            Some((id.clone(), entry.asked.as_ref()?.record.order.id, entry.reply.state))
        };
        live.filter_map(describe).collect()
    }
}

impl World {
    pub fn call_supplier(
        &mut self,
        node: usize,
        call: SupplierCall,
        record: Option<Arc<Record>>,
        done: impl FnOnce(&mut Self, CallResult) + 'static,
    ) {
        let serve = move |world: &mut Self| {
            let reply = world.serve(&call, record);
            if let Some(Reply { state, reason, .. }) = &reply {
                let name = world.nodes[node].name;
                let reason = reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
                let SupplierCall { call, hold, .. } = call;
                world.tell(format_args!("{name} calls {call:?} on hold {hold}: {state}{reason}"));
            }
            reply
        };
        self.ask_supplier(node, serve, done);
    }

    pub fn ask_supplier<T: 'static>(
        &mut self,
        node: usize,
        serve: impl FnOnce(&mut Self) -> T + 'static,
        done: impl FnOnce(&mut Self, Result<T, CallFailure>) + 'static,
    ) {
        self.call(node, Service::Supplier, serve, |world, result| {
            let failure = |why: Failed| CallFailure {
                cause: why.to_string(),
                is_unreachable: why.is_unreachable,
            };
            done(world, result.map_err(failure));
        });
    }

    fn serve(&mut self, call: &SupplierCall, record: Option<Arc<Record>>) -> Option<Reply> {
        let id = &call.hold;
        self.lapse_holds();
        match (call.call, record) {
            (Call::Put, Some(record)) if !self.suppliers.0.contains_key(id) => {
                self.open(id, call.supplier, record)
            }
            (Call::Confirm, _) => self.confirm(id),
            (Call::Release, _) => self.release_at_supplier(id),
            _ => {}
        }
        self.suppliers.shown(id, self.now)
    }

    fn open(&mut self, id: &HoldId, supplier: usize, record: Arc<Record>) {
        let Some(hold) = record.order.open_hold(id) else { return };
        let offer = hold.offer.key;
        let passengers = hold.passengers(&record.order.spec);
        let party = passengers.len() as u8;
        let cap = hold.max_fare(&record.order.spec);
        let mut asked =
            Asked { record: record.clone(), supplier, offer, passengers, was_granted: false };
        self.check_new_hold(id, &asked);
        let is_short = self.befalls(Mishap::HoldLapses);
        self.progress.had_a_short_hold.extend(is_short.then_some(record.order.id));
        let lapses_at = self.now + if is_short { 1500 } else { HOLD_LIFE_MS };
        let reply = match self.refusal(&record.order, &offer, party) {
            Some(reason) => Reply { reason: Some(reason), ..Reply::bare(HoldState::Refused) },
            None => {
                *self.seats_of(&offer) -= u32::from(party);
                asked.was_granted = true;
                let expires_at = Some(Time(START.0 + lapses_at));
                let seats = self.seats_for(&offer, party, cap);
                Reply {
                    total_fen: seats.iter().map(|seat| seat.fare_fen).sum(),
                    seats: Some(seats),
                    expires_at,
                    ..Reply::bare(HoldState::Held)
                }
            }
        };
        let pending_for =
            if self.befalls(Mishap::HoldPending) { self.dice.within(1..=6000) } else { 0 };
        let entry =
            Entry { asked: Some(asked), reply, pending_until: self.now + pending_for, lapses_at };
        self.suppliers.0.insert(id.clone(), entry);
    }

    fn refusal(&mut self, order: &Order, offer: &OfferKey, party: u8) -> Option<Reason> {
        let is_sold_out = *self.seats_of(offer) < u32::from(party);
        match () {
            () if self.befalls(Mishap::SupplierBusy) => Some(Reason::Busy),
            () if self.befalls(Mishap::AccountRefused) => Some(Reason::Account),
            () if is_sold_out || self.befalls(Mishap::PhantomSeats) => Some(Reason::SoldOut),
            // An order is refused one train at most, so that it can still be served.
            () if !self.progress.may_fail.contains(&order.id)
                && self.befalls(Mishap::HoldRefused) =>
            {
                self.progress.may_fail.insert(order.id);
                Some(self.dice.pick(&[
                    Reason::Unknown,
                    Reason::TrainUnavailable,
                    Reason::Passenger,
                ]))
            }
            () => None,
        }
    }

    fn seats_for(&mut self, offer: &OfferKey, party: u8, cap: Option<Fen>) -> Vec<Seat> {
        let mut seats = vec![seat_on(offer); party.into()];
        if self.befalls(Mishap::WrongPlace) {
            let place = self.dice.below(seats.len());
            seats[place].seat = self.dice.pick(&[None, Some("1B".into())]);
        }
        if self.befalls(Mishap::HoldUnsuitable) {
            match self.dice.below(3) {
                0 => seats[0].class = "standing".into(),
                1 => seats[0].fare_fen = Some(Fen(cap.unwrap_or(FARE).0 + 1)),
                _ => seats.truncate(seats.len() - 1),
            }
        }
        seats
    }

    fn confirm(&mut self, id: &HoldId) {
        let held = self.suppliers.get(id).filter(|(_, reply)| reply.state == HoldState::Held);
        let Some(order) = held.map(|(asked, _)| asked.record.order.id) else { return };
        self.check_confirmation(id);
        if self.befalls(Mishap::LostAtConfirm) {
            self.progress.had_a_short_hold.insert(order);
            self.close(id, HoldState::Expired);
        } else if let Some(entry) = self.suppliers.0.get_mut(id) {
            entry.reply.state = HoldState::Ticketed;
            self.check_ticket(id);
        }
    }

    /// An unknown id is recorded as released, so that a late request holds nothing.
    pub fn release_at_supplier(&mut self, id: &HoldId) {
        let reply = Reply::bare(HoldState::Released);
        let unknown = Entry { asked: None, reply, pending_until: 0, lapses_at: 0 };
        self.suppliers.0.entry(id.clone()).or_insert(unknown).pending_until = 0;
        self.close(id, HoldState::Released);
    }

    pub fn lapse_holds(&mut self) {
        let has_lapsed =
            |entry: &Entry| entry.reply.state == HoldState::Held && entry.lapses_at <= self.now;
        let lapsed = self.suppliers.0.iter().filter(|(_, entry)| has_lapsed(entry));
        for id in lapsed.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            self.close(&id, HoldState::Expired);
        }
    }

    fn close(&mut self, id: &HoldId, state: HoldState) {
        let Some(entry) = self.suppliers.0.get_mut(id) else { return };
        if let Some(Asked { offer, passengers, .. }) = &entry.asked
            && entry.reply.state == HoldState::Held
        {
            entry.reply = Reply::bare(state);
            let (offer, party) = (*offer, passengers.len() as u32);
            *self.seats_of(&offer) += party;
        }
    }
}

pub fn seat_on(offer: &OfferKey) -> Seat {
    Seat {
        class: offer.class.to_string(),
        seat: Some("1A".into()),
        fare_fen: Some(timetable::fare(offer.stations())),
        ..Seat::default()
    }
}

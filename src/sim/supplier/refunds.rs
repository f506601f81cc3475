//! Refunds, at the railway's fees.

use std::time::Duration;

use actix_web::{
    HttpRequest, HttpResponse,
    web::{self, Data, Json, ServiceConfig},
};
use serde::Serialize;

use super::{Address, Ledger, serve};
use crate::{
    adapters::{clock, supplier::RefundBody},
    domain::{
        calendar::Time,
        order::{EntryState, Estimate, HoldState, Passenger, RefundReply, RefundState, Seat},
    },
    sim::Sim,
};

#[derive(Serialize)]
pub struct Refund {
    pub(super) supplier: String,
    pub(super) request: RefundBody,
    #[serde(flatten)]
    reply: RefundReply,
    pub(super) opened: u64,
    /// When it leaves `pending`.
    pub(super) changed_ms: i64,
}

/// Who is on a ticket, their seats, and when it leaves.
type Ticket<'a> = (&'a [Passenger], &'a [Seat], Time);

pub fn routes(config: &mut ServiceConfig) {
    config.route("/{supplier:supplier[^/]*}/refunds/{id}", web::put().to(put));
}

async fn put(
    sim: Data<Sim>,
    path: Address,
    request: HttpRequest,
    Json(asked): Json<RefundBody>,
) -> HttpResponse {
    let (name, id) = &*path;
    serve(&sim, name, &request, |ledger, _| {
        if !ledger.refunds.contains_key(id) {
            let refund = ledger.refund(name, asked);
            ledger.refunds.insert(id.clone(), refund);
        }
        ledger.refunds.get(id).map(Refund::shown)
    })
    .await
}

impl Refund {
    pub(super) fn shown(&self) -> RefundReply {
        let is_pending = clock::now().0 < self.changed_ms;
        if is_pending { RefundReply::bare(RefundState::Pending) } else { self.reply.clone() }
    }
}

impl Ledger {
    fn refund(&mut self, supplier: &str, request: RefundBody) -> Refund {
        let faults = self.faults(supplier);
        let sums = faults.refuse_refunds.map_or_else(|| self.price(&request), Err);
        let reply = match sums {
            Ok(Estimate { refund_fen, fee_fen }) => RefundReply {
                refund_fen: Some(refund_fen),
                fee_fen: Some(fee_fen),
                ..RefundReply::bare(RefundState::Refunded)
            },
            Err(why) => {
                RefundReply { reason: Some(why), ..RefundReply::bare(RefundState::Refused) }
            }
        };
        let changed_ms = (clock::now() + Duration::from_millis(faults.pending_ms)).0;
        Refund { supplier: supplier.into(), request, reply, opened: self.step(), changed_ms }
    }

    fn price(&self, request: &RefundBody) -> Result<Estimate, String> {
        let (passengers, seats, departs) =
            self.ticket(&request.hold_id.0).ok_or("no such ticket")?;
        let earlier = self.refunds.values().filter(|other| {
            other.request.hold_id == request.hold_id && other.reply.state == RefundState::Refunded
        });
        let is_same =
            |a: &Passenger, b: &Passenger| (&a.name, &a.id_number) == (&b.name, &b.id_number);
        let mut sum = Estimate::default();
        for passenger in &request.passengers {
            let mut refunded = earlier.clone().flat_map(|other| &other.request.passengers);
            if refunded.any(|other| is_same(other, passenger)) {
                return Err("already refunded".into());
            }
            let place = passengers.iter().position(|one| is_same(one, passenger));
            let seat = place.and_then(|place| seats.get(place)).ok_or("no such passenger")?;
            let one = Estimate::of(seat.fare_fen.unwrap_or_default(), departs, clock::now());
            sum.refund_fen += one.refund_fen;
            sum.fee_fen += one.fee_fen;
        }
        Ok(sum)
    }

    fn ticket(&self, id: &str) -> Option<Ticket<'_>> {
        if let Some(hold) = self.holds.get(id).filter(|one| one.reply.state == HoldState::Ticketed)
        {
            let request = hold.request.as_ref()?;
            let departs = request.offer.date.at(request.depart.0);
            return Some((&request.passengers, hold.reply.seats.as_ref()?, departs));
        }
        let entry = self.entries.get(id).filter(|one| one.reply.state == EntryState::Ticketed)?;
        let request = entry.request.as_ref()?;
        let choice = request.choices.get(entry.reply.choice?)?;
        Some((
            &request.passengers,
            entry.reply.seats.as_ref()?,
            choice.key.date.at(choice.depart.0),
        ))
    }
}

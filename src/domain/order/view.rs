//! An order as the API and webhooks show it.

use serde::Serialize;
use utoipa::ToSchema;

use super::{HoldId, Order, Passenger, Seat, Stage, State, spec::Asked, want::OrderId};
use crate::domain::{
    calendar::{Clock, Time},
    railway::seats::{Fen, Offer, OfferKey},
};

#[derive(Serialize, ToSchema)]
#[schema(as = Order)]
pub struct OrderView {
    pub id: OrderId,
    pub version: i32,
    pub state: State,
    #[serde(flatten)]
    pub asked: Asked,
    /// With id numbers masked.
    pub passengers: Vec<Passenger>,
    pub warnings: Vec<String>,
    /// From `held` on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ticket: Option<Ticket>,
    pub created_at: Time,
    /// Shown to the admin only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distributor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Ticket {
    #[serde(flatten)]
    pub offer: OfferKey,
    pub depart: Clock,
    pub total_fen: Option<Fen>,
    pub seats: Vec<Seat>,
    pub supplier: String,
    pub hold_id: HoldId,
    pub expires_at: Option<Time>,
    pub ticket_number: Option<String>,
}

/// Seats that a `notify` order has found.
#[derive(Serialize, ToSchema)]
pub struct OfferView {
    #[serde(flatten)]
    pub offer: OfferKey,
    pub depart: Clock,
    pub arrives_at: Time,
    /// 21 stands for 21 or more.
    pub count: u8,
    pub fare_fen: Option<Fen>,
}

impl From<&Offer> for OfferView {
    fn from(offer: &Offer) -> Self {
        let Offer { key, depart, arrives, count, fare, .. } = *offer;
        Self { offer: key, depart, arrives_at: arrives, count, fare_fen: fare }
    }
}

impl OrderView {
    pub fn new(order: Order, passengers: Vec<Passenger>, created_at: Time) -> Self {
        let shown = |stage: Stage| stage != Stage::Unsuitable || order.state == State::Ticketed;
        let ticket = order.progress.hold.filter(|hold| shown(hold.stage)).and_then(|hold| {
            let reply = hold.reply?;
            Some(Ticket {
                offer: hold.offer.key,
                depart: hold.offer.depart,
                total_fen: reply.total_fen,
                seats: reply.seats.unwrap_or_default(),
                supplier: hold.supplier,
                hold_id: hold.id,
                expires_at: reply.expires_at,
                ticket_number: reply.ticket_number,
            })
        });
        Self {
            id: order.id,
            version: order.version,
            state: order.state,
            asked: order.spec.asked,
            passengers: passengers.into_iter().map(Passenger::masked).collect(),
            warnings: order.spec.warnings,
            ticket,
            created_at,
            distributor: None,
        }
    }
}

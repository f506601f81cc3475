//! The lines of statements, and their totals. They are stored apart from orders, and outlive them.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    calendar::{Clock, Time},
    order::{Hold, HoldId, Order, Refund, RefundState, Seat, State, want::OrderId},
    railway::seats::{Fen, OfferKey},
};

/// A ticket, or a refund. Stored as JSON. It says nothing of who travels.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Sale {
    /// The hold's, the waitlist entry's or the refund's.
    pub id: HoldId,
    pub kind: SaleKind,
    /// When seatwatch learned of it.
    pub at: Time,
    pub order_id: OrderId,
    pub reference: String,
    pub supplier: String,
    /// The ticket's, on a refund too.
    pub hold_id: HoldId,
    pub ticket_number: Option<String>,
    #[serde(flatten)]
    pub offer: OfferKey,
    pub depart: Clock,
    #[schema(value_type = u32)]
    pub passengers: u8,
    pub seats: Vec<Seat>,
    /// What a ticket cost, or a refund gave back.
    pub amount_fen: Fen,
    /// What was kept of a refund.
    pub fee_fen: Fen,
    /// Nobody stated the amount. A ticket's is then by the fare that was seen, and a refund's is 0.
    pub estimated: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SaleKind {
    Ticket,
    Refund,
}

impl Sale {
    /// `undated` is taken as the time of a ticket that format 1 recorded.
    pub fn all_of(order: &Order, undated: Time) -> Vec<Self> {
        let refunded =
            order.progress.refunds.iter().filter(|one| one.state == RefundState::Refunded);
        let refunds = refunded.filter_map(|refund| Self::refund(order, refund));
        order.tickets().map(|hold| Self::ticket(order, hold, undated)).chain(refunds).collect()
    }

    fn ticket(order: &Order, hold: &Hold, undated: Time) -> Self {
        let reply = hold.reply.as_ref();
        Self {
            id: hold.id.clone(),
            kind: SaleKind::Ticket,
            at: hold.issued_at.unwrap_or(undated),
            order_id: order.id,
            reference: order.spec.asked.reference.clone(),
            supplier: hold.supplier.clone(),
            hold_id: hold.id.clone(),
            ticket_number: reply.and_then(|reply| reply.ticket_number.clone()),
            offer: hold.offer.key,
            depart: hold.offer.depart,
            passengers: hold.passengers(&order.spec).len() as u8,
            seats: reply.and_then(|reply| reply.seats.clone()).unwrap_or_default(),
            amount_fen: hold.cost(&order.spec).unwrap_or_default(),
            fee_fen: Fen(0),
            estimated: hold.stated_cost(&order.spec).is_none(),
        }
    }

    fn refund(order: &Order, refund: &Refund) -> Option<Self> {
        let hold = order.ticket(&refund.hold_id)?;
        let ticket = Self::ticket(order, hold, refund.at);
        let seated = hold.passengers(&order.spec).into_iter().zip(ticket.seats.clone());
        let seats = seated.filter(|(place, _)| refund.passengers.contains(place));
        Some(Self {
            id: refund.id.clone(),
            kind: SaleKind::Refund,
            at: refund.at,
            passengers: refund.passengers.len() as u8,
            seats: seats.map(|(_, seat)| seat).collect_vec(),
            amount_fen: refund.refund_fen.unwrap_or_default(),
            fee_fen: refund.fee_fen.unwrap_or_default(),
            estimated: refund.refund_fen.is_none(),
            ..ticket
        })
    }

    /// What it takes of a spending limit.
    pub fn spent(&self) -> Fen {
        if self.kind == SaleKind::Ticket { self.amount_fen } else { Fen(0) }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, ToSchema)]
#[schema(as = SalesTotals)]
pub struct Totals {
    pub tickets: u64,
    pub seats: u64,
    pub sales_fen: i64,
    pub refunds: u64,
    pub refunded_seats: u64,
    pub refund_fen: i64,
    /// What the railway and suppliers kept of refunded tickets. It is part of `net_fen`.
    pub fee_fen: i64,
    /// `sales_fen` less `refund_fen`.
    pub net_fen: i64,
}

impl Totals {
    pub fn add(&mut self, sale: &Sale) {
        let (amount, seats) = (i64::from(sale.amount_fen.0), u64::from(sale.passengers));
        match sale.kind {
            SaleKind::Ticket => {
                self.tickets += 1;
                self.seats += seats;
                self.sales_fen += amount;
            }
            SaleKind::Refund => {
                self.refunds += 1;
                self.refunded_seats += seats;
                self.refund_fen += amount;
                self.fee_fen += i64::from(sale.fee_fen.0);
            }
        }
        self.net_fen = self.sales_fen - self.refund_fen;
    }
}

/// What has become of the orders that were placed in some days. `notify` orders are not counted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, ToSchema)]
pub struct OrderCounts {
    pub placed: i64,
    pub live: i64,
    pub ticketed: i64,
    pub partial: i64,
    /// Expired or failed.
    pub lost: i64,
    pub cancelled: i64,
    /// `ticketed`, out of those that ended ticketed, partial or lost.
    pub win_rate: Option<f64>,
    /// From placing to the last ticket.
    pub mean_ms_to_ticket: Option<i64>,
    #[serde(skip)]
    ms_to_tickets: i64,
}

/// Some orders of one distributor, in one state.
#[derive(Debug, Clone, Copy)]
pub struct OrderGroup {
    pub distributor: i32,
    pub state: State,
    pub orders: i64,
    /// The sum of how long each took to end, if they have.
    pub lived_ms: i64,
}

impl OrderCounts {
    pub fn add(&mut self, OrderGroup { state, orders, lived_ms, .. }: OrderGroup) {
        self.placed += orders;
        match state {
            State::Ticketed => {
                self.ticketed += orders;
                self.ms_to_tickets += lived_ms;
            }
            State::Partial => self.partial += orders,
            State::Expired | State::Failed => self.lost += orders,
            State::Cancelled => self.cancelled += orders,
            _ => self.live += orders,
        }
        self.win_rate = share(self.ticketed, self.ticketed + self.partial + self.lost);
        self.mean_ms_to_ticket = self.ms_to_tickets.checked_div(self.ticketed);
    }
}

/// To four places. `None` of nothing.
pub fn share(part: i64, whole: i64) -> Option<f64> {
    (whole > 0).then(|| (part as f64 / whole as f64 * 10_000.0).round() / 10_000.0)
}

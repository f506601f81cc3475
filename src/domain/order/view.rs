//! An order as the API and webhooks show it.

use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    Entry, EntryState, Hold, HoldId, Order, Passenger, Refund, Seat, Spec, Stage, State,
    SupplierRefusal, spec::Asked, want::OrderId,
};
use crate::domain::{
    calendar::{Clock, Time},
    message::Message,
    railway::{
        route::Telecode,
        seats::{Fen, Offer, OfferKey, TrainNumber},
        suspension::SuspendedTrain,
    },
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
    /// One for each warning.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warning_messages: Vec<Message>,
    /// Given with its last amendment or its cancel.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Those that it names or has a ticket for, and that were seen suspended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suspended_trains: Vec<SuspendedTrain>,
    /// From `held` on: the first of `tickets`, or their sum where all are on one offer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ticket: Option<Ticket>,
    /// Each part that is held or issued, in travel order.
    pub tickets: Vec<TicketPart>,
    /// Its latest entry in the railway's waitlist.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waitlisted: Option<Waitlisted>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refunds: Vec<Refund>,
    /// A supplier's latest, until a ticket is issued.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<SupplierRefusal>,
    pub created_at: Time,
    /// Shown to operators only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distributor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Waitlisted {
    id: HoldId,
    state: EntryState,
    supplier: String,
    /// Best first.
    choices: Vec<Choice>,
    until: Time,
    /// It is open, and is being withdrawn.
    leaving: bool,
}

#[derive(Serialize, ToSchema)]
#[schema(as = WaitlistedChoice)]
struct Choice {
    #[serde(flatten)]
    offer: OfferKey,
    depart: Clock,
    fare_fen: Option<Fen>,
}

impl From<Entry> for Waitlisted {
    fn from(Entry { id, state, supplier, choices, until, is_leaving, .. }: Entry) -> Self {
        let choice = |one: Offer| Choice { offer: one.key, depart: one.depart, fare_fen: one.fare };
        let choices = choices.into_iter().map(choice).collect();
        Self { id, state, supplier, choices, until, leaving: is_leaving && state.is_open() }
    }
}

#[derive(Clone, Serialize, ToSchema)]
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

#[derive(Serialize, ToSchema)]
pub struct TicketPart {
    #[serde(flatten)]
    ticket: Ticket,
    /// False while it is only held.
    issued: bool,
    /// When seatwatch learned of the ticket. Null for one of an older release.
    issued_at: Option<Time>,
    /// Indexes into the order's list, in the order of `seats`.
    #[schema(value_type = Vec<u32>)]
    passengers: Vec<u8>,
    /// The train's number where they get on. Some trains change theirs on the way.
    board_train: TrainNumber,
    /// Where and when they really get on and off. A longer ride's ticket names other stations.
    board: Telecode,
    alight: Telecode,
    board_at: Time,
    /// Null for a ticket that was adopted with no timetable at hand.
    alight_at: Option<Time>,
    /// What a longer ride adds, for the whole part.
    extra_fen: Fen,
}

impl OrderView {
    pub fn new(order: Order, created_at: Time) -> Self {
        let Order { id, version, state, spec, progress, .. } = order;
        let is_given_up = |hold: &Hold| (Stage::Unsuitable..=Stage::Failing).contains(&hold.stage);
        let holds = progress.earlier_tickets.iter().chain(&progress.holds);
        let shown = holds.filter(|hold| hold.is_issued() || !is_given_up(hold));
        let in_travel_order = shown.sorted_by_key(|hold| hold.part.section);
        let tickets: Vec<_> =
            in_travel_order.filter_map(|one| TicketPart::of(one, &spec)).collect();
        let behind = |text: &String| Message::behind(text, &spec.warning_messages);
        let mut asked = spec.asked;
        asked.split.get_or_insert_default();
        asked.places.get_or_insert_default();
        Self {
            id,
            version,
            state,
            asked,
            passengers: spec.passengers.iter().cloned().map(Passenger::masked).collect(),
            warning_messages: spec.warnings.iter().map(behind).collect(),
            warnings: spec.warnings,
            reason: progress.reason,
            suspended_trains: progress.suspended_trains,
            ticket: summary(tickets.iter().filter(|one| one.issued || state != State::Holding)),
            tickets,
            waitlisted: progress.entry.map(Waitlisted::from),
            refunds: progress.refunds,
            refusal: progress.refusal,
            created_at,
            distributor: None,
        }
    }
}

impl TicketPart {
    /// `None` until its supplier has answered.
    fn of(hold: &Hold, spec: &Spec) -> Option<Self> {
        let reply = hold.reply.clone()?;
        let passengers = hold.passengers(spec);
        let for_all = |fare: Fen| fare.0.saturating_mul(passengers.len() as u32);
        let paid = reply.total_fen.map(|total| total.0).or(hold.highest_fare(spec).map(for_all));
        let extra = hold.part.longer.as_ref().zip(paid);
        let extra = extra.map(|(longer, paid)| paid.saturating_sub(for_all(longer.base_fare)));
        let trip = hold.trip();
        Some(Self {
            ticket: Ticket {
                offer: hold.offer.key,
                depart: hold.offer.depart,
                total_fen: reply.total_fen,
                seats: reply.seats.unwrap_or_default(),
                supplier: hold.supplier.clone(),
                hold_id: hold.id.clone(),
                expires_at: reply.expires_at,
                ticket_number: reply.ticket_number,
            },
            issued: hold.is_issued(),
            issued_at: hold.issued_at,
            board_train: trip.train,
            board: trip.stations.from,
            alight: trip.stations.to,
            board_at: trip.departs(),
            alight_at: Some(trip.arrives).filter(|arrives| *arrives > trip.departs()),
            extra_fen: Fen(extra.unwrap_or(0)),
            passengers,
        })
    }
}

/// A sum has the first part's supplier, hold id and ticket number.
fn summary<'a>(parts: impl Iterator<Item = &'a TicketPart> + Clone) -> Option<Ticket> {
    let first = parts.clone().next()?.ticket.clone();
    let tickets = parts.clone().map(|part| &part.ticket);
    if tickets.clone().count() == 1 || tickets.clone().any(|one| one.offer != first.offer) {
        return Some(first);
    }
    let seats = parts.flat_map(|part| part.passengers.iter().zip(&part.ticket.seats));
    let totals: Option<Vec<Fen>> = tickets.clone().map(|one| one.total_fen).collect();
    Some(Ticket {
        total_fen: totals.map(|all| all.into_iter().sum()),
        seats: seats.sorted_by_key(|(place, _)| *place).map(|(_, seat)| seat.clone()).collect(),
        expires_at: tickets.filter_map(|one| one.expires_at).min(),
        ..first
    })
}

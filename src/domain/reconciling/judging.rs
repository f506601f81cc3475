//! What to do about one item of a supplier's listing, given what the database said after it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::{
    adoption,
    listing::{Listed, SentOffer, What},
};
use crate::domain::{
    message::{Arg, Message, msg},
    order::{
        Context, EntryReply, EntryState, Event, Hold, HoldId, HoldState, Mode, Order, Part, Refund,
        RefundReply, RefundState, Refusal, Reply, masked_number, want::OrderId,
    },
    polling::observation::LastPolls,
    railway::seats::Fen,
    storage::Record,
};

/// What the database knows of one page.
#[derive(Debug, Default)]
pub struct Known {
    /// Those that are named, or own a ticket that is. Damaged and purged ones are missing.
    pub orders: BTreeMap<OrderId, Arc<Record>>,
    /// The ids that have a line in statements, each with its order.
    pub sold: BTreeMap<HoldId, OrderId>,
    /// The ids that something is working on: open, abandoned, or settled by hand.
    pub followed: BTreeSet<HoldId>,
}

#[derive(Debug)]
pub(super) enum Verdict {
    InOrder,
    /// `adopts` unless it only closes what the order knows of.
    Record {
        order: OrderId,
        event: Box<Event>,
        adopts: bool,
    },
    /// It is open, and the database does not know it.
    Close,
    Unexplained(Message),
}

pub(super) struct Judge<'a> {
    pub supplier: &'a str,
    pub known: &'a Known,
    pub polls: &'a dyn LastPolls,
    pub context: &'a Context,
}

impl Known {
    pub(super) fn order_of(&self, item: &Listed) -> Option<OrderId> {
        self.sold.get(item.ticket_id()).copied().or(item.order)
    }
}

impl Judge<'_> {
    pub fn judge(&self, item: &Listed) -> Verdict {
        let record = self.known.order_of(item).and_then(|id| self.known.orders.get(&id));
        let order = record.map(|record| &record.order);
        match &item.what {
            What::Hold { offer, max_fare, reply } => {
                self.hold(item, order, offer.as_ref(), *max_fare, reply.clone())
            }
            What::Entry { choices, reply } => self.entry(item, order, choices, reply),
            What::Refund { ticket, reply } => self.refund(item, order, ticket, reply),
            What::Unreadable(cause) => Verdict::Unexplained(msg::listing_unreadable(cause)),
        }
    }

    fn is_accounted_for(&self, id: &HoldId) -> bool {
        self.known.followed.contains(id) || self.known.sold.contains_key(id)
    }

    fn hold(
        &self,
        item: &Listed,
        order: Option<&Order>,
        offer: Option<&SentOffer>,
        max_fare: Option<Fen>,
        reply: Reply,
    ) -> Verdict {
        if let Some((order, ticket)) = order.and_then(|one| Some((one, one.ticket(&item.id)?))) {
            return compare(ticket.cost(&order.spec), &reply);
        }
        let is_open_here = order.is_some_and(|order| order.open_hold(&item.id).is_some());
        match reply.state {
            state if state.is_closed() || is_open_here => Verdict::InOrder,
            _ if self.is_accounted_for(&item.id) => Verdict::InOrder,
            HoldState::Ticketed => {
                let ticket = describe(item, offer, &reply);
                self.adopt(item, order, offer, max_fare, reply)
                    .unwrap_or_else(|why| Verdict::Unexplained(msg::because(ticket, why)))
            }
            _ => Verdict::Close,
        }
    }

    fn adopt(
        &self,
        item: &Listed,
        order: Option<&Order>,
        sent: Option<&SentOffer>,
        max_fare: Option<Fen>,
        reply: Reply,
    ) -> Result<Verdict, Message> {
        let order = order.ok_or_else(msg::order_not_stored)?;
        if !order.state.is_live() || order.spec.asked.mode == Mode::Notify {
            let why =
                if order.has_tickets() { msg::its_order_has_a_ticket } else { msg::its_order_is };
            return Err(why(order.state));
        }
        let sent = sent.ok_or_else(msg::listing_names_no_train)?;
        let (offer, part) =
            adoption::offer_and_part(order, sent, &item.passengers, self.polls, self.context)?;
        let hold = Hold::asking(item.id.clone(), self.supplier.into(), offer, self.context.now);
        let max_fare = max_fare.filter(|cap| Some(*cap) != order.spec.asked.max_fare_fen);
        let hold = Hold { part: Part { max_fare, ..part }, ..hold };
        let event = Event::LateTicket { hold: hold.into(), reply };
        // Tried first, so that run after run does not add to the order's history.
        let mut trial = order.clone();
        trial.apply(event.clone(), self.context).map_err(Refusal::fault)?;
        if !trial.has_ticket_from(&item.id) {
            return Err(msg::clashes_with_tickets());
        }
        Ok(Verdict::Record { order: order.id, event: event.into(), adopts: true })
    }

    fn entry(
        &self,
        item: &Listed,
        order: Option<&Order>,
        choices: &[SentOffer],
        reply: &EntryReply,
    ) -> Verdict {
        let own = order.and_then(|order| Some((order, order.progress.entry.as_ref()?)));
        match own.filter(|(_, entry)| entry.id == item.id) {
            Some((_, entry)) if entry.state.is_open() && reply.state.is_open() => Verdict::InOrder,
            Some((order, entry)) if entry.state.is_open() => {
                let adopts = reply.state == EntryState::Ticketed;
                let event = Event::EntryAnswer {
                    entry: item.id.clone(),
                    reply: reply.clone(),
                    by_hand: None,
                };
                Verdict::Record { order: order.id, event: event.into(), adopts }
            }
            // An unwanted ticket, which has had its own alert.
            Some((order, entry))
                if entry.state == EntryState::Ticketed && !order.has_ticket_from(&item.id) =>
            {
                Verdict::InOrder
            }
            _ => {
                let as_hold = match reply.state {
                    EntryState::Ticketed => reply.clone().ticket(),
                    state if state.is_open() => Reply::bare(HoldState::Pending),
                    _ => Reply::bare(HoldState::Released),
                };
                let only = (choices.len() == 1).then_some(0);
                let choice = reply.choice.or(only).and_then(|place| choices.get(place));
                self.hold(item, order, choice, None, as_hold)
            }
        }
    }

    fn refund(
        &self,
        item: &Listed,
        order: Option<&Order>,
        ticket: &HoldId,
        reply: &RefundReply,
    ) -> Verdict {
        let unexplained =
            |why: Message| Verdict::Unexplained(msg::because(msg::listed_refund(ticket), why));
        if let Some((order, own)) = order.and_then(|one| Some((one, one.refund(&item.id)?))) {
            return match (own.state, reply.state) {
                (_, RefundState::Pending) => Verdict::InOrder,
                (RefundState::Pending, state) => Verdict::Record {
                    order: order.id,
                    event: Event::RefundAnswer { refund: item.id.clone(), reply: reply.clone() }
                        .into(),
                    adopts: state == RefundState::Refunded,
                },
                (RefundState::Refused, RefundState::Refused) => Verdict::InOrder,
                (ours, theirs) if ours != theirs => {
                    unexplained(msg::refund_states_differ(theirs, ours))
                }
                _ if own.refund_fen == reply.refund_fen => Verdict::InOrder,
                _ => unexplained(msg::refund_sums_differ()),
            };
        }
        if reply.state == RefundState::Refused || self.is_accounted_for(&item.id) {
            return Verdict::InOrder;
        }
        let Some(order) = order.filter(|order| order.has_ticket_from(ticket)) else {
            return unexplained(msg::no_order_has_the_ticket());
        };
        let is_recorded_as = |own: &Refund, places: &[u8]| {
            let is_same_sum = reply.refund_fen.is_none_or(|sum| own.refund_fen == Some(sum));
            own.by_hand && own.hold_id == *ticket && own.passengers == places && is_same_sum
        };
        match adoption::places(order, &item.passengers) {
            Err(why) => unexplained(why),
            Ok(places) if order.progress.refunds.iter().any(|own| is_recorded_as(own, &places)) => {
                Verdict::InOrder
            }
            Ok(places) => {
                let refund =
                    Refund::pending(item.id.clone(), ticket.clone(), places, self.context.now);
                let event = Event::RefundFound { refund: refund.into(), reply: reply.clone() };
                Verdict::Record { order: order.id, event: event.into(), adopts: true }
            }
        }
    }
}

/// Enough for an operator to tell whose ticket it is, when the database has lost its order.
fn describe(item: &Listed, offer: Option<&SentOffer>, reply: &Reply) -> Message {
    let facts = (offer.map(|offer| Arg::from(offer.key)).into_iter())
        .chain(reply.total_fen.map(Arg::from))
        .chain(item.passengers.iter().map(|one| masked_number(&one.id_number).into()));
    msg::listed_ticket(reply.number(), Arg::list(facts))
}

/// For a ticket that the order has, at the price `paid`. An open state is from before its issue.
fn compare(paid: Option<Fen>, listed: &Reply) -> Verdict {
    match listed.total_fen.filter(|_| listed.state == HoldState::Ticketed) {
        _ if listed.state.is_closed() => Verdict::Unexplained(msg::ticket_listed_as_closed()),
        Some(total) if Some(total) != paid => {
            Verdict::Unexplained(msg::fares_differ(total, paid.unwrap_or_default()))
        }
        _ => Verdict::InOrder,
    }
}

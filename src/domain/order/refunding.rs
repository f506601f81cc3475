//! Giving an order's tickets back. No passenger of a ticket is ever in two refunds that count.

use itertools::Itertools;

use super::{
    Abilities, Estimate, HistoryEntry, Hold, HoldId, Kind, Order, Refund, RefundReply, RefundState,
    Refusal, history::passengers_at, refusal::Outcome,
};
use crate::domain::{
    calendar::Time,
    message::{Arg, msg},
    plan::Section,
    railway::seats::Fen,
    text::Invalid,
};

/// Refused ones may be asked for again, and all stay on the order.
const MAX_REFUNDS: usize = 50;

#[derive(Debug, Clone)]
pub struct RefundRequest {
    /// The id of the first refund. Those of further tickets follow from it.
    pub id: HoldId,
    /// Places in the order's list. `None` is everybody who has a ticket.
    pub passengers: Option<Vec<u8>>,
    pub way: RefundWay,
}

#[derive(Debug, Clone)]
pub enum RefundWay {
    /// Ask each ticket's supplier, which must be one of these and make refunds.
    Ask(Vec<Abilities>),
    /// It has been made outside seatwatch. `ticket` is needed if the passengers have several.
    Record { ticket: Option<HoldId>, refund_fen: Fen, fee_fen: Option<Fen>, reason: String },
}

/// A ticket, and some of its passengers.
type Share<'a> = (&'a Hold, Vec<u8>);

impl Order {
    pub fn refund(&self, id: &HoldId) -> Option<&Refund> {
        self.progress.refunds.iter().find(|refund| refund.id == *id)
    }

    /// For the seats that no refund covers yet.
    pub fn estimate_refund(
        &self,
        passengers: Option<&[u8]>,
        now: Time,
    ) -> Result<Estimate, Refusal> {
        let mut sum = Estimate::default();
        for (ticket, places) in self.shares(passengers)? {
            let departs = ticket.offer.key.date.at(ticket.offer.depart.0);
            for fare in ticket.fares_of(&self.unrefunded(ticket, places), &self.spec) {
                let fare = fare.ok_or_else(|| Refusal::Ticket(msg::fare_unknown()))?;
                let one = Estimate::of(fare, departs, now);
                sum.refund_fen += one.refund_fen;
                sum.fee_fen += one.fee_fen;
            }
        }
        Ok(sum)
    }

    fn shares(&self, passengers: Option<&[u8]>) -> Result<Vec<Share<'_>>, Refusal> {
        let party = self.spec.party;
        if passengers.is_some_and(|listed| listed.is_empty() || listed.iter().any(|n| *n >= party))
        {
            let cause = msg::refund_passengers(party - 1);
            return Err(Invalid::new("passengers", cause).into());
        }
        if !self.has_tickets() {
            return Err(Refusal::Conflict(self.state, msg::nothing_to_refund()));
        }
        let share = |ticket| {
            let mut places = Hold::passengers(ticket, &self.spec);
            places.retain(|place| passengers.is_none_or(|listed| listed.contains(place)));
            (!places.is_empty()).then_some((ticket, places))
        };
        let shares: Vec<Share> = self.tickets().filter_map(share).collect();
        let has_none = |place: &&u8| !shares.iter().any(|(_, places)| places.contains(place));
        match passengers.into_iter().flatten().find(has_none) {
            Some(place) => {
                let passenger = Arg::field(&format!("passengers[{place}]"));
                Err(Refusal::Ticket(msg::passenger_has_none(passenger)))
            }
            None => Ok(shares),
        }
    }

    fn unrefunded(&self, ticket: &Hold, mut places: Vec<u8>) -> Vec<u8> {
        let refunds = &self.progress.refunds;
        places.retain(|place| !refunds.iter().any(|refund| refund.covers(&ticket.id, *place)));
        places
    }

    pub(super) fn request_refund(&mut self, request: RefundRequest, now: Time) -> Outcome {
        let RefundRequest { id, passengers, way } = request;
        match way {
            RefundWay::Ask(suppliers) => {
                self.ask_for_refunds(&id, passengers.as_deref(), &suppliers, now)
            }
            RefundWay::Record { ticket, refund_fen, fee_fen, reason } => {
                let reply = RefundReply {
                    state: RefundState::Refunded,
                    refund_fen: Some(refund_fen),
                    fee_fen,
                    reason: Some(reason),
                };
                self.record_refund(id, passengers.as_deref(), ticket, reply, now)
            }
        }
    }

    fn ask_for_refunds(
        &mut self,
        id: &HoldId,
        passengers: Option<&[u8]>,
        suppliers: &[Abilities],
        now: Time,
    ) -> Outcome {
        let shares = self.shares(passengers)?;
        let has_a_leg = shares.iter().any(|(ticket, _)| ticket.part.section != Section::Whole);
        if self.state.is_live() && (passengers.is_none() || has_a_leg) {
            return Err(Refusal::Conflict(self.state, msg::would_buy_on()));
        }
        let mut refunds = Vec::new();
        let mut entries = Vec::new();
        for (number, (ticket, places)) in (0..).zip(shares) {
            let places = self.unrefunded(ticket, places);
            let supplier = &ticket.supplier;
            if places.is_empty() {
                continue;
            }
            if !suppliers.iter().any(|one| one.name == *supplier && one.refunds) {
                return Err(Refusal::Ticket(msg::supplier_makes_no_refunds(supplier)));
            }
            let id = id.numbered(number);
            let detail = msg::asked_for_refund(supplier, passengers_at(&places), &id);
            entries.push(HistoryEntry::new(Kind::RefundAsked, detail));
            refunds.push(Refund::pending(id, ticket.id.clone(), places, now));
        }
        if !refunds.is_empty() && self.progress.refunds.len() >= MAX_REFUNDS {
            return Err(Refusal::Ticket(msg::too_many_refunds(MAX_REFUNDS)));
        }
        self.progress.refunds.extend(refunds);
        Ok(entries)
    }

    /// It settles a pending refund of the same passengers, if there is one.
    fn record_refund(
        &mut self,
        id: HoldId,
        passengers: Option<&[u8]>,
        named: Option<HoldId>,
        mut reply: RefundReply,
        now: Time,
    ) -> Outcome {
        let mut shares = self.shares(passengers)?;
        shares.retain(|(ticket, _)| named.as_ref().is_none_or(|id| ticket.id == *id));
        let Ok((ticket, places)) = shares.into_iter().exactly_one() else {
            return Err(Invalid::new("hold_id", msg::refund_needs_one_ticket()).into());
        };
        let paid: Option<Fen> = ticket.fares_of(&places, &self.spec).into_iter().sum();
        let refunded = reply.refund_fen.unwrap_or_default();
        if let Some(paid) = paid.filter(|paid| refunded + reply.fee_fen.unwrap_or_default() > *paid)
        {
            let cause = msg::refund_above_price(paid);
            return Err(Invalid::new("refund_fen", cause).into());
        }
        reply.fee_fen = reply.fee_fen.or(paid.map(|paid| Fen(paid.0 - refunded.0)));

        let overlaps = |one: &&Refund| places.iter().any(|place| one.covers(&ticket.id, *place));
        let id = match self.progress.refunds.iter().find(overlaps) {
            None => {
                self.progress.refunds.push(Refund::pending(
                    id.clone(),
                    ticket.id.clone(),
                    places,
                    now,
                ));
                id
            }
            Some(one) if one.passengers == places && one.state == RefundState::Pending => {
                one.id.clone()
            }
            Some(one)
                if (&one.passengers, one.refund_fen, one.fee_fen)
                    == (&places, reply.refund_fen, reply.fee_fen) =>
            {
                return Ok(Vec::new());
            }
            Some(one) => {
                let Refund { passengers, state, .. } = one;
                let why = msg::already_refunded(format!("{passengers:?}"), *state);
                return Err(Refusal::Ticket(why));
            }
        };
        self.progress
            .refunds
            .iter_mut()
            .filter(|one| one.id == id)
            .for_each(|one| one.by_hand = true);
        self.refund_answered(&id, reply, now)
    }

    pub(super) fn refund_answered(
        &mut self,
        id: &HoldId,
        reply: RefundReply,
        now: Time,
    ) -> Outcome {
        let reason = reply.reason.as_deref().map(|words| self.spec.quotable(words));
        let is_open = |one: &&mut Refund| one.id == *id && one.state == RefundState::Pending;
        let Some(refund) = self.progress.refunds.iter_mut().find(is_open) else {
            return Err(Refusal::Conflict(self.state, msg::refund_not_pending()));
        };
        refund.acknowledged = !refund.by_hand;
        let (who, ticket) = (passengers_at(&refund.passengers), &refund.hold_id);
        let with_words = |what| reason.iter().fold(what, msg::because);
        let entry = match reply.state {
            RefundState::Pending => return Ok(Vec::new()),
            RefundState::Refused => {
                HistoryEntry::new(Kind::RefundRefused, with_words(msg::refund_refused(who, ticket)))
            }
            RefundState::Refunded => {
                refund.refund_fen = reply.refund_fen;
                refund.fee_fen = reply.fee_fen;
                let sum = reply.refund_fen.map_or(msg::unknown_sum().into(), Arg::from);
                let detail = if refund.by_hand {
                    msg::refunded_by_hand(sum, who, ticket)
                } else {
                    msg::refunded(sum, who, ticket)
                };
                HistoryEntry::new(Kind::Refunded, with_words(detail))
            }
        };
        refund.state = reply.state;
        refund.reason = reason;
        refund.at = now;
        self.warn_if_too_much(id);
        Ok(vec![entry])
    }

    /// A supplier's sums are facts, so they are kept even when they cannot be right.
    fn warn_if_too_much(&mut self, id: &HoldId) -> Option<()> {
        let refund = self.refund(id)?;
        let fares = self.ticket(&refund.hold_id)?.fares_of(&refund.passengers, &self.spec);
        let paid = fares.into_iter().sum::<Option<Fen>>()?;
        let sum = refund.refund_fen.filter(|sum| *sum > paid)?;
        self.spec.warn("refunds", msg::refunded_too_much(sum, paid));
        Some(())
    }

    /// Takes on a refund that its supplier lists, and that the database has lost. One that was
    /// asked for again meanwhile was never sent, and gives way.
    pub(super) fn adopt_refund(&mut self, found: Refund, reply: RefundReply, now: Time) -> Outcome {
        if self.refund(&found.id).is_some() {
            return Ok(Vec::new());
        }
        let overlaps =
            |one: &&Refund| found.passengers.iter().any(|place| one.covers(&found.hold_id, *place));
        let rivals: Vec<Refund> = self.progress.refunds.iter().filter(overlaps).cloned().collect();
        let is_unsent = |one: &Refund| one.state == RefundState::Pending && !one.acknowledged;
        if !self.has_ticket_from(&found.hold_id) || !rivals.iter().all(is_unsent) {
            return Err(Refusal::Ticket(msg::another_refund()));
        }
        let id = found.id.clone();
        let mut entries = vec![HistoryEntry::new(Kind::RefundAdopted, msg::refund_found(&id))];
        for rival in rivals {
            let reason = Some(format!("the earlier refund {id} takes its place"));
            let refusal = RefundReply { reason, ..RefundReply::bare(RefundState::Refused) };
            entries.extend(self.refund_answered(&rival.id, refusal, now)?);
        }
        self.progress.refunds.push(found);
        entries.extend(self.refund_answered(&id, reply, now)?);
        Ok(entries)
    }
}

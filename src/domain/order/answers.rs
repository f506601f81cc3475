//! What suppliers' answers do to an order's open plan. All of its parts are bought, or none is,
//! unless one is lost after another has been issued.

use std::time::Duration;

use itertools::Itertools;

use super::{
    Attempt, Context, FirstAnswer, HistoryEntry, Hold, HoldId, HoldState, Kind, Mode, Order,
    Reason, Refusal, Remark, Reply, Stage, State, SupplierRefusal, entry::Ending,
    progress::GivenBack, refusal::Outcome, want::Backoff,
};
use crate::domain::{
    calendar::Time,
    message::{Message, msg},
    plan::{Criteria, Section},
    railway::{
        seats::{Fen, Offer},
        stations::Stations,
    },
};

/// An order remembers this many offers to back off from; the oldest is forgotten first.
const MAX_SHUNNED: usize = 16;
/// Parts are paid for one at a time, so each must last this long when the first is.
const TIME_TO_PAY: Duration = Duration::from_secs(60);

type Entries = Vec<HistoryEntry>;

impl Order {
    pub(super) fn answer(
        &mut self,
        id: &HoldId,
        mut reply: Reply,
        next: Option<Attempt>,
        context: &Context,
    ) -> Outcome {
        let Some(hold) = self.open_hold(id).cloned() else {
            return Err(Refusal::Conflict(self.state, msg::hold_not_open()));
        };
        let heard_at = reply.heard_at.take().filter(|_| hold.reply.is_none());
        let first_answer = heard_at.zip(hold.sighted_at).and_then(|(heard_at, sighted_at)| {
            matches!(reply.state, HoldState::Held | HoldState::Refused).then(|| FirstAnswer {
                supplier: hold.supplier.clone(),
                is_granted: reply.state == HoldState::Held,
                waited: heard_at.since(sighted_at),
            })
        });
        let mut entries = match (reply.state, hold.stage) {
            (HoldState::Refused | HoldState::Released | HoldState::Expired, _) => {
                self.close(hold, &reply, next, context)
            }
            // A ticket is a fact, even one that was not asked for.
            (HoldState::Ticketed, _) => self.issue(hold, reply, context),
            (HoldState::Held, Stage::Asking) => self.judge_seats(hold, reply, context),
            _ => Vec::new(),
        };
        if let Some(entry) = entries.first_mut() {
            entry.first_answer = first_answer;
        }
        Ok(entries)
    }

    /// An operator can be wrong, so a hold that is called closed is abandoned, not forgotten.
    pub(super) fn resolve(
        &mut self,
        id: &HoldId,
        reply: Reply,
        reason: &str,
        context: &Context,
    ) -> Outcome {
        let entry = HistoryEntry {
            abandoned: self.open_hold(id).filter(|_| reply.state.is_closed()).cloned(),
            ..HistoryEntry::resolved(reply.state, reason)
        };
        Ok([vec![entry], self.answer(id, reply, None, context)?].concat())
    }

    pub(super) fn late_ticket(&mut self, hold: Hold, reply: Reply, context: &Context) -> Entries {
        if self.has_ticket_from(&hold.id) {
            return Vec::new();
        }
        let Hold { id, supplier, .. } = &hold;
        if !self.state.is_live() || !self.has_use_for(&hold, context) {
            let issued = issued(&hold, &reply);
            let detail = match self.state {
                state if state.is_live() => msg::ticket_does_not_fit(issued, id),
                state => msg::ticket_too_late(issued, id, state),
            };
            return vec![HistoryEntry::new(Kind::TicketUnwanted, detail)];
        }
        let detail = msg::ticketed_after_all(supplier, id);
        self.take_ticket(hold, reply, Kind::HoldAdopted, detail, context)
    }

    /// Makes a ticket that is no part of the open plan the order's own, and abandons that plan.
    pub(super) fn take_ticket(
        &mut self,
        hold: Hold,
        reply: Reply,
        kind: Kind,
        detail: Message,
        context: &Context,
    ) -> Entries {
        let others: Vec<Hold> = self.open_holds().cloned().collect();
        let ending = others.iter().map(|other| other.stage).max().unwrap_or(Stage::Asking);
        let was_paying = others.iter().any(|other| other.confirmed_version.is_some());
        let give_back = |other: Hold| {
            let entry = HistoryEntry::new(kind, msg::giving_back(detail.clone(), &other.id));
            HistoryEntry { abandoned: Some(other), ..entry }
        };
        let mut entries: Entries = others.into_iter().map(give_back).collect();
        if entries.is_empty() {
            entries.push(HistoryEntry::new(kind, detail));
        }
        self.progress.holds.retain(Hold::is_issued);
        self.progress.holds.push(hold.clone());
        entries.extend(self.issue(Hold { stage: ending, ..hold }, reply, context));
        // What it gives back may be a ticket by now, so to buy the rest could be to buy it twice.
        if was_paying && self.state == State::Watching {
            entries.retain(|entry| entry.kind != Kind::PartTicketed);
            entries.push(self.end(State::Failed, msg::others_may_have_tickets()));
        }
        entries
    }

    fn has_use_for(&self, hold: &Hold, context: &Context) -> bool {
        let want = self.want();
        let criteria = Criteria::of(&want, &context.stations, context.now);
        let unseated = self.unseated(hold.part.section);
        let replaced_at = self.progress.passengers_replaced_at;
        replaced_at.is_none_or(|replaced| hold.sighted_at > Some(replaced))
            && (hold.part.section == Section::Whole || self.spec.asked.transfer.is_some())
            && self.has_stations_of(hold, &context.stations)
            && criteria.goes_with_tickets(&hold.trip(), hold.part.section)
            && hold.passengers(&self.spec).iter().all(|place| unseated.contains(place))
    }

    /// False if its stations have been changed since the hold was made, and no longer fit it.
    pub(super) fn has_stations_of(&self, hold: &Hold, table: &Stations) -> bool {
        let (terms, stations) = (self.want().terms, hold.trip().stations);
        self.spec.first_legs.is_empty()
            || match hold.part.section {
                Section::Whole => terms.serves(stations, hold.offer.sold_as, table),
                Section::FirstLeg => terms.starts_at(stations.from, table),
                Section::SecondLeg => terms.ends_at(stations.to, table),
            }
    }

    fn judge_seats(&mut self, mut hold: Hold, reply: Reply, context: &Context) -> Entries {
        let flaw = hold.flaw(&reply, &self.spec);
        let wrong_place = hold.wrong_place(&reply, &self.spec);
        let is_one_of_several = self.progress.holds.len() > 1;
        let Hold { supplier, offer, .. } = hold.clone();
        hold.reply = Some(reply.over(hold.reply));
        if let Some(flaw) = flaw.or(wrong_place.clone()) {
            self.keep(Hold { stage: Stage::Unsuitable, ..hold });
            self.progress.is_giving_back |= wrong_place.is_some();
            let entry =
                HistoryEntry::new(Kind::HoldUnsuitable, msg::held_with_flaw(supplier, flaw));
            return [entry].into_iter().chain(self.give_back(msg::part_unsuitable())).collect();
        }
        self.keep(Hold { stage: Stage::Held, ..hold });
        let part = HistoryEntry::new(Kind::HoldHeld, msg::holds(supplier, offer.key));
        is_one_of_several
            .then_some(part)
            .into_iter()
            .chain(self.hold_if_complete(context))
            .collect()
    }

    /// The order is held once every part is, and all suit it together.
    fn hold_if_complete(&mut self, context: &Context) -> Option<HistoryEntry> {
        if self.state != State::Holding || self.open_holds().any(|one| one.stage != Stage::Held) {
            return None;
        }
        if let Some(flaw) = self.flaw_of_plan(context.now).or(self.over_limit(context)) {
            self.move_open_holds_to(Stage::Unsuitable);
            self.progress.is_giving_back = self.progress.holds.len() > 1;
            return Some(HistoryEntry::new(Kind::PlanGivenBack, flaw));
        }
        self.state = State::Held;
        let held = self.open_holds().map(|one| msg::holds(&one.supplier, one.offer.key));
        Some(HistoryEntry::new(Kind::Held, held.dedup().reduce(msg::and_also)?))
    }

    fn flaw_of_plan(&self, now: Time) -> Option<Message> {
        if self.is_too_late_to_pay(now) {
            return Some(msg::part_ends_soon());
        }
        let cap = self.spec.asked.max_fare_fen?;
        let fare_of = |leg: Section| {
            let parts = self.open_holds().chain(self.tickets());
            let parts = parts.filter(|one| one.part.section == leg);
            parts.filter_map(|one| one.highest_fare(&self.spec)).max().map_or(0, |fare| fare.0)
        };
        let fare = Fen(fare_of(Section::FirstLeg).saturating_add(fare_of(Section::SecondLeg)));
        (fare > cap).then(|| msg::legs_over_cap(fare, cap))
    }

    /// For a held order of the mode `ticket`. A node that was away may find too little time left,
    /// or too little of the spending limit.
    pub(super) fn pay(&mut self, context: &Context) -> Entries {
        if !self.is_too_late_to_pay(context.now) && self.over_limit(context).is_none() {
            return self.confirm(None, context).unwrap_or_default();
        }
        self.state = State::Holding;
        let lost = HistoryEntry::new(Kind::HoldLost, msg::unpayable());
        [lost].into_iter().chain(self.hold_if_complete(context)).collect()
    }

    pub(super) fn is_too_late_to_pay(&self, now: Time) -> bool {
        let expiry = |hold: &Hold| hold.reply.as_ref()?.expires_at;
        let ends_soon = |hold| expiry(hold).is_some_and(|at| at < now + TIME_TO_PAY);
        self.open_holds().count() > 1 && self.open_holds().any(ends_soon)
    }

    fn issue(&mut self, mut hold: Hold, reply: Reply, context: &Context) -> Entries {
        let (detail, stage) = (issued(&hold, &reply), hold.stage);
        hold.reply = Some(reply.over(hold.reply));
        hold.issued_at = Some(context.now);
        self.progress.refusal = None;
        self.progress.refused_offers.clear();
        self.keep(hold);
        if self.is_fully_ticketed() && !self.has_open_plan() {
            self.state = State::Ticketed;
            self.progress.is_giving_back = false;
            return vec![HistoryEntry::new(Kind::Ticketed, detail)];
        }
        let entry = HistoryEntry::new(Kind::HoldTicketed, detail);
        [entry].into_iter().chain(self.go_on(stage, context)).collect()
    }

    /// The supplier has proved that no seat is held.
    fn close(
        &mut self,
        hold: Hold,
        reply: &Reply,
        next: Option<Attempt>,
        context: &Context,
    ) -> Entries {
        let now = context.now;
        self.progress.holds.retain(|other| other.id != hold.id);
        let refused =
            (reply.state == HoldState::Refused).then(|| reply.reason.unwrap_or(Reason::Unknown));
        let detail = match refused {
            Some(reason) => {
                let places = hold.passengers(&self.spec);
                let why = self.note_refusal(&hold.supplier, reason, &reply.remark, &places);
                self.progress.note_refused_offer(hold.offer.key);
                msg::hold_refused(&hold.supplier, hold.offer.key, why)
            }
            None => msg::hold_closed(&hold.supplier, hold.offer.key, reply.state),
        };
        let kind = match self.state {
            State::Held | State::Confirming => Kind::HoldLost,
            _ if refused.is_some() => Kind::HoldRefused,
            _ => Kind::HoldClosed,
        };
        let mut entries = vec![HistoryEntry::new(kind, detail)];
        if reply.state == HoldState::Released && hold.is_being_released() {
            self.count_giving_back(context);
        }

        let unconfirmed = self.spec.asked.mode == Mode::Hold
            && self.state == State::Held
            && (reply.state == HoldState::Expired || hold.expires_by(now));
        let ending = match refused {
            _ if unconfirmed || now >= self.ends() => hold.stage.max(Stage::Expiring),
            Some(Reason::Passenger) => hold.stage.max(Stage::Failing),
            _ => hold.stage,
        };
        let is_declined =
            matches!(refused, Some(Reason::Busy | Reason::Account)) && ending == Stage::Asking;
        let next = next.filter(|next| {
            self.may_buy_from(&next.supplier, context)
                && hold.passengers(&self.spec).len() <= usize::from(next.limit.passengers)
        });
        if let Some(attempt) = next.filter(|_| is_declined) {
            entries.push(self.ask(hold.offer, hold.part, &attempt));
            return entries;
        }
        if ending < Stage::Failing {
            self.learn_from(&hold, refused, context);
        }
        if !self.is_paying() {
            match ending {
                _ if !self.has_open_plan() => {}
                Stage::Expiring | Stage::Cancelling => self.release_all(ending),
                Stage::Failing => {
                    self.state = State::Holding;
                    self.move_open_holds_to(ending);
                }
                _ => entries.extend(self.give_back(msg::part_unavailable())),
            }
        }
        entries.extend(self.go_on(ending, context));
        entries
    }

    /// `places` are those of the passengers that the supplier was sent.
    pub(super) fn note_refusal(
        &mut self,
        supplier: &str,
        reason: Reason,
        remark: &Remark,
        places: &[u8],
    ) -> Message {
        // Words about the agency's own account are not for a distributor.
        let message = remark.message.as_deref().filter(|_| reason != Reason::Account);
        let refusal = SupplierRefusal {
            supplier: supplier.into(),
            reason,
            passenger: remark.passenger.and_then(|index| places.get(index).copied()),
            message: message.map(|words| self.spec.quotable(words)),
        };
        self.progress.refusal.insert(refusal).describe()
    }

    /// Once a part is issued, the rest of the plan is bought whatever else is lost. Until then even
    /// the part that is being confirmed is released, and is kept only if its ticket came first.
    fn is_paying(&self) -> bool {
        self.state == State::Confirming && self.progress.holds.iter().any(Hold::is_issued)
    }

    fn learn_from(&mut self, hold: &Hold, refused: Option<Reason>, context: &Context) {
        let Offer { key, count, .. } = hold.offer;
        let was_unanswered = hold.reply.is_none();
        let is_own_conflict = refused == Some(Reason::TripConflict) && self.had_entry_beside(hold);
        let memory = &mut self.progress.memory;
        match refused {
            Some(Reason::TrainUnavailable | Reason::TripConflict) if !is_own_conflict => {
                let trip = hold.trip();
                memory.dropped.push((trip.date, trip.train));
            }
            Some(Reason::SoldOut | Reason::NotOnSale) if was_unanswered => {
                self.progress.refused = Some((key, count));
            }
            // These say nothing against the offer or the order, so neither backs off.
            Some(Reason::Busy | Reason::Account) if was_unanswered => {}
            None if hold.stage == Stage::Unneeded => {}
            _ => {
                let Context { period, now, .. } = *context;
                let previous = memory.shunned.extract_if(.., |(known, _)| *known == key).last();
                memory
                    .shunned
                    .push((key, Backoff::after(previous.map(|p| p.1), count, period, now)));
                memory.shunned.drain(..memory.shunned.len().saturating_sub(MAX_SHUNNED));
            }
        }
    }

    /// Releases the parts that are still being bought, if there are any.
    fn give_back(&mut self, why: Message) -> Option<HistoryEntry> {
        let mut entry = None;
        for hold in &mut self.progress.holds {
            if !hold.is_issued() && !hold.is_being_released() {
                hold.stage = Stage::Unneeded;
                self.state = State::Holding;
                self.progress.is_giving_back = true;
                entry = Some(HistoryEntry::new(
                    Kind::PlanGivenBack,
                    msg::releasing_the_rest(why.clone()),
                ));
            }
        }
        entry
    }

    fn count_giving_back(&mut self, context: &Context) {
        if std::mem::take(&mut self.progress.is_giving_back) {
            let day = context.now.day();
            let before = self.progress.given_back.filter(|given| given.day == day);
            let plans = before.map_or(0, |given| given.plans).saturating_add(1);
            let is_at_limit = plans >= context.releases_per_day;
            self.progress.given_back = Some(GivenBack { day, plans, is_at_limit });
        }
    }

    /// Takes the plan's next step, after a part at stage `last` was issued or closed.
    fn go_on(&mut self, last: Stage, context: &Context) -> Option<HistoryEntry> {
        match self.state {
            _ if !self.has_open_plan() => self.end_plan(last, context.now),
            State::Confirming => {
                self.pay_for_next_part();
                None
            }
            _ => self.hold_if_complete(context),
        }
    }

    pub(super) fn pay_for_next_part(&mut self) {
        if self.open_holds().all(|hold| hold.stage == Stage::Held)
            && let Some(next) = self.progress.holds.iter_mut().find(|hold| !hold.is_issued())
        {
            next.stage = Stage::Confirming;
        }
    }

    /// Every part is issued or closed, and someone still has no seat.
    fn end_plan(&mut self, last: Stage, now: Time) -> Option<HistoryEntry> {
        let progress = &mut self.progress;
        let has_new_tickets = !progress.holds.is_empty();
        progress.earlier_tickets.append(&mut progress.holds);
        progress.is_giving_back = false;
        self.state = State::Watching;
        if let Some(Ending { state, why }) = self.open_entry().and_then(|one| one.ending.clone()) {
            return Some(self.end(state, why));
        }
        match last {
            Stage::Cancelling => Some(self.end_cancelled()),
            _ if last == Stage::Expiring || now >= self.ends() => Some(self.end_expired(now)),
            Stage::Failing => Some(self.end_failed()),
            _ if self.cannot_be_completed() => {
                Some(self.end(State::Failed, msg::train_cannot_be_sold()))
            }
            _ => has_new_tickets.then(|| {
                let detail = msg::watching_for_the_rest(self.what_is_missing());
                HistoryEntry::new(Kind::PartTicketed, detail)
            }),
        }
    }

    /// Whether it has dropped a train that its tickets bind it to, and on which it lacks seats.
    fn cannot_be_completed(&self) -> bool {
        self.tickets().any(|ticket| {
            let trip = ticket.trip();
            self.progress.memory.dropped.contains(&(trip.date, trip.train))
                && !self.unseated(ticket.part.section).is_empty()
        })
    }

    fn keep(&mut self, hold: Hold) {
        if let Some(kept) = self.progress.holds.iter_mut().find(|kept| kept.id == hold.id) {
            *kept = hold;
        }
    }

    pub(super) fn release_all(&mut self, ending: Stage) {
        self.state = State::Cancelling;
        self.move_open_holds_to(ending);
    }

    fn move_open_holds_to(&mut self, stage: Stage) {
        for hold in self.progress.holds.iter_mut().filter(|hold| !hold.is_issued()) {
            hold.stage = hold.stage.max(stage);
        }
    }
}

fn issued(hold: &Hold, reply: &Reply) -> Message {
    msg::issued(&hold.supplier, reply.number())
}

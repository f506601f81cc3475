//! An order's place in the railway's waitlist: joining it, leaving it, and what its answers do.
//!
//! An entry can become a ticket at any moment. So nothing else is paid for, and the order does not
//! end, until the entry is proven closed.

use std::time::Duration;

use super::{
    Attempt, Context, Entry, EntryReply, EntryState, HistoryEntry, Hold, HoldId, Kind, Order,
    Reason, Refusal, State, entry::Ending, refusal::Outcome, want::Joining,
};
use crate::domain::{
    message::{Arg, Message, msg},
    plan::{Criteria, choices},
    railway::seats::Offer,
};

/// After an entry that came to nothing, the wait before the next doubles from the first to the last.
const FIRST_REST: Duration = Duration::from_secs(5);
const LONGEST_REST: Duration = Duration::from_secs(3600);

impl Order {
    pub fn open_entry(&self) -> Option<&Entry> {
        self.progress.entry.as_ref().filter(|entry| entry.state.is_open())
    }

    pub(super) fn open_entry_mut(&mut self) -> Option<&mut Entry> {
        self.progress.entry.as_mut().filter(|entry| entry.state.is_open())
    }

    /// `Some` if it would like an entry, and has none.
    pub(super) fn joining(&self) -> Option<Joining> {
        let is_wanted =
            self.spec.asked.waitlist && self.state == State::Watching && !self.has_tickets();
        match &self.progress.entry {
            _ if !is_wanted || self.open_entry().is_some() => None,
            Some(last) if last.failures > 0 => {
                let rest = FIRST_REST * (1 << (last.failures - 1).min(16));
                Some(Joining { from: last.since + rest.min(LONGEST_REST), turn: last.failures })
            }
            _ => Some(Joining::default()),
        }
    }

    pub(super) fn join(
        &mut self,
        choices: Vec<Offer>,
        attempt: Attempt,
        context: &Context,
    ) -> Outcome {
        let now = context.now;
        let want = self.want();
        let criteria = Criteria::of(&want, &context.stations, now);
        let is_wanted = self.joining().is_some()
            && now < self.ends()
            && choices.iter().all(|offer| criteria.would_wait_for(offer));
        let until = choices::closes(&choices).filter(|_| is_wanted);
        let until = until.ok_or_else(|| Refusal::Conflict(self.state, msg::entry_unwanted()))?;
        let cap = self.spec.asked.max_fare_fen;
        let room = context.accounts.room(self.buyer(), now.day());
        // A ticket comes without a question, so under a limit the fare must be bounded beforehand.
        let max_fare = if room.is_some() { choices::most_for_one(&choices, cap) } else { cap };
        let cost = max_fare.map(|fare| u64::from(fare.times(self.spec.party).0));
        let is_affordable = room.is_none_or(|room| cost.is_some_and(|cost| cost <= room));
        if !self.may_buy_from(&attempt.supplier, context) || !is_affordable {
            return Err(Refusal::Conflict(self.state, msg::entry_held_back()));
        }

        let Attempt { id, supplier, .. } = attempt;
        let detail = msg::asked_to_queue(&supplier, choices::named(&choices), &id);
        self.progress.entry = Some(Entry {
            id,
            supplier,
            choices,
            until: until.min(self.ends()),
            max_fare,
            state: EntryState::Pending,
            since: now,
            is_leaving: false,
            ending: None,
            failures: self.progress.entry.as_ref().map_or(0, |last| last.failures),
        });
        Ok(vec![HistoryEntry::new(Kind::WaitlistJoining, detail)])
    }

    /// Follows every event. A plan that is not yet held costs no place in the queue.
    pub(super) fn leave_waitlist_if_needless(&mut self) -> Option<HistoryEntry> {
        self.open_entry()?;
        match self.state {
            _ if self.has_tickets() => self.leave_waitlist(msg::has_other_ticket()),
            State::Watching | State::Holding => None,
            State::Held => self.leave_waitlist(msg::seats_are_held()),
            _ => self.leave_waitlist(msg::order_is_ending()),
        }
    }

    /// After an amendment.
    pub(super) fn leave_waitlist_if_unsuited(&mut self, context: &Context) -> Option<HistoryEntry> {
        let entry = self.open_entry()?;
        let want = self.want();
        let criteria = Criteria::of(&want, &context.stations, context.now);
        let cap = self.spec.asked.max_fare_fen;
        // The fare that is seen for a sleeper is only that of its cheapest berth.
        let fare_is_within = |offer: &Offer, cap| {
            offer.key.class.berths().is_empty() && offer.fare.is_some_and(|fare| fare <= cap)
        };
        let is_within = |cap| {
            entry.max_fare.is_some_and(|sent| sent <= cap)
                || entry.choices.iter().all(|offer| fare_is_within(offer, cap))
        };
        let suits = self.spec.asked.waitlist
            && self.spec.asked.allows_supplier(&entry.supplier)
            && entry.choices.iter().all(|offer| criteria.would_wait_for(offer))
            && cap.is_none_or(is_within);
        if suits { None } else { self.leave_waitlist(msg::entry_unsuited()) }
    }

    pub(super) fn leave_waitlist(&mut self, why: Message) -> Option<HistoryEntry> {
        let entry = self.open_entry_mut().filter(|entry| !entry.is_leaving)?;
        entry.is_leaving = true;
        Some(HistoryEntry::new(Kind::WaitlistLeaving, msg::withdrawing(why, &entry.id)))
    }

    /// An operator's word. Without a ticket it proves nothing, so the withdrawal goes on.
    pub(super) fn resolve_entry(
        &mut self,
        id: &HoldId,
        reply: EntryReply,
        reason: &str,
        context: &Context,
    ) -> Outcome {
        let open = self.open_entry().filter(|entry| entry.id == *id).cloned();
        let open = open.ok_or(Refusal::Conflict(self.state, msg::entry_not_open()))?;
        let state = reply.state;
        let mut entries = vec![HistoryEntry::resolved(state, reason)];
        entries.extend(self.entry_answered(id, reply, context)?);
        if state != EntryState::Ticketed {
            self.progress.abandoned_entries.push(open);
        }
        Ok(entries)
    }

    pub(super) fn entry_answered(
        &mut self,
        id: &HoldId,
        reply: EntryReply,
        context: &Context,
    ) -> Outcome {
        let is_now_final = |entry: &mut Entry| entry.id == *id && !reply.state.is_open();
        let abandoned = self.progress.abandoned_entries.extract_if(.., is_now_final).next();
        if let Some(entry) = abandoned {
            let is_ticketed = reply.state == EntryState::Ticketed;
            return Ok(if is_ticketed {
                self.entry_ticketed(entry, reply, context)
            } else {
                vec![]
            });
        }
        let state = self.state;
        let Some(entry) = self.open_entry_mut().filter(|entry| entry.id == *id) else {
            return Err(Refusal::Conflict(state, msg::entry_not_open()));
        };
        if reply.state.is_open() {
            let is_news = (entry.state, reply.state) == (EntryState::Pending, EntryState::Queued);
            if !is_news {
                return Ok(Vec::new());
            }
            entry.state = EntryState::Queued;
            let detail = msg::queued(&entry.supplier);
            return Ok(vec![HistoryEntry::new(Kind::WaitlistQueued, detail)]);
        }
        let open = entry.clone();
        entry.state = reply.state;
        entry.since = context.now;
        entry.ending = None;
        entry.failures = if entry.is_leaving { 0 } else { entry.failures.saturating_add(1) };
        Ok(match reply.state {
            EntryState::Ticketed => self.entry_ticketed(open, reply, context),
            _ => self.entry_closed(open, reply, context),
        })
    }

    fn entry_ticketed(
        &mut self,
        entry: Entry,
        reply: EntryReply,
        context: &Context,
    ) -> Vec<HistoryEntry> {
        let Entry { id, supplier, choices, since, .. } = entry;
        let only = (choices.len() == 1).then_some(0);
        let named = reply.choice.or(only).and_then(|place| choices.get(place));
        let Some(offer) = named.or(choices.first()).cloned() else { return Vec::new() };
        let detail = msg::entry_won(&supplier, &id, offer.key);
        let hold = Hold::asking(id, supplier, offer, since);
        if !self.state.is_live() || self.has_tickets() {
            let unwanted = HistoryEntry::new(Kind::TicketUnwanted, msg::not_needed(detail));
            let abandoned = Some(Hold { reply: Some(reply.ticket()), ..hold });
            return vec![HistoryEntry { abandoned, ..unwanted }];
        }
        if named.is_none() {
            self.spec.warn("ticket", msg::choice_unknown());
        }
        if self.progress.passengers_replaced_at.is_some_and(|replaced| replaced >= since)
            || !self.has_stations_of(&hold, &context.stations)
        {
            self.spec.warn("ticket", msg::ticket_predates_change());
        }
        self.take_ticket(hold, reply.ticket(), Kind::WaitlistTicketed, detail, context)
    }

    fn entry_closed(
        &mut self,
        entry: Entry,
        reply: EntryReply,
        context: &Context,
    ) -> Vec<HistoryEntry> {
        let Entry { id, supplier, choices, ending, is_leaving, .. } = entry;
        let refused =
            (reply.state == EntryState::Refused).then(|| reply.reason.unwrap_or(Reason::Unknown));
        let outcome = match refused {
            Some(reason) => {
                let everybody: Vec<u8> = (0..self.spec.party).collect();
                let why = self.note_refusal(&supplier, reason, &reply.remark, &everybody);
                msg::because(reply.state, why).into()
            }
            None => Arg::from(reply.state),
        };
        let detail = msg::entry_closed(supplier, &id, outcome);
        let mut entries = vec![HistoryEntry::new(Kind::WaitlistClosed, detail)];
        // Of several choices, it is not known which one is meant. A trip conflict drops none,
        // since it may be with the order's own hold.
        if let (Some(Reason::TrainUnavailable), [only]) = (refused, &choices[..]) {
            self.progress.memory.dropped.push((only.key.date, only.key.train));
        }
        match (self.state, ending) {
            (State::Cancelling, Some(Ending { state, why })) => entries.push(self.end(state, why)),
            (State::Watching, _) if refused == Some(Reason::Passenger) && !is_leaving => {
                entries.push(self.end_failed());
            }
            (State::Held, _) => entries.extend(self.pay(context)),
            _ => {}
        }
        entries
    }

    /// Whether the railway may have seen the order's own entry when it judged this hold.
    pub(super) fn had_entry_beside(&self, hold: &Hold) -> bool {
        let entry = self.progress.entry.as_ref();
        entry.is_some_and(|entry| entry.state.is_open() || Some(entry.since) >= hold.sighted_at)
    }
}

//! The order's state machine: every event that can change an order.
//!
//! `claim.rs` opens a plan, `answers.rs` follows it to its end, `waitlist.rs` and `refunding.rs` do
//! the same for entries and refunds, and `sighting.rs` reports seats.

use std::{sync::Arc, time::Duration};

use super::{
    Accounts, Amendment, Attempt, EntryReply, HistoryEntry, Hold, HoldId, Kind, MAX_ROUTES, Mode,
    Order, Refund, RefundReply, RefundRequest, Refusal, Reply, Sighting, Spec, Stage, State,
    entry::Ending, refusal::Outcome, spec::MAX_QUOTED, want::Leg,
};
use crate::domain::{
    calendar::Time,
    message::{Message, msg},
    plan::{Plan, Section},
    polling::{
        frequency::{Frequency, Paused},
        observation::LastPolls,
    },
    railway::{route::Route, seats::Offer, stations::Stations, suspension::Suspension},
    text,
};

#[derive(Debug, Clone)]
pub enum Event {
    Claim {
        plan: Plan,
        attempt: Attempt,
    },
    /// Queue in the railway's waitlist for these offers.
    Join {
        choices: Vec<Offer>,
        attempt: Attempt,
    },
    /// `by_hand` has an operator's reason, if the word is theirs and not the supplier's.
    EntryAnswer {
        entry: HoldId,
        reply: EntryReply,
        by_hand: Option<String>,
    },
    Refund(Box<RefundRequest>),
    RefundAnswer {
        refund: HoldId,
        reply: RefundReply,
    },
    /// A supplier lists a refund that the order does not know.
    RefundFound {
        refund: Box<Refund>,
        reply: RefundReply,
    },
    Sighting(Sighting),
    /// The routes to watch for its longer rides and transfers.
    Survey(Vec<Route>),
    /// The supplier's word. `next` is tried if it is busy or refuses the account.
    Answer {
        hold: HoldId,
        reply: Reply,
        next: Option<Attempt>,
    },
    /// An operator's word, in place of a supplier's.
    Resolve {
        hold: HoldId,
        reply: Reply,
        reason: String,
    },
    /// The supplier has ticketed a hold or an entry that the order had abandoned or forgotten.
    LateTicket {
        hold: Box<Hold>,
        reply: Reply,
    },
    /// `version` is the one that the caller saw, if it says.
    Confirm {
        version: Option<i32>,
    },
    /// With the reason, if one was given.
    Cancel(Option<String>),
    Suspended(Suspension),
    Amend(Arc<Amendment>),
    /// Acts on whatever time has brought: the deadline, or a hold left unconfirmed.
    Tick,
}

impl Event {
    /// Whether it could lead to a new hold or entry.
    pub fn may_claim(&self) -> bool {
        match self {
            Self::Claim { .. } | Self::Join { .. } => true,
            Self::Answer { reply, next, .. } => next.is_some() && reply.state.is_closed(),
            _ => false,
        }
    }
}

/// What, beside the order itself, decides what an event does.
#[derive(Debug, Clone)]
pub struct Context {
    pub now: Time,
    /// The polling period, which is the unit of back-off.
    pub period: Duration,
    pub stations: Arc<Stations>,
    pub paused: Paused,
    /// As the transaction has locked them. Empty outside of one.
    pub accounts: Accounts,
    /// `booking.releases_per_day`.
    pub releases_per_day: u8,
    /// For an order that ends, to keep what was seen.
    pub last_polls: Option<Arc<dyn LastPolls + Send + Sync>>,
}

impl Context {
    pub const USUAL_RELEASES_PER_DAY: u8 = 3;

    /// `configured` is the period of the settings file.
    pub fn new(
        now: Time,
        stations: &Arc<Stations>,
        frequency: &Frequency,
        configured: Duration,
    ) -> Self {
        Self {
            now,
            period: frequency.default_period(configured),
            stations: stations.clone(),
            paused: frequency.paused.clone(),
            accounts: Accounts::default(),
            releases_per_day: Self::USUAL_RELEASES_PER_DAY,
            last_polls: None,
        }
    }
}

impl Order {
    /// A refused event changes nothing. Any change that a caller could see raises the version.
    pub fn apply(&mut self, event: Event, context: &Context) -> Outcome {
        let mut next = self.clone();
        let is_visible = !matches!(event, Event::Survey(_));
        let now = context.now;
        let mut entries = match event {
            Event::Claim { plan, attempt } => next.claim(&plan, &attempt, context),
            Event::Join { choices, attempt } => next.join(choices, attempt, context),
            Event::EntryAnswer { entry, reply, by_hand: None } => {
                next.entry_answered(&entry, reply, context)
            }
            Event::EntryAnswer { entry, reply, by_hand: Some(reason) } => {
                next.resolve_entry(&entry, reply, &reason, context)
            }
            Event::Refund(request) => next.request_refund(*request, now),
            Event::RefundAnswer { refund, reply } => next.refund_answered(&refund, reply, now),
            Event::RefundFound { refund, reply } => next.adopt_refund(*refund, reply, now),
            Event::Sighting(sighting) => next.sight(sighting),
            Event::Survey(routes) => next.watch_fallbacks(routes),
            Event::Answer { hold, reply, next: other } => next.answer(&hold, reply, other, context),
            Event::Resolve { hold, reply, reason } => next.resolve(&hold, reply, &reason, context),
            Event::LateTicket { hold, reply } => Ok(next.late_ticket(*hold, reply, context)),
            Event::Confirm { version } => next.confirm(version, context),
            Event::Cancel(reason) => next.cancel(reason.as_deref()),
            Event::Suspended(suspension) => Ok(next.note_suspension(suspension, &context.stations)),
            Event::Amend(amendment) => next.amend(&amendment, context),
            Event::Tick => Ok(next.tick(context)),
        }?;
        entries.extend(next.leave_waitlist_if_needless());
        if next != *self {
            // A refusal is news only in the change that brings the order back to watching.
            if self.state == State::Watching {
                next.progress.refused = None;
            }
            next.version += i32::from(is_visible);
            *self = next;
        }
        Ok(entries)
    }

    fn watch_fallbacks(&mut self, mut routes: Vec<Route>) -> Outcome {
        let asked = &self.spec.asked;
        let has_fallbacks = asked.longer_ride.is_some() || asked.transfer.is_some();
        let are_fixed = self.has_tickets() && !self.progress.fallbacks.is_empty();
        if self.state != State::Watching || !has_fallbacks || are_fixed {
            return Err(Refusal::Conflict(self.state, msg::needs_no_routes()));
        }
        routes.truncate(MAX_ROUTES.saturating_sub(self.spec.direct_routes()));
        self.progress.reported_plans.retain(|plan| {
            routes.contains(&plan.source) || !self.progress.fallbacks.contains(&plan.source)
        });
        self.progress.fallbacks = routes;
        Ok(Vec::new())
    }

    fn check_version(&self, seen: Option<i32>) -> Result<(), Refusal> {
        match seen {
            Some(seen) if seen != self.version => {
                Err(Refusal::Changed { seen, current: self.version })
            }
            _ => Ok(()),
        }
    }

    pub(super) fn confirm(&mut self, seen: Option<i32>, context: &Context) -> Outcome {
        let now = context.now;
        let confirmed = self.progress.holds.first().and_then(|hold| hold.confirmed_version);
        // A node of format 1 does not keep the version that was confirmed.
        let is_paid = matches!(self.state, State::Confirming | State::Ticketed);
        let is_repeat = confirmed.map_or(is_paid, |version| seen == Some(version));
        if !is_repeat {
            self.check_version(seen)?;
        }
        match self.state {
            State::Confirming | State::Ticketed => Ok(Vec::new()),
            State::Held if now >= self.ends() => {
                Err(Refusal::Conflict(self.state, msg::past_deadline()))
            }
            State::Held if self.is_too_late_to_pay(now) => {
                Err(Refusal::Conflict(self.state, msg::too_late_to_pay()))
            }
            // It is paid for as soon as its entry is proven closed.
            State::Held if self.open_entry().is_some() => Ok(Vec::new()),
            State::Held => {
                if let Some(why) = self.over_limit(context) {
                    return Err(Refusal::OverLimit(why));
                }
                self.state = State::Confirming;
                self.pay_for_next_part();
                for hold in &mut self.progress.holds {
                    hold.confirmed_version = Some(self.version);
                }
                Ok(vec![HistoryEntry::new(Kind::Confirming, msg::paying())])
            }
            state => Err(Refusal::Conflict(state, msg::nothing_to_confirm())),
        }
    }

    fn cancel(&mut self, reason: Option<&str>) -> Outcome {
        if matches!(self.state, State::Watching | State::Holding | State::Held) {
            self.progress.reason = reason.map(|reason| self.spec.quotable(reason));
        }
        match self.state {
            State::Watching => Ok(vec![self.end_cancelled()]),
            State::Holding | State::Held => {
                let why = self.with_reason(msg::cancelled());
                Ok(vec![self.release(Stage::Cancelling, why)])
            }
            State::Confirming | State::Ticketed => {
                Err(Refusal::Conflict(self.state, msg::too_late_to_cancel()))
            }
            State::Cancelling
            | State::Cancelled
            | State::Expired
            | State::Failed
            | State::Partial => Ok(Vec::new()),
        }
    }

    fn with_reason(&self, what: Message) -> Message {
        self.progress.reason.iter().fold(what, msg::with_reason)
    }

    fn amend(&mut self, amendment: &Amendment, context: &Context) -> Outcome {
        self.check_version(amendment.version)?;
        if self.state != State::Watching {
            return Err(Refusal::Conflict(self.state, msg::cannot_be_amended()));
        }
        let before = self.spec.clone();
        amendment.apply(&mut self.spec, &context.stations, context.now)?;
        if self.has_tickets() && !keeps_the_trip(&before, &self.spec) {
            return Err(Refusal::HasTickets);
        }
        let changes = self.spec.changes_from(&before);
        if !changes.is_empty() {
            let reason = amendment.reason.as_deref().map(str::trim);
            reason.iter().try_for_each(|reason| text::check("reason", reason, MAX_QUOTED))?;
            // It may name a passenger who has just been replaced.
            self.progress.reason = reason.map(|text| before.quotable(&self.spec.quotable(text)));
        }
        let (old, new) = (&before.asked, &self.spec.asked);
        let has_moved = before.legs != self.spec.legs;
        self.progress.memory.reported.retain(|(pair, key)| {
            let is_watched = |leg: &Leg| [leg.cities, leg.stations].contains(pair);
            new.dates.contains(&key.date) && (!has_moved || self.spec.legs.iter().any(is_watched))
        });
        if has_moved
            || (&old.dates, old.longer_ride, &old.transfer)
                != (&new.dates, new.longer_ride, &new.transfer)
        {
            self.progress.fallbacks.clear();
            self.progress.reported_plans.clear();
        }
        let people = |spec: &Spec| -> Vec<_> {
            spec.passengers.iter().map(|one| (one.name.clone(), one.id_number.clone())).collect()
        };
        if people(&before) != people(&self.spec) {
            self.progress.passengers_replaced_at = Some(context.now);
        }
        let documents = |spec: &Spec| -> Vec<_> {
            spec.passengers.iter().map(|one| (one.id_type, one.ticket)).collect()
        };
        let is_same_party =
            (people(&before), documents(&before)) == (people(&self.spec), documents(&self.spec));
        if !is_same_party || has_moved {
            // Suppliers refused those trains to other people, or between other stations.
            self.progress.memory.dropped.clear();
            self.progress.refused_offers.clear();
        }
        let leaving = if is_same_party {
            self.leave_waitlist_if_unsuited(context)
        } else {
            self.leave_waitlist(msg::passengers_changed())
        };
        let amended = changes.into_iter().reduce(msg::and_also).map(|changes| {
            let detail = self.with_reason(msg::and_also(changes, msg::keeps_its_place()));
            HistoryEntry::new(Kind::Amended, detail)
        });
        Ok(amended.into_iter().chain(leaving).collect())
    }

    fn tick(&mut self, context: &Context) -> Vec<HistoryEntry> {
        let now = context.now;
        let overdue = now >= self.ends();
        let unconfirmed = self.spec.asked.mode == Mode::Hold
            && self.open_holds().any(|hold| hold.expires_by(now));
        match self.state {
            State::Watching if overdue => vec![self.end_expired(now)],
            State::Holding | State::Held if overdue => {
                vec![self.release(Stage::Expiring, msg::out_of_time())]
            }
            State::Held if unconfirmed => {
                vec![self.release(Stage::Expiring, msg::not_confirmed())]
            }
            State::Held if self.spec.asked.mode == Mode::Ticket => self.pay(context),
            _ => Vec::new(),
        }
    }

    fn release(&mut self, ending: Stage, why: Message) -> HistoryEntry {
        self.release_all(ending);
        let has_several = self.open_holds().count() > 1;
        let detail = if has_several { msg::releasing_holds(why) } else { msg::releasing_hold(why) };
        HistoryEntry::new(Kind::Cancelling, detail)
    }

    /// With only some of its tickets, it ends `partial` instead. An open entry is withdrawn first.
    pub(super) fn end(&mut self, state: State, why: Message) -> HistoryEntry {
        if let Some(entry) = self.open_entry_mut() {
            entry.ending = Some(Ending { state, why: why.clone() });
            self.state = State::Cancelling;
            return HistoryEntry::new(Kind::Cancelling, msg::leaving_the_waitlist(why));
        }
        if self.has_tickets() {
            self.state = State::Partial;
            return HistoryEntry::new(Kind::Partial, msg::and_also(why, self.what_is_missing()));
        }
        self.state = state;
        let kind = match state {
            State::Cancelled => Kind::Cancelled,
            State::Expired => Kind::Expired,
            _ => Kind::Failed,
        };
        HistoryEntry::new(kind, why)
    }

    pub(super) fn end_failed(&mut self) -> HistoryEntry {
        self.end(State::Failed, msg::passenger_must_act())
    }

    pub(super) fn end_cancelled(&mut self) -> HistoryEntry {
        let why = self.with_reason(msg::cancelled_on_request());
        self.end(State::Cancelled, why)
    }

    pub(super) fn end_expired(&mut self, now: Time) -> HistoryEntry {
        let why = match self.spec.asked.deadline.map(Time::from) {
            _ if now < self.ends() => msg::hold_not_confirmed(),
            Some(deadline) if deadline <= now => msg::deadline_passed(),
            _ => msg::last_date_passed(),
        };
        self.end(State::Expired, why)
    }

    /// For an order that has some of its tickets.
    pub fn what_is_missing(&self) -> Message {
        let lacking = |section| match self.unseated(section).len() {
            1 => msg::one_lacks_a_ticket(self.spec.party),
            count => msg::several_lack_tickets(count, self.spec.party),
        };
        let is_direct = self.tickets().all(|ticket| ticket.part.section == Section::Whole);
        let short = |leg| (!is_direct && !self.unseated(leg).is_empty()).then(|| lacking(leg));
        let first = short(Section::FirstLeg).map(msg::for_first_leg);
        let second = short(Section::SecondLeg).map(msg::for_second_leg);
        let legs = first.into_iter().chain(second).reduce(msg::both_legs);
        legs.unwrap_or_else(|| lacking(Section::Whole))
    }
}

/// Whether only what may change beside a ticket has changed.
fn keeps_the_trip(before: &Spec, after: &Spec) -> bool {
    let mut allowed = before.asked.clone();
    allowed.deadline = after.asked.deadline;
    allowed.classes = after.asked.classes.clone();
    allowed.max_fare_fen = after.asked.max_fare_fen;
    allowed == after.asked && before.passengers == after.passengers
}

//! The order's state machine: every way in which an order can change.

use std::{sync::Arc, time::Duration};

use super::{
    Amendment, Attempt, HistoryEntry, Hold, HoldId, HoldState, Kind, Mode, Order, Reason, Reply,
    Stage, State, want::Backoff,
};
use crate::domain::{
    calendar::Time,
    polling::frequency::{Frequency, Paused},
    railway::{route::Route, seats::Offer, stations::Stations},
    text::Invalid,
};

/// An order remembers this many offers to back off from; the oldest is forgotten first.
const MAX_SHUNNED: usize = 16;

#[derive(Debug, Clone)]
pub enum Event {
    Claim {
        offer: Offer,
        attempt: Attempt,
    },
    /// All that a `notify` order matches in the latest reply about `source`.
    Sighting {
        source: Route,
        offers: Vec<Offer>,
    },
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
    /// The supplier has ticketed a hold that the order had abandoned.
    LateTicket {
        hold: Box<Hold>,
        reply: Reply,
    },
    /// `version` is the one that the caller saw, if it says.
    Confirm {
        version: Option<i32>,
    },
    Cancel,
    Amend(Arc<Amendment>),
    /// Acts on whatever time has brought: the deadline, or a hold left unconfirmed.
    Tick,
}

impl Event {
    /// Whether it could lead to a new hold.
    pub fn may_claim(&self) -> bool {
        match self {
            Self::Claim { .. } => true,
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
}

impl Context {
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
        }
    }
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("state: the order is {0}, so {1}")]
    Conflict(State, &'static str),
    #[error(
        "version: the order has changed since version {seen}, and is at {current}; read it again"
    )]
    Changed { seen: i32, current: i32 },
    #[error("state: the order is {0}, and does not want this offer")]
    Unwanted(State),
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

type Outcome = Result<Vec<HistoryEntry>, Refusal>;

impl Order {
    /// A refused event changes nothing. Any change raises the version.
    pub fn apply(&mut self, event: Event, context: &Context) -> Outcome {
        let mut next = self.clone();
        let entries = match event {
            Event::Claim { offer, attempt } => next.claim(offer, attempt, context),
            Event::Sighting { source, offers } => next.sight(source, offers),
            Event::Answer { hold, reply, next: other } => next.answer(&hold, reply, other, context),
            Event::Resolve { hold, reply, reason } => next.resolve(&hold, reply, &reason, context),
            Event::LateTicket { hold, reply } => Ok(next.late_ticket(*hold, reply)),
            Event::Confirm { version } => next.confirm(version, context.now),
            Event::Cancel => next.cancel(),
            Event::Amend(amendment) => next.amend(&amendment, context.now),
            Event::Tick => Ok(next.tick(context.now)),
        }?;
        if next != *self {
            // A refusal is news only in the change that brings the order back to watching.
            if self.state == State::Watching {
                next.progress.refused = None;
            }
            next.version += 1;
            *self = next;
        }
        Ok(entries)
    }

    fn claim(&mut self, offer: Offer, attempt: Attempt, context: &Context) -> Outcome {
        // Its expiry may be waiting in a queue, and until then it would win this seat at every poll.
        if self.state == State::Watching && context.now >= self.spec.ends() {
            return Ok(vec![self.end_expired(context.now)]);
        }
        if !context.paused.allows_holds_with(&attempt.supplier) {
            return Err(Refusal::Conflict(self.state, "it waits while booking is paused"));
        }
        let wanted = self.state == State::Watching
            && self.spec.asked.mode != Mode::Notify
            && self.want().accepts(&offer, &context.stations, context.now);
        if !wanted {
            return Err(Refusal::Unwanted(self.state));
        }
        Ok(vec![self.ask(offer, attempt)])
    }

    fn ask(&mut self, offer: Offer, Attempt { id, supplier, sighted_at }: Attempt) -> HistoryEntry {
        let entry =
            HistoryEntry::new(Kind::Holding, format!("asked {supplier} for {} as {id}", offer.key));
        self.state = State::Holding;
        self.progress.hold = Some(Hold {
            id,
            supplier,
            offer,
            stage: Stage::Asking,
            reply: None,
            confirmed_version: None,
            sighted_at: Some(sighted_at),
        });
        entry
    }

    fn sight(&mut self, source: Route, offers: Vec<Offer>) -> Outcome {
        if self.state != State::Watching || self.spec.asked.mode != Mode::Notify {
            return Err(Refusal::Conflict(self.state, "it reports no seats"));
        }
        let reported = &mut self.progress.memory.reported;
        let is_new = |offer: &&Offer| !reported.iter().any(|(_, key)| *key == offer.key);
        let fresh: Vec<Offer> = offers.iter().filter(is_new).cloned().collect();
        reported.retain(|(pair, key)| Route { pair: *pair, date: key.date } != source);
        reported.extend(offers.iter().map(|offer| (source.pair, offer.key)));
        reported.sort();
        let Some(best) = fresh.first() else { return Ok(Vec::new()) };
        let detail = match fresh.len() {
            1 => best.key.to_string(),
            all => format!("{} and {} more", best.key, all - 1),
        };
        Ok(vec![HistoryEntry { offers: fresh, ..HistoryEntry::new(Kind::SeatsFound, detail) }])
    }

    fn answer(
        &mut self,
        id: &HoldId,
        reply: Reply,
        next: Option<Attempt>,
        context: &Context,
    ) -> Outcome {
        let Some(mut hold) = self.open_hold().filter(|hold| hold.id == *id).cloned() else {
            return Err(Refusal::Conflict(self.state, "that hold is not open"));
        };
        let entry = match (reply.state, hold.stage) {
            (HoldState::Refused | HoldState::Released | HoldState::Expired, _) => {
                return Ok(self.close(hold, &reply, next, context));
            }
            // A ticket is a fact, even one that was not asked for.
            (HoldState::Ticketed, _) => return Ok(vec![self.end_ticketed(hold, reply)]),
            (HoldState::Held, Stage::Asking) => {
                match reply.flaw(&self.spec, hold.offer.key.class) {
                    Some(flaw) => {
                        hold.stage = Stage::Unsuitable;
                        HistoryEntry::new(
                            Kind::HoldUnsuitable,
                            format!("{} held {flaw}", hold.supplier),
                        )
                    }
                    None => {
                        (self.state, hold.stage) = (State::Held, Stage::Held);
                        HistoryEntry::new(
                            Kind::Held,
                            format!("{} holds {}", hold.supplier, hold.offer.key),
                        )
                    }
                }
            }
            _ => return Ok(Vec::new()),
        };
        hold.reply = Some(reply.over(hold.reply));
        self.progress.hold = Some(hold);
        Ok(vec![entry])
    }

    /// An operator can be wrong, so a hold that is called closed is abandoned, not forgotten.
    fn resolve(&mut self, id: &HoldId, reply: Reply, reason: &str, context: &Context) -> Outcome {
        let entry = HistoryEntry {
            abandoned: self.open_hold().filter(|_| reply.state.is_closed()).cloned(),
            ..HistoryEntry::new(Kind::HoldResolved, format!("{} by hand: {reason}", reply.state))
        };
        Ok([vec![entry], self.answer(id, reply, None, context)?].concat())
    }

    fn late_ticket(&mut self, hold: Hold, reply: Reply) -> Vec<HistoryEntry> {
        if self.has_ticket_from(&hold.id) {
            return Vec::new();
        }
        let Hold { id, supplier, .. } = &hold;
        if !self.state.is_live() {
            let issued = issued(&hold, &reply);
            let state = self.state;
            let detail = format!("{issued} on hold {id}, though the order is already {state}");
            return vec![HistoryEntry::new(Kind::TicketUnwanted, detail)];
        }
        let other = self.open_hold().cloned();
        let mut detail = format!("{supplier} ticketed hold {id} after all");
        if let Some(other) = &other {
            detail += &format!("; giving back hold {}", other.id);
        }
        let adopted =
            HistoryEntry { abandoned: other, ..HistoryEntry::new(Kind::HoldAdopted, detail) };
        vec![adopted, self.end_ticketed(hold, reply)]
    }

    /// The supplier has proved that no seat is held.
    fn close(
        &mut self,
        hold: Hold,
        reply: &Reply,
        next: Option<Attempt>,
        &Context { now, period, ref paused, .. }: &Context,
    ) -> Vec<HistoryEntry> {
        self.progress.hold = None;
        self.state = State::Watching;
        let refused =
            (reply.state == HoldState::Refused).then(|| reply.reason.unwrap_or(Reason::Unknown));
        let detail = match refused {
            Some(reason) => format!("{} refused {}: {reason}", hold.supplier, hold.offer.key),
            None => format!("{}'s hold on {} is {}", hold.supplier, hold.offer.key, reply.state),
        };
        let kind = match hold.stage {
            Stage::Held | Stage::Confirming => Kind::HoldLost,
            _ if refused.is_some() => Kind::HoldRefused,
            _ => Kind::HoldClosed,
        };
        let mut entries = vec![HistoryEntry::new(kind, detail)];
        let unconfirmed = self.spec.asked.mode == Mode::Hold
            && hold.stage == Stage::Held
            && (reply.state == HoldState::Expired || lapsed(&hold, now));
        let Offer { key, count, .. } = hold.offer;
        match refused {
            _ if hold.stage == Stage::Cancelling => entries.push(self.end_cancelled()),
            _ if hold.stage == Stage::Expiring || unconfirmed || now >= self.spec.ends() => {
                entries.push(self.end_expired(now));
            }
            Some(Reason::Passenger) => {
                self.state = State::Failed;
                entries.push(HistoryEntry::new(
                    Kind::Failed,
                    "a passenger must act before a ticket is sold",
                ));
            }
            Some(Reason::TrainUnavailable | Reason::TripConflict) => {
                self.progress.memory.dropped.push((key.date, key.train));
            }
            Some(Reason::SoldOut | Reason::NotOnSale) if hold.stage == Stage::Asking => {
                self.progress.refused = Some((key, count));
            }
            // These say nothing against the offer or the order, so neither backs off.
            Some(Reason::Busy | Reason::Account) if hold.stage == Stage::Asking => {
                if let Some(attempt) = next.filter(|next| paused.allows_holds_with(&next.supplier))
                {
                    entries.push(self.ask(hold.offer, attempt));
                }
            }
            _ => {
                let shunned = &mut self.progress.memory.shunned;
                let previous = shunned.extract_if(.., |(known, _)| *known == key).last();
                shunned.push((key, Backoff::after(previous.map(|p| p.1), count, period, now)));
                shunned.drain(..shunned.len().saturating_sub(MAX_SHUNNED));
            }
        }
        entries
    }

    fn check_version(&self, seen: Option<i32>) -> Result<(), Refusal> {
        match seen {
            Some(seen) if seen != self.version => {
                Err(Refusal::Changed { seen, current: self.version })
            }
            _ => Ok(()),
        }
    }

    fn confirm(&mut self, seen: Option<i32>, now: Time) -> Outcome {
        let confirmed = self.progress.hold.as_ref().and_then(|hold| hold.confirmed_version);
        // A node of format 1 does not keep the version that was confirmed.
        let is_paid = matches!(self.state, State::Confirming | State::Ticketed);
        let is_repeat = confirmed.map_or(is_paid, |version| seen == Some(version));
        if !is_repeat {
            self.check_version(seen)?;
        }
        match self.state {
            State::Confirming | State::Ticketed => Ok(Vec::new()),
            State::Held if now >= self.spec.ends() => {
                Err(Refusal::Conflict(self.state, "past its deadline it cannot be confirmed"))
            }
            State::Held => {
                self.enter(State::Confirming, Stage::Confirming);
                if let Some(hold) = &mut self.progress.hold {
                    hold.confirmed_version = Some(self.version);
                }
                Ok(vec![HistoryEntry::new(Kind::Confirming, "paying for the held seats")])
            }
            state => Err(Refusal::Conflict(state, "it has no hold to confirm")),
        }
    }

    fn cancel(&mut self) -> Outcome {
        match self.state {
            State::Watching => Ok(vec![self.end_cancelled()]),
            State::Holding | State::Held => Ok(vec![self.release(Stage::Cancelling, "cancelled")]),
            State::Confirming | State::Ticketed => {
                Err(Refusal::Conflict(self.state, "it is too late to cancel"))
            }
            State::Cancelling | State::Cancelled | State::Expired | State::Failed => Ok(Vec::new()),
        }
    }

    fn amend(&mut self, amendment: &Amendment, now: Time) -> Outcome {
        self.check_version(amendment.version)?;
        if self.state != State::Watching {
            return Err(Refusal::Conflict(
                self.state,
                "it cannot be changed; only a watching one can",
            ));
        }
        let before = self.spec.clone();
        amendment.apply(&mut self.spec, now)?;
        let dates = &self.spec.asked.dates;
        self.progress.memory.reported.retain(|(_, key)| dates.contains(&key.date));
        let changed = self.spec != before;
        Ok(Vec::from_iter(changed.then(|| HistoryEntry::new(Kind::Amended, "it keeps its place"))))
    }

    fn tick(&mut self, now: Time) -> Vec<HistoryEntry> {
        let overdue = now >= self.spec.ends();
        let unconfirmed = self.spec.asked.mode == Mode::Hold
            && self.open_hold().is_some_and(|hold| lapsed(hold, now));
        match self.state {
            State::Watching if overdue => vec![self.end_expired(now)],
            State::Holding | State::Held if overdue => {
                vec![self.release(Stage::Expiring, "out of time")]
            }
            State::Held if unconfirmed => {
                vec![self.release(Stage::Expiring, "not confirmed in time")]
            }
            State::Held if self.spec.asked.mode == Mode::Ticket => {
                self.confirm(None, now).unwrap_or_default()
            }
            _ => Vec::new(),
        }
    }

    fn enter(&mut self, state: State, stage: Stage) {
        self.state = state;
        if let Some(hold) = &mut self.progress.hold {
            hold.stage = stage;
        }
    }

    fn release(&mut self, stage: Stage, why: &str) -> HistoryEntry {
        self.enter(State::Cancelling, stage);
        HistoryEntry::new(Kind::Cancelling, format!("{why}; releasing the open hold"))
    }

    fn end_ticketed(&mut self, hold: Hold, reply: Reply) -> HistoryEntry {
        let entry = HistoryEntry::new(Kind::Ticketed, issued(&hold, &reply));
        self.state = State::Ticketed;
        self.progress.hold = Some(Hold { reply: Some(reply.over(hold.reply)), ..hold });
        entry
    }

    fn end_cancelled(&mut self) -> HistoryEntry {
        self.state = State::Cancelled;
        HistoryEntry::new(Kind::Cancelled, "cancelled on request")
    }

    fn end_expired(&mut self, now: Time) -> HistoryEntry {
        self.state = State::Expired;
        let why = match self.spec.asked.deadline.map(Time::from) {
            _ if now < self.spec.ends() => "the hold was not confirmed in time",
            Some(deadline) if deadline <= now => "the deadline passed",
            _ => "the last date passed",
        };
        HistoryEntry::new(Kind::Expired, why)
    }
}

fn issued(hold: &Hold, reply: &Reply) -> String {
    let number = reply.ticket_number.as_deref().unwrap_or("without a number");
    format!("{} issued ticket {number}", hold.supplier)
}

fn lapsed(hold: &Hold, now: Time) -> bool {
    hold.reply.as_ref().and_then(|reply| reply.expires_at).is_some_and(|expiry| expiry <= now)
}

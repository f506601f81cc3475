//! Nobody has two tickets or two refunds, no limit is overspent, and statements are right. It goes by
//! the suppliers' own records.

use std::collections::BTreeSet;

use crate::{
    coverage::Subject,
    domain::{
        calendar::Time,
        order::{HistoryEntry, HoldId, HoldState, Kind, Order, RefundState, Reply},
        reconciling::report::Ended,
        statement::SaleKind,
    },
    load::LIMITED,
    models::{suppliers::Asked, timetable::hops},
    world::World,
};

/// For the report of what a run has reached.
#[derive(Clone, Copy, strum::VariantNames)]
pub enum SaleOutcome {
    WaitlistTicket,
    WaitlistBeatsHold,
    HoldBeatsWaitlist,
    Refunded,
    RefundRefused,
    LimitReached,
    TicketAdopted,
    RefundAdopted,
    StrayClosed,
    ResumedByItself,
    LeftToOperator,
}

#[derive(Default)]
pub struct Money {
    /// The holds that an operator has called closed without knowing.
    settled_by_hand: BTreeSet<HoldId>,
    /// The entries and refunds whose claims were ever committed.
    claimed: BTreeSet<HoldId>,
    pub limit_is_lifted: bool,
}

impl World {
    pub fn reached(&mut self, outcome: SaleOutcome) {
        self.coverage.count(Subject::Sale, outcome as usize);
    }

    pub fn note_sale(&mut self, order: &Order, entry: &HistoryEntry) {
        let abandoned = entry.abandoned.as_ref().map(|hold| hold.id.clone());
        match entry.kind {
            Kind::HoldResolved => self.money.settled_by_hand.extend(abandoned),
            // It ends, rather than buy for passengers whom the hold that it gives back may seat.
            Kind::Partial if entry.detail.to_string().contains("was being paid for") => {
                self.progress.may_fail.insert(order.id);
            }
            Kind::WaitlistJoining => {
                self.money.claimed.extend(order.open_entry().map(|open| open.id.clone()));
            }
            Kind::RefundAsked => {
                self.money.claimed.extend(order.progress.refunds.iter().map(|one| one.id.clone()));
            }
            Kind::WaitlistTicketed if abandoned.is_some() => {
                self.reached(SaleOutcome::WaitlistBeatsHold)
            }
            Kind::WaitlistTicketed => self.reached(SaleOutcome::WaitlistTicket),
            Kind::Confirming if order.progress.entry.is_some() => {
                self.reached(SaleOutcome::HoldBeatsWaitlist)
            }
            Kind::Refunded => self.reached(SaleOutcome::Refunded),
            Kind::RefundRefused => self.reached(SaleOutcome::RefundRefused),
            Kind::RefundAdopted => self.reached(SaleOutcome::RefundAdopted),
            Kind::HoldAdopted if self.sql.frequency.value.lost.is_some() => {
                self.reached(SaleOutcome::TicketAdopted);
            }
            _ => {}
        }
    }

    fn tickets(&self) -> impl Iterator<Item = (&HoldId, &Asked, Reply)> {
        self.suppliers.all(i64::MAX).filter(|(_, _, reply)| reply.state == HoldState::Ticketed)
    }

    /// A ticket has just been issued, from a hold or from the waitlist.
    pub fn check_ticket(&mut self, id: &HoldId) {
        let Some((asked, _)) = self.suppliers.get(id) else { return };
        let order = &asked.record.order;
        let ridden = hops(asked.offer.stations());
        let is_twice = |(other, theirs, _): &(&HoldId, &Asked, Reply)| {
            *other != id
                && theirs.record.order.id == order.id
                && hops(theirs.offer.stations()).any(|hop| ridden.contains(&hop))
                && theirs.passengers.iter().any(|one| asked.passengers.contains(one))
                && [id, other].iter().all(|one| !self.money.settled_by_hand.contains(*one))
        };
        let twin = self.tickets().find(is_twice).map(|(other, ..)| other.clone());
        if let Some(other) = twin {
            let order = order.id;
            return self
                .fail(format!("order {order} has two tickets for one stretch: {other} and {id}"));
        }
        if order.distributor == LIMITED {
            self.check_limit();
        }
    }

    /// A ticket that an operator has called closed, or that no order could adopt, is outside it.
    fn check_limit(&mut self) {
        let Some(limit) = self.load.daily_limit.filter(|_| !self.money.limit_is_lifted) else {
            return;
        };
        let counted = self.tickets().filter(|(id, asked, _)| {
            asked.record.order.distributor == LIMITED
                && !self.money.settled_by_hand.contains(*id)
                && !self.progress.reconciled.contains(*id)
        });
        let spent: u64 = counted
            .filter_map(|(_, _, reply)| reply.total_fen)
            .map(|total| u64::from(total.0))
            .sum();
        self.require(spent <= limit, format_args!("{spent} fen are spent, of a limit of {limit}"));
        if spent == limit {
            self.reached(SaleOutcome::LimitReached);
        }
    }

    fn check_cleared(&mut self, id: &HoldId) {
        let is_claimed = self.money.claimed.contains(id);
        self.require(is_claimed, format_args!("{id} was sent, and its claim never committed"));
        let is_cleared = self.safety.cleared.contains(id);
        self.require(is_cleared, format_args!("{id} was sent, and no guard had cleared it"));
    }

    pub fn check_new_entry(&mut self, id: &HoldId, order: &Order) {
        self.check_cleared(id);
        let has_another = self.after_sales.entries.values().any(|other| {
            other.reply.state.is_open()
                && other.record.as_ref().is_some_and(|its| its.order.id == order.id)
        });
        self.require(!has_another, format_args!("order {} has two open entries", order.id));
    }

    pub fn check_new_refund(&mut self, id: &HoldId, ticket: &HoldId, passengers: &[u8]) {
        self.check_cleared(id);
        let is_twice = self.after_sales.refunds.values().any(|other| {
            other.ticket == *ticket
                && other.reply.state != RefundState::Refused
                && other.passengers.iter().any(|one| passengers.contains(one))
        });
        self.require(!is_twice, format_args!("ticket {ticket} is refunded twice, by {id}"));
        let is_on_it = self.tickets().any(|(its, asked, _)| {
            its == ticket && passengers.iter().all(|one| asked.passengers.contains(one))
        });
        self.require(is_on_it, format_args!("refund {id} is for seats that were never issued"));
    }

    /// Reconciling closes nothing that an order is working on, unless that came back with a replica.
    pub fn check_stray(&mut self, id: &HoldId) {
        let is_in_use = self.sql.is_open(id) || self.sql.follow_ups.contains_key(id);
        self.require(
            !is_in_use || self.safety.has_gone_back,
            format_args!("reconciling closes {id}, which is in use"),
        );
        self.reached(SaleOutcome::StrayClosed);
    }

    /// It raises no false alarm, and lifts no pause but that of a loss.
    pub fn save_and_check_run(&mut self, run: &Ended, now: Time) -> bool {
        let has_cause = self.safety.has_gone_back || !run.is_complete;
        if let Some(finding) = run.report.unexplained.first().filter(|_| !has_cause) {
            self.fail(format!("nothing was lost, and this is unexplained: {finding:?}"));
        }
        let has_ended_loss = self.sql.save_run(run, now);
        if has_ended_loss {
            self.reached(SaleOutcome::ResumedByItself);
            let may =
                self.load.resumes_after_loss && self.load.abilities().iter().all(|one| one.listing);
            self.require(
                may,
                format_args!("booking has resumed, and that was the operator's to do"),
            );
            let is_paused = self.sql.frequency.value.paused.booking;
            let is_right = is_paused || !self.sql.is_paused_by_operator;
            self.require(is_right, format_args!("reconciling has lifted the operator's own pause"));
        }
        has_ended_loss
    }

    /// After the healing: nothing is pending or stray, and each sum is its supplier's.
    pub fn accounts_are_settled(&self) -> Result<(), String> {
        for (id, entry) in
            self.after_sales.entries.iter().filter(|(_, one)| one.reply.state.is_open())
        {
            let own = |order: &Order| {
                order.open_entry().is_some_and(|open| open.id == *id && !open.is_leaving)
            };
            if entry.record.is_some() && !self.sql.orders().any(own) {
                return Err(format!("entry {id} is open at its supplier, and no order wants it"));
            }
        }
        let mut sums = Vec::new();
        for order in self.sql.orders() {
            if order.progress.refunds.iter().any(|one| one.state == RefundState::Pending) {
                return Err(format!("order {} has a pending refund", order.id));
            }
            let own = self.tickets().filter(|(id, ..)| order.has_ticket_from(id));
            sums.extend(own.map(|(id, _, reply)| (id, SaleKind::Ticket, reply.total_fen)));
            let refunded = self.after_sales.refunds.iter().filter(|(_, one)| {
                one.reply.state == RefundState::Refunded && order.has_ticket_from(&one.ticket)
            });
            sums.extend(refunded.map(|(id, one)| (id, SaleKind::Refund, one.reply.refund_fen)));
        }
        let lines: Vec<_> =
            self.sql.sales.iter().map(|one| (&one.id, one.kind, Some(one.amount_fen))).collect();
        if lines.len() != sums.len() || !sums.iter().all(|sum| lines.contains(sum)) {
            return Err(format!("the statement has {lines:?}, and the suppliers {sums:?}"));
        }
        let reserved: u64 =
            self.sql.orders().map(|order| u64::from(order.progress.reserved.0)).sum();
        match self.sql.accounts.0.get(&LIMITED).filter(|account| account.reserved != reserved) {
            Some(account) => Err(format!("{} fen are reserved, for {reserved}", account.reserved)),
            None => Ok(()),
        }
    }
}

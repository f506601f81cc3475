//! The suppliers' waitlists, refunds and listings.

use std::{collections::BTreeMap, sync::Arc};

use super::suppliers::{Asked, seat_on};
use crate::{
    domain::{
        booking::follow_ups::{Answer, FollowUpCall},
        order::{
            EntryReply, EntryState, HoldId, HoldState, Order, Reason, RefundReply, RefundState,
        },
        railway::seats::{Fen, Offer},
        reconciling::{
            listing::{Listed, ListedKind, Page, SentOffer, Traveller, What},
            reconciler::{StrayCall, StrayState},
        },
        storage::{Record, follow_up::Task},
    },
    faults::Mishap,
    world::World,
};

const PAGE: usize = 4;
/// For each passenger.
const FEE: Fen = Fen(3300);

#[derive(Default)]
pub struct AfterSales {
    pub entries: BTreeMap<HoldId, Entry>,
    pub refunds: BTreeMap<HoldId, Refund>,
}

pub struct Entry {
    supplier: usize,
    /// `None` if the first call was a withdrawal.
    pub record: Option<Arc<Record>>,
    choices: Vec<Offer>,
    pub reply: EntryReply,
    pending_until: i64,
}

pub struct Refund {
    supplier: usize,
    pub record: Arc<Record>,
    pub ticket: HoldId,
    pub passengers: Vec<u8>,
    pub reply: RefundReply,
    pending_until: i64,
}

impl Entry {
    fn shown(&self, now: i64) -> EntryReply {
        let is_pending = self.reply.state.is_open() && now < self.pending_until;
        if is_pending { EntryReply::bare(EntryState::Pending) } else { self.reply.clone() }
    }
}

impl Refund {
    fn shown(&self, now: i64) -> RefundReply {
        if now < self.pending_until {
            RefundReply::bare(RefundState::Pending)
        } else {
            self.reply.clone()
        }
    }
}

impl World {
    pub fn serve_follow_up(&mut self, call: &FollowUpCall) -> Answer {
        let FollowUpCall { supplier, id, task, record } = call.clone();
        match (task, record) {
            (Task::Join, Some(record)) if !self.after_sales.entries.contains_key(&id) => {
                self.queue_entry(&id, supplier, record);
            }
            (Task::Refund | Task::AwaitRefund, Some(record))
                if !self.after_sales.refunds.contains_key(&id) =>
            {
                self.open_refund(&id, supplier, record);
            }
            (Task::Withdraw | Task::Abandon, _) => self.withdraw(&id, supplier),
            _ => {}
        }
        let AfterSales { entries, refunds } = &self.after_sales;
        let entry = entries.get(&id).map(|one| Answer::Entry(one.shown(self.now)));
        let answer = entry.or(refunds.get(&id).map(|one| Answer::Refund(one.shown(self.now))));
        let state = match &answer {
            Some(Answer::Entry(reply)) => reply.state.to_string(),
            Some(Answer::Refund(reply)) => reply.state.to_string(),
            _ => "unknown".into(),
        };
        self.tell(format_args!("a call {task} on {id}: {state}"));
        answer.unwrap_or(Answer::Unknown)
    }

    fn pending_until(&mut self) -> i64 {
        self.now + if self.befalls(Mishap::HoldPending) { self.dice.within(1..=6000) } else { 0 }
    }

    fn queue_entry(&mut self, id: &HoldId, supplier: usize, record: Arc<Record>) {
        let order = &record.order;
        let Some(asked) = order.open_entry().filter(|entry| entry.id == *id) else { return };
        self.check_new_entry(id, order);
        let mut reply = EntryReply::bare(EntryState::Queued);
        if self.befalls(Mishap::EntryRefused) {
            let reason = self.dice.pick(&[Reason::Full, Reason::Busy, Reason::Passenger]);
            self.progress.may_fail.extend((reason == Reason::Passenger).then_some(order.id));
            reply = EntryReply { reason: Some(reason), ..EntryReply::bare(EntryState::Refused) };
        }
        let (choices, pending_until) = (asked.choices.clone(), self.pending_until());
        let entry = Entry { supplier, record: Some(record), choices, reply, pending_until };
        self.after_sales.entries.insert(id.clone(), entry);
    }

    /// An unknown id is recorded as withdrawn, so that a late request queues nothing.
    fn withdraw(&mut self, id: &HoldId, supplier: usize) {
        let reply = EntryReply::bare(EntryState::Withdrawn);
        let unknown = Entry {
            supplier,
            record: None,
            choices: Vec::new(),
            reply: reply.clone(),
            pending_until: 0,
        };
        let is_open =
            self.after_sales.entries.entry(id.clone()).or_insert(unknown).reply.state.is_open();
        if is_open && self.befalls(Mishap::EntryFilledAtLast) {
            self.fill(id, 0);
        } else if let Some(entry) = self.after_sales.entries.get_mut(id).filter(|_| is_open) {
            entry.reply = reply;
        }
    }

    /// The railway gives returned seats to an open entry, if there is one.
    pub fn fill_an_entry(&mut self) {
        let open = self.after_sales.entries.iter().filter(|(_, entry)| entry.reply.state.is_open());
        let open: Vec<(HoldId, usize)> =
            open.map(|(id, one)| (id.clone(), one.choices.len())).collect();
        if !open.is_empty() {
            let (id, choices) = self.dice.pick(&open);
            let choice = self.dice.below(choices);
            self.fill(&id, choice);
        }
    }

    fn fill(&mut self, id: &HoldId, choice: usize) {
        let Some(entry) = self.after_sales.entries.get_mut(id) else { return };
        let Some(record) = entry.record.clone() else { return };
        let (offer, party) = (entry.choices[choice].key, record.order.spec.party);
        let seats = vec![seat_on(&offer); party.into()];
        entry.reply = EntryReply {
            choice: Some(choice),
            total_fen: seats.iter().map(|seat| seat.fare_fen).sum(),
            seats: Some(seats),
            ..EntryReply::bare(EntryState::Ticketed)
        };
        let (supplier, passengers) = (entry.supplier, (0..party).collect());
        let asked = Asked { record, supplier, offer, passengers, was_granted: true };
        self.suppliers.add_ticket(id.clone(), asked, entry.reply.clone().ticket());
        self.tell(format_args!("the railway fills entry {id}"));
        self.check_ticket(id);
    }

    /// It refunds whatever it is asked to, so that only seatwatch can prevent a second refund.
    fn open_refund(&mut self, id: &HoldId, supplier: usize, record: Arc<Record>) {
        let Some(asked) = record.order.refund(id).cloned() else { return };
        self.check_new_refund(id, &asked.hold_id, &asked.passengers);
        let seats = asked.passengers.len() as u8;
        let reply = if self.befalls(Mishap::RefundRefused) {
            RefundReply::bare(RefundState::Refused)
        } else {
            RefundReply {
                refund_fen: Some(Fen(50_000).times(seats)),
                fee_fen: Some(FEE.times(seats)),
                ..RefundReply::bare(RefundState::Refunded)
            }
        };
        let (ticket, passengers, pending_until) =
            (asked.hold_id, asked.passengers, self.pending_until());
        let refund = Refund { supplier, record, ticket, passengers, reply, pending_until };
        self.after_sales.refunds.insert(id.clone(), refund);
    }

    /// By id, which is also the cursor.
    pub fn listing(&mut self, supplier: usize, cursor: Option<String>) -> Page {
        self.lapse_holds();
        let AfterSales { entries, refunds } = &self.after_sales;
        let mut items: BTreeMap<&HoldId, Listed> = BTreeMap::new();
        let listed = |id: &HoldId, order: &Order, places: &[u8], what| {
            let traveller = |place: &u8| {
                let one = &order.spec.passengers[usize::from(*place)];
                Traveller { name: one.name.clone(), id_number: one.id_number.clone() }
            };
            let order = Some(order.id).filter(|_| !matches!(what, What::Refund { .. }));
            Listed {
                id: id.clone(),
                order,
                passengers: places.iter().map(traveller).collect(),
                what,
            }
        };
        for (id, asked, reply) in
            self.suppliers.all(self.now).filter(|one| one.1.supplier == supplier)
        {
            let order = &asked.record.order;
            let Some(hold) = order.open_hold(id) else { continue };
            let (offer, max_fare) =
                (Some(SentOffer::from(&hold.offer)), hold.max_fare(&order.spec));
            items.insert(
                id,
                listed(id, order, &asked.passengers, What::Hold { offer, max_fare, reply }),
            );
        }
        for (id, entry) in entries.iter().filter(|(_, one)| one.supplier == supplier) {
            let Some(Record { order, .. }) = entry.record.as_deref() else { continue };
            let choices = entry.choices.iter().map(SentOffer::from).collect();
            let what = What::Entry { choices, reply: entry.shown(self.now) };
            items.insert(id, listed(id, order, &Vec::from_iter(0..order.spec.party), what));
        }
        for (id, refund) in refunds.iter().filter(|(_, one)| one.supplier == supplier) {
            let what =
                What::Refund { ticket: refund.ticket.clone(), reply: refund.shown(self.now) };
            items.insert(id, listed(id, &refund.record.order, &refund.passengers, what));
        }
        let rest = items.into_values().filter(|item| Some(&item.id.0) > cursor.as_ref());
        let items: Vec<Listed> = rest.take(PAGE).collect();
        Page { next_cursor: items.get(PAGE - 1).map(|last| last.id.0.clone()), items }
    }

    pub fn serve_stray(
        &mut self,
        StrayCall { supplier, id, kind, closes }: &StrayCall,
    ) -> StrayState {
        if *closes {
            self.tell(format_args!("reconciling closes {id}"));
            self.check_stray(id);
        }
        if *kind == ListedKind::Waitlist {
            if *closes {
                self.withdraw(id, *supplier);
            }
            return match self.after_sales.entries[id].reply.state {
                EntryState::Ticketed => StrayState::Ticketed,
                state if state.is_open() => StrayState::Open,
                _ => StrayState::Closed,
            };
        }
        if *closes {
            self.release_at_supplier(id);
        }
        match self.suppliers.shown(id, self.now).map(|reply| reply.state) {
            Some(HoldState::Ticketed) => StrayState::Ticketed,
            Some(state) if state.is_closed() => StrayState::Closed,
            _ => StrayState::Open,
        }
    }
}

//! One run of reconciling: every listing, a page at a time, and the acts that each page calls for.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::{Effect, Phase, Stored, StrayCall, StrayState};
use crate::domain::{
    booking::suppliers::CallFailure,
    message::{Message, msg},
    order::{Abilities, HoldId, Kind},
    reconciling::{
        judging::{Judge, Verdict},
        listing::{Listed, Page},
        report::{Ended, Finding, ListingFailure, Occasion, Reconciliation, Report},
    },
    storage::{Change, Outcome, Rejection},
};

/// What one pass adopts or closes can explain what it had already passed.
const PASSES: u8 = 3;
const IN_FLIGHT: usize = 16;
/// Ends a listing whose cursors go round.
const MAX_PAGES: u32 = 100_000;

pub(super) struct Run {
    pub occasion: Occasion,
    pub report: Report,
    /// Those with `listing`, each with its place in the settings.
    suppliers: Vec<(usize, String)>,
    may_end_loss: bool,
    before: Reconciliation,
    /// By supplier: a ticket that its listing must have, and has not had yet.
    awaited: BTreeMap<String, HoldId>,
    explained: BTreeSet<HoldId>,
    pass: Pass,
    step: Step,
    waiting: VecDeque<(Finding, Verdict)>,
    started: BTreeMap<HoldId, (Finding, Action)>,
}

#[derive(Default)]
struct Pass {
    number: u8,
    /// A place in `Run::suppliers`.
    supplier: usize,
    cursor: Option<String>,
    pages: u32,
    has_changed_something: bool,
    /// Something is still open or unrecorded, so a later run may find otherwise.
    has_loose_ends: bool,
}

enum Step {
    Listing,
    Reading(Vec<Listed>),
    Acting,
    Saving,
}

enum Action {
    Recording {
        adopts: bool,
    },
    /// Its own order may have closed it since it was listed.
    Asking,
    Closing,
}

impl Run {
    pub fn begin<C>(
        suppliers: &[Abilities],
        occasion: Occasion,
        may_end_loss: bool,
        stored: Stored,
        mut report: Report,
        effects: &mut Vec<Effect<C>>,
    ) -> Self {
        report
            .skipped
            .extend(suppliers.iter().filter(|one| !one.listing).map(|one| one.name.clone()));
        let listing = suppliers.iter().enumerate().filter(|(_, one)| one.listing);
        let is_for_loss = matches!(occasion, Occasion::Loss(_));
        let mut run = Self {
            occasion,
            report,
            suppliers: listing.map(|(place, one)| (place, one.name.clone())).collect(),
            may_end_loss,
            before: stored.reconciliation,
            awaited: if is_for_loss { stored.latest_tickets } else { BTreeMap::new() },
            explained: BTreeSet::new(),
            pass: Pass::default(),
            step: Step::Listing,
            waiting: VecDeque::new(),
            started: BTreeMap::new(),
        };
        run.list(effects);
        run
    }

    pub fn phase(&self) -> Phase {
        match self.step {
            Step::Listing => Phase::Listing,
            Step::Reading(_) => Phase::ReadingKnown,
            Step::Acting => Phase::Acting,
            Step::Saving => Phase::Saving,
        }
    }

    /// The one whose page is at hand.
    pub fn supplier(&self) -> &str {
        &self.suppliers[self.pass.supplier].1
    }

    fn list<C>(&mut self, effects: &mut Vec<Effect<C>>) {
        let Some(&(supplier, _)) = self.suppliers.get(self.pass.supplier) else {
            return self.end_pass(effects);
        };
        self.step = Step::Listing;
        let cursor = self.pass.cursor.clone();
        effects.push(Effect::List { supplier, since: self.report.since, cursor });
    }

    pub fn listed<C>(&mut self, result: Result<Page, CallFailure>, effects: &mut Vec<Effect<C>>) {
        self.pass.pages += 1;
        match result {
            Err(why) => self.give_up_on_supplier(msg::listing_failed(why.cause), effects),
            Ok(page)
                if page.next_cursor.is_some() && page.next_cursor == self.pass.cursor
                    || self.pass.pages > MAX_PAGES =>
            {
                self.give_up_on_supplier(msg::listing_never_ends(), effects);
            }
            Ok(Page { items, next_cursor }) => {
                self.pass.cursor = next_cursor;
                effects.push(Effect::ReadKnown(items.clone()));
                self.step = Step::Reading(items);
            }
        }
    }

    pub fn give_up_on_supplier<C>(&mut self, why: Message, effects: &mut Vec<Effect<C>>) {
        let (supplier, cause) = (self.supplier().into(), why.to_string());
        self.report.failed.push(ListingFailure { supplier, cause, message: Some(why) });
        self.next_supplier(effects);
    }

    fn next_supplier<C>(&mut self, effects: &mut Vec<Effect<C>>) {
        self.pass.supplier += 1;
        self.pass.cursor = None;
        self.pass.pages = 0;
        self.list(effects);
    }

    pub fn judge_page(&mut self, judge: &Judge) {
        let Step::Reading(items) = std::mem::replace(&mut self.step, Step::Acting) else { return };
        self.report.compared += items.len() as u64;
        self.awaited.retain(|_, id| items.iter().all(|item| item.id != *id));
        for item in &items {
            let finding = Finding {
                hold_id: item.id.clone(),
                kind: item.kind(),
                supplier: judge.supplier.into(),
                order_id: judge.known.order_of(item),
                detail: String::new(),
                message: None,
            };
            self.waiting.push_back((finding, judge.judge(item)));
        }
    }

    /// Starts what waits, and goes on to the next page when all of this one is done.
    pub fn go_on<C>(&mut self, effects: &mut Vec<Effect<C>>) {
        while self.started.len() < IN_FLIGHT
            && let Some((finding, verdict)) = self.waiting.pop_front()
        {
            let id = finding.hold_id.clone();
            match verdict {
                _ if self.started.contains_key(&id) => {}
                Verdict::InOrder => self.in_order(&id),
                Verdict::Unexplained(detail) => self.unexplained(finding, detail),
                Verdict::Close => self.call(finding, Action::Asking, effects),
                Verdict::Record { order, event, adopts } => {
                    effects
                        .push(Effect::Record(id.clone(), Change::unfenced(order, *event).into()));
                    self.started.insert(id, (finding, Action::Recording { adopts }));
                }
            }
        }
        if matches!(self.step, Step::Acting) && self.started.is_empty() {
            if self.pass.cursor.is_some() {
                self.list(effects)
            } else if let Some(id) = self.awaited.get(self.supplier()) {
                self.give_up_on_supplier(msg::listing_lacks_ticket(id), effects)
            } else {
                self.next_supplier(effects)
            }
        }
    }

    fn call<C>(&mut self, finding: Finding, action: Action, effects: &mut Vec<Effect<C>>) {
        effects.push(Effect::Call(StrayCall {
            supplier: self.suppliers[self.pass.supplier].0,
            id: finding.hold_id.clone(),
            kind: finding.kind,
            closes: matches!(action, Action::Closing),
        }));
        self.started.insert(finding.hold_id.clone(), (finding, action));
    }

    pub fn answered<C>(
        &mut self,
        id: &HoldId,
        result: Result<StrayState, CallFailure>,
        effects: &mut Vec<Effect<C>>,
    ) {
        let Some((finding, action)) = self.started.remove(id) else { return };
        match (action, result) {
            (_, Ok(StrayState::Ticketed)) => {
                self.pass.has_changed_something = true;
                self.loose_end(finding, msg::just_ticketed());
            }
            (Action::Asking, Ok(StrayState::Closed)) => self.in_order(id),
            (Action::Asking, _) => self.call(finding, Action::Closing, effects),
            (_, Ok(StrayState::Closed)) => {
                self.in_order(id);
                self.report.add(|report| &mut report.released, finding.saying(msg::stray_closed()));
            }
            (_, open) => {
                let why = open.err().map(|why| why.to_string());
                self.loose_end(
                    finding,
                    why.into_iter().fold(msg::stray_still_open(), msg::because),
                );
            }
        }
    }

    pub fn recorded(&mut self, id: &HoldId, outcome: Outcome) {
        let Some((finding, Action::Recording { adopts })) = self.started.remove(id) else { return };
        self.pass.has_changed_something = true;
        let history = match outcome {
            Ok(Ok(applied)) => applied.history,
            Ok(Err(Rejection::Refused(why))) => {
                return self.unexplained(finding, why.fault().into());
            }
            Ok(Err(_)) => return self.unexplained(finding, msg::order_is_gone()),
            Err(_) => return self.loose_end(finding, msg::not_recorded()),
        };
        match history.first() {
            Some(entry) if entry.kind == Kind::TicketUnwanted => {
                self.unexplained(finding, entry.detail.clone());
            }
            Some(entry) if adopts => {
                self.in_order(id);
                self.report.add(|report| &mut report.adopted, finding.saying(entry.detail.clone()));
            }
            _ => self.in_order(id),
        }
    }

    fn in_order(&mut self, id: &HoldId) {
        if self.before.unexplained.iter().any(|old| old.hold_id == *id) {
            self.explained.insert(id.clone());
        }
    }

    /// A dismissal does not cover it, since it may yet become a ticket.
    fn loose_end(&mut self, finding: Finding, detail: Message) {
        self.pass.has_loose_ends = true;
        self.unexplained(finding, detail);
    }

    fn unexplained(&mut self, finding: Finding, detail: Message) {
        if !self.before.dismissed.contains(&finding.hold_id) {
            self.report.add(|report| &mut report.unexplained, finding.saying(detail));
        }
    }

    fn end_pass<C>(&mut self, effects: &mut Vec<Effect<C>>) {
        let report = &mut self.report;
        let number = self.pass.number + 1;
        if self.pass.has_changed_something && !report.unexplained.is_empty() && number < PASSES {
            report.compared = 0;
            report.unexplained.clear();
            report.failed.clear();
            self.pass = Pass { number, ..Pass::default() };
            return self.list(effects);
        }
        let is_complete = report.failed.is_empty() && !self.pass.has_loose_ends;
        let is_all_explained = report.unexplained.is_empty() && report.skipped.is_empty();
        self.step = Step::Saving;
        effects.push(Effect::Save(Box::new(Ended {
            report: report.clone(),
            occasion: self.occasion,
            explained: self.explained.iter().cloned().collect(),
            is_complete,
            ends_loss: self.may_end_loss && is_complete && is_all_explained,
        })));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{
        polling::observation::Observation,
        railway::route::Route,
        reconciling::Known,
        samples::{NOW, SUPPLIERS, context_at},
        storage::high_water::Loss,
    };

    #[test]
    fn an_empty_listing_ends_no_loss_if_its_supplier_has_lately_sold_a_ticket() {
        let ends_loss = |has_sold: bool| {
            let supplier = Abilities { listing: true, ..SUPPLIERS[0].clone() };
            let name = supplier.name.clone();
            let latest_tickets =
                has_sold.then(|| (name.clone(), HoldId("a".into()))).into_iter().collect();
            let stored = Stored { reconciliation: Reconciliation::default(), latest_tickets };
            let loss = Loss { from: Some(NOW), to: NOW, noticed_at: NOW, is_only_pause: true };
            let effects: &mut Vec<Effect<()>> = &mut Vec::new();
            let mut run = Run::begin(
                &[supplier],
                Occasion::Loss(loss),
                true,
                stored,
                Report::default(),
                effects,
            );
            run.listed(Ok(Page::default()), effects);
            let polls = &BTreeMap::<Route, Observation>::new();
            run.judge_page(&Judge {
                supplier: &name,
                known: &Known::default(),
                polls,
                context: &context_at(NOW),
            });
            run.go_on(effects);
            let Some(Effect::Save(ended)) = effects.pop() else { panic!("{effects:?}") };
            ended.ends_loss
        };
        assert_eq!([false, true].map(ends_loss), [true, false]);
    }
}

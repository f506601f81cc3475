//! What the operator does after the database has lost commits, as the manual says.

use crate::{
    checks::{money::SaleOutcome, progress::RECONCILE_AFTER_MS},
    domain::{
        calendar::Time,
        order::{Event, HoldId, HoldState, Order, want::OrderId},
        reconciling::report::Finding,
    },
    load::START,
    world::{HEALED_AT, World},
};

impl World {
    /// Booking is resumed by hand only if it would not resume by itself.
    pub fn deal_with_loss(&mut self) {
        let abilities = self.load.abilities();
        let lists: Vec<bool> = abilities.iter().map(|one| one.listing).collect();
        let by_hand = self.compare_by_hand(&lists);
        let by_listing = !lists.contains(&true) || self.deal_with_findings();
        let resumes_by_itself = self.load.resumes_after_loss && !lists.contains(&false);
        if by_hand && by_listing && !resumes_by_itself {
            self.tell(format_args!("the operator resumes booking"));
            self.reached(SaleOutcome::LeftToOperator);
            self.sql.is_paused_by_operator = false;
            self.sql.tune(Time(START.0 + self.now), |stored| stored.set_booking_paused(false));
        }
    }

    /// At the suppliers without a listing: releases the holds that the database does not know, and
    /// cancels the orders that have such a ticket. Returns whether that is done.
    fn compare_by_hand(&mut self, lists: &[bool]) -> bool {
        let mut is_done = true;
        for (hold, order, state) in self.suppliers.live_holds() {
            let knows =
                |order: &Order| order.open_hold(&hold).is_some() || order.has_ticket_from(&hold);
            let is_known = self.sql.order(order).is_some_and(|record| knows(&record.order));
            let is_listed =
                self.suppliers.get(&hold).is_some_and(|(asked, _)| lists[asked.supplier]);
            if is_listed || is_known || self.sql.is_abandoned(&hold) {
                continue;
            }
            self.release_at_supplier(&hold);
            is_done &= self.write_off(hold, Some(order).filter(|_| state == HoldState::Ticketed));
        }
        is_done
    }

    /// Dismisses what a run since the healing could not explain. Returns whether nothing is left.
    fn deal_with_findings(&mut self) -> bool {
        let quiet_from = Time(START.0 + HEALED_AT + RECONCILE_AFTER_MS);
        let last = self.sql.reconciliation.last.clone();
        let Some(last) = last.filter(|run| run.at >= quiet_from) else { return false };
        for Finding { hold_id, order_id, .. } in last.unexplained.iter().cloned() {
            let is_adopted = self.sql.sales.iter().any(|sale| sale.id == hold_id);
            if !is_adopted && self.write_off(hold_id.clone(), order_id) {
                self.sql.reconciliation.dismiss(&hold_id);
            }
        }
        last.unexplained.is_empty() && last.failed.is_empty()
    }

    /// `ticketed` is the order for which it is a ticket. Returns whether that can buy no other.
    fn write_off(&mut self, hold: HoldId, ticketed: Option<OrderId>) -> bool {
        if self.progress.reconciled.insert(hold.clone()) {
            self.tell(format_args!("the operator deals with {hold}"));
        }
        let is_live =
            |id: &OrderId| self.sql.order(*id).is_some_and(|one| one.order.state.is_live());
        let Some(order) = ticketed.filter(is_live) else { return true };
        self.progress.may_be_cancelled.insert(order);
        self.ask_for(order, Event::Cancel(None));
        false
    }
}

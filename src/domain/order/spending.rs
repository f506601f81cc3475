//! What an order may buy under its distributor's rules, and what it has committed to pay.

use super::{Buyer, Context, Order};
use crate::domain::{
    message::{Message, msg},
    plan::choices,
    railway::seats::Fen,
};

impl Order {
    pub fn buyer(&self) -> Buyer {
        Buyer { distributor: self.distributor, reserved: self.progress.reserved }
    }

    pub(super) fn may_buy_from(&self, supplier: &str, context: &Context) -> bool {
        context.paused.allows_holds_with(supplier)
            && context.accounts.allows(self.distributor, supplier)
            && self.spec.asked.allows_supplier(supplier)
    }

    pub fn paid(&self) -> Fen {
        self.tickets().filter_map(|ticket| ticket.cost(&self.spec)).sum()
    }

    /// The most that it may still be charged. Of its plan and its entry, only one is ever paid for.
    pub fn may_yet_cost(&self) -> Fen {
        let plan: Fen = self.open_holds().filter_map(|hold| hold.cost(&self.spec)).sum();
        let entry = self.open_entry().and_then(|entry| {
            // One that was queued before there was a limit may have no cap.
            entry.max_fare.or_else(|| choices::most_for_one(&entry.choices, None))
        });
        plan.max(entry.unwrap_or_default().times(self.spec.party))
    }

    /// How paying for the open plan would break the day's spending limit, if it would.
    pub(super) fn over_limit(&self, context: &Context) -> Option<Message> {
        let room = context.accounts.room(self.buyer(), context.now.day())?;
        let cost: Option<Fen> = self.open_holds().map(|hold| hold.stated_cost(&self.spec)).sum();
        match cost {
            None => Some(msg::limit_needs_a_fare()),
            Some(cost) => (u64::from(cost.0) > room).then(|| msg::over_daily_limit(cost)),
        }
    }
}

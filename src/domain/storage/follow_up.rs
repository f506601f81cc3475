//! What is left to do with a supplier about a waitlist entry or a refund. SQL has a row for each,
//! written with the change to its order.

use std::time::Duration;

use serde::Serialize;
use utoipa::ToSchema;

use crate::domain::{
    calendar::Time,
    order::{EntryState, HoldId, Order, Refund, RefundState, want::OrderId},
};

/// When an urgent task is first due, and one that a callback has named.
pub const AT_ONCE: Time = Time(0);

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct FollowUp {
    /// The entry's, or the refund's.
    pub id: HoldId,
    pub order_id: OrderId,
    pub supplier: String,
    pub task: Task,
    /// When this task began.
    pub since: Time,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = FollowUpTask)]
pub enum Task {
    Join,
    /// Ask whether a queued entry has become a ticket.
    Check,
    Withdraw,
    /// Withdraw an entry that an operator has called closed. Nothing waits for it.
    Abandon,
    Refund,
    /// Its supplier has the refund, and has not settled it.
    AwaitRefund,
}

/// Each supplier has these queues, and none waits for another. Stored by number.
#[derive(Debug, Clone, Copy, PartialEq, strum::VariantArray)]
pub enum Queue {
    Urgent = 0,
    /// Joins can come by the million, when a sale opens.
    Joining = 1,
    Routine = 2,
}

impl Task {
    pub fn queue(self) -> Queue {
        match self {
            Self::Withdraw | Self::Refund => Queue::Urgent,
            Self::Join => Queue::Joining,
            Self::Check | Self::Abandon | Self::AwaitRefund => Queue::Routine,
        }
    }

    /// An urgent one goes ahead of every retry, whatever the clocks say.
    pub fn first_due(self, now: Time) -> Time {
        if self.queue() == Queue::Urgent { AT_ONCE } else { now }
    }

    /// Whether its call commits money, and so must not be sent if the database has lost its like.
    pub fn needs_clearing(self) -> bool {
        matches!(self, Self::Join | Self::Refund)
    }

    /// Whether its call is made from the order.
    pub fn needs_order(self) -> bool {
        matches!(self, Self::Join | Self::Refund | Self::AwaitRefund)
    }
}

impl FollowUp {
    const LONGEST_REFUND_REST: Duration = Duration::from_secs(300);

    pub fn all_of(order: &Order, now: Time) -> Vec<Self> {
        let new = |id: &HoldId, supplier: &str, task| Self {
            id: id.clone(),
            order_id: order.id,
            supplier: supplier.into(),
            task,
            since: now,
        };
        let entry = order.open_entry().map(|entry| {
            let task = match entry.state {
                _ if entry.is_leaving => Task::Withdraw,
                EntryState::Pending => Task::Join,
                _ => Task::Check,
            };
            new(&entry.id, &entry.supplier, task)
        });
        let of_refund = |refund: &Refund| {
            let task = if refund.acknowledged { Task::AwaitRefund } else { Task::Refund };
            Some(new(&refund.id, &order.ticket(&refund.hold_id)?.supplier, task))
        };
        let pending = order.progress.refunds.iter().filter(|one| one.state == RefundState::Pending);
        let abandoned = order.progress.abandoned_entries.iter();
        let abandoned = abandoned.map(|entry| new(&entry.id, &entry.supplier, Task::Abandon));
        entry.into_iter().chain(abandoned).chain(pending.filter_map(of_refund)).collect()
    }

    /// How long after this try the next is due. `check` is its supplier's `waitlist_check`.
    pub fn rest(&self, was_due: Time, check: Duration, now: Time) -> Duration {
        let seconds = match (self.task, now.since(self.since).as_secs()) {
            // A callback's news must not be lost with one failed call.
            (Task::Check, _) if was_due == AT_ONCE => return check.min(Duration::from_secs(10)),
            (Task::Check, _) => return check,
            (_, ..10) => 1,
            (Task::Abandon | Task::AwaitRefund, 3600..) => return Self::LONGEST_REFUND_REST,
            (Task::Abandon | Task::AwaitRefund, 120..) => 30,
            _ => 4,
        };
        Duration::from_secs(seconds)
    }
}

impl Queue {
    /// A task that is due further ahead than this was planned by a clock that has been set back.
    pub fn longest_rest(self, check: Duration) -> Duration {
        const CLOCKS_DIFFER_BY: Duration = Duration::from_secs(5);
        let rest = match self {
            Self::Routine => check.max(FollowUp::LONGEST_REFUND_REST),
            _ => Duration::from_secs(4),
        };
        rest + CLOCKS_DIFFER_BY
    }
}

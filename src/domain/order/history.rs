//! A line of an order's history.

use super::Hold;
use crate::domain::plan::Plan;

#[derive(Debug, Clone, PartialEq)]
pub struct HistoryEntry {
    pub kind: Kind,
    pub detail: String,
    /// For `SeatsFound`.
    pub plans: Vec<Plan>,
    /// A hold that the order has left without its supplier's word that it is closed.
    pub abandoned: Option<Hold>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
pub enum Kind {
    #[strum(serialize = "order.amended")]
    Amended,
    #[strum(serialize = "order.holding")]
    Holding,
    #[strum(serialize = "order.held")]
    Held,
    #[strum(serialize = "order.confirming")]
    Confirming,
    #[strum(serialize = "order.ticketed")]
    Ticketed,
    #[strum(serialize = "order.part_ticketed")]
    PartTicketed,
    #[strum(serialize = "order.partial")]
    Partial,
    #[strum(serialize = "order.hold_lost")]
    HoldLost,
    #[strum(serialize = "order.cancelling")]
    Cancelling,
    #[strum(serialize = "order.cancelled")]
    Cancelled,
    #[strum(serialize = "order.expired")]
    Expired,
    #[strum(serialize = "order.failed")]
    Failed,
    /// One of several parts.
    #[strum(serialize = "hold.held")]
    HoldHeld,
    #[strum(serialize = "hold.ticketed")]
    HoldTicketed,
    #[strum(serialize = "plan.given_back")]
    PlanGivenBack,
    #[strum(serialize = "hold.refused")]
    HoldRefused,
    #[strum(serialize = "hold.unsuitable")]
    HoldUnsuitable,
    #[strum(serialize = "hold.closed")]
    HoldClosed,
    #[strum(serialize = "hold.resolved")]
    HoldResolved,
    #[strum(serialize = "hold.adopted")]
    HoldAdopted,
    #[strum(serialize = "ticket.unwanted")]
    TicketUnwanted,
    #[strum(serialize = "seats.found")]
    SeatsFound,
}

impl HistoryEntry {
    pub(super) fn new(kind: Kind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into(), plans: Vec::new(), abandoned: None }
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn ends_the_order(self) -> bool {
        matches!(
            self,
            Self::Ticketed | Self::Partial | Self::Cancelled | Self::Expired | Self::Failed
        )
    }

    /// Whether the distributor is told.
    pub fn is_webhook(self) -> bool {
        self.ends_the_order()
            || matches!(self, Self::Held | Self::HoldLost | Self::PartTicketed | Self::SeatsFound)
    }
}

//! A line of an order's history.

use std::time::Duration;

use super::{ExtraEvent, Hold};
use crate::domain::{
    message::{Arg, Message, msg},
    plan::Plan,
};

#[derive(Debug, Clone, PartialEq)]
pub struct HistoryEntry {
    pub kind: Kind,
    pub detail: Message,
    /// For `SeatsFound`.
    pub plans: Vec<Plan>,
    /// A hold that the order has left without its supplier's word that it is closed.
    pub abandoned: Option<Hold>,
    pub first_answer: Option<FirstAnswer>,
}

/// Whether a supplier gave the seats that it was asked for.
#[derive(Debug, Clone, PartialEq)]
pub struct FirstAnswer {
    pub supplier: String,
    pub is_granted: bool,
    /// Since the seats were seen, or the supplier before it declined.
    pub waited: Duration,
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
    #[strum(serialize = "waitlist.joining")]
    WaitlistJoining,
    #[strum(serialize = "waitlist.queued")]
    WaitlistQueued,
    #[strum(serialize = "waitlist.leaving")]
    WaitlistLeaving,
    #[strum(serialize = "waitlist.closed")]
    WaitlistClosed,
    #[strum(serialize = "waitlist.ticketed")]
    WaitlistTicketed,
    #[strum(serialize = "refund.asked")]
    RefundAsked,
    #[strum(serialize = "refund.adopted")]
    RefundAdopted,
    #[strum(serialize = "order.refunded")]
    Refunded,
    #[strum(serialize = "order.refund_refused")]
    RefundRefused,
    #[strum(serialize = "train.suspended")]
    TrainSuspended,
}

impl HistoryEntry {
    pub(super) fn new(kind: Kind, detail: Message) -> Self {
        Self { kind, detail, plans: Vec::new(), abandoned: None, first_answer: None }
    }

    pub(super) fn resolved(state: impl Into<Arg>, reason: &str) -> Self {
        Self::new(Kind::HoldResolved, msg::resolved_by_hand(state, reason))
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

    /// What a distributor must have opted into, to be told.
    pub fn opt_in(self) -> Option<ExtraEvent> {
        match self {
            Self::Amended => Some(ExtraEvent::OrderAmended),
            Self::TrainSuspended => Some(ExtraEvent::TrainSuspended),
            _ => None,
        }
    }

    /// Whether every distributor is told.
    pub fn is_webhook(self) -> bool {
        self.ends_the_order()
            || matches!(self, Self::Held | Self::HoldLost | Self::PartTicketed | Self::SeatsFound)
            || matches!(self, Self::Refunded | Self::RefundRefused)
    }
}

/// Some passengers, by their places in the order's list.
pub(super) fn passengers_at(places: &[u8]) -> Message {
    msg::places(Arg::list(places.to_vec()), Arg::list(places.iter().map(|place| place + 1)))
}

//! Why an order does not take an event.

use super::{HistoryEntry, State};
use crate::domain::text::Invalid;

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
    #[error("tickets: once one is issued, only deadline, classes and max_fare_fen may change")]
    HasTickets,
    #[error("ticket: {0}")]
    Ticket(String),
    #[error("daily_limit_fen: {0}")]
    OverLimit(String),
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

pub(super) type Outcome = Result<Vec<HistoryEntry>, Refusal>;

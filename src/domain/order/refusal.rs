//! Why an order does not take an event.

use super::{HistoryEntry, State};
use crate::domain::{
    message::{Message, msg},
    text::Invalid,
};

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{}", self.clone().fault())]
pub enum Refusal {
    /// With what follows from that state.
    Conflict(State, Message),
    Changed {
        seen: i32,
        current: i32,
    },
    Unwanted(State),
    HasTickets,
    Ticket(Message),
    OverLimit(Message),
    Invalid(Invalid),
}

impl Refusal {
    pub fn fault(self) -> Invalid {
        let (field, cause) = match self {
            Self::Conflict(state, consequence) => ("state", msg::wrong_state(state, consequence)),
            Self::Changed { seen, current } => ("version", msg::version_changed(seen, current)),
            Self::Unwanted(state) => ("state", msg::offer_unwanted(state)),
            Self::HasTickets => ("tickets", msg::fixed_by_tickets()),
            Self::Ticket(cause) => ("ticket", cause),
            Self::OverLimit(cause) => ("daily_limit_fen", cause),
            Self::Invalid(invalid) => return invalid,
        };
        Invalid::new(field, cause)
    }
}

impl From<Invalid> for Refusal {
    fn from(invalid: Invalid) -> Self {
        Self::Invalid(invalid)
    }
}

pub(super) type Outcome = Result<Vec<HistoryEntry>, Refusal>;

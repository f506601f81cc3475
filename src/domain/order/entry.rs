//! An entry: one attempt to queue a whole party in the railway's waitlist, through one supplier.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{HoldId, HoldState, Reason, Reply, Seat, State, hold::Remark};
use crate::domain::{
    calendar::Time,
    message::{Message, as_arg},
    railway::seats::{Fen, Offer},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub id: HoldId,
    pub supplier: String,
    /// Best first.
    pub choices: Vec<Offer>,
    pub until: Time,
    pub max_fare: Option<Fen>,
    pub state: EntryState,
    /// When it was claimed, or else closed.
    pub since: Time,
    /// It is being withdrawn.
    pub is_leaving: bool,
    /// How the order ends, once this is proven closed without a ticket.
    pub ending: Option<Ending>,
    /// The order's entries in a row that closed without being withdrawn.
    pub failures: u8,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub state: State,
    pub why: Message,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EntryState {
    Pending,
    Queued,
    Ticketed,
    Refused,
    Withdrawn,
    Expired,
}

/// An entry as its supplier says that it stands.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EntryReply {
    pub state: EntryState,
    /// With `ticketed`: an index into the request's `choices`.
    pub choice: Option<usize>,
    pub seats: Option<Vec<Seat>>,
    pub total_fen: Option<Fen>,
    pub ticket_number: Option<String>,
    pub reason: Option<Reason>,
    #[serde(flatten)]
    pub remark: Remark,
}

impl EntryState {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Queued)
    }
}

impl EntryReply {
    pub fn bare(state: EntryState) -> Self {
        Self {
            state,
            choice: None,
            seats: None,
            total_fen: None,
            ticket_number: None,
            reason: None,
            remark: Remark::default(),
        }
    }

    /// A ticket is the same thing, whether it came from a hold or from an entry.
    pub fn ticket(self) -> Reply {
        let Self { seats, total_fen, ticket_number, .. } = self;
        Reply { seats, total_fen, ticket_number, ..Reply::bare(HoldState::Ticketed) }
    }
}

as_arg!(word: EntryState);

//! A supplier's list of the holds, waitlist entries and refunds that have changed since some time.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::domain::{
    calendar::Clock,
    order::{EntryReply, HoldId, RefundReply, Reply, want::OrderId},
    railway::seats::{Fen, Offer, OfferKey},
};

#[derive(Debug, Clone, Default)]
pub struct Page {
    pub items: Vec<Listed>,
    pub next_cursor: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Listed {
    pub id: HoldId,
    /// `None` for a refund, and where no request of this system ever arrived.
    pub order: Option<OrderId>,
    pub passengers: Vec<Traveller>,
    pub what: What,
}

#[derive(Debug, Clone)]
pub enum What {
    /// The offer is `None` if the first call was a release.
    Hold {
        offer: Option<SentOffer>,
        max_fare: Option<Fen>,
        reply: Reply,
    },
    Entry {
        choices: Vec<SentOffer>,
        reply: EntryReply,
    },
    Refund {
        ticket: HoldId,
        reply: RefundReply,
    },
    /// With the cause.
    Unreadable(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ListedKind {
    Hold,
    Waitlist,
    Refund,
}

/// An offer as a supplier is told of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Choice)]
pub struct SentOffer {
    #[serde(flatten)]
    pub key: OfferKey,
    pub train_id: String,
    pub depart: Clock,
    /// The railway's code; for standing room, that of the train's base class.
    pub class_code: char,
}

/// As much of a passenger as tells one from another. A child may share an adult's document.
#[derive(Clone, PartialEq, Deserialize)]
pub struct Traveller {
    pub name: String,
    pub id_number: String,
}

/// Shows nothing personal, so that no log line can.
impl std::fmt::Debug for Traveller {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("Traveller")
    }
}

impl From<&Offer> for SentOffer {
    fn from(offer: &Offer) -> Self {
        Self {
            key: offer.key_for_supplier(),
            train_id: offer.train_id.to_string(),
            depart: offer.depart,
            class_code: offer.class_code,
        }
    }
}

impl Listed {
    /// The id under which the database would have its ticket.
    pub fn ticket_id(&self) -> &HoldId {
        if let What::Refund { ticket, .. } = &self.what { ticket } else { &self.id }
    }

    pub fn kind(&self) -> ListedKind {
        match self.what {
            What::Hold { .. } | What::Unreadable(_) => ListedKind::Hold,
            What::Entry { .. } => ListedKind::Waitlist,
            What::Refund { .. } => ListedKind::Refund,
        }
    }
}

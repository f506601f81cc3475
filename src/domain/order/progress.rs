//! The part of an order that seatwatch writes: its holds and tickets, and what it has learned.

use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as};
use utoipa::ToSchema;

use super::{
    Entry, Hold, Reason, Refund,
    want::{Memory, Mismatch},
};
use crate::domain::{
    calendar::{Clock, Day, Time},
    message::{Arg, Message, msg},
    plan::PlanId,
    railway::{
        route::Route,
        seats::{Fen, OfferKey},
        suspension::SuspendedTrain,
    },
};

const MAX_REFUSED_OFFERS: usize = 8;

/// Stored as JSON. An order that buys one direct offer has only the fields of format 1.
#[serde_as]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// The parts of the latest plan that are open or issued, by number.
    #[serde(flatten, with = "stored_holds")]
    pub holds: Vec<Hold>,
    /// From earlier plans, each of which left someone without a seat.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_tickets: Vec<Hold>,
    pub memory: Memory,
    /// The offer, and its count, that the last change found sold out at a supplier.
    pub refused: Option<(OfferKey, u8)>,
    /// The routes of its longer rides and transfer legs, the most promising first.
    #[serde_as(as = "Vec<DisplayFromStr>")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fallbacks: Vec<Route>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub given_back: Option<GivenBack>,
    /// The open plan is being given back. It counts once a supplier has released a hold of it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_giving_back: bool,
    /// A `notify` order's longer rides and transfers. `memory` has its direct offers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reported_plans: Vec<PlanId>,
    /// A hold from before this was for other people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passengers_replaced_at: Option<Time>,
    /// Its latest entry in the railway's waitlist.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<Entry>,
    /// An operator has called them closed. They are withdrawn until their suppliers say so too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub abandoned_entries: Vec<Entry>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refunds: Vec<Refund>,
    /// The latest, until a ticket is issued.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<SupplierRefusal>,
    /// The latest for each of the last few offers, until a ticket is issued.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refused_offers: Vec<(OfferKey, SupplierRefusal)>,
    /// Given with its last amendment or its cancel.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Those that it has been told of.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suspended_trains: Vec<SuspendedTrain>,
    /// Kept when it ends without a ticket, if any of its routes had been polled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missed: Option<Vec<Missed>>,
    /// What its distributor's account has set aside for it.
    #[serde(skip_serializing_if = "Fen::is_zero")]
    pub reserved: Fen,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SupplierRefusal {
    pub supplier: String,
    pub reason: Reason,
    /// An index into the order's list, if the supplier named one.
    #[schema(value_type = Option<u32>)]
    pub passenger: Option<u8>,
    /// The supplier's own words, with id numbers masked.
    pub message: Option<String>,
}

impl SupplierRefusal {
    pub fn describe(&self) -> Message {
        let passenger = self.passenger.map(|place| Arg::field(&format!("passengers[{place}]")));
        let reason = passenger.into_iter().fold(msg::refusal(self.reason), msg::about_passenger);
        self.message.iter().fold(reason, msg::because)
    }
}

impl Progress {
    /// Files the latest refusal under its offer.
    pub(super) fn note_refused_offer(&mut self, offer: OfferKey) {
        let all = &mut self.refused_offers;
        all.retain(|(known, _)| *known != offer);
        all.extend(self.refusal.clone().map(|refusal| (offer, refusal)));
        all.drain(..all.len().saturating_sub(MAX_REFUSED_OFFERS));
    }
}

/// Seats that were on sale while an order watched.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = SeenSeats)]
pub struct Missed {
    #[serde(flatten)]
    pub offer: OfferKey,
    pub depart: Clock,
    pub count: u8,
    pub fare_fen: Option<Fen>,
    /// When they were last seen.
    pub at: Time,
    /// Null if they fitted the order.
    pub mismatch: Option<Mismatch>,
}

/// The plans that an order gave back on one day, over a missing part or a required place.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct GivenBack {
    pub day: Day,
    pub plans: u8,
    pub is_at_limit: bool,
}

/// Format 1 knows one `hold`, so the first stays under that name.
mod stored_holds {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::Hold;

    #[derive(Serialize, Deserialize)]
    struct Stored<H> {
        hold: Option<H>,
        #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
        more_holds: Vec<H>,
    }

    pub fn serialize<S: Serializer>(holds: &[Hold], out: S) -> Result<S::Ok, S::Error> {
        Stored { hold: holds.first(), more_holds: holds.iter().skip(1).collect() }.serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Hold>, D::Error> {
        let Stored { hold, more_holds } = Stored::deserialize(from)?;
        Ok(hold.into_iter().chain(more_holds).collect())
    }
}

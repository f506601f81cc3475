//! A hold: one attempt to get an offer from one supplier.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Spec, want::OrderId};
use crate::domain::{
    calendar::Time,
    railway::seats::{Class, Fen, Offer},
};

/// Made up by seatwatch, once for each attempt.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
pub struct HoldId(pub String);

impl std::fmt::Display for HoldId {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

/// Makes up hold ids from one random number. A core gets a new number at each start.
#[derive(Debug)]
pub struct HoldIds(pub u128);

impl HoldIds {
    /// Odd, so that no id comes twice, and large, so that two in a row do not look alike.
    const STRIDE: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;

    pub fn next_id(&mut self) -> HoldId {
        self.0 = self.0.wrapping_add(Self::STRIDE);
        HoldId(format!("{:032x}", self.0))
    }

    pub fn attempt(&mut self, supplier: &str, sighted_at: Time) -> Attempt {
        Attempt { id: self.next_id(), supplier: supplier.into(), sighted_at }
    }
}

/// A supplier to ask, and the id to ask under.
#[derive(Debug, Clone, PartialEq)]
pub struct Attempt {
    pub id: HoldId,
    pub supplier: String,
    /// When the seats were seen, or the supplier before this one declined.
    pub sighted_at: Time,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    pub id: HoldId,
    pub supplier: String,
    pub offer: Offer,
    pub stage: Stage,
    /// The supplier's word once it has left `pending`.
    pub reply: Option<Reply>,
    /// The order's version that was confirmed, so that a repeat of that request is recognised.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confirmed_version: Option<i32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sighted_at: Option<Time>,
}

/// What seatwatch means to do with a hold. It only ever moves down this list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Asking,
    Held,
    Confirming,
    /// Releasing, after which the order watches again.
    Unsuitable,
    /// Releasing, after which the order has expired.
    Expiring,
    /// Releasing, after which the order is cancelled.
    Cancelling,
}

/// A call of the supplier protocol, the most pressing first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Call {
    Put,
    Confirm,
    Release,
    Get,
}

/// Calls wait for a supplier in the order of these fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallRank {
    /// Questions, releases and repeats can go on for long, so they never hold up a purchase.
    can_wait: bool,
    priority: Reverse<i32>,
    call: Call,
    age: OrderId,
}

impl Call {
    pub fn rank(self, order: OrderId, priority: i32, is_repeat: bool) -> CallRank {
        let can_wait = is_repeat || matches!(self, Self::Release | Self::Get);
        CallRank { can_wait, priority: Reverse(priority), call: self, age: order }
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum HoldState {
    Pending,
    Held,
    Confirming,
    Ticketed,
    Refused,
    Released,
    Expired,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    SoldOut,
    NotOnSale,
    Busy,
    Account,
    TrainUnavailable,
    TripConflict,
    Passenger,
    /// A refusal still proves that no seat is held, whatever its reason.
    #[serde(other)]
    Unknown,
}

/// A hold as its supplier says that it stands.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Reply {
    pub state: HoldState,
    pub total_fen: Option<Fen>,
    pub expires_at: Option<Time>,
    pub seats: Option<Vec<Seat>>,
    pub ticket_number: Option<String>,
    pub reason: Option<Reason>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Seat {
    /// As the supplier wrote it.
    pub class: String,
    pub coach: Option<String>,
    pub seat: Option<String>,
    pub fare_fen: Option<Fen>,
}

impl HoldState {
    /// Whether it proves that no seat is held.
    pub fn is_closed(self) -> bool {
        matches!(self, Self::Refused | Self::Released | Self::Expired)
    }
}

impl Reply {
    pub fn bare(state: HoldState) -> Self {
        Self {
            state,
            total_fen: None,
            expires_at: None,
            seats: None,
            ticket_number: None,
            reason: None,
        }
    }

    /// Fills what a short answer left out from what the supplier said before.
    pub fn over(self, earlier: Option<Self>) -> Self {
        let Some(earlier) = earlier else { return self };
        Self {
            total_fen: self.total_fen.or(earlier.total_fen),
            expires_at: self.expires_at.or(earlier.expires_at),
            seats: self.seats.filter(|seats| !seats.is_empty()).or(earlier.seats),
            ..self
        }
    }

    /// How held seats break the order, if they do.
    pub(super) fn flaw(&self, spec: &Spec, asked: Class) -> Option<String> {
        let seats = self.seats.as_deref().unwrap_or_default();
        if seats.len() != usize::from(spec.party) {
            return Some(format!("{} seats for a party of {}", seats.len(), spec.party));
        }
        if let Some(seat) = seats.iter().find(|seat| seat.class.parse() != Ok(asked)) {
            return Some(format!("class {:?}, not {asked}", seat.class));
        }
        let cap = spec.asked.max_fare_fen?;
        let share = self.total_fen.map(|total| Fen(total.0.div_ceil(u32::from(spec.party))));
        let fares = seats.iter().map(|seat| seat.fare_fen.or(share));
        match fares.collect::<Option<Vec<Fen>>>().and_then(|all| all.into_iter().chain(share).max())
        {
            None => Some(format!("no fare, so the cap of {cap} cannot be checked")),
            Some(fare) => (fare > cap).then(|| format!("a fare of {fare}, over the cap of {cap}")),
        }
    }
}

impl Hold {
    /// Whether the supplier owes an answer.
    pub fn is_waiting(&self) -> bool {
        self.stage != Stage::Held
    }

    /// Whether the supplier has been silent since `before`, whatever else has happened.
    pub fn still_waits_as(&self, before: &Self) -> bool {
        self.id == before.id && before.is_waiting() && self.reply == before.reply
    }

    /// The call that moves this hold on, given what the supplier answered to the last one.
    pub fn next_call(&self, last: Option<HoldState>) -> Call {
        match (self.stage, last) {
            (Stage::Asking, None) => Call::Put,
            (Stage::Asking | Stage::Held, _) => Call::Get,
            (Stage::Confirming, Some(HoldState::Confirming)) => Call::Get,
            (Stage::Confirming, _) => Call::Confirm,
            (Stage::Unsuitable | Stage::Expiring | Stage::Cancelling, _) => Call::Release,
        }
    }
}

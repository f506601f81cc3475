//! A refund of some of one ticket's passengers, and the railway's fee for it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::HoldId;
use crate::domain::{calendar::Time, message::as_arg, railway::seats::Fen};

/// From how many hours before departure each percentage is charged.
const FEES: [(u64, u64); 4] = [(8 * 24, 0), (48, 5), (24, 10), (0, 20)];
const FEE_STEP: u64 = 50;
const LEAST_FEE: u64 = 200;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Refund {
    pub id: HoldId,
    /// The ticket's.
    pub hold_id: HoldId,
    /// Indexes into the order's list.
    #[schema(value_type = Vec<u32>)]
    pub passengers: Vec<u8>,
    pub state: RefundState,
    pub refund_fen: Option<Fen>,
    pub fee_fen: Option<Fen>,
    /// Why it was refused, or an operator's words.
    pub reason: Option<String>,
    /// When it was asked for, or else settled.
    pub at: Time,
    /// Its supplier has answered at least once.
    pub acknowledged: bool,
    /// It was made outside seatwatch, and recorded by an operator.
    pub by_hand: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RefundState {
    Pending,
    Refunded,
    Refused,
}

/// A refund as its supplier says that it stands.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RefundReply {
    pub state: RefundState,
    pub refund_fen: Option<Fen>,
    pub fee_fen: Option<Fen>,
    pub reason: Option<String>,
}

/// By the railway's table of fees. A supplier may charge more.
#[derive(Debug, Default, PartialEq, Serialize, ToSchema)]
#[schema(as = RefundEstimate)]
pub struct Estimate {
    pub refund_fen: Fen,
    pub fee_fen: Fen,
}

impl Refund {
    pub fn pending(id: HoldId, hold_id: HoldId, passengers: Vec<u8>, at: Time) -> Self {
        Self {
            id,
            hold_id,
            passengers,
            state: RefundState::Pending,
            refund_fen: None,
            fee_fen: None,
            reason: None,
            at,
            acknowledged: false,
            by_hand: false,
        }
    }

    /// Whether it has taken this passenger's seat back, or still may.
    pub fn covers(&self, ticket: &HoldId, passenger: u8) -> bool {
        self.state != RefundState::Refused
            && self.hold_id == *ticket
            && self.passengers.contains(&passenger)
    }
}

impl RefundReply {
    pub fn bare(state: RefundState) -> Self {
        Self { state, refund_fen: None, fee_fen: None, reason: None }
    }
}

impl Estimate {
    /// For one seat. Once the train has left, nothing comes back.
    pub fn of(fare: Fen, departs: Time, now: Time) -> Self {
        let left = departs.since(now);
        let band = FEES.iter().find(|(hours, _)| left >= Duration::from_secs(hours * 3600));
        let fee = match band.filter(|_| now < departs) {
            Some((_, 0)) => 0,
            Some((_, percent)) => {
                let steps = (u64::from(fare.0) * percent + FEE_STEP * 50) / (FEE_STEP * 100);
                (steps * FEE_STEP).max(LEAST_FEE)
            }
            None => u64::MAX,
        };
        let fee = fee.min(fare.0.into()) as u32;
        Self { refund_fen: Fen(fare.0 - fee), fee_fen: Fen(fee) }
    }
}

as_arg!(word: RefundState);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fee_rises_towards_departure_in_half_yuan_and_is_at_least_two() {
        const HOUR: i64 = 3_600_000;
        for (fare, before, fee) in [
            (66_100, 192 * HOUR, 0),
            (66_100, 192 * HOUR - 1, 3300),
            (66_100, 48 * HOUR, 3300),
            (66_100, 48 * HOUR - 1, 6600),
            (66_100, 24 * HOUR - 1, 13_200),
            (66_100, 0, 66_100),
            (10_500, 48 * HOUR, 550),
            (10_450, 48 * HOUR, 500),
            (1000, 48 * HOUR, 200),
            (150, HOUR, 150),
        ] {
            let expected = Estimate { refund_fen: Fen(fare - fee), fee_fen: Fen(fee) };
            assert_eq!(Estimate::of(Fen(fare), Time(before), Time(0)), expected, "{before}");
        }
    }
}

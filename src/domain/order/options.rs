//! The other ways home that an order can ask for: a split party, a longer ride, a transfer.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::domain::{
    message::msg,
    railway::{route::Telecode, seats::Fen, stations::Stations},
    text::{Invalid, list},
};

const MAX_VIA: usize = 5;
/// In minutes.
const WAITS: std::ops::RangeInclusive<i64> = 15..=1440;

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Split {
    #[default]
    Never,
    /// One train and station pair, all at once, in any mix of the listed classes.
    Classes,
    /// Seats are bought as they appear. The first ticket fixes the train for the rest.
    OneByOne,
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Places {
    #[default]
    Preferred,
    /// A hold that breaks a passenger's `berth` or `seat` is released.
    Required,
}

/// A ticket for more of the same train's run than is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct LongerRide {
    pub before: u8,
    pub after: u8,
    pub max_extra_fen: Fen,
}

impl LongerRide {
    pub const MAX_STOPS: u8 = 5;
}

/// Two legs, with a change of train or of seat between them.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Transfer {
    /// Empty if seatwatch picks the stations.
    pub via: Vec<Telecode>,
    pub min_wait: u16,
    pub max_wait: u16,
}

impl Default for Transfer {
    fn default() -> Self {
        Self { via: Vec::new(), min_wait: 30, max_wait: 240 }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, expecting = "an object with max_extra_fen, before and after")]
pub struct LongerRideRequest {
    /// The ticket may start up to this many stops earlier.
    #[schema(minimum = 0, maximum = 5, default = 0)]
    before: Option<i64>,
    /// The ticket may end up to this many stops later.
    #[schema(minimum = 0, maximum = 5, default = 0)]
    after: Option<i64>,
    /// The most for each passenger above that class's fare for the wanted stretch.
    max_extra_fen: Fen,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, expecting = "an object, which may be empty: {}")]
pub struct TransferRequest {
    /// Up to 5 stations to change at. Without any, they are picked from the direct trains' stops.
    via: Option<Vec<String>>,
    /// In minutes. Changing seats on one train needs no wait.
    #[schema(minimum = 15, maximum = 1440, default = 30)]
    min_wait: Option<i64>,
    #[schema(minimum = 15, maximum = 1440, default = 240)]
    max_wait: Option<i64>,
}

impl LongerRideRequest {
    pub(super) fn normalise(&mut self) {
        self.before.get_or_insert_default();
        self.after.get_or_insert_default();
    }

    pub(super) fn check(&self) -> Result<LongerRide, Invalid> {
        let most = LongerRide::MAX_STOPS;
        let stops = |field: &str, typed: Option<i64>| match u8::try_from(typed.unwrap_or(0)) {
            Ok(stops) if stops <= most => Ok(stops),
            _ => Err(Invalid::new(field, msg::stops_out_of_range(most))),
        };
        Ok(LongerRide {
            before: stops("longer_ride.before", self.before)?,
            after: stops("longer_ride.after", self.after)?,
            max_extra_fen: self.max_extra_fen,
        })
    }
}

impl TransferRequest {
    pub(super) fn normalise(&mut self, table: &Stations) {
        let usual = Transfer::default();
        for name in self.via.get_or_insert_default() {
            *name = table.find(name).map_or_else(|| name.clone(), |code| code.to_string());
        }
        self.min_wait.get_or_insert(usual.min_wait.into());
        self.max_wait.get_or_insert(usual.max_wait.into());
    }

    pub(super) fn check(&self, table: &Stations) -> Result<Transfer, Invalid> {
        let usual = Transfer::default();
        let wait = |field: &str, typed: Option<i64>, usual: u16| match typed {
            None => Ok(usual),
            Some(minutes) if WAITS.contains(&minutes) => Ok(minutes as u16),
            Some(_) => {
                Err(Invalid::new(field, msg::wait_out_of_range(*WAITS.start(), *WAITS.end())))
            }
        };
        let min_wait = wait("transfer.min_wait", self.min_wait, usual.min_wait)?;
        let max_wait = wait("transfer.max_wait", self.max_wait, usual.max_wait)?;
        if min_wait > max_wait {
            let cause = msg::waits_crossed(min_wait, max_wait);
            return Err(Invalid::new("transfer.min_wait", cause));
        }
        let names = self.via.as_deref().unwrap_or_default();
        let via = list("transfer.via", names, MAX_VIA, |name| table.resolve(name))?;
        Ok(Transfer { via, min_wait, max_wait })
    }
}

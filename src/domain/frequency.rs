//! The live settings of how often to poll, and what is paused.

use std::{ops::RangeInclusive, time::Duration};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    calendar::Day,
    route::{Pair, Route, Telecode},
};

pub const PERIODS: RangeInclusive<Duration> = Duration::from_millis(100)..=Duration::from_secs(600);

/// Stored as JSON.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Frequency {
    /// `None` leaves the period to the settings file.
    pub period_ms: Option<u64>,
    pub overrides: Vec<Override>,
    pub paused: Paused,
}

/// Another period for one city pair, on one date or on all.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Override {
    pub from: Telecode,
    pub to: Telecode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<Day>,
    pub period_ms: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Paused {
    pub polling: bool,
    /// No new holds. Open ones are still settled.
    pub booking: bool,
    /// Suppliers that get no new holds.
    pub suppliers: Vec<String>,
}

impl Frequency {
    pub fn default_period(&self, configured: Duration) -> Duration {
        self.period_ms.map_or(configured, Duration::from_millis)
    }

    /// An override for the date beats one for the city pair, which beats the default.
    pub fn period(&self, route: Route, configured: Duration) -> Duration {
        self.overrides
            .iter()
            .filter(|o| Pair { from: o.from, to: o.to } == route.pair)
            .filter(|o| o.date.is_none_or(|date| date == route.date))
            .max_by_key(|o| o.date.is_some())
            .map_or(self.default_period(configured), |o| Duration::from_millis(o.period_ms))
    }
}

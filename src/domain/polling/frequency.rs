//! The live settings of how often to poll, and what is paused.

use std::{ops::RangeInclusive, time::Duration};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::domain::{
    calendar::{Day, Time},
    message::{Arg, Message, change, msg},
    railway::route::{Pair, Route, Telecode},
    storage::high_water::Loss,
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
    /// Requests a second for monitoring. `None` leaves it to `railway.grab.rate`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<f64>,
    /// Why booking is paused, if the database went back. Resuming clears it. It is stored apart,
    /// where no node of format 1 erases it.
    #[serde(skip)]
    pub lost: Option<Loss>,
    /// When an operator last lifted the pauses that the railway's refusals had brought.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pause_lifted_at: Option<Time>,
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

impl From<&Override> for Arg {
    fn from(&Override { from, to, date, period_ms }: &Override) -> Self {
        let date = date.map_or_else(|| msg::every_date().into(), Self::from);
        msg::override_of(from, to, date, period_ms).into()
    }
}

// Add no field while nodes of format 1 may run: they would read it as "nothing is paused".
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Paused {
    pub polling: bool,
    /// No new holds. Open ones are still settled.
    pub booking: bool,
    /// Suppliers that get no new holds.
    pub suppliers: Vec<String>,
}

impl Paused {
    pub fn allows_holds_with(&self, supplier: &str) -> bool {
        !self.booking && !self.suppliers.iter().any(|name| name == supplier)
    }
}

impl Frequency {
    /// Stands in for a stored value that cannot be read, and that may have held a pause.
    pub fn booking_paused() -> Self {
        Self { paused: Paused { booking: true, ..Paused::default() }, ..Self::default() }
    }

    pub fn pause_for(&mut self, loss: Loss) {
        let is_only_pause = self.lost.map_or(!self.paused.booking, |earlier| earlier.is_only_pause);
        let widened = self.lost.map_or(loss, |earlier| earlier.widened_by(loss));
        self.paused.booking = true;
        self.lost = Some(Loss { is_only_pause, ..widened });
    }

    /// An operator's word. Resuming also ends a loss, and a pause outlasts one.
    pub fn set_booking_paused(&mut self, is_paused: bool) {
        self.paused.booking = is_paused;
        self.lost =
            self.lost.filter(|_| is_paused).map(|loss| Loss { is_only_pause: false, ..loss });
    }

    /// Returns whether `reconciled` is the loss on record. A later one needs its own reconciling.
    pub fn end_loss(&mut self, reconciled: Loss) -> bool {
        let is_same = |loss: &mut Loss| (loss.from, loss.to) == (reconciled.from, reconciled.to);
        let Some(loss) = self.lost.take_if(is_same) else { return false };
        self.paused.booking = !loss.is_only_pause;
        true
    }

    /// What an operator has changed.
    pub fn changes_from(&self, old: &Self) -> Vec<Message> {
        let only_in = |these: &Self, those: &Self| {
            Arg::list(these.overrides.iter().filter(|one| !those.overrides.contains(one)))
        };
        let suppliers = |one: &Self| Arg::list(&one.paused.suppliers);
        let all = [
            change("period_ms", old.period_ms, self.period_ms),
            change("budget", old.budget, self.budget),
            change("overrides", only_in(old, self), only_in(self, old)),
            change("paused.polling", old.paused.polling, self.paused.polling),
            change("paused.booking", old.paused.booking, self.paused.booking),
            change("paused.suppliers", suppliers(old), suppliers(self)),
        ];
        all.into_iter().flatten().collect()
    }

    pub fn default_period(&self, configured: Duration) -> Duration {
        self.period_ms.map_or(configured, Duration::from_millis)
    }

    pub fn period(&self, route: Route, configured: Duration) -> Duration {
        self.override_for(route).unwrap_or(self.default_period(configured))
    }

    /// An override for the date beats one for the city pair.
    pub fn override_for(&self, route: Route) -> Option<Duration> {
        self.overrides
            .iter()
            .filter(|o| Pair { from: o.from, to: o.to } == route.pair)
            .filter(|o| o.date.is_none_or(|date| date == route.date))
            .max_by_key(|o| o.date.is_some())
            .map(|o| Duration::from_millis(o.period_ms))
    }
}

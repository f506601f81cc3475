//! The wall clock.

use std::time::SystemTime;

use crate::domain::calendar::{Time, millis};

pub fn now() -> Time {
    Time(SystemTime::UNIX_EPOCH.elapsed().map_or(0, millis))
}

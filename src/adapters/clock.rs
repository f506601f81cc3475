//! The wall clock.

use std::time::{Duration, SystemTime};

use crate::domain::calendar::{Time, millis};

pub fn now() -> Time {
    Time(SystemTime::UNIX_EPOCH.elapsed().map_or(0, millis))
}

/// Waits for the next multiple of `step` on the wall clock. Work that waits so wakes up together,
/// and shares a transaction or a write.
pub async fn next_multiple(step: Duration) {
    let step = millis(step);
    tokio::time::sleep(Duration::from_millis((step - now().0.rem_euclid(step)) as u64)).await;
}

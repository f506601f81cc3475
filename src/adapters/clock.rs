//! The wall clock, and the one that never steps.

use std::{
    sync::LazyLock,
    time::{Duration, Instant, SystemTime},
};

use crate::domain::{
    calendar::{Time, millis},
    protocol::{Now, Uptime},
};

static STARTED: LazyLock<Instant> = LazyLock::new(Instant::now);

pub fn now() -> Time {
    Time(SystemTime::UNIX_EPOCH.elapsed().map_or(0, millis))
}

pub fn both() -> Now {
    Now { wall: now(), uptime: Uptime(millis(STARTED.elapsed())) }
}

pub fn instant(uptime: Uptime) -> Instant {
    *STARTED + uptime.since(Uptime(0))
}

/// Waits for the next multiple of `step` on the wall clock. Work that waits so wakes up together,
/// and shares a transaction or a write.
pub async fn next_multiple(step: Duration) {
    let step = millis(step);
    tokio::time::sleep(Duration::from_millis((step - now().0.rem_euclid(step)) as u64)).await;
}

//! A webhook, and when it is tried again.

use std::time::Duration;

use crate::domain::{calendar::Time, order::want::OrderId};

const FIRST_RETRY: Duration = Duration::from_millis(500);
const LONGEST_RETRY: Duration = Duration::from_secs(600);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(3600);
const GIVE_UP_AFTER: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, Clone)]
pub struct Webhook {
    /// The same at each attempt, and never used for another event.
    pub id: String,
    pub seq: i64,
    pub order: OrderId,
    /// JSON. Empty if it is damaged.
    pub body: String,
    pub queued_at: Time,
    pub attempts: i32,
    pub next_at: Option<Time>,
    pub last_error: String,
}

/// What came of sending one order's waiting webhooks, oldest first.
#[derive(Debug)]
pub struct Delivery {
    pub order: OrderId,
    pub delivered: Vec<i64>,
    /// The one that failed, why, and when to try again if ever.
    pub failed: Option<(i64, String, Option<Time>)>,
}

/// Why an attempt failed, as far as that decides the next.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Setback {
    /// A 410, or no URL to send to. Only an operator's redelivery tries again.
    Gone,
    RetryAfter(Duration),
    Other,
}

/// `None` ends the retries. `attempts` have failed before this one.
pub fn next_attempt(setback: Setback, attempts: i32, queued_at: Time, now: Time) -> Option<Time> {
    let usual = FIRST_RETRY.mul_f64(1.5f64.powi(attempts.min(30))).min(LONGEST_RETRY);
    let wait = match setback {
        Setback::Gone => return None,
        Setback::RetryAfter(asked) => asked.clamp(usual, LONGEST_RETRY_AFTER),
        Setback::Other => usual,
    };
    (now.since(queued_at) < GIVE_UP_AFTER).then(|| now + wait)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::samples::NOW;

    #[test]
    fn retry_after_delays_by_an_hour_at_most_and_a_day_ends_the_retries() {
        let wait =
            |setback, queued_at| next_attempt(setback, 0, queued_at, NOW).map(|at| at.0 - NOW.0);
        let asked = |seconds| wait(Setback::RetryAfter(Duration::from_secs(seconds)), NOW);
        assert_eq!([0, 90, 99_999].map(asked), [500, 90_000, 3_600_000].map(Some));
        assert_eq!(
            [wait(Setback::Gone, NOW), wait(Setback::Other, NOW.before(GIVE_UP_AFTER))],
            [None; 2]
        );
    }
}

//! How many seats to ask for at once where the railway says only "21 or more".
//!
//! Each granted seat makes room for two, so the window doubles with every round of answers. When
//! the seats run out, at most one window of holds is refused.

use std::time::Duration;

use crate::domain::{
    calendar::Time,
    railway::{route::Route, seats::Seats},
};

/// The most that answers open it to.
const MAX_BY_ANSWERS: u32 = 256;
/// Where answers are slow, a poll that still shows plenty opens it to this many times the seats
/// that are waiting, and to at most `MAX_BY_POLLS`.
const POLL_FACTOR: u32 = 5;
const MAX_BY_POLLS: u32 = 512;
/// A hold that is this old should show in a poll, if its supplier has taken the seats.
pub const SLOW_ANSWER: Duration = Duration::from_secs(1);

pub struct Window {
    /// What the railway was asked when it showed the offer.
    pub asked: Route,
    pub size: u32,
    /// When a `sold_out` closed it. A poll from after that may open another.
    pub closed_at: Option<Time>,
    pub used_at: Time,
}

impl Window {
    pub fn new(asked: Route, now: Time) -> Self {
        Self { asked, size: Seats::PLENTY.into(), closed_at: None, used_at: now }
    }

    pub fn granted(&mut self, seats: u8, now: Time) {
        self.size = self.size.max((self.size + u32::from(seats)).min(MAX_BY_ANSWERS));
        self.used_at = now;
    }

    pub fn still_plenty(&mut self, slow_seats: u32) {
        self.size = self.size.max((slow_seats * POLL_FACTOR).min(MAX_BY_POLLS));
    }
}

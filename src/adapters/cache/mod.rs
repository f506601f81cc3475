//! Three caches, each read from local memory, then Redis, then its source.

mod copies;
mod redis;
mod seats;

pub use self::{
    copies::{Copies, Draft},
    redis::Redis,
    seats::{FollowedSeats, SeatCache},
};
use super::metrics::METRICS;

/// Who answered a read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    Local,
    Redis,
    Sql,
    Railway,
}

impl Level {
    pub fn count(self, cache: &str) {
        METRICS.cache_reads.with_label_values(&[cache, self.into()]).inc();
    }
}

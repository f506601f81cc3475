//! What comes of asking the railway about one route.

use std::time::Duration;

use crate::domain::{calendar::Time, railway::seats::Snapshot};

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Failure {
    /// It pauses the whole pool.
    #[error("the railway refused ({0})")]
    Refused(String),
    /// The route should back off.
    #[error("the railway turned this route away ({0})")]
    Rejected(String),
    #[error("the railway gave no usable reply ({0})")]
    Failed(String),
}

/// A query that was sent, and what came of it.
#[derive(Debug)]
pub struct Inquiry {
    pub began: Time,
    /// How long the reply had lain in one of the railway's caches.
    pub age: Duration,
    /// `None` when the reply has the digest that the caller knows.
    pub outcome: Result<Option<Snapshot>, Failure>,
}

impl Inquiry {
    pub fn observed_at(&self) -> Time {
        self.began.before(self.age)
    }
}

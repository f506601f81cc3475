//! What comes of asking the railway about one route.

use std::time::Duration;

use crate::domain::{
    calendar::Time,
    message::{Arg, Message, msg},
    railway::seats::Snapshot,
};

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{}", self.message())]
pub enum Failure {
    /// It pauses the whole pool.
    Refused(String),
    /// The route should back off.
    Rejected(String),
    Failed(String),
}

impl Failure {
    pub fn message(&self) -> Message {
        match self {
            Self::Refused(how) => msg::railway_refused(Arg::word(how)),
            Self::Rejected(how) => msg::railway_rejected(Arg::word(how)),
            Self::Failed(how) => msg::railway_failed(how),
        }
    }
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

//! Telling operators what is wrong, and when it is over.

pub mod alerter;
pub mod incident;
pub mod messages;

//! Telling distributors what has become of their orders.

pub mod delivery;
pub mod notifier;

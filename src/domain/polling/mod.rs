//! When the railway is asked about which route, and within what budget.

pub mod budget;
pub mod following;
pub mod frequency;
pub mod learning;
pub mod observation;
pub mod outlook;
pub mod pacing;
pub mod query;
pub mod schedule;
pub mod throttle;
pub mod watchlist;

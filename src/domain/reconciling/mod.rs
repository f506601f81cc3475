//! Comparing what suppliers have done with what the database knows.
//!
//! `reconciler` is the core. It reads each supplier's `listing` a page at a time, `judging` says
//! what to do about each item, `adoption` works out which part of an order a found ticket is, and
//! `report` is what a run leaves.

mod adoption;
mod judging;
pub mod listing;
pub mod reconciler;
pub mod report;
#[cfg(test)]
mod tests;

pub use self::judging::Known;

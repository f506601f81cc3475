//! Every rule and protocol as plain functions over values: no I/O, async, clock or randomness.
//!
//! A protocol is a core, in the shape that `protocol.rs` gives. An actor performs its effects.

pub mod activity;
pub mod alerts;
pub mod book;
pub mod booking;
pub mod calendar;
pub mod cluster;
pub mod message;
pub mod operator;
pub mod order;
pub mod plan;
pub mod polling;
pub mod protocol;
pub mod railway;
pub mod reconciling;
pub mod shard;
pub mod statement;
pub mod storage;
pub mod text;
pub mod webhooks;

#[cfg(test)]
pub mod samples;

/// Hashes alike in every run, so that a simulated history can be replayed. For keys that users
/// cannot choose freely.
type HashMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;
type HashSet<T> = std::collections::HashSet<T, foldhash::fast::FixedState>;

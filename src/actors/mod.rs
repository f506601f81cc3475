//! The actors. Each turns a message or a round into calls on `domain`, and carries out the result.

pub mod alerter;
pub mod booking;
pub mod coordinator;
pub mod high_water;
pub mod hub;
pub mod keeper;
pub mod membership;
pub mod notifier;
pub mod recorder;
pub mod region;
pub mod releaser;
mod shard;
pub mod supervisor;

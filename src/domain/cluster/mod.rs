//! Which nodes there are, which of them leads, and which runs which shard.

pub mod coordinator;
pub mod heartbeat;
pub mod membership;
pub mod ownership;
pub mod placement;
pub mod region;
pub mod registry;
pub mod shares;
pub mod status;

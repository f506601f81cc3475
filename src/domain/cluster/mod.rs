//! Which nodes there are, which of them leads, and which runs which shard.

pub mod balance;
pub mod beacons;
pub mod budget_shares;
pub mod coordinator;
pub mod heartbeat;
pub mod membership;
pub mod ownership;
pub mod placement;
pub mod probation;
pub mod region;
pub mod registry;
pub mod standby;
pub mod status;

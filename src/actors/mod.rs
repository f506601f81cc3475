//! The actors. Each runs the core of the same name in `domain`: it feeds the core inputs, and
//! performs its effects with the adapters that it was given. None decides anything.

pub mod alerter;
pub mod booking;
pub mod coordinator;
pub mod driver;
pub mod follow_ups;
pub mod loss_guard;
pub mod maintenance;
pub mod membership;
pub mod notifier;
pub mod reconciler;
pub mod recorder;
pub mod region;
pub mod releaser;
pub mod shard;
pub mod standby;
pub mod supervisor;
pub mod suspensions;

//! What is kept in SQL: how orders change there, and how lost commits are noticed.

mod change;
pub mod follow_up;
pub mod high_water;
pub mod loss_guard;
pub mod maintenance;
pub mod recorder;
mod rows;

pub use self::{
    change::{Applied, Change, Committed, LockedOrder, Outcome, Rejection, Verdict},
    rows::{
        AbandonedHold, Checkpoint, Manifest, OpenHold, Record, RoutesByShard, Settlement, ShardRow,
        Unavailable, Versioned, Writability,
    },
};

//! Everything that touches the outside world. Driver types stay in here.

pub mod alerts;
pub mod bus;
pub mod cache;
pub mod clock;
pub mod etcd;
mod json;
pub mod mark_file;
pub mod metrics;
pub mod railway;
pub mod store;
pub mod supplier;
pub mod turns;
pub mod unreadable;
pub mod vault;
mod versions;
pub mod web;
mod wire;

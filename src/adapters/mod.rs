//! Everything that touches the outside world. Driver types stay in here.

pub mod alerts;
pub mod book_copier;
pub mod book_loader;
pub mod bus;
pub mod cache;
pub mod clock;
pub mod documents;
pub mod etcd;
mod json;
pub mod latest;
pub mod log;
pub mod maintenance;
pub mod mark_file;
pub mod mark_places;
pub mod metrics;
pub mod node_health;
pub mod railway;
pub mod store;
pub mod supplier;
pub mod tasks;
mod turns;
pub mod unreadable;
pub mod vault;
mod versions;
pub mod web;
pub mod webhooks;
mod wire;

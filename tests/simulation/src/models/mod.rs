//! Small models of the services that a node talks to.

pub mod etcd;
pub mod railway;
pub mod redis;
pub mod sql;
pub mod suppliers;

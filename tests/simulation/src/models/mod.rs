//! Small models of the services that a node talks to.

pub mod after_sales;
pub mod etcd;
pub mod last_polls;
pub mod railway;
pub mod redis;
pub mod sql;
pub mod suppliers;
pub mod timetable;

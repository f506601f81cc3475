//! The rules of the trade as plain functions over values: no I/O, async, clock or randomness.

pub mod alerting;
pub mod book;
pub mod budget;
pub mod calendar;
pub mod circuit;
pub mod delivery;
pub mod explain;
pub mod frequency;
pub mod heartbeat;
pub mod high_water;
pub mod incident;
pub mod order;
pub mod ownership;
pub mod placement;
pub mod route;
pub mod schedule;
pub mod seats;
pub mod stations;
pub mod text;
pub mod throttle;
pub mod timetable;
pub mod want;
pub mod watchlist;

#[cfg(test)]
pub mod samples;
#[cfg(test)]
mod simulation;

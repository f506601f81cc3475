//! Tests of the binary that ships. Those that need servers are ignored by a plain `cargo test`.

mod alerts;
mod api;
mod booking;
mod budget;
mod chaos;
mod cli;
mod cluster;
mod house_rules;
mod lookups;
mod promises;
mod reported_faults;
mod secured;
mod webhooks;

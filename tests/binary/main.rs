//! Tests of the binary that ships. Those that need servers are ignored by a plain `cargo test`.

mod alerts;
mod api;
mod booking;
mod budget;
mod chaos;
mod cli;
mod cluster;
mod failover;
mod house_rules;
mod lookups;
mod money;
mod promises;
mod released;
mod reported_faults;
mod secured;
mod travellers;
mod webhooks;

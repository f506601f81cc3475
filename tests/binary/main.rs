//! Tests of the binary that ships. Those that need servers are ignored by a plain `cargo test`.

mod alerts;
mod api;
mod booking;
mod budget;
mod chaos;
mod cli;
mod cluster;
mod damage;
mod failover;
mod house_rules;
mod journeys;
mod lookups;
mod money;
mod neighbours;
mod opening;
mod promises;
mod railway;
mod released;
mod reported_faults;
mod rotation;
mod secured;
mod services;
mod standbys;
mod suppliers;
mod travellers;
mod webhooks;

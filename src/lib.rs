//! Watches China's train seats and turns standing orders into tickets.
//!
//! seatwatch is used through its command line and its HTTP API. Each module here imports only
//! from those that come before it: `domain`, `config`, `adapters`, `actors`, `service`, `http`,
//! `node`, `sim`, `cli`.

mod actors;
mod adapters;
mod cli;
mod config;
mod domain;
mod http;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
mod node;
mod service;
mod sim;

/// Runs the command line of this process.
pub use cli::run;

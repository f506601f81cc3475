//! Measures the binary through its public API, and prints a table of figures.

mod budget;
mod growth;
mod journeys;
mod measure;
mod neighbours;
mod opening;
mod outages;
mod polls;
mod scale;
mod search;
mod season;
mod standbys;
mod statement;
mod stored;
mod stress;
mod updates;
mod waitlist;
mod workload;

use std::process::Command;

use clap::{Parser, ValueEnum};
use harness::{
    cluster::{Cluster, Database, Plan},
    servers,
};

use crate::workload::routes_for;

const PERIOD_MS: i64 = 5000;
const SHARDS: f64 = 256.0;
/// Commits are durable. The rest sizes PostgreSQL for a few gigabytes of orders, and eleven nodes.
const POSTGRES: &str = "-c shared_buffers=2GB -c max_wal_size=16GB -c checkpoint_timeout=30min \
                        -c max_connections=200";

#[derive(Parser)]
#[command(name = "scripts/bench")]
struct Options {
    /// Routes scale with it, at one for each 200 orders
    #[arg(long, default_value_t = 5_000_000, value_parser = clap::value_parser!(u32).range(2000..))]
    orders: u32,
    /// The length of each main measurement
    #[arg(long, default_value_t = 40, value_parser = clap::value_parser!(u64).range(10..))]
    seconds: u64,
    /// Only these parts
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// An earlier release's binary, for the part `journeys` to compare with
    #[arg(long, value_name = "BINARY")]
    before: Option<std::path::PathBuf>,
}

/// Each but the first has a cluster of its own.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Learning,
    Budget,
    Polls,
    Updates,
    Opening,
    Neighbours,
    Outages,
    Growth,
    Standbys,
    Journeys,
    Waitlist,
    Statement,
    Search,
    Season,
    Scale,
}

fn main() {
    let Options { orders, seconds, only, before } = Options::parse();
    let parts = if only.is_empty() { Part::value_variants() } else { &only };
    let most_nodes = if orders < 20_000 { 4 } else { 10 };
    println!("| Measure | Figure |\n|---|---|");
    for part in parts {
        match part {
            Part::Learning => learning(),
            Part::Budget => budget::run(seconds),
            Part::Polls => polls::run(routes_for(orders as usize), seconds),
            Part::Updates => updates::run(routes_for(orders as usize / 5), most_nodes, seconds),
            Part::Opening => opening::run(if orders < 20_000 { 10 } else { 1 }),
            Part::Neighbours => neighbours::run(seconds),
            Part::Outages => outages::run(seconds),
            Part::Growth => growth::run(most_nodes),
            Part::Standbys => standbys::run(orders as usize / 5, most_nodes, seconds),
            Part::Journeys => journeys::run(orders as usize / 5, seconds, before.clone()),
            Part::Waitlist => waitlist::run(orders as usize / 5, seconds),
            Part::Statement => statement::run(orders as usize / 50),
            Part::Search => search::run(orders as usize),
            Part::Season => season::run(orders as usize, seconds),
            Part::Scale => scale::run(orders as usize * 4, seconds),
        }
    }
}

/// It runs on virtual time, and prints tables of its own.
fn learning() {
    println!("{}", servers::run(Command::new("scripts/simulate").arg("--budget")));
    println!("| Measure | Figure |\n|---|---|");
}

fn report(measure: &str, figure: String) {
    println!("| {measure} | {figure} |");
}

/// The default period and shards, and an ample budget.
fn one_node_plan() -> Plan {
    Plan {
        nodes: 1,
        settings: "polling.period =\nrailway.grab.rate = 100000".into(),
        database: Database::Postgres(POSTGRES),
        links: false,
        ..Plan::default()
    }
}

fn one_node() -> Cluster {
    one_node_plan().start()
}

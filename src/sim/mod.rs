//! A simulated railway, supplier and message receiver, with faults that can be switched on.

mod control;
mod lines;
mod railway;
mod supplier;
mod timetable;
mod world;

use std::{
    net::{SocketAddr, TcpListener},
    path::PathBuf,
    time::Duration,
};

use actix_web::{App, HttpServer, web::Data};
use anyhow::Context;
use parking_lot::Mutex;

pub use self::{
    timetable::script,
    world::{Sale, World},
};
use crate::{
    config,
    domain::{calendar::SalesRules, railway::stations::Stations},
};

#[derive(clap::Parser)]
pub struct Options {
    #[arg(long, default_value = "127.0.0.1:9000")]
    pub listen: SocketAddr,
    /// Decides every random choice
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The chance that a reply shows newly returned seats; 0 keeps every train sold out
    #[arg(long, default_value_t = 0.5, value_name = "CHANCE")]
    returns: f64,
    /// Seats on the trains that stop on the way come back only through /sim/seats
    #[arg(long)]
    quiet_lines: bool,
    /// How long a returned seat lasts, on average, before a rival takes it
    #[arg(long, default_value = "10s", value_parser = humantime::parse_duration)]
    seat_life: Duration,
    /// Trains that run between any two cities without a stop
    #[arg(long, default_value_t = 12, value_parser = clap::value_parser!(u16).range(1..=400))]
    trains: u16,
    /// Made-up cities to add to the station table, with telecodes from QAA
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u16).range(..=676))]
    cities: u16,
    /// Serve this station_name.js in place of the built-in table
    #[arg(long, value_name = "FILE")]
    stations: Option<PathBuf>,
    /// The bearer token that the supplier expects
    #[arg(long, default_value = "sim-token")]
    pub token: String,
}

struct Sim {
    options: Options,
    script: String,
    rules: SalesRules,
    state: Mutex<State>,
}

struct State {
    world: World,
    railway: railway::Desk,
    supplier: supplier::Ledger,
    inbox: control::Inbox,
}

/// Serves until the process ends.
pub fn start(options: Options) -> anyhow::Result<SocketAddr> {
    let listener = TcpListener::bind(options.listen)
        .with_context(|| format!("cannot listen on {}", options.listen))?;
    let address = listener.local_addr()?;
    let read = |file: &PathBuf| {
        std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
    };
    let script = options.stations.as_ref().map_or_else(|| Ok(script(options.cities)), read)?;
    let stations = Stations::parse(&script).map_err(anyhow::Error::msg).context("--stations")?;
    let world = World::new(options.seed, stations, options.trains.into());
    let state = State {
        world,
        railway: Default::default(),
        supplier: Default::default(),
        inbox: Default::default(),
    };
    let sim = Data::new(Sim {
        options,
        script,
        rules: config::Railway::default().rules(),
        state: Mutex::new(state),
    });
    let app = move || {
        App::new()
            .app_data(sim.clone())
            .configure(railway::routes)
            .configure(supplier::routes)
            .configure(control::routes)
    };
    let server = HttpServer::new(app)
        .workers(1)
        .keep_alive(Duration::from_secs(120))
        .tcp_nodelay(true)
        .backlog(8192);
    actix::spawn(server.disable_signals().listen(listener)?.run());
    Ok(address)
}

async fn delay(ms: u64) {
    if ms > 0 {
        tokio::time::sleep(Duration::from_millis(ms)).await;
    }
}

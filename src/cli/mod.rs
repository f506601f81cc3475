//! The command line.

mod admin;
mod bulk;
mod check;
mod client;
mod conformance;
mod demo;
mod distributors;
mod fallbacks;
mod import;
mod operators;
mod order_filter;
mod orders;
mod output;
mod query;
mod reconcile;
mod refund;
mod seat_table;
mod statement;
mod stops;
mod watch;

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    process::ExitCode,
};

use clap::{CommandFactory, Parser, Subcommand};
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

use self::output::say;
use crate::{adapters::web, config::Settings, node::Node, sim};

const EXAMPLES: &str = "Examples:
  seatwatch demo
  seatwatch query 北京 上海 tomorrow
  seatwatch watch 北京 上海 2027-02-01 --train G1 --class 二等座
  seatwatch serve --config seatwatch.toml
  seatwatch orders import orders.xlsx --dry-run --key KEY";

/// Watches China's train seats and turns standing orders into tickets
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a simulated railway, one node and sample orders, with no set-up and no network
    Demo,
    /// Run one node: alone on SQLite, or in a cluster
    #[command(
        after_help = "Example:\n  SEATWATCH_POLLING__PERIOD=2s seatwatch serve --config seatwatch.toml"
    )]
    Serve {
        #[command(flatten)]
        file: SettingsFile,
        /// Pause booking for the whole cluster first, as after a restore; an operator resumes it
        #[arg(long)]
        paused: bool,
    },
    /// Check the settings, and reach each service that they name
    Check(SettingsFile),
    /// Run the simulated railway and supplier
    #[command(
        after_help = "Example:\n  seatwatch sim &\n  seatwatch query 北京 上海 tomorrow --railway http://127.0.0.1:9000"
    )]
    Sim(sim::Options),
    /// Show the trains and seats between two cities
    Query(query::Options),
    /// Show every stop of a train
    Stops(stops::Options),
    /// Watch for seats in this terminal, and send an alert when they appear
    Watch(watch::Options),
    /// Import, export, search, show, cancel and refund orders
    Orders(Box<orders::Options>),
    /// Show the cluster, or drain or forget a node
    Cluster(admin::Cluster),
    /// Show or change how often routes are polled; pause and resume
    Frequency(admin::Frequency),
    /// List and manage distributors
    Distributors(distributors::Options),
    /// List and manage operators, or read the audit trail
    Operators(operators::Options),
    /// Show or save the tickets and refunds of some days, with their totals
    Statement(statement::Options),
    /// Show each supplier's win rate, latency and spend
    Suppliers(statement::Suppliers),
    /// Compare the suppliers' records with the database
    Reconcile(reconcile::Options),
    /// Tools for suppliers
    #[command(subcommand)]
    Supplier(conformance::Command),
    /// Print shell completions
    #[command(after_help = "Example:\n  source <(seatwatch completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(clap::Args)]
struct SettingsFile {
    /// A TOML settings file; SEATWATCH_SECTION__KEY variables override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl SettingsFile {
    fn load(&self) -> anyhow::Result<Settings> {
        Settings::load(self.config.as_deref())
    }
}

pub fn run() -> ExitCode {
    let Cli { command } = Cli::parse();
    web::set_up_tls();
    let level = if matches!(command, Command::Serve { .. } | Command::Sim(_)) {
        "warn,seatwatch=info,actix_http=off,sqlx=error"
    } else {
        "warn"
    };
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| level.into());
    let log = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_target(false)
        .with_writer(io::stderr);
    log.with_ansi(io::stderr().is_terminal()).init();
    match actix::System::new().block_on(dispatch(command)) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has seen enough.
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|io| io.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("seatwatch: {error:#}");
            ExitCode::FAILURE
        }
    }
}

async fn dispatch(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Demo => demo::run(stop_signal()?).await,
        Command::Serve { file, paused } => {
            let mut stop = std::pin::pin!(stop_signal()?);
            tokio::select! {
                node = Node::start(file.load()?, paused) => node?.run(stop).await,
                () = &mut stop => Ok(()),
            }
        }
        Command::Check(file) => check::run(&file.load()?).await,
        Command::Sim(options) => {
            let (stop, token) = (stop_signal()?, options.token.clone());
            let address = sim::start(options)?;
            say!("railway   http://{address}\nsupplier  http://{address}/supplier (token {token})");
            stop.await;
            Ok(())
        }
        Command::Query(options) => query::run(options).await,
        Command::Stops(options) => stops::run(options).await,
        Command::Watch(options) => {
            let stop = stop_signal()?;
            tokio::select! {
                outcome = watch::run(options) => outcome,
                () = stop => Ok(()),
            }
        }
        Command::Orders(options) => orders::run(*options).await,
        Command::Cluster(options) => options.run().await,
        Command::Frequency(options) => options.run().await,
        Command::Distributors(options) => options.run().await,
        Command::Operators(options) => options.run().await,
        Command::Statement(options) => options.run().await,
        Command::Suppliers(options) => options.run().await,
        Command::Reconcile(options) => options.run().await,
        Command::Supplier(command) => conformance::run(command).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "seatwatch", &mut script);
            say!("{}", String::from_utf8_lossy(&script));
            Ok(())
        }
    }
}

/// Listens from this call on, so that an early signal is not lost.
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let (mut term, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = term.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

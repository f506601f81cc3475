//! Runs the shipped cores of up to five nodes in one thread, on virtual time, against models of the
//! services. A seed picks the load and the faults. docs/simulation.md says what is checked.

mod budget;
mod checks;
mod cores;
mod coverage;
mod dice;
#[allow(dead_code, unused_imports, reason = "parts of it serve only the adapters and the API")]
#[path = "../../../src/domain/mod.rs"]
mod domain;
mod drills;
mod faults;
mod festival;
mod load;
mod models;
mod network;
mod node;
mod people;
mod restore;
mod world;

use std::{
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
    process::ExitCode,
    rc::Rc,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Instant,
};

use clap::Parser;

use crate::{
    coverage::Coverage,
    load::Catalogue,
    world::{Detail, World},
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The lines of a failing history that are shown.
const SHORT_TRACE: usize = 30;
/// A run of this many seeds fails if it has missed a kind of fault, or a phase of a core.
const ENOUGH_TO_REACH_ALL: u64 = 2000;

#[derive(Parser)]
#[command(name = "scripts/simulate")]
struct Options {
    /// How many histories to run
    #[arg(long, default_value_t = 10_000)]
    seeds: u64,
    /// The first seed; drawn anew unless given
    #[arg(long)]
    from: Option<u32>,
    /// Name every seed that fails, instead of stopping at the first
    #[arg(long)]
    keep_going: bool,
    /// Run this one history, and print its whole trace
    #[arg(long, conflicts_with_all = ["seeds", "from"])]
    seed: Option<u64>,
    /// With --seed: also print every step of every core
    #[arg(long, requires = "seed")]
    steps: bool,
    /// Instead: how many travellers get home on a festival day, with and without each option
    #[arg(long, exclusive = true)]
    festival: bool,
    /// Instead: how many tickets each way of spending a short budget wins
    #[arg(long, conflicts_with_all = ["seeds", "from", "seed", "keep_going"])]
    budget: bool,
    /// With --budget: on the seeds that learning may be tuned on
    #[arg(long, requires = "budget")]
    tuning: bool,
}

fn main() -> ExitCode {
    let options = Options::parse();
    if options.festival {
        festival::report();
        return ExitCode::SUCCESS;
    }
    let has_passed = match options.seed {
        _ if options.tuning => budget::report(budget::FIRST_TUNING_SEED),
        _ if options.budget => budget::report(budget::FIRST_REPORTED_SEED),
        Some(seed) => {
            let detail = if options.steps { Detail::Steps } else { Detail::Story };
            replay(seed, detail, usize::MAX)
        }
        None => {
            let first = u64::from(options.from.unwrap_or_else(rand::random));
            run_all(first..first.saturating_add(options.seeds), options.keep_going)
        }
    };
    if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run(seed: u64, catalogue: &Rc<Catalogue>, detail: Detail) -> World {
    let mut world = World::new(seed, catalogue.clone(), detail);
    if catch_unwind(AssertUnwindSafe(|| world.run())).is_err() {
        world.fail("a panic, which is printed above".into());
    }
    world
}

/// Prints the last `lines` of one history. Returns whether it passed.
fn replay(seed: u64, detail: Detail, lines: usize) -> bool {
    let world = run(seed, &Rc::default(), detail);
    println!("seed {seed}: {}", world.load);
    for line in &world.trace[world.trace.len().saturating_sub(lines)..] {
        println!("{line}");
    }
    match &world.failure {
        Some(failure) => println!("FAILED: {failure}\nreplay: scripts/simulate --seed {seed}"),
        None => println!("passed; the digest of every step is {:016x}", world.digest),
    }
    world.failure.is_none()
}

/// Uses every core, and shows the first failure.
fn run_all(seeds: Range<u64>, keep_going: bool) -> bool {
    let started = Instant::now();
    let next = AtomicU64::new(seeds.start);
    let first_failure = AtomicU64::new(u64::MAX);
    let work = || {
        let catalogue = Rc::default();
        let mut coverage = Coverage::default();
        loop {
            let seed = next.fetch_add(1, Relaxed);
            if seed >= seeds.end || seed > first_failure.load(Relaxed) && !keep_going {
                return coverage;
            }
            let world = run(seed, &catalogue, Detail::None);
            if let Some(failure) = &world.failure {
                println!("seed {seed} fails: {failure}");
                first_failure.fetch_min(seed, Relaxed);
            }
            coverage.add(&world.coverage);
        }
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let results: Vec<Coverage> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers.into_iter().map(|worker| worker.join().expect("panics are caught")).collect()
    });
    let failed = first_failure.into_inner();
    if seeds.contains(&failed) {
        println!("history {} of this run is the first to fail", failed - seeds.start + 1);
        replay(failed, Detail::Story, SHORT_TRACE);
        return false;
    }
    let mut coverage = Coverage::default();
    results.iter().for_each(|part| coverage.add(part));
    let missed = coverage.print();
    let count = seeds.end - seeds.start;
    println!("{count} seeds from {} passed in {:.0?}", seeds.start, started.elapsed());
    if count >= ENOUGH_TO_REACH_ALL && !missed.is_empty() {
        println!("FAILED: never reached: {}", missed.join(", "));
        return false;
    }
    true
}

//! Tickets won on a short budget: by even polling, by demand, by learning, and by an oracle that
//! knows where seats come back. The first three run the shipped watchlist, which sees only orders
//! and what its polls find. docs/performance.md states the model.

mod market;
mod polling;

use std::thread;

use strum::VariantArray;

use self::{
    market::{Market, Returns, Size},
    polling::Policy,
};

/// The constants in `domain/polling/learning.rs` were chosen on the seeds from this one alone.
pub const FIRST_TUNING_SEED: u64 = 0;
pub const FIRST_REPORTED_SEED: u64 = 100;

const LEAST_OF_ORACLE: f64 = 0.9;

/// Returns whether learning has met its targets in every world.
pub fn report(first_seed: u64) -> bool {
    let mut has_passed = true;
    for size in Size::ALL {
        let seeds = first_seed..first_seed + size.runs;
        println!("\n{size}; sums of seeds {} to {}\n", seeds.start, seeds.end - 1);
        println!(
            "| Seats come back | Even: tickets | By demand | Learning | Oracle | Learning of oracle |"
        );
        println!("|---|---|---|---|---|---|");
        for &returns in Returns::VARIANTS {
            let tickets = |policy: Policy| {
                let run = |seed| polling::tickets(Market::new(seed, size, returns), policy);
                seeds.clone().map(run).sum::<u32>()
            };
            let all = [Policy::Even, Policy::ByDemand, Policy::Learning, Policy::Oracle];
            let [even, by_demand, learning, oracle] = thread::scope(|scope| {
                let runs = all.map(|policy| scope.spawn(move || tickets(policy)));
                runs.map(|run| f64::from(run.join().expect("it ran")))
            });
            // Two standard deviations of a count.
            let noise = 2.0 * even.sqrt();
            let is_enough = learning >= even - noise && learning >= oracle * LEAST_OF_ORACLE;
            has_passed &= is_enough;
            println!(
                "| {returns} | {even} | {:.2}× | {:.2}× | {:.2}× | {:.0}%{} |",
                by_demand / even,
                learning / even,
                oracle / even,
                learning / oracle * 100.0,
                if is_enough { "" } else { " MISSED" },
            );
        }
    }
    has_passed
}

//! Throws a seeded mix of faults at three nodes with default settings, under order load. It fails
//! if an order is harmed, or a fault costs more than its bounds.

mod faults;

use std::{collections::BTreeMap, process::ExitCode};

use clap::Parser;
use harness::{
    AFTER_SALES, Load, after_sales,
    cluster::{Cluster, Plan},
    day,
    history::{Faults, Service, worst_gap},
    items, now_ms, pause,
};
use rand::{RngExt, SeedableRng, rngs::SmallRng, seq::SliceRandom};
use serde_json::json;

use self::faults::{Bounds, FAULTS, Fault, Target};

const PERIOD_MS: u64 = 5000;
/// For the orders that join the waitlist. It is reached late in a run.
const LIMIT_FEN_A_MINUTE: u64 = 2_000_000;
const LONGEST_PROBATION_MS: i64 = 10_000;

#[derive(Parser)]
#[command(name = "scripts/chaos")]
struct Options {
    /// Decides the order of the faults, and the nodes that they strike
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, default_value_t = 20)]
    minutes: u32,
    /// Only the faults with these words in their names
    #[arg(long, default_value = "", hide_default_value = true)]
    only: String,
}

/// The worst that one kind of fault has cost, in milliseconds.
struct Cost {
    bounds: Bounds,
    times: usize,
    take_overs: usize,
    poll_gap: i64,
    service: Service,
}

impl Cost {
    fn add(&mut self, poll_gap: i64, take_overs: usize, service: &Service) {
        self.take_overs += take_overs;
        self.times += 1;
        self.poll_gap = self.poll_gap.max(poll_gap);
        self.service.worst_wait = self.service.worst_wait.max(service.worst_wait);
        self.service.worst_lull = self.service.worst_lull.max(service.worst_lull);
    }

    fn is_within_bounds(&self) -> bool {
        let wait = self.service.worst_wait.max(self.service.worst_lull);
        self.poll_gap as f64 <= self.bounds.poll_gap * 1000.0
            && wait <= self.bounds.ticket_wait * 1000
            && (self.bounds.allows_take_over || self.take_overs == 0)
    }
}

fn main() -> ExitCode {
    let Options { seed, minutes, only } = Options::parse();
    let chosen: Vec<Fault> =
        FAULTS.iter().filter(|one| one.name.contains(&only)).copied().collect();
    assert!(!chosen.is_empty(), "no fault has `{only}` in its name");
    let mut rng = SmallRng::seed_from_u64(seed);
    let mut cluster = Plan { etcd_members: 3, ..Plan::default() }
        .with("cluster.shards =\npolling.period =")
        .with("railway.grab.proxies = $PROXIES")
        .with(AFTER_SALES)
        .with("booking.releases_per_day = 255")
        .start();
    let (greedy, _) = cluster.nodes[0].admin.distributor(json!({"name": "greedy"}));
    let mut load = Load::start(&cluster);
    load.add_journeys(&cluster);
    let limit = u64::from(minutes) * LIMIT_FEN_A_MINUTE;
    let queuers = after_sales::Load::start(&cluster, limit, load.intake.clone());
    let mut goes_back_at = only.is_empty().then(|| now_ms() + i64::from(minutes) * 20_000);

    let (end, mut deck) = (now_ms() + i64::from(minutes) * 60_000, Vec::new());
    let mut costs: BTreeMap<&str, Cost> = BTreeMap::new();
    while now_ms() < end {
        if goes_back_at.take_if(|at| *at <= now_ms()).is_some() {
            lose_purchases(&mut cluster, &load);
        }
        let Some(Fault { name, bounds, strike }) = deck.pop() else {
            deck = chosen.clone();
            deck.shuffle(&mut rng);
            continue;
        };
        let leader = cluster.settled();
        let follower = (leader + rng.random_range(1..3)) % 3;
        pause(rng.random_range(0..PERIOD_MS));
        let from = now_ms();
        let earlier_take_overs = cluster.take_overs();
        strike(Target { cluster: &mut cluster, leader, follower, greedy: &greedy });
        end_long_probations(&mut cluster);
        cluster.settled();
        let to = now_ms();
        load.all_polled(&cluster.sim);
        let service = load.service_since(&cluster.sim, from);
        let gap = worst_gap(&cluster.sim.requests(from - 60_000), &load.routes, from, to);
        let take_overs = cluster.take_overs() - earlier_take_overs;
        let left = (end - now_ms()).max(0) / 1000;
        eprintln!(
            "{left:>4} s left  {name}: poll gap {gap} ms, {take_overs} take-overs, {service:?}"
        );
        let new =
            Cost { bounds, times: 0, take_overs: 0, poll_gap: 0, service: Service::default() };
        costs.entry(name).or_insert(new).add(gap, take_overs, &service);
    }

    println!("{} of the orders were split parties, longer rides and transfers", load.journeys());
    let (orders, faults) = load.finish(&cluster.sim, &cluster.nodes[0].admin);
    print_costs(&costs);
    let money_faults = check_money(&cluster, queuers, limit);
    let out_of_bounds = costs.values().filter(|cost| !cost.is_within_bounds()).count();
    let Faults { duplicate_holds, lost_orders, stuck_holds } = &faults;
    println!("\nseed {seed}, {minutes} minutes, {orders} orders");
    println!("kinds of fault   {} of {}", costs.len(), FAULTS.len());
    println!("out of bounds    {out_of_bounds}");
    println!("duplicate holds  {}", duplicate_holds.len());
    println!("lost orders      {}", lost_orders.len());
    println!("stuck holds      {}", stuck_holds.len());
    println!("money faults     {}", money_faults.len());
    let is_harmed = faults != Faults::default() || !money_faults.is_empty();
    if is_harmed {
        eprintln!("{faults:?}\n{money_faults:?}");
    }
    ExitCode::from(u8::from(is_harmed || out_of_bounds > 0))
}

/// No order is placed meanwhile: one that was lost itself would need an operator.
fn lose_purchases(cluster: &mut Cluster, load: &Load) {
    let _no_intake = load.intake.write();
    let paused_for = after_sales::lose_purchases(cluster, "lost", 20);
    println!("the database lost 20 purchases, and booking resumed after {paused_for:.0?}");
    load.service_since(&cluster.sim, now_ms());
}

fn check_money(cluster: &Cluster, queuers: after_sales::Load, limit: u64) -> Vec<String> {
    let (admin, own) = (&cluster.nodes[0].admin, queuers.finish());
    let mut faults = after_sales::faults(admin, &cluster.sim);
    let spent = own["totals"]["sales_fen"].as_u64().expect("a sum");
    for date in [day(-1), day(0)] {
        let query = format!("distributor={}&from={date}&to={date}", after_sales::DISTRIBUTOR);
        let sales =
            admin.get(&format!("/v1/statements?{query}&max_lines=0"))["totals"]["sales_fen"].take();
        faults.extend(
            (sales.as_u64() > Some(limit)).then(|| format!("{sales} fen spent, of {limit}")),
        );
    }
    // A listing that gets no answer is a failure, which is not what is looked for here.
    cluster.sim.faults("supplier", json!({}));
    let report = admin.ok("POST", "/v1/admin/reconcile", &json!({}));
    let found =
        ["adopted", "unexplained", "failed"].into_iter().flat_map(|list| items(&report[list]));
    faults.extend(found.map(|one| format!("reconciling found {one}")));

    let entries = cluster.sim.entries();
    let count = |state: &str| entries.iter().filter(|one| one["state"] == state).count();
    println!(
        "\nwaitlist entries: {} ticketed, {} withdrawn",
        count("ticketed"),
        count("withdrawn")
    );
    println!("their distributor spent {spent} fen, of a limit of {limit}");
    println!("the statement: {}", after_sales::statement(admin)["totals"]);
    faults
}

/// A node that keeps being struck would rightly get no shards for minutes. A restart ends that.
fn end_long_probations(cluster: &mut Cluster) {
    let give_up_at = now_ms() + LONGEST_PROBATION_MS;
    // By then a node that was frozen has reported.
    pause(2500);
    for node in &mut cluster.nodes {
        let is_recovering = || {
            let view = node.admin.try_get("/v1/admin/cluster").unwrap_or_default();
            items(&view["nodes"])
                .iter()
                .any(|one| one["id"] == node.id && one["recovering"] == true)
        };
        while is_recovering() && now_ms() < give_up_at {
            pause(500);
        }
        if is_recovering() {
            node.process.terminate();
            node.restart();
        }
    }
}

fn print_costs(costs: &BTreeMap<&str, Cost>) {
    println!(
        "| Fault | Times | Poll gap (bound) | Wait for a ticket (bound) | No ticket for | Take-overs | |"
    );
    println!("|---|---|---|---|---|---|---|");
    for (name, cost @ Cost { bounds, times, take_overs, poll_gap, service }) in costs {
        let [gap, wait, lull] =
            [*poll_gap, service.worst_wait, service.worst_lull].map(|ms| ms as f64 / 1000.0);
        let verdict = if cost.is_within_bounds() { "" } else { "OUT OF BOUNDS" };
        println!(
            "| {name} | {times} | {gap:.2} s ({}) | {wait:.1} s ({}) | {lull:.1} s | {take_overs} | {verdict} |",
            bounds.poll_gap, bounds.ticket_wait
        );
    }
}

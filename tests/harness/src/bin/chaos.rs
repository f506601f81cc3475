//! Throws a seeded mix of faults at three nodes with default settings, under order load.

use std::{collections::BTreeMap, process::ExitCode};

use clap::Parser;
use harness::{
    Load, Signal,
    cluster::{Cluster, Plan},
    history::{Faults, worst_gap},
    now_ms, pause, servers,
};
use rand::{RngExt, SeedableRng, rngs::SmallRng, seq::SliceRandom};

const PERIOD_MS: u64 = 5000;
/// Well past a lease, and past the time in which a heartbeat goes stale.
const OUTAGE_MS: u64 = 8000;

#[derive(Parser)]
#[command(name = "scripts/chaos")]
struct Options {
    /// Decides the order of the faults, and the nodes that they strike
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, default_value_t = 15)]
    minutes: u32,
}

/// Takes the index of the leader, then that of a follower. It mends what it breaks.
type Fault = fn(&mut Cluster, usize, usize);

const FAULTS: [(&str, Fault); 18] = [
    ("kill the leader", |cluster, leader, _| kill(cluster, leader)),
    ("kill a follower", |cluster, _, follower| kill(cluster, follower)),
    ("freeze the leader", |cluster, leader, _| freeze(&mut cluster.nodes[leader].process)),
    ("freeze a node in mid-transaction", |cluster, _, follower| {
        cluster.links(follower).sql.cut_at_commit();
        freeze(&mut cluster.nodes[follower].process);
        cluster.links(follower).sql.mend();
    }),
    ("cut the leader from etcd", |cluster, leader, _| {
        cluster.links(leader).etcd.cut();
        pause(OUTAGE_MS);
        cluster.links(leader).etcd.mend();
    }),
    ("cut a node from SQL", |cluster, _, follower| {
        cluster.links(follower).sql.cut();
        pause(OUTAGE_MS);
        cluster.links(follower).sql.mend();
    }),
    ("kill etcd", |cluster, _, _| lose(&mut cluster.etcd)),
    ("freeze etcd", |cluster, _, _| freeze(&mut cluster.etcd.process)),
    ("revoke every lease", |cluster, _, _| servers::revoke_leases(&cluster.etcd)),
    ("restart a node while etcd is down", |cluster, _, follower| {
        cluster.etcd.process.kill();
        cluster.nodes[follower].restart();
        lose(&mut cluster.etcd);
    }),
    ("restart a node at once", |cluster, _, follower| cluster.nodes[follower].restart()),
    ("lose NATS", |cluster, _, _| lose(&mut cluster.nats)),
    ("lose Redis", |cluster, _, _| lose(&mut cluster.redis)),
    ("lose SQL", |cluster, _, _| lose(&mut cluster.sql)),
    ("flush Redis", |cluster, _, _| drop(servers::ask_redis(&cluster.redis, "FLUSHALL"))),
    ("join and leave", |cluster, _, _| {
        cluster.add("d", "");
        cluster.settled();
        cluster.nodes.pop().map(|mut node| node.process.terminate());
    }),
    ("drain and undrain", |cluster, leader, follower| {
        let path = format!("/v1/admin/nodes/{}/drain", cluster.nodes[follower].id);
        cluster.nodes[leader].admin.post(&path);
        pause(OUTAGE_MS);
        cluster.nodes[leader].admin.raw("DELETE", &path, &[]);
    }),
    ("rolling restart", |cluster, _, _| {
        for node in 0..cluster.nodes.len() {
            cluster.nodes[node].process.terminate();
            cluster.nodes[node].restart();
            cluster.settled();
        }
    }),
];

fn kill(cluster: &mut Cluster, node: usize) {
    cluster.nodes[node].process.kill();
    // Long enough that the survivors, and not its return, must close the gap.
    pause(OUTAGE_MS + PERIOD_MS);
    cluster.nodes[node].restart();
}

fn freeze(process: &mut harness::Process) {
    process.signal(Signal::SIGSTOP);
    pause(OUTAGE_MS);
    process.signal(Signal::SIGCONT);
}

fn lose(server: &mut servers::Server) {
    server.process.kill();
    pause(OUTAGE_MS);
    server.restart();
}

fn main() -> ExitCode {
    let Options { seed, minutes } = Options::parse();
    let mut rng = SmallRng::seed_from_u64(seed);
    let mut cluster = Plan::default().with("cluster.shards =\npolling.period =").start();
    let load = Load::start(&cluster);
    let (end, mut deck) = (now_ms() + i64::from(minutes) * 60_000, Vec::new());
    let mut gaps: BTreeMap<&str, Vec<i64>> = BTreeMap::new();
    while now_ms() < end {
        let Some((name, fault)) = deck.pop() else {
            deck = FAULTS.to_vec();
            deck.shuffle(&mut rng);
            continue;
        };
        let leader = cluster.settled();
        pause(rng.random_range(0..PERIOD_MS));
        let from = now_ms();
        fault(&mut cluster, leader, (leader + rng.random_range(1..3)) % 3);
        cluster.settled();
        let to = now_ms();
        load.all_polled(&cluster.sim);
        let gap = worst_gap(&cluster.sim.requests(from - 60_000), &load.routes, from, to);
        eprintln!("{:>4} s left  {name}: poll gap {gap} ms", (end - now_ms()).max(0) / 1000);
        gaps.entry(name).or_default().push(gap);
    }
    let (orders, faults) = load.finish(&cluster.sim, &cluster.nodes[0].admin);
    println!("| Fault | Times | Worst poll gap, at a period of 5 s |\n|---|---|---|");
    let seconds = |gaps: &[i64]| gaps.iter().max().map_or(0.0, |ms| *ms as f64 / 1000.0);
    for (name, gaps) in &gaps {
        println!("| {name} | {} | {:.1} s |", gaps.len(), seconds(gaps));
    }
    println!("\nseed {seed}, {minutes} minutes, {orders} orders");
    println!(
        "worst poll gap   {:.1} s",
        seconds(&gaps.into_values().flatten().collect::<Vec<_>>())
    );
    let Faults { duplicate_holds, lost_orders, stuck_holds } = &faults;
    println!("duplicate holds  {}", duplicate_holds.len());
    println!("lost orders      {}", lost_orders.len());
    println!("stuck holds      {}", stuck_holds.len());
    if faults == Faults::default() {
        return ExitCode::SUCCESS;
    }
    eprintln!("{faults:?}");
    ExitCode::FAILURE
}

//! Replaces three nodes of an older release one at a time, under load and with default settings.

use std::{path::PathBuf, process::ExitCode};

use clap::Parser;
use harness::{
    Load, city,
    cluster::{Cluster, Plan},
    day,
    history::{Faults, worst_gap},
    items, now_ms, order, party, pause, wait_until,
};
use serde_json::{Value, json};

const PERIOD_MS: i64 = 5000;
/// `west` is listed first, and is paused throughout: a hold there means that a pause was lifted.
const SETTINGS: &str = "cluster.shards =
    polling.period =
    suppliers = [\
        { name = 'west', url = '$SIM/supplier-west', token = 'sim-token' },\
        { name = 'east', url = '$SIM/supplier', token = 'sim-token' }]";

#[derive(Parser)]
#[command(name = "scripts/upgrade-check")]
struct Options {
    /// The older release's binary
    old: PathBuf,
}

/// What is tried on every node at each step of the upgrade.
#[derive(Default)]
struct Trials {
    /// Accepted requests, with their orders' ids.
    requests: Vec<(Value, String)>,
    repeats: usize,
    failed_repeats: Vec<String>,
    lifted_pauses: Vec<String>,
}

impl Trials {
    fn run(&mut self, cluster: &Cluster, booking_paused: bool) {
        for (index, node) in cluster.nodes.iter().enumerate() {
            let trip = json!({"from": "beijingnan", "same_city": true, "classes": ["商务座"]});
            let request = order(&format!("repeat-{}", self.requests.len()), &day(3), trip);
            let id = cluster.client(index).place(&request);
            // Each release rewrites the order, and the stored frequency.
            let amendment = json!({"max_fare_fen": 900_000});
            cluster.client((index + 1) % 3).ok("PATCH", &format!("/v1/orders/{id}"), &amendment);
            self.requests.push((request, id));
            let slow = json!([{"from": city(90 + index), "to": city(99), "period_ms": 60_000}]);
            let paused = node.admin.tune(json!({"overrides": slow}))["paused"].take();
            if paused != json!({"polling": false, "booking": booking_paused, "suppliers": ["west"]})
            {
                self.lifted_pauses.push(format!("node {} shows {paused}", node.id));
            }
        }
        for (index, node) in cluster.nodes.iter().enumerate() {
            for (request, id) in &self.requests {
                let (status, answer) = cluster.client(index).call("POST", "/v1/orders", request);
                self.repeats += 1;
                if status != 200 || answer["id"] != *id {
                    self.failed_repeats.push(format!("node {}: {status} {answer}", node.id));
                }
            }
        }
    }
}

fn replace(cluster: &mut Cluster, node: usize, binary: Option<&PathBuf>) {
    eprintln!(
        "node {} starts the {} release",
        cluster.nodes[node].id,
        binary.map_or("new", |_| "old")
    );
    assert!(cluster.nodes[node].process.terminate().success());
    cluster.nodes[node].replace(binary.map(|path| &**path), &[]);
    cluster.nodes[node].ready();
    cluster.settled();
}

/// Tries each field that format 1 cannot read on the first node: in a new order, and then as an
/// amendment. Returns the field, and both answers.
fn fields_of_format_2(cluster: &Cluster, round: &str) -> Vec<(&'static str, [(u16, Value); 2])> {
    let with = |field: &str, value: &str| {
        let mut passengers = party(1);
        passengers[0][field] = value.into();
        json!({ "passengers": passengers })
    };
    let fields = [
        ("id_type", with("id_type", "residence_permit")),
        ("berth", with("berth", "lower")),
        ("seat", with("seat", "window")),
        ("split", json!({"split": "classes"})),
        ("longer_ride", json!({"longer_ride": {"after": 1, "max_extra_fen": 100}})),
        ("transfer", json!({"transfer": {"via": ["南京南"]}})),
        ("places", json!({"places": "required"})),
        ("metadata", json!({"metadata": {"desk": "7"}})),
        ("suppliers", json!({"suppliers": ["east"]})),
    ];
    let client = cluster.client(0);
    let try_out = |(field, changes): (&'static str, Value)| {
        let unserved = |name: &str, changes: Value| {
            let mut order = order(&format!("{round}-{name}-{field}"), &day(3), changes);
            order["classes"] = json!(["business"]);
            order
        };
        let id = client.place(&unserved("amended", json!({})));
        let placed = client.call("POST", "/v1/orders", &unserved("placed", changes.clone()));
        (field, [placed, client.call("PATCH", &format!("/v1/orders/{id}"), &changes)])
    };
    fields.into_iter().map(try_out).collect()
}

fn new_fields_are_refused(cluster: &Cluster, old_nodes: &str) {
    for (field, answers) in fields_of_format_2(cluster, old_nodes) {
        for (status, problem) in answers {
            let detail = problem["detail"].as_str().unwrap_or_default();
            let has_reason =
                detail.contains(field) && detail.contains(&format!("do not read: {old_nodes};"));
            assert!(status == 422 && has_reason, "{field}: {status} {problem}");
            println!("refused          {detail}");
        }
    }
}

fn standby_shards(cluster: &Cluster) -> usize {
    let view = cluster.nodes[0].admin.get("/v1/admin/cluster");
    items(&view["nodes"]).iter().map(|node| items(&node["standby_shards"]).len()).sum()
}

fn main() -> ExitCode {
    let Options { old } = Options::parse();
    let mut cluster = Plan { release: Some(old.clone()), ..Plan::default() }.with(SETTINGS).start();
    cluster.nodes[0].admin.tune(json!({"paused": {"suppliers": ["west"]}}));
    pause(2500);
    let (load, mut trials) = (Load::start(&cluster), Trials::default());
    load.keeps_ticketing(&cluster.sim);
    let from = now_ms();
    trials.run(&cluster, false);

    // The first node goes back to the old release once, as after a second thought.
    for (node, binary) in [(0, None), (0, Some(&old)), (0, None)] {
        replace(&mut cluster, node, binary);
        trials.run(&cluster, false);
        load.keeps_ticketing(&cluster.sim);
    }
    new_fields_are_refused(&cluster, "b, c");

    // Old nodes send no beacons, so a standby would take them for dead.
    assert_eq!(standby_shards(&cluster), 0);

    // Booking is paused while the second is replaced. Holds that are open by then go on.
    cluster.nodes[0].admin.tune(json!({"paused": {"booking": true}}));
    pause(1000);
    let holds = cluster.sim.ledger().len();
    replace(&mut cluster, 1, None);
    trials.run(&cluster, true);
    load.all_polled(&cluster.sim);
    let during_pause = cluster.sim.ledger().split_off(holds);
    trials.lifted_pauses.extend(during_pause.iter().map(|hold| format!("hold {}", hold["id"])));
    cluster.nodes[2].admin.tune(json!({"paused": {"booking": false}}));
    load.keeps_ticketing(&cluster.sim);

    new_fields_are_refused(&cluster, "c");
    replace(&mut cluster, 2, None);
    trials.run(&cluster, false);
    load.keeps_ticketing(&cluster.sim);
    load.all_polled(&cluster.sim);
    assert_eq!(cluster.take_overs(), 0);
    wait_until("every shard to have a standby", || standby_shards(&cluster) == 256);
    let gap = worst_gap(&cluster.sim.requests(from - 60_000), &load.routes, from, now_ms());
    let (orders, faults) = load.finish(&cluster.sim, &cluster.nodes[0].admin);
    let with_west =
        cluster.sim.ledger().into_iter().filter(|hold| hold["supplier"] == "supplier-west");
    trials.lifted_pauses.extend(with_west.map(|hold| format!("hold {} with west", hold["id"])));

    // From the first row that it could not read, the old release is shut out.
    for (field, [placed, amended]) in fields_of_format_2(&cluster, "upgraded") {
        assert_eq!([placed.0, amended.0], [201, 200], "{field}: {placed:?} {amended:?}");
    }
    cluster.nodes[2].replace(Some(&old), &[]);
    let shut_out = &mut cluster.nodes[2].process;
    assert!(!shut_out.exit().success() && shut_out.output().contains("newer seatwatch"));

    let Trials { repeats, failed_repeats, lifted_pauses, .. } = &trials;
    println!("orders           {orders}");
    println!("lost orders      {}", faults.lost_orders.len());
    println!("doubled orders   {}", faults.duplicate_holds.len());
    println!("stuck holds      {}", faults.stuck_holds.len());
    println!("lifted pauses    {}", lifted_pauses.len());
    println!("repeats not 200  {} of {repeats}", failed_repeats.len());
    println!("worst poll gap   {:.1} s, at a period of 5 s", gap as f64 / 1000.0);
    let sound =
        faults == Faults::default() && lifted_pauses.is_empty() && failed_repeats.is_empty();
    if sound && gap <= 2 * PERIOD_MS {
        return ExitCode::SUCCESS;
    }
    eprintln!("{faults:?}\n{lifted_pauses:?}\n{failed_repeats:?}");
    ExitCode::FAILURE
}

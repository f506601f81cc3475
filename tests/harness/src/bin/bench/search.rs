//! Searches among a season's orders.
//!
//! One order in fifty is placed and indexed by the node. SQL then copies those, each with its rows
//! of the index and its sales, so every passenger has fifty orders.

use std::time::Instant;

use harness::{Api, cluster::Cluster, items, pause, servers::ask_postgres, text, wait_until};
use serde_json::{Value, json};

use crate::{
    one_node, report, statement,
    stored::{self, HOUR},
    workload::{Workload, place, routes_for},
};

const COPIES: usize = 50;
const ORDERS_FOR_A_TICKET: usize = 20;
const SAMPLES: usize = 30;

pub fn run(orders: usize) {
    let (mut cluster, placed) = (one_node(), (orders / COPIES).max(SAMPLES));
    let workload = Workload::new(routes_for(orders));
    let sold = statement::buy(&cluster, placed / ORDERS_FOR_A_TICKET);
    cluster.nodes[0].admin.tune(json!({"paused": {"polling": true}}));
    let start = Instant::now();
    place(&cluster.client(0), 0..placed, |number, rng| workload.order(number, rng));
    let intake = start.elapsed().as_secs_f64();
    wait_for_index(&cluster);
    let indexed = start.elapsed().as_secs_f64();
    report(
        &format!("{placed} orders"),
        format!("placed in {intake:.0} s, indexed by {indexed:.0} s"),
    );

    let admin = cluster.nodes[0].admin.clone();
    let sample = |place: usize| {
        let find = |kind: &str, of: usize| {
            let reference = format!("{kind}-{:08}", place * of / SAMPLES);
            admin.get(&format!("/v1/orders?reference={reference}"))["orders"][0].take()
        };
        let mut waiting = find("B", placed);
        waiting["ticket"] = find("S", sold)["ticket"].take();
        waiting
    };
    let samples: Vec<Value> = (0..SAMPLES).map(sample).collect();
    cluster.nodes[0].process.terminate();
    copy_orders(&cluster);
    let size = stored::megabytes(&cluster, "search_terms");
    report(&format!("The index of {} orders", (placed + sold) * COPIES), format!("{size:.0} MB"));
    cluster.nodes[0].restart();

    type Search = fn(&Value) -> Value;
    let searches: [(&str, Search); 12] = [
        ("ticket number", |one| json!({"ticket_number": one["ticket"]["ticket_number"]})),
        ("supplier", |_| json!({"supplier": "east"})),
        ("supplier and train", |_| json!({"supplier": "east", "train": "G1"})),
        ("document", |one| json!({"id_number": format!("E{}0", &text(&one["reference"])[2..])})),
        ("a name that all have", |one| json!({"name": one["passengers"][0]["name"]})),
        ("that name and a date", |one| json!({"name": "测试甲", "date": one["dates"][0]})),
        ("train", |one| json!({"train": one["trains"][0]})),
        ("train and date", |one| json!({"train": one["trains"][0], "date": one["dates"][0]})),
        ("route", |one| json!({"from": one["from"][0], "to": one["to"][0]})),
        ("route, date and train", |one| {
            let (date, train) = (&one["dates"][0], &one["trains"][0]);
            json!({"from": one["from"][0], "to": one["to"][0], "date": date, "train": train})
        }),
        (
            "a rare prefix",
            |one| json!({"reference_prefix": text(&one["reference"]).to_lowercase()}),
        ),
        ("a prefix that all have", |_| json!({"reference_prefix": "b-"})),
    ];
    for (name, search) in searches {
        let mut millis: Vec<f64> = samples.iter().map(|one| time(&admin, search(one))).collect();
        millis.sort_by(f64::total_cmp);
        let (median, worst) = (millis[SAMPLES / 2], millis[SAMPLES - 1]);
        report(&format!("A search by {name}"), format!("p50 {median:.0} ms, worst {worst:.0} ms"));
    }
}

fn wait_for_index(cluster: &Cluster) {
    let left = "SELECT count(*) FROM orders \
                WHERE id > coalesce((SELECT version FROM meta WHERE name = 'indexed'), 0)";
    let left = || ask_postgres(&cluster.sql, left);
    let mut before = left();
    while before != "0" {
        pause(1000);
        wait_until("the index to move on", || left() != before);
        before = left();
    }
}

/// The copies are in no book, and older than all that the node has indexed.
fn copy_orders(cluster: &Cluster) {
    let (copies, orders) = (stored::copies(COPIES), stored::copy_orders(COPIES));
    let terms = format!(
        "INSERT INTO search_terms
         SELECT term, order_id - copy * {HOUR} FROM search_terms, {copies} ORDER BY 1, 2"
    );
    let sales = format!(
        "INSERT INTO sales
         SELECT copy || '/' || substr(md5(id), 1, 28), at, distributor, supplier, order_id - copy * {HOUR},
             spent, line, metadata
         FROM {copies}, sales"
    );
    stored::skip_backlogs(cluster);
    for sql in [&orders, &terms, &sales, "VACUUM ANALYZE", "CHECKPOINT"] {
        ask_postgres(&cluster.sql, sql);
    }
}

/// Milliseconds for a page of 50, as the console asks for it.
fn time(api: &Api, mut search: Value) -> f64 {
    (search["limit"], search["newest_first"]) = (50.into(), true.into());
    let start = Instant::now();
    let page = api.ok("POST", "/v1/orders/search", &search);
    let took = start.elapsed().as_secs_f64() * 1000.0;
    let has_more = !items(&page["orders"]).is_empty() || page["next_cursor"].is_string();
    assert!(page["complete"] == true && has_more, "{search}: {page}");
    took
}

//! A statement of a great many tickets, each of which was really bought.

use std::time::Instant;

use harness::{city, cluster::Cluster, day, order, pause, seats_between, wait_until};
use serde_json::{Value, json};

use crate::{SHARDS, one_node, report, workload::place};

const ROUTES: usize = 40;

pub fn run(tickets: usize) {
    let mut cluster = one_node();
    let tickets = buy(&cluster, tickets);

    for (format, line) in [("json", r#""kind":"ticket""#), ("csv", "\nticket,")] {
        // A restart sheds the memory that came before, so that the peak is the statement's.
        let node = &mut cluster.nodes[0];
        node.process.terminate();
        node.restart();
        wait_until("every shard", || node.admin.metric("ready_shards") == SHARDS);
        pause(2000);
        let ([before, _], start) = (node.process.memory(), Instant::now());
        let path = format!("/v1/statements?from={}&format={format}", day(-1));
        let (status, body) = node.admin.raw("GET", &path, &[]);
        let (took, [_, peak]) = (start.elapsed().as_secs_f64(), node.process.memory());
        assert_eq!((status, body.matches(line).count()), (200, tickets));
        report(
            &format!("A statement of {tickets} tickets, as {format}"),
            format!(
                "{took:.1} s for {} MB; the node's memory peaks {:.0} MB above its {before:.0}",
                body.len() / 1_000_000,
                peak - before
            ),
        );
    }
}

/// Returns how many it has bought, which is about as many as asked. Their references begin `S-`.
pub fn buy(cluster: &Cluster, tickets: usize) -> usize {
    let (tickets, date) = (tickets.max(ROUTES) / ROUTES * ROUTES, day(3));
    let seats =
        |route: usize| seats_between(&city(route), &city(route + 1), &date, tickets / ROUTES);
    place(&cluster.client(0), 0..tickets, |number, _| {
        let (from, to) = (city(number % ROUTES), city(number % ROUTES + 1));
        let changes = json!({"from": from, "to": to, "metadata": {"desk": "北京一部"}});
        let mut order = order(&format!("S-{number:08}"), &date, changes);
        order["passengers"][0]["id_number"] = format!("E{number:08}").into();
        order.to_string()
    });
    cluster.sim.api.ok("POST", "/sim/seats", &Value::from_iter((0..ROUTES).map(seats)));
    let mut sold = 0.0;
    while sold < tickets as f64 {
        wait_until("more tickets", || cluster.nodes[0].admin.metric("tickets_total") > sold);
        sold = cluster.nodes[0].admin.metric("tickets_total");
        pause(1000);
    }
    tickets
}

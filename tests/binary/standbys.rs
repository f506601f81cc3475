//! Standbys, starting without a service, and what the operator is told of both.

use harness::{
    ALERTS, Load, Node, Signal,
    cluster::{Cluster, Plan, owners},
    day,
    history::Faults,
    items, order, text, wait_for, wait_until,
};
use serde_json::{Value, json};

use crate::chaos::{survives, works};

fn view(cluster: &Cluster, node: usize) -> Value {
    cluster.nodes[node].admin.get("/v1/admin/cluster")
}

fn listed(cluster: &Cluster, id: &str) -> Option<Value> {
    items(&view(cluster, 0)["nodes"]).iter().find(|node| node["id"] == id).cloned()
}

fn wait_until_it_owns_nothing(cluster: &Cluster, id: &str) {
    wait_until("a take-over", || owners(&view(cluster, 0)).values().all(|owner| owner != id));
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn with_etcd_down_standbys_take_over_from_a_frozen_node_and_then_from_a_dead_one() {
    survives(Plan::default(), |cluster, load, _| {
        cluster.etcd.kill();
        cluster.nodes[1].process.signal(Signal::SIGSTOP);
        wait_until_it_owns_nothing(cluster, "b");
        works(cluster, load);
        cluster.nodes[1].process.signal(Signal::SIGCONT);
        wait_until("it to let go", || cluster.nodes[1].admin.metric("ready_shards") == 0.0);

        cluster.nodes[2].process.kill();
        wait_until_it_owns_nothing(cluster, "c");
        works(cluster, load);
        assert!(cluster.nodes[1].admin.metric("take_overs_total") > 0.0, "b stood by for its own");
        cluster.nodes[2].restart();
        cluster.etcd.restart();
    });
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn a_standby_polls_a_dead_nodes_routes_while_sql_is_down_too() {
    survives(Plan::default(), |cluster, load, _| {
        // Standbys read their routes every five seconds.
        cluster.sim.polls(load.routes.len() * 16);
        cluster.sql.process.kill();
        cluster.nodes[2].process.kill();
        load.all_polled(&cluster.sim);
        load.all_polled(&cluster.sim);
        cluster.sql.restart();
        cluster.nodes[2].restart();
    });
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn a_standby_is_in_another_zone_and_a_lost_node_is_listed_until_it_is_forgotten() {
    let mut cluster = Plan { nodes: 2, ..Plan::default() }.with("node.zone = 'north'").start();
    cluster.add("c", "node.zone = 'south'");
    cluster.settled();
    let southern = listed(&cluster, "c").unwrap();
    assert_eq!((text(&southern["zone"]), items(&southern["standby_shards"]).len()), ("south", 8));

    cluster.nodes[2].process.kill();
    cluster.settled();
    let lost = wait_for("the loss", || listed(&cluster, "c").filter(|c| c["lost_at"].is_string()));
    assert_eq!([&lost["lost_at"], &lost["shards"]], [&lost["heartbeat_at"], &json!([])]);
    cluster.nodes[1].process.terminate();
    wait_until("a node that was stopped to go", || listed(&cluster, "b").is_none());
    assert_eq!(listed(&cluster, "c").unwrap()["lost_at"], lost["lost_at"]);
    cluster.nodes[0].admin.ok("DELETE", "/v1/admin/nodes/c", &Value::Null);
    assert_eq!(listed(&cluster, "c"), None);
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn a_new_cluster_waits_for_its_database_works_without_the_rest_and_alerts_of_each() {
    let mut cluster = Plan { nodes: 1, ..Plan::default() }.with(ALERTS).start();
    cluster.nodes.clear();
    harness::servers::ask_postgres(
        &cluster.sql,
        "DROP SCHEMA public CASCADE; CREATE SCHEMA public",
    );
    cluster.etcd.kill();
    for server in [&mut cluster.sql, &mut cluster.nats, &mut cluster.redis] {
        server.process.kill();
    }
    let mut node = Node::spawn("z", cluster.settings("z"));
    let (status, problem) = wait_for("an answer", || {
        Some(node.admin.call("GET", "/readyz", &Value::Null)).filter(|(status, _)| *status != 0)
    });
    assert!(status == 503 && text(&problem["detail"]).contains("waits for its database"));
    assert!(node.admin.try_get("/healthz").is_some());
    wait_until("its reason", || node.process.output().contains("database, and is not ready: "));

    cluster.sql.restart();
    node.ready();
    let (client, _) = node.admin.distributor(json!({"name": "acme"}));
    cluster.sim.release(&day(3), "G1", "second", 1);
    client.reaches(&client.place(&order("a", &day(3), json!({}))), "ticketed");
    let incidents = [
        "etcd is out of reach",
        "NATS is out of reach",
        "Redis is out of reach",
        "the cluster has no leader",
    ];
    incidents.iter().for_each(|what| drop(cluster.sim.alerted(&format!("ALERT: {what}"))));
    cluster.etcd.restart();
    cluster.nats.restart();
    cluster.redis.restart();
    incidents.iter().for_each(|what| drop(cluster.sim.alerted(&format!("RECOVERED: {what}"))));
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn a_node_that_starts_on_a_read_only_database_waits_until_it_takes_writes() {
    let mut cluster = Plan { nodes: 1, ..Plan::default() }.start();
    harness::servers::set_read_only(&cluster.sql, true);
    let mut node = Node::spawn("b", cluster.settings("b"));
    wait_until("its reason", || node.process.output().contains("read-only"));
    assert!(node.admin.try_get("/readyz").is_none());
    harness::servers::set_read_only(&cluster.sql, false);
    node.ready();
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn a_node_that_restarts_works_before_its_old_lease_has_run_out() {
    // The lease outlasts this test's patience.
    let plan = Plan { nodes: 1, ..Plan::default() }.with("cluster.lease_ttl = '5m'");
    let mut cluster = plan.start();
    let load = Load::start(&cluster);
    cluster.nodes[0].restart();
    works(&cluster, &load);
    assert_eq!(view(&cluster, 0)["leader"], Value::Null, "the old lease still leads");
    assert_eq!(load.finish(&cluster.sim, &cluster.nodes[0].admin).1, Faults::default());
}

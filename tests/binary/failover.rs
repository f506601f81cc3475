//! A database that loses its last moments buys nothing twice.

use std::fs;

use chrono::DateTime;
use harness::{
    ALERTS, Alone, Api, Link, Node, Sim,
    cluster::{Cluster, Plan},
    day, now_ms, order, seatwatch,
    servers::{self, ask_postgres, run},
    text, wait_until,
};
use serde_json::json;

const WENT_BACK: &str = "ALERT: the database went back";

fn two_nodes() -> Cluster {
    Plan { nodes: 2, ..Plan::default() }.with(ALERTS).with("polling.period = '300ms'").start()
}

fn check(node: &Node) -> String {
    run(seatwatch().args(["check", "--config", "settings.toml"]).current_dir(&node.dir))
}

/// Five orders are ticketed while a replica hears nothing. It is then promoted.
fn fail_over(prepare: impl FnOnce(&mut Cluster), nodes_restart: bool) {
    let (mut cluster, date) = (two_nodes(), day(3));
    let (client, stream) = (cluster.client(0), Link::to(cluster.sql.port));
    let replica = servers::postgres_replica(stream.port);
    let placed_at = now_ms();
    let ids = client.place_all((0..5).map(|n| order(&n.to_string(), &date, json!({}))));
    wait_until("the replica", || ask_postgres(&replica, "SELECT count(*) FROM orders") == "5");
    prepare(&mut cluster);
    stream.cut();
    let cut_at = now_ms();
    cluster.sim.release(&date, "G1", "second", 10);
    ids.iter().for_each(|id| drop(client.reaches(id, "ticketed")));

    if nodes_restart {
        cluster.nodes.iter_mut().for_each(|node| node.process.kill());
    }
    cluster.sql.process.kill();
    let failed_at = now_ms();
    assert_eq!(ask_postgres(&replica, "SELECT pg_promote()"), "t");
    cluster.links.values().for_each(|links| links.sql.point_at(replica.port));
    if nodes_restart {
        cluster.nodes.iter_mut().for_each(|node| node.process.restart());
        cluster.nodes.iter_mut().for_each(Node::ready);
    }
    cluster.settled();
    cluster.sim.polls(10);
    assert_eq!(cluster.sim.ledger().len(), 5, "an order was bought again");

    let alert = cluster.sim.alerted(WENT_BACK);
    let lost = cluster.nodes[1].admin.get("/v1/admin/overview")["lost"].take();
    let [from, to] = ["from", "to"].map(|end| text(&lost[end]));
    assert!(alert.contains(&format!("from {from} to {to}")), "{alert}");
    let [from, to] =
        [from, to].map(|end| DateTime::parse_from_rfc3339(end).unwrap().timestamp_millis());
    assert!((placed_at..=cut_at).contains(&from) && (cut_at..=failed_at).contains(&to), "{lost}");
    an_operator_reconciles_and_resumes(&cluster.nodes[1].admin, &client, &cluster.sim, &ids);
}

fn an_operator_reconciles_and_resumes(admin: &Api, client: &Api, sim: &Sim, ids: &[String]) {
    let new = client.place(&order("new", &day(3), json!({})));
    sim.polls(3);
    assert_eq!(sim.ledger().len(), ids.len());
    for id in ids {
        client.reaches(id, "watching");
        admin.post(&format!("/v1/orders/{id}/cancel"));
    }
    admin.tune(json!({"paused": {"booking": false}}));
    client.reaches(&new, "ticketed");
    sim.alerted("RECOVERED: the database went back");
    assert_eq!(sim.ledger().len(), ids.len() + 1);
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn a_promoted_replica_that_was_behind_pauses_booking_and_check_warned_of_it() {
    let warned = |cluster: &mut Cluster| {
        let said = check(&cluster.nodes[0]);
        assert!(said.contains("WARNING database: replication is asynchronous"), "{said}");
        assert!(said.contains("WARNING database: commits are not durable"), "{said}");
    };
    fail_over(warned, false);
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn it_is_noticed_when_every_node_restarts() {
    fail_over(|_| (), true);
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn it_is_noticed_when_every_node_restarts_without_redis() {
    fail_over(|cluster| cluster.redis.process.kill(), true);
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn without_redis_and_etcd_a_cluster_buys_on_and_alerts() {
    let mut cluster = two_nodes();
    cluster.redis.process.kill();
    cluster.etcd.kill();
    cluster.sim.release(&day(3), "G1", "second", 1);
    let client = cluster.client(0);
    client.reaches(&client.place(&order("a", &day(3), json!({}))), "ticketed");
    cluster.sim.alerted("ALERT: node a cannot keep its high-water mark");
    cluster.redis.restart();
    cluster.sim.alerted("RECOVERED: node a cannot keep its high-water mark");
}

#[test]
fn a_node_alone_notices_a_restored_file() {
    let mut rig = Alone::start(ALERTS);
    let ids = [rig.place("a", json!({}))];
    let (file, backup) = (rig.node.path("data/seatwatch.db"), rig.node.path("backup"));
    rig.node.process.terminate();
    fs::copy(&file, &backup).unwrap();
    rig.node.restart();
    rig.release(3);
    rig.client.reaches(&ids[0], "ticketed");
    rig.node.process.kill();
    for log in ["wal", "shm"] {
        fs::remove_file(rig.node.path(&format!("data/seatwatch.db-{log}"))).unwrap();
    }
    fs::copy(&backup, &file).unwrap();
    rig.node.restart();
    rig.sim.polls(5);
    assert_eq!(rig.sim.ledger().len(), 1, "the order was bought again");
    rig.sim.alerted(WENT_BACK);
    an_operator_reconciles_and_resumes(&rig.node.admin, &rig.client, &rig.sim, &ids);
}

#[test]
fn serve_paused_polls_and_buys_nothing_until_an_operator_resumes() {
    let mut rig = Alone::start("");
    let id = rig.place("a", json!({}));
    rig.node.process.kill();
    rig.release(1);
    rig.node.replace(None, &["--paused"]);
    rig.node.ready();
    rig.sim.polls(4);
    assert_eq!(rig.sim.ledger().len(), 0);
    rig.node.admin.tune(json!({"paused": {"booking": false}}));
    rig.client.reaches(&id, "ticketed");
}

#[test]
#[ignore = "needs PostgreSQL and MariaDB; scripts/test installs them"]
fn check_warns_only_of_a_database_that_can_lose_commits() {
    let (mut rig, postgres, mariadb) =
        (Alone::start(""), servers::postgres(""), servers::mariadb());
    let mut warnings = |url: String| {
        rig.node.configure(&format!("database.url = '{url}'"));
        check(&rig.node).matches("WARNING").count()
    };
    assert_eq!(warnings(servers::postgres_url(postgres.port)), 0);
    ask_postgres(&postgres, "ALTER ROLE seatwatch SET synchronous_commit = off");
    assert_eq!(warnings(servers::postgres_url(postgres.port)), 1);
    assert_eq!(warnings(servers::mariadb_url(mariadb.port)), 0);
    let lazy = "SET GLOBAL innodb_flush_log_at_trx_commit = 2";
    run(servers::mariadb_tool("mariadb", &mariadb).args(["-e", lazy]));
    assert_eq!(warnings(servers::mariadb_url(mariadb.port)), 1);
    // By default it waits after the commit, and for 10 s only.
    let semi_sync = "SET GLOBAL rpl_semi_sync_master_enabled = ON";
    run(servers::mariadb_tool("mariadb", &mariadb).args(["-e", semi_sync]));
    assert_eq!(warnings(servers::mariadb_url(mariadb.port)), 3);
}

#[test]
#[ignore = "needs PostgreSQL; scripts/test installs it"]
fn a_hold_that_a_loss_kept_from_being_sent_is_not_sent_when_booking_resumes() {
    let sql = servers::postgres("-c fsync=off");
    let url = servers::postgres_url(sql.port);
    let mut rig = Alone::start(&format!("{ALERTS}\ndatabase.url = '{url}'"));
    rig.sim.faults("supplier", json!({"down": true}));
    rig.release(1);
    let id = rig.place("a", json!({}));
    wait_until("a failed call", || rig.node.admin.metric("circuit_open") == 1.0);
    rig.node.process.kill();
    ask_postgres(&sql, "DELETE FROM marks");
    rig.sim.faults("supplier", json!({}));
    rig.node.restart();
    rig.sim.alerted(WENT_BACK);
    rig.client.reaches(&id, "watching");
    let ledger = rig.sim.ledger();
    assert!(ledger.len() == 1 && ledger[0]["request"].is_null(), "{ledger:?}");
}

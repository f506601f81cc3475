//! A database that loses its last moments buys nothing twice.

use std::fs;

use chrono::DateTime;
use harness::{
    AFTER_SALES, ALERTS, Alone, Api, Node, Replica, Sim, after_sales,
    cluster::{Cluster, Plan},
    day, items, now_ms, order, seatwatch,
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
    let (client, replica) = (cluster.client(0), Replica::of(&cluster));
    let placed_at = now_ms();
    let ids = client.place_all((0..5).map(|n| order(&n.to_string(), &date, json!({}))));
    prepare(&mut cluster);
    replica.fall_behind(&cluster);
    let cut_at = now_ms();
    cluster.sim.release(&date, "G1", "second", 10);
    ids.iter().for_each(|id| drop(client.reaches(id, "ticketed")));

    if nodes_restart {
        cluster.nodes.iter_mut().for_each(|node| node.process.kill());
    }
    let failed_at = now_ms();
    replica.promote(&mut cluster);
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
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn twenty_lost_purchases_are_adopted_and_booking_resumes_by_itself() {
    let mut cluster = Plan { nodes: 2, ..Plan::default() }.with(ALERTS).with(AFTER_SALES).start();
    let opt_in = json!({"extra_events": ["database.went_back"]});
    cluster.nodes[0].admin.ok("PATCH", "/v1/admin/distributors/acme", &opt_in);
    let paused_for = after_sales::lose_purchases(&mut cluster, "lost", 21);
    println!("booking resumed {paused_for:?} after the promotion");

    let (admin, client, sim) = (&cluster.nodes[0].admin, cluster.client(1), &cluster.sim);
    let found = admin.get("/v1/admin/reconcile");
    let adopted = items(&found["last"]["adopted"]).iter().map(|one| text(&one["kind"]));
    let count = |kind| adopted.clone().filter(|its| *its == kind).count();
    // The database still has the entry, so its own check may find that ticket first.
    assert_eq!(["hold", "refund"].map(count), [20, 1], "{found}");
    assert_eq!(found["unexplained"], json!([]));
    assert_eq!(after_sales::faults(admin, sim), [""; 0]);
    sim.alerted("RECOVERED: the database went back");
    let span = json!({"from": found["last_loss"]["from"], "to": found["last_loss"]["to"]});
    wait_until("the distributor to be told", || {
        let bodies = sim
            .inbox("hooks")
            .into_iter()
            .map(|one| text(&one["body"]).parse::<serde_json::Value>().unwrap());
        bodies.into_iter().any(|body| body["type"] == "database.went_back" && body["data"] == span)
    });
    sim.release(&day(3), "G1", "second", 1);
    client.reaches(&client.place(&order("new", &day(3), json!({}))), "ticketed");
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

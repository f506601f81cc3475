//! Servers that answer but are of no use, and a clock that steps.

use harness::{
    ALERTS, Alone, Node,
    cluster::Plan,
    seatwatch,
    servers::{self, ask_postgres},
    time_in, wait_until,
};
use serde_json::json;

/// What `seatwatch check` prints.
fn check(node: &Node) -> String {
    let mut command = seatwatch();
    command.args(["check", "--config", "settings.toml"]).current_dir(&node.dir);
    String::from_utf8(command.output().unwrap().stdout).unwrap()
}

#[track_caller]
fn check_says(node: &Node, start: &str, words: &str) {
    let said = check(node);
    assert!(said.lines().any(|line| line.starts_with(start) && line.contains(words)), "{said}");
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn check_finds_what_answers_but_cannot_be_used() {
    let mut cluster = Plan { nodes: 1, etcd_members: 3, links: false, ..Plan::default() }.start();
    assert!(!check(&cluster.nodes[0]).contains("FAILED"));

    let redis = servers::redis("--port", "--cluster-enabled yes");
    cluster.nodes[0].configure(&format!("cluster.redis = 'redis://127.0.0.1:{}'", redis.port));
    servers::set_read_only(&cluster.sql, true);
    cluster.sim.faults("railway", json!({"html": true}));
    let follower = (cluster.etcd.leader() + 1) % 3;
    cluster.etcd.members[follower].process.kill();
    let node = &cluster.nodes[0];
    check_says(node, "FAILED  redis", "Redis Cluster is not supported");
    check_says(node, "FAILED  database", "read-only");
    check_says(node, "FAILED  railway", "error page");
    check_says(node, "WARNING etcd", &cluster.etcd.members[follower].port.to_string());
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn a_node_reaches_nats_through_any_of_its_urls() {
    let mut cluster = Plan { nodes: 1, ..Plan::default() }.start();
    let urls = [harness::free_port(), cluster.nats.port].map(|at| format!("nats://127.0.0.1:{at}"));
    let node = &mut cluster.nodes[0];
    node.configure(&format!("cluster.nats = {urls:?}"));
    node.process.terminate();
    node.restart();
    let is_up = || node.admin.raw("GET", "/metrics", &[]).1.contains("up{service=\"nats\"} 1");
    wait_until("NATS", is_up);
}

#[test]
#[ignore = "needs PostgreSQL; scripts/test installs it"]
fn a_full_disk_that_still_takes_heartbeats_is_alerted() {
    let sql = servers::postgres("-c fsync=off");
    let rig =
        Alone::start(&format!("{ALERTS}\ndatabase.url = '{}'", servers::postgres_url(sql.port)));
    ask_postgres(
        &sql,
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
             AS $$ BEGIN RAISE disk_full USING MESSAGE = 'No space left on device'; END $$;
         CREATE TRIGGER no_space BEFORE INSERT ON orders EXECUTE FUNCTION refuse()",
    );
    wait_until("the node to be unready", || {
        assert_eq!(rig.client.call("POST", "/v1/orders", &rig.order("a", json!({}))).0, 503);
        rig.client.try_get("/readyz").is_none()
    });
    rig.sim.alerted("ALERT: node a cannot write to the database: No space left on device");
    ask_postgres(&sql, "DROP TRIGGER no_space ON orders");
    rig.sim.alerted("RECOVERED: node a cannot write to the database");
    rig.place("a", json!({}));
}

#[test]
#[ignore = "needs PostgreSQL; scripts/test installs it"]
fn a_shard_that_cannot_load_is_alerted() {
    let sql = servers::postgres("-c fsync=off");
    let url = servers::postgres_url(sql.port);
    let mut rig = Alone::start(&format!("{ALERTS}\ndatabase.url = '{url}'"));
    let id = rig.place("a", json!({}));
    rig.node.process.kill();
    ask_postgres(&sql, "ALTER TABLE book_entries RENAME TO mislaid");
    rig.node.restart();
    rig.sim.alerted("ALERT: shards whose orders nobody matches");
    ask_postgres(&sql, "ALTER TABLE mislaid RENAME TO book_entries");
    rig.release(1);
    rig.client.reaches(&id, "ticketed");
    rig.sim.alerted("RECOVERED: shards whose orders nobody matches");
}

#[test]
#[ignore = "needs MySQL; scripts/test installs it"]
fn on_mysql_a_node_logs_in_without_tls_and_buys() {
    let sql = servers::mysql();
    let rig = Alone::start(&format!("database.url = '{}'", servers::mysql_url(sql.port)));
    rig.release(1);
    rig.client.reaches(&rig.place("a", json!({})), "ticketed");
    check_says(&rig.node, "ok      database", "");
}

#[test]
#[ignore = "needs libfaketime; scripts/test installs it"]
fn alone_a_clock_that_is_set_back_an_hour_stalls_nothing() {
    let mut rig = Alone::start(ALERTS);
    rig.node.restart_with_own_clock();
    rig.sim.faults("supplier", json!({"refuse": "sold_out"}));
    rig.sim.answer("hooks", 500, "");
    rig.release(2);
    let refused = rig.place("refused", json!({}));
    rig.client.post(&format!("/v1/orders/{}/cancel", rig.place("told", json!({"trains": ["G3"]}))));
    wait_until("a refusal", || !rig.sim.ledger().is_empty());
    wait_until("a failed webhook", || !rig.sim.inbox("hooks").is_empty());

    rig.node.set_clock(-3600);
    // The deadline has passed by any other clock, so this shows that the step took effect.
    let brief = rig.place("brief", json!({"trains": ["G3"], "deadline": time_in(-3_595_000)}));
    rig.sim.faults("supplier", json!({}));
    rig.sim.answer("hooks", 200, "");
    rig.client.reaches(&refused, "ticketed");
    rig.client.reaches(&rig.place("new", json!({})), "ticketed");
    rig.client.reaches(&brief, "expired");
    let is_late_cancel = |hook: &serde_json::Value| {
        hook["status"] == 200 && harness::text(&hook["body"]).contains("order.cancelled")
    };
    wait_until("the webhook", || rig.sim.inbox("hooks").iter().any(is_late_cancel));
    assert_eq!(json!(rig.sim.inbox("alerts")), json!([]));
}

#[test]
#[ignore = "needs etcd, NATS, Redis, PostgreSQL and libfaketime; scripts/test installs them"]
fn in_a_cluster_a_clock_that_is_set_back_an_hour_stalls_nothing() {
    crate::chaos::survives(Plan::default(), |cluster, load, _| {
        for node in 0..3 {
            cluster.nodes[node].process.terminate();
            cluster.nodes[node].restart_with_own_clock();
            cluster.settled();
        }
        // One node at a time, so that each is also an hour off for a while.
        for node in &cluster.nodes {
            node.set_clock(-3600);
            crate::chaos::works(cluster, load);
        }
        let leader = cluster.settled();
        cluster.nodes[leader].process.kill();
        crate::chaos::works(cluster, load);
        cluster.nodes[leader].restart();
    });
}

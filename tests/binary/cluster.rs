//! Planned changes to a cluster, and its caches.

use harness::{
    Load, Node,
    cluster::{Cluster, Database, Plan, owners},
    day,
    history::Faults,
    order, servers, wait_until,
};
use serde_json::json;

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn a_fourth_node_takes_64_of_256_shards_and_a_drain_gives_them_back() {
    let mut cluster = Plan::default().with("cluster.shards =").start();
    let load = Load::start(&cluster);
    let before = owners(&cluster.settled_among(&[0, 1, 2]));
    cluster.add("d", "");
    let after = owners(&cluster.settled_among(&[0, 1, 2, 3]));
    assert_eq!(before.iter().filter(|(shard, owner)| after[shard] != **owner).count(), 64);

    let admin = cluster.nodes[0].admin.clone();
    let owns =
        || owners(&admin.get("/v1/admin/cluster")).values().filter(|owner| *owner == "d").count();
    for (method, shards) in [("POST", 0), ("DELETE", 64)] {
        assert_eq!(admin.raw(method, "/v1/admin/nodes/d/drain", &[]).0, 202);
        wait_until("shards to move", || owns() == shards);
        load.keeps_ticketing(&cluster.sim);
    }
    assert_eq!(load.finish(&cluster.sim, &admin).1, Faults::default());
}

#[test]
#[ignore = "needs etcd, NATS, Redis and MariaDB; scripts/test installs them"]
fn on_mariadb_a_node_frozen_in_mid_transaction_stalls_no_other() {
    crate::chaos::freeze_in_mid_transaction(Plan {
        database: Database::Mariadb,
        ..Plan::default()
    });
}

#[test]
#[ignore = "needs etcd, NATS, Redis and MariaDB; scripts/test installs them"]
fn on_mariadb_every_sql_connection_goes_silent() {
    crate::chaos::silence_sql(Plan { database: Database::Mariadb, ..Plan::default() });
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn a_node_with_a_live_id_or_the_wrong_settings_is_refused() {
    let mut cluster = Plan { nodes: 1, ..Plan::default() }.start();
    let other_key = format!("auth.passenger_key = '{}='", "A".repeat(43));
    for (id, lines, cause) in [
        ("a", "", "node.id"),
        ("b", &other_key, "auth.passenger_key"),
        ("b", "cluster.shards = 7", "cluster.shards"),
    ] {
        let mut node = Node::spawn(id, cluster.settings(id).with(lines));
        assert!(!node.process.exit().success() && node.process.output().contains(cause), "{cause}");
    }
    cluster.settled();
}

fn books_from(cluster: &Cluster, level: &str) -> f64 {
    cluster.nodes[0].admin.metric(&format!("cache_reads_total{{cache=\"book\",level=\"{level}\""))
}

fn copies(cluster: &Cluster) -> Vec<String> {
    let keys = servers::ask_redis(&cluster.redis, "KEYS *:book:*");
    keys.lines().filter(|line| line.contains(":book:")).map(String::from).collect()
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn a_book_loads_from_redis_and_from_sql_if_its_copy_is_damaged() {
    let mut cluster = Plan { nodes: 1, ..Plan::default() }.with("cluster.shards = 1").start();
    let date = day(3);
    // Enough for a copy of several slices and chunks.
    let ids =
        cluster.client(0).place_all((0..5000).map(|n| order(&n.to_string(), &date, json!({}))));
    for (index, level) in ["redis", "sql"].into_iter().enumerate() {
        wait_until("a copy", || copies(&cluster).len() >= 3);
        cluster.sim.polls(3);
        cluster.nodes[0].process.terminate();
        for key in copies(&cluster).iter().filter(|_| level == "sql") {
            servers::ask_redis(&cluster.redis, &format!("SETRANGE {key} 9 damage"));
        }
        cluster.nodes[0].restart();
        cluster.sim.release(&date, "G1", "second", 1);
        cluster.client(0).reaches(&ids[index], "ticketed");
        assert_eq!(books_from(&cluster, level), 1.0, "{level}");
        wait_until("the whole book", || {
            cluster.nodes[0].admin.metric("watching_orders") == (4999 - index) as f64
        });
    }
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn a_restored_backup_is_believed_over_a_warm_redis() {
    let mut cluster = Plan { nodes: 1, ..Plan::default() }.with("cluster.shards = 1").start();
    let (date, url, dump) =
        (day(3), servers::postgres_url(cluster.sql.port), cluster.nodes[0].path("dump"));
    let tool = |name: &str, options: &[&str]| {
        servers::run(
            std::process::Command::new(servers::postgres_tool(name))
                .args(["-d", &url])
                .args(options)
                .arg(&dump),
        )
    };
    let kept = cluster.client(0).place(&order("kept", &date, json!({})));
    tool("pg_dump", &["--format=custom", "--file"]);
    cluster.client(0).post(&format!("/v1/orders/{kept}/cancel"));
    let later = cluster.client(0).place(&order("later", &date, json!({})));
    wait_until("a copy of the later book", || {
        copies(&cluster).iter().any(|key| key.contains(":book:0:3:"))
    });
    cluster.nodes[0].process.terminate();
    tool("pg_restore", &["--clean", "--single-transaction"]);
    cluster.nodes[0].restart();
    assert!(cluster.nodes[0].admin.get("/v1/admin/overview")["lost"].is_object());
    cluster.nodes[0].admin.tune(json!({"paused": {"booking": false}}));
    cluster.sim.release(&date, "G1", "second", 2);
    cluster.client(0).reaches(&kept, "ticketed");
    assert_ne!(cluster.client(0).place(&order("later", &date, json!({}))), later);
}

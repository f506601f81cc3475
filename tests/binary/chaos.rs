//! Real processes under order load: break, check, mend, check. `scripts/chaos` reports the times.

use harness::{
    ALERTS, Load, Node, Request, Signal,
    cluster::{Cluster, Plan, owners},
    day,
    history::{Faults, Service, judge, worst_gap},
    order, servers, wait_for, wait_until,
};
use serde_json::{Value, json};

/// `fault` takes the leader's index. Afterwards all nodes must settle, with nothing gone wrong.
pub fn survives(plan: Plan, fault: impl FnOnce(&mut Cluster, &Load, usize)) {
    let mut cluster = plan.with(ALERTS).start();
    let (load, leader) = (Load::start(&cluster), cluster.settled());
    load.keeps_ticketing(&cluster.sim);
    fault(&mut cluster, &load, leader);
    cluster.settled_among(&[0, 1, 2]);
    works(&cluster, &load);
    assert_eq!(load.finish(&cluster.sim, &cluster.nodes[0].admin).1, Faults::default());
    assert!(cluster.nodes.iter().all(|node| node.admin.metric("actor_restarts_total") == 0.0));
}

pub fn works(cluster: &Cluster, load: &Load) {
    load.all_polled(&cluster.sim);
    load.keeps_ticketing(&cluster.sim);
}

fn works_without(cluster: &Cluster, load: &Load, lost: usize) {
    cluster.settled_among(&[(lost + 1) % 3, (lost + 2) % 3]);
    works(cluster, load);
}

fn view(cluster: &Cluster) -> Value {
    cluster.nodes[0].admin.get("/v1/admin/cluster")
}

macro_rules! chaos {
    ($($name:ident: $body:expr;)*) => {$(
        #[test]
        #[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
        fn $name() {
            $body
        }
    )*};
}

chaos! {
    the_leader_is_killed: kill(0);
    a_follower_is_killed: kill(1);
    the_leader_is_frozen_past_its_lease: freeze_leader();
    a_node_is_frozen_in_mid_transaction: freeze_in_mid_transaction(Plan::default());
    the_leader_is_cut_from_etcd_and_then_from_sql: cut_leader();
    etcd_is_killed_and_a_node_restarts_meanwhile: lose_etcd(Signal::SIGKILL);
    etcd_is_frozen_and_a_node_restarts_meanwhile: lose_etcd(Signal::SIGSTOP);
    one_etcd_member_is_dead_and_a_node_is_killed: lose_etcd_member(Signal::SIGKILL);
    one_etcd_member_is_frozen_and_a_node_is_killed: lose_etcd_member(Signal::SIGSTOP);
    every_lease_is_revoked: revoke_leases();
    nats_and_redis_are_lost_in_turn_and_redis_is_flushed: lose_accelerators();
    sql_is_lost: lose_sql();
    every_sql_connection_goes_silent: silence_sql(Plan::default());
    sql_turns_read_only: make_sql_read_only();
    nodes_restart_one_by_one_and_then_one_at_once: restart();
}

fn kill(after_leader: usize) {
    survives(Plan::default(), |cluster, load, leader| {
        let victim = (leader + after_leader) % 3;
        cluster.nodes[victim].process.kill();
        works_without(cluster, load, victim);
        cluster.sim.alerted(&format!("ALERT: node {} is lost", cluster.nodes[victim].id));
        cluster.nodes[victim].restart();
    });
}

fn freeze_leader() {
    survives(Plan::default(), |cluster, load, leader| {
        cluster.nodes[leader].process.signal(Signal::SIGSTOP);
        works_without(cluster, load, leader);
        cluster.nodes[leader].process.signal(Signal::SIGCONT);
    });
}

pub fn freeze_in_mid_transaction(plan: Plan) {
    survives(plan, |cluster, load, leader| {
        let victim = (leader + 1) % 3;
        cluster.links(victim).sql.cut_at_commit();
        cluster.nodes[victim].process.signal(Signal::SIGSTOP);
        works_without(cluster, load, victim);
        cluster.links(victim).sql.mend();
        cluster.nodes[victim].process.signal(Signal::SIGCONT);
    });
}

fn cut_leader() {
    survives(Plan::default(), |cluster, load, leader| {
        cluster.links(leader).etcd[0].cut();
        works_without(cluster, load, leader);
        cluster.links(leader).etcd[0].mend();
        let leader = cluster.settled();
        cluster.links(leader).sql.cut();
        works_without(cluster, load, leader);
        cluster.links(leader).sql.mend();
    });
}

fn lose_etcd(signal: Signal) {
    survives(Plan::default(), |cluster, load, _| {
        cluster.etcd.signal(signal);
        let degraded = wait_for("the outage to show", || {
            Some(view(cluster)).filter(|now| now["coordination"] == "degraded")
        });
        works(cluster, load);
        assert_eq!(
            (owners(&view(cluster)), &degraded["leader"]),
            (owners(&degraded), &Value::Null)
        );
        // Its standbys may take its shards before it is back.
        cluster.nodes[1].restart();
        works(cluster, load);
        match signal {
            Signal::SIGSTOP => cluster.etcd.signal(Signal::SIGCONT),
            _ => cluster.etcd.restart(),
        }
        cluster.settled();
        cluster.nodes[2].process.terminate();
        works_without(cluster, load, 2);
        cluster.nodes[2].restart();
    });
}

/// The first member is the one that every node talks to.
fn lose_etcd_member(signal: Signal) {
    survives(Plan { etcd_members: 3, ..Plan::default() }, |cluster, load, _| {
        cluster.etcd.members[0].process.signal(signal);
        works(cluster, load);
        let victim = cluster.settled();
        cluster.nodes[victim].process.kill();
        works_without(cluster, load, victim);
        cluster.nodes[victim].restart();
    });
}

fn revoke_leases() {
    survives(Plan::default(), |cluster, load, _| {
        cluster.etcd.revoke_leases();
        works(cluster, load);
    });
}

fn lose_accelerators() {
    survives(Plan::default(), |cluster, load, _| {
        cluster.nats.process.kill();
        works(cluster, load);
        cluster.nats.restart();
        servers::ask_redis(&cluster.redis, "FLUSHALL");
        works(cluster, load);
        cluster.redis.process.kill();
        cluster.nodes[0].process.terminate();
        works_without(cluster, load, 0);
        cluster.nodes[0].restart();
        cluster.redis.restart();
    });
}

fn lose_sql() {
    survives(Plan::default(), |cluster, load, _| {
        cluster.sql.process.kill();
        let client = cluster.client(0);
        wait_until("the outage to show", || client.try_get("/readyz").is_none());
        assert_eq!(client.call("POST", "/v1/orders", &order("a", &day(3), json!({}))).0, 503);
        load.all_polled(&cluster.sim);
        assert_eq!(
            client.get(&format!("/v1/seats?from=VNP&to=AOH&date={}", day(3)))["stale"],
            false
        );
        cluster.sim.alerted("ALERT: node a cannot reach the database");
        cluster.sql.restart();
        cluster.sim.alerted("RECOVERED: node a cannot reach the database");
    });
}

pub fn silence_sql(plan: Plan) {
    survives(plan, |cluster, load, _| {
        // More times than it would take to fill the pool, if each cost it a few connections.
        for _ in 0..3 {
            cluster.links.values().for_each(|links| links.sql.silence_open_connections());
            works(cluster, load);
        }
    });
}

fn make_sql_read_only() {
    survives(Plan::default(), |cluster, load, _| {
        servers::set_read_only(&cluster.sql, true);
        let alert = cluster.sim.alerted("ALERT: node a cannot write to the database");
        assert!(alert.contains("read-only") && !alert.contains("is lost"), "{alert}");
        let is_ready = |node: &Node| node.admin.try_get("/readyz").is_some();
        wait_until("no node to be ready", || !cluster.nodes.iter().any(is_ready));
        load.all_polled(&cluster.sim);
        servers::set_read_only(&cluster.sql, false);
        cluster.sim.alerted("RECOVERED: node a cannot write to the database");
    });
}

fn restart() {
    survives(Plan::default(), |cluster, _, _| {
        for node in 0..3 {
            assert!(cluster.nodes[node].process.terminate().success());
            cluster.nodes[node].restart();
            cluster.settled();
        }
        cluster.nodes[0].restart();
    });
}

#[test]
fn the_checker_finds_a_planted_duplicate_loss_stuck_hold_and_gap() {
    let hold = |order: &str, state: &str, opened: u64, closed: Option<u64>| {
        let request =
            json!({"order_id": order, "from": "VNP", "passengers": [{"id_number": "E1"}]});
        json!({
            "id": format!("h{opened}"), "request": request, "state": state,
            "opened": opened, "closed": closed, "ticket_number": format!("E{order}"),
        })
    };
    let ticketed = |id: &str| json!({"id": id, "state": "ticketed", "ticket": {"ticket_number": format!("E{id}")}});
    let (accepted, orders) = (["1", "2"].map(String::from), [ticketed("1"), ticketed("2")]);
    let clean = [
        hold("1", "released", 1, Some(2)),
        hold("1", "ticketed", 3, None),
        hold("2", "ticketed", 4, None),
    ];
    let counts = |orders: &[Value], ledger: &[Value]| {
        let Faults { duplicate_holds, lost_orders, stuck_holds } = judge(&accepted, orders, ledger);
        [duplicate_holds.len(), lost_orders.len(), stuck_holds.len()]
    };
    let plus = |extra: Value| [&clean[..], &[extra]].concat();
    assert_eq!(counts(&orders, &clean), [0, 0, 0]);
    assert_eq!(counts(&orders, &plus(hold("2", "ticketed", 5, None))), [1, 0, 0]);
    assert_eq!(
        counts(&orders, &[&[hold("1", "released", 1, Some(9))], &clean[1..]].concat()),
        [1, 0, 0]
    );
    assert_eq!(counts(&orders[..1], &clean), [0, 1, 0]);
    assert_eq!(counts(&orders, &clean[..2]), [0, 1, 0]);
    assert_eq!(counts(&orders, &plus(hold("3", "held", 5, None))), [0, 0, 1]);

    let log = [0, 5, 17, 22].map(|at| Request { at, route: "r".into(), session: 1 });
    assert_eq!(
        [(6, 7), (18, 23), (18, 50)].map(|(from, to)| worst_gap(&log, &["r".into()], from, to)),
        [12, 5, 28]
    );
    let orders = [(0, 90), (95, 110), (108, 112), (150, 151)];
    assert_eq!(Service::of(&orders, 100), Service { worst_wait: 15, worst_lull: 39 });
}

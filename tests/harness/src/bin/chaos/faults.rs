//! Each fault, and the most that it may cost at a period of 5 s.

use std::net::TcpStream;

use harness::{
    Api, Link, Load, Process, Signal, city,
    cluster::Cluster,
    day, order, pause,
    servers::{self, Server},
    text,
};
use serde_json::{Value, json};

/// Well past a lease, and past the time in which a heartbeat goes stale.
const OUTAGE_MS: u64 = 8000;
/// Long enough that the others, and not the end of the fault, must keep within its bounds.
const LONG_OUTAGE_MS: u64 = 16_000;

/// What a fault can strike.
pub struct Target<'a> {
    pub cluster: &'a mut Cluster,
    pub leader: usize,
    pub follower: usize,
    /// One of the two through which the railway is polled.
    pub proxy: &'a Link,
    /// A distributor that places none of the load.
    pub greedy: &'a Api,
}

/// In seconds.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub poll_gap: i64,
    /// Also bounds the time without any ticket.
    pub ticket_wait: i64,
}

/// An order waits up to a period for its poll, and a little more when replies are lost.
const UNNOTICED: Bounds = Bounds { poll_gap: 6, ticket_wait: 10 };
/// A shard is loaded again elsewhere, and its first poll there may be a period away.
const HAND_OVER: Bounds = Bounds { poll_gap: 6, ticket_wait: 15 };
/// The same, after a lease has run out.
const TAKE_OVER: Bounds = Bounds { poll_gap: 11, ticket_wait: 20 };
/// Nothing is bought during the outage, and polling goes on.
const NO_BUYING: Bounds = Bounds { poll_gap: 6, ticket_wait: 25 };
/// A poll that was on its way is lost.
const ONE_POLL_LOST: Bounds = Bounds { poll_gap: 11, ticket_wait: 15 };
/// A period for the first poll, and two for the first poll after a back-off of one period.
const ONE_REFUSAL: Bounds = Bounds { poll_gap: 6, ticket_wait: 16 };

#[derive(Clone, Copy)]
pub struct Fault {
    pub name: &'static str,
    pub bounds: Bounds,
    /// It mends what it breaks.
    pub strike: fn(Target),
}

const fn fault(name: &'static str, bounds: Bounds, strike: fn(Target)) -> Fault {
    Fault { name, bounds, strike }
}

pub const FAULTS: &[Fault] = &[
    fault("kill the leader", TAKE_OVER, |on| kill(on.cluster, on.leader)),
    fault("kill a follower", TAKE_OVER, |on| kill(on.cluster, on.follower)),
    fault("freeze the leader", TAKE_OVER, |on| freeze(&mut on.cluster.nodes[on.leader].process)),
    fault("freeze a node in mid-transaction", TAKE_OVER, freeze_in_mid_transaction),
    fault("restart a node at once", TAKE_OVER, |on| on.cluster.nodes[on.follower].restart()),
    fault("join and leave", HAND_OVER, join_and_leave),
    fault("drain and undrain", HAND_OVER, drain_and_undrain),
    fault("rolling restart", HAND_OVER, rolling_restart),
    fault("cut the leader from etcd", HAND_OVER, cut_leader_from_etcd),
    fault("kill etcd", HAND_OVER, lose_etcd),
    fault("freeze etcd", HAND_OVER, freeze_etcd),
    fault("revoke every lease", HAND_OVER, |on| on.cluster.etcd.revoke_leases()),
    fault("restart a node while etcd is down", TAKE_OVER, restart_without_etcd),
    fault("kill an etcd member, then a node", TAKE_OVER, kill_member_and_node),
    fault("freeze an etcd member, then kill a node", TAKE_OVER, freeze_member_and_kill_node),
    fault("lose NATS", UNNOTICED, |on| lose(&mut on.cluster.nats)),
    fault("lose Redis", UNNOTICED, |on| lose(&mut on.cluster.redis)),
    fault("flush Redis", UNNOTICED, |on| drop(servers::ask_redis(&on.cluster.redis, "FLUSHALL"))),
    fault("lose SQL", NO_BUYING, |on| lose(&mut on.cluster.sql)),
    fault("cut a node from SQL", NO_BUYING, cut_node_from_sql),
    fault("silence every SQL connection", NO_BUYING, silence_sql),
    fault("make SQL read-only", NO_BUYING, make_sql_read_only),
    fault("fail three other routes", UNNOTICED, fail_routes),
    fault("silence a proxy", ONE_POLL_LOST, |on| cut(&[on.proxy], LONG_OUTAGE_MS)),
    fault("the first supplier is busy", UNNOTICED, |on| refuse(on, "busy")),
    fault("the first supplier is sold out", ONE_REFUSAL, |on| refuse(on, "sold_out")),
    fault("stall four uploads on each node", UNNOTICED, stall_uploads),
    fault("fail every webhook", UNNOTICED, fail_webhooks),
];

fn kill(cluster: &mut Cluster, node: usize) {
    cluster.nodes[node].process.kill();
    pause(LONG_OUTAGE_MS);
    cluster.nodes[node].restart();
}

fn freeze(process: &mut Process) {
    process.signal(Signal::SIGSTOP);
    pause(OUTAGE_MS);
    process.signal(Signal::SIGCONT);
}

fn lose(server: &mut Server) {
    server.process.kill();
    pause(OUTAGE_MS);
    server.restart();
}

fn cut(links: &[&Link], ms: u64) {
    links.iter().for_each(|link| link.cut());
    pause(ms);
    links.iter().for_each(|link| link.mend());
}

fn freeze_in_mid_transaction(Target { cluster, follower, .. }: Target) {
    cluster.links(follower).sql.cut_at_commit();
    freeze(&mut cluster.nodes[follower].process);
    cluster.links(follower).sql.mend();
}

fn join_and_leave(Target { cluster, .. }: Target) {
    cluster.add("d", "");
    cluster.settled();
    cluster.nodes.pop().map(|mut node| node.process.terminate());
}

fn drain_and_undrain(Target { cluster, leader, follower, .. }: Target) {
    let path = format!("/v1/admin/nodes/{}/drain", cluster.nodes[follower].id);
    cluster.nodes[leader].admin.post(&path);
    pause(OUTAGE_MS);
    cluster.nodes[leader].admin.raw("DELETE", &path, &[]);
}

fn rolling_restart(Target { cluster, .. }: Target) {
    for node in 0..cluster.nodes.len() {
        cluster.nodes[node].process.terminate();
        cluster.nodes[node].restart();
        cluster.settled();
    }
}

fn cut_leader_from_etcd(Target { cluster, leader, .. }: Target) {
    cut(&Vec::from_iter(&cluster.links(leader).etcd), OUTAGE_MS);
}

fn lose_etcd(Target { cluster, .. }: Target) {
    cluster.etcd.kill();
    pause(OUTAGE_MS);
    cluster.etcd.restart();
}

fn freeze_etcd(Target { cluster, .. }: Target) {
    cluster.etcd.signal(Signal::SIGSTOP);
    pause(OUTAGE_MS);
    cluster.etcd.signal(Signal::SIGCONT);
}

fn restart_without_etcd(on: Target) {
    on.cluster.etcd.kill();
    on.cluster.nodes[on.follower].restart();
    lose_etcd(on);
}

fn kill_member_and_node(Target { cluster, follower, .. }: Target) {
    let member = cluster.etcd.leader();
    cluster.etcd.members[member].process.kill();
    pause(OUTAGE_MS);
    kill(cluster, follower);
    cluster.etcd.members[member].restart();
}

fn freeze_member_and_kill_node(Target { cluster, follower, .. }: Target) {
    let member = cluster.etcd.leader();
    cluster.etcd.members[member].process.signal(Signal::SIGSTOP);
    pause(OUTAGE_MS);
    kill(cluster, follower);
    cluster.etcd.members[member].process.signal(Signal::SIGCONT);
}

fn cut_node_from_sql(Target { cluster, follower, .. }: Target) {
    cut(&[&cluster.links(follower).sql], OUTAGE_MS);
}

fn silence_sql(Target { cluster, .. }: Target) {
    cluster.links.values().for_each(|links| links.sql.silence_open_connections());
    pause(OUTAGE_MS);
}

fn make_sql_read_only(Target { cluster, .. }: Target) {
    servers::set_read_only(&cluster.sql, true);
    pause(OUTAGE_MS);
    servers::set_read_only(&cluster.sql, false);
}

fn fail_routes(Target { cluster, greedy, .. }: Target) {
    let cities = [city(50), city(51), city(52)];
    cluster.sim.faults("railway", json!({ "html_from": cities }));
    let trip = |from: &String| {
        order(&format!("{from}-{}", harness::now_ms()), &day(3), json!({ "from": from }))
    };
    let placed = cities.iter().map(|from| greedy.ok("POST", "/v1/orders", &trip(from)));
    let placed: Vec<Value> = placed.collect();
    pause(LONG_OUTAGE_MS);
    for order in &placed {
        greedy.post(&format!("/v1/orders/{}/cancel", text(&order["id"])));
    }
    cluster.sim.faults("railway", json!({}));
}

fn refuse(Target { cluster, .. }: Target, reason: &str) {
    cluster.sim.faults("supplier", json!({ "refuse": reason }));
    pause(LONG_OUTAGE_MS);
    Load::usual_supplier(&cluster.sim);
}

fn stall_uploads(Target { cluster, greedy, .. }: Target) {
    let clients = cluster.nodes.iter().map(|node| node.admin.with_key(&greedy.key));
    let stall = |client: Api| [(); 4].map(|()| client.stall_upload(4 << 20));
    let _uploads: Vec<[TcpStream; 4]> = clients.map(stall).collect();
    pause(LONG_OUTAGE_MS);
}

fn fail_webhooks(Target { cluster, .. }: Target) {
    cluster.sim.answer("hooks", 500, "");
    pause(OUTAGE_MS);
    cluster.sim.answer("hooks", 200, "");
}

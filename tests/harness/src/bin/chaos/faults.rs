//! Each fault, and the most that it may cost at a period of 5 s.

use std::{net::TcpStream, thread};

use harness::{
    Api, Link, Load, Process, Signal, city,
    cluster::Cluster,
    day, now_ms, order, pause,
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
    /// A distributor that places none of the load.
    pub greedy: &'a Api,
}

/// In seconds.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub poll_gap: f64,
    /// Also bounds the time without any ticket.
    pub ticket_wait: i64,
    /// By a standby. Where no node has stopped, one would be false.
    pub allows_take_over: bool,
}

/// An order waits up to a period for its poll, and a little more when replies are lost.
const UNNOTICED: Bounds = Bounds { poll_gap: 6.0, ticket_wait: 10, allows_take_over: false };
/// A shard is loaded again elsewhere, and its first poll there may be a period away.
const HAND_OVER: Bounds = Bounds { ticket_wait: 15, ..UNNOTICED };
/// The same, by a standby.
const DEATH: Bounds = Bounds { allows_take_over: true, ..HAND_OVER };
/// The same, from a node that lives.
const TAKE_OVER: Bounds = Bounds { poll_gap: 6.5, ..DEATH };
/// Nothing is bought during the outage, and polling goes on.
const NO_BUYING: Bounds = Bounds { ticket_wait: 25, ..UNNOTICED };
/// A poll that was on its way is lost.
const ONE_POLL_LOST: Bounds = Bounds { poll_gap: 11.0, ..HAND_OVER };
/// A period for the first poll, and two for the first poll after a back-off of one period.
const ONE_REFUSAL: Bounds = Bounds { ticket_wait: 16, ..UNNOTICED };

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
    fault("kill the leader", DEATH, |on| kill(on.cluster, on.leader)),
    fault("kill a follower", DEATH, |on| kill(on.cluster, on.follower)),
    fault("freeze the leader", TAKE_OVER, |on| freeze(&mut on.cluster.nodes[on.leader].process)),
    fault("freeze a node in mid-transaction", TAKE_OVER, freeze_in_mid_transaction),
    fault("restart a node at once", TAKE_OVER, |on| on.cluster.nodes[on.follower].restart()),
    fault("partition a node", TAKE_OVER, |on| partition(on.cluster, on.follower)),
    fault("kill a node while etcd is down", DEATH, |on| without_etcd(on, kill)),
    fault("freeze a node while etcd is down", TAKE_OVER, |on| without_etcd(on, freeze_for_long)),
    fault("partition a node while etcd is down", TAKE_OVER, |on| without_etcd(on, partition)),
    fault("make a node stutter", TAKE_OVER, stutter),
    fault("saturate every core", UNNOTICED, saturate),
    fault("join and leave", HAND_OVER, join_and_leave),
    fault("drain and undrain", HAND_OVER, drain_and_undrain),
    fault("rolling restart", HAND_OVER, rolling_restart),
    fault("cut the leader from etcd", HAND_OVER, cut_leader_from_etcd),
    fault("kill etcd", HAND_OVER, lose_etcd),
    fault("freeze etcd", HAND_OVER, freeze_etcd),
    fault("revoke every lease", HAND_OVER, |on| on.cluster.etcd.revoke_leases()),
    fault("restart a node while etcd is down", TAKE_OVER, restart_without_etcd),
    fault("kill an etcd member, then a node", DEATH, kill_member_and_node),
    fault("freeze an etcd member, then kill a node", DEATH, freeze_member_and_kill_node),
    fault("lose NATS", UNNOTICED, |on| lose(&mut on.cluster.nats)),
    fault("cut a node from NATS", UNNOTICED, |on| {
        cut(&[&on.cluster.links(on.follower).nats], OUTAGE_MS)
    }),
    fault("lose Redis", UNNOTICED, |on| lose(&mut on.cluster.redis)),
    fault("flush Redis", UNNOTICED, |on| drop(servers::ask_redis(&on.cluster.redis, "FLUSHALL"))),
    fault("lose SQL", NO_BUYING, |on| lose(&mut on.cluster.sql)),
    fault("cut a node from SQL", NO_BUYING, cut_node_from_sql),
    fault("silence every SQL connection", NO_BUYING, silence_sql),
    fault("make SQL read-only", NO_BUYING, make_sql_read_only),
    fault("fail three other routes", UNNOTICED, fail_routes),
    fault("silence a proxy", ONE_POLL_LOST, silence_proxy),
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

fn freeze_for_long(cluster: &mut Cluster, node: usize) {
    cluster.nodes[node].process.signal(Signal::SIGSTOP);
    pause(LONG_OUTAGE_MS);
    cluster.nodes[node].process.signal(Signal::SIGCONT);
}

/// From the railway too, so that its own polls cannot fill the gap.
fn partition(cluster: &mut Cluster, node: usize) {
    cut(&cluster.links(node).all(), LONG_OUTAGE_MS);
}

fn without_etcd(Target { cluster, follower, .. }: Target, strike: fn(&mut Cluster, usize)) {
    cluster.etcd.kill();
    pause(3000);
    strike(cluster, follower);
    cluster.etcd.restart();
}

/// Each freeze is long enough to force a take-over, while the node has holds under way.
fn stutter(Target { cluster, follower, .. }: Target) {
    for _ in 0..4 {
        cluster.nodes[follower].process.signal(Signal::SIGSTOP);
        pause(2500);
        cluster.nodes[follower].process.signal(Signal::SIGCONT);
        pause(1500);
    }
}

fn saturate(_: Target) {
    let end = now_ms() + 2 * LONG_OUTAGE_MS as i64;
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        for _ in 0..cores * 2 {
            scope.spawn(|| while now_ms() < end {});
        }
    });
}

fn silence_proxy(Target { cluster, .. }: Target) {
    cut(&Vec::from_iter(cluster.links.values().map(|links| &links.proxies[0])), LONG_OUTAGE_MS);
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

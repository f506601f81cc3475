//! Nodes, their four servers and the simulator.

use std::{collections::BTreeMap, path::PathBuf, thread};

use parking_lot::{Condvar, Mutex};
use serde_json::{Value, json};

use crate::{
    Api, Etcd, Node, Settings, Sim, free_port, items,
    link::Link,
    servers::{self, Server},
    text, wait_for,
};

pub struct Cluster {
    pub nodes: Vec<Node>,
    /// By node id, if `Plan::links` is set.
    pub links: BTreeMap<String, Links>,
    pub sim: Sim,
    pub etcd: Etcd,
    pub nats: Server,
    pub redis: Server,
    pub sql: Server,
    pub nats_monitor: u16,
    /// Of a distributor whose webhooks go to the inbox `hooks`.
    pub key: String,
    pub webhook_secret: String,
    plan: Plan,
    _slot: Slot,
}

/// The right to run a cluster. An unoptimised one takes over half a core, and more clusters than
/// cores only slow each other down.
struct Slot;

static SLOTS_TAKEN: Mutex<usize> = Mutex::new(0);
static SLOT_FREED: Condvar = Condvar::new();

impl Slot {
    fn take() -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let mut taken = SLOTS_TAKEN.lock();
        SLOT_FREED.wait_while(&mut taken, |taken| *taken >= cores);
        *taken += 1;
        Self
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        *SLOTS_TAKEN.lock() -= 1;
        SLOT_FREED.notify_one();
    }
}

pub struct Links {
    /// One for each member.
    pub etcd: Vec<Link>,
    pub sql: Link,
    pub nats: Link,
    pub redis: Link,
    /// To the railway, if the settings use them.
    pub proxies: [Link; 2],
}

impl Links {
    pub fn all(&self) -> Vec<&Link> {
        self.etcd.iter().chain([&self.sql, &self.nats, &self.redis]).chain(&self.proxies).collect()
    }
}

#[derive(Clone)]
pub struct Plan {
    pub nodes: usize,
    pub etcd_members: usize,
    /// Laid over the usual settings; `$SIM` stands for the simulator's URL, and `$PROXIES` for the
    /// node's own two.
    pub settings: String,
    pub sim: &'static [&'static str],
    pub database: Database,
    /// Each node reaches the servers through links of its own.
    pub links: bool,
    /// The nodes start on this binary, in place of the one under test.
    pub release: Option<PathBuf>,
}

#[derive(Clone, Copy)]
pub enum Database {
    /// With these options.
    Postgres(&'static str),
    Mariadb,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            nodes: 3,
            etcd_members: 1,
            settings: "cluster.shards = 12\npolling.period = '1s'".into(),
            sim: &[],
            database: Database::Postgres("-c fsync=off"),
            links: true,
            release: None,
        }
    }
}

impl Plan {
    pub fn with(self, lines: &str) -> Self {
        Self { settings: format!("{}\n{lines}", self.settings), ..self }
    }

    /// The nodes start together, on an empty database.
    pub fn start(self) -> Cluster {
        let nats_monitor = free_port();
        let mut cluster = Cluster {
            _slot: Slot::take(),
            nodes: Vec::new(),
            links: BTreeMap::new(),
            sim: Sim::start(self.sim),
            etcd: Etcd::start(self.etcd_members),
            nats: servers::nats(&format!("--http_port {nats_monitor}")),
            redis: servers::redis("--port", ""),
            sql: match self.database {
                Database::Postgres(options) => servers::postgres(options),
                Database::Mariadb => servers::mariadb(),
            },
            nats_monitor,
            key: String::new(),
            webhook_secret: String::new(),
            plan: self,
        };
        for id in ('a'..).take(cluster.plan.nodes) {
            let settings = cluster.settings(&id.to_string());
            cluster.nodes.push(Node::spawn_release(
                cluster.plan.release.as_deref(),
                &id.to_string(),
                settings,
            ));
        }
        cluster.nodes.iter_mut().for_each(Node::ready);
        let profile = json!({"name": "acme", "webhook_url": cluster.sim.url("/sim/inbox/hooks")});
        let (client, secret) = cluster.nodes[0].admin.distributor(profile);
        (cluster.key, cluster.webhook_secret) = (client.key, secret);
        cluster.settled();
        cluster
    }
}

impl Cluster {
    pub fn settings(&mut self, id: &str) -> Settings {
        let mut etcd: Vec<u16> = self.etcd.members.iter().map(|member| member.port).collect();
        let mut ports = [self.sql.port, self.nats.port, self.redis.port];
        let mut own = self.plan.settings.replace("$SIM", &self.sim.url(""));
        if self.plan.links {
            let links = self.links.entry(id.into()).or_insert_with(|| Links {
                etcd: etcd.iter().copied().map(Link::to).collect(),
                sql: Link::to(self.sql.port),
                nats: Link::to(self.nats.port),
                redis: Link::to(self.redis.port),
                proxies: [(); 2].map(|()| Link::to(self.sim.port)),
            });
            etcd = links.etcd.iter().map(|link| link.port).collect();
            ports = [links.sql.port, links.nats.port, links.redis.port];
            own =
                own.replace("$PROXIES", &format!("{:?}", links.proxies.each_ref().map(Link::url)));
        }
        let [sql, nats, redis] = ports;
        let etcd: Vec<String> = etcd.iter().map(|at| format!("http://127.0.0.1:{at}")).collect();
        let database = match self.plan.database {
            Database::Postgres(_) => servers::postgres_url(sql),
            Database::Mariadb => servers::mariadb_url(sql),
        };
        let services = format!(
            "database.url = '{database}'
             cluster.etcd = {etcd:?}
             cluster.nats = 'nats://127.0.0.1:{nats}'
             cluster.redis = 'redis://127.0.0.1:{redis}'"
        );
        Settings::of(&self.sim).with(&services).with(&own)
    }

    pub fn add(&mut self, id: &str, lines: &str) {
        let settings = self.settings(id).with(lines);
        self.nodes.push(Node::start(id, settings));
    }

    /// The distributor's client of one node.
    pub fn client(&self, node: usize) -> Api {
        self.nodes[node].admin.with_key(&self.key)
    }

    pub fn links(&self, node: usize) -> &Links {
        &self.links[&self.nodes[node].id]
    }

    /// How often the nodes' logs say that a standby has taken over, through every restart.
    pub fn take_overs(&self) -> usize {
        self.nodes.iter().map(|node| node.process.output().matches("taking over ").count()).sum()
    }

    /// Waits until all running nodes are settled. Returns the leader's index.
    pub fn settled(&mut self) -> usize {
        let running = (0..self.nodes.len()).filter(|&at| self.nodes[at].process.is_running());
        let running: Vec<usize> = running.collect();
        let view = self.settled_among(&running);
        self.nodes.iter().position(|node| view["leader"] == node.id).expect("a leader")
    }

    /// Waits until these nodes agree on a leader, and those of them that take shards match on
    /// even shares of all the shards. Returns the cluster as they see it.
    pub fn settled_among(&self, nodes: &[usize]) -> Value {
        wait_for(&format!("nodes {nodes:?} to settle"), || {
            let view = |&at: &usize| self.nodes[at].admin.try_get("/v1/admin/cluster");
            let views: Vec<Value> = nodes.iter().map(view).collect::<Option<_>>()?;
            let ids: Vec<&str> = nodes.iter().map(|&at| &*self.nodes[at].id).collect();
            let agreed = |view: &Value| view["leader"] == views[0]["leader"] && is_even(view, &ids);
            views.iter().all(agreed).then(|| views[0].clone())
        })
    }
}

fn is_even(view: &Value, ids: &[&str]) -> bool {
    let listed = || items(&view["nodes"]).iter().filter(|node| ids.contains(&text(&node["id"])));
    let owned = |node: &Value| items(&node["shards"]).len();
    let takers = listed().filter(|node| node["draining"] == false && node["lookups_only"] == false);
    let counts: Vec<usize> = takers.map(owned).collect();
    view["coordination"] == "ok"
        && listed().count() == ids.len()
        && listed().all(|node| node["healthy"] == true && node["ready_shards"] == owned(node))
        && view["shard_count"] == counts.iter().sum::<usize>()
        && counts.iter().all(|a| counts.iter().all(|b| a.abs_diff(*b) <= 1))
}

/// Each shard's owner.
pub fn owners(view: &Value) -> BTreeMap<u64, String> {
    let mut owners = BTreeMap::new();
    for node in items(&view["nodes"]) {
        for shard in items(&node["shards"]).iter().filter_map(Value::as_u64) {
            owners.insert(shard, text(&node["id"]).into());
        }
    }
    owners
}

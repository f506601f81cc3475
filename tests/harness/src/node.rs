//! `seatwatch serve`.

use std::{
    collections::BTreeMap,
    env::consts::ARCH,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    Api, Process, Signal, Sim, day, free_port, order, process::seatwatch_at, seatwatch, wait_until,
};

pub const ADMIN_KEY: &str = "admin-key-for-tests";
/// Settings that send alerts to the inbox `alerts`.
pub const ALERTS: &str = "alerts = [{ kind = 'webhook', url = '$SIM/sim/inbox/alerts' }]";
/// Settings that put `west`, whose faults are those of `supplier-west`, behind `east`.
pub const TWO_SUPPLIERS: &str = "suppliers = [\
    { name = 'east', url = '$SIM/supplier', token = 'sim-token' },\
    { name = 'west', url = '$SIM/supplier-west', token = 'sim-token' }]";
/// Like `TWO_SUPPLIERS`, and both have the waitlist, refunds and a listing.
pub const AFTER_SALES: &str = "suppliers = [\
    { name = 'east', url = '$SIM/supplier', token = 'sim-token', \
      waitlist = true, waitlist_check = '2s', refunds = true, listing = true },\
    { name = 'west', url = '$SIM/supplier-west', token = 'sim-token', \
      waitlist = true, waitlist_check = '2s', refunds = true, listing = true }]";
const PASSENGER_KEY: &str = "c2VhdHdhdGNoLXRlc3RzLXBhc3Nlbmdlci1rZXktMzI=";

/// TOML values under dotted keys.
#[derive(Clone)]
pub struct Settings(BTreeMap<String, String>);

impl Settings {
    /// Quick polls of `sim`, at any hour, with its one supplier.
    pub fn of(sim: &Sim) -> Self {
        let base = format!(
            "auth.admin_key = '{ADMIN_KEY}'
             auth.passenger_key = '{PASSENGER_KEY}'
             railway.url = '{}'
             railway.closed = []
             railway.grab.rate = 500
             railway.query.rate = 100
             polling.period = '300ms'
             suppliers = [{{ name = 'east', url = '{}', token = 'sim-token' }}]",
            sim.url(""),
            sim.url("/supplier"),
        );
        Self(BTreeMap::new()).with(&base)
    }

    /// Lays lines of the form `key = value` over these. With no value, the key is left out.
    pub fn with(mut self, lines: &str) -> Self {
        for (key, value) in lines.lines().filter_map(|line| line.split_once('=')) {
            self.0.insert(key.trim().into(), value.trim().into());
        }
        self.0.retain(|_, value| !value.is_empty());
        self
    }

    pub fn toml(&self) -> String {
        self.0.iter().map(|(key, value)| format!("{key} = {value}\n")).collect()
    }
}

pub struct Node {
    pub id: String,
    pub admin: Api,
    pub process: Process,
    settings: Settings,
    pub dir: TempDir,
}

impl Node {
    /// Does not wait for it to be ready.
    pub fn spawn(id: &str, settings: Settings) -> Self {
        Self::spawn_release(None, id, settings)
    }

    /// The same, of another binary than the one under test.
    pub fn spawn_release(binary: Option<&Path>, id: &str, settings: Settings) -> Self {
        let (dir, port) = (TempDir::new().expect("a directory"), free_port());
        let settings = settings.with(&format!(
            "node.id = '{id}'
             node.listen = '127.0.0.1:{port}'
             node.public_url = 'http://127.0.0.1:{port}'"
        ));
        fs::write(dir.path().join("settings.toml"), settings.toml()).expect("a settings file");
        let process = Process::start(&format!("node {id}"), serve(binary, &dir), Signal::SIGKILL);
        Self { id: id.into(), admin: Api::new(port, ADMIN_KEY), process, settings, dir }
    }

    pub fn start(id: &str, settings: Settings) -> Self {
        let mut node = Self::spawn(id, settings);
        node.ready();
        node
    }

    pub fn ready(&mut self) {
        wait_until(&format!("node {} to be ready", self.id), || {
            assert!(self.process.is_running(), "node {} has exited", self.id);
            self.admin.try_get("/readyz").is_some()
        });
    }

    /// Kills it if it runs, and starts it again.
    pub fn restart(&mut self) {
        self.process.restart();
        self.ready();
    }

    /// Kills it if it runs, and starts another binary, or the same with more flags, in its place.
    pub fn replace(&mut self, binary: Option<&Path>, flags: &[&str]) {
        let mut command = serve(binary, &self.dir);
        command.args(flags);
        self.run(command);
    }

    /// Starts it again under libfaketime, so that `set_clock` can step its wall clock.
    pub fn restart_with_own_clock(&mut self) {
        self.set_clock(0);
        let mut command = serve(None, &self.dir);
        command.env("LD_PRELOAD", format!("/usr/lib/{ARCH}-linux-gnu/faketime/libfaketimeMT.so.1"));
        command.env("FAKETIME_TIMESTAMP_FILE", self.path("clock"));
        command.envs([("FAKETIME_NO_CACHE", "1"), ("FAKETIME_DONT_FAKE_MONOTONIC", "1")]);
        self.run(command);
        self.ready();
    }

    /// Starts it again, with this certificate authority in place of the system's.
    pub fn restart_trusting(&mut self, authority: &Path) {
        let mut command = serve(None, &self.dir);
        command.env("SSL_CERT_FILE", authority);
        self.run(command);
        self.ready();
    }

    pub fn set_clock(&self, seconds_ahead: i64) {
        fs::write(self.path("clock.new"), format!("{seconds_ahead:+}")).expect("a file");
        fs::rename(self.path("clock.new"), self.path("clock")).expect("a file");
    }

    fn run(&mut self, command: Command) {
        self.process.kill();
        self.process = Process::start(&format!("node {}", self.id), command, Signal::SIGKILL);
    }

    /// Takes effect at the next start.
    pub fn configure(&mut self, lines: &str) {
        self.settings = self.settings.clone().with(lines);
        fs::write(self.path("settings.toml"), self.settings.toml()).expect("a settings file");
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }
}

fn serve(binary: Option<&Path>, dir: &TempDir) -> Command {
    let mut command = binary.map_or_else(seatwatch, seatwatch_at);
    // Far from Beijing, so that nothing can lean on the host's zone.
    command.args(["serve", "--config", "settings.toml"]).env("TZ", "America/New_York");
    command.current_dir(dir);
    command
}

/// One node on SQLite, the simulator, and a distributor whose webhooks go to the inbox `hooks`.
pub struct Alone {
    pub node: Node,
    pub sim: Sim,
    pub client: Api,
    pub webhook_secret: String,
    /// Three days ahead.
    pub date: String,
}

impl Alone {
    /// `settings` is laid over `Settings::of`; `$SIM` in it stands for the simulator's URL.
    pub fn start(settings: &str) -> Self {
        let sim = Sim::start(&[]);
        let node =
            Node::start("a", Settings::of(&sim).with(&settings.replace("$SIM", &sim.url(""))));
        let profile =
            json!({"name": "acme", "max_priority": 5, "webhook_url": sim.url("/sim/inbox/hooks")});
        let (client, webhook_secret) = node.admin.distributor(profile);
        Self { node, sim, client, webhook_secret, date: day(3) }
    }

    pub fn order(&self, reference: &str, changes: Value) -> Value {
        order(reference, &self.date, changes)
    }

    #[track_caller]
    pub fn place(&self, reference: &str, changes: Value) -> String {
        self.client.place(&self.order(reference, changes))
    }

    /// Places this many plain orders, and returns their ids, oldest first.
    pub fn place_many(&self, count: usize) -> Vec<String> {
        self.client.place_all((0..count).map(|n| self.order(&n.to_string(), json!({}))))
    }

    /// Frees second-class seats on G1.
    pub fn release(&self, seats: usize) {
        self.sim.release(&self.date, "G1", "second", seats);
    }
}

//! `seatwatch cluster` and `frequency`.

use std::time::Duration;

use anyhow::ensure;
use clap::{Args, Subcommand};
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    client::{Client, Target},
    output::{field, items, listing, say},
};
use crate::{
    adapters::clock,
    domain::calendar::{Day, millis},
};

#[derive(Args)]
#[command(after_help = "Examples:\n  seatwatch cluster\n  seatwatch cluster drain b")]
pub struct Cluster {
    #[command(flatten)]
    target: Target,
    #[command(subcommand)]
    action: Option<ClusterAction>,
}

#[derive(Subcommand)]
enum ClusterAction {
    /// Move a node's shards to the others
    Drain { node: String },
    /// Let a node take shards again
    Undrain { node: String },
    /// Forget a node that has stopped for good
    Forget { node: String },
}

impl Cluster {
    pub async fn run(self) -> anyhow::Result<()> {
        let client = self.target.client()?;
        if let Some(action) = self.action {
            let (method, path) = match &action {
                ClusterAction::Drain { node } => (Method::POST, vec![&**node, "drain"]),
                ClusterAction::Undrain { node } => (Method::DELETE, vec![&**node, "drain"]),
                ClusterAction::Forget { node } => (Method::DELETE, vec![&**node]),
            };
            client.send(client.request(method, &[&["admin", "nodes"], &path[..]].concat())).await?;
        }
        let mut cluster = client.get(&["admin", "cluster"]).await?;
        if self.target.json {
            say!("{cluster:#}");
            return Ok(());
        }
        for node in cluster["nodes"].as_array_mut().into_iter().flatten() {
            node["shards"] = items(&node["shards"]).len().into();
        }
        say!(
            "leader: {}   coordination: {}",
            cluster["leader"].as_str().unwrap_or("none"),
            field(&cluster, "coordination")
        );
        say!(
            "{}",
            listing(
                &cluster["nodes"],
                &[
                    "id",
                    "shards",
                    "routes",
                    "stale_routes",
                    "orders",
                    "healthy",
                    "draining",
                    "format",
                    "zone"
                ]
            )
        );
        for node in items(&cluster["nodes"]) {
            let id = field(node, "id");
            if let Some(since) = node["lost_at"].as_str() {
                say!("lost: {id}, since {since}; start it again, or forget it");
            } else if node["recovering"] == true {
                say!("recovering: {id} was too slow, and gets shards again once it is steady");
            }
        }
        if !items(&cluster["outdated_nodes"]).is_empty() {
            say!("to upgrade or forget: {}", field(&cluster, "outdated_nodes"));
        }
        Ok(())
    }
}

#[derive(Args)]
#[command(after_help = "Examples:
  seatwatch frequency set 2s
  seatwatch frequency override 北京 上海 500ms --date 2027-02-01
  seatwatch frequency budget 20
  seatwatch frequency pause booking
  seatwatch frequency resume east")]
pub struct Frequency {
    #[command(flatten)]
    target: Target,
    #[command(subcommand)]
    action: Option<FrequencyAction>,
}

#[derive(Subcommand)]
enum FrequencyAction {
    /// Set the default period, from 100ms to 10m
    Set { period: humantime::Duration },
    /// Set the requests a second for monitoring; without a number, go back to railway.grab.rate
    Budget { rate: Option<f64> },
    /// Give a city pair a period of its own
    Override {
        #[command(flatten)]
        cities: Cities,
        period: humantime::Duration,
    },
    /// Remove an override
    Clear(Cities),
    /// Pause `polling`, `booking`, or the supplier of this name
    Pause { what: String },
    /// Resume what was paused
    Resume { what: String },
    /// End the pause that a refusal by the railway has brought
    LiftRailwayPause,
}

#[derive(Args)]
struct Cities {
    from: String,
    to: String,
    /// Only on this travel date
    #[arg(long, value_parser = |typed: &str| Day::typed(typed, clock::now().day()))]
    date: Option<Day>,
}

impl Frequency {
    pub async fn run(self) -> anyhow::Result<()> {
        let (client, path) = (self.target.client()?, ["admin", "frequency"]);
        let mut state = client.get(&path).await?;
        if let Some(action) = self.action
            && let Some(change) = action.change(&client, &state).await?
        {
            state = client.call(Method::PUT, &path, &change).await?;
        }
        if self.target.json {
            say!("{state:#}");
            return Ok(());
        }
        let span = |name: &str| {
            humantime::format_duration(Duration::from_millis(state[name].as_u64().unwrap_or(0)))
        };
        say!(
            "period: {}   effective: {}   slowest: {}",
            span("period_ms"),
            span("effective_period_ms"),
            span("slowest_period_ms")
        );
        say!("requests a second: {} needed, {} allowed", state["required_rate"], state["rate"]);
        let flags = ["polling", "booking"].into_iter().filter(|flag| state["paused"][flag] == true);
        for paused in
            flags.chain(items(&state["paused"]["suppliers"]).iter().filter_map(Value::as_str))
        {
            say!("paused: {paused}");
        }
        if state["paused"]["booking"] == true {
            let overview = client.get(&["admin", "overview"]).await?;
            if let Some(why) = overview["incidents"]["database_went_back"].as_str() {
                say!("{why}");
            }
        }
        if !items(&state["overrides"]).is_empty() {
            say!("{}", listing(&state["overrides"], &["from", "to", "date", "period_ms"]));
        }
        Ok(())
    }
}

impl FrequencyAction {
    /// The change to send, if the action is not done by another call.
    async fn change(self, client: &Client, state: &Value) -> anyhow::Result<Option<Value>> {
        let pause = |what: String, paused: bool| match what.as_str() {
            "polling" | "booking" => json!({"paused": {what: paused}}),
            _ => {
                let others = items(&state["paused"]["suppliers"])
                    .iter()
                    .filter(|name| **name != what)
                    .cloned();
                json!({"paused": {"suppliers": others.chain(paused.then(|| json!(what))).collect::<Vec<_>>()}})
            }
        };
        let mut overrides = items(&state["overrides"]).to_vec();
        Ok(Some(match self {
            Self::LiftRailwayPause => {
                client.send(client.request(Method::DELETE, &["admin", "railway", "pause"])).await?;
                return Ok(None);
            }
            Self::Set { period } => json!({"period_ms": millis(*period)}),
            Self::Budget { rate } => json!({"budget": rate}),
            Self::Pause { what } => pause(what, true),
            Self::Resume { what } => pause(what, false),
            Self::Override { cities: Cities { from, to, date }, period } => {
                overrides.push(
                    json!({"from": from, "to": to, "date": date, "period_ms": millis(*period)}),
                );
                json!({"overrides": overrides})
            }
            Self::Clear(Cities { from, to, date }) => {
                let wanted = (city(client, &from).await?, city(client, &to).await?);
                let mut kept = Vec::new();
                for one in &overrides {
                    let cities = (
                        city(client, &field(one, "from")).await?,
                        city(client, &field(one, "to")).await?,
                    );
                    kept.extend((cities != wanted || one["date"] != json!(date)).then_some(one));
                }
                ensure!(kept.len() < overrides.len(), "there is no such override");
                json!({"overrides": kept})
            }
        }))
    }
}

async fn city(client: &Client, station: &str) -> anyhow::Result<String> {
    let found =
        client.send(client.request(Method::GET, &["stations"]).query(&[("q", station)])).await?;
    Ok(field(&found, "stations/0/city"))
}

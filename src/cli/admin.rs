//! `seatwatch cluster`, `frequency` and `distributors`.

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

#[derive(Args)]
#[command(after_help = "Examples:
  seatwatch distributors create acme --webhook-url https://acme.example/hooks
  seatwatch distributors change acme --max-live-orders 50000
  seatwatch distributors rotate-key acme --overlap 3days")]
pub struct Distributors {
    #[command(flatten)]
    target: Target,
    #[command(subcommand)]
    action: Option<DistributorAction>,
}

#[derive(Subcommand)]
enum DistributorAction {
    /// List them
    List,
    /// Create one, and print its key and webhook secret
    Create(Profile),
    /// Change one; `none` clears a URL or a quota
    Change(Profile),
    /// Replace its key; the old one works until the overlap ends
    RotateKey(Rotation),
    /// Replace its webhook secret; webhooks bear both signatures until the overlap ends
    RotateWebhookSecret(Rotation),
    /// Stop using its old keys and webhook secrets now
    EndOverlap { name: String },
    /// Replace its key and webhook secret at once, with no overlap
    Rotate { name: String },
    /// Refuse its key; its orders are still watched
    Disable { name: String },
    /// Accept its key again
    Enable { name: String },
}

#[derive(Args)]
struct Rotation {
    name: String,
    /// How long the old one stays in use, up to 30days
    #[arg(long, default_value = "24h")]
    overlap: humantime::Duration,
}

#[derive(Args)]
struct Profile {
    name: String,
    /// Where its events are sent
    #[arg(long, value_name = "URL")]
    webhook_url: Option<String>,
    /// The highest priority that it may ask for
    #[arg(long, value_name = "N")]
    max_priority: Option<String>,
    /// Its quota
    #[arg(long, value_name = "N")]
    max_live_orders: Option<String>,
}

impl Profile {
    fn body(&self) -> Value {
        let value = |typed: &String| match typed.parse::<i64>() {
            Ok(number) => json!(number),
            Err(_) => json!(Some(typed).filter(|typed| *typed != "none")),
        };
        let fields = [
            ("webhook_url", &self.webhook_url),
            ("max_priority", &self.max_priority),
            ("max_live_orders", &self.max_live_orders),
        ];
        fields
            .into_iter()
            .filter_map(|(name, typed)| Some((name, value(typed.as_ref()?))))
            .collect()
    }
}

impl Distributors {
    pub async fn run(self) -> anyhow::Result<()> {
        let client = self.target.client()?;
        let call = async |method: Method, path: &[&str], body: Value| {
            client.call(method, &[&["admin", "distributors"], path].concat(), &body).await
        };
        let rotate = async |Rotation { name, overlap }, route| {
            call(Method::POST, &[&name, route], json!({"overlap_ms": millis(*overlap)})).await
        };
        let answer = match self.action.unwrap_or(DistributorAction::List) {
            DistributorAction::List => client.get(&["admin", "distributors"]).await?,
            DistributorAction::Create(profile) => {
                let mut body = profile.body();
                body["name"] = profile.name.into();
                call(Method::POST, &[], body).await?
            }
            DistributorAction::Change(profile) => {
                call(Method::PATCH, &[&profile.name], profile.body()).await?
            }
            DistributorAction::RotateKey(how) => rotate(how, "rotate-key").await?,
            DistributorAction::RotateWebhookSecret(how) => {
                rotate(how, "rotate-webhook-secret").await?
            }
            DistributorAction::EndOverlap { name } => {
                call(Method::POST, &[&name, "end-overlap"], json!({})).await?
            }
            DistributorAction::Rotate { name } => {
                call(Method::POST, &[&name, "rotate"], json!({})).await?
            }
            DistributorAction::Disable { name } => {
                call(Method::PATCH, &[&name], json!({"disabled": true})).await?
            }
            DistributorAction::Enable { name } => {
                call(Method::PATCH, &[&name], json!({"disabled": false})).await?
            }
        };
        if self.target.json {
            say!("{answer:#}");
        } else if answer.get("key").or(answer.get("webhook_secret")).is_some() {
            say_credentials(&answer)?;
        } else {
            let all = answer.get("distributors").cloned().unwrap_or_else(|| json!([answer]));
            let columns = ["name", "webhook_url", "max_priority", "max_live_orders", "disabled"];
            say!("{}", listing(&all, &columns));
            for line in items(&all).iter().flat_map(overlaps) {
                say!("{line}");
            }
        }
        Ok(())
    }
}

fn say_credentials(answer: &Value) -> anyhow::Result<()> {
    for (name, label) in [("key", "key"), ("webhook_secret", "webhook secret")] {
        if let Some(value) = answer[name].as_str() {
            say!("{label:<16}{value}");
        }
    }
    let has_both = answer["key"].is_string() && answer["webhook_secret"].is_string();
    eprintln!("Keep {} not shown again.", if has_both { "these: they are" } else { "this: it is" });
    overlaps(answer).for_each(|line| eprintln!("{line}"));
    Ok(())
}

/// A line for each old credential of a distributor that is still in use.
fn overlaps(distributor: &Value) -> impl Iterator<Item = String> {
    let kinds =
        [("previous_key_until", "key"), ("previous_webhook_secret_until", "webhook secret")];
    kinds.into_iter().filter_map(|(name, label)| {
        let until = distributor[name].as_str()?;
        Some(format!("{}: the old {label} is in use until {until}", field(distributor, "name")))
    })
}

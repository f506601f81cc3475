//! `seatwatch distributors`.

use clap::{Args, Subcommand};
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    client::Target,
    output::{field, items, listing, say, yuan},
};
use crate::domain::calendar::millis;

#[derive(Args)]
#[command(after_help = "Examples:
  seatwatch distributors create acme --webhook-url https://acme.example/hooks
  seatwatch distributors change acme --max-live-orders 50000
  seatwatch distributors change acme --daily-limit-fen 50000000 --suppliers east,west
  seatwatch distributors rotate-key acme --overlap 3days")]
pub struct Options {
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
    /// Change one; `none` clears a URL, a quota, a limit or a list
    Change(Profile),
    /// Replace its key; the old one works until the overlap ends
    RotateKey(Rotation),
    /// Replace its webhook secret; webhooks bear both signatures until the overlap ends
    RotateWebhookSecret(Rotation),
    /// Stop using its old keys and webhook secrets now
    EndOverlap { name: String },
    /// Replace its key and webhook secret at once, with no overlap
    Rotate { name: String },
    /// Refuse its key; its orders are still bought, unless you pause that too
    Disable {
        name: String,
        /// Also start no more purchases for it; entries in the waitlist keep their places
        #[arg(long)]
        pause_buying: bool,
    },
    /// Buy nothing more for it; its orders keep their places
    Pause { name: String },
    /// Buy for it again
    Resume { name: String },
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
    /// The most that its tickets of one Beijing day may cost, in fen
    #[arg(long, value_name = "FEN")]
    daily_limit_fen: Option<String>,
    /// Buy for it only through these
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    suppliers: Option<Vec<String>>,
    /// The types of webhook that it opts into: database.went_back, train.suspended, order.amended
    #[arg(long, value_name = "TYPES", value_delimiter = ',')]
    extra_events: Option<Vec<String>>,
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
            ("daily_limit_fen", &self.daily_limit_fen),
        ];
        let fields = fields.map(|(name, typed)| (name, typed.as_ref().map(value)));
        let list = |typed: &Vec<String>| json!(Some(typed).filter(|typed| *typed != &["none"]));
        let lists = [("suppliers", &self.suppliers), ("extra_events", &self.extra_events)];
        let lists = lists.map(|(name, typed)| (name, typed.as_ref().map(list)));
        fields.into_iter().chain(lists).filter_map(|(name, value)| Some((name, value?))).collect()
    }
}

impl Options {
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
            DistributorAction::Disable { name, pause_buying } => {
                let mut change = json!({"disabled": true});
                if pause_buying {
                    change["buying_paused"] = true.into();
                }
                call(Method::PATCH, &[&name], change).await?
            }
            DistributorAction::Pause { name } => {
                call(Method::PATCH, &[&name], json!({"buying_paused": true})).await?
            }
            DistributorAction::Resume { name } => {
                call(Method::PATCH, &[&name], json!({"buying_paused": false})).await?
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
            for line in items(&all).iter().flat_map(|one| buying(one).chain(overlaps(one))) {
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

/// A line for each thing that limits what is bought for a distributor, or that should.
fn buying(distributor: &Value) -> impl Iterator<Item = String> {
    let name = field(distributor, "name");
    let is_paused = distributor["buying_paused"] == true;
    let [limit, spent, reserved] =
        ["daily_limit_fen", "spent_today_fen", "reserved_fen"].map(|sum| yuan(&distributor[sum]));
    let suppliers = field(distributor, "suppliers");
    let lines = [
        is_paused.then(|| "buying is paused".to_owned()),
        (distributor["disabled"] == true && !is_paused).then(|| {
            "its orders are still bought; `seatwatch distributors pause` stops that".into()
        }),
        (!limit.is_empty())
            .then(|| format!("{spent} spent today and {reserved} reserved, of {limit}")),
        (!suppliers.is_empty()).then(|| format!("buys only through {suppliers}")),
    ];
    lines.into_iter().flatten().map(move |line| format!("{name}: {line}"))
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

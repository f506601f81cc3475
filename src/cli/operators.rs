//! `seatwatch operators`.

use clap::{Args, Subcommand};
use reqwest::Method;
use serde::Serialize;
use serde_json::json;

use super::{
    client::Target,
    output::{field, items, listing, say, table},
};
use crate::domain::message::Message;

const ROLES: [&str; 3] = ["admin", "agent", "viewer"];

#[derive(Args)]
#[command(after_help = "Examples:
  seatwatch operators create 李雷 --role agent
  seatwatch operators disable 李雷
  seatwatch operators audit --operator 李雷 --since 2027-02-01")]
pub struct Options {
    #[command(flatten)]
    target: Target,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List them
    List,
    /// Add one, and print its key
    Create(Profile),
    /// Give one another role
    Change(Profile),
    /// Replace its key at once
    Rotate { name: String },
    /// Refuse its key
    Disable { name: String },
    /// Accept its key again
    Enable { name: String },
    /// Show what they did, newest first
    Audit(AuditFilter),
}

#[derive(Args)]
struct Profile {
    name: String,
    /// An agent works on orders and refunds only; a viewer changes nothing
    #[arg(long, value_parser = ROLES)]
    role: String,
}

#[derive(Args, Serialize)]
struct AuditFilter {
    /// Only this operator's; `admin` is the admin key
    #[arg(long, value_name = "NAME")]
    operator: Option<String>,
    /// Only actions that start like this, such as order.
    #[arg(long)]
    action: Option<String>,
    /// From this time or Beijing day
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Up to this time or Beijing day
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    #[arg(long, default_value_t = 100)]
    limit: u32,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<()> {
        let client = self.target.client()?;
        let change = async |name: &str, body| {
            client.call(Method::PATCH, &["admin", "operators", name], &body).await
        };
        let answer = match self.action.unwrap_or(Action::List) {
            Action::List => client.get(&["admin", "operators"]).await?,
            Action::Create(Profile { name, role }) => {
                let new = json!({"name": name, "role": role});
                client.call(Method::POST, &["admin", "operators"], &new).await?
            }
            Action::Change(Profile { name, role }) => change(&name, json!({"role": role})).await?,
            Action::Disable { name } => change(&name, json!({"disabled": true})).await?,
            Action::Enable { name } => change(&name, json!({"disabled": false})).await?,
            Action::Rotate { name } => {
                let path = ["admin", "operators", &name, "rotate"];
                client.send(client.request(Method::POST, &path)).await?
            }
            Action::Audit(filter) => {
                client.send(client.request(Method::GET, &["admin", "audit"]).query(&filter)).await?
            }
        };
        if self.target.json {
            say!("{answer:#}");
        } else if answer["entries"].is_array() {
            say!(
                "{}",
                table(["at", "who", "what"], items(&answer["entries"]).iter().map(audit_row))
            );
        } else if let Some(key) = answer["key"].as_str() {
            say!("key  {key}");
            eprintln!("It is shown only this once.");
        } else {
            let all = answer.get("operators").cloned().unwrap_or_else(|| json!([answer]));
            say!("{}", listing(&all, &["name", "role", "disabled"]));
        }
        Ok(())
    }
}

fn audit_row(entry: &serde_json::Value) -> Vec<String> {
    let messages = [&entry["message"]].into_iter().chain(items(&entry["changes"]));
    let lines = messages.map(|one| match serde_json::from_value::<Message>(one.clone()) {
        Ok(message) => message.to_string().replace(char::is_control, " "),
        // A node of an older release gives no message.
        Err(_) => format!("{} {}", field(entry, "action"), field(entry, "detail")),
    });
    vec![field(entry, "at"), field(entry, "actor"), itertools::join(lines, "\n")]
}

//! `seatwatch reconcile`.

use anyhow::ensure;
use clap::{Args, Subcommand};
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    client::{LONG_TIMEOUT, Target},
    output::{field, items, listing, say},
};
use crate::{
    adapters::clock,
    domain::calendar::{Day, Time},
};

#[derive(Args)]
#[command(after_help = "It exits with 1 if anything is unexplained, or a supplier's listing fails.

Examples:
  seatwatch reconcile --since 6h
  seatwatch reconcile show
  seatwatch reconcile dismiss 5f0c9a… --reason \"refunded by phone\"")]
pub struct Options {
    #[command(flatten)]
    target: Target,
    /// A span such as 6h, a Beijing day, or a time such as 2027-01-20T08:00:00+08:00
    #[arg(long, default_value = "24h", value_parser = since)]
    since: Time,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Show the last run, and all that is still unexplained
    Show,
    /// Dismiss something unexplained that you have dealt with
    Dismiss {
        id: String,
        /// For the audit trail
        #[arg(long)]
        reason: String,
    },
}

fn since(typed: &str) -> Result<Time, String> {
    let now = clock::now();
    let readings = [
        humantime::parse_duration(typed).map(|span| now.before(span)).ok(),
        Day::written(typed, now.day()).map(|day| day.at(0)).ok(),
        typed.parse().ok(),
    ];
    let found = readings.into_iter().flatten().next();
    found.ok_or(
        "it is not a span such as 6h, a day such as 2027-01-20, or a time with its zone".into(),
    )
}

impl Options {
    pub async fn run(self) -> anyhow::Result<()> {
        let (client, path) = (self.target.client()?, ["admin", "reconcile"]);
        let answer = match &self.action {
            None => {
                let request =
                    client.request(Method::POST, &path).json(&json!({"since": self.since}));
                client.send(request.timeout(LONG_TIMEOUT)).await?
            }
            Some(Action::Show) => client.get(&path).await?,
            Some(Action::Dismiss { id, reason }) => {
                let dismiss = ["admin", "reconcile", id.trim(), "dismiss"];
                client.call(Method::POST, &dismiss, &json!({"reason": reason})).await?;
                if !self.target.json {
                    say!("Dismissed {}.", id.trim());
                }
                client.get(&path).await?
            }
        };
        let run = if self.action.is_none() { &answer } else { &answer["last"] };
        if self.target.json {
            say!("{answer:#}");
        } else {
            show(run, &answer)?;
        }
        let [unexplained, failed] =
            [&answer["unexplained"], &run["failed"]].map(|all| items(all).len());
        let is_clean =
            unexplained + failed == 0 || matches!(self.action, Some(Action::Dismiss { .. }));
        ensure!(
            is_clean,
            "unexplained: {unexplained}; suppliers that could not be compared: {failed}"
        );
        Ok(())
    }
}

/// `answer` is the run itself, or else all that is stored.
fn show(run: &Value, answer: &Value) -> anyhow::Result<()> {
    if run.is_null() {
        say!("Nothing has been reconciled yet.");
    } else {
        let [at, since, compared] = ["at", "since", "compared"].map(|name| field(run, name));
        say!("At {at}, {compared} holds, entries and refunds since {since} were compared.");
    }
    for (title, list) in [
        ("Adopted", &run["adopted"]),
        ("Released", &run["released"]),
        ("Unexplained", &answer["unexplained"]),
    ] {
        say!("{title}: {}", items(list).len());
        if !items(list).is_empty() {
            say!("{}", listing(list, &["hold_id", "kind", "supplier", "order_id", "detail"]));
        }
    }
    if run["omitted"].as_u64() > Some(0) {
        say!("{} more are not listed.", run["omitted"]);
    }
    for one in items(&run["failed"]) {
        say!("{} could not be compared: {}", field(one, "supplier"), field(one, "cause"));
    }
    if !items(&run["skipped"]).is_empty() {
        say!("Without a listing, to compare by hand: {}", field(run, "skipped"));
    }
    if answer["lost"].is_object() {
        let [from, to] = ["lost/from", "lost/to"].map(|end| field(answer, end));
        say!("Booking is paused: the database lost what was written from {from} to {to}.");
    }
    Ok(())
}

//! `seatwatch orders`.

use std::path::PathBuf;

use anyhow::bail;
use clap::{Args, Subcommand};
use itertools::Itertools;
use reqwest::Method;
use serde_json::Value;

use super::{
    client::{Client, Target},
    export, import,
    journey::{self, StationNames},
    order_filter::Filter,
    output::{field, items, listing, plain, say, table},
    refund,
};
use crate::domain::railway::seats::Fen;

const COLUMNS: [&str; 9] = [
    "id",
    "reference",
    "state",
    "from",
    "to",
    "dates",
    "trains",
    "ticket/train",
    "ticket/ticket_number",
];

#[derive(Args)]
#[command(after_help = "Examples:
  seatwatch orders import orders.xlsx --dry-run
  seatwatch orders import 订单.csv --encoding gbk
  seatwatch orders list --state watching
  seatwatch orders show A-1001
  seatwatch orders refund A-1001 --passengers 0 --estimate
  seatwatch orders export --state ticketed > tickets.csv")]
pub struct Options {
    #[command(flatten)]
    target: Target,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Place the orders in a CSV or xlsx file; importing twice adds nothing
    Import(import::Options),
    /// Write orders as CSV, with id numbers masked
    Export {
        /// Default: standard output
        file: Option<PathBuf>,
        #[command(flatten)]
        filter: Filter,
    },
    /// List orders, newest first
    List {
        #[command(flatten)]
        filter: Filter,
        #[arg(long, default_value_t = 100)]
        limit: u32,
    },
    /// Show an order, its history, and why it has no ticket
    Show {
        /// Its id or its reference
        order: String,
    },
    /// Cancel an order
    Cancel {
        /// Its id or its reference
        order: String,
    },
    /// Ask the supplier to refund an order's tickets
    Refund {
        #[command(flatten)]
        who: refund::Who,
        /// Only say what would come back
        #[arg(long)]
        estimate: bool,
    },
    /// With the admin key: record a refund that was made outside seatwatch
    RecordRefund(refund::Outside),
}

pub async fn run(Options { target, action }: Options) -> anyhow::Result<()> {
    let client = target.client()?;
    let id_of = async |typed: &str| anyhow::Ok(field(&find(&client, typed).await?, "id"));
    let show_refunds = |order: Value| {
        if target.json {
            say!("{order:#}")
        } else {
            refund::show(&order)?
        }
        anyhow::Ok(())
    };
    match action.unwrap_or(Action::List { filter: Filter::default(), limit: 100 }) {
        Action::Import(options) => import::run(&client, options, target.json).await?,
        Action::Export { file, filter } => export::run(&client, &filter, file).await?,
        Action::List { filter, limit } => {
            let page = filter
                .page(&client, &[("limit", &limit.to_string()), ("newest_first", "true")])
                .await?;
            if target.json {
                say!("{page:#}")
            } else {
                let orders = items(&page["orders"]).iter().map(with_every_part).collect();
                say!("{}", listing(&orders, &COLUMNS))
            }
            if !page["next_cursor"].is_null() {
                eprintln!("There are more; raise --limit, or use `seatwatch orders export`.");
            }
        }
        Action::Show { order } => {
            let order = find(&client, &order).await?;
            if target.json { say!("{order:#}") } else { show(&client, order).await? }
        }
        Action::Cancel { order } => {
            let id = id_of(&order).await?;
            let order =
                client.send(client.request(Method::POST, &["orders", &id, "cancel"])).await?;
            if target.json { say!("{order:#}") } else { say!("{id} is {}", field(&order, "state")) }
        }
        Action::Refund { who, estimate: true } => {
            refund::estimate(&client, &id_of(&who.order).await?, &who, target.json).await?;
        }
        Action::Refund { who, .. } => {
            show_refunds(refund::ask(&client, &id_of(&who.order).await?, &who).await?)?;
        }
        Action::RecordRefund(made) => {
            show_refunds(refund::record(&client, &id_of(&made.who.order).await?, &made).await?)?;
        }
    }
    Ok(())
}

/// Puts the trains and ticket numbers of all its parts where a listing reads those of one.
fn with_every_part(order: &Value) -> Value {
    let mut shown = order.clone();
    for name in
        ["train", "ticket_number"].into_iter().filter(|_| items(&order["tickets"]).len() > 1)
    {
        let each = items(&order["tickets"]).iter().map(|part| part[name].clone());
        shown["ticket"][name] = each.filter(|one| !one.is_null()).dedup().collect();
    }
    shown
}

async fn find(client: &Client, typed: &str) -> anyhow::Result<Value> {
    anyhow::ensure!(!typed.trim().is_empty(), "give an order's id or reference");
    let by_reference =
        Filter { reference: Some(typed.into()), ..Filter::default() }.page(client, &[]).await?;
    match items(&by_reference["orders"]) {
        [] => client.get(&["orders", typed.trim()]).await,
        [order] => Ok(order.clone()),
        _ => bail!("several distributors have the reference {typed:?}; give the order's id"),
    }
}

async fn show(client: &Client, order: Value) -> anyhow::Result<()> {
    let id = field(&order, "id");
    let line = |column: &&str| vec![column.replace(['_', '/'], " "), field(&order, column)];
    let lines = export::COLUMNS
        .iter()
        .chain(&export::LATER_COLUMNS)
        .map(line)
        .filter(|line| !line[1].is_empty());
    say!("{}", table(["order", ""], lines));
    for warning in items(&order["warnings"]) {
        say!("Warning: {}", plain(warning));
    }
    if order["ticket"].is_object() {
        // A node of an older release gives only `ticket`.
        let parts = order["tickets"]
            .as_array()
            .map_or(std::slice::from_ref(&order["ticket"]), Vec::as_slice);
        let seats = parts.iter().flat_map(|part| items(&part["seats"])).cloned().collect();
        say!(
            "{}",
            listing(&seats, &["class", "coach", "seat", "berth", "fare_fen", "ticket_number"])
        );
        for line in journey::lines(&order, &StationNames::fetch(client).await) {
            say!("{line}");
        }
        let total: Option<u64> = parts.iter().map(|part| part["total_fen"].as_u64()).sum();
        if let Some(total) = total.filter(|_| parts.len() > 1) {
            say!("All {} parts cost {}.", parts.len(), Fen(total as u32));
        }
    }
    let entry = &order["waitlisted"];
    if entry.is_object() {
        say!("Waitlist entry with {}: {}", field(entry, "supplier"), field(entry, "state"));
        say!(
            "{}",
            listing(&entry["choices"], &["date", "train", "from", "to", "class", "fare_fen"])
        );
    }
    refund::show(&order)?;
    if !items(&order["passengers"]).is_empty() {
        let columns = ["name", "id_type", "id_number", "ticket", "berth", "seat"];
        say!("{}", listing(&order["passengers"], &columns));
    }
    say!(
        "{}",
        listing(
            &client.get(&["orders", &id, "events"]).await?["events"],
            &["at", "type", "detail"]
        )
    );
    let why = client.get(&["orders", &id, "explain"]).await?;
    say!("{}", field(&why, "summary"));
    // The summary has the first.
    for other in items(&why["alternatives"]).iter().skip(1) {
        say!("Also on sale: {}.", field(other, "text"));
    }
    for route in items(&why["routes"]) {
        let [from, to, date, status, error] =
            ["from", "to", "date", "status", "last_error"].map(|name| field(route, name));
        let status = format!("{}; {error}", status.replace('_', " "));
        say!("{from} → {to} on {date}: {}", status.trim_end_matches("; "));
        if !items(&route["trains"]).is_empty() {
            say!("{}", listing(&route["trains"], &["train", "class", "count", "reason", "ahead"]));
        }
    }
    Ok(())
}

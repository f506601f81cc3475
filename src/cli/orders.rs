//! `seatwatch orders`.

use std::path::PathBuf;

use anyhow::bail;
use clap::{Args, Subcommand};
use itertools::Itertools;
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    bulk,
    client::{Client, Target},
    import,
    order_filter::Filter,
    output::{field, items, listing, plain, say, table},
    refund,
};
use crate::{
    adapters::sheets::{
        export,
        journey::{self, StationNames},
    },
    domain::railway::seats::Fen,
};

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
  seatwatch orders search --name 测试甲
  seatwatch orders show A-1001
  seatwatch orders cancel-all --train G1 --date 2027-02-01 --state watching --reason 停运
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
    /// List or search orders, newest first
    #[command(visible_alias = "search")]
    List {
        #[command(flatten)]
        filter: Filter,
        #[arg(long, default_value_t = 100)]
        limit: usize,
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
        /// Why, for its history and its distributor
        #[arg(long)]
        reason: Option<String>,
    },
    /// Cancel every order that the filters find
    CancelAll(bulk::Selection),
    /// Amend every order that the filters find
    AmendAll {
        /// The fields to change, as for PATCH, such as '{"trains":["G3"]}'
        #[arg(value_name = "JSON", value_parser = |typed: &str| typed.parse::<Value>())]
        amendment: Value,
        #[command(flatten)]
        selection: bulk::Selection,
    },
    /// Ask the supplier to refund an order's tickets
    Refund {
        #[command(flatten)]
        who: refund::Who,
        /// Only say what would come back
        #[arg(long)]
        estimate: bool,
    },
    /// With an operator's key: record a refund that was made outside seatwatch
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
        Action::Export { file, filter } => bulk::export(&client, &filter, file).await?,
        Action::List { filter, limit } => {
            let page = filter.newest(&client, limit).await?;
            if target.json {
                say!("{page:#}")
            } else {
                let names = client.station_names().await;
                let orders =
                    items(&page["orders"]).iter().map(|one| as_listed(one, &names)).collect();
                say!("{}", listing(&orders, &COLUMNS))
            }
            if page["complete"] == false {
                eprintln!("Stored orders are still being indexed, so some may be missing.");
            }
            if !page["next_cursor"].is_null() {
                eprintln!("There are more; raise --limit, or use `seatwatch orders export`.");
            }
        }
        Action::Show { order } => {
            let order = find(&client, &order).await?;
            if target.json { say!("{order:#}") } else { show(&client, order).await? }
        }
        Action::CancelAll(selection) => bulk::change(&client, selection, None, target.json).await?,
        Action::AmendAll { amendment, selection } => {
            bulk::change(&client, selection, Some(amendment), target.json).await?;
        }
        Action::Cancel { order, reason } => {
            let id = id_of(&order).await?;
            let order = client
                .call(Method::POST, &["orders", &id, "cancel"], &json!({"reason": reason}))
                .await?;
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

/// Names its stations, which are those of its tickets once it has any, and puts the trains and
/// ticket numbers of all its parts where a listing reads those of one.
fn as_listed(order: &Value, names: &StationNames) -> Value {
    let mut shown = order.clone();
    let parts = items(&order["tickets"]);
    for (end, part, stop) in [("from", parts.first(), "board"), ("to", parts.last(), "alight")] {
        shown[end] = part.map_or_else(|| names.of(order, end), |part| names.of(part, stop)).into();
    }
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
    let by_reference = Filter { reference: Some(typed.into()), ..Filter::default() }
        .page(client, false, 100, None)
        .await?;
    match items(&by_reference["orders"]) {
        [] => client.get(&["orders", typed.trim()]).await,
        [order] => Ok(order.clone()),
        _ => bail!("several distributors have the reference {typed:?}; give the order's id"),
    }
}

async fn show(client: &Client, order: Value) -> anyhow::Result<()> {
    let (id, names) = (field(&order, "id"), client.station_names().await);
    let line = |column: &&str| {
        let is_station = ["from", "to", "via"].iter().any(|end| column.ends_with(end));
        let value = if is_station { names.of(&order, column) } else { field(&order, column) };
        vec![column.replace(['_', '/'], " "), value]
    };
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
        for line in journey::lines(&order, &names) {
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
    if !items(&why["seen"]).is_empty() {
        let columns = ["at", "date", "train", "class", "count", "fare_fen", "mismatch"];
        say!("{}", listing(&why["seen"], &columns));
    }
    for route in items(&why["routes"]) {
        let [from, to] = ["from", "to"].map(|end| names.of(route, end));
        let [date, status, error] = ["date", "status", "last_error"].map(|name| field(route, name));
        let status = format!("{}; {error}", status.replace('_', " "));
        say!("{from} → {to} on {date}: {}", status.trim_end_matches("; "));
        if !items(&route["trains"]).is_empty() {
            say!("{}", listing(&route["trains"], &["train", "class", "count", "reason", "ahead"]));
        }
    }
    Ok(())
}

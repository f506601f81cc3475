//! `seatwatch statement` and `seatwatch suppliers`.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, ensure};
use clap::Args;
use reqwest::{Method, Response};
use serde::Serialize;
use serde_json::Value;

use super::{
    client::{LONG_TIMEOUT, Target},
    output::{field, items, say, table, yuan},
};
use crate::domain::calendar::Time;

const LINES_SHOWN: &str = "50";

#[derive(Args, Serialize)]
struct Days {
    /// The first Beijing day, such as 2027-01-20 or yesterday; default: today
    #[arg(long, value_name = "DAY")]
    from: Option<String>,
    /// The last; default: today
    #[arg(long, value_name = "DAY")]
    to: Option<String>,
}

#[derive(Args)]
#[command(after_help = "Examples:
  seatwatch statement
  seatwatch statement --from yesterday --to yesterday --supplier east
  seatwatch statement --from 2027-01-01 --to 2027-01-31 --distributor acme january.csv")]
pub struct Options {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    days: Days,
    /// With the admin key: only this distributor's
    #[arg(long)]
    distributor: Option<String>,
    /// Only this supplier's
    #[arg(long)]
    supplier: Option<String>,
    /// Print every line as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Save every line to this file: as CSV, or as JSON with --json
    file: Option<PathBuf>,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<()> {
        let client = self.target.client()?;
        let filters = [("distributor", &self.distributor), ("supplier", &self.supplier)];
        let request = client
            .request(Method::GET, &["statements"])
            .query(&self.days)
            .query(&filters)
            .timeout(LONG_TIMEOUT);
        if !self.csv && !self.target.json && self.file.is_none() {
            return show(&client.send(request.query(&[("max_lines", LINES_SHOWN)])).await?);
        }
        let format = if self.target.json { "json" } else { "csv" };
        let response = client.open(request.query(&[("format", format)])).await?;
        match &self.file {
            None => copy(response, &mut io::stdout()).await,
            Some(path) => save(response, path).await,
        }
    }
}

async fn copy(mut response: Response, out: &mut impl Write) -> anyhow::Result<()> {
    while let Some(piece) =
        response.chunk().await.context("the statement was cut off; ask again")?
    {
        out.write_all(&piece)?;
    }
    Ok(out.flush()?)
}

/// A statement that is cut off replaces no file.
async fn save(response: Response, path: &Path) -> anyhow::Result<()> {
    let is_workbook = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("xlsx"));
    ensure!(!is_workbook, "a statement is CSV, which Excel opens; name the file .csv");
    let cannot_write = || format!("cannot write {}", path.display());
    let folder = std::path::absolute(path).with_context(cannot_write)?.with_file_name("");
    let mut file = tempfile::NamedTempFile::new_in(folder).with_context(cannot_write)?;
    copy(response, &mut file).await?;
    file.persist(path).map(drop).with_context(cannot_write)
}

fn show(statement: &Value) -> anyhow::Result<()> {
    say!("From {} to {}, Beijing time", field(statement, "from"), field(statement, "to"));
    let lines = items(&statement["lines"]);
    let line = |line: &Value| {
        let at = field(line, "at").parse().map(Time::in_beijing).unwrap_or_default();
        let texts =
            ["kind", "reference", "train", "from_name", "to_name", "passengers", "ticket_number"];
        let texts = texts.map(|name| field(line, name));
        [at].into_iter().chain(texts).chain([yuan(&line["amount_fen"])]).collect()
    };
    if !lines.is_empty() {
        let header = [
            "time",
            "kind",
            "reference",
            "train",
            "from",
            "to",
            "seats",
            "ticket number",
            "amount",
        ];
        say!("{}", table(header, lines.iter().map(line)));
    }
    let totals = &statement["totals"];
    let all = ["tickets", "refunds"].iter().filter_map(|count| totals[count].as_u64()).sum::<u64>();
    if all > lines.len() as u64 {
        say!(
            "These are the first {} of {all} lines; name a file, or give --csv, for all.",
            lines.len()
        );
    }

    let subtotals = [("distributor", "by_distributor"), ("supplier", "by_supplier")].into_iter();
    let named = subtotals.flat_map(|(kind, list)| {
        items(&statement[list])
            .iter()
            .map(move |one| (format!("{kind} {}", field(one, "name")), one))
    });
    let rows: Vec<(String, &Value)> = named.chain([("total".into(), statement)]).collect();
    let money =
        |(name, one): &(String, &Value)| [vec![name.clone()], sums(&one["totals"])].concat();
    say!("{}", table([""].into_iter().chain(SUMS), rows.iter().map(money)));

    let counted = ["placed", "ticketed", "partial", "lost", "cancelled", "live"];
    let counts = |(name, one): &(String, &Value)| {
        let orders = Some(&one["orders"]).filter(|orders| orders.is_object())?;
        let rates = [percent(&orders["win_rate"]), span(&orders["mean_ms_to_ticket"])];
        Some(
            [name.clone()]
                .into_iter()
                .chain(counted.map(|name| field(orders, name)))
                .chain(rates)
                .collect(),
        )
    };
    if statement["orders"].is_object() {
        let header =
            ["orders"].into_iter().chain(counted).chain(["win rate", "mean time to a ticket"]);
        say!("{}", table(header, rows.iter().filter_map(counts)));
    }
    if statement["complete"] == false {
        say!("Tickets that an older release sold are still being added; ask again later.");
    }
    Ok(())
}

const SUMS: [&str; 7] = ["tickets", "seats", "refunds", "sales", "refunded", "fees", "net"];

fn sums(totals: &Value) -> Vec<String> {
    let counts = ["tickets", "seats", "refunds"].map(|name| field(totals, name));
    let money = ["sales_fen", "refund_fen", "fee_fen", "net_fen"].map(|name| yuan(&totals[name]));
    counts.into_iter().chain(money).collect()
}

fn percent(share: &Value) -> String {
    share.as_f64().map(|share| format!("{:.1}%", share * 100.0)).unwrap_or_default()
}

fn span(millis: &Value) -> String {
    let rounded = |millis: u64| if millis < 10_000 { millis } else { millis / 1000 * 1000 };
    let shown =
        |millis| humantime::format_duration(Duration::from_millis(rounded(millis))).to_string();
    millis.as_u64().map(shown).unwrap_or_default()
}

#[derive(Args)]
#[command(after_help = "Example:\n  seatwatch suppliers --from 2027-01-20")]
pub struct Suppliers {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    days: Days,
}

impl Suppliers {
    pub async fn run(self) -> anyhow::Result<()> {
        let client = self.target.client()?;
        let request = client.request(Method::GET, &["admin", "suppliers"]).query(&self.days);
        let answer = client.send(request.timeout(LONG_TIMEOUT)).await?;
        if self.target.json {
            say!("{answer:#}");
            return Ok(());
        }
        let row = |one: &Value| {
            let asked = [field(one, "name"), field(one, "answers"), percent(&one["win_rate"])];
            asked
                .into_iter()
                .chain([span(&one["mean_answer_ms"])])
                .chain(sums(&one["totals"]))
                .collect()
        };
        let header =
            ["supplier", "holds answered", "win rate", "mean answer"].into_iter().chain(SUMS);
        say!("From {} to {}, Beijing time", field(&answer, "from"), field(&answer, "to"));
        say!("{}", table(header, items(&answer["suppliers"]).iter().map(row)));
        Ok(())
    }
}

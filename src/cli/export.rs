//! Orders as a CSV file that a spreadsheet opens as it is.

use std::{fs::File, io::Write, path::PathBuf};

use anyhow::Context;
use itertools::Itertools;
use serde_json::Value;

use super::{
    client::Client,
    order_filter::Filter,
    output::{field, items},
};

/// JSON pointers into an order; `*` stands for each passenger.
pub const COLUMNS: [&str; 31] = [
    "id",
    "reference",
    "state",
    "created_at",
    "mode",
    "from",
    "to",
    "same_city",
    "dates",
    "trains",
    "exclude_trains",
    "train_types",
    "classes",
    "depart",
    "arrive_by",
    "max_fare_fen",
    "deadline",
    "priority",
    "seats",
    "*name",
    "*id_type",
    "*id_number",
    "*ticket",
    "ticket/date",
    "ticket/train",
    "ticket/from",
    "ticket/to",
    "ticket/class",
    "ticket/total_fen",
    "ticket/supplier",
    "ticket/ticket_number",
];

pub async fn run(client: &Client, filter: &Filter, file: Option<PathBuf>) -> anyhow::Result<()> {
    // A wrong key must not empty an existing file.
    let mut page = filter.page(client, &[("limit", "1000")]).await?;
    let mut out: Box<dyn Write> = match file {
        Some(path) if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("xlsx")) => {
            anyhow::bail!("export writes CSV, which Excel opens; name the file .csv")
        }
        Some(path) => Box::new(
            File::create(&path).with_context(|| format!("cannot write {}", path.display()))?,
        ),
        None => Box::new(std::io::stdout()),
    };
    // Without this mark, Excel reads Chinese text in the local code page.
    out.write_all("\u{feff}".as_bytes())?;
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(
        COLUMNS.map(|column| column.replace("/ticket", "").replace('/', "_").replace('*', "")),
    )?;
    loop {
        for order in items(&page["orders"]) {
            csv.write_record(COLUMNS.map(|column| inert(cell(order, column))))?;
        }
        let Some(cursor) = page["next_cursor"].as_str() else { return Ok(csv.flush()?) };
        page = filter.page(client, &[("limit", "1000"), ("cursor", cursor)]).await?;
    }
}

fn cell(order: &Value, column: &str) -> String {
    match column.strip_prefix('*') {
        Some(name) => items(&order["passengers"]).iter().map(|one| field(one, name)).join("、"),
        None => field(order, column),
    }
}

/// A leading apostrophe keeps a spreadsheet from running text as a formula.
fn inert(text: String) -> String {
    let runs = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if runs && text.parse::<i32>().is_err() { format!("'{text}") } else { text }
}

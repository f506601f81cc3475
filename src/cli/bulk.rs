//! The commands on every order that a filter finds: `export`, `cancel-all` and `amend-all`.

use std::{fs::File, io::Write, path::PathBuf};

use anyhow::{Context, bail, ensure};
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    client::Client,
    order_filter::Filter,
    output::{field, items, say},
};
use crate::adapters::sheets::export;

const PAGE: usize = 1000;
const CHANGED_AT_ONCE: usize = 200;

#[derive(clap::Args)]
pub struct Selection {
    #[command(flatten)]
    filter: Filter,
    /// Why, for each order's history and its distributor
    #[arg(long)]
    reason: String,
    /// How many orders you mean; without it, they are only counted
    #[arg(long, value_name = "N")]
    count: Option<usize>,
}

async fn each_page(
    client: &Client,
    filter: &Filter,
    mut page: Value,
    mut take: impl FnMut(&[Value]) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    loop {
        ensure!(
            page["complete"] != false,
            "stored orders are still being indexed; try again shortly"
        );
        take(items(&page["orders"]))?;
        if page["next_cursor"].is_null() {
            return Ok(());
        }
        page = filter.page(client, false, PAGE, Some(&page)).await?;
    }
}

pub async fn export(client: &Client, filter: &Filter, file: Option<PathBuf>) -> anyhow::Result<()> {
    // A wrong key must not empty an existing file.
    let first = filter.page(client, false, PAGE, None).await?;
    let mut out: Box<dyn Write> = match file {
        Some(path) if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("xlsx")) => {
            bail!("export writes CSV, which Excel opens; name the file .csv")
        }
        Some(path) => Box::new(
            File::create(&path).with_context(|| format!("cannot write {}", path.display()))?,
        ),
        None => Box::new(std::io::stdout()),
    };
    out.write_all(&export::header())?;
    let names = client.station_names().await;
    each_page(client, filter, first, |orders| Ok(out.write_all(&export::rows(orders, &names))?))
        .await?;
    Ok(out.flush()?)
}

/// Without an amendment, it cancels.
pub async fn change(
    client: &Client,
    Selection { filter, reason, count }: Selection,
    amendment: Option<Value>,
    as_json: bool,
) -> anyhow::Result<()> {
    let (mut ids, mut references) = (Vec::new(), Vec::new());
    let first = filter.page(client, false, PAGE, None).await?;
    each_page(client, &filter, first, |orders| {
        ids.extend(orders.iter().map(|order| field(order, "id")));
        references.extend(orders.iter().map(|order| field(order, "reference")));
        Ok(())
    })
    .await?;
    let found = ids.len();
    ensure!(found > 0 || count == Some(0), "no order fits");
    ensure!(
        count == Some(found),
        "nothing was changed, and the filters find {found}; to go on, give --count {found}"
    );

    let action = if amendment.is_some() { "amend" } else { "cancel" };
    let (mut references, mut refused) = (references.into_iter(), 0);
    for ids in ids.chunks(CHANGED_AT_ONCE) {
        let body = json!({"action": action, "ids": ids, "reason": reason, "amendment": amendment});
        let answer = client.call(Method::POST, &["orders", "bulk"], &body).await?;
        for (result, reference) in items(&answer["results"]).iter().zip(&mut references) {
            if result["status"] != 200 {
                refused += 1;
                eprintln!("{reference}: {}", field(result, "problem/detail"));
            }
        }
    }
    let done = found - refused;
    if as_json {
        say!("{}", json!({"done": done, "refused": refused}))
    } else {
        say!("{done} done, {refused} refused")
    }
    ensure!(refused == 0, "some orders refused the change");
    Ok(())
}

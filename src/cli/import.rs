//! `seatwatch orders import`: places a sheet of orders, a batch at a time.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, ensure};
use encoding_rs::Encoding;
use indicatif::{ProgressBar, ProgressStyle};
use reqwest::{Method, StatusCode};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::{
    client::{Client, Refused},
    output::{field, items, say},
};
use crate::adapters::sheets::{Entry, Reading, Source, read};

/// With rows of at most `limits::MAX_ORDER_ROW` bytes, a batch stays within the API's 4 MiB.
const BATCH: usize = 250;
const TRIES: u32 = 10;

#[derive(clap::Args)]
#[command(after_help = "Columns, in any order and case, in English or Chinese:
  reference 订单号, from 出发站, to 到达站, dates 日期, classes 席别 (all needed);
  name 姓名, id_number 证件号码, id_type 证件类型, ticket 票种, count 人数; trains 车次,
  exclude_trains 排除车次, train_types 车型, same_city 同城, depart 出发时段,
  arrive_by 最晚到达, max_fare 最高票价 (yuan) or max_fare_fen, deadline 截止时间,
  mode 模式, seats 座位数, priority 优先级;
  berth 铺位, seat 座位偏好, places 位置要求 (preferred 优先 or required 必须);
  split 拆分 (classes 按席别 or one_by_one 逐个); longer_ride_before 前延站数,
  longer_ride_after 后延站数, max_extra 最高加价 (yuan); transfer 中转 (yes, or
  stations), transfer_min_wait 最短换乘, transfer_max_wait 最长换乘 (minutes);
  waitlist 候补 (yes), suppliers 限定供应商, metadata (a JSON object).
A class may name a place for everybody, as in 硬卧下铺 or 二等座靠窗.
Separate a list with 、 ， or /. A party is listed in one row, or in rows
that follow each other under one reference.")]
pub struct Options {
    /// A CSV or xlsx file
    file: PathBuf,
    /// Check every row with the node, and place nothing
    #[arg(long)]
    dry_run: bool,
    /// The text encoding of a CSV file that is not UTF-8, such as gbk
    #[arg(long, value_parser = |name: &str| Encoding::for_label(name.as_bytes()).ok_or("not a known encoding"))]
    encoding: Option<&'static Encoding>,
    /// The sheet of a workbook to read; default: the first that holds orders
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// With an operator's key: place them for this distributor
    #[arg(long, value_name = "NAME")]
    distributor: Option<String>,
}

#[derive(Default, Serialize)]
struct Tally {
    new: u64,
    already_there: u64,
    refused: u64,
}

pub async fn run(
    client: &Client,
    Options { file, dry_run, encoding, sheet, distributor }: Options,
    json: bool,
) -> anyhow::Result<()> {
    let name = file.display().to_string();
    let path = match &distributor {
        Some(name) => vec!["admin", "distributors", name, "orders", "batch"],
        None => vec!["orders", "batch"],
    };
    // An older node has no such route, and no operators.
    if distributor.is_none()
        && client.get(&["me"]).await.is_ok_and(|me| me["role"] != "distributor")
    {
        anyhow::bail!(
            "this needs a distributor's key; with an operator's, give --distributor NAME"
        );
    }
    let bar = ProgressBar::new(0)
        .with_style(ProgressStyle::with_template("{wide_bar} {percent}% {msg}")?);
    let (sender, mut entries) = mpsc::channel(BATCH);
    let progress = bar.clone();
    let reader = tokio::task::spawn_blocking(move || {
        let how = Reading { encoding, sheet, max_unpacked: u64::MAX };
        read(
            || Source::open(&file, &how),
            &progress,
            |notice| progress.suspend(|| eprintln!("{notice}")),
            |entry| Ok(sender.blocking_send(entry)?),
        )
    });
    let (mut tally, mut batch, mut open) = (Tally::default(), Vec::new(), true);
    while open {
        let room = BATCH - batch.len();
        open = entries.recv_many(&mut batch, room).await > 0;
        if batch.len() == BATCH || !open && !batch.is_empty() {
            for (row, cause) in
                place(client, &path, std::mem::take(&mut batch), dry_run, &mut tally).await?
            {
                bar.suspend(|| eprintln!("row {row}: {cause}"));
            }
            bar.set_message(format!("{} orders", tally.new + tally.already_there));
        }
    }
    bar.finish_and_clear();
    let outcome = reader.await?;
    let Tally { new, already_there, refused } = tally;
    if json {
        say!("{}", json!(tally));
    } else if outcome.is_ok() || new + already_there > 0 {
        let verb = if dry_run { "would be imported" } else { "imported" };
        say!("{new} {verb}, {already_there} already there, {refused} refused");
    }
    outcome.context(name)?;
    ensure!(refused == 0, "some rows were refused; mend them, and import the file again");
    Ok(())
}

/// Returns what to say of each row that was refused or has a warning.
async fn place(
    client: &Client,
    path: &[&str],
    batch: Vec<Entry>,
    dry_run: bool,
    tally: &mut Tally,
) -> anyhow::Result<Vec<(u64, String)>> {
    let orders: Vec<&Value> = batch.iter().filter_map(|entry| entry.order.as_ref().ok()).collect();
    let answer = send(client, path, &json!({ "orders": orders }), dry_run).await?;
    let (mut results, mut remarks) = (items(&answer["results"]).iter(), Vec::new());
    for Entry { row, order } in batch {
        let result = order.map(|_| results.next().unwrap_or(&Value::Null));
        let (count, remark) = match result {
            Ok(result) if result["status"] == 201 => {
                (&mut tally.new, field(result, "order/warnings"))
            }
            Ok(result) if result["status"] == 200 => (&mut tally.already_there, String::new()),
            Ok(result) => (&mut tally.refused, field(result, "problem/detail")),
            Err(invalid) => (&mut tally.refused, invalid.to_string()),
        };
        *count += 1;
        remarks.extend((!remark.is_empty()).then_some((row, remark)));
    }
    Ok(remarks)
}

/// A busy node is waited for: the same batch may be sent again safely.
async fn send(
    client: &Client,
    path: &[&str],
    body: &Value,
    dry_run: bool,
) -> anyhow::Result<Value> {
    let mut tries = 1;
    loop {
        let request = client.request(Method::POST, path).query(&[("dry_run", dry_run)]);
        let answer = client.send(request.json(body)).await;
        let status =
            answer.as_ref().err().and_then(|error| Some(error.downcast_ref::<Refused>()?.status));
        if status != Some(StatusCode::SERVICE_UNAVAILABLE) || tries == TRIES {
            return answer;
        }
        tries += 1;
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

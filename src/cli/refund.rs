//! `seatwatch orders refund` and `record-refund`.

use clap::Args;
use itertools::Itertools;
use reqwest::Method;
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    client::Client,
    output::{field, items, say, table, yuan},
};

#[derive(Args, Serialize)]
pub struct Who {
    /// Its id or its reference
    #[serde(skip)]
    pub order: String,
    /// Places in the order's list, from 0; default: all who have a ticket
    #[arg(long, value_name = "PLACES", value_delimiter = ',')]
    passengers: Option<Vec<u8>>,
}

#[derive(Args, Serialize)]
pub struct Outside {
    #[command(flatten)]
    #[serde(flatten)]
    pub who: Who,
    /// What came back, in fen
    #[arg(long, value_name = "FEN")]
    refund_fen: u32,
    /// Default: all that did not come back
    #[arg(long, value_name = "FEN")]
    fee_fen: Option<u32>,
    /// Which ticket, if these passengers have several
    #[arg(long)]
    hold_id: Option<String>,
    /// For the order's history
    #[arg(long)]
    reason: String,
}

pub async fn estimate(client: &Client, id: &str, who: &Who, as_json: bool) -> anyhow::Result<()> {
    let places = who.passengers.as_ref().map(|places| places.iter().join(","));
    let request = client.request(Method::GET, &["orders", id, "refund"]);
    let answer = client.send(request.query(&[("passengers", places)])).await?;
    if as_json {
        say!("{answer:#}");
    } else {
        let [refund, fee] = ["refund_fen", "fee_fen"].map(|sum| yuan(&answer[sum]));
        say!("About {refund} would come back, after a fee of {fee}.");
    }
    Ok(())
}

pub async fn ask(client: &Client, id: &str, who: &Who) -> anyhow::Result<Value> {
    client.call(Method::POST, &["orders", id, "refund"], &json!(who)).await
}

pub async fn record(client: &Client, id: &str, made: &Outside) -> anyhow::Result<Value> {
    client.call(Method::POST, &["admin", "orders", id, "refunds"], &json!(made)).await
}

pub fn show(order: &Value) -> anyhow::Result<()> {
    let row = |one: &Value| {
        let [who, state, reason] = ["passengers", "state", "reason"].map(|name| field(one, name));
        vec![who, state, yuan(&one["refund_fen"]), yuan(&one["fee_fen"]), reason]
    };
    let refunds = items(&order["refunds"]);
    if !refunds.is_empty() {
        say!(
            "{}",
            table(
                ["refund of passengers", "state", "refund", "fee", "reason"],
                refunds.iter().map(row)
            )
        );
    }
    Ok(())
}

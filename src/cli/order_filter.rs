//! Which orders `list`, `export` and the bulk commands take.

use clap::Args;
use reqwest::Method;
use serde::Serialize;
use serde_json::{Value, json};

use super::{client::Client, output::items};

const LONGEST_PAGE: usize = 1000;

#[derive(Args, Default, Serialize)]
pub struct Filter {
    /// Only orders in this state, such as watching or ticketed
    #[arg(long)]
    pub state: Option<String>,
    #[arg(long)]
    pub reference: Option<String>,
    /// With an operator's key: only this distributor's
    #[arg(long)]
    pub distributor: Option<String>,
    /// Only orders with a ticket or a refund from this Beijing day on, as in a statement
    #[arg(long = "from", value_name = "DAY")]
    pub issued_from: Option<String>,
    /// And up to this one
    #[arg(long = "to", value_name = "DAY")]
    pub issued_to: Option<String>,
    /// Only orders with a ticket from this supplier
    #[arg(long)]
    pub supplier: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub search: Search,
}

/// The filters that only a search has.
#[derive(Args, Default, PartialEq, Serialize)]
pub struct Search {
    /// The start of a reference, in any letter case
    #[arg(long, value_name = "TEXT")]
    reference_prefix: Option<String>,
    /// A passenger's whole name
    #[arg(long)]
    name: Option<String>,
    /// A passenger's whole document number
    #[arg(long, value_name = "NUMBER")]
    id_number: Option<String>,
    #[arg(long, value_name = "NUMBER")]
    ticket_number: Option<String>,
    /// A train that the order names, or has a ticket for
    #[arg(long)]
    train: Option<String>,
    /// A travel date
    #[arg(long)]
    date: Option<String>,
    /// Where it starts; a station with its city's name stands for the city
    #[arg(long, value_name = "STATION")]
    #[serde(rename = "from")]
    origin: Option<String>,
    /// Where it ends
    #[arg(long, value_name = "STATION")]
    #[serde(rename = "to")]
    destination: Option<String>,
    /// Placed at this time or on this Beijing day, or later
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Placed at this time or on this Beijing day, or earlier
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
}

#[derive(Serialize)]
struct Request<'a> {
    #[serde(flatten)]
    filter: &'a Filter,
    newest_first: bool,
    limit: usize,
    cursor: Option<&'a str>,
}

impl Filter {
    /// The page after `last`. A node of an older release has only the list, so that is asked if it
    /// will do.
    pub async fn page(
        &self,
        client: &Client,
        newest_first: bool,
        limit: usize,
        last: Option<&Value>,
    ) -> anyhow::Result<Value> {
        let cursor = last.and_then(|page| page["next_cursor"].as_str());
        let request = Request { filter: self, newest_first, limit, cursor };
        if self.search == Search::default() {
            return client.send(client.request(Method::GET, &["orders"]).query(&request)).await;
        }
        client.call(Method::POST, &["orders", "search"], &json!(request)).await
    }

    /// Up to `most` orders, as one page. A search can answer with short pages.
    pub async fn newest(&self, client: &Client, most: usize) -> anyhow::Result<Value> {
        let mut page = self.page(client, true, most.min(LONGEST_PAGE), None).await?;
        let mut orders = items(&page["orders"]).to_vec();
        while orders.len() < most && page["next_cursor"].is_string() {
            let limit = (most - orders.len()).min(LONGEST_PAGE);
            page = self.page(client, true, limit, Some(&page)).await?;
            orders.extend_from_slice(items(&page["orders"]));
        }
        page["orders"] = orders.into();
        Ok(page)
    }
}

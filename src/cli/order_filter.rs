//! Which orders `list` and `export` take.

use clap::Args;
use reqwest::Method;
use serde::Serialize;
use serde_json::Value;

use super::client::Client;

#[derive(Args, Default, Serialize)]
pub struct Filter {
    /// Only orders in this state, such as watching or ticketed
    #[arg(long)]
    pub state: Option<String>,
    #[arg(long)]
    pub reference: Option<String>,
    /// With the admin key: only this distributor's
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
}

impl Filter {
    pub async fn page(&self, client: &Client, more: &[(&str, &str)]) -> anyhow::Result<Value> {
        client.send(client.request(Method::GET, &["orders"]).query(self).query(more)).await
    }
}

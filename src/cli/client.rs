//! A client of the HTTP API, for the commands that need a node.

use std::time::Duration;

use anyhow::{Context, anyhow};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use serde_json::Value;
use url::Url;

use super::output::{field, items, plain};
use crate::adapters::{sheets::journey::StationNames, web};

const TIMEOUT: Duration = Duration::from_secs(30);
/// For an answer that grows with the season, such as a statement.
pub const LONG_TIMEOUT: Duration = Duration::from_secs(1800);

#[derive(clap::Args)]
pub struct Target {
    /// Any node
    #[arg(long, global = true, env = "SEATWATCH_URL", default_value = "http://127.0.0.1:8080")]
    url: Url,
    /// The admin key, an operator's or a distributor's
    #[arg(long, global = true, env = "SEATWATCH_KEY", hide_env_values = true)]
    key: Option<String>,
    /// Print the API's answer as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

pub struct Client {
    http: reqwest::Client,
    url: Url,
    key: String,
}

#[derive(Debug, thiserror::Error)]
#[error("{detail} (HTTP {})", status.as_u16())]
pub struct Refused {
    pub status: StatusCode,
    detail: String,
}

impl Target {
    pub fn client(&self) -> anyhow::Result<Client> {
        Client::new(
            self.url.clone(),
            self.key.as_deref().context("give a key with --key or SEATWATCH_KEY")?,
        )
    }
}

impl Client {
    pub fn new(url: Url, key: &str) -> anyhow::Result<Self> {
        anyhow::ensure!(
            matches!(url.scheme(), "http" | "https"),
            "--url must start with http:// or https://"
        );
        Ok(Self { http: web::client(TIMEOUT).build()?, url, key: key.trim().into() })
    }

    /// `path` is the segments after `/v1`.
    pub fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let request =
            self.http.request(method, web::below(&self.url, ["v1"].iter().chain(path).copied()));
        let user = std::env::var("USER").unwrap_or_else(|_| "admin".into());
        request
            .bearer_auth(&self.key)
            .header("x-seatwatch-actor", utf8_percent_encode(&user, NON_ALPHANUMERIC).to_string())
    }

    pub async fn get(&self, path: &[&str]) -> anyhow::Result<Value> {
        self.send(self.request(Method::GET, path)).await
    }

    /// A node that has no table yet leaves the telecodes as they are.
    pub async fn station_names(&self) -> StationNames {
        let table = self.get(&["stations"]).await.unwrap_or_else(|why| {
            eprintln!("Stations are shown by telecode: {why:#}");
            Value::Null
        });
        let named = |station| (field(station, "code"), field(station, "name"));
        StationNames(items(&table["stations"]).iter().map(named).collect())
    }

    pub async fn call(&self, method: Method, path: &[&str], body: &Value) -> anyhow::Result<Value> {
        self.send(self.request(method, path).json(body)).await
    }

    pub async fn send(&self, request: RequestBuilder) -> anyhow::Result<Value> {
        self.json(self.open(request).await?).await
    }

    /// A successful answer, whose body is still to be read.
    pub async fn open(&self, request: RequestBuilder) -> anyhow::Result<Response> {
        let response = request.send().await.map_err(|error| self.unreachable(error))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        Err(Refused { status, detail: plain(&self.json(response).await?["detail"]) }.into())
    }

    async fn json(&self, response: Response) -> anyhow::Result<Value> {
        let status = response.status();
        let bytes = response.bytes().await.map_err(|error| self.unreachable(error))?;
        if bytes.is_empty() && status.is_success() {
            return Ok(Value::Null);
        }
        serde_json::from_slice(&bytes)
            .map_err(|_| anyhow!("{} is not a seatwatch node (HTTP {})", self.url, status.as_u16()))
    }

    fn unreachable(&self, error: reqwest::Error) -> anyhow::Error {
        anyhow!("cannot reach a node at {}: {}", self.url, web::cause(error))
    }
}

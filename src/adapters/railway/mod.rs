//! The client of the railway's public seat query.

mod pool;
#[cfg(test)]
mod recordings;
pub mod reply;
mod row;

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use anyhow::{Context, anyhow};
use bytes::Bytes;
use reqwest::{Client, Method, Proxy, Request, StatusCode, header};
use url::Url;

pub use self::pool::Pool;
use self::reply::Reply;
use super::{clock, web};
use crate::domain::{calendar::Time, route::Route, seats::Snapshot, stations::Stations};

const TIMEOUT: Duration = Duration::from_secs(10);
/// The largest real replies are about 85 KB, and the station table 170 KB.
const MAX_BODY: usize = 2 << 20;
/// Each idle connection keeps its read buffer.
const MAX_IDLE: usize = 256;
/// How often one query follows a moved path.
const MAX_MOVES: usize = 2;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Failure {
    /// It pauses the whole pool.
    #[error("the railway refused ({0})")]
    Refused(String),
    #[error("the railway gave no usable reply ({0})")]
    Failed(String),
}

/// A query that was sent, and what came of it.
pub struct Inquiry {
    pub began: Time,
    /// `None` when the reply has the digest that the caller knows.
    pub outcome: Result<Option<Snapshot>, Failure>,
}

/// Connections through one pool. They belong to the thread that opened them, so each thread
/// that polls makes its own `Railway`.
pub struct Railway {
    pool: Arc<Pool>,
    /// One for each proxy, used in turn.
    clients: Vec<Client>,
    turn: AtomicUsize,
}

impl Railway {
    pub fn new(pool: Arc<Pool>) -> anyhow::Result<Self> {
        let direct = pool.proxies.is_empty().then_some(None);
        let client = |proxy: Option<&Url>| {
            let builder = web::client(TIMEOUT).pool_max_idle_per_host(MAX_IDLE);
            match proxy {
                Some(url) => builder.proxy(Proxy::all(url.clone())?).build(),
                None => builder.build(),
            }
        };
        let clients =
            pool.proxies.iter().map(Some).chain(direct).map(client).collect::<Result<_, _>>()?;
        Ok(Self { pool, clients, turn: AtomicUsize::new(0) })
    }

    /// Waits for the pool's budget, then asks about one route. An `urgent` query goes first.
    pub async fn query(
        &self,
        route: Route,
        known: Option<u64>,
        urgent: bool,
        table: &Stations,
    ) -> Inquiry {
        let mut began = clock::now();
        let outcome = async {
            for _ in 0..=MAX_MOVES {
                self.visit_page().await?;
                let _flight = self.pool.turn(urgent).await;
                began = clock::now();
                let (status, body) = self.get(self.pool.query_url(route)).await?;
                let snapshot = match reply::parse(&body, known, table) {
                    Ok(Reply::Moved(path)) => {
                        self.pool.follow(&path);
                        continue;
                    }
                    _ if status.is_redirection() => return Err(self.error_page()),
                    _ if status != StatusCode::OK => {
                        if status == StatusCode::NOT_FOUND {
                            self.pool.forget_page();
                        }
                        return Err(Failure::Failed(format!("HTTP {}", status.as_u16())));
                    }
                    Ok(Reply::ErrorPage) => return Err(self.error_page()),
                    Ok(Reply::Unchanged) => None,
                    Ok(Reply::Trains(snapshot)) => Some(snapshot),
                    Err(why) => return Err(Failure::Failed(why)),
                };
                self.pool.accepted();
                return Ok(snapshot);
            }
            Err(Failure::Failed("the query's path keeps moving".into()))
        };
        let outcome = outcome.await;
        Inquiry { began, outcome }
    }

    /// The station table, and the script that it was read from.
    pub async fn stations(&self) -> anyhow::Result<(Stations, String)> {
        let _flight = self.pool.turn(false).await;
        let url = self.pool.url("resources/js/framework/station_name.js");
        let (status, body) = self.get(url).await.context("cannot fetch the station table")?;
        let script = String::from_utf8_lossy(&body).into_owned();
        let table = Stations::parse(&script).map_err(|why| {
            anyhow!("the railway's station table (HTTP {}): {why}", status.as_u16())
        })?;
        Ok((table, script))
    }

    /// The query's page sets its cookies and names its path. One caller fetches it for all.
    async fn visit_page(&self) -> Result<(), Failure> {
        let Some(_visiting) = self.pool.page_needed().await else { return Ok(()) };
        let _flight = self.pool.turn(false).await;
        let (_, page) = self.get(self.pool.url("leftTicket/init")).await?;
        self.pool.visited(reply::path_in_page(&String::from_utf8_lossy(&page)));
        Ok(())
    }

    async fn get(&self, url: Url) -> Result<(StatusCode, Bytes), Failure> {
        let client = &self.clients[self.turn.fetch_add(1, Ordering::Relaxed) % self.clients.len()];
        let mut request = Request::new(Method::GET, url);
        request.headers_mut().extend(self.pool.cookie().map(|cookie| (header::COOKIE, cookie)));
        let sent = client.execute(request).await;
        let response = sent.map_err(|error| Failure::Failed(web::cause(error)))?;
        self.pool.keep_cookies(&response);
        let status = response.status();
        if !status.is_success() {
            let header = response.headers().get(header::RETRY_AFTER);
            let wait = header.and_then(|value| retry_after(value.to_str().ok()?));
            if wait.is_some() || matches!(status.as_u16(), 403 | 429) {
                self.pool.refused(wait);
                return Err(Failure::Refused(format!("HTTP {}", status.as_u16())));
            }
        }
        Ok((status, web::body(response, MAX_BODY).await.map_err(Failure::Failed)?))
    }

    fn error_page(&self) -> Failure {
        self.pool.refused(None);
        // Lapsed cookies get the same page.
        self.pool.forget_page();
        Failure::Refused("its error page".into())
    }
}

/// Seconds, or an HTTP date.
fn retry_after(value: &str) -> Option<Duration> {
    let date = || chrono::DateTime::parse_from_rfc2822(value).ok();
    let seconds = value.trim().parse().ok().map(Duration::from_secs);
    seconds.or_else(|| Some(Time::from(date()?).since(clock::now())))
}

pub fn read_stations(path: &Path) -> anyhow::Result<Stations> {
    let read = || Stations::parse(&std::fs::read_to_string(path)?).map_err(anyhow::Error::msg);
    read().with_context(|| format!("railway.stations_file: cannot use {}", path.display()))
}

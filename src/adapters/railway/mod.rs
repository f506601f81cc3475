//! The client of the railway's public seat query.

mod egress;
mod in_flight;
mod pool;
#[cfg(test)]
mod recordings;
pub mod reply;
mod row;
mod stops;

use std::{path::Path, sync::Arc, time::Duration};

use anyhow::{Context, anyhow};
use bytes::Bytes;
use reqwest::{
    Method, Request, StatusCode,
    header::{self, HeaderValue},
};
use url::Url;

use self::{egress::Egress, reply::Reply};
pub use self::{
    in_flight::Polls,
    pool::{Pool, Pools},
};
use super::{clock, unreadable, web};
use crate::domain::{
    calendar::Time,
    polling::{
        budget::Rank,
        query::{Failure, Inquiry},
        throttle::Blame,
    },
    railway::{
        route::Route,
        seats::Snapshot,
        stations::Stations,
        stops::{StopList, StopsQuery},
    },
};

/// The largest real replies are about 85 KB, and the station table 170 KB.
const MAX_BODY: usize = 2 << 20;
/// How often one query follows a moved path.
const MAX_MOVES: usize = 2;
/// An `Age` above this is not believed.
const MAX_AGE: Duration = Duration::from_secs(24 * 3600);

struct Answer {
    status: StatusCode,
    body: Bytes,
    age: Duration,
    /// The query's new path, if a redirect names one.
    moved: Option<String>,
}

/// Connections through one pool. They belong to the thread that opened them, so each thread
/// that polls makes its own `Railway`.
pub struct Railway {
    pool: Arc<Pool>,
    egress: Egress,
    unzipper: web::Unzipper,
}

impl Railway {
    pub fn new(pool: Arc<Pool>) -> anyhow::Result<Self> {
        let egress = Egress::new(&pool.proxies, pool.user_agent.as_deref())?;
        Ok(Self { pool, egress, unzipper: web::Unzipper::new(MAX_BODY) })
    }

    pub fn paused_until(&self) -> Time {
        self.pool.paused_until()
    }

    /// Asks each proxy, and not the railway. Returns those that do not answer.
    pub async fn dead_proxies(&self) -> Vec<String> {
        self.egress.probe_all().await;
        self.pool.dead_proxies().collect()
    }

    /// Waits for the pool's budget, then asks about one route.
    pub async fn query(
        &self,
        route: Route,
        known: Option<u64>,
        rank: Rank,
        table: &Stations,
    ) -> Inquiry {
        let (mut began, mut age) = (clock::now(), Duration::ZERO);
        let outcome = async {
            for _ in 0..=MAX_MOVES {
                self.visit_page().await?;
                let _flight = self.pool.turn(rank).await;
                began = clock::now();
                let answer = self.get(self.pool.query_url(route)).await?;
                age = answer.age;
                let reply = match answer.moved {
                    Some(path) => Ok(Reply::Moved(path)),
                    None => reply::parse(&answer.body, known, table),
                };
                match reply {
                    Ok(Reply::Moved(path)) => self.pool.follow(&path),
                    reply => return self.judge(route, answer.status, reply),
                }
            }
            Err(Failure::Failed("the query's path keeps moving".into()))
        };
        let outcome = outcome.await;
        Inquiry { began, age, outcome }
    }

    /// Waits for the pool's budget, then asks for a train's whole run.
    pub async fn stops(&self, query: &StopsQuery, table: &Stations) -> Result<StopList, Failure> {
        self.visit_page().await?;
        let _flight = self.pool.turn(Rank::Fallback).await;
        let mut url = self.pool.url("czxx/queryByTrainNo");
        url.query_pairs_mut()
            .append_pair("train_no", &query.train_id)
            .append_pair("from_station_telecode", query.stations.from.as_str())
            .append_pair("to_station_telecode", query.stations.to.as_str())
            .append_pair("depart_date", &query.origin_day.to_string());
        let Answer { status, body, .. } = self.get(url).await?;
        if status != StatusCode::OK {
            return Err(Failure::Failed(format!("HTTP {}", status.as_u16())));
        }
        stops::parse(&body, table).map_err(|why| {
            unreadable::report("railway_stops", "a stop list of the railway", &why);
            Failure::Failed(why)
        })
    }

    /// The station table, and the script that it was read from.
    pub async fn stations(&self) -> anyhow::Result<(Stations, String)> {
        let _flight = self.pool.turn(Rank::Ordinary).await;
        let url = self.pool.url("resources/js/framework/station_name.js");
        let answer = self.get(url).await.context("cannot fetch the station table")?;
        let script = String::from_utf8_lossy(&answer.body).into_owned();
        let table = Stations::parse(&script).map_err(|why| {
            anyhow!("the railway's station table (HTTP {}): {why}", answer.status.as_u16())
        })?;
        Ok((table, script))
    }

    fn judge(
        &self,
        route: Route,
        status: StatusCode,
        reply: Result<Reply, String>,
    ) -> Result<Option<Snapshot>, Failure> {
        let http = || format!("HTTP {}", status.as_u16());
        let snapshot = match (status, reply) {
            (status, _) if status.is_redirection() => {
                return Err(self.turned_away(route, "its error page".into()));
            }
            (StatusCode::SERVICE_UNAVAILABLE, _) => return Err(self.turned_away(route, http())),
            (StatusCode::OK, Ok(Reply::TurnedAway(how))) => {
                return Err(self.turned_away(route, how));
            }
            (StatusCode::OK, Ok(Reply::Trains(snapshot))) => Some(snapshot),
            (StatusCode::OK, Ok(Reply::Unchanged)) => None,
            (StatusCode::OK, Err(why)) => {
                unreadable::report("railway_reply", "a reply of the railway", &why);
                return Err(Failure::Failed(why));
            }
            _ => {
                if status == StatusCode::NOT_FOUND {
                    self.pool.forget_page();
                }
                return Err(Failure::Failed(http()));
            }
        };
        self.pool.accepted(route);
        Ok(snapshot)
    }

    fn turned_away(&self, route: Route, how: String) -> Failure {
        let blame = self.pool.bad_reply(route);
        if blame != Blame::Route {
            // Lapsed cookies get the same replies.
            self.pool.forget_page();
        }
        if blame == Blame::Pool { Failure::Refused(how) } else { Failure::Rejected(how) }
    }

    /// The query's page sets its cookies and names its path. One caller fetches it for all.
    async fn visit_page(&self) -> Result<(), Failure> {
        let Some(_visiting) = self.pool.page_needed().await else { return Ok(()) };
        // Every other query waits for it.
        let _flight = self.pool.turn(Rank::Opening).await;
        let page = self.get(self.pool.url("leftTicket/init")).await?.body;
        self.pool.visited(reply::path_in_page(&String::from_utf8_lossy(&page)));
        Ok(())
    }

    async fn get(&self, url: Url) -> Result<Answer, Failure> {
        let request = || {
            let mut request = Request::new(Method::GET, url.clone());
            request.headers_mut().insert(header::ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
            request.headers_mut().extend(self.pool.cookie().map(|cookie| (header::COOKIE, cookie)));
            request
        };
        let response = self.egress.send(request).await.map_err(Failure::Failed)?;
        self.pool.keep_cookies(&response);
        let status = response.status();
        if !status.is_success() {
            let wait = web::retry_after(&response);
            if wait.is_some() || matches!(status.as_u16(), 403 | 429) {
                self.pool.refused(wait);
                return Err(Failure::Refused(format!("HTTP {}", status.as_u16())));
            }
        }
        let header = |name| response.headers().get(name)?.to_str().ok();
        let age = header(header::AGE).and_then(|seconds| seconds.trim().parse().ok());
        let location = header(header::LOCATION).filter(|_| status.is_redirection());
        Ok(Answer {
            status,
            age: Duration::from_secs(age.unwrap_or(0)).min(MAX_AGE),
            moved: location.and_then(|location| reply::path_in_location(&url, location)),
            body: self.unzipper.body(response).await.map_err(Failure::Failed)?,
        })
    }
}

pub fn read_stations(path: &Path) -> anyhow::Result<Stations> {
    let read = || Stations::parse(&std::fs::read_to_string(path)?).map_err(anyhow::Error::msg);
    read().with_context(|| format!("railway.stations_file: cannot use {}", path.display()))
}

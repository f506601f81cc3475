//! The simulated seat query: cookies, a rotating path, presale, and faults.

use std::{collections::VecDeque, io::Write, ops::RangeInclusive};

use actix_web::{
    HttpRequest, HttpResponse,
    http::{StatusCode, header},
    web::{self, Data, Path, Query, ServiceConfig},
};
use flate2::{Compression, write::GzEncoder};
use itertools::Itertools;
use rand::{RngExt, seq::IndexedRandom};
use serde::Deserialize;
use serde_json::json;

use super::{Sale, Sim, State, delay};
use crate::{
    adapters::clock,
    domain::{
        calendar::{Day, Time},
        railway::route::{Pair, Route, Telecode},
    },
};

/// Ten minutes of the full benchmark.
const MAX_LOG: usize = 3_000_000;
const HANG_MS: u64 = 30_000;
const ERROR_PAGE: &str = "<!DOCTYPE html><html><body>模拟的错误页面</body></html>";

// Fields of a row. The times are followed by whether it can be booked.
const TRAIN: usize = 3;
const TIMES: RangeInclusive<usize> = 8..=11;
const SEAT_CELLS: RangeInclusive<usize> = 20..=33;
const SALE_START: usize = 55;

#[derive(Default)]
pub struct Desk {
    pub faults: Faults,
    /// When each seat query came, for what, and under which cookie.
    pub log: VecDeque<(Time, Route, u32)>,
    pub stop_requests: u64,
    sessions: u32,
    /// Of the latest visit to the query's page.
    pub user_agent: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Faults {
    delay_ms: u64,
    /// The share of queries that get no answer for 30 s.
    hang: f64,
    /// The share of replies in which an unwanted count has changed.
    churn: f64,
    gzip: bool,
    html: bool,
    /// Only the routes from these cities get the error page.
    html_from: Vec<Telecode>,
    /// Only stop lists get it.
    no_stops: bool,
    /// A stale path is answered with a redirect, and no body.
    redirect: bool,
    /// Sent as `Age`, in seconds.
    age: Option<u32>,
    status: Option<u16>,
    retry_after: Option<u32>,
    /// The query's last path segment, in place of `queryG`.
    path: Option<String>,
    /// These trains are withdrawn.
    suspended: Vec<String>,
    /// Every train waits for its sale to open at this minute, as `YYYYMMDDHHMM` in Beijing.
    sale_start: Option<String>,
    /// Sent in place of the reply.
    body: Option<String>,
}

impl Faults {
    fn path(&self) -> &str {
        self.path.as_deref().unwrap_or("queryG")
    }

    /// Rewrites the rows of a reply, which are the only texts in it that have fields.
    fn with_closed_trains(&self, reply: String) -> String {
        if self.suspended.is_empty() && self.sale_start.is_none() {
            return reply;
        }
        let close = |text: &str| {
            let mut fields = text.split('|').collect_vec();
            if fields.len() <= SALE_START {
                return text.to_owned();
            }
            if self.suspended.iter().any(|train| train == fields[TRAIN]) {
                fields[TIMES].copy_from_slice(&["24:00", "24:00", "99:59", "IS_TIME_NOT_BUY"]);
                fields[SEAT_CELLS].fill("");
            } else if let Some(start) = &self.sale_start {
                (fields[*TIMES.end()], fields[SALE_START]) = ("IS_TIME_NOT_BUY", start);
                let offered = fields[SEAT_CELLS].iter_mut().filter(|cell| !cell.is_empty());
                offered.for_each(|cell| *cell = "*");
            }
            fields.join("|")
        };
        reply.split('"').map(close).join("\"")
    }
}

pub fn routes(config: &mut ServiceConfig) {
    config.route("/otn/leftTicket/init", web::get().to(page));
    config.route("/otn/leftTicket/{path}", web::get().to(query));
    config.route("/otn/czxx/queryByTrainNo", web::get().to(stops));
    config.route(
        "/otn/resources/js/framework/station_name.js",
        web::get().to(async |sim: Data<Sim>| sim.script.clone()),
    );
}

async fn page(sim: Data<Sim>, request: HttpRequest) -> HttpResponse {
    let desk = &mut sim.state.lock().railway;
    let agent = request.headers().get(header::USER_AGENT).and_then(|value| value.to_str().ok());
    desk.user_agent = agent.unwrap_or_default().into();
    desk.sessions += 1;
    HttpResponse::Ok()
        .insert_header((header::SET_COOKIE, format!("JSESSIONID={}; Path=/otn", desk.sessions)))
        .content_type("text/html")
        .body(format!("<script>var CLeftTicketUrl = 'leftTicket/{}';</script>", desk.faults.path()))
}

async fn query(sim: Data<Sim>, path: Path<String>, request: HttpRequest) -> HttpResponse {
    let cookie = request.headers().get(header::COOKIE).and_then(|value| value.to_str().ok());
    let session = cookie.and_then(|cookie| cookie.strip_prefix("JSESSIONID=")?.parse().ok());
    let Some((route, session)) = route_in(request.query_string()).zip(session) else {
        return HttpResponse::Found()
            .insert_header((header::LOCATION, "/mormhweb/logFiles/error.html"))
            .finish();
    };
    let wait = {
        let State { world, railway: Desk { faults, log, .. }, .. } = &mut *sim.state.lock();
        if log.len() == MAX_LOG {
            log.pop_front();
        }
        log.push_back((clock::now(), route, session));
        if world.rng.random::<f64>() < faults.hang { HANG_MS } else { faults.delay_ms }
    };
    delay(wait).await;
    answer(&sim, &path, route)
}

#[derive(Deserialize)]
struct StopsQuery {
    train_no: String,
    from_station_telecode: Telecode,
    to_station_telecode: Telecode,
    #[serde(rename = "depart_date")]
    _origin_day: Day,
}

async fn stops(sim: Data<Sim>, Query(query): Query<StopsQuery>) -> HttpResponse {
    let State { world, railway: desk, .. } = &mut *sim.state.lock();
    desk.stop_requests += 1;
    if desk.faults.html || desk.faults.no_stops {
        return HttpResponse::Ok().content_type("text/html").body(ERROR_PAGE);
    }
    let stations = Pair { from: query.from_station_telecode, to: query.to_station_telecode };
    HttpResponse::Ok().json(world.stop_list(&query.train_no, stations))
}

fn answer(sim: &Sim, path: &str, route: Route) -> HttpResponse {
    let now = clock::now();
    let State { world, railway: Desk { faults, .. }, supplier, .. } = &mut *sim.state.lock();
    if let Some(status) = faults.status.and_then(|status| StatusCode::from_u16(status).ok()) {
        let mut response = HttpResponse::build(status);
        faults.retry_after.map(|seconds| response.insert_header((header::RETRY_AFTER, seconds)));
        return response.finish();
    }
    if path != faults.path() {
        let moved = format!("leftTicket/{}", faults.path());
        if faults.redirect {
            return HttpResponse::Found()
                .insert_header((header::LOCATION, format!("/otn/{moved}")))
                .finish();
        }
        return HttpResponse::Ok()
            .json(json!({"status": false, "c_url": moved, "c_name": "CLeftTicketUrl"}));
    }
    let html = faults.html || faults.html_from.contains(&route.pair.from);
    if html || sim.rules.check_on_sale(route.date, now).is_err() {
        return HttpResponse::Ok().content_type("text/html").body(ERROR_PAGE);
    }
    if world.rng.random::<f64>() < faults.churn {
        world.churn(route);
    }
    if world.rng.random::<f64>() < sim.options.returns {
        let mut offers = world.offers(route, |_| true);
        if sim.options.quiet_lines {
            // The trains without a stop come first, with four classes each.
            offers.truncate(usize::from(sim.options.trains) * 4);
        }
        for offer in offers.sample(&mut world.rng, 6).copied().collect_vec() {
            let seats = world.rng.random_range(1..=3);
            let seats = supplier.serve_waitlist(world, offer, seats, &sim.options.token);
            world.release(offer, seats, Sale::WholeStretch, Some(sim.options.seat_life), now);
        }
    }
    let body =
        faults.body.clone().unwrap_or_else(|| faults.with_closed_trains(world.reply(route, now)));
    let mut response = HttpResponse::Ok();
    response.content_type("application/json;charset=UTF-8");
    if let Some(seconds) = faults.age {
        response.insert_header((header::AGE, seconds));
    }
    if !faults.gzip {
        return response.body(body);
    }
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    let packed =
        packer.write_all(body.as_bytes()).and_then(|()| packer.finish()).unwrap_or_default();
    response.insert_header((header::CONTENT_ENCODING, "gzip")).body(packed)
}

/// Like the real one, it reads its parameters only in this order.
fn route_in(query: &str) -> Option<Route> {
    let (date, from, to, purpose) = query.split('&').collect_tuple()?;
    let from = from.strip_prefix("leftTicketDTO.from_station=")?.parse().ok()?;
    let to = to.strip_prefix("leftTicketDTO.to_station=")?.parse().ok()?;
    let date = date.strip_prefix("leftTicketDTO.train_date=")?.parse().ok()?;
    (purpose == "purpose_codes=ADULT").then_some(Route { pair: Pair { from, to }, date })
}

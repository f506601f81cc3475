//! One egress pool: its budget, pause, cookies and query path. Two pools share nothing.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use futures_util::{Stream, StreamExt, stream};
use parking_lot::{Mutex, RwLock};
use prometheus::IntCounter;
use reqwest::{
    Response,
    cookie::{CookieStore, Jar},
    header::{HeaderValue, SET_COOKIE},
};
use tokio::sync::{self, Notify, Semaphore, SemaphorePermit};
use url::Url;

use super::egress::Proxy;
use crate::{
    adapters::{clock, metrics::METRICS, turns::Turns, web},
    config,
    domain::{
        calendar::Time,
        cluster::budget_shares::PoolChange,
        polling::{
            budget::Rank,
            throttle::{Blame, Throttle},
        },
        railway::route::Route,
    },
};

/// A waiter looks again this often, in case its node's share has grown.
const RECHECK: Duration = Duration::from_millis(200);

/// Requests in flight: enough for 5,000 a second that take half a second. Each takes a socket, so
/// a quarter of the open-file limit also bounds them, and SQL and the API never run out.
const MAX_IN_FLIGHT: u64 = 3072;

/// A node's two pools: one for its shards' polls, and one for look-ups.
#[derive(Clone)]
pub struct Pools {
    pub grab: Arc<Pool>,
    pub query: Arc<Pool>,
    /// Told of each refusal, by either.
    refused: Arc<Notify>,
}

impl Pools {
    pub fn new(settings: &config::Railway) -> Self {
        let refused = Arc::new(Notify::new());
        let grab = Pool::new("grab", settings, &settings.grab, refused.clone());
        grab.throttle.lock().start(clock::now());
        Self {
            grab,
            query: Pool::new("query", settings, &settings.query, refused.clone()),
            refused,
        }
    }

    /// An item for each refusal, or for several that come close together.
    pub fn refusals(&self) -> impl Stream<Item = ()> + use<> {
        stream::repeat(self.refused.clone()).then(Notify::notified_owned)
    }

    pub fn change(&self, change: PoolChange) {
        let now = clock::now();
        match change {
            PoolChange::SetGrabRate { share, rate } => self.grab.set_share(share, rate),
            PoolChange::SetQueryRate(rate) => self.query.set_share(rate, rate),
            PoolChange::PauseGrab(until) => self.grab.throttle.lock().pause(until, now),
            PoolChange::PauseQuery(until) => self.query.throttle.lock().pause(until, now),
            PoolChange::LiftPauses => {
                self.grab.throttle.lock().lift_pause();
                self.query.throttle.lock().lift_pause();
            }
            PoolChange::AcceptedElsewhere => self.grab.throttle.lock().accepted_elsewhere(now),
        }
    }
}

pub struct Pool {
    name: &'static str,
    base: Url,
    pub(super) proxies: Vec<Arc<Proxy>>,
    pub(super) user_agent: Option<String>,
    jar: Jar,
    /// What the jar gives the query. Asking it at each poll would cost a twentieth of the poll.
    cookie: RwLock<Option<HeaderValue>>,
    query: RwLock<Url>,
    page_visited: AtomicBool,
    visiting: sync::Mutex<()>,
    throttle: Mutex<Throttle>,
    queue: Turns<Rank>,
    flights: Semaphore,
    requests: IntCounter,
    on_pause: Arc<Notify>,
}

impl Pool {
    /// It starts with the whole of `egress.rate`. `on_pause` is told of each refusal.
    pub fn new(
        name: &'static str,
        railway: &config::Railway,
        egress: &config::Egress,
        on_pause: Arc<Notify>,
    ) -> Arc<Self> {
        let base = web::below(&railway.url, ["otn"]);
        let files = rlimit::increase_nofile_limit(u64::MAX).unwrap_or(1024);
        let pool = Arc::new(Self {
            name,
            query: RwLock::new(web::below(&base, ["leftTicket", "query"])),
            base,
            proxies: egress.proxies.iter().map(Proxy::new).collect(),
            user_agent: railway.user_agent.clone(),
            jar: Jar::default(),
            cookie: RwLock::default(),
            page_visited: AtomicBool::new(false),
            visiting: sync::Mutex::default(),
            throttle: Throttle::new(egress.rate).into(),
            queue: Turns::new(1),
            flights: Semaphore::new((files / 4).clamp(1, MAX_IN_FLIGHT) as usize),
            requests: METRICS.requests.with_label_values(&[name]),
            on_pause,
        });
        pool.set_share(egress.rate, egress.rate);
        pool
    }

    pub fn rate(&self) -> f64 {
        self.throttle.lock().rate()
    }

    /// `rate` is as much of its `share` of the budget as it may use.
    fn set_share(&self, share: f64, rate: f64) {
        self.throttle.lock().set_rate(rate, clock::now());
        METRICS.budget.with_label_values(&[self.name]).set(share);
    }

    pub fn paused_until(&self) -> Time {
        self.throttle.lock().paused_until(clock::now())
    }

    pub fn dead_proxies(&self) -> impl Iterator<Item = String> {
        self.proxies.iter().filter(|proxy| proxy.is_dead()).map(|proxy| proxy.name())
    }

    /// Returns when one request may be sent; keep the result until it is answered. Callers are
    /// served by rank, and then in the order that they came.
    pub(super) async fn turn(&self, rank: Rank) -> Option<SemaphorePermit<'_>> {
        let _first = self.queue.wait(rank).await;
        let flight = self.flights.acquire().await.ok();
        loop {
            let Err(wait) = self.throttle.lock().take(clock::now()) else { break };
            tokio::time::sleep(wait.min(RECHECK)).await;
        }
        self.requests.inc();
        flight
    }

    pub(super) fn accepted(&self, route: Route) {
        self.throttle.lock().accepted(route, clock::now());
    }

    pub(super) fn bad_reply(&self, route: Route) -> Blame {
        let blame = self.throttle.lock().bad_reply(route, clock::now());
        if blame == Blame::Pool {
            self.announce_pause();
        }
        blame
    }

    pub(super) fn refused(&self, retry_after: Option<Duration>) {
        self.throttle.lock().refused(retry_after, clock::now());
        self.announce_pause();
    }

    fn announce_pause(&self) {
        tracing::warn!(
            "the railway refused; the {} pool rests until {}",
            self.name,
            self.paused_until()
        );
        self.on_pause.notify_one();
    }

    pub(super) fn url(&self, path: &str) -> Url {
        web::below(&self.base, path.split('/'))
    }

    /// The railway insists on this order of parameters.
    pub(super) fn query_url(&self, Route { pair, date }: Route) -> Url {
        let mut url = self.query.read().clone();
        url.set_query(Some(&format!(
            "leftTicketDTO.train_date={date}&leftTicketDTO.from_station={}\
             &leftTicketDTO.to_station={}&purpose_codes=ADULT",
            pair.from, pair.to
        )));
        url
    }

    pub(super) fn cookie(&self) -> Option<HeaderValue> {
        self.cookie.read().clone()
    }

    pub(super) fn keep_cookies(&self, response: &Response) {
        if response.headers().contains_key(SET_COOKIE) {
            self.jar
                .set_cookies(&mut response.headers().get_all(SET_COOKIE).iter(), response.url());
            *self.cookie.write() = self.jar.cookies(&self.query.read());
        }
    }

    pub(super) fn follow(&self, path: &str) {
        *self.query.write() = self.url(path);
    }

    /// A guard for the one caller that should fetch the page, while the others wait.
    pub(super) async fn page_needed(&self) -> Option<sync::MutexGuard<'_, ()>> {
        if self.page_visited.load(Ordering::Acquire) {
            return None;
        }
        let guard = self.visiting.lock().await;
        (!self.page_visited.load(Ordering::Acquire)).then_some(guard)
    }

    pub(super) fn visited(&self, path: Option<&str>) {
        path.inspect(|path| self.follow(path));
        self.page_visited.store(true, Ordering::Release);
    }

    pub(super) fn forget_page(&self) {
        self.page_visited.store(false, Ordering::Release);
    }
}

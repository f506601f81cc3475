//! One egress pool: its budget, pause, cookies and query path. Two pools share nothing.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use parking_lot::{Mutex, RwLock};
use prometheus::IntCounter;
use reqwest::cookie::Jar;
use tokio::sync::{self, Notify};
use url::Url;

use crate::{
    adapters::{clock, metrics::METRICS, web},
    config::Egress,
    domain::{budget::Throttle, calendar::Time, route::Route},
};

/// A waiter looks again this often, in case its node's share has grown.
const RECHECK: Duration = Duration::from_millis(200);

pub struct Pool {
    name: &'static str,
    base: Url,
    pub(super) proxies: Vec<Url>,
    pub(super) cookies: Arc<Jar>,
    query: RwLock<Url>,
    page_visited: AtomicBool,
    visiting: sync::Mutex<()>,
    throttle: Mutex<Throttle>,
    /// Tokio's mutex is fair, which makes it the queue.
    queue: sync::Mutex<()>,
    requests: IntCounter,
    on_pause: Arc<Notify>,
}

impl Pool {
    /// It starts with the whole of `egress.rate`. `on_pause` is told of each refusal.
    pub fn new(
        name: &'static str,
        base: &Url,
        egress: &Egress,
        on_pause: Arc<Notify>,
    ) -> Arc<Self> {
        let base = web::below(base, ["otn"]);
        let pool = Arc::new(Self {
            name,
            query: RwLock::new(web::below(&base, ["leftTicket", "query"])),
            base,
            proxies: egress.proxies.clone(),
            cookies: Arc::default(),
            page_visited: AtomicBool::new(false),
            visiting: sync::Mutex::default(),
            throttle: Mutex::default(),
            queue: sync::Mutex::default(),
            requests: METRICS.requests.with_label_values(&[name]),
            on_pause,
        });
        pool.set_rate(egress.rate);
        pool
    }

    pub fn rate(&self) -> f64 {
        self.throttle.lock().rate()
    }

    pub fn set_rate(&self, rate: f64) {
        self.throttle.lock().set_rate(rate);
        METRICS.budget.with_label_values(&[self.name]).set(rate);
    }

    pub fn paused_until(&self) -> Time {
        self.throttle.lock().paused_until()
    }

    /// Joins a pause that another node was told of.
    pub fn pause(&self, until: Time) {
        self.throttle.lock().pause(until);
    }

    /// Returns when one request may be sent. Callers are served in the order that they came.
    pub(super) async fn turn(&self) {
        let _first = self.queue.lock().await;
        self.next_turn().await;
    }

    /// Passes the queue, but not the budget.
    pub(super) async fn next_turn(&self) {
        loop {
            let Err(wait) = self.throttle.lock().take(clock::now()) else { break };
            tokio::time::sleep(wait.min(RECHECK)).await;
        }
        self.requests.inc();
    }

    pub(super) fn accepted(&self) {
        self.throttle.lock().accepted();
    }

    pub(super) fn refused(&self, retry_after: Option<Duration>) {
        self.throttle.lock().refused(retry_after, clock::now());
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

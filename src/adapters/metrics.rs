//! Every Prometheus metric that a node keeps.

use std::{collections::BTreeMap, sync::LazyLock, time::Instant};

use parking_lot::Mutex;
use prometheus::{
    Gauge, GaugeVec, Histogram, HistogramOpts, IntCounter, IntCounterVec, IntGauge, IntGaugeVec,
    Opts, Registry, TextEncoder, core::Collector,
};

use crate::domain::{
    calendar::{Time, millis},
    cluster::heartbeat::{Load, Totals},
    polling::query::{Failure, Inquiry},
    storage::recorder::Lane,
};

pub static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::new);

const SECONDS: [f64; 12] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 15.0, 60.0];

pub struct Metrics {
    registry: Registry,
    pub polls_ok: IntCounter,
    pub polls_failed: IntCounter,
    pub polls_refused: IntCounter,
    pub poll_lateness: Histogram,
    pub orders_covered: IntCounter,
    pub routes: IntGauge,
    pub stale_routes: IntGauge,
    pub orders: IntGauge,
    pub ready_shards: IntGauge,
    pub requests: IntCounterVec,
    pub budget: GaugeVec,
    pub required_rate: Gauge,
    pub cache_reads: IntCounterVec,
    pub seat_updates_sent: IntCounter,
    pub seat_updates_heard: IntCounter,
    pub holds: IntCounterVec,
    pub tickets: IntCounter,
    pub sighting_to_hold: Histogram,
    pub oldest_unsettled_hold: Gauge,
    pub unwanted_tickets: IntGauge,
    pub unexplained: IntGauge,
    pub database_went_back: IntGauge,
    pub no_high_water_mark: IntGauge,
    pub circuit_open: IntGaugeVec,
    pub webhooks: IntCounterVec,
    pub alerts: IntCounterVec,
    pub unreadable: IntCounterVec,
    pub restarts: IntCounterVec,
    pub mailbox_depth: IntGaugeVec,
    pub sql_statements: IntCounter,
    pub leader: IntGauge,
    pub covered_shards: IntGauge,
    pub take_overs: IntCounter,
    pub service_up: IntGaugeVec,
    /// Of each service whose last call failed.
    down_since: Mutex<BTreeMap<String, Instant>>,
}

impl Metrics {
    fn new() -> Self {
        let registry =
            Registry::new_custom(Some("seatwatch".into()), None).expect("a valid prefix");
        fn add<T: Collector + Clone + 'static>(to: &Registry, made: prometheus::Result<T>) -> T {
            let metric = made.expect("a valid name");
            to.register(Box::new(metric.clone())).expect("a new name");
            metric
        }
        let counter = |name, help| add(&registry, IntCounter::new(name, help));
        let gauge = |name, help| add(&registry, IntGauge::new(name, help));
        let real = |name, help| add(&registry, Gauge::new(name, help));
        let counters =
            |name, help, by| add(&registry, IntCounterVec::new(Opts::new(name, help), by));
        let gauges = |name, help, by| add(&registry, IntGaugeVec::new(Opts::new(name, help), by));
        let seconds = |name, help| {
            add(
                &registry,
                Histogram::with_opts(HistogramOpts::new(name, help).buckets(SECONDS.into())),
            )
        };
        let polls = counters("polls_total", "Polls of watched routes.", &["outcome"]);
        let budget = Opts::new("budget_rate", "This node's share of a pool, in requests a second.");
        Self {
            polls_ok: polls.with_label_values(&["ok"]),
            polls_failed: polls.with_label_values(&["failed"]),
            polls_refused: polls.with_label_values(&["refused"]),
            poll_lateness: seconds(
                "poll_lateness_seconds",
                "From a poll being due to its request.",
            ),
            orders_covered: counter("orders_covered_total", "Orders served by good polls."),
            routes: gauge("routes", "Routes with a watching order."),
            stale_routes: gauge("stale_routes", "Routes with no good poll for three periods."),
            orders: gauge("watching_orders", "Orders in this node's books."),
            ready_shards: gauge("ready_shards", "Shards that are loaded and matching."),
            requests: counters("railway_requests_total", "Budget spent.", &["pool"]),
            budget: add(&registry, GaugeVec::new(budget, &["pool"])),
            required_rate: real("required_rate", "Requests a second that the set periods need."),
            cache_reads: counters(
                "cache_reads_total",
                "Reads, by who answered.",
                &["cache", "level"],
            ),
            seat_updates_sent: counter("seat_updates_sent_total", "Seat updates sent over NATS."),
            seat_updates_heard: counter(
                "seat_updates_heard_total",
                "Those heard from other nodes.",
            ),
            holds: counters(
                "holds_total",
                "Suppliers' verdicts on holds.",
                &["supplier", "outcome"],
            ),
            tickets: counter("tickets_total", "Orders ticketed."),
            sighting_to_hold: seconds(
                "sighting_to_hold_seconds",
                "From a reply until its hold request is sent.",
            ),
            oldest_unsettled_hold: real(
                "unsettled_hold_age_seconds",
                "The longest wait on a supplier.",
            ),
            unwanted_tickets: gauge("unwanted_tickets", "Late tickets that no order needs."),
            unexplained: gauge("unexplained", "What reconciling has found and could not explain."),
            database_went_back: gauge("database_went_back", "1 while a loss pauses booking."),
            no_high_water_mark: gauge("no_high_water_mark", "1 while the mark cannot be kept."),
            circuit_open: gauges(
                "circuit_open",
                "1 while a supplier is passed over.",
                &["supplier"],
            ),
            webhooks: counters("webhooks_total", "Delivery attempts.", &["outcome"]),
            alerts: counters("alerts_total", "Messages to alert channels.", &["outcome"]),
            unreadable: counters("unreadable_total", "What could not be read.", &["kind"]),
            restarts: counters("actor_restarts_total", "Restarts after a panic.", &["actor"]),
            mailbox_depth: gauges("mailbox_depth", "Messages waiting.", &["actor"]),
            sql_statements: counter("sql_statements_total", "Statements sent to the database."),
            leader: gauge("leader", "1 on the leader."),
            covered_shards: gauge("covered_shards", "Shards polled here for a silent node."),
            take_overs: counter(
                "take_overs_total",
                "Shards taken as a standby, without the leader.",
            ),
            down_since: Mutex::default(),
            service_up: gauges("service_up", "1 if the last call succeeded.", &["service"]),
            registry,
        }
    }

    pub fn render(&self) -> String {
        TextEncoder::new().encode_to_string(&self.registry.gather()).unwrap_or_default()
    }

    pub fn show(&self, load: Load) {
        self.ready_shards.set(load.ready_shards as i64);
        self.routes.set(load.routes as i64);
        self.orders.set(load.orders as i64);
        self.stale_routes.set(load.stale_routes as i64);
    }

    /// The gauge has the sum of both lanes.
    pub fn show_backlog(&self, lane: Lane, depth: usize) {
        static DEPTHS: parking_lot::Mutex<[usize; 2]> = parking_lot::Mutex::new([0; 2]);
        let mut depths = DEPTHS.lock();
        depths[lane as usize] = depth;
        let total: usize = depths.iter().sum();
        self.mailbox_depth.with_label_values(&["recorder"]).set(total as i64);
    }

    pub fn count_poll(&self, due: Time, inquiry: &Inquiry) {
        self.poll_lateness.observe(inquiry.began.since(due).as_secs_f64());
        match inquiry.outcome {
            Ok(_) => self.polls_ok.inc(),
            Err(Failure::Failed(_) | Failure::Rejected(_)) => self.polls_failed.inc(),
            Err(Failure::Refused(_)) => self.polls_refused.inc(),
        }
    }

    pub fn totals(&self) -> Totals {
        let failed_polls = self.polls_failed.get() + self.polls_refused.get();
        Totals {
            polls: self.polls_ok.get() + failed_polls,
            failed_polls,
            lateness_ms: (self.poll_lateness.get_sample_sum() * 1000.0) as u64,
            grab_requests: self.requests.with_label_values(&["grab"]).get(),
            tickets: self.tickets.get(),
        }
    }

    /// Records whether a service answered, and logs once when that changes.
    pub fn service<T, E: std::fmt::Display>(&self, name: &str, outcome: &Result<T, E>) {
        self.service_up.with_label_values(&[name]).set(outcome.is_ok().into());
        let mut down = self.down_since.lock();
        match outcome {
            Ok(_) if down.remove(name).is_some() => tracing::info!("{name} answers again"),
            Err(error) if !down.contains_key(name) => {
                tracing::warn!("{name} does not answer: {error}");
                down.insert(name.into(), Instant::now());
            }
            _ => {}
        }
    }

    /// For how many milliseconds each of the services that are down has been so.
    pub fn down_ms(&self) -> BTreeMap<String, i64> {
        let down = self.down_since.lock();
        down.iter().map(|(name, since)| (name.clone(), millis(since.elapsed()))).collect()
    }
}

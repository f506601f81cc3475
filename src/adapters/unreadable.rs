//! Rows, messages and replies that could not be read: each is counted, logged and alerted.

use std::{
    collections::BTreeMap,
    fmt::Display,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::metrics::METRICS;

/// A kind stays in the heartbeat, and so in the alerts, this long after its last case.
const REPORTED_FOR: Duration = Duration::from_secs(30);
/// A kind is logged at most this often. The metric has every case.
const LOG_EVERY: Duration = Duration::from_secs(5);
const MAX_CAUSE: usize = 300;

struct Case {
    text: String,
    at: Instant,
    logged_at: Instant,
}

static LATEST: Mutex<BTreeMap<&'static str, Case>> = Mutex::new(BTreeMap::new());

/// Gives the value, or else reports `what` under its `kind`.
pub fn or_report<T>(
    kind: &'static str,
    what: impl Display,
    read: Result<T, impl Display>,
) -> Option<T> {
    read.inspect_err(|cause| report(kind, what, cause)).ok()
}

pub fn report(kind: &'static str, what: impl Display, cause: impl Display) {
    METRICS.unreadable.with_label_values(&[kind]).inc();
    let text = format!("{what}: {cause}");
    let text: String = text.chars().filter(|c| !c.is_control()).take(MAX_CAUSE).collect();
    let (mut latest, at) = (LATEST.lock(), Instant::now());
    let logged_at =
        latest.get(kind).map(|case| case.logged_at).filter(|at| at.elapsed() < LOG_EVERY);
    if logged_at.is_none() {
        tracing::error!("cannot read {text}");
    }
    latest.insert(kind, Case { text, at, logged_at: logged_at.unwrap_or(at) });
}

/// The latest case of each kind that has had one lately.
pub fn recent() -> BTreeMap<String, String> {
    let latest = LATEST.lock();
    let recent = latest.iter().filter(|(_, case)| case.at.elapsed() < REPORTED_FOR);
    recent.map(|(kind, case)| (kind.to_string(), case.text.clone())).collect()
}

//! Starts real servers and seatwatch processes on loopback, and judges them from outside.
//!
//! Everything is reaped when it is dropped. Any failure here is a panic that names its cause.

pub mod after_sales;
mod api;
pub mod cluster;
mod etcd;
pub mod history;
mod link;
mod load;
mod node;
mod process;
pub mod released;
mod replica;
pub mod servers;
mod sim;

use std::time::{Duration, Instant};

use chrono::{TimeDelta, Utc};
pub use nix::sys::signal::Signal;
use serde_json::{Value, json};

pub use self::{
    api::{Api, items, text},
    etcd::Etcd,
    link::Link,
    load::Load,
    node::{ADMIN_KEY, AFTER_SALES, ALERTS, Alone, Node, Settings, TWO_SUPPLIERS},
    process::{Process, free_port, seatwatch},
    replica::Replica,
    sim::{Request, Sim, city, seats_between},
};

/// Generous, since it is only ever waited out by a test that fails.
const PATIENCE: Duration = Duration::from_secs(90);

/// Asks until `found` gives something.
#[track_caller]
pub fn wait_for<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = found() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        // Less and less often, since asking takes CPU from what is waited for.
        pause((start.elapsed().as_millis() as u64 / 2).clamp(20, 400));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

pub fn pause(ms: u64) {
    std::thread::sleep(Duration::from_millis(ms));
}

pub fn now_ms() -> i64 {
    Utc::now().timestamp_millis()
}

/// An RFC 3339 time, this many milliseconds from now.
pub fn time_in(ms: i64) -> String {
    (Utc::now() + TimeDelta::milliseconds(ms)).to_rfc3339()
}

/// The date in Beijing, this many days from today.
pub fn day(ahead: i64) -> String {
    (Utc::now() + TimeDelta::hours(8 + 24 * ahead)).date_naive().to_string()
}

/// An order for one second-class seat on G1 from 北京南 to 上海虹桥, with `changes` laid over it.
pub fn order(reference: &str, date: &str, changes: Value) -> Value {
    let mut order = json!({
        "reference": reference, "from": "北京南", "to": "上海虹桥", "dates": [date],
        "trains": ["G1"], "classes": ["second"], "passengers": party(1),
    });
    for (field, value) in changes.as_object().into_iter().flatten() {
        order[field] = value.clone();
    }
    order
}

pub fn party(size: usize) -> Value {
    let number = |index: usize| format!("E1234567{index}");
    (0..size)
        .map(|n| json!({"name": "测试甲", "id_type": "passport", "id_number": number(n)}))
        .collect()
}

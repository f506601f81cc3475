//! This node's shares of the two pools, and the pauses that all nodes keep together.

use std::sync::Arc;

use futures_util::StreamExt;
use tokio::sync::Notify;

use crate::{
    actors::hub::{Census, Hub},
    adapters::{bus::News, metrics::METRICS},
    domain::budget::{Appetite, Ration, share},
};

/// The shares worked out in the last round. A share falls at once but rises a round late, by
/// when the other nodes have lowered theirs.
#[derive(Default)]
pub struct Spending {
    grab: f64,
}

impl Spending {
    /// `census` is `None` while SQL is out of reach, when the shares stay as they are.
    pub fn adjust(&mut self, hub: &Hub, census: Option<&Census>, routes: &[Appetite]) {
        let mine: Appetite = routes.iter().copied().sum();
        METRICS.required_rate.set(mine.rate);
        if let Some(census) = census {
            let budget = &hub.settings.railway;
            let others = || census.working().filter(|beat| beat.node != hub.node);
            let pollers = others().filter(|beat| !beat.report.lookups_only);
            let everyone: Vec<Appetite> =
                pollers.map(|beat| beat.report.appetite).chain([mine]).collect();
            let grab = if hub.settings.node.lookups_only {
                0.0
            } else {
                share(mine, &everyone, budget.grab.rate)
            };
            let before = std::mem::replace(&mut self.grab, grab);
            hub.grab.set_share(if hub.is_alone() { grab } else { grab.min(before) }, mine.rate);
            // A member that has lost SQL writes no heartbeat, and still serves look-ups.
            let members = hub.view.coordination.get().roll.members.len();
            hub.query.set_rate(budget.query.rate / members.max(others().count() + 1) as f64);
            for beat in &census.heartbeats {
                hub.grab.pause(beat.report.grab_paused_until);
                hub.query.pause(beat.report.query_paused_until);
            }
        }
        hub.view.ration.set(Ration::solve(routes, hub.grab.rate()));
    }
}

/// Tells the other nodes of each refusal at once; the heartbeat repeats it in case that is lost.
pub async fn announce_pauses(hub: Arc<Hub>, refused: Arc<Notify>) {
    loop {
        refused.notified().await;
        hub.bus.announce(
            None,
            &News::Paused { grab: hub.grab.paused_until(), query: hub.query.paused_until() },
        );
        hub.wake.region.notify_one();
    }
}

pub async fn hear_news(hub: Arc<Hub>) {
    let hear = |news: News| match news {
        News::Changed(route, observation) => hub.seats.keep(route, observation),
        News::Unchanged(seen) => hub.seats.renew(&seen),
        News::Paused { grab, query } => {
            hub.grab.pause(grab);
            hub.query.pause(query);
        }
    };
    hub.bus.news().map(hear).collect::<()>().await;
}

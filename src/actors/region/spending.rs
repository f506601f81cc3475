//! This node's shares of the two pools, and the pauses that all nodes keep together.

use std::sync::Arc;

use futures_util::StreamExt;
use tokio::sync::Notify;

use crate::{
    actors::hub::{Census, Hub},
    adapters::{bus::News, clock, metrics::METRICS},
    domain::{
        budget::{Appetite, ByRank, Rations, share, unranked},
        calendar::Time,
        heartbeat::Report,
    },
};

/// The shares worked out in the last round. A share falls at once but rises a round late, by
/// when the other nodes have lowered theirs.
#[derive(Default)]
pub struct Spending {
    grab: f64,
    /// How many good polls the other nodes had made by the last round.
    others_good_polls: u64,
    /// The operator's last lifting of the pools' pauses that this node has obeyed.
    pub pause_lifted_at: Option<Time>,
}

impl Spending {
    /// `census` is `None` while heartbeats cannot be read or written, when the shares stay as they
    /// are. Returns what the routes of each rank would like.
    pub fn adjust(
        &mut self,
        hub: &Hub,
        census: Option<&Census>,
        routes: &ByRank<Vec<Appetite>>,
    ) -> ByRank<Appetite> {
        let mine = routes.each_ref().map(|rank| rank.iter().copied().sum::<Appetite>());
        let needed = mine.into_iter().sum::<Appetite>().rate;
        METRICS.required_rate.set(needed);
        let lifted_at = hub.view.frequency.get().value.pause_lifted_at;
        if std::mem::replace(&mut self.pause_lifted_at, lifted_at) < lifted_at {
            hub.grab.lift_pause();
            hub.query.lift_pause();
        }
        if let Some(census) = census {
            let grab = grab_share(hub, census, mine);
            let before = std::mem::replace(&mut self.grab, grab);
            hub.grab.set_share(if hub.is_alone() { grab } else { grab.min(before) }, needed);
            // A member that has lost SQL writes no heartbeat, and still serves look-ups.
            let members = hub.view.coordination.get().roll.members.len();
            let others = census.working().filter(|beat| beat.node != hub.node).count();
            hub.query.set_rate(hub.settings.railway.query.rate / members.max(others + 1) as f64);
            self.follow_good_polls(hub, census);
            for beat in &census.heartbeats {
                let [grab, query] = beat.pauses(lifted_at, clock::now());
                grab.inspect(|until| hub.grab.pause(*until));
                query.inspect(|until| hub.query.pause(*until));
            }
        }
        hub.view.rations.set(Rations::solve(routes, hub.grab.rate()));
        mine
    }

    /// A node whose own routes all fail learns from the others whether the railway answers.
    fn follow_good_polls(&mut self, hub: &Hub, census: &Census) {
        let others = census.heartbeats.iter().filter(|beat| beat.node != hub.node);
        let totals = others.map(|beat| beat.report.totals);
        let good = totals.map(|totals| totals.polls.saturating_sub(totals.failed_polls)).sum();
        if std::mem::replace(&mut self.others_good_polls, good) < good {
            hub.grab.accepted_elsewhere();
        }
    }
}

fn grab_share(hub: &Hub, census: &Census, mine: ByRank<Appetite>) -> f64 {
    if hub.settings.node.lookups_only {
        return 0.0;
    }
    let others = census.working().filter(|beat| beat.node != hub.node && !beat.report.lookups_only);
    let others: Vec<&Report> = others.map(|beat| &beat.report).collect();
    // The shares add up only if every node works them out alike.
    let ranked: Option<Vec<_>> = others.iter().map(|report| report.appetite_by_rank).collect();
    let (mine, mut everyone) = match ranked {
        Some(others) => (mine, others),
        None => {
            let others = others.iter().map(|report| unranked(report.appetite));
            (unranked(mine.into_iter().sum()), others.collect())
        }
    };
    everyone.push(mine);
    share(&mine, &everyone, hub.settings.railway.grab.rate)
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

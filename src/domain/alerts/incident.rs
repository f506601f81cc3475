//! What an operator is alerted to: once when it starts, and once when it is over.

use std::{collections::BTreeMap, time::Duration};

use itertools::Itertools;

use crate::domain::{
    calendar::Time,
    cluster::{
        heartbeat::{Heartbeat, UnwantedTicket},
        status::ClusterStatus,
    },
    protocol::Now,
    storage::{Writability, high_water::Loss},
};

/// An incident is over when it has not been seen for this long, so that a flicker is one incident.
const QUIET: Duration = Duration::from_secs(5);

/// Loading a book or taking it over needs less than this.
const IDLE_TOO_LONG: Duration = Duration::from_secs(20);

/// A reconnection, and an election, need less than these.
const DOWN_TOO_LONG_MS: i64 = 5000;
const LEADERLESS_TOO_LONG_MS: i64 = 10_000;

/// A sentence for each incident, under a key that stays the same while it lasts.
pub type Incidents = BTreeMap<String, String>;

/// What one node can tell, which includes its own trouble with the database.
pub fn seen_by(
    node: &str,
    cluster: &ClusterStatus,
    lost: Option<Loss>,
    writes: &Writability,
    now: Now,
) -> Incidents {
    let mut open = reported(&cluster.heartbeats, lost, cluster.at);
    open.extend(coordination(cluster));
    if !cluster.is_fresh(now) {
        open.insert("database".into(), format!("node {node} cannot reach the database"));
    } else if let Some(why) = &writes.failure {
        // Every heartbeat is old then, which says nothing about its node.
        open.retain(|key, _| !key.starts_with("node_lost:"));
        let text = format!("node {node} cannot write to the database: {why}");
        open.insert("database_unwritable".into(), text);
    } else if let Some((idle, since)) = cluster.idle_shards
        && now.wall.since(since) > IDLE_TOO_LONG
    {
        open.insert("idle_shards".into(), format!("shards whose orders nobody matches: {idle}"));
    }
    open
}

/// Trouble with etcd, NATS and Redis.
fn coordination(cluster: &ClusterStatus) -> Incidents {
    let mut open = Incidents::new();
    for (service, name, consequence) in [
        ("etcd", "etcd", "shards are not rebalanced"),
        ("nats", "NATS", "standbys cannot cover a lost node, and orders reach their shards later"),
        ("redis", "Redis", "books load from the database, which is slower"),
    ] {
        let is_cut_off = |beat: &&Heartbeat| {
            // NATS has two connections: `nats`, and `nats_beacons`.
            let mut down = beat.report.down_ms.iter();
            down.any(|(name, ms)| name.starts_with(service) && *ms >= DOWN_TOO_LONG_MS)
        };
        let nodes = cluster.working().filter(is_cut_off).map(|beat| &beat.node).join(", ");
        if !nodes.is_empty() {
            let text = format!("{name} is out of reach from {nodes}; {consequence}");
            open.insert(format!("service_down:{service}"), text);
        }
    }
    let leaderless_ms = cluster.working().map(|beat| beat.report.leaderless_ms).min();
    if leaderless_ms >= Some(LEADERLESS_TOO_LONG_MS) {
        open.insert("no_leader".into(), "the cluster has no leader".into());
    }
    open
}

fn reported(heartbeats: &[Heartbeat], lost: Option<Loss>, now: Time) -> Incidents {
    let mut open = Incidents::new();
    if let Some(loss) = lost {
        open.insert(
            "database_went_back".into(),
            format!("{loss}; booking is paused until it has been reconciled"),
        );
    }
    let (mut stale, mut unsettled) = (0, 0);
    for beat @ Heartbeat { node, report, .. } in heartbeats {
        if !beat.is_fresh(now) {
            if beat.is_lost(now) {
                open.insert(format!("node_lost:{node}"), format!("node {node} is lost"));
            }
            continue;
        }
        stale += report.load.stale_routes;
        unsettled += report.unsettled_holds;
        if report.no_high_water_mark {
            open.insert(
                format!("no_high_water_mark:{node}"),
                format!(
                    "node {node} cannot keep its high-water mark; it buys on, and might not \
                     notice the database going back"
                ),
            );
        }
        for UnwantedTicket { hold, order, supplier } in &report.unwanted_tickets {
            open.insert(
                format!("unwanted_ticket:{hold}"),
                format!(
                    "supplier {supplier} ticketed hold {hold}, which order {order} does not need"
                ),
            );
        }
        for order in &report.missing_parts {
            open.insert(
                format!("missing_part:{order}"),
                format!(
                    "order {order} lost a part after another was issued; it keeps its tickets, \
                     and watches for the missing part"
                ),
            );
        }
        if report.unexplained > 0 {
            let count = report.unexplained;
            let text =
                format!("reconciling has left {count} unexplained; see `seatwatch reconcile show`");
            open.insert("unexplained".into(), text);
        }
        for name in &report.failed_listings {
            let text = format!("supplier {name} could not be reconciled");
            open.insert(format!("reconcile_failed:{name}"), text);
        }
        for name in &report.open_circuits {
            open.insert(
                format!("circuit_open:{name}"),
                format!("supplier {name} does not answer; its circuit is open"),
            );
        }
        for name in &report.busy_suppliers {
            open.insert(
                format!("supplier_busy:{name}"),
                format!("supplier {name} keeps answering busy"),
            );
        }
        for proxy in &report.dead_proxies {
            open.insert(
                format!("proxy_down:{proxy}"),
                format!("proxy {proxy} does not answer, and is out of use"),
            );
        }
        for (kind, cause) in &report.unreadable {
            open.insert(format!("unreadable:{kind}"), format!("node {node} cannot read {cause}"));
        }
        for name in &report.refused_accounts {
            open.insert(
                format!("account_refused:{name}"),
                format!("supplier {name} refuses the account"),
            );
        }
    }
    if stale > 0 {
        let mut text = format!("stale routes, with no good poll for three periods: {stale}");
        let pause = heartbeats.iter().map(|beat| beat.report.grab_paused_until).max();
        if let Some(until) = pause.filter(|until| *until > now) {
            text += &format!("; the railway has refused, and polling rests until {until}");
        }
        open.insert("stale_routes".into(), text);
    }
    if unsettled > 0 {
        open.insert(
            "unsettled_holds".into(),
            format!("unsettled holds, unanswered for two minutes: {unsettled}"),
        );
    }
    open
}

/// The incidents seen lately.
#[derive(Default)]
pub struct Recent(BTreeMap<String, (String, Time)>);

impl Recent {
    pub fn see(&mut self, incidents: Incidents, now: Time) -> Incidents {
        self.0.extend(incidents.into_iter().map(|(key, text)| (key, (text, now))));
        self.0.retain(|_, (_, at)| (*at..*at + QUIET).contains(&now));
        self.0.iter().map(|(key, (text, _))| (key.clone(), text.clone())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{
        alerts::messages::{Listener, Sent, Style},
        cluster::heartbeat::Report,
    };

    #[test]
    fn a_service_is_down_for_any_node_and_a_leader_is_missing_only_for_all() {
        let keys = |nodes: [(i64, i64); 2]| {
            let beat = |(node, (down, leaderless_ms)): (&str, (i64, i64))| {
                let down_ms = [("nats".into(), down)].into();
                let report = Report { down_ms, leaderless_ms, ..Report::default() };
                Heartbeat::new(node.into(), Time(0), false, report)
            };
            let heartbeats = ["a", "b"].into_iter().zip(nodes).map(beat).collect();
            coordination(&ClusterStatus { heartbeats, ..ClusterStatus::default() }).keys().join(" ")
        };
        assert_eq!(keys([(4999, 9999), (0, 60_000)]), "");
        assert_eq!(keys([(5000, 10_000), (0, 10_000)]), "no_leader service_down:nats");
    }

    #[test]
    fn a_flickering_fault_is_told_once_and_so_is_its_end() {
        let (mut recent, mut listener, mut said) =
            (Recent::default(), Listener::default(), Vec::new());
        for second in 0..30 {
            let now = Time(second * 1000);
            let unsettled_holds = if second < 10 && second % 3 == 0 { 2 } else { 0 };
            let report = Report { unsettled_holds, ..Report::default() };
            let beat = Heartbeat::new("a".into(), now, false, report);
            let open = recent.see(reported(&[beat], None, now), now);
            if let Some(message) = listener.next_message(&open, Style::Incidents, 999) {
                said.push(format!("{second} {}", message.text));
                listener.record(message, Sent::Delivered, Duration::ZERO);
            }
        }
        let text = "unsettled holds, unanswered for two minutes: 2";
        assert_eq!(said, [format!("0 ALERT: {text}"), format!("14 RECOVERED: {text}")]);
    }
}

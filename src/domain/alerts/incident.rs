//! What an operator is alerted to: once when it starts, and once when it is over.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use itertools::Itertools;

use crate::domain::{
    calendar::Time,
    cluster::{
        heartbeat::{Heartbeat, UnwantedTicket},
        status::ClusterStatus,
    },
    message::{Arg, Language, Message, msg},
    protocol::Now,
    railway::suspension::SuspendedTrain,
    storage::{Versioned, Writability, high_water::Loss},
};

/// An incident is over when it has not been seen for this long, so that a flicker is one incident.
const QUIET: Duration = Duration::from_secs(5);

/// Loading a book or taking it over needs less than this.
const IDLE_TOO_LONG: Duration = Duration::from_secs(20);

/// A reconnection, and an election, need less than these.
const DOWN_TOO_LONG_MS: i64 = 5000;
const LEADERLESS_TOO_LONG_MS: i64 = 10_000;

/// A message for each incident, under a key that stays the same while it lasts.
pub type Incidents = BTreeMap<String, Message>;
/// The same in one language, as channels are told it.
pub type Texts = BTreeMap<String, String>;

pub fn in_language(incidents: &Incidents, language: Language) -> Texts {
    incidents.iter().map(|(key, message)| (key.clone(), message.text(language))).collect()
}

/// What one node knows of the whole.
#[derive(Default)]
pub struct Situation {
    pub cluster: Arc<ClusterStatus>,
    pub lost: Option<Loss>,
    pub writes: Writability,
    /// Those that orders have been told of, and that no operator has dismissed.
    pub suspended_trains: Arc<Versioned<Vec<SuspendedTrain>>>,
}

impl Situation {
    /// They include the trouble of `node` itself with the database.
    pub fn incidents(&self, node: &str, now: Now) -> Incidents {
        let Self { cluster, lost, writes, .. } = self;
        let mut open = reported(&cluster.heartbeats, *lost, cluster.at);
        open.extend(coordination(cluster));
        for SuspendedTrain { train, date } in self.coming_suspensions(now.wall) {
            let message = msg::orders_name_suspended_train(train, date);
            open.insert(format!("train_suspended:{train}:{date}"), message);
        }
        if !cluster.is_fresh(now) {
            open.insert("database".into(), msg::database_unreachable(node));
        } else if let Some(why) = &writes.failure {
            // Every heartbeat is old then, which says nothing about its node.
            open.retain(|key, _| !key.starts_with("node_lost:"));
            open.insert("database_unwritable".into(), msg::database_unwritable(node, why));
        } else if let Some((idle, since)) = cluster.idle_shards
            && now.wall.since(since) > IDLE_TOO_LONG
        {
            open.insert("idle_shards".into(), msg::idle_shards(idle));
        }
        open
    }

    pub fn coming_suspensions(&self, now: Time) -> impl Iterator<Item = SuspendedTrain> {
        self.suspended_trains.value.iter().copied().filter(move |one| one.date >= now.day())
    }
}

/// Trouble with etcd, NATS and Redis.
fn coordination(cluster: &ClusterStatus) -> Incidents {
    let mut open = Incidents::new();
    type Describe = fn(Arg) -> Message;
    let services: [(&str, Describe); 3] =
        [("etcd", msg::etcd_down), ("nats", msg::nats_down), ("redis", msg::redis_down)];
    for (service, describe) in services {
        let is_cut_off = |beat: &&Heartbeat| {
            // NATS has two connections: `nats`, and `nats_beacons`.
            let mut down = beat.report.down_ms.iter();
            down.any(|(name, ms)| name.starts_with(service) && *ms >= DOWN_TOO_LONG_MS)
        };
        let nodes = cluster.working().filter(is_cut_off).map(|beat| &beat.node).collect_vec();
        if !nodes.is_empty() {
            open.insert(format!("service_down:{service}"), describe(Arg::list(nodes)));
        }
    }
    let leaderless_ms = cluster.working().map(|beat| beat.report.leaderless_ms).min();
    if leaderless_ms >= Some(LEADERLESS_TOO_LONG_MS) {
        open.insert("no_leader".into(), msg::no_leader());
    }
    open
}

fn reported(heartbeats: &[Heartbeat], lost: Option<Loss>, now: Time) -> Incidents {
    let mut open = Incidents::new();
    if let Some(loss) = lost {
        open.insert("database_went_back".into(), msg::paused_for_loss(loss.describe()));
    }
    let (mut stale, mut unsettled) = (0, 0);
    for beat @ Heartbeat { node, report, .. } in heartbeats {
        if beat.is_fresh(now) {
            stale += report.load.stale_routes;
            unsettled += report.unsettled_holds;
            add_report(&mut open, beat);
        } else if beat.is_lost(now) {
            open.insert(format!("node_lost:{node}"), msg::node_lost(node));
        }
    }
    if stale > 0 {
        let pause = heartbeats.iter().map(|beat| beat.report.grab_paused_until).max();
        let pause = pause.filter(|until| *until > now).map(msg::resting_until);
        let message = pause.into_iter().fold(msg::stale_routes(stale), msg::and_also);
        open.insert("stale_routes".into(), message);
    }
    if unsettled > 0 {
        open.insert("unsettled_holds".into(), msg::unsettled_holds(unsettled));
    }
    open
}

fn add_report(open: &mut Incidents, Heartbeat { node, report, .. }: &Heartbeat) {
    if report.no_high_water_mark {
        open.insert(format!("no_high_water_mark:{node}"), msg::no_high_water_mark(node));
    }
    for UnwantedTicket { hold, order, supplier } in &report.unwanted_tickets {
        open.insert(
            format!("unwanted_ticket:{hold}"),
            msg::unwanted_ticket(supplier, hold, *order),
        );
    }
    for order in &report.missing_parts {
        open.insert(format!("missing_part:{order}"), msg::missing_part(*order));
    }
    if report.unexplained > 0 {
        open.insert("unexplained".into(), msg::left_unexplained(report.unexplained));
    }
    for (kind, cause) in &report.unreadable {
        open.insert(format!("unreadable:{kind}"), msg::unreadable(node, cause));
    }
    let mut add_each = |kind: &str, names: &[String], describe: fn(String) -> Message| {
        open.extend(names.iter().map(|name| (format!("{kind}:{name}"), describe(name.clone()))));
    };
    add_each("reconcile_failed", &report.failed_listings, msg::reconcile_failed);
    add_each("circuit_open", &report.open_circuits, msg::circuit_open);
    add_each("supplier_busy", &report.busy_suppliers, msg::supplier_busy);
    add_each("proxy_down", &report.dead_proxies, msg::proxy_down);
    add_each("account_refused", &report.refused_accounts, msg::account_refused);
}

/// The incidents seen lately.
#[derive(Default)]
pub struct Recent(BTreeMap<String, (String, Time)>);

impl Recent {
    pub fn see(&mut self, incidents: Texts, now: Time) -> Texts {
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
            let open = recent.see(in_language(&reported(&[beat], None, now), Language::En), now);
            if let Some(message) = listener.next_message(&open, Style::Incidents(Language::En), 999)
            {
                said.push(format!("{second} {}", message.text));
                listener.record(message, Sent::Delivered, Duration::ZERO);
            }
        }
        let text = "unsettled holds, unanswered for two minutes: 2";
        assert_eq!(said, [format!("0 ALERT: {text}"), format!("14 RECOVERED: {text}")]);
    }
}

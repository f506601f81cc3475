//! On the leader, tells each alert channel of incidents and their ends.

use std::{collections::BTreeMap, sync::Arc};

use actix::prelude::*;
use futures_util::future::join_all;

use super::{hub::Hub, supervisor::Rounds};
use crate::{
    adapters::{alerts::Channel, clock, store::Document},
    domain::{
        calendar::Time,
        incident::{Incidents, Recent, bulletin, incidents},
    },
};

/// By channel name. It is kept in SQL, so that the next leader repeats nothing.
type Told = BTreeMap<String, Incidents>;

pub struct Alerter {
    hub: Arc<Hub>,
    channels: Arc<[Channel]>,
    role: Role,
}

#[derive(Default)]
enum Role {
    #[default]
    Follower,
    Leader(Ledger),
}

struct Ledger {
    told: Told,
    recent: Recent,
    /// When each channel may next be sent to.
    quiet_until: Vec<Time>,
}

impl Alerter {
    pub fn new(hub: Arc<Hub>, channels: Vec<Channel>) -> Self {
        Self { hub, channels: channels.into(), role: Role::Follower }
    }
}

impl Rounds for Alerter {
    fn round(&mut self) -> ResponseActFuture<Self, ()> {
        let (hub, channels, role) =
            (self.hub.clone(), self.channels.clone(), std::mem::take(&mut self.role));
        let lead = async move {
            let mut ledger = match role {
                _ if !hub.is_leader() => return None,
                Role::Leader(ledger) => ledger,
                Role::Follower => Ledger::load(&hub, channels.len()).await?,
            };
            ledger.tell(&hub, &channels).await;
            Some(Role::Leader(ledger))
        };
        Box::pin(
            lead.into_actor(self).map(|role, alerter, _| alerter.role = role.unwrap_or_default()),
        )
    }
}

impl Ledger {
    async fn load(hub: &Hub, channels: usize) -> Option<Self> {
        let (_, stored) = hub.store.document(Document::Incidents).await.ok()?;
        let told: Told = serde_json::from_str(&stored).unwrap_or_default();
        let mut recent = Recent::default();
        recent.see(
            told.values().flatten().map(|(key, text)| (key.clone(), text.clone())).collect(),
            clock::now(),
        );
        Some(Self { told, recent, quiet_until: vec![Time(0); channels] })
    }

    async fn tell(&mut self, hub: &Hub, channels: &[Channel]) {
        let (now, census) = (clock::now(), hub.view.census.get());
        // Just after SQL returns, every heartbeat looks old.
        if census.is_fresh(now) && now.since(census.regained).as_secs() < 3 {
            return;
        }
        let mut seen = incidents(&census.heartbeats, census.at);
        if !census.is_fresh(now) {
            seen.insert("database".into(), format!("node {} cannot reach the database", hub.node));
        }
        let open = self.recent.see(seen, now);
        let send = async |(channel, quiet_until): (&Channel, &mut Time)| {
            let lines =
                bulletin(self.told.get(&channel.name()).unwrap_or(&Incidents::new()), &open);
            if lines.is_empty() || now < *quiet_until {
                return None;
            }
            let sent = channel.send("seatwatch", &lines.join("\n")).await;
            *quiet_until = clock::now() + channel.spacing();
            sent.inspect_err(|why| {
                tracing::warn!("alert channel {} failed: {why}", channel.name())
            })
            .ok()?;
            Some((channel.name(), open.clone()))
        };
        let sent = join_all(channels.iter().zip(&mut self.quiet_until).map(send)).await;
        if sent.iter().any(Option::is_some) {
            self.told.extend(sent.into_iter().flatten());
            let told = serde_json::json!(self.told).to_string();
            hub.store.save_document(Document::Incidents, now.0, told).await.ok();
        }
    }
}

impl Actor for Alerter {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.run_rounds(Arc::default(), ctx);
    }
}

impl Supervised for Alerter {}

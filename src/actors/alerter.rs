//! Tells each alert channel of incidents and their ends. The working node with the lowest id
//! speaks for all: unlike a leader, it is still there when etcd or SQL is not.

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

/// By channel name. It is kept in SQL, so that the next speaker repeats nothing.
type Told = BTreeMap<String, Incidents>;

pub struct Alerter {
    hub: Arc<Hub>,
    channels: Arc<[Channel]>,
    /// `None` while another node speaks.
    newsroom: Option<Newsroom>,
}

#[derive(Default)]
struct Newsroom {
    told: Told,
    recent: Recent,
    /// When each channel may next be sent to.
    quiet_until: Vec<Time>,
    /// `Census::regained` when SQL was last asked what others have told.
    read_at: Option<Time>,
}

impl Alerter {
    pub fn new(hub: Arc<Hub>, channels: Vec<Channel>) -> Self {
        Self { hub, channels: channels.into(), newsroom: None }
    }
}

impl Rounds for Alerter {
    fn round(&mut self) -> ResponseActFuture<Self, ()> {
        let (hub, channels, newsroom) =
            (self.hub.clone(), self.channels.clone(), self.newsroom.take());
        let speak = async move {
            if hub.view.census.get().working().any(|beat| beat.node < hub.node) {
                return None;
            }
            let mut newsroom = newsroom.unwrap_or_default();
            newsroom.quiet_until.resize(channels.len(), Time(0));
            newsroom.catch_up(&hub).await?;
            newsroom.tell(&hub, &channels).await;
            Some(newsroom)
        };
        Box::pin(speak.into_actor(self).map(|newsroom, alerter, _| alerter.newsroom = newsroom))
    }
}

impl Newsroom {
    async fn catch_up(&mut self, hub: &Hub) -> Option<()> {
        let regained = Some(hub.view.census.get().regained);
        if std::mem::replace(&mut self.read_at, regained) != regained {
            let (_, stored) = hub.store.document(Document::Incidents).await.ok()?;
            for (channel, told) in serde_json::from_str::<Told>(&stored).unwrap_or_default() {
                self.recent.see(told.clone(), clock::now());
                self.told.entry(channel).or_default().extend(told);
            }
        }
        Some(())
    }

    async fn tell(&mut self, hub: &Hub, channels: &[Channel]) {
        let (now, census) = (clock::now(), hub.view.census.get());
        // Just after SQL returns, every heartbeat looks old.
        if census.is_fresh(now) && now.since(census.regained).as_secs() < 3 {
            return;
        }
        let mut seen =
            incidents(&census.heartbeats, hub.view.frequency.get().value.lost, census.at);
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

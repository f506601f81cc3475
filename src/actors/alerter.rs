//! Tells each alert channel of incidents and their ends. The working node with the lowest id
//! speaks for all: unlike a leader, it is still there when etcd or SQL is not.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use actix::prelude::*;
use futures_util::future::join_all;

use super::{hub::Hub, supervisor::Rounds};
use crate::{
    adapters::{
        alerts::Channel,
        clock,
        store::{Document, Unavailable},
        unreadable,
    },
    domain::{
        alerting::{Listener, Style},
        calendar::Time,
        incident::{Incidents, Recent},
    },
};

/// Just after SQL returns, every heartbeat looks old.
const SETTLING: Duration = Duration::from_secs(3);

/// By channel name. It is kept in SQL, so that the next speaker repeats nothing.
type Told = BTreeMap<String, Incidents>;

pub struct Alerter {
    hub: Arc<Hub>,
    channels: Arc<[Channel]>,
    /// `None` while another node speaks.
    speaker: Option<Speaker>,
}

struct Speaker {
    /// For each channel, with when it may next be sent to.
    listeners: Vec<(Listener, Instant)>,
    recent: Recent,
    /// `Census::regained` when SQL was last asked what others have told.
    read_at: Option<Time>,
    /// Of the stored document.
    version: i64,
    /// The last time that the database took no writes.
    unwritable_at: Option<Instant>,
}

impl Alerter {
    pub fn new(hub: Arc<Hub>, channels: Vec<Channel>) -> Self {
        Self { hub, channels: channels.into(), speaker: None }
    }
}

impl Rounds for Alerter {
    fn round(&mut self) -> ResponseActFuture<Self, ()> {
        let (hub, channels, speaker) =
            (self.hub.clone(), self.channels.clone(), self.speaker.take());
        let speak = async move {
            if !speaks(&hub) {
                return None;
            }
            let mut speaker = speaker.unwrap_or_else(|| Speaker::new(channels.len()));
            if let Err(error) = speaker.catch_up(&hub, &channels).await {
                tracing::debug!("what the channels were told could not be read: {error}");
            }
            speaker.tell(&hub, &channels).await;
            Some(speaker)
        };
        Box::pin(speak.into_actor(self).map(|speaker, alerter, _| alerter.speaker = speaker))
    }
}

fn speaks(hub: &Hub) -> bool {
    let (now, coordination) = (clock::now(), hub.view.coordination.get());
    // While nobody can write a heartbeat, only etcd knows who is there.
    let member_before = hub.store.write_health().last_heartbeat_failed()
        && coordination.is_sound(now)
        && coordination.roll.members.iter().any(|member| *member < hub.node);
    !member_before && !hub.view.census.get().working().any(|beat| beat.node < hub.node)
}

impl Speaker {
    fn new(channels: usize) -> Self {
        Self {
            listeners: (0..channels).map(|_| (Listener::default(), Instant::now())).collect(),
            recent: Recent::default(),
            read_at: None,
            version: 0,
            unwritable_at: None,
        }
    }

    async fn catch_up(&mut self, hub: &Hub, channels: &[Channel]) -> Result<(), Unavailable> {
        let census = hub.view.census.get();
        if self.read_at == Some(census.regained) || !census.is_fresh() {
            return Ok(());
        }
        let (version, stored) = hub.store.document(Document::Incidents).await?;
        (self.read_at, self.version) = (Some(census.regained), version);
        if stored.is_empty() {
            return Ok(());
        }
        let read = serde_json::from_str::<Told>(&stored);
        let mut told =
            unreadable::or_report("incidents", "the stored incidents", read).unwrap_or_default();
        for (channel, (listener, _)) in channels.iter().zip(&mut self.listeners) {
            let told = told.remove(&channel.name()).unwrap_or_default();
            self.recent.see(told.clone(), clock::now());
            listener.told.extend(told);
        }
        Ok(())
    }

    async fn tell(&mut self, hub: &Hub, channels: &[Channel]) {
        let (now, census) = (clock::now(), hub.view.census.get());
        if hub.write_failure().is_some() {
            self.unwritable_at = Some(Instant::now());
        } else if census.is_fresh() && now.since(census.regained) < SETTLING
            || self.unwritable_at.is_some_and(|at| at.elapsed() < SETTLING)
        {
            return;
        }
        let open = self.recent.see(hub.incidents(now), now);
        let send =
            async |(channel, (listener, quiet_until)): (&Channel, &mut (Listener, Instant))| {
                if Instant::now() < *quiet_until {
                    return false;
                }
                let wait = channel.tell(listener, &open, Style::Incidents, "seatwatch").await;
                wait.map(|wait| *quiet_until = Instant::now() + wait).is_some()
            };
        if join_all(channels.iter().zip(&mut self.listeners).map(send)).await.contains(&true) {
            self.save(hub, channels, now).await;
        }
    }

    async fn save(&mut self, hub: &Hub, channels: &[Channel], now: Time) {
        let told = self.listeners.iter().map(|(listener, _)| listener.told.clone());
        let told: Told = channels.iter().map(Channel::name).zip(told).collect();
        self.version = now.0.max(self.version + 1);
        let document = serde_json::json!(told).to_string();
        if let Err(error) =
            hub.store.save_document(Document::Incidents, self.version, document).await
        {
            tracing::debug!("what the channels were told could not be stored: {error}");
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

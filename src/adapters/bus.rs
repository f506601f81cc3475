//! Messages between shards and nodes: in-process, and over NATS in a cluster.
//!
//! Any message may be lost, and none is ever waited for. SQL makes up for what is missed.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use anyhow::Context;
use async_nats::{Client, ConnectOptions, Message};
use foldhash::HashMap;
use futures_util::{Stream, StreamExt, stream};
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};
use tokio::{
    sync::{mpsc, oneshot},
    task::{AbortHandle, JoinSet},
};
use tokio_stream::wrappers::ReceiverStream;

use super::{
    cache::SeatCache,
    clock,
    latest::Latest,
    metrics::METRICS,
    railway::Pools,
    unreadable, versions, web,
    wire::{self, Wire},
};
use crate::{
    config::Cluster,
    domain::{
        book::explain::{Findings, Question},
        calendar::Time,
        cluster::{budget_shares::PoolChange, heartbeat::Heartbeat, status::ClusterStatus},
        order::want::Changes,
        polling::{
            following::Audience,
            observation::{Observation, Seen},
        },
        railway::route::{Route, ShardId},
    },
};

/// Messages that may wait for one shard, and for the link to NATS. More are dropped.
const MAILBOX: usize = 256;
const OUTBOX: usize = 8192;
/// Messages that follow another this closely go out together.
const GATHER: Duration = Duration::from_millis(50);
const TO_ALL: &str = "seats.all";
const ANSWER_WITHIN: Duration = Duration::from_secs(1);
const REVIEW_FOLLOWED_EVERY: Duration = Duration::from_secs(1);

/// What a shard receives.
pub enum Mail {
    Changes(Changes),
    Question(Box<Question>, oneshot::Sender<Findings>),
    #[cfg(test)]
    Panic,
}

/// What a node announces to the others.
#[derive(Serialize, Deserialize)]
pub enum News {
    Changed(Route, Observation),
    Unchanged(Vec<Seen>),
    Paused { grab: Time, query: Time },
}

impl Wire for News {
    type Later = <Observation as Wire>::Later;

    fn later(&self) -> Self::Later {
        if let Self::Changed(_, seen) = self { seen.later() } else { Self::Later::default() }
    }

    fn set_later(&mut self, later: Self::Later) {
        if let Self::Changed(_, seen) = self {
            seen.set_later(later);
        }
    }
}

#[derive(Default)]
pub struct Bus {
    local: RwLock<HashMap<ShardId, mpsc::Sender<Mail>>>,
    nats: Option<Arc<Nats>>,
}

struct Nats {
    client: Client,
    name: String,
    outbox: mpsc::Sender<(String, Vec<u8>)>,
}

impl Bus {
    /// Succeeds with no server, and connects when there is one.
    pub async fn connect(settings: &Cluster) -> anyhow::Result<Self> {
        let client =
            connect(settings, ConnectOptions::new().retry_on_initial_connect().no_echo()).await?;
        let (outbox, mut queued) = mpsc::channel::<(String, Vec<u8>)>(OUTBOX);
        let sender = client.clone();
        // `publish` blocks while the link is down, so it gets a task of its own.
        tokio::spawn(async move {
            while let Some((subject, payload)) = queued.recv().await {
                if let Err(error) = sender.publish(subject, payload.into()).await {
                    tracing::debug!("NATS dropped a message: {error}");
                }
                if queued.is_empty() {
                    clock::next_multiple(GATHER).await;
                }
            }
        });
        let nats = Nats { client, name: settings.name.clone(), outbox };
        Ok(Self { local: RwLock::default(), nats: Some(Arc::new(nats)) })
    }

    pub async fn check(settings: &Cluster) -> anyhow::Result<()> {
        versions::NATS.check(&connect(settings, ConnectOptions::new()).await?.server_info().version)
    }

    /// Updates the gauges.
    pub fn report(&self) {
        let waiting = |sender: &mpsc::Sender<Mail>| (MAILBOX - sender.capacity()) as i64;
        let depth =
            self.local.read().values().filter(|sender| !sender.is_closed()).map(waiting).sum();
        METRICS.mailbox_depth.with_label_values(&["shard"]).set(depth);
        if let Some(nats) = &self.nats {
            METRICS.service("nats", &if nats.is_up() { Ok(()) } else { Err("not connected") });
        }
    }

    pub fn send_all_changes(&self, news: Vec<(ShardId, Changes)>) {
        news.into_iter().for_each(|(shard, changes)| self.send_changes(shard, changes));
    }

    pub fn send_changes(&self, shard: ShardId, changes: Changes) {
        match (self.mailbox(shard), &self.nats) {
            (Some(mailbox), _) => drop(mailbox.try_send(Mail::Changes(changes))),
            (None, Some(nats)) => nats.send(&format!("orders.{shard}"), wire::encode(&changes)),
            (None, None) => {}
        }
    }

    #[cfg(test)]
    pub fn plant_panic(&self, shard: ShardId) {
        self.mailbox(shard).unwrap().try_send(Mail::Panic).unwrap();
    }

    /// Nodes of earlier releases listen to every subject under `seats`.
    pub fn announce_seats(&self, shard: ShardId, audience: Audience, news: &News) {
        let Some(nats) = &self.nats else { return };
        METRICS.seat_updates_sent.inc();
        match audience {
            Audience::Followers => nats.send(&format!("seats.{shard}"), wire::encode(news)),
            Audience::Everyone => nats.send(TO_ALL, wire::encode(news)),
        }
    }

    pub fn announce_pauses(&self, Pools { grab, query, .. }: &Pools) {
        if let Some(nats) = &self.nats {
            let news = News::Paused { grab: grab.paused_until(), query: query.paused_until() };
            nats.send("pauses", wire::encode(&news));
        }
    }

    pub async fn ask(&self, shard: ShardId, question: Question) -> Option<Findings> {
        let answer = async {
            if let Some(mailbox) = self.mailbox(shard) {
                let (reply, answer) = oneshot::channel();
                mailbox.try_send(Mail::Question(Box::new(question), reply)).ok()?;
                return answer.await.ok();
            }
            let nats = self.nats.as_ref().filter(|nats| nats.is_up())?;
            let subject = format!("{}.explain.{shard}", nats.name);
            let answer = nats.client.request(subject, wire::encode(&question).into()).await.ok()?;
            unreadable::or_report(
                "message",
                "a shard's answer",
                serde_json::from_slice(&answer.payload),
            )
        };
        tokio::time::timeout(ANSWER_WITHIN, answer).await.ok()?
    }

    /// One shard's mail, until the stream is dropped.
    pub fn mail(&self, shard: ShardId) -> impl Stream<Item = Mail> + use<> {
        let (sender, local) = mpsc::channel(MAILBOX);
        self.local.write().insert(shard, sender);
        let changes =
            self.subscribe(format!("orders.{shard}")).filter_map(|(_, message)| async move {
                wire::decode(&message.payload).map(Mail::Changes)
            });
        let questions =
            self.subscribe(format!("explain.{shard}")).filter_map(|(nats, message)| async move {
                let (question, inbox) =
                    (wire::decode::<Question>(&message.payload)?, message.reply?);
                let (reply, answer) = oneshot::channel::<Findings>();
                tokio::spawn(async move {
                    let payload = serde_json::to_vec(&answer.await.ok()?).ok()?;
                    nats.outbox.try_send((inbox.to_string(), payload)).ok()
                });
                Some(Mail::Question(question.into(), reply))
            });
        stream::select(ReceiverStream::new(local), stream::select(changes, questions))
    }

    /// Passes what other nodes announce to this node's cache and pools. Alone, it ends at once.
    pub async fn follow_news(
        self: Arc<Self>,
        seats: Arc<SeatCache>,
        pools: Pools,
        cluster: Latest<ClusterStatus>,
    ) {
        if self.nats.is_none() {
            return;
        }
        let listen = |subject: String| {
            let (seats, pools) = (seats.clone(), pools.clone());
            let hear = move |(_, message): (_, Message)| hear(&message, &seats, &pools);
            self.subscribe(subject).map(hear).collect::<()>()
        };
        let mut listeners: JoinSet<()> =
            [TO_ALL, "pauses"].map(String::from).map(listen).into_iter().collect();
        let mut by_shard: BTreeMap<ShardId, AbortHandle> = BTreeMap::new();
        loop {
            // Nothing could be fetched later without Redis, and format 1 announces nothing to all.
            let has_older_nodes = cluster.get().working().any(Heartbeat::is_outdated);
            let followed = seats.followed(seats.is_redis_failing() || has_older_nodes);
            let dropped =
                by_shard.extract_if(.., |shard, _| followed.binary_search(shard).is_err());
            dropped.for_each(|(_, listener)| listener.abort());
            for shard in followed {
                by_shard
                    .entry(shard)
                    .or_insert_with(|| listeners.spawn(listen(format!("seats.{shard}"))));
            }
            while let Some(ended) = listeners.try_join_next() {
                if let Some(panic) = ended.err().and_then(|why| why.try_into_panic().ok()) {
                    std::panic::resume_unwind(panic);
                }
            }
            tokio::select! {
                () = seats.follows_more() => {}
                () = tokio::time::sleep(REVIEW_FOLLOWED_EVERY) => {}
            }
        }
    }

    fn mailbox(&self, shard: ShardId) -> Option<mpsc::Sender<Mail>> {
        self.local.read().get(&shard).filter(|sender| !sender.is_closed()).cloned()
    }

    fn subscribe(&self, subject: String) -> impl Stream<Item = (Arc<Nats>, Message)> + use<> {
        let subscribe = move |nats: Arc<Nats>| {
            let subject = format!("{}.{subject}", nats.name);
            async move {
                let messages = nats.client.subscribe(subject).await.ok()?;
                Some(messages.map(move |message| (nats.clone(), message)))
            }
        };
        stream::iter(self.nats.clone()).filter_map(subscribe).flatten()
    }
}

fn hear(message: &Message, seats: &SeatCache, pools: &Pools) {
    match wire::decode(&message.payload) {
        Some(News::Changed(route, observation)) => {
            METRICS.seat_updates_heard.inc();
            seats.keep(route, observation);
        }
        Some(News::Unchanged(seen)) => {
            METRICS.seat_updates_heard.inc();
            seats.renew(&seen);
        }
        Some(News::Paused { grab, query }) => {
            pools.change(PoolChange::PauseGrab(grab));
            pools.change(PoolChange::PauseQuery(query));
        }
        // `decode` has reported it.
        None => {}
    }
}

impl Nats {
    fn is_up(&self) -> bool {
        self.client.connection_state() == async_nats::connection::State::Connected
    }

    fn send(&self, subject: &str, payload: Vec<u8>) {
        if self.is_up() {
            self.outbox.try_send((format!("{}.{subject}", self.name), payload)).ok();
        }
    }
}

pub(super) async fn connect(settings: &Cluster, options: ConnectOptions) -> anyhow::Result<Client> {
    let url = settings.nats.first().context("cluster.nats is not set")?;
    let mut options = options
        .require_tls(settings.nats_tls.is_set() || url.scheme() == "tls")
        .ping_interval(Duration::from_secs(2))
        .subscription_capacity(OUTBOX)
        .reconnect_delay_callback(|attempt| Duration::from_millis(100 * attempt.min(10) as u64));
    let plain =
        |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    options = match (url.username(), url.password()) {
        ("", _) => options,
        (token, None) => options.token(plain(token)),
        (user, Some(password)) => options.user_and_password(plain(user), plain(password)),
    };
    if let Some(ca) = &settings.nats_tls.ca {
        options = options.add_root_certificates(ca.clone());
    }
    if let Some((cert, key)) = settings.nats_tls.identity() {
        options = options.add_client_certificate(cert.clone(), key.clone());
    }
    // The client logs its servers' addresses.
    let servers: Vec<String> =
        settings.nats.iter().map(|url| web::without_login(url).into()).collect();
    Ok(options.connect(servers).await?)
}

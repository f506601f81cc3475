//! Beacons over NATS. They have a connection of their own, so that no backlog of orders or seats
//! delays one.

use async_nats::{Client, ConnectOptions, connection::State};
use futures_util::{Stream, StreamExt, stream};

use super::{bus, wire};
use crate::{config::Cluster, domain::cluster::beacons::Beacon};

#[derive(Clone)]
pub struct Beacons {
    client: Client,
    subject: String,
}

impl Beacons {
    /// Succeeds with no server, and connects when there is one. This thread drives the connection.
    pub async fn connect(settings: &Cluster) -> anyhow::Result<Self> {
        let client =
            bus::connect(settings, ConnectOptions::new().retry_on_initial_connect()).await?;
        Ok(Self { client, subject: format!("{}.beacons", settings.name) })
    }

    /// One that waited for the connection would speak for a node that may be dead by then.
    pub async fn send(self, beacon: Beacon) {
        if self.client.connection_state() == State::Connected
            && let Err(why) = self.client.publish(self.subject, wire::encode(&beacon).into()).await
        {
            tracing::debug!("NATS dropped a beacon: {why}");
        }
    }

    /// Every node's, this one's too.
    pub fn heard(self) -> impl Stream<Item = Beacon> {
        let subscribed = async move {
            let messages = self.client.subscribe(self.subject).await;
            stream::iter(messages.inspect_err(|why| tracing::error!("no beacon is heard: {why}")))
        };
        let messages = stream::once(subscribed).flatten().flatten();
        messages.filter_map(|message| std::future::ready(wire::decode(&message.payload)))
    }
}

//! Runs the notifier core.

use std::sync::Arc;

use super::driver::Performer;
use crate::{
    adapters::{
        clock, latest::Latest, log::log, store::Store, tasks::Tasks, webhooks::WebhookClient,
    },
    domain::{
        order::Distributor,
        railway::route::ShardId,
        storage::Versioned,
        webhooks::notifier::{Effect, Input, Notifier, View},
    },
};

pub struct NotifierActor {
    pub store: Arc<Store>,
    pub client: WebhookClient,
    pub homes: Latest<Vec<ShardId>>,
    pub distributors: Latest<Versioned<Vec<Arc<Distributor>>>>,
}

impl Performer for NotifierActor {
    type Core = Notifier;
    const NAME: &'static str = "notifier";

    fn start(&mut self, _: &mut Tasks<Notifier>) -> Notifier {
        Notifier::new(clock::now())
    }

    fn view(&self) -> View {
        View { homes: self.homes.get(), distributors: self.distributors.get() }
    }

    fn perform(&mut self, effect: Effect, tasks: &mut Tasks<Notifier>) {
        let now = clock::now();
        match effect {
            Effect::Hasten { homes, by } => tasks.call_with(&self.store, async move |store| {
                Input::Hastened(store.hasten_webhooks(&homes, by, now).await)
            }),
            Effect::ReadOwed(homes) => tasks.call_with(&self.store, async move |store| {
                Input::OwedRead(store.owed(&homes, now).await)
            }),
            Effect::ReadDue(id, homes) => tasks.call_with(&self.store, async move |store| {
                Input::DueRead(id, store.due_webhooks(id, &homes, now).await)
            }),
            Effect::Post(to, hook) => tasks.call_with(&self.client, async move |client| {
                Input::Posted(to.id, hook.order, client.post(&to, &hook).await)
            }),
            Effect::Record(id, deliveries) => tasks.call_with(&self.store, async move |store| {
                Input::Recorded(id, store.record_deliveries(id, &deliveries, now).await)
            }),
            Effect::Log(line) => log(line),
        }
    }
}

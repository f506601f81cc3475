//! Runs the alerter core.

use std::sync::Arc;

use super::driver::Performer;
use crate::{
    adapters::{alerts::Channel, latest::Latest, log::log, store::Store, tasks::Tasks},
    domain::{
        alerts::alerter::{Alerter, Effect, Input, View},
        cluster::{registry::MembershipStatus, status::ClusterStatus},
        polling::frequency::Frequency,
        storage::Versioned,
    },
};

pub struct AlerterActor {
    pub node: String,
    pub store: Arc<Store>,
    pub channels: Vec<Channel>,
    pub cluster: Latest<ClusterStatus>,
    pub membership: Latest<MembershipStatus>,
    pub frequency: Latest<Versioned<Frequency>>,
}

impl Performer for AlerterActor {
    type Core = Alerter;
    const NAME: &'static str = "alerter";

    fn start(&mut self, _: &mut Tasks<Alerter>) -> Alerter {
        Alerter::new(self.node.clone(), self.channels.iter().map(Channel::limits).collect())
    }

    fn view(&self) -> View {
        View {
            cluster: self.cluster.get(),
            membership: self.membership.get(),
            lost: self.frequency.get().value.lost,
            writes: self.store.write_health().writability(),
        }
    }

    fn perform(&mut self, effect: Effect, tasks: &mut Tasks<Alerter>) {
        match effect {
            Effect::ReadTold => {
                tasks.call_with(&self.store, async |store| Input::ToldRead(store.told().await));
            }
            Effect::Send(place, text) => tasks
                .call_with(&self.channels[place], async move |channel| {
                    Input::Sent(place, channel.deliver("seatwatch", &text).await)
                }),
            Effect::SaveTold(told) => tasks.call_with(&self.store, async move |store| {
                Input::ToldSaved(store.save_told(&told).await)
            }),
            Effect::Log(line) => log(line),
        }
    }
}

//! Runs the alerter core.

use std::sync::Arc;

use super::driver::Performer;
use crate::{
    adapters::{
        alerts::Channel, documents::Documents, latest::Latest, log::log, store::Store, tasks::Tasks,
    },
    domain::{
        alerts::alerter::{Alerter, Effect, Input, View},
        cluster::registry::MembershipStatus,
        message::Language,
    },
};

pub struct AlerterActor {
    pub node: String,
    pub store: Arc<Store>,
    pub channels: Vec<Channel>,
    pub language: Language,
    pub documents: Arc<Documents>,
    pub membership: Latest<MembershipStatus>,
}

impl Performer for AlerterActor {
    type Core = Alerter;
    const NAME: &'static str = "alerter";

    fn start(&mut self, _: &mut Tasks<Alerter>) -> Alerter {
        Alerter::new(
            self.node.clone(),
            self.language,
            self.channels.iter().map(Channel::limits).collect(),
        )
    }

    fn view(&self) -> View {
        View { situation: self.documents.situation(), membership: self.membership.get() }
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

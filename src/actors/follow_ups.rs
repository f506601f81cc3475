//! Runs the follow-ups core.

use std::sync::Arc;

use futures_util::FutureExt;

use super::{
    driver::Performer,
    loss_guard::{Caller, clear},
    recorder::Recorders,
    supervisor::Address,
};
use crate::{
    adapters::{
        documents::Documents,
        latest::{Latest, Publisher},
        log::log,
        store::Store,
        supplier::Supplier,
        tasks::Tasks,
    },
    domain::{
        booking::{
            follow_ups::{Effect, FollowUps, Input, Status, View},
            suppliers::Suppliers,
        },
        order::Abilities,
        railway::route::ShardId,
        storage::loss_guard,
    },
};

pub struct FollowUpsActor {
    pub abilities: Vec<Abilities>,
    pub store: Arc<Store>,
    pub clients: Arc<[Supplier]>,
    pub recorders: Recorders,
    pub guard: Address<loss_guard::Input<Caller>>,
    pub homes: Latest<Vec<ShardId>>,
    pub suppliers: Latest<Suppliers>,
    pub documents: Arc<Documents>,
    pub status: Publisher<Status>,
}

impl Performer for FollowUpsActor {
    type Core = FollowUps;
    const NAME: &'static str = "follow_ups";

    fn start(&mut self, _: &mut Tasks<FollowUps>) -> FollowUps {
        self.status.set(Status::default());
        FollowUps::new(&self.abilities)
    }

    fn view(&self) -> View {
        View {
            homes: self.homes.get(),
            suppliers: self.suppliers.get(),
            frequency: self.documents.frequency().get(),
            accounts: self.documents.accounts().get(),
        }
    }

    fn perform(&mut self, effect: Effect, tasks: &mut Tasks<FollowUps>) {
        match effect {
            Effect::Take(queue, take) => tasks.call_with(&self.store, async move |store| {
                Input::Taken(queue, store.take_follow_ups(&take).await)
            }),
            Effect::Clear(queue, id) => {
                let clearance = clear(&self.guard, id.clone());
                tasks.call(clearance.map(move |got| Input::Cleared(queue, id, got)));
            }
            Effect::Call(queue, call) => tasks.call_with(&self.clients, async move |clients| {
                let result = clients[call.supplier].follow_up(&call).await;
                Input::Answered(queue, call.id, result.into())
            }),
            Effect::Record(queue, id, lane, change) => {
                let outcome = self.recorders.record(lane, *change);
                tasks.call(outcome.map(move |outcome| Input::Recorded(queue, id, outcome.into())));
            }
            Effect::Publish(status) => self.status.set(status),
            Effect::Log(line) => log(line),
        }
    }
}

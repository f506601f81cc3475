//! Runs the coordinator core.

use std::sync::Arc;

use super::{driver::Performer, supervisor::Address};
use crate::{
    adapters::{
        cache::Copies,
        etcd::EtcdLink,
        latest::{Latest, Publisher},
        log::log,
        store::Store,
        tasks::Tasks,
    },
    domain::cluster::{
        coordinator::{Coordinator, Effect, Input, View},
        placement::Assignment,
        region,
        registry::MembershipStatus,
        status::ClusterStatus,
    },
};

pub struct CoordinatorActor {
    pub node: String,
    pub store: Arc<Store>,
    pub copies: Arc<Copies>,
    pub etcd: EtcdLink,
    pub cluster: Latest<ClusterStatus>,
    pub membership: Latest<MembershipStatus>,
    pub assignment: Publisher<Assignment>,
    pub region: Address<region::Input>,
}

impl Performer for CoordinatorActor {
    type Core = Coordinator;
    const NAME: &'static str = "coordinator";

    fn start(&mut self, _: &mut Tasks<Coordinator>) -> Coordinator {
        Coordinator::new(self.node.clone())
    }

    fn view(&self) -> View {
        View {
            cluster: self.cluster.get(),
            membership: self.membership.get(),
            assignment: self.assignment.get(),
            last_heartbeat_failed: self.store.write_health().last_heartbeat_failed(),
        }
    }

    fn perform(&mut self, effect: Effect, tasks: &mut Tasks<Coordinator>) {
        match effect {
            Effect::Mint { above } => tasks.call_with(&self.store, async move |store| {
                Input::Minted(store.mint_generation(above).await)
            }),
            Effect::Assign { next, registry, lease } => {
                tasks.call_with(&self.etcd, async move |etcd| {
                    let written = async { etcd.client()?.assign(&next, &registry, lease).await };
                    Input::Assigned(written.await.map_err(|why| why.to_string()))
                })
            }
            Effect::Adopt(assignment) => {
                self.assignment.advance(assignment, |plan| plan.generation);
                self.region.send(region::Input::Wake);
            }
            Effect::Save(assignment) => {
                self.copies.save_assignment(&assignment);
                tasks.call_with(&self.store, async move |store| {
                    Input::Saved(store.save_assignment(&assignment).await)
                });
            }
            Effect::Log(line) => log(line),
        }
    }
}

//! Runs the membership core. It has a thread to itself, so that no shard delays a lease's renewal.

use std::sync::Arc;

use futures_util::StreamExt;

use super::{driver::Performer, supervisor::Address};
use crate::{
    adapters::{
        clock,
        etcd::EtcdLink,
        latest::{Latest, Publisher},
        log::log,
        metrics::METRICS,
        tasks::{Arrival, Tasks},
        web,
    },
    config::Cluster,
    domain::cluster::{
        coordinator,
        membership::{Effect, Input, Membership, Setup, View},
        placement::Assignment,
        region,
        registry::MembershipStatus,
        status::ClusterStatus,
    },
};

pub struct MembershipActor {
    pub node: String,
    pub settings: Arc<Cluster>,
    pub etcd: EtcdLink,
    pub cluster: Latest<ClusterStatus>,
    pub is_leaving: Latest<bool>,
    pub assignment: Publisher<Assignment>,
    pub status: Publisher<MembershipStatus>,
    pub region: Address<region::Input>,
    pub coordinator: Address<coordinator::Input>,
}

impl Performer for MembershipActor {
    type Core = Membership;
    const NAME: &'static str = "membership";

    fn start(&mut self, _: &mut Tasks<Membership>) -> Membership {
        let members = self.settings.etcd.iter().map(|url| web::without_login(url).into()).collect();
        Membership::new(Setup { node: self.node.clone(), members }, self.status.get())
    }

    fn view(&self) -> View {
        View {
            cluster: self.cluster.get(),
            assignment: self.assignment.get(),
            is_leaving: *self.is_leaving.get(),
        }
    }

    fn perform(&mut self, effect: Effect, tasks: &mut Tasks<Membership>) {
        match effect {
            Effect::Ask(request) => {
                let settings = self.settings.clone();
                let node = self.node.clone();
                tasks.call_with(&self.etcd, async move |etcd| {
                    let answer = etcd.ask(&settings, &node, request).await;
                    Input::Answered(answer.map_err(|why| why.to_string()))
                });
            }
            Effect::Watch => tasks.listen(self.etcd.watch().map(|change| {
                Arrival::Input(Input::Watched(change.map_err(|why| why.to_string())))
            })),
            Effect::Publish(status) => {
                METRICS.leader.set(status.is_leader(&self.node, clock::now()).into());
                self.status.set(status);
            }
            Effect::Reached(result) => METRICS.service("etcd", &result),
            Effect::Adopt(assignment) => {
                self.assignment.advance(assignment, |plan| plan.generation);
                self.region.send(region::Input::Wake);
            }
            Effect::WakeCoordinator => self.coordinator.send(coordinator::Input::Wake),
            Effect::Log(line) => log(line),
            Effect::Stop => tasks.stop(),
        }
    }
}

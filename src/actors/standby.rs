//! Runs the standby core.

use std::sync::Arc;

use futures_util::{FutureExt, StreamExt};

use super::{driver::Performer, supervisor::Address};
use crate::{
    adapters::{
        beacons::Beacons,
        latest::{Latest, Publisher},
        log::log,
        metrics::METRICS,
        store::Store,
        tasks::{Arrival, Tasks},
    },
    domain::{
        cluster::{
            placement::Assignment,
            region,
            standby::{Covers, Effect, Input, Setup, Standby, View},
            status::ClusterStatus,
        },
        storage::RoutesByShard,
    },
};

pub struct StandbyActor {
    pub node: String,
    pub store: Arc<Store>,
    pub beacons: Beacons,
    pub cluster: Latest<ClusterStatus>,
    pub assignment: Latest<Assignment>,
    pub covers: Publisher<Covers>,
    pub routes: Publisher<RoutesByShard>,
    pub region: Address<region::Input>,
}

impl Performer for StandbyActor {
    type Core = Standby;
    const NAME: &'static str = "standby";

    fn start(&mut self, tasks: &mut Tasks<Standby>) -> Standby {
        tasks.listen(self.beacons.clone().heard().map(|one| Arrival::Input(Input::Heard(one))));
        tasks.listen(self.cluster.changes().map(|_| Arrival::Input(Input::Surveyed)));
        Standby::new(Setup { node: self.node.clone(), process: rand::random() }, self.covers.get())
    }

    fn view(&self) -> View {
        View {
            cluster: self.cluster.get(),
            assignment: self.assignment.get(),
            last_heartbeat_failed: self.store.write_health().last_heartbeat_failed(),
        }
    }

    fn perform(&mut self, effect: Effect, tasks: &mut Tasks<Standby>) {
        match effect {
            Effect::Send(beacon) => tasks.spawn(self.beacons.clone().send(beacon).map(|()| None)),
            Effect::Reached(result) => METRICS.service("nats_beacons", &result),
            Effect::Cover(covers) => {
                METRICS.covered_shards.set(covers.len() as i64);
                self.covers.set(covers);
                self.region.send(region::Input::CoversChanged);
            }
            Effect::TakeOver { seen, above } => {
                let node = self.node.clone();
                tasks.call_with(&self.store, async move |store| {
                    Input::TakenOver(store.take_over_seen(&node, &seen, above).await)
                });
            }
            Effect::ReadRoutes(shards) => tasks.call_with(&self.store, async move |store| {
                Input::RoutesRead(store.checkpointed_routes_of(&shards).await)
            }),
            Effect::PublishRoutes(routes) => self.routes.set(routes),
            Effect::WakeRegion => self.region.send(region::Input::Wake),
            Effect::CountTaken(shards) => METRICS.take_overs.inc_by(shards as u64),
            Effect::Log(line) => log(line),
            Effect::Stop => tasks.stop(),
        }
    }
}

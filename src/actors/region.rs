//! Runs the region core, and starts and stops shard actors for it.

use std::{collections::BTreeMap, rc::Rc, sync::Arc};

use actix::ArbiterHandle;
use futures_util::{FutureExt, StreamExt};
use tokio::sync::Semaphore;

use super::{
    driver::Performer,
    shard::{ShardActor, ShardParts},
    supervisor::{Address, Mailbox},
};
use crate::{
    adapters::{
        book_copier::BookCopier,
        bus::Bus,
        cache::{Copies, FollowedSeats, SeatCache},
        clock,
        documents::Documents,
        latest::{Latest, Publisher},
        log::log,
        metrics::METRICS,
        node_health::NodeHealth,
        railway::{Polls, Pools},
        store::Store,
        tasks::{Arrival, Tasks},
    },
    domain::{
        cluster::{
            coordinator,
            placement::Assignment,
            region::{Effect, Input, Region, Setup, View},
            registry::MembershipStatus,
            standby::Covers,
        },
        polling::budget::Allowances,
        railway::route::ShardId,
        shard::{self, Directive, ShardStatus},
    },
};

pub struct RegionActor {
    pub setup: Setup,
    pub store: Arc<Store>,
    pub documents: Arc<Documents>,
    pub bus: Arc<Bus>,
    pub seats: Arc<SeatCache>,
    pub pools: Pools,
    pub shards: Shards,
    /// Only in a cluster.
    pub coordinator: Option<Address<coordinator::Input>>,
    pub membership: Latest<MembershipStatus>,
    pub assignment: Latest<Assignment>,
    pub covers: Latest<Covers>,
    pub is_leaving: Latest<bool>,
    pub health: NodeHealth,
    pub homes: Publisher<Vec<ShardId>>,
    pub allowances: Publisher<Allowances>,
}

pub struct Shards {
    /// All but its id.
    pub setup: shard::Setup,
    pub threads: Vec<(ArbiterHandle, ShardParts)>,
    pub copies: Option<Arc<Copies>>,
    pub copy_turns: Arc<Semaphore>,
    /// Dropping a shard's entry stops it.
    pub running: BTreeMap<ShardId, (Publisher<Directive>, Latest<ShardStatus>)>,
}

impl Performer for RegionActor {
    type Core = Region;
    const NAME: &'static str = "region";

    fn start(&mut self, tasks: &mut Tasks<Region>) -> Region {
        tasks.listen(self.pools.refusals().map(|()| Arrival::Input(Input::Refused)));
        let news = self.bus.clone().follow_news(
            self.seats.clone(),
            self.pools.clone(),
            self.documents.cluster(),
        );
        tasks.spawn(news.map(|()| None));
        let running = self.shards.running.iter().map(|(id, (told, _))| (*id, *told.get()));
        Region::new(self.setup.clone(), running.collect())
    }

    fn view(&self) -> View {
        let running = self.shards.running.iter();
        View {
            cluster: self.documents.cluster().get(),
            membership: self.membership.get(),
            assignment: self.assignment.get(),
            covers: self.covers.get(),
            frequency: self.documents.frequency().get(),
            shards: running.map(|(id, (_, status))| (*id, status.get())).collect(),
            writes: self.store.write_health().writability(),
            is_leaving: *self.is_leaving.get(),
        }
    }

    fn perform(&mut self, effect: Effect, tasks: &mut Tasks<Region>) {
        match effect {
            Effect::Survey => tasks
                .call_with(&self.documents, async |stored| Input::Surveyed(stored.survey().await)),
            Effect::Reached(result) => METRICS.service("sql", &result),
            Effect::RunShard(id, directive) => match self.shards.running.get(&id) {
                Some((directives, _)) => directives.set(directive),
                None => self.shards.start(id, directive),
            },
            Effect::StopShard(id) => drop(self.shards.running.remove(&id)),
            Effect::PublishHomes(homes) => self.homes.set(homes),
            Effect::PublishAllowances(allowances) => self.allowances.set(allowances),
            Effect::ChangePool(change) => self.pools.change(change),
            Effect::AnnouncePauses => self.bus.announce_pauses(&self.pools),
            Effect::Measured { load, required_rate } => {
                METRICS.show(load);
                METRICS.required_rate.set(required_rate);
                self.bus.report();
            }
            Effect::WriteHeartbeat(at, report) => {
                let node = self.setup.node.clone();
                let report = self.health.add_to(*report);
                tasks.call_with(&self.store, async move |store| {
                    Input::HeartbeatWritten(store.write_heartbeat(&node, at, &report).await)
                });
            }
            Effect::WakeCoordinator => {
                self.coordinator.as_ref().inspect(|one| one.send(coordinator::Input::Wake));
            }
            Effect::Log(line) => log(line),
            Effect::Stop => tasks.stop(),
        }
    }
}

impl Shards {
    fn start(&mut self, id: ShardId, directive: Directive) {
        let told = Publisher::new(directive);
        let status = Publisher::new(ShardStatus::starting(clock::both().uptime));
        let directives = told.latest();
        self.running.insert(id, (told, status.latest()));

        let (thread, parts) = self.threads[id.index() % self.threads.len()].clone();
        let setup = shard::Setup { id, ..self.setup.clone() };
        let copier = BookCopier::new(id, self.copies.clone(), self.copy_turns.clone());
        thread.spawn_fn(move || {
            let copier = Rc::new(copier);
            let polls = Polls::new(parts.railway.clone());
            let followed_seats = Arc::new(FollowedSeats(parts.seats.clone()));
            let actor =
                ShardActor { setup, parts, copier, directives, status, polls, followed_seats };
            Mailbox::new(1).supervise(actor);
        });
    }
}

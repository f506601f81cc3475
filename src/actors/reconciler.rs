//! Runs the reconciler core.

use std::sync::Arc;

use futures_util::FutureExt;
use tokio::sync::oneshot;

use super::{driver::Performer, recorder::Recorders, supervisor::Address};
use crate::{
    adapters::{
        cache::SeatCache,
        clock,
        documents::Documents,
        latest::{Latest, Publisher},
        log::log,
        metrics::METRICS,
        store::Store,
        supplier::Supplier,
        tasks::Tasks,
    },
    domain::{
        cluster::region,
        railway::route::ShardId,
        reconciling::{
            reconciler::{Effect, Input, NotReconciled, Reconciler, Setup, Status, View},
            report::Report,
        },
        storage::recorder::Lane,
    },
};

pub type Caller = oneshot::Sender<Result<Report, NotReconciled>>;

pub struct ReconcilerActor {
    pub node: String,
    pub setup: Setup,
    pub store: Arc<Store>,
    pub documents: Arc<Documents>,
    pub seats: Arc<SeatCache>,
    pub clients: Arc<[Supplier]>,
    pub recorders: Recorders,
    pub homes: Latest<Vec<ShardId>>,
    pub status: Publisher<Status>,
    pub region: Address<region::Input>,
}

impl Performer for ReconcilerActor {
    type Core = Reconciler<Caller>;
    const NAME: &'static str = "reconciler";

    fn start(&mut self, _: &mut Tasks<Self::Core>) -> Self::Core {
        Reconciler::new(self.setup.clone())
    }

    fn view(&self) -> View {
        View {
            stations: self.documents.stations().get(),
            frequency: self.documents.frequency().get(),
            homes: self.homes.get(),
            last_polls: Some(self.seats.clone()),
        }
    }

    fn perform(&mut self, effect: Effect<Caller>, tasks: &mut Tasks<Self::Core>) {
        match effect {
            Effect::ReadStored { tickets_since } => {
                tasks.call_with(&self.store, async move |store| {
                    Input::StoredRead(
                        store.stored_for_reconciling(tickets_since).await.map(Box::new),
                    )
                })
            }
            Effect::List { supplier, since, cursor } => {
                tasks.call_with(&self.clients, async move |clients| {
                    Input::Listed(clients[supplier].list(since, cursor.as_deref()).await)
                });
            }
            Effect::ReadKnown(items) => tasks.call_with(&self.store, async move |store| {
                Input::KnownRead(store.known(&items).await)
            }),
            Effect::Record(id, change) => {
                let outcome = self.recorders.record(Lane::Urgent, *change);
                tasks.call(outcome.map(|outcome| Input::Recorded(id, outcome.into())));
            }
            Effect::Call(call) => tasks.call_with(&self.clients, async move |clients| {
                let result = clients[call.supplier].stray(&call).await;
                Input::Answered(call.id, result)
            }),
            Effect::Save(run) => {
                let node = self.node.clone();
                tasks.call_with(&self.store, async move |store| {
                    Input::Saved(store.save_run(&run, &node, clock::now()).await)
                });
            }
            // A caller that has gone needs no answer.
            Effect::Answer(caller, report) => drop(caller.send(*report)),
            Effect::Publish(status) => {
                METRICS.unexplained.set(status.unexplained as i64);
                self.status.set(status);
            }
            Effect::WakeRegion => self.region.send(region::Input::Wake),
            Effect::Log(line) => log(line),
        }
    }
}

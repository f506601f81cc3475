//! Runs the releaser core.

use std::sync::Arc;

use super::{driver::Performer, recorder::Recorders, supervisor::Address};
use crate::{
    adapters::{
        latest::{Latest, Publisher},
        log::log,
        metrics::METRICS,
        store::Store,
        supplier::Supplier,
        tasks::Tasks,
    },
    domain::{
        booking::{
            self,
            releaser::{Effect, Input, Releaser},
        },
        cluster::heartbeat::UnwantedTicket,
        railway::route::ShardId,
        storage::recorder::Lane,
    },
};

pub struct ReleaserActor {
    pub supplier_names: Vec<String>,
    pub store: Arc<Store>,
    pub clients: Arc<[Supplier]>,
    pub recorders: Recorders,
    pub booking: Address<booking::Input>,
    pub homes: Latest<Vec<ShardId>>,
    pub unwanted_tickets: Publisher<Vec<UnwantedTicket>>,
}

impl Performer for ReleaserActor {
    type Core = Releaser;
    const NAME: &'static str = "releaser";

    fn start(&mut self, _: &mut Tasks<Releaser>) -> Releaser {
        Releaser::new(self.supplier_names.clone())
    }

    fn view(&self) -> Arc<Vec<ShardId>> {
        self.homes.get()
    }

    fn perform(&mut self, effect: Effect, tasks: &mut Tasks<Releaser>) {
        match effect {
            Effect::List(homes) => tasks.call_with(&self.store, async move |store| {
                Input::Listed(tokio::try_join!(
                    store.abandoned_holds(Some(&homes)),
                    store.settlements()
                ))
            }),
            Effect::Call(call) => tasks.call_with(&self.clients, async move |clients| {
                let result = clients[call.supplier].perform(&call, None).await;
                Input::Answered(call, result.into())
            }),
            Effect::TellBooking(call, result) => {
                self.booking.send(booking::Input::Answered(None, call, result));
            }
            Effect::Record(hold, change) => {
                let order = change.order;
                let outcome = self.recorders.record(Lane::Urgent, *change);
                tasks.call_with(&self.store, async move |store| {
                    let outcome = outcome.await.into();
                    Input::Recorded {
                        hold,
                        outcome,
                        order_is_damaged: store.damage(order).is_some(),
                    }
                });
            }
            Effect::KeepUnwantedTicket(hold, reply) => {
                tasks.call_with(&self.store, async |store| {
                    let result = store.keep_unwanted_ticket(&hold, reply).await;
                    Input::Stored(hold.id, result)
                })
            }
            Effect::ForgetAbandoned(hold) => tasks.call_with(&self.store, async move |store| {
                Input::Stored(hold.clone(), store.forget_abandoned(&hold).await)
            }),
            Effect::ForgetSettlement(hold) => tasks.call_with(&self.store, async move |store| {
                Input::Stored(hold.clone(), store.forget_settlement(&hold).await)
            }),
            Effect::PublishUnwanted { count, first } => {
                METRICS.unwanted_tickets.set(count as i64);
                self.unwanted_tickets.set(first);
            }
            Effect::Log(line) => log(line),
        }
    }
}

//! Runs the guard core.

use std::sync::Arc;

use futures_util::FutureExt;
use tokio::sync::{Notify, oneshot};

use super::{driver::Performer, supervisor::Address};
use crate::{
    adapters::{
        clock,
        latest::{Latest, Publisher},
        log::log,
        mark_places::MarkPlaces,
        metrics::METRICS,
        store::Store,
        tasks::Tasks,
    },
    domain::{
        cluster::{region, registry::MembershipStatus},
        order::HoldId,
        storage::loss_guard::{Clearance, Effect, Guard, GuardStatus, Input},
    },
};

pub type Caller = oneshot::Sender<Clearance>;

pub struct GuardActor {
    pub node: String,
    pub is_alone: bool,
    pub store: Arc<Store>,
    pub places: Arc<MarkPlaces>,
    pub membership: Latest<MembershipStatus>,
    pub status: Publisher<GuardStatus>,
    pub region: Address<region::Input>,
    pub has_left: Arc<Notify>,
}

impl Performer for GuardActor {
    type Core = Guard<Caller>;
    const NAME: &'static str = "guard";

    fn start(&mut self, _: &mut Tasks<Self::Core>) -> Self::Core {
        Guard::new(self.is_alone)
    }

    fn view(&self) -> Arc<MembershipStatus> {
        self.membership.get()
    }

    fn perform(&mut self, effect: Effect<Caller>, tasks: &mut Tasks<Self::Core>) {
        match effect {
            Effect::MarkHolds(holds) => tasks.call_with(&self.store, async move |store| {
                Input::HoldsMarked(store.mark_holds(&holds, clock::now()).await)
            }),
            Effect::LearnFrom(registry) => self.places.learn_from(&registry),
            Effect::Exchange(purpose, place) => {
                tasks.call_with(&self.places, async move |places| {
                    let result = places.exchange(place).await;
                    Input::Exchanged(purpose, place, result.map_err(|why| format!("{why:#}")))
                })
            }
            Effect::CheckNothingIsLost => tasks
                .call_with(&self.store, async |store| Input::NothingIsLost(store.is_whole().await)),
            Effect::PauseIfLost => {
                let node = self.node.clone();
                tasks.call_with(&self.store, async move |store| {
                    Input::PausedIfLost(store.notice_loss(&node, clock::now()).await)
                });
            }
            // A caller that has gone needs no answer.
            Effect::Answer(caller, clearance) => caller.send(clearance).unwrap_or_default(),
            Effect::Publish(status) => {
                METRICS.no_high_water_mark.set(status.marks_are_unkept.into());
                self.status.set(status);
            }
            Effect::WakeRegion => self.region.send(region::Input::Wake),
            Effect::Left => self.has_left.notify_waiters(),
            Effect::Log(line) => log(line),
        }
    }
}

/// Asks a guard whether a hold, an entry or a refund may be sent.
pub fn clear(
    guard: &Address<Input<Caller>>,
    id: HoldId,
) -> impl Future<Output = Clearance> + use<> {
    let (caller, answer) = oneshot::channel();
    guard.send(Input::Clear(id, caller));
    answer.map(|got| got.unwrap_or(Clearance::NotYet))
}

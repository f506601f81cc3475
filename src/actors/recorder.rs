//! Runs a recorder core, and lets other actors and services hand it changes.

use std::{sync::Arc, time::Duration};

use futures_util::{FutureExt, future::join_all};
use tokio::sync::oneshot;

use super::{driver::Performer, supervisor::Address};
use crate::{
    adapters::{
        bus::Bus, cache::SeatCache, latest::Latest, metrics::METRICS, store::Store, tasks::Tasks,
    },
    domain::{
        booking::{self, follow_ups, releaser},
        order::{Event, Kind, want::OrderId},
        polling::frequency::Frequency,
        railway::stations::Stations,
        storage::{
            Change, Outcome, Versioned,
            recorder::{Effect, Input, Lane, Recorder, View, overloaded},
        },
        webhooks::notifier,
    },
};

pub type Caller = oneshot::Sender<Outcome>;

#[derive(Clone)]
pub struct RecorderActor {
    pub lane: Lane,
    pub configured_period: Duration,
    pub releases_per_day: u8,
    pub store: Arc<Store>,
    pub bus: Arc<Bus>,
    pub seats: Arc<SeatCache>,
    pub stations: Latest<Stations>,
    pub frequency: Latest<Versioned<Frequency>>,
    pub booking: Address<booking::Input>,
    pub notifier: Address<notifier::Input>,
    pub follow_ups: Address<follow_ups::Input>,
    pub releaser: Address<releaser::Input>,
}

impl Performer for RecorderActor {
    type Core = Recorder<Caller>;
    const NAME: &'static str = "recorder";

    fn start(&mut self, _: &mut Tasks<Self::Core>) -> Self::Core {
        METRICS.show_backlog(self.lane, 0);
        Recorder::new(self.lane, self.configured_period, self.releases_per_day)
    }

    fn view(&self) -> View {
        View {
            stations: self.stations.get(),
            frequency: self.frequency.get(),
            last_polls: Some(self.seats.clone()),
        }
    }

    fn perform(&mut self, effect: Effect<Caller>, tasks: &mut Tasks<Self::Core>) {
        match effect {
            Effect::Commit(id, changes, context) => tasks
                .call_with(&self.store, async move |store| {
                    Input::Committed(id, store.change(changes, context).await)
                }),
            // A caller that has gone needs no answer.
            Effect::Answer(caller, outcome) => drop(caller.send(*outcome)),
            Effect::TellShard(shard, changes) => self.bus.send_changes(shard, changes),
            Effect::TellBooking(record) => self.booking.send(booking::Input::Changed(record)),
            Effect::WakeNotifier => self.notifier.send(notifier::Input::Wake),
            Effect::WakeReleaser => self.releaser.send(releaser::Input::Wake),
            Effect::WakeFollowUps => self.follow_ups.send(follow_ups::Input::Wake),
            Effect::Happened(order, kind, detail) => {
                tracing::debug!(%order, "{}: {detail}", kind.name());
                METRICS.tickets.inc_by((kind == Kind::Ticketed).into());
            }
            Effect::Backlog(depth) => METRICS.show_backlog(self.lane, depth),
        }
    }
}

/// The addresses of a node's two recorders.
#[derive(Clone)]
pub struct Recorders {
    pub urgent: Address<Input<Caller>>,
    pub background: Address<Input<Caller>>,
}

impl Recorders {
    /// The change takes its place in line at once, without being awaited.
    pub fn record(&self, lane: Lane, change: Change) -> impl Future<Output = Outcome> + use<> {
        let (caller, outcome) = oneshot::channel();
        let recorder = if lane == Lane::Urgent { &self.urgent } else { &self.background };
        recorder.send(Input::Submit(change.into(), caller));
        outcome.map(|answer| answer.unwrap_or_else(|_dropped| Err(overloaded())))
    }

    pub fn event(&self, order: OrderId, event: Event) -> impl Future<Output = Outcome> + use<> {
        self.record(Lane::Urgent, Change::unfenced(order, event))
    }

    pub fn record_all(
        &self,
        lane: Lane,
        changes: Vec<Change>,
    ) -> impl Future<Output = Vec<(OrderId, Outcome)>> + use<> {
        join_all(changes.into_iter().map(|change| {
            let order = change.order;
            self.record(lane, change).map(move |outcome| (order, outcome))
        }))
    }
}

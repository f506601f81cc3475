//! Runs a shard core.

use std::{rc::Rc, sync::Arc};

use futures_util::{FutureExt, StreamExt, stream};

use super::{driver::Performer, recorder::Recorders, suspensions::SuspensionTeller};
use crate::{
    adapters::{
        book_copier::BookCopier,
        book_loader::BookLoader,
        bus::{Bus, Mail, News},
        cache::{FollowedSeats, SeatCache},
        clock,
        latest::{Latest, Publisher},
        log::log,
        metrics::METRICS,
        railway::{Polls, Railway},
        store::Store,
        tasks::{Arrival, Tasks},
    },
    domain::{
        booking::suppliers::Suppliers,
        cluster::status::ClusterStatus,
        order::{Accounts, HoldIds},
        polling::{budget::Allowances, following::Audience, frequency::Frequency},
        railway::stations::Stations,
        shard::{Directive, Effect, Input, Setup, Shard, ShardStatus, View},
        storage::{RoutesByShard, Versioned, recorder::Lane},
    },
};

/// What all the shards of one thread are given.
#[derive(Clone)]
pub struct ShardParts {
    pub store: Arc<Store>,
    pub bus: Arc<Bus>,
    pub seats: Arc<SeatCache>,
    pub railway: Arc<Railway>,
    pub loader: Arc<BookLoader>,
    pub recorders: Recorders,
    pub suspensions: Arc<SuspensionTeller>,
    pub stations: Latest<Stations>,
    pub frequency: Latest<Versioned<Frequency>>,
    pub allowances: Latest<Allowances>,
    pub suppliers: Latest<Suppliers>,
    pub accounts: Latest<Accounts>,
    pub cluster: Latest<ClusterStatus>,
    pub standby_routes: Latest<RoutesByShard>,
}

pub struct ShardActor {
    pub setup: Setup,
    pub parts: ShardParts,
    pub copier: Rc<BookCopier>,
    /// The shard stops when the region drops the other end.
    pub directives: Latest<Directive>,
    pub status: Publisher<ShardStatus>,
    pub polls: Polls,
    pub followed_seats: Arc<FollowedSeats>,
}

impl Performer for ShardActor {
    type Core = Shard;
    const NAME: &'static str = "shard";

    fn start(&mut self, tasks: &mut Tasks<Shard>) -> Shard {
        self.copier.end();
        let directives =
            self.directives.changes().map(|next| Arrival::Input(Input::Directed(*next)));
        tasks.listen(directives.chain(stream::iter([Arrival::Stop])));
        tasks.listen(self.parts.bus.mail(self.setup.id).map(|mail| match mail {
            Mail::Changes(changes) => Arrival::Input(Input::Changed(changes)),
            Mail::Question(question, reply) => {
                Arrival::Query(Box::new(move |shard: &Shard| {
                    // With no answer, whoever asks falls back on the last observation.
                    if let Some(findings) = shard.explain(&question, clock::now()) {
                        drop(reply.send(findings));
                    }
                }))
            }
            #[cfg(test)]
            Mail::Panic => panic!("a planted panic"),
        }));
        Shard::new(self.setup.clone(), *self.directives.get(), HoldIds(rand::random()))
    }

    fn view(&self) -> View {
        let parts = &self.parts;
        View {
            stations: parts.stations.get(),
            frequency: parts.frequency.get(),
            allowances: *parts.allowances.get(),
            suppliers: parts.suppliers.get(),
            accounts: parts.accounts.get(),
            cluster: parts.cluster.get(),
            standby_routes: parts.standby_routes.get(),
            last_polls: Some(self.followed_seats.clone()),
            last_heartbeat_failed: parts.store.write_health().last_heartbeat_failed(),
            is_redis_failing: parts.seats.is_redis_failing(),
            books_are_loading: parts.loader.is_busy(),
        }
    }

    fn perform(&mut self, effect: Effect, tasks: &mut Tasks<Shard>) {
        let ShardParts { store, bus, seats, loader, recorders, .. } = &self.parts;
        let id = self.setup.id;
        match effect {
            Effect::ReadCheckpoint => tasks.call_with(store, async move |store| {
                Input::CheckpointRead(store.checkpoint(id).await)
            }),
            Effect::Load { copy, version, period } => {
                tasks.call(loader.clone().load(id, copy, version, period).map(Input::Loaded));
            }
            Effect::RaiseFence(tenure) => tasks.call_with(store, async move |store| {
                Input::FenceRaised(store.take_over(Some(id), &tenure).await)
            }),
            Effect::ReadChanges { after } => tasks.call_with(store, async move |store| {
                Input::ChangesRead(store.changes(id, after).await)
            }),
            Effect::Poll(query) => {
                let asked = query.asked;
                let poll = self.polls.start(query, self.parts.stations.get());
                tasks.spawn(poll.map(move |inquiry| Some(Input::Polled(asked, inquiry?))));
            }
            Effect::CancelPoll(asked) => self.polls.cancel(asked),
            Effect::KeepObservation { asked, observation, orders } => {
                METRICS.orders_covered.inc_by(orders.into());
                seats.keep(asked, observation);
            }
            Effect::ShareObservation(asked, observation, audience) => {
                seats.share(asked, observation.clone());
                bus.announce_seats(id, audience, &News::Changed(asked, observation));
            }
            Effect::ShareUnchanged(seen) => {
                seats.share_seen(id, &seen);
                bus.announce_seats(id, Audience::Followers, &News::Unchanged(seen));
            }
            Effect::Record(lane, changes) => {
                tasks.call(recorders.record_all(lane, changes).map(Input::Recorded));
            }
            Effect::FetchLastPolls { routes, then } => {
                tasks.call_with(seats, async move |seats| {
                    seats.fetch_all(routes).await;
                    Input::LastPollsFetched(then)
                });
            }
            Effect::FetchStops(query) => {
                let (seats, table) = (seats.clone(), self.parts.stations.get());
                tasks.call_with(&self.parts.railway, async move |railway| {
                    let read = railway.stops(&query, &table);
                    Input::StopsFetched(seats.stop_list(&query.train_id, read).await)
                });
            }
            Effect::RecordSurveys(changes) => {
                let outcomes = recorders.record_all(Lane::Background, changes);
                tasks.call(outcomes.map(Input::SurveysRecorded));
            }
            Effect::TellSuspension(one) => tasks
                .call_with(&self.parts.suspensions, async move |teller| {
                    Input::SuspensionTold(one, teller.tell(one).await)
                }),
            Effect::SaveRoutes(routes) => tasks.call_with(store, async move |store| {
                Input::RoutesSaved(store.checkpoint_routes(id, &routes).await)
            }),
            Effect::QueueForCopy => {
                tasks.call(self.copier.clone().wait_for_turn().map(|()| Input::CopyMayBegin));
            }
            Effect::WriteSlice(slice) => {
                tasks.call(self.copier.clone().write(slice).map(Input::SliceWritten));
            }
            Effect::SaveManifest(manifest) => tasks.call_with(store, async move |store| {
                Input::ManifestSaved(store.checkpoint_copy(id, manifest).await)
            }),
            Effect::DiscardCopy(old) => {
                tasks.spawn(self.copier.clone().discard(old).map(|()| None))
            }
            Effect::EndCopy => self.copier.end(),
            Effect::Publish(status) => self.status.set(status),
            Effect::Log(line) => log(line),
        }
    }
}

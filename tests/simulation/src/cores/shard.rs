//! Performs a shard's effects.

use std::{rc::Rc, time::Duration};

use super::{Me, Simulated, kept_in};
use crate::{
    domain::{
        book::Book,
        calendar::SalesRules,
        cluster::placement::Tenure,
        order::{HoldIds, want::Changes},
        railway::route::ShardId,
        shard::{CopySlice, Effect, Input, LoadedBook, Setup, Shard, View},
        storage::{Manifest, recorder::Lane},
    },
    models::sql::Sql,
    network::Service,
    world::World,
};

impl Simulated for Shard {
    kept_in!(shards, Shard);

    fn create(world: &mut World, node: usize, index: usize) -> Self {
        let id = ShardId(index as u16);
        let setup = Setup {
            node: world.nodes[node].name.into(),
            id,
            is_alone: world.load.is_alone,
            configured_period: world.load.period,
            retention: Duration::from_secs(24 * 3600),
            rules: SalesRules { presale_days: 15, stop_sale: Duration::ZERO, closed: Vec::new() },
        };
        let (directive, _) = world.published(node).shards[&id];
        Self::new(setup, directive, world.hold_ids())
    }

    fn view(world: &World, node: usize) -> View {
        let published = &world.nodes[node].process.published;
        View {
            stations: world.load.catalogue.stations.clone(),
            frequency: published.frequency.clone(),
            allowances: published.allowances,
            suppliers: published.suppliers.clone(),
            accounts: published.accounts.clone(),
            cluster: published.cluster.clone(),
            standby_routes: published.standby_routes.clone(),
            last_polls: Some(published.last_polls.clone()),
            last_heartbeat_failed: published.last_heartbeat_failed,
            is_redis_failing: world.is_cut(node, Service::Redis),
            books_are_loading: false,
        }
    }

    fn perform(world: &mut World, me: Me, effect: Effect) {
        let id = ShardId(me.index as u16);
        match effect {
            Effect::ReadCheckpoint => {
                world.query::<Self, _>(
                    me,
                    move |sql| sql.checkpoint(id).clone(),
                    Input::CheckpointRead,
                );
            }
            Effect::Load { copy, version, period } => {
                let load = move |world: &mut World| Ok(world.load_book(me, copy, version, period));
                world.call_sql(me.node, load, move |world, book| {
                    world.feed::<Self>(me, Input::Loaded(book));
                });
            }
            Effect::RaiseFence(tenure) => {
                let raise = move |world: &mut World| {
                    let is_raised = world.sql.take_over(id, &tenure);
                    let Tenure { owner, epoch } = tenure;
                    world.tell(format_args!(
                        "{owner} takes shard {id} at epoch {epoch}: {is_raised}"
                    ));
                    Ok(is_raised)
                };
                world.call_sql(me.node, raise, move |world, is_raised| {
                    world.feed::<Self>(me, Input::FenceRaised(is_raised));
                });
            }
            Effect::ReadChanges { after } => {
                world.query::<Self, _>(me, move |sql| sql.changes(id, after), Input::ChangesRead);
            }
            Effect::Poll(query) => world.poll(me, query),
            Effect::CancelPoll(asked) => world.cancel_poll(me, asked),
            // Only histories with journeys pay for the cache of last polls.
            Effect::KeepObservation { .. }
            | Effect::ShareObservation(..)
            | Effect::ShareUnchanged(_)
            | Effect::FetchLastPolls { .. }
                if !world.load.has_journeys => {}
            Effect::KeepObservation { asked, observation, .. } => {
                world.keep_last_poll(me.node, asked, observation);
            }
            Effect::ShareObservation(asked, seen, audience) => {
                world.share_last_poll(me.node, asked, seen, audience)
            }
            Effect::ShareUnchanged(seen) => world.share_unchanged(me.node, seen),
            Effect::FetchLastPolls { routes, then } => world.fetch_last_polls(me, routes, then),
            Effect::FetchStops(_) => world.fetch_stops(me),
            Effect::RecordSurveys(changes) => {
                world.record_all(me.node, Lane::Background, changes, move |world, outcomes| {
                    world.feed::<Self>(me, Input::SurveysRecorded(outcomes));
                });
            }
            Effect::Record(lane, changes) => {
                world.check_wins(me, &changes);
                world.record_all(me.node, lane, changes, move |world, outcomes| {
                    world.safety.wins_recorded(me, &outcomes, world.now);
                    world.feed::<Self>(me, Input::Recorded(outcomes));
                });
            }
            Effect::TellSuspension(one) => world.fail(format!("{one:?} is told, and never was")),
            Effect::SaveRoutes(routes) => {
                world.query::<Self, _>(
                    me,
                    move |sql| sql.checkpoint(id).routes = routes,
                    Input::RoutesSaved,
                );
            }
            Effect::QueueForCopy => {
                world
                    .after_on(me.node, 5, move |world| world.feed::<Self>(me, Input::CopyMayBegin));
            }
            Effect::WriteSlice(slice) => world.write_copy(me, slice),
            Effect::SaveManifest(manifest) => {
                let save = move |sql: &mut Sql| sql.checkpoint(id).copy = Some(manifest);
                world.query::<Self, _>(me, save, Input::ManifestSaved);
            }
            Effect::DiscardCopy(old) => drop(world.redis.copies.remove(&old.nonce)),
            Effect::EndCopy => {}
            Effect::Publish(status) => {
                if let Some((_, published)) = world.published(me.node).shards.get_mut(&id) {
                    *published = status.into();
                }
                world.check_book(me);
            }
            Effect::Log(line) => world.log(me, line),
        }
    }
}

impl World {
    pub fn hold_ids(&mut self) -> HoldIds {
        HoldIds(u128::from(self.dice.roll()) << 64)
    }

    /// To the shard on this node if it runs here, and else over NATS.
    pub fn tell_shard(&mut self, from: usize, shard: ShardId, changes: Changes) {
        let changes = Rc::new(changes);
        let hear = move |world: &mut Self, node| {
            world.feed_current::<Shard>(node, shard.index(), Input::Changed((*changes).clone()));
        };
        if self.published(from).shards.contains_key(&shard) {
            self.deliver(from, hear);
        } else {
            self.broadcast(from, hear);
        }
    }

    /// As the book loader does.
    fn load_book(
        &mut self,
        me: Me,
        copy: Option<Manifest>,
        version: i64,
        period: Duration,
    ) -> LoadedBook {
        let now = self.clock(me.node).wall;
        let copy = copy.filter(|_| !self.is_cut(me.node, Service::Redis));
        let copied =
            copy.and_then(|copy| Some((copy.version, self.redis.copies.get(&copy.nonce)?)));
        let mut book = Book::loading(copied.map_or(0, |(version, _)| version));
        for (id, standing) in copied.into_iter().flat_map(|(_, entries)| entries) {
            book.set(*id, standing.clone(), Duration::ZERO, now);
        }
        while book.version() < version {
            let changes = self.sql.changes(ShardId(me.index as u16), book.version());
            if changes.upto <= book.version() {
                break;
            }
            book.apply(changes, period, now);
        }
        book.settle();
        LoadedBook { book: book.into(), is_from_copy: copied.is_some() }
    }

    /// A history's books are small enough for one slice.
    fn write_copy(&mut self, me: Me, slice: CopySlice) {
        let nonce = self.new_id() as u32;
        let written = self.clock(me.node).wall;
        let manifest = Manifest { version: slice.version, written, nonce, chunks: 1, checksum: 0 };
        let write = move |world: &mut Self| world.redis.copies.insert(nonce, slice.entries);
        self.call(me.node, Service::Redis, write, move |world, result| {
            world.feed::<Shard>(me, Input::SliceWritten(result.is_ok().then_some(manifest)));
        });
    }
}

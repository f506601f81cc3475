//! Performs the effects of the recorders and of the guard.

use std::{cell::RefCell, rc::Rc, sync::Arc};

use super::{Me, Simulated, kept_in};
use crate::{
    domain::{
        booking::{
            self, Booking,
            follow_ups::{self, FollowUps},
            releaser::{self, Releaser},
        },
        cluster::{
            region::{self, Region},
            registry::MembershipStatus,
        },
        order::{HoldId, want::OrderId},
        storage::{
            Change, Outcome,
            high_water::{Marks, MarksByProcess},
            loss_guard::{self, Clearance, Guard, Place},
            recorder::{self, Lane, Recorder},
        },
        webhooks::notifier::{self, Notifier},
    },
    network::{Failed, Service},
    world::World,
};

/// The id that etcd's keys for marks begin with.
const DATABASE: &str = "db";

impl Simulated for Recorder<u64> {
    kept_in!(recorders, Recorder);

    /// A panic drops the channels of those who waited.
    fn create(world: &mut World, node: usize, index: usize) -> Self {
        let lane = [Lane::Urgent, Lane::Background][index];
        let waiting =
            world.nodes[node].process.recording.extract_if(.., |_, (their, _)| *their == lane);
        for (_, (_, callback)) in waiting.collect::<Vec<_>>() {
            world.after_on(node, 0, |world| callback(world, Err(recorder::overloaded())));
        }
        Self::new(lane, world.load.period, world.load.releases_per_day)
    }

    fn view(world: &World, node: usize) -> recorder::View {
        recorder::View {
            stations: world.load.catalogue.stations.clone(),
            frequency: world.nodes[node].process.published.frequency.clone(),
            last_polls: None,
        }
    }

    fn perform(world: &mut World, me: Me, effect: recorder::Effect<u64>) {
        use recorder::{Effect, Input};
        let node = me.node;
        match effect {
            Effect::Commit(id, changes, context) => {
                let commit =
                    move |world: &mut World| world.commit_and_check(node, changes, context);
                world.call_sql_marked(node, commit, move |world, result| {
                    world.feed::<Self>(me, Input::Committed(id, result));
                });
            }
            Effect::Answer(caller, outcome) => {
                let (_, callback) =
                    world.nodes[node].process.recording.remove(&caller).expect("one answer");
                world.after_on(node, 0, |world| callback(world, *outcome));
            }
            Effect::TellShard(shard, changes) => world.tell_shard(node, shard, changes),
            Effect::TellBooking(record) => {
                world.send::<Booking>(node, 0, booking::Input::Changed(record))
            }
            Effect::WakeNotifier => world.send::<Notifier>(node, 0, notifier::Input::Wake),
            Effect::WakeReleaser => world.send::<Releaser>(node, 0, releaser::Input::Wake),
            Effect::WakeFollowUps => world.send::<FollowUps>(node, 0, follow_ups::Input::Wake),
            Effect::Happened(..) | Effect::Backlog(_) => {}
        }
    }
}

impl Simulated for Guard<u64> {
    kept_in!(guard, Guard);

    /// A panic drops the channels of those who waited.
    fn create(world: &mut World, node: usize, _: usize) -> Self {
        for callback in std::mem::take(&mut world.nodes[node].process.clearing).into_values() {
            world.after_on(node, 0, |world| callback(world, Clearance::NotYet));
        }
        Self::new(world.load.is_alone)
    }

    fn view(world: &World, node: usize) -> Arc<MembershipStatus> {
        world.nodes[node].process.published.membership.clone()
    }

    fn perform(world: &mut World, me: Me, effect: loss_guard::Effect<u64>) {
        use loss_guard::{Effect, Input};
        let node = me.node;
        match effect {
            Effect::MarkHolds(holds) => {
                world.call_sql_marked(
                    node,
                    |world| world.sql.open_among(holds),
                    move |world, open| {
                        world.feed::<Self>(me, Input::HoldsMarked(open));
                    },
                );
            }
            Effect::LearnFrom(registry) => world.learn_marks(node, registry.marks_of(DATABASE)),
            Effect::Exchange(purpose, place) => {
                world.exchange_marks(node, place, move |world, result| {
                    world.feed::<Self>(me, Input::Exchanged(purpose, place, result));
                })
            }
            Effect::CheckNothingIsLost => {
                let expected = world.nodes[node].process.marks.all();
                world.query::<Self, _>(
                    me,
                    move |sql| sql.is_whole(&expected),
                    Input::NothingIsLost,
                );
            }
            Effect::PauseIfLost => {
                let expected = world.nodes[node].process.marks.all();
                let now = world.clock(node).wall;
                world.query::<Self, _>(
                    me,
                    move |sql| sql.notice_loss(&expected, now),
                    Input::PausedIfLost,
                );
            }
            Effect::Answer(caller, clearance) => {
                let callback =
                    world.nodes[node].process.clearing.remove(&caller).expect("one answer");
                world.after_on(node, 0, move |world| callback(world, clearance));
            }
            Effect::Publish(status) => {
                if let Some(Ok(())) = status.last_check {
                    world.marks_checked(node);
                }
            }
            Effect::WakeRegion => world.send::<Region>(node, 0, region::Input::Wake),
            Effect::Left => world.marks_left(node),
            Effect::Log(line) => world.log(me, line),
        }
    }
}

impl World {
    pub fn record(
        &mut self,
        node: usize,
        lane: Lane,
        change: Change,
        done: impl FnOnce(&mut Self, Outcome) + 'static,
    ) {
        self.after_on(node, 0, move |world| {
            let caller = world.new_id();
            world.nodes[node].process.recording.insert(caller, (lane, Box::new(done)));
            let input = recorder::Input::Submit(change.into(), caller);
            world.feed_current::<Recorder<u64>>(node, lane as usize, input);
        });
    }

    pub(super) fn record_all(
        &mut self,
        node: usize,
        lane: Lane,
        changes: Vec<Change>,
        done: impl FnOnce(&mut Self, Vec<(OrderId, Outcome)>) + 'static,
    ) {
        let gathering = Rc::new(RefCell::new((Vec::new(), done)));
        for change in changes {
            let order = change.order;
            let gathering = gathering.clone();
            self.record(node, lane, change, move |world, outcome| {
                gathering.borrow_mut().0.push((order, outcome));
                // Only the last to be answered is left holding it.
                if let Some((outcomes, done)) = Rc::into_inner(gathering).map(RefCell::into_inner) {
                    done(world, outcomes);
                }
            });
        }
    }

    pub(super) fn clear(
        &mut self,
        node: usize,
        hold: HoldId,
        done: impl FnOnce(&mut Self, Clearance) + 'static,
    ) {
        self.after_on(node, 0, move |world| {
            let caller = world.new_id();
            world.nodes[node].process.clearing.insert(caller, Box::new(done));
            world.feed_current::<Guard<u64>>(node, 0, loss_guard::Input::Clear(hold, caller));
        });
    }

    /// As `MarkPlaces` does. Like its locks, this lets no older write overtake a newer one.
    fn exchange_marks(
        &mut self,
        node: usize,
        place: Place,
        done: impl FnOnce(&mut Self, Result<bool, String>) + 'static,
    ) {
        let process = &self.nodes[node].process;
        let own = process.marks.own().clone();
        let name = process.life.to_string();
        let learn = move |world: &mut Self, read: Result<MarksByProcess, Failed>| {
            read.map(|read| world.learn_marks(node, read)).map_err(|why| why.to_string())
        };
        match place {
            Place::File => {
                self.nodes[node].mark_file = own;
                self.after_on(node, 1, |world| done(world, Ok(true)));
            }
            Place::Redis => {
                let exchange = move |world: &mut Self| {
                    if !own.is_empty()
                        && world.redis.marks.get(&name).and_then(Marks::last) <= own.last()
                    {
                        world.redis.marks.insert(name, own);
                    }
                    world.redis.marks.clone()
                };
                self.call(node, Service::Redis, exchange, move |world, read| {
                    let result = learn(world, read);
                    done(world, result.map(|()| true));
                });
            }
            _ if own == process.marks_in_etcd => {
                self.after_on(node, 0, |world| done(world, Ok(false)))
            }
            Place::EtcdAsCopy | Place::EtcdInsteadOfRedis => {
                let written = own.clone();
                let exchange = move |world: &mut Self| {
                    world.etcd.save_marks(format!("{DATABASE}/{name}"), own);
                    world.etcd.registry().marks_of(DATABASE)
                };
                self.call(node, Service::Etcd, exchange, move |world, read| {
                    let result = learn(world, read);
                    if result.is_ok() {
                        world.nodes[node].process.marks_in_etcd = written;
                    }
                    done(world, result.map(|()| true));
                });
            }
        }
    }

    fn learn_marks(&mut self, node: usize, mut read: MarksByProcess) {
        let process = &mut self.nodes[node].process;
        if !read.is_empty() {
            read.remove(&process.life.to_string());
            process.marks.learn(read);
        }
    }
}

//! Performs the effects of the follow-ups core and of the reconciler.

use super::{Me, Simulated, kept_in};
use crate::{
    domain::{
        booking::follow_ups::{self, FollowUps},
        cluster::region::{self, Region},
        reconciling::reconciler::{self, Reconciler},
        storage::recorder::Lane,
    },
    world::World,
};

impl Simulated for FollowUps {
    kept_in!(follow_ups, FollowUps);

    fn create(world: &mut World, _: usize, _: usize) -> Self {
        Self::new(&world.load.abilities())
    }

    fn view(world: &World, node: usize) -> follow_ups::View {
        let published = &world.nodes[node].process.published;
        follow_ups::View {
            homes: published.homes.clone(),
            suppliers: published.suppliers.clone(),
            frequency: published.frequency.clone(),
            accounts: published.accounts.clone(),
        }
    }

    fn perform(world: &mut World, me: Me, effect: follow_ups::Effect) {
        use follow_ups::{Effect, Input};
        match effect {
            Effect::Take(queue, take) => world.query::<Self, _>(
                me,
                move |sql| sql.take_follow_ups(&take),
                move |jobs| Input::Taken(queue, jobs),
            ),
            Effect::Clear(queue, id) => {
                let loss = world.sql.frequency.value.lost;
                world.clear(me.node, id.clone(), move |world, clearance| {
                    world.check_clearance(id.clone(), clearance, loss);
                    world.feed::<Self>(me, Input::Cleared(queue, id, clearance));
                });
            }
            Effect::Call(queue, call) => {
                let id = call.id.clone();
                world.ask_supplier(
                    me.node,
                    move |world| world.serve_follow_up(&call),
                    move |world, result| {
                        world.feed::<Self>(me, Input::Answered(queue, id, result.into()))
                    },
                );
            }
            Effect::Record(queue, id, lane, change) => {
                world.record(me.node, lane, *change, move |world, outcome| {
                    world.feed::<Self>(me, Input::Recorded(queue, id, outcome.into()));
                });
            }
            Effect::Publish(_) => {}
            Effect::Log(line) => world.log(me, line),
        }
    }
}

impl Simulated for Reconciler<()> {
    kept_in!(reconciler, Reconciler);

    fn create(world: &mut World, _: usize, _: usize) -> Self {
        let load = &world.load;
        Self::new(reconciler::Setup {
            suppliers: load.abilities(),
            resumes: load.resumes_after_loss,
            configured_period: load.period,
        })
    }

    fn view(world: &World, node: usize) -> reconciler::View {
        let published = &world.nodes[node].process.published;
        reconciler::View {
            stations: world.load.catalogue.stations.clone(),
            frequency: published.frequency.clone(),
            homes: published.homes.clone(),
            last_polls: Some(published.last_polls.clone()),
        }
    }

    fn perform(world: &mut World, me: Me, effect: reconciler::Effect<()>) {
        use reconciler::{Effect, Input};
        match effect {
            Effect::ReadStored { tickets_since } => {
                world.query::<Self, _>(
                    me,
                    move |sql| sql.stored_for_reconciling(tickets_since).into(),
                    Input::StoredRead,
                );
            }
            // A history is shorter than the margin, so every listing has all of it.
            Effect::List { supplier, cursor, .. } => world.ask_supplier(
                me.node,
                move |world| world.listing(supplier, cursor),
                move |world, page| world.feed::<Self>(me, Input::Listed(page)),
            ),
            Effect::ReadKnown(items) => {
                world.query::<Self, _>(me, move |sql| sql.known(&items), Input::KnownRead);
            }
            Effect::Record(id, change) => {
                world.record(me.node, Lane::Urgent, *change, move |world, outcome| {
                    world.feed::<Self>(me, Input::Recorded(id, outcome.into()));
                });
            }
            Effect::Call(call) => {
                let id = call.id.clone();
                world.ask_supplier(
                    me.node,
                    move |world| world.serve_stray(&call),
                    move |world, state| world.feed::<Self>(me, Input::Answered(id, state)),
                );
            }
            Effect::Save(run) => {
                let now = world.clock(me.node).wall;
                world.call_sql_marked(
                    me.node,
                    move |world| world.save_and_check_run(&run, now),
                    move |world, result| world.feed::<Self>(me, Input::Saved(result)),
                );
            }
            Effect::WakeRegion => world.send::<Region>(me.node, 0, region::Input::Wake),
            Effect::Answer(..) | Effect::Publish(_) => {}
            Effect::Log(line) => world.log(me, line),
        }
    }
}

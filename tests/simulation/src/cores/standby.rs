//! Performs the standby's effects.

use super::{Me, Simulated, kept_in};
use crate::{
    domain::{
        cluster::{
            region::{self, Region},
            standby::{Effect, Input, Setup, Standby, View},
        },
        railway::route::ShardId,
    },
    models::sql::Sql,
    network::Service,
    world::World,
};

impl Simulated for Standby {
    kept_in!(standby, Standby);

    fn create(world: &mut World, node: usize, _: usize) -> Self {
        let setup = Setup { node: world.nodes[node].name.into(), process: world.new_id() };
        Self::new(setup, world.published(node).covers.clone())
    }

    fn view(world: &World, node: usize) -> View {
        let published = &world.nodes[node].process.published;
        View {
            cluster: published.cluster.clone(),
            assignment: published.assignment.clone(),
            last_heartbeat_failed: published.last_heartbeat_failed,
        }
    }

    fn perform(world: &mut World, me: Me, effect: Effect) {
        let node = me.node;
        let name = world.nodes[node].name;
        match effect {
            Effect::Send(_) if world.is_cut(node, Service::Nats) => {}
            Effect::Send(beacon) => {
                let hear = move |world: &mut World, to| {
                    world.beacon_arrives(node, to);
                    world.feed_current::<Self>(to, 0, Input::Heard(beacon.clone()));
                };
                world.deliver(node, hear.clone());
                world.broadcast(node, hear);
            }
            Effect::Cover(covers) => {
                world.tell(format_args!("{name} covers {:?}", covers.keys()));
                world.published(node).covers = covers;
                world.send::<Region>(node, 0, region::Input::CoversChanged);
            }
            Effect::TakeOver { seen, above } => {
                seen.iter().for_each(|(_, fence)| world.check_take_over(node, &fence.owner));
                let take =
                    move |world: &mut World| Ok(world.take_over_and_check(node, &seen, above));
                world.call_sql(node, take, move |world, taken| {
                    world.feed::<Self>(me, Input::TakenOver(taken));
                });
            }
            Effect::ReadRoutes(shards) => {
                let read = |sql: &mut Sql| {
                    let routes = |id: ShardId| (id, sql.shard(id).checkpoint.routes.clone());
                    shards.into_iter().map(routes).collect()
                };
                world.query::<Self, _>(me, read, Input::RoutesRead);
            }
            Effect::PublishRoutes(routes) => world.published(node).standby_routes = routes.into(),
            Effect::WakeRegion => world.send::<Region>(node, 0, region::Input::Wake),
            Effect::Reached(_) | Effect::CountTaken(_) => {}
            Effect::Log(line) => world.log(me, line),
            Effect::Stop => *world.slot::<Self>(node, 0) = None,
        }
    }
}

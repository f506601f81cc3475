//! Each node's cache of last polls, and how NATS and Redis fill it.

use std::{collections::BTreeMap, rc::Rc, sync::Arc};

use crate::{
    cores::Me,
    domain::{
        polling::{
            following::Audience,
            observation::{Observation, Seen},
        },
        railway::route::Route,
        shard::{Input, Shard},
    },
    network::Service,
    world::World,
};

impl World {
    pub fn keep_last_poll(&mut self, node: usize, route: Route, seen: Observation) {
        let now = self.clock(node).wall;
        let polls = &mut self.published(node).last_polls;
        if polls.get(&route).is_none_or(|known| seen.replaces(known, now)) {
            Arc::make_mut(polls).insert(route, seen);
        }
    }

    pub fn share_last_poll(
        &mut self,
        node: usize,
        route: Route,
        seen: Observation,
        audience: Audience,
    ) {
        if !self.is_cut(node, Service::Redis) {
            self.redis.last_polls.insert(route, seen.clone());
        }
        self.broadcast(node, move |world, to| {
            if world.follows(to, route) {
                world.keep_last_poll(to, route, seen.clone());
            } else if audience == Audience::Everyone {
                world.keep_last_poll(
                    to,
                    route,
                    Observation { fresh_until: seen.at, ..seen.clone() },
                );
            }
        });
    }

    pub fn share_unchanged(&mut self, node: usize, seen: Vec<Seen>) {
        if !self.is_cut(node, Service::Redis) {
            renew(&mut self.redis.last_polls, &seen);
        }
        let seen = Rc::new(seen);
        self.broadcast(node, move |world, to| {
            if seen.iter().any(|one| world.follows(to, one.route)) {
                renew(Arc::make_mut(&mut world.published(to).last_polls), &seen);
            }
        });
    }

    /// A history is too short for a node to stop following a shard.
    fn follows(&mut self, node: usize, route: Route) -> bool {
        let shard = route.pair.shard(self.load.shards);
        self.is_cut(node, Service::Redis) || self.published(node).following.contains(&shard)
    }

    pub fn fetch_last_polls(&mut self, shard: Me, routes: Vec<Route>, then: Option<Route>) {
        let shards = self.load.shards;
        self.published(shard.node)
            .following
            .extend(routes.iter().map(|one| one.pair.shard(shards)));
        let read = move |world: &mut Self| -> Vec<(Route, Observation)> {
            let kept = |route| Some((route, world.redis.last_polls.get(&route)?.clone()));
            routes.into_iter().filter_map(kept).collect()
        };
        self.call(shard.node, Service::Redis, read, move |world, found| {
            for (route, seen) in found.unwrap_or_default() {
                world.keep_last_poll(shard.node, route, seen);
            }
            world.feed::<Shard>(shard, Input::LastPollsFetched(then));
        });
    }
}

fn renew(polls: &mut BTreeMap<Route, Observation>, seen: &[Seen]) {
    for seen in seen {
        if let Some(known) = polls.get_mut(&seen.route) {
            known.renew(seen);
        }
    }
}

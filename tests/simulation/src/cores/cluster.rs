//! Performs the effects of the region, of membership and of the coordinator.

use super::{Me, Simulated, kept_in};
use crate::{
    domain::{
        calendar::Time,
        cluster::{
            budget_shares::{Budgets, PoolChange},
            coordinator::{self, Coordinator},
            heartbeat::Report,
            membership::{self, Membership},
            placement::Assignment,
            region::{self, Region},
            registry::Enrolment,
            standby::{self, Standby},
        },
        railway::route::ShardId,
        shard::{self, Directive, Shard, ShardStatus},
        storage::{
            Unavailable,
            loss_guard::{self, Guard},
        },
    },
    models::sql::Sql,
    network::Service,
    node::Lifecycle,
    world::World,
};

impl Simulated for Region {
    kept_in!(region, Region);

    fn create(world: &mut World, node: usize, _: usize) -> Self {
        let setup = region::Setup {
            node: world.nodes[node].name.into(),
            zone: (node % world.load.zones).to_string(),
            shards: world.load.shards,
            is_alone: world.load.is_alone,
            lookups_only: false,
            budgets: Budgets { grab: world.load.budget, query: 1.0 },
            learns: true,
        };
        let running = world.published(node).shards.iter().map(|(id, (told, _))| (*id, *told));
        Self::new(setup, running.collect())
    }

    fn view(world: &World, node: usize) -> region::View {
        let process = &world.nodes[node].process;
        let published = &process.published;
        region::View {
            cluster: published.cluster.clone(),
            membership: published.membership.clone(),
            assignment: published.assignment.clone(),
            covers: published.covers.clone(),
            frequency: published.frequency.clone(),
            shards: published
                .shards
                .iter()
                .map(|(id, (_, status))| (*id, status.clone()))
                .collect(),
            writes: world.nodes[node].writability(),
            is_leaving: process.lifecycle == Lifecycle::Stopping,
        }
    }

    fn perform(world: &mut World, me: Me, effect: region::Effect) {
        use region::{Effect, Input};
        let node = me.node;
        match effect {
            Effect::Survey => {
                world.survey(node, move |world, result| {
                    world.feed::<Self>(me, Input::Surveyed(result))
                });
            }
            Effect::RunShard(id, directive) => world.run_shard(node, id, directive),
            Effect::StopShard(id) => {
                world.check_hand_over(node, id);
                world.published(node).shards.remove(&id);
                *world.slot::<Shard>(node, id.index()) = None;
            }
            Effect::PublishHomes(homes) => world.published(node).homes = homes.into(),
            Effect::PublishAllowances(allowances) => world.published(node).allowances = allowances,
            Effect::ChangePool(change) => world.change_pool(node, change),
            Effect::AnnouncePauses => {
                let until = world.paused_until(node);
                world.broadcast(node, move |world, to| {
                    world.change_pool(to, PoolChange::PauseGrab(until))
                });
            }
            Effect::WriteHeartbeat(at, report) => {
                let name = world.nodes[node].name;
                let is_leaving = report.leaving;
                let report = Report {
                    grab_paused_until: world.paused_until(node),
                    unwanted_tickets: world.published(node).unwanted_tickets.clone(),
                    ..world.published(node).suppliers.add_to(*report, at)
                };
                let write = move |world: &mut World| {
                    world.heartbeat_arrives(node, is_leaving);
                    world.sql.write_heartbeat(name, at, report);
                    Ok(())
                };
                world.call_sql(node, write, move |world, result| {
                    world.published(node).last_heartbeat_failed = result.is_err();
                    world.feed::<Self>(me, Input::HeartbeatWritten(result));
                });
            }
            Effect::WakeCoordinator => {
                world.feed_current::<Coordinator>(node, 0, coordinator::Input::Wake)
            }
            Effect::Reached(_) | Effect::Measured { .. } => {}
            Effect::Log(line) => world.log(me, line),
            Effect::Stop => {
                *world.slot::<Self>(node, 0) = None;
                world.send::<Guard<u64>>(node, 0, loss_guard::Input::Leave);
            }
        }
    }
}

impl Simulated for Membership {
    kept_in!(membership, Membership);

    fn create(world: &mut World, node: usize, _: usize) -> Self {
        let members = vec!["first".into(), "second".into()];
        let setup = membership::Setup { node: world.nodes[node].name.into(), members };
        Self::new(setup, world.published(node).membership.clone())
    }

    fn view(world: &World, node: usize) -> membership::View {
        let process = &world.nodes[node].process;
        membership::View {
            cluster: process.published.cluster.clone(),
            assignment: process.published.assignment.clone(),
            is_leaving: process.lifecycle == Lifecycle::Stopping,
        }
    }

    fn perform(world: &mut World, me: Me, effect: membership::Effect) {
        use membership::{Effect, Input};
        let node = me.node;
        let name = world.nodes[node].name;
        match effect {
            Effect::Ask(request) => {
                let answer = move |world: &mut World| {
                    let answer = world.etcd.answer(name, request, world.now);
                    world.tell_watchers();
                    answer
                };
                world.call(node, Service::Etcd, answer, move |world, answer| {
                    let answer = answer.unwrap_or_else(|why| Err(why.to_string()));
                    world.feed::<Self>(me, Input::Answered(answer));
                });
            }
            Effect::Publish(status) => {
                world.published(node).membership = status.clone();
                if status.enrolment == Enrolment::Duplicate {
                    world.fail(format!("{name} takes itself for a duplicate"));
                }
                world.enrolled(node);
            }
            Effect::Adopt(assignment) => world.adopt(node, assignment),
            Effect::WakeCoordinator => world.send::<Coordinator>(node, 0, coordinator::Input::Wake),
            // Every node that etcd can reach is told of its changes.
            Effect::Watch | Effect::Reached(_) => {}
            Effect::Log(line) => world.log(me, line),
            Effect::Stop => world.departed(node),
        }
    }
}

impl Simulated for Coordinator {
    kept_in!(coordinator, Coordinator);

    fn create(world: &mut World, node: usize, _: usize) -> Self {
        Self::new(world.nodes[node].name.into())
    }

    fn view(world: &World, node: usize) -> coordinator::View {
        let published = &world.nodes[node].process.published;
        coordinator::View {
            cluster: published.cluster.clone(),
            membership: published.membership.clone(),
            assignment: published.assignment.clone(),
            last_heartbeat_failed: published.last_heartbeat_failed,
        }
    }

    fn perform(world: &mut World, me: Me, effect: coordinator::Effect) {
        use coordinator::{Effect, Input};
        match effect {
            Effect::Mint { above } => {
                world.query::<Self, _>(me, move |sql| sql.mint_generation(above), Input::Minted);
            }
            Effect::Assign { next, registry, lease } => {
                let assign = move |world: &mut World| {
                    let is_written = world.etcd.assign(&next, &registry, lease, world.now);
                    world.tell_watchers();
                    is_written
                };
                world.call(me.node, Service::Etcd, assign, move |world, result| {
                    world.feed::<Self>(me, Input::Assigned(result.map_err(|why| why.to_string())));
                });
            }
            Effect::Adopt(assignment) => world.adopt(me.node, assignment),
            Effect::Save(assignment) => {
                let save = move |sql: &mut Sql| {
                    if assignment.generation > sql.assignment.generation {
                        sql.assignment = assignment;
                    }
                };
                world.query::<Self, _>(me, save, Input::Saved);
            }
            Effect::Log(line) => world.log(me, line),
        }
    }
}

impl World {
    /// As `Documents::survey` does.
    pub fn survey(
        &mut self,
        node: usize,
        done: impl FnOnce(&mut Self, Result<(), Unavailable>) + 'static,
    ) {
        let begun = self.clock(node);
        let read = |Self { sql, .. }: &mut Self| {
            Ok((
                (sql.frequency.clone(), sql.accounts.clone()),
                sql.assignment.clone(),
                sql.shard_rows(),
                sql.heartbeats.clone(),
            ))
        };
        self.call_sql(node, read, move |world, rows| {
            let now = world.clock(node);
            let published = world.published(node);
            let result = rows.map(|((frequency, accounts), assignment, shards, heartbeats)| {
                published.frequency = frequency;
                published.accounts = accounts;
                if assignment.generation > published.assignment.generation {
                    published.assignment = assignment;
                }
                published.cluster =
                    published.cluster.followed_by(begun, shards, heartbeats, now).into();
            });
            let has_read = result.is_ok();
            done(world, result);
            if has_read {
                world.feed_current::<Standby>(node, 0, standby::Input::Surveyed);
            }
        });
    }

    fn adopt(&mut self, node: usize, assignment: Assignment) {
        let known = &mut self.published(node).assignment;
        if assignment.generation >= known.generation {
            *known = assignment.into();
        }
        self.send::<Region>(node, 0, region::Input::Wake);
    }

    fn run_shard(&mut self, node: usize, id: ShardId, directive: Directive) {
        let at = self.clock(node).uptime;
        let shards = &mut self.published(node).shards;
        if let Some((told, _)) = shards.get_mut(&id) {
            *told = directive;
            return self.send::<Shard>(node, id.index(), shard::Input::Directed(directive));
        }
        shards.insert(id, (directive, ShardStatus::starting(at).into()));
        self.start_core::<Shard>(node, id.index());
    }

    fn tell_watchers(&mut self) {
        if std::mem::take(&mut self.etcd.has_changed) {
            for node in 0..self.nodes.len() {
                if !self.is_cut(node, Service::Etcd) {
                    self.send::<Membership>(node, 0, membership::Input::Watched(Ok(())));
                }
            }
        }
    }

    fn paused_until(&mut self, node: usize) -> Time {
        let now = self.clock(node).wall;
        self.nodes[node].process.pool.throttle.paused_until(now)
    }

    /// Only the `grab` pool is simulated.
    fn change_pool(&mut self, node: usize, change: PoolChange) {
        let now = self.clock(node).wall;
        let throttle = &mut self.nodes[node].process.pool.throttle;
        match change {
            PoolChange::SetGrabRate { rate, .. } => throttle.set_rate(rate, now),
            PoolChange::PauseGrab(until) => throttle.pause(until, now),
            PoolChange::LiftPauses => throttle.lift_pause(),
            PoolChange::AcceptedElsewhere => throttle.accepted_elsewhere(now),
            PoolChange::SetQueryRate(_) | PoolChange::PauseQuery(_) => {}
        }
    }
}

//! A node: its clock, its process, and how that starts and stops. It follows `src/node/mod.rs`.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use strum::EnumCount;

use crate::{
    cores::{Cores, Simulated},
    domain::{
        alerts::alerter::Alerter,
        booking::{Booking, follow_ups::FollowUps, releaser::Releaser, suppliers::Suppliers},
        calendar::Time,
        cluster::{
            coordinator::{Coordinator, generation_floor},
            heartbeat::UnwantedTicket,
            membership::{self, Membership},
            placement::Assignment,
            region::{self, Region},
            registry::MembershipStatus,
            standby::{self, Covers, Standby},
            status::ClusterStatus,
        },
        order::Accounts,
        polling::{
            budget::Allowances, frequency::Frequency, observation::Observation, throttle::Throttle,
        },
        protocol::{Now, Uptime},
        railway::route::{Route, ShardId},
        reconciling::reconciler::Reconciler,
        shard::{Directive, ShardStatus},
        storage::{
            Outcome, RoutesByShard, Versioned, Writability,
            high_water::{Expected, Marks},
            loss_guard::{Clearance, Guard},
            maintenance::Maintenance,
            recorder::{Lane, Recorder},
        },
        webhooks::notifier::Notifier,
    },
    load::{MOST_NODES, START},
    models::railway::Pool,
    network::Service,
    world::World,
};

const NAMES: [&str; MOST_NODES] = ["a", "b", "c", "d", "e"];
/// A process that has ended by itself is started again after this long, and one that starts asks
/// its database again.
const RESTART_MS: i64 = 1000;
const HAND_OVER_MS: i64 = 30_000;

pub struct Node {
    pub name: &'static str,
    /// By `Service`.
    pub cut_until: [i64; Service::COUNT],
    /// How far its wall clock is ahead.
    skew: i64,
    /// The file where a node alone keeps its marks.
    pub mark_file: Marks,
    pub process: Process,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Lifecycle {
    #[default]
    Down,
    Enrolling,
    Joining,
    Verifying,
    Surveying,
    Running,
    Stopping,
}

/// All that dies with a process.
#[derive(Default)]
pub struct Process {
    /// Tells it from the node's other processes.
    pub life: u64,
    pub lifecycle: Lifecycle,
    pub started_at: i64,
    pub frozen_until: i64,
    pub cores: Cores,
    pub published: Published,
    pub marks: Expected,
    /// Its own marks, as it last wrote them to etcd.
    pub marks_in_etcd: Marks,
    pub pool: Pool,
    /// Who waits for a recorder, and who for the guard.
    pub recording: BTreeMap<u64, (Lane, Callback<Outcome>)>,
    pub clearing: BTreeMap<u64, Callback<Clearance>>,
}

pub type Callback<T> = Box<dyn FnOnce(&mut World, T)>;

/// What lies in a process's watch channels.
#[derive(Default)]
pub struct Published {
    pub frequency: Arc<Versioned<Frequency>>,
    pub assignment: Arc<Assignment>,
    pub cluster: Arc<ClusterStatus>,
    pub membership: Arc<MembershipStatus>,
    pub suppliers: Arc<Suppliers>,
    pub accounts: Arc<Accounts>,
    pub covers: Arc<Covers>,
    pub standby_routes: Arc<RoutesByShard>,
    pub homes: Arc<Vec<ShardId>>,
    pub allowances: Allowances,
    pub shards: BTreeMap<ShardId, (Directive, Arc<ShardStatus>)>,
    pub last_polls: Arc<BTreeMap<Route, Observation>>,
    pub following: BTreeSet<ShardId>,
    pub unwanted_tickets: Vec<UnwantedTicket>,
    pub stations_fetched_at: Time,
    pub last_heartbeat_failed: bool,
}

impl Node {
    pub fn new(index: usize) -> Self {
        Self {
            name: NAMES[index],
            cut_until: [0; Service::COUNT],
            skew: 0,
            mark_file: Marks::new(),
            process: Process::default(),
        }
    }

    pub fn step_clock(&mut self, by: i64) {
        self.skew += by;
        // A pool goes by the wall clock, so one that is set forward ends its waits early.
        self.process.pool.refused_until = 0;
        self.process.pool.requests.clear();
    }

    pub fn writability(&self) -> Writability {
        Writability {
            last_heartbeat_failed: self.process.published.last_heartbeat_failed,
            failure: None,
        }
    }
}

impl World {
    pub fn clock(&self, node: usize) -> Now {
        let node = &self.nodes[node];
        Now {
            wall: Time(START.0 + self.now + node.skew),
            uptime: Uptime(self.now - node.process.started_at),
        }
    }

    pub fn published(&mut self, node: usize) -> &mut Published {
        &mut self.nodes[node].process.published
    }

    /// One that takes requests, if there is any.
    pub fn any_serving_node(&mut self) -> Option<usize> {
        let first = self.dice.below(self.nodes.len());
        let mut in_turn = (first..self.nodes.len()).chain(0..first);
        in_turn.find(|&node| {
            let process = &self.nodes[node].process;
            process.lifecycle == Lifecycle::Running && process.frozen_until <= self.now
        })
    }

    pub fn start_node(&mut self, node: usize) {
        if self.nodes[node].process.lifecycle != Lifecycle::Down {
            return;
        }
        let name = self.nodes[node].name;
        self.tell(format_args!("{name} starts"));
        self.nodes[node].process = Process {
            life: self.new_id(),
            lifecycle: Lifecycle::Enrolling,
            started_at: self.now,
            ..Process::default()
        };
        let now = self.clock(node).wall;
        let throttle = &mut self.nodes[node].process.pool.throttle;
        *throttle = Throttle::new(self.load.budget);
        throttle.start(now);
        self.published(node).suppliers = Suppliers::new(&self.load.abilities()).into();
        if self.load.is_alone {
            return self.take_every_shard(node);
        }
        self.start_core::<Coordinator>(node, 0);
        self.start_core::<Membership>(node, 0);
    }

    fn take_every_shard(&mut self, node: usize) {
        let Node { name, mark_file, process, .. } = &mut self.nodes[node];
        process.marks.inherit(mark_file.clone());
        process.published.membership = MembershipStatus::alone(name).into();
        let name = *name;
        let now = self.clock(node).wall;
        let mint = move |Self { sql, .. }: &mut Self| {
            Ok(sql.mint_generation(generation_floor(&sql.shard_rows(), now)))
        };
        self.call_sql(node, mint, move |world, minted| match minted {
            Ok(generation) => {
                world.raise_every_fence(
                    node,
                    Assignment::alone(name, world.load.shards, generation),
                );
            }
            Err(_) => world.after_on(node, RESTART_MS, move |world| world.take_every_shard(node)),
        });
    }

    fn raise_every_fence(&mut self, node: usize, plan: Assignment) {
        let take = move |world: &mut Self| {
            for (id, tenure) in (0..).map(ShardId).zip(&plan.shards) {
                world.sql.take_over(id, tenure);
            }
            Ok(plan)
        };
        self.call_sql(node, take, move |world, plan| match plan {
            Ok(plan) => {
                world.published(node).assignment = plan.into();
                world.enrolled(node);
            }
            Err(_) => world.after_on(node, RESTART_MS, move |world| world.take_every_shard(node)),
        });
    }

    pub fn enrolled(&mut self, node: usize) {
        if self.advance(node, Lifecycle::Enrolling, Lifecycle::Joining) {
            self.wait_for_admission(node);
        }
    }

    fn wait_for_admission(&mut self, node: usize) {
        let Node { name, process: Process { published, .. }, .. } = &self.nodes[node];
        if published.membership.admits(name, &published.cluster) {
            self.advance(node, Lifecycle::Joining, Lifecycle::Verifying);
            return self.start_core::<Guard<u64>>(node, 0);
        }
        self.survey(node, move |world, _| {
            world.after_on(node, 200, move |world| world.wait_for_admission(node));
        });
    }

    pub fn marks_checked(&mut self, node: usize) {
        if self.advance(node, Lifecycle::Verifying, Lifecycle::Surveying) {
            self.survey_and_start_work(node);
        }
    }

    fn survey_and_start_work(&mut self, node: usize) {
        self.survey(node, move |world, result| match result {
            Ok(()) => world.start_work(node),
            Err(_) => {
                world.after_on(node, RESTART_MS, move |world| world.survey_and_start_work(node))
            }
        });
    }

    fn start_work(&mut self, node: usize) {
        self.advance(node, Lifecycle::Surveying, Lifecycle::Running);
        self.start_core::<Region>(node, 0);
        if !self.load.is_alone {
            self.start_core::<Standby>(node, 0);
        }
        self.start_core::<Booking>(node, 0);
        self.start_core::<Releaser>(node, 0);
        self.start_core::<Recorder<u64>>(node, Lane::Urgent as usize);
        self.start_core::<Recorder<u64>>(node, Lane::Background as usize);
        if self.load.has_after_sales {
            self.start_core::<FollowUps>(node, 0);
            self.start_core::<Reconciler<()>>(node, 0);
        }
        if self.load.has_side_work {
            self.start_core::<Notifier>(node, 0);
            self.start_core::<Alerter>(node, 0);
            self.start_core::<Maintenance>(node, 0);
        }
    }

    fn advance(&mut self, node: usize, from: Lifecycle, to: Lifecycle) -> bool {
        let lifecycle = &mut self.nodes[node].process.lifecycle;
        let is_there = *lifecycle == from;
        if is_there {
            *lifecycle = to;
        }
        is_there
    }

    /// As on SIGTERM.
    pub fn drain_process(&mut self, node: usize) {
        if self.advance(node, Lifecycle::Running, Lifecycle::Stopping) {
            self.hand_over(node, self.now + HAND_OVER_MS);
        }
    }

    fn hand_over(&mut self, node: usize, give_up_at: i64) {
        let view = <Coordinator as Simulated>::view(self, node);
        let Node { name, process, .. } = &self.nodes[node];
        if self.now < give_up_at
            && view.awaits_hand_over(name, &process.published.homes, self.clock(node))
        {
            self.send::<Region>(node, 0, region::Input::Wake);
            return self.after_on(node, 200, move |world| world.hand_over(node, give_up_at));
        }
        self.send::<Standby>(node, 0, standby::Input::Close);
        self.send::<Region>(node, 0, region::Input::Close);
        // The node waits three seconds for each of its last steps.
        self.after_on(node, 9000, move |world| world.end_process(node, RESTART_MS));
    }

    pub fn marks_left(&mut self, node: usize) {
        if self.load.is_alone {
            self.departed(node);
        } else {
            self.send::<Membership>(node, 0, membership::Input::Depart);
        }
    }

    pub fn departed(&mut self, node: usize) {
        self.end_process(node, RESTART_MS);
    }

    pub fn end_process(&mut self, node: usize, restart_after: i64) {
        let name = self.nodes[node].name;
        self.tell(format_args!("{name} ends"));
        self.nodes[node].process = Process { life: self.new_id(), ..Process::default() };
        self.excuse_a_loss_without_trace();
        self.after(restart_after, move |world| world.start_node(node));
    }
}

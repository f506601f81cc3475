//! Histories with one fault and no other, in which the cluster is held to its figures.

use std::collections::BTreeSet;

use strum::VariantArray;

use crate::{
    coverage::Subject,
    dice::Dice,
    domain::{
        order::{Order, State, want::OrderId},
        railway::{route::ShardId, seats::Class},
    },
    load::{START, Workload},
    network::Service,
    world::{HEALED_AT, World},
};

/// By then the nodes have their shards, and the standbys know the routes.
const SETTLED_AT: i64 = 7500;
const ENDS_AT: i64 = HEALED_AT - 100;
const LOOK_EVERY_MS: i64 = 100;
const MATCHING_WITHIN_MS: i64 = 3000;
const PURCHASE_MS: i64 = 1000;
/// A cover of a node that has only lost NATS ends within this.
const LONGEST_FALSE_ALARM_MS: i64 = 1500;

#[derive(Debug, Clone, Copy, PartialEq, VariantArray, strum::VariantNames)]
pub enum Drill {
    Kill,
    Freeze,
    Partition,
    /// It is killed, and starts again at once.
    Restart,
    /// It is killed while nobody can reach SQL, so its routes are only covered.
    KillWithoutSql,
    /// It freezes again and again, each time for long enough to lose its shards.
    Stutter,
    OneLosesNats,
    AllLoseNats,
    OneLosesSql,
    AllLoseSql,
}

/// A drill under way.
struct Run {
    drill: Drill,
    victim: usize,
    began: i64,
    /// One for each route, with seats to match.
    orders: Vec<OrderId>,
    /// The shards that have at some time been with another node than the victim.
    elsewhere: BTreeSet<ShardId>,
}

impl Drill {
    pub fn draw(dice: &mut Dice, load: &Workload) -> Option<Self> {
        let drill = dice.pick(<Self as VariantArray>::VARIANTS);
        let fits = !load.is_alone
            && !load.is_short_of_budget()
            && (load.nodes > 1 || drill == Self::Restart);
        (fits && dice.percent(20)).then_some(drill)
    }

    /// By how much a route's gap may exceed its period.
    fn lateness_ms(self) -> i64 {
        match self {
            Self::Kill | Self::KillWithoutSql => 1000,
            Self::Freeze | Self::Partition | Self::Stutter => 1500,
            Self::Restart => 2500,
            Self::OneLosesNats | Self::AllLoseNats | Self::OneLosesSql | Self::AllLoseSql => 200,
        }
    }

    /// Whether the others are to do all of the victim's work.
    fn is_fatal(self) -> bool {
        matches!(self, Self::Kill | Self::Freeze | Self::Partition)
    }
}

impl World {
    pub fn plan_drill(&mut self, drill: Drill) {
        self.coverage.count(Subject::Drill, drill as usize);
        // First class is never on sale, so these keep every route watched.
        for route in 0..self.load.routes {
            self.store_order(route, Class::First);
        }
        let start = self.dice.within(SETTLED_AT..=SETTLED_AT + 2000);
        self.after(start, move |world| world.begin_drill(drill));
    }

    fn store_order(&mut self, route: usize, class: Class) -> OrderId {
        self.progress.orders_placed += 1;
        let id = OrderId(self.progress.orders_placed);
        self.progress.of_drill.insert(id);
        let mut spec = self.load.catalogue.specs[route].clone();
        spec.asked.classes = vec![class];
        self.sql.admit(Order::new(id, 1, spec), START);
        id
    }

    fn begin_drill(&mut self, drill: Drill) {
        let victim = self.dice.below(self.nodes.len());
        let name = self.nodes[victim].name;
        let length = ENDS_AT - self.now;
        // A node that starts waits for each silent etcd member in turn, which may have marks.
        let has_etcd = drill == Drill::Restart || self.dice.percent(50);
        self.tell(format_args!("DRILL {drill:?} (node {name}, etcd is up: {has_etcd})"));
        if !has_etcd {
            self.stop_etcd(length);
        }
        match drill {
            Drill::Kill => self.end_process(victim, length),
            Drill::Freeze => self.freeze(victim, length),
            Drill::Partition => {
                use Service::{Etcd, Nats, Railway, Redis, Sql, Supplier};
                for service in [Sql, Etcd, Nats, Redis, Supplier, Railway] {
                    self.cut(victim, service, length);
                }
            }
            Drill::Restart => self.end_process(victim, 100),
            Drill::KillWithoutSql => {
                self.cut_all(Service::Sql, length);
                self.end_process(victim, length);
            }
            Drill::Stutter => {
                for delay in (0..length - 2500).step_by(3500) {
                    self.after(delay, move |world| world.freeze(victim, 2500));
                }
            }
            Drill::OneLosesNats => self.cut(victim, Service::Nats, length),
            Drill::AllLoseNats => self.cut_all(Service::Nats, length),
            Drill::OneLosesSql => self.cut(victim, Service::Sql, length),
            Drill::AllLoseSql => self.cut_all(Service::Sql, length - 2000),
        }
        let mut orders = Vec::new();
        for route in (0..self.load.routes).filter(|_| drill.is_fatal()) {
            orders.push(self.store_order(route, Class::Second));
            self.railway.seats[route][0] += 20;
        }
        self.watch_drill(Run {
            drill,
            victim,
            began: self.now,
            orders,
            elsewhere: BTreeSet::new(),
        });
    }

    fn watch_drill(&mut self, mut run: Run) {
        let verdict = self.no_poll_is_late(run.drill).and_then(|()| match run.drill {
            Drill::Kill | Drill::Freeze | Drill::Partition => self.others_do_its_work(&mut run),
            Drill::Restart | Drill::KillWithoutSql => Ok(()),
            Drill::Stutter => self.no_shard_goes_back(&mut run),
            Drill::OneLosesNats | Drill::AllLoseNats | Drill::OneLosesSql | Drill::AllLoseSql => {
                self.standbys_keep_still(&run)
            }
        });
        if let Err(why) = verdict {
            let lasted = self.now - run.began;
            self.fail(format!("{lasted} ms into the drill {:?}, {why}", run.drill));
        } else if self.now + LOOK_EVERY_MS < ENDS_AT {
            self.after(LOOK_EVERY_MS, |world| world.watch_drill(run));
        }
    }

    fn no_poll_is_late(&self, drill: Drill) -> Result<(), String> {
        let longest = self.load.period.as_millis() as i64 + drill.lateness_ms();
        for route in self.load.routes() {
            let gap = self.progress.longest_recent_gap(*route, self.now);
            if gap > longest {
                return Err(format!("{route} has gone {gap} ms without a poll"));
            }
        }
        Ok(())
    }

    fn others_do_its_work(&self, run: &mut Run) -> Result<(), String> {
        let overtime = self.now - run.began - MATCHING_WITHIN_MS;
        for id in (0..self.load.shards).map(ShardId) {
            let is_matching = |node: usize| {
                let running = self.nodes[node].process.published.shards.get(&id);
                node != run.victim
                    && running.is_some_and(|(_, status)| status.load.ready_shards > 0)
            };
            // A later, planned move interrupts matching for as long as one read takes.
            if (0..self.nodes.len()).any(is_matching) {
                run.elsewhere.insert(id);
            } else if overtime >= 0 && !run.elsewhere.contains(&id) {
                return Err(format!("shard {id} is not matching"));
            }
        }
        let is_due = overtime > self.load.period.as_millis() as i64 + PURCHASE_MS;
        let mut orders = self.sql.orders().filter(|order| run.orders.contains(&order.id));
        match orders.find(|order| is_due && order.state != State::Ticketed) {
            Some(order) => Err(format!("order {} has no ticket", order.id)),
            None => Ok(()),
        }
    }

    fn no_shard_goes_back(&self, run: &mut Run) -> Result<(), String> {
        for id in (0..self.load.shards).map(ShardId) {
            if self.sql.shard(id).row.fence.owner != self.nodes[run.victim].name {
                run.elsewhere.insert(id);
            } else if run.elsewhere.contains(&id) {
                return Err(format!("shard {id} has gone to the slow node"));
            }
        }
        Ok(())
    }

    fn standbys_keep_still(&self, run: &Run) -> Result<(), String> {
        let is_covering = self.nodes.iter().any(|node| !node.process.published.covers.is_empty());
        if self.signs.take_overs > 0 {
            Err("a standby has taken over".into())
        } else if is_covering && self.now - run.began > LONGEST_FALSE_ALARM_MS {
            Err("a shard is still polled twice".into())
        } else {
            Ok(())
        }
    }
}

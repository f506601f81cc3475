//! One history: virtual time, the queue of what happens next, and the trace.

use std::{cmp::Ordering, collections::BinaryHeap, fmt::Arguments, rc::Rc};

use crate::{
    checks::{
        money::Money, plans::Plans, progress::Progress, safety::Safety, standbys::SignsOfLife,
    },
    coverage::Coverage,
    dice::Dice,
    drills::Drill,
    faults::Faults,
    load::{Catalogue, Workload},
    models::{
        after_sales::AfterSales, etcd::Etcd, railway::Railway, redis::Redis, sql::Sql,
        suppliers::SupplierLedger,
    },
    node::Node,
};

/// Faults begin and end before this. All times are milliseconds from the start of the history.
pub const HEALED_AT: i64 = 16_000;
/// More steps than this in one millisecond are a core that spins.
const MOST_AT_ONE_TIME: u32 = 20_000;

pub type Action = Box<dyn FnOnce(&mut World)>;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Detail {
    None,
    /// Faults, commits, calls to suppliers, and what the nodes log.
    Story,
    Steps,
}

pub struct World {
    pub now: i64,
    pub dice: Dice,
    pub load: Workload,
    pub faults: Faults,
    pub nodes: Vec<Node>,
    pub sql: Sql,
    pub etcd: Etcd,
    pub redis: Redis,
    pub railway: Railway,
    pub suppliers: SupplierLedger,
    pub after_sales: AfterSales,
    pub money: Money,
    pub safety: Safety,
    pub plans: Plans,
    pub signs: SignsOfLife,
    pub progress: Progress,
    pub coverage: Coverage,
    pub detail: Detail,
    pub trace: Vec<String>,
    /// Of the time, node and phase of every step.
    pub digest: u64,
    pub failure: Option<String>,
    pub is_over: bool,
    queue: BinaryHeap<Scheduled>,
    last_id: u64,
}

struct Scheduled {
    at: i64,
    id: u64,
    /// The process that it happens in, if any. It waits while that is frozen, and dies with it.
    process: Option<(usize, u64)>,
    action: Action,
}

impl World {
    pub fn new(seed: u64, catalogue: Rc<Catalogue>, detail: Detail) -> Self {
        let mut dice = Dice(Dice(seed).roll());
        let load = Workload::draw(&mut dice, catalogue);
        Self {
            now: 0,
            faults: Faults::NONE,
            nodes: (0..load.nodes).map(Node::new).collect(),
            sql: Sql::new(load.shards, dice.pick(&[2, 1000])),
            etcd: Etcd::default(),
            redis: Redis::default(),
            railway: Railway::new(&load),
            suppliers: SupplierLedger::default(),
            after_sales: AfterSales::default(),
            money: Money::default(),
            safety: Safety::default(),
            plans: Plans::default(),
            signs: SignsOfLife::default(),
            progress: Progress::default(),
            coverage: Coverage::default(),
            dice,
            load,
            detail,
            trace: Vec::new(),
            digest: 0,
            failure: None,
            is_over: false,
            queue: BinaryHeap::new(),
            last_id: 0,
        }
    }

    pub fn run(&mut self) {
        for node in 0..self.nodes.len() {
            let delay = self.dice.within(0..=400);
            self.after(delay, move |world| world.start_node(node));
        }
        let drill = Drill::draw(&mut self.dice, &self.load);
        // A drill's figures are for orders of one seat, which families would take first.
        self.load.has_journeys &= drill.is_none();
        self.load.has_after_sales &= drill.is_none();
        self.plan_people();
        match drill {
            Some(drill) => self.plan_drill(drill),
            None => {
                self.faults = Faults::draw(&mut self.dice);
                self.plan_outages();
            }
        }
        self.after(HEALED_AT, Self::check_progress);

        let mut at_this_time = 0;
        while let Some(next) = self.queue.pop().filter(|_| !self.is_over) {
            at_this_time = if next.at == self.now { at_this_time + 1 } else { 0 };
            self.require(at_this_time < MOST_AT_ONE_TIME, format_args!("a core spins"));
            self.now = next.at;
            match next.process.map(|(node, life)| (&mut self.nodes[node], life)) {
                Some((node, life)) if node.process.life != life => {}
                Some((node, _)) if node.process.frozen_until > next.at => {
                    // A thawed process finds everything ready at once, in no particular order.
                    let at = node.process.frozen_until + self.dice.within(0..=3);
                    self.queue.push(Scheduled { at, ..next });
                }
                _ => (next.action)(self),
            }
        }
    }

    pub fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn after(&mut self, delay: i64, action: impl FnOnce(&mut Self) + 'static) {
        self.schedule(delay, None, Box::new(action));
    }

    /// Like `after`, inside the process that the node runs now.
    pub fn after_on(&mut self, node: usize, delay: i64, action: impl FnOnce(&mut Self) + 'static) {
        self.schedule(delay, Some((node, self.nodes[node].process.life)), Box::new(action));
    }

    pub fn schedule(&mut self, delay: i64, process: Option<(usize, u64)>, action: Action) {
        let id = self.new_id();
        self.queue.push(Scheduled { at: self.now + delay.max(0), id, process, action });
    }

    pub fn tell(&mut self, line: Arguments) {
        if self.detail >= Detail::Story {
            self.trace.push(format!("{:8.3}  {line}", self.now as f64 / 1000.0));
        }
    }

    pub fn require(&mut self, holds: bool, otherwise: Arguments) {
        if !holds {
            self.fail(otherwise.to_string());
        }
    }

    pub fn fail(&mut self, why: String) {
        self.failure.get_or_insert(why);
        self.is_over = true;
    }
}

impl Ord for Scheduled {
    /// The heap gives its greatest first.
    fn cmp(&self, other: &Self) -> Ordering {
        (other.at, other.id).cmp(&(self.at, self.id))
    }
}

impl PartialOrd for Scheduled {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Scheduled {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Scheduled {}

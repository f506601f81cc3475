//! The faults of a history. Each history gets only some kinds, so that rare mixes come up.

use strum::{EnumCount, VariantArray};

use crate::{
    coverage::Subject,
    dice::Dice,
    domain::storage::high_water::Marks,
    models::{redis::Redis, sql::Sql},
    network::Service,
    node::Node,
    world::{HEALED_AT, World},
};

/// What can go wrong with one message or call.
#[derive(Debug, Clone, Copy, PartialEq, EnumCount, strum::VariantNames)]
pub enum Mishap {
    SqlSlow,
    SqlRequestLost,
    SqlAnswerLost,
    /// It takes effect after its caller has given up.
    SqlLate,
    EtcdSlow,
    EtcdRequestLost,
    EtcdAnswerLost,
    EtcdLate,
    NatsLost,
    NatsRepeated,
    NatsReordered,
    RedisFails,
    SupplierSlow,
    SupplierRequestLost,
    SupplierAnswerLost,
    SupplierLate,
    SupplierBusy,
    AccountRefused,
    HoldPending,
    HoldUnsuitable,
    WrongPlace,
    HoldLapses,
    /// It turns out to have lapsed when it is paid for.
    LostAtConfirm,
    HoldRefused,
    PhantomSeats,
    EntryRefused,
    /// It wins a ticket just before it would have been withdrawn.
    EntryFilledAtLast,
    RefundRefused,
    RailwaySlow,
    RailwayFails,
    RailwayErrorPage,
    RailwayRefuses,
    ReceiverFails,
}

/// What happens to a node or a service, at one time or for a while.
#[derive(Debug, Clone, Copy, PartialEq, VariantArray, strum::VariantNames)]
pub enum Outage {
    Crash,
    Stop,
    Freeze,
    Panic,
    CutFromSql,
    CutFromEtcd,
    CutFromNats,
    CutFromRedis,
    CutFromAll,
    SqlDown,
    SqlGoesBack,
    NatsDown,
    EtcdDown,
    EtcdForgets,
    RedisFlushed,
    SuppliersDown,
    ClockSetBack,
    ClockSetForward,
    BookingPaused,
    DistributorPaused,
    Drained,
    WrongSettlement,
}

pub struct Faults {
    /// In percent, by `Mishap`.
    chances: [u8; Mishap::COUNT],
    /// If so, Redis never fails: noticing the loss is promised only while marks can be kept.
    pub sql_goes_back: bool,
    /// Those that it has lost.
    lost_marks: Marks,
}

impl Faults {
    pub const NONE: Self =
        Self { chances: [0; Mishap::COUNT], sql_goes_back: false, lost_marks: Marks::new() };

    pub fn draw(dice: &mut Dice) -> Self {
        let share = dice.pick(&[0, 10, 20, 35]);
        let mut chances = [0; Mishap::COUNT];
        for chance in &mut chances {
            *chance = if dice.percent(share) { dice.pick(&[3, 10, 30]) } else { 0 };
        }
        // It matters only to the later parts of a plan, which are few.
        if dice.percent(20) {
            chances[Mishap::LostAtConfirm as usize] = 30;
        }
        if dice.percent(30) {
            chances[Mishap::EntryFilledAtLast as usize] = 30;
        }
        let sql_goes_back = dice.percent(15);
        if sql_goes_back {
            chances[Mishap::RedisFails as usize] = 0;
        }
        Self { chances, sql_goes_back, lost_marks: Marks::new() }
    }
}

impl World {
    pub fn befalls(&mut self, mishap: Mishap) -> bool {
        let happens =
            self.now < HEALED_AT && self.dice.percent(self.faults.chances[mishap as usize]);
        if happens {
            self.coverage.count(Subject::Mishap, mishap as usize);
        }
        happens
    }

    pub fn plan_outages(&mut self) {
        let harms_marks = [Outage::CutFromRedis, Outage::CutFromAll, Outage::RedisFlushed];
        let mut outages = Vec::from_iter(self.faults.sql_goes_back.then_some(Outage::SqlGoesBack));
        for _ in 0..self.dice.within(0..=6) {
            let outage = self.dice.pick(<Outage as VariantArray>::VARIANTS);
            let is_barred = self.faults.sql_goes_back && harms_marks.contains(&outage);
            outages.extend((outage != Outage::SqlGoesBack && !is_barred).then_some(outage));
        }
        for outage in outages {
            // Services may be down before any node has started.
            let start = self.dice.within(-500..=HEALED_AT - 1000).max(0);
            let longest = self.dice.pick(&[600, 3000, 9000]).min(HEALED_AT - start - 100);
            let length = self.dice.within(50..=longest);
            let node = self.dice.below(self.nodes.len());
            self.after(start, move |world| world.strike(outage, node, length));
        }
    }

    fn strike(&mut self, outage: Outage, node: usize, length: i64) {
        let name = self.nodes[node].name;
        self.tell(format_args!("FAULT {outage:?} (node {name}, {length} ms)"));
        self.coverage.count(Subject::Outage, outage as usize);
        match outage {
            Outage::Crash => self.end_process(node, length),
            Outage::Stop => self.after_on(node, 0, move |world| world.drain_process(node)),
            Outage::Freeze => self.freeze(node, length),
            Outage::Panic => self.after_on(node, 0, move |world| world.panic_one_core(node)),
            Outage::CutFromSql => self.cut(node, Service::Sql, length),
            Outage::CutFromEtcd => self.cut(node, Service::Etcd, length),
            Outage::CutFromNats => self.cut(node, Service::Nats, length),
            Outage::CutFromRedis => self.cut(node, Service::Redis, length),
            Outage::CutFromAll => {
                for service in [Service::Sql, Service::Etcd, Service::Nats, Service::Redis] {
                    self.cut(node, service, length);
                }
            }
            Outage::SqlDown => self.cut_all(Service::Sql, length),
            Outage::NatsDown => self.cut_all(Service::Nats, length),
            Outage::SqlGoesBack => {
                let replica = self.sql.clone();
                self.after(length, |world| world.promote(replica));
            }
            Outage::EtcdDown => self.stop_etcd(length),
            Outage::EtcdForgets => self.etcd.forget_all(),
            Outage::RedisFlushed => self.redis = Redis::default(),
            Outage::SuppliersDown => self.cut_all(Service::Supplier, length),
            Outage::ClockSetBack => self.step_clocks(node, -1, length),
            Outage::ClockSetForward => self.step_clocks(node, 1, length),
            Outage::BookingPaused => {
                self.set_booking_paused(true);
                self.after(length, |world| world.set_booking_paused(false));
            }
            Outage::DistributorPaused => {
                self.change_rules(|rules| rules.paused = true);
                self.after(length, |world| world.change_rules(|rules| rules.paused = false));
            }
            Outage::Drained => {
                self.sql.set_draining(name, true);
                self.after(length, move |world| world.sql.set_draining(name, false));
            }
            Outage::WrongSettlement => self.settle_a_hold_by_hand(),
        }
    }

    pub fn freeze(&mut self, node: usize, length: i64) {
        let until = &mut self.nodes[node].process.frozen_until;
        *until = (self.now + length).max(*until);
        self.safety.out_of_touch_until(self.now + length);
    }

    pub fn stop_etcd(&mut self, length: i64) {
        self.cut_all(Service::Etcd, length);
        self.etcd.extend_leases(self.now + length);
    }

    pub fn cut_all(&mut self, service: Service, length: i64) {
        (0..self.nodes.len()).for_each(|node| self.cut(node, service, length));
    }

    pub fn cut(&mut self, node: usize, service: Service, length: i64) {
        let until = &mut self.nodes[node].cut_until[service as usize];
        *until = (self.now + length).max(*until);
        if service == Service::Sql {
            self.safety.out_of_touch_until(self.now + length);
        }
    }

    /// Steps the clock of one node or of all, and puts it right after `length`.
    fn step_clocks(&mut self, node: usize, direction: i64, length: i64) {
        let step = direction * self.dice.pick(&[300, 3000, 10_000, 60_000]);
        let nodes = if self.dice.percent(30) { 0..self.nodes.len() } else { node..node + 1 };
        self.tell(format_args!("the clocks of nodes {nodes:?} step by {step} ms"));
        self.safety.out_of_touch_until(self.now + length + step.abs());
        self.safety.has_clock_stepped = true;
        for node in nodes {
            self.nodes[node].step_clock(step);
            self.after(length, move |world| world.nodes[node].step_clock(-step));
        }
    }

    /// The primary dies, and a replica that lags takes its place. A loss that leaves no trace
    /// cannot be noticed, so it waits until some node knows the mark of a commit that will be lost.
    fn promote(&mut self, replica: Sql) {
        let lost = self.sql.marks_beyond(&replica);
        let is_known = |node: &Node| !node.process.marks.all().is_disjoint(&lost);
        if !lost.is_empty() && !self.nodes.iter().any(is_known) {
            if self.now + 100 < HEALED_AT {
                self.after(100, |world| world.promote(replica));
            }
            return;
        }
        self.tell(format_args!("the database goes back"));
        self.safety.out_of_touch_until(self.now);
        self.safety.has_gone_back = true;
        self.sql = replica;
        self.faults.lost_marks = lost;
    }

    /// Nothing is promised of a loss whose last trace has died with a process, so the history ends.
    pub fn excuse_a_loss_without_trace(&mut self) {
        let lost = &self.faults.lost_marks;
        let is_unnoticed = !self.sql.is_whole(lost) && self.sql.frequency.value.lost.is_none();
        let in_processes: Vec<Marks> =
            self.nodes.iter().map(|node| node.process.marks.all()).collect();
        let in_files = self.nodes.iter().map(|node| &node.mark_file);
        let in_services = self.redis.marks.values().chain(self.etcd.registry().marks.values());
        let mut kept = in_processes.iter().chain(in_files).chain(in_services);
        if is_unnoticed && kept.all(|marks| marks.is_disjoint(lost)) {
            self.tell(format_args!("EXCUSED: no trace of the loss is left"));
            self.is_over = true;
        }
    }
}

//! What the actors are to the shipped binary: it feeds each core, and performs its effects on the
//! models.

mod after_sales;
mod booking;
mod cluster;
mod shard;
mod side_work;
mod standby;
mod storage;

use std::fmt::Debug;

use crate::{
    coverage::Subject,
    domain::{
        alerts::alerter::Alerter,
        booking::{Booking, follow_ups::FollowUps, releaser::Releaser},
        cluster::{
            coordinator::Coordinator, membership::Membership, region::Region, standby::Standby,
        },
        protocol::{Core, Log},
        reconciling::reconciler::Reconciler,
        shard::Shard,
        storage::{
            Unavailable,
            loss_guard::Guard,
            maintenance::Maintenance,
            recorder::{Lane, Recorder},
        },
        webhooks::notifier::Notifier,
    },
    models::sql::Sql,
    world::{Detail, World},
};

/// The most that a history has.
const MAX_SHARDS: usize = 6;

pub trait Simulated: Core<Input: Debug> + Sized + 'static {
    const SUBJECT: Subject;

    /// A process has one slot for most cores, one for each lane's recorder, and one for each shard.
    fn slots(cores: &mut Cores) -> &mut [Option<Slot<Self>>];

    fn phase_number(&self) -> usize;

    fn create(world: &mut World, node: usize, index: usize) -> Self;

    fn view(world: &World, node: usize) -> Self::View;

    fn perform(world: &mut World, me: Me, effect: Self::Effect);
}

/// The items of `Simulated` that differ only in names.
macro_rules! kept_in {
    ($field:ident, $subject:ident) => {
        const SUBJECT: crate::coverage::Subject = crate::coverage::Subject::$subject;

        fn slots(cores: &mut super::Cores) -> &mut [Option<super::Slot<Self>>] {
            &mut cores.$field
        }

        fn phase_number(&self) -> usize {
            crate::domain::protocol::Core::phase(self) as usize
        }
    };
}
pub(crate) use kept_in;

type Slots<C, const N: usize = 1> = [Option<Slot<C>>; N];

#[derive(Default)]
pub struct Cores {
    pub shards: Slots<Shard, MAX_SHARDS>,
    booking: Slots<Booking>,
    releaser: Slots<Releaser>,
    follow_ups: Slots<FollowUps>,
    reconciler: Slots<Reconciler<()>>,
    region: Slots<Region>,
    standby: Slots<Standby>,
    membership: Slots<Membership>,
    coordinator: Slots<Coordinator>,
    recorders: Slots<Recorder<u64>, 2>,
    guard: Slots<Guard<u64>>,
    notifier: Slots<Notifier>,
    alerter: Slots<Alerter>,
    maintenance: Slots<Maintenance>,
}

pub struct Slot<C> {
    pub core: Box<C>,
    life: u64,
    /// When its timer next rings.
    alarm: Option<i64>,
}

/// One life of one core. What is meant for an earlier life is dropped.
#[derive(Clone, Copy)]
pub struct Me {
    pub node: usize,
    pub index: usize,
    pub life: u64,
}

impl World {
    fn slot<C: Simulated>(&mut self, node: usize, index: usize) -> &mut Option<Slot<C>> {
        &mut C::slots(&mut self.nodes[node].process.cores)[index]
    }

    fn living<C: Simulated>(&mut self, me: Me) -> Option<&mut Slot<C>> {
        self.slot(me.node, me.index).as_mut().filter(|slot| slot.life == me.life)
    }

    pub fn lives<C: Simulated>(&mut self, me: Me) -> bool {
        self.living::<C>(me).is_some()
    }

    pub fn start_core<C: Simulated>(&mut self, node: usize, index: usize) {
        let core = C::create(self, node, index).into();
        let life = self.new_id();
        *self.slot::<C>(node, index) = Some(Slot { core, life, alarm: None });
        self.set_timer::<C>(Me { node, index, life });
    }

    pub fn feed<C: Simulated>(&mut self, me: Me, input: C::Input) {
        if self.detail == Detail::Steps && self.lives::<C>(me) {
            let name = self.nodes[me.node].name;
            let core = std::any::type_name::<C>().rsplit("::").next().unwrap_or_default();
            self.tell(format_args!(
                "    {name} {core} {}: {:.300}",
                me.index,
                format!("{input:?}")
            ));
        }
        let now = self.clock(me.node);
        let view = C::view(self, me.node);
        let Some(slot) = self.living::<C>(me) else { return };
        let mut effects = Vec::new();
        slot.core.see(view);
        slot.core.step(now, input, &mut effects);
        let phase = slot.core.phase_number();
        self.coverage.count(C::SUBJECT, phase);
        let step = [self.now as usize, me.node, C::SUBJECT as usize, phase, effects.len()];
        for part in step {
            self.digest = (self.digest ^ part as u64).wrapping_mul(0x0100_0000_01b3);
        }
        let process = self.nodes[me.node].process.life;
        for effect in effects {
            if self.nodes[me.node].process.life == process {
                C::perform(self, me, effect);
            }
        }
        self.set_timer::<C>(me);
    }

    /// Through its mailbox, to whichever life of it then runs.
    pub fn send<C: Simulated>(&mut self, node: usize, index: usize, input: C::Input) {
        self.after_on(node, 0, move |world| world.feed_current::<C>(node, index, input));
    }

    fn feed_current<C: Simulated>(&mut self, node: usize, index: usize, input: C::Input) {
        if let Some(life) = self.slot::<C>(node, index).as_ref().map(|slot| slot.life) {
            self.feed::<C>(Me { node, index, life }, input);
        }
    }

    fn set_timer<C: Simulated>(&mut self, me: Me) {
        let now = self.now;
        let started_at = self.nodes[me.node].process.started_at;
        let Some(slot) = self.living::<C>(me) else { return };
        let Some(wake) = slot.core.next_wake() else { return };
        let at = started_at.saturating_add(wake.0).max(now);
        if slot.alarm.is_some_and(|earlier| earlier <= at) {
            return;
        }
        slot.alarm = Some(at);
        self.after_on(me.node, at - now, move |world| {
            let uptime = world.clock(me.node).uptime;
            let Some(slot) = world.living::<C>(me).filter(|slot| slot.alarm == Some(at)) else {
                return;
            };
            slot.alarm = None;
            if slot.core.next_wake().is_some_and(|wake| wake <= uptime) {
                world.feed::<C>(me, C::TICK);
            } else {
                world.set_timer::<C>(me);
            }
        });
    }

    /// A statement that cannot fail once it has reached the database.
    fn query<C: Simulated, T: 'static>(
        &mut self,
        me: Me,
        statement: impl FnOnce(&mut Sql) -> T + 'static,
        input: impl FnOnce(Result<T, Unavailable>) -> C::Input + 'static,
    ) {
        let work = |world: &mut Self| Ok(statement(&mut world.sql));
        self.call_sql(me.node, work, move |world, result| world.feed::<C>(me, input(result)));
    }

    fn log(&mut self, me: Me, line: Log) {
        let name = self.nodes[me.node].name;
        if let Log::Info(text) | Log::Warn(text) | Log::Error(text) = line {
            self.tell(format_args!("{name} logs: {text}"));
        }
    }

    /// As the supervisor does, it gives the actor a new core. Calls in flight are dropped.
    pub fn panic_one_core(&mut self, node: usize) {
        match self.dice.below(11) {
            0 => self.restart::<Booking>(node, 0),
            1 => self.restart::<Region>(node, 0),
            2 => self.restart::<Membership>(node, 0),
            3 => self.restart::<Coordinator>(node, 0),
            4 => self.restart::<Guard<u64>>(node, 0),
            5 => self.restart::<Recorder<u64>>(node, Lane::Urgent as usize),
            6 => self.restart::<Standby>(node, 0),
            7 => self.restart::<FollowUps>(node, 0),
            8 => self.restart::<Reconciler<()>>(node, 0),
            _ => {
                let shard = self.dice.below(self.load.shards.into());
                self.restart::<Shard>(node, shard);
            }
        }
    }

    fn restart<C: Simulated>(&mut self, node: usize, index: usize) {
        if self.slot::<C>(node, index).is_some() {
            self.tell(format_args!("{} panics", std::any::type_name::<C>()));
            self.start_core::<C>(node, index);
        }
    }
}

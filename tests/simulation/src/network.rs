//! Calls and messages between a node and the services, and what may befall them.

use crate::{domain::storage::Unavailable, faults::Mishap, world::World};

#[derive(Clone, Copy, PartialEq, strum::EnumCount)]
pub enum Service {
    Sql,
    Etcd,
    Nats,
    Redis,
    Supplier,
    Railway,
    /// Of webhooks and alerts.
    Receiver,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Prompt,
    Slow,
    RequestLost,
    AnswerLost,
    Late,
}

/// A call that failed may still have taken effect.
pub struct Failed {
    pub is_unreachable: bool,
}

impl std::fmt::Display for Failed {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(if self.is_unreachable { "unreachable" } else { "no answer" })
    }
}

impl Service {
    /// The same as the adapter's.
    fn deadline(self) -> i64 {
        match self {
            Self::Sql => 4000,
            Self::Etcd => 1500,
            Self::Nats | Self::Redis => 750,
            Self::Supplier | Self::Railway | Self::Receiver => 5000,
        }
    }

    fn mishaps(self) -> &'static [(Mishap, Fate)] {
        use Fate::{AnswerLost, Late, RequestLost, Slow};
        match self {
            Self::Sql => &[
                (Mishap::SqlSlow, Slow),
                (Mishap::SqlRequestLost, RequestLost),
                (Mishap::SqlAnswerLost, AnswerLost),
                (Mishap::SqlLate, Late),
            ],
            Self::Etcd => &[
                (Mishap::EtcdSlow, Slow),
                (Mishap::EtcdRequestLost, RequestLost),
                (Mishap::EtcdAnswerLost, AnswerLost),
                (Mishap::EtcdLate, Late),
            ],
            Self::Supplier => &[
                (Mishap::SupplierSlow, Slow),
                (Mishap::SupplierRequestLost, RequestLost),
                (Mishap::SupplierAnswerLost, AnswerLost),
                (Mishap::SupplierLate, Late),
            ],
            Self::Railway => &[(Mishap::RailwaySlow, Slow), (Mishap::RailwayFails, AnswerLost)],
            Self::Redis => &[(Mishap::RedisFails, RequestLost)],
            Self::Receiver => &[(Mishap::ReceiverFails, AnswerLost)],
            Self::Nats => &[],
        }
    }
}

impl World {
    pub fn is_cut(&self, node: usize, service: Service) -> bool {
        self.nodes[node].cut_until[service as usize] > self.now
    }

    /// `work` happens at the service, and `done` in the caller's process, if that still lives.
    pub fn call<T: 'static>(
        &mut self,
        node: usize,
        service: Service,
        work: impl FnOnce(&mut Self) -> T + 'static,
        done: impl FnOnce(&mut Self, Result<T, Failed>) + 'static,
    ) {
        let deadline = service.deadline();
        let is_cut = self.is_cut(node, service);
        let fate = if is_cut { Fate::RequestLost } else { self.fate(service) };
        if service == Service::Sql && fate != Fate::Prompt {
            self.safety.out_of_touch_until(self.now + deadline);
        }
        if let Fate::Prompt | Fate::Slow = fate {
            let longest = if fate == Fate::Slow { deadline / 2 } else { 12 };
            let back = self.dice.within(1..=longest);
            let process = Some((node, self.nodes[node].process.life));
            let arrive = move |world: &mut Self| {
                let answer = work(world);
                world.schedule(back, process, Box::new(|world| done(world, Ok(answer))));
            };
            // Half arrive at once, which spares the queue.
            return match self.dice.within(-longest..=longest) {
                ..=0 => arrive(self),
                out => self.after(out, arrive),
            };
        }
        let is_quick = self.dice.percent(50);
        let fails_after = if is_quick { self.dice.within(15..=100) } else { deadline };
        let arrives_after = match fate {
            Fate::AnswerLost => Some(self.dice.within(0..=12)),
            Fate::Late => Some(fails_after + self.dice.within(1..=1000)),
            _ => None,
        };
        if let Some(delay) = arrives_after {
            self.after(delay, |world| drop(work(world)));
        }
        let failed = Failed { is_unreachable: is_cut && is_quick };
        self.after_on(node, fails_after, |world| done(world, Err(failed)));
    }

    fn fate(&mut self, service: Service) -> Fate {
        let befallen = service.mishaps().iter().find(|(mishap, _)| self.befalls(*mishap));
        befallen.map_or(Fate::Prompt, |(_, fate)| *fate)
    }

    pub fn call_sql<T: 'static>(
        &mut self,
        node: usize,
        work: impl FnOnce(&mut Self) -> Result<T, Unavailable> + 'static,
        done: impl FnOnce(&mut Self, Result<T, Unavailable>) + 'static,
    ) {
        self.call(node, Service::Sql, work, |world, result| {
            done(world, result.unwrap_or_else(|why| Err(Unavailable(why.to_string()))));
        });
    }

    /// Like `call_sql`, in a transaction that stores a high-water mark.
    pub fn call_sql_marked<T: 'static>(
        &mut self,
        node: usize,
        work: impl FnOnce(&mut Self) -> T + 'static,
        done: impl FnOnce(&mut Self, Result<T, Unavailable>) + 'static,
    ) {
        let noise = self.dice.roll() as u32;
        let known = &self.nodes[node].process.marks;
        let expected = known.all();
        let mark = known.next(self.clock(node).wall, noise);
        let transaction = move |world: &mut Self| {
            world.sql.add_mark(mark, &expected)?;
            Ok((work(world), expected))
        };
        self.call_sql(node, transaction, move |world, result| {
            let result = result.map(|(value, expected)| {
                world.nodes[node].process.marks.committed(mark, &expected);
                value
            });
            done(world, result);
        });
    }

    /// Sends a message to each other node, over NATS.
    pub fn broadcast(&mut self, from: usize, hear: impl Fn(&mut Self, usize) + Clone + 'static) {
        for to in (0..self.nodes.len()).filter(|to| *to != from) {
            if !self.is_cut(from, Service::Nats) && !self.is_cut(to, Service::Nats) {
                self.deliver(to, hear.clone());
            }
        }
    }

    /// In memory too a message can be lost, to a full mailbox.
    pub fn deliver(&mut self, to: usize, hear: impl Fn(&mut Self, usize) + Clone + 'static) {
        let copies = match () {
            () if self.befalls(Mishap::NatsLost) => 0,
            () if self.befalls(Mishap::NatsRepeated) => 2,
            () => 1,
        };
        for _ in 0..copies {
            let longest = if self.befalls(Mishap::NatsReordered) { 1500 } else { 20 };
            let delay = self.dice.within(0..=longest);
            let hear = hear.clone();
            self.after_on(to, delay, move |world| hear(world, to));
        }
    }
}

//! Ends the watching orders whose time has run out, a page at a time.

use std::sync::Arc;

use super::Effect;
use crate::domain::{
    order::{Event, want::OrderId},
    railway::route::ShardId,
    storage::{Change, Outcome, Unavailable},
};

/// `stuck` counts the orders that could not be ended, such as damaged ones. They stay at the head
/// of the list, so the next page begins after them.
#[derive(Clone, Copy)]
pub(super) enum Expiry {
    Idle,
    Reading { stuck: u64 },
    Ending { stuck: u64, listed: u64 },
}

/// A page of overdue orders.
#[derive(Debug)]
pub struct Overdue {
    pub sound: Vec<OrderId>,
    pub damaged: u64,
}

impl Expiry {
    pub fn is_running(&self) -> bool {
        !matches!(self, Self::Idle)
    }

    pub fn begin(&mut self, homes: &Arc<Vec<ShardId>>, effects: &mut Vec<Effect>) {
        if !self.is_running() {
            self.read(0, homes, effects);
        }
    }

    fn read(&mut self, stuck: u64, homes: &Arc<Vec<ShardId>>, effects: &mut Vec<Effect>) {
        *self = Self::Reading { stuck };
        effects.push(Effect::ReadOverdue { homes: homes.clone(), skip: stuck });
    }

    pub fn overdue_read(
        &mut self,
        result: Result<Overdue, Unavailable>,
        effects: &mut Vec<Effect>,
    ) {
        let Self::Reading { stuck } = std::mem::replace(self, Self::Idle) else { return };
        let Overdue { sound, damaged } = match result {
            Ok(page) => page,
            Err(why) => return effects.push(Effect::Log(why.log("overdue orders were not read"))),
        };
        let listed = sound.len() as u64 + damaged;
        if listed > 0 {
            *self = Self::Ending { stuck, listed };
            let ticks = sound.into_iter().map(|order| Change::unfenced(order, Event::Tick));
            effects.push(Effect::Expire(ticks.collect()));
        }
    }

    pub fn expired(
        &mut self,
        outcomes: Vec<(OrderId, Outcome)>,
        homes: &Arc<Vec<ShardId>>,
        effects: &mut Vec<Effect>,
    ) {
        let Self::Ending { stuck, listed } = std::mem::replace(self, Self::Idle) else { return };
        let mut ended = 0;
        for (_, outcome) in outcomes {
            match outcome {
                Ok(Ok(applied)) if !applied.history.is_empty() => ended += 1,
                Ok(_) => {}
                Err(why) => return effects.push(Effect::Log(why.log("overdue orders wait"))),
            }
        }
        self.read(stuck + listed - ended, homes, effects);
    }
}

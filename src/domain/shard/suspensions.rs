//! A shard notices the suspended trains in its polls, and has their orders told.
//!
//! Its book lacks the ticketed orders, so it asks for each suspension now and then, whatever the book
//! holds, and soon after other orders name the train.

use std::{collections::BTreeMap, time::Duration};

use super::{Effect, Shard};
use crate::domain::{
    calendar::Day,
    protocol::{Now, Uptime},
    railway::{
        route::Route,
        seats::TrainStatus,
        suspension::{SuspendedTrain, Suspension},
    },
    storage::Unavailable,
};

/// The least time between two tellings of one suspension.
const REST: Duration = Duration::from_secs(5);
/// An order that takes any train can get its ticket, from an earlier hold, after the telling.
const REPEAT_AFTER: Duration = Duration::from_secs(300);
const RETRY_AFTER: Duration = Duration::from_secs(20);

#[derive(Default)]
pub(super) struct Suspensions(BTreeMap<Suspension, Telling>);

/// The number in each is the digest of the orders that named the train when it began.
enum Telling {
    UnderWay(u64),
    Done(u64, Uptime),
    Failed(Uptime),
}

impl Shard {
    pub(super) fn notice_suspensions(&mut self, now: Now, asked: Route, effects: &mut Vec<Effect>) {
        let Some(book) = self.book.as_ref().filter(|_| self.ownership.is_some()) else { return };
        let Some(watch) = self.watchlist.get(asked) else { return };
        let rows = watch.seen.iter().flat_map(|seen| &seen.snapshot.rows);
        for row in rows.filter(|row| row.status == TrainStatus::Suspended) {
            let of = SuspendedTrain { date: watch.route.date, train: row.train };
            let suspension = Suspension { of, cities: watch.route.pair };
            let orders = book.digest_of_orders_naming(watch.route, row.train);
            let is_due = match self.suspensions.0.get(&suspension) {
                None => true,
                Some(Telling::UnderWay(_)) => false,
                Some(Telling::Done(told, at)) => {
                    now.uptime >= *at + if *told == orders { REPEAT_AFTER } else { REST }
                }
                Some(Telling::Failed(at)) => now.uptime >= *at + RETRY_AFTER,
            };
            if is_due {
                self.suspensions.0.insert(suspension, Telling::UnderWay(orders));
                effects.push(Effect::TellSuspension(suspension));
            }
        }
    }
}

impl Suspensions {
    pub fn told(
        &mut self,
        now: Now,
        suspension: Suspension,
        result: Result<(), Unavailable>,
        effects: &mut Vec<Effect>,
    ) {
        let Some(&Telling::UnderWay(orders)) = self.0.get(&suspension) else { return };
        let telling = match result {
            Ok(()) => Telling::Done(orders, now.uptime),
            Err(why) => {
                effects.push(Effect::Log(why.log("not every order has heard of a suspension")));
                Telling::Failed(now.uptime)
            }
        };
        self.0.insert(suspension, telling);
    }

    pub fn tidy(&mut self, today: Day) {
        self.0.retain(|suspension, _| suspension.of.date >= today);
    }
}

//! What must come true once the faults have healed, and seats are plenty.

use std::collections::{BTreeMap, BTreeSet};

use super::safety::has_the_stored_orders;
use crate::{
    domain::{
        book::Book,
        calendar::Time,
        cluster::placement::Tenure,
        order::{HoldId, HoldState, Mode, Order, State, want::OrderId},
        plan::Section,
        railway::{
            route::{Route, ShardId},
            seats::Class,
        },
    },
    load::{SEATLESS, START},
    node::{Lifecycle, Node},
    world::{HEALED_AT, World},
};

/// The longest that it may take: a clock's largest step, and then the longest back-off.
const BOUND_MS: i64 = 150_000;
const LOOK_EVERY_MS: i64 = 500;
/// The operator reconciles once every call from before the healing has landed.
pub const RECONCILE_AFTER_MS: i64 = 10_000;
const LIMIT_STAYS_MS: i64 = 2000;
/// How late a poll may be, on a budget that is enough.
const POLL_SLACK_MS: i64 = 200;

#[derive(Default)]
pub struct Progress {
    pub orders_placed: i64,
    /// Nobody cancels these.
    pub of_drill: BTreeSet<OrderId>,
    pub may_be_cancelled: BTreeSet<OrderId>,
    pub had_a_short_hold: BTreeSet<OrderId>,
    pub may_fail: BTreeSet<OrderId>,
    /// Holds that the database lost, and that the operator has dealt with.
    pub reconciled: BTreeSet<HoldId>,
    last_paused_at: i64,
    /// Each route's last three polls, the latest first.
    polls: BTreeMap<Route, [i64; 3]>,
}

impl Progress {
    pub fn polled(&mut self, route: Route, now: i64) {
        let times = self.polls.entry(route).or_default();
        *times = [now, times[0], times[1]];
    }

    /// Between its last two polls, or since the last.
    pub fn longest_recent_gap(&self, route: Route, now: i64) -> i64 {
        let [last, second, _] = self.polls.get(&route).copied().unwrap_or_default();
        (now - last).max(last - second)
    }
}

impl World {
    pub fn check_progress(&mut self) {
        if self.now == HEALED_AT {
            self.tell(format_args!("HEALED, and seats are plenty"));
            let plenty = if self.load.has_journeys { 40 } else { self.dice.pick(&[18, 40]) };
            self.railway.seats[..SEATLESS].iter_mut().flatten().for_each(|count| *count += plenty);
        }
        self.put_things_right();
        match self.all_is_well() {
            Ok(()) => self.is_over = true,
            Err(why) if self.now >= HEALED_AT + BOUND_MS => {
                self.fail(format!("{} s after healing, {why}", BOUND_MS / 1000));
            }
            Err(_) => self.after(LOOK_EVERY_MS, Self::check_progress),
        }
    }

    /// What people still have to do.
    fn put_things_right(&mut self) {
        for node in &self.nodes {
            self.sql.set_draining(node.name, false);
        }
        self.lapse_holds();
        self.confirm_held_orders();
        let frequency = &self.sql.frequency.value;
        match frequency.lost {
            Some(_) if self.now >= HEALED_AT + RECONCILE_AFTER_MS => self.deal_with_loss(),
            None if frequency.paused.booking => self.set_booking_paused(false),
            _ => {}
        }
        // The limit stays for a while, so that it is tried when seats are plenty, and after a loss.
        if self.sql.frequency.value.paused.booking {
            self.progress.last_paused_at = self.now;
        } else if self.now >= self.progress.last_paused_at.max(HEALED_AT) + LIMIT_STAYS_MS {
            self.lift_rules();
        }
    }

    fn all_is_well(&self) -> Result<(), String> {
        self.routes_are_polled_on_time()?;
        self.sql.orders().try_for_each(|order| self.order_is_served(order))?;
        self.holds_are_closed()?;
        self.accounts_are_settled()?;
        self.shards_are_even_and_current()?;
        let waiting = self.sql.webhooks.first().filter(|_| self.load.has_side_work);
        waiting.map_or(Ok(()), |(_, hook)| Err(format!("order {} is owed a webhook", hook.order)))
    }

    fn order_is_served(&self, order: &Order) -> Result<(), String> {
        let asked = &order.spec.asked;
        let is_due = order.ends() <= Time(START.0 + self.now);
        let is_servable = asked.classes.contains(&Class::Second);
        let has_reported =
            !order.progress.memory.reported.is_empty() || !order.progress.reported_plans.is_empty();
        // A supplier may have refused the very train that its other tickets are for.
        let is_stuck = !order.progress.memory.dropped.is_empty();
        // It may also have refused the only other leg that connects with them.
        let has_a_leg = order.tickets().any(|ticket| ticket.part.section != Section::Whole);
        let must_wait = is_stuck && has_a_leg || order.rests_on() == Some(START.day());
        let may_be_cancelled = self.progress.may_be_cancelled.contains(&order.id);
        let may_fail = self.progress.may_fail.contains(&order.id);
        let may_expire = asked.deadline.is_some()
            || asked.mode == Mode::Hold && self.progress.had_a_short_hold.contains(&order.id);
        let is_served = match order.state {
            State::Ticketed => self.gets_everybody_there(order),
            State::Watching => !is_due && (!is_servable || has_reported || must_wait),
            State::Cancelled => may_be_cancelled && !order.has_tickets(),
            State::Failed => may_fail && !order.has_tickets(),
            State::Expired => may_expire && !order.has_tickets(),
            State::Partial => {
                order.has_tickets() && (may_be_cancelled || may_fail || may_expire || is_stuck)
            }
            State::Holding | State::Held | State::Confirming | State::Cancelling => false,
        };
        if is_served { Ok(()) } else { Err(format!("order {} is {}", order.id, order.state)) }
    }

    /// Whatever a supplier still has is an order's ticket, or has been put before the operator.
    fn holds_are_closed(&self) -> Result<(), String> {
        let live = self.suppliers.live_holds();
        for (hold, order, state) in &live {
            let is_its_ticket =
                self.sql.order(*order).is_some_and(|one| one.order.has_ticket_from(hold));
            let mut reported =
                self.sql.heartbeats.iter().flat_map(|beat| &beat.report.unwanted_tickets);
            let is_known = is_its_ticket
                || reported.any(|ticket| ticket.hold == *hold)
                || self.progress.reconciled.contains(hold);
            if *state != HoldState::Ticketed || !is_known {
                return Err(format!("hold {hold} of order {order} is {state} at its supplier"));
            }
        }
        for order in self.sql.orders() {
            if !order.tickets().all(|ticket| live.iter().any(|(hold, ..)| *hold == ticket.id)) {
                return Err(format!("order {} has a ticket that no supplier issued", order.id));
            }
        }
        match self.sql.abandoned.iter().find(|one| one.unwanted_ticket().is_none()) {
            Some(one) => Err(format!("hold {} is still abandoned", one.hold.id)),
            None => Ok(()),
        }
    }

    fn shards_are_even_and_current(&self) -> Result<(), String> {
        let mut counts = Vec::new();
        for Node { name, process, .. } in &self.nodes {
            if process.lifecycle != Lifecycle::Running {
                return Err(format!("{name} is {:?}", process.lifecycle));
            }
            for id in (0..self.load.shards).map(ShardId) {
                let stored = self.sql.shard(id);
                let running = process.cores.shards[id.index()].as_ref();
                let is_owner = stored.row.fence.owner == *name;
                let planned = process.published.assignment.tenure(id);
                if planned != Some(&stored.row.fence) || running.is_some() != is_owner {
                    return Err(format!("{name} is at odds with the fence of shard {id}"));
                }
                let is_current = |book: &Book| {
                    book.version() == stored.row.version && has_the_stored_orders(book, stored)
                };
                if running.is_some_and(|slot| !slot.core.book().is_some_and(is_current)) {
                    return Err(format!("{name}'s book of shard {id} differs from SQL"));
                }
            }
            let plan = &process.published.assignment;
            let has_standby = |(id, tenure): (u16, &Tenure)| {
                plan.standby(ShardId(id)).is_some_and(|standby| standby != tenure.owner)
            };
            if self.nodes.len() > 1 && !(0..).zip(&plan.shards).all(has_standby) {
                return Err(format!("{name} knows a shard that has no standby"));
            }
            counts.push(process.published.shards.len());
        }
        let spread = counts.iter().max().zip(counts.iter().min()).map(|(most, least)| most - least);
        if spread > Some(1) { Err(format!("the nodes run {counts:?} shards")) } else { Ok(()) }
    }

    /// Each watched route's last three polls came after the healing, and each in time.
    fn routes_are_polled_on_time(&self) -> Result<(), String> {
        let period = self.load.period.as_millis() as i64;
        // Half of the budget that is needed leaves each route at least a quarter of that.
        // Fallbacks take a quarter first.
        let short = if self.load.has_journeys { 11 } else { 8 };
        let longest_gap =
            POLL_SLACK_MS + period * if self.load.is_short_of_budget() { short } else { 1 };
        for order in self.sql.orders().filter(|order| order.state == State::Watching) {
            for leg in &order.spec.legs {
                let route = Route { pair: leg.cities, date: order.spec.asked.dates[0] };
                let [last, second, third] =
                    self.progress.polls.get(&route).copied().unwrap_or_default();
                let gaps = [self.now - last, last - second, second - third];
                if third < HEALED_AT || gaps.iter().any(|gap| *gap > longest_gap) {
                    return Err(format!("{route} is not polled on time"));
                }
            }
        }
        Ok(())
    }
}

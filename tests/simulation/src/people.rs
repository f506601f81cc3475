//! What travellers, distributors and operators do.

use crate::{
    domain::{
        calendar::Time,
        order::{Event, HoldState, Mode, Order, Reply, State, want::OrderId},
        polling::frequency::Frequency,
        storage::{Change, recorder::Lane},
    },
    load::{SEATLESS, START},
    models::timetable::{CELLS, TRAINS},
    world::{HEALED_AT, World},
};

impl World {
    pub fn plan_people(&mut self) {
        for _ in 0..self.dice.within(3..=9) {
            self.at_any_time(Self::place_order);
        }
        for _ in 0..self.dice.within(if self.load.has_journeys { 10..=40 } else { 2..=8 }) {
            self.at_any_time(Self::return_seats);
        }
        for _ in 0..self.dice.within(0..=2) {
            self.at_any_time(Self::cancel_an_order);
        }
        for _ in 0..3 {
            self.at_any_time(Self::confirm_held_orders);
        }
    }

    fn at_any_time(&mut self, action: fn(&mut Self)) {
        let delay = self.dice.within(300..=HEALED_AT - 2000);
        self.after(delay, action);
    }

    fn place_order(&mut self) {
        let Some(node) = self.any_serving_node() else { return };
        let now = self.clock(node).wall;
        let spec = self.load.draw_order(&mut self.dice, now);
        let admit = move |world: &mut Self| {
            // Like the store's, ids are not given out twice by a database that has gone back.
            world.progress.orders_placed += 1;
            let id = OrderId(world.progress.orders_placed);
            let asked = &spec.asked;
            world.tell(format_args!(
                "order {id} is accepted: {:?} for {} to {:?} in {:?}, priority {}, {:?}",
                asked.mode,
                spec.party,
                asked.to,
                asked.classes,
                asked.priority,
                (&asked.from, asked.split, asked.longer_ride, &asked.transfer, asked.places),
            ));
            world.sql.admit(Order::new(id, spec), now)
        };
        self.call_sql_marked(node, admit, move |world, news| {
            for (shard, changes) in news.unwrap_or_default() {
                world.tell_shard(node, shard, changes);
            }
        });
    }

    fn return_seats(&mut self) {
        let (routes, cells) =
            if self.load.has_journeys { (SEATLESS, CELLS) } else { (self.load.routes, TRAINS) };
        let (route, cell) = (self.dice.below(routes), self.dice.below(cells));
        let count = self.dice.pick(&[1, 1, 2, 3, 25]);
        self.railway.seats[route][cell] += count;
        // One seat in each class is what a party of two can take only by splitting.
        if self.load.has_journeys && count == 1 {
            self.railway.seats[route][(cell + TRAINS) % CELLS] += 1;
        }
        let route = self.load.catalogue.routes[route];
        self.tell(format_args!("{count} seats come back in cell {cell} of {route}"));
    }

    fn cancel_an_order(&mut self) {
        let order = OrderId(self.dice.within(0..=self.progress.orders_placed));
        if !self.progress.of_drill.contains(&order) {
            self.progress.may_be_cancelled.insert(order);
            self.ask_for(order, Event::Cancel);
        }
    }

    pub fn confirm_held_orders(&mut self) {
        let is_waiting =
            |order: &&Order| order.state == State::Held && order.spec.asked.mode == Mode::Hold;
        let held: Vec<OrderId> = self.sql.orders().filter(is_waiting).map(|one| one.id).collect();
        for order in held {
            self.safety.confirmed_by_distributor.insert(order);
            self.ask_for(order, Event::Confirm { version: None });
        }
    }

    /// The operator calls a hold closed without asking its supplier. With none open, they wait.
    pub fn settle_a_hold_by_hand(&mut self) {
        let open = self
            .sql
            .orders()
            .find_map(|order| Some((order.id, order.open_holds().last()?.id.clone())));
        match open {
            Some((order, hold)) => {
                let reply = Reply::bare(HoldState::Released);
                self.ask_for(order, Event::Resolve { hold, reply, reason: "a guess".into() });
            }
            None if self.now < HEALED_AT => self.after(300, Self::settle_a_hold_by_hand),
            None => {}
        }
    }

    /// A request to the API, whose answer is not waited for.
    fn ask_for(&mut self, order: OrderId, event: Event) {
        if let Some(node) = self.any_serving_node() {
            self.record(node, Lane::Urgent, Change::unfenced(order, event), |_, _| {});
        }
    }

    /// A pause that came from a loss is lifted only by `reconcile`.
    pub fn set_booking_paused(&mut self, is_paused: bool) {
        let Some(node) = self.any_serving_node() else { return };
        let now = self.clock(node).wall;
        let tune = move |world: &mut Self| {
            world.tell(format_args!("the operator sets the pause of booking to {is_paused}"));
            world
                .sql
                .tune(now, |stored| stored.paused.booking = is_paused || stored.lost.is_some());
        };
        self.call_sql_marked(node, tune, |_, _| {});
    }

    /// After a loss the operator compares the suppliers' records with the database, as the manual
    /// says: releases holds that it does not know, cancels orders that have a ticket, and resumes.
    pub fn reconcile(&mut self) {
        let mut is_done = true;
        for (hold, order, state) in self.suppliers.live_holds() {
            let stored = self.sql.order(order).map(|record| record.order.clone());
            let knows =
                |order: &Order| order.open_hold(&hold).is_some() || order.has_ticket_from(&hold);
            if stored.as_ref().is_some_and(knows) || self.sql.is_abandoned(&hold) {
                continue;
            }
            self.tell(format_args!("the operator reconciles hold {hold} of order {order}"));
            self.release_at_supplier(&hold);
            self.progress.reconciled.insert(hold);
            if state == HoldState::Ticketed && stored.is_some_and(|order| order.state.is_live()) {
                self.progress.may_be_cancelled.insert(order);
                self.ask_for(order, Event::Cancel);
                is_done = false;
            }
        }
        if is_done {
            self.tell(format_args!("the operator resumes booking"));
            self.sql.tune(Time(START.0 + self.now), |stored| *stored = Frequency::default());
        }
    }
}

//! What travellers, distributors and operators do.

use crate::{
    domain::{
        order::{
            Amendment, BuyingRules, Event, HoldState, Mode, Order, RefundRequest, RefundWay, Reply,
            State, want::OrderId,
        },
        reconciling::reconciler::{self, Reconciler},
        storage::{Change, recorder::Lane},
    },
    load::{LIMITED, SEATLESS, START},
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
        for _ in 0..self.dice.within(0..=2) {
            self.at_any_time(Self::correct_a_destination);
        }
        for _ in 0..3 {
            self.at_any_time(Self::confirm_held_orders);
        }
        if let Some(limit) = self.load.daily_limit {
            self.change_rules(|rules| rules.daily_limit_fen = Some(limit));
        }
        let actions = [
            (Self::fill_an_entry as fn(&mut Self), 3),
            (Self::refund_an_order, 12),
            (Self::change_a_wish_to_queue, 2),
            (Self::ask_for_reconciling, 2),
        ];
        for (action, most) in actions {
            let times = if self.load.has_after_sales { self.dice.within(0..=most) } else { 0 };
            (0..times).for_each(|_| self.at_any_time(action));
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
        let distributor = self.dice.pick(&[1, LIMITED]);
        let admit = move |world: &mut Self| {
            // Like the store's, ids are not given out twice by a database that has gone back.
            world.progress.orders_placed += 1;
            let id = OrderId(world.progress.orders_placed);
            let asked = &spec.asked;
            world.tell(format_args!(
                "order {id} of {distributor} is accepted: {:?} for {} to {:?} in {:?}, priority {}, {:?}",
                asked.mode,
                spec.party,
                asked.to,
                asked.classes,
                asked.priority,
                (&asked.from, asked.split, asked.longer_ride, &asked.transfer, asked.places, asked.waitlist),
            ));
            world.sql.admit(Order::new(id, distributor, spec), now)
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
            self.ask_for(order, Event::Cancel(None));
        }
    }

    /// It may take the order to another shard.
    fn correct_a_destination(&mut self) {
        let order = OrderId(self.dice.within(0..=self.progress.orders_placed));
        let route = self.load.routes()[self.dice.below(self.load.routes)];
        let is_on_the_line =
            |one: &Order| one.id == order && one.spec.asked.from == [route.pair.from];
        if !self.progress.of_drill.contains(&order) && self.sql.orders().any(is_on_the_line) {
            let to = serde_json::from_value(serde_json::json!(route.pair.to)).expect("a station");
            self.ask_for(order, Event::Amend(Amendment { to, ..Amendment::default() }.into()));
        }
    }

    fn refund_an_order(&mut self) {
        let sold = self.sql.orders().filter(|order| order.has_tickets());
        let sold: Vec<(OrderId, u8)> = sold.map(|order| (order.id, order.spec.party)).collect();
        if sold.is_empty() {
            return;
        }
        let (order, party) = self.dice.pick(&sold);
        let passengers = self.dice.percent(50).then(|| vec![self.dice.below(party.into()) as u8]);
        let way = RefundWay::Ask(self.load.abilities());
        let request = RefundRequest { id: self.hold_ids().next_id(), passengers, way };
        self.ask_for(order, Event::Refund(request.into()));
    }

    fn change_a_wish_to_queue(&mut self) {
        let order = OrderId(self.dice.within(0..=self.progress.orders_placed));
        let amendment = Amendment {
            waitlist: Some(Some(self.dice.percent(50))),
            known_suppliers: self.load.abilities(),
            ..Amendment::default()
        };
        self.ask_for(order, Event::Amend(amendment.into()));
    }

    fn ask_for_reconciling(&mut self) {
        if let Some(node) = self.any_serving_node() {
            self.send::<Reconciler<()>>(node, 0, reconciler::Input::Asked(START, ()));
        }
    }

    /// Those of the distributor `LIMITED`.
    pub fn change_rules(&mut self, change: impl FnOnce(&mut BuyingRules)) {
        let account = self.sql.accounts.0.get(&LIMITED);
        let mut rules = account.map(|account| account.rules.clone()).unwrap_or_default();
        change(&mut rules);
        self.tell(format_args!("the operator sets {rules:?}"));
        self.sql.set_rules(LIMITED, rules, START);
    }

    /// A limit stays in place, far out of reach, so that money goes on being counted.
    pub fn lift_rules(&mut self) {
        if self.sql.accounts.0.contains_key(&LIMITED) && !self.money.limit_is_lifted {
            self.money.limit_is_lifted = true;
            self.change_rules(|rules| {
                rules.paused = false;
                rules.daily_limit_fen = rules.daily_limit_fen.map(|limit| limit * 1000);
            });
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
    pub fn ask_for(&mut self, order: OrderId, event: Event) {
        if let Some(node) = self.any_serving_node() {
            self.record(node, Lane::Urgent, Change::unfenced(order, event), |_, _| {});
        }
    }

    /// During a loss the operator does not resume: see `deal_with_loss`.
    pub fn set_booking_paused(&mut self, is_paused: bool) {
        let Some(node) = self.any_serving_node() else { return };
        let now = self.clock(node).wall;
        let tune = move |world: &mut Self| {
            if is_paused || world.sql.frequency.value.lost.is_none() {
                world.tell(format_args!("the operator sets the pause of booking to {is_paused}"));
                world.sql.is_paused_by_operator = is_paused;
                world.sql.tune(now, |stored| stored.set_booking_paused(is_paused));
            }
        };
        self.call_sql_marked(node, tune, |_, _| {});
    }
}

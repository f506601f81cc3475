//! One day of one shard that has the whole line, with no faults.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use serde_json::{Value, json};

use super::{
    Setting, Tally,
    line::{self, DATE, Line, Seat, TRAINS},
};
use crate::{
    dice::Dice,
    domain::{
        booking::suppliers::Suppliers,
        calendar::{SalesRules, Time},
        cluster::status::ClusterStatus,
        order::{
            self, Call, Context, Event, HoldId, HoldIds, HoldState, Intake, Kind, Order,
            OrderRequest, Reason, Reply, want::OrderId,
        },
        plan::Section,
        polling::{budget::Allowances, frequency::Frequency, query::Inquiry, watchlist::Query},
        protocol::{Core, Now, Uptime},
        railway::{route::ShardId, seats::Class, stations::Stations},
        shard::{Directive, Effect, Input, LoadedBook, Setup, Shard, View},
        storage::{Change, Checkpoint, Outcome},
    },
    load::START,
    models::sql::Sql,
};

const ORDERS: i64 = 300;
const PARTIES: [usize; 10] = [1, 1, 1, 1, 2, 2, 2, 3, 4, 5];
/// Each order takes so many trains in a row.
const TRAINS_WANTED: usize = 8;
const LENGTH_MS: i64 = 12 * 3600 * 1000;
const PERIOD: Duration = Duration::from_secs(5);
const RAILWAY_MS: i64 = 200;
const SUPPLIER_MS: i64 = 1000;
const SHARD: ShardId = ShardId(0);

enum Next {
    Shard(Input),
    /// The railway gets a query.
    Poll(Query),
    /// The supplier gets the next call about a hold.
    Call(OrderId, HoldId),
}

pub struct Day {
    now: i64,
    budget: f64,
    stations: Arc<Stations>,
    line: Line,
    sql: Sql,
    shard: Shard,
    allowances: Allowances,
    suppliers: Arc<Suppliers>,
    cluster: Arc<ClusterStatus>,
    /// By time, and then by turn.
    queue: BTreeMap<(i64, u64), Next>,
    turns: u64,
    /// When the budget allows the next request.
    next_request_at: f64,
    holds: BTreeMap<HoldId, (HoldState, Vec<Seat>)>,
    tally: Tally,
}

impl Day {
    /// A seed gives the same orders and returns under any `options`.
    pub fn new(seed: u64, setting: Setting, options: &Value) -> Self {
        let mut dice = Dice(Dice(seed).roll());
        let stations = Arc::new(line::stations());
        let mut sql = Sql::new(1, usize::MAX);
        for id in 1..=ORDERS {
            sql.admit(draw_order(OrderId(id), options.clone(), &stations, &mut dice), START);
        }
        let setup = Setup {
            node: "a".into(),
            id: SHARD,
            is_alone: true,
            configured_period: PERIOD,
            retention: Duration::MAX,
            rules: SalesRules { presale_days: 15, stop_sale: Duration::ZERO, closed: Vec::new() },
        };
        let directive = Directive {
            epoch: Some(1),
            unpolled_since: None,
            version: ORDERS,
            frequency_version: 0,
            loss_noticed_at: None,
        };
        Self {
            now: 0,
            budget: setting.budget,
            stations,
            line: Line::new(&mut dice, setting, LENGTH_MS),
            sql,
            shard: Shard::new(setup, directive, HoldIds(0)),
            allowances: Allowances::default(),
            suppliers: Suppliers::new(&[order::Abilities::plain("east")]).into(),
            cluster: ClusterStatus { begun: Some(Uptime(0)), ..Default::default() }.into(),
            queue: BTreeMap::new(),
            turns: 0,
            next_request_at: 0.0,
            holds: BTreeMap::new(),
            tally: Tally::default(),
        }
    }

    pub fn run(mut self) -> Tally {
        while self.now < LENGTH_MS {
            let wake = self.shard.next_wake().map_or(i64::MAX, |at| at.0.max(self.now));
            let due = self.queue.first_entry().filter(|next| next.key().0 <= wake);
            let (at, next) = match due.map(|next| next.remove_entry()) {
                Some(((at, _), next)) => (at, next),
                None => (wake, Next::Shard(Input::Tick)),
            };
            self.now = at;
            match next {
                Next::Shard(input) => self.feed(input),
                Next::Poll(Query { asked, known, .. }) => {
                    let outcome = Ok(self.line.snapshot(asked, known, self.now));
                    let inquiry = Inquiry { began: self.wall(), age: Duration::ZERO, outcome };
                    self.after(RAILWAY_MS, Next::Shard(Input::Polled(asked, inquiry)));
                }
                Next::Call(order, hold) => self.call_supplier(order, hold),
            }
        }
        for order in self.sql.orders() {
            count(order, &mut self.tally);
        }
        self.tally
    }

    fn wall(&self) -> Time {
        Time(START.0 + self.now)
    }

    fn after(&mut self, delay: i64, next: Next) {
        self.turns += 1;
        self.queue.insert((self.now + delay, self.turns), next);
    }

    fn feed(&mut self, input: Input) {
        self.shard.see(View {
            stations: self.stations.clone(),
            allowances: self.allowances,
            suppliers: self.suppliers.clone(),
            cluster: self.cluster.clone(),
            ..View::default()
        });
        let mut effects = Vec::new();
        self.shard.step(Now { wall: self.wall(), uptime: Uptime(self.now) }, input, &mut effects);
        effects.into_iter().for_each(|effect| self.perform(effect));
    }

    /// How long a request waits for the budget.
    fn request(&mut self) -> i64 {
        let at = self.next_request_at.max(self.now as f64);
        self.next_request_at = at + 1000.0 / self.budget;
        self.tally.requests += 1;
        at as i64 - self.now
    }

    fn perform(&mut self, effect: Effect) {
        let input = match effect {
            Effect::ReadCheckpoint => Input::CheckpointRead(Ok(Checkpoint::default())),
            Effect::Load { .. } => {
                Input::Loaded(Ok(LoadedBook { book: Box::default(), is_from_copy: false }))
            }
            Effect::RaiseFence(tenure) => {
                Input::FenceRaised(Ok(self.sql.take_over(SHARD, &tenure)))
            }
            Effect::ReadChanges { after } => Input::ChangesRead(Ok(self.sql.changes(SHARD, after))),
            Effect::Poll(query) => {
                let wait = self.request();
                return self.after(wait, Next::Poll(query));
            }
            Effect::FetchStops(query) => {
                let wait = self.request() + RAILWAY_MS;
                let list = Ok(line::stop_list(&query.train_id).into());
                return self.after(wait, Next::Shard(Input::StopsFetched(list)));
            }
            Effect::Record(_, changes) => Input::Recorded(self.commit(changes)),
            Effect::RecordSurveys(changes) => Input::SurveysRecorded(self.commit(changes)),
            Effect::Publish(status) => {
                self.allowances = Allowances::solve(&status.demands, self.budget)
                    .with(status.experience.forecast());
                return;
            }
            _ => return,
        };
        self.after(1, Next::Shard(input));
    }

    fn commit(&mut self, changes: Vec<Change>) -> Vec<(OrderId, Outcome)> {
        let orders: Vec<OrderId> = changes.iter().map(|change| change.order).collect();
        let context = Context::new(self.wall(), &self.stations, &Frequency::default(), PERIOD);
        let committed = self.sql.change(changes, context);
        for (_, changes) in committed.news {
            self.after(1, Next::Shard(Input::Changed(changes)));
        }
        for applied in committed.verdicts.iter().flatten().filter(|one| !one.history.is_empty()) {
            let given_back = applied.history.iter().filter(|one| one.kind == Kind::PlanGivenBack);
            self.tally.plans_given_back += given_back.count() as u64;
            for hold in applied.record.order.open_holds() {
                self.after(SUPPLIER_MS, Next::Call(applied.record.order.id, hold.id.clone()));
            }
        }
        orders.into_iter().zip(committed.verdicts.into_iter().map(Ok)).collect()
    }

    fn call_supplier(&mut self, id: OrderId, hold: HoldId) {
        let Some(record) = self.sql.order(id) else { return };
        let Some(open) = record.order.open_hold(&hold) else { return };
        let party = open.passengers(&record.order.spec).len();
        let key = open.offer.key;
        let (state, seats) =
            self.holds.entry(hold.clone()).or_insert((HoldState::Pending, Vec::new()));
        match (open.next_call(None), *state) {
            (Call::Put, HoldState::Pending) => match self.line.take(&key, party, self.now) {
                Some(taken) => (*state, *seats) = (HoldState::Held, taken),
                None => *state = HoldState::Refused,
            },
            (Call::Confirm, HoldState::Held) => *state = HoldState::Ticketed,
            (Call::Release, HoldState::Pending | HoldState::Held) => {
                *state = HoldState::Released;
                self.line.give_back(std::mem::take(seats), self.now);
            }
            _ => return,
        }
        let class = key.class.to_string();
        let seat = order::Seat { class, fare_fen: open.offer.fare, ..Default::default() };
        let reply = Reply {
            seats: Some(vec![seat; party]),
            reason: Some(Reason::SoldOut),
            ..Reply::bare(*state)
        };
        for event in [Event::Answer { hold, reply, next: None }, Event::Tick] {
            self.commit(vec![Change::unfenced(id, event)]);
        }
    }
}

fn draw_order(id: OrderId, mut order: Value, stations: &Stations, dice: &mut Dice) -> Order {
    let trip = line::draw_trip(dice);
    let first = dice.below(TRAINS - TRAINS_WANTED + 1);
    let passenger =
        |n| json!({"name": "测试甲", "id_type": "passport", "id_number": format!("E{n}")});
    order["reference"] = "A".into();
    (order["from"], order["to"]) =
        (json!(line::station(trip.start)), json!(line::station(trip.end)));
    (order["dates"], order["classes"]) = (json!([DATE]), json!(["second", "first"]));
    order["trains"] =
        (first..first + TRAINS_WANTED).map(|one| json!(line::train_number(one))).collect();
    order["passengers"] = (0..dice.pick(&PARTIES)).map(passenger).collect();
    let request: OrderRequest = serde_json::from_value(order).expect("an order");
    let suppliers = &[order::Abilities::plain("east")];
    let intake = Intake { stations, now: START, max_priority: 0, suppliers, outdated_nodes: &[] };
    Order::new(id, 1, request.check(&intake).expect("a valid order"))
}

fn count(order: &Order, tally: &mut Tally) {
    let unseated = [Section::FirstLeg, Section::SecondLeg].map(|leg| order.unseated(leg));
    let direct = line::fare(Class::Second, line::hops(order.spec.legs[0].stations).len());
    for place in 0..order.spec.party {
        tally.travellers += 1;
        match unseated.each_ref().map(|lacking| lacking.contains(&place)) {
            [false, false] => {
                let own =
                    order.tickets().filter(|one| one.passengers(&order.spec).contains(&place));
                let paid: u32 = own.filter_map(|one| one.offer.fare).map(|fare| fare.0).sum();
                tally.home += 1;
                tally.home_together += u64::from(order.is_fully_ticketed());
                tally.extra_fen += i64::from(paid) - i64::from(direct.0);
            }
            [true, true] => {}
            _ => tally.stranded += 1,
        }
    }
}

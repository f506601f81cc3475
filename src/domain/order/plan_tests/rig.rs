//! Takes one order through its events, as a transaction would.

use super::*;
use crate::domain::{
    railway::seats::Offer,
    samples::SUPPLIERS,
    storage::{Change, LockedOrder, Record, Rejection, follow_up::FollowUp},
};

pub const MORNING: &str = "2027-02-01T08:00";

/// One order, the seats in its sight, and the types of its webhooks.
pub struct Rig {
    pub order: Order,
    pub rows: Vec<(Route, Row)>,
    pub limit: HoldLimit,
    pub now: Time,
    pub webhooks: Vec<&'static str>,
    pub accounts: Accounts,
}

impl Rig {
    pub fn new(changes: Value, rows: Vec<(Route, Row)>) -> Self {
        Self {
            order: order(1, changes),
            rows,
            limit: HoldLimit::NONE,
            now: NOW,
            webhooks: Vec::new(),
            accounts: Accounts::default(),
        }
    }

    /// Three adults, claimed as two in second class and one in first.
    pub fn split(mut changes: Value) -> Self {
        changes["passengers"] = party(3);
        (changes["split"], changes["classes"]) = (json!("classes"), json!(["second", "first"]));
        let mut rig = Self::new(changes, vec![g1(&[(Second, 2), (First, 1)])]);
        assert!(rig.claim());
        rig
    }

    pub fn transfer(mut changes: Value) -> Self {
        changes["transfer"] = json!({"via": ["苏州"]});
        let legs = [[1, 3], [3, 4]].map(|stops| stretch("G1", MORNING, stops, &[(Second, 1)]));
        let mut rig = Self::new(changes, legs.into());
        assert!(rig.claim());
        rig
    }

    pub fn apply(&mut self, event: Event) -> Result<(), Refusal> {
        let mut context = Context { accounts: self.accounts.clone(), ..context_at(self.now) };
        let mut locked = LockedOrder::new(Record { order: self.order.clone(), created_at: NOW });
        let entries =
            match locked.apply(Change::unfenced(self.order.id, event), |_| None, &mut context) {
                Ok(applied) => applied.history,
                Err(Rejection::Refused(why)) => return Err(why),
                Err(other) => panic!("{other:?}"),
            };
        (self.order, self.accounts) = (locked.record.order, context.accounts);
        let kinds = entries.iter().map(|entry| entry.kind).filter(|kind| kind.is_webhook());
        self.webhooks.extend(kinds.map(Kind::name));
        let stored = serde_json::from_value(json!(self.order.progress)).unwrap();
        assert_eq!(self.order.progress, stored);
        Ok(())
    }

    /// After every back-off. Returns whether there was a plan.
    pub fn claim(&mut self) -> bool {
        self.now = self.now + Duration::from_secs(61);
        let Some(plan) = best_plan(&self.order, &self.rows, self.limit, self.now) else {
            return false;
        };
        let attempt = Attempt { limit: self.limit, ..attempt(&self.order.version.to_string()) };
        self.apply(Event::Claim { plan, attempt }).unwrap();
        true
    }

    pub fn hold(&self, number: u8) -> Hold {
        self.order.open_holds().find(|hold| hold.part.number == number).unwrap().clone()
    }

    pub fn reply(&mut self, number: u8, reply: Reply) {
        self.apply(Event::Answer { hold: self.hold(number).id, reply, next: None }).unwrap();
        self.apply(Event::Tick).unwrap();
    }

    pub fn says(&mut self, number: u8, state: HoldState) {
        self.reply(number, Reply::bare(state));
    }

    pub fn refuses(&mut self, number: u8, reason: Reason) {
        self.reply(number, Reply { reason: Some(reason), ..Reply::bare(HoldState::Refused) });
    }

    /// Holds what was asked, for an hour, with `change` made to that answer.
    pub fn holds_but(&mut self, number: u8, change: impl FnOnce(&mut Reply)) {
        let hold = self.hold(number);
        let party = hold.passengers(&self.order.spec).len();
        let class = hold.offer.key.class.to_string();
        let seat = Seat { class, fare_fen: hold.offer.fare, ..Seat::default() };
        let mut reply = Reply {
            seats: Some(vec![seat; party]),
            total_fen: hold.offer.fare.map(|fare| Fen(fare.0 * party as u32)),
            expires_at: Some(self.now + Duration::from_secs(3600)),
            ..Reply::bare(HoldState::Held)
        };
        change(&mut reply);
        self.reply(number, reply);
    }

    pub fn holds(&mut self, numbers: &[u8]) {
        numbers.iter().for_each(|number| self.holds_but(*number, |_| ()));
    }

    pub fn buys_one(&mut self) {
        assert!(self.claim());
        self.holds(&[0]);
        self.says(0, HoldState::Ticketed);
    }

    /// The order's state, and the next call about each open hold.
    pub fn shows(&self) -> String {
        let calls = self.order.open_holds().map(|hold| format!(" {:?}", hold.next_call(None)));
        format!("{}{}", self.order.state, calls.format(""))
    }

    pub fn parties(&self) -> Vec<Vec<u8>> {
        self.order.open_holds().map(|hold| hold.passengers(&self.order.spec)).collect()
    }

    pub fn view(&self) -> Value {
        json!(OrderView::new(self.order.clone(), NOW))
    }

    pub fn amend(&mut self, amendment: Value) -> Result<(), Refusal> {
        let amendment = serde_json::from_value(amendment).unwrap();
        self.apply(Event::Amend(
            Amendment { known_suppliers: SUPPLIERS.to_vec(), ..amendment }.into(),
        ))
    }

    /// Queues for G1 in second and first class, at ¥300 each. Then two second-class seats appear.
    pub fn queued(mut changes: Value) -> Self {
        (changes["waitlist"], changes["classes"]) = (json!(true), json!(["second", "first"]));
        let mut rig = Self::new(changes, vec![g1(&[(Second, 2)])]);
        rig.join("entry").unwrap();
        rig.entry_says(EntryReply::bare(EntryState::Queued));
        rig
    }

    pub fn join(&mut self, id: &str) -> Result<(), Refusal> {
        let (route, row) = g1(&[(Second, 0), (First, 0)]);
        let offers = row.seats.iter().map(|seats| Offer::new(route.date, &row, *seats));
        self.apply(Event::Join { choices: offers.collect(), attempt: attempt(id) })
    }

    pub fn entry_says(&mut self, reply: EntryReply) {
        let entry = self.order.open_entry().unwrap().id.clone();
        self.apply(Event::EntryAnswer { entry, reply, by_hand: None }).unwrap();
    }

    pub fn entry_wins(&mut self, choice: Option<usize>) {
        let total_fen = Some(Fen(30_000).times(self.order.spec.party));
        self.entry_says(EntryReply { choice, total_fen, ..EntryReply::bare(EntryState::Ticketed) });
    }

    /// What is to be done about its entry and its refunds.
    pub fn tasks(&self) -> String {
        FollowUp::all_of(&self.order, NOW).iter().map(|one| one.task).join(" ")
    }
}

pub fn g1(seats: &[(Class, u8)]) -> (Route, Row) {
    stretch("G1", MORNING, [1, 4], seats)
}

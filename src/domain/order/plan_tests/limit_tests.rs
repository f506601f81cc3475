//! A distributor's spending limit, pause and suppliers. A seat costs ¥300.

use super::*;

impl Rig {
    fn under(mut self, rules: BuyingRules) -> Self {
        let account = self
            .accounts
            .0
            .entry(1)
            .or_insert(Account { day: NOW.day(), ..Account::new(rules.clone()) });
        account.rules = rules;
        self
    }

    fn with_limit(self, fen: u64) -> Self {
        self.under(BuyingRules { daily_limit_fen: Some(fen), ..BuyingRules::default() })
    }

    fn try_claim(&mut self) -> bool {
        let plan = best_plan(&self.order, &self.rows, HoldLimit::NONE, self.now).unwrap();
        self.apply(Event::Claim { plan, attempt: attempt("limited") }).is_ok()
    }

    /// Reserved, and spent.
    fn used(&self) -> (u64, u64) {
        (self.accounts.0[&1].reserved, self.accounts.0[&1].spent)
    }
}

fn for_two(changes: Value) -> Rig {
    let mut changes = changes;
    changes["passengers"] = party(2);
    Rig::new(changes, vec![g1(&[(Second, 2)])])
}

#[test]
fn a_claim_reserves_its_fare_until_it_is_spent_or_closed() {
    assert!(!for_two(json!({})).with_limit(59_999).try_claim());
    let mut rig = for_two(json!({})).with_limit(60_000);
    assert!(rig.try_claim());
    assert_eq!(rig.used(), (60_000, 0));
    rig.refuses(0, Reason::Busy);
    assert_eq!(rig.used(), (0, 0));
    rig.buys_one();
    assert_eq!(rig.used(), (0, 60_000));
    let buyer = Buyer { distributor: 1, reserved: Fen(0) };
    assert_eq!(
        [0, 1].map(|days| rig.accounts.room(buyer, NOW.day().plus(days))),
        [Some(0), Some(60_000)]
    );
}

#[test]
fn with_no_fare_it_reserves_its_cap() {
    let mut rig = for_two(json!({"max_fare_fen": 40_000})).with_limit(80_000);
    rig.rows[0].1.seats[0].fare = None;
    assert!(rig.try_claim());
    assert_eq!(rig.used(), (80_000, 0));
}

#[test]
fn a_held_total_above_what_is_left_is_given_back_and_never_paid() {
    let mut rig = for_two(json!({})).with_limit(60_000);
    assert!(rig.claim());
    rig.holds_but(0, |reply| reply.total_fen = Some(Fen(60_001)));
    assert_eq!(rig.shows(), "holding Release");

    let mut rig = for_two(json!({"mode": "hold"})).with_limit(60_000);
    assert!(rig.claim());
    rig.holds(&[0]);
    let mut rig = rig.with_limit(59_999);
    assert!(matches!(rig.apply(Event::Confirm { version: None }), Err(Refusal::OverLimit(_))));
}

#[test]
fn an_entry_and_a_hold_of_one_order_reserve_once_and_its_ticket_is_never_refused() {
    let changes = json!({"waitlist": true, "classes": ["second", "first"]});
    assert!(for_two(changes.clone()).with_limit(59_999).join("entry").is_err());
    let mut rig = for_two(changes).with_limit(60_000);
    rig.join("entry").unwrap();
    assert_eq!(rig.order.open_entry().unwrap().max_fare, Some(Fen(30_000)));
    assert!(rig.try_claim());
    assert_eq!(rig.used(), (60_000, 0));
    let mut rig = rig.with_limit(0);
    rig.entry_wins(Some(0));
    assert_eq!((rig.shows(), rig.used()), ("ticketed".into(), (0, 60_000)));
}

#[test]
fn a_pause_and_a_list_of_suppliers_stop_claims_and_entries() {
    let paused = BuyingRules { paused: true, ..BuyingRules::default() };
    let elsewhere = BuyingRules { suppliers: vec!["west".into()], ..BuyingRules::default() };
    for rules in [paused, elsewhere] {
        let mut rig =
            for_two(json!({"waitlist": true, "classes": ["second", "first"]})).under(rules);
        assert!(!rig.try_claim() && rig.join("entry").is_err());
    }
    assert!(!for_two(json!({"suppliers": ["west"]})).try_claim());
    assert!(for_two(json!({"suppliers": [" East"]})).try_claim());
}

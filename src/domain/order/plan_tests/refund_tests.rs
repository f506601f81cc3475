//! Refunds of an order with two tickets: passengers 0 and 1 on one, and 2 on the other.

use super::*;
use crate::domain::{
    samples::SUPPLIERS,
    statement::{Sale, Totals},
};

fn ticketed() -> Rig {
    let mut rig = Rig::split(json!({}));
    rig.holds(&[0, 1]);
    [0, 1].into_iter().for_each(|part| rig.says(part, HoldState::Ticketed));
    rig.webhooks.clear();
    rig
}

impl Rig {
    fn refund(&mut self, passengers: Option<&[u8]>, way: RefundWay) -> Result<(), Refusal> {
        let id = HoldId(format!("refund-{}", self.order.version));
        self.apply(Event::Refund(
            RefundRequest { id, passengers: passengers.map(Vec::from), way }.into(),
        ))
    }

    fn ask(&mut self, passengers: Option<&[u8]>) -> Result<(), Refusal> {
        self.refund(passengers, RefundWay::Ask(SUPPLIERS.to_vec()))
    }

    fn record(&mut self, passengers: &[u8], fen: u32) -> Result<(), Refusal> {
        let way = RefundWay::Record {
            ticket: None,
            refund_fen: Fen(fen),
            fee_fen: None,
            reason: "desk".into(),
        };
        self.refund(Some(passengers), way)
    }

    fn refund_says(&mut self, place: usize, state: RefundState) {
        let refund = self.order.progress.refunds[place].id.clone();
        let reply = RefundReply {
            refund_fen: Some(Fen(28_500)),
            fee_fen: Some(Fen(1500)),
            ..RefundReply::bare(state)
        };
        self.apply(Event::RefundAnswer { refund, reply }).unwrap();
    }

    fn refunds(&self) -> String {
        self.order
            .progress
            .refunds
            .iter()
            .map(|one| format!("{:?} {}", one.passengers, one.state))
            .join(", ")
    }
}

#[test]
fn half_a_journey_is_not_refunded_while_the_rest_is_being_bought() {
    let mut rig = Rig::transfer(json!({}));
    rig.holds(&[0, 1]);
    rig.says(0, HoldState::Ticketed);
    rig.says(1, HoldState::Expired);
    for passengers in [None, Some(&[0][..])] {
        assert!(rig.ask(passengers).unwrap_err().to_string().contains("cancel it first"));
    }
    rig.apply(Event::Cancel(None)).unwrap();
    rig.ask(None).unwrap();
    assert_eq!(rig.refunds(), "[0] pending");
}

#[test]
fn a_refund_of_more_than_the_fare_is_kept_with_a_warning() {
    let mut rig = ticketed();
    rig.ask(Some(&[2])).unwrap();
    let refund = rig.order.progress.refunds[0].id.clone();
    let reply =
        RefundReply { refund_fen: Some(Fen(30_001)), ..RefundReply::bare(RefundState::Refunded) };
    rig.apply(Event::RefundAnswer { refund, reply }).unwrap();
    assert_eq!(rig.order.spec.warnings, ["refunds: ¥300.01 came back for seats that cost ¥300.00"]);
}

#[test]
fn each_ticket_gets_its_own_refund_and_a_repeat_refunds_nothing_more() {
    let mut rig = ticketed();
    let estimate = |rig: &Rig| rig.order.estimate_refund(None, NOW).unwrap();
    assert_eq!(estimate(&rig), Estimate { refund_fen: Fen(85_500), fee_fen: Fen(4500) });
    for passengers in [Some(&[1][..]), Some(&[1, 1]), None, None] {
        rig.ask(passengers).unwrap();
    }
    assert_eq!(rig.refunds(), "[1] pending, [0] pending, [2] pending");
    assert_eq!(estimate(&rig), Estimate::default());
    assert!(rig.order.progress.refunds.iter().map(|one| &one.id).all_unique());

    for (place, state) in
        [RefundState::Refunded, RefundState::Refused, RefundState::Pending].into_iter().enumerate()
    {
        rig.refund_says(place, state);
    }
    rig.ask(None).unwrap();
    assert_eq!(rig.refunds(), "[1] refunded, [0] refused, [2] pending, [0] pending");
    assert_eq!((rig.shows(), rig.tasks()), ("ticketed".into(), "await_refund refund".into()));
    assert_eq!(rig.webhooks, ["order.refunded", "order.refund_refused"]);

    let mut totals = Totals::default();
    Sale::all_of(&rig.order, NOW).iter().for_each(|sale| totals.add(sale));
    assert_eq!((totals.tickets, totals.seats, totals.refunded_seats), (2, 3, 1));
    assert_eq!((totals.sales_fen, totals.fee_fen, totals.net_fen), (90_000, 1500, 61_500));
}

#[test]
fn a_refund_needs_a_ticket_a_passenger_and_a_supplier_that_makes_them() {
    let why = |outcome: Result<(), Refusal>| outcome.unwrap_err().to_string();
    assert!(why(Rig::split(json!({})).ask(None)).contains("no ticket"));
    let mut rig = ticketed();
    assert!(why(rig.ask(Some(&[3]))).starts_with("passengers: must list some of 0 to 2"));
    assert!(why(rig.ask(Some(&[]))).starts_with("passengers:"));
    assert!(
        why(rig.refund(None, RefundWay::Ask(vec![Abilities::plain("east")])))
            .contains("makes no refunds")
    );
}

#[test]
fn a_refund_from_outside_is_recorded_once_and_settles_a_pending_one() {
    let mut rig = ticketed();
    let why = |outcome: Result<(), Refusal>| outcome.unwrap_err().to_string();
    assert!(why(rig.record(&[1, 2], 100)).starts_with("hold_id:"));
    assert!(why(rig.record(&[0], 30_001)).starts_with("refund_fen:"));
    rig.ask(Some(&[2])).unwrap();
    for (passengers, fen) in [([0], 24_000), ([0], 24_000), ([2], 30_000)] {
        rig.record(&passengers, fen).unwrap();
    }
    assert!(
        why(rig.record(&[0], 1)).contains("already")
            && why(rig.record(&[0, 1], 1)).contains("already")
    );
    assert_eq!((rig.refunds(), rig.tasks()), ("[2] refunded, [0] refunded".into(), String::new()));
    assert_eq!(rig.order.progress.refunds[1].fee_fen, Some(Fen(6000)));
}

#[test]
fn a_lost_refund_takes_the_place_of_one_that_was_never_sent_and_of_no_other() {
    let found = |rig: &mut Rig, id: &str| {
        let ticket = rig.order.tickets().next().unwrap().id.clone();
        let refund = Refund::pending(HoldId(id.into()), ticket, vec![0], NOW).into();
        rig.apply(Event::RefundFound { refund, reply: RefundReply::bare(RefundState::Refunded) })
    };
    let mut rig = ticketed();
    rig.ask(Some(&[0, 1])).unwrap();
    assert!(found(&mut rig, "lost").is_ok() && found(&mut rig, "lost").is_ok());
    assert!(found(&mut rig, "another").is_err());
    assert_eq!(rig.refunds(), "[0, 1] refused, [0] refunded");
}

//! What is done about each thing that a supplier lists.

use serde_json::{Value, json};

use super::{
    Known,
    judging::{Judge, Verdict},
    listing::{Listed, SentOffer, Traveller, What},
};
use crate::domain::{
    order::{
        Event, HoldId, HoldState, Order, RefundReply, RefundRequest, RefundState, RefundWay, Reply,
    },
    polling::frequency::Frequency,
    railway::{
        route::Route,
        seats::{Class::Second, Fen, Offer, Row},
    },
    samples::{NOW, PERIOD, context_at, last_polls, order, party, stretch},
    storage::{Record, high_water::Loss},
};

fn g1(stops: [u8; 2]) -> (Route, Row) {
    stretch("G1", "2027-02-01T08:00", stops, &[(Second, 0)])
}

/// Of order 1, for these passengers of `party`, at ¥300.
fn listed(id: &str, stops: [u8; 2], places: &[u8], state: HoldState) -> Listed {
    let (route, row) = g1(stops);
    let offer = Some(SentOffer::from(&Offer::new(route.date, &row, row.seats[0])));
    let traveller =
        |place: &u8| Traveller { name: "测试甲".into(), id_number: format!("E0000000{place}") };
    let reply = Reply { total_fen: Some(Fen(30_000)), ..Reply::bare(state) };
    Listed {
        id: HoldId(id.into()),
        order: Some(order(1, json!({})).id),
        passengers: places.iter().map(traveller).collect(),
        what: What::Hold { offer, max_fare: None, reply },
    }
}

fn ticket(id: &str, stops: [u8; 2], places: &[u8]) -> Listed {
    listed(id, stops, places, HoldState::Ticketed)
}

fn verdict(order: &Order, item: &Listed, polled: &[[u8; 2]]) -> Verdict {
    let record = Record { order: order.clone(), created_at: NOW };
    let known = Known { orders: [(order.id, record.into())].into(), ..Known::default() };
    let polls = last_polls(&polled.iter().map(|stops| g1(*stops)).collect::<Vec<_>>());
    Judge { supplier: "east", known: &known, polls: &polls, context: &context_at(NOW) }.judge(item)
}

/// Carries the verdict out, and says what came of it.
fn judge(order: &mut Order, item: &Listed, polled: &[[u8; 2]]) -> String {
    match verdict(order, item, polled) {
        Verdict::Record { event, .. } => {
            order.apply(*event, &context_at(NOW)).unwrap();
            order.state.to_string()
        }
        Verdict::Unexplained(why) => why.to_string().rsplit("): ").next().unwrap().into(),
        other => format!("{other:?}"),
    }
}

fn view(order: &Order) -> Value {
    json!(Record { order: order.clone(), created_at: NOW }.view())
}

#[test]
fn a_lost_ticket_is_adopted_once_and_a_second_one_or_another_fare_is_unexplained() {
    let order = &mut order(1, json!({"trains": ["G3"]}));
    let first = ticket("first", [1, 4], &[0]);
    assert_eq!(
        judge(order, &ticket("other", [1, 4], &[5]), &[]),
        "its passengers are not the order's"
    );
    assert_eq!(
        judge(order, &ticket("other", [1, 3], &[0]), &[]),
        "its stations are not the order's"
    );
    assert_eq!([(); 2].map(|()| judge(order, &first, &[])), ["ticketed", "InOrder"]);
    assert_eq!(view(order)["tickets"][0]["alight_at"], Value::Null);
    assert_eq!(
        judge(order, &ticket("second", [1, 4], &[0]), &[]),
        "its order is ticketed, with another ticket"
    );

    let mut dearer = first.clone();
    if let What::Hold { reply, .. } = &mut dearer.what {
        reply.total_fen = Some(Fen(30_001));
    }
    assert!(judge(order, &dearer, &[]).starts_with("another fare"));
    assert!(
        judge(order, &listed("first", [1, 4], &[0], HoldState::Released), &[])
            .contains("as closed")
    );
}

#[test]
fn what_the_database_does_not_know_is_closed_if_open_and_unexplained_if_its_order_cannot_have_it() {
    let order = &mut order(1, json!({}));
    let states = [HoldState::Held, HoldState::Pending, HoldState::Expired];
    assert_eq!(
        states.map(|state| judge(order, &listed("a", [1, 4], &[0], state), &[])),
        ["Close", "Close", "InOrder"]
    );
    let orphan = Listed { order: None, ..ticket("a", [1, 4], &[0]) };
    assert_eq!(judge(order, &orphan, &[]), "the database does not have its order");
    order.apply(Event::Cancel(None), &context_at(NOW)).unwrap();
    assert_eq!(judge(order, &ticket("a", [1, 4], &[0]), &[]), "its order is cancelled");
}

#[test]
fn half_a_plan_is_adopted_as_if_the_other_part_had_been_lost() {
    let split = &mut order(1, json!({"passengers": party(3), "split": "classes"}));
    assert_eq!(judge(split, &ticket("a", [1, 4], &[0, 2]), &[[1, 4]]), "watching");
    assert!(split.want().terms.journey().has_lost_a_part());
    assert!(judge(split, &ticket("b", [1, 4], &[1, 2]), &[[1, 4]]).contains("other tickets"));
    assert_eq!(judge(split, &ticket("c", [1, 4], &[1]), &[[1, 4]]), "ticketed");

    let transfer = &mut order(1, json!({"transfer": {"via": ["苏州"]}}));
    let second_leg = ticket("b", [3, 4], &[0]);
    assert!(judge(transfer, &second_leg, &[]).contains("no poll"));
    assert_eq!(judge(transfer, &second_leg, &[[3, 4]]), "watching");
    assert_eq!(judge(transfer, &ticket("a", [1, 3], &[0]), &[[1, 3]]), "ticketed");
}

#[test]
fn a_longer_ride_is_adopted_with_the_stretch_that_was_wanted() {
    let changes =
        json!({"to": "苏州", "longer_ride": {"after": 1, "max_extra_fen": 10_000}, "transfer": {}});
    let (order, longer) = (&mut order(1, changes), ticket("a", [1, 4], &[0]));
    assert!(judge(order, &longer, &[[1, 4]]).contains("no poll"));
    assert_eq!(judge(order, &longer, &[[1, 4], [1, 3]]), "ticketed");
    let part = &view(order)["tickets"][0];
    assert_eq!((&part["alight"], &part["extra_fen"]), (&json!("SZH"), &json!(10_000)));
}

#[test]
fn a_listed_refund_that_an_operator_has_recorded_is_in_order_if_the_sums_agree() {
    let order = &mut order(1, json!({}));
    let bought = ticket("a", [1, 4], &[0]);
    judge(order, &bought, &[]);
    let way = RefundWay::Record {
        ticket: None,
        refund_fen: Fen(900),
        fee_fen: None,
        reason: "desk".into(),
    };
    let request = RefundRequest { id: HoldId("own".into()), passengers: None, way };
    order.apply(Event::Refund(request.into()), &context_at(NOW)).unwrap();
    let is_in_order = |fen: u32| {
        let reply =
            RefundReply { refund_fen: Some(Fen(fen)), ..RefundReply::bare(RefundState::Refunded) };
        let what = What::Refund { ticket: bought.id.clone(), reply };
        let item = Listed { id: HoldId("theirs".into()), what, ..bought.clone() };
        matches!(verdict(order, &item, &[]), Verdict::InOrder)
    };
    assert_eq!([900, 901].map(is_in_order), [true, false]);
}

#[test]
fn a_ticket_whose_order_is_lost_is_described_without_a_whole_id_number() {
    let orphan = Listed { order: None, ..ticket("a", [1, 4], &[0]) };
    let Verdict::Unexplained(detail) = verdict(&order(1, json!({})), &orphan, &[]) else {
        panic!()
    };
    let detail = detail.to_string();
    assert!(detail.contains("(G1 second ") && detail.contains(", ¥300.00, ******000)"), "{detail}");
}

#[test]
fn ending_a_loss_lifts_its_own_pause_and_no_other() {
    let loss = Loss { from: Some(NOW), to: NOW + PERIOD, noticed_at: NOW, is_only_pause: true };
    let is_paused_after = |before: bool, during: bool| {
        let mut frequency = Frequency::default();
        frequency.set_booking_paused(before);
        frequency.pause_for(loss);
        if during {
            frequency.set_booking_paused(true);
        }
        assert!(!frequency.end_loss(Loss { to: NOW, ..loss }) && frequency.end_loss(loss));
        frequency.paused.booking
    };
    assert!(
        !is_paused_after(false, false)
            && is_paused_after(true, false)
            && is_paused_after(false, true)
    );
}

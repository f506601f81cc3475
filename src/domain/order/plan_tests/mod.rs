//! A plan of several parts, from its claim to its end.

mod amendment_tests;
mod limit_tests;
mod refund_tests;
mod rig;
mod waitlist_tests;

use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};

use self::rig::{MORNING, Rig, g1};
use super::*;
use crate::domain::{
    plan::HoldLimit,
    railway::{
        route::Route,
        seats::{
            Class::{self, First, HardSleeper, Second},
            Fen, Row,
        },
    },
    samples::{
        NOW, attempt, best_plan, context_at, family, intake, order, party, request, stations,
        stretch,
    },
};

#[test]
fn no_part_is_confirmed_until_all_are_held_and_then_one_at_a_time() {
    let mut rig = Rig::split(json!({}));
    assert_eq!((rig.shows(), rig.parties()), ("holding Put Put".into(), vec![vec![0, 1], vec![2]]));
    rig.holds(&[1]);
    assert_eq!(rig.shows(), "holding Put Get");
    assert_eq!(
        (rig.view()["tickets"][0]["passengers"].take(), rig.view().get("ticket")),
        (json!([2]), None)
    );
    rig.holds(&[0]);
    assert_eq!(rig.shows(), "confirming Confirm Get");
    rig.says(0, HoldState::Ticketed);
    assert_eq!(rig.shows(), "confirming Confirm");
    rig.says(1, HoldState::Ticketed);
    assert_eq!(
        (rig.shows(), &rig.webhooks[..]),
        ("ticketed".into(), &["order.held", "order.ticketed"][..])
    );
    assert_eq!(rig.view()["ticket"]["total_fen"], 60_000, "two offers: the first");
}

#[test]
fn the_mode_hold_stops_when_all_are_held_and_expires_when_one_lapses() {
    let mut rig = Rig::split(json!({"mode": "hold"}));
    rig.holds(&[0]);
    assert!(rig.apply(Event::Confirm { version: None }).is_err());
    rig.holds(&[1]);
    assert_eq!(rig.shows(), "held Get Get");
    rig.now = rig.now + Duration::from_secs(3541);
    assert!(rig.apply(Event::Confirm { version: None }).is_err(), "under a minute is left");
    rig.says(1, HoldState::Expired);
    assert_eq!(rig.shows(), "cancelling Release");
    rig.says(0, HoldState::Released);
    assert_eq!(rig.shows(), "expired");
}

#[test]
fn when_a_part_fails_before_any_is_issued_the_rest_is_released_before_it_watches_again() {
    let failures: [fn(&mut Rig); 5] = [
        |rig| rig.refuses(1, Reason::SoldOut),
        |rig| rig.refuses(1, Reason::Busy),
        |rig| rig.holds_but(1, |reply| reply.seats = None),
        |rig| rig.holds_but(1, |reply| reply.expires_at = Some(NOW + Duration::from_secs(120))),
        |rig| {
            rig.holds(&[1]);
            rig.says(0, HoldState::Expired);
        },
    ];
    for fail in failures {
        let mut rig = Rig::split(json!({}));
        rig.holds(&[0]);
        fail(&mut rig);
        while let Some(open) = rig.order.open_holds().last().map(|hold| hold.part.number) {
            assert!(
                matches!(&*rig.shows(), "holding Release" | "holding Release Release"),
                "{}",
                rig.shows()
            );
            rig.says(open, HoldState::Released);
        }
        assert_eq!((rig.shows(), rig.view()["tickets"].take()), ("watching".into(), json!([])));
    }
}

#[test]
fn a_refused_passenger_fails_the_order_once_the_other_parts_are_closed() {
    let mut rig = Rig::split(json!({}));
    rig.refuses(1, Reason::Passenger);
    assert_eq!(rig.shows(), "holding Release");
    rig.says(0, HoldState::Released);
    assert_eq!(rig.webhooks, ["order.failed"]);
}

#[test]
fn a_busy_suppliers_part_goes_to_the_next_that_takes_as_many() {
    for (passengers, expected) in [(2, "holding Put Put"), (1, "holding Release")] {
        let mut rig = Rig::split(json!({}));
        let next =
            Some(Attempt { limit: HoldLimit { passengers, ..HoldLimit::NONE }, ..attempt("next") });
        let reply = Reply { reason: Some(Reason::Busy), ..Reply::bare(HoldState::Refused) };
        rig.apply(Event::Answer { hold: rig.hold(0).id, reply, next }).unwrap();
        assert_eq!(rig.shows(), expected);
    }
}

fn with_a_lost_part(mut rig: Rig) -> Rig {
    rig.holds(&[0, 1]);
    rig.says(0, HoldState::Ticketed);
    rig.says(1, HoldState::Expired);
    assert_eq!(
        (rig.shows(), rig.webhooks.last()),
        ("watching".into(), Some(&"order.part_ticketed"))
    );
    assert!(rig.order.want().terms.journey().has_lost_a_part());
    rig
}

#[test]
fn after_a_loss_it_keeps_its_tickets_and_buys_only_the_missing_part_on_the_same_train() {
    let mut rig = with_a_lost_part(Rig::split(json!({})));
    rig.rows = vec![stretch("G3", MORNING, [1, 4], &[(Second, 9)])];
    assert!(!rig.claim());
    rig.rows = vec![g1(&[(Second, 9)])];
    assert!(rig.claim());
    assert_eq!(rig.parties(), [[2]]);
    rig.holds(&[0]);
    rig.says(0, HoldState::Ticketed);
    let view = rig.view();
    assert_eq!(
        (&view["state"], &view["ticket"]["total_fen"]),
        (&json!("ticketed"), &json!(90_000))
    );
    assert_eq!(view["ticket"]["seats"].as_array().unwrap().len(), 3, "one offer: their sum");
}

#[test]
fn a_lost_leg_is_replaced_by_any_that_connects_and_is_watched_for_into_the_next_day() {
    let mut rig = with_a_lost_part(Rig::transfer(json!({})));
    let second = |leaves: &str| stretch("G3", leaves, [3, 4], &[(Second, 1)]);
    rig.rows = vec![g1(&[(Second, 9)]), second("2027-02-01T08:10")];
    assert!(!rig.claim(), "a direct seat would be a second ticket, and ten minutes are too few");
    rig.rows.push(second("2027-02-01T09:00"));
    rig.rows.remove(1);
    rig.buys_one();
    let legs = rig.view()["tickets"]
        .as_array()
        .unwrap()
        .iter()
        .map(|leg| leg["board"].clone())
        .collect_vec();
    assert_eq!((rig.shows(), legs), ("ticketed".into(), vec![json!("VNP"), json!("SZH")]));

    let mut rig = with_a_lost_part(Rig::transfer(json!({})));
    rig.order.spec.asked.transfer.as_mut().unwrap().max_wait = 1440;
    assert_eq!(rig.order.ends(), "2027-02-03T00:00:00+08:00".parse().unwrap());
}

#[test]
fn the_parts_after_a_lost_one_are_still_paid_for() {
    let mut rig = Rig::new(json!({"passengers": party(3)}), vec![g1(&[(Second, 3)])]);
    rig.limit.passengers = 1;
    rig.claim();
    rig.holds(&[0, 1, 2]);
    rig.says(0, HoldState::Ticketed);
    rig.says(1, HoldState::Expired);
    assert_eq!(rig.shows(), "confirming Confirm");
    rig.says(2, HoldState::Ticketed);
    assert!(rig.claim() && rig.parties() == [[1]]);
}

#[test]
fn with_only_some_tickets_every_ending_is_partial() {
    let endings: [fn(&mut Rig); 4] = [
        |rig| rig.apply(Event::Cancel(None)).unwrap(),
        |rig| {
            rig.now = rig.order.ends();
            rig.apply(Event::Tick).unwrap();
        },
        |rig| {
            rig.claim();
            rig.refuses(0, Reason::Passenger);
        },
        |rig| {
            rig.claim();
            rig.apply(Event::Cancel(None)).unwrap();
            rig.says(0, HoldState::Released);
        },
    ];
    for end in endings {
        let mut rig = with_a_lost_part(Rig::split(json!({})));
        rig.webhooks.clear();
        end(&mut rig);
        assert_eq!((rig.shows(), &rig.webhooks[..]), ("partial".into(), &["order.partial"][..]));
        assert_eq!(rig.view()["tickets"][0]["issued"], true);
    }
}

#[test]
fn one_by_one_seats_an_adult_first_and_then_the_rest_as_listed_on_that_train() {
    let changes = json!({"passengers": family("ccaa"), "split": "one_by_one", "classes": ["second", "first"]});
    let mut rig = Rig::new(changes, vec![g1(&[(Second, 1)])]);
    rig.buys_one();
    assert!(!rig.order.want().terms.journey().has_lost_a_part());
    rig.rows = vec![stretch("G3", MORNING, [1, 4], &[(Second, 9)]), g1(&[(First, 2)])];
    rig.buys_one();
    rig.buys_one();
    let tickets = rig
        .order
        .tickets()
        .map(|one| (one.offer.key.train.to_string(), one.passengers(&rig.order.spec)));
    let (trains, parties): (Vec<_>, Vec<_>) = tickets.unzip();
    assert_eq!((trains, parties), (vec!["G1".to_owned(); 3], vec![vec![2], vec![0, 1], vec![3]]));
    rig.webhooks.retain(|kind| *kind != "order.held");
    assert_eq!(rig.webhooks, ["order.part_ticketed", "order.part_ticketed", "order.ticketed"]);
}

#[test]
fn a_party_above_a_suppliers_limit_is_several_holds_each_with_an_adult() {
    for (letters, expected) in
        [("aaaaa", [vec![0, 1, 2], vec![3, 4]]), ("aaccc", [vec![0, 2, 3], vec![1, 4]])]
    {
        let mut rig = Rig::new(json!({"passengers": family(letters)}), vec![g1(&[(Second, 5)])]);
        rig.limit.passengers = 3;
        assert!(!rig.order.needs_format_2() && rig.claim() && rig.order.needs_format_2());
        assert_eq!(rig.parties(), expected);
    }
}

#[test]
fn a_longer_rides_hold_has_the_lower_cap_and_its_ticket_says_where_to_board() {
    let rows = vec![stretch("G1", MORNING, [2, 3], &[(Second, 0)]), g1(&[(Second, 2)])];
    for (cap, expected) in [(None, 35_000), (Some(31_000), 31_000), (Some(99_000), 35_000)] {
        let longer = json!({"before": 1, "after": 1, "max_extra_fen": 25_000});
        let changes = json!({"from": "OXH", "to": "SZH", "passengers": party(2), "longer_ride": longer, "max_fare_fen": cap});
        let mut rig = Rig::new(changes, rows.clone());
        rig.claim();
        assert_eq!(rig.hold(0).max_fare(&rig.order.spec), Some(Fen(expected)));
        rig.holds(&[0]);
        let part = &rig.view()["tickets"][0];
        let shown = ["from", "to", "board", "alight", "extra_fen"].map(|field| part[field].clone());
        assert_eq!(json!(shown), json!(["VNP", "AOH", "OXH", "SZH", 40_000]));
    }
}

#[test]
fn legs_that_are_held_at_more_than_the_cap_together_are_released() {
    let mut rig = Rig::transfer(json!({"max_fare_fen": 31_000}));
    assert_eq!(
        [0, 1].map(|leg| rig.hold(leg).part.max_fare),
        [21_000, 11_000].map(|cap| Some(Fen(cap)))
    );
    for (leg, fare) in [(0, 20_600), (1, 10_600)] {
        rig.holds_but(leg, |reply| reply.seats.as_mut().unwrap()[0].fare_fen = Some(Fen(fare)));
    }
    assert_eq!(rig.shows(), "holding Release Release");
}

fn wishing(places: &str, class: Class) -> Rig {
    let mut passengers = party(2);
    (passengers[1]["berth"], passengers[1]["seat"]) = (json!("Lower"), json!("aisle"));
    let changes = json!({"passengers": passengers, "places": places, "classes": [class]});
    Rig::new(changes, vec![g1(&[(class, 2)])])
}

#[test]
fn a_required_place_that_applies_must_be_kept_and_said_and_a_preferred_one_need_not() {
    for (places, class, seat, berth, is_paid) in [
        ("required", Second, Some("12C"), None, true),
        ("required", Second, Some("3d"), None, true),
        ("required", Second, Some("12A"), None, false),
        ("required", Second, Some("12B"), None, false),
        ("required", Second, None, None, false),
        ("required", HardSleeper, None, Some("lower"), true),
        ("required", HardSleeper, None, Some("下铺"), true),
        ("required", HardSleeper, Some("12C"), Some("upper"), false),
        ("required", HardSleeper, None, None, false),
        ("required", Class::Standing, None, None, true),
        ("preferred", HardSleeper, None, Some("upper"), true),
    ] {
        let mut rig = wishing(places, class);
        rig.claim();
        rig.holds_but(0, |reply| {
            let second = &mut reply.seats.as_mut().unwrap()[1];
            (second.seat, second.berth) = (seat.map(Into::into), berth.map(Into::into));
        });
        assert_eq!(
            rig.order.state == State::Confirming,
            is_paid,
            "{places} {class} {seat:?} {berth:?}"
        );
    }
}

#[test]
fn after_three_plans_given_back_it_tries_no_more_of_the_kind_until_the_next_day() {
    let mut places = wishing("required", HardSleeper);
    let mut parts = Rig::split(json!({}));
    // Nothing was held, so nothing is given back.
    [0, 1].into_iter().for_each(|part| parts.refuses(part, Reason::SoldOut));
    for _ in 0..3 {
        assert!(places.claim() && parts.claim());
        places.holds(&[0]);
        parts.refuses(1, Reason::SoldOut);
        [&mut places, &mut parts].into_iter().for_each(|rig| rig.says(0, HoldState::Released));
    }
    assert!(!places.claim() && !parts.claim());
    parts.rows = vec![g1(&[(Second, 3)])];
    assert!(parts.claim(), "a plan of one part is still tried");
    places.now = NOW.day().plus(1).at(0);
    assert!(places.claim());
}

#[test]
fn a_late_ticket_for_one_part_is_adopted_unless_its_passenger_has_one() {
    let mut rig = Rig::split(json!({}));
    let hold = rig.hold(1);
    let reply = Reply::bare(HoldState::Released);
    rig.apply(Event::Resolve { hold: hold.id.clone(), reply, reason: "by phone".into() }).unwrap();
    for (id, is_adopted) in [("first", true), ("again", false)] {
        let hold = Hold { id: HoldId(id.into()), ..hold.clone() };
        rig.apply(Event::LateTicket { hold: hold.into(), reply: Reply::bare(HoldState::Ticketed) })
            .unwrap();
        assert_eq!(rig.order.has_ticket_from(&HoldId(id.into())), is_adopted);
    }
    assert_eq!((rig.shows(), rig.order.unseated(Section::Whole)), ("watching".into(), vec![0, 1]));
}

#[test]
fn a_late_part_that_displaces_a_hold_being_paid_for_ends_the_buying() {
    let changes = json!({"passengers": party(2), "split": "one_by_one"});
    let mut rig = Rig::new(changes, vec![g1(&[(Second, 1)])]);
    assert!(rig.claim());
    let hold = rig.hold(0);
    rig.says(0, HoldState::Released);
    rig.rows = vec![g1(&[(Second, 2)])];
    assert!(rig.claim());
    rig.holds(&[0]);
    let reply = Reply::bare(HoldState::Ticketed);
    rig.apply(Event::LateTicket { hold: hold.into(), reply }).unwrap();
    assert_eq!((rig.shows(), rig.order.tickets().count()), ("partial".into(), 1));
}

#[test]
fn a_loss_while_the_first_part_is_being_confirmed_releases_it_unless_its_ticket_came_first() {
    for (answer, tickets) in [(HoldState::Released, 0), (HoldState::Ticketed, 1)] {
        let mut rig = Rig::transfer(json!({}));
        rig.holds(&[0, 1]);
        rig.says(1, HoldState::Expired);
        assert_eq!(rig.shows(), "holding Release");
        rig.says(0, answer);
        assert_eq!((rig.shows(), rig.order.tickets().count()), ("watching".into(), tickets));
    }
}

#[test]
fn seats_that_one_part_was_refused_stay_spoken_for_while_the_rest_is_released() {
    let mut rig = Rig::split(json!({}));
    let refused = rig.hold(1).offer.key;
    rig.holds(&[0]);
    rig.refuses(1, Reason::SoldOut);
    assert_eq!(rig.order.standing(ShardId(0), 1).asks(), [(refused, 1)]);
}

fn with_one_of_two_tickets(mut changes: Value) -> Rig {
    (changes["passengers"], changes["split"]) = (party(2), json!("one_by_one"));
    let mut rig = Rig::new(changes, vec![g1(&[(Second, 1)])]);
    rig.buys_one();
    rig
}

#[test]
fn an_order_that_its_first_ticket_binds_ends_with_that_day_or_when_that_train_is_refused() {
    let mut rig = with_one_of_two_tickets(json!({"dates": ["2027-02-01", "2027-02-09"]}));
    assert_eq!(rig.order.ends().day().to_string(), "2027-02-02");
    assert!(rig.claim());
    rig.refuses(0, Reason::TripConflict);
    assert_eq!((rig.shows(), rig.webhooks.last()), ("partial".into(), Some(&"order.partial")));
}

#[test]
fn a_preferred_berth_that_was_held_over_the_cap_is_not_asked_for_again() {
    for (places, is_asked_again) in [("preferred", false), ("required", true)] {
        let mut rig = wishing(places, HardSleeper);
        rig.amend(json!({"max_fare_fen": 31_000})).unwrap();
        let asks = |rig: &Rig| rig.hold(0).passengers_to_send(&rig.order.spec)[1].berth.is_some();
        assert!(rig.claim() && asks(&rig));
        rig.holds_but(0, |reply| reply.seats.as_mut().unwrap()[1].fare_fen = Some(Fen(32_000)));
        rig.says(0, HoldState::Released);
        assert!(rig.claim());
        assert_eq!(asks(&rig), is_asked_again);
    }
}

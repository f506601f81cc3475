//! Plans that span routes: how they queue with other orders, and how they are reported.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::*;
use crate::domain::{
    order::{Event, Order},
    plan::HoldLimit,
    polling::observation::Observation,
    railway::{
        route::ShardId,
        seats::{Class::Second, Row},
    },
    samples::{NOW, PERIOD, context_at, family, last_polls, order, stations, stretch},
};

type Polls = BTreeMap<Route, Observation>;

fn on(day: u8, train: &str, stops: [u8; 2], seats: u8) -> (Route, Row) {
    stretch(train, &format!("2027-02-0{day}T08:00"), stops, &[(Second, seats)])
}

fn legs(seats: [u8; 2]) -> [(Route, Row); 2] {
    [on(1, "G1", [1, 3], seats[0]), on(1, "G1", [3, 4], seats[1])]
}

/// Numbered from 1. Those with a transfer watch both of `legs`.
fn orders(all: &[Value]) -> Vec<Order> {
    let surveyed = |(id, changes): (i64, &Value)| {
        let mut order = order(id, changes.clone());
        if changes.get("transfer").is_some() {
            order.progress.fallbacks = legs([0, 0]).map(|(route, _)| route).into();
        }
        order
    };
    (1..).zip(all).map(surveyed).collect()
}

fn book(orders: &[Order]) -> Book {
    let mut book = Book::default();
    orders.iter().for_each(|one| book.set(one.id, one.standing(ShardId(0), 1), PERIOD, NOW));
    book
}

fn allot(book: &mut Book, route: Route, polls: &Polls) -> Vec<(OrderId, Win)> {
    book.allot(&Poll {
        route,
        asked: route.pair,
        snapshot: &polls[&route].snapshot,
        stations: &stations(),
        observed_at: NOW,
        now: NOW,
        stop_sale: Duration::ZERO,
        hold_limit: Some(HoldLimit::NONE),
        narrowed: &|_, _, limit| Some(limit),
        last_poll: &|other| polls.get(&other).cloned(),
    })
}

/// Each winner, with the train of its first part.
fn winners(book: &mut Book, route: Route, polls: &Polls) -> Vec<String> {
    let describe = |(id, win)| match win {
        Win::Claim(plan) => format!("{id} {}", plan.0[0].offer.key.train),
        Win::Sighting(_) => panic!("a sighting"),
    };
    allot(book, route, polls).into_iter().map(describe).collect()
}

#[test]
fn the_first_choice_is_taken_from_another_dates_last_poll_but_is_not_waited_for() {
    let both = json!({"trains": ["G1", "G3"], "dates": ["2027-02-01", "2027-02-02"]});
    let rows = [on(1, "G3", [1, 4], 9), on(2, "G1", [1, 4], 2)];
    let three = orders(&[both.clone(), both.clone(), both.clone()]);
    assert_eq!(winners(&mut book(&three), rows[0].0, &last_polls(&rows)), ["1 G1", "2 G1", "3 G3"]);
    assert_eq!(
        winners(&mut book(&three), rows[0].0, &last_polls(&rows[..1])),
        ["1 G3", "2 G3", "3 G3"]
    );

    let mut stale = last_polls(&rows);
    stale.get_mut(&rows[1].0).unwrap().fresh_until = NOW;
    assert_eq!(winners(&mut book(&three[..1]), rows[0].0, &stale), ["1 G3"]);

    // An older order of the other date has not had a poll yet, and keeps its seat.
    let behind = orders(&[json!({"dates": ["2027-02-02"]}), both.clone(), both]);
    assert_eq!(winners(&mut book(&behind), rows[0].0, &last_polls(&rows)), ["2 G1", "3 G3"]);
}

#[test]
fn a_transfer_queues_on_each_leg_by_priority_and_age() {
    let (transfer, direct) = (json!({"transfer": {"via": ["苏州"]}}), json!({"from": "SZH"}));
    let rows = legs([2, 1]);
    let served = |all: &[Value], leg: usize| {
        winners(&mut book(&orders(all)), rows[leg].0, &last_polls(&rows))
    };
    assert_eq!(served(&[transfer.clone(), direct.clone()], 1), ["1 G1"]);
    assert_eq!(served(&[direct.clone(), transfer.clone()], 1), ["1 G1"]);
    assert_eq!(served(&[direct, transfer.clone()], 0), [""; 0]);
    let urgent = json!({"transfer": {"via": ["苏州"]}, "priority": 1});
    assert_eq!(served(&[transfer, urgent], 0), ["2 G1"]);
}

#[test]
fn seats_that_another_shard_has_spoken_for_are_left_alone() {
    let rows = legs([1, 1]);
    let mut polls = last_polls(&rows);
    let mut theirs = book(&orders(&[json!({"from": "SZH"})]));
    assert_eq!(winners(&mut theirs, rows[1].0, &polls), ["1 G1"]);
    let spoken_for = theirs.spoken_for(rows[1].0, &polls[&rows[1].0].snapshot, NOW, NOW);

    let mut ours = book(&orders(&[json!({"transfer": {"via": ["苏州"]}})]));
    polls.get_mut(&rows[1].0).unwrap().spoken_for = spoken_for;
    assert_eq!(winners(&mut ours, rows[0].0, &polls), [""; 0]);
    polls.get_mut(&rows[1].0).unwrap().spoken_for.clear();
    assert_eq!(winners(&mut ours, rows[0].0, &polls), ["1 G1"], "though its own poll is unchanged");
}

#[test]
fn a_notify_order_reports_a_whole_plan_once_for_each_appearance() {
    let mut order = orders(&[json!({"mode": "notify", "transfer": {"via": ["苏州"]}})]).remove(0);
    let mut reports = |seats: [u8; 2], sees_second_leg: bool| {
        let rows =
            [&[on(1, "G1", [1, 4], 0)], &legs(seats)[..1 + usize::from(sees_second_leg)]].concat();
        let polls = last_polls(&rows);
        let mut plans = Vec::new();
        for route in polls.keys() {
            for (_, win) in allot(&mut book(&[order.clone()]), *route, &polls) {
                let Win::Sighting(sighting) = win else { panic!("a claim") };
                let entries = order.apply(Event::Sighting(sighting), &context_at(NOW)).unwrap();
                plans.extend(
                    entries.into_iter().flat_map(|entry| entry.plans).map(|plan| plan.0.len()),
                );
            }
        }
        plans
    };
    let steps = [
        ([1, 0], true),
        ([1, 1], true),
        ([2, 1], true),
        ([1, 1], false),
        ([1, 1], true),
        ([1, 0], true),
        ([1, 1], true),
    ];
    let reported = steps.map(|(seats, sees)| reports(seats, sees));
    assert_eq!(reported, [&[][..], &[2], &[], &[], &[], &[], &[2]]);
}

#[test]
fn an_order_is_still_served_under_the_cities_that_it_had_before_the_table_changed() {
    let (mut route, row) = on(1, "G1", [1, 4], 1);
    route.pair = row.stations;
    let mut old = orders(&[json!({})]);
    assert_ne!(std::mem::replace(&mut old[0].spec.legs[0].cities, route.pair), route.pair);
    assert_eq!(winners(&mut book(&old), route, &last_polls(&[(route, row)])), ["1 G1"]);
}

#[test]
fn a_notify_order_that_lists_children_is_told_of_a_transfer() {
    let changes = json!({
        "mode": "notify", "seats": 1, "passengers": family("acc"), "transfer": {"via": ["苏州"]},
    });
    let rows = legs([1, 1]);
    let wins = allot(&mut book(&orders(&[changes])), rows[0].0, &last_polls(&rows));
    assert!(matches!(wins[..], [(_, Win::Sighting(_))]), "{wins:?}");
}

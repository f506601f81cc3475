//! The book against a plain scan, and the rules on seats that are spoken for.

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

use proptest::{prelude::*, sample::subsequence};
use serde_json::{Value, json};

use super::*;
use crate::domain::{
    plan::{HoldLimit, Plan},
    railway::seats::{
        Class::{First, Second},
        Row, Snapshot,
    },
    samples::{
        self, NOW, PERIOD, order, pair, party, route, row, seeded, snapshot, stations, value,
    },
};

const TRAINS: [&str; 4] = ["G1", "G3", "D301", "1461"];

fn watching(want: Want) -> Standing {
    Standing::Watching { want: Box::new(want), refused: None }
}

fn book(orders: &[Value]) -> Book {
    let mut book = Book::default();
    for (id, changes) in (1..).zip(orders) {
        book.set(OrderId(id), watching(order(id, changes.clone()).want()), PERIOD, NOW);
    }
    book
}

fn allot(book: &mut Book, snapshot: &Snapshot, now: Time) -> Vec<(OrderId, Win)> {
    book.allot(&poll(route(), &snapshot.clone().into(), &stations(), now))
}

fn winners(book: &mut Book, seats: u8, ms: i64) -> Vec<i64> {
    let snapshot = snapshot(vec![row("G1", &[(Second, seats)])]);
    allot(book, &snapshot, Time(NOW.0 + ms)).iter().map(|(id, _)| id.0).collect()
}

fn g1() -> OfferKey {
    row("G1", &[]).key(route().date, Second)
}

fn asking() -> Standing {
    Standing::asking([(g1(), 1)].into_iter())
}

fn poll<'a>(
    route: Route,
    snapshot: &'a Arc<Snapshot>,
    stations: &'a Stations,
    now: Time,
) -> Poll<'a> {
    Poll {
        route,
        asked: route.pair,
        snapshot,
        stations,
        observed_at: now,
        now,
        stop_sale: Duration::ZERO,
        hold_limit: Some(HoldLimit::NONE),
        narrowed: &|_, _, limit| Some(limit),
        last_poll: &|_| None,
    }
}

/// Takes a win through SQL to a standing.
fn record(book: &mut Book, id: i64, standing: Standing, ms: i64) {
    let (after, now) = (book.version(), Time(NOW.0 + ms));
    book.written(OrderId(id), Some(after + 1), now);
    let changes = Changes { after, upto: after + 1, entries: vec![(OrderId(id), standing)] };
    assert!(book.apply(changes, PERIOD, now));
}

#[test]
fn scarce_seats_go_by_priority_then_age_and_a_party_that_does_not_fit_is_passed_over() {
    let orders = [json!({}), json!({"passengers": party(2)}), json!({}), json!({"priority": 1})];
    assert_eq!(winners(&mut book(&orders), 3, 0), [4, 1, 3]);
}

#[test]
fn a_hold_counts_against_its_offer_until_a_poll_that_began_after_its_answer() {
    let mut book = book(&[json!({}), json!({})]);
    assert_eq!(winners(&mut book, 1, 0), [1]);
    assert_eq!(winners(&mut book, 1, 10), [0; 0]);
    record(&mut book, 1, asking(), 20);
    assert_eq!(winners(&mut book, 1, 30), [0; 0]);
    record(&mut book, 1, Standing::Out, 50);
    assert_eq!(winners(&mut book, 1, 40), [0; 0]);
    assert_eq!(winners(&mut book, 1, 60), [2]);
}

#[test]
fn after_sold_out_all_orders_back_off_for_doubling_times_or_until_the_count_changes() {
    let mut book = book(&[json!({}), json!({})]);
    let mut tries = Vec::new();
    for second in 0..200 {
        if winners(&mut book, 1, second * 1000) == [1] {
            let want = Box::new(order(1, json!({})).want());
            record(
                &mut book,
                1,
                Standing::Watching { want, refused: Some((g1(), 1)) },
                second * 1000,
            );
            tries.push(second);
        }
    }
    assert_eq!(tries, [0, 5, 15, 35, 75, 135, 195]);
    assert_eq!(winners(&mut book, 2, 200_000), [1, 2]);
}

/// The stations of the offer that one order takes, from a row for each of `pairs`.
fn taken(order: Value, pairs: &[(&str, &str)]) -> Option<Pair> {
    let train = |(minute, (from, to)): (u16, &(&str, &str))| {
        let mut row = Row { stations: pair(from, to), ..row("G1", &[(Second, 1)]) };
        row.depart.0 += minute;
        row
    };
    let snapshot = snapshot((0..).zip(pairs).map(train).collect());
    let mut book = book(&[order]);
    let route = book.routes().next().unwrap().0;
    let won = book.allot(&poll(route, &snapshot.into(), &stations(), NOW)).pop();
    let Some((_, Win::Claim(plan))) = won else { return None };
    Some(plan.0[0].offer.key.stations())
}

#[test]
fn the_stations_as_named_and_listed_come_before_the_earlier_departure() {
    let rows = [("BJP", "AOH"), ("BXP", "AOH"), ("VNP", "SHH"), ("VNP", "AOH")];
    assert_eq!(taken(json!({"same_city": true}), &rows), Some(pair("VNP", "AOH")));
    assert_eq!(taken(json!({"from": ["BXP", "BJP"]}), &rows), Some(pair("BXP", "AOH")));
    let unnamed = [("BXP", "AOH"), ("BJP", "AOH")];
    assert_eq!(taken(json!({"same_city": true}), &unnamed), Some(pair("BXP", "AOH")));
}

#[test]
fn within_one_city_the_direction_is_kept() {
    let trip = json!({"from": "VNP", "to": "BXP", "same_city": true});
    assert_eq!(taken(trip.clone(), &[("BXP", "VNP"), ("BJP", "VNP"), ("BXP", "BJP")]), None);
    assert_eq!(taken(trip, &[("BXP", "VNP"), ("VNP", "BXP")]), Some(pair("VNP", "BXP")));
}

#[test]
fn same_city_takes_a_station_that_opened_after_the_order_was_placed() {
    let opened = format!("{}@|北京朝阳|IFP|beijingchaoyang|bjcy|7|1|北京|", samples::STATIONS);
    let newer = Stations::parse(&opened).unwrap();
    let serves = |same_city: bool, table: &Stations| {
        let terms = order(1, json!({"same_city": same_city})).want().terms;
        terms.serves(Pair { from: value("IFP"), to: value("AOH") }, None, table)
    };
    assert_eq!([serves(true, &newer), serves(false, &newer)], [true, false]);
    assert!(!serves(true, &stations()));
}

fn refuse(book: &mut Book, id: i64, count: u8, ms: i64) {
    let want = Box::new(order(id, json!({})).want());
    record(book, id, Standing::Watching { want, refused: Some((g1(), count)) }, ms);
}

#[test]
fn a_stale_seat_in_every_other_reply_is_backed_off_from_like_a_steady_one() {
    let refusals = |counts: &[u8]| {
        let (mut book, mut refusals) = (book(&[json!({})]), 0);
        for (poll, &count) in (0..100).zip(counts.iter().cycle()) {
            if winners(&mut book, count, poll * 5000) == [1] {
                refuse(&mut book, 1, count, poll * 5000 + 10);
                refusals += 1;
            }
        }
        refusals
    };
    let [steady, flickering, two_counts] = [&[1][..], &[1, 0], &[1, 2]].map(refusals);
    assert!(flickering <= steady && two_counts <= steady + 1, "{steady} {flickering} {two_counts}");
}

#[test]
fn a_seat_that_was_gone_for_three_polls_is_asked_for_at_once_from_the_next_supplier() {
    let mut book = book(&[json!({})]);
    assert_eq!((winners(&mut book, 1, 0), book.supplier_turn(OrderId(1), &g1())), (vec![1], 0));
    refuse(&mut book, 1, 1, 0);
    for ms in [100, 200, 300] {
        winners(&mut book, 0, ms);
    }
    assert_eq!((winners(&mut book, 1, 400), book.supplier_turn(OrderId(1), &g1())), (vec![1], 1));
}

#[test]
fn a_hold_that_is_never_answered_keeps_its_seat_from_others_for_75_seconds() {
    let mut book = book(&[json!({}), json!({})]);
    assert_eq!(winners(&mut book, 1, 0), [1]);
    record(&mut book, 1, asking(), 0);
    assert_eq!([74_999, 75_000].map(|ms| winners(&mut book, 1, ms).len()), [0, 1]);
}

/// Sells `seats` to 1,000 orders, polling every 5 s, through a supplier that takes seats when it
/// is asked and answers after `answer_ms`. Returns the winners, the refusals, and when the last
/// seat was granted.
fn sale(mut seats: usize, answer_ms: i64) -> (Vec<i64>, usize, i64) {
    let mut book = book(&vec![json!({}); 1000]);
    let (mut granted, mut refused, mut done_at) = (Vec::new(), 0, 0);
    let (mut answers, mut seen) = (std::collections::VecDeque::new(), (NOW, snapshot(vec![])));
    for ms in (0..60_000).step_by(50) {
        let (now, polled) = (Time(NOW.0 + ms), ms % 5000 == 0);
        if polled {
            seen = (now, snapshot(vec![row("G1", &[(Second, seats.min(21) as u8)])]));
        }
        let (stations, snapshot) = (stations(), seen.1.clone().into());
        let poll = Poll { observed_at: seen.0, ..poll(route(), &snapshot, &stations, now) };
        let wins = match book.take_widened().is_empty() {
            _ if polled => book.allot(&poll),
            false => book.allot_again(&poll),
            true => Vec::new(),
        };
        for (OrderId(id), _) in wins {
            record(&mut book, id, asking(), ms);
            answers.push_back((ms + answer_ms, id, seats > 0));
            seats = seats.saturating_sub(1);
        }
        while let Some((_, id, held)) = answers.pop_front_if(|(at, ..)| *at <= ms) {
            if held {
                record(&mut book, id, Standing::Out, ms);
                granted.push(id);
                done_at = ms;
            } else {
                refuse(&mut book, id, 21, ms);
                refused += 1;
            }
        }
    }
    (granted, refused, done_at)
}

#[test]
fn plenty_of_seats_go_to_the_oldest_orders_without_waiting_for_polls() {
    for (seats, answer_ms, within_ms) in [(500, 250, 2000), (500, 10_000, 20_000), (30, 250, 1000)]
    {
        let (granted, refused, done_at) = sale(seats, answer_ms);
        assert_eq!(granted, (1..=seats as i64).collect::<Vec<_>>());
        assert!(refused <= seats.min(300) + 21 && done_at <= within_ms, "{refused} {done_at}");
    }
}

#[test]
fn changes_apply_only_in_sequence() {
    let mut book = book(&[json!({})]);
    let removal =
        |after| Changes { after, upto: after + 1, entries: vec![(OrderId(1), Standing::Out)] };
    assert_eq!((book.apply(removal(1), PERIOD, NOW), book.orders()), (false, 1));
    assert_eq!((book.apply(removal(0), PERIOD, NOW), book.routes().count()), (true, 0));
}

/// Looks at every order in turn, and gives each its favourite of what is left.
fn scan(wants: &BTreeMap<OrderId, Want>, rows: &[Row]) -> Vec<(OrderId, Win)> {
    let offers =
        rows.iter().flat_map(|row| row.seats.iter().map(|&s| Offer::new(route().date, row, s)));
    let mut offers: Vec<(u8, Offer)> = offers.map(|offer| (offer.count, offer)).collect();
    let table = stations();
    let mut queue: Vec<_> = wants.iter().collect();
    queue.sort_by_key(|(id, want)| (Reverse(want.terms.priority), **id));
    let serve = |(id, want): (&OrderId, &Want)| {
        let liking = |one: &Offer| want.terms.preference(&want.trains, one.key, one.depart);
        let fits = offers.iter_mut().filter(|(free, one)| {
            want.itinerary.dates.contains(&one.key.date)
                && liking(one).is_some()
                && want.terms.judge(one, (*free).into(), &table, NOW).is_ok()
        });
        let (free, best) = fits.min_by_key(|(_, one)| liking(one))?;
        *free -= want.terms.party;
        Some((*id, Win::Claim(Plan::direct(best.clone(), want.terms.party))))
    };
    queue.into_iter().filter_map(serve).collect()
}

prop_compose! {
    fn any_order()(
        trains in subsequence(&TRAINS, 0..=3).prop_shuffle(),
        exclude_trains in subsequence(&TRAINS, 0..=1),
        classes in subsequence(&["second", "first", "standing"], 1..=3).prop_shuffle(),
        dates in subsequence(&["2027-02-01", "2027-02-02"], 1..=2),
        (size, priority, same_city) in (1..4usize, 0..2, any::<bool>()),
        depart in prop::option::of(Just("08:00-23:00")),
    ) -> Value {
        json!({
            "trains": trains, "exclude_trains": exclude_trains, "classes": classes, "dates": dates,
            "passengers": party(size), "priority": priority, "same_city": same_city, "depart": depart,
        })
    }
}

fn any_rows() -> impl Strategy<Value = Vec<Row>> {
    let train = |(index, [second, first, standing]): (usize, [u8; 3])| {
        let mut row = row(
            TRAINS[index % 4],
            &[(Second, second), (First, first), (Class::Standing, standing)],
        );
        row.depart.0 += index as u16 * 50;
        row.stations = if index < 4 { row.stations } else { pair("BJP", "SHH") };
        row
    };
    let counts = prop::collection::vec(prop::array::uniform3(0..4u8), 0..7);
    counts.prop_map(move |counts| counts.into_iter().enumerate().map(train).collect())
}

proptest! {
    #![proptest_config(seeded())]
    #[test]
    fn the_indexed_book_agrees_with_a_plain_scan(
        steps in prop::collection::vec(
            (prop::collection::vec((1..30i64, prop::option::weighted(0.8, any_order())), 0..20), any_rows()),
            1..5,
        ),
    ) {
        let (mut book, mut wants) = (Book::loading(0), BTreeMap::new());
        for (changes, rows) in steps {
            for (id, changes) in changes {
                let want = changes.map(|changes| order(id, changes).want());
                book.set(OrderId(id), want.clone().map_or(Standing::Out, watching), PERIOD, NOW);
                wants.remove(&OrderId(id));
                wants.extend(want.map(|want| (OrderId(id), want)));
            }
            book.settle();
            let wins = allot(&mut book, &snapshot(rows.clone()), NOW);
            prop_assert_eq!(&wins, &scan(&wants, &rows));
            wins.iter().for_each(|(id, _)| book.written(*id, None, NOW));
            prop_assert_eq!(book.orders(), wants.len());
        }
    }
}

#[test]
fn an_order_that_its_distributors_rules_hold_back_takes_no_seat_from_those_behind_it() {
    let mut book = Book::default();
    for id in 1..=3 {
        let buyer = Buyer { distributor: id, reserved: Default::default() };
        book.set(
            OrderId(id.into()),
            watching(Want { buyer, ..order(1, json!({})).want() }),
            PERIOD,
            NOW,
        );
    }
    let narrowed = |buyer: Buyer, _: &Terms, limit| match buyer.distributor {
        1 => None,
        id => Some(HoldLimit { room: Some(66_097 + id as u64), ..limit }),
    };
    let (seen, table) = (snapshot(vec![row("G1", &[(Second, 1)])]).into(), stations());
    let wins = book.allot(&Poll { narrowed: &narrowed, ..poll(route(), &seen, &table, NOW) });
    assert_eq!(wins.iter().map(|(id, _)| id.0).collect::<Vec<_>>(), [3]);
}

#[test]
fn only_new_seats_that_an_order_could_take_count_as_returns() {
    let book = book(&[json!({"trains": ["G1"], "classes": ["second"], "passengers": party(2)})]);
    let before = snapshot(vec![row("G1", &[(Second, 2), (First, 0)]), row("G3", &[(Second, 0)])]);
    let returns = |before: &Snapshot, row: Row| {
        book.count_returns(route(), before, &snapshot(vec![row]), &stations())
    };
    assert_eq!(returns(&before, row("G1", &[(Second, 3)])), 1);
    assert_eq!(returns(&before, row("G1", &[(Second, 2), (First, 5)])), 0);
    assert_eq!(returns(&before, row("G3", &[(Second, 5)])), 0);
    assert_eq!(returns(&Snapshot::default(), row("G1", &[(Second, 1)])), 0);
}

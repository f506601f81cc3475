//! Which plan an order takes of those in sight, and which routes it watches for them.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{advice::Adviser, survey::Surveyor, *};
use crate::domain::{
    order::Order,
    railway::{
        places::Berth,
        seats::{
            BerthFare,
            Class::{Business, First, HardSleeper, Second, SoftSleeper},
        },
        stops::{ListedStop, StopList},
    },
    samples::{NOW, best_plan, family, last_polls, order, party, rules, stations, stretch, value},
};

const MORNING: &str = "2027-02-01T08:00";
type Rows = Vec<(Route, Row)>;

fn g1(stops: [u8; 2], seats: &[(Class, u8)]) -> (Route, Row) {
    stretch("G1", MORNING, stops, seats)
}

/// Such as `2 G1 second VNP-AOH + 1 G1 first VNP-AOH`, or nothing.
fn taken_with(changes: &Value, rows: &Rows, limit: HoldLimit) -> String {
    let plan = best_plan(&order(1, changes.clone()), rows, limit, NOW).unwrap_or_default();
    let part = |pick: &Pick| {
        let OfferKey { train, from, to, class, .. } = pick.offer.key;
        format!("{} {train} {class} {from}-{to}", pick.seats)
    };
    plan.0.iter().map(part).join(" + ")
}

fn taken(changes: &Value, rows: &Rows) -> String {
    taken_with(changes, rows, HoldLimit::NONE)
}

fn with(mut order: Value, changes: Value) -> Value {
    order.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    order
}

#[test]
fn a_party_is_split_only_if_it_asks_and_then_fills_its_classes_in_order_on_one_row() {
    let six = json!({"passengers": party(6), "classes": ["first", "second"]});
    let rows = vec![g1([1, 4], &[(Second, 4), (First, 3), (Business, 9)])];
    assert_eq!(taken(&six, &rows), "");
    let six = with(six, json!({"split": "classes"}));
    assert_eq!(taken(&six, &rows), "3 G1 first VNP-AOH + 3 G1 second VNP-AOH");
    let two_trains =
        vec![g1([1, 4], &[(Second, 4)]), stretch("G3", MORNING, [1, 4], &[(First, 3)])];
    assert_eq!(taken(&six, &two_trains), "");
}

#[test]
fn no_plan_has_more_holds_than_adults() {
    let rows = vec![g1([1, 4], &[(Second, 1), (First, 2), (Business, 2)])];
    let split = |letters| {
        let classes = ["second", "first", "business"];
        taken(
            &json!({"passengers": family(letters), "classes": classes, "split": "classes"}),
            &rows,
        )
    };
    assert_eq!(split("accc"), "");
    assert_eq!(split("aacc"), "2 G1 first VNP-AOH + 2 G1 business VNP-AOH");
    assert_eq!(split("aaac"), "1 G1 second VNP-AOH + 2 G1 first VNP-AOH + 1 G1 business VNP-AOH");

    let plenty = vec![g1([1, 4], &[(Second, 9)])];
    let pairs = HoldLimit { passengers: 2, ..HoldLimit::NONE };
    let held = |letters, limit| taken_with(&json!({"passengers": family(letters)}), &plenty, limit);
    assert_eq!([held("acc", pairs), held("aac", pairs)], ["", "3 G1 second VNP-AOH"]);
    assert_eq!(held("aac", HoldLimit { allows_several: false, ..pairs }), "");
}

#[test]
fn one_by_one_takes_as_many_as_fit_on_the_first_listed_train() {
    let rows = vec![
        g1([1, 4], &[(Second, 1), (First, 2)]),
        stretch("G3", MORNING, [1, 4], &[(Second, 3)]),
    ];
    let four =
        json!({"passengers": party(4), "split": "one_by_one", "classes": ["second", "first"]});
    assert_eq!(taken(&four, &rows), "3 G3 second VNP-AOH");
    assert_eq!(taken(&with(four, json!({"trains": ["G1", "G3"]})), &rows), "2 G1 first VNP-AOH");
}

/// From 宿州 to 苏州, which is stops 2 to 3.
fn longer(before: u8, after: u8, max_extra_fen: u32) -> Value {
    json!({"from": "OXH", "to": "SZH", "longer_ride": {"before": before, "after": after, "max_extra_fen": max_extra_fen}})
}

#[test]
fn a_longer_ride_covers_the_wanted_stretch_within_its_stops_and_its_extra() {
    let with_seats = |stops| vec![g1([2, 3], &[(Second, 0)]), g1(stops, &[(Second, 1)])];
    for (order, stops, expected) in [
        (longer(0, 1, 10_000), [2, 4], "1 G1 second OXH-AOH"),
        (longer(1, 0, 10_000), [1, 3], "1 G1 second VNP-SZH"),
        (longer(1, 1, 20_000), [1, 4], "1 G1 second VNP-AOH"),
        (longer(1, 1, 19_999), [1, 4], ""),
        (longer(0, 1, 99_999), [1, 4], ""),
        (longer(1, 0, 99_999), [1, 4], ""),
        (longer(5, 5, 99_999), [1, 2], ""),
        (longer(5, 5, 99_999), [3, 4], ""),
        (with(longer(1, 1, 99_999), json!({"max_fare_fen": 29_999})), [1, 4], ""),
    ] {
        assert_eq!(taken(&order, &with_seats(stops)), expected, "{order} {stops:?}");
    }
    for row in 0..2 {
        let mut rows = with_seats([2, 4]);
        rows[row].1.seats[0].fare = None;
        assert_eq!(taken(&longer(1, 1, 99_999), &rows), "", "an unknown fare");
    }
}

#[test]
fn limits_speak_of_the_wanted_stretch_though_the_ticket_starts_a_day_earlier_as_another_train() {
    let night =
        |day: &str, stops, seats| stretch("K9", &format!("{day}T23:30"), stops, &[(Second, seats)]);
    let mut wanted = night("2027-01-31", [2, 3], 0);
    wanted.1.train = value("K10");
    let limits = json!({"trains": ["K10"], "depart": "00:00-01:00", "arrive_by": "2027-02-01T01:30:00+08:00"});
    let changes = with(longer(1, 1, 20_000), limits);
    let rows = vec![wanted.clone(), night("2027-01-31", [1, 4], 1)];
    let plan = best_plan(&order(1, changes.clone()), &rows, HoldLimit::NONE, NOW).unwrap();
    assert_eq!(plan.to_string(), "K9 second VNP→AOH on 2027-01-31");
    assert_eq!((plan.0[0].offer.depart, plan.extra()), (value("23:30"), Fen(20_000)));
    // The next day's run has the same id.
    assert_eq!(taken(&changes, &vec![wanted, night("2027-02-01", [1, 4], 1)]), "");
}

/// G1 reaches 苏州 at 10:00, and the second train leaves there two hours after `leaves`.
fn legs(train: &str, leaves: &str) -> Rows {
    vec![g1([1, 3], &[(Second, 1)]), stretch(train, leaves, [3, 4], &[(Second, 1)])]
}

#[test]
fn a_transfer_waits_within_its_limits_but_needs_no_wait_on_one_train() {
    let order = json!({"transfer": {"via": ["苏州"]}});
    let connects =
        |train, clock| !taken(&order, &legs(train, &format!("2027-02-01T{clock}"))).is_empty();
    let waits = ["08:29", "08:30", "12:00", "12:01", "07:00"].map(|clock| connects("G3", clock));
    assert_eq!(waits, [false, true, true, false, false]);
    assert!(connects("G1", "08:00"));
    assert_eq!(taken(&order, &legs("G1", "2027-02-02T08:00")), "", "the next day's run");
    assert_eq!(taken(&json!({"transfer": {"via": ["宿州"]}}), &legs("G1", MORNING)), "");
}

#[test]
fn a_transfers_limits_speak_of_its_first_leg_its_last_their_sum_or_both() {
    let rows = legs("D3", "2027-02-02T06:00");
    let order = json!({"transfer": {"via": ["苏州"], "max_wait": 1440}});
    for (limits, is_taken) in [
        (json!({"depart": "08:00-08:00", "max_fare_fen": 30_000, "trains": ["G1", "D3"]}), true),
        (json!({"arrive_by": "2027-02-02T09:00:00+08:00"}), true),
        (json!({"arrive_by": "2027-02-02T08:59:00+08:00"}), false),
        (json!({"depart": "08:01-09:00"}), false),
        (json!({"dates": ["2027-02-02"]}), false),
        (json!({"max_fare_fen": 29_999}), false),
        (json!({"trains": ["G1"]}), false),
        (json!({"train_types": ["G"]}), false),
        (json!({"exclude_trains": ["D3"]}), false),
        (json!({"classes": ["first"]}), false),
    ] {
        assert_eq!(
            !taken(&with(order.clone(), limits.clone()), &rows).is_empty(),
            is_taken,
            "{limits}"
        );
    }
}

#[test]
fn direct_comes_before_a_split_then_the_least_extra_then_the_first_arrival() {
    let changes = json!({
        "from": "VNP", "to": "SZH", "passengers": party(2), "classes": ["second", "first"],
        "split": "classes", "transfer": {}, "longer_ride": {"after": 1, "max_extra_fen": 50_000},
    });
    let later = |train, stops, seats| stretch(train, "2027-02-01T09:00", stops, &[(Second, seats)]);
    let mut dear = g1([1, 4], &[(Second, 2)]);
    dear.1.seats[0].fare = Some(Fen(30_001));
    let mut rows = vec![
        later("G3", [1, 3], 0),
        stretch("G5", "2027-02-01T07:00", [1, 2], &[(Second, 2)]),
        later("G3", [2, 3], 2),
    ];
    let mut steps = vec![taken(&changes, &rows)];
    for more in [
        vec![g1([2, 3], &[(Second, 2)])],
        vec![g1([1, 3], &[(Second, 1), (First, 0)]), dear],
        vec![later("G3", [1, 4], 2)],
        vec![stretch("G7", MORNING, [1, 3], &[(Second, 1), (First, 1)])],
        vec![stretch("G9", "2027-02-01T20:00", [1, 3], &[(First, 2)])],
    ] {
        rows.extend(more);
        steps.push(taken(&changes, &rows));
    }
    let expected = [
        "2 G5 second VNP-OXH + 2 G3 second OXH-SZH",
        "2 G5 second VNP-OXH + 2 G1 second OXH-SZH",
        "2 G1 second VNP-AOH",
        "2 G3 second VNP-AOH",
        "1 G7 second VNP-SZH + 1 G7 first VNP-SZH",
        "2 G9 first VNP-SZH",
    ];
    assert_eq!(steps, expected);
}

#[test]
fn a_required_berth_is_not_asked_for_in_a_class_that_lacks_it_or_above_the_cap() {
    let mut row = g1([1, 4], &[(HardSleeper, 1), (SoftSleeper, 1)]);
    row.1.berths =
        [BerthFare { class: HardSleeper, berth: Berth::Lower, fare: Fen(32_000) }].into();
    let wish = |berth: &str, places: &str, cap: u32| {
        let mut passengers = party(1);
        passengers[0]["berth"] = berth.into();
        let classes = if berth == "middle" { ["软卧", "硬卧"] } else { ["硬卧", "软卧"] };
        let order = json!({"passengers": passengers, "places": places, "max_fare_fen": cap, "classes": classes});
        taken(&order, &vec![row.clone()]).contains("hard")
    };
    assert_eq!(
        [wish("middle", "required", 99_000), wish("middle", "preferred", 99_000)],
        [true, false]
    );
    assert_eq!(
        [wish("lower", "required", 32_000), wish("lower", "required", 31_999)],
        [true, false]
    );
}

/// The routes that an order would watch, and how many stop lists it lacks.
fn surveyed(order: &Order, rows: &Rows, has_stops: bool) -> (Vec<String>, usize) {
    let (table, polls, want) = (stations(), last_polls(rows), order.want());
    let stop = |(number, (name, clock)): (u8, (&str, &str))| ListedStop {
        number,
        name: name.into(),
        arrive: Some(value(clock)),
        depart: Some(value(clock)),
    };
    let stops = [("北京南", "23:30"), ("宿州", "00:30"), ("苏州", "01:30"), ("上海虹桥", "01:50")];
    let stops = Arc::new(StopList::new((1..).zip(stops).map(stop).collect(), &table));
    let survey = Surveyor {
        criteria: Criteria::of(&want, &table, NOW),
        sight: &Sight::new(|route| Some(Scene::stale(route, polls.get(&route)?.snapshot.clone()))),
        stop_list: &|_| has_stops.then(|| stops.clone()),
    }
    .survey();
    (survey.routes.iter().map(Route::to_string).collect(), survey.missing_stops.len())
}

fn night(stops: [u8; 2]) -> (Route, Row) {
    stretch("K9", "2027-01-31T23:30", stops, &[(Second, 0)])
}

#[test]
fn longer_rides_are_watched_on_the_day_that_their_ticket_starts_the_shortest_first() {
    let order = order(1, longer(1, 1, 1));
    assert_eq!(surveyed(&order, &vec![night([2, 3])], false), (vec![], 1));
    let routes = ["OXH-SHH-2027-02-01", "BJP-SZH-2027-01-31", "BJP-SHH-2027-01-31"];
    assert_eq!(surveyed(&order, &vec![night([2, 3])], true).0, routes);
}

#[test]
fn a_transfer_without_via_changes_where_the_direct_trains_stop_and_may_go_on_the_next_day() {
    let order = order(1, json!({"to": "SZH", "dates": ["2027-01-31"], "transfer": {}}));
    let first = "BJP-OXH-2027-01-31";
    assert_eq!(surveyed(&order, &vec![night([1, 3])], true).0, [first, "OXH-SZH-2027-01-31"]);
    let rows = vec![night([1, 3]), night([1, 2])];
    assert_eq!(surveyed(&order, &rows, true).0, [first, "OXH-SZH-2027-02-01"]);
}

#[test]
fn fallbacks_get_only_the_routes_that_are_left_and_a_transfer_gets_both_legs_or_none() {
    let dates: Vec<String> = (1..=15).map(|day| format!("2027-02-{day:02}")).collect();
    let order = order(1, json!({"dates": dates, "transfer": {"via": ["苏州", "宿州"]}}));
    let (routes, _) = surveyed(&order, &vec![], true);
    assert_eq!(
        (routes.len(), &*routes[0], &*routes[43]),
        (44, "BJP-SZH-2027-02-01", "OXH-SHH-2027-02-07")
    );
}

#[test]
fn explain_says_what_else_would_work_and_what_is_missing() {
    let rows = vec![g1([1, 3], &[(Second, 0)]), g1([1, 4], &[(Second, 9)])];
    let (table, polls) = (stations(), last_polls(&rows));
    let advice = |changes: Value| {
        let order = order(1, changes);
        let adviser =
            Adviser { order: &order, polls: &polls, table: &table, rules: &rules(), now: NOW };
        let helps = adviser.helps_now();
        let routes = polls.iter().filter(|(route, seen)| helps(**route, seen)).map(|one| *one.0);
        json!([adviser.alternatives(&routes.collect_vec()), adviser.notes(&Default::default())])
    };
    let plain = advice(json!({"to": "SZH"}));
    let text =
        "a ticket to 上海虹桥 on G1 on 2027-02-01 has 9 seats (second), for ¥100.00 more each";
    assert_eq!(
        (&plain[0][0]["text"], &plain[0][0]["asked"], &plain[1]),
        (&json!(text), &json!(false), &json!([]))
    );

    let notes = advice(json!({"from": "BXP", "transfer": {}}))[1].take();
    assert_eq!([&notes[0]["kind"], &notes[1]["kind"]], ["no_direct_train", "via_needed"]);
}

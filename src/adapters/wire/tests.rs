//! What format 1 wrote is still read, and is still how each value begins.

use std::fmt::Debug;

use itertools::Itertools;
use serde_json::json;

use super::*;
use crate::{
    adapters::bus::News,
    domain::{
        order::want::OrderId,
        polling::observation::Observation,
        railway::{
            places::Berth,
            route::Pair,
            seats::{BerthFare, Class, Fen, Row, Run, Snapshot},
        },
        samples::{NOW, order, pair, route, row, snapshot, value},
    },
};

fn want(same_city: bool) -> Want {
    let limits = json!({
        "same_city": same_city, "trains": ["G1"], "exclude_trains": ["G3"], "train_types": ["G"],
        "depart": "06:00-12:00", "arrive_by": "2027-02-02T00:00:00Z", "max_fare_fen": 70_000,
    });
    Want { buyer: Default::default(), ..order(1, limits).want() }
}

fn changes(same_city: bool) -> Changes {
    let offer = row("G1", &[]).key(route().date, Class::Second);
    let watching = Standing::Watching { want: want(same_city).into(), refused: Some((offer, 2)) };
    let standings = [Standing::Out, watching, Standing::asking([(offer, 2)].into_iter())];
    Changes { after: 1, upto: 4, entries: (1..).map(OrderId).zip(standings).collect() }
}

fn seats(sold_as: Option<Pair>) -> Snapshot {
    let rows = vec![row("G1", &[]), Row { sold_as, ..row("G3", &[(Class::First, 2)]) }];
    Snapshot { digest: 7, ..snapshot(rows) }
}

/// The snapshot holds bytes that format 1 wrote. It must never change.
#[test]
fn a_value_without_later_fields_has_the_bytes_of_format_1() {
    let observation = Observation::new(seats(None).into(), NOW, NOW);
    let values = [
        encode(&changes(false)),
        encode(&Question { order: OrderId(1), want: want(false), route: route() }),
        encode(&News::Unchanged(vec![observation.seen(route())])),
        encode(&News::Changed(route(), observation)),
        encode(&News::Paused { grab: NOW, query: NOW }),
        encode(&AssignmentCopy::from(Assignment::alone("a", 2, 3))),
        encode(&vec![WatchedRoute::new(route(), 5)]),
    ];
    insta::with_settings!({snapshot_path => "../../../tests/binary/snapshots"}, {
        insta::assert_snapshot!("format-1", values.iter().map(hex::encode).join("\n"));
    });
}

#[track_caller]
fn check<T: Wire + PartialEq + Debug>(value: T) {
    let bytes = encode(&value);
    assert_eq!(decode::<T>(&bytes).as_ref(), Some(&value));

    // As format 1 reads it.
    let mut older: T = postcard::from_bytes(&bytes[1..]).unwrap();
    assert_ne!(older, value);
    older.set_later(value.later());
    assert_eq!(older, value);

    let newer = [&bytes[..bytes.len() - 1], br#","unknown":[1]}"#].concat();
    assert_eq!(decode(&newer), Some(value));
}

#[test]
fn later_fields_come_back_and_stop_no_other_release_from_reading() {
    check(changes(true));
    check(changes(true).entries.remove(1).1);
    check(seats(Some(pair("VNP", "ZZZ"))));
    let offer = row("G1", &[]).key(route().date, Class::Second);
    check(Standing::asking([(offer, 2), (offer, 1)].into_iter()));
    let options = json!({"split": "classes", "transfer": {"via": ["苏州"]}});
    let mut order = order(1, options);
    order.progress.fallbacks = vec![route()];
    check(Standing::Watching { want: order.want().into(), refused: None });

    let mut queuer =
        crate::domain::samples::order(2, json!({"waitlist": true, "suppliers": ["east"]}));
    queuer.progress.reserved = Fen(5);
    check(queuer.standing(queuer.home(1), 1));

    let mut sleeper = seats(None);
    sleeper.rows[1].waitlists = [Class::First].into_iter().collect();
    sleeper.rows[1].run =
        Some(Run { origin_day: route().date, from_stop: value("2"), to_stop: value("9") });
    sleeper.rows[0].berths =
        [BerthFare { class: Class::HardSleeper, berth: Berth::Lower, fare: Fen(1) }].into();
    check(sleeper);
}

#[test]
fn an_assignments_standbys_follow_its_fields_of_format_1() {
    let plain = Assignment::alone("a", 1, 3);
    let named = Assignment { standbys: vec!["b".into()], ..plain.clone() };
    let [short, long] = [plain, named.clone()].map(|plan| encode(&AssignmentCopy::from(plan)));
    assert!(long.starts_with(&short));
    assert_eq!(Assignment::from(try_decode::<AssignmentCopy>(&long).unwrap()), named);
}

//! The cost of one poll's own work: parsing a reply, and matching it against a book.

use std::{hint::black_box, time::Duration};

use criterion::{Criterion, criterion_group, criterion_main};
use seatwatch::internals::{
    Book, Class, HoldLimit, OrderId, Poll, Reply, Route, Sale, Snapshot, Standing, Stations, Time,
    World, parse, script, want,
};
use serde_json::json;

const NOW: Time = Time(1_800_849_600_000);

fn scene() -> (World, Route) {
    let stations = Stations::parse(&script(0)).expect("the simulator's table");
    let pair = stations.trip("北京", "上海").expect("two cities");
    (World::new(1, stations, 40), Route { pair, date: NOW.day().plus(3) })
}

fn snapshot(world: &mut World, route: Route) -> Snapshot {
    let body = world.reply(route, NOW);
    let Ok(Reply::Trains(snapshot)) = parse(body.as_bytes(), None, &world.stations) else {
        panic!("no trains")
    };
    snapshot
}

fn parsing(criterion: &mut Criterion) {
    let (mut world, route) = scene();
    let known = snapshot(&mut world, route).digest;
    let body = world.reply(route, NOW);
    for (name, known) in [("parse 40 changed rows", None), ("parse 40 unchanged rows", Some(known))]
    {
        criterion.bench_function(name, |run| {
            run.iter(|| parse(black_box(body.as_bytes()), known, &world.stations))
        });
    }
}

fn matching(criterion: &mut Criterion) {
    for (class, label) in [(Class::Standing, "an unwanted seat"), (Class::Second, "3 wanted seats")]
    {
        let (mut world, route) = scene();
        let offer = world.offers(route, |one| one == class)[0];
        world.release(offer, 3, Sale::WholeStretch, None, NOW);
        let mut snapshot = std::sync::Arc::new(snapshot(&mut world, route));
        for orders in [1000, 100_000] {
            let mut book = Book::default();
            for id in 0..orders {
                let request = json!({
                    "reference": "a", "from": "北京南", "to": "上海虹桥", "dates": [route.date],
                    "trains": [format!("G{}", id % 20 * 2 + 1)], "classes": ["second"],
                    "max_fare_fen": 70_000 + id % 7,
                    "passengers": [{"name": "甲", "id_type": "passport", "id_number": "E1"}],
                });
                let want = Box::new(want(request, &world.stations, NOW).expect("a valid order"));
                book.set(
                    OrderId(id),
                    Standing::Watching { want, refused: None },
                    Duration::ZERO,
                    NOW,
                );
            }
            let mut poll = || {
                // A new digest, or the book would know the reply and skip it.
                std::sync::Arc::make_mut(&mut snapshot).digest += 1;
                let (snapshot, stop_sale) = (&snapshot, Duration::ZERO);
                let poll = Poll {
                    route,
                    asked: route.pair,
                    snapshot,
                    stations: &world.stations,
                    observed_at: NOW,
                    now: NOW,
                    stop_sale,
                    hold_limit: Some(HoldLimit::NONE),
                    narrowed: &|_, _, limit| Some(limit),
                    last_poll: &|_| None,
                };
                book.allot(&poll).iter().for_each(|(id, _)| book.written(*id, None, NOW));
            };
            criterion.bench_function(&format!("match {label} to {orders} orders"), |run| {
                run.iter(&mut poll)
            });
        }
    }
}

criterion_group!(benches, parsing, matching);
criterion_main!(benches);

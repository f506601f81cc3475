//! Hand-written values for tests.

use std::{
    collections::BTreeMap,
    fmt::Debug,
    str::FromStr,
    sync::{Arc, LazyLock},
    time::Duration,
};

use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{
    calendar::{SalesRules, Time},
    cluster::{
        heartbeat::{FORMAT, Heartbeat, Report},
        status::ClusterStatus,
    },
    order::{Abilities, Attempt, Context, HoldId, Intake, Order, OrderRequest, want::OrderId},
    plan::{Criteria, HoldLimit, Plan, Search, Sight},
    polling::{frequency::Frequency, observation::Observation},
    protocol::{Core, Now, Uptime},
    railway::{
        route::{Pair, Route},
        seats::{Class, Fen, Row, Run, Seats, Snapshot, TrainStatus},
        stations::Stations,
    },
};

/// Noon on 2027-01-25 in Beijing.
pub const NOW: Time = Time(1_800_849_600_000);
pub const PERIOD: Duration = Duration::from_secs(5);

pub fn value<T: FromStr<Err: Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

pub fn after_ms(millis: i64) -> Now {
    Now { wall: Time(NOW.0 + millis), uptime: Uptime(millis) }
}

/// Feeds a core one input at `after_ms(millis)`, and returns its effects as they print.
pub fn effects<C: Core<Effect: Debug>>(core: &mut C, millis: i64, input: C::Input) -> Vec<String> {
    let mut effects = Vec::new();
    core.step(after_ms(millis), input, &mut effects);
    effects.iter().map(|effect| format!("{effect:?}")).collect()
}

/// Written at `after_ms(millis)`.
pub fn heartbeat(node: &str, millis: i64) -> Heartbeat {
    let report = Report { format: Some(FORMAT), ..Report::default() };
    Heartbeat::new(node.into(), after_ms(millis).wall, false, report)
}

/// SQL as it was read at `after_ms(millis)`, with when each of these nodes last wrote a heartbeat.
pub fn cluster(millis: i64, beats: &[(&str, i64)]) -> Arc<ClusterStatus> {
    let beat = |&(node, at): &(&str, i64)| heartbeat(node, at);
    let now = after_ms(millis);
    let heartbeats = beats.iter().map(beat).collect();
    ClusterStatus::default().followed_by(now, Vec::new(), heartbeats, now).into()
}

/// One fixed seed, unless `PROPTEST_RNG_SEED` names another, as `scripts/simulate` does.
pub fn seeded() -> Config {
    let given = Config::default();
    let rng_seed = match given.rng_seed {
        RngSeed::Random => RngSeed::Fixed(12306),
        chosen => chosen,
    };
    Config { rng_seed, failure_persistence: None, ..given }
}

pub fn rules() -> SalesRules {
    SalesRules { presale_days: 15, stop_sale: Duration::from_secs(25 * 60), closed: Vec::new() }
}

pub const STATIONS: &str = "@|北京南|VNP|beijingnan|bjn|0|1|北京|@|北京|BJP|beijing|bj|1|1|北京|\
                            @|北京西|BXP|beijingxi|bjx|2|1|北京|@|上海|SHH|shanghai|sh|3|2|上海|\
                            @|上海虹桥|AOH|shanghaihongqiao|shhq|4|2|上海|\
                            @|苏州|SZH|suzhou|sz|5|3|苏州|@|宿州|OXH|suzhou|sz|6|4|宿州|";

pub fn stations() -> Stations {
    Stations::parse(STATIONS).unwrap()
}

pub fn context_at(now: Time) -> Context {
    Context::new(now, &stations().into(), &Frequency::default(), PERIOD)
}

pub fn pair(from: &str, to: &str) -> Pair {
    Pair { from: value(from), to: value(to) }
}

pub fn route() -> Route {
    Route { pair: pair("BJP", "SHH"), date: value("2027-02-01") }
}

/// Leaves 北京南 at 06:30 for 上海虹桥. Every seat costs ¥661.
pub fn row(train: &str, seats: &[(Class, u8)]) -> Row {
    let fare = Some(Fen(66_100));
    Row {
        train: value(train),
        train_id: "24000000G100".into(),
        stations: pair("VNP", "AOH"),
        depart: value("06:30"),
        arrive: value("11:24"),
        duration_min: 294,
        status: TrainStatus::OnSale,
        sale_start: None,
        base_class: Class::Second,
        seats: seats.iter().map(|&(class, count)| Seats { class, count, fare }).collect(),
        sold_as: None,
        run: None,
        berths: Box::default(),
        waitlists: Default::default(),
    }
}

pub fn snapshot(rows: Vec<Row>) -> Snapshot {
    Snapshot { digest: xxhash_rust::xxh3::xxh3_64(format!("{rows:?}").as_bytes()), rows }
}

/// For one supplier, who takes any party.
pub fn attempt(id: &str) -> Attempt {
    Attempt {
        id: HoldId(id.into()),
        supplier: "east".into(),
        limit: HoldLimit::NONE,
        sighted_at: NOW,
    }
}

pub fn party(size: usize) -> Value {
    let one =
        |n| json!({"name": "测试甲", "id_type": "passport", "id_number": format!("E0000000{n}")});
    (0..size).map(one).collect()
}

/// Asks for one second-class seat on any train of `row`, with `changes` laid over that.
pub fn request(changes: Value) -> OrderRequest {
    let mut request = json!({
        "reference": "A-1", "from": "北京南", "to": "上海虹桥", "dates": ["2027-02-01"],
        "classes": ["second"], "passengers": party(1),
    });
    request.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_value(request).unwrap()
}

/// `east` does everything, and `west` only holds.
pub static SUPPLIERS: LazyLock<[Abilities; 2]> = LazyLock::new(|| {
    let east =
        Abilities { waitlist: true, refunds: true, listing: true, ..Abilities::plain("east") };
    [east, Abilities::plain("west")]
});

pub fn intake(stations: &Stations) -> Intake<'_> {
    Intake { stations, now: NOW, max_priority: 5, suppliers: &*SUPPLIERS, outdated_nodes: &[] }
}

pub fn order(id: i64, changes: Value) -> Order {
    let (stations, mut request) = (stations(), request(changes));
    request.normalise(&stations);
    Order::new(OrderId(id), 1, request.check(&intake(&stations)).unwrap())
}

/// A row of one run of `train`, which stops at 北京南, 宿州, 苏州 and 上海虹桥, an hour apart from
/// `leaves`. Stops are numbered from 1, and each hour's ride costs ¥100 in every class.
pub fn stretch(
    train: &str,
    leaves: &str,
    [from, to]: [u8; 2],
    seats: &[(Class, u8)],
) -> (Route, Row) {
    let code = |stop: u8| ["VNP", "OXH", "SZH", "AOH"][usize::from(stop) - 1];
    let at = |stop: u8| {
        value::<Time>(&format!("{leaves}:00+08:00"))
            + Duration::from_secs(3600) * u32::from(stop - 1)
    };
    let mut row = Row {
        train_id: format!("id-{train}").into(),
        stations: pair(code(from), code(to)),
        depart: at(from).clock(),
        arrive: at(to).clock(),
        duration_min: 60 * u16::from(to - from),
        run: Some(Run {
            origin_day: at(1).day(),
            from_stop: from.try_into().unwrap(),
            to_stop: to.try_into().unwrap(),
        }),
        ..row(train, seats)
    };
    row.seats.iter_mut().for_each(|seats| seats.fare = Some(Fen(10_000 * u32::from(to - from))));
    (Route { pair: stations().cities(row.stations), date: at(from).day() }, row)
}

/// A fresh poll of each route that has one of these rows.
pub fn last_polls(rows: &[(Route, Row)]) -> BTreeMap<Route, Observation> {
    let seen = |route: Route| {
        let own = rows.iter().filter(|(its, _)| *its == route).map(|(_, row)| row.clone());
        (route, Observation::new(snapshot(own.collect()).into(), NOW, Time::NEVER))
    };
    rows.iter().map(|(route, _)| seen(*route)).collect()
}

/// What an order would claim, if it watched the routes of all these rows.
pub fn best_plan(
    order: &Order,
    rows: &[(Route, Row)],
    limit: HoldLimit,
    now: Time,
) -> Option<Plan> {
    let (table, polls, mut want) = (stations(), last_polls(rows), order.want());
    let direct = Criteria::of(&want, &table, now).direct_routes();
    if let Some(journey) = &mut want.terms.journey {
        journey.fallbacks = polls.keys().copied().filter(|one| !direct.contains(one)).collect();
    }
    let sight = Sight::new(|route| Some(polls.get(&route)?.scene(route, Duration::ZERO, NOW)));
    let criteria = Criteria::of(&want, &table, now);
    let plan = Search::new(criteria, &sight, limit).best(|_| true)?;
    assert!(criteria.accepts(&plan, limit), "the claim would refuse {plan}");
    Some(plan)
}

/// One letter for each passenger: `a` for an adult, `c` for a child.
pub fn family(letters: &str) -> Value {
    let mut family = party(letters.len());
    for (place, _) in letters.match_indices('c') {
        family[place]["ticket"] = "child".into();
    }
    family
}

//! Faults that users of other monitors have reported, each on hand-written rows.

use harness::{
    Alone, day, items, now_ms, party, pause, seatwatch, servers::run, text, time_in, wait_until,
};
use serde_json::{Value, json};

const BOOKABLE: usize = 11;
const STANDING: usize = 26;
const SECOND: usize = 30;
const FIRST: usize = 31;

/// A row from VNP to AOH at 06:30 with two second-class seats, with `changes` laid over it.
fn row(train: &str, changes: &[(usize, &str)]) -> String {
    let start = format!(
        "token|预订|24000000{train}|{train}|VNP|AOH|VNP|AOH|06:30|11:24|04:54|Y|token|20270201"
    );
    let mut fields: Vec<&str> = start.split('|').collect();
    fields.resize(36, "");
    fields[SECOND] = "2";
    changes.iter().for_each(|&(index, field)| fields[index] = field);
    fields.join("|")
}

fn serving(rows: &[String]) -> Alone {
    let rig = Alone::start("");
    let body =
        json!({"status": true, "data": {"result": rows, "map": {"TWN": "上  海虹桥"}}}).to_string();
    rig.sim.faults("railway", json!({ "body": body }));
    rig.sim.faults("supplier", json!({"boundless": true}));
    rig
}

/// The hold requests of each order. An order that is sure of its seat shows that matching has
/// run, and one for no such train keeps the route polled.
fn holds<const N: usize>(rows: &[String], orders: [Value; N]) -> [Vec<Value>; N] {
    let rig = serving(&[rows, &[row("G99", &[])]].concat());
    let all = orders.into_iter().chain(["G99", "G404"].map(|train| json!({"trains": [train]})));
    let ids = rig.client.place_all(all.enumerate().map(|(n, one)| rig.order(&n.to_string(), one)));
    rig.client.reaches(&ids[N], "ticketed");
    rig.sim.polls(2);
    let ledger = rig.sim.ledger();
    std::array::from_fn(|index| {
        let requests = ledger.iter().map(|hold| hold["request"].clone());
        requests.filter(|request| request["order_id"] == ids[index]).collect()
    })
}

#[track_caller]
fn check<const N: usize>(rows: &[String], orders: [Value; N], trains: [&str; N]) {
    let names = |requests: Vec<Value>| {
        requests.iter().map(|one| text(&one["train"])).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(holds(rows, orders).map(names), trains);
}

#[test]
fn seats_to_another_station_of_the_city_do_not_match() {
    check(&[row("G1", &[(7, "SHH")])], [json!({}), json!({"same_city": true})], ["", "G1"]);
}

#[test]
fn of_two_stations_of_a_city_the_named_one_wins() {
    let rows = [row("G1", &[(6, "BJP"), (8, "06:10")]), row("G1", &[])];
    let [requests] = holds(&rows, [json!({"same_city": true})]);
    assert_eq!(requests[0]["from"], "VNP");
}

#[test]
fn same_city_within_one_city_keeps_the_direction() {
    let rig = serving(&[row("G1", &[(6, "BXP"), (7, "VNP")]), row("G3", &[(7, "BXP")])]);
    let id = rig.place("a", json!({"to": "北京西", "same_city": true, "trains": ["G1", "G3"]}));
    assert_eq!(rig.client.reaches(&id, "ticketed")["ticket"]["train"], "G3");
}

#[test]
fn a_train_that_ends_at_a_twin_telecode_is_bought_under_that_code() {
    let rig = serving(&[row("G1", &[(7, "TWN")])]);
    let id = rig.place("a", json!({}));
    assert_eq!(rig.client.reaches(&id, "ticketed")["ticket"]["to"], "AOH");
    assert_eq!(rig.sim.ledger()[0]["request"]["to"], "TWN");
}

#[test]
fn explain_names_the_other_stations_to_an_order_for_any_train() {
    let rig = serving(&[row("G1", &[(7, "ZZZ")])]);
    let path = format!("/v1/orders/{}/explain", rig.place("a", json!({"trains": []})));
    wait_until("a poll", || rig.client.get(&path)["routes"][0]["observed_at"].is_string());
    let line = rig.client.get(&path)["routes"][0]["trains"][0].take();
    assert_eq!([&line["reason"], &line["to"]], ["other_stations", "ZZZ"]);
}

#[test]
fn an_emu_sleeper_in_field_33_is_bought() {
    let rows = [row("D311", &[(23, "无"), (33, "有"), (35, "F4")])];
    let [requests] = holds(&rows, [json!({"trains": ["D311"], "classes": ["动卧"]})]);
    assert_eq!(requests.iter().map(|one| &one["class_code"]).collect::<Vec<_>>(), ["F"]);
}

#[test]
fn a_star_or_a_train_that_is_not_bookable_does_not_match() {
    let rows = [
        row("G1", &[(SECOND, "*")]),
        row("G3", &[(BOOKABLE, "IS_TIME_NOT_BUY")]),
        row("G5", &[(BOOKABLE, "N")]),
    ];
    check(&rows, [json!({"trains": ["G1", "G3", "G5"]})], [""]);
}

#[test]
fn the_hold_is_for_the_date_asked_whatever_field_13_says() {
    let (date, eve) = (day(5), day(4).replace('-', ""));
    let [requests] = holds(&[row("G1", &[(13, &eve)])], [json!({"dates": [date]})]);
    assert_eq!(requests[0]["date"], date);
}

#[test]
fn arrival_is_worked_out_across_days() {
    let (date, next) = (day(5), day(6));
    let by = |time: &str| json!({"dates": [date], "arrive_by": format!("{next}T{time}:00+08:00")});
    check(&[row("G1", &[(9, "11:54"), (10, "29:24")])], [by("11:53"), by("11:54")], ["", "G1"]);
}

#[test]
fn standing_room_does_not_match_an_order_for_seats() {
    check(
        &[row("G1", &[(SECOND, "无"), (STANDING, "有")])],
        [json!({"classes": ["second", "first"]})],
        [""],
    );
}

#[test]
fn standing_room_on_a_d_train_is_sold_under_code_o() {
    let [requests] =
        holds(&[row("D1", &[(STANDING, "有")])], [json!({"trains": ["D1"], "classes": ["无座"]})]);
    assert_eq!([&requests[0]["class"], &requests[0]["class_code"]], ["standing", "O"]);
}

#[test]
fn a_party_of_two_does_not_match_one_seat() {
    check(&[row("G1", &[(SECOND, "1")])], [json!({"passengers": party(2)})], [""]);
}

#[test]
fn two_classes_at_once_make_one_hold_in_the_first_listed() {
    let [requests] =
        holds(&[row("G1", &[(FIRST, "2")])], [json!({"classes": ["first", "second"]})]);
    assert_eq!(requests.iter().map(|one| &one["class"]).collect::<Vec<_>>(), ["first"]);
}

#[test]
fn phantom_seats_are_not_asked_for_at_every_poll() {
    let rig = serving(&[row("G1", &[(SECOND, "1")])]);
    rig.sim.faults("supplier", json!({"refuse": "sold_out"}));
    let start = now_ms();
    let id = rig.place("a", json!({}));
    rig.sim.polls(24);
    let (holds, periods) = (rig.sim.ledger().len() as u32, (now_ms() - start) / 300);
    assert!((2..=periods.ilog2() + 2).contains(&holds), "{holds} holds in {periods} periods");
    rig.client.reaches(&id, "watching");
}

#[test]
fn train_1461_matches_by_number_and_by_type_other() {
    let of_type = |kind| json!({"trains": [], "train_types": [kind]});
    let orders = [of_type("K"), json!({"trains": ["1461"]}), of_type("other")];
    let [lettered, by_number, by_type] = holds(&[row("1461", &[])], orders);
    assert_eq!(
        (lettered.len(), &by_number[0]["train"], &by_type[0]["train"]),
        (0, &json!("1461"), &json!("1461"))
    );
}

#[test]
fn a_row_with_an_unknown_station_harms_no_other() {
    check(&[row("G3", &[(6, "ZZZ")]), row("G1", &[])], [json!({})], ["G1"]);
}

#[test]
fn closed_hours_and_today_follow_beijing_in_any_zone() {
    let beijing_hour = |ahead: i64| time_in((8 + ahead) * 3_600_000)[11..16].to_owned();
    let rig =
        Alone::start(&format!("railway.closed = ['{}-{}']", beijing_hour(-1), beijing_hour(1)));
    let id = rig.place("a", json!({}));
    assert_eq!(
        rig.client.get(&format!("/v1/orders/{id}/explain"))["routes"][0]["status"],
        "closed_hours"
    );
    pause(1500);
    assert_eq!(rig.sim.requests(0).len(), 0);
    // At any hour, one of the last two zones is on another date than Beijing.
    for zone in ["UTC", "America/New_York", "<-12>12", "<+14>-14"] {
        let (before, mut query) = (day(1), seatwatch());
        query.env("TZ", zone).args([
            "query",
            "北京",
            "上海",
            "tomorrow",
            "--json",
            "--railway",
            &rig.sim.url(""),
        ]);
        let answer: Value =
            serde_json::from_str(&run(query.env("SEATWATCH_RAILWAY__QUERY__RATE", "99"))).unwrap();
        assert!(answer["date"] == before || answer["date"] == day(1), "{zone}: {}", answer["date"]);
    }
}

#[test]
fn dates_that_are_past_or_beyond_presale_are_never_requested() {
    let rig = Alone::start("");
    let order = rig.order("a", json!({"dates": [day(-1), rig.date, day(30)]}));
    assert_eq!(items(&rig.client.ok("POST", "/v1/orders", &order)["warnings"]).len(), 1);
    rig.sim.polls(5);
    assert!(rig.sim.requests(0).iter().all(|request| request.route.ends_with(&rig.date)));
}

#[test]
fn a_new_path_is_followed_and_html_or_nothing_is_a_failed_poll() {
    let rig = Alone::start("");
    let id = rig.place("a", json!({}));
    rig.sim.polls(1);
    for (fault, cause) in [(json!({"body": ""}), "empty"), (json!({"html": true}), "error page")] {
        rig.sim.faults("railway", fault);
        wait_until(cause, || {
            let route = rig.client.get(&format!("/v1/orders/{id}/explain"))["routes"][0].take();
            route["status"] == "failing" && text(&route["last_error"]).contains(cause)
        });
    }
    rig.sim.faults("railway", json!({}));
    rig.sim.polls(2);
    rig.sim.faults("railway", json!({"path": "queryZ", "gzip": true}));
    rig.release(1);
    rig.client.reaches(&id, "ticketed");
}

#[test]
fn two_trains_in_the_same_minute_are_two_trains() {
    let rows = ["G1", "G3"].map(|train| row(train, &[(SECOND, "1")]));
    let either = json!({"trains": ["G1", "G3"]});
    check(&rows, [either.clone(), either], ["G1", "G3"]);
}

#[test]
fn a_departure_window_wraps_midnight() {
    let rows = [("G1", "23:10"), ("G3", "05:19"), ("G5", "12:00")]
        .map(|(train, at)| row(train, &[(8, at)]));
    check(
        &rows,
        ["G1", "G3", "G5"].map(|train| json!({"trains": [train], "depart": "22:00-06:00"})),
        ["G1", "G3", ""],
    );
}

#[test]
fn retry_after_30_silences_that_pool_for_30_seconds() {
    let rig = Alone::start("");
    rig.sim.faults("railway", json!({"status": 429, "retry_after": 30}));
    rig.place("a", json!({}));
    wait_until("the refusal", || rig.sim.requests(0).len() == 1);
    rig.sim.faults("railway", json!({}));
    rig.client.get(&format!("/v1/seats?from=VNP&to=AOH&date={}", day(5)));
    wait_until("polling to resume", || rig.sim.requests(0).len() > 2);
    let log = rig.sim.requests(0);
    assert!(log[0].session != log[1].session && log[0].session == log[2].session);
    assert!(log[2].at - log[0].at >= 30_000);
}

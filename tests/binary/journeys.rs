//! Split parties, longer rides, transfers and places, from the order to the supplier's ledger.

use std::process::Command;

use harness::{
    ALERTS, Alone, Api, Sim, city, cluster::Plan, day, items, order, party, seatwatch,
    servers::run, text, wait_for, wait_until,
};
use serde_json::{Value, json};

/// Each hold as its state, class, stations and passengers' last digits; sorted.
fn ledger(sim: &Sim) -> Vec<String> {
    let describe = |hold: &Value| {
        let request = &hold["request"];
        let digit = |one: &Value| text(&one["id_number"])[8..].to_owned();
        let who: String = items(&request["passengers"]).iter().map(digit).collect();
        let [class, from, to] = ["class", "from", "to"].map(|name| text(&request[name]));
        format!("{} {class} {from}-{to} {who}", text(&hold["state"]))
    };
    let sent = sim.ledger().into_iter().filter(|hold| hold["request"].is_object());
    let mut holds: Vec<String> = sent.map(|hold| describe(&hold)).collect();
    holds.sort();
    holds
}

fn of_parts(order: &Value, field: &str) -> Value {
    items(&order["tickets"]).iter().map(|part| part[field].clone()).collect()
}

/// Waits for a webhook of this type, and returns its data.
fn webhook(sim: &Sim, kind: &str) -> Value {
    wait_for(kind, || {
        let body = |hook: &Value| serde_json::from_str::<Value>(text(&hook["body"])).unwrap();
        sim.inbox("hooks")
            .iter()
            .map(body)
            .find(|body| body["type"] == kind)
            .map(|mut one| one["data"].take())
    })
}

fn explained(client: &Api, id: &str, has: impl Fn(&Value) -> bool) -> Value {
    wait_for("an explanation", || {
        Some(client.get(&format!("/v1/orders/{id}/explain"))).filter(&has)
    })
}

fn typed(rig: &Alone, line: &str) -> Command {
    let mut command = seatwatch();
    command
        .args(line.split(' '))
        .env("SEATWATCH_URL", &rig.client.url)
        .env("SEATWATCH_KEY", &rig.client.key);
    command
        .env("SEATWATCH_RAILWAY__URL", rig.sim.url(""))
        .env("SEATWATCH_RAILWAY__QUERY__RATE", "99");
    command.env("SEATWATCH_RAILWAY__CLOSED", "[]");
    command
}

fn split_three() -> Value {
    json!({"passengers": party(3), "classes": ["second", "first"], "split": "classes"})
}

fn release_three(rig: &Alone) {
    rig.release(2);
    rig.sim.release(&rig.date, "G1", "first", 1);
}

#[test]
fn a_family_of_six_goes_ahead_of_later_orders_in_two_classes_and_holds_of_three() {
    let rig = Alone::start(
        "suppliers = [{ name = 'east', url = '$SIM/supplier', token = 'sim-token', max_passengers = 3 }]",
    );
    rig.release(4);
    rig.sim.release(&rig.date, "G1", "first", 3);
    let family =
        json!({"passengers": party(6), "classes": ["second", "first"], "split": "classes"});
    let ids = rig
        .client
        .place_all([rig.order("family", family), rig.order("later", json!({}))].into_iter());
    let order = rig.client.reaches(&ids[0], "ticketed");
    assert_eq!(of_parts(&order, "passengers"), json!([[0, 1, 2], [3], [4, 5]]));
    let expected =
        ["ticketed first VNP-AOH 45", "ticketed second VNP-AOH 012", "ticketed second VNP-AOH 3"];
    assert_eq!(ledger(&rig.sim), expected);
    assert_eq!(webhook(&rig.sim, "order.ticketed")["order"]["tickets"], order["tickets"]);
}

#[test]
fn a_plain_party_above_max_passengers_shows_one_ticket_for_all() {
    let rig = Alone::start(
        "suppliers = [{ name = 'east', url = '$SIM/supplier', token = 'sim-token', max_passengers = 5 }]",
    );
    rig.release(7);
    let order =
        rig.client.reaches(&rig.place("seven", json!({"passengers": party(7)})), "ticketed");
    let ticket = &order["ticket"];
    assert_eq!((items(&order["tickets"]).len(), items(&ticket["seats"]).len()), (2, 7));
    assert_eq!(ticket["total_fen"], 7 * 66_100);
}

#[test]
fn one_by_one_survives_a_restart_and_ends_partial_when_cancelled() {
    let mut rig = Alone::start("");
    let id =
        rig.place("three", json!({"passengers": party(3), "split": "one_by_one", "trains": []}));
    rig.release(1);
    assert_eq!(webhook(&rig.sim, "order.part_ticketed")["order"]["state"], "watching");
    rig.node.restart();
    rig.sim.release(&rig.date, "G3", "second", 5);
    rig.release(1);
    let path = format!("/v1/orders/{id}");
    wait_until("a second ticket", || {
        let order = rig.client.get(&path);
        order["state"] == "watching" && items(&order["tickets"]).len() == 2
    });
    assert_eq!(rig.client.call("PATCH", &path, &json!({"trains": ["G3"]})).0, 409);
    assert_eq!(rig.client.post(&format!("{path}/cancel")).1["state"], "partial");
    assert_eq!(
        of_parts(&webhook(&rig.sim, "order.partial")["order"], "train"),
        json!(["G1", "G1"])
    );
    assert_eq!(items(&rig.client.get("/v1/orders?state=partial")["orders"]).len(), 1);
}

#[test]
fn a_part_that_is_lost_after_another_was_issued_is_alerted_and_bought_alone() {
    let rig = Alone::start(ALERTS);
    rig.sim.faults("supplier", json!({"lose_at_confirm": true, "refuse_class": "first"}));
    release_three(&rig);
    let id = rig.place("three", split_three());
    webhook(&rig.sim, "order.part_ticketed");
    rig.sim.alerted(&format!("order {id} lost a part"));
    rig.sim.faults("supplier", json!({}));
    rig.release(1);
    assert_eq!(of_parts(&rig.client.reaches(&id, "ticketed"), "passengers"), json!([[0, 1], [2]]));
    assert_eq!(rig.sim.orders_with("ticketed").len(), 2);
}

#[test]
fn a_plan_with_a_refused_part_is_given_back_until_the_days_limit() {
    let rig = Alone::start("booking.releases_per_day = 2");
    rig.sim.faults("supplier", json!({"refuse": "sold_out", "refuse_class": "first"}));
    release_three(&rig);
    let id = rig.place("three", split_three());
    let why = explained(&rig.client, &id, |why| why["notes"][0]["kind"] == "releases_used_up");
    assert!(text(&why["summary"]).contains("given back 2 plans today"), "{why}");
    rig.sim.faults("supplier", json!({}));
    rig.sim.polls(8);
    let states = |state| rig.sim.ledger().iter().filter(|hold| hold["state"] == state).count();
    assert_eq!(["released", "held", "ticketed"].map(states), [2, 0, 0]);
}

#[test]
fn a_longer_ride_is_held_under_the_date_and_number_of_where_its_ticket_starts() {
    let rig = Alone::start("");
    let longer = json!({"before": 2, "max_extra_fen": 20_000});
    let trip = json!({"from": "郑州", "to": "武昌", "trains": ["K598"], "classes": ["硬卧"], "longer_ride": longer});
    let id = rig.place("night", trip);
    rig.sim.release_on(&day(2), "K599", ["BXP", "WCN"], "hard_sleeper", 1);
    let part = rig.client.reaches(&id, "ticketed")["tickets"][0].take();
    let shown =
        ["from", "board", "alight", "total_fen", "extra_fen"].map(|field| part[field].clone());
    assert_eq!(json!(shown), json!(["BXP", "ZZF", "WCN", 26_000, 14_700]));
    let request = rig.sim.ledger().remove(0)["request"].take();
    let asked = ["date", "train", "depart", "max_fare_fen"].map(|field| request[field].clone());
    assert_eq!(json!(asked), json!([day(2), "K599", "22:30", 31_300]));
    assert_eq!(rig.sim.api.get("/sim/stop-requests"), 1);

    let line = "the ticket is for K599 from 北京西 to 武昌, for ¥147.00 more";
    assert!(run(&mut typed(&rig, "orders show night")).contains(line));
    assert!(run(&mut typed(&rig, "orders export")).contains(line));
}

#[test]
fn stop_lists_that_fail_leave_the_direct_route_watched() {
    let rig = Alone::start("");
    rig.sim.faults("railway", json!({"no_stops": true}));
    let id = rig.place("a", json!({"longer_ride": {"after": 1, "max_extra_fen": 1}}));
    wait_until("a stop list to be asked for", || rig.sim.api.get("/sim/stop-requests") == 1);
    rig.release(1);
    rig.client.reaches(&id, "ticketed");
}

#[test]
fn a_transfer_finds_its_own_station_and_a_notify_order_reports_the_same_plan() {
    let rig = Alone::start("");
    let trip = |mode: &str| json!({"mode": mode, "to": "苏州", "trains": ["G101", "G103"], "transfer": {}});
    let watcher = rig.place("watcher", trip("notify"));
    explained(&rig.client, &watcher, |why| !items(&why["fallback_routes"]).is_empty());
    rig.sim.release_on(&rig.date, "G101", ["VNP", "NKH"], "second", 1);
    rig.sim.release_on(&rig.date, "G103", ["NKH", "SZH"], "second", 1);
    let plan = webhook(&rig.sim, "seats.found")["plans"][0].take();
    assert_eq!((&plan["kind"], &plan["parts"][1]["board"]), (&json!("transfer"), &json!("NKH")));

    let order = rig.client.reaches(&rig.place("buyer", trip("ticket")), "ticketed");
    assert_eq!(of_parts(&order, "alight"), json!(["NKH", "SZH"]));
    assert!(
        run(&mut typed(&rig, "orders show buyer"))
            .contains("change at 南京南, with 99 min to wait")
    );
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn transfers_are_joined_across_nodes_through_nats_or_else_through_redis() {
    let mut cluster = Plan::default().start();
    cluster.settled();
    let date = day(3);
    for (round, has_nats) in [true, false].into_iter().enumerate() {
        if !has_nats {
            cluster.nats.process.kill();
        }
        let stops = |line: usize| [0, 1, 2].map(|stop| city(8 * line + 3 * round + stop));
        let trip = |line: usize| {
            let [from, via, to] = stops(line);
            let changes =
                json!({"from": from, "to": to, "trains": ["G9001"], "transfer": {"via": [via]}});
            order(&format!("{round}-{line}"), &date, changes)
        };
        let ids = cluster.client(0).place_all((0..12).map(trip));
        for [from, via, to] in (0..12).map(stops) {
            cluster.sim.release_on(&date, "G9001", [&from, &via], "second", 1);
            cluster.sim.release_on(&date, "G9001", [&via, &to], "second", 1);
        }
        ids.iter().for_each(|id| drop(cluster.client(1).reaches(id, "ticketed")));
    }
    assert_eq!(cluster.sim.orders_with("ticketed").len(), 48);

    // Each pool has a session of its own, so the log shows which node polled a leg.
    let log = cluster.sim.requests(0);
    let poller = |from: usize| {
        let route = format!("{}-{}-{date}", city(from), city(from + 1));
        log.iter().find(|one| one.route == route).unwrap().session
    };
    for round in 0..2 {
        let mut firsts = (0..12).map(|line| 8 * line + 3 * round);
        assert!(firsts.any(|first| poller(first) != poller(first + 1)));
    }
}

#[test]
fn the_first_choice_of_train_wins_over_the_date_that_is_polled_first() {
    let rig = Alone::start("");
    let dates = json!([day(3), day(4)]);
    let sentinel = rig.place("sentinel", json!({"dates": dates, "classes": ["business"]}));
    rig.sim.release(&day(3), "G3", "second", 20);
    rig.sim.release(&day(4), "G1", "second", 20);
    let since = harness::now_ms();
    wait_until("both dates to be polled twice", || {
        let polls = |date: String| {
            rig.sim.requests(since).iter().filter(|one| one.route.ends_with(&date)).count()
        };
        polls(day(3)) > 1 && polls(day(4)) > 1
    });
    rig.client.reaches(&sentinel, "watching");
    for number in 0..12 {
        let id = rig.place(&number.to_string(), json!({"dates": dates, "trains": ["G1", "G3"]}));
        assert_eq!(rig.client.reaches(&id, "ticketed")["ticket"]["train"], "G1");
    }
}

#[test]
fn a_required_berth_is_sent_and_a_hold_without_it_is_released() {
    let mut rig = Alone::start("");
    rig.sim.faults("supplier", json!({"ignore_places": true}));
    let id = rig.place(
        "berth",
        json!({"from": "北京", "to": "上海", "trains": ["K501"], "classes": ["硬卧"]}),
    );
    let mut passengers = rig.client.get(&format!("/v1/orders/{id}"))["passengers"].take();
    passengers[0]["berth"] = "lower".into();
    rig.client.ok(
        "PATCH",
        &format!("/v1/orders/{id}"),
        &json!({"passengers": passengers, "places": "required"}),
    );
    rig.node.restart();
    rig.sim.release_on(&rig.date, "K501", ["BJP", "SHH"], "hard_sleeper", 1);
    wait_until("a release", || !rig.sim.orders_with("released").is_empty());
    rig.sim.faults("supplier", json!({}));
    assert_eq!(rig.client.reaches(&id, "ticketed")["ticket"]["seats"][0]["berth"], "lower");
    let sent = rig.sim.ledger().remove(0)["request"]["passengers"][0].take();
    assert_eq!((&sent["berth"], &sent["id_number"]), (&json!("lower"), &party(1)[0]["id_number"]));
}

#[test]
fn explain_names_a_way_that_was_not_asked_for_and_an_order_without_a_direct_train_is_warned() {
    let rig = Alone::start("");
    rig.sim.release(&rig.date, "G101", "second", 9);
    rig.place("keeps the route watched", json!({"classes": ["business"]}));
    let id = rig.place("short", json!({"to": "南京南", "trains": ["G101"]}));
    let why = explained(&rig.client, &id, |why| !items(&why["alternatives"]).is_empty());
    assert!(text(&why["summary"]).contains("a ticket to 上海虹桥 on G101"), "{why}");
    assert_eq!(
        (&why["alternatives"][0]["extra_fen"], &why["alternatives"][0]["asked"]),
        (&json!(15_800), &json!(false))
    );

    let order = rig.client.ok(
        "POST",
        "/v1/orders",
        &rig.order("none", json!({"from": "北京西", "transfer": {}})),
    );
    assert!(order["warnings"].to_string().contains("no direct train"), "{order}");
    explained(&rig.client, text(&order["id"]), |why| {
        text(&why["summary"]).contains("via is needed")
    });
}

#[test]
fn query_watch_and_stops_show_other_ways_berths_and_a_trains_run() {
    let rig = Alone::start("");
    let date = &rig.date;
    rig.sim.release(date, "G101", "second", 9);
    rig.sim.release_on(date, "G101", ["VNP", "TJP"], "first", 1);
    rig.sim.release_on(date, "G103", ["TJP", "NKH"], "second", 1);
    let ways = [
        "a ticket to 上海虹桥 on G101",
        "for ¥158.00 more each; board at 北京南 at 07:00",
        "123 min to change",
    ];
    let shown = run(&mut typed(&rig, &format!("query 北京南 南京南 {date} --longer --via 天津")));
    assert!(
        ways.iter().chain(&["下铺 ¥324", "上铺 ¥304"]).all(|one| shown.contains(one)),
        "{shown}"
    );
    let command = typed(&rig, &format!("watch 北京南 南京南 {date} --longer 2 --via 天津"));
    let watch = harness::Process::start("watch", command, harness::Signal::SIGKILL);
    wait_until("both ways", || ways.iter().all(|one| watch.output().contains(one)));

    let stops = run(&mut typed(&rig, &format!("stops K598 郑州 武昌 {date}")));
    let has = |station: &str, time: String| {
        stops.lines().any(|line| line.contains(station) && line.contains(&time))
    };
    assert!(
        has("北京西", format!("{} 22:30", day(2))) && has("保定", format!("{date} 00:05")),
        "{stops}"
    );

    let check = |class: &str| {
        typed(&rig, &format!("supplier check {} --plans --class {class}", rig.sim.url("/supplier")))
    };
    assert!(run(&mut check("hard_sleeper")).contains("ok      each seat says where it is"));
}

#[test]
fn an_export_imports_again_with_its_options() {
    let rig = Alone::start("");
    let mut passengers = party(2);
    passengers[1]["berth"] = "upper".into();
    let options = json!({
        "passengers": passengers, "split": "classes", "places": "required", "transfer": {"via": ["天津", "苏州"]},
        "longer_ride": {"before": 1, "after": 0, "max_extra_fen": 8000},
    });
    rig.place("A-1", options);
    rig.place("A-2", json!({}));
    let mut file = run(&mut typed(&rig, "orders export"));
    for number in 0..2 {
        file = file.replace(&format!("******67{number}"), &format!("E1234567{number}"));
    }
    let path = rig.node.path("orders.csv");
    std::fs::write(&path, file).unwrap();
    // Each row is the same request as before, or it would be a conflict.
    run(&mut typed(&rig, &format!("orders import {}", path.display())));
    assert_eq!(rig.client.all_orders().unwrap().len(), 2);
}

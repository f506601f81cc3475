//! Statements, spending limits, and limiting an order or a distributor to some suppliers.

use std::fs;

use harness::{AFTER_SALES, Alone, after_sales, day, items, party, servers::run, text, wait_until};
use serde_json::{Value, json};

use crate::cli::{client, failure};

#[test]
fn a_statement_has_each_ticket_and_refund_and_a_distributor_sees_only_its_own() {
    let rig = Alone::start(AFTER_SALES);
    let admin = &rig.node.admin;
    let (rival, _) = admin.distributor(json!({"name": "=rival", "suppliers": ["west"]}));
    let own = rig.place(
        "=1+1",
        json!({"passengers": party(2), "metadata": {"desk": "北京", "mode": "notify"}}),
    );
    let theirs = rival.place(&rig.order("r", json!({})));
    let lost = rig.place("late", json!({"classes": ["first"], "deadline": harness::time_in(1500)}));
    rig.release(3);
    for (id, state) in [(&own, "ticketed"), (&theirs, "ticketed"), (&lost, "expired")] {
        admin.reaches(id, state);
    }
    rig.client.call("POST", &format!("/v1/orders/{own}/refund"), &json!({"passengers": [1]}));
    wait_until("the refund", || after_sales::statement(admin)["totals"]["refunds"] == 1);
    assert_eq!(after_sales::faults(admin, &rig.sim), [""; 0]);

    let days = format!("from={}&to={}", day(-1), day(1));
    let statement = rig.client.get(&format!("/v1/statements?{days}&distributor=%3Drival"));
    let line = |one: &Value| {
        ["kind", "reference", "from_name", "to_name", "supplier"]
            .map(|name| text(&one[name]))
            .join(" ")
    };
    let lines: Vec<String> = items(&statement["lines"]).iter().map(line).collect();
    assert_eq!(lines, ["ticket =1+1 北京南 上海虹桥 east", "refund =1+1 北京南 上海虹桥 east"]);
    assert_eq!(statement["lines"][1]["metadata"]["desk"], "北京");
    assert_eq!(
        (&statement["totals"]["net_fen"], items(&statement["by_distributor"]).len()),
        (&json!(69_400), 1)
    );
    let counts = ["placed", "ticketed", "lost", "win_rate"]
        .map(|name| statement["orders"][name].as_f64().unwrap());
    assert_eq!(counts, [2.0, 1.0, 1.0, 0.5]);
    assert_eq!(
        admin.get(&format!("/v1/statements?{days}&supplier=West"))["totals"]["sales_fen"],
        66_100
    );
    assert_eq!(admin.get(&format!("/v1/statements?from={0}&to={0}", day(-2)))["lines"], json!([]));
    for query in [
        "from=2027-02-02&to=2027-02-01",
        "from=2020-01-01",
        "from=soon",
        "format=xml",
        "supplier=eats",
    ] {
        assert_eq!(
            admin.call("GET", &format!("/v1/statements?{query}"), &Value::Null).0,
            422,
            "{query}"
        );
    }

    let file = rig.node.path("statement.csv");
    run(client(admin, "statement --from yesterday").arg(&file));
    assert!(failure(client(&admin.with_key("wrong"), "statement").arg(&file)).contains("HTTP 401"));
    let csv = fs::read_to_string(file).unwrap();
    assert!(csv.contains(",'=1+1,") && csv.contains(",'=rival,"), "{csv}");
    assert!(
        csv.lines().last().unwrap().contains(",198300,62800,3300,135500,,,2,1,3,2,1,0.6667,"),
        "{csv}"
    );
    assert!(run(&mut client(admin, "statement --from yesterday")).contains("¥1355.00"));

    let export = run(&mut client(admin, "orders export --from yesterday --supplier east"));
    assert_eq!(export.lines().count(), 2, "{export}");
    assert!(
        export.contains(",北京南,上海虹桥,") && export.trim_end().ends_with(",east,62800,3300"),
        "{export}"
    );
    let figures = admin.get(&format!("/v1/admin/suppliers?{days}"));
    let west = &figures["suppliers"][1];
    assert_eq!((&west["win_rate"], &west["totals"]["sales_fen"]), (&json!(1.0), &json!(66_100)));
}

#[test]
fn a_limit_or_a_pause_holds_one_distributor_back_and_nobody_behind_it() {
    let rig = Alone::start("");
    let admin = &rig.node.admin;
    let (other, _) = admin.distributor(json!({"name": "other"}));
    run(&mut client(admin, "distributors change acme --daily-limit-fen 132200"));
    let ids = rig.place_many(4);
    let behind = other.place(&rig.order("behind", json!({})));
    rig.release(3);
    for id in [&ids[0], &ids[1], &behind] {
        admin.reaches(id, "ticketed");
    }
    let why =
        |id: &str| text(&admin.get(&format!("/v1/orders/{id}/explain"))["summary"]).to_owned();
    wait_until("explain to say so", || why(&ids[2]).contains("Only ¥0.00 is left"));
    assert!(
        run(&mut client(admin, "distributors")).contains("¥1322.00 spent today and ¥0.00 reserved")
    );

    assert!(run(&mut client(admin, "distributors disable acme")).contains("still bought"));
    run(&mut client(admin, "distributors disable acme --pause-buying"));
    run(&mut client(admin, "distributors change acme --daily-limit-fen none"));
    rig.release(2);
    rig.sim.polls(5);
    assert!(rig.sim.ledger().len() == 3 && why(&ids[2]).contains("paused for its distributor"));
    run(&mut client(admin, "distributors resume acme"));
    ids.iter().for_each(|id| drop(admin.reaches(id, "ticketed")));
}

#[test]
fn an_order_keeps_to_its_suppliers_even_when_they_are_busy() {
    let rig = Alone::start(AFTER_SALES);
    rig.sim.faults("supplier-west", json!({"refuse": "busy"}));
    rig.release(1);
    let id = rig.place("a", json!({"suppliers": ["west"]}));
    wait_until("two refusals", || rig.sim.orders_with("refused").len() > 1);
    rig.sim.faults("supplier-west", json!({}));
    assert_eq!(rig.client.reaches(&id, "ticketed")["ticket"]["supplier"], "west");

    rig.node.admin.ok("PATCH", "/v1/admin/distributors/acme", &json!({"suppliers": ["east"]}));
    let (status, problem) =
        rig.client.call("POST", "/v1/orders", &rig.order("b", json!({"suppliers": ["west"]})));
    assert!(status == 422 && text(&problem["detail"]).ends_with("suppliers: east"), "{problem}");
}

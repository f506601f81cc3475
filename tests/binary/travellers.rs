//! What intake makes of documents, and of a station table that changes.

use std::fs;

use harness::{
    Alone, Api, Node, cluster::Plan, day, items, order, servers::ask_postgres, text, wait_until,
};
use serde_json::{Value, json};

fn warnings(order: &Value) -> String {
    items(&order["warnings"]).iter().map(text).collect()
}

fn person(name: &str, ticket: &str) -> Value {
    json!({"name": name, "id_type": "passport", "id_number": "E1", "ticket": ticket})
}

#[test]
fn one_document_twice_is_refused_and_a_student_is_warned_of_the_stock() {
    let rig = Alone::start("");
    let place = |party: Value| {
        rig.client.call("POST", "/v1/orders", &rig.order("a", json!({"passengers": party})))
    };
    for other in [person("测试甲", "student"), person("测试乙", "adult")] {
        let (status, problem) = place(json!([person("测试甲", "adult"), other]));
        assert!(status == 422 && text(&problem["detail"]).contains("same document"), "{problem}");
    }
    let (status, order) = place(json!([person("测试甲", "student"), person("测试甲", "child")]));
    assert!(status == 201 && warnings(&order).contains("student stock"), "{order}");
}

#[test]
fn a_traveller_with_another_order_for_that_day_is_warned_of_by_the_same_distributor_only() {
    let rig = Alone::start("");
    let (rival, _) = rig.node.admin.distributor(json!({"name": "rival"}));
    let place = |by: &Api, reference: &str, changes: Value| {
        by.ok("POST", "/v1/orders", &rig.order(reference, changes))
    };
    let first = place(&rig.client, "first", json!({"dates": [rig.date, day(4)]}));
    assert_eq!(
        warnings(&first) + &warnings(&place(&rival, "theirs", json!({"trains": ["G3"]}))),
        ""
    );

    let slow = place(&rig.client, "slow", json!({"from": "北京", "to": "上海", "dates": [day(4)]}));
    assert!(
        warnings(&slow).contains("live order for 北京→上海") && warnings(&slow).contains("first")
    );
    rig.client.post(&format!("/v1/orders/{}/cancel", text(&slow["id"])));
    let back = place(&rig.client, "back", json!({"from": "上海虹桥", "to": "北京南"}));
    assert_eq!(warnings(&back), "");

    rig.release(1);
    rig.client.reaches(text(&first["id"]), "ticketed");
    let next = place(&rig.client, "next", json!({"dates": [day(4)]}));
    assert_eq!(warnings(&next), "");
    let path = format!("/v1/orders/{}", text(&next["id"]));
    let moved = rig.client.ok("PATCH", &path, &json!({"dates": [rig.date]}));
    assert!(warnings(&moved).contains("already has a ticket"), "{moved}");
    assert_eq!(warnings(&rig.client.get(&path)), warnings(&moved));
}

/// Restarts the node on the simulator's station table, as `edit` changes it.
fn change_table(rig: &mut Alone, edit: impl FnOnce(String) -> String) {
    let (_, script) = rig.sim.api.raw("GET", "/otn/resources/js/framework/station_name.js", &[]);
    fs::write(rig.node.path("stations.js"), edit(script)).unwrap();
    rig.node.configure("railway.stations_file = 'stations.js'");
    rig.node.restart();
}

#[test]
fn a_repeat_is_recognised_after_its_station_is_renamed_or_its_name_moves() {
    let mut rig = Alone::start("");
    let id = rig.place("a", json!({}));
    for name_moves in [false, true] {
        change_table(&mut rig, |script| {
            let renamed = script.replace("|北京南|", "|永定门|");
            if name_moves { renamed.replace("|北京丰台|", "|北京南|") } else { renamed }
        });
        let repeat = |changes| rig.client.call("POST", "/v1/orders", &rig.order("a", changes));
        let (status, order) = repeat(json!({}));
        assert_eq!((status, text(&order["id"])), (200, &*id));
        let others = ["永定门", "北京西", "巴黎"].map(|from| repeat(json!({"from": from})).0);
        assert_eq!(others, [200, 409, 409]);
    }
}

#[test]
fn same_city_buys_from_a_station_that_opened_after_the_order_was_placed() {
    let mut rig = Alone::start("");
    change_table(&mut rig, |script| script.replace("|北京南|VNP|", "|北京南|closed|"));
    let id = rig.place("a", json!({"from": "北京", "same_city": true}));
    rig.release(1);
    rig.sim.polls(3);
    assert_eq!(rig.sim.ledger().len(), 0);
    change_table(&mut rig, |script| script);
    assert_eq!(rig.client.reaches(&id, "ticketed")["ticket"]["from"], "VNP");
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn a_residence_permit_waits_until_a_silent_older_node_is_forgotten() {
    let cluster = Plan { nodes: 1, ..Plan::default() }.start();
    let Node { admin, .. } = &cluster.nodes[0];
    // The last heartbeat of a node of format 1, long ago.
    ask_postgres(&cluster.sql, "INSERT INTO nodes VALUES ('frozen', 1, false, '{}')");
    wait_until("its row", || admin.get("/v1/admin/cluster")["outdated_nodes"] == json!(["frozen"]));
    let permit = json!([{"name": "测试甲", "id_type": "residence_permit", "id_number": "810000199001010019"}]);
    let request = order("a", &day(3), json!({"passengers": permit}));
    let (status, problem) = cluster.client(0).call("POST", "/v1/orders", &request);
    assert!(status == 422 && text(&problem["detail"]).contains("frozen"), "{problem}");

    let forget = |node: &str| admin.raw("DELETE", &format!("/v1/admin/nodes/{node}"), &[]).0;
    assert_eq!(["a", "frozen", "frozen"].map(forget), [409, 204, 404]);
    cluster.sim.release(&day(3), "G1", "second", 1);
    admin.reaches(&cluster.client(0).place(&request), "ticketed");
    assert_eq!(cluster.sim.ledger()[0]["request"]["passengers"][0]["id_type"], "residence_permit");
}

//! The server's messages in Chinese: the API's words, the terminal and the alerts.

use std::collections::BTreeSet;

use harness::{ALERTS, Alone, Sim, day, items, servers::run, text};
use serde_json::{Value, json};

use crate::cli::{failure, typed};

/// The names of the fields in a schema, and in those that it refers to.
fn fields(spec: &Value, schema: &Value, found: &mut BTreeSet<String>) {
    if let Some(target) = schema["$ref"].as_str() {
        return fields(spec, spec.pointer(&target[1..]).unwrap(), found);
    }
    for (name, inner) in schema["properties"].as_object().into_iter().flatten() {
        found.insert(name.clone());
        fields(spec, inner, found);
    }
    let alternatives = items(&schema["oneOf"]).iter().chain(items(&schema["allOf"]));
    alternatives.chain(schema.get("items")).for_each(|inner| fields(spec, inner, found));
}

#[test]
fn every_field_that_a_request_can_get_wrong_has_a_chinese_name() {
    let rig = Alone::start("");
    let (spec, catalogue) = (rig.client.get("/openapi.json"), rig.client.get("/messages.json"));
    let mut names = BTreeSet::new();
    let paths = spec["paths"].as_object().unwrap().iter();
    // A supplier's program reads no Chinese.
    let paths = paths.filter(|(path, _)| !path.starts_with("/v1/suppliers"));
    for operation in paths.flat_map(|(_, methods)| methods.as_object().unwrap().values()) {
        let body = &operation["requestBody"]["content"]["application/json"]["schema"];
        fields(&spec, body, &mut names);
        names.extend(items(&operation["parameters"]).iter().map(|one| text(&one["name"]).into()));
    }
    assert!(names.contains("id_number"));
    names.retain(|name| catalogue["words"][name].is_null());
    assert_eq!(names, BTreeSet::new());
}

#[test]
fn an_error_has_its_code_and_its_field_beside_the_english() {
    let rig = Alone::start("");
    let mut order = rig.order("a", json!({"passengers": harness::party(2)}));
    order["passengers"][1]["id_number"] = "".into();
    let (_, problem) = rig.client.call("POST", "/v1/orders", &order);
    assert_eq!(problem["field"], "passengers[1].id_number");
    let texts = rig.client.get("/messages.json")["messages"][text(&problem["code"])].take();
    assert_eq!(problem["detail"], format!("passengers[1].id_number: {}", text(&texts["en"])));
}

#[test]
fn alerts_speak_chinese_by_setting() {
    let rig = Alone::start(&format!("{ALERTS}\nmessages.language = 'zh'"));
    rig.sim.faults("railway", json!({"suspended": ["G1"]}));
    rig.place("a", json!({}));
    assert!(rig.sim.alerted("G1").contains("停运"));
}

#[test]
fn query_filters_and_sorts_and_speaks_the_language_of_the_locale() {
    let (sim, date) = (Sim::start(&[]), day(3));
    let query =
        |more: &str| typed(&format!("query 北京 上海 {date} --railway {} {more}", sim.url("")));
    let trains = |more: &str| {
        let answer = run(&mut query(&format!("--json {more}")));
        items(&serde_json::from_str::<Value>(&answer).unwrap()["trains"]).to_vec()
    };
    sim.release(&date, "G3", "first", 1);
    let available = trains("--available");
    assert_eq!(Vec::from_iter(available.iter().map(|one| text(&one["train"]))), ["G3"]);
    assert_eq!(trains("--available --class 二等座").len(), 0);
    let minutes = |one: &Value| one["duration_min"].as_u64().unwrap();
    assert!(!trains("--depart 00:00-23:59").is_sorted_by_key(minutes));
    assert!(trains("--sort duration").is_sorted_by_key(minutes));

    sim.faults("railway", json!({"sale_start": format!("{}0930", day(2).replace('-', ""))}));
    let table = run(query("--train G1").env("LANG", "zh_CN.UTF-8"));
    assert!(table.contains("车次") && table.contains(&format!("{} 09:30", day(2))), "{table}");
    assert!(run(query("--train G1 --language en").env("LANG", "zh_CN.UTF-8")).contains("Train"));
    let mut mistyped =
        typed(&format!("query 北京 上海红桥 明天 --language zh --railway {}", sim.url("")));
    assert!(!failure(&mut mistyped).contains("did you mean"));
}

#[test]
fn watch_looks_once_within_a_fare_and_an_arrival_limit_and_tests_its_alerts() {
    let (sim, date) = (Sim::start(&[]), day(3));
    let watch = |more: &str| {
        let (railway, inbox) = (sim.url(""), sim.url("/sim/inbox/me"));
        let line =
            format!("watch 北京 上海 {date} --railway {railway} --alert webhook={inbox} {more}");
        let mut command = typed(&line);
        command.env("SEATWATCH_RAILWAY__CLOSED", "[]");
        command
    };
    sim.release(&date, "G1", "second", 1);
    for limit in ["--max-fare 660.99", "--arrive-by 08:00"] {
        assert!(failure(&mut watch(&format!("--once {limit}"))).contains("no seats"), "{limit}");
    }
    assert_eq!(sim.inbox("me").len(), 0);
    run(&mut watch("--once --max-fare 661 --arrive-by 23:00 --language zh"));
    let alert = sim.inbox("me").remove(0);
    assert!(
        text(&alert["body"]).contains("有票") && text(&alert["body"]).contains("G1"),
        "{alert}"
    );

    run(&mut watch("--test-alert"));
    assert_eq!(sim.inbox("me").len(), 2);
    sim.answer("me", 500, "");
    failure(&mut watch("--test-alert"));
    assert!(failure(&mut typed("watch --test-alert")).contains("channel"));
    assert!(failure(&mut typed("watch")).contains("required"));
}

//! A railway, or a way to it, that misbehaves.

use chrono::DateTime;
use harness::{
    ALERTS, Alone, Link, city, free_port, now_ms, pause, seatwatch, servers::run, text, wait_for,
    wait_until,
};
use serde_json::json;

fn watch_routes(rig: &Alone, count: usize) {
    rig.client.place_all((0..count).map(|n| rig.order(&n.to_string(), json!({"from": city(n)}))));
}

fn is_paused(rig: &Alone) -> bool {
    rig.node.admin.get("/v1/admin/overview")["grab_paused_until"].is_string()
}

fn last_error(rig: &Alone, id: &str) -> String {
    wait_for("a failed poll", || {
        let explained = rig.client.get(&format!("/v1/orders/{id}/explain"));
        explained["routes"][0]["last_error"].as_str().map(String::from)
    })
}

#[test]
fn a_route_that_always_gets_the_error_page_backs_off_alone() {
    let rig = Alone::start("");
    watch_routes(&rig, 10);
    rig.sim.polls(20);
    let since = now_ms();
    rig.sim.faults("railway", json!({"html_from": [city(0), city(1)]}));
    rig.sim.polls(200);
    let log = rig.sim.requests(since);
    let polls = |n: usize| log.iter().filter(|poll| poll.route.starts_with(&city(n))).count();
    assert!(polls(0) * 2 < polls(9), "{} polls, against {}", polls(0), polls(9));
    assert!(!rig.node.process.output().contains("the railway refused"));
}

#[test]
fn a_503_an_empty_reply_and_a_message_are_backed_off_from_and_named() {
    let message = json!({"status": false, "messages": ["非法请求"]}).to_string();
    for (fault, cause) in [
        (json!({"status": 503}), "503"),
        (json!({"body": ""}), "empty"),
        (json!({ "body": message }), "非法请求"),
    ] {
        let rig = Alone::start("polling.period = '100ms'");
        rig.sim.faults("railway", fault);
        let error = last_error(&rig, &rig.place("a", json!({})));
        assert!(error.contains(cause), "{error}");
        let since = now_ms();
        pause(3000);
        let polls = rig.sim.requests(since).len();
        assert!(polls < 10, "{polls} polls in 30 periods of {cause}");
    }
}

#[test]
fn a_proxy_that_refuses_connections_or_falls_silent_is_out_of_use_until_it_answers() {
    let (sound, silent, closed) = (Link::to(0), Link::to(0), free_port());
    let proxies = [sound.url(), silent.url(), format!("http://127.0.0.1:{closed}")];
    let rig = Alone::start(&format!("{ALERTS}\nrailway.grab.proxies = {proxies:?}"));
    sound.point_at(rig.sim.port);
    silent.point_at(rig.sim.port);
    watch_routes(&rig, 6);
    rig.sim.alerted(&format!("ALERT: proxy 127.0.0.1:{closed} does not answer"));
    assert_eq!(rig.node.admin.metric("polls_total{outcome=\"failed\""), 0.0);

    silent.cut();
    rig.sim.alerted(&format!("ALERT: proxy 127.0.0.1:{} does not answer", silent.port));
    wait_until("60 polls in a row to succeed", || {
        let failed = || rig.node.admin.metric("polls_total{outcome=\"failed\"");
        let before = failed();
        rig.sim.polls(60);
        failed() == before
    });
    silent.mend();
    rig.sim.alerted(&format!("RECOVERED: proxy 127.0.0.1:{} does not answer", silent.port));
}

#[test]
fn a_refusal_is_not_tried_through_another_proxy_and_an_operator_can_lift_its_pause() {
    let proxies = [Link::to(0), Link::to(0)];
    let urls = proxies.each_ref().map(Link::url);
    let rig = Alone::start(&format!("{ALERTS}\nrailway.grab.proxies = {urls:?}"));
    proxies.iter().for_each(|link| link.point_at(rig.sim.port));
    rig.sim.faults("railway", json!({"status": 429, "retry_after": 999_999}));
    rig.release(1);
    let id = rig.place("a", json!({}));
    wait_until("the pause", || is_paused(&rig));
    let until = rig.node.admin.get("/v1/admin/overview")["grab_paused_until"].take();
    let until = DateTime::parse_from_rfc3339(text(&until)).unwrap().timestamp_millis();
    assert!(until <= now_ms() + 3_600_000);
    assert_eq!(rig.sim.requests(0).len(), 1);
    rig.sim.alerted("the railway has refused, and polling rests until");
    let explained = rig.client.get(&format!("/v1/orders/{id}/explain"));
    assert!(text(&explained["summary"]).starts_with("The railway has refused"), "{explained}");

    rig.sim.faults("railway", json!({}));
    let admin = &rig.node.admin;
    run(seatwatch().args([
        "frequency",
        "lift-railway-pause",
        "--url",
        &admin.url,
        "--key",
        &admin.key,
    ]));
    rig.client.reaches(&id, "ticketed");
    assert!(admin.get("/v1/admin/audit").to_string().contains("railway.pause_lifted"));
}

#[test]
fn a_redirect_names_the_new_path_and_the_operator_names_the_user_agent() {
    let rig = Alone::start("railway.user_agent = 'acme-travel (ops@example.com)'");
    let id = rig.place("a", json!({}));
    rig.sim.polls(1);
    assert_eq!(rig.sim.api.get("/sim/user-agent"), "acme-travel (ops@example.com)");
    rig.sim.faults("railway", json!({"path": "queryZ", "redirect": true}));
    rig.release(1);
    rig.client.reaches(&id, "ticketed");
    assert_eq!(rig.node.admin.metric("polls_total{outcome=\"failed\""), 0.0);
}

#[test]
fn a_reply_from_a_cache_is_as_old_as_its_age() {
    let rig = Alone::start("");
    rig.sim.faults("railway", json!({"age": 40}));
    let seats = rig.client.get(&format!("/v1/seats?from=VNP&to=AOH&date={}", rig.date));
    let observed = DateTime::parse_from_rfc3339(text(&seats["observed_at"])).unwrap();
    assert!(observed.timestamp_millis() <= now_ms() - 40_000, "{observed}");
}

#[test]
fn a_reply_that_cannot_be_read_is_alerted() {
    let rig = Alone::start(ALERTS);
    rig.sim.faults("railway", json!({"body": r#"{"status": true, "data": {"result": 7}}"#}));
    rig.place("a", json!({}));
    rig.sim.alerted("ALERT: node a cannot read a reply of the railway: unexpected JSON");
}

//! Alerts to the operator, in each channel's own format.

use base64::prelude::{BASE64_STANDARD, Engine};
use harness::{Alone, text, wait_for, wait_until};
use ring::hmac;
use serde_json::{Value, json};

/// Each kind, with where its text stands in the body.
const CHANNELS: [(&str, &str); 6] = [
    ("dingtalk", "/text/content"),
    ("wecom", "/text/content"),
    ("feishu", "/content/text"),
    ("bark", "/body"),
    ("ntfy", "/message"),
    ("webhook", "/text"),
];

fn body(message: &Value) -> Value {
    serde_json::from_str(text(&message["body"])).unwrap()
}

fn sign(key: &str, message: &str) -> String {
    BASE64_STANDARD
        .encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes()), message.as_bytes()))
}

#[test]
fn each_channel_hears_once_of_an_incident_and_once_of_its_end() {
    let table = |(kind, _)| {
        format!("{{ kind = '{kind}', url = '$SIM/sim/inbox/{kind}/topic', secret = 's3' }}")
    };
    let rig = Alone::start(&format!("alerts = [{}]", CHANNELS.map(table).join(", ")));
    for (kind, _) in CHANNELS {
        rig.sim.answer(
            kind,
            200,
            if kind == "bark" { r#"{"code":200}"# } else { r#"{"code":0,"errcode":0}"# },
        );
    }
    rig.sim.faults("railway", json!({"status": 502}));
    rig.place("a", json!({}));
    for (count, word) in [(1, "ALERT: stale routes"), (2, "RECOVERED: stale routes")] {
        for (kind, pointer) in CHANNELS {
            let inbox =
                wait_for(kind, || Some(rig.sim.inbox(kind)).filter(|all| all.len() >= count));
            assert_eq!(inbox.len(), count, "{kind}");
            assert!(
                text(body(&inbox[count - 1]).pointer(pointer).unwrap()).contains(word),
                "{inbox:?}"
            );
        }
        rig.node.admin.tune(json!({"paused": {"polling": true}}));
    }

    let first = |kind| rig.sim.inbox(kind).remove(0);
    let url = url::Url::parse(&rig.sim.url(text(&first("dingtalk")["url"]))).unwrap();
    let query: std::collections::BTreeMap<_, _> = url.query_pairs().collect();
    assert_eq!(query["sign"], sign("s3", &format!("{}\ns3", query["timestamp"])));
    let feishu = body(&first("feishu"));
    assert_eq!(feishu["sign"], sign(&format!("{}\ns3", text(&feishu["timestamp"])), ""));
    assert_eq!(
        [&body(&first("bark"))["device_key"], &body(&first("ntfy"))["topic"]],
        ["s3", "topic"]
    );
}

#[test]
fn an_error_code_inside_a_200_is_a_failure_and_is_tried_again_within_the_limit() {
    let rig = Alone::start("alerts = [{ kind = 'wecom', url = '$SIM/sim/inbox/wecom' }]");
    rig.sim.answer("wecom", 200, r#"{"errcode":45009}"#);
    rig.sim.faults("supplier", json!({"refuse": "account"}));
    rig.release(1);
    rig.place("a", json!({}));
    let about_it = || {
        let all = rig.sim.inbox("wecom").into_iter();
        all.filter(|one| text(&one["body"]).contains("ALERT: supplier east refuses the account"))
            .collect::<Vec<_>>()
    };
    wait_until("a second try", || about_it().len() >= 2);
    let times: Vec<i64> = about_it().iter().filter_map(|one| one["at"].as_i64()).collect();
    assert!(times[1] - times[0] >= 3000);
}

#[test]
fn an_alert_that_a_channel_rejects_is_given_up_with_the_channels_own_words() {
    let rig = Alone::start("alerts = [{ kind = 'feishu', url = '$SIM/sim/inbox/feishu' }]");
    rig.sim.answer("feishu", 200, r#"{"code":19024,"msg":"Key Words Not Found"}"#);
    rig.sim.faults("supplier", json!({"refuse": "account"}));
    rig.release(1);
    rig.place("a", json!({}));
    wait_until("the last try", || rig.node.process.output().contains("will never get this"));
    assert!(rig.node.process.output().contains("Key Words Not Found"));
    rig.sim.polls(15);
    assert_eq!(rig.sim.inbox("feishu").len(), 3);
}

//! Replacing keys and webhook secrets, with an overlap.

use harness::{ADMIN_KEY, Alone, text, wait_for, wait_until};
use serde_json::{Value, json};

fn rotate(rig: &Alone, what: &str, body: Value) -> (u16, Value) {
    rig.node.admin.call("POST", &format!("/v1/admin/distributors/acme/{what}"), &body)
}

fn is_accepted(rig: &Alone, key: &str) -> bool {
    rig.client.with_key(key).try_get("/v1/orders").is_some()
}

/// Causes a webhook, and says which of `secrets` verify it.
fn signers<const N: usize>(rig: &Alone, secrets: [&str; N]) -> [bool; N] {
    let before = rig.sim.inbox("hooks").len();
    let id = rig.place(&format!("order-{before}"), json!({}));
    rig.client.post(&format!("/v1/orders/{id}/cancel"));
    let message = wait_for("a webhook", || rig.sim.inbox("hooks").get(before).cloned());
    let headers = ["webhook-id", "webhook-timestamp", "webhook-signature"]
        .map(|name| (name.parse().unwrap(), text(&message["headers"][name]).parse().unwrap()));
    let headers = headers.into_iter().collect();
    secrets.map(|secret| {
        let verifier = standardwebhooks::Webhook::new(secret).unwrap();
        verifier.verify(text(&message["body"]).as_bytes(), &headers).is_ok()
    })
}

#[test]
fn an_old_key_works_through_a_restart_until_its_overlap_is_ended_or_runs_out() {
    let mut rig = Alone::start("");
    let first = rig.client.key.clone();
    let (_, second) = rotate(&rig, "rotate-key", Value::Null);
    let second = text(&second["key"]);
    rig.node.restart();
    assert!(is_accepted(&rig, &first) && is_accepted(&rig, second));
    assert_eq!(signers(&rig, [&rig.webhook_secret]), [true]);

    assert_eq!(rotate(&rig, "end-overlap", Value::Null).1["previous_key_until"], Value::Null);
    assert!(!is_accepted(&rig, &first) && is_accepted(&rig, second));

    let (_, third) = rotate(&rig, "rotate-key", json!({"overlap_ms": 500}));
    wait_until("the overlap to run out", || !is_accepted(&rig, second));
    assert!(is_accepted(&rig, text(&third["key"])));
}

#[test]
fn a_webhook_is_signed_with_both_secrets_during_the_overlap() {
    let rig = Alone::start("");
    let (_, new) = rotate(&rig, "rotate-webhook-secret", json!({}));
    let secrets = [&rig.webhook_secret, text(&new["webhook_secret"])];
    assert_eq!(signers(&rig, secrets), [true, true]);
    rotate(&rig, "end-overlap", Value::Null);
    assert_eq!(signers(&rig, secrets), [false, true]);
}

#[test]
fn repeated_rotations_never_push_out_the_key_in_use_and_one_without_overlap_ends_all() {
    let rig = Alone::start("");
    let statuses = [(); 4].map(|()| rotate(&rig, "rotate-key", Value::Null).0);
    assert_eq!(statuses, [200, 200, 200, 409]);
    assert_eq!(rotate(&rig, "rotate-key", json!({"overlap_ms": u64::MAX})).0, 422);
    assert_eq!(rotate(&rig, "rotate", json!({"overlap_ms": 1000})).0, 422);
    assert!(is_accepted(&rig, &rig.client.key));
    rotate(&rig, "rotate", Value::Null);
    assert!(!is_accepted(&rig, &rig.client.key));
}

#[test]
fn the_previous_admin_key_works_while_it_is_set() {
    let mut rig = Alone::start("");
    let new_key = "the-next-admin-key";
    for (previous, is_old_accepted) in [(format!("'{ADMIN_KEY}'"), true), (String::new(), false)] {
        rig.node.configure(&format!(
            "auth.admin_key = '{new_key}'\nauth.previous_admin_key = {previous}"
        ));
        rig.node.restart();
        let accepts = |key| rig.node.admin.with_key(key).try_get("/v1/admin/cluster").is_some();
        assert_eq!([new_key, ADMIN_KEY].map(accepts), [true, is_old_accepted]);
    }
}

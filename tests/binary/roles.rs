//! Who may call what, and what the audit trail says of them.

use std::collections::BTreeSet;

use harness::{Alone, Api, cluster::Plan, items, servers::run, text, wait_until};
use serde_json::{Value, json};

use crate::cli::client;

/// Every route that takes a key, under the roles that may call it.
const ROUTES: [(&str, &[&str]); 9] = [
    (
        "admin",
        &[
            "GET /metrics",
            "POST /v1/admin/distributors",
            "PATCH /v1/admin/distributors/{name}",
            "POST /v1/admin/distributors/{name}/end-overlap",
            "POST /v1/admin/distributors/{name}/redeliver",
            "POST /v1/admin/distributors/{name}/rotate",
            "POST /v1/admin/distributors/{name}/rotate-key",
            "POST /v1/admin/distributors/{name}/rotate-webhook-secret",
            "PUT /v1/admin/frequency",
            "POST /v1/admin/holds/{id}/dismiss",
            "POST /v1/admin/holds/{id}/resolve",
            "DELETE /v1/admin/nodes/{id}",
            "POST /v1/admin/nodes/{id}/drain",
            "DELETE /v1/admin/nodes/{id}/drain",
            "GET /v1/admin/operators",
            "POST /v1/admin/operators",
            "PATCH /v1/admin/operators/{name}",
            "POST /v1/admin/operators/{name}/rotate",
            "DELETE /v1/admin/railway/pause",
            "POST /v1/admin/reconcile",
            "POST /v1/admin/reconcile/{id}/dismiss",
            "POST /v1/admin/suspensions/dismiss",
        ],
    ),
    (
        "admin viewer",
        &[
            "GET /v1/admin/activity",
            "GET /v1/admin/audit",
            "GET /v1/admin/cluster",
            "GET /v1/admin/distributors",
            "GET /v1/admin/distributors/{name}/failed-webhooks",
            "GET /v1/admin/frequency",
            "GET /v1/admin/holds",
            "GET /v1/admin/overview",
            "GET /v1/admin/reconcile",
            "GET /v1/admin/routes",
            "GET /v1/admin/suppliers",
        ],
    ),
    (
        "admin agent",
        &[
            "POST /v1/admin/distributors/{name}/orders",
            "POST /v1/admin/distributors/{name}/orders/batch",
            "POST /v1/admin/orders/{id}/refunds",
        ],
    ),
    (
        "admin agent distributor",
        &[
            "POST /v1/orders/bulk",
            "POST /v1/orders/read-file",
            "PATCH /v1/orders/{id}",
            "POST /v1/orders/{id}/cancel",
            "POST /v1/orders/{id}/confirm",
            "POST /v1/orders/{id}/refund",
        ],
    ),
    (
        "admin agent distributor viewer",
        &[
            "GET /v1/me",
            "GET /v1/orders",
            "POST /v1/orders/export",
            "POST /v1/orders/search",
            "GET /v1/orders/{id}",
            "GET /v1/orders/{id}/events",
            "GET /v1/orders/{id}/explain",
            "GET /v1/orders/{id}/refund",
            "GET /v1/seats",
            "GET /v1/stations",
        ],
    ),
    ("admin distributor viewer", &["GET /v1/statements"]),
    (
        "distributor",
        &[
            "GET /v1/events",
            "POST /v1/orders",
            "POST /v1/orders/batch",
            "GET /v1/webhooks/failed",
            "POST /v1/webhooks/redeliver",
        ],
    ),
    ("supplier", &["POST /v1/suppliers/{name}/callback"]),
    (
        "",
        &[
            "GET /healthz",
            "GET /messages.json",
            "GET /openapi.json",
            "GET /readyz",
            "GET /supplier-openapi.json",
        ],
    ),
];

/// Each operation of the spec, and the roles that it names but for the metrics key.
fn routes_in_spec(api: &Api) -> BTreeSet<(String, String)> {
    let mut routes = BTreeSet::new();
    for (path, methods) in api.get("/openapi.json")["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let schemes = items(&operation["security"]).iter();
            let names = schemes.flat_map(|one| one.as_object().unwrap().keys().map(String::as_str));
            let roles: BTreeSet<&str> = names.filter(|name| *name != "metrics").collect();
            let route = format!("{} {path}", method.to_uppercase());
            routes.insert((route, Vec::from_iter(roles).join(" ")));
        }
    }
    routes
}

#[test]
fn every_route_admits_the_roles_that_it_is_for_and_no_other() {
    let rig = Alone::start("");
    let admin = &rig.node.admin;
    let listed = ROUTES.iter().flat_map(|(roles, routes)| {
        routes.iter().map(move |route| (route.to_string(), roles.to_string()))
    });
    let listed: BTreeSet<(String, String)> = listed.collect();
    let in_spec = routes_in_spec(admin);
    let differences: Vec<_> = listed.symmetric_difference(&in_spec).collect();
    assert!(differences.is_empty(), "{differences:#?}");

    let callers = [
        ("admin", admin.clone()),
        ("admin", admin.operator("boss", "admin")),
        ("agent", admin.operator("desk", "agent")),
        ("viewer", admin.operator("auditor", "viewer")),
        ("distributor", rig.client.clone()),
        ("supplier", admin.with_key("sim-token")),
        ("stranger", admin.with_key("not-a-key")),
    ];
    for (route, roles) in &listed {
        let (method, path) = route.split_once(' ').unwrap();
        // Nothing of these names exists but the supplier, so those who are admitted change nothing.
        let path = path.replace("{name}", "east").replace("{id}", "1");
        let body = if ["GET", "DELETE"].contains(&method) { Value::Null } else { json!([]) };
        for (role, api) in &callers {
            let (status, answer) = api.call(method, &path, &body);
            let is_for_it = roles.is_empty() || roles.split(' ').any(|one| one == *role);
            let is_right = match status {
                401 => !is_for_it && *role == "stranger",
                403 => !is_for_it && *role != "stranger",
                _ => is_for_it && (200..500).contains(&status),
            };
            assert!(is_right, "{route} as {role}: {status} {answer}");
        }
    }
}

#[test]
fn a_distributor_reaches_no_order_of_another_by_any_route() {
    let rig = Alone::start("");
    let id = rig.place("theirs", json!({}));
    let (other, _) = rig.node.admin.distributor(json!({"name": "other"}));
    let routes = ROUTES.iter().flat_map(|(_, routes)| *routes);
    for route in routes.filter(|route| route.contains(" /v1/orders/{id}")) {
        let (method, path) = route.split_once(' ').unwrap();
        let body = if method == "GET" { Value::Null } else { json!({}) };
        assert_eq!(other.call(method, &path.replace("{id}", &id), &body).0, 404, "{route}");
    }
    for search in
        [json!({"name": "测试甲"}), json!({"ids": [id]}), json!({"reference_prefix": "T"})]
    {
        let found =
            |api: &Api| items(&api.ok("POST", "/v1/orders/search", &search)["orders"]).len();
        assert_eq!([&rig.client, &other].map(found), [1, 0], "{search}");
        let has_it = |api: &Api| text(&api.ok("POST", "/v1/orders/export", &search)).contains(&id);
        assert_eq!([&rig.client, &other].map(has_it), [true, false], "{search}");
    }
    let named = other.ok("POST", "/v1/orders/search", &json!({"distributor": "acme"}));
    assert_eq!(named["orders"], json!([]));
    let cancel = json!({"action": "cancel", "ids": [id], "reason": "mine now"});
    assert_eq!(other.ok("POST", "/v1/orders/bulk", &cancel)["results"][0]["status"], 404);
    assert_eq!(other.get("/v1/me")["distributors"], json!([]));
    assert_eq!(rig.client.history(&id), ["order.accepted"]);
}

#[test]
fn the_audit_trail_names_whose_key_it_was_and_shows_old_and_new_values() {
    let rig = Alone::start("");
    let admin = &rig.node.admin;
    let created = run(&mut client(admin, "operators create 李雷 --role agent --json"));
    let agent = admin.with_key(text(&serde_json::from_str::<Value>(&created).unwrap()["key"]));
    let id = rig.place("a", json!({}));
    // The command sends this name in a header, which only the admin key's entries show.
    let amend = r#"orders amend-all --reference a --count 1 --reason rang {"trains":["G3"]}"#;
    run(client(&agent, amend).env("USER", "somebody-else"));
    admin.tune(json!({"period_ms": 700}));

    let entries = |query: &str| admin.get(&format!("/v1/admin/audit?{query}"))["entries"].take();
    let own = entries("operator=%E6%9D%8E%E9%9B%B7");
    assert_eq!(items(&own).len(), 1, "{own}");
    assert_eq!((&own[0]["actor"], &own[0]["role"]), (&json!("李雷 (127.0.0.1)"), &json!("agent")));
    assert_eq!(entries(&format!("action=order.&q={id}")), own);
    assert_eq!(entries("q=rang"), own);
    assert_eq!(entries("operator=admin&action=order."), json!([]));
    assert_eq!(entries("since=yesterday&q=rang"), own);
    assert_eq!(entries("until=2020-01-01"), json!([]));
    let table = run(&mut client(admin, "operators audit"));
    assert!(table.contains("trains: G1 → G3") && table.contains("0 → 700"), "{table}");
    let taken = json!({"name": " 李雷", "role": "admin"});
    assert_eq!(admin.call("POST", "/v1/admin/operators", &taken).0, 409);
}

#[test]
#[ignore = "needs etcd, NATS, Redis and PostgreSQL; scripts/test installs them"]
fn a_change_to_an_operator_reaches_every_node() {
    let cluster = Plan::default().start();
    let admin = &cluster.nodes[0].admin;
    let everywhere = |key: &str, status: u16| {
        for node in &cluster.nodes {
            let ask = || node.admin.with_key(key).call("GET", "/v1/admin/cluster", &Value::Null).0;
            wait_until(&format!("{status} from node {}", node.id), || ask() == status);
        }
    };
    let change = |body: Value| admin.call("PATCH", "/v1/admin/operators/ann", &body).0;
    let key = admin.operator("ann", "viewer").key;
    everywhere(&key, 200);
    assert_eq!(change(json!({"role": "agent", "expected": {"role": "viewer"}})), 200);
    assert_eq!(change(json!({"role": "admin", "expected": {"role": "viewer"}})), 409);
    everywhere(&key, 403);
    let new_key = admin.post("/v1/admin/operators/ann/rotate").1["key"].take();
    everywhere(&key, 401);
    everywhere(text(&new_key), 403);
    assert_eq!(change(json!({"disabled": true})), 200);
    everywhere(text(&new_key), 401);
}

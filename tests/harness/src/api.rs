//! A client for JSON over HTTP.

use std::{io::Write, net::TcpStream, time::Duration};

use serde_json::{Value, json};
use ureq::{Agent, http::Request};

use crate::wait_for;

#[derive(Clone)]
pub struct Api {
    pub url: String,
    pub key: String,
    agent: Agent,
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

impl Api {
    pub fn new(port: u16, key: &str) -> Self {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .max_idle_age(Duration::from_secs(2))
            .timeout_global(Some(Duration::from_secs(15)));
        Self {
            url: format!("http://127.0.0.1:{port}"),
            key: key.into(),
            agent: config.build().into(),
        }
    }

    pub fn with_key(&self, key: &str) -> Self {
        Self { key: key.into(), ..self.clone() }
    }

    /// The status and the body. Status 0 is no answer.
    pub fn raw(&self, method: &str, path: &str, body: &[u8]) -> (u16, String) {
        let request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header("authorization", format!("Bearer {}", self.key))
            .header("content-type", "application/json");
        let send = || -> Result<(u16, String), ureq::Error> {
            let mut response = self.agent.run(request.body(body)?)?;
            let text = response.body_mut().with_config().limit(1 << 30).read_to_string()?;
            Ok((response.status().as_u16(), text))
        };
        send().unwrap_or_else(|error| (0, error.to_string()))
    }

    /// A null `body` sends none. An answer that is not JSON comes back as a string.
    pub fn call(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let (status, text) = self.raw(method, path, body.as_bytes());
        (status, serde_json::from_str(&text).unwrap_or(Value::String(text)))
    }

    #[track_caller]
    pub fn ok(&self, method: &str, path: &str, body: &Value) -> Value {
        let (status, answer) = self.call(method, path, body);
        assert!((200..300).contains(&status), "{method} {path}: {status} {answer}");
        answer
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.ok("GET", path, &Value::Null)
    }

    pub fn try_get(&self, path: &str) -> Option<Value> {
        let (status, answer) = self.call("GET", path, &Value::Null);
        (status == 200).then_some(answer)
    }

    pub fn post(&self, path: &str) -> (u16, Value) {
        self.call("POST", path, &Value::Null)
    }

    /// Returns the order's id.
    #[track_caller]
    pub fn place(&self, order: &Value) -> String {
        text(&self.ok("POST", "/v1/orders", order)["id"]).into()
    }

    /// In small batches, which an unoptimised node on a busy machine stores within its deadline.
    #[track_caller]
    pub fn place_all(&self, orders: impl Iterator<Item = Value>) -> Vec<String> {
        let orders: Vec<Value> = orders.collect();
        orders.chunks(100).flat_map(|batch| self.place_batch(batch)).collect()
    }

    #[track_caller]
    fn place_batch(&self, orders: &[Value]) -> Vec<String> {
        let answer = self.ok("POST", "/v1/orders/batch", &json!({ "orders": orders }));
        let id = |result: &Value| {
            assert_eq!(result["status"], 201, "{result}");
            text(&result["order"]["id"]).into()
        };
        items(&answer["results"]).iter().map(id).collect()
    }

    /// Announces a batch of `length` bytes, and sends none of it while the result is kept.
    pub fn stall_upload(&self, length: usize) -> TcpStream {
        let address = self.url.trim_start_matches("http://");
        let mut link = TcpStream::connect(address).expect("the node listens");
        let head = format!("Authorization: Bearer {}\r\nContent-Length: {length}", self.key);
        write!(link, "POST /v1/orders/batch HTTP/1.1\r\nHost: a\r\n{head}\r\n\r\n")
            .expect("the node reads");
        link
    }

    /// Waits for an order to be in `state`, and returns it.
    #[track_caller]
    pub fn reaches(&self, id: &str, state: &str) -> Value {
        wait_for(&format!("order {id} to be {state}"), || {
            self.try_get(&format!("/v1/orders/{id}")).filter(|order| order["state"] == state)
        })
    }

    /// The types in an order's history, oldest first.
    pub fn history(&self, id: &str) -> Vec<String> {
        let answer = self.get(&format!("/v1/orders/{id}/events"));
        items(&answer["events"]).iter().map(|event| text(&event["type"]).into()).collect()
    }

    pub fn all_orders(&self) -> Option<Vec<Value>> {
        let (mut orders, mut cursor) = (Vec::new(), String::new());
        loop {
            let page = self.try_get(&format!("/v1/orders?limit=1000&cursor={cursor}"))?;
            orders.extend_from_slice(items(&page["orders"]));
            let Some(next) = page["next_cursor"].as_str() else { return Some(orders) };
            cursor = next.into();
        }
    }

    /// With the admin key: creates a distributor, and returns its client and webhook secret.
    pub fn distributor(&self, profile: Value) -> (Self, String) {
        let created = self.ok("POST", "/v1/admin/distributors", &profile);
        (self.with_key(text(&created["key"])), text(&created["webhook_secret"]).into())
    }

    /// With the admin key: creates an operator, and returns its client.
    pub fn operator(&self, name: &str, role: &str) -> Self {
        let created = self.ok("POST", "/v1/admin/operators", &json!({"name": name, "role": role}));
        self.with_key(text(&created["key"]))
    }

    /// With the admin key: the sum of the samples that start with `seatwatch_` and `prefix`.
    pub fn metric(&self, prefix: &str) -> f64 {
        let (_, page) = self.raw("GET", "/metrics", &[]);
        assert!(page.contains(prefix.split('{').next().unwrap_or(prefix)), "no metric {prefix}");
        let samples = page.lines().filter(|line| line.starts_with(&format!("seatwatch_{prefix}")));
        samples.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).sum()
    }

    #[track_caller]
    pub fn tune(&self, change: Value) -> Value {
        self.ok("PUT", "/v1/admin/frequency", &change)
    }
}

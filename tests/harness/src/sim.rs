//! `seatwatch sim`, and what it saw.

use serde_json::{Value, json};

use crate::{
    Api, Process, Signal, free_port, items, now_ms, seatwatch, text, wait_for, wait_until,
};

pub struct Sim {
    pub port: u16,
    pub api: Api,
    pub process: Process,
}

/// One seat query.
pub struct Request {
    pub at: i64,
    /// Such as `BJP-SHH-2027-02-01`.
    pub route: String,
    /// Each pool of each node has its own.
    pub session: u32,
}

/// The telecode of a made-up city, of which there are 100.
pub fn city(index: usize) -> String {
    let letter = |place: usize| char::from(b'A' + (place % 26) as u8);
    format!("Q{}{}", letter(index / 26), letter(index))
}

/// Second-class seats on G1, as `/sim/seats` takes them.
pub fn seats_between(from: &str, to: &str, date: &str, seats: usize) -> Value {
    json!({"date": date, "train": "G1", "from": from, "to": to, "class": "second", "seats": seats})
}

impl Sim {
    /// Every train is sold out until seats are released.
    pub fn start(arguments: &[&str]) -> Self {
        let (port, mut command) = (free_port(), seatwatch());
        command.args(["sim", "--returns", "0", "--cities", "100", "--listen"]);
        command.arg(format!("127.0.0.1:{port}")).args(arguments);
        let process = Process::start("sim", command, Signal::SIGKILL);
        let api = Api::new(port, "sim-token");
        wait_until("the simulator", || api.try_get("/sim/ledger").is_some());
        Self { port, api, process }
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.api.url)
    }

    /// Frees seats from 北京南 to 上海虹桥.
    pub fn release(&self, date: &str, train: &str, class: &str, seats: usize) {
        let offer = json!([
            {"date": date, "train": train, "from": "VNP", "to": "AOH", "class": class, "seats": seats}
        ]);
        self.api.ok("POST", "/sim/seats", &offer);
    }

    /// Frees seats on any stretch.
    pub fn release_on(
        &self,
        date: &str,
        train: &str,
        [from, to]: [&str; 2],
        class: &str,
        seats: usize,
    ) {
        let offer = json!({"date": date, "train": train, "from": from, "to": to, "class": class, "seats": seats});
        self.api.ok("POST", "/sim/seats", &json!([offer]));
    }

    /// Replaces the faults of `railway`, `supplier` or `supplier-NAME`.
    pub fn faults(&self, of: &str, faults: Value) {
        self.api.ok("PUT", &format!("/sim/faults/{of}"), &faults);
    }

    pub fn requests(&self, since: i64) -> Vec<Request> {
        let (_, log) = self.api.raw("GET", &format!("/sim/requests?since={since}"), &[]);
        let log: Vec<(i64, String, u32)> = serde_json::from_str(&log).expect("the request log");
        log.into_iter().map(|(at, route, session)| Request { at, route, session }).collect()
    }

    /// Waits for this many more seat queries.
    pub fn polls(&self, count: usize) {
        let since = now_ms();
        wait_until(&format!("{count} polls"), || self.requests(since).len() >= count);
    }

    /// Every hold that a supplier was told of, oldest first, each with its `id`.
    pub fn ledger(&self) -> Vec<Value> {
        self.records("/sim/ledger")
    }

    /// The same for waitlist entries.
    pub fn entries(&self) -> Vec<Value> {
        self.records("/sim/waitlists")
    }

    pub fn refunds(&self) -> Vec<Value> {
        self.records("/sim/refunds")
    }

    fn records(&self, path: &str) -> Vec<Value> {
        let Value::Object(ledger) = self.api.get(path) else { panic!("no ledger") };
        let entry = |(id, mut record): (String, Value)| {
            record["id"] = id.into();
            record
        };
        let mut records: Vec<Value> = ledger.into_iter().map(entry).collect();
        records.sort_by_key(|record| record["opened"].as_u64());
        records
    }

    /// The order of each hold that is in `state`, oldest hold first.
    pub fn orders_with(&self, state: &str) -> Vec<String> {
        let holds = self.ledger().into_iter().filter(|hold| hold["state"] == state);
        holds.map(|hold| text(&hold["request"]["order_id"]).into()).collect()
    }

    pub fn inbox(&self, name: &str) -> Vec<Value> {
        items(&self.api.get(&format!("/sim/inbox/{name}"))).to_vec()
    }

    /// Waits for a message with `words` in the inbox `alerts`, and returns its body.
    #[track_caller]
    pub fn alerted(&self, words: &str) -> String {
        wait_for(words, || {
            let bodies = self.inbox("alerts").into_iter().map(|one| text(&one["body"]).to_owned());
            bodies.into_iter().find(|body| body.contains(words))
        })
    }

    /// Sets how an inbox answers.
    pub fn answer(&self, inbox: &str, status: u16, body: &str) {
        self.api.ok(
            "PUT",
            &format!("/sim/inbox/{inbox}"),
            &json!({"status": status, "body": body}),
        );
    }
}

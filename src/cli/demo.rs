//! `seatwatch demo`: the simulator, one node and a stream of sample orders, in one process.

use std::{
    net::{SocketAddr, TcpListener},
    time::Duration,
};

use clap::Parser;
use rand::{RngExt, seq::IndexedRandom};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::time::sleep;
use url::Url;

use super::{
    client::Client,
    output::{field, items, say},
};
use crate::{
    adapters::{clock, sheets::journey, web},
    config::{self, Keys, Settings},
    node::Node,
    sim,
};

const TRIPS: [(&str, &str); 6] = [
    ("北京南", "上海虹桥"),
    ("上海虹桥", "武汉"),
    ("深圳北", "长沙南"),
    ("广州南", "成都东"),
    ("杭州东", "郑州东"),
    ("北京南", "哈尔滨西"),
];
const NAMES: [&str; 4] = ["测试甲", "测试乙", "测试丙", "测试丁"];
const BEAT: Duration = Duration::from_millis(500);
/// A new sample order comes every this many beats, until there have been `MAX_ORDERS`.
const ORDER_BEATS: u32 = 4;
const MAX_ORDERS: u32 = 5000;

pub async fn run(stop: impl Future<Output = ()>) -> anyhow::Result<()> {
    let options = sim::Options::parse_from(["sim", "--quiet-lines", "--listen", "127.0.0.1:0"]);
    let token = options.token.clone();
    let sim = sim::start(options)?;
    let dir = tempfile::Builder::new().prefix("seatwatch-demo-").tempdir()?;
    let usual = config::Node::default().listen;
    let port = if TcpListener::bind(usual).is_ok() { usual.port() } else { 0 };
    let settings = Settings::over(&format!(
        "node = {{ listen = '127.0.0.1:{port}', data_dir = {}, id = 'demo' }}
         railway = {{ url = 'http://{sim}', closed = [], grab.rate = 50, query.rate = 20 }}
         polling.period = '1s'
         [[suppliers]]
         name = 'east'
         url = 'http://{sim}/supplier'
         token = '{token}'
         waitlist = true
         waitlist_check = '2s'
         refunds = true
         listing = true",
        json!(dir.path())
    ))?;
    let node = Node::start(settings.clone(), false).await?;
    let url: Url = format!("http://{}", node.address).parse()?;
    let admin = secrecy::ExposeSecret::expose_secret(&Keys::of(&settings)?.admin).to_owned();
    let mut outcome = Ok(());
    node.run(async {
        tokio::select! {
            failed = show(url, &admin, sim) => outcome = failed,
            () = stop => {}
        }
    })
    .await?;
    outcome
}

async fn show(url: Url, admin_key: &str, sim: SocketAddr) -> anyhow::Result<()> {
    let admin = Client::new(url.clone(), admin_key)?;
    while admin.get(&["stations"]).await.is_err() {
        sleep(BEAT / 10).await;
    }
    let name = config::random_token("demo-")[..9].to_owned();
    let key = field(
        &admin.call(Method::POST, &["admin", "distributors"], &json!({ "name": name })).await?,
        "key",
    );
    say!("seatwatch is running against a simulated railway and supplier. Ctrl-C stops it.\n");
    say!("  Console    {url}\n  Admin key  {admin_key}\n\nPlace one more order:\n");
    let mut example = sample(0);
    example["reference"] = "mine-1".into();
    say!(
        "  curl {url}v1/orders -H 'Authorization: Bearer {key}' -H 'Content-Type: application/json' -d '{example}'\n"
    );

    let (client, mut cursor) = (Client::new(url, &key)?, String::new());
    let names = client.station_names().await;
    for (what, order, seats) in journeys() {
        let control =
            web::client(BEAT * 10).no_proxy().build()?.post(format!("http://{sim}/sim/seats"));
        control.json(&seats).send().await?.error_for_status()?;
        let order = client.call(Method::POST, &["orders"], &order).await?;
        say!("{:<10} watching  {what}", field(&order, "reference"));
    }
    for beat in 0.. {
        let number = if beat < 6 { beat } else { 6 + beat / ORDER_BEATS };
        if (beat < 6 || beat % ORDER_BEATS == 0) && number < MAX_ORDERS {
            let order = client.call(Method::POST, &["orders"], &sample(number)).await?;
            let (from, to) = TRIPS[number as usize % TRIPS.len()];
            say!(
                "{:<10} watching  {from} → {to} on {}",
                field(&order, "reference"),
                field(&order, "dates")
            );
        }
        let feed = client
            .send(client.request(Method::GET, &["events"]).query(&[("cursor", &cursor)]))
            .await?;
        cursor = field(&feed, "next_cursor");
        for event in items(&feed["events"]) {
            let order = &event["data"]["order"];
            let state = match event["type"].as_str() {
                Some("order.ticketed") => "ticketed",
                Some("order.part_ticketed") => "in part",
                _ => continue,
            };
            let lines = journey::lines(order, &names).join(&format!("\n{:21}", ""));
            say!("{:<10} {state:<9} {lines}", field(order, "reference"));
        }
        sleep(BEAT).await;
    }
    Ok(())
}

/// The first few take any train, so that tickets come at once; later ones must wait for theirs.
fn sample(number: u32) -> Value {
    let mut rng = rand::rng();
    let (from, to) = TRIPS[number as usize % TRIPS.len()];
    let picky = number >= 6;
    let trains: Vec<_> =
        ["G1", "G3", "G5", "G7", "G9"].sample(&mut rng, if picky { 2 } else { 0 }).collect();
    let passenger = |index: usize| json!({"name": NAMES[index], "id_type": "passport", "id_number": format!("E{number:07}{index}")});
    json!({
        "reference": format!("demo-{}", number + 1),
        "from": from,
        "to": to,
        "dates": [clock::now().day().plus(rng.random_range(2..5))],
        "trains": trains,
        "classes": if picky { &["second", "first"][..] } else { &["second", "first", "business"] },
        "passengers": (0..if picky { rng.random_range(1..=3) } else { 1 }).map(passenger).collect::<Vec<_>>(),
    })
}

/// One order of each kind: what it shows, the order, and the seats that come back for it.
fn journeys() -> [(&'static str, Value, Value); 5] {
    let date = clock::now().day().plus(6);
    let order = |reference: &str, [from, to]: [&str; 2], party: usize, options: Value| {
        let passenger = |index: usize| json!({"name": NAMES[index], "id_type": "passport", "id_number": format!("{reference}-{index}")});
        let mut order = options;
        order["reference"] = reference.into();
        (order["from"], order["to"], order["dates"]) = (from.into(), to.into(), json!([date]));
        order["passengers"] = (0..party).map(passenger).collect();
        order
    };
    let seats = |train: &str, [from, to]: [&str; 2], class: &str, seats: u8| json!({"date": date, "train": train, "from": from, "to": to, "class": class, "seats": seats});
    let mut sleeper = order(
        "berth",
        ["BXP", "WCN"],
        1,
        json!({"classes": ["硬卧"], "trains": ["K599"], "places": "required"}),
    );
    sleeper["passengers"][0]["berth"] = "lower".into();
    [
        (
            "北京南 → 苏州: four who may sit in two classes",
            order(
                "split",
                ["VNP", "SZH"],
                4,
                json!({"classes": ["second", "first"], "trains": ["G103"], "split": "classes"}),
            ),
            json!([
                seats("G103", ["VNP", "SZH"], "second", 3),
                seats("G103", ["VNP", "SZH"], "first", 1)
            ]),
        ),
        (
            "天津 → 南京南: three who take seats one by one",
            order(
                "one-by-one",
                ["TJP", "NKH"],
                3,
                json!({"classes": ["second", "first"], "trains": ["G103"], "split": "one_by_one"}),
            ),
            json!([
                seats("G103", ["TJP", "NKH"], "second", 2),
                seats("G103", ["TJP", "NKH"], "first", 1)
            ]),
        ),
        (
            "北京南 → 南京南: one who may pay for a longer ride",
            order(
                "longer",
                ["VNP", "NKH"],
                1,
                json!({
                    "classes": ["second"], "trains": ["G101"], "longer_ride": {"after": 2, "max_extra_fen": 20_000},
                }),
            ),
            json!([seats("G101", ["VNP", "AOH"], "second", 1)]),
        ),
        (
            "宿州 → 杭州东: one who may change at 南京南",
            order(
                "transfer",
                ["OXH", "HGH"],
                1,
                json!({"classes": ["second"], "trains": ["G101", "G701"], "transfer": {"via": ["南京南"]}}),
            ),
            json!([
                seats("G101", ["OXH", "NKH"], "second", 1),
                seats("G701", ["NKH", "HGH"], "second", 1)
            ]),
        ),
        (
            "北京西 → 武昌: one who needs a lower berth",
            sleeper,
            json!([seats("K599", ["BXP", "WCN"], "hard_sleeper", 1)]),
        ),
    ]
}

//! `seatwatch demo`: the simulator, one node and a stream of sample orders, in one process.

use std::{net::TcpListener, time::Duration};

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
    adapters::clock,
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
    let options = sim::Options::parse_from(["sim", "--listen", "127.0.0.1:0"]);
    let token = options.token.clone();
    let sim = sim::start(options)?;
    let dir = tempfile::Builder::new().prefix("seatwatch-demo-").tempdir()?;
    let usual = config::Node::default().listen;
    let port = if TcpListener::bind(usual).is_ok() { usual.port() } else { 0 };
    let settings = Settings::over(&format!(
        "node = {{ listen = '127.0.0.1:{port}', data_dir = {}, id = 'demo' }}
         railway = {{ url = 'http://{sim}', closed = [], grab.rate = 50, query.rate = 20 }}
         polling.period = '1s'
         suppliers = [{{ name = 'east', url = 'http://{sim}/supplier', token = '{token}' }}]",
        json!(dir.path())
    ))?;
    let node = Node::start(settings.clone(), false).await?;
    let url: Url = format!("http://{}", node.address).parse()?;
    let admin = secrecy::ExposeSecret::expose_secret(&Keys::of(&settings)?.admin).to_owned();
    let mut outcome = Ok(());
    node.run(async {
        tokio::select! {
            failed = show(url, &admin) => outcome = failed,
            () = stop => {}
        }
    })
    .await?;
    outcome
}

async fn show(url: Url, admin_key: &str) -> anyhow::Result<()> {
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
        for event in items(&feed["events"]).iter().filter(|event| event["type"] == "order.ticketed")
        {
            let [reference, train, class, coach, seat, number] = [
                "reference",
                "ticket/train",
                "ticket/class",
                "ticket/seats/0/coach",
                "ticket/seats/0/seat",
                "ticket/ticket_number",
            ]
            .map(|path| field(&event["data"]["order"], path));
            say!(
                "{reference:<10} ticketed  {train} {class}, coach {coach} seat {seat}, ticket {number}"
            );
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

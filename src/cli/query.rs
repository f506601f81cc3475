//! `seatwatch query`, and what it shares with `watch`: the railway without a node.

use std::sync::Arc;

use anyhow::Context;
use comfy_table::Table;
use strum::IntoEnumIterator;
use url::Url;

use super::{
    SettingsFile,
    output::{say, table},
};
use crate::{
    adapters::{
        clock,
        railway::{self, Pool, Railway},
    },
    config::Settings,
    domain::{
        calendar::{Clock, Day},
        polling::budget::Rank,
        railway::{
            route::Route,
            seats::{Class, Row, Seats, TrainStatus},
            stations::Stations,
            timetable::{Timetable, Train},
        },
    },
};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  seatwatch query 北京 上海 tomorrow\n  seatwatch query beijingxi xian 2027/2/1 --json"
)]
pub struct Options {
    /// A station's name, pinyin or telecode
    from: String,
    to: String,
    /// Such as 2027-02-01, 2027/2/1 or tomorrow
    #[arg(value_parser = day)]
    date: Day,
    /// Print the document that GET /v1/seats gives
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: Source,
}

#[derive(clap::Args)]
pub struct Source {
    #[command(flatten)]
    file: SettingsFile,
    /// Ask this railway in place of railway.url
    #[arg(long, value_name = "URL")]
    railway: Option<Url>,
}

pub fn day(typed: &str) -> Result<Day, String> {
    Day::typed(typed, clock::now().day())
}

impl Source {
    pub fn settings(&self) -> anyhow::Result<Settings> {
        let mut settings = self.file.load()?;
        settings.railway.url = self.railway.clone().unwrap_or(settings.railway.url);
        settings.check()?;
        Ok(settings)
    }
}

/// Goes through the `query` pool, at its rate.
pub async fn connect(settings: &Settings) -> anyhow::Result<(Railway, Stations)> {
    let client = Railway::new(Pool::new(
        "query",
        &settings.railway,
        &settings.railway.query,
        Arc::default(),
    ))?;
    let stations = match &settings.railway.stations_file {
        Some(file) => railway::read_stations(file)?,
        None => client.stations().await?.0,
    };
    Ok((client, stations))
}

pub async fn run(Options { from, to, date, json, source }: Options) -> anyhow::Result<()> {
    let settings = source.settings()?;
    settings
        .railway
        .rules()
        .check_on_sale(date, clock::now())
        .map_err(anyhow::Error::msg)
        .context("date")?;
    let (railway, stations) = connect(&settings).await?;
    let trip = stations.trip(&from, &to)?;
    let inquiry = railway
        .query(Route { pair: stations.cities(trip), date }, None, Rank::Ordinary, &stations)
        .await;
    let observed_at = inquiry.observed_at();
    let rows = inquiry.outcome?.unwrap_or_default().rows;
    if json {
        let trains: Vec<Train> = rows.iter().map(Train::from).collect();
        say!(
            "{}",
            serde_json::to_string_pretty(&Timetable { date, observed_at, stale: false, trains })?
        );
    } else if rows.is_empty() {
        say!(
            "No train runs from {} to {} on {date}.",
            stations.name(trip.from),
            stations.name(trip.to)
        );
    } else {
        say!("{} → {} on {date}", stations.name(trip.from), stations.name(trip.to));
        say!("{}", seat_table(&rows, &stations, &[]));
    }
    Ok(())
}

/// A column for each of `classes`, or else for each class on offer.
pub fn seat_table(rows: &[Row], stations: &Stations, classes: &[Class]) -> Table {
    let offered = |class: &Class| rows.iter().any(|row| row.seats_of(*class).is_some());
    let classes: Vec<Class> =
        if classes.is_empty() { Class::iter().filter(offered).collect() } else { classes.into() };
    let line = |row: &Row| {
        let days = row.depart.0.saturating_add(row.duration_min) / 1440;
        let [depart, arrive, time] = match row.status {
            TrainStatus::Suspended => ["-"; 3].map(String::from),
            _ if days > 0 => [
                row.depart.to_string(),
                format!("{} +{days}", row.arrive),
                Clock(row.duration_min).to_string(),
            ],
            _ => [row.depart, row.arrive, Clock(row.duration_min)].map(|clock| clock.to_string()),
        };
        let status = match row.status {
            TrainStatus::OnSale => "on sale",
            TrainStatus::SoldOut => "sold out",
            TrainStatus::NotOnSale => "not on sale",
            TrainStatus::Suspended => "suspended",
        };
        let ends = [row.stations.from, row.stations.to].map(|code| stations.name(code));
        let fixed = [row.train.to_string()].into_iter().chain(ends).chain([
            depart,
            arrive,
            time,
            status.into(),
        ]);
        fixed
            .chain(
                classes.iter().map(|&class| row.seats_of(class).map(seat_cell).unwrap_or_default()),
            )
            .collect()
    };
    let header = ["Train", "From", "To", "Depart", "Arrive", "Time", "Status"].into_iter();
    table(header.chain(classes.iter().map(|class| class.chinese())), rows.iter().map(line))
}

fn seat_cell(Seats { count, fare, .. }: Seats) -> String {
    let fare = fare
        .map(|fare| format!(" {}", fare.to_string().trim_end_matches(".00")))
        .unwrap_or_default();
    match count {
        0 => "无".into(),
        Seats::PLENTY.. => format!("有{fare}"),
        count => format!("{count}{fare}"),
    }
}

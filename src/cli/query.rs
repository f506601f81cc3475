//! `seatwatch query`, and what it shares with `watch` and `stops`: the railway without a node.

use std::sync::Arc;

use anyhow::Context;
use comfy_table::Table;
use serde_json::json;
use strum::IntoEnumIterator;
use url::Url;

use super::{
    SettingsFile,
    fallbacks::{Flags, Looks, plan_line},
    output::{say, table},
};
use crate::{
    adapters::{
        clock,
        railway::{self, Pool, Railway},
    },
    config::Settings,
    domain::{
        calendar::{Clock, Day, Time},
        order::want::Want,
        plan::{Plan, PlanView},
        polling::budget::Rank,
        railway::{
            places::Berth,
            route::{Pair, Route},
            seats::{Class, Fen, Row, Seats, Snapshot, TrainStatus},
            stations::Stations,
            timetable::{Timetable, Train},
        },
    },
};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  seatwatch query 北京 上海 tomorrow\n  seatwatch query beijingxi xian 2027/2/1 --json\n  seatwatch query 北京南 南京南 tomorrow --longer 2 --via 天津"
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
    fallbacks: Flags,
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

/// One reply about a trip's cities, and what it was asked through.
pub struct Look {
    pub settings: Settings,
    pub railway: Railway,
    pub stations: Stations,
    pub trip: Pair,
    pub snapshot: Snapshot,
    pub observed_at: Time,
}

pub async fn look(source: &Source, from: &str, to: &str, date: Day) -> anyhow::Result<Look> {
    let settings = source.settings()?;
    let on_sale = settings.railway.rules().check_on_sale(date, clock::now());
    on_sale.map_err(anyhow::Error::msg).context("date")?;
    let (railway, stations) = connect(&settings).await?;
    let trip = stations.trip(from, to)?;
    let route = Route { pair: stations.cities(trip), date };
    let inquiry = railway.query(route, None, Rank::Ordinary, &stations).await;
    let observed_at = inquiry.observed_at();
    let snapshot = inquiry.outcome?.unwrap_or_default();
    Ok(Look { settings, railway, stations, trip, snapshot, observed_at })
}

pub async fn run(
    Options { from, to, date, json, fallbacks, source }: Options,
) -> anyhow::Result<()> {
    let look = look(&source, &from, &to, date).await?;
    let Look { stations, trip, snapshot, observed_at, .. } = &look;
    let order = json!({"from": from, "to": to, "same_city": true, "dates": [date]});
    let want = fallbacks.are_set().then(|| fallbacks.want(order, &[], stations)).transpose()?;
    if json {
        let trains: Vec<Train> = snapshot.rows.iter().map(Train::from).collect();
        let timetable = Timetable { date, observed_at: *observed_at, stale: false, trains };
        let plans = match want {
            Some(want) => {
                Some(plans(&look, date, want).await.iter().map(|one| one.view(1)).collect())
            }
            None => None,
        };
        say!("{}", serde_json::to_string_pretty(&Document { timetable, plans })?);
        return Ok(());
    }
    let [from, to] = [trip.from, trip.to].map(|code| stations.name(code));
    if snapshot.rows.is_empty() {
        say!("No train runs from {from} to {to} on {date}.");
    } else {
        say!("{from} → {to} on {date}");
        say!("{}", seat_table(&snapshot.rows, stations, &[]));
    }
    if let Some(want) = want {
        let plans = plans(&look, date, want).await;
        say!("{}", if plans.is_empty() { "No other way has seats." } else { "Other ways:" });
        for plan in plans {
            say!("  {}", plan_line(&plan, stations));
        }
    }
    Ok(())
}

#[derive(serde::Serialize)]
struct Document {
    #[serde(flatten)]
    timetable: Timetable<Vec<Train>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plans: Option<Vec<PlanView>>,
}

/// Looks at each fallback route once. A first leg's times can bring in the next day's route.
async fn plans(look: &Look, date: Day, mut want: Want) -> Vec<Plan> {
    let Look { settings, railway, stations, .. } = look;
    let mut looks = Looks::default();
    looks.keep(Route { pair: stations.cities(look.trip), date }, look.snapshot.clone());
    let mut asked = Vec::new();
    loop {
        let routes = looks.survey(&mut want, railway, stations).await;
        let is_on_sale =
            |one: &Route| settings.railway.rules().check_on_sale(one.date, clock::now()).is_ok();
        let Some(route) = routes.into_iter().find(|one| is_on_sale(one) && !asked.contains(one))
        else {
            return looks.plans(&want, stations, settings.railway.stop_sale);
        };
        asked.push(route);
        let [from, to] = [route.pair.from, route.pair.to].map(|code| stations.name(code));
        eprintln!("Looking at {from} → {to} on {}.", route.date);
        match railway.query(route, None, Rank::Ordinary, stations).await.outcome {
            Ok(snapshot) => looks.keep(route, snapshot.unwrap_or_default()),
            Err(why) => eprintln!("Its seats are left out: {why}."),
        }
    }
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
            .chain(classes.iter().map(|&class| {
                row.seats_of(class).map(|seats| seat_cell(row, seats)).unwrap_or_default()
            }))
            .collect()
    };
    let header = ["Train", "From", "To", "Depart", "Arrive", "Time", "Status"].into_iter();
    table(header.chain(classes.iter().map(|class| class.chinese())), rows.iter().map(line))
}

/// A sleeper has a line for each berth's fare.
fn seat_cell(row: &Row, Seats { class, count, fare }: Seats) -> String {
    let yuan = |fare: Fen| fare.to_string().trim_end_matches(".00").to_owned();
    let berth = |berth: &Berth| {
        Some(format!("\n{} {}", berth.chinese(), yuan(row.berth_fare(class, *berth)?)))
    };
    let berths: String = Berth::ALL.iter().filter_map(berth).collect();
    let fare =
        fare.filter(|_| berths.is_empty() && count > 0).map(|fare| format!(" {}", yuan(fare)));
    let count = match count {
        0 => "无".into(),
        Seats::PLENTY.. => "有".into(),
        count => count.to_string(),
    };
    format!("{count}{}{berths}", fare.unwrap_or_default())
}

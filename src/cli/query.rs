//! `seatwatch query`, and what it shares with `watch` and `stops`: the railway without a node.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::json;
use url::Url;

use super::{
    SettingsFile,
    fallbacks::{Flags, Looks, plan_line},
    output::{say, translated},
    seat_table::seat_table,
};
use crate::{
    adapters::{
        clock,
        railway::{self, Pool, Railway},
    },
    config::Settings,
    domain::{
        calendar::{Day, Time, Window},
        message::{Language, Message, msg},
        order::want::Want,
        plan::{Plan, PlanView},
        polling::budget::Rank,
        railway::{
            route::{Pair, Route},
            seats::{Class, Fen, Row, Seats, Snapshot, TrainNumber, TrainStatus, TrainType},
            stations::Stations,
            timetable::{Timetable, Train},
        },
        text::Invalid,
    },
};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  seatwatch query 北京 上海 tomorrow\n  seatwatch query 北京 上海 tomorrow --type G --class 二等座 --available --sort duration\n  seatwatch query beijingxi xian 2027/2/1 --json\n  seatwatch query 北京南 南京南 tomorrow --longer 2 --via 天津"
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
    filters: Filters,
    /// Default: as the railway lists them
    #[arg(long, value_enum)]
    sort: Option<Sort>,
    #[command(flatten)]
    fallbacks: Flags,
    #[command(flatten)]
    source: Source,
}

#[derive(clap::Args)]
struct Filters {
    /// Only these trains
    #[arg(long, value_delimiter = ',')]
    train: Vec<TrainNumber>,
    /// Only trains with these leading letters, or `other`
    #[arg(long = "type", value_name = "LETTER", value_delimiter = ',')]
    types: Vec<TrainType>,
    /// Only these classes, in English or Chinese
    #[arg(long, value_delimiter = ',')]
    class: Vec<Class>,
    /// Only trains that leave in this window, such as 22:00-06:00
    #[arg(long, value_name = "WINDOW")]
    depart: Option<Window>,
    /// Only trains that have seats now
    #[arg(long)]
    available: bool,
    /// Only the two stations named, not the others of their cities
    #[arg(long)]
    exact: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Sort {
    Depart,
    Arrive,
    Duration,
    /// The lowest of the classes that count
    Fare,
}

impl Filters {
    /// The classes of a row that count.
    fn seats(&self, row: &Row) -> impl Iterator<Item = Seats> {
        row.seats.clone().into_iter().filter(move |seats| {
            let has_some = row.status == TrainStatus::OnSale && seats.count > 0;
            (self.class.is_empty() || self.class.contains(&seats.class))
                && (has_some || !self.available)
        })
    }

    fn pass(&self, row: &Row, trip: Pair) -> bool {
        let is_about_seats = self.available || !self.class.is_empty();
        (self.train.is_empty() || self.train.contains(&row.train))
            && (self.types.is_empty() || self.types.contains(&row.train.kind()))
            && self.depart.is_none_or(|window| window.contains(row.depart))
            && (!self.exact || row.stations == trip)
            && (!is_about_seats || self.seats(row).next().is_some())
    }

    /// A suspended train has no times, and comes last like one with no fare.
    fn rank(&self, row: &Row, sort: Sort) -> u32 {
        let [depart, duration] = [row.depart.0, row.duration_min].map(u32::from);
        match sort {
            _ if row.status == TrainStatus::Suspended => u32::MAX,
            Sort::Depart => depart,
            Sort::Arrive => depart + duration,
            Sort::Duration => duration,
            Sort::Fare => {
                self.seats(row).filter_map(|seats| seats.fare).min().unwrap_or(Fen(u32::MAX)).0
            }
        }
    }
}

#[derive(clap::Args)]
pub struct Source {
    #[command(flatten)]
    file: SettingsFile,
    /// Ask this railway in place of railway.url
    #[arg(long, value_name = "URL")]
    railway: Option<Url>,
    /// en or zh; default: messages.language, or else the locale
    #[arg(long)]
    language: Option<Language>,
}

pub fn day(typed: &str) -> Result<Day, Message> {
    Day::typed(typed, clock::now().day())
}

impl Source {
    pub fn settings(&self) -> anyhow::Result<Settings> {
        let mut settings = self.file.load()?;
        settings.railway.url = self.railway.clone().unwrap_or(settings.railway.url);
        settings.messages.language = self.language.or(settings.messages.language);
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
    let language = settings.messages.language();
    ask(settings, from, to, date).await.map_err(|error| translated(error, language))
}

async fn ask(settings: Settings, from: &str, to: &str, date: Day) -> anyhow::Result<Look> {
    let on_sale = settings.railway.rules().check_on_sale(date, clock::now());
    on_sale.map_err(|why| Invalid::new("date", why))?;
    let (railway, stations) = connect(&settings).await?;
    let trip = stations.trip(from, to)?;
    let route = Route { pair: stations.cities(trip), date };
    let inquiry = railway.query(route, None, Rank::Ordinary, &stations).await;
    let observed_at = inquiry.observed_at();
    let snapshot = inquiry.outcome?.unwrap_or_default();
    Ok(Look { settings, railway, stations, trip, snapshot, observed_at })
}

pub async fn run(
    Options { from, to, date, json, filters, sort, fallbacks, source }: Options,
) -> anyhow::Result<()> {
    let look = look(&source, &from, &to, date).await?;
    let Look { stations, trip, snapshot, observed_at, .. } = &look;
    let language = look.settings.messages.language();
    let order = json!({
        "from": from, "to": to, "same_city": !filters.exact, "dates": [date],
        "trains": filters.train, "train_types": filters.types, "depart": filters.depart,
    });
    let want =
        fallbacks.are_set().then(|| fallbacks.want(order, &filters.class, stations, language));
    let want = want.transpose().map_err(|error| translated(error, language))?;
    let rows = snapshot.rows.iter().filter(|row| filters.pass(row, *trip)).cloned();
    let rows = rows.sorted_by_key(|row| sort.map(|sort| filters.rank(row, sort))).collect_vec();
    if json {
        let trains: Vec<Train> = rows.iter().map(Train::from).collect();
        let timetable =
            Timetable { date, observed_at: *observed_at, stale: false, trains, other_trains: None };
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
        say!("{}", msg::no_train_runs(from, to, date).text(language));
    } else if rows.is_empty() {
        say!("{}", msg::no_train_fits().text(language));
    } else {
        say!("{}", msg::route_title(from, to, date).text(language));
        say!("{}", seat_table(&rows, stations, &filters.class, language));
    }
    if let Some(want) = want {
        let plans = plans(&look, date, want).await;
        let title = if plans.is_empty() { msg::no_other_way() } else { msg::other_ways() };
        say!("{}", title.text(language));
        for plan in plans {
            say!("  {}", plan_line(&plan, stations).text(language));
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
    let (mut looks, language) = (Looks::default(), settings.messages.language());
    looks.keep(Route { pair: stations.cities(look.trip), date }, look.snapshot.clone());
    let mut asked = Vec::new();
    loop {
        let routes = looks.survey(&mut want, railway, stations, language).await;
        let is_on_sale =
            |one: &Route| settings.railway.rules().check_on_sale(one.date, clock::now()).is_ok();
        let Some(route) = routes.into_iter().find(|one| is_on_sale(one) && !asked.contains(one))
        else {
            return looks.plans(&want, stations, settings.railway.stop_sale);
        };
        asked.push(route);
        eprintln!("{}", msg::looking_at(title(route, stations)).text(language));
        match railway.query(route, None, Rank::Ordinary, stations).await.outcome {
            Ok(snapshot) => looks.keep(route, snapshot.unwrap_or_default()),
            Err(why) => eprintln!("{}", msg::seats_left_out(why.message()).text(language)),
        }
    }
}

pub fn title(Route { pair, date }: Route, stations: &Stations) -> Message {
    msg::route_title(stations.name(pair.from), stations.name(pair.to), date)
}

//! `seatwatch watch`: one traveller's watch, in a terminal.

use std::{collections::BTreeMap, io::IsTerminal, time::Duration};

use anyhow::ensure;
use itertools::Itertools;
use tokio::{
    sync::watch,
    time::{Instant, sleep},
};
use url::Url;

use super::{
    fallbacks::{Flags, Looks, plan_line},
    output::say,
    query::{Source, connect, day, seat_table},
};
use crate::{
    adapters::{alerts::Channel, clock, railway::Railway},
    config::{Alert, AlertKind, Settings},
    domain::{
        alerts::{
            incident::Incidents,
            messages::{Listener, Style},
        },
        book::explain::{Why, verdicts},
        calendar::{Day, Time, Window},
        order::want::{Backoff, Want},
        polling::{
            budget::Rank,
            query::Failure,
            schedule::{Idle, idle},
        },
        railway::{
            route::Route,
            seats::{Class, OfferKey, Snapshot, TrainNumber},
            stations::Stations,
        },
    },
};

/// A traveller is told when seats cannot be looked for during this long.
const BLIND_TOO_LONG: Duration = Duration::from_secs(60);
/// Its key among what the channels are told.
const BLIND: &str = "blind";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  seatwatch watch 北京 上海 2027-02-01 --train G1 --class 二等座
  seatwatch watch beijing xian tomorrow 后天 --seats 2 --alert ntfy=https://ntfy.sh/my-topic")]
pub struct Options {
    /// A station's name, pinyin or telecode; every station of its city counts
    from: String,
    to: String,
    /// Such as 2027-02-01, 2027/2/1 or tomorrow
    #[arg(required = true, value_parser = day, value_name = "DATE")]
    dates: Vec<Day>,
    /// Only these trains
    #[arg(long, value_delimiter = ',')]
    train: Vec<TrainNumber>,
    /// Only these classes, in English or Chinese; default: all but standing room
    #[arg(long, value_delimiter = ',')]
    class: Vec<Class>,
    /// How many seats are needed together
    #[arg(long, default_value_t = 1)]
    seats: u8,
    /// Only trains that leave in this window, such as 22:00-06:00
    #[arg(long, value_name = "WINDOW")]
    depart: Option<Window>,
    /// Only the two stations named, not the others of their cities
    #[arg(long)]
    exact: bool,
    /// The time between looks; default: polling.period, which is 5s
    #[arg(long)]
    period: Option<humantime::Duration>,
    /// Also alert this channel: dingtalk, feishu, wecom, bark, ntfy or webhook
    #[arg(long, value_name = "KIND=URL", value_parser = alert)]
    alert: Vec<(AlertKind, Url)>,
    #[command(flatten)]
    fallbacks: Flags,
    #[command(flatten)]
    source: Source,
}

fn alert(typed: &str) -> Result<(AlertKind, Url), String> {
    let read = |(kind, url): (&str, &str)| Some((kind.parse().ok()?, url.parse().ok()?));
    typed.split_once('=').and_then(read).ok_or("write it like ntfy=https://ntfy.sh/my-topic".into())
}

impl Options {
    fn settings(&self) -> anyhow::Result<Settings> {
        let mut settings = self.source.settings()?;
        settings.polling.period = self.period.map_or(settings.polling.period, Duration::from);
        settings.alerts.extend(self.alert.iter().cloned().map(|(kind, url)| Alert {
            kind,
            url,
            secret: None,
        }));
        settings.check()?;
        Ok(settings)
    }

    fn want(&self, stations: &Stations) -> anyhow::Result<Want> {
        stations.trip(&self.from, &self.to)?;
        let order = serde_json::json!({
            "from": self.from, "to": self.to, "same_city": !self.exact, "dates": self.dates,
            "trains": self.train, "seats": self.seats, "depart": self.depart,
        });
        self.fallbacks.want(order, &self.class, stations)
    }
}

struct Watch {
    settings: Settings,
    stations: Stations,
    want: Want,
    columns: Vec<Class>,
    /// A line for each offer at each route's last good look. It is announced once while it stays.
    found: BTreeMap<Route, Incidents>,
    looks: Looks,
    /// The same for longer rides and transfers.
    found_plans: Incidents,
    /// The routes whose last look failed.
    trouble: BTreeMap<Route, Trouble>,
}

struct Trouble {
    cause: String,
    since: Instant,
    /// Times in a row that the railway turned the route away.
    rejections: u32,
    next_try: Instant,
}

pub async fn run(options: Options) -> anyhow::Result<()> {
    let settings = options.settings()?;
    let (railway, stations) = connect(&settings).await?;
    let (want, rules) = (options.want(&stations)?, settings.railway.rules());
    let news = watch::Sender::new(Incidents::new());
    for channel in Channel::all(&settings.alerts)? {
        actix::spawn(keep_told(channel, news.subscribe()));
    }
    let mut watch = Watch {
        settings,
        stations,
        want,
        columns: options.class.clone(),
        found: BTreeMap::new(),
        looks: Looks::default(),
        found_plans: Incidents::new(),
        trouble: BTreeMap::new(),
    };
    let (routes, mut shown) = (watch.want.itinerary.routes().collect_vec(), String::new());
    loop {
        let next = Instant::now() + watch.settings.polling.period;
        ensure!(
            routes.iter().any(|route| route.date >= clock::now().day()),
            "the last date has passed"
        );
        let mut screen = Vec::new();
        for &route in &routes {
            let idle = idle(route, &rules, clock::now());
            if idle.is_some() {
                watch.found.remove(&route);
                watch.trouble.remove(&route);
                watch.looks.forget(route);
            }
            let body = match idle {
                Some(Idle::Past) => "This date has passed.".into(),
                Some(Idle::BeforePresale(at)) => {
                    format!("Waiting for presale, which opens on {}.", at.day())
                }
                Some(Idle::Closed(at)) => {
                    format!("Waiting for closed hours to end at {} Beijing time.", at.clock())
                }
                None => match watch.ask(&railway, route).await {
                    Ok(snapshot) => watch.look(route, &snapshot, clock::now()),
                    Err(why) => why,
                },
            };
            news.send_replace(watch.news(&railway));
            let [from, to] = [route.pair.from, route.pair.to].map(|code| watch.stations.name(code));
            screen.push(format!("{from} → {to} on {}\n{body}", route.date));
        }
        if options.fallbacks.are_set() {
            screen.push(watch.look_at_fallbacks(&railway).await);
            news.send_replace(watch.news(&railway));
        }
        let screen = screen.join("\n\n");
        if std::io::stdout().is_terminal() {
            let (now, seconds) = (clock::now().clock(), clock::now().0 / 1000 % 60);
            say!(
                "\x1b[H\x1b[J{screen}\n\nChecked at {now}:{seconds:02} Beijing time. Ctrl-C stops."
            );
        } else if screen != shown {
            say!("{screen}\n");
        }
        shown = screen;
        tokio::time::sleep_until(next).await;
    }
}

impl Watch {
    /// An error is what to show instead.
    async fn ask(&mut self, railway: &Railway, route: Route) -> Result<Snapshot, String> {
        let (now, paused_until) = (Instant::now(), railway.paused_until());
        let waiting = self.trouble.get(&route).filter(|trouble| now < trouble.next_try);
        if let Some(Trouble { cause, .. }) = waiting {
            return Err(format!("Trying again soon: {cause}."));
        }
        if paused_until > clock::now() + self.settings.polling.period {
            let until = paused_until.clock();
            return Err(format!("The railway has refused. Waiting until {until} Beijing time."));
        }
        match railway.query(route, None, Rank::Ordinary, &self.stations).await.outcome {
            Ok(snapshot) => {
                self.trouble.remove(&route);
                let snapshot = snapshot.unwrap_or_default();
                self.looks.keep(route, snapshot.clone());
                Ok(snapshot)
            }
            Err(failure) => {
                let new =
                    || Trouble { cause: String::new(), since: now, rejections: 0, next_try: now };
                let trouble = self.trouble.entry(route).or_insert_with(new);
                trouble.cause = failure.to_string();
                if let Failure::Rejected(_) = failure {
                    trouble.next_try =
                        now + Backoff::length(self.settings.polling.period, trouble.rejections);
                    trouble.rejections += 1;
                }
                Err(format!("Trying again soon: {failure}."))
            }
        }
    }

    /// Records the longer rides and transfers that were found, and returns what to show.
    async fn look_at_fallbacks(&mut self, railway: &Railway) -> String {
        let rules = self.settings.railway.rules();
        let routes = self.looks.survey(&mut self.want, railway, &self.stations).await;
        let direct = self.want.itinerary.routes().collect_vec();
        self.trouble.retain(|route, _| routes.contains(route) || direct.contains(route));
        let mut lines = vec![format!("Other ways, on {} more routes", routes.len())];
        for route in routes {
            if idle(route, &rules, clock::now()).is_some() {
                self.looks.forget(route);
                self.trouble.remove(&route);
            } else if let Err(why) = self.ask(railway, route).await {
                let [from, to] =
                    [route.pair.from, route.pair.to].map(|code| self.stations.name(code));
                lines.push(format!("{from} → {to} on {}: {why}", route.date));
            }
        }
        let before = std::mem::take(&mut self.found_plans);
        for plan in self.looks.plans(&self.want, &self.stations, rules.stop_sale) {
            let line = format!("SEATS FOUND: {}", plan_line(&plan, &self.stations));
            ring_if_new(&before, &plan.to_string());
            self.found_plans.insert(plan.to_string(), line.clone());
            lines.push(line);
        }
        lines.join("\n")
    }

    /// What the alert channels should know now.
    fn news(&self, railway: &Railway) -> Incidents {
        let mut news: Incidents = self.found.values().flat_map(Incidents::clone).collect();
        news.extend(self.found_plans.clone());
        let pause = railway.paused_until().since(clock::now());
        let is_long = |trouble: &&Trouble| trouble.since.elapsed() + pause >= BLIND_TOO_LONG;
        if let Some(Trouble { cause, .. }) = self.trouble.values().find(is_long) {
            news.insert(BLIND.into(), format!("Seats are NOT being watched: {cause}"));
        }
        news
    }

    /// Records the seats that were found, and returns what to show.
    fn look(&mut self, route: Route, snapshot: &Snapshot, now: Time) -> String {
        let verdicts = verdicts(
            &self.want,
            route,
            snapshot,
            &self.stations,
            self.settings.railway.stop_sale,
            now,
        );
        let matching = verdicts
            .iter()
            .filter(|one| one.reason == Why::Matches)
            .filter_map(|one| one.offer.as_ref());
        let before = self.found.remove(&route).unwrap_or_default();
        let mut lines = Vec::new();
        for offer in matching {
            let OfferKey { date, train, from, to, class } = offer.key;
            let [from, to] = [from, to].map(|code| self.stations.name(code));
            let line = format!(
                "{date} {train} {from} → {to} {} {} × {}",
                offer.depart,
                class.chinese(),
                offer.count
            );
            let (key, line) = (offer.key.to_string(), format!("SEATS FOUND: {line}"));
            ring_if_new(&before, &key);
            self.found.entry(route).or_default().insert(key, line.clone());
            lines.push(line);
        }
        lines.extend(verdicts.iter().filter_map(|one| match one.reason {
            Why::NoSuchTrain | Why::OtherStations if !self.want.trains.is_empty() => {
                Some(format!("{} does not run between these stations on this date.", one.train))
            }
            Why::ClassNotOffered if !self.want.trains.is_empty() => {
                Some(format!("{} has no such class.", one.train))
            }
            _ => None,
        }));
        let Want { terms, trains, .. } = &self.want;
        let mut rows = snapshot.rows.clone();
        rows.retain(|row| {
            (trains.is_empty() || trains.contains(&row.train))
                && terms.serves(row.stations, row.sold_as, &self.stations)
                && terms.depart.is_none_or(|window| window.contains(row.depart))
        });
        let table = if rows.is_empty() {
            "No train fits.".into()
        } else {
            seat_table(&rows, &self.stations, &self.columns).to_string()
        };
        [table].into_iter().chain(lines).join("\n")
    }
}

fn ring_if_new(found_before: &Incidents, key: &str) {
    if !found_before.contains_key(key) && std::io::stdout().is_terminal() {
        eprint!("\x07");
    }
}

/// Tells a channel of whatever is true and new to it, for as long as that stays true.
async fn keep_told(channel: Channel, mut news: watch::Receiver<Incidents>) {
    let mut listener = Listener::default();
    loop {
        let now = news.borrow_and_update().clone();
        let title = if now.contains_key(BLIND) { "seatwatch" } else { "seatwatch: seats found" };
        match channel.tell(&mut listener, &now, Style::News, title).await {
            Some(wait) => sleep(wait).await,
            None if news.changed().await.is_ok() => {}
            None => return,
        }
    }
}

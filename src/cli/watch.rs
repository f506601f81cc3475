//! `seatwatch watch`: one traveller's watch, in a terminal.

use std::{collections::BTreeMap, io::IsTerminal, time::Duration};

use anyhow::ensure;
use futures_util::future::join_all;
use itertools::Itertools;
use tokio::{
    sync::watch,
    time::{Instant, sleep},
};
use url::Url;

use super::{
    fallbacks::{Flags, Looks, plan_line},
    output::{say, translated},
    query::{Source, connect, day, title},
    seat_table::seat_table,
};
use crate::{
    adapters::{alerts::Channel, clock, railway::Railway, sheets},
    config::{Alert, AlertKind, Settings},
    domain::{
        alerts::{
            incident::Texts,
            messages::{Listener, Sent, Style},
        },
        book::explain::{Why, verdicts},
        calendar::{Day, Time, Window},
        message::{Arg, Language, Message, msg},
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
        text::Invalid,
    },
};

/// A traveller is told when seats cannot be looked for during this long.
const BLIND_TOO_LONG: Duration = Duration::from_secs(60);
/// How long `--once` waits for its channels.
const ALERTS_SENT_WITHIN: Duration = Duration::from_secs(30);
/// Its key among what the channels are told.
const BLIND: &str = "blind";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  seatwatch watch 北京 上海 2027-02-01 --train G1 --class 二等座
  seatwatch watch beijing xian tomorrow 后天 --seats 2 --alert ntfy=https://ntfy.sh/my-topic")]
pub struct Options {
    /// A station's name, pinyin or telecode; every station of its city counts
    #[arg(required_unless_present = "test_alert", default_value = "", hide_default_value = true)]
    from: String,
    #[arg(required_unless_present = "test_alert", default_value = "", hide_default_value = true)]
    to: String,
    /// Such as 2027-02-01, 2027/2/1 or tomorrow
    #[arg(required_unless_present = "test_alert", value_parser = day, value_name = "DATE")]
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
    /// The most to pay for each passenger
    #[arg(long, value_name = "YUAN", value_parser = sheets::fen)]
    max_fare: Option<u32>,
    /// The latest arrival, such as "2027-02-01 18:00" in Beijing; with one date, 18:00 will do
    #[arg(long, value_name = "TIME")]
    arrive_by: Option<String>,
    /// Look once, alert, and stop; it fails if there are no seats
    #[arg(long)]
    once: bool,
    /// Send a test to each alert channel, and stop
    #[arg(long, conflicts_with = "once")]
    test_alert: bool,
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

    /// As RFC 3339.
    fn arrive_by(&self) -> Result<Option<String>, Invalid> {
        let read = |typed: &String| {
            let today = clock::now().day();
            let on_the_date = || match self.dates[..] {
                [date] => sheets::time(&format!("{date} {typed}"), today),
                _ => None,
            };
            let unreadable = || Invalid::new("arrive_by", msg::not_a_sheet_time(Arg::typed(typed)));
            sheets::time(typed, today).or_else(on_the_date).ok_or_else(unreadable)
        };
        self.arrive_by.as_ref().map(read).transpose()
    }

    fn want(&self, stations: &Stations, language: Language) -> anyhow::Result<Want> {
        stations.trip(&self.from, &self.to)?;
        let order = serde_json::json!({
            "from": self.from, "to": self.to, "same_city": !self.exact, "dates": self.dates,
            "trains": self.train, "seats": self.seats, "depart": self.depart,
            "max_fare_fen": self.max_fare, "arrive_by": self.arrive_by()?,
        });
        self.fallbacks.want(order, &self.class, stations, language)
    }
}

struct Watch {
    settings: Settings,
    language: Language,
    stations: Stations,
    want: Want,
    columns: Vec<Class>,
    /// A line for each offer at each route's last good look. It is announced once while it stays.
    found: BTreeMap<Route, Texts>,
    looks: Looks,
    /// The same for longer rides and transfers.
    found_plans: Texts,
    /// The routes whose last look failed.
    trouble: BTreeMap<Route, Trouble>,
}

struct Trouble {
    cause: Message,
    since: Instant,
    /// Times in a row that the railway turned the route away.
    rejections: u32,
    next_try: Instant,
}

pub async fn run(options: Options) -> anyhow::Result<()> {
    let settings = options.settings()?;
    let language = settings.messages.language();
    let channels = Channel::all(&settings.alerts)?;
    let outcome = if options.test_alert {
        test_channels(&channels, language).await
    } else {
        keep_watching(&options, settings, channels).await
    };
    outcome.map_err(|error| translated(error, language))
}

async fn test_channels(channels: &[Channel], language: Language) -> anyhow::Result<()> {
    ensure!(!channels.is_empty(), msg::no_channels());
    let mut has_failed = false;
    for channel in channels {
        let sent = channel.deliver("seatwatch", &msg::test_alert().text(language)).await;
        has_failed |= sent != Sent::Delivered;
        let outcome = if sent == Sent::Delivered { msg::test_delivered } else { msg::test_failed };
        say!("{}", outcome(channel.name()).text(language));
    }
    ensure!(!has_failed, msg::channels_failed());
    Ok(())
}

async fn keep_watching(
    options: &Options,
    settings: Settings,
    channels: Vec<Channel>,
) -> anyhow::Result<()> {
    let language = settings.messages.language();
    let (railway, stations) = connect(&settings).await?;
    let want = options.want(&stations, language)?;
    let news = watch::Sender::new(Texts::new());
    let tell = |channel| actix::spawn(keep_told(channel, news.subscribe(), language));
    let tellers = channels.into_iter().map(tell).collect_vec();
    let mut watch = Watch {
        settings,
        language,
        stations,
        want,
        columns: options.class.clone(),
        found: BTreeMap::new(),
        looks: Looks::default(),
        found_plans: Texts::new(),
        trouble: BTreeMap::new(),
    };
    let (routes, mut shown) = (watch.want.itinerary.routes().collect_vec(), String::new());
    loop {
        let next = Instant::now() + watch.settings.polling.period;
        ensure!(
            routes.iter().any(|route| route.date >= clock::now().day()),
            msg::all_dates_passed()
        );
        let mut screen = Vec::new();
        for &route in &routes {
            screen.push(watch.look_at_route(&railway, route).await);
            news.send_replace(watch.news(&railway));
        }
        if options.fallbacks.are_set() {
            screen.push(watch.look_at_fallbacks(&railway).await);
            news.send_replace(watch.news(&railway));
        }
        let screen = screen.join("\n\n");
        if options.once {
            say!("{screen}");
            drop(news);
            let told = tokio::time::timeout(ALERTS_SENT_WITHIN, join_all(tellers)).await;
            let is_whole =
                |outcome: &Result<Listener, _>| matches!(outcome, Ok(one) if !one.has_missed_any);
            ensure!(told.is_ok_and(|all| all.iter().all(is_whole)), msg::alerts_not_sent());
            return Ok(watch.verdict()?);
        }
        if std::io::stdout().is_terminal() {
            let now = format!("{}:{:02}", clock::now().clock(), clock::now().0 / 1000 % 60);
            say!("\x1b[H\x1b[J{screen}\n\n{}", msg::checked_at(now).text(language));
        } else if screen != shown {
            say!("{screen}\n");
        }
        shown = screen;
        tokio::time::sleep_until(next).await;
    }
}

impl Watch {
    /// Returns what to show.
    async fn look_at_route(&mut self, railway: &Railway, route: Route) -> String {
        let idle = idle(route, &self.settings.railway.rules(), clock::now());
        if idle.is_some() {
            self.found.remove(&route);
            self.trouble.remove(&route);
            self.looks.forget(route);
        }
        let asked = match idle {
            Some(Idle::Past) => Err(msg::date_has_passed()),
            Some(Idle::BeforePresale(at)) => Err(msg::waiting_for_presale(at.day())),
            Some(Idle::Closed(at)) => Err(msg::waiting_for_opening(at.clock())),
            None => self.ask(railway, route).await,
        };
        let body = match asked {
            Ok(snapshot) => self.look(route, &snapshot, clock::now()),
            Err(why) => why.text(self.language),
        };
        format!("{}\n{body}", title(route, &self.stations).text(self.language))
    }

    /// An error unless the last looks found seats.
    fn verdict(&self) -> Result<(), Message> {
        match self.found.is_empty() && self.found_plans.is_empty() {
            false => Ok(()),
            true if self.trouble.is_empty() => Err(msg::no_seats_now()),
            true => Err(msg::not_looked_at()),
        }
    }

    /// An error is what to show instead.
    async fn ask(&mut self, railway: &Railway, route: Route) -> Result<Snapshot, Message> {
        let (now, paused_until) = (Instant::now(), railway.paused_until());
        let waiting = self.trouble.get(&route).filter(|trouble| now < trouble.next_try);
        if let Some(Trouble { cause, .. }) = waiting {
            return Err(msg::trying_again(cause.clone()));
        }
        if paused_until > clock::now() + self.settings.polling.period {
            return Err(msg::waiting_after_refusal(paused_until.clock()));
        }
        match railway.query(route, None, Rank::Ordinary, &self.stations).await.outcome {
            Ok(snapshot) => {
                self.trouble.remove(&route);
                let snapshot = snapshot.unwrap_or_default();
                self.looks.keep(route, snapshot.clone());
                Ok(snapshot)
            }
            Err(failure) => {
                let new = || Trouble {
                    cause: failure.message(),
                    since: now,
                    rejections: 0,
                    next_try: now,
                };
                let trouble = self.trouble.entry(route).or_insert_with(new);
                trouble.cause = failure.message();
                if let Failure::Rejected(_) = failure {
                    trouble.next_try =
                        now + Backoff::length(self.settings.polling.period, trouble.rejections);
                    trouble.rejections += 1;
                }
                Err(msg::trying_again(failure.message()))
            }
        }
    }

    /// Records the longer rides and transfers that were found, and returns what to show.
    async fn look_at_fallbacks(&mut self, railway: &Railway) -> String {
        let rules = self.settings.railway.rules();
        let routes =
            self.looks.survey(&mut self.want, railway, &self.stations, self.language).await;
        let direct = self.want.itinerary.routes().collect_vec();
        self.trouble.retain(|route, _| routes.contains(route) || direct.contains(route));
        let mut lines = vec![msg::other_ways_on(routes.len()).text(self.language)];
        for route in routes {
            if idle(route, &rules, clock::now()).is_some() {
                self.looks.forget(route);
                self.trouble.remove(&route);
            } else if let Err(why) = self.ask(railway, route).await {
                lines.push(msg::because(title(route, &self.stations), why).text(self.language));
            }
        }
        let before = std::mem::take(&mut self.found_plans);
        for plan in self.looks.plans(&self.want, &self.stations, rules.stop_sale) {
            let line = msg::seats_found(plan_line(&plan, &self.stations)).text(self.language);
            ring_if_new(&before, &plan.to_string());
            self.found_plans.insert(plan.to_string(), line.clone());
            lines.push(line);
        }
        lines.join("\n")
    }

    /// What the alert channels should know now.
    fn news(&self, railway: &Railway) -> Texts {
        let mut news: Texts = self.found.values().flat_map(Texts::clone).collect();
        news.extend(self.found_plans.clone());
        let pause = railway.paused_until().since(clock::now());
        let is_long = |trouble: &&Trouble| trouble.since.elapsed() + pause >= BLIND_TOO_LONG;
        if let Some(Trouble { cause, .. }) = self.trouble.values().find(is_long) {
            news.insert(BLIND.into(), msg::not_being_watched(cause.clone()).text(self.language));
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
            let (key, line) = (offer.key.to_string(), msg::seats_found(line).text(self.language));
            ring_if_new(&before, &key);
            self.found.entry(route).or_default().insert(key, line.clone());
            lines.push(line);
        }
        let of_named_trains = verdicts.iter().filter(|_| !self.want.trains.is_empty());
        let remarks = of_named_trains.filter_map(|one| match one.reason {
            Why::NoSuchTrain | Why::OtherStations => Some(msg::train_does_not_run(one.train)),
            Why::ClassNotOffered => Some(msg::train_lacks_class(one.train)),
            Why::Suspended => Some(msg::train_is_suspended(one.train)),
            _ => None,
        });
        lines.extend(remarks.map(|remark| remark.text(self.language)));
        let Want { terms, trains, .. } = &self.want;
        let mut rows = snapshot.rows.clone();
        rows.retain(|row| {
            (trains.is_empty() || trains.contains(&row.train))
                && terms.serves(row.stations, row.sold_as, &self.stations)
                && terms.depart.is_none_or(|window| window.contains(row.depart))
                && terms.arrive_by.is_none_or(|latest| row.arrives(route.date) <= latest)
        });
        let table = if rows.is_empty() {
            msg::no_train_fits().text(self.language)
        } else {
            seat_table(&rows, &self.stations, &self.columns, self.language).to_string()
        };
        [table].into_iter().chain(lines).join("\n")
    }
}

fn ring_if_new(found_before: &Texts, key: &str) {
    if !found_before.contains_key(key) && std::io::stdout().is_terminal() {
        eprint!("\x07");
    }
}

/// Tells a channel of whatever is true and new to it, for as long as that stays true.
async fn keep_told(
    channel: Channel,
    mut news: watch::Receiver<Texts>,
    language: Language,
) -> Listener {
    let mut listener = Listener::default();
    let good_news = msg::seats_found_title().text(language);
    loop {
        let now = news.borrow_and_update().clone();
        let title = if now.contains_key(BLIND) { "seatwatch" } else { &good_news };
        match channel.tell(&mut listener, &now, Style::News, title).await {
            Some(wait) => sleep(wait).await,
            None if news.changed().await.is_ok() => {}
            None => return listener,
        }
    }
}

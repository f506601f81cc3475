//! `seatwatch stops`: a train's whole run.

use anyhow::Context;
use serde_json::json;

use super::{
    output::{say, table, words},
    query::{Source, day, look},
};
use crate::domain::{
    calendar::{Clock, Day},
    message::{Arg, msg},
    railway::{
        seats::TrainNumber,
        stops::{DAY_MINUTES, Stop, StopsQuery},
    },
};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  seatwatch stops G101 北京南 南京南 tomorrow")]
pub struct Options {
    /// Its number at FROM
    train: TrainNumber,
    /// Any two stations that it runs between; the railway finds a train only by its route
    from: String,
    to: String,
    /// The day on which it leaves FROM
    #[arg(value_parser = day)]
    date: Day,
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: Source,
}

pub async fn run(Options { train, from, to, date, json, source }: Options) -> anyhow::Result<()> {
    let look = look(&source, &from, &to, date).await?;
    let rows = look.snapshot.rows.iter().filter(|row| row.train == train);
    let row = rows
        .min_by_key(|row| row.stations != look.trip)
        .with_context(|| format!("{train} does not run from {from} to {to} on {date}"))?;
    let query =
        StopsQuery::of(row).with_context(|| format!("the railway gives no run for {train}"))?;
    let stops = look.railway.stops(&query, &look.stations).await?.0;
    anyhow::ensure!(!stops.is_empty(), "the railway lists no stops for {train}");

    let day = |minutes: i32| query.origin_day.plus(minutes / DAY_MINUTES);
    let clock = |minutes: i32| Clock((minutes % DAY_MINUTES) as u16);
    let times = |place: usize, stop: &Stop| {
        [
            (place > 0).then_some(stop.arrive_min),
            (place + 1 < stops.len()).then_some(stop.depart_min),
        ]
    };
    if json {
        let stop = |(place, stop): (usize, &Stop)| {
            let [arrives_at, departs_at] =
                times(place, stop).map(|time| time.map(|at| day(at).at(clock(at).0)));
            json!({
                "number": stop.number, "name": stop.name, "code": stop.code,
                "arrives_at": arrives_at, "departs_at": departs_at,
            })
        };
        let stops: Vec<_> = stops.iter().enumerate().map(stop).collect();
        say!("{:#}", json!({"train": train, "origin_date": query.origin_day, "stops": stops}));
        return Ok(());
    }
    let language = look.settings.messages.language();
    let line = |(place, stop): (usize, &Stop)| {
        let [arrive, depart] = times(place, stop)
            .map(|time| time.map(|at| format!("{} {}", day(at), clock(at))).unwrap_or_default());
        let mark = match row.run {
            Some(run) if run.from_stop.get() == stop.number => "board",
            Some(run) if run.to_stop.get() == stop.number => "get off",
            _ => "",
        };
        let name = stop.name.replace(char::is_control, " ");
        vec![stop.number.to_string(), name, arrive, depart, Arg::word(mark).text(language)]
    };
    say!("{}", msg::run_title(train, query.origin_day).text(language));
    say!(
        "{}",
        table(
            words(["Stop", "Station", "Arrive", "Depart", ""], language),
            stops.iter().enumerate().map(line)
        )
    );
    Ok(())
}

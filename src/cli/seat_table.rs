//! The table of trains and seats that `query` and `watch` print.

use comfy_table::Table;
use strum::IntoEnumIterator;

use super::output::{table, words};
use crate::{
    adapters::clock,
    domain::{
        calendar::Clock,
        message::{Arg, Language, msg},
        railway::{
            places::Berth,
            seats::{Class, Fen, Row, Seats, TrainStatus},
            stations::Stations,
        },
    },
};

/// A column for each of `classes`, or else for each class on offer.
pub fn seat_table(
    rows: &[Row],
    stations: &Stations,
    classes: &[Class],
    language: Language,
) -> Table {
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
        let status = match row.opens_after(clock::now()) {
            Some(at) => msg::opens_at(format!("{} {}", at.day(), at.clock())).text(language),
            None => Arg::word(status).text(language),
        };
        let ends = [row.stations.from, row.stations.to].map(|code| stations.name(code));
        let fixed =
            [row.train.to_string()].into_iter().chain(ends).chain([depart, arrive, time, status]);
        fixed
            .chain(classes.iter().map(|&class| {
                row.seats_of(class).map(|seats| seat_cell(row, seats)).unwrap_or_default()
            }))
            .collect()
    };
    let header =
        words(["Train", "From", "To", "Depart", "Arrive", "Time", "Status"], language).into_iter();
    table(header.chain(classes.iter().map(|class| class.chinese().into())), rows.iter().map(line))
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

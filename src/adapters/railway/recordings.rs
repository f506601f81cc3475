//! Real replies and station tables, from the folder that `SEATWATCH_RECORDINGS` names. They
//! belong to those who recorded them, so they are not in this repository.

use std::{fs, path::PathBuf};

use itertools::Itertools;
use serde_json::json;

use super::{
    read_stations,
    reply::{Reply, parse},
};
use crate::{
    adapters::wire,
    domain::{
        calendar::Clock,
        railway::{
            places::Berth,
            seats::{Class, Row, Snapshot, TrainStatus},
            stops::Stop,
        },
        samples::{pair, stations, value},
    },
};

fn folder(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("SEATWATCH_RECORDINGS").unwrap()).join(name)
}

/// Some recordings hold only the rows, or only `data`.
fn body(file: &str) -> String {
    let text = fs::read_to_string(folder("replies").join(file)).unwrap();
    match file.split_once('.').unwrap().1 {
        "rows.txt" => {
            json!({"status": true, "data": {"result": text.lines().collect_vec()}}).to_string()
        }
        "data.json" => format!(r#"{{"status":true,"data":{text}}}"#),
        _ => text,
    }
}

fn snapshot(body: &str) -> Snapshot {
    let Ok(Reply::Trains(snapshot)) = parse(body.as_bytes(), None, &stations()) else {
        panic!("no trains")
    };
    snapshot
}

fn describe(row: &Row) -> String {
    let fare = |fare: Option<_>| fare.map(|fare| format!(" {fare}")).unwrap_or_default();
    let seats =
        row.seats.iter().map(|s| format!("{} {}{}", s.class, s.count, fare(s.fare))).join(", ");
    let Row { train, stations, depart, arrive, .. } = row;
    format!("{train} {}-{} {depart}-{arrive} {seats}", stations.from, stations.to)
}

/// File; rows; of those, on sale and suspended; the sum of all counts; how the first row begins.
#[rustfmt::skip]
const REPLIES: [(&str, [usize; 4], &str); 9] = [
    ("2017-09-daytime.data.json", [27, 26, 0, 1046],
     "G1321 AOH-YEG 06:25-11:04 business 7, first 9, second 21"),
    ("2017-09-maintenance-hours.data.json", [28, 0, 1, 962],
     "G1321 AOH-YEG 06:25-11:04 business 3, first 10, second 6"),
    ("2018-01-unicode-escapes.json", [1, 1, 0, 42],
     "1303 BXP-CXK 22:35-06:11 soft_sleeper 0, hard_sleeper 0, hard_seat 21, standing 21"),
    ("2019-05-beijing-lanzhou.rows.txt", [8, 8, 0, 399],
     "G427 BXP-LAJ 06:21-13:44 business 5, first 0, second 21"),
    ("2025-01-same-train-twice.rows.txt", [3, 2, 0, 60],
     "G77 BJP-IZQ 07:34-15:35 business 1 ¥3259.00, first 21 ¥1658.00, second 21 ¥1036.00"),
    ("2026-10-beijing-baoding.rows.txt", [4, 4, 0, 134],
     "K599 FTP-BDP 05:19-06:49 soft_sleeper 0 ¥102.50, hard_sleeper 7 ¥67.50, \
      hard_seat 21 ¥21.50, standing 21 ¥21.50"),
    ("2026-10-empty-result.json", [0, 0, 0, 0], ""),
    ("2026-10-not-on-sale.rows.txt", [5, 1, 1, 78],
     "1461 BJP-SHH 11:59-06:45 soft_sleeper 15 ¥455.50, hard_sleeper 21 ¥283.50, \
      hard_seat 21 ¥156.50, standing 21 ¥156.50"),
    ("2026-10-suspended-redacted.json", [4, 3, 1, 143], "G547 VNP-AOH"),
];

#[test]
#[ignore = "needs SEATWATCH_RECORDINGS"]
fn every_reply_parses_to_the_stated_values() {
    let files = fs::read_dir(folder("replies")).unwrap().map(|file| file.unwrap().file_name());
    assert_eq!(files.sorted().collect_vec(), REPLIES.map(|(file, ..)| file));
    for (file, counts, first) in REPLIES {
        let rows = snapshot(&body(file)).rows;
        let with = |status| rows.iter().filter(|row| row.status == status).count();
        let seats = rows.iter().flat_map(|row| &row.seats).map(|s| usize::from(s.count)).sum();
        let found = [rows.len(), with(TrainStatus::OnSale), with(TrainStatus::Suspended), seats];
        assert_eq!(found, counts, "{file}");
        let shown = rows.first().map(describe).unwrap_or_default();
        assert!(shown.starts_with(first), "{file}: {shown}");
    }
    let row = &snapshot(&body("2025-01-same-train-twice.rows.txt")).rows[0];
    assert_eq!(row.sale_start, Some(value("2024-12-27T10:00:00+08:00")));
}

#[test]
#[ignore = "needs SEATWATCH_RECORDINGS"]
fn both_station_tables_parse() {
    let [old, new] = ["2018", "2026"].map(|year| {
        read_stations(&folder("stations").join(format!("station_name.{year}.js"))).unwrap()
    });
    assert_eq!([old.all().len(), new.all().len()], [2637, 3364]);
    assert_eq!(old.resolve("北京南"), Ok(value("VNP")));
    assert_eq!(new.cities(new.trip("北京丰台", "保定东").unwrap()), pair("BJP", "BDP"));
    assert_eq!(new.resolve("hongkong"), Ok(value("XJA")));
    assert_eq!(old.behind_twin(value("JUQ"), None), old.find("三亚"));
}

#[test]
#[ignore = "needs SEATWATCH_RECORDINGS"]
fn real_rows_have_their_emu_sleepers() {
    for (file, seats) in [
        ("2018-07-emu-and-soft-sleeper", "soft_sleeper 0, emu_sleeper 21"),
        ("2023-01-emu-sleeper-in-33", "emu_sleeper 0 ¥1000.00"),
    ] {
        let line = fs::read_to_string(folder("rows").join(format!("{file}.rows.txt"))).unwrap();
        let shown = describe(&super::row::parse(line.trim()).unwrap());
        assert!(shown.contains(seats), "{file}: {shown}");
    }
}

#[test]
#[ignore = "needs SEATWATCH_RECORDINGS"]
fn a_cached_snapshot_of_40_modern_rows_is_at_most_15_percent_of_the_reply() {
    let rows = fs::read_to_string(folder("replies/2026-10-beijing-baoding.rows.txt")).unwrap();
    let forty = rows.lines().cycle().take(40).collect_vec();
    let raw = json!({"status": true, "data": {"result": forty}}).to_string();
    let cached = wire::encode(&snapshot(&raw)).len();
    println!("{cached} of {} bytes", raw.len());
    assert!(cached * 100 <= raw.len() * 15);
}

fn real_rows(file: &str) -> Vec<Row> {
    let rows = fs::read_to_string(folder("rows").join(format!("{file}.rows.txt"))).unwrap();
    rows.lines().map(|line| super::row::parse(line).unwrap()).collect()
}

#[test]
#[ignore = "needs SEATWATCH_RECORDINGS"]
fn real_rows_have_each_berths_fare_and_their_place_in_the_run() {
    let rows = real_rows("2025-08-berth-fares");
    for row in &rows {
        let fares =
            |class| Berth::ALL.map(|berth| row.berth_fare(class, berth).map_or(0, |fare| fare.0));
        assert_eq!(fares(Class::HardSleeper), [13_600, 13_200, 12_900]);
        assert_eq!(fares(Class::SoftSleeper), [20_400, 0, 19_700]);
    }
    let runs =
        rows.iter().chain(&real_rows("2018-02-D2244")).map(|row| row.run.unwrap()).collect_vec();
    let runs =
        runs.iter().map(|run| format!("{} {}-{}", run.origin_day, run.from_stop, run.to_stop));
    assert_eq!(runs.collect_vec(), ["2025-08-02 7-9", "2025-08-02 7-9", "2018-02-08 1-7"]);
}

#[test]
#[ignore = "needs SEATWATCH_RECORDINGS"]
fn real_rows_say_whether_they_are_open_to_the_waitlist() {
    let rows = snapshot(&body("2025-01-same-train-twice.rows.txt")).rows;
    let open = rows.iter().map(|row| row.seats.iter().any(|one| row.waitlists.contains(one.class)));
    assert_eq!(open.collect_vec(), [false, true, true]);
}

/// File; stops; the first and the last, as number, telecode, and days and time from the origin's day.
#[rustfmt::skip]
const STOP_LISTS: [(&str, usize, &str, &str); 6] = [
    ("2016-04-D321-overnight.data.json", 4, "1 VNP +0 21:23", "4 SHH +1 09:12"),
    ("2018-02-D2244.json", 27, "1 ICW +0 06:43", "27 FZS +0 22:45"),
    ("2019-05-D1881.data.json", 15, "1 WZE +0 12:13", "15 IZQ +0 22:00"),
    ("2021-10-K210-abridged.json", 2, "1 GZQ +0 20:55", "18 NGH +1 16:43"),
    ("2021-10-K210-traininfo-abridged.json", 3, "1 GZQ +0 20:53", "18 NGH +1 16:43"),
    // The list is abridged, so the walk can only count the midnights that it shows.
    ("2026-10-K598-abridged.data.json", 4, "1 BTC +0 17:06", "32 GBA +1 10:30"),
];

#[test]
#[ignore = "needs SEATWATCH_RECORDINGS"]
fn every_stop_list_parses_to_the_stated_values() {
    let table = read_stations(&folder("stations/station_name.2026.js")).unwrap();
    let files = fs::read_dir(folder("stops")).unwrap().map(|file| file.unwrap().file_name());
    assert_eq!(files.sorted().collect_vec(), STOP_LISTS.map(|(file, ..)| file));
    for (file, count, first, last) in STOP_LISTS {
        let text = fs::read_to_string(folder("stops").join(file)).unwrap();
        let body =
            if file.ends_with(".data.json") { format!(r#"{{"data":{text}}}"#) } else { text };
        let stops = super::stops::parse(body.as_bytes(), &table).unwrap().0;
        let show = |stop: &Stop| {
            let (days, clock) = (stop.arrive_min / 1440, Clock((stop.arrive_min % 1440) as u16));
            format!("{} {} +{days} {clock}", stop.number, stop.code.unwrap())
        };
        let ends = [&stops[0], &stops[stops.len() - 1]].map(show);
        assert_eq!((stops.len(), &*ends[0], &*ends[1]), (count, first, last), "{file}");
    }
}

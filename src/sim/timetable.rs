//! The simulated railway's stations and trains, and their rows in its wire format.

use std::fmt::Write;

use itertools::Itertools;

use super::lines::Line;
use crate::domain::{
    calendar::Clock,
    railway::{
        places::Berth,
        route::Pair,
        seats::{Class, Fen, Seats, TrainNumber},
        stations::Stations,
        stops::DAY_MINUTES,
    },
};

/// Real stations: city, name, telecode, pinyin, initials. A city's first has its fast trains.
const STATIONS: &str = include_str!("stations.txt");

/// `station_name.js`, with up to 676 made-up cities whose telecodes run from `QAA`.
pub fn script(made_up: u16) -> String {
    let real =
        STATIONS.lines().filter_map(|line| line.split(' ').map(String::from).collect_tuple());
    let letter = |index: u16| char::from(b'A' + (index % 26) as u8);
    let invented = (0..made_up).map(|n| {
        let (name, code) = (format!("模拟{n}"), format!("Q{}{}", letter(n / 26), letter(n)));
        (name.clone(), name, code, format!("moni{n}"), format!("mn{n}"))
    });
    let record = |(index, (city, name, code, pinyin, initials))| {
        format!("@{initials}|{name}|{code}|{pinyin}|{initials}|{index}|0000|{city}|||")
    };
    format!("var station_names ='{}';", real.chain(invented).enumerate().map(record).join(""))
}

/// One row of a reply.
pub struct Train {
    pub number: TrainNumber,
    pub stations: Pair,
    pub classes: [(Class, Fen); 4],
    pub ride: Ride,
    /// Fields 1 to 10, fields 14 to 19, and everything after the seat cells.
    head: String,
    middle: String,
    tail: String,
}

/// A row's part of its train's run.
#[derive(Clone)]
pub struct Ride {
    pub train_id: String,
    /// Its place among the lines. `None` for a train that runs without a stop.
    pub line: Option<usize>,
    /// Stop numbers.
    pub stretch: (u8, u8),
    /// Since the train left its origin.
    pub days: i32,
    pub depart: Clock,
    pub minutes: u16,
}

const FAST_CLASSES: [(Class, u32); 4] =
    [(Class::Second, 661), (Class::First, 1058), (Class::Business, 2315), (Class::Standing, 661)];
const SLOW_CLASSES: [(Class, u32); 4] = [
    (Class::HardSleeper, 304),
    (Class::SoftSleeper, 476),
    (Class::HardSeat, 177),
    (Class::Standing, 177),
];
/// On a line, those fares in yuan are for so many minutes.
const FAST_MINUTES: u32 = 335;
const SLOW_MINUTES: u32 = 900;

/// `fare` is the upper berth's.
pub fn berth_fare(fare: Fen, berth: Berth) -> Fen {
    Fen(fare.0.saturating_add([2000, 1000, 0][berth as usize]))
}

/// A row for each stretch of a line that joins two cities.
pub fn line_trains(cities: Pair, lines: &[Line], table: &Stations) -> Vec<Train> {
    let mut trains = Vec::new();
    for (place, line) in lines.iter().enumerate() {
        for (start, end) in line.stops.iter().tuple_combinations() {
            let Some((from, to)) = start.code.zip(end.code) else { continue };
            if table.cities(Pair { from, to }) != cities {
                continue;
            }
            let ride = Ride {
                train_id: line.id.clone(),
                line: Some(place),
                stretch: (start.number, end.number),
                days: start.depart_min / DAY_MINUTES,
                depart: Clock((start.depart_min % DAY_MINUTES) as u16),
                minutes: (end.arrive_min - start.depart_min) as u16,
            };
            let number = line.numbers[usize::from(start.number) - 1].to_string();
            let is_fast = number.starts_with('G');
            let (fares, minutes) =
                if is_fast { (FAST_CLASSES, FAST_MINUTES) } else { (SLOW_CLASSES, SLOW_MINUTES) };
            let yuan = fares.map(|(class, yuan)| (class, yuan * u32::from(ride.minutes) / minutes));
            trains.push(Train::new(&number, Pair { from, to }, ride, yuan));
        }
    }
    trains
}

/// The same trains run between any two cities without a stop: G1, G3, G5, D301, K501, 1461, then G7 and so on.
pub fn trains(cities: Pair, count: usize, table: &Stations) -> Vec<Train> {
    let fast = |city| {
        table
            .all()
            .iter()
            .find(|one| table.city_of(&one.code)[0] == city)
            .map_or(city, |one| one.code)
    };
    let fast_pair = Pair { from: fast(cities.from), to: fast(cities.to) };
    let train = |index: usize| {
        let (round, place) = (index / 6, index % 6);
        let number = match place {
            0..=2 => format!("G{}", round * 6 + place * 2 + 1),
            3 => format!("D{}", 301 + round * 2),
            4 => format!("K{}", 501 + round * 2),
            _ => (1461 + round * 2).to_string(),
        };
        let depart = Clock((390 + index * 1020 / count) as u16);
        let (stations, minutes, classes) = match place as u16 {
            place @ ..=3 => (fast_pair, 290 + 17 * place, FAST_CLASSES),
            place => (cities, 900 + 210 * (place - 4), SLOW_CLASSES),
        };
        let train_id = format!("{}{}{number:0>6}", cities.from, cities.to);
        let ride = Ride { train_id, line: None, stretch: (1, 2), days: 0, depart, minutes };
        Train::new(&number, stations, ride, classes)
    };
    (0..count).map(train).collect()
}

impl Train {
    fn new(number: &str, stations: Pair, ride: Ride, yuan: [(Class, u32); 4]) -> Self {
        let Pair { from, to } = stations;
        let Ride { ref train_id, stretch: (from_stop, to_stop), depart, minutes, .. } = ride;
        let (arrive, duration) = (Clock((depart.0 + minutes) % 1440), Clock(minutes));
        let classes = yuan.map(|(class, yuan)| (class, Fen(yuan * 100)));
        let base = if classes[0].0 == Class::Second { Class::Second } else { Class::HardSeat };
        let code =
            |class: Class| char::from(if class == Class::Standing { base } else { class }.code());
        let codes: String = classes.iter().map(|(class, _)| code(*class)).collect();
        let fare = |(class, fare): &(Class, Fen)| {
            format!(
                "{}{:05}{}",
                code(*class),
                fare.0 / 10,
                if *class == Class::Standing { "3000" } else { "0000" }
            )
        };
        let fares = classes.iter().map(fare).join("");
        let berths = classes.iter().flat_map(|&(class, fare)| {
            class.berths().iter().map(move |&berth| {
                format!("{}{}{:05}", code(class), berth as u8 + 1, berth_fare(fare, berth).0 / 10)
            })
        });
        let berths = berths.format("");
        Self {
            number: number.parse().expect("a train number"),
            stations,
            classes,
            head: format!(
                "|预订|{train_id}|{number}|{from}|{to}|{from}|{to}|{depart}|{arrive}|{duration}|"
            ),
            middle: format!("|3|P2|{from_stop:02}|{to_stop:02}|1|0"),
            tail: format!(
                "||{}0|{codes}|0|1||{fares}|0|||||1|5#1#Q02#0#z#0#z#z||7|CHN,CHN|||N#N#|{berths}|\
                 90084M0079O0076W0076|202001011245|Y||",
                codes.chars().join("0")
            ),
            ride,
        }
    }

    /// `tokens` are fields 0 and 12; `date` is the day it left its origin, as `YYYYMMDD`.
    pub fn write(&self, row: &mut String, tokens: [&str; 2], date: &str, counts: [usize; 4]) {
        const FIRST_CELL: usize = 20;
        let bookable = if counts == [0; 4] { "N|" } else { "Y|" };
        for part in [tokens[0], &self.head, bookable, tokens[1], "|", date, &self.middle] {
            row.push_str(part);
        }
        let mut cells = [None; 13];
        for ((class, _), count) in self.classes.iter().zip(counts) {
            cells[class.cell() - FIRST_CELL] = Some(count);
        }
        for cell in cells {
            row.push('|');
            match cell {
                None => {}
                Some(0) => row.push('无'),
                Some(count) if count >= usize::from(Seats::PLENTY) => row.push('有'),
                Some(count) => write!(row, "{count}").unwrap_or_default(),
            }
        }
        row.push_str(&self.tail);
    }
}

//! The simulated railway's stations and trains, and their rows in its wire format.

use std::fmt::Write;

use itertools::Itertools;

use crate::domain::{
    calendar::Clock,
    railway::{
        route::Pair,
        seats::{Class, Fen, Seats, TrainNumber},
        stations::Stations,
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

pub struct Train {
    pub number: TrainNumber,
    pub stations: Pair,
    pub classes: [(Class, Fen); 4],
    /// Fields 1 to 10, and everything after the seat cells.
    head: String,
    tail: String,
}

/// The same trains run between any two cities: G1, G3, G5, D301, K501, 1461, then G7 and so on.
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
        if place <= 3 {
            let classes = [
                (Class::Second, 661),
                (Class::First, 1058),
                (Class::Business, 2315),
                (Class::Standing, 661),
            ];
            Train::new(&number, fast_pair, depart, 290 + 17 * place as u16, classes)
        } else {
            let classes = [
                (Class::HardSleeper, 304),
                (Class::SoftSleeper, 476),
                (Class::HardSeat, 177),
                (Class::Standing, 177),
            ];
            Train::new(&number, cities, depart, 900 + 210 * (place as u16 - 4), classes)
        }
    };
    (0..count).map(train).collect()
}

impl Train {
    fn new(
        number: &str,
        stations: Pair,
        depart: Clock,
        minutes: u16,
        yuan: [(Class, u32); 4],
    ) -> Self {
        let Pair { from, to } = stations;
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
        Self {
            number: number.parse().expect("a train number"),
            stations,
            classes,
            head: format!(
                "|预订|24{number:0>8}00|{number}|{from}|{to}|{from}|{to}|{depart}|{arrive}|{duration}|"
            ),
            tail: format!(
                "||{}0|{codes}|0|1||{fares}|0|||||1|5#1#Q02#0#z#0#z#z||7|CHN,CHN|||N#N#||\
                 90084M0079O0076W0076|202001011245|Y||",
                codes.chars().join("0")
            ),
        }
    }

    /// `tokens` are fields 0 and 12; `date` is `YYYYMMDD`.
    pub fn write(&self, row: &mut String, tokens: [&str; 2], date: &str, counts: [usize; 4]) {
        const FIRST_CELL: usize = 20;
        let bookable = if counts == [0; 4] { "N|" } else { "Y|" };
        for part in [tokens[0], &self.head, bookable, tokens[1], "|", date, "|3|P2|01|07|1|0"] {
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

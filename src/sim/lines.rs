//! The simulated trains that stop on the way. Their seats are sold by stretch.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::domain::{
    calendar::Clock,
    railway::{
        seats::TrainNumber,
        stations::Stations,
        stops::{DAY_MINUTES, ListedStop, Stop, StopList},
    },
};

/// A number, then each stop: its station, its arrival and departure, and any new number.
const LINES: &str = include_str!("lines.txt");
/// So many made-up cities in a row lie on one line, with `MADE_UP_TRAINS` trains.
const MADE_UP_STOPS: usize = 8;
const MADE_UP_TRAINS: u16 = 2;

pub struct Line {
    pub id: String,
    pub stops: Vec<Stop>,
    /// The public number at each stop.
    pub numbers: Vec<TrainNumber>,
}

/// Those whose stations are all in the table.
pub fn lines(table: &Stations) -> Vec<Line> {
    let cities = table.all().iter().map(|one| &*one.name).filter(|name| name.starts_with("模拟"));
    let cities = cities.collect_vec();
    let made_up = itertools::iproduct!(cities.chunks_exact(MADE_UP_STOPS), 0..MADE_UP_TRAINS);
    let made_up = made_up.map(|(names, train)| {
        let stop = |(place, name): (u16, &&str)| {
            let arrive = 420 + train * 240 + place * 60;
            format!("{name} {} {}", Clock(arrive), Clock(arrive + 3))
        };
        format!("G{} {}", 9001 + train * 2, (0..).zip(names).map(stop).join(", "))
    });
    let all = LINES.lines().map(String::from).chain(made_up).enumerate();
    all.filter_map(|(place, text)| Line::read(place, &text, table)).collect()
}

impl Line {
    fn read(place: usize, text: &str, table: &Stations) -> Option<Self> {
        let (number, stops) = text.split_once(' ')?;
        let mut current: TrainNumber = number.parse().ok()?;
        let mut numbers = Vec::new();
        let listed = |(number, stop): (u8, &str)| {
            let words = stop.split(' ').collect_vec();
            let times: Vec<Clock> = words.iter().filter_map(|word| word.parse().ok()).collect();
            current = words.iter().find_map(|word| word.parse().ok()).unwrap_or(current);
            numbers.push(current);
            let (arrive, depart) = (times.first().copied(), times.last().copied());
            ListedStop { number, name: words[0].into(), arrive, depart }
        };
        let StopList(stops) =
            StopList::new((1..).zip(stops.split(", ")).map(listed).collect(), table);
        let id = format!("L{place:03}{number:0>8}");
        stops.iter().all(|stop| stop.code.is_some()).then_some(Self { id, stops, numbers })
    }

    pub fn stop_list(&self) -> Value {
        let stops = self.stops.iter().map(|stop| (&*stop.name, stop.arrive_min, stop.depart_min));
        stop_list(self.numbers[0], &stops.collect_vec())
    }
}

/// The railway's reply. Each stop is a name, and the minutes of its arrival and departure.
pub fn stop_list(number: TrainNumber, stops: &[(&str, i32, i32)]) -> Value {
    let clock = |minutes: i32| Clock((minutes % DAY_MINUTES) as u16).to_string();
    let stop = |(place, &(name, arrive, depart)): (usize, &(&str, i32, i32))| {
        let mut stop = json!({
            "station_no": format!("{:02}", place + 1), "station_name": name,
            "arrive_time": clock(arrive), "start_time": clock(depart),
        });
        if place == 0 {
            stop["arrive_time"] = "----".into();
            stop["station_train_code"] = json!(number);
        }
        stop
    };
    let data = stops.iter().enumerate().map(stop).collect_vec();
    json!({"status": true, "httpstatus": 200, "data": {"data": data}})
}

//! The reply to a query for a train's stop list.

use serde::Deserialize;

use crate::domain::railway::{
    stations::Stations,
    stops::{ListedStop, StopList},
};

#[derive(Deserialize)]
struct Envelope {
    data: Data,
}

#[derive(Deserialize)]
struct Data {
    data: Vec<Line>,
}

#[derive(Deserialize)]
struct Line {
    station_no: String,
    station_name: String,
    /// `----` where there is none.
    arrive_time: String,
    start_time: String,
}

pub fn parse(body: &[u8], table: &Stations) -> Result<StopList, String> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let envelope: Envelope = serde_json::from_slice(body).map_err(|error| {
        format!("it is not a stop list, at line {} column {}", error.line(), error.column())
    })?;
    let listed = |line: Line| {
        let number = line.station_no.trim().parse();
        Ok(ListedStop {
            number: number.map_err(|_| format!("{:?} is not a stop's number", line.station_no))?,
            name: line.station_name,
            arrive: line.arrive_time.parse().ok(),
            depart: line.start_time.parse().ok(),
        })
    };
    let stops: Result<Vec<ListedStop>, String> =
        envelope.data.data.into_iter().map(listed).collect();
    Ok(StopList::new(stops?, table))
}

//! A snapshot as the API and `seatwatch query --json` show it.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use super::{
    places::Berth,
    route::Telecode,
    seats::{Class, Fen, Row, Seats, TrainNumber, TrainStatus},
};
use crate::domain::calendar::{Clock, Day, Time};

/// `T` is the trains, or their JSON.
#[derive(Serialize, ToSchema)]
pub struct Timetable<T> {
    pub date: Day,
    pub observed_at: Time,
    /// The railway could not be asked, and this is the last observation.
    pub stale: bool,
    pub trains: T,
    /// How many more trains `same_city` would list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_trains: Option<usize>,
}

#[derive(Serialize, ToSchema)]
pub struct Train {
    train: TrainNumber,
    from: Telecode,
    to: Telecode,
    depart: Clock,
    arrive: Clock,
    duration_min: u16,
    status: TrainStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    sale_start: Option<Time>,
    /// By class. One that is not offered is absent.
    seats: BTreeMap<Class, Availability>,
}

#[derive(Serialize, ToSchema)]
struct Availability {
    count: u8,
    /// The railway counts only to 20.
    more: bool,
    /// Of the upper berth, on a sleeper.
    fare_fen: Option<Fen>,
    /// By berth, where the railway gives them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    berth_fares_fen: BTreeMap<Berth, Fen>,
}

impl From<&Row> for Train {
    fn from(row: &Row) -> Self {
        let availability = |&Seats { class, count, fare }| {
            let berths = row.berths.iter().filter(|one| one.class == class);
            let berth_fares_fen = berths.map(|one| (one.berth, one.fare)).collect();
            let more = count >= Seats::PLENTY;
            (class, Availability { count, more, fare_fen: fare, berth_fares_fen })
        };
        Self {
            train: row.train,
            from: row.stations.from,
            to: row.stations.to,
            depart: row.depart,
            arrive: row.arrive,
            duration_min: row.duration_min,
            status: row.status,
            sale_start: row.sale_start,
            seats: row.seats.iter().map(availability).collect(),
        }
    }
}

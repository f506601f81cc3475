//! Recognising a repeated request after the station table has changed.

use std::collections::BTreeMap;

use super::{OrderRequest, Spec, ends::StationList};
use crate::domain::{
    railway::{route::Telecode, stations::Stations},
    text,
};

/// The stations of a request before it was normalised: `from`, then `to`.
pub struct TypedStations([Vec<String>; 2]);

impl TypedStations {
    pub fn of(request: &OrderRequest) -> Self {
        Self([&request.from, &request.to].map(|end| end.names().to_vec()))
    }

    /// For `Spec::station_names`. A telecode means itself, and is left out.
    pub fn meanings(&self, table: &Stations) -> BTreeMap<String, Telecode> {
        let meaning = |typed: &String| {
            let code = table.find(typed).filter(|code| code.as_str() != typed)?;
            Some((text::code(typed), code))
        };
        self.0.iter().flatten().filter_map(meaning).collect()
    }

    /// The `normalised` request, with its stations read as they were when `accepted` was.
    pub fn as_read_for(&self, accepted: &Spec, normalised: &OrderRequest) -> OrderRequest {
        let end = |typed: &[String], today: &StationList, stored: &[Telecode]| {
            let station = |(place, (typed, today)): (usize, (&String, &String))| {
                let then = match &accepted.station_names {
                    Some(names) => names.get(&text::code(typed)),
                    // Format 1 kept no names. One that means nothing today is taken on trust.
                    None => stored.get(place).filter(|_| today.parse::<Telecode>().is_err()),
                };
                then.map_or_else(|| today.clone(), Telecode::to_string)
            };
            StationList::Many(typed.iter().zip(today.names()).enumerate().map(station).collect())
        };
        OrderRequest {
            from: end(&self.0[0], &normalised.from, &accepted.asked.from),
            to: end(&self.0[1], &normalised.to, &accepted.asked.to),
            ..normalised.clone()
        }
    }
}

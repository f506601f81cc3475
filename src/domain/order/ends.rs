//! An order's stations: reading them, and the legs that they make.

use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{spec::Spec, want::Leg};
use crate::domain::{
    message::msg,
    railway::{
        route::{Pair, Telecode},
        stations::Stations,
    },
    text::{Invalid, list, required},
};

/// At each end. It bounds the station pairs that one order can have probed.
const MAX_STATIONS: usize = 60;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected a station or a list of stations")]
pub enum StationList {
    One(String),
    Many(Vec<String>),
}

impl StationList {
    pub(super) fn names(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Many(names) => names,
        }
    }

    pub(super) fn resolve(&self, field: &str, table: &Stations) -> Result<Vec<Telecode>, Invalid> {
        required(field, list(field, self.names(), MAX_STATIONS, |name| table.resolve(name))?)
    }
}

impl Spec {
    /// Works out all that follows from `from`, `to` and `same_city`.
    pub(super) fn lay_out_legs(&mut self, table: &Stations) -> Result<(), Invalid> {
        let asked = &self.asked;
        let leg = |(&from, &to): (&Telecode, &Telecode)| {
            if from == to {
                return Err(Invalid::new("to", msg::also_in_from(table.name(to))));
            }
            let stations = Pair { from, to };
            let cities = table.cities(stations);
            Ok(Leg { cities, stations: if asked.same_city { cities } else { stations } })
        };
        self.legs = iproduct!(&asked.from, &asked.to).map(leg).try_collect()?;
        self.legs.sort_by_key(|leg| (leg.cities, leg.stations));
        self.legs.dedup();

        let widen = |codes: &[Telecode]| -> Vec<Telecode> {
            codes.iter().flat_map(|code| table.city_of(code)).copied().unique().collect()
        };
        self.widened = asked.same_city.then(|| (widen(&asked.from), widen(&asked.to)));
        self.drop_warnings(|warning| warning.starts_with("same_city:"));
        if let Some((from, to)) = &self.widened {
            if let Some(&shared) = from.iter().find(|station| to.contains(station)) {
                self.warn("same_city", msg::city_at_both_ends(table.name(shared)));
            }
            self.widened = Some(self.ends_by_preference());
        }
        Ok(())
    }
}

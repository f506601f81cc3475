//! The railway's station table: names to telecodes, and stations to cities.

use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    route::{Pair, Telecode},
    text::{self, Invalid},
};

const MAX_CANDIDATES: usize = 8;
/// No station's name or pinyin is half as long; longer text gets no suggestions.
const MAX_NAME_BYTES: usize = 64;

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Station {
    pub code: Telecode,
    pub name: String,
    pub city: String,
    /// In capitals, like `initials`.
    #[serde(skip)]
    pinyin: String,
    #[serde(skip)]
    initials: String,
}

#[derive(Debug, Default)]
pub struct Stations {
    all: Vec<Station>,
    by_code: HashMap<Telecode, usize>,
    by_name: HashMap<String, Telecode>,
    by_pinyin: HashMap<String, Vec<Telecode>>,
    /// The station that stands for the city comes first.
    by_city: HashMap<String, Vec<Telecode>>,
}

impl Stations {
    /// Reads `station_name.js`, skipping broken records. A station without a city is its own.
    pub fn parse(script: &str) -> Result<Self, String> {
        let mut table = Self::default();
        for station in script.split('@').skip(1).filter_map(record) {
            if table.by_code.contains_key(&station.code) {
                continue;
            }
            table.by_code.insert(station.code, table.all.len());
            table.by_name.insert(text::code(&station.name), station.code);
            table.by_pinyin.entry(station.pinyin.clone()).or_default().push(station.code);
            let city = table.by_city.entry(station.city.clone()).or_default();
            let place = if station.name == station.city { 0 } else { city.len() };
            city.insert(place, station.code);
            table.all.push(station);
        }
        if table.all.is_empty() {
            return Err(
                "it holds no station record such as @bjb|北京北|VAP|beijingbei|bjb|0".into()
            );
        }
        Ok(table)
    }

    pub fn all(&self) -> &[Station] {
        &self.all
    }

    pub fn get(&self, code: Telecode) -> Option<&Station> {
        self.by_code.get(&code).map(|&index| &self.all[index])
    }

    /// A station's name, or its code if the table lacks it.
    pub fn name(&self, code: Telecode) -> String {
        self.get(code).map_or_else(|| code.to_string(), |station| station.name.clone())
    }

    /// Finds the one station that a name, telecode or pinyin means, or lists the candidates.
    pub fn resolve(&self, typed: &str) -> Result<Telecode, String> {
        self.find(typed).ok_or_else(|| {
            let key = text::code(typed);
            match (self.by_pinyin.get(&key), self.suggest(&key).as_slice()) {
                (Some(codes), _) => format!("{typed:?} is ambiguous: {}", self.describe(codes)),
                (None, []) => format!("{typed:?} is not a station"),
                (None, near) => {
                    format!("{typed:?} is not a station; did you mean {}?", self.describe(near))
                }
            }
        })
    }

    /// Resolves both ends of a trip.
    pub fn trip(&self, from: &str, to: &str) -> Result<Pair, Invalid> {
        let end =
            |field: &str, typed: &str| self.resolve(typed).map_err(|why| Invalid::new(field, why));
        let trip = Pair { from: end("from", from)?, to: end("to", to)? };
        if trip.from == trip.to {
            return Err(Invalid::new("to", format!("{} is also from", self.name(trip.to))));
        }
        Ok(trip)
    }

    pub fn find(&self, typed: &str) -> Option<Telecode> {
        let key = text::code(typed);
        let by_code = || key.parse().ok().filter(|code| self.by_code.contains_key(code));
        let by_pinyin = || self.by_pinyin.get(&key)?.iter().copied().exactly_one().ok();
        let by_name = self.by_name.get(&key).or_else(|| self.by_name.get(key.strip_suffix('站')?));
        by_name.copied().or_else(by_code).or_else(by_pinyin)
    }

    /// Stations for a completion list: exact matches, then prefixes, then the rest of a city.
    pub fn search(&self, typed: &str) -> impl Iterator<Item = &Station> {
        let key = text::code(typed);
        let rank = |station: &Station| {
            let keys = [station.code.as_str(), &station.name, &station.pinyin, &station.initials];
            if keys.contains(&key.as_str()) {
                Some(0)
            } else if keys[1..].iter().any(|known| known.starts_with(&key)) {
                Some(1)
            } else {
                (station.city == key || station.name.contains(&key)).then_some(2)
            }
        };
        let ranked = self.all.iter().filter_map(|station| Some((rank(station)?, station)));
        ranked.sorted_by_key(|(rank, _)| *rank).map(|(_, station)| station)
    }

    /// Every station of the same city, led by the one that stands for it.
    pub fn city_of<'a>(&'a self, code: &'a Telecode) -> &'a [Telecode] {
        self.get(*code).map_or(std::slice::from_ref(code), |station| &self.by_city[&station.city])
    }

    /// The pair to ask the railway about. A trip within one city keeps its own stations.
    pub fn cities(&self, stations: Pair) -> Pair {
        let (from, to) = (self.city_of(&stations.from)[0], self.city_of(&stations.to)[0]);
        if from == to { stations } else { Pair { from, to } }
    }

    fn suggest(&self, key: &str) -> Vec<Telecode> {
        if key.is_empty() || key.len() > MAX_NAME_BYTES {
            return Vec::new();
        }
        let (known, tolerance): (fn(&Station) -> &str, usize) =
            if key.is_ascii() { (|s| &s.pinyin, 2) } else { (|s| &s.name, 1) };
        let near = self
            .all
            .iter()
            .filter(|station| known(station).len().abs_diff(key.len()) <= 3)
            .map(|station| (strsim::osa_distance(known(station), key), station))
            .filter(|(distance, _)| *distance <= tolerance)
            .sorted_by_key(|(distance, _)| *distance)
            .map(|(_, station)| station);
        self.search(key).chain(near).map(|s| s.code).unique().take(MAX_CANDIDATES).collect()
    }

    fn describe(&self, codes: &[Telecode]) -> String {
        codes.iter().map(|&code| format!("{} ({code})", self.name(code))).join(", ")
    }
}

fn record(record: &str) -> Option<Station> {
    let fields: Vec<&str> = record.split('|').map(str::trim).collect();
    let [_, name, code, pinyin, initials, ..] = fields[..] else { return None };
    let city = fields.get(7).copied().filter(|city| !city.is_empty()).unwrap_or(name);
    (!name.is_empty()).then_some(Station {
        code: code.parse().ok()?,
        name: name.into(),
        city: city.into(),
        pinyin: text::code(pinyin),
        initials: text::code(initials),
    })
}

#[cfg(test)]
mod tests {
    use crate::domain::samples::{pair, stations, value};

    #[test]
    fn a_station_is_found_by_name_code_or_pinyin_in_any_case() {
        for typed in ["北京南", "北京南站", " 北京南\u{3000}", "vnp", "ＶＮＰ", "BeijingNan"]
        {
            assert_eq!(stations().resolve(typed), Ok(value("VNP")), "{typed}");
        }
    }

    #[test]
    fn unknown_and_ambiguous_names_list_candidates() {
        let error = |typed| stations().resolve(typed).unwrap_err();
        assert_eq!(error("suzhou"), "\"suzhou\" is ambiguous: 苏州 (SZH), 宿州 (OXH)");
        assert!(error("上海红桥").contains("did you mean 上海虹桥 (AOH)"));
        assert!(error("shanghia").contains("上海 (SHH)"));
        assert_eq!(error("Paris"), "\"Paris\" is not a station");
    }

    #[test]
    fn station_pairs_share_their_cities_pair() {
        assert_eq!(stations().cities(pair("VNP", "AOH")), pair("BJP", "SHH"));
        assert_eq!(stations().cities(pair("VNP", "BXP")), pair("VNP", "BXP"));
    }
}

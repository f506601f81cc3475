//! The railway's station table: names to telecodes, and stations to cities.

use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;
use xxhash_rust::xxh3::xxh3_64;

use super::route::{Pair, Telecode};
use crate::domain::{
    message::{Arg, Message, msg},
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
    /// Other ways to write it in Latin letters, in the form of `unspaced_code`.
    #[serde(skip)]
    spellings: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Stations {
    all: Vec<Station>,
    by_code: HashMap<Telecode, usize>,
    by_name: HashMap<String, Telecode>,
    by_pinyin: HashMap<String, Vec<Telecode>>,
    /// The station that stands for the city comes first.
    by_city: HashMap<String, Vec<Telecode>>,
    digest: u64,
}

impl Stations {
    /// Reads `station_name.js`, skipping broken records. A station without a city is its own.
    pub fn parse(script: &str) -> Result<Self, String> {
        let mut table = Self { digest: xxh3_64(script.as_bytes()), ..Self::default() };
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
        for station in &table.all {
            for spelling in &station.spellings {
                table.by_pinyin.entry(spelling.clone()).or_insert_with(|| vec![station.code]);
            }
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

    /// Differs between two tables.
    pub fn digest(&self) -> u64 {
        self.digest
    }

    pub fn get(&self, code: Telecode) -> Option<&Station> {
        self.by_code.get(&code).map(|&index| &self.all[index])
    }

    /// A station's name, or its code if the table lacks it.
    pub fn name(&self, code: Telecode) -> String {
        self.get(code).map_or_else(|| code.to_string(), |station| station.name.clone())
    }

    /// Finds the one station that a name, telecode or pinyin means, or lists the candidates.
    pub fn resolve(&self, typed: &str) -> Result<Telecode, Message> {
        self.find(typed).ok_or_else(|| {
            let (key, typed) = (text::code(typed), Arg::typed(typed));
            match (self.by_pinyin.get(&unspaced_code(&key)), self.suggest(&key).as_slice()) {
                (Some(codes), _) => msg::ambiguous_station(typed, self.describe(codes)),
                (None, []) => msg::not_a_station(typed),
                (None, near) => msg::misspelt_station(typed, self.describe(near)),
            }
        })
    }

    /// Resolves both ends of a trip.
    pub fn trip(&self, from: &str, to: &str) -> Result<Pair, Invalid> {
        let end =
            |field: &str, typed: &str| self.resolve(typed).map_err(|why| Invalid::new(field, why));
        let trip = Pair { from: end("from", from)?, to: end("to", to)? };
        if trip.from == trip.to {
            return Err(Invalid::new("to", msg::same_station(self.name(trip.to))));
        }
        Ok(trip)
    }

    pub fn find(&self, typed: &str) -> Option<Telecode> {
        let key = text::code(typed);
        let by_code = || key.parse().ok().filter(|code| self.by_code.contains_key(code));
        let by_pinyin =
            || self.by_pinyin.get(&unspaced_code(&key))?.iter().copied().exactly_one().ok();
        let by_name = self.by_name.get(&key).or_else(|| {
            let unspaced = unspaced_code(&key);
            self.by_name.get(&unspaced).or_else(|| self.by_name.get(unspaced.strip_suffix('站')?))
        });
        by_name.copied().or_else(by_code).or_else(by_pinyin)
    }

    /// The station of a name that the railway wrote. A twin gives the station that it stands for.
    pub fn named(&self, name: &str) -> Option<Telecode> {
        let by_name = |key: String| self.by_name.get(&key).copied();
        by_name(unspaced_code(name)).or_else(|| by_name(text::code(name)))
    }

    /// Stations for a completion list: exact matches, then prefixes, then the rest of a city.
    pub fn search(&self, typed: &str) -> impl Iterator<Item = &Station> {
        let key = text::code(typed);
        let unspaced = unspaced_code(&key);
        let rank = |station: &Station| {
            let names = [&station.name, &station.pinyin, &station.initials];
            let names = || names.into_iter().chain(&station.spellings);
            if station.code.as_str() == key || names().any(|name| *name == unspaced) {
                Some(0)
            } else if names().any(|name| name.starts_with(&unspaced)) {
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

    /// The station that a twin stands for, or `None` for any other code.
    ///
    /// A loop train ends under a second telecode of the station where it began. Such a twin has
    /// the station's name with spaces inside. `name` is what a reply calls it: newer tables omit it.
    pub fn behind_twin(&self, code: Telecode, name: Option<&str>) -> Option<Telecode> {
        let name = name.or_else(|| Some(&self.get(code)?.name))?.trim();
        if !name.contains(char::is_whitespace) {
            return None;
        }
        self.by_name.get(&unspaced_code(name)).copied().filter(|usual| *usual != code)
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

    fn describe(&self, codes: &[Telecode]) -> Arg {
        Arg::list(codes.iter().map(|&code| msg::candidate(self.name(code), code.as_str())))
    }
}

/// In capitals, without spaces.
fn unspaced_code(typed: &str) -> String {
    text::code(typed).replace(char::is_whitespace, "")
}

fn record(record: &str) -> Option<Station> {
    let fields: Vec<&str> = record.split('|').map(str::trim).collect();
    let [_, name, code, pinyin, initials, ..] = fields[..] else { return None };
    let city = fields.get(7).copied().filter(|city| !city.is_empty()).unwrap_or(name);
    // The last record runs into the end of the script.
    let spellings = fields.get(10).map_or("", |field| field.trim_end_matches(['\'', '"', ';']));
    (!name.is_empty()).then_some(Station {
        code: code.parse().ok()?,
        name: name.into(),
        city: city.into(),
        pinyin: text::code(pinyin),
        initials: text::code(initials),
        spellings: spellings.split('#').map(unspaced_code).filter(|one| !one.is_empty()).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::Stations;
    use crate::domain::samples::{pair, stations, value};

    #[test]
    fn a_station_is_found_by_the_other_spellings_that_the_table_lists() {
        let script = "@x|香港西九龙|XJA|hkwestkowloon|xg|1|3|香港|||xianggangxijiulong#hongkong\
                      @w|万荣|VOM|wanrong|wr|2|9|万荣|lao|老挝|Vang Vieng';";
        let table = Stations::parse(script).unwrap();
        for (typed, code) in [("hongkong", "XJA"), ("Hong Kong", "XJA"), ("vang vieng", "VOM")] {
            assert_eq!(table.resolve(typed), Ok(value(code)), "{typed}");
            assert_eq!(table.search(typed).next().unwrap().code, value(code), "{typed}");
        }
    }

    #[test]
    fn a_twin_is_known_by_its_name_in_a_reply_or_in_an_older_table() {
        let table = Stations::parse("@a|三亚|SEQ|sanya|sy|1@b|三  亚|JUQ|sanya|sy|2").unwrap();
        let behind = |code, name| table.behind_twin(value(code), name);
        assert_eq!([behind("JUQ", None), behind("ZZZ", Some("三 亚"))], [Some(value("SEQ")); 2]);
        assert_eq!([behind("SEQ", None), behind("ZZZ", Some("三亚"))], [None; 2]);
    }

    #[test]
    fn a_station_is_found_by_name_code_or_pinyin_in_any_case() {
        for typed in
            ["北京南", "北京南站", "北京 南", " 北京南\u{3000}", "vnp", "ＶＮＰ", "BeijingNan"]
        {
            assert_eq!(stations().resolve(typed), Ok(value("VNP")), "{typed}");
        }
    }

    #[test]
    fn unknown_and_ambiguous_names_list_candidates() {
        let error = |typed| stations().resolve(typed).unwrap_err().to_string();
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

//! Orders and amendments as distributors send them, and every check on them.

use std::{hash::Hash, str::FromStr};

use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};
use serde_with::rust::double_option;
use utoipa::ToSchema;

use super::{
    passenger::{Passenger, PassengerRequest, TicketKind},
    spec::{Asked, Mode, Spec},
    travellers,
    want::Leg,
};
use crate::domain::{
    calendar::{Day, Time, rfc3339},
    railway::{
        route::{Pair, Telecode},
        seats::{Class, Fen},
        stations::Stations,
    },
    text::{self, Invalid, one_of},
};

const MAX_PASSENGERS: usize = 9;
const MAX_DATES: usize = 15;
const MAX_TRAINS: usize = 60;
const MAX_ROUTES: usize = 60;
const MAX_DAYS_AHEAD: i32 = 365;
/// At each end. It bounds the station pairs that one order can have probed.
const MAX_STATIONS: usize = 60;
/// The longest text that MySQL can index beside a distributor's id, with room to spare.
const MAX_REFERENCE: usize = 255;

const STUDENT_WARNING: &str = "passengers: only the adult stock is watched. The student stock can \
    differ, so a seat may be missed, or be refused to a student";

#[derive(Clone, Serialize, Deserialize, ToSchema)]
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
}

// Its JSON is its fingerprint, which no release may change. So keep the order of the fields, and
// have a new one skipped unless it is set.
/// A standing order. Names and codes are trimmed, and their letter case is ignored.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OrderRequest {
    /// The distributor's own id for the order, unique to it.
    #[schema(example = "A-1001")]
    pub reference: String,
    #[schema(value_type = Option<Mode>)]
    pub mode: Option<String>,
    /// By name, telecode or pinyin.
    pub from: StationList,
    pub to: StationList,
    /// Widens both ends to their cities.
    pub same_city: Option<bool>,
    #[schema(example = json!(["2027-02-01"]))]
    pub dates: Vec<String>,
    /// First choice, then alternates. Empty means any.
    pub trains: Option<Vec<String>>,
    pub exclude_trains: Option<Vec<String>>,
    /// Leading letters, and `other` for numbers that are all digits.
    pub train_types: Option<Vec<String>>,
    /// Best first, in English or Chinese.
    #[schema(example = json!(["second", "一等座"]))]
    pub classes: Vec<String>,
    /// Beijing time, both ends included. It may wrap midnight.
    #[schema(example = "22:00-06:00")]
    pub depart: Option<String>,
    #[schema(format = DateTime)]
    pub arrive_by: Option<String>,
    /// For each passenger.
    pub max_fare_fen: Option<Fen>,
    /// Required unless the mode is `notify`.
    pub passengers: Option<Vec<PassengerRequest>>,
    /// How many seats a `notify` order waits for.
    pub seats: Option<u8>,
    #[schema(format = DateTime)]
    pub deadline: Option<String>,
    pub priority: Option<i32>,
}

/// Changes to a watching order. An absent field stays as it is, and `null` clears a limit.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Amendment {
    /// The order's version as last read. If it has changed since, the answer is 409.
    pub version: Option<i32>,
    pub dates: Option<Vec<String>>,
    pub trains: Option<Vec<String>>,
    pub exclude_trains: Option<Vec<String>>,
    pub train_types: Option<Vec<String>>,
    pub classes: Option<Vec<String>>,
    #[serde(with = "double_option")]
    #[schema(value_type = Option<String>)]
    pub depart: Option<Option<String>>,
    #[serde(with = "double_option")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub arrive_by: Option<Option<String>>,
    #[serde(with = "double_option")]
    #[schema(value_type = Option<Fen>)]
    pub max_fare_fen: Option<Option<Fen>>,
    #[serde(with = "double_option")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub deadline: Option<Option<String>>,
}

/// What a new order is checked against.
pub struct Intake<'a> {
    pub stations: &'a Stations,
    pub now: Time,
    pub max_priority: i32,
    pub has_suppliers: bool,
    /// The known nodes that read only an older stored format.
    pub outdated_nodes: &'a [String],
}

impl OrderRequest {
    /// Spells the request one way, so that the same content always compares equal. This never
    /// fails: a repeat of an accepted order must be recognised even when it is no longer valid.
    pub fn normalise(&mut self, stations: &Stations) {
        fn respell<T: FromStr + ToString>(typed: &mut String) {
            *typed = typed.parse::<T>().map_or_else(|_| typed.clone(), |value| value.to_string());
        }
        let word = |typed: &str| typed.trim().to_lowercase();
        let station = |name: &String| stations.find(name).map_or(name.clone(), |c| c.to_string());
        self.reference = self.reference.trim().into();
        self.mode = Some(word(self.mode.as_deref().unwrap_or("ticket")));
        for end in [&mut self.from, &mut self.to] {
            *end = StationList::Many(end.names().iter().map(station).collect());
        }
        self.same_city.get_or_insert_default();
        self.priority.get_or_insert_default();
        self.dates.iter_mut().for_each(respell::<Day>);
        self.classes.iter_mut().for_each(respell::<Class>);
        for list in [&mut self.trains, &mut self.exclude_trains, &mut self.train_types] {
            list.get_or_insert_default().iter_mut().for_each(|code| *code = text::code(code));
        }
        for passenger in self.passengers.get_or_insert_default() {
            passenger.name = passenger.name.trim().into();
            passenger.id_type = word(&passenger.id_type);
            passenger.id_number = text::code(&passenger.id_number);
            passenger.ticket = Some(word(passenger.ticket.as_deref().unwrap_or("adult")));
        }
    }

    /// Checks a normalised request.
    pub fn check(self, intake: &Intake) -> Result<(Spec, Vec<Passenger>), Invalid> {
        text::check("reference", &self.reference, MAX_REFERENCE)?;
        let mode: Mode = one_of("mode", self.mode.as_deref().unwrap_or("ticket"))?;
        if mode != Mode::Notify && !intake.has_suppliers {
            return Err(Invalid::new("mode", "no supplier is set up, so only notify is accepted"));
        }
        let priority = self.priority.unwrap_or_default();
        if priority > intake.max_priority {
            let most = intake.max_priority;
            let cause = format!("{priority} is above this distributor's max_priority of {most}");
            return Err(Invalid::new("priority", cause));
        }
        let passengers = passengers(self.passengers.as_deref().unwrap_or_default(), mode)?;
        check_format(&passengers, intake.outdated_nodes)?;
        let party = party(self.seats, passengers.len() as u8, mode)?;
        let resolve = |name: &str| intake.stations.resolve(name);
        let from = required("from", list("from", self.from.names(), MAX_STATIONS, resolve)?)?;
        let to = required("to", list("to", self.to.names(), MAX_STATIONS, resolve)?)?;
        let same_city = self.same_city.unwrap_or_default();
        let widen = |codes: &[Telecode]| -> Vec<Telecode> {
            codes.iter().flat_map(|code| intake.stations.city_of(code)).copied().unique().collect()
        };
        let mut spec = Spec {
            party,
            legs: legs(&from, &to, same_city, intake.stations)?,
            widened: same_city.then(|| (widen(&from), widen(&to))),
            warnings: Vec::new(),
            station_names: None,
            asked: Asked {
                reference: self.reference,
                mode,
                from,
                to,
                same_city,
                priority,
                seats: (mode == Mode::Notify).then_some(party),
                dates: Vec::new(),
                trains: Vec::new(),
                exclude_trains: Vec::new(),
                train_types: Vec::new(),
                classes: Vec::new(),
                depart: None,
                arrive_by: None,
                max_fare_fen: None,
                deadline: None,
            },
        };
        if let Some((from, to)) = &spec.widened {
            if let Some(&shared) = from.iter().find(|station| to.contains(station)) {
                spec.warnings.push(format!(
                    "same_city: the city of {} is at both ends, so only its named stations match",
                    intake.stations.name(shared)
                ));
            }
            spec.widened = Some(spec.ends_by_preference());
        }
        if passengers.iter().any(|one| one.ticket == TicketKind::Student) {
            spec.warnings.push(STUDENT_WARNING.into());
        }
        let criteria = Amendment {
            version: None,
            dates: Some(self.dates),
            trains: self.trains,
            exclude_trains: self.exclude_trains,
            train_types: self.train_types,
            classes: Some(self.classes),
            depart: Some(self.depart),
            arrive_by: Some(self.arrive_by),
            max_fare_fen: Some(self.max_fare_fen),
            deadline: Some(self.deadline),
        };
        criteria.apply(&mut spec, intake.now)?;
        Ok((spec, passengers))
    }
}

impl Amendment {
    /// On an error, `spec` is left half changed: work on a copy.
    pub fn apply(&self, spec: &mut Spec, now: Time) -> Result<(), Invalid> {
        // The warnings about the limits are worked out afresh at the end.
        let outdated = spec.contradictions();
        spec.warnings.retain(|warning| !outdated.contains(warning));
        let asked = &mut spec.asked;
        if let Some(typed) = &self.dates {
            let past;
            (asked.dates, past) = dates(typed, now.day())?;
            spec.warnings.retain(|warning| !warning.starts_with("dates:"));
            spec.warnings.extend(past);
        }
        replace(&mut asked.trains, "trains", &self.trains)?;
        replace(&mut asked.exclude_trains, "exclude_trains", &self.exclude_trains)?;
        replace(&mut asked.train_types, "train_types", &self.train_types)?;
        replace(&mut asked.classes, "classes", &self.classes)?;
        required("classes", &asked.classes)?;
        limit(&mut asked.depart, "depart", &self.depart, str::parse)?;
        limit(&mut asked.arrive_by, "arrive_by", &self.arrive_by, rfc3339)?;
        limit(&mut asked.deadline, "deadline", &self.deadline, rfc3339)?;
        asked.max_fare_fen = self.max_fare_fen.unwrap_or(asked.max_fare_fen);

        if let Some(deadline) = asked.deadline.filter(|&deadline| Time::from(deadline) <= now) {
            return Err(Invalid::new("deadline", format!("{} has passed", deadline.to_rfc3339())));
        }
        let routes =
            spec.legs.iter().dedup_by(|a, b| a.cities == b.cities).count() * asked.dates.len();
        if routes > MAX_ROUTES {
            let cause =
                format!("with from and to they make {routes} routes; the limit is {MAX_ROUTES}");
            return Err(Invalid::new("dates", cause));
        }
        spec.warnings.extend(spec.contradictions());
        Ok(())
    }
}

/// Reads a list, keeping the first of any repeats.
fn list<T: Copy + Eq + Hash>(
    field: &str,
    typed: &[String],
    most: usize,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<Vec<T>, Invalid> {
    if typed.len() > most {
        return Err(Invalid::new(field, format!("lists {}; the limit is {most}", typed.len())));
    }
    let mut values = Vec::with_capacity(typed.len());
    for (index, text) in typed.iter().enumerate() {
        let value =
            parse(text).map_err(|cause| Invalid::new(format!("{field}[{index}]"), cause))?;
        if !values.contains(&value) {
            values.push(value);
        }
    }
    Ok(values)
}

fn required<T, L: AsRef<[T]>>(field: &str, values: L) -> Result<L, Invalid> {
    if values.as_ref().is_empty() {
        Err(Invalid::new(field, "needs at least one"))
    } else {
        Ok(values)
    }
}

fn replace<T>(kept: &mut Vec<T>, field: &str, typed: &Option<Vec<String>>) -> Result<(), Invalid>
where
    T: FromStr<Err = String> + Copy + Eq + Hash,
{
    if let Some(typed) = typed {
        *kept = list(field, typed, MAX_TRAINS, str::parse)?;
    }
    Ok(())
}

fn limit<T>(
    kept: &mut Option<T>,
    field: &str,
    typed: &Option<Option<String>>,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<(), Invalid> {
    if let Some(typed) = typed {
        *kept = typed.as_deref().map(parse).transpose().map_err(|why| Invalid::new(field, why))?;
    }
    Ok(())
}

/// The dates to watch, and a warning for each past one.
fn dates(typed: &[String], today: Day) -> Result<(Vec<Day>, Vec<String>), Invalid> {
    let all = required("dates", list("dates", typed, MAX_DATES, str::parse::<Day>)?)?;
    if let Some(far) = all.iter().find(|&&date| date > today.plus(MAX_DAYS_AHEAD)) {
        return Err(Invalid::new("dates", format!("{far} is over {MAX_DAYS_AHEAD} days ahead")));
    }
    let (past, dates): (Vec<Day>, Vec<Day>) = all.into_iter().partition(|&date| date < today);
    if dates.is_empty() {
        return Err(Invalid::new("dates", format!("all are past; today is {today} in Beijing")));
    }
    Ok((dates, past.iter().map(|date| format!("dates: {date} is past, and was dropped")).collect()))
}

fn legs(
    from: &[Telecode],
    to: &[Telecode],
    same_city: bool,
    table: &Stations,
) -> Result<Vec<Leg>, Invalid> {
    let leg = |(&from, &to): (&Telecode, &Telecode)| {
        if from == to {
            return Err(Invalid::new("to", format!("{} is also in from", table.name(to))));
        }
        let stations = Pair { from, to };
        let cities = table.cities(stations);
        Ok(Leg { cities, stations: if same_city { cities } else { stations } })
    };
    let mut legs: Vec<Leg> = iproduct!(from, to).map(leg).try_collect()?;
    legs.sort_by_key(|leg| (leg.cities, leg.stations));
    legs.dedup();
    Ok(legs)
}

fn passengers(typed: &[PassengerRequest], mode: Mode) -> Result<Vec<Passenger>, Invalid> {
    let refuse = |cause: String| Err(Invalid::new("passengers", cause));
    if typed.len() > MAX_PASSENGERS {
        return refuse(format!("lists {}; the limit is {MAX_PASSENGERS}", typed.len()));
    }
    if typed.is_empty() && mode != Mode::Notify {
        return refuse("at least one is needed unless the mode is notify".into());
    }
    let all: Vec<Passenger> =
        typed.iter().enumerate().map(|(index, one)| Passenger::check(index, one)).try_collect()?;
    if !all.is_empty() && all.iter().all(|one| one.ticket == TicketKind::Child) {
        return refuse("children cannot travel alone".into());
    }
    travellers::check_documents(&all)?;
    Ok(all)
}

fn check_format(passengers: &[Passenger], outdated_nodes: &[String]) -> Result<(), Invalid> {
    let first = passengers.iter().position(Passenger::needs_format_2);
    let Some(index) = first.filter(|_| !outdated_nodes.is_empty()) else { return Ok(()) };
    let cause = format!(
        "residence_permit needs stored format 2, which these nodes do not read: {}; an operator \
         must upgrade or forget them",
        outdated_nodes.join(", ")
    );
    Err(Invalid::new(format!("passengers[{index}].id_type"), cause))
}

fn party(seats: Option<u8>, passengers: u8, mode: Mode) -> Result<u8, Invalid> {
    match (mode, seats) {
        (Mode::Notify, None) => Ok(1),
        (Mode::Notify, Some(seats)) if (1..=MAX_PASSENGERS as u8).contains(&seats) => Ok(seats),
        (Mode::Notify, Some(_)) => {
            Err(Invalid::new("seats", format!("must be from 1 to {MAX_PASSENGERS}")))
        }
        (_, None) => Ok(passengers),
        (_, Some(_)) => Err(Invalid::new("seats", "is only for the mode notify")),
    }
}

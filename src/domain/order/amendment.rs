//! Changes to an order's criteria, and their checks. A new order's criteria pass through here too.

use std::{collections::BTreeMap, str::FromStr};

use itertools::Itertools;
use serde::Deserialize;
use serde_with::rust::double_option;
use utoipa::ToSchema;

use super::{
    Abilities,
    options::{LongerRideRequest, Places, Split, TransferRequest},
    passenger::{MAX_PASSENGERS, Passenger, PassengerRequest, TicketKind},
    spec::{Mode, Spec},
    travellers,
};
use crate::domain::{
    calendar::{Day, Time, rfc3339},
    railway::{seats::Fen, stations::Stations},
    text::{self, Invalid, list, one_of, required},
};

const MAX_DATES: usize = 15;
const MAX_TRAINS: usize = 60;
/// Direct and fallback routes together.
pub const MAX_ROUTES: usize = 60;
const MAX_DAYS_AHEAD: i32 = 365;
const MAX_SUPPLIERS: usize = 60;
const MAX_METADATA: usize = 20;
const MAX_METADATA_KEY: usize = 64;
const MAX_METADATA_VALUE: usize = 500;

const STUDENT_WARNING: &str = "passengers: only the adult stock is watched. The student stock can \
    differ, so a seat may be missed, or be refused to a student";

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
    #[serde(with = "double_option")]
    #[schema(value_type = Option<Split>)]
    pub split: Option<Option<String>>,
    #[serde(with = "double_option")]
    #[schema(value_type = Option<LongerRideRequest>)]
    pub longer_ride: Option<Option<LongerRideRequest>>,
    #[serde(with = "double_option")]
    #[schema(value_type = Option<TransferRequest>)]
    pub transfer: Option<Option<TransferRequest>>,
    #[serde(with = "double_option")]
    #[schema(value_type = Option<Places>)]
    pub places: Option<Option<String>>,
    #[serde(with = "double_option")]
    #[schema(value_type = Option<bool>)]
    pub waitlist: Option<Option<bool>>,
    #[serde(with = "double_option")]
    #[schema(value_type = Option<Vec<String>>)]
    pub suppliers: Option<Option<Vec<String>>>,
    /// Replaces all of it.
    #[serde(with = "double_option")]
    #[schema(value_type = Option<BTreeMap<String, String>>)]
    pub metadata: Option<Option<BTreeMap<String, String>>>,
    /// As many as before. An id number that is masked as in the order's answer stays as it is.
    pub passengers: Option<Vec<PassengerRequest>>,
    /// The known nodes that read only an older stored format.
    #[serde(skip)]
    pub outdated_nodes: Vec<String>,
    /// Those that the order's distributor may buy from.
    #[serde(skip)]
    pub known_suppliers: Vec<Abilities>,
}

impl Amendment {
    /// On an error, `spec` is left half changed: work on a copy.
    pub fn apply(&self, spec: &mut Spec, table: &Stations, now: Time) -> Result<(), Invalid> {
        // These warnings are worked out afresh at the end.
        let outdated = spec.contradictions();
        spec.warnings.retain(|warning| !outdated.contains(warning) && warning != STUDENT_WARNING);
        if let Some(typed) = &self.passengers {
            spec.passengers = replace_passengers(spec, typed)?.into();
        }
        if spec.passengers.iter().any(|one| one.ticket == TicketKind::Student) {
            spec.warnings.push(STUDENT_WARNING.into());
        }
        self.apply_options(spec, table)?;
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
        let routes = spec.direct_routes();
        if routes > MAX_ROUTES {
            let cause =
                format!("with from and to they make {routes} routes; the limit is {MAX_ROUTES}");
            return Err(Invalid::new("dates", cause));
        }
        spec.warnings.extend(spec.contradictions());
        spec.check_format(&self.outdated_nodes)
    }

    fn apply_options(&self, spec: &mut Spec, table: &Stations) -> Result<(), Invalid> {
        let asked = &mut spec.asked;
        keyword::<Split>(&mut asked.split, "split", &self.split)?;
        keyword::<Places>(&mut asked.places, "places", &self.places)?;
        if let Some(typed) = &self.longer_ride {
            asked.longer_ride = typed.as_ref().map(LongerRideRequest::check).transpose()?;
        }
        if let Some(typed) = &self.transfer {
            asked.transfer = typed.as_ref().map(|typed| typed.check(table)).transpose()?;
        }
        if let Some(typed) = &self.metadata {
            asked.metadata = typed.clone().unwrap_or_default();
            check_metadata(&asked.metadata)?;
        }
        if let Some(typed) = &self.suppliers {
            let typed = typed.as_deref().unwrap_or_default();
            let name = |typed: &str| Abilities::find(&self.known_suppliers, typed);
            asked.suppliers = list("suppliers", typed, MAX_SUPPLIERS, name)?;
        }
        asked.waitlist = self.waitlist.map_or(asked.waitlist, Option::unwrap_or_default);
        asked.check_options(table)?;
        let can_queue = |one: &Abilities| one.waitlist && asked.allows_supplier(&one.name);
        let is_changed = self.waitlist.is_some() || self.suppliers.is_some();
        if asked.waitlist && is_changed && !self.known_suppliers.iter().any(can_queue) {
            return Err(Invalid::new("waitlist", "no supplier that this order may use has one"));
        }
        Ok(())
    }
}

fn check_metadata(metadata: &BTreeMap<String, String>) -> Result<(), Invalid> {
    if metadata.len() > MAX_METADATA {
        let cause = format!("has {} keys; the limit is {MAX_METADATA}", metadata.len());
        return Err(Invalid::new("metadata", cause));
    }
    for (key, value) in metadata {
        let of_key = |why: Invalid| Invalid::new("metadata", format!("a key {}", why.cause));
        text::check("", key, MAX_METADATA_KEY).map_err(of_key)?;
        if !value.is_empty() {
            text::check(&format!("metadata.{key}"), value, MAX_METADATA_VALUE)?;
        }
    }
    Ok(())
}

/// The default is kept as `None`, so that it is stored as format 1 stores it.
fn keyword<T>(
    kept: &mut Option<T>,
    field: &str,
    typed: &Option<Option<String>>,
) -> Result<(), Invalid>
where
    T: FromStr + strum::VariantNames + Default + PartialEq,
{
    if let Some(typed) = typed {
        let value = typed.as_deref().map(|typed| one_of(field, &text::word(typed))).transpose()?;
        *kept = value.filter(|value| *value != T::default());
    }
    Ok(())
}

fn replace_passengers(spec: &Spec, typed: &[PassengerRequest]) -> Result<Vec<Passenger>, Invalid> {
    let count = spec.passengers.len();
    if typed.len() != count {
        let cause = format!("lists {}, and their number must stay {count}", typed.len());
        return Err(Invalid::new("passengers", cause));
    }
    let mut typed = typed.to_vec();
    for (new, old) in typed.iter_mut().zip(spec.passengers.iter()) {
        new.normalise();
        // Masks are alike for many numbers, so the name must show that it is the same person.
        if new.name == old.name && new.id_number == old.clone().masked().id_number {
            new.id_number = old.id_number.clone();
        }
    }
    passengers(&typed, spec.asked.mode)
}

fn replace<T>(kept: &mut Vec<T>, field: &str, typed: &Option<Vec<String>>) -> Result<(), Invalid>
where
    T: FromStr<Err = String> + PartialEq,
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

pub(super) fn passengers(
    typed: &[PassengerRequest],
    mode: Mode,
) -> Result<Vec<Passenger>, Invalid> {
    let refuse = |cause: String| Err(Invalid::new("passengers", cause));
    if typed.len() > MAX_PASSENGERS {
        return refuse(format!("lists {}; the limit is {MAX_PASSENGERS}", typed.len()));
    }
    if typed.is_empty() && mode != Mode::Notify {
        return refuse("at least one is needed unless the mode is notify".into());
    }
    let all: Vec<Passenger> =
        typed.iter().enumerate().map(|(index, one)| Passenger::check(index, one)).try_collect()?;
    if !all.is_empty() && all.iter().all(Passenger::is_child) {
        return refuse("children cannot travel alone".into());
    }
    travellers::check_documents(&all)?;
    Ok(all)
}

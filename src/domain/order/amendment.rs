//! Changes to an order's criteria, and their checks. A new order's criteria pass through here too.

use std::{collections::BTreeMap, str::FromStr};

use itertools::Itertools;
use serde::Deserialize;
use serde_with::rust::double_option;
use utoipa::ToSchema;

use super::{
    Abilities,
    ends::StationList,
    options::{LongerRideRequest, Places, Split, TransferRequest},
    passenger::{MAX_PASSENGERS, Passenger, PassengerRequest},
    spec::{Mode, Spec},
    travellers,
};
use crate::domain::{
    calendar::{Day, Time, rfc3339},
    message::{Message, msg},
    railway::{route::Telecode, seats::Fen, stations::Stations},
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

/// Changes to a watching order. An absent field stays as it is, and `null` clears a limit.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Amendment {
    /// The order's version as last read. If it has changed since, the answer is 409.
    pub version: Option<i32>,
    /// Why, for the order's history and its distributor.
    pub reason: Option<String>,
    pub from: Option<StationList>,
    pub to: Option<StationList>,
    pub same_city: Option<bool>,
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
    /// As many as before. Under an unchanged name, an id number that is masked stays as it is.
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
        let outdated = spec.own_warnings().iter().map(Invalid::to_string).collect_vec();
        spec.drop_warnings(|warning| outdated.iter().any(|text| text == warning));
        if let Some(typed) = &self.passengers {
            spec.passengers = replace_passengers(spec, typed)?.into();
        }
        self.apply_stations(spec, table)?;
        self.apply_options(spec, table)?;
        if let Some(typed) = &self.dates {
            let past;
            (spec.asked.dates, past) = dates(typed, now.day())?;
            spec.drop_warnings(|warning| warning.starts_with("dates:"));
            past.into_iter().for_each(|date| spec.warn("dates", msg::date_dropped(date)));
        }
        let asked = &mut spec.asked;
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
            return Err(Invalid::new("deadline", msg::has_passed(deadline)));
        }
        let routes = spec.direct_routes();
        if routes > MAX_ROUTES {
            return Err(Invalid::new("dates", msg::too_many_routes(routes, MAX_ROUTES)));
        }
        for Invalid { field, cause } in spec.own_warnings() {
            spec.warn(&field, cause);
        }
        spec.check_format(&self.outdated_nodes)
    }

    /// Whether it could take the order to other shards.
    pub fn names_stations(&self) -> bool {
        self.from.is_some() || self.to.is_some() || self.same_city.is_some()
    }

    fn apply_stations(&self, spec: &mut Spec, table: &Stations) -> Result<(), Invalid> {
        let end = |field: &str, typed: &Option<StationList>, kept: &[Telecode]| match typed {
            Some(typed) => typed.resolve(field, table),
            None => Ok(kept.to_vec()),
        };
        let asked = &mut spec.asked;
        let from = end("from", &self.from, &asked.from)?;
        let to = end("to", &self.to, &asked.to)?;
        let same_city = self.same_city.unwrap_or(asked.same_city);
        if (&from, &to, same_city) == (&asked.from, &asked.to, asked.same_city) {
            return Ok(());
        }
        (asked.from, asked.to, asked.same_city) = (from, to, same_city);
        if spec.first_legs.is_empty() {
            spec.first_legs = spec.legs.clone();
        }
        spec.lay_out_legs(table)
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
            return Err(Invalid::new("waitlist", msg::no_waitlist_supplier()));
        }
        Ok(())
    }
}

fn check_metadata(metadata: &BTreeMap<String, String>) -> Result<(), Invalid> {
    if metadata.len() > MAX_METADATA {
        let cause = msg::too_many_keys(metadata.len(), MAX_METADATA);
        return Err(Invalid::new("metadata", cause));
    }
    for (key, value) in metadata {
        let of_key = |why: Invalid| Invalid::new("metadata", msg::bad_key(why.cause));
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
        let cause = msg::party_size_is_fixed(typed.len(), count);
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
    T: FromStr<Err = Message> + PartialEq,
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
    parse: impl Fn(&str) -> Result<T, Message>,
) -> Result<(), Invalid> {
    if let Some(typed) = typed {
        *kept = typed.as_deref().map(parse).transpose().map_err(|why| Invalid::new(field, why))?;
    }
    Ok(())
}

/// The dates to watch, and those that are past.
fn dates(typed: &[String], today: Day) -> Result<(Vec<Day>, Vec<Day>), Invalid> {
    let all = required("dates", list("dates", typed, MAX_DATES, str::parse::<Day>)?)?;
    if let Some(far) = all.iter().find(|&&date| date > today.plus(MAX_DAYS_AHEAD)) {
        return Err(Invalid::new("dates", msg::too_far_ahead(*far, MAX_DAYS_AHEAD)));
    }
    let (past, dates): (Vec<Day>, Vec<Day>) = all.into_iter().partition(|&date| date < today);
    if dates.is_empty() {
        return Err(Invalid::new("dates", msg::all_dates_past(today)));
    }
    Ok((dates, past))
}

pub(super) fn passengers(
    typed: &[PassengerRequest],
    mode: Mode,
) -> Result<Vec<Passenger>, Invalid> {
    let refuse = |cause| Err(Invalid::new("passengers", cause));
    text::at_most("passengers", typed.len(), MAX_PASSENGERS)?;
    if typed.is_empty() && mode != Mode::Notify {
        return refuse(msg::passengers_needed());
    }
    let all: Vec<Passenger> =
        typed.iter().enumerate().map(|(index, one)| Passenger::check(index, one)).try_collect()?;
    if !all.is_empty() && all.iter().all(Passenger::is_child) {
        return refuse(msg::children_alone());
    }
    travellers::check_documents(&all)?;
    Ok(all)
}

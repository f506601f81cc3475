//! Orders as distributors send them, and the checks on what can never be amended.

use std::{collections::BTreeMap, str::FromStr};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Abilities,
    amendment::{Amendment, passengers},
    ends::StationList,
    options::{LongerRideRequest, Places, Split, TransferRequest},
    passenger::{MAX_PASSENGERS, PassengerRequest},
    spec::{Asked, Mode, Spec},
};
use crate::domain::{
    calendar::{Day, Time},
    message::msg,
    railway::{
        seats::{Class, Fen},
        stations::Stations,
    },
    text::{self, Invalid, one_of},
};

/// The longest text that MySQL can index beside a distributor's id, with room to spare.
pub const MAX_REFERENCE: usize = 255;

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
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Split>)]
    pub split: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub longer_ride: Option<LongerRideRequest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transfer: Option<TransferRequest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Places>)]
    pub places: Option<String>,
    /// Also join the railway's own waitlist (候补), which is prepaid and issues the ticket by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waitlist: Option<bool>,
    /// Buy only through these.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suppliers: Option<Vec<String>>,
    /// Up to 20 texts of the distributor's own. They are not encrypted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<BTreeMap<String, String>>,
}

/// What a new order is checked against.
pub struct Intake<'a> {
    pub stations: &'a Stations,
    pub now: Time,
    pub max_priority: i32,
    /// Those that its distributor may buy from.
    pub suppliers: &'a [Abilities],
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
        let station = |name: &String| stations.find(name).map_or(name.clone(), |c| c.to_string());
        self.reference = self.reference.trim().into();
        self.mode = Some(text::word(self.mode.as_deref().unwrap_or("ticket")));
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
        self.passengers.get_or_insert_default().iter_mut().for_each(PassengerRequest::normalise);
        self.split = self.split.as_deref().map(text::word).filter(|word| word != "never");
        self.places = self.places.as_deref().map(text::word).filter(|word| word != "preferred");
        self.waitlist.take_if(|is_wanted| !*is_wanted);
        self.suppliers.take_if(|names| names.is_empty());
        self.metadata.take_if(|metadata| metadata.is_empty());
        self.longer_ride.iter_mut().for_each(LongerRideRequest::normalise);
        self.transfer.iter_mut().for_each(|transfer| transfer.normalise(stations));
    }

    /// Checks a normalised request.
    pub fn check(self, intake: &Intake) -> Result<Spec, Invalid> {
        text::check("reference", &self.reference, MAX_REFERENCE)?;
        let mode: Mode = one_of("mode", self.mode.as_deref().unwrap_or("ticket"))?;
        if mode != Mode::Notify && intake.suppliers.is_empty() {
            return Err(Invalid::new("mode", msg::no_supplier_set_up()));
        }
        let priority = self.priority.unwrap_or_default();
        if priority > intake.max_priority {
            let cause = msg::priority_too_high(priority, intake.max_priority);
            return Err(Invalid::new("priority", cause));
        }
        let passengers = passengers(self.passengers.as_deref().unwrap_or_default(), mode)?;
        let party = party(self.seats, passengers.len() as u8, mode)?;
        let mut spec = Spec {
            passengers: passengers.into(),
            party,
            legs: Vec::new(),
            first_legs: Vec::new(),
            widened: None,
            warnings: Vec::new(),
            warning_messages: Vec::new(),
            station_names: None,
            asked: Asked {
                reference: self.reference,
                mode,
                from: Vec::new(),
                to: Vec::new(),
                same_city: false,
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
                split: None,
                longer_ride: None,
                transfer: None,
                places: None,
                waitlist: false,
                suppliers: Vec::new(),
                metadata: BTreeMap::new(),
            },
        };
        let criteria = Amendment {
            version: None,
            reason: None,
            from: Some(self.from),
            to: Some(self.to),
            same_city: self.same_city,
            dates: Some(self.dates),
            trains: self.trains,
            exclude_trains: self.exclude_trains,
            train_types: self.train_types,
            classes: Some(self.classes),
            depart: Some(self.depart),
            arrive_by: Some(self.arrive_by),
            max_fare_fen: Some(self.max_fare_fen),
            deadline: Some(self.deadline),
            split: Some(self.split),
            longer_ride: Some(self.longer_ride),
            transfer: Some(self.transfer),
            places: Some(self.places),
            waitlist: Some(self.waitlist),
            suppliers: Some(self.suppliers),
            metadata: Some(self.metadata),
            passengers: None,
            known_suppliers: intake.suppliers.into(),
            outdated_nodes: intake.outdated_nodes.into(),
        };
        criteria.apply(&mut spec, intake.stations, intake.now)?;
        Ok(spec)
    }
}

fn party(seats: Option<u8>, passengers: u8, mode: Mode) -> Result<u8, Invalid> {
    match (mode, seats) {
        (Mode::Notify, None) => Ok(1),
        (Mode::Notify, Some(seats)) if (1..=MAX_PASSENGERS as u8).contains(&seats) => Ok(seats),
        (Mode::Notify, Some(_)) => Err(Invalid::new("seats", msg::out_of_range(1, MAX_PASSENGERS))),
        (_, None) => Ok(passengers),
        (_, Some(_)) => Err(Invalid::new("seats", msg::seats_only_for_notify())),
    }
}

//! An order as it was accepted: checked, and in telecodes.

use std::{collections::BTreeMap, sync::Arc};

use chrono::{DateTime, FixedOffset};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Buyer, Passenger, Places, is_among,
    journey::Journey,
    options::{LongerRide, Split, Transfer},
    passenger::TicketKind,
    want::{Itinerary, Leg, Memory, Named, Terms, Want},
};
use crate::domain::{
    calendar::{Day, Time, Window},
    message::{Arg, Message, msg},
    railway::{
        route::Telecode,
        seats::{Class, Fen, TrainNumber, TrainType},
        stations::Stations,
    },
    text::Invalid,
};

/// Of a supplier's words, or of a reason.
pub const MAX_QUOTED: usize = 200;

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Mode {
    #[default]
    Ticket,
    Hold,
    Notify,
}

/// Stored as JSON.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    pub asked: Asked,
    /// Stored apart, and encrypted.
    #[serde(skip)]
    pub passengers: Arc<[Passenger]>,
    /// Passengers, or the seats that a `notify` order waits for.
    pub party: u8,
    /// Fixed when the stations are given, so that a newer station table never moves an order between shards.
    pub legs: Vec<Leg>,
    /// The stations that match at each end, where `same_city` widened them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub widened: Option<(Vec<Telecode>, Vec<Telecode>)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// The messages behind them. Format 1 keeps only the texts up to date.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warning_messages: Vec<Message>,
    /// Its legs at intake, once they have been changed. They decide its home.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub first_legs: Vec<Leg>,
    /// What each typed station name meant at intake: names move between telecodes. Format 1
    /// leaves it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub station_names: Option<BTreeMap<String, Telecode>>,
}

/// The fields that an answer repeats from the request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Asked {
    pub reference: String,
    pub mode: Mode,
    pub from: Vec<Telecode>,
    pub to: Vec<Telecode>,
    pub same_city: bool,
    pub dates: Vec<Day>,
    pub trains: Vec<TrainNumber>,
    pub exclude_trains: Vec<TrainNumber>,
    pub train_types: Vec<TrainType>,
    pub classes: Vec<Class>,
    pub depart: Option<Window>,
    pub arrive_by: Option<DateTime<FixedOffset>>,
    pub max_fare_fen: Option<Fen>,
    pub deadline: Option<DateTime<FixedOffset>>,
    pub priority: i32,
    /// Only on a `notify` order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seats: Option<u8>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub split: Option<Split>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub longer_ride: Option<LongerRide>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transfer: Option<Transfer>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub places: Option<Places>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub waitlist: bool,
    /// Left out if any will do.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suppliers: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub metadata: BTreeMap<String, String>,
}

impl Asked {
    pub fn allows_supplier(&self, name: &str) -> bool {
        is_among(&self.suppliers, name)
    }

    /// Refuses options that cannot go together.
    pub(super) fn check_options(&self, table: &Stations) -> Result<(), Invalid> {
        let mut via = self.transfer.iter().flat_map(|transfer| &transfer.via);
        if let Some(end) = via.find(|one| self.from.contains(one) || self.to.contains(one)) {
            let cause = msg::via_is_an_end(table.name(*end));
            return Err(Invalid::new("transfer.via", cause));
        }
        let is_notify = self.mode == Mode::Notify;
        let (field, cause) = match self.split.unwrap_or_default() {
            Split::Classes | Split::OneByOne if is_notify => ("split", msg::notify_cannot_split()),
            _ if is_notify && self.places == Some(Places::Required) => {
                ("places", msg::notify_sees_no_places())
            }
            Split::OneByOne if self.transfer.is_some() => {
                ("split", msg::one_by_one_with_transfer())
            }
            Split::OneByOne if self.mode == Mode::Hold => ("split", msg::one_by_one_with_hold()),
            Split::OneByOne if self.waitlist => ("split", msg::one_by_one_with_waitlist()),
            _ if self.waitlist && self.mode != Mode::Ticket => {
                ("waitlist", msg::waitlist_needs_ticket_mode())
            }
            _ if self.waitlist && self.places == Some(Places::Required) => {
                ("waitlist", msg::waitlist_takes_any_place())
            }
            _ => return Ok(()),
        };
        Err(Invalid::new(field, cause))
    }

    /// The first of these options that it sets to anything but its default.
    pub(super) fn first_option(&self) -> Option<&'static str> {
        let set = [
            ("split", self.split.is_some()),
            ("longer_ride", self.longer_ride.is_some()),
            ("transfer", self.transfer.is_some()),
            ("places", self.places.is_some()),
        ];
        set.into_iter().find_map(|(field, is_set)| is_set.then_some(field))
    }
}

impl Spec {
    /// The first field for which a node of format 1 would misread it.
    pub fn field_of_format_2(&self) -> Option<String> {
        let of_passenger = |(index, passenger): (usize, &Passenger)| {
            Some(format!("passengers[{index}].{}", passenger.field_of_format_2()?))
        };
        let asked = &self.asked;
        let others = [
            ("waitlist", asked.waitlist),
            ("suppliers", !asked.suppliers.is_empty()),
            ("metadata", !asked.metadata.is_empty()),
            ("from", !self.first_legs.is_empty()),
        ];
        let other = others.into_iter().find_map(|(field, is_set)| is_set.then_some(field));
        let option = asked.first_option().or(other).map(String::from);
        option.or_else(|| self.passengers.iter().enumerate().find_map(of_passenger))
    }

    pub(super) fn check_format(&self, outdated_nodes: &[String]) -> Result<(), Invalid> {
        let field = self.field_of_format_2().filter(|_| !outdated_nodes.is_empty());
        let Some(field) = field else { return Ok(()) };
        let what = if field.ends_with("id_type") { "residence_permit" } else { "it" };
        let cause = msg::needs_format_2(Arg::word(what), Arg::list(outdated_nodes));
        Err(Invalid::new(field, cause))
    }

    pub(super) fn warn(&mut self, field: &str, cause: Message) {
        let warning = Message::from(Invalid::new(field, cause));
        self.warnings.push(warning.to_string());
        self.warning_messages.push(warning);
    }

    /// By their English texts, which every release stores.
    pub(super) fn drop_warnings(&mut self, is_outdated: impl Fn(&str) -> bool) {
        self.warnings.retain(|text| !is_outdated(text));
        self.warning_messages.retain(|message| self.warnings.contains(&message.to_string()));
    }

    pub(super) fn direct_routes(&self) -> usize {
        self.legs.iter().dedup_by(|a, b| a.cities == b.cities).count() * self.asked.dates.len()
    }

    /// Another party's words, fit to be stored unencrypted and shown.
    pub fn quotable(&self, words: &str) -> String {
        let replace = |words: String, secret: &str, mask: &str| {
            let spellings = [secret.into(), secret.to_uppercase(), secret.to_lowercase()];
            spellings.iter().fold(words, |words, spelling| words.replace(spelling, mask))
        };
        let hide = |words: String, one: &Passenger| {
            let words = replace(words, &one.id_number, &one.clone().masked().id_number);
            replace(words, &one.name, "***")
        };
        let hidden = self.passengers.iter().fold(words.into(), hide);
        hidden.trim().chars().filter(|c| !c.is_control()).take(MAX_QUOTED).collect()
    }

    pub fn requires_places(&self) -> bool {
        self.asked.places == Some(Places::Required)
    }

    /// The warnings that follow from the order alone, such as for a limit that no offer can meet.
    pub(super) fn own_warnings(&self) -> Vec<Invalid> {
        let asked = &self.asked;
        let terms = self.want(Memory::default()).terms;
        let mut warnings = Vec::new();
        let mut warn = |field: &str, cause| warnings.push(Invalid::new(field, cause));
        if self.passengers.iter().any(|one| one.ticket == TicketKind::Student) {
            warn("passengers", msg::student_stock());
        }
        for train in asked.trains.iter().filter(|train| !terms.allows(**train)) {
            warn("trains", msg::train_ruled_out(*train));
        }
        if terms.arrive_by.is_some_and(|by| asked.dates.iter().all(|date| by < date.at(0))) {
            warn("arrive_by", msg::arrival_before_dates());
        }
        if asked.max_fare_fen == Some(Fen(0)) {
            warn("max_fare_fen", msg::fare_cap_is_zero());
        }
        if asked.longer_ride.is_some_and(|longer| longer.before == 0 && longer.after == 0) {
            warn("longer_ride", msg::longer_ride_adds_nothing());
        }
        let has_wish = |one: &Passenger| one.berth.is_some() || one.seat.is_some();
        if self.requires_places() && !self.passengers.iter().any(has_wish) {
            warn("places", msg::no_place_is_named());
        }
        let required = &terms.journey().required_berths;
        for class in asked.classes.iter().filter(|class| !class.berths().is_empty()) {
            for berth in required.iter().filter(|berth| !class.berths().contains(berth)) {
                warn("places", msg::class_lacks_berth(*class, Arg::word(berth)));
            }
        }
        warnings
    }

    /// The stations at each end: those named, then those that `same_city` added. It adds none of
    /// a city that lies at both ends, though format 1 stored them.
    pub(super) fn ends_by_preference(&self) -> (Vec<Telecode>, Vec<Telecode>) {
        let Asked { from, to, .. } = &self.asked;
        let Some((wide_from, wide_to)) = &self.widened else { return (from.clone(), to.clone()) };
        let end = |named: &[Telecode], wide: &[Telecode], other_end: &[Telecode]| {
            let added = wide.iter().filter(|station| !other_end.contains(station));
            named.iter().chain(added).copied().unique().collect()
        };
        (end(from, wide_from, wide_to), end(to, wide_to, wide_from))
    }

    pub fn want(&self, memory: Memory) -> Want {
        let asked = &self.asked;
        let (from, to) = self.ends_by_preference();
        let named = Named { from: asked.from.len() as u8, to: asked.to.len() as u8 };
        // A `notify` order's party is its `seats`, whoever it lists.
        let buys_for = self.passengers.iter().filter(|_| asked.mode != Mode::Notify);
        Want {
            itinerary: Itinerary { legs: self.legs[..].into(), dates: asked.dates[..].into() },
            trains: asked.trains[..].into(),
            terms: Terms {
                priority: asked.priority,
                notify: asked.mode == Mode::Notify,
                party: self.party,
                from: from[..].into(),
                to: to[..].into(),
                classes: asked.classes[..].into(),
                train_types: asked.train_types[..].into(),
                exclude_trains: asked.exclude_trains.clone(),
                depart: asked.depart,
                arrive_by: asked.arrive_by.map(Time::from),
                max_fare: asked.max_fare_fen,
                memory,
                same_city: asked.same_city.then_some(named),
                children: buys_for.filter(|one| one.is_child()).count() as u8,
                journey: asked.first_option().map(|_| self.journey().into()),
                suppliers: asked.suppliers[..].into(),
                joining: None,
            },
            buyer: Buyer::default(),
        }
    }

    /// As it is before the order has fallback routes or tickets.
    pub(super) fn journey(&self) -> Journey {
        let asked = &self.asked;
        let required = || self.passengers.iter().filter(|_| self.requires_places());
        Journey {
            split: asked.split.unwrap_or_default(),
            longer_ride: asked.longer_ride,
            transfer: asked.transfer.clone(),
            required_berths: required().filter_map(|one| one.berth).sorted().dedup().collect(),
            requires_seat_sides: required().any(|one| one.seat.is_some()),
            digest: xxh3_64(format!("{:?}{:?}", asked.dates, asked.trains).as_bytes()),
            ..Journey::default()
        }
    }
}

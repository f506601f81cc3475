//! Passengers, and the checks on their documents.

use std::fmt;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::domain::{
    message::{Message, msg},
    railway::places::{Berth, SeatSide},
    text::{self, Invalid, one_of},
};

pub const MAX_PASSENGERS: usize = 9;
const MAX_NAME: usize = 200;
const MAX_ID_NUMBER: usize = 64;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum IdType {
    ResidentId,
    Passport,
    HkMacauPermit,
    TaiwanPermit,
    ForeignResidence,
    ResidencePermit,
}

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
pub enum TicketKind {
    #[default]
    Adult,
    Child,
    Student,
    Veteran,
}

/// A passenger as the distributor sent it.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PassengerRequest {
    pub name: String,
    #[schema(value_type = IdType)]
    pub id_type: String,
    pub id_number: String,
    #[schema(value_type = Option<TicketKind>)]
    pub ticket: Option<String>,
    /// It applies to sleepers.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Berth>)]
    pub berth: Option<String>,
    /// It applies to the classes whose seats have letters.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<SeatSide>)]
    pub seat: Option<String>,
}

impl PassengerRequest {
    pub(super) fn normalise(&mut self) {
        self.name = self.name.trim().into();
        self.id_type = text::word(&self.id_type);
        self.id_number = text::code(&self.id_number);
        self.ticket = Some(text::word(self.ticket.as_deref().unwrap_or("adult")));
        self.berth = self.berth.as_deref().map(text::word);
        self.seat = self.seat.as_deref().map(text::word);
    }
}

impl fmt::Debug for PassengerRequest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("PassengerRequest")
    }
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Passenger {
    pub name: String,
    pub id_type: IdType,
    pub id_number: String,
    pub ticket: TicketKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub berth: Option<Berth>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seat: Option<SeatSide>,
}

/// Shows nothing personal, so that no log line can.
impl fmt::Debug for Passenger {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Passenger({:?})", self.ticket)
    }
}

impl Passenger {
    /// Errors never repeat the name or the number.
    pub(super) fn check(index: usize, request: &PassengerRequest) -> Result<Self, Invalid> {
        let checked = || {
            text::check("name", &request.name, MAX_NAME)?;
            text::check("id_number", &request.id_number, MAX_ID_NUMBER)?;
            if request.id_number.starts_with("**") {
                return Err(Invalid::new("id_number", msg::id_is_masked()));
            }
            let id_type = one_of("id_type", &request.id_type)?;
            if id_type == IdType::ResidentId {
                resident_id(&request.id_number).map_err(|why| Invalid::new("id_number", why))?;
            }
            let ticket = request.ticket.as_deref().map(|kind| one_of("ticket", kind));
            Ok(Self {
                name: request.name.clone(),
                id_type,
                id_number: request.id_number.clone(),
                ticket: ticket.transpose()?.unwrap_or_default(),
                berth: request.berth.as_deref().map(|berth| one_of("berth", berth)).transpose()?,
                seat: request.seat.as_deref().map(|side| one_of("seat", side)).transpose()?,
            })
        };
        checked().map_err(|invalid: Invalid| invalid.within(&format!("passengers[{index}]")))
    }

    /// The field for which a node of format 1 would misread an order with this passenger.
    pub(super) fn field_of_format_2(&self) -> Option<&'static str> {
        let set = [
            ("id_type", self.id_type == IdType::ResidencePermit),
            ("berth", self.berth.is_some()),
            ("seat", self.seat.is_some()),
        ];
        set.into_iter().find_map(|(field, is_set)| is_set.then_some(field))
    }

    pub fn is_child(&self) -> bool {
        self.ticket == TicketKind::Child
    }

    pub fn masked(mut self) -> Self {
        self.id_number = masked_number(&self.id_number);
        self
    }
}

/// Keeps at most a third of the number, and never more than its last four characters.
pub fn masked_number(number: &str) -> String {
    let length = number.chars().count();
    let hidden = length - (length / 3).min(4);
    std::iter::repeat_n('*', hidden).chain(number.chars().skip(hidden)).collect()
}

/// GB 11643: 17 digits holding a birth date, then an ISO 7064 MOD 11-2 check character.
fn resident_id(number: &str) -> Result<(), Message> {
    let Some((check, digits)) = number.as_bytes().split_last().filter(|_| number.len() == 18)
    else {
        return Err(msg::id_length());
    };
    if !digits.iter().all(u8::is_ascii_digit) {
        return Err(msg::id_digits());
    }
    let sum = digits.iter().fold(0, |sum, digit| (sum + usize::from(digit - b'0')) * 2 % 11);
    if b"10X98765432"[sum] != *check {
        return Err(msg::id_checksum());
    }
    match NaiveDate::parse_from_str(&number[6..14], "%Y%m%d") {
        Ok(_) => Ok(()),
        Err(_) => Err(msg::id_birth_date()),
    }
}

//! Trains, seat classes, and what one poll saw of them.

use std::{
    fmt,
    iter::Sum,
    num::NonZeroU8,
    ops::{Add, AddAssign},
    str::FromStr,
};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use strum::{IntoEnumIterator, IntoStaticStr};
use utoipa::ToSchema;

use super::{
    places::Berth,
    route::{Pair, Telecode},
};
use crate::domain::{
    calendar::{Clock, Day, Time},
    message::{Arg, Message, as_arg, msg},
    text::{self, text_or_compact},
};

/// Money, in hundredths of a yuan.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
)]
#[schema(value_type = u32, format = Int64)]
pub struct Fen(pub u32);

impl Fen {
    pub fn times(self, seats: u8) -> Self {
        Self(self.0.saturating_mul(seats.into()))
    }

    pub fn is_zero(&self) -> bool {
        self.0 == 0
    }
}

/// It saturates, since a supplier may state any sum.
impl Add for Fen {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Fen {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Fen {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self(0), Add::add)
    }
}

impl fmt::Display for Fen {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "¥{}.{:02}", self.0 / 100, self.0 % 100)
    }
}

impl From<Fen> for Arg {
    fn from(sum: Fen) -> Self {
        Self::Money { fen: sum.0.into() }
    }
}

as_arg!(Text: TrainNumber);
as_arg!(word: Class, TrainType);

/// A public train number such as `G1` or `1461`: up to two letters, then up to five digits.
/// Packed as `digits << 10 | second letter << 5 | first letter`, with 0 for no letter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TrainNumber(u32);
text_or_compact!(TrainNumber);

impl TrainNumber {
    pub fn kind(self) -> TrainType {
        TrainType((self.0 & 31) as u8)
    }
}

impl FromStr for TrainNumber {
    type Err = Message;

    fn from_str(typed: &str) -> Result<Self, Message> {
        let clean = text::code(typed.trim_end().trim_end_matches('次'));
        let (letters, digits) =
            clean.split_at(clean.bytes().take_while(u8::is_ascii_uppercase).count());
        let shaped = letters.len() <= 2 && digits.bytes().all(|byte| byte.is_ascii_digit());
        match digits.parse::<u32>() {
            Ok(number @ 1..=99_999) if shaped => {
                let prefix = letters.bytes().rfold(0, |all, l| all << 5 | u32::from(l - b'@'));
                Ok(Self(number << 10 | prefix))
            }
            _ => Err(msg::not_a_train(Arg::typed(typed))),
        }
    }
}

impl fmt::Display for TrainNumber {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for letter in [self.0 & 31, self.0 >> 5 & 31].into_iter().filter(|&letter| letter > 0) {
            fmt::Write::write_char(out, char::from(b'@' + letter as u8))?;
        }
        write!(out, "{}", self.0 >> 10)
    }
}

/// A train number's leading letter, from 1 for A; 0 is `other`, a number that is all digits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TrainType(u8);
text_or_compact!(TrainType);

impl FromStr for TrainType {
    type Err = Message;

    fn from_str(typed: &str) -> Result<Self, Message> {
        match text::code(typed).as_str() {
            "OTHER" | "其他" => Ok(Self(0)),
            code => match code.as_bytes() {
                [letter @ b'A'..=b'Z'] => Ok(Self(letter - b'@')),
                _ => Err(msg::not_a_train_type(Arg::typed(typed))),
            },
        }
    }
}

impl fmt::Display for TrainType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            0 => out.write_str("other"),
            letter => char::from(b'@' + letter).fmt(out),
        }
    }
}

// Stored books number the classes by position: add new ones at the end.
/// A seat class.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    IntoStaticStr,
    strum::EnumIter,
    strum::EnumCount,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Class {
    Business,
    Premier,
    PreferredFirst,
    First,
    Second,
    SecondCompartment,
    DeluxeSleeper,
    DeluxeEmuSleeper,
    SoftSleeper,
    FirstSleeper,
    EmuSleeper,
    HardSleeper,
    SecondSleeper,
    SoftSeat,
    HardSeat,
    Standing,
    Other,
}

impl Class {
    /// The Chinese name, the railway's code, and the field of a row that counts these seats.
    /// Standing room is marked `W` here, but is sold under the train's base class.
    const fn facts(self) -> (&'static str, u8, usize) {
        match self {
            Self::Business => ("商务座", b'9', 32),
            Self::Premier => ("特等座", b'P', 25),
            Self::PreferredFirst => ("优选一等座", b'D', 20),
            Self::First => ("一等座", b'M', 31),
            Self::Second => ("二等座", b'O', 30),
            Self::SecondCompartment => ("二等包座", b'S', 30),
            Self::DeluxeSleeper => ("高级软卧", b'6', 21),
            Self::DeluxeEmuSleeper => ("高级动卧", b'A', 21),
            Self::SoftSleeper => ("软卧", b'4', 23),
            Self::FirstSleeper => ("一等卧", b'I', 23),
            Self::EmuSleeper => ("动卧", b'F', 23),
            Self::HardSleeper => ("硬卧", b'3', 28),
            Self::SecondSleeper => ("二等卧", b'J', 28),
            Self::SoftSeat => ("软座", b'2', 24),
            Self::HardSeat => ("硬座", b'1', 29),
            Self::Standing => ("无座", b'W', 26),
            Self::Other => ("其他", b'H', 22),
        }
    }

    pub const fn chinese(self) -> &'static str {
        self.facts().0
    }

    pub const fn code(self) -> u8 {
        self.facts().1
    }

    pub const fn cell(self) -> usize {
        self.facts().2
    }

    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl FromStr for Class {
    type Err = Message;

    fn from_str(typed: &str) -> Result<Self, Message> {
        let clean = text::code(typed).replace([' ', '-'], "_");
        Self::iter()
            .find(|class| {
                class.name().eq_ignore_ascii_case(&clean)
                    || matches!(class.chinese().strip_prefix(&clean), Some("" | "座"))
            })
            .ok_or_else(|| {
                let known = Self::iter().map(|class| format!("{class} ({})", class.chinese()));
                msg::not_a_class(Arg::typed(typed), Arg::list(known), Arg::list(Self::iter()))
            })
    }
}

impl fmt::Display for Class {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TrainStatus {
    OnSale,
    SoldOut,
    NotOnSale,
    Suspended,
}

/// One class on one row.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Seats {
    pub class: Class,
    pub count: u8,
    pub fare: Option<Fen>,
}

impl Seats {
    /// The railway counts to 20; this stands for "21 or more".
    pub const PLENTY: u8 = 21;
}

/// One train between two stations. Stored in its field order: see `adapters/wire`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub train: TrainNumber,
    /// The railway's own id for the run, which suppliers need.
    pub train_id: Box<str>,
    pub stations: Pair,
    pub depart: Clock,
    pub arrive: Clock,
    pub duration_min: u16,
    pub status: TrainStatus,
    pub sale_start: Option<Time>,
    /// The class under which standing room is sold.
    pub base_class: Class,
    pub seats: SmallVec<[Seats; 4]>,
    /// The railway's own codes, where it lists the train under a station's twin telecode.
    #[serde(skip)]
    pub sold_as: Option<Pair>,
    #[serde(skip)]
    pub run: Option<Run>,
    /// `seats` has only the upper berth's fare.
    #[serde(skip)]
    pub berths: Box<[BerthFare]>,
    /// The classes whose waitlist is open and not full.
    #[serde(skip)]
    pub waitlists: ClassSet,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct ClassSet(u32);

impl ClassSet {
    pub fn contains(self, class: Class) -> bool {
        self.0 >> class as u32 & 1 == 1
    }
}

impl FromIterator<Class> for ClassSet {
    fn from_iter<I: IntoIterator<Item = Class>>(classes: I) -> Self {
        Self(classes.into_iter().fold(0, |set, class| set | 1 << class as u32))
    }
}

/// Where a row lies in its train's run. Rows with one train id and origin day are of one run.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub origin_day: Day,
    /// As the stop list numbers them.
    pub from_stop: NonZeroU8,
    pub to_stop: NonZeroU8,
}

impl Row {
    pub fn departs(&self, date: Day) -> Time {
        date.at(self.depart.0)
    }

    pub fn arrives(&self, date: Day) -> Time {
        date.at(self.depart.0.saturating_add(self.duration_min))
    }

    /// The offers that have seats.
    pub fn on_sale(&self, date: Day) -> impl Iterator<Item = Offer> {
        let is_selling = self.status == TrainStatus::OnSale;
        let left = self.seats.iter().filter(move |seats| is_selling && seats.count > 0);
        left.map(move |seats| Offer::new(date, self, *seats))
    }

    /// When its sale opens, if that is still to come.
    pub fn opens_after(&self, now: Time) -> Option<Time> {
        self.sale_start.filter(|start| self.status == TrainStatus::NotOnSale && now < *start)
    }

    pub fn seats_of(&self, class: Class) -> Option<Seats> {
        self.seats.iter().find(|seats| seats.class == class).copied()
    }

    pub fn berth_fare(&self, class: Class, berth: Berth) -> Option<Fen> {
        let found = self.berths.iter().find(|one| (one.class, one.berth) == (class, berth));
        found.map(|one| one.fare)
    }

    pub fn key(&self, date: Day, class: Class) -> OfferKey {
        let Pair { from, to } = self.stations;
        OfferKey { date, train: self.train, from, to, class }
    }
}

/// A whole reply, reduced to what is used.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// Equal for two replies that differ only in their booking tokens.
    pub digest: u64,
    pub rows: Vec<Row>,
}

impl Snapshot {
    pub fn count(&self, key: &OfferKey) -> Option<u8> {
        let row = self.rows.iter().find(|row| row.key(key.date, key.class) == *key)?;
        Some(row.seats_of(key.class)?.count)
    }

    /// The trains of which it has no row that is `own`.
    pub fn trains_apart_from(
        &self,
        own: impl Fn(&Row) -> bool,
    ) -> impl Iterator<Item = TrainNumber> {
        let (own, others): (Vec<&Row>, Vec<&Row>) = self.rows.iter().partition(|row| own(row));
        let trains = others.into_iter().map(|row| row.train).sorted().dedup();
        trains.filter(move |train| own.iter().all(|row| row.train != *train))
    }

    pub fn serves(&self, stations: Pair) -> bool {
        self.rows.iter().any(|row| row.stations == stations)
    }
}

/// Names an offer: one class on one train between two stations on one date.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
)]
pub struct OfferKey {
    pub date: Day,
    pub train: TrainNumber,
    pub from: Telecode,
    pub to: Telecode,
    pub class: Class,
}

impl fmt::Display for OfferKey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {} {}→{} on {}", self.train, self.class, self.from, self.to, self.date)
    }
}

impl From<OfferKey> for Arg {
    fn from(key: OfferKey) -> Self {
        key.message().into()
    }
}

/// An offer as it was seen, with all that matching and a supplier need to know.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    pub key: OfferKey,
    pub train_id: Box<str>,
    pub depart: Clock,
    pub arrives: Time,
    pub class_code: char,
    pub count: u8,
    pub fare: Option<Fen>,
    /// The codes to give a supplier, where they differ from the key's: see `Row::sold_as`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sold_as: Option<Pair>,
}

impl OfferKey {
    pub fn stations(&self) -> Pair {
        Pair { from: self.from, to: self.to }
    }

    pub fn message(self) -> Message {
        msg::offer(self.train, self.class, self.from, self.to, self.date)
    }
}

impl Offer {
    pub fn new(date: Day, row: &Row, seats: Seats) -> Self {
        let paid_class = if seats.class == Class::Standing { row.base_class } else { seats.class };
        Self {
            key: row.key(date, seats.class),
            train_id: row.train_id.clone(),
            depart: row.depart,
            arrives: row.arrives(date),
            class_code: paid_class.code().into(),
            count: seats.count,
            fare: seats.fare,
            sold_as: row.sold_as,
        }
    }

    /// The offer under the railway's own station codes.
    pub fn key_for_supplier(&self) -> OfferKey {
        let Pair { from, to } = self.sold_as.unwrap_or(self.key.stations());
        OfferKey { from, to, ..self.key }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct BerthFare {
    pub class: Class,
    pub berth: Berth,
    pub fare: Fen,
}

impl Class {
    /// Empty unless it is a sleeper.
    pub fn berths(self) -> &'static [Berth] {
        match self {
            Self::HardSleeper | Self::SecondSleeper => &Berth::ALL,
            Self::DeluxeSleeper
            | Self::DeluxeEmuSleeper
            | Self::SoftSleeper
            | Self::FirstSleeper
            | Self::EmuSleeper => &[Berth::Lower, Berth::Upper],
            _ => &[],
        }
    }

    /// Other seats have only numbers, which do not say where the window is.
    pub fn has_lettered_seats(self) -> bool {
        matches!(
            self,
            Self::Business | Self::Premier | Self::PreferredFirst | Self::First | Self::Second
        )
    }
}

/// An offer, and how many of its seats.
pub type Ask = (OfferKey, u8);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn train_numbers_keep_their_spelling() {
        for (typed, shown, kind) in [
            (" g1", "G1", "G"),
            ("K5次", "K5", "K"),
            ("1461", "1461", "other"),
            ("DJ7781", "DJ7781", "D"),
        ] {
            let train: TrainNumber = typed.parse().unwrap();
            assert_eq!((train.to_string(), train.kind().to_string()), (shown.into(), kind.into()));
        }
        for typed in ["", "G", "G+1", "ABC1", "G123456", "G1A", "高1"] {
            assert!(typed.parse::<TrainNumber>().is_err(), "{typed}");
        }
    }
}

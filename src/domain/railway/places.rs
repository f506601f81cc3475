//! Places within a class: the levels of berths, and seats by the window or the aisle.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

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
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Berth {
    Lower,
    Middle,
    Upper,
}

impl Berth {
    /// In the order of the railway's levels 1, 2 and 3.
    pub const ALL: [Self; 3] = [Self::Lower, Self::Middle, Self::Upper];

    pub fn chinese(self) -> &'static str {
        match self {
            Self::Lower => "下铺",
            Self::Middle => "中铺",
            Self::Upper => "上铺",
        }
    }

    /// Reads a supplier's word for it, in English or Chinese.
    pub fn named(text: &str) -> Option<Self> {
        let text = text.trim();
        text.parse().ok().or_else(|| Self::ALL.into_iter().find(|berth| berth.chinese() == text))
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum SeatSide {
    Window,
    Aisle,
}

impl SeatSide {
    /// Of a seat such as `12A`. B is neither.
    pub fn of(seat: &str) -> Option<Self> {
        match seat.trim().trim_end_matches('号').chars().last()?.to_ascii_uppercase() {
            'A' | 'F' => Some(Self::Window),
            'C' | 'D' => Some(Self::Aisle),
            _ => None,
        }
    }
}

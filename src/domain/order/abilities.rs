//! What a supplier does, by its settings.

use std::time::Duration;

use super::MAX_PASSENGERS;
use crate::domain::{
    message::{Arg, Message, msg},
    text,
};

#[derive(Debug, Clone, PartialEq)]
pub struct Abilities {
    pub name: String,
    /// For one call.
    pub timeout: Duration,
    /// In one hold or waitlist entry.
    pub max_passengers: u8,
    pub waitlist: bool,
    /// In one entry.
    pub waitlist_choices: u8,
    /// How often a queued entry is asked about.
    pub waitlist_check: Duration,
    pub refunds: bool,
    pub listing: bool,
}

impl Abilities {
    /// Those of a supplier that only holds and issues seats.
    pub fn plain(name: &str) -> Self {
        Self {
            name: name.into(),
            timeout: Duration::from_secs(5),
            max_passengers: MAX_PASSENGERS as u8,
            waitlist: false,
            waitlist_choices: 6,
            waitlist_check: Duration::from_secs(60),
            refunds: false,
            listing: false,
        }
    }

    /// The name of the one that was typed, in whatever letter case.
    pub fn find(known: &[Self], typed: &str) -> Result<String, Message> {
        let names = known.iter().map(|one| one.name.as_str());
        let exact = names.clone().find(|name| *name == typed.trim());
        let found = exact.or(names.clone().find(|name| text::word(name) == text::word(typed)));
        found
            .map(String::from)
            .ok_or_else(|| msg::not_among_suppliers(Arg::typed(typed), Arg::list(names)))
    }
}

/// Whether a list that limits suppliers has this one. An empty list limits nothing.
pub fn is_among(allowed: &[String], supplier: &str) -> bool {
    allowed.is_empty() || allowed.iter().any(|name| name == supplier)
}

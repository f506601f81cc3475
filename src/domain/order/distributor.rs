//! Who places orders.

use std::iter;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Abilities, BuyingRules, is_among};
use crate::domain::{
    calendar::Time,
    message::{Arg, Message, change, msg},
};

/// Stored as sealed JSON.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Distributor {
    pub id: i32,
    pub name: String,
    pub key_hash: String,
    pub webhook_url: Option<String>,
    pub webhook_secret: String,
    pub max_priority: i32,
    pub max_live_orders: Option<u32>,
    pub disabled: bool,
    /// Stored in its account, where each purchase reads it.
    #[serde(skip)]
    pub buying: BuyingRules,
    /// The types of webhook that it gets only because it has asked for them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub extra_events: Vec<ExtraEvent>,
    #[serde(skip_serializing_if = "Previous::is_empty")]
    pub previous_key_hashes: Previous,
    #[serde(skip_serializing_if = "Previous::is_empty")]
    pub previous_webhook_secrets: Previous,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema, strum::Display,
)]
pub enum ExtraEvent {
    /// The database has lost a span of time, with the orders, cancels and amendments in it.
    #[serde(rename = "database.went_back")]
    #[strum(serialize = "database.went_back")]
    DatabaseWentBack,
    /// The railway has withdrawn a train that an order names, or has a ticket for.
    #[serde(rename = "train.suspended")]
    #[strum(serialize = "train.suspended")]
    TrainSuspended,
    #[serde(rename = "order.amended")]
    #[strum(serialize = "order.amended")]
    OrderAmended,
}

/// Credentials that have been replaced, each with the time until which it stays in use.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Previous(Vec<(String, Time)>);

impl Previous {
    /// More than one, so that a rotation whose answer was lost can be repeated.
    const MOST: usize = 3;

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn in_use(&self, now: Time) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(_, until)| now < *until).map(|(value, _)| value.as_str())
    }

    /// When the last of them goes out of use, if that is still to come.
    pub fn until(&self, now: Time) -> Option<Time> {
        self.0.iter().map(|(_, until)| *until).max().filter(|until| now < *until)
    }

    /// Adds one. None of the older ones outlives it.
    pub fn add(&mut self, replaced: String, until: Time, now: Time) -> Result<(), Message> {
        self.0.push((replaced, until));
        self.0.iter_mut().for_each(|(_, ends)| *ends = until.min(*ends));
        self.0.retain(|(_, ends)| now < *ends);
        if self.0.len() > Self::MOST { Err(msg::too_many_overlaps(Self::MOST)) } else { Ok(()) }
    }
}

impl Distributor {
    /// How every distributor's key begins.
    pub const KEY_PREFIX: &str = "swd_";

    pub fn usable(&self, suppliers: &[Abilities]) -> Vec<Abilities> {
        suppliers
            .iter()
            .filter(|one| is_among(&self.buying.suppliers, &one.name))
            .cloned()
            .collect()
    }

    pub fn accepts_key(&self, hash: &str, now: Time) -> bool {
        self.key_hash == hash || self.previous_key_hashes.in_use(now).any(|old| old == hash)
    }

    /// A webhook is signed with each, so that a receiver may know any one.
    pub fn webhook_secrets(&self, now: Time) -> impl Iterator<Item = &str> {
        iter::once(self.webhook_secret.as_str()).chain(self.previous_webhook_secrets.in_use(now))
    }

    /// A URL may hold a secret, so only its origin is for everybody's eyes.
    pub fn webhook_origin(&self) -> Option<String> {
        let (scheme, rest) = self.webhook_url.as_ref()?.split_once("://")?;
        let host = rest.split(['/', '?', '#', '\\']).next()?.rsplit('@').next()?;
        Some(format!("{scheme}://{host}/…"))
    }

    /// What an operator has changed.
    pub fn changes_from(&self, old: &Self) -> Vec<Message> {
        let new_url = || {
            let (old, new) = (old.webhook_origin(), self.webhook_origin());
            change("webhook_url", old, new)
                .unwrap_or_else(|| msg::changed_in_secret(Arg::field("webhook_url")))
        };
        let limit = |one: &Self| one.buying.daily_limit_fen.map(|fen| Arg::Money { fen });
        let suppliers = |one: &Self| Arg::list(&one.buying.suppliers);
        let events = |one: &Self| Arg::list(one.extra_events.iter().map(Arg::word));
        let all = [
            (old.webhook_url != self.webhook_url).then(new_url),
            change("max_priority", old.max_priority, self.max_priority),
            change("max_live_orders", old.max_live_orders, self.max_live_orders),
            change("disabled", old.disabled, self.disabled),
            change("buying_paused", old.buying.paused, self.buying.paused),
            change("daily_limit_fen", limit(old), limit(self)),
            change("suppliers", suppliers(old), suppliers(self)),
            change("extra_events", events(old), events(self)),
        ];
        all.into_iter().flatten().collect()
    }

    pub fn without_overlaps(self) -> Self {
        Self {
            previous_key_hashes: Previous::default(),
            previous_webhook_secrets: Previous::default(),
            ..self
        }
    }
}

/// Leaves out its secrets.
impl std::fmt::Debug for Distributor {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "distributor {:?}", self.name)
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn a_replaced_credential_is_used_until_its_own_overlap_or_a_later_one_ends() {
        let mut previous = Previous::default();
        for (value, until) in [("a", 10), ("b", 30), ("c", 20)] {
            previous.add(value.into(), Time(until), Time(0)).unwrap();
        }
        assert_eq!([9, 10, 20].map(|now| previous.in_use(Time(now)).join("")), ["abc", "bc", ""]);
        assert!(previous.clone().add("d".into(), Time(40), Time(9)).is_err());
        previous.add("d".into(), Time(9), Time(9)).unwrap();
        assert_eq!(previous.until(Time(9)), None);
    }
}

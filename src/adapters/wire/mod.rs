//! The compact binary form of book entries, messages and cached values.
//!
//! A value is the byte 1, its fields of format 1 in postcard, and then, as JSON, whichever later
//! fields are set. postcard is positional and cannot gain a field, but it ignores what follows. So
//! each release reads the fields that it knows, and gives the others their defaults.
//!
//! To add a field, mark it `#[serde(skip)]`, and carry it in its type's `Wire::Later`.

mod seats;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use anyhow::Context;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::unreadable;
use crate::domain::{
    book::explain::Question,
    cluster::{
        beacons::Beacon,
        placement::{Assignment, Tenure},
    },
    order::{
        Buyer, Journey,
        want::{Changes, Joining, Named, Standing, Terms, Want},
    },
    polling::{learning::Finds, pacing::WatchedRoute},
    railway::seats::{Ask, Fen},
};

/// Leads every value. SQL holds book entries in this form, so it must stay readable.
const MARK: u8 = 1;

pub trait Wire: Serialize + DeserializeOwned {
    /// The fields that came after format 1.
    type Later: Default + PartialEq + Serialize + DeserializeOwned;

    fn later(&self) -> Self::Later {
        Self::Later::default()
    }

    fn set_later(&mut self, _: Self::Later) {}
}

pub fn encode<T: Wire>(value: &T) -> Vec<u8> {
    let mut bytes = postcard::to_extend(value, vec![MARK]).expect("plain data has a known length");
    let later = value.later();
    if later != T::Later::default() {
        serde_json::to_writer(&mut bytes, &later).expect("plain data has only simple keys");
    }
    bytes
}

/// `None`, and a report, for another format or for damage.
pub fn decode<T: Wire>(bytes: &[u8]) -> Option<T> {
    unreadable::or_report("message", "a message or cached value", try_decode(bytes))
}

pub fn try_decode<T: Wire>(bytes: &[u8]) -> anyhow::Result<T> {
    let bytes = bytes.strip_prefix(&[MARK]).context("it has the mark of an unknown format")?;
    let (mut value, rest) = postcard::take_from_bytes::<T>(bytes)?;
    if !rest.is_empty() {
        value.set_later(serde_json::from_slice(rest)?);
    }
    Ok(value)
}

/// The later fields of a type that has none yet. It skips those of a newer release.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Nothing {}

/// The later fields of a list's items, by their places. Items that have none are left out.
type ByPlace<T> = BTreeMap<usize, <T as Wire>::Later>;

fn gather<'a, T: Wire + 'a>(items: impl Iterator<Item = &'a T>) -> ByPlace<T> {
    items.map(T::later).enumerate().filter(|(_, later)| *later != T::Later::default()).collect()
}

fn spread<'a, T: Wire + 'a>(items: impl Iterator<Item = &'a mut T>, mut later: ByPlace<T>) {
    for (place, item) in items.enumerate() {
        if let Some(later) = later.remove(&place) {
            item.set_later(later);
        }
    }
}

impl<T: Wire> Wire for Vec<T> {
    type Later = ByPlace<T>;

    fn later(&self) -> Self::Later {
        gather(self.iter())
    }

    fn set_later(&mut self, later: Self::Later) {
        spread(self.iter_mut(), later);
    }
}

/// An assignment. It has a type of its own here, since its JSON does have the later fields.
#[derive(Serialize, Deserialize)]
pub struct AssignmentCopy {
    generation: i64,
    shards: Vec<Tenure>,
    #[serde(skip)]
    later: LaterAssignment,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LaterAssignment {
    standbys: Vec<String>,
}

impl Wire for AssignmentCopy {
    type Later = LaterAssignment;

    fn later(&self) -> LaterAssignment {
        self.later.clone()
    }

    fn set_later(&mut self, later: LaterAssignment) {
        self.later = later;
    }
}

impl From<Assignment> for AssignmentCopy {
    fn from(Assignment { generation, shards, standbys }: Assignment) -> Self {
        Self { generation, shards, later: LaterAssignment { standbys } }
    }
}

impl From<AssignmentCopy> for Assignment {
    fn from(AssignmentCopy { generation, shards, later }: AssignmentCopy) -> Self {
        Self { generation, shards, standbys: later.standbys }
    }
}

impl Wire for Beacon {
    type Later = Nothing;
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LaterRoute {
    finds: Finds,
    #[serde(skip_serializing_if = "is_default")]
    fallback_orders: u32,
}

impl Wire for WatchedRoute {
    type Later = LaterRoute;

    fn later(&self) -> LaterRoute {
        LaterRoute { finds: self.finds, fallback_orders: self.fallback_orders }
    }

    fn set_later(&mut self, later: LaterRoute) {
        self.finds = later.finds;
        self.fallback_orders = later.fallback_orders;
    }
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LaterWant {
    #[serde(skip_serializing_if = "Option::is_none")]
    same_city: Option<Named>,
    #[serde(skip_serializing_if = "is_default")]
    children: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    journey: Option<Box<Journey>>,
    #[serde(skip_serializing_if = "is_default")]
    suppliers: Box<[String]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    joining: Option<Joining>,
    /// The distributor. Every entry has it, so its name is short.
    #[serde(skip_serializing_if = "is_default")]
    by: i32,
    #[serde(skip_serializing_if = "is_default")]
    reserved: Fen,
    /// Of `Standing::Asking`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    more_asks: Vec<Ask>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Wire for Want {
    type Later = LaterWant;

    fn later(&self) -> LaterWant {
        let Terms { same_city, children, joining, .. } = self.terms;
        LaterWant {
            same_city,
            children,
            journey: self.terms.journey.clone(),
            suppliers: self.terms.suppliers.clone(),
            joining,
            by: self.buyer.distributor,
            reserved: self.buyer.reserved,
            more_asks: Vec::new(),
        }
    }

    fn set_later(&mut self, later: LaterWant) {
        self.terms.same_city = later.same_city;
        self.terms.children = later.children;
        self.terms.journey = later.journey;
        self.terms.suppliers = later.suppliers;
        self.terms.joining = later.joining;
        self.buyer = Buyer { distributor: later.by, reserved: later.reserved };
    }
}

impl Wire for Standing {
    type Later = LaterWant;

    fn later(&self) -> LaterWant {
        match self {
            Self::Watching { want, .. } => want.later(),
            Self::Asking { more, .. } => {
                LaterWant { more_asks: more.clone(), ..Default::default() }
            }
            Self::Out => LaterWant::default(),
        }
    }

    fn set_later(&mut self, later: LaterWant) {
        match self {
            Self::Watching { want, .. } => want.set_later(later),
            Self::Asking { more, .. } => *more = later.more_asks,
            Self::Out => {}
        }
    }
}

impl Wire for Question {
    type Later = LaterWant;

    fn later(&self) -> LaterWant {
        self.want.later()
    }

    fn set_later(&mut self, later: LaterWant) {
        self.want.set_later(later);
    }
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LaterChanges {
    entries: ByPlace<Standing>,
}

impl Wire for Changes {
    type Later = LaterChanges;

    fn later(&self) -> LaterChanges {
        LaterChanges { entries: gather(self.entries.iter().map(|(_, standing)| standing)) }
    }

    fn set_later(&mut self, later: LaterChanges) {
        spread(self.entries.iter_mut().map(|(_, standing)| standing), later.entries);
    }
}

//! Routes, the unit that is polled, and the shards that they hash to.

use std::{fmt, str::FromStr};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::domain::{
    calendar::Day,
    message::{Arg, Message, msg},
    text::text_or_compact,
};

/// The railway's three capital letters for a station.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Telecode([u8; 3]);
text_or_compact!(Telecode);

impl Telecode {
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or("???")
    }
}

impl From<Telecode> for Arg {
    fn from(code: Telecode) -> Self {
        Self::Station { station: code.to_string() }
    }
}

impl FromStr for Telecode {
    type Err = Message;

    fn from_str(text: &str) -> Result<Self, Message> {
        match <[u8; 3]>::try_from(text.as_bytes()) {
            Ok(letters) if letters.iter().all(u8::is_ascii_uppercase) => Ok(Self(letters)),
            _ => Err(msg::not_a_telecode(Arg::typed(text))),
        }
    }
}

impl fmt::Display for Telecode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.as_str())
    }
}

/// Two stations, or the two stations that stand for two cities.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Pair {
    pub from: Telecode,
    pub to: Telecode,
}

impl Pair {
    /// Stored orders lie where this put them, so it can never change.
    pub fn shard(self, shards: u16) -> ShardId {
        ShardId((xxh3_64(self.bytes().as_flattened()) % u64::from(shards)) as u16)
    }

    fn bytes(self) -> [[u8; 3]; 2] {
        [self.from.0, self.to.0]
    }
}

/// A city pair and a travel date.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Route {
    pub pair: Pair,
    pub date: Day,
}

impl Route {
    /// Where in a period this route is polled, from 0 to 1. The same on every node.
    pub fn phase(self) -> f64 {
        let hash = xxh3_64_with_seed(self.pair.bytes().as_flattened(), self.date.0 as u64);
        (hash >> 11) as f64 / (1u64 << 53) as f64
    }
}

impl fmt::Display for Route {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}-{}-{}", self.pair.from, self.pair.to, self.date)
    }
}

impl FromStr for Route {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = |(from, to, date): (&str, &str, &str)| {
            let pair = Pair { from: from.parse().ok()?, to: to.parse().ok()? };
            Some(Self { pair, date: date.parse().ok()? })
        };
        let route = text.splitn(3, '-').collect_tuple().and_then(read);
        route.ok_or_else(|| format!("{text:?} is not a route such as BJP-SHH-2027-02-01"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ShardId(pub u16);

impl ShardId {
    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

impl fmt::Display for ShardId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

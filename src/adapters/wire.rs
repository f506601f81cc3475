//! The compact binary form of book entries, messages and cached values.

use serde::{Serialize, de::DeserializeOwned};

/// Leads every value. SQL holds book entries in this format, so it must stay readable.
const FORMAT: u8 = 1;

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(value, vec![FORMAT]).expect("plain data has a known length")
}

/// `None` for another format, or for damage.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::from_bytes(bytes.strip_prefix(&[FORMAT])?).ok()
}

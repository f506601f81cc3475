//! Who places orders.

use serde::{Deserialize, Serialize};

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
}

impl Distributor {
    /// How every distributor's key begins.
    pub const KEY_PREFIX: &str = "swd_";
}

/// Leaves out its secrets.
impl std::fmt::Debug for Distributor {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "distributor {:?}", self.name)
    }
}

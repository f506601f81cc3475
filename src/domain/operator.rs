//! The agency's own people, each with a key and a role.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::message::{Message, as_arg, change};

/// Stored as JSON.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Operator {
    pub name: String,
    pub role: Role,
    pub key_hash: String,
    pub disabled: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    /// Does everything, like the admin key.
    Admin,
    /// Works on orders and refunds, and sees nothing else.
    Agent,
    /// Changes nothing.
    Viewer,
}

as_arg!(word: Role);

impl Operator {
    /// How every operator's key begins.
    pub const KEY_PREFIX: &str = "swo_";
    /// Stands for whoever uses `auth.admin_key`, so no operator may have it.
    pub const ADMIN_KEY_NAME: &str = "admin";

    pub fn changes_from(&self, old: &Self) -> Vec<Message> {
        let all =
            [change("role", old.role, self.role), change("disabled", old.disabled, self.disabled)];
        all.into_iter().flatten().collect()
    }
}

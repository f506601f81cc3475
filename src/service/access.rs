//! Who a key belongs to.

use std::sync::Arc;

use secrecy::ExposeSecret;

use super::{Error, Result, Service};
use crate::adapters::{
    clock,
    store::{AuditEntry, Distributor},
    vault::key_hash,
};

pub enum Caller {
    Admin(Admin),
    Distributor(Arc<Distributor>),
    Metrics,
    /// Holds the token, which two suppliers may share.
    Supplier(String),
}

pub struct Admin {
    /// For the audit trail.
    pub actor: String,
}

impl Admin {
    pub fn did(&self, action: &str, detail: impl Into<String>) -> AuditEntry {
        AuditEntry {
            at: clock::now(),
            actor: self.actor.clone(),
            action: action.into(),
            detail: detail.into(),
        }
    }
}

impl Service {
    pub async fn identify(&self, key: &str, actor: impl FnOnce() -> String) -> Result<Caller> {
        let (hub, hash) = (&self.hub, key_hash(key));
        if hash == self.admin_hash {
            return Ok(Caller::Admin(Admin { actor: actor() }));
        }
        let distributor =
            || hub.view.distributors.get().value.iter().find(|one| one.key_hash == hash).cloned();
        let mut found = distributor();
        if found.is_none() {
            if hub
                .settings
                .auth
                .metrics_key
                .as_ref()
                .is_some_and(|key| key_hash(key.expose_secret()) == hash)
            {
                return Ok(Caller::Metrics);
            }
            if let Some(supplier) =
                hub.suppliers.iter().find(|supplier| key_hash(supplier.token()) == hash)
            {
                return Ok(Caller::Supplier(supplier.token().into()));
            }
        }
        if found.as_ref().is_none_or(|one| one.disabled)
            && key.starts_with(super::distributors::KEY_PREFIX)
        {
            // Another node may have made or enabled it within the last second.
            hub.refresh().await?;
            found = distributor();
        }
        match found {
            Some(one) if one.disabled => Err(Error::Unauthorised("this distributor is disabled")),
            Some(one) => Ok(Caller::Distributor(one)),
            None => Err(Error::Unauthorised("the key is not known")),
        }
    }
}

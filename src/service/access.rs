//! Who a key belongs to.

use std::{collections::BTreeMap, sync::Arc};

use super::{Error, Result};
use crate::{
    adapters::{clock, documents::Documents, store::AuditEntry, vault::key_hash},
    domain::order::Distributor,
};

pub enum Caller {
    Admin(Admin),
    Distributor(Arc<Distributor>),
    Metrics,
    /// Holds the hash of the token, which two suppliers may share.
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

pub struct Access {
    /// Of `admin_key`, and of `previous_admin_key` if that is set.
    pub admin_hashes: Vec<String>,
    pub metrics_hash: Option<String>,
    /// The hash of each supplier's token, by its name.
    pub supplier_hashes: BTreeMap<String, String>,
    pub documents: Arc<Documents>,
}

impl Access {
    pub async fn identify(&self, key: &str, actor: impl FnOnce() -> String) -> Result<Caller> {
        let hash = key_hash(key);
        if self.admin_hashes.contains(&hash) {
            return Ok(Caller::Admin(Admin { actor: actor() }));
        }
        let mut found = self.distributor(&hash);
        if found.is_none() && self.metrics_hash.as_ref() == Some(&hash) {
            return Ok(Caller::Metrics);
        }
        if found.is_none() && self.supplier_hashes.values().any(|known| *known == hash) {
            return Ok(Caller::Supplier(hash));
        }
        if found.as_ref().is_none_or(|one| one.disabled) && key.starts_with(Distributor::KEY_PREFIX)
        {
            // Another node may have made or enabled it within the last second.
            self.documents.refresh().await?;
            found = self.distributor(&hash);
        }
        match found {
            Some(one) if one.disabled => Err(Error::Unauthorised("this distributor is disabled")),
            Some(one) => Ok(Caller::Distributor(one)),
            None => Err(Error::Unauthorised("the key is not known")),
        }
    }

    pub fn check_supplier(&self, caller: &Caller, name: &str) -> Result<()> {
        let known =
            self.supplier_hashes.get(name).ok_or(Error::NotFound("name: no such supplier"))?;
        match caller {
            Caller::Supplier(hash) if hash == known => Ok(()),
            _ => Err(Error::Forbidden("this supplier's token")),
        }
    }

    fn distributor(&self, key_hash: &str) -> Option<Arc<Distributor>> {
        let all = self.documents.distributors().get();
        let now = clock::now();
        all.value.iter().find(|one| one.accepts_key(key_hash, now)).cloned()
    }
}

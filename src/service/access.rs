//! Who a key belongs to.

use std::{collections::BTreeMap, net::IpAddr, sync::Arc};

use super::{Error, Result};
use crate::{
    adapters::{clock, documents::Documents, store::AuditEntry, vault::key_hash},
    domain::{
        message::{Message, msg},
        operator::{Operator, Role},
        order::Distributor,
    },
};

#[derive(Clone)]
pub enum Caller {
    Staff(Staff),
    Distributor(Arc<Distributor>),
    Metrics,
    /// Holds the hash of the token, which two suppliers may share.
    Supplier(String),
}

/// An operator, or whoever has the admin key.
#[derive(Clone)]
pub struct Staff {
    pub name: String,
    pub role: Role,
    /// For the audit trail.
    actor: String,
}

/// What a request says of its sender, beside its key.
pub struct Sender {
    pub address: Option<IpAddr>,
    /// Anybody can type it, so it is only ever shown beside the admin key's own name.
    pub claimed_name: Option<String>,
}

impl Staff {
    fn new(name: &str, role: Role, Sender { address, claimed_name }: Sender) -> Self {
        let claim = claimed_name.filter(|other| name == Operator::ADMIN_KEY_NAME && other != name);
        let claim = claim.map(|other| format!(" as {other}")).unwrap_or_default();
        let address = address.map(|address| format!(" ({address})")).unwrap_or_default();
        Self { name: name.into(), role, actor: format!("{name}{claim}{address}") }
    }

    pub fn did(&self, action: &str, detail: impl Into<String>, message: Message) -> AuditEntry {
        let mut entry =
            AuditEntry::new(clock::now(), self.actor.clone(), action, detail.into(), message);
        entry.operator = Some(self.name.clone());
        entry.facts.role = Some(self.role);
        entry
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
    pub async fn identify(&self, key: &str, sender: impl Fn() -> Sender) -> Result<Caller> {
        let hash = key_hash(key);
        let is_issued_here = [Distributor::KEY_PREFIX, Operator::KEY_PREFIX]
            .iter()
            .any(|start| key.starts_with(start));
        match self.holder(&hash, &sender) {
            // Another node may have made or enabled it within the last second.
            Err(_) if is_issued_here => self.documents.refresh().await?,
            known => return known,
        }
        self.holder(&hash, &sender)
    }

    fn holder(&self, hash: &String, sender: impl Fn() -> Sender) -> Result<Caller> {
        let staff = |name: &str, role| Caller::Staff(Staff::new(name, role, sender()));
        let unless_disabled = |is_disabled: bool, why: fn() -> Message, caller: Caller| {
            if is_disabled { Err(Error::unauthorised(why())) } else { Ok(caller) }
        };
        if self.admin_hashes.contains(hash) {
            return Ok(staff(Operator::ADMIN_KEY_NAME, Role::Admin));
        }
        let (distributors, now) = (self.documents.distributors().get(), clock::now());
        if let Some(one) = distributors.value.iter().find(|one| one.accepts_key(hash, now)) {
            let caller = Caller::Distributor(one.clone());
            return unless_disabled(one.disabled, msg::distributor_disabled, caller);
        }
        let operators = self.documents.operators().get();
        if let Some(one) = operators.value.iter().find(|one| one.key_hash == *hash) {
            return unless_disabled(
                one.disabled,
                msg::operator_disabled,
                staff(&one.name, one.role),
            );
        }
        if self.metrics_hash.as_ref() == Some(hash) {
            Ok(Caller::Metrics)
        } else if self.supplier_hashes.values().any(|known| known == hash) {
            Ok(Caller::Supplier(hash.clone()))
        } else {
            Err(Error::unauthorised(msg::unknown_key()))
        }
    }

    pub fn check_supplier(&self, caller: &Caller, name: &str) -> Result<()> {
        match (caller, self.supplier_hashes.get(name)) {
            (_, None) => Err(Error::not_found("name", msg::no_such_supplier())),
            (Caller::Supplier(hash), Some(known)) if hash == known => Ok(()),
            _ => Err(Error::forbidden(msg::needs_supplier_token())),
        }
    }
}

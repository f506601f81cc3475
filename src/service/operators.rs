//! Creating and managing operators. None is ever deleted, so that a name in the audit trail stays
//! one person's.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Error, Expected, Result, access::Staff, new_name, require_upgraded};
use crate::{
    adapters::{
        clock,
        documents::Documents,
        store::{AuditEntry, Store},
        vault::key_hash,
    },
    config::random_token,
    domain::{
        message::msg,
        operator::{Operator, Role},
        text,
    },
};

/// Every request with an operator's key looks through them.
const MAX_OPERATORS: usize = 1000;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewOperator {
    name: String,
    role: Role,
}

/// An absent field stays as it is.
#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OperatorChange {
    role: Option<Role>,
    /// Its key is refused.
    disabled: Option<bool>,
    expected: Expected,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Operator)]
pub struct OperatorView {
    name: String,
    role: Role,
    disabled: bool,
}

#[derive(Serialize, ToSchema)]
pub struct OperatorList {
    operators: Vec<OperatorView>,
}

/// Shown once.
#[derive(Serialize, ToSchema)]
pub struct OperatorKey {
    name: String,
    role: Role,
    key: String,
}

impl From<&Operator> for OperatorView {
    fn from(one: &Operator) -> Self {
        Self { name: one.name.clone(), role: one.role, disabled: one.disabled }
    }
}

pub struct Operators {
    pub node: String,
    pub store: Arc<Store>,
    pub documents: Arc<Documents>,
}

impl Operators {
    pub async fn list(&self) -> Result<OperatorList> {
        self.documents.refresh().await?;
        let operators = self.documents.operators().get().value.iter().map(Into::into).collect();
        Ok(OperatorList { operators })
    }

    pub async fn create(&self, by: &Staff, new: NewOperator) -> Result<OperatorKey> {
        let (name, role) = (new_name(&new.name)?, new.role);
        let is_alike = |other: &str| text::code(other) == text::code(name);
        if is_alike(Operator::ADMIN_KEY_NAME) {
            return Err(Error::invalid("name", msg::name_reserved()));
        }
        let outdated = self.documents.cluster().get().outdated_nodes(&self.node);
        require_upgraded(&outdated, "operator", msg::older_nodes_lack_operators())?;
        let key = random_token(Operator::KEY_PREFIX);
        self.save(|all| {
            if all.iter().any(|other| is_alike(&other.name)) {
                return Err(Error::conflict("name", msg::operator_name_taken()));
            }
            if all.len() >= MAX_OPERATORS {
                return Err(Error::conflict("name", msg::too_many_operators(MAX_OPERATORS)));
            }
            all.push(Operator {
                name: name.into(),
                role,
                key_hash: key_hash(&key),
                disabled: false,
            });
            Ok(by.did("operator.created", name, msg::did_create_operator(name, role)))
        })
        .await?;
        Ok(OperatorKey { name: name.into(), role, key })
    }

    pub async fn change(
        &self,
        by: &Staff,
        name: &str,
        change: OperatorChange,
    ) -> Result<OperatorView> {
        let audit = by.did("operator.changed", name, msg::did_change_operator(name));
        let changed = self.edit(name, audit, |one| {
            change.expected.check(&OperatorView::from(&*one))?;
            one.role = change.role.unwrap_or(one.role);
            one.disabled = change.disabled.unwrap_or(one.disabled);
            Ok(())
        });
        Ok(OperatorView::from(&changed.await?))
    }

    pub async fn rotate(&self, by: &Staff, name: &str) -> Result<OperatorKey> {
        let key = random_token(Operator::KEY_PREFIX);
        let audit = by.did("operator.key_rotated", name, msg::did_rotate_key(name));
        let rotated = self.edit(name, audit, |one| {
            one.key_hash = key_hash(&key);
            Ok(())
        });
        let Operator { name, role, .. } = rotated.await?;
        Ok(OperatorKey { name, role, key })
    }

    async fn edit(
        &self,
        name: &str,
        audit: AuditEntry,
        edit: impl FnOnce(&mut Operator) -> Result<()>,
    ) -> Result<Operator> {
        let unknown = || Error::not_found("name", msg::no_such_operator());
        let mut edited = None;
        self.save(|all| {
            let one = all.iter_mut().find(|one| one.name == name).ok_or_else(unknown)?;
            let before = one.clone();
            edit(one)?;
            edited = Some(one.clone());
            Ok(audit.with_changes(one.changes_from(&before)))
        })
        .await?;
        edited.ok_or_else(unknown)
    }

    async fn save(
        &self,
        decide: impl FnOnce(&mut Vec<Operator>) -> Result<AuditEntry>,
    ) -> Result<()> {
        self.store.change_operators(clock::now(), decide).await??;
        // A new key must reach the caller even if this read fails.
        if let Err(why) = self.documents.refresh().await {
            tracing::debug!("the operators are saved, but were not read back: {why}");
        }
        Ok(())
    }
}

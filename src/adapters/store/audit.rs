//! The trail of what admins did.

use sea_orm::{
    ColumnTrait, DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder, QuerySelect,
};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    DbResult, Result, Store, bulk,
    meta::{Counter, raise},
    printable,
    tables::audit::{Column, Entity, Model},
    timely,
};
use crate::domain::calendar::Time;

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct AuditEntry {
    pub at: Time,
    /// The name that the caller gave, and its address.
    pub actor: String,
    pub action: String,
    pub detail: String,
}

impl AuditEntry {
    /// Call it last in a transaction.
    pub(super) async fn write(self, txn: &DatabaseTransaction) -> DbResult<()> {
        let row = Model {
            id: raise(txn, Counter::AuditId.into(), 0, 1).await?,
            at: self.at.0,
            actor: printable(&self.actor),
            action: self.action,
            detail: printable(&self.detail),
        };
        bulk::insert(txn, vec![row]).await
    }
}

impl Store {
    pub async fn audit(&self, entry: AuditEntry) -> Result<()> {
        self.write(async |txn| entry.write(txn).await).await
    }

    /// Newest first, each with the cursor that continues after it.
    pub async fn audit_trail(
        &self,
        before: Option<i64>,
        limit: u64,
    ) -> Result<Vec<(i64, AuditEntry)>> {
        let query = Entity::find().filter(Column::Id.lt(before.unwrap_or(i64::MAX)));
        let rows = timely(query.order_by_desc(Column::Id).limit(limit).all(&self.reader)).await?;
        let entry = |Model { id, at, actor, action, detail }| {
            (id, AuditEntry { at: Time(at), actor, action, detail })
        };
        Ok(rows.into_iter().map(entry).collect())
    }

    pub async fn purge_audit(&self, before: Time) -> Result<()> {
        timely(Entity::delete_many().filter(Column::At.lt(before.0)).exec(&self.writer))
            .await
            .map(drop)
    }
}

//! An operator's word on the hold of a damaged order, kept until the order can take it as an event.

use sea_orm::{EntityTrait, QueryOrder, QuerySelect};

use super::{
    AuditEntry, Result, Store, bulk, holds, json,
    tables::{
        order,
        settlement::{Column, Entity, Model},
    },
    timely,
};
use crate::{
    adapters::unreadable,
    domain::{order::HoldId, storage::Settlement},
};

/// Only an operator's act makes one, so there are few.
const MAX_LISTED: u64 = 1000;

impl Store {
    /// Takes the hold off the open ones, and leaves the order's row as it is. False if the hold is
    /// no longer open, or the order can be read.
    pub async fn keep_settlement(
        &self,
        settlement: &Settlement,
        audit: AuditEntry,
    ) -> Result<bool> {
        let id = &settlement.hold.0;
        self.write_marked(audit.at, async |txn| {
            let locked = order::Entity::find_by_id(settlement.order.0).lock_exclusive();
            let is_damaged = locked.one(txn).await?.is_some_and(|row| self.record(&row).is_none());
            if !is_damaged || !holds::close(txn, id).await? {
                return Ok(false);
            }
            let row = Model { id: id.clone(), settlement: json(settlement) };
            bulk::upsert(txn, vec![row], &[Column::Settlement]).await?;
            audit.write(txn).await.map(|()| true)
        })
        .await
    }

    pub async fn settlements(&self) -> Result<Vec<Settlement>> {
        let query = Entity::find().order_by_asc(Column::Id).limit(MAX_LISTED);
        let read = |row: &Model| {
            let what = format_args!("the settlement of hold {}", row.id);
            unreadable::or_report("hold", what, serde_json::from_str(&row.settlement))
        };
        Ok(timely(query.all(&self.reader)).await?.iter().filter_map(read).collect())
    }

    pub async fn forget_settlement(&self, hold: &HoldId) -> Result<()> {
        timely(Entity::delete_by_id(&hold.0).exec(&self.writer)).await.map(drop)
    }
}

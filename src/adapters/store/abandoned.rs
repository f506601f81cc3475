//! Holds that their orders have left, but that may still become tickets.

use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect,
};

use super::{
    AuditEntry, DbResult, Result, Store, json,
    orders::at_home,
    printable,
    tables::abandoned::{Column, Entity, Model},
    timely,
};
use crate::{
    adapters::unreadable,
    domain::{
        calendar::Time,
        order::{Hold, HoldId, Reply, want::OrderId},
        railway::route::ShardId,
        storage::AbandonedHold,
    },
};

/// Only an operator's act makes one, so there are few.
const MAX_LISTED: u64 = 1000;

pub(super) fn row(hold: &Hold, order: OrderId, home: i32, now: Time) -> Model {
    Model { id: hold.id.0.clone(), order_id: order.0, home, hold: json(hold), since: now.0 }
}

impl Store {
    /// The oldest first; in all shards, or in `homes`.
    pub async fn abandoned_holds(&self, homes: Option<&[ShardId]>) -> Result<Vec<AbandonedHold>> {
        let mine = Condition::all().add_option(homes.map(|homes| at_home(Column::Home, homes)));
        let query = Entity::find().filter(mine).order_by_asc(Column::Since).limit(MAX_LISTED);
        Ok(timely(query.all(&self.reader)).await?.iter().filter_map(read).collect())
    }

    pub async fn abandoned_hold(&self, id: &HoldId) -> Result<Option<AbandonedHold>> {
        let row = timely(Entity::find_by_id(printable(&id.0)).one(&self.reader)).await?;
        Ok(row.as_ref().and_then(read))
    }

    /// Keeps it, with its supplier's `reply`, until an operator dismisses it.
    pub async fn keep_unwanted_ticket(&self, hold: &Hold, reply: Reply) -> Result<()> {
        let ticketed = json(&Hold { reply: Some(reply), ..hold.clone() });
        let update = Entity::update_many().col_expr(Column::Hold, ticketed.into());
        timely(update.filter(Column::Id.eq(&hold.id.0)).exec(&self.writer)).await.map(drop)
    }

    pub async fn forget_abandoned(&self, id: &HoldId) -> Result<()> {
        timely(delete(&self.writer, id)).await
    }

    pub async fn dismiss_abandoned(&self, id: &HoldId, audit: AuditEntry) -> Result<()> {
        self.write(async |txn| {
            delete(txn, id).await?;
            audit.write(txn).await
        })
        .await
    }
}

async fn delete(db: &impl ConnectionTrait, id: &HoldId) -> DbResult<()> {
    Entity::delete_many().filter(Column::Id.eq(&id.0)).exec(db).await.map(drop)
}

fn read(row: &Model) -> Option<AbandonedHold> {
    let what = format_args!("abandoned hold {}", row.id);
    let hold = unreadable::or_report("hold", what, serde_json::from_str(&row.hold))?;
    Some(AbandonedHold { hold, order: OrderId(row.order_id), since: Time(row.since) })
}

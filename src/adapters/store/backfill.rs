//! Derives, for orders that nodes of format 1 wrote, what those nodes leave out: the later fields
//! of their book entries, their place in the listing of travellers, and their lines in statements.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use super::{
    Result, Store,
    books::Stamps,
    meta::Position,
    sales,
    tables::order::{Column, Entity},
    timely,
};
use crate::domain::{
    order::{State, want::Changes},
    railway::route::ShardId,
    storage::Record,
};

/// Orders in one transaction.
const PAGE: u64 = 256;
const DONE: i64 = i64::MAX;

impl Store {
    /// The search index is made again too, since older nodes amend and sell without updating it.
    pub async fn restart_backfill(&self) -> Result<()> {
        timely(Position::Indexed.write(&self.writer, 0)).await?;
        timely(Position::Backfilled.write(&self.writer, 0)).await
    }

    /// Until then, statements may lack tickets that nodes of format 1 sold.
    pub async fn is_backfilled(&self) -> Result<bool> {
        Ok(timely(Position::Backfilled.read(&self.reader)).await? == DONE)
    }

    /// Does the next page, and returns what to tell the shards. `None` once nothing is left.
    pub async fn backfill(&self) -> Result<Option<Vec<(ShardId, Changes)>>> {
        let after = timely(Position::Backfilled.read(&self.reader)).await?;
        if after == DONE {
            return Ok(None);
        }
        self.write(async |txn| {
            let page = Entity::find().filter(Column::Id.gt(after)).order_by_asc(Column::Id);
            let rows = page.limit(PAGE).lock_exclusive().all(txn).await?;
            let read: Vec<_> =
                rows.iter().filter_map(|row| Some((row, self.record(row)?))).collect();
            let lines = read.iter().flat_map(|(row, record)| sales::all_rows(row, &record.order));
            sales::write(txn, lines.collect()).await?;
            let records: Vec<Record> = read.into_iter().map(|(_, record)| record).collect();

            let stored = self.listing(txn, records.iter()).await?;
            self.list_travellers(txn, &stored, records.iter()).await?;
            let last = rows.get(PAGE as usize - 1).map_or(DONE, |row| row.id);
            Position::Backfilled.write(txn, last).await?;

            let orders = records.iter().map(|record| &record.order);
            let watching = orders.filter(|order| order.state == State::Watching);
            Stamps::restamp(txn, watching, self.shards).await.map(Some)
        })
        .await
    }
}

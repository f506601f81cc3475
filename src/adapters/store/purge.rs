//! Deleting the orders that have outlived their retention. What statements need of them stays.

use sea_orm::{
    ColumnTrait, Condition, DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder, QuerySelect,
    QueryTrait, sea_query::Expr,
};

use super::{
    DbResult, Result, Store, bulk, sales,
    tables::{entry, event, follow_up, history, order, sale, traveller},
    tallies,
};
use crate::domain::{calendar::Time, order::State};

impl Store {
    /// Deletes some orders that ended before a time, with all that they left. Returns how many.
    /// One with a refund or an entry still open stays.
    pub async fn purge_orders(&self, ended_before: Time) -> Result<usize> {
        let its_own = sea_orm::ExprTrait::equals(
            Expr::col((follow_up::Entity, follow_up::Column::OrderId)),
            (order::Entity, order::Column::Id),
        );
        let open =
            follow_up::Entity::find().select_only().column(follow_up::Column::Id).filter(its_own);
        let is_settled = Condition::all().add(Expr::not_exists(open.into_query()));
        let mut ids = Vec::new();
        for state in State::ENDED {
            ids.extend(
                self.due(state, is_settled.clone(), ended_before, 0).await?.iter().map(|id| id.0),
            );
        }
        if ids.is_empty() {
            return Ok(0);
        }
        self.unindex(&ids).await?;
        self.write(async |txn| {
            self.keep_for_statements(txn, &ids).await?;
            delete::<order::Entity>(txn, order::Column::Id, &ids).await?;
            delete::<entry::Entity>(txn, entry::Column::OrderId, &ids).await?;
            delete::<event::Entity>(txn, event::Column::OrderId, &ids).await?;
            delete::<history::Entity>(txn, history::Column::OrderId, &ids).await?;
            delete::<traveller::Entity>(txn, traveller::Column::OrderId, &ids).await?;
            Ok(ids.len())
        })
        .await
    }

    /// The rows are locked, so that two nodes cannot both count them.
    async fn keep_for_statements(&self, txn: &DatabaseTransaction, ids: &[i64]) -> DbResult<()> {
        let query = order::Entity::find().filter(bulk::among(order::Column::Id, ids.to_vec()));
        let rows = query.order_by_asc(order::Column::Id).lock_exclusive().all(txn).await?;
        let read: Vec<_> = rows.iter().filter_map(|row| Some((row, self.record(row)?))).collect();
        let lines = read.iter().flat_map(|(row, record)| sales::all_rows(row, &record.order));
        sales::write(txn, lines.collect()).await?;
        sale::Entity::update_many()
            .col_expr(sale::Column::Metadata, "{}".into())
            .filter(bulk::among(sale::Column::OrderId, ids.to_vec()))
            .filter(sale::Column::Metadata.ne("{}"))
            .exec(txn)
            .await?;
        tallies::add_purged(txn, read.iter().map(|(row, record)| (record, Time(row.due_at)))).await
    }
}

async fn delete<E: EntityTrait>(
    txn: &DatabaseTransaction,
    column: E::Column,
    ids: &[i64],
) -> DbResult<()> {
    E::delete_many().filter(bulk::among(column, ids.to_vec())).exec(txn).await.map(drop)
}

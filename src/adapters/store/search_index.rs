//! The index by which orders are found: a row for each keyed hash of a term, and each order.
//!
//! Intake does not write it, since that would halve its speed. Order ids are committed in order, so
//! the index follows behind by id, and a search reads the few orders beyond it. A change writes its
//! own difference. A row too many is harmless, since every order that is found is checked.

use itertools::Itertools;
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, DbBackend, EntityTrait, PaginatorTrait,
    QueryFilter, QueryOrder, QuerySelect,
};

use super::{
    DbResult, Result, Store, json,
    meta::Position,
    tables::{order, search_term},
    timely,
};
use crate::domain::{
    order::{Order, search::Term, want::OrderId},
    storage::LockedOrder,
};

/// Orders in one transaction.
const PAGE: u64 = 128;
/// Rows that one statement deletes. SQLite takes an expression of up to 1,000 terms.
const DELETED_AT_ONCE: usize = 128;

/// A term's hash, and an order's id.
type Row = (i64, i64);

impl Store {
    pub(super) fn hash(&self, term: &Term) -> i64 {
        self.vault.short_fingerprint(json(term).as_bytes())
    }

    /// Does the next page. Returns whether more may be left.
    pub async fn index_orders(&self) -> Result<bool> {
        let after = timely(Position::Indexed.read(&self.reader)).await?;
        let page = order::Entity::find().filter(order::Column::Id.gt(after));
        let page = page.order_by_asc(order::Column::Id).limit(PAGE);
        let stored = timely(page.all(&self.reader)).await?;
        let Some(last) = stored.last() else { return Ok(false) };
        let records = stored.iter().filter_map(|row| self.record(row));
        let rows = records.flat_map(|record| self.index_rows(&record.order)).collect();
        self.write(async |txn| {
            // Meanwhile the index may have been restarted, or the database have gone back.
            if Position::Indexed.read(txn).await? != after {
                return Ok(());
            }
            insert(txn, rows).await?;
            Position::Indexed.write(txn, last.id).await
        })
        .await?;
        Ok(stored.len() as u64 == PAGE)
    }

    pub(super) async fn reindex(
        &self,
        txn: &DatabaseTransaction,
        orders: impl Iterator<Item = &LockedOrder>,
    ) -> DbResult<()> {
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for LockedOrder { before, record, .. } in orders {
            if record.order.may_have_other_terms_than(before) {
                let (then, now) = (before.terms(), record.order.terms());
                let row = |term| (self.hash(term), before.id.0);
                old.extend(then.difference(&now).map(row));
                new.extend(now.difference(&then).map(row));
            }
        }
        for rows in old.chunks(DELETED_AT_ONCE) {
            delete(txn, rows).await?;
        }
        insert(txn, new).await
    }

    /// For orders that have just been mended, and so were passed over.
    pub(super) async fn index(&self, txn: &DatabaseTransaction, orders: &[Order]) -> DbResult<()> {
        insert(txn, orders.iter().flat_map(|order| self.index_rows(order)).collect()).await
    }

    /// Before these orders are purged.
    pub(super) async fn unindex(&self, ids: &[i64]) -> Result<()> {
        let records = self.orders_among(ids.iter().copied().map(OrderId)).await?;
        let rows = records.values().flat_map(|record| self.index_rows(&record.order));
        for rows in rows.collect_vec().chunks(DELETED_AT_ONCE) {
            timely(delete(&self.writer, rows)).await?;
        }
        Ok(())
    }

    pub async fn count_orders_with(&self, term: &Term) -> Result<u64> {
        let rows =
            search_term::Entity::find().filter(search_term::Column::Term.eq(self.hash(term)));
        timely(rows.count(&self.reader)).await
    }

    fn index_rows(&self, order: &Order) -> Vec<Row> {
        order.terms().iter().map(|term| (self.hash(term), order.id.0)).collect()
    }
}

// These two write their numbers into the statement: binding thousands costs more than storing them.

async fn insert(db: &impl ConnectionTrait, mut rows: Vec<Row>) -> DbResult<()> {
    if rows.is_empty() {
        return Ok(());
    }
    // In one order, so that two transactions do not wait for each other.
    rows.sort_unstable();
    let values =
        rows.iter().format_with(",", |(term, id), out| out(&format_args!("({term},{id})")));
    let into = format!("INTO search_terms (term, order_id) VALUES {values}");
    let statement = match db.get_database_backend() {
        DbBackend::MySql => format!("INSERT IGNORE {into}"),
        _ => format!("INSERT {into} ON CONFLICT DO NOTHING"),
    };
    db.execute_unprepared(&statement).await.map(drop)
}

async fn delete(db: &impl ConnectionTrait, rows: &[Row]) -> DbResult<()> {
    let each = rows.iter().map(|(term, id)| format!("term = {term} AND order_id = {id}"));
    let statement = format!("DELETE FROM search_terms WHERE {}", each.format(" OR "));
    db.execute_unprepared(&statement).await.map(drop)
}

//! The lines of statements.

use std::collections::BTreeMap;

use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, DatabaseTransaction, EntityTrait, QueryFilter,
    QueryOrder, QuerySelect, sea_query::Expr,
};

use super::{
    DbResult, Result, Store, bulk, json,
    tables::{
        order,
        sale::{Column, Entity, Model},
    },
    timely,
};
use crate::{
    adapters::unreadable,
    domain::{
        calendar::{Day, Days, Time},
        order::Order,
        statement::Sale,
        storage::Unavailable,
    },
};

const PAGE: u64 = 1000;

#[derive(Clone, Default)]
pub struct SalesFilter {
    pub days: Option<Days>,
    pub distributor: Option<i32>,
    pub supplier: Option<String>,
}

pub struct StoredSale {
    pub sale: Sale,
    pub distributor: i32,
    pub metadata: BTreeMap<String, String>,
}

impl SalesFilter {
    pub(super) fn condition(&self) -> Condition {
        Condition::all()
            .add_option(self.days.map(|days| Column::At.gte(days.start().0)))
            .add_option(self.days.map(|days| Column::At.lt(days.end().0)))
            .add_option(self.distributor.map(|id| Column::Distributor.eq(id)))
            .add_option(self.supplier.as_ref().map(|name| Column::Supplier.eq(name)))
    }
}

impl Store {
    /// The next page, oldest first; empty at the end. A line that cannot be read fails it, since
    /// a total without that line would be wrong.
    pub async fn sales(
        &self,
        filter: &SalesFilter,
        after: Option<&Sale>,
    ) -> Result<Vec<StoredSale>> {
        let beyond = after.map(|Sale { at, id, .. }| {
            let later = Condition::any().add(Column::At.gt(at.0)).add(Column::Id.gt(&id.0));
            Condition::all().add(Column::At.gte(at.0)).add(later)
        });
        let query = Entity::find().filter(filter.condition().add_option(beyond));
        let query = query.order_by_asc(Column::At).order_by_asc(Column::Id).limit(PAGE);
        timely(query.all(&self.reader)).await?.iter().map(read).collect()
    }

    pub async fn has_sold(&self, supplier: &str) -> Result<bool> {
        let query = Entity::find().filter(Column::Supplier.eq(supplier));
        Ok(timely(query.one(&self.reader)).await?.is_some())
    }
}

fn read(row: &Model) -> Result<StoredSale> {
    let parse = || -> serde_json::Result<StoredSale> {
        Ok(StoredSale {
            sale: serde_json::from_str(&row.line)?,
            distributor: row.distributor,
            metadata: serde_json::from_str(&row.metadata)?,
        })
    };
    let what = format!("the statement's line for {}", row.id);
    unreadable::or_report("sale", &what, parse()).ok_or(Unavailable(what + " is damaged"))
}

pub(super) fn rows(order: &Order, sales: Vec<Sale>) -> impl Iterator<Item = Model> {
    sales.into_iter().map(|sale| Model {
        line: json(&sale),
        spent: sale.spent().0.into(),
        id: sale.id.0,
        at: sale.at.0,
        distributor: order.distributor,
        supplier: sale.supplier,
        order_id: order.id.0,
        metadata: json(&order.spec.asked.metadata),
    })
}

/// All that a stored order has, for those that format 1 sold. It ticketed an order as it ended it.
pub(super) fn all_rows(row: &order::Model, order: &Order) -> Vec<Model> {
    rows(order, Sale::all_of(order, Time(row.due_at))).collect()
}

/// A line that is there stays as it is.
pub(super) async fn write(txn: &DatabaseTransaction, rows: Vec<Model>) -> DbResult<()> {
    bulk::upsert(txn, rows, &[Column::OrderId]).await
}

pub(super) async fn spent_on(
    db: &impl ConnectionTrait,
    distributor: i32,
    day: Day,
) -> DbResult<u64> {
    let days = Some(Days { first: day, last: day });
    let filter = SalesFilter { days, distributor: Some(distributor), supplier: None };
    let query = Entity::find().select_only().expr(bulk::sum(db, Expr::col(Column::Spent)));
    let sum: Option<i64> = query.filter(filter.condition()).into_tuple().one(db).await?;
    Ok(sum.unwrap_or_default() as u64)
}

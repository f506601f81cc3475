//! The rows by which open holds are found: by their order's home, and by their ids.

use std::collections::BTreeMap;

use itertools::Itertools;
use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, DatabaseTransaction, EntityTrait, QueryFilter,
    QueryOrder, QuerySelect,
};

use super::{
    DbResult, Result, Store, bulk,
    orders::at_home,
    printable,
    tables::{hold, part},
    timely,
};
use crate::domain::{
    calendar::Time,
    order::{Hold, HoldId, Order, want::OrderId},
    railway::route::ShardId,
    storage::{LockedOrder, OpenHold},
};

impl From<hold::Model> for OpenHold {
    fn from(row: hold::Model) -> Self {
        Self {
            id: HoldId(row.id),
            order_id: OrderId(row.order_id),
            supplier: row.supplier,
            waiting_since: row.waiting_since.map(Time),
            version: row.version,
        }
    }
}

impl From<part::Model> for OpenHold {
    fn from(row: part::Model) -> Self {
        Self {
            id: HoldId(row.id),
            order_id: OrderId(row.order_id),
            supplier: row.supplier,
            waiting_since: row.waiting_since.map(Time),
            version: 0,
        }
    }
}

impl Store {
    /// One hold of each open plan, the oldest orders' first; in all shards, or in `homes`.
    pub async fn open_holds(&self, homes: Option<&[ShardId]>, limit: u64) -> Result<Vec<OpenHold>> {
        let mine =
            Condition::all().add_option(homes.map(|homes| at_home(hold::Column::Home, homes)));
        let query =
            hold::Entity::find().filter(mine).order_by_asc(hold::Column::OrderId).limit(limit);
        Ok(timely(query.all(&self.reader)).await?.into_iter().map(OpenHold::from).collect())
    }

    /// With every part of each plan.
    pub async fn all_open_holds(&self, limit: u64) -> Result<Vec<OpenHold>> {
        let parts = part::Entity::find().order_by_asc(part::Column::OrderId).limit(limit);
        let (mut holds, parts) =
            tokio::try_join!(self.open_holds(None, limit), timely(parts.all(&self.reader)))?;
        holds.extend(parts.into_iter().map(OpenHold::from));
        holds.sort_by_key(|hold| hold.order_id);
        holds.truncate(limit as usize);
        Ok(holds)
    }

    pub async fn open_hold(&self, id: &HoldId) -> Result<Option<OpenHold>> {
        Ok(timely(find(&self.reader, vec![printable(&id.0)])).await?.pop())
    }
}

/// Those of these holds that are open.
pub(super) async fn find(
    db: &impl ConnectionTrait,
    mut ids: Vec<String>,
) -> DbResult<Vec<OpenHold>> {
    let mut found: Vec<OpenHold> = Vec::new();
    if !ids.is_empty() {
        let rows = hold::Entity::find().filter(bulk::among(hold::Column::Id, ids.clone()));
        found.extend(rows.all(db).await?.into_iter().map(OpenHold::from));
    }
    if found.len() < ids.len() {
        ids.retain(|id| found.iter().all(|hold| hold.id.0 != *id));
        let rows = part::Entity::find().filter(bulk::among(part::Column::Id, ids));
        found.extend(rows.all(db).await?.into_iter().map(OpenHold::from));
    }
    Ok(found)
}

/// Returns whether it was open.
pub(super) async fn close(txn: &DatabaseTransaction, id: &str) -> DbResult<bool> {
    let first = hold::Entity::delete_many().filter(hold::Column::Id.eq(id)).exec(txn).await?;
    let other = part::Entity::delete_by_id(id).exec(txn).await?;
    Ok(first.rows_affected + other.rows_affected > 0)
}

/// Each order comes with its home. Only the holds that it was known to have are deleted, so a
/// second plan breaks the key.
pub(super) async fn write(
    txn: &DatabaseTransaction,
    orders: &[(&LockedOrder, i32)],
    now: Time,
) -> DbResult<()> {
    // A cancel or a deadline does not shorten the time that a supplier has been silent.
    let silent = orders.iter().flat_map(|(LockedOrder { before, record, .. }, _)| {
        let is_silent =
            |hold: &&Hold| before.open_hold(&hold.id).is_some_and(|then| hold.still_waits_as(then));
        record.order.open_holds().filter(is_silent).map(|hold| hold.id.0.clone())
    });
    let waits = find(txn, silent.collect()).await?;
    let waits: BTreeMap<HoldId, Time> =
        waits.into_iter().filter_map(|hold| Some((hold.id, hold.waiting_since?))).collect();
    let waiting_since =
        |hold: &Hold| hold.is_waiting().then(|| waits.get(&hold.id).unwrap_or(&now).0);

    let known = |several: bool| {
        let plans = orders.iter().map(|(one, _)| one.before.open_holds());
        let plans = plans.filter(|holds| !several || holds.clone().count() > 1);
        plans.flatten().map(|hold| hold.id.0.clone()).collect_vec()
    };
    let (all, of_several) = (known(false), known(true));
    if !all.is_empty() {
        hold::Entity::delete_many().filter(bulk::among(hold::Column::Id, all)).exec(txn).await?;
    }
    if !of_several.is_empty() {
        let parts = bulk::among(part::Column::Id, of_several);
        part::Entity::delete_many().filter(parts).exec(txn).await?;
    }

    let (mut firsts, mut others) = (Vec::new(), Vec::new());
    for (locked, home) in orders {
        let order: &Order = &locked.record.order;
        // The one that has waited longest stands for the plan, so that its wait is alerted.
        let mut holds =
            order.open_holds().sorted_by_key(|one| waiting_since(one).unwrap_or(i64::MAX));
        firsts.extend(holds.next().map(|hold| hold::Model {
            order_id: order.id.0,
            id: hold.id.0.clone(),
            home: *home,
            supplier: hold.supplier.clone(),
            version: order.version,
            waiting_since: waiting_since(hold),
        }));
        others.extend(holds.map(|hold| part::Model {
            id: hold.id.0.clone(),
            order_id: order.id.0,
            supplier: hold.supplier.clone(),
            waiting_since: waiting_since(hold),
        }));
    }
    bulk::insert(txn, firsts).await?;
    bulk::insert(txn, others).await
}

//! Open waitlist entries and pending refunds, by when each is next asked about.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder,
    QuerySelect,
    sea_query::{LockBehavior, LockType},
};

use super::{
    DbResult, Result, Store, bulk,
    orders::at_home,
    printable,
    tables::follow_up::{Column, Entity, Model},
    timely,
};
use crate::{
    adapters::unreadable,
    domain::{
        booking::follow_ups::{Job, PAGE, Take},
        calendar::Time,
        order::{HoldId, want::OrderId},
        storage::{
            LockedOrder,
            follow_up::{AT_ONCE, FollowUp, Queue},
        },
    },
};

impl Store {
    /// A page of those that are due, each made due again after its rest.
    pub async fn take_follow_ups(&self, take: &Take) -> Result<Vec<Job>> {
        let of_queue = Entity::find()
            .filter(Column::Supplier.eq(&take.supplier))
            .filter(Column::Queue.eq(take.queue as i32))
            .filter(at_home(Column::Home, &take.homes))
            .order_by_asc(Column::DueAt)
            .limit(PAGE as u64);
        let mut rows = Vec::new();
        let spans =
            [Some(Column::DueAt.lte(take.now.0)), take.also_after.map(|at| Column::DueAt.gt(at.0))];
        for span in spans.into_iter().flatten() {
            rows.extend(timely(of_queue.clone().filter(span).all(&self.reader)).await?);
        }
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let ids = rows.into_iter().map(|row| row.id).collect();
        let taken = self.write(async |txn| postpone(txn, ids, take).await).await?;
        let needed = taken.iter().filter(|one| one.task.needs_order()).map(|one| one.order_id);
        let records: BTreeMap<OrderId, Arc<_>> = self.orders_among(needed).await?;
        let job = |follow_up: FollowUp| Job {
            record: records.get(&follow_up.order_id).cloned(),
            follow_up,
        };
        Ok(taken.into_iter().map(job).collect())
    }

    pub async fn follow_up(&self, id: &HoldId) -> Result<Option<FollowUp>> {
        Ok(timely(find(&self.reader, vec![printable(&id.0)])).await?.pop())
    }

    /// Withdrawals and refunds that no supplier has answered yet.
    pub async fn urgent_follow_ups(&self, supplier: &str, limit: u64) -> Result<Vec<FollowUp>> {
        let query = Entity::find()
            .filter(Column::Supplier.eq(supplier))
            .filter(Column::Queue.eq(Queue::Urgent as i32))
            .limit(limit);
        Ok(timely(query.all(&self.reader)).await?.into_iter().filter_map(read).collect())
    }

    /// Makes it due at once, if it is this supplier's.
    pub async fn prompt_follow_up(&self, id: &HoldId, supplier: &str) -> Result<()> {
        let update = Entity::update_many()
            .col_expr(Column::DueAt, AT_ONCE.0.into())
            .filter(Column::Id.eq(printable(&id.0)))
            .filter(Column::Supplier.eq(supplier));
        timely(update.exec(&self.writer)).await.map(drop)
    }
}

/// A row that a change to its order has locked is left to that change, so the two never deadlock.
async fn postpone(
    txn: &DatabaseTransaction,
    ids: Vec<String>,
    take: &Take,
) -> DbResult<Vec<FollowUp>> {
    let query = Entity::find().filter(bulk::among(Column::Id, ids));
    let mut rows =
        query.lock_with_behavior(LockType::Update, LockBehavior::SkipLocked).all(txn).await?;
    rows.retain(|row| row.queue == take.queue as i32);
    rows.sort_by_key(|row| row.due_at);
    let (were_due, taken): (Vec<Time>, Vec<FollowUp>) =
        rows.into_iter().filter_map(|row| Some((Time(row.due_at), read(row)?))).unzip();
    let by_rest = (taken.iter().zip(were_due))
        .map(|(one, due)| (one.rest(due, take.check, take.now), one.id.0.clone()));
    for (rest, ids) in by_rest.into_group_map() {
        let update = Entity::update_many().col_expr(Column::DueAt, (take.now + rest).0.into());
        update.filter(bulk::among(Column::Id, ids)).exec(txn).await?;
    }
    Ok(taken)
}

pub(super) async fn find(db: &impl ConnectionTrait, ids: Vec<String>) -> DbResult<Vec<FollowUp>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let rows = Entity::find().filter(bulk::among(Column::Id, ids)).all(db).await?;
    Ok(rows.into_iter().filter_map(read).collect())
}

/// Each order comes with its home.
pub(super) async fn write(
    txn: &DatabaseTransaction,
    orders: &[(&LockedOrder, i32)],
    now: Time,
) -> DbResult<()> {
    let (mut ended, mut rows) = (Vec::new(), Vec::new());
    for (locked, home) in orders {
        let (old, new) = locked.changed_follow_ups(now);
        ended.extend(old.into_iter().map(|one| one.id.0));
        rows.extend(new.into_iter().map(|FollowUp { id, order_id, supplier, task, since }| {
            Model {
                id: id.0,
                order_id: order_id.0,
                home: *home,
                supplier,
                task: task.to_string(),
                queue: task.queue() as i32,
                since: since.0,
                due_at: task.first_due(now).0,
            }
        }));
    }
    if !ended.is_empty() {
        Entity::delete_many().filter(bulk::among(Column::Id, ended)).exec(txn).await?;
    }
    bulk::insert(txn, rows).await
}

fn read(Model { id, order_id, supplier, task, since, .. }: Model) -> Option<FollowUp> {
    let task = unreadable::or_report("hold", format_args!("the task of {id}"), task.parse())?;
    Some(FollowUp {
        id: HoldId(id),
        order_id: OrderId(order_id),
        supplier,
        task,
        since: Time(since),
    })
}

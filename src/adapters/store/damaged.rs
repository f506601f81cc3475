//! Orders whose stored rows cannot be read. Each is alerted, harms no other, and is watched again
//! once it has been mended.

use std::ops::Bound::{Excluded, Unbounded};

use anyhow::Context;
use sea_orm::{
    ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect,
    sea_query::{Expr, ExprTrait},
};

use super::{
    AuditEntry, OpenHold, Record, Result, Store, abandoned,
    books::Stamps,
    bulk, json,
    tables::{
        distributor, hold,
        order::{Column, Entity, Model},
    },
};
use crate::{
    adapters::unreadable,
    domain::{
        calendar::Time,
        order::{HoldState, Order, Progress, Reply, State},
        route::ShardId,
        want::{Changes, OrderId},
    },
};

/// More are still skipped and counted, but not looked at again by this node.
const MAX_REMEMBERED: usize = 100_000;
/// Orders looked at again in one transaction.
const PAGE: usize = 256;

#[derive(Clone)]
pub struct Damage {
    /// `None` if only its book entry is damaged.
    pub distributor: Option<i32>,
}

impl Store {
    /// `None` for a damaged row.
    pub(super) fn record(&self, row: &Model) -> Option<Record> {
        let damage = Damage { distributor: Some(row.distributor) };
        self.read(row).inspect_err(|why| self.note_damage(OrderId(row.id), damage, why)).ok()
    }

    fn read(&self, row: &Model) -> anyhow::Result<Record> {
        let order = Order {
            id: OrderId(row.id),
            version: row.version,
            state: row.state.parse().context("its state")?,
            spec: serde_json::from_str(&row.spec).context("its spec")?,
            progress: serde_json::from_str(&row.progress).context("its progress")?,
        };
        let passengers =
            self.vault.open(&row.passengers).context("its passengers do not decrypt")?;
        // The parser's own message could quote a passenger's details.
        let passengers = serde_json::from_slice(&passengers).ok().context("its passengers")?;
        Ok(Record {
            order,
            passengers,
            distributor: row.distributor,
            created_at: Time(row.created_at),
        })
    }

    pub(super) fn note_damage(&self, id: OrderId, damage: Damage, why: &anyhow::Error) {
        let mut damaged = self.damaged.lock();
        if damaged.len() < MAX_REMEMBERED && damaged.insert(id, damage).is_none() {
            tracing::error!("order {id} is damaged in the database: {why:#}");
        }
        let what = format!("order {id}, of {} damaged", damaged.len());
        unreadable::report("order", what, format_args!("{why:#}"));
    }

    pub fn damage(&self, id: OrderId) -> Option<Damage> {
        self.damaged.lock().get(&id).cloned()
    }

    /// Reads the next damaged orders after `cursor` again, and puts those that have been mended
    /// back in their books. Returns where to go on from, and what to tell the shards.
    pub async fn recheck_damaged(
        &self,
        cursor: Option<OrderId>,
    ) -> Result<(Option<OrderId>, Vec<(ShardId, Changes)>)> {
        let next = (cursor.map_or(Unbounded, Excluded), Unbounded);
        let ids: Vec<OrderId> =
            self.damaged.lock().range(next).take(PAGE).map(|(id, _)| *id).collect();
        if ids.is_empty() {
            return Ok((None, Vec::new()));
        }
        let mut still_damaged = Vec::new();
        let restamp = async |txn: &_| {
            let query = Entity::find().filter(bulk::among(Column::Id, ids.iter().map(|id| id.0)));
            let mut mended = Vec::new();
            for row in query.order_by_asc(Column::Id).lock_exclusive().all(txn).await? {
                match self.record(&row) {
                    Some(record) => mended.push(record.order),
                    None => still_damaged.push(OrderId(row.id)),
                }
            }
            Stamps::restamp(txn, mended.iter(), self.shards).await
        };
        let news = self.write(restamp).await?;
        let mut damaged = self.damaged.lock();
        for id in ids.iter().filter(|id| !still_damaged.contains(id)) {
            damaged.remove(id);
        }
        Ok((ids.get(PAGE - 1).copied(), news))
    }

    /// Closes the hold of an order that cannot be read, and so cannot take an event. The audit
    /// trail keeps the outcome. False if the hold is no longer open, or the order can be read.
    pub async fn settle_damaged(
        &self,
        open: &OpenHold,
        reply: Reply,
        audit: AuditEntry,
    ) -> Result<bool> {
        let ticketed = reply.state == HoldState::Ticketed;
        self.write_marked(audit.at, async |txn| {
            let row = Entity::find_by_id(open.order_id.0).lock_exclusive().one(txn).await?;
            let Some(row) = row.filter(|row| self.record(row).is_none()) else { return Ok(false) };
            let delete =
                hold::Entity::delete_many().filter(ColumnTrait::eq(&hold::Column::Id, &open.id.0));
            if delete.exec(txn).await?.rows_affected == 0 {
                return Ok(false);
            }
            let mut progress: Progress = serde_json::from_str(&row.progress).unwrap_or_default();
            let left = progress.hold.take_if(|_| !ticketed);
            if let Some(hold) = &mut progress.hold {
                hold.reply = Some(reply.clone().over(hold.reply.take()));
            }
            let left = left.map(|hold| abandoned::row(&hold, open.order_id, row.home, audit.at));
            bulk::insert(txn, Vec::from_iter(left)).await?;
            let state = match row.state.parse() {
                _ if ticketed => State::Ticketed,
                Ok(State::Cancelling) => State::Cancelled,
                _ => State::Watching,
            };
            if !state.is_live() {
                use distributor::Column::{Id, LiveOrders};
                let update = distributor::Entity::update_many()
                    .col_expr(LiveOrders, Expr::col(LiveOrders).sub(1));
                update.filter(Expr::col(Id).eq(row.distributor)).exec(txn).await?;
            }
            let (state, progress, version) = (state.to_string(), json(&progress), row.version + 1);
            let changed = [Column::State, Column::Progress, Column::Version];
            bulk::upsert(txn, vec![Model { state, progress, version, ..row }], &changed).await?;
            audit.write(txn).await.map(|()| true)
        })
        .await
    }
}

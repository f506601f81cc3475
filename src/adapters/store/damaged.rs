//! Orders whose stored rows cannot be read. Each is alerted, harms no other, and is watched again
//! once it has been mended.

use std::ops::Bound::{Excluded, Unbounded};

use anyhow::Context;
use sea_orm::{EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use super::{
    Result, Store,
    books::Stamps,
    bulk,
    tables::order::{Column, Entity, Model},
};
use crate::{
    adapters::unreadable,
    domain::{
        calendar::Time,
        order::{
            Order,
            want::{Changes, OrderId},
        },
        railway::route::ShardId,
        storage::Record,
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
        self.read(row)
            .inspect_err(|why| self.record_damage(OrderId(row.id), Some(row.distributor), why))
            .ok()
    }

    fn read(&self, row: &Model) -> anyhow::Result<Record> {
        let mut order = Order {
            id: OrderId(row.id),
            distributor: row.distributor,
            version: row.version,
            state: row.state.parse().context("its state")?,
            spec: serde_json::from_str(&row.spec).context("its spec")?,
            progress: serde_json::from_str(&row.progress).context("its progress")?,
        };
        let passengers =
            self.vault.open(&row.passengers).context("its passengers do not decrypt")?;
        // The parser's own message could quote a passenger's details.
        order.spec.passengers =
            serde_json::from_slice(&passengers).ok().context("its passengers")?;
        Ok(Record { order, created_at: Time(row.created_at) })
    }

    pub(super) fn record_damage(&self, id: OrderId, distributor: Option<i32>, why: &anyhow::Error) {
        let mut damaged = self.damaged.lock();
        if damaged.len() < MAX_REMEMBERED && damaged.insert(id, Damage { distributor }).is_none() {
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
            self.index(txn, &mended).await?;
            Stamps::restamp(txn, mended.iter(), self.shards).await
        };
        let news = self.write(restamp).await?;
        let mut damaged = self.damaged.lock();
        for id in ids.iter().filter(|id| !still_damaged.contains(id)) {
            damaged.remove(id);
        }
        Ok((ids.get(PAGE - 1).copied(), news))
    }
}

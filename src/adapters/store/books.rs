//! Shards in SQL: their versions and fences, their book entries, and their checkpoints.

use std::collections::BTreeMap;

use sea_orm::{
    ColumnTrait, Condition, DatabaseTransaction, DbErr, EntityTrait, QueryFilter, QueryOrder,
    QuerySelect, Value,
};

use super::{
    DbResult, Result, Store, bulk, json,
    meta::{Counter, raise},
    tables::{checkpoint, entry, shard},
    timely,
};
use crate::{
    adapters::{unreadable, wire},
    domain::{
        cluster::placement::Tenure,
        order::{
            Order,
            want::{Changes, OrderId, Standing},
        },
        polling::pacing::WatchedRoute,
        railway::route::ShardId,
        storage::{Checkpoint, Manifest, RoutesByShard, ShardRow},
    },
};

/// Entries in one read: about half a megabyte.
const PAGE: usize = 8192;
/// The most that one read passes over, so that it ends in time however many orders have ended.
const VERSIONS_SCANNED: i64 = 32_768;

impl Store {
    /// Indexed by shard. A missing row has a fence that nobody can pass.
    pub async fn shard_rows(&self) -> Result<Vec<ShardRow>> {
        let closed =
            ShardRow { version: 0, fence: Tenure { owner: String::new(), epoch: Tenure::CLOSED } };
        let mut rows = vec![closed; self.shards.into()];
        for shard::Model { id, version, epoch, owner } in
            timely(shard::Entity::find().all(&self.reader)).await?
        {
            if let Some(row) = rows.get_mut(id as usize) {
                *row = ShardRow { version, fence: Tenure { owner, epoch } };
            }
        }
        Ok(rows)
    }

    /// Raises one fence, or all, over lower epochs only. True if `tenure` now holds.
    pub async fn take_over(&self, shard: Option<ShardId>, tenure: &Tenure) -> Result<bool> {
        use shard::Column::{Epoch, Id, Owner};
        let own = Condition::all().add(Epoch.eq(tenure.epoch)).add(Owner.eq(&tenure.owner));
        let update = shard::Entity::update_many()
            .col_expr(Epoch, tenure.epoch.into())
            .col_expr(Owner, tenure.owner.clone().into())
            .filter(Condition::all().add_option(shard.map(|shard| Id.eq(i32::from(shard.0)))))
            .filter(Condition::any().add(Epoch.lt(tenure.epoch)).add(own));
        Ok(timely(update.exec(&self.writer)).await?.rows_affected > 0)
    }

    /// Gives `node` each of these fences that is still as it was seen, under a new generation
    /// above `floor`. Returns how many those are.
    pub async fn take_over_seen(
        &self,
        node: &str,
        seen: &[(ShardId, Tenure)],
        floor: i64,
    ) -> Result<usize> {
        use shard::Column::{Epoch, Id, Owner};
        self.write(async |txn| {
            let locked = Stamps::lock(txn, seen.iter().map(|(id, _)| *id)).await?;
            let unchanged =
                seen.iter().filter(|(id, as_seen)| locked.fence(*id).as_ref() == Some(as_seen));
            let ids: Vec<i32> = unchanged.map(|(id, _)| id.0.into()).collect();
            let epoch = raise(txn, Counter::Generation.into(), floor, 1).await?;
            let update = shard::Entity::update_many()
                .col_expr(Epoch, epoch.into())
                .col_expr(Owner, node.into());
            update.filter(Id.is_in(ids.iter().copied())).exec(txn).await?;
            Ok(ids.len())
        })
        .await
    }

    /// The next page of changes after a version. It ends below that version if the database has
    /// gone back.
    pub async fn changes(&self, shard: ShardId, after: i64) -> Result<Changes> {
        // Read first, so that no entry up to it is missed. The last ones may have been purged.
        let reached = self.version_of(shard).await?.unwrap_or(after);
        self.page_of_entries(shard, after, reached, Condition::all()).await
    }

    /// The same up to `version`, without the orders that are out of the book. That will do only
    /// for a book which was empty at that version: it has never heard of them.
    pub async fn live_entries(&self, shard: ShardId, after: i64, version: i64) -> Result<Changes> {
        let reached = self.version_of(shard).await?.unwrap_or(after);
        let upto = reached.min(version).min(after + VERSIONS_SCANNED);
        let is_live = entry::Column::Standing.ne(wire::encode(&Standing::Out));
        let wanted = Condition::all().add(entry::Column::Version.lte(upto)).add(is_live);
        self.page_of_entries(shard, after, upto, wanted).await
    }

    async fn version_of(&self, shard: ShardId) -> Result<Option<i64>> {
        let row = timely(shard::Entity::find_by_id(i32::from(shard.0)).one(&self.reader)).await?;
        Ok(row.map(|row| row.version))
    }

    /// A page that is not full ends at `reached`, or later.
    async fn page_of_entries(
        &self,
        shard: ShardId,
        after: i64,
        reached: i64,
        wanted: Condition,
    ) -> Result<Changes> {
        use entry::Column::{OrderId as Id, Shard, Standing as Bytes, Version};
        let query = entry::Entity::find()
            .select_only()
            .columns([Id, Version, Bytes])
            .filter(Shard.eq(i32::from(shard.0)))
            .filter(Version.gt(after))
            .filter(wanted)
            .order_by_asc(Version)
            .limit(PAGE as u64);
        let rows: Vec<(i64, i64, Vec<u8>)> = timely(query.into_tuple().all(&self.reader)).await?;
        let last = rows.last().map_or(0, |row| row.1);
        let upto = if rows.len() < PAGE { last.max(reached) } else { last };
        let decode = |(id, _, bytes): (i64, i64, Vec<u8>)| {
            let standing = wire::try_decode(&bytes).unwrap_or_else(|why| {
                // It is written afresh from its order when the damaged ones are next looked at.
                self.record_damage(OrderId(id), None, &why.context("its book entry"));
                Standing::Out
            });
            (OrderId(id), standing)
        };
        Ok(Changes { after, upto, entries: rows.into_iter().map(decode).collect() })
    }

    pub async fn checkpoint(&self, shard: ShardId) -> Result<Checkpoint> {
        let query = checkpoint::Entity::find_by_id(i32::from(shard.0));
        let read = |row: checkpoint::Model| {
            let stored = Some(&row.copy).filter(|copy| !copy.is_empty());
            let copy = stored.and_then(|copy| {
                unreadable::or_report("checkpoint", "a copy's manifest", serde_json::from_str(copy))
            });
            Checkpoint { routes: routes_in(&row), copy }
        };
        Ok(timely(query.one(&self.reader)).await?.map(read).unwrap_or_default())
    }

    /// The routes in every shard's checkpoint.
    pub async fn checkpointed_routes(&self) -> Result<Vec<WatchedRoute>> {
        let rows = timely(checkpoint::Entity::find().all(&self.reader)).await?;
        Ok(rows.iter().flat_map(routes_in).collect())
    }

    pub async fn checkpointed_routes_of(&self, shards: &[ShardId]) -> Result<RoutesByShard> {
        let ids = shards.iter().map(|id| i32::from(id.0));
        let query = checkpoint::Entity::find().filter(bulk::among(checkpoint::Column::Id, ids));
        let rows = timely(query.all(&self.reader)).await?;
        Ok(rows.iter().map(|row| (ShardId(row.id as u16), routes_in(row))).collect())
    }

    pub async fn checkpoint_routes(&self, shard: ShardId, routes: &[WatchedRoute]) -> Result<()> {
        self.update_checkpoint(
            shard,
            checkpoint::Column::Routes,
            wire::encode(&routes.to_vec()).into(),
        )
        .await
    }

    pub async fn checkpoint_copy(&self, shard: ShardId, manifest: Manifest) -> Result<()> {
        self.update_checkpoint(shard, checkpoint::Column::Copy, json(&manifest).into()).await
    }

    async fn update_checkpoint(
        &self,
        shard: ShardId,
        column: checkpoint::Column,
        value: Value,
    ) -> Result<()> {
        let update = checkpoint::Entity::update_many().col_expr(column, value.into());
        let update = update.filter(checkpoint::Column::Id.eq(i32::from(shard.0)));
        timely(update.exec(&self.writer)).await.map(drop)
    }
}

fn routes_in(row: &checkpoint::Model) -> Vec<WatchedRoute> {
    let stored = Some(&row.routes).filter(|bytes| !bytes.is_empty());
    stored.and_then(|bytes| wire::decode(bytes)).unwrap_or_default()
}

/// Locked shards, and the entries that a transaction adds to them.
pub(super) struct Stamps {
    shards: BTreeMap<ShardId, (shard::Model, Changes)>,
    entries: Vec<entry::Model>,
}

impl Stamps {
    pub async fn lock(
        txn: &DatabaseTransaction,
        ids: impl Iterator<Item = ShardId>,
    ) -> DbResult<Self> {
        let ids: std::collections::BTreeSet<i32> = ids.map(|id| id.0.into()).collect();
        let query = shard::Entity::find().filter(bulk::among(shard::Column::Id, ids));
        let rows = query.order_by_asc(shard::Column::Id).lock_exclusive().all(txn).await?;
        let open = |row: shard::Model| {
            let changes = Changes { after: row.version, upto: row.version, entries: Vec::new() };
            (ShardId(row.id as u16), (row, changes))
        };
        Ok(Self { shards: rows.into_iter().map(open).collect(), entries: Vec::new() })
    }

    /// Writes the entries of these locked orders afresh. Returns what to tell each shard.
    pub async fn restamp(
        txn: &DatabaseTransaction,
        orders: impl Iterator<Item = &Order> + Clone,
        shards: u16,
    ) -> DbResult<Vec<(ShardId, Changes)>> {
        let mut stamps =
            Self::lock(txn, orders.clone().flat_map(|order| order.shards(shards))).await?;
        for order in orders {
            for shard in order.shards(shards) {
                stamps.stamp(shard, order.id, order.standing(shard, shards))?;
            }
        }
        stamps.write(txn, false).await
    }

    pub fn fence(&self, shard: ShardId) -> Option<Tenure> {
        let (row, _) = self.shards.get(&shard)?;
        Some(Tenure { owner: row.owner.clone(), epoch: row.epoch })
    }

    pub fn version(&self, shard: ShardId) -> Option<i64> {
        self.shards.get(&shard).map(|(_, changes)| changes.upto)
    }

    pub fn stamp(&mut self, shard: ShardId, id: OrderId, standing: Standing) -> DbResult<()> {
        let missing = || DbErr::RecordNotFound(format!("shard {shard}"));
        let (row, changes) = self.shards.get_mut(&shard).ok_or_else(missing)?;
        row.version += 1;
        let bytes = wire::encode(&standing);
        self.entries.push(entry::Model {
            order_id: id.0,
            shard: row.id,
            version: row.version,
            standing: bytes,
        });
        changes.upto = row.version;
        changes.entries.push((id, standing));
        Ok(())
    }

    /// Returns what to tell each shard after the commit. `fresh` entries cannot exist yet.
    pub async fn write(
        self,
        txn: &DatabaseTransaction,
        fresh: bool,
    ) -> DbResult<Vec<(ShardId, Changes)>> {
        let changed =
            self.shards.into_iter().filter(|(_, (_, changes))| !changes.entries.is_empty());
        let (rows, news): (Vec<_>, Vec<_>) =
            changed.map(|(id, (row, changes))| (row, (id, changes))).unzip();
        let replaced = [entry::Column::Version, entry::Column::Standing];
        bulk::upsert(txn, self.entries, if fresh { &[] } else { &replaced }).await?;
        bulk::upsert(txn, rows, &[shard::Column::Version]).await?;
        Ok(news)
    }
}

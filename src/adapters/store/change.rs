//! The transaction that changes stored orders. `domain/storage/change.rs` has its decisions.

use std::collections::BTreeMap;

use sea_orm::{DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use super::{
    DbResult, Result, Store, abandoned,
    books::Stamps,
    bulk, frequency,
    outbox::Draft,
    printable,
    tables::{history, hold, order},
};
use crate::{
    adapters::json::rewrite,
    domain::{
        calendar::Time,
        order::{Context, HistoryEntry, want::OrderId},
        railway::{route::ShardId, stations::Stations},
        storage::{Applied, Change, Committed, LockedOrder, Record, Rejection, Verdict},
    },
};

/// An order keeps this many of its latest lines of history.
const HISTORY: i32 = 1000;

struct Working {
    row: order::Model,
    locked: LockedOrder,
}

impl Store {
    /// One transaction.
    pub async fn change(&self, changes: Vec<Change>, mut context: Context) -> Result<Committed> {
        let now = context.now;
        self.write_marked(now, async |txn| {
            let mut orders = self.lock_orders(txn, &changes).await?;
            let shards = orders.values().flat_map(|one| one.locked.before.shards(self.shards));
            let mut stamps = Stamps::lock(txn, shards.collect::<Vec<_>>().into_iter()).await?;
            if changes.iter().any(Change::needs_stored_pauses) {
                context.paused = frequency::read(txn).await?.paused;
            }
            let fenced: Vec<Option<ShardId>> =
                changes.iter().map(|one| one.fence.as_ref().map(|(shard, _)| *shard)).collect();

            let mut lines = BTreeMap::new();
            let mut events = Vec::new();
            let mut abandoned = Vec::new();
            let apply = |change: Change| {
                let id = change.order;
                let Working { row, locked } = orders.get_mut(&id).ok_or(Rejection::Missing)?;
                let applied = locked.apply(change, |shard| stamps.fence(shard), &context)?;
                for entry in &applied.history {
                    let line = line(row, entry, now);
                    lines.insert((line.order_id, line.slot), line);
                    events.extend(Draft::of(entry, &applied.record, row.home, now));
                    let abandon = |hold| abandoned::row(hold, id, row.home, now);
                    abandoned.extend(entry.abandoned.as_ref().map(abandon));
                }
                Ok(applied)
            };
            let mut verdicts: Vec<Verdict> = changes.into_iter().map(apply).collect();

            orders.retain(|_, one| one.locked.must_be_written());
            self.warn_again(txn, &mut orders, &mut verdicts, &context.stations).await?;
            for (id, Working { locked, .. }) in &orders {
                for (shard, standing) in locked.new_standings(self.shards) {
                    stamps.stamp(shard, *id, standing)?;
                }
            }
            for (verdict, shard) in verdicts.iter_mut().zip(fenced) {
                if let Ok(applied) = verdict {
                    applied.shown_at = shard.and_then(|shard| stamps.version(shard));
                }
            }
            write_holds(txn, &orders, now).await?;
            bulk::insert(txn, abandoned).await?;
            write_orders(txn, orders, now).await?;
            use history::Column::{At, Detail, Kind, Seq};
            bulk::upsert(txn, lines.into_values().collect(), &[Seq, At, Kind, Detail]).await?;
            let news = stamps.write(txn, false).await?;
            self.queue_events(txn, events, now).await?;
            Ok(Committed { verdicts, news })
        })
        .await
    }

    async fn lock_orders(
        &self,
        txn: &DatabaseTransaction,
        changes: &[Change],
    ) -> DbResult<BTreeMap<OrderId, Working>> {
        let ids = bulk::among(order::Column::Id, changes.iter().map(|change| change.order.0));
        let query =
            order::Entity::find().filter(ids).order_by_asc(order::Column::Id).lock_exclusive();
        let working = |row: order::Model| {
            let locked = LockedOrder::new(self.record(&row)?);
            Some((locked.before.id, Working { row, locked }))
        };
        Ok(query.all(txn).await?.into_iter().filter_map(working).collect())
    }

    /// New dates may meet other orders of the same travellers, or no longer do.
    async fn warn_again(
        &self,
        txn: &DatabaseTransaction,
        orders: &mut BTreeMap<OrderId, Working>,
        verdicts: &mut [Verdict],
        table: &Stations,
    ) -> DbResult<()> {
        for Working { locked: LockedOrder { before, record, .. }, .. } in orders.values_mut() {
            if record.order.spec.asked.dates == before.spec.asked.dates {
                continue;
            }
            self.warn_of_other_orders(txn, &mut [record], table).await?;
            for Applied { record: shown, .. } in verdicts.iter_mut().flatten() {
                if (shown.order.id, shown.order.version) == (before.id, record.order.version) {
                    shown.order.spec.warnings = record.order.spec.warnings.clone();
                }
            }
        }
        Ok(())
    }
}

fn line(row: &mut order::Model, entry: &HistoryEntry, now: Time) -> history::Model {
    row.history_lines += 1;
    history::Model {
        order_id: row.id,
        slot: row.history_lines % HISTORY,
        seq: row.history_lines,
        at: now.0,
        kind: entry.kind.name().into(),
        detail: printable(&entry.detail),
    }
}

/// Only the hold that an order was known to have is deleted, so a second one breaks the key.
async fn write_holds(
    txn: &DatabaseTransaction,
    orders: &BTreeMap<OrderId, Working>,
    now: Time,
) -> DbResult<()> {
    let known: Vec<String> = orders
        .values()
        .filter_map(|one| Some(one.locked.before.open_hold()?.id.0.clone()))
        .collect();
    // A cancel or a deadline does not shorten the time that a supplier has been silent.
    let silent = orders.values().filter_map(|Working { locked, .. }| {
        let LockedOrder { before, record, .. } = locked;
        record.order.open_hold()?.still_waits_as(before.open_hold()?).then_some(before.id.0)
    });
    let (silent, mut waits) = (silent.collect::<Vec<_>>(), BTreeMap::new());
    if !silent.is_empty() {
        let rows = hold::Entity::find().filter(bulk::among(hold::Column::OrderId, silent));
        waits.extend(rows.all(txn).await?.iter().map(|row| (row.order_id, row.waiting_since)));
    }
    if !known.is_empty() {
        hold::Entity::delete_many().filter(bulk::among(hold::Column::Id, known)).exec(txn).await?;
    }
    let open = |Working { row, locked }: &Working| {
        let record = &locked.record;
        let hold = record.order.open_hold()?;
        Some(hold::Model {
            order_id: row.id,
            id: hold.id.0.clone(),
            home: row.home,
            supplier: hold.supplier.clone(),
            version: record.order.version,
            waiting_since: hold
                .is_waiting()
                .then(|| waits.get(&row.id).copied().flatten().unwrap_or(now.0)),
        })
    };
    bulk::insert(txn, orders.values().filter_map(open).collect()).await
}

async fn write_orders(
    txn: &DatabaseTransaction,
    orders: BTreeMap<OrderId, Working>,
    now: Time,
) -> DbResult<()> {
    use order::Column::{DueAt, HistoryLines, Progress, Spec, State, Version};
    let row = |Working { row, locked }| {
        let LockedOrder { before, record: Record { order, .. }, .. } = locked;
        order::Model {
            spec: rewrite(&row.spec, &before.spec, &order.spec),
            state: order.state.to_string(),
            version: order.version,
            progress: rewrite(&row.progress, &before.progress, &order.progress),
            due_at: if order.state.is_live() { order.spec.ends().0 } else { now.0 },
            ..row
        }
    };
    let rows = orders.into_values().map(row).collect();
    bulk::upsert(txn, rows, &[Spec, State, Version, Progress, DueAt, HistoryLines]).await
}

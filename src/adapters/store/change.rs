//! The transaction that changes stored orders. `domain/storage/change.rs` has its decisions.

use std::collections::BTreeMap;

use sea_orm::{DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use super::{
    DbResult, Result, Store, abandoned, accounts,
    books::Stamps,
    bulk, follow_ups, frequency, holds, json,
    migrations::require_format_2,
    outbox::Draft,
    printable, sales,
    tables::{history, order},
    tallies,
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
            let further = changes.iter().flat_map(|one| one.further_shards(self.shards));
            let shards: Vec<ShardId> = shards.chain(further).collect();
            let mut stamps = Stamps::lock(txn, shards.into_iter()).await?;
            if changes.iter().any(Change::needs_stored_pauses) {
                context.paused = frequency::read(txn).await?.paused;
            }
            let buying = changes.iter().filter(|one| one.needs_account());
            let buyers = buying.filter_map(|one| Some(orders.get(&one.order)?.row.distributor));
            context.accounts = accounts::lock(txn, buyers.collect(), now.day()).await?;
            let accounts_before = context.accounts.clone();
            let fenced: Vec<Option<ShardId>> =
                changes.iter().map(|one| one.fence.as_ref().map(|(shard, _)| *shard)).collect();

            let mut lines = BTreeMap::new();
            let mut events = Vec::new();
            let mut abandoned = Vec::new();
            let apply = |change: Change| {
                let id = change.order;
                let Working { row, locked } = orders.get_mut(&id).ok_or(Rejection::Missing)?;
                let applied = locked.apply(change, |shard| stamps.fence(shard), &mut context)?;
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
            let with_homes: Vec<_> =
                orders.values().map(|one| (&one.locked, one.row.home)).collect();
            holds::write(txn, &with_homes, now).await?;
            follow_ups::write(txn, &with_homes, now).await?;
            let sold = with_homes
                .iter()
                .flat_map(|(one, _)| sales::rows(&one.record.order, one.new_sales(now)));
            sales::write(txn, sold.collect()).await?;
            accounts::save(txn, &accounts_before, &context.accounts).await?;
            if orders.values().any(|one| one.locked.enters_format_2()) {
                require_format_2(txn, now).await?;
            }
            bulk::insert(txn, abandoned).await?;
            self.reindex(txn, orders.values().map(|one| &one.locked)).await?;
            self.write_orders(txn, orders, now).await?;
            use history::Column::{At, Detail, Kind, Message, Seq};
            bulk::upsert(txn, lines.into_values().collect(), &[Seq, At, Kind, Detail, Message])
                .await?;
            let news = stamps.write(txn, false).await?;
            self.queue_events(txn, events, now).await?;
            let history = verdicts.iter().flatten().flat_map(|applied| &applied.history);
            tallies::add_answers(txn, history.filter_map(|one| one.first_answer.as_ref()), now)
                .await?;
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

    /// New dates, stations or passengers may meet other orders of the same travellers, or no longer do.
    async fn warn_again(
        &self,
        txn: &DatabaseTransaction,
        orders: &mut BTreeMap<OrderId, Working>,
        verdicts: &mut [Verdict],
        table: &Stations,
    ) -> DbResult<()> {
        for Working { locked: LockedOrder { before, record, .. }, .. } in orders.values_mut() {
            let (old, new) = (&before.spec, &record.order.spec);
            if old.passengers != new.passengers {
                self.relist(txn, record).await?;
            } else if (&old.asked.dates, &old.legs) == (&new.asked.dates, &new.legs) {
                continue;
            }
            self.warn_of_other_orders(txn, &mut [record], table).await?;
            for Applied { record: shown, .. } in verdicts.iter_mut().flatten() {
                if (shown.order.id, shown.order.version) == (before.id, record.order.version) {
                    shown.order.spec = record.order.spec.clone();
                }
            }
        }
        Ok(())
    }

    async fn write_orders(
        &self,
        txn: &DatabaseTransaction,
        orders: BTreeMap<OrderId, Working>,
        now: Time,
    ) -> DbResult<()> {
        use order::Column::{DueAt, HistoryLines, Passengers, Progress, Spec, State, Version};
        let row = |Working { mut row, locked }| {
            let LockedOrder { before, record: Record { order, .. }, .. } = locked;
            if before.spec.passengers != order.spec.passengers {
                row.passengers = self.vault.seal(json(&order.spec.passengers).into());
            }
            order::Model {
                spec: rewrite(&row.spec, &before.spec, &order.spec),
                state: order.state.to_string(),
                version: order.version,
                progress: rewrite(&row.progress, &before.progress, &order.progress),
                due_at: match (before.state.is_live(), order.state.is_live()) {
                    (_, true) => order.ends().0,
                    (true, false) => now.0,
                    (false, false) => row.due_at,
                },
                ..row
            }
        };
        let rows = orders.into_values().map(row).collect();
        bulk::upsert(txn, rows, &[Spec, Passengers, State, Version, Progress, DueAt, HistoryLines])
            .await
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
        detail: printable(&entry.detail.to_string()),
        message: Some(json(&entry.detail)),
    }
}

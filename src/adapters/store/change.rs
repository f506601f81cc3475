//! Applying events to stored orders: every change after intake passes through here.

use std::collections::BTreeMap;

use sea_orm::{DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use super::{
    DbResult, Record, Result, Store, abandoned,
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
        order::{Event, Note, Order, Refusal, State, Surroundings},
        placement::Tenure,
        route::ShardId,
        stations::Stations,
        want::{Changes, OrderId},
    },
};

/// An order keeps this many of its latest lines of history.
const HISTORY: i32 = 1000;

pub struct Change {
    pub order: OrderId,
    pub event: Event,
    /// A shard's claims and sightings count only while it is still the owner.
    pub fence: Option<(ShardId, Tenure)>,
}

#[derive(Debug)]
pub struct Applied {
    pub record: Record,
    pub notes: Vec<Note>,
    /// The version of the fenced shard that shows this change.
    pub shown_at: Option<i64>,
}

#[derive(Debug, PartialEq)]
pub enum Rejection {
    /// Or damaged.
    Missing,
    Fenced,
    Refused(Refusal),
}

pub type Verdict = std::result::Result<Applied, Rejection>;

/// A locked order.
struct Working {
    row: order::Model,
    before: Order,
    record: Record,
    has_new_history: bool,
    /// A book claimed for it what it does not want, as an entry of an older release can.
    is_misread: bool,
}

impl Store {
    /// One transaction. Returns a verdict for each change, and what to tell the shards.
    pub async fn change(
        &self,
        changes: Vec<Change>,
        mut around: Surroundings,
    ) -> Result<(Vec<Verdict>, Vec<(ShardId, Changes)>)> {
        self.write_marked(around.now, async |txn| {
            let mut orders = self.lock_orders(txn, &changes).await?;
            let shards = orders.values().flat_map(|one| one.before.shards(self.shards));
            let mut stamps = Stamps::lock(txn, shards.collect::<Vec<_>>().into_iter()).await?;
            if changes.iter().any(|change| change.event.may_claim()) {
                // This node may not have heard of a pause yet. Under the shards' locks, SQL has.
                around.paused = frequency::read(txn).await?.paused;
            }
            let (mut lines, mut drafts, mut left) = (BTreeMap::new(), Vec::new(), Vec::new());
            let fenced: Vec<_> =
                changes.iter().map(|one| one.fence.as_ref().map(|f| f.0)).collect();

            let apply = |Change { order, event, fence }| {
                let Working { row, record, has_new_history, is_misread, .. } =
                    orders.get_mut(&order).ok_or(Rejection::Missing)?;
                if fence.is_some_and(|(shard, tenure)| !stamps.is_held(shard, &tenure)) {
                    return Err(Rejection::Fenced);
                }
                let notes = record.order.apply(event, &around);
                *is_misread |= notes == Err(Refusal::Unwanted(State::Watching));
                let notes = notes.map_err(Rejection::Refused)?;
                *has_new_history |= !notes.is_empty();
                for note in &notes {
                    let line = line(row, note, around.now);
                    lines.insert((line.order_id, line.slot), line);
                    drafts.extend(Draft::of(note, record, row.home, around.now));
                    let abandon = |hold| abandoned::row(hold, order, row.home, around.now);
                    left.extend(note.abandoned.as_ref().map(abandon));
                }
                Ok(Applied { record: record.clone(), notes, shown_at: None })
            };
            let mut verdicts: Vec<Verdict> = changes.into_iter().map(apply).collect();

            orders.retain(|_, one| {
                one.has_new_history || one.is_misread || one.record.order != one.before
            });
            self.warn_again(txn, &mut orders, &mut verdicts, &around.stations).await?;
            self.stamp_standings(&mut stamps, &orders)?;
            for (applied, shard) in
                verdicts.iter_mut().zip(fenced).filter_map(|(v, s)| v.as_mut().ok().zip(s))
            {
                applied.shown_at = stamps.version(shard);
            }
            write_holds(txn, &orders, around.now).await?;
            bulk::insert(txn, left).await?;
            write_orders(txn, orders, around.now).await?;
            let replaced = [
                history::Column::Seq,
                history::Column::At,
                history::Column::Kind,
                history::Column::Detail,
            ];
            bulk::upsert(txn, lines.into_values().collect(), &replaced).await?;
            let news = stamps.write(txn, false).await?;
            self.queue_events(txn, drafts, around.now).await?;
            Ok((verdicts, news))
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
            let record = self.record(&row)?;
            let before = record.order.clone();
            Some((
                before.id,
                Working { row, before, record, has_new_history: false, is_misread: false },
            ))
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
        for Working { before, record, .. } in orders.values_mut() {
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

    fn stamp_standings(
        &self,
        stamps: &mut Stamps,
        orders: &BTreeMap<OrderId, Working>,
    ) -> DbResult<()> {
        for Working { before, record: Record { order, .. }, is_misread, .. } in orders.values() {
            for shard in order.shards(self.shards) {
                let standing = order.standing(shard, self.shards);
                if *is_misread || standing != before.standing(shard, self.shards) {
                    stamps.stamp(shard, order.id, standing)?;
                }
            }
        }
        Ok(())
    }
}

fn line(row: &mut order::Model, note: &Note, now: Time) -> history::Model {
    row.notes += 1;
    history::Model {
        order_id: row.id,
        slot: row.notes % HISTORY,
        seq: row.notes,
        at: now.0,
        kind: note.kind.name().into(),
        detail: printable(&note.detail),
    }
}

/// Only the hold that an order was known to have is deleted, so a second one breaks the key.
async fn write_holds(
    txn: &DatabaseTransaction,
    orders: &BTreeMap<OrderId, Working>,
    now: Time,
) -> DbResult<()> {
    let known: Vec<String> =
        orders.values().filter_map(|one| Some(one.before.open_hold()?.id.0.clone())).collect();
    // A cancel or a deadline does not shorten the time that a supplier has been silent.
    let silent = orders.values().filter_map(|Working { before, record, .. }| {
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
    let open = |Working { row, record, .. }: &Working| {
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
    use order::Column::{DueAt, Notes, Progress, Spec, State, Version};
    let row = |Working { row, before, record: Record { order, .. }, .. }| order::Model {
        spec: rewrite(&row.spec, &before.spec, &order.spec),
        state: order.state.to_string(),
        version: order.version,
        progress: rewrite(&row.progress, &before.progress, &order.progress),
        due_at: if order.state.is_live() { order.spec.ends().0 } else { now.0 },
        ..row
    };
    let rows = orders.into_values().map(row).collect();
    bulk::upsert(txn, rows, &[Spec, State, Version, Progress, DueAt, Notes]).await
}

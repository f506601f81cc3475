//! High-water marks in SQL: writing them, and finding that some are gone.

use parking_lot::MutexGuard;
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, DbErr, EntityTrait, QueryFilter, QueryOrder,
    QuerySelect,
};

use super::{
    AuditEntry, DbResult, Document, Result, Store, bulk, follow_ups, frequency, holds,
    meta::{Position, raise},
    outbox::Draft,
    tables::mark::{Column, Entity, Model},
    timely,
};
use crate::domain::{
    calendar::Time,
    message::msg,
    order::HoldId,
    storage::high_water::{Expected, KEPT_FOR, Loss, Mark, Marks},
};

/// Marks purged in one transaction.
const SWEEP: u64 = 10_000;

impl Store {
    pub fn expected_marks(&self) -> MutexGuard<'_, Expected> {
        self.expected.lock()
    }

    /// Like `write`, and stores a new mark. While an expected mark is missing it fails, so that
    /// nothing is built on a database that went back until that has been recorded.
    pub(super) async fn write_marked<T>(
        &self,
        now: Time,
        work: impl AsyncFnOnce(&DatabaseTransaction) -> DbResult<T>,
    ) -> Result<T> {
        let expected = self.expected_marks().all();
        let mark = self.expected_marks().next(now, rand::random());
        let marked = async |txn: &DatabaseTransaction| {
            if !missing(txn, &expected).await?.is_empty() {
                return Err(DbErr::Custom("it has gone back, and lacks recent commits".into()));
            }
            bulk::insert(txn, vec![Model { id: mark.0 }]).await?;
            work(txn).await
        };
        let value = self.write(marked).await?;
        self.expected_marks().committed(mark, &expected);
        Ok(value)
    }

    /// Stores a mark above the claims of these holds, entries and refunds. Returns those of them
    /// that may still be sent.
    pub async fn mark_holds(&self, ids: &[HoldId], now: Time) -> Result<Vec<HoldId>> {
        self.write_marked(now, async |txn| {
            let open = holds::find(txn, ids.iter().map(|id| id.0.clone()).collect()).await?;
            let mut open: Vec<HoldId> = open.into_iter().map(|hold| hold.id).collect();
            if open.len() < ids.len() {
                let others =
                    follow_ups::find(txn, ids.iter().map(|id| id.0.clone()).collect()).await?;
                open.extend(
                    others.into_iter().filter(|one| one.task.needs_clearing()).map(|one| one.id),
                );
            }
            Ok(open)
        })
        .await
    }

    /// Whether the database has every expected mark, and no loss awaits an operator.
    pub async fn is_whole(&self) -> Result<bool> {
        let expected = self.expected_marks().all();
        // In this order, because recording a loss ends the search for its marks.
        timely(async {
            Ok(missing(&self.reader, &expected).await?.is_empty()
                && frequency::read(&self.reader).await?.lost.is_none())
        })
        .await
    }

    /// If expected marks are missing, pauses booking and returns the loss. Each is noticed once.
    pub async fn notice_loss(&self, node: &str, now: Time) -> Result<Option<Loss>> {
        let expected = self.expected_marks().all();
        if timely(missing(&self.reader, &expected)).await?.is_empty() {
            return Ok(None);
        }
        self.write(async |txn| {
            // Another node may be noticing it too.
            raise(txn, Document::Frequency.into(), 0, 0).await?;
            let gone = missing(txn, &expected).await?;
            let Some((first, last)) = gone.first().zip(gone.last()) else { return Ok(None) };
            let earlier = Entity::find().filter(Column::Id.lt(first.0)).order_by_desc(Column::Id);
            let from = earlier.one(txn).await?.map(|row| Mark(row.id).time());
            let loss = Loss { from, to: last.time(), noticed_at: now, is_only_pause: true };
            self.change_frequency(txn, now, |frequency| frequency.pause_for(loss)).await?;
            let distributors = self.all_distributors(txn).await?;
            let told = distributors.iter().map(|one| Draft::of_loss(one, loss));
            self.queue_events(txn, told.collect(), now).await?;
            Position::MarkFloor.write(txn, last.0 + 1).await?;
            let (actor, message) = (format!("node {node}"), msg::did_notice_loss(loss.describe()));
            let audit =
                AuditEntry::new(now, actor, "database.went_back", loss.to_string(), message);
            audit.write(txn).await?;
            Ok(Some(loss))
        })
        .await
    }

    /// Deletes some of the marks that newer ones have long stood for. Returns whether more are left.
    pub async fn purge_marks(&self) -> Result<bool> {
        let expected = self.expected_marks().all();
        let Some(newest) = expected.last() else { return Ok(false) };
        let old = Column::Id.lt(Mark::new(newest.time().before(KEPT_FOR), 0).0);
        let query = Entity::find().select_only().column(Column::Id).filter(old);
        let query = query.order_by_asc(Column::Id).limit(SWEEP).into_tuple();
        let ids: Vec<i64> = timely(query.all(&self.reader)).await?;
        let Some(&last) = ids.last() else { return Ok(false) };
        self.write(async |txn| {
            // A lost mark must not pass for a purged one.
            if !missing(txn, &expected).await?.is_empty() {
                return Ok(false);
            }
            let purged = Position::MarkFloor.read(txn).await?.max(last + 1);
            Position::MarkFloor.write(txn, purged).await?;
            Entity::delete_many().filter(Column::Id.lte(last)).exec(txn).await?;
            Ok(ids.len() as u64 == SWEEP)
        })
        .await
    }
}

async fn missing(db: &impl ConnectionTrait, expected: &Marks) -> DbResult<Marks> {
    if expected.is_empty() {
        return Ok(Marks::new());
    }
    let among = bulk::among(Column::Id, expected.iter().map(|mark| mark.0));
    let found: Marks =
        Entity::find().filter(among).all(db).await?.iter().map(|row| Mark(row.id)).collect();
    let mut absent = expected - &found;
    if absent.is_empty() {
        return Ok(absent);
    }
    Ok(absent.split_off(&Mark(Position::MarkFloor.read(db).await?)))
}

//! The stored frequency, which holds the pauses.

use std::convert::Infallible;

use sea_orm::{ColumnTrait, ConnectionTrait, DatabaseTransaction, EntityTrait, QueryFilter};

use super::{
    AuditEntry, DbResult, Document, Result, Store,
    books::Stamps,
    bulk, json,
    meta::raise,
    tables::meta::{Column, Entity, Model},
    timely,
};
use crate::{
    adapters::{json::rewrite, unreadable},
    domain::{
        calendar::Time, message::Message, polling::frequency::Frequency, railway::route::ShardId,
    },
};

/// The row of `Frequency::lost`.
const LOSS: &str = "loss";

impl Store {
    /// With its version.
    pub async fn frequency(&self) -> Result<(i64, Frequency)> {
        let row = timely(row(&self.reader)).await?;
        Ok((row.version, timely(with_loss(&self.reader, &row.value)).await?))
    }

    /// Changes the frequency, and audits the result. Once it has returned, every claim obeys it.
    /// An audit entry with no detail of its own gets the new settings.
    pub async fn tune(&self, audit: AuditEntry, change: impl FnOnce(&mut Frequency)) -> Result<()> {
        let change = |stored: &mut Frequency| {
            let before = stored.clone();
            change(stored);
            Ok::<_, Infallible>(stored.changes_from(&before))
        };
        self.try_tune(audit, change).await.map(|Ok(())| ())
    }

    /// `change` says what it has changed, or refuses and leaves the frequency alone.
    pub async fn try_tune<E>(
        &self,
        mut audit: AuditEntry,
        change: impl FnOnce(&mut Frequency) -> std::result::Result<Vec<Message>, E>,
    ) -> Result<std::result::Result<(), E>> {
        self.write_marked(audit.at, async |txn| {
            let mut outcome = Ok(Vec::new());
            let apply = |stored: &mut Frequency| outcome = change(stored);
            let after = self.change_frequency(txn, audit.at, apply).await?;
            if audit.detail.is_empty() {
                audit.detail = json(&after);
            }
            match outcome {
                Ok(changes) => audit.with_changes(changes).write(txn).await.map(Ok),
                Err(refusal) => Ok(Err(refusal)),
            }
        })
        .await
    }

    pub(super) async fn change_frequency(
        &self,
        txn: &DatabaseTransaction,
        now: Time,
        change: impl FnOnce(&mut Frequency),
    ) -> DbResult<Frequency> {
        let name: &str = Document::Frequency.into();
        // Versions follow the clock, so that a database that went back repeats none.
        raise(txn, name, now.0, 1).await?;
        // A claim reads the pauses under its shard's lock. So it has either committed by now, or
        // will see this change.
        Stamps::lock(txn, (0..self.shards).map(ShardId)).await?;
        let stored = row(txn).await?.value;
        let before = with_loss(txn, &stored).await?;
        let mut after = before.clone();
        change(&mut after);
        let readable = serde_json::from_str::<Frequency>(&stored).is_ok();
        let value = if readable { rewrite(&stored, &before, &after) } else { json(&after) };
        let update = Entity::update_many().col_expr(Column::Value, value.into());
        update.filter(Column::Name.eq(name)).exec(txn).await?;
        let loss = Model { name: LOSS.into(), version: 0, value: json(&after.lost) };
        bulk::upsert(txn, vec![loss], &[Column::Value]).await?;
        Ok(after)
    }
}

pub(super) async fn read(db: &impl ConnectionTrait) -> DbResult<Frequency> {
    with_loss(db, &row(db).await?.value).await
}

async fn with_loss(db: &impl ConnectionTrait, stored: &str) -> DbResult<Frequency> {
    let mut frequency = parse(stored);
    if frequency.paused.booking
        && let Some(loss) = Entity::find_by_id(LOSS).one(db).await?
    {
        frequency.lost = serde_json::from_str(&loss.value).unwrap_or_else(|why| {
            unreadable::report("frequency", "the span that the database lost", why);
            None
        });
    }
    Ok(frequency)
}

async fn row(db: &impl ConnectionTrait) -> DbResult<Model> {
    let row = Entity::find_by_id(<&str>::from(Document::Frequency)).one(db).await?;
    row.ok_or_else(|| sea_orm::DbErr::RecordNotFound("meta.frequency".into()))
}

fn parse(stored: &str) -> Frequency {
    if stored.is_empty() {
        return Frequency::default();
    }
    serde_json::from_str(stored).unwrap_or_else(|why| {
        unreadable::report("frequency", "the stored frequency, so booking is paused", why);
        Frequency::booking_paused()
    })
}

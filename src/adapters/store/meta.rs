//! Counters, and the small documents that every node keeps a copy of.

use foldhash::HashMap;
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, DbErr, EntityTrait, QueryFilter, QuerySelect,
};

use super::{
    DbResult, Result, Store, bulk,
    tables::meta::{Column, Entity, Model},
    timely,
};
use crate::{
    adapters::unreadable,
    domain::{alerts::alerter::Told, cluster::placement::Assignment, storage::Versioned},
};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    strum::EnumIter,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
pub enum Document {
    /// Its version is the time at which it was fetched.
    Stations,
    Frequency,
    /// Its version is its generation.
    Assignment,
    /// What each alert channel has been told. Its version is the time of that.
    Incidents,
    /// Only a version: the distributors have a table.
    Distributors,
    Operators,
    /// Those that operators are alerted to.
    SuspendedTrains,
}

#[derive(Clone, Copy, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Counter {
    OrderId,
    Generation,
    AuditId,
}

/// Numbers whose rows are made at their first use, since format 1 has none.
#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Position {
    /// No mark below it is missed: each was purged, or lost in a loss that has been recorded.
    MarkFloor,
    /// The orders up to this id have been backfilled. A new name makes the backfill run again.
    #[strum(serialize = "backfilled_with_sales")]
    Backfilled,
    /// The orders up to this id are in the search index.
    Indexed,
}

impl Position {
    pub async fn read(self, db: &impl ConnectionTrait) -> DbResult<i64> {
        Ok(Entity::find_by_id(<&str>::from(self)).one(db).await?.map_or(0, |row| row.version))
    }

    pub async fn write(self, db: &impl ConnectionTrait, version: i64) -> DbResult<()> {
        let row = Model { name: <&str>::from(self).into(), version, value: String::new() };
        bulk::upsert(db, vec![row], &[Column::Version]).await
    }
}

impl Store {
    pub async fn versions(&self) -> Result<HashMap<Document, i64>> {
        let query = Entity::find().select_only().columns([Column::Name, Column::Version]);
        let rows: Vec<(String, i64)> = timely(query.into_tuple().all(&self.reader)).await?;
        Ok(rows
            .into_iter()
            .filter_map(|(name, version)| Some((name.parse().ok()?, version)))
            .collect())
    }

    /// Version 0 is a document that was never written.
    pub async fn document(&self, document: Document) -> Result<(i64, String)> {
        let row = timely(Entity::find_by_id(<&str>::from(document)).one(&self.reader)).await?;
        Ok(row.map(|row| (row.version, row.value)).unwrap_or_default())
    }

    /// Does nothing if a later version is there.
    pub async fn save_document(
        &self,
        document: Document,
        version: i64,
        value: String,
    ) -> Result<()> {
        let update = Entity::update_many()
            .col_expr(Column::Version, version.into())
            .col_expr(Column::Value, value.into())
            .filter(Column::Name.eq(<&str>::from(document)))
            .filter(Column::Version.lt(version));
        timely(update.exec(&self.writer)).await.map(drop)
    }

    pub async fn save_assignment(&self, assignment: &Assignment) -> Result<()> {
        self.save_document(Document::Assignment, assignment.generation, super::json(assignment))
            .await
    }

    /// What each alert channel has been told.
    pub async fn told(&self) -> Result<Versioned<Told>> {
        let (version, stored) = self.document(Document::Incidents).await?;
        let read = Some(&stored).filter(|stored| !stored.is_empty()).and_then(|stored| {
            unreadable::or_report("incidents", "the stored incidents", serde_json::from_str(stored))
        });
        Ok(Versioned { version, value: read.unwrap_or_default() })
    }

    pub async fn save_told(&self, told: &Versioned<Told>) -> Result<()> {
        self.save_document(Document::Incidents, told.version, super::json(&told.value)).await
    }

    /// A generation that was never used, and is above `floor`.
    pub async fn mint_generation(&self, floor: i64) -> Result<i64> {
        self.write(async |txn| raise(txn, Counter::Generation.into(), floor, 1).await).await
    }
}

/// Locks a row's version, lifts it to `floor`, adds `step`, and returns the result.
pub(super) async fn raise(
    txn: &DatabaseTransaction,
    name: &str,
    floor: i64,
    step: i64,
) -> DbResult<i64> {
    let query = Entity::find_by_id(name).select_only().column(Column::Version).lock_exclusive();
    let known: Option<i64> = query.into_tuple().one(txn).await?;
    let next =
        known.ok_or_else(|| DbErr::RecordNotFound(format!("meta.{name}")))?.max(floor) + step;
    let update = Entity::update_many().col_expr(Column::Version, next.into());
    update.filter(Column::Name.eq(name)).exec(txn).await?;
    Ok(next)
}

//! The documents that are short lists: operators, and suspended trains.

use sea_orm::{DatabaseTransaction, DbErr, EntityTrait};
use serde::{Serialize, de::DeserializeOwned};

use super::{
    AuditEntry, DbResult, Document, Result, Store, bulk,
    meta::raise,
    tables::meta::{Column, Entity, Model},
};
use crate::{
    adapters::{json::rewrite, unreadable},
    domain::{
        calendar::Time, operator::Operator, railway::suspension::SuspendedTrain, storage::Versioned,
    },
};

/// Past this many, the operator has alerts enough.
const MAX_SUSPENDED_TRAINS: usize = 500;

impl Store {
    /// One that cannot be read is reported, and counts as empty.
    pub async fn list<T: DeserializeOwned>(&self, document: Document) -> Result<Versioned<Vec<T>>> {
        let (version, stored) = self.document(document).await?;
        let name: &str = document.into();
        let value = unreadable::or_report(name, format_args!("the list {name}"), parse(&stored));
        Ok(Versioned { version, value: value.unwrap_or_default() })
    }

    /// `decide` leaves the list alone if it refuses.
    pub async fn change_operators<E>(
        &self,
        now: Time,
        decide: impl FnOnce(&mut Vec<Operator>) -> std::result::Result<AuditEntry, E>,
    ) -> Result<std::result::Result<(), E>> {
        self.write_marked(now, async |txn| {
            match change(txn, Document::Operators, now, decide).await? {
                Ok(audit) => audit.write(txn).await.map(Ok),
                Err(refusal) => Ok(Err(refusal)),
            }
        })
        .await
    }

    pub async fn add_suspended_train(&self, train: SuspendedTrain, now: Time) -> Result<()> {
        let add = |all: &mut Vec<SuspendedTrain>| {
            all.retain(|other| other.date >= now.day() && *other != train);
            all.push(train);
            all.sort();
            all.truncate(MAX_SUSPENDED_TRAINS);
        };
        self.write(async |txn| change(txn, Document::SuspendedTrains, now, add).await).await
    }

    /// Returns whether it was listed.
    pub async fn dismiss_suspended_train(
        &self,
        train: SuspendedTrain,
        audit: AuditEntry,
    ) -> Result<bool> {
        let remove =
            |all: &mut Vec<SuspendedTrain>| all.extract_if(.., |one| *one == train).count();
        self.write(async |txn| {
            let was_there = change(txn, Document::SuspendedTrains, audit.at, remove).await? > 0;
            if was_there {
                audit.write(txn).await?;
            }
            Ok(was_there)
        })
        .await
    }
}

async fn change<T, R>(
    txn: &DatabaseTransaction,
    document: Document,
    now: Time,
    edit: impl FnOnce(&mut Vec<T>) -> R,
) -> DbResult<R>
where
    T: Serialize + DeserializeOwned + Clone + PartialEq,
{
    let name: &str = document.into();
    // Versions follow the clock, so that a database that went back repeats none.
    let version = raise(txn, name, now.0, 1).await?;
    let stored = Entity::find_by_id(name).one(txn).await?.map(|row| row.value).unwrap_or_default();
    let before: Vec<T> = parse(&stored).map_err(|why| DbErr::Custom(format!("{name}: {why}")))?;
    let mut after = before.clone();
    let outcome = edit(&mut after);
    let row = Model { name: name.into(), version, value: rewrite(&stored, &before, &after) };
    bulk::upsert(txn, vec![row], &[Column::Value]).await?;
    Ok(outcome)
}

fn parse<T: DeserializeOwned>(stored: &str) -> serde_json::Result<Vec<T>> {
    if stored.is_empty() { Ok(Vec::new()) } else { serde_json::from_str(stored) }
}

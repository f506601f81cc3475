//! The schema. A released migration is never edited: add another.
//!
//! MySQL commits each statement of a migration, so each must be safe to run twice.
//!
//! A release does not start on a database with a migration that it does not know. So tables and
//! columns that it can ignore are added outside the list, and a format's migration is recorded only
//! once a row needs that format. Until then, an older node can still be restarted.

use sea_orm::{DatabaseConnection, DatabaseTransaction, DbBackend, EntityTrait};
use sea_orm_migration::{prelude::*, seaql_migrations};

use super::{DbResult, bulk};
use crate::domain::calendar::Time;

pub async fn migrate(db: &DatabaseConnection) -> DbResult<()> {
    if Migrator::get_applied_migrations(db).await?.is_empty() {
        Migrator::up(db, Some(1)).await?;
    }
    let schema = SchemaManager::new(db);
    let mysql = schema.get_database_backend() == DbBackend::MySql;
    for (table, name, kind) in ADDED_COLUMNS {
        if !schema.has_column(table, name).await? {
            let mut alter = Table::alter();
            alter.table(table).add_column(column(name, kind, mysql));
            schema.alter_table(alter).await?;
        }
    }
    create(&schema, &ADDED_TABLES, &ADDED_INDEXES).await
}

/// Shuts out the nodes of format 1. Call it in the transaction that stores what they cannot read,
/// after that has locked its shards.
pub async fn require_format_2(txn: &DatabaseTransaction, now: Time) -> DbResult<()> {
    // Writing the row would lock it, and so put all such transactions in one line.
    if seaql_migrations::Entity::find_by_id(Format2.name()).one(txn).await?.is_some() {
        return Ok(());
    }
    let row = seaql_migrations::Model { version: Format2.name().into(), applied_at: now.0 / 1000 };
    bulk::upsert(txn, vec![row], &[seaql_migrations::Column::Version]).await
}

struct Migrator;

impl MigratorTrait for Migrator {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        vec![Box::new(Initial), Box::new(Format2)]
    }
}

struct Initial;

impl MigrationName for Initial {
    fn name(&self) -> &str {
        "m0001_initial"
    }
}

/// Changes no table: see `require_format_2`.
struct Format2;

impl MigrationName for Format2 {
    fn name(&self) -> &str {
        "m0002_format_2"
    }
}

#[async_trait::async_trait]
impl MigrationTrait for Format2 {
    async fn up(&self, _: &SchemaManager) -> Result<(), DbErr> {
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Kind {
    Int,
    Long,
    OptionalLong,
    Flag,
    /// Short enough to index, like `Key`.
    Word,
    Key,
    Text,
    OptionalText,
    Bytes,
}
use Kind::{Bytes, Flag, Int, Key, Long, OptionalLong, OptionalText, Text, Word};

type Names = &'static [&'static str];
type Columns = &'static [(&'static str, Kind)];

/// Name, primary key, columns.
#[rustfmt::skip]
const TABLES: [(&str, Names, Columns); 11] = [
    ("meta", &["name"], &[("name", Word), ("version", Long), ("value", Text)]),
    ("shards", &["id"], &[("id", Int), ("version", Long), ("epoch", Long), ("owner", Word)]),
    ("shard_notes", &["id"], &[("id", Int), ("routes", Bytes), ("copy", Text)]),
    ("distributors", &["id"], &[
        ("id", Int), ("profile", Bytes), ("feed", Long), ("live_orders", Long),
    ]),
    ("orders", &["id"], &[
        ("id", Long), ("distributor", Int), ("reference", Key), ("fingerprint", Key),
        ("spec", Text), ("passengers", Bytes), ("state", Word), ("version", Int),
        ("progress", Text), ("home", Int), ("due_at", Long), ("notes", Int), ("created_at", Long),
    ]),
    ("book_entries", &["order_id", "shard"], &[
        ("order_id", Long), ("shard", Int), ("version", Long), ("standing", Bytes),
    ]),
    ("open_holds", &["order_id"], &[
        ("order_id", Long), ("id", Word), ("home", Int), ("supplier", Word), ("version", Int),
        ("waiting_since", OptionalLong),
    ]),
    ("order_events", &["order_id", "slot"], &[
        ("order_id", Long), ("slot", Int), ("seq", Int), ("at", Long), ("kind", Word),
        ("detail", Text),
    ]),
    ("outbox", &["distributor", "seq"], &[
        ("distributor", Int), ("seq", Long), ("order_id", Long), ("home", Int), ("body", Bytes),
        ("queued_at", Long), ("attempts", Int), ("next_at", OptionalLong),
        ("failed_at", OptionalLong), ("last_error", Text),
    ]),
    ("nodes", &["id"], &[("id", Key), ("at", Long), ("draining", Flag), ("report", Text)]),
    ("audit", &["id"], &[
        ("id", Long), ("at", Long), ("actor", Text), ("action", Word), ("detail", Text),
    ]),
];

/// Table, columns, whether unique.
const INDEXES: [(&str, Names, bool); 10] = [
    ("orders", &["reference", "distributor"], true),
    ("orders", &["distributor", "id"], false),
    ("orders", &["distributor", "state", "id"], false),
    ("orders", &["state", "id"], false),
    ("orders", &["state", "due_at"], false),
    ("book_entries", &["shard", "version"], false),
    ("open_holds", &["id"], true),
    ("outbox", &["order_id"], false),
    ("outbox", &["distributor", "next_at"], false),
    ("outbox", &["distributor", "failed_at"], false),
];

#[rustfmt::skip]
const ADDED_TABLES: [(&str, Names, Columns); 12] = [
    ("marks", &["id"], &[("id", Long)]),
    ("abandoned_holds", &["id"], &[
        ("id", Word), ("order_id", Long), ("home", Int), ("hold", Text), ("since", Long),
    ]),
    ("open_parts", &["id"], &[
        ("id", Word), ("order_id", Long), ("supplier", Word), ("waiting_since", OptionalLong),
    ]),
    ("settlements", &["id"], &[("id", Word), ("settlement", Text)]),
    ("travellers", &["order_id", "traveller"], &[("order_id", Long), ("traveller", Long)]),
    ("accounts", &["id"], &[
        ("id", Int), ("rules", Text), ("reserved", Long), ("day", Int), ("spent", Long),
    ]),
    ("follow_ups", &["id"], &[
        ("id", Word), ("order_id", Long), ("home", Int), ("supplier", Word), ("task", Word),
        ("queue", Int), ("since", Long), ("due_at", Long),
    ]),
    ("sales", &["id"], &[
        ("id", Word), ("at", Long), ("distributor", Int), ("supplier", Word), ("order_id", Long),
        ("spent", Long), ("line", Text), ("metadata", Text),
    ]),
    ("purged_orders", &["day", "distributor", "state"], &[
        ("day", Int), ("distributor", Int), ("state", Word), ("orders", Long), ("lived_ms", Long),
    ]),
    ("supplier_days", &["day", "supplier"], &[
        ("day", Int), ("supplier", Word), ("answers", Long), ("granted", Long), ("waited_ms", Long),
    ]),
    ("search_terms", &["term", "order_id"], &[("term", Long), ("order_id", Long)]),
    ("activity", &["minute", "node"], &[
        ("minute", Long), ("node", Word), ("at", Long), ("totals", Text),
    ]),
];

/// Table, name, kind. Each may be null, so adding it rewrites no row.
const ADDED_COLUMNS: [(&str, &str, Kind); 3] = [
    ("order_events", "message", OptionalText),
    ("audit", "operator", OptionalText),
    ("audit", "facts", OptionalText),
];

const ADDED_INDEXES: [(&str, Names, bool); 7] = [
    ("travellers", &["traveller"], false),
    ("follow_ups", &["supplier", "queue", "due_at"], false),
    ("follow_ups", &["order_id"], false),
    ("sales", &["at", "id"], false),
    ("sales", &["distributor", "at", "id"], false),
    ("sales", &["order_id"], false),
    ("sales", &["supplier", "order_id"], false),
];

#[async_trait::async_trait]
impl MigrationTrait for Initial {
    async fn up(&self, schema: &SchemaManager) -> Result<(), DbErr> {
        create(schema, &TABLES, &INDEXES).await
    }
}

/// Creates those that are missing.
async fn create(
    schema: &SchemaManager<'_>,
    tables: &[(&'static str, Names, Columns)],
    indexes: &[(&'static str, Names, bool)],
) -> DbResult<()> {
    let mysql = schema.get_database_backend() == DbBackend::MySql;
    for &(name, key, columns) in tables {
        let mut table = Table::create();
        table.table(name).if_not_exists().primary_key(&mut index(key));
        for &(name, kind) in columns {
            table.col(column(name, kind, mysql));
        }
        if mysql {
            table.character_set("utf8mb4").collate("utf8mb4_bin");
        }
        // Asked first, so that a user who may not create tables can start once they exist.
        if !schema.has_table(name).await? {
            schema.create_table(table).await?;
        }
    }
    for &(table, columns, unique) in indexes {
        let name = format!("{table}_by_{}", columns.join("_"));
        let mut index = index(columns);
        index.table(table).name(&name);
        if unique {
            index.unique();
        }
        if !schema.has_index(table, &name).await? {
            schema.create_index(index).await?;
        }
    }
    Ok(())
}

fn index(columns: Names) -> IndexCreateStatement {
    let mut index = Index::create();
    for &column in columns {
        index.col(column);
    }
    index
}

fn column(name: &'static str, kind: Kind, mysql: bool) -> ColumnDef {
    let mut column = ColumnDef::new(name);
    match kind {
        Int => column.integer(),
        Long | OptionalLong => column.big_integer(),
        Flag => column.boolean(),
        Word => column.string_len(128),
        Key if mysql => column.var_binary(1020),
        Text | OptionalText if mysql => column.custom("LONGTEXT"),
        Bytes if mysql => column.custom("LONGBLOB"),
        Text | OptionalText => column.text(),
        Key | Bytes => column.blob(),
    };
    if !matches!(kind, OptionalLong | OptionalText) {
        column.not_null();
    }
    column
}

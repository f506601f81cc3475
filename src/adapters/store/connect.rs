//! Opens a database: its migrations, and the check that it is this cluster's.

use std::sync::Arc;

use anyhow::{Context, anyhow, bail, ensure};
use sea_orm::{
    ConnectionTrait, DatabaseConnection, DbBackend, DbErr, EntityTrait, QuerySelect, RuntimeErr,
    Statement, TransactionTrait,
    sqlx::{self, Connection},
};
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use super::{
    DEADLINE, Store, bulk, durability, json,
    meta::{Counter, Document},
    migrations::migrate,
    pool,
    tables::{checkpoint, meta, shard},
};
use crate::{
    adapters::{json::rewrite, vault::Vault, versions},
    config::{Keys, random_token},
};

const CONNECTIONS: u32 = 12;
const IDENTITY: &str = "identity";

#[derive(PartialEq, Serialize, Deserialize)]
struct Identity {
    id: String,
    shards: u16,
    /// The key that seals all data, itself sealed by `passenger_key`. In hex.
    data_key: String,
}

/// The server is not there, or takes no connections or no writes. Unlike a wrong password, that
/// may pass.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct OutOfReach(String);

impl Store {
    /// `shards` is `None` for a node alone, which takes the database's own count. An error that may
    /// pass is `OutOfReach`, even if the server went away only midway.
    pub async fn open(url: &str, keys: &Keys, shards: Option<u16>) -> anyhow::Result<Self> {
        Self::try_open(url, keys, shards).await.map_err(|error| match error.downcast_ref() {
            Some(cause) if is_outage(cause) => OutOfReach(cause.to_string()).into(),
            _ => error,
        })
    }

    async fn try_open(url: &str, keys: &Keys, shards: Option<u16>) -> anyhow::Result<Self> {
        let setup = first_connection(url).await.context("database.url: cannot connect")?;
        let identity = prepare(&setup, keys, shards).await;
        // Closing the connection also gives up the migration lock.
        setup.close().await?;
        let (identity, data_key) = identity?;

        let health = Arc::default();
        let reader = pool::open(url, CONNECTIONS, &health).await?;
        let is_sqlite = url.starts_with("sqlite");
        let writer = if is_sqlite { pool::open(url, 1, &health).await? } else { reader.clone() };
        Ok(Self {
            writer,
            reader,
            vault: Vault::new(&data_key),
            id: identity.id,
            shards: identity.shards,
            expected: Default::default(),
            damaged: Default::default(),
            health,
        })
    }

    /// Reaches the database and checks the key against it, changing nothing. Returns warnings.
    pub async fn check(
        url: &str,
        keys: Option<&Keys>,
        shards: Option<u16>,
    ) -> anyhow::Result<Vec<String>> {
        let db = first_connection(url).await?;
        check_server(&db).await?;
        if let (Ok(Some(row)), Some(keys)) =
            (meta::Entity::find_by_id(IDENTITY).one(&db).await, keys)
        {
            unlock(&serde_json::from_str(&row.value)?, keys, shards)?;
        }
        Ok(durability::warnings(&db).await?)
    }
}

/// That it is new enough, and takes writes.
async fn check_server(db: &DatabaseConnection) -> anyhow::Result<()> {
    let backend = db.get_database_backend();
    let query = match backend {
        DbBackend::Postgres => {
            "SELECT current_setting('server_version'), current_setting('transaction_read_only')"
        }
        DbBackend::MySql => "SELECT VERSION(), CAST(@@read_only AS CHAR)",
        // SQLite is built in.
        _ => return Ok(db.ping().await?),
    };
    let row =
        db.query_one_raw(Statement::from_string(backend, query)).await?.context("no answer")?;
    let (version, read_only): (String, String) =
        (row.try_get_by_index(0)?, row.try_get_by_index(1)?);
    ensure!(matches!(&*read_only.to_lowercase(), "off" | "0"), "it is read-only; name the primary");
    match backend {
        DbBackend::Postgres => versions::POSTGRES.check(&version),
        _ if version.contains("MariaDB") => versions::MARIADB.check(&version),
        _ => versions::MYSQL.check(&version),
    }
}

async fn first_connection(url: &str) -> anyhow::Result<DatabaseConnection> {
    let error = match pool::single(url).await {
        Ok(db) => return Ok(db),
        Err(error) => error,
    };
    // A pool says only that it timed out. A bare connection says why.
    let bare = async {
        match url.split(':').next() {
            Some("mysql") => sqlx::MySqlConnection::connect(url).await.map(|_| true),
            Some("postgres" | "postgresql") => sqlx::PgConnection::connect(url).await.map(|_| true),
            _ => Ok(false),
        }
    };
    Err(match tokio::time::timeout(DEADLINE, bare).await {
        Ok(Err(cause)) if may_pass(&cause) => OutOfReach(cause.to_string()).into(),
        Ok(Err(cause)) => anyhow!("{cause}"),
        // SQLite has no server to wait for.
        Ok(Ok(false)) => anyhow!("{error}"),
        Ok(Ok(true)) | Err(_) => OutOfReach(error.to_string()).into(),
    })
}

fn is_outage(error: &DbErr) -> bool {
    match error {
        DbErr::ConnectionAcquire(_) => true,
        DbErr::Conn(RuntimeErr::SqlxError(cause))
        | DbErr::Exec(RuntimeErr::SqlxError(cause))
        | DbErr::Query(RuntimeErr::SqlxError(cause)) => may_pass(cause),
        _ => false,
    }
}

fn may_pass(error: &sqlx::Error) -> bool {
    match error {
        // A certificate that is refused comes as invalid data.
        sqlx::Error::Io(error) => error.kind() != std::io::ErrorKind::InvalidData,
        sqlx::Error::PoolTimedOut => true,
        sqlx::Error::Database(error) => {
            // The SQLSTATE classes of connection trouble, being read-only, lack of resources, and
            // starting or stopping. MySQL has only numbers for too many connections and read-only.
            let on_mysql = error.try_downcast_ref::<sqlx::mysql::MySqlDatabaseError>();
            error
                .code()
                .is_some_and(|code| matches!(code.get(..2), Some("08" | "25" | "53" | "57")))
                || on_mysql.is_some_and(|error| matches!(error.number(), 1040 | 1290 | 1836))
        }
        _ => false,
    }
}

/// Runs on a single connection, which holds the lock that keeps other starting nodes out.
async fn prepare(
    db: &DatabaseConnection,
    keys: &Keys,
    shards: Option<u16>,
) -> anyhow::Result<(Identity, Vec<u8>)> {
    let lock = match db.get_database_backend() {
        DbBackend::Postgres => "SELECT pg_advisory_lock(12306)",
        DbBackend::MySql => "SELECT GET_LOCK('seatwatch', 3600)",
        // The node holds a lock on its data directory.
        _ => "SELECT 1",
    };
    db.execute_unprepared(lock).await?;
    migrate(db)
        .await
        .context("cannot migrate the database; has a newer seatwatch written to it?")?;
    let wrap = |data_key: Vec<u8>| hex::encode(Vault::new(&keys.passenger).seal(data_key));
    let row = |value: String| meta::Model { name: IDENTITY.into(), version: 1, value };

    if let Some(stored) = meta::Entity::find_by_id(IDENTITY).one(db).await? {
        let identity: Identity = serde_json::from_str(&stored.value)?;
        let data_key = unlock(&identity, keys, shards)?;
        if keys.previous_passenger.is_some() {
            let rotated =
                Identity { id: identity.id.clone(), data_key: wrap(data_key.clone()), ..identity };
            let value = rewrite(&stored.value, &identity, &rotated);
            bulk::upsert(db, vec![row(value)], &[meta::Column::Value]).await?;
        }
        add_missing_documents(db).await?;
        return Ok((identity, data_key));
    }

    let data_key = rand::random::<[u8; 32]>().to_vec();
    let shards = shards.unwrap_or(crate::config::Cluster::default().shards);
    let identity =
        Identity { id: random_token("")[..12].into(), shards, data_key: wrap(data_key.clone()) };
    let names = Document::iter().map(<&str>::from).chain(Counter::iter().map(<&str>::from));
    let empty = names.map(empty_row);
    let ids = || 0..i32::from(shards);
    let fence = |id| shard::Model { id, version: 0, epoch: 0, owner: String::new() };
    let checkpoint = |id| checkpoint::Model { id, routes: Vec::new(), copy: String::new() };
    let txn = db.begin().await?;
    bulk::insert(&txn, empty.chain([row(json(&identity))]).collect()).await?;
    bulk::insert(&txn, ids().map(fence).collect()).await?;
    bulk::insert(&txn, ids().map(checkpoint).collect()).await?;
    txn.commit().await?;
    Ok((identity, data_key))
}

fn empty_row(name: &str) -> meta::Model {
    meta::Model { name: name.into(), version: 0, value: String::new() }
}

/// Those that the release which created the database did not have.
async fn add_missing_documents(db: &DatabaseConnection) -> Result<(), DbErr> {
    let names = meta::Entity::find().select_only().column(meta::Column::Name);
    let known: Vec<String> = names.into_tuple().all(db).await?;
    let is_missing = |name: &&str| known.iter().all(|other| other != name);
    let missing = Document::iter().map(<&str>::from).filter(is_missing);
    bulk::insert(db, missing.map(empty_row).collect()).await
}

fn unlock(identity: &Identity, keys: &Keys, shards: Option<u16>) -> anyhow::Result<Vec<u8>> {
    ensure!(
        shards.is_none_or(|shards| shards == identity.shards),
        "cluster.shards: this database was created with {} shards, and that cannot change",
        identity.shards
    );
    let sealed = hex::decode(&identity.data_key)?;
    let mut known = [Some(keys.passenger), keys.previous_passenger].into_iter().flatten();
    match known.find_map(|key| Vault::new(&key).open(&sealed)) {
        Some(data_key) => Ok(data_key),
        None => bail!("auth.passenger_key is not the key that this database was created with"),
    }
}

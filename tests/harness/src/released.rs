//! The databases in tests/released, each written by a release, and loading them into servers.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;
use tempfile::TempDir;

use crate::servers::{self, Server, mariadb_tool, postgres_tool, run};

#[derive(Clone, Copy, PartialEq)]
pub enum Engine {
    Sqlite,
    Postgres,
    Mariadb,
}

pub struct Database {
    pub url: String,
    engine: Engine,
    server: Option<Server>,
    dir: TempDir,
}

/// A folder for each stored format.
pub fn formats() -> Vec<PathBuf> {
    let entries = fs::read_dir("tests/released").expect("the released databases").flatten();
    let folders: Vec<_> = entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    assert!(!folders.is_empty(), "no format is released");
    folders
}

impl Engine {
    fn dump(self, format: &Path) -> PathBuf {
        format.join(match self {
            Self::Sqlite => "sqlite.db",
            Self::Postgres => "postgres.sql",
            Self::Mariadb => "mariadb.sql",
        })
    }

    /// Where the release's own account of that database lies: `orders`, each with its `request`,
    /// `order` and `events`; `holds`; `feed`; and `frequency`.
    pub fn account_file(self, format: &Path) -> PathBuf {
        self.dump(format).with_extension("json")
    }

    pub fn account(self, format: &Path) -> Value {
        let bytes = fs::read(self.account_file(format)).expect("an account");
        serde_json::from_slice(&bytes).expect("JSON")
    }

    pub fn empty(self) -> Database {
        let dir = TempDir::new().expect("a directory");
        let (url, server) = match self {
            Self::Sqlite => (format!("sqlite:{}/copy.db", dir.path().display()), None),
            Self::Postgres => {
                let server = servers::postgres("-c fsync=off");
                (servers::postgres_url(server.port), Some(server))
            }
            Self::Mariadb => {
                let server = servers::mariadb();
                (servers::mariadb_url(server.port), Some(server))
            }
        };
        Database { url, engine: self, server, dir }
    }

    pub fn load(self, format: &Path) -> Database {
        let (database, dump) = (self.empty(), self.dump(format));
        let input = || File::open(&dump).expect("a dump");
        match (self, &database.server) {
            (Self::Mariadb, Some(server)) => {
                drop(run(mariadb_tool("mariadb", server).stdin(input())))
            }
            (_, Some(_)) => {
                let mut psql = Command::new(postgres_tool("psql"));
                run(psql.args([&database.url, "-X", "-v", "ON_ERROR_STOP=1"]).stdin(input()));
            }
            (_, None) => {
                fs::copy(&dump, database.dir.path().join("copy.db")).expect("a copy");
            }
        }
        database
    }
}

impl Database {
    /// Call it once the node has stopped.
    pub fn save(&self, format: &Path) {
        let dump = match (self.engine, &self.server) {
            (Engine::Mariadb, Some(server)) => {
                run(mariadb_tool("mariadb-dump", server).args(["--compact", "--hex-blob"])).into()
            }
            (_, Some(_)) => {
                let sql =
                    run(Command::new(postgres_tool("pg_dump")).args([&self.url, "--no-owner"]));
                // Only the newest psql knows `\restrict`.
                let needed = |line: &&str| {
                    !(line.is_empty() || line.starts_with("--") || line.contains("restrict "))
                };
                sql.lines().filter(needed).flat_map(|line| [line, "\n"]).collect::<String>().into()
            }
            (_, None) => fs::read(self.dir.path().join("copy.db")).expect("the database"),
        };
        fs::write(self.engine.dump(format), dump).expect("a writable folder");
    }
}

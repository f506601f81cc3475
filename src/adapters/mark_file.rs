//! The file in `data_dir` where a node alone keeps its high-water marks.

use std::{
    fs::{self, File},
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::Context;
use tempfile::NamedTempFile;
use tokio::sync::Mutex;

use crate::domain::storage::high_water::Marks;

/// Purchases wait for a write, so a disk that hangs is given up on.
const DEADLINE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct MarkFile {
    dir: PathBuf,
    path: PathBuf,
    /// Held until a write ends, even one that was given up on.
    writing: Arc<Mutex<()>>,
}

impl MarkFile {
    /// Each database has its own, so that a new one is not taken for one that went back.
    pub fn new(data_dir: &Path, database: &str) -> Self {
        let path = data_dir.join(format!("high-water-{database}.json"));
        Self { dir: data_dir.into(), path, writing: Arc::default() }
    }

    pub fn read(&self) -> anyhow::Result<Marks> {
        let read = || match fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => anyhow::Ok(Marks::new()),
            bytes => Ok(serde_json::from_slice(&bytes?)?),
        };
        read().with_context(|| {
            format!("cannot read {}; delete it, and start with --paused", self.path.display())
        })
    }

    /// Replaces the file whole, and durably.
    pub async fn write(&self, marks: &Marks) -> anyhow::Result<()> {
        let Self { dir, path, writing } = self.clone();
        let bytes = serde_json::to_vec(marks)?;
        let hangs = || format!("the disk of {} does not answer", self.path.display());
        let turn = writing.try_lock_owned().with_context(hangs)?;
        let write = move || {
            let _turn = turn;
            let mut file = NamedTempFile::new_in(&dir)?;
            file.write_all(&bytes)?;
            file.as_file().sync_data()?;
            file.persist(path)?;
            File::open(dir)?.sync_all()
        };
        let written = tokio::time::timeout(DEADLINE, tokio::task::spawn_blocking(write));
        let written = written.await.with_context(hangs)??;
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

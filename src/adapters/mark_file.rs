//! The file in `data_dir` where a node alone keeps its high-water marks.

use std::{
    fs::{self, File},
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::Context;
use tempfile::NamedTempFile;

use crate::domain::high_water::Marks;

#[derive(Clone)]
pub struct MarkFile {
    dir: PathBuf,
    path: PathBuf,
}

impl MarkFile {
    /// Each database has its own, so that a new one is not taken for one that went back.
    pub fn new(data_dir: &Path, database: &str) -> Self {
        Self { dir: data_dir.into(), path: data_dir.join(format!("high-water-{database}.json")) }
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
        let (Self { dir, path }, bytes) = (self.clone(), serde_json::to_vec(marks)?);
        let write = move || {
            let mut file = NamedTempFile::new_in(&dir)?;
            file.write_all(&bytes)?;
            file.as_file().sync_data()?;
            file.persist(path)?;
            File::open(dir)?.sync_all()
        };
        let written = tokio::task::spawn_blocking(write).await?;
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

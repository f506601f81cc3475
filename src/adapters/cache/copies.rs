//! Copies of order books and of the last assignment, which spare SQL at a restart or take-over.

use std::time::Duration;

use bytes::Bytes;
use quick_cache::{Weighter, sync::Cache};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Level,
    redis::{MAX_VALUE, Redis, Write},
};
use crate::{
    adapters::wire,
    domain::{book::Book, calendar::Time, placement::Assignment, route::ShardId},
};

const LOCAL_BYTES: u64 = 32 << 20;
const LIFE: Duration = Duration::from_secs(2 * 3600);
/// Chunks in one round trip: 2 MiB.
const BATCH: usize = 32;

/// Names a copy of a book. It is written last, and to SQL: a database restored from a backup
/// therefore never points at a copy from a history that it has lost.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub version: i64,
    pub written: Time,
    chunks: usize,
    checksum: u64,
}

impl Manifest {
    pub fn is_old(&self, now: Time) -> bool {
        now.since(self.written) > LIFE / 2
    }

    fn keys(&self, shard: ShardId) -> Vec<String> {
        let Self { version, checksum, .. } = self;
        (0..self.chunks)
            .map(|chunk| format!("book:{shard}:{version}:{checksum:x}:{chunk}"))
            .collect()
    }
}

#[derive(Clone)]
struct ByLength;

impl Weighter<String, Bytes> for ByLength {
    fn weight(&self, key: &String, value: &Bytes) -> u64 {
        (64 + key.len() + value.len()) as u64
    }
}

pub struct Copies {
    local: Cache<String, Bytes, ByLength>,
    redis: Redis,
}

impl Copies {
    pub fn new(redis: Redis) -> Self {
        Self { local: Cache::with_weighter(1024, LOCAL_BYTES, ByLength), redis }
    }

    /// The format's mark, then one order after another.
    pub fn encode(book: &Book) -> Vec<u8> {
        let append = |bytes, entry| postcard::to_extend(&entry, bytes).expect("plain data");
        book.standings().fold(wire::encode(&()), append)
    }

    fn decode(bytes: &[u8], version: i64) -> Option<Book> {
        let mut rest = bytes.strip_prefix(wire::encode(&()).as_slice())?;
        let mut book = Book::at(version);
        while !rest.is_empty() {
            let ((id, standing), tail) = postcard::take_from_bytes(rest).ok()?;
            book.set(id, standing, Duration::ZERO, Time(0));
            rest = tail;
        }
        Some(book)
    }

    pub async fn save_book(
        &self,
        shard: ShardId,
        version: i64,
        bytes: Vec<u8>,
        now: Time,
    ) -> Option<Manifest> {
        let chunks = bytes.len().div_ceil(MAX_VALUE);
        let manifest = Manifest { version, written: now, chunks, checksum: xxh3_64(&bytes) };
        let mut writes = manifest.keys(shard).into_iter().zip(bytes.chunks(MAX_VALUE)).peekable();
        while writes.peek().is_some() {
            let batch = writes.by_ref().take(BATCH).map(|(key, chunk)| {
                self.local.insert(key.clone(), Bytes::copy_from_slice(chunk));
                Write { key, value: chunk.into(), life: LIFE }
            });
            if !self.redis.set(batch.collect()).await {
                return None;
            }
        }
        Some(manifest)
    }

    pub async fn discard_book(&self, shard: ShardId, old: Manifest, kept: Manifest) {
        if (old.version, old.checksum) != (kept.version, kept.checksum) {
            let keys = old.keys(shard);
            keys.iter().for_each(|key| drop(self.local.remove(key)));
            self.redis.delete(&keys).await;
        }
    }

    /// `None` if anything is amiss.
    pub async fn book(&self, shard: ShardId, manifest: Manifest) -> Option<(Book, Level)> {
        let (mut bytes, mut level) = (Vec::new(), Level::Local);
        for keys in manifest.keys(shard).chunks(BATCH) {
            let (values, found_in) = self.read(keys).await?;
            values.iter().for_each(|value| bytes.extend_from_slice(value));
            level = if found_in == Level::Local { level } else { found_in };
        }
        if xxh3_64(&bytes) != manifest.checksum {
            return None;
        }
        Some((Self::decode(&bytes, manifest.version)?, level))
    }

    pub fn save_assignment(&self, assignment: &Assignment) {
        let (key, value) = (assignment_key(assignment.generation), wire::encode(assignment));
        self.local.insert(key.clone(), value.clone().into());
        self.redis.set_later(Write { key, value, life: LIFE });
    }

    pub async fn assignment(&self, generation: i64) -> Option<(Assignment, Level)> {
        let (values, level) = self.read(&[assignment_key(generation)]).await?;
        Some((wire::decode(values.first()?)?, level))
    }

    async fn read(&self, keys: &[String]) -> Option<(Vec<Bytes>, Level)> {
        if let Some(values) = keys.iter().map(|key| self.local.get(key)).collect() {
            return Some((values, Level::Local));
        }
        let values = self.redis.get(keys).await.into_iter().map(|value| value.map(Bytes::from));
        Some((values.collect::<Option<_>>()?, Level::Redis))
    }
}

fn assignment_key(generation: i64) -> String {
    format!("assignment:{generation}")
}

//! Copies of order books and of the last assignment, which spare SQL at a restart or take-over.

use std::time::Duration;

use bytes::Bytes;
use quick_cache::{Weighter, sync::Cache};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::{
    Level,
    redis::{MAX_VALUE, Redis, Write},
};
use crate::{
    adapters::{
        clock,
        wire::{self, AssignmentCopy},
    },
    domain::{
        book::Book,
        calendar::Time,
        cluster::{heartbeat::FORMAT, placement::Assignment},
        order::want::{OrderId, Standing},
        railway::route::ShardId,
        storage::Manifest,
    },
};

const LOCAL_BYTES: u64 = 8 << 20;
const LIFE: Duration = Manifest::COPY_LIFE;
/// Chunks read in one round trip: 1 MiB.
const BATCH: usize = 16;
/// Leads a copy. One with another mark is not used: its entries may lack fields.
const MARK: u8 = FORMAT as u8;

impl Manifest {
    fn key(&self, shard: ShardId, chunk: usize) -> String {
        format!("book:{shard}:{}:{:x}:{chunk}", self.version, self.nonce)
    }

    fn keys(&self, shard: ShardId) -> Vec<String> {
        (0..self.chunks).map(|chunk| self.key(shard, chunk)).collect()
    }
}

/// A copy in the making: the mark, then each order's id and the bytes of its entry.
pub struct Draft {
    shard: ShardId,
    manifest: Manifest,
    unwritten: Vec<u8>,
    checksum: Box<Xxh3Default>,
}

impl Draft {
    pub fn new(shard: ShardId, version: i64, now: Time) -> Self {
        let manifest =
            Manifest { version, written: now, nonce: rand::random(), chunks: 0, checksum: 0 };
        Self { shard, manifest, unwritten: vec![MARK], checksum: Box::default() }
    }

    pub fn push(&mut self, id: OrderId, standing: &Standing) {
        let bytes = std::mem::take(&mut self.unwritten);
        let entry = (id, wire::encode(standing));
        self.unwritten = postcard::to_extend(&entry, bytes).expect("plain data");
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

    fn decode(bytes: &[u8], version: i64) -> Option<Book> {
        let mut rest = bytes.strip_prefix(&[MARK])?;
        let (mut book, now) = (Book::loading(version), clock::now());
        while !rest.is_empty() {
            let ((id, entry), tail) = postcard::take_from_bytes(rest).ok()?;
            book.set(id, wire::decode(entry)?, Duration::ZERO, now);
            rest = tail;
        }
        Some(book)
    }

    /// Writes the draft's full chunks, and the rest too if it is `complete`. Returns the manifest of
    /// all that is written so far.
    pub async fn write(&self, draft: &mut Draft, complete: bool) -> Option<Manifest> {
        let Draft { shard, manifest, unwritten, checksum } = draft;
        let ready = unwritten.len() - if complete { 0 } else { unwritten.len() % MAX_VALUE };
        let mut writes = Vec::new();
        for chunk in unwritten.drain(..ready).as_slice().chunks(MAX_VALUE) {
            let key = manifest.key(*shard, manifest.chunks);
            checksum.update(chunk);
            (manifest.chunks, manifest.checksum) = (manifest.chunks + 1, checksum.digest());
            self.local.insert(key.clone(), Bytes::copy_from_slice(chunk));
            writes.push(Write { key, value: chunk.into(), life: LIFE });
        }
        (writes.is_empty() || self.redis.set(writes).await).then_some(*manifest)
    }

    pub async fn discard_book(&self, shard: ShardId, old: Manifest) {
        let keys = old.keys(shard);
        keys.iter().for_each(|key| drop(self.local.remove(key)));
        self.redis.delete(&keys).await;
    }

    /// `None` if anything is amiss.
    pub async fn book(&self, shard: ShardId, manifest: Manifest) -> Option<(Book, Level)> {
        let (mut bytes, mut level) =
            (Vec::with_capacity(manifest.chunks * MAX_VALUE), Level::Local);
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
        let key = assignment_key(assignment.generation);
        let value = wire::encode(&AssignmentCopy::from(assignment.clone()));
        self.local.insert(key.clone(), value.clone().into());
        self.redis.set_later(Write { key, value, life: LIFE });
    }

    pub async fn assignment(&self, generation: i64) -> Option<(Assignment, Level)> {
        let (values, level) = self.read(&[assignment_key(generation)]).await?;
        Some((wire::decode::<AssignmentCopy>(values.first()?)?.into(), level))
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

//! Loads order books on threads of their own, so that polls stay on time meanwhile.

use std::{sync::Arc, time::Duration};

use actix::{Arbiter, ArbiterHandle};
use tokio::sync::{Semaphore, oneshot};

use super::{
    cache::{Copies, Level},
    clock,
    store::Store,
};
use crate::domain::{
    book::Book,
    railway::route::ShardId,
    shard::LoadedBook,
    storage::{Manifest, Unavailable},
};

pub struct BookLoader {
    store: Arc<Store>,
    /// Only in a cluster.
    copies: Option<Arc<Copies>>,
    threads: Vec<ArbiterHandle>,
    /// Bounds the memory and the connections that loading takes.
    slots: Semaphore,
}

impl BookLoader {
    pub fn start(store: Arc<Store>, copies: Option<Arc<Copies>>, threads: usize) -> Self {
        Self {
            store,
            copies,
            threads: (0..threads).map(|_| Arbiter::new().handle()).collect(),
            slots: Semaphore::new(threads + 1),
        }
    }

    pub fn is_busy(&self) -> bool {
        self.slots.available_permits() <= self.threads.len()
    }

    /// Dropping the future stops the work.
    pub async fn load(
        self: Arc<Self>,
        shard: ShardId,
        copy: Option<Manifest>,
        version: i64,
        period: Duration,
    ) -> Result<LoadedBook, Unavailable> {
        let _slot = self.slots.acquire().await;
        let (mut reply, loaded) = oneshot::channel();
        let loader = self.clone();
        self.threads[shard.index() % self.threads.len()].spawn_fn(move || {
            actix::spawn(async move {
                tokio::select! {
                    book = loader.read(shard, copy, version, period) => drop(reply.send(book)),
                    () = reply.closed() => {}
                }
            });
        });
        loaded.await.unwrap_or_else(|_| Err(Unavailable("loading the book panicked".into())))
    }

    async fn read(
        &self,
        shard: ShardId,
        copy: Option<Manifest>,
        version: i64,
        period: Duration,
    ) -> Result<LoadedBook, Unavailable> {
        let copied = match self.copies.as_ref().zip(copy) {
            Some((copies, manifest)) => copies.book(shard, manifest).await,
            None => None,
        };
        let (mut book, level) = copied.unwrap_or((Book::loading(0), Level::Sql));
        while book.version() < version {
            let changes = match level {
                Level::Sql => self.store.live_entries(shard, book.version(), version).await?,
                _ => self.store.changes(shard, book.version()).await?,
            };
            if changes.upto <= book.version() {
                // The database has gone back since `version` was read.
                break;
            }
            book.apply(changes, period, clock::now());
        }
        book.settle();
        level.count("book");
        Ok(LoadedBook { book: book.into(), is_from_copy: level != Level::Sql })
    }
}

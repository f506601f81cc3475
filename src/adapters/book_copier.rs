//! Writes the copy of one shard's book to Redis, slice by slice.

use std::{cell::Cell, rc::Rc, sync::Arc};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{
    cache::{Copies, Draft},
    clock,
};
use crate::domain::{railway::route::ShardId, shard::CopySlice, storage::Manifest};

pub struct BookCopier {
    shard: ShardId,
    /// Only in a cluster.
    copies: Option<Arc<Copies>>,
    /// Shared by a node's shards, which copy one at a time.
    turns: Arc<Semaphore>,
    turn: Cell<Option<OwnedSemaphorePermit>>,
    draft: Cell<Option<Draft>>,
}

impl BookCopier {
    pub fn new(shard: ShardId, copies: Option<Arc<Copies>>, turns: Arc<Semaphore>) -> Self {
        Self { shard, copies, turns, turn: Cell::default(), draft: Cell::default() }
    }

    pub async fn wait_for_turn(self: Rc<Self>) {
        let turn = self.turns.clone().acquire_owned().await;
        self.turn.set(Some(turn.expect("the semaphore is never closed")));
    }

    /// Returns the manifest of all that is written so far, or `None` if Redis failed.
    pub async fn write(self: Rc<Self>, slice: CopySlice) -> Option<Manifest> {
        let begin = || Draft::new(self.shard, slice.version, clock::now());
        let mut draft = self.draft.take().unwrap_or_else(begin);
        for (id, standing) in slice.entries {
            draft.push(id, &standing);
        }
        let manifest = self.copies.as_ref()?.write(&mut draft, slice.is_last).await;
        self.draft.set(Some(draft));
        manifest
    }

    pub async fn discard(self: Rc<Self>, old: Manifest) {
        if let Some(copies) = &self.copies {
            copies.discard_book(self.shard, old).await;
        }
    }

    /// Passes the turn on.
    pub fn end(&self) {
        self.draft.set(None);
        self.turn.set(None);
    }
}

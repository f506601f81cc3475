//! What a shard leaves for its next owner: its routes in SQL, and a copy of its book in Redis.

use std::time::Duration;

use actix::prelude::*;
use tokio::sync::OwnedSemaphorePermit;

use super::Shard;
use crate::{
    adapters::{
        cache::{Draft, Manifest},
        clock,
    },
    domain::{calendar::Time, want::OrderId},
};

/// The least time between two notes of a shard's routes.
const NOTE_EVERY: Duration = Duration::from_secs(2);
/// A book is copied again once one order in this many has changed, and at most this often.
const COPY_DRIFT: i64 = 10;
const COPY_EVERY: Duration = Duration::from_secs(15);
/// Orders copied at a time, and the rest between, in which the thread's polls go on.
const SLICE: usize = 4096;
const REST: Duration = Duration::from_millis(2);

#[derive(Default)]
pub struct Papers {
    pub copy: Option<Manifest>,
    /// `Book::route_changes` when the routes were last noted.
    noted: Option<u64>,
    noted_at: Time,
    /// A copy is waiting for its turn, or is being made.
    copying: bool,
    copied_at: Time,
}

impl Papers {
    pub fn follow_clock(&mut self, now: Time) {
        (self.noted_at, self.copied_at) = (self.noted_at.min(now), self.copied_at.min(now));
    }
}

/// The book may change meanwhile. The copy bears the version at which it began, and whoever loads
/// it replays every change after that.
struct Copying {
    draft: Draft,
    left: Vec<OrderId>,
    _turn: Option<OwnedSemaphorePermit>,
}

impl Shard {
    pub(super) fn leave_papers(&mut self, ctx: &mut Context<Self>) {
        let (hub, id, now) = (self.hub.clone(), self.id, clock::now());
        let (papers, owned) = (&mut self.work.papers, self.work.tenure.is_some());
        let Some(book) = self.work.book.as_ref().filter(|book| owned && book.version() > 0) else {
            return;
        };
        if papers.noted != Some(book.route_changes()) && now.since(papers.noted_at) >= NOTE_EVERY {
            papers.noted_at = now;
            let (routes, changes): (Vec<_>, u64) = (book.routes().collect(), book.route_changes());
            let note = async move { hub.store.note_routes(id, &routes).await };
            ctx.spawn(note.into_actor(self).map(move |noted, shard, _| {
                shard.work.papers.noted = noted.ok().map(|()| changes);
            }));
            return;
        }
        let drifted = |copy: Manifest| {
            (book.version() - copy.version) * COPY_DRIFT > book.orders() as i64 || copy.is_old(now)
        };
        let rested = !papers.copying && now.since(papers.copied_at) >= COPY_EVERY;
        if hub.copies.is_some()
            && rested
            && self.loaders.are_idle()
            && papers.copy.is_none_or(drifted)
        {
            papers.copying = true;
            let turn = self.loaders.copying.clone().acquire_owned().into_actor(self);
            ctx.spawn(turn.map(|turn, shard, ctx| {
                let Some(book) = &shard.work.book else { return shard.copied(None) };
                let draft = Draft::new(shard.id, book.version(), clock::now());
                shard.copy_slice(
                    Copying { draft, left: book.ids().collect(), _turn: turn.ok() },
                    ctx,
                );
            }));
        }
    }

    fn copy_slice(&mut self, mut job: Copying, ctx: &mut Context<Self>) {
        let Some(book) = &self.work.book else { return self.copied(None) };
        for id in job.left.drain(job.left.len().saturating_sub(SLICE)..) {
            job.draft.push(id, &book.standing(id));
        }
        let (hub, id, old) = (self.hub.clone(), self.id, self.work.papers.copy);
        let write = async move {
            let copies = hub.copies.as_ref()?;
            let manifest = copies.write(&mut job.draft, job.left.is_empty()).await?;
            if !job.left.is_empty() {
                tokio::time::sleep(REST).await;
                return Some(Err(job));
            }
            hub.store.note_copy(id, manifest).await.ok()?;
            if let Some(old) = old {
                copies.discard_book(id, old).await;
            }
            Some(Ok(manifest))
        };
        ctx.spawn(write.into_actor(self).map(|outcome, shard, ctx| match outcome.transpose() {
            Ok(manifest) => shard.copied(manifest),
            Err(unfinished) => shard.copy_slice(unfinished, ctx),
        }));
    }

    fn copied(&mut self, manifest: Option<Manifest>) {
        let papers = &mut self.work.papers;
        (papers.copy, papers.copying, papers.copied_at) =
            (manifest.or(papers.copy), false, clock::now());
    }
}

//! Keeps a shard's book true to SQL, and leaves papers from which the next owner starts quickly.

use std::time::Duration;

use actix::prelude::*;

use super::Shard;
use crate::{
    actors::hub::Hub,
    adapters::{
        cache::{Copies, Level, Manifest},
        clock,
        store::Unavailable,
    },
    domain::{book::Book, calendar::Time, placement::Tenure, route::ShardId, want::Changes},
};

/// The least time between two writes of a shard's papers.
const PAPERS_EVERY: Duration = Duration::from_secs(2);
/// A book is copied again once one order in this many has changed.
const COPY_DRIFT: i64 = 10;

#[derive(Default)]
pub struct Papers {
    copy: Option<Manifest>,
    /// `Book::route_changes` when the routes were last noted.
    noted: Option<u64>,
    written: Time,
}

impl Shard {
    /// Takes the next step towards a current book under this node's fence. A step that fails is
    /// taken again at the next tick.
    pub(super) fn read(&mut self, ctx: &mut Context<Self>) {
        let work = &mut self.work;
        work.behind = work.behind.max(self.brief.version);
        let step = match work.book.as_ref().map(Book::version) {
            _ if work.reading => return,
            None => self.load(),
            Some(version) if work.tenure.is_none_or(|(epoch, _)| epoch != self.brief.epoch) => {
                self.take_over(version)
            }
            Some(version) if version < work.behind => self.catch_up(version),
            Some(_) => return,
        };
        self.work.reading = true;
        ctx.spawn(step.map(|done, shard, ctx| {
            shard.work.reading = false;
            if done.is_some() {
                shard.read(ctx);
            }
        }));
    }

    pub(super) fn apply(&mut self, changes: Changes, ctx: &mut Context<Self>) {
        self.work.behind = self.work.behind.max(changes.upto);
        let Some(book) = &mut self.work.book else { return };
        let routes = book.route_changes();
        if !book.apply(changes, self.hub.default_period(), clock::now()) {
            self.read(ctx);
        } else if book.route_changes() != routes {
            self.plan(ctx);
        }
    }

    fn load(&mut self) -> ResponseActFuture<Self, Option<()>> {
        let (hub, id) = (self.hub.clone(), self.id);
        let notes = async move { hub.store.notes(id).await.unwrap_or_default() };
        let load = notes.into_actor(self).then(move |(routes, copy), shard, ctx| {
            shard.work.watchlist.follow(routes.into_iter(), clock::now());
            shard.work.papers.copy = copy;
            shard.plan(ctx);
            let (hub, loaders) = (shard.hub.clone(), shard.loaders.clone());
            async move { loaders.run(id, async move || load(&hub, id, copy).await).await }
                .into_actor(shard)
        });
        Box::pin(load.map(|loaded, shard, _| {
            let (book, level) = loaded?.ok()?;
            level.count("book");
            shard.work.papers.copy.take_if(|_| level == Level::Sql);
            shard.work.book = Some(book);
            Some(())
        }))
    }

    /// Reads on after raising the fence, to learn of the last owner's final claims.
    fn take_over(&mut self, version: i64) -> ResponseActFuture<Self, Option<()>> {
        let (hub, id, epoch) = (self.hub.clone(), self.id, self.brief.epoch);
        let raise = async move {
            let tenure = Tenure { owner: hub.node.clone(), epoch };
            let raised =
                hub.view.census.get().shards.get(id.index()).is_some_and(|row| row.fence == tenure);
            if !raised && !hub.store.take_over(Some(id), &tenure).await.ok()? {
                return None;
            }
            hub.store.changes(id, version, version).await.ok()
        };
        Box::pin(raise.into_actor(self).map(move |changes, shard, ctx| {
            shard.apply(changes?, ctx);
            shard.work.tenure = Some((epoch, clock::now()));
            shard.plan(ctx);
            Some(())
        }))
    }

    fn catch_up(&mut self, version: i64) -> ResponseActFuture<Self, Option<()>> {
        let (hub, id, known) = (self.hub.clone(), self.id, self.work.behind);
        let fetch = async move { hub.store.changes(id, version, known).await.ok() };
        Box::pin(
            fetch
                .into_actor(self)
                .map(|changes, shard, ctx| changes.map(|all| shard.apply(all, ctx))),
        )
    }

    pub(super) fn leave_papers(&mut self, ctx: &mut Context<Self>) {
        let (hub, id, now) = (self.hub.clone(), self.id, clock::now());
        let papers = &mut self.work.papers;
        let rested = now.since(papers.written) >= PAPERS_EVERY && self.work.tenure.is_some();
        let Some(book) = self.work.book.as_ref().filter(|book| rested && book.version() > 0) else {
            return;
        };
        if papers.noted != Some(book.route_changes()) {
            papers.written = now;
            let (routes, changes): (Vec<_>, u64) = (book.routes().collect(), book.route_changes());
            let note = async move { hub.store.note_routes(id, &routes).await };
            ctx.spawn(note.into_actor(self).map(move |noted, shard, _| {
                shard.work.papers.noted = noted.ok().map(|()| changes);
            }));
            return;
        }
        let (old, version) = (papers.copy, book.version());
        let drifted = |copy: Manifest| {
            (version - copy.version) * COPY_DRIFT > book.orders() as i64 || copy.is_old(now)
        };
        if hub.copies.is_some()
            && old.is_none_or(drifted)
            && let Ok(turn) = self.loaders.copying.clone().try_acquire_owned()
        {
            papers.written = now;
            let bytes = Copies::encode(book);
            let save = async move {
                let _turn = turn;
                save_copy(&hub, id, version, bytes, old).await
            };
            ctx.spawn(
                save.into_actor(self)
                    .map(move |saved, shard, _| shard.work.papers.copy = saved.or(old)),
            );
        }
    }
}

async fn load(
    hub: &Hub,
    id: ShardId,
    copy: Option<Manifest>,
) -> Result<(Book, Level), Unavailable> {
    let copied = match hub.copies.as_ref().zip(copy) {
        Some((copies, manifest)) => copies.book(id, manifest).await,
        None => None,
    };
    let (mut book, level) = copied.unwrap_or((Book::default(), Level::Sql));
    let target = hub.view.census.get().shards.get(id.index()).map_or(0, |row| row.version);
    while book.version() < target {
        let changes = hub.store.changes(id, book.version(), target).await?;
        book.apply(changes, hub.default_period(), clock::now());
    }
    book.settle();
    Ok((book, level))
}

async fn save_copy(
    hub: &Hub,
    id: ShardId,
    version: i64,
    bytes: Vec<u8>,
    old: Option<Manifest>,
) -> Option<Manifest> {
    let copies = hub.copies.as_ref()?;
    let manifest = copies.save_book(id, version, bytes, clock::now()).await?;
    hub.store.note_copy(id, manifest).await.ok()?;
    if let Some(old) = old {
        copies.discard_book(id, old, manifest).await;
    }
    Some(manifest)
}

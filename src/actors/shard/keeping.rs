//! Keeps a shard's book true to SQL: loads it, takes the shard over, and catches up.

use actix::prelude::*;

use super::Shard;
use crate::{
    actors::hub::Hub,
    adapters::{
        cache::{Level, Manifest},
        clock,
        store::Unavailable,
    },
    domain::{book::Book, placement::Tenure, route::ShardId, want::Changes},
};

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
            return;
        }
        let (routes_changed, widened) = (book.route_changes() != routes, book.take_widened());
        for asked in widened {
            self.allot_again(asked, ctx);
        }
        if routes_changed {
            self.plan(ctx);
        }
    }

    fn load(&mut self) -> ResponseActFuture<Self, Option<()>> {
        let (hub, id) = (self.hub.clone(), self.id);
        let notes = async move { hub.store.notes(id).await };
        let load = notes.into_actor(self).then(move |notes, shard, ctx| {
            // While SQL is down, the routes from an earlier try stay watched.
            if let Ok((routes, copy)) = notes {
                shard.work.watchlist.follow(routes.into_iter(), clock::now());
                shard.work.papers.copy = copy;
                if shard.is_orphan() {
                    shard.work.watchlist.hurry();
                }
            }
            let copy = shard.work.papers.copy;
            shard.plan(ctx);
            let (hub, loaders) = (shard.hub.clone(), shard.loaders.clone());
            async move { loaders.run(id, async move || load(&hub, id, copy).await).await }
                .into_actor(shard)
        });
        Box::pin(load.map(|loaded, shard, _| {
            let (book, level) = loaded?.inspect_err(|why| shard.log_failure("load", why)).ok()?;
            level.count("book");
            shard.work.papers.copy.take_if(|_| level == Level::Sql);
            shard.work.book = Some(book);
            Some(())
        }))
    }

    /// Whether its last owner has dropped out, so that its routes may have missed a poll.
    fn is_orphan(&self) -> bool {
        let (census, coordination) = (self.hub.view.census.get(), self.hub.view.coordination.get());
        census.shards.get(self.id.index()).map(|row| &row.fence.owner).is_some_and(|owner| {
            let works = census.working().any(|beat| beat.node == *owner);
            *owner != self.hub.node && !(works && coordination.roll.members.contains(owner))
        })
    }

    /// Reads on after raising the fence, to learn of the last owner's final claims.
    fn take_over(&mut self, version: i64) -> ResponseActFuture<Self, Option<()>> {
        let (hub, id, epoch) = (self.hub.clone(), self.id, self.brief.epoch);
        let raise = async move {
            let tenure = Tenure { owner: hub.node.clone(), epoch };
            let raised =
                hub.view.census.get().shards.get(id.index()).is_some_and(|row| row.fence == tenure);
            if !raised && !hub.store.take_over(Some(id), &tenure).await? {
                return Ok(None);
            }
            hub.store.changes(id, version, version).await.map(Some)
        };
        Box::pin(raise.into_actor(self).map(move |changes, shard, ctx| {
            let changes = changes.inspect_err(|why| shard.log_failure("be taken over", why));
            shard.apply(changes.ok()??, ctx);
            shard.work.tenure = Some((epoch, clock::now()));
            shard.plan(ctx);
            Some(())
        }))
    }

    fn catch_up(&mut self, version: i64) -> ResponseActFuture<Self, Option<()>> {
        let (hub, id, known) = (self.hub.clone(), self.id, self.work.behind);
        let fetch = async move { hub.store.changes(id, version, known).await };
        Box::pin(fetch.into_actor(self).map(|changes, shard, ctx| {
            let changes = changes.inspect_err(|why| shard.log_failure("catch up", why));
            changes.ok().map(|all| shard.apply(all, ctx))
        }))
    }

    /// The region reports an outage of SQL, so that hundreds of shards need not.
    fn log_failure(&self, step: &str, why: &Unavailable) {
        let hub = &self.hub;
        if hub.view.census.get().is_fresh() && hub.write_failure().is_none() {
            tracing::warn!("shard {} could not {step}: {why}", self.id);
        }
    }
}

async fn load(
    hub: &Hub,
    id: ShardId,
    copy: Option<Manifest>,
) -> Result<(Book, Level), Unavailable> {
    // An older copy could hold orders whose last changes have been purged with them.
    let copy =
        copy.filter(|copy| clock::now().since(copy.written) < hub.settings.database.retention / 2);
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

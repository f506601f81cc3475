//! One shard: an order book, and the clock that polls its routes.

mod answers;
mod claiming;
mod keeping;
mod papers;
mod polling;
mod threads;

use std::{sync::Arc, time::Duration};

use actix::prelude::*;
use foldhash::HashMap;

pub use self::threads::{Handle, Threads};
use self::{papers::Papers, threads::Loaders};
use super::hub::{Hub, Latest};
use crate::{
    adapters::{bus::Mail, clock, railway::Railway},
    domain::{
        book::Book,
        calendar::Time,
        heartbeat::Load,
        route::{Route, ShardId},
        watchlist::{Outlook, Regime, Watchlist},
    },
};

pub struct Shard {
    hub: Arc<Hub>,
    id: ShardId,
    brief: Brief,
    railway: Arc<Railway>,
    loaders: Arc<Loaders>,
    progress: Arc<Latest<Progress>>,
    work: Work,
}

/// All that a restart throws away.
#[derive(Default)]
struct Work {
    /// `None` until it is loaded. Until then, the routes in the last owner's note are polled.
    book: Option<Book>,
    /// The epoch to which this shard raised the fence, and when. Earlier polls match nothing,
    /// since they may show seats that the last owner has asked for.
    tenure: Option<(i64, Time)>,
    /// A load, take-over or catch-up is under way.
    reading: bool,
    /// The highest version that the shard is known to have reached.
    behind: i64,
    papers: Papers,
    /// The version of the book whose routes the watchlist has.
    followed: Option<i64>,
    watchlist: Watchlist,
    flights: HashMap<Route, SpawnHandle>,
    alarm: Option<(Time, SpawnHandle)>,
    digest_at: Time,
}

impl Work {
    /// A clock that was set back has left times in the future.
    fn follow_clock(&mut self, now: Time) {
        self.tenure = self.tenure.map(|(epoch, since)| (epoch, since.min(now)));
        self.digest_at = self.digest_at.min(now);
        self.papers.follow_clock(now);
    }
}

/// The region's word: the epoch to run under, and the versions that SQL shows.
#[derive(Clone, Copy, PartialEq, Message)]
#[rtype("()")]
struct Brief {
    epoch: i64,
    version: i64,
    frequency: i64,
    loss_noticed_at: Option<Time>,
}

#[derive(Message)]
#[rtype("()")]
struct Stop;

#[derive(Default)]
pub struct Progress {
    pub at: Time,
    pub load: Load,
    pub outlook: Outlook,
}

impl Shard {
    fn new(
        hub: Arc<Hub>,
        id: ShardId,
        brief: Brief,
        railway: Arc<Railway>,
        loaders: Arc<Loaders>,
        progress: Arc<Latest<Progress>>,
    ) -> Self {
        Self { hub, id, brief, railway, loaders, progress, work: Work::default() }
    }

    /// Runs on each second of the wall clock, so that one wake-up serves all of a thread's shards.
    fn tick(&mut self, ctx: &mut Context<Self>) {
        let now = clock::now();
        self.work.book.iter_mut().for_each(|book| book.tidy(now));
        self.work.follow_clock(now);
        self.read(ctx);
        self.leave_papers(ctx);
        self.plan(ctx);
        ctx.run_later(Duration::from_millis(1000 - now.0.rem_euclid(1000) as u64), Self::tick);
    }

    /// Brings the watchlist in line with the book, the frequency and the budget.
    fn plan(&mut self, ctx: &mut Context<Self>) {
        let (now, hub) = (clock::now(), &self.hub);
        let Work { book, watchlist, flights, tenure, followed, .. } = &mut self.work;
        let version = book.as_ref().map(Book::version);
        if std::mem::replace(followed, version) != version {
            book.as_ref().inspect(|book| watchlist.follow(book.routes(), now));
        }
        let regime = Regime {
            frequency: &hub.view.frequency.get().value,
            configured: hub.settings.polling.period,
            rations: *hub.view.rations.get(),
            rules: &hub.rules,
        };
        let outlook = watchlist.plan(&regime, now);
        for (_, flight) in flights.extract_if(|asked, _| !watchlist.in_flight(*asked)) {
            ctx.cancel_future(flight);
        }
        let load = Load {
            ready_shards: tenure.is_some().into(),
            routes: watchlist.iter().filter(|(asked, watch)| *asked == watch.route).count(),
            orders: book.as_ref().map_or(0, Book::orders),
            stale_routes: outlook.stale,
        };
        self.progress.set(Progress { at: now, load, outlook });
        self.poll_due(ctx);
    }
}

impl Actor for Shard {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        ctx.add_stream(self.hub.bus.mail(self.id));
        self.tick(ctx);
    }
}

impl Supervised for Shard {
    fn restarting(&mut self, _: &mut Context<Self>) {
        self.work = Work::default();
    }
}

impl Handler<Brief> for Shard {
    type Result = ();

    fn handle(&mut self, brief: Brief, ctx: &mut Context<Self>) {
        let before = std::mem::replace(&mut self.brief, brief);
        // Later writes can hide the fall of a version, so every shard loads again after a loss.
        if brief.version < before.version || brief.loss_noticed_at > before.loss_noticed_at {
            tracing::debug!("shard {} loads again, since the database went back", self.id);
            (self.work.book, self.work.tenure, self.work.behind) = (None, None, 0);
        }
        self.read(ctx);
        if brief.frequency != before.frequency {
            self.plan(ctx);
        }
    }
}

impl Handler<Stop> for Shard {
    type Result = ();

    fn handle(&mut self, Stop: Stop, ctx: &mut Context<Self>) {
        ctx.stop();
    }
}

impl StreamHandler<Mail> for Shard {
    fn handle(&mut self, mail: Mail, ctx: &mut Context<Self>) {
        match mail {
            Mail::Changes(changes) => self.apply(changes, ctx),
            Mail::Question(question, reply) => {
                drop(self.answer(&question).map(|found| reply.send(found)))
            }
            #[cfg(test)]
            Mail::Panic => panic!("a planted panic"),
        }
    }

    fn finished(&mut self, _: &mut Context<Self>) {}
}

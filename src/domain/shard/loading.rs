//! Keeps a shard's book true to SQL: loads it, takes the shard over, and catches up.

use super::{Directive, Effect, LoadedBook, Ownership, Shard};
use crate::domain::{
    book::Book,
    cluster::placement::Tenure,
    order::want::Changes,
    protocol::{Log, Now},
    railway::route::Route,
    storage::{Checkpoint, Manifest, Unavailable},
};

#[derive(Clone, Copy)]
pub(super) enum Read {
    Checkpoint,
    Book,
    Fence {
        epoch: i64,
    },
    /// The changes up to the raising of the fence, which have the last owner's final claims.
    LastClaims {
        epoch: i64,
    },
    Changes,
    /// It was begun for a book that has since been discarded.
    Void,
}

impl Shard {
    pub(super) fn obey(&mut self, now: Now, directive: Directive, effects: &mut Vec<Effect>) {
        let before = std::mem::replace(&mut self.directive, directive);
        // Later writes can hide the fall of a version, so every shard loads again after a loss.
        if directive.version < before.version || directive.loss_noticed_at > before.loss_noticed_at
        {
            self.discard_book(effects);
        }
        self.read_next(effects);
        if directive.frequency_version != before.frequency_version {
            self.plan_polls(now, effects);
        }
    }

    /// A database that went back may have lost the fence, or changes that the book has, even if
    /// no high-water mark shows it.
    pub(super) fn compare_with_sql(&mut self, effects: &mut Vec<Effect>) {
        let cluster = &self.view.cluster;
        let is_later_reading = cluster.begun > Some(self.learned_at);
        let Some(row) = cluster.shard(self.setup.id).filter(|_| is_later_reading) else { return };
        let has_lost_changes = self.book().is_some_and(|book| book.version() > row.version);
        let has_lost_fence = self.ownership.is_some_and(|owned| owned.epoch > row.fence.epoch);
        // Later writes can hide lost changes, so a lost fence alone is reason enough.
        if has_lost_changes || has_lost_fence {
            self.discard_book(effects);
        }
    }

    /// Nothing from the history that the database has lost may reach the next book.
    fn discard_book(&mut self, effects: &mut Vec<Effect>) {
        let text = format!("shard {} loads again, since the database went back", self.setup.id);
        effects.push(Effect::Log(Log::Debug(text)));
        self.book = None;
        self.followed_version = None;
        self.ownership = None;
        self.latest_version = 0;
        self.read = self.read.map(|_| Read::Void);
        self.checkpoints.distrust_copy();
    }

    /// Takes the next step towards a current book under this node's fence. A step that fails is
    /// taken again at the next review.
    pub(super) fn read_next(&mut self, effects: &mut Vec<Effect>) {
        self.latest_version = self.latest_version.max(self.directive.version);
        if self.read.is_some() {
            return;
        }
        let (Some(epoch), Some(version)) = (self.directive.epoch, self.book().map(Book::version))
        else {
            if self.directive.epoch.is_some() || !self.has_read_checkpoint {
                self.read = Some(Read::Checkpoint);
                effects.push(Effect::ReadCheckpoint);
            }
            return;
        };
        if self.ownership.is_none_or(|owned| owned.epoch != epoch) {
            self.take_over(epoch, effects);
        } else if version < self.latest_version {
            self.read = Some(Read::Changes);
            effects.push(Effect::ReadChanges { after: version });
        }
    }

    /// Until an operator has dealt with a loss, a message may be from the history that was lost.
    /// It then only prompts a look at SQL.
    pub(super) fn hear(&mut self, now: Now, changes: Changes, effects: &mut Vec<Effect>) {
        if self.directive.loss_noticed_at.is_some() {
            self.latest_version = self.latest_version.max(changes.upto);
            self.read_next(effects);
        } else {
            self.apply(now, changes, effects);
        }
    }

    fn apply(&mut self, now: Now, changes: Changes, effects: &mut Vec<Effect>) {
        self.learned_at = now.uptime;
        self.latest_version = self.latest_version.max(changes.upto);
        let period = self.default_period();
        let asked_on = self.routes_asked_on(&changes);
        let Some(book) = &mut self.book else { return };
        let route_changes = book.route_changes();
        let follows_on = book.apply(changes, period, now.wall);
        if !follows_on {
            return self.read_next(effects);
        }
        let has_other_routes = book.route_changes() != route_changes;
        for asked in book.take_widened() {
            self.match_last_poll_again(now, asked, effects);
        }
        for asked in asked_on {
            self.share_spoken_for(now.wall, asked, effects);
        }
        if has_other_routes {
            self.plan_polls(now, effects);
        }
    }

    /// A standby knows the routes already, so it polls them whether SQL answers or not.
    pub(super) fn follow_standby_routes(&mut self, now: Now) {
        let knows_routes = self.has_read_checkpoint || self.book.is_some();
        if !knows_routes && let Some(routes) = self.view.standby_routes.get(&self.setup.id) {
            self.watchlist.resume(routes, now.wall);
        }
    }

    pub(super) fn checkpoint_read(
        &mut self,
        now: Now,
        result: Result<Checkpoint, Unavailable>,
        effects: &mut Vec<Effect>,
    ) {
        match result {
            Ok(Checkpoint { routes, copy }) => {
                self.watchlist.resume(&routes, now.wall);
                self.checkpoints.copy = copy;
                self.has_read_checkpoint = true;
            }
            // The routes from an earlier try stay watched.
            Err(why) => effects.push(Effect::Log(why.log("a checkpoint was not read"))),
        }
        self.plan_polls(now, effects);
        if self.directive.epoch.is_none() {
            self.read = None;
            return;
        }

        // An older copy could hold orders whose last changes have been purged with them.
        let is_recent = |copy: &Manifest| now.wall.since(copy.written) < self.setup.retention / 2;
        let is_trusted = self.directive.loss_noticed_at.is_none() && self.checkpoints.trusts_copy();
        self.read = Some(Read::Book);
        effects.push(Effect::Load {
            copy: self.checkpoints.copy.filter(|copy| is_trusted && is_recent(copy)),
            version: self.view.cluster.shard(self.setup.id).map_or(0, |row| row.version),
            period: self.default_period(),
        });
    }

    pub(super) fn loaded(
        &mut self,
        now: Now,
        result: Result<LoadedBook, Unavailable>,
        effects: &mut Vec<Effect>,
    ) {
        self.read = None;
        match result {
            Ok(LoadedBook { book, is_from_copy }) => {
                if !is_from_copy {
                    self.checkpoints.loaded_without_copy();
                }
                self.learned_at = now.uptime;
                self.book = Some(*book);
                self.read_next(effects);
            }
            Err(why) => effects.push(self.failure(now, "load", &why)),
        }
    }

    fn take_over(&mut self, epoch: i64, effects: &mut Vec<Effect>) {
        let tenure = Tenure { owner: self.setup.node.clone(), epoch };
        if self.view.cluster.shard(self.setup.id).is_some_and(|row| row.fence == tenure) {
            self.read_last_claims(epoch, effects);
        } else {
            self.read = Some(Read::Fence { epoch });
            effects.push(Effect::RaiseFence(tenure));
        }
    }

    pub(super) fn fence_raised(
        &mut self,
        now: Now,
        result: Result<bool, Unavailable>,
        effects: &mut Vec<Effect>,
    ) {
        match (self.read.take(), result) {
            (Some(Read::Fence { epoch }), Ok(true)) => self.read_last_claims(epoch, effects),
            // A later owner has it. The region will find that in SQL, and stop this shard.
            (_, Ok(_)) => {}
            (_, Err(why)) => effects.push(self.failure(now, "be taken over", &why)),
        }
    }

    fn read_last_claims(&mut self, epoch: i64, effects: &mut Vec<Effect>) {
        let version = self.book().map_or(0, Book::version);
        self.read = Some(Read::LastClaims { epoch });
        effects.push(Effect::ReadChanges { after: version });
    }

    pub(super) fn changes_read(
        &mut self,
        now: Now,
        result: Result<Changes, Unavailable>,
        effects: &mut Vec<Effect>,
    ) {
        let changes = match result {
            Ok(changes) => changes,
            Err(why) => {
                self.read = None;
                return effects.push(self.failure(now, "catch up", &why));
            }
        };
        if changes.upto < changes.after {
            self.read = None;
            return self.discard_book(effects);
        }
        let has_news = changes.upto > changes.after;
        self.apply(now, changes, effects);
        if let Some(Read::LastClaims { epoch }) = self.read.take() {
            self.ownership = Some(Ownership { epoch, since: now.wall });
            let watched: Vec<Route> = self.watchlist.iter().map(|(asked, _)| asked).collect();
            for asked in watched {
                self.poll_again_if_too_early(now, asked);
            }
            self.plan_polls(now, effects);
        } else if !has_news {
            // The version that was announced has been lost.
            self.latest_version = 0;
            return;
        }
        self.read_next(effects);
    }

    /// The region reports an outage of SQL, so that hundreds of shards need not.
    fn failure(&self, now: Now, step: &str, why: &Unavailable) -> Effect {
        let text = format!("shard {} could not {step}: {why}", self.setup.id);
        let is_outage = !self.view.cluster.is_fresh(now) || self.view.last_heartbeat_failed;
        Effect::Log(if is_outage { Log::Debug(text) } else { Log::Warn(text) })
    }
}

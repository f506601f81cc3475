//! What a shard leaves for its next owner: its routes and their finds in SQL, and a copy of its
//! book in Redis.
//!
//! A copy is written in slices, and the book may change meanwhile. The copy bears the version at
//! which it began, and whoever loads it replays every change after that.

use std::{cmp::Reverse, time::Duration};

use super::Effect;
use crate::domain::{
    book::Book,
    order::want::{OrderId, Standing},
    polling::{pacing::WatchedRoute, watchlist::Watchlist},
    protocol::{Now, Uptime},
    storage::{Manifest, Unavailable},
};

/// The least time between two saves of a shard's routes.
const SAVE_ROUTES_EVERY: Duration = Duration::from_secs(2);
/// They are also saved for their numbers of orders: once one order in this many has come or gone,
/// or else this long after any change.
const ROUTES_DRIFT: usize = 10;
const SAVE_COUNTS_AFTER: Duration = Duration::from_secs(60);
/// While the budget is short they are saved for what their polls found: this soon after a find.
/// That nothing was found is worth saving too, at waits that double up to the second.
const SAVE_FINDS_AFTER: Duration = Duration::from_secs(10);
const SAVE_NO_FINDS_AFTER: Duration = Duration::from_secs(300);
/// A book is copied again once one order in this many has changed, and at most this often.
const COPY_DRIFT: i64 = 10;
const COPY_EVERY: Duration = Duration::from_secs(15);
/// Orders copied at a time, and the rest between, in which the thread's polls go on.
const SLICE: usize = 4096;
const REST: Duration = Duration::from_millis(2);

#[derive(Default)]
pub(super) struct Checkpoints {
    /// The last whole copy.
    pub copy: Option<Manifest>,
    /// It may be of a book from a history that the database has lost.
    is_copy_suspect: bool,
    /// `Book::route_changes` when the routes were last saved. `None` if that failed.
    saved_route_changes: Option<u64>,
    /// `Book::orders` at that time.
    saved_orders: usize,
    /// Whether a poll has found wanted seats since then.
    pub has_new_finds: bool,
    saves_for_finds: u32,
    next_routes_save: Uptime,
    copying: Copying,
    next_copy: Uptime,
}

#[derive(Default)]
enum Copying {
    #[default]
    Not,
    Queued,
    Writing(Remainder),
    Resting(Remainder, Uptime),
    SavingManifest(Manifest),
}

/// What is left to copy.
struct Remainder {
    version: i64,
    orders: Vec<OrderId>,
}

#[derive(Debug)]
pub struct CopySlice {
    /// Of the book when its copy began.
    pub version: i64,
    pub entries: Vec<(OrderId, Standing)>,
    pub is_last: bool,
}

impl Checkpoints {
    /// The next book is loaded from SQL, and then leaves a checkpoint of its own.
    pub fn distrust_copy(&mut self) {
        self.is_copy_suspect = true;
        self.saved_route_changes = None;
    }

    pub fn trusts_copy(&self) -> bool {
        !self.is_copy_suspect
    }

    pub fn loaded_without_copy(&mut self) {
        self.copy = None;
        self.is_copy_suspect = self.is_copying();
    }

    pub fn is_copying(&self) -> bool {
        !matches!(self.copying, Copying::Not)
    }

    pub fn next_wake(&self) -> Option<Uptime> {
        if let Copying::Resting(_, until) = self.copying { Some(until) } else { None }
    }

    pub fn save_if_due(
        &mut self,
        now: Now,
        book: &Book,
        watchlist: &Watchlist,
        is_budget_short: bool,
        may_copy: bool,
        effects: &mut Vec<Effect>,
    ) {
        if book.version() == 0 {
            return;
        }
        let has_other_routes = self.saved_route_changes != Some(book.route_changes());
        let waited = now.uptime.since(self.next_routes_save);
        let drift = book.orders().abs_diff(self.saved_orders);
        let has_other_counts =
            drift * ROUTES_DRIFT > self.saved_orders || drift > 0 && waited >= SAVE_COUNTS_AFTER;
        let doublings = if self.has_new_finds { 0 } else { self.saves_for_finds.min(8) };
        let wait = SAVE_NO_FINDS_AFTER.min(SAVE_FINDS_AFTER * (1 << doublings));
        let has_learned = is_budget_short && waited >= wait && book.orders() > 0;
        let is_outdated = has_other_routes || has_other_counts || has_learned;
        if is_outdated && now.uptime >= self.next_routes_save {
            self.saved_orders = book.orders();
            self.saved_route_changes = Some(book.route_changes());
            self.next_routes_save = now.uptime + SAVE_ROUTES_EVERY;
            self.has_new_finds = false;
            self.saves_for_finds += u32::from(has_learned);
            let watched = |(route, orders)| match watchlist.get(route) {
                Some(watch) => WatchedRoute { orders, ..watch.watched(now.wall) },
                None => WatchedRoute::new(route, orders),
            };
            effects.push(Effect::SaveRoutes(book.routes().map(watched).collect()));
        } else if may_copy && self.needs_a_copy(now, book) {
            self.copying = Copying::Queued;
            effects.push(Effect::QueueForCopy);
        }
    }

    pub fn routes_saved(&mut self, result: Result<(), Unavailable>, effects: &mut Vec<Effect>) {
        if let Err(why) = result {
            self.saved_route_changes = None;
            effects.push(Effect::Log(why.log("a shard's routes were not saved")));
        }
    }

    fn needs_a_copy(&self, now: Now, book: &Book) -> bool {
        let is_outdated = |copy: Manifest| {
            let changes = book.version() - copy.version;
            changes * COPY_DRIFT > book.orders() as i64 || copy.is_old(now.wall)
        };
        !self.is_copying()
            && now.uptime >= self.next_copy
            && (self.is_copy_suspect || self.copy.is_none_or(is_outdated))
    }

    pub fn begin_copy(&mut self, now: Now, book: Option<&Book>, effects: &mut Vec<Effect>) {
        let Some(book) = book else { return self.end_copy(now, effects) };
        self.is_copy_suspect = false;
        let mut orders: Vec<OrderId> = book.ids().collect();
        // Slices are cut from the end. Loading is slow if orders come in a hash table's own order.
        orders.sort_unstable_by_key(|id| Reverse(*id));
        self.write_slice(Remainder { version: book.version(), orders }, book, effects);
    }

    fn write_slice(&mut self, mut left: Remainder, book: &Book, effects: &mut Vec<Effect>) {
        let slice = left.orders.drain(left.orders.len().saturating_sub(SLICE)..);
        let entries = slice.rev().map(|id| (id, book.standing(id))).collect();
        let is_last = left.orders.is_empty();
        effects.push(Effect::WriteSlice(CopySlice { version: left.version, entries, is_last }));
        self.copying = Copying::Writing(left);
    }

    pub fn slice_written(
        &mut self,
        now: Now,
        written: Option<Manifest>,
        effects: &mut Vec<Effect>,
    ) {
        match (std::mem::take(&mut self.copying), written) {
            (Copying::Writing(left), Some(manifest)) if left.orders.is_empty() => {
                self.copying = Copying::SavingManifest(manifest);
                effects.push(Effect::SaveManifest(manifest));
            }
            (Copying::Writing(left), Some(_)) => {
                self.copying = Copying::Resting(left, now.uptime + REST);
            }
            _ => self.end_copy(now, effects),
        }
    }

    pub fn go_on_copying(&mut self, now: Now, book: Option<&Book>, effects: &mut Vec<Effect>) {
        if self.next_wake().is_none_or(|until| now.uptime < until) {
            return;
        }
        match (std::mem::take(&mut self.copying), book) {
            (Copying::Resting(left, _), Some(book)) => self.write_slice(left, book, effects),
            _ => self.end_copy(now, effects),
        }
    }

    pub fn manifest_saved(
        &mut self,
        now: Now,
        result: Result<(), Unavailable>,
        effects: &mut Vec<Effect>,
    ) {
        if let Err(why) = result {
            effects.push(Effect::Log(why.log("a copy's manifest was not saved")));
        } else if let Copying::SavingManifest(manifest) = self.copying {
            effects.extend(self.copy.replace(manifest).map(Effect::DiscardCopy));
        }
        self.end_copy(now, effects);
    }

    fn end_copy(&mut self, now: Now, effects: &mut Vec<Effect>) {
        self.copying = Copying::Not;
        self.next_copy = now.uptime + COPY_EVERY;
        effects.push(Effect::EndCopy);
    }
}

//! What must never happen. Each check runs at the step that could break it, and works from the
//! models' own records, not from what a core believes.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, VecDeque},
};

use crate::{
    cores::Me,
    domain::{
        book::Book,
        order::{
            Context, Event, HistoryEntry, HoldId, Kind, Mode, Order, Seat,
            want::{OrderId, Standing, Terms, Want},
        },
        railway::{
            route::ShardId,
            seats::{Offer, OfferKey, Seats},
        },
        storage::{Applied, Change, Committed, Outcome, high_water::Loss, loss_guard::Clearance},
        webhooks::delivery::Webhook,
    },
    models::sql::Partition,
    node::{Lifecycle, Node, Process},
    world::World,
};

/// The railway's rate is judged over this long.
const RATE_WINDOW_MS: i64 = 5000;
/// Nodes learn of each other's shares and pauses within this, once they can reach SQL.
const BACK_IN_TOUCH_MS: i64 = 5000;
const PAUSE_SPREADS_MS: i64 = 2000;
/// A hold counts against its offer for this long at most.
const LONGEST_CLAIM_MS: i64 = 75_000;
/// A shard sets aside a win that is in doubt for two seconds, or for longer if it is frozen.
const LONGEST_DOUBT_MS: i64 = 12_000;

#[derive(Default)]
pub struct Safety {
    /// The holds of which these things were ever committed.
    claimed: BTreeSet<HoldId>,
    confirming: BTreeSet<HoldId>,
    abandoned: BTreeSet<HoldId>,
    /// The holds that a guard has cleared for sending.
    cleared: BTreeSet<HoldId>,
    pub confirmed_by_distributor: BTreeSet<OrderId>,
    /// Each shard's last win for each order, by the shard's life.
    wins: BTreeMap<(u64, OrderId), Writing>,
    pub has_gone_back: bool,
    pub has_clock_stepped: bool,
    /// Until then nodes may not know of each other, and each answers only for itself.
    out_of_touch_until: i64,
    requests: VecDeque<i64>,
    webhooks_received: BTreeSet<i64>,
}

enum Writing {
    /// With the seats that it asks for, if it is a claim.
    Unanswered(Option<(OfferKey, u8)>),
    ShownAt(i64),
    InDoubtUntil(i64),
}

impl Safety {
    pub fn out_of_touch_until(&mut self, time: i64) {
        self.out_of_touch_until = self.out_of_touch_until.max(time + BACK_IN_TOUCH_MS);
    }

    pub fn wins_recorded(&mut self, shard: Me, outcomes: &[(OrderId, Outcome)], now: i64) {
        for (order, outcome) in outcomes {
            let writing = match outcome {
                Ok(Ok(applied)) => Writing::ShownAt(applied.shown_at.unwrap_or_default()),
                Ok(Err(_)) => Writing::ShownAt(0),
                Err(_) => Writing::InDoubtUntil(now + LONGEST_DOUBT_MS),
            };
            self.wins.insert((shard.life, *order), writing);
        }
    }

    fn is_being_written(&self, shard: Me, order: OrderId, book: &Book, now: i64) -> bool {
        match self.wins.get(&(shard.life, order)) {
            Some(Writing::Unanswered(_)) => true,
            Some(Writing::ShownAt(version)) => book.version() < *version,
            Some(Writing::InDoubtUntil(time)) => now < *time,
            None => false,
        }
    }
}

impl World {
    /// No claim commits after a pause, or under a stale epoch.
    pub fn commit_and_check(
        &mut self,
        node: usize,
        changes: Vec<Change>,
        context: Context,
    ) -> Committed {
        let name = self.nodes[node].name;
        let is_allowed = |change: &Change| match (&change.event, &change.fence) {
            (Event::Claim { .. }, Some((shard, by))) => {
                by.owner == name && *by == self.sql.shard(*shard).row.fence
            }
            (Event::Claim { .. }, None) => false,
            _ => true,
        };
        let allowed: Vec<bool> = changes.iter().map(is_allowed).collect();
        let committed = self.sql.change(changes, context);
        for (verdict, is_allowed) in committed.verdicts.iter().zip(allowed) {
            let Ok(Applied { record, history, .. }) = verdict else { continue };
            let order = &record.order;
            let hold = || order.progress.hold.as_ref().map(|hold| hold.id.clone());
            for entry in history {
                let HistoryEntry { kind, detail, .. } = entry;
                self.tell(format_args!("{name} commits order {}: {kind:?}, {detail}", order.id));
                self.safety.abandoned.extend(entry.abandoned.as_ref().map(|hold| hold.id.clone()));
                match kind {
                    Kind::Holding => {
                        let is_paused = self.sql.frequency.value.paused.booking;
                        self.require(
                            !is_paused,
                            format_args!("order {} was claimed after a pause", order.id),
                        );
                        self.require(
                            is_allowed,
                            format_args!("order {} was claimed under a stale epoch", order.id),
                        );
                        self.safety.claimed.extend(hold());
                    }
                    Kind::Confirming => self.safety.confirming.extend(hold()),
                    _ => {}
                }
            }
        }
        committed
    }

    /// No hold is cleared during a loss that was already on record when it was `asked` about.
    pub fn check_clearance(&mut self, hold: HoldId, clearance: Clearance, asked: Option<Loss>) {
        if clearance == Clearance::Given {
            let is_lost = asked.is_some() && self.sql.frequency.value.lost.is_some();
            self.require(!is_lost, format_args!("hold {hold} is cleared though commits are lost"));
            self.safety.cleared.insert(hold);
        }
    }

    /// An order has at most one open hold or ticket, but for those that an operator has abandoned.
    pub fn check_new_hold(&mut self, id: &HoldId, order: OrderId) {
        let is_claimed = self.safety.claimed.contains(id);
        self.require(is_claimed, format_args!("hold {id} was sent, and its claim never committed"));
        let is_cleared = self.safety.cleared.contains(id);
        self.require(is_cleared, format_args!("hold {id} was sent, and no guard had cleared it"));
        for (other, its_order, state) in self.suppliers.live_holds() {
            let is_excused = [id, &other].iter().any(|hold| self.safety.abandoned.contains(*hold));
            self.require(
                its_order != order || is_excused,
                format_args!(
                    "order {order} is bought twice: {id} is sent while {other} is {state}"
                ),
            );
        }
    }

    /// Nothing is paid for that breaks its order, or before the decision to pay has committed.
    pub fn check_confirmation(&mut self, id: &HoldId, order: &Order, seats: &[Seat]) {
        let is_decided = self.safety.confirming.contains(id);
        self.require(is_decided, format_args!("hold {id} was confirmed before that was committed"));
        let asked = &order.spec.asked;
        let is_wanted = match asked.mode {
            Mode::Ticket => true,
            Mode::Hold => self.safety.confirmed_by_distributor.contains(&order.id),
            Mode::Notify => false,
        };
        let fits = |seat: &Seat| {
            asked.classes.iter().any(|class| class.name() == seat.class)
                && asked.max_fare_fen.is_none_or(|cap| seat.fare_fen <= Some(cap))
        };
        let is_right =
            is_wanted && seats.len() == usize::from(order.spec.party) && seats.iter().all(fits);
        self.require(
            is_right,
            format_args!("hold {id} was confirmed, and breaks order {}", order.id),
        );
    }

    /// A hand-over leaves no gap: a node that sees itself holding a fence works on, unless it stops.
    pub fn check_hand_over(&mut self, node: usize, shard: ShardId) {
        let Node { name, process, .. } = &self.nodes[node];
        let cluster = &process.published.cluster;
        let holds_fence = cluster.is_fresh(self.clock(node))
            && cluster.shard(shard).is_some_and(|row| row.fence.owner == *name);
        if holds_fence && process.lifecycle == Lifecycle::Running {
            self.fail(format!("{name} leaves shard {shard} before another has taken it"));
        }
    }

    fn book_of(&self, shard: Me) -> Option<&Book> {
        self.nodes[shard.node].process.cores.shards[shard.index].as_ref()?.core.book()
    }

    /// No accepted order is lost: a book that has reached SQL's version has SQL's orders. Versions
    /// repeat after the database has gone back, and then only the check of progress can tell.
    pub fn check_book(&mut self, shard: Me) {
        let stored = self.sql.shard(ShardId(shard.index as u16));
        let Some(book) = self.book_of(shard) else { return };
        if book.version() == stored.row.version && !self.safety.has_gone_back {
            let name = self.nodes[shard.node].name;
            self.require(
                has_the_stored_orders(book, stored),
                format_args!("{name}'s book of shard {} lacks a change that SQL has", shard.index),
            );
        }
    }

    /// Claims are fair, and ask for no more seats than were seen.
    pub fn check_wins(&mut self, shard: Me, changes: &[Change]) {
        for Change { order, event, .. } in changes {
            let winner = self.book_of(shard).and_then(|book| want_of(book, *order));
            let Some(winner) = winner.map(|want| want.terms) else {
                return self.fail(format!("order {order} wins, and is not watching"));
            };
            let Event::Claim { offer, .. } = event else {
                self.safety.wins.insert((shard.life, *order), Writing::Unanswered(None));
                continue;
            };
            if let Some(other) = self.passed_over(shard, *order, &winner, offer) {
                self.fail(format!("order {order} is served before order {other}"));
            }
            let claim = Writing::Unanswered(Some((offer.key, winner.party)));
            self.safety.wins.insert((shard.life, *order), claim);
            let seats = self.seats_spoken_for(shard, offer.key);
            // Behind "21 or more" there is no count to hold it to.
            self.require(
                seats <= offer.count || offer.count == Seats::PLENTY,
                format_args!("{seats} seats are asked for, of {} seen", offer.count),
            );
        }
    }

    /// An order that comes before the winner, and that the same seats would suit.
    fn passed_over(
        &self,
        shard: Me,
        order: OrderId,
        winner: &Terms,
        offer: &Offer,
    ) -> Option<OrderId> {
        let book = self.book_of(shard)?;
        let now = self.clock(shard.node).wall;
        book.ids().find(|id| {
            want_of(book, *id).is_some_and(|other| {
                (other.terms.priority, Reverse(*id)) > (winner.priority, Reverse(order))
                    && !other.terms.notify
                    && other.terms.party <= winner.party
                    && other.accepts(offer, &self.load.catalogue.stations, now)
                    && !self.safety.is_being_written(shard, *id, book, self.now)
            })
        })
    }

    /// By claims on their way to SQL, and by holds that their supplier has not answered. Zero
    /// where those may rightly have stopped counting.
    fn seats_spoken_for(&self, shard: Me, offer: OfferKey) -> u8 {
        let Safety { wins, has_gone_back, has_clock_stepped, .. } = &self.safety;
        let still_count = !has_gone_back && !has_clock_stepped && self.now < LONGEST_CLAIM_MS;
        let Some(book) = self.book_of(shard).filter(|_| still_count) else { return 0 };
        let asked_by = |id: OrderId| match (book.standing(id), wins.get(&(shard.life, id))) {
            (Standing::Asking { offer, party }, _) => Some((offer, party)),
            (_, Some(Writing::Unanswered(claim))) => *claim,
            _ => None,
        };
        book.ids()
            .filter_map(asked_by)
            .filter(|(key, _)| *key == offer)
            .map(|(_, party)| party)
            .sum()
    }

    /// The railway has told a node to send nothing for this long.
    pub fn refused(&mut self, node: usize, length: i64) {
        let name = self.nodes[node].name;
        self.tell(format_args!("the railway refuses {name} for {length} ms"));
        let until = self.now + length;
        let process = &mut self.nodes[node].process;
        process.pool.refused_until = process.pool.refused_until.max(until);
        // A node that dies at once may take the news with it.
        self.after_on(node, PAUSE_SPREADS_MS, move |world| {
            let were_in_touch = world.safety.out_of_touch_until < until - length;
            for Node { process, .. } in &mut world.nodes {
                if were_in_touch && process.started_at < until - length {
                    process.pool.refused_until = process.pool.refused_until.max(until);
                }
            }
        });
    }

    /// The railway's rate and its pauses always hold for each node, and for the whole cluster while
    /// its nodes are in touch.
    pub fn check_rate(&mut self, node: usize) {
        let now = self.now;
        let Node { name, process: Process { pool, .. }, .. } = &mut self.nodes[node];
        let name = *name;
        let is_paused = now < pool.refused_until;
        let by_node = count_request(&mut pool.requests, now);
        self.require(!is_paused, format_args!("{name} polls during a pause"));

        // Each node spaces its own requests, so each may have one at both ends of the window.
        let allowed = self.load.budget * RATE_WINDOW_MS as f64 / 1000.0;
        self.require(
            by_node <= allowed + 1.0,
            format_args!("{name} alone is over the railway's rate"),
        );
        let by_all = count_request(&mut self.safety.requests, now);
        let is_excused = now - RATE_WINDOW_MS < self.safety.out_of_touch_until;
        self.require(
            is_excused || by_all <= allowed + self.nodes.len() as f64,
            format_args!("{by_all} requests in {RATE_WINDOW_MS} ms are over the railway's rate"),
        );
    }

    /// One order's webhooks first arrive in the order of their events.
    pub fn check_webhook(&mut self, hook: &Webhook) {
        self.safety.webhooks_received.insert(hook.seq);
        let is_skipped = |(_, other): &(ShardId, Webhook)| {
            other.order == hook.order
                && other.seq < hook.seq
                && !self.safety.webhooks_received.contains(&other.seq)
        };
        let is_in_order = self.safety.has_gone_back || !self.sql.webhooks.iter().any(is_skipped);
        self.require(
            is_in_order,
            format_args!("a webhook of order {} overtook another", hook.order),
        );
    }
}

/// Returns how many there have been within the window.
fn count_request(times: &mut VecDeque<i64>, now: i64) -> f64 {
    times.push_back(now);
    while times.pop_front_if(|at| *at <= now - RATE_WINDOW_MS).is_some() {}
    times.len() as f64
}

fn want_of(book: &Book, order: OrderId) -> Option<Box<Want>> {
    if let Standing::Watching { want, .. } = book.standing(order) { Some(want) } else { None }
}

pub fn has_the_stored_orders(book: &Book, stored: &Partition) -> bool {
    let is_out = |standing: &Standing| matches!(standing, Standing::Out);
    let expected = stored.entries.iter().filter(|(_, (_, standing))| !is_out(standing));
    let watching =
        expected.clone().filter(|(_, (_, one))| matches!(one, Standing::Watching { .. }));
    book.orders() == watching.count()
        && book.ids().count() == expected.clone().count()
        && expected.into_iter().all(|(id, _)| book.ids().any(|known| known == *id))
}

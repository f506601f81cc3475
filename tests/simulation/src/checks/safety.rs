//! What must never happen. Each check runs at the step that could break it, and works from the
//! models' own records, not from what a core believes.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, VecDeque},
};

use itertools::izip;

use crate::{
    cores::Me,
    domain::{
        book::Book,
        order::{
            Context, Event, HistoryEntry, HoldId, Kind,
            want::{Leg, OrderId, Standing, Want},
        },
        plan::{Criteria, HoldLimit, Pick, Plan, Section},
        railway::{
            route::ShardId,
            seats::{Ask, OfferKey, Seats},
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
    /// The holds that an order has ever left without their supplier's word.
    pub abandoned: BTreeSet<HoldId>,
    /// The holds that a guard has cleared for sending.
    pub cleared: BTreeSet<HoldId>,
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
    Unanswered(Vec<Ask>),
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
            (Event::Claim { .. } | Event::Join { .. }, Some((shard, by))) => {
                by.owner == name && *by == self.sql.shard(*shard).row.fence
            }
            (Event::Claim { .. } | Event::Join { .. }, None) => false,
            _ => true,
        };
        let allowed: Vec<bool> = changes.iter().map(is_allowed).collect();
        let answered = |change: &Change| match &change.event {
            Event::Answer { hold, .. } => Some(hold.clone()),
            _ => None,
        };
        let answered: Vec<Option<HoldId>> = changes.iter().map(answered).collect();
        let committed = self.sql.change(changes, context);
        for (verdict, is_allowed, answered) in izip!(&committed.verdicts, allowed, answered) {
            let Ok(Applied { record, history, .. }) = verdict else { continue };
            let order = &record.order;
            self.note_plan(order, history, answered.as_ref());
            for entry in history {
                let HistoryEntry { kind, detail, .. } = entry;
                self.tell(format_args!("{name} commits order {}: {kind:?}, {detail}", order.id));
                self.safety.abandoned.extend(entry.abandoned.as_ref().map(|hold| hold.id.clone()));
                self.note_sale(order, entry);
                if matches!(kind, Kind::Holding | Kind::WaitlistJoining) {
                    let account = self.sql.accounts.0.get(&order.distributor);
                    let is_paused = self.sql.frequency.value.paused.booking
                        || account.is_some_and(|account| account.rules.paused);
                    let id = order.id;
                    self.require(!is_paused, format_args!("order {id} was claimed after a pause"));
                    self.require(
                        is_allowed,
                        format_args!("order {id} was claimed under a stale epoch"),
                    );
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
            let Some(winner) = self.book_of(shard).and_then(|book| want_of(book, *order)) else {
                return self.fail(format!("order {order} wins, and is not watching"));
            };
            let plan = if let Event::Claim { plan, .. } = event { &plan.0[..] } else { &[] };
            let asks = plan.iter().map(|pick| (pick.offer.key, pick.seats)).collect();
            self.safety.wins.insert((shard.life, *order), Writing::Unanswered(asks));
            for pick in plan {
                let count = pick.offer.count;
                let seats = self.seats_spoken_for(shard, pick.offer.key);
                // Behind "21 or more" there is no count to hold it to.
                self.require(
                    seats <= count || count == Seats::PLENTY,
                    format_args!("{seats} seats are asked for, of {count} seen"),
                );
                if let Some(other) =
                    self.passed_over(shard, *order, &winner, pick, count.saturating_sub(seats))
                {
                    self.fail(format!("order {order} is served before order {other}"));
                }
            }
        }
    }

    /// An order of this shard that comes before the winner, and that the same seats would suit. A
    /// winner with several routes may go first on one that was not just polled, if enough is `left`.
    fn passed_over(
        &self,
        shard: Me,
        order: OrderId,
        winner: &Want,
        pick: &Pick,
        left: u8,
    ) -> Option<OrderId> {
        let book = self.book_of(shard)?;
        let (table, now) = (&self.load.catalogue.stations, self.clock(shard.node).wall);
        let has_one_route =
            winner.terms.city_pairs(table).len() == 1 && !winner.terms.journey().has_fallbacks();
        let is_here = |leg: &Leg| leg.cities == pick.offer.key.stations();
        let one_hold = HoldLimit { passengers: 2, allows_several: false, room: None };
        // An order that may buy only so much, or only from some suppliers, is rightly passed over.
        let accounts = &self.nodes[shard.node].process.published.accounts;
        book.ids().find(|id| {
            want_of(book, *id).is_some_and(|other| {
                let seats = other.terms.party;
                let direct = Pick {
                    offer: pick.offer.clone(),
                    seats,
                    section: Section::Whole,
                    longer: None,
                };
                (other.terms.priority, Reverse(*id)) > (winner.terms.priority, Reverse(order))
                    && !other.terms.notify
                    && other.terms.suppliers.is_empty()
                    && !accounts.0.contains_key(&other.buyer.distributor)
                    && seats <= pick.seats
                    && (has_one_route || left < seats && pick.offer.count < Seats::PLENTY)
                    && other.itinerary.legs.iter().any(is_here)
                    && Criteria::of(&other, table, now).accepts(&Plan([direct].into()), one_hold)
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
            (asking @ Standing::Asking { .. }, _) => asking.asks(),
            (_, Some(Writing::Unanswered(asks))) => asks.clone(),
            _ => Vec::new(),
        };
        book.ids().flat_map(asked_by).filter(|(key, _)| *key == offer).map(|(_, party)| party).sum()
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

//! What a transaction decides about the orders that it has locked. Every change after intake
//! passes through here.

use itertools::Itertools;

use super::{Record, Unavailable, follow_up::FollowUp};
use crate::domain::{
    calendar::Time,
    cluster::placement::Tenure,
    order::{
        Account, Context, Event, HistoryEntry, Order, Refusal, State,
        want::{Changes, OrderId, Standing},
    },
    railway::{route::ShardId, seats::Fen},
    statement::Sale,
};

#[derive(Debug, Clone)]
pub struct Change {
    pub order: OrderId,
    pub event: Event,
    /// A shard's claims and sightings count only while it is still the owner.
    pub fence: Option<(ShardId, Tenure)>,
}

impl Change {
    pub fn unfenced(order: OrderId, event: Event) -> Self {
        Self { order, event, fence: None }
    }

    /// The shards that its transaction must lock, beside those that the order is in now.
    pub fn further_shards(&self, shards: u16) -> Vec<ShardId> {
        // Where other stations lead is known only once the order has been read and changed.
        if matches!(&self.event, Event::Amend(amendment) if amendment.names_stations()) {
            return (0..shards).map(ShardId).collect();
        }
        let routes = if let Event::Survey(routes) = &self.event { &routes[..] } else { &[] };
        let fenced = self.fence.iter().map(|(shard, _)| *shard);
        routes.iter().map(|route| route.pair.shard(shards)).chain(fenced).collect()
    }

    /// Whether its transaction must lock the account of the order's distributor.
    pub fn needs_account(&self) -> bool {
        !matches!(self.event, Event::Sighting(_) | Event::Survey(_) | Event::Suspended(_))
    }

    /// Whether its transaction must read the pauses, once it holds the shards' locks. The node
    /// may not have heard of a pause yet, but SQL then has.
    pub fn needs_stored_pauses(&self) -> bool {
        self.event.may_claim()
    }
}

#[derive(Debug)]
pub struct Applied {
    pub record: Record,
    /// What the change added to the order's history.
    pub history: Vec<HistoryEntry>,
    /// The version of the fenced shard that shows this change.
    pub shown_at: Option<i64>,
}

#[derive(Debug, PartialEq)]
pub enum Rejection {
    /// Or damaged.
    Missing,
    Fenced,
    Refused(Refusal),
}

pub type Verdict = Result<Applied, Rejection>;

/// Done, surely refused, or possibly applied.
pub type Outcome = Result<Verdict, Unavailable>;

#[derive(Debug)]
pub struct Committed {
    /// One for each change.
    pub verdicts: Vec<Verdict>,
    /// What to tell the shards.
    pub news: Vec<(ShardId, Changes)>,
}

pub struct LockedOrder {
    pub before: Order,
    pub record: Record,
    has_new_history: bool,
    /// A shard claimed an offer that this order rejects, so its book entry is written afresh. An
    /// older release may have written it.
    is_misread: bool,
}

impl LockedOrder {
    pub fn new(record: Record) -> Self {
        Self { before: record.order.clone(), record, has_new_history: false, is_misread: false }
    }

    /// `stored_fence` reads a fence from the shard rows that the transaction has locked. The
    /// context's accounts are kept up to date, for the transaction to write.
    pub fn apply(
        &mut self,
        change: Change,
        stored_fence: impl Fn(ShardId) -> Option<Tenure>,
        context: &mut Context,
    ) -> Verdict {
        if change.fence.is_some_and(|(shard, tenure)| stored_fence(shard) != Some(tenure)) {
            return Err(Rejection::Fenced);
        }
        let paid_before = self.record.order.paid();
        let was_live = self.record.order.state.is_live();
        let history = self.record.order.apply(change.event, context);
        self.is_misread |= history == Err(Refusal::Unwanted(State::Watching));
        let history = history.map_err(Rejection::Refused)?;
        self.has_new_history |= !history.is_empty();
        if was_live && !self.record.order.state.is_live() {
            self.record.order.keep_missed_seats(self.record.created_at, context);
        }
        if let Some(account) = context.accounts.0.get_mut(&self.record.order.distributor) {
            self.charge(account, paid_before);
        }
        Ok(Applied { record: self.record.clone(), history, shown_at: None })
    }

    /// A ticket is counted whatever the limit says, since it is a fact.
    fn charge(&mut self, account: &mut Account, paid_before: Fen) {
        let order = &mut self.record.order;
        let reserved = if account.has_limit() { order.may_yet_cost() } else { Fen(0) };
        let released = std::mem::replace(&mut order.progress.reserved, reserved);
        account.reserved =
            (account.reserved + u64::from(reserved.0)).saturating_sub(released.0.into());
        if account.has_limit() {
            account.spent += u64::from(order.paid().0.saturating_sub(paid_before.0));
        }
    }

    /// The lines that it adds to statements.
    pub fn new_sales(&self, now: Time) -> Vec<Sale> {
        let mut sales = Sale::all_of(&self.record.order, now);
        if !sales.is_empty() {
            let known = Sale::all_of(&self.before, now);
            sales.retain(|sale| known.iter().all(|old| old.id != sale.id));
        }
        sales
    }

    /// The follow-ups that have ended or changed their task, and those that have begun.
    pub fn changed_follow_ups(&self, now: Time) -> (Vec<FollowUp>, Vec<FollowUp>) {
        let [before, after] =
            [&self.before, &self.record.order].map(|one| FollowUp::all_of(one, now));
        let beyond = |these: &[FollowUp], those: &[FollowUp]| {
            these.iter().filter(|one| !those.contains(one)).cloned().collect()
        };
        (beyond(&before, &after), beyond(&after, &before))
    }

    pub fn must_be_written(&self) -> bool {
        self.has_new_history || self.is_misread || self.record.order != self.before
    }

    /// Whether nodes of format 1 must be shut out from now on.
    pub fn enters_format_2(&self) -> bool {
        self.record.order.needs_format_2() && !self.before.needs_format_2()
    }

    /// The book entries to write afresh.
    pub fn new_standings(&self, shards: u16) -> impl Iterator<Item = (ShardId, Standing)> {
        let order = &self.record.order;
        let touched = order.shards(shards).into_iter().merge(self.before.shards(shards)).dedup();
        touched.filter_map(move |shard| {
            let standing = order.standing(shard, shards);
            let is_news = self.is_misread || standing != self.before.standing(shard, shards);
            is_news.then_some((shard, standing))
        })
    }
}

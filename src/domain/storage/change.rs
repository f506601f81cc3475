//! What a transaction decides about the orders that it has locked. Every change after intake
//! passes through here.

use itertools::Itertools;

use super::{Record, Unavailable};
use crate::domain::{
    cluster::placement::Tenure,
    order::{
        Context, Event, HistoryEntry, Order, Refusal, State,
        want::{Changes, OrderId, Standing},
    },
    railway::route::ShardId,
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
        let routes = if let Event::Survey(routes) = &self.event { &routes[..] } else { &[] };
        let fenced = self.fence.iter().map(|(shard, _)| *shard);
        routes.iter().map(|route| route.pair.shard(shards)).chain(fenced).collect()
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

    /// `stored_fence` reads a fence from the shard rows that the transaction has locked.
    pub fn apply(
        &mut self,
        change: Change,
        stored_fence: impl Fn(ShardId) -> Option<Tenure>,
        context: &Context,
    ) -> Verdict {
        if change.fence.is_some_and(|(shard, tenure)| stored_fence(shard) != Some(tenure)) {
            return Err(Rejection::Fenced);
        }
        let history = self.record.order.apply(change.event, context);
        self.is_misread |= history == Err(Refusal::Unwanted(State::Watching));
        let history = history.map_err(Rejection::Refused)?;
        self.has_new_history |= !history.is_empty();
        Ok(Applied { record: self.record.clone(), history, shown_at: None })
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

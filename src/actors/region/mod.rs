//! This node's part of the work: it starts and stops shards, shares out the budget, and writes
//! the heartbeat.

mod spending;
mod survey;

use std::{
    collections::BTreeMap,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use actix::prelude::*;
use tokio::sync::Notify;

use self::spending::Spending;
use super::{
    hub::{Census, Hub},
    shard::{self, Threads},
    supervisor::Rounds,
};
use crate::{
    adapters::{clock, metrics::METRICS, supplier::Supplier, unreadable},
    domain::{
        calendar::Time,
        heartbeat::{FORMAT, Load, Report, STALE_AFTER},
        ownership::epoch_to_run,
        route::ShardId,
    },
};

pub struct Region {
    hub: Arc<Hub>,
    threads: Threads,
    /// Told by the pools of each refusal.
    refused: Arc<Notify>,
    running: BTreeMap<ShardId, shard::Handle>,
    spending: Spending,
}

/// Stops every shard, and frees this node's share of the budget.
#[derive(Message)]
#[rtype("()")]
pub struct Close;

impl Region {
    pub fn new(hub: Arc<Hub>, refused: Arc<Notify>) -> anyhow::Result<Self> {
        let threads = Threads::start(&hub)?;
        Ok(Self { hub, threads, refused, running: BTreeMap::new(), spending: Spending::default() })
    }

    fn place(&mut self, census: Option<&Census>) {
        let Self { hub, threads, running, .. } = self;
        let plan = hub.view.assignment.get();
        let mut homes = Vec::new();
        for id in (0..hub.store.shards()).map(ShardId) {
            let row = census.and_then(|census| census.shards.get(id.index()));
            let current = running.get(&id).map(shard::Handle::epoch);
            let Some(epoch) =
                epoch_to_run(&hub.node, plan.tenure(id), row.map(|row| &row.fence), current)
            else {
                running.remove(&id);
                continue;
            };
            let handle = running.entry(id).or_insert_with(|| threads.start_shard(hub, id, epoch));
            handle.brief(epoch, row.map(|row| row.version), &hub.view.frequency.get());
            if row.is_some_and(|row| row.fence.owner == hub.node) {
                homes.push(id);
            }
        }
        hub.view.homes.set(homes);
    }

    /// `None` if a shard has stalled, so that the leader moves this node's work elsewhere.
    fn report(&mut self, census: Option<&Census>, now: Time) -> Option<Report> {
        let hub = &self.hub;
        let shards: Vec<_> = self.running.values().map(shard::Handle::progress).collect();
        let routes = std::array::from_fn(|rank| {
            shards.iter().flat_map(|shard| &shard.outlook.appetites[rank]).copied().collect()
        });
        // If the others cannot write either, they only seem to be gone.
        let census = census.filter(|_| !hub.store.write_health().last_heartbeat_failed());
        let appetites = self.spending.adjust(hub, census, &routes);
        let load: Load = shards.iter().map(|shard| shard.load).sum();
        METRICS.show(load);
        METRICS.mailbox_depth.with_label_values(&["recorder"]).set(hub.recorder.depth() as i64);
        hub.bus.report();
        let names = |test: fn(&Supplier) -> bool| {
            hub.suppliers.iter().filter(|one| test(one)).map(|one| one.name().into()).collect()
        };
        shards.iter().all(|shard| now.since(shard.at) <= STALE_AFTER).then(|| Report {
            format: Some(FORMAT),
            leaving: hub.leaving.load(Ordering::Relaxed),
            lookups_only: hub.settings.node.lookups_only,
            load,
            appetite: appetites.into_iter().sum(),
            appetite_by_rank: Some(appetites),
            grab_paused_until: hub.grab.paused_until(),
            query_paused_until: hub.query.paused_until(),
            pause_lifted_at: self.spending.pause_lifted_at,
            dead_proxies: hub.grab.dead_proxies().chain(hub.query.dead_proxies()).collect(),
            busy_suppliers: names(Supplier::is_long_busy),
            open_circuits: names(Supplier::circuit_open),
            refused_accounts: names(Supplier::account_refused),
            unsettled_holds: *hub.view.unsettled_holds.get(),
            unwanted_tickets: hub.view.unwanted_tickets.get().to_vec(),
            no_high_water_mark: hub.high_water.is_unkept(),
            unreadable: unreadable::recent(),
            totals: METRICS.totals(),
        })
    }
}

impl Rounds for Region {
    fn round(&mut self) -> ResponseActFuture<Self, ()> {
        let hub = self.hub.clone();
        let survey = async move {
            let read = hub.survey().await.map_err(|error| error.to_string());
            METRICS.service("sql", &read.and(hub.write_failure().map_or(Ok(()), Err)));
        };
        Box::pin(survey.into_actor(self).then(|(), region, _| {
            let (hub, now) = (region.hub.clone(), clock::now());
            let census = Some(hub.view.census.get()).filter(|census| census.is_fresh());
            region.place(census.as_deref());
            let report = region.report(census.as_deref(), now);
            hub.wake.coordinator.notify_one();
            fut::wrap_future(async move {
                match report {
                    // The store remembers a failure, which the next round reports.
                    Some(report) => drop(hub.store.beat(&hub.node, now, &report).await),
                    None => tracing::warn!("a shard has stalled, so no heartbeat is written"),
                }
            })
        }))
    }
}

impl Actor for Region {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        ctx.spawn(spending::hear_news(self.hub.clone()).into_actor(self));
        ctx.spawn(
            spending::announce_pauses(self.hub.clone(), self.refused.clone()).into_actor(self),
        );
        self.run_rounds(self.hub.wake.region.clone(), ctx);
    }
}

impl Supervised for Region {}

impl Handler<Close> for Region {
    type Result = AtomicResponse<Self, ()>;

    fn handle(&mut self, Close: Close, _: &mut Context<Self>) -> Self::Result {
        self.running.clear();
        let (hub, now) = (self.hub.clone(), clock::now());
        let report = self.report(None, now).unwrap_or_default();
        // Dated in the past, so that the others count this node out at once.
        let at = now.before(STALE_AFTER + Duration::from_secs(1));
        let last_beat = async move { hub.store.beat(&hub.node, at, &report).await };
        AtomicResponse::new(Box::pin(last_beat.into_actor(self).map(|_, _, ctx| ctx.stop())))
    }
}

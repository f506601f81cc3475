//! Gathers, for a node's heartbeat, what its pools, its metrics and its other cores report.

use super::{clock, latest::Latest, metrics::METRICS, railway::Pools, unreadable};
use crate::domain::{
    booking::{follow_ups, suppliers::Suppliers},
    cluster::heartbeat::{Report, UnwantedTicket},
    reconciling::reconciler,
    storage::loss_guard::GuardStatus,
};

pub struct NodeHealth {
    pub pools: Pools,
    pub suppliers: Latest<Suppliers>,
    pub guard: Latest<GuardStatus>,
    pub unsettled_holds: Latest<usize>,
    pub follow_ups: Latest<follow_ups::Status>,
    pub reconciling: Latest<reconciler::Status>,
    pub unwanted_tickets: Latest<Vec<UnwantedTicket>>,
}

impl NodeHealth {
    pub fn add_to(&self, report: Report) -> Report {
        let Pools { grab, query, .. } = &self.pools;
        let follow_ups = self.follow_ups.get();
        let mut report = self.suppliers.get().add_to(report, clock::now());
        report.refused_accounts.extend(follow_ups.refused_accounts.iter().cloned());
        Report {
            grab_paused_until: grab.paused_until(),
            query_paused_until: query.paused_until(),
            dead_proxies: grab.dead_proxies().chain(query.dead_proxies()).collect(),
            unsettled_holds: *self.unsettled_holds.get() + follow_ups.unsettled,
            unexplained: self.reconciling.get().unexplained,
            failed_listings: self.reconciling.get().failed.clone(),
            unwanted_tickets: self.unwanted_tickets.get().to_vec(),
            no_high_water_mark: self.guard.get().marks_are_unkept,
            unreadable: unreadable::recent(),
            down_ms: METRICS.down_ms(),
            totals: METRICS.totals(),
            ..report
        }
    }
}

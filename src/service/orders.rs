//! Reading and changing orders, one at a time or many at once.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Error, ErrorKind, Result,
    access::{Caller, Staff},
    distributors::Distributors,
};
use crate::{
    actors::recorder::Recorders,
    adapters::{
        cache::SeatCache,
        latest::Latest,
        store::{AuditEntry, HistoryLine, Store},
    },
    domain::{
        calendar::SalesRules,
        cluster::status::ClusterStatus,
        message::{Arg, msg},
        order::{Amendment, Event, MAX_QUOTED, Order, OrderView, want::OrderId},
        railway::stations::Stations,
        storage::{Applied, Record},
        text,
    },
};

const MAX_BULK: usize = 1000;
/// A purchase waits for at most this many, and each such lot is one line of the audit trail.
const CHANGED_AT_ONCE: usize = 50;

#[derive(Serialize, ToSchema)]
pub struct History {
    /// Oldest first: its acceptance, then its latest 1,000 events.
    events: Vec<HistoryLine>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BulkChange {
    action: BulkAction,
    #[schema(max_items = 1000)]
    ids: Vec<String>,
    /// Why, for the order's history and its distributor.
    #[schema(max_length = 200)]
    reason: String,
    /// With the action `amend`.
    amendment: Option<Amendment>,
}

#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum BulkAction {
    Cancel,
    Amend,
}

pub struct Orders {
    pub node: String,
    pub rules: SalesRules,
    pub seats: Arc<SeatCache>,
    pub stations: Latest<Stations>,
    pub cluster: Latest<ClusterStatus>,
    pub store: Arc<Store>,
    pub recorders: Recorders,
    pub distributors: Arc<Distributors>,
}

impl Orders {
    pub async fn order(&self, caller: &Caller, id: &str) -> Result<OrderView> {
        Ok(self.view(caller, self.record(caller, id).await?))
    }

    pub async fn history(&self, caller: &Caller, id: &str) -> Result<History> {
        Ok(History { events: self.store.history(&self.record(caller, id).await?).await? })
    }

    pub async fn amend(&self, caller: &Caller, id: &str, typed: Amendment) -> Result<OrderView> {
        let order = self.record(caller, id).await?.order;
        self.apply(caller, &order, self.amendment_of(&order, typed)).await
    }

    /// Applies an event that a caller has asked for.
    pub async fn act(&self, caller: &Caller, id: &str, event: Event) -> Result<OrderView> {
        let order = self.record(caller, id).await?.order;
        if matches!(event, Event::Cancel(_)) {
            self.seats.fetch_routes_of([&order].into_iter()).await;
        }
        self.apply(caller, &order, event).await
    }

    /// One result for each id. Each order takes or refuses the change on its own.
    pub async fn change_many(
        &self,
        caller: &Caller,
        BulkChange { action, ids, reason, amendment }: BulkChange,
    ) -> Result<Vec<Result<OrderView>>> {
        text::at_most("ids", ids.len(), MAX_BULK)?;
        let reason = reason.trim();
        text::check("reason", reason, MAX_QUOTED)?;
        match (action, &amendment) {
            (BulkAction::Amend, Some(Amendment { version: Some(_), .. })) => {
                return Err(Error::invalid("amendment.version", msg::one_version_for_many()));
            }
            (BulkAction::Amend, Some(Amendment { passengers: Some(_), .. })) => {
                return Err(Error::invalid("amendment.passengers", msg::one_party_for_many()));
            }
            (BulkAction::Amend, Some(_)) | (BulkAction::Cancel, None) => {}
            _ => return Err(Error::invalid("amendment", msg::amendment_needed())),
        }
        let ids: Vec<Option<OrderId>> = ids.iter().map(|id| id.parse().ok()).collect();
        let records = self.store.orders_among(ids.iter().flatten().copied()).await?;
        let find = |id: Option<OrderId>| {
            let id = id.ok_or_else(Error::no_such_order)?;
            Ok(&self.visible(caller, id, records.get(&id).map(|one| &**one))?.order)
        };
        let orders: Vec<Result<&Order>> = ids.into_iter().map(find).collect();
        if matches!(action, BulkAction::Cancel) {
            self.seats.fetch_routes_of(orders.iter().flatten().copied()).await;
        }
        // Every order gets the reason, so none's passengers may be in it.
        let hide = |words: String, order: &&Order| order.spec.quotable(&words);
        let reason = Some(orders.iter().flatten().fold(reason.into(), hide));
        let change = async |order: &Result<&Order>| -> Result<Applied> {
            let (order, reason) = (order.clone()?, reason.clone());
            let event = match amendment.clone() {
                Some(typed) => self.amendment_of(order, Amendment { reason, ..typed }),
                None => Event::Cancel(reason),
            };
            Ok(self.recorders.event(order.id, event).await??)
        };

        let mut results: Vec<Result<OrderView>> = Vec::new();
        for some in orders.chunks(CHANGED_AT_ONCE) {
            let outcomes = futures_util::future::join_all(some.iter().map(change)).await;
            let changed = some.iter().zip(&outcomes).filter_map(|(before, outcome)| {
                let applied = outcome.as_ref().ok().filter(|one| !one.history.is_empty())?;
                Some((*before.as_ref().ok()?, &applied.record.order))
            });
            let changed = changed.collect_vec();
            if let (Caller::Staff(by), [_, ..]) = (caller, &changed[..]) {
                self.store.audit(bulk_audit(by, action, &changed)).await?;
            }
            let mut errors = outcomes.iter().filter_map(|outcome| outcome.as_ref().err());
            let outage = errors.find(|why| why.kind == ErrorKind::Unavailable).cloned();
            results.extend(outcomes.into_iter().map(|one| Ok(self.view(caller, one?.record))));
            if let Some(outage) = outage {
                // The rest are not tried, so that the caller is not kept waiting.
                results.resize_with(orders.len(), || Err(outage.clone()));
                break;
            }
        }
        Ok(results)
    }

    fn amendment_of(&self, order: &Order, typed: Amendment) -> Event {
        let outdated_nodes = self.cluster.get().outdated_nodes(&self.node);
        let known_suppliers = self.distributors.suppliers_of(order.distributor);
        Event::Amend(Arc::new(Amendment { outdated_nodes, known_suppliers, ..typed }))
    }

    async fn apply(&self, caller: &Caller, before: &Order, event: Event) -> Result<OrderView> {
        let applied = self.recorders.event(before.id, event.clone()).await??;
        if let (Caller::Staff(by), Some(entry)) = (caller, applied.history.first()) {
            let after = &applied.record.order;
            let reference = &after.spec.asked.reference;
            let with_reason = |what| after.progress.reason.iter().fold(what, msg::with_reason);
            let message = match event {
                Event::Cancel(_) => with_reason(msg::did_cancel_order(reference)),
                Event::Amend(_) => with_reason(msg::did_amend_order(reference)),
                Event::Confirm { .. } => msg::did_confirm_order(reference),
                _ => msg::did_refund_order(reference, entry.detail.clone()),
            };
            let audit = by.did(entry.kind.name(), format!("order {}", after.id), message);
            self.store.audit(audit.with_changes(after.spec.changes_from(&before.spec))).await?;
        }
        Ok(self.view(caller, applied.record))
    }

    pub(super) async fn record(&self, caller: &Caller, id: &str) -> Result<Record> {
        let id = id.parse().map_err(|_| Error::no_such_order())?;
        self.visible(caller, id, self.store.order(id).await?.as_ref()).cloned()
    }

    /// Another distributor's order does not exist.
    fn visible<'a>(
        &self,
        caller: &Caller,
        id: OrderId,
        stored: Option<&'a Record>,
    ) -> Result<&'a Record> {
        let may_see = |owner: i32| !matches!(caller, Caller::Distributor(own) if own.id != owner);
        let owner_if_damaged = || self.store.damage(id)?.distributor;
        match stored {
            Some(record) if may_see(record.order.distributor) => Ok(record),
            None if owner_if_damaged().is_some_and(may_see) => Err(Error::damaged()),
            _ => Err(Error::no_such_order()),
        }
    }

    pub(super) fn view(&self, caller: &Caller, record: Record) -> OrderView {
        let is_staff = matches!(caller, Caller::Staff(_));
        let owner = is_staff.then(|| self.distributors.name_of(record.order.distributor));
        let view = super::view(record, &self.seats, &self.stations.get(), &self.rules);
        OrderView { distributor: owner.flatten(), ..view }
    }
}

/// `changed` has each order as it was, and as it is.
fn bulk_audit(by: &Staff, action: BulkAction, changed: &[(&Order, &Order)]) -> AuditEntry {
    let orders = changed.iter().map(|(_, after)| after);
    let changes = changed.iter().flat_map(|(before, after)| after.spec.changes_from(&before.spec));
    let references = Arg::list(orders.clone().map(|order| &order.spec.asked.reference));
    let (action, what) = match action {
        BulkAction::Cancel => {
            ("order.cancelled", msg::did_cancel_orders(changed.len(), references))
        }
        BulkAction::Amend => ("order.amended", msg::did_amend_orders(changed.len(), references)),
    };
    let reason = orders.clone().find_map(|order| order.progress.reason.as_ref());
    let detail = format!("orders {}", orders.map(|order| order.id).format(" "));
    by.did(action, detail, reason.into_iter().fold(what, msg::with_reason))
        .with_changes(changes.unique_by(ToString::to_string).collect())
}

//! Reading and changing orders.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    Error, NO_SUCH_ORDER, Result, access::Caller, cursor, distributors::Distributors, page_size,
};
use crate::{
    actors::recorder::Recorders,
    adapters::{
        cache::SeatCache,
        clock,
        latest::Latest,
        store::{Filter, HistoryLine, SalesFilter, Store},
    },
    domain::{
        calendar::Days,
        cluster::status::ClusterStatus,
        order::{Amendment, Event, OrderView, State, want::OrderId},
        railway::stations::Stations,
        storage::Record,
        text::{Invalid, one_of},
    },
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct OrderQuery {
    #[param(value_type = Option<State>)]
    state: Option<String>,
    reference: Option<String>,
    /// For the admin: one distributor's orders.
    distributor: Option<String>,
    /// Only orders with a ticket or a refund from this Beijing day, as in a statement.
    issued_from: Option<String>,
    issued_to: Option<String>,
    /// Only orders with a ticket from this supplier.
    supplier: Option<String>,
    /// Oldest first unless this is true.
    newest_first: Option<bool>,
    /// The `next_cursor` of the last answer.
    cursor: Option<String>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<u64>,
}

#[derive(Serialize, ToSchema)]
pub struct OrderPage {
    orders: Vec<OrderView>,
    /// Null on the last page.
    #[schema(required)]
    next_cursor: Option<OrderId>,
}

#[derive(Serialize, ToSchema)]
pub struct History {
    /// Oldest first: its acceptance, then its latest 1,000 events.
    events: Vec<HistoryLine>,
}

pub struct Orders {
    pub node: String,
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

    pub async fn orders(&self, caller: &Caller, query: OrderQuery) -> Result<OrderPage> {
        let given = |text: &Option<String>| {
            text.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(String::from)
        };
        let distributor =
            self.distributors.in_view_of(caller, query.distributor.as_deref()).await?;
        let (from, to) = (given(&query.issued_from), given(&query.issued_to));
        let days = from.as_ref().or(to.as_ref()).map(|_| {
            let days = Days::typed(from.as_deref(), to.as_deref(), clock::now().day());
            days.map_err(|why| Invalid::new(format!("issued_{}", why.field), why.cause))
        });
        let (days, supplier) =
            (days.transpose()?, self.distributors.supplier_named(query.supplier.as_deref()).await?);
        let is_about_sales = days.is_some() || supplier.is_some();
        let filter = Filter {
            sold: is_about_sales.then_some(SalesFilter { days, distributor, supplier }),
            distributor,
            state: given(&query.state)
                .map(|state| one_of("state", &state.to_lowercase()))
                .transpose()?,
            reference: given(&query.reference),
            cursor: cursor(query.cursor.as_deref())?.map(OrderId),
            newest_first: query.newest_first.unwrap_or_default(),
            limit: page_size(query.limit)?,
        };
        let (records, next_cursor) = self.store.orders(filter).await?;
        Ok(OrderPage {
            orders: records.into_iter().map(|record| self.view(caller, record)).collect(),
            next_cursor,
        })
    }

    pub async fn history(&self, caller: &Caller, id: &str) -> Result<History> {
        Ok(History { events: self.store.history(&self.record(caller, id).await?).await? })
    }

    pub async fn amend(
        &self,
        caller: &Caller,
        id: &str,
        amendment: Amendment,
    ) -> Result<OrderView> {
        let outdated_nodes = self.cluster.get().outdated_nodes(&self.node);
        let record = self.record(caller, id).await?;
        let known_suppliers = self.distributors.suppliers_of(record.order.distributor);
        let amendment = Amendment { outdated_nodes, known_suppliers, ..amendment };
        self.apply(caller, record.order.id, Event::Amend(Arc::new(amendment))).await
    }

    /// Applies an event that a caller has asked for.
    pub async fn act(&self, caller: &Caller, id: &str, event: Event) -> Result<OrderView> {
        self.apply(caller, self.record(caller, id).await?.order.id, event).await
    }

    async fn apply(&self, caller: &Caller, id: OrderId, event: Event) -> Result<OrderView> {
        let applied = self.recorders.event(id, event).await??;
        if let (Caller::Admin(admin), Some(entry)) = (caller, applied.history.first()) {
            self.store.audit(admin.did(entry.kind.name(), format!("order {id}"))).await?;
        }
        Ok(self.view(caller, applied.record))
    }

    /// Another distributor's order does not exist.
    pub(super) async fn record(&self, caller: &Caller, id: &str) -> Result<Record> {
        let id = id.parse().map_err(|_| NO_SUCH_ORDER)?;
        let visible = |owner: i32| !matches!(caller, Caller::Distributor(own) if own.id != owner);
        match self.store.order(id).await? {
            Some(record) if visible(record.order.distributor) => Ok(record),
            None if self
                .store
                .damage(id)
                .and_then(|damage| damage.distributor)
                .is_some_and(visible) =>
            {
                Err(Error::Damaged)
            }
            _ => Err(NO_SUCH_ORDER),
        }
    }

    fn view(&self, caller: &Caller, record: Record) -> OrderView {
        let all = self.distributors.documents.distributors().get();
        let owner = all
            .value
            .iter()
            .find(|one| matches!(caller, Caller::Admin(_)) && one.id == record.order.distributor);
        let view = super::view(record, &self.seats, &self.stations.get());
        OrderView { distributor: owner.map(|one| one.name.clone()), ..view }
    }
}

//! Listing, searching and exporting orders.

use std::{collections::BTreeSet, sync::Arc};

use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Error, Result, access::Caller, cursor, fetched, given, orders::Orders, page_size};
use crate::{
    adapters::{
        clock,
        sheets::{export, journey::StationNames},
        store::{Filter, Page, SalesFilter, Store},
    },
    domain::{
        calendar::{Day, Days, Span},
        message::msg,
        order::{
            MAX_REFERENCE, OrderView, State,
            search::{Term, plain},
            want::OrderId,
        },
        railway::route::Pair,
        text::{self, Invalid, one_of},
    },
};

const MAX_IDS: usize = 10_000;
const EXPORTED_AT_ONCE: u64 = 1000;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct OrderQuery {
    #[param(value_type = Option<State>)]
    state: Option<String>,
    reference: Option<String>,
    /// For an operator: one distributor's orders.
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

/// An order must fit every field that is given. Those that the list of orders has too mean the same.
#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OrderSearch {
    #[schema(value_type = Option<State>)]
    state: Option<String>,
    reference: Option<String>,
    distributor: Option<String>,
    issued_from: Option<String>,
    issued_to: Option<String>,
    supplier: Option<String>,
    newest_first: Option<bool>,
    cursor: Option<String>,
    #[schema(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<u64>,
    /// The start of a reference, in any letter case.
    reference_prefix: Option<String>,
    /// A passenger's whole name. Spaces and letter case are ignored.
    name: Option<String>,
    /// A passenger's whole document number.
    id_number: Option<String>,
    ticket_number: Option<String>,
    /// One that the order names, or has a ticket for.
    train: Option<String>,
    /// A travel date.
    date: Option<String>,
    /// A station. One that bears its city's name stands for the whole city.
    from: Option<String>,
    to: Option<String>,
    /// Placed at this time or on this Beijing day, or later.
    since: Option<String>,
    /// Placed at this time or on this Beijing day, or earlier.
    until: Option<String>,
    #[schema(max_items = 10_000)]
    ids: Option<Vec<OrderId>>,
}

impl From<OrderQuery> for OrderSearch {
    fn from(query: OrderQuery) -> Self {
        Self {
            state: query.state,
            reference: query.reference,
            distributor: query.distributor,
            issued_from: query.issued_from,
            issued_to: query.issued_to,
            supplier: query.supplier,
            newest_first: query.newest_first,
            cursor: query.cursor,
            limit: query.limit,
            ..Self::default()
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct OrderPage {
    orders: Vec<OrderView>,
    /// Null on the last page. A search does a bounded amount of work, so a page that is short or
    /// empty may have one too.
    #[schema(required)]
    next_cursor: Option<OrderId>,
    /// False while stored orders are still being indexed, so that a search may miss some.
    complete: bool,
}

pub struct Search {
    pub orders: Arc<Orders>,
}

impl Search {
    pub async fn page(&self, caller: &Caller, search: OrderSearch) -> Result<OrderPage> {
        let Page { records, next, is_complete } =
            self.orders.store.orders(&self.filter(caller, search).await?).await?;
        let orders = records.into_iter().map(|record| self.orders.view(caller, record)).collect();
        Ok(OrderPage { orders, next_cursor: next, complete: is_complete })
    }

    /// Every order that fits, as CSV. If the database fails midway, the answer is cut off.
    pub async fn export(
        &self,
        caller: Caller,
        search: OrderSearch,
    ) -> Result<impl Stream<Item = Result<Bytes>> + use<>> {
        let filter = Filter { limit: EXPORTED_AT_ONCE, ..self.filter(&caller, search).await? };
        let orders = self.orders.clone();
        let first = whole_page(&orders.store, &filter).await?;
        if let Caller::Staff(by) = &caller {
            orders.store.audit(by.did("order.exported", "", msg::did_export_orders())).await?;
        }
        let table = orders.stations.get();
        let names = table.all().iter().map(|one| (one.code.to_string(), one.name.clone()));
        let names = StationNames(names.collect());

        let store = orders.store.clone();
        let pages = stream::try_unfold(Some((first, filter)), move |state| {
            let store = store.clone();
            async move {
                let Some((Page { records, next, .. }, filter)) = state else { return Ok(None) };
                let filter = Filter { cursor: next, ..filter };
                let rest = match next {
                    Some(_) => Some((whole_page(&store, &filter).await?, filter)),
                    None => None,
                };
                Ok::<_, Error>(Some((records, rest)))
            }
        });
        // An empty piece would end the answer.
        let rows = pages.try_filter(|records| std::future::ready(!records.is_empty()));
        let rows = rows.map_ok(move |records| {
            let shown = |record| serde_json::json!(orders.view(&caller, record));
            export::rows(&records.into_iter().map(shown).collect_vec(), &names)
        });
        Ok(stream::iter([Ok(export::header())]).chain(rows).map_ok(Bytes::from))
    }

    async fn filter(&self, caller: &Caller, search: OrderSearch) -> Result<Filter> {
        let (known, today) = (&self.orders.distributors, clock::now().day());
        let distributor = known.in_view_of(caller, given(&search.distributor)).await?;
        let supplier = known.supplier_named(given(&search.supplier)).await?;
        let (from, to) = (given(&search.issued_from), given(&search.issued_to));
        let days = from.or(to).map(|_| Days::typed(from, to, today)).transpose();
        let days = days.map_err(|why| Invalid::new(format!("issued_{}", why.field), why.cause))?;
        let is_about_sales = days.is_some() || supplier.is_some();
        let prefix = given(&search.reference_prefix);
        prefix.iter().try_for_each(|text| text::check("reference_prefix", text, MAX_REFERENCE))?;
        search.ids.iter().try_for_each(|ids| text::at_most("ids", ids.len(), MAX_IDS))?;
        let state = given(&search.state).map(|state| one_of("state", &text::word(state)));
        Ok(Filter {
            sold: is_about_sales.then_some(SalesFilter { days, distributor, supplier }),
            distributor,
            state: state.transpose()?,
            reference: given(&search.reference).map(String::from),
            reference_prefix: prefix.map(String::from),
            placed: Span::typed(given(&search.since), given(&search.until), today)?,
            terms: self.terms(&search, today)?,
            cursor: cursor(search.cursor.as_deref())?.map(OrderId),
            newest_first: search.newest_first.unwrap_or_default(),
            limit: page_size(search.limit)?,
            ids: search.ids,
        })
    }

    fn terms(&self, search: &OrderSearch, today: Day) -> Result<BTreeSet<Term>> {
        let station = |field: &str, typed: &str| {
            let found = fetched(&self.orders.stations)?.resolve(typed);
            found.map_err(|why| Error::invalid(field, why))
        };
        let from = given(&search.from).map(|typed| station("from", typed)).transpose()?;
        let to = given(&search.to).map(|typed| station("to", typed)).transpose()?;
        let cities = from.zip(to).map(|(from, to)| {
            let cities = self.orders.stations.get().cities(Pair { from, to });
            Term::Cities(cities.from, cities.to)
        });
        let train = given(&search.train).map(str::parse).transpose();
        let date = given(&search.date).map(|typed| Day::typed(typed, today)).transpose();
        let id_number = given(&search.id_number);
        if id_number.is_some_and(|number| number.starts_with("**")) {
            return Err(Error::invalid("id_number", msg::id_is_masked()));
        }
        let all = [
            given(&search.ticket_number).map(plain).map(Term::TicketNumber),
            id_number.map(plain).map(Term::Document),
            given(&search.name).map(plain).map(Term::Name),
            train.map_err(|why| Error::invalid("train", why))?.map(Term::Train),
            date.map_err(|why| Error::invalid("date", why))?.map(Term::Date),
            from.map(Term::From),
            to.map(Term::To),
            cities,
        ];
        Ok(all.into_iter().flatten().collect())
    }
}

async fn whole_page(store: &Store, filter: &Filter) -> Result<Page> {
    let page = store.orders(filter).await?;
    if page.is_complete { Ok(page) } else { Err(Error::unavailable(msg::index_is_behind())) }
}

//! Listing and searching orders.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;
use itertools::Itertools;
use sea_orm::{
    ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
    sea_query::Expr,
};

use super::{
    Result, Store, bulk,
    meta::Position,
    sales::SalesFilter,
    tables::{
        order::{Column, Entity, Model},
        sale, search_term,
    },
    timely,
};
use crate::domain::{
    calendar::Span,
    order::{State, search::Term, want::OrderId},
    storage::Record,
};

/// A search reads at most this many rounds of this many index rows, and then hands back a cursor.
const ROUNDS: usize = 8;
const ROWS_IN_A_ROUND: u64 = 1024;
/// Of the orders that are not in the index yet, it reads the newest.
const MAX_UNINDEXED: u64 = 512;
/// The letter cases of a prefix that are followed at once.
const MAX_SPELLINGS: usize = 64;
/// A prefix with more orders than this is common enough for the database to walk by id.
const RARE_PREFIX: u64 = 4096;
/// An id is its order's time in microseconds, or later if a clock was ahead: by this much at most.
const IDS_AHEAD_MS: i64 = 60_000;

#[derive(Clone, Default)]
pub struct Filter {
    pub distributor: Option<i32>,
    pub state: Option<State>,
    pub reference: Option<String>,
    /// In any letter case.
    pub reference_prefix: Option<String>,
    /// Only orders with such a ticket or refund.
    pub sold: Option<SalesFilter>,
    pub placed: Span,
    pub ids: Option<Vec<OrderId>>,
    /// Only orders with all of these.
    pub terms: BTreeSet<Term>,
    pub cursor: Option<OrderId>,
    pub newest_first: bool,
    pub limit: u64,
}

pub struct Page {
    pub records: Vec<Record>,
    /// A page that is short may have one too.
    pub next: Option<OrderId>,
    /// False if the index is so far behind that orders may be missing.
    pub is_complete: bool,
}

impl Filter {
    fn direction(&self) -> sea_orm::Order {
        if self.newest_first { sea_orm::Order::Desc } else { sea_orm::Order::Asc }
    }

    /// The ids that lie beyond `cursor`, and that could have been given out in the span.
    fn id_range(&self, id: impl ColumnTrait, cursor: Option<OrderId>) -> Condition {
        let Span { since, until } = self.placed;
        let beyond = |at: OrderId| if self.newest_first { id.lt(at.0) } else { id.gt(at.0) };
        let micros = |millis: i64| millis.saturating_mul(1000);
        Condition::all()
            .add_option(cursor.map(beyond))
            .add_option(since.map(|since| id.gte(micros(since.0))))
            .add_option(until.map(|until| id.lt(micros(until.0.saturating_add(IDS_AHEAD_MS)))))
    }

    /// A supplier's sales are indexed by order, and so can lead a search as a term does.
    fn sales_of_supplier(&self) -> Option<&SalesFilter> {
        self.sold.as_ref().filter(|sold| sold.supplier.is_some())
    }

    /// All that an order's own row can tell, but for the prefix.
    fn condition(&self) -> Condition {
        let sold = |sold: &SalesFilter| {
            let lines = sale::Entity::find().select_only().column(sale::Column::OrderId);
            Column::Id.in_subquery(lines.filter(sold.condition()).into_query())
        };
        let listed = |ids: &Vec<OrderId>| bulk::among(Column::Id, ids.iter().map(|id| id.0));
        self.id_range(Column::Id, self.cursor)
            .add_option(self.distributor.map(|id| Column::Distributor.eq(id)))
            .add_option(self.state.map(|state| Column::State.eq(state.to_string())))
            .add_option(self.reference.as_ref().map(|text| Column::Reference.eq(text.as_bytes())))
            .add_option(self.sold.as_ref().map(sold))
            .add_option(self.ids.as_ref().map(listed))
            .add_option(self.placed.since.map(|since| Column::CreatedAt.gte(since.0)))
            .add_option(self.placed.until.map(|until| Column::CreatedAt.lte(until.0)))
    }
}

impl Store {
    pub async fn orders(&self, filter: &Filter) -> Result<Page> {
        let mut wanted = filter.condition();
        let mut is_complete = true;
        if let Some(prefix) = &filter.reference_prefix {
            let spellings = self.spellings_in_use(prefix).await?;
            is_complete = spellings.len() < MAX_SPELLINGS;
            wanted = wanted.add(self.with_prefix(&spellings).await?);
        }
        let page = if filter.terms.is_empty() && filter.sales_of_supplier().is_none() {
            let rows = self.rows(wanted, filter.direction(), filter.limit + 1).await?;
            let (rows, more) = rows.split_at(rows.len().min(filter.limit as usize));
            let next = rows.last().filter(|_| !more.is_empty()).map(|row| OrderId(row.id));
            Page { records: self.matching(rows, filter), next, is_complete }
        } else {
            self.search(filter, wanted).await?
        };
        Ok(Page { is_complete: is_complete && page.is_complete, ..page })
    }

    async fn search(&self, filter: &Filter, wanted: Condition) -> Result<Page> {
        let indexed = if filter.terms.is_empty() {
            i64::MAX
        } else {
            timely(Position::Indexed.read(&self.reader)).await?
        };
        let beyond = wanted.clone().add(Column::Id.gt(indexed));
        let beyond = self.rows(beyond, sea_orm::Order::Desc, MAX_UNINDEXED).await?;
        let newest = self.matching(&beyond, filter);
        let (older, mut next) = self.search_index(filter, wanted, indexed).await?;

        let mut records: Vec<Record> = match next {
            _ if filter.newest_first => newest.into_iter().chain(older).collect(),
            None => older.into_iter().chain(newest.into_iter().rev()).collect(),
            Some(_) => older,
        };
        if records.len() as u64 > filter.limit {
            records.truncate(filter.limit as usize);
            next = records.last().map(|record| record.order.id);
        }
        Ok(Page { records, next, is_complete: (beyond.len() as u64) < MAX_UNINDEXED })
    }

    /// Among the orders up to `indexed`. Also returns where it stopped, if not at the end.
    async fn search_index(
        &self,
        filter: &Filter,
        wanted: Condition,
        indexed: i64,
    ) -> Result<(Vec<Record>, Option<OrderId>)> {
        use search_term::Column::OrderId as Id;
        let hashes = filter.terms.iter().map(|term| self.hash(term)).collect_vec();
        let (mut found, mut cursor) = (Vec::new(), filter.cursor);
        for _ in 0..ROUNDS {
            let range = filter.id_range(Id, cursor).add(Id.lte(indexed));
            let mut ids = match hashes.first() {
                Some(&rarest) => self.ids_with(rarest, range, filter).await?,
                None => self.ids_sold(cursor, filter).await?,
            };
            cursor = ids.get(ROWS_IN_A_ROUND as usize - 1).copied().map(OrderId);
            for &hash in hashes.iter().skip(1) {
                let among = Condition::all().add(bulk::among(Id, ids));
                ids = self.ids_with(hash, among, filter).await?;
            }
            let room = filter.limit + 1 - found.len() as u64;
            let among = wanted.clone().add(bulk::among(Column::Id, ids));
            let rows = self.rows(among, filter.direction(), room).await?;
            cursor = rows.get(room as usize - 1).map(|row| OrderId(row.id)).or(cursor);
            found.extend(self.matching(&rows, filter));
            if cursor.is_none() || found.len() as u64 > filter.limit {
                break;
            }
        }
        Ok((found, cursor))
    }

    async fn ids_with(&self, hash: i64, also: Condition, filter: &Filter) -> Result<Vec<i64>> {
        use search_term::Column::{OrderId, Term};
        let query = search_term::Entity::find().select_only().column(OrderId);
        let query = query.filter(also.add(Term.eq(hash))).order_by(OrderId, filter.direction());
        timely(query.limit(ROWS_IN_A_ROUND).into_tuple().all(&self.reader)).await
    }

    async fn ids_sold(&self, cursor: Option<OrderId>, filter: &Filter) -> Result<Vec<i64>> {
        use sale::Column::OrderId;
        let sold = filter.sales_of_supplier().map(SalesFilter::condition);
        let query = sale::Entity::find().select_only().column(OrderId);
        let query = query.filter(filter.id_range(OrderId, cursor).add_option(sold));
        let query = query.order_by(OrderId, filter.direction()).limit(ROWS_IN_A_ROUND);
        timely(query.into_tuple().all(&self.reader)).await
    }

    async fn rows(
        &self,
        wanted: Condition,
        by_id: sea_orm::Order,
        most: u64,
    ) -> Result<Vec<Model>> {
        let query = Entity::find().filter(wanted).order_by(Column::Id, by_id).limit(most);
        timely(query.all(&self.reader)).await
    }

    fn matching(&self, rows: &[Model], filter: &Filter) -> Vec<Record> {
        let has_terms = |record: &Record| {
            filter.terms.is_empty() || filter.terms.is_subset(&record.order.terms())
        };
        rows.iter().filter_map(|row| self.record(row)).filter(has_terms).collect()
    }

    /// The letter cases of `prefix` that some reference starts with. It goes letter by letter
    /// through the index of references, so no second index is needed.
    async fn spellings_in_use(&self, prefix: &str) -> Result<Vec<String>> {
        let mut spellings = vec![String::new()];
        for letter in prefix.chars() {
            let lower = letter.to_lowercase().to_string();
            let cases = [letter.to_string(), letter.to_uppercase().to_string(), lower];
            let longer = spellings.iter().cartesian_product(cases.iter().unique());
            let longer = longer.map(|(start, case)| format!("{start}{case}")).collect_vec();
            if longer.len() == spellings.len() {
                spellings = longer;
                continue;
            }
            let first =
                try_join_all(longer.iter().map(|start| self.ids_starting(start, 1))).await?;
            let in_use = longer.into_iter().zip(first).filter(|(_, ids)| !ids.is_empty());
            spellings = in_use.map(|(start, _)| start).take(MAX_SPELLINGS).collect();
        }
        Ok(spellings)
    }

    async fn with_prefix(&self, spellings: &[String]) -> Result<Condition> {
        let mut ids = Vec::new();
        for start in spellings {
            ids.extend(self.ids_starting(start, RARE_PREFIX - ids.len() as u64).await?);
            if ids.len() as u64 == RARE_PREFIX {
                let ranges = spellings.iter().map(|start| starts_with(start));
                return Ok(ranges.fold(Condition::any(), Condition::add));
            }
        }
        Ok(Condition::all().add(bulk::among(Column::Id, ids)))
    }

    async fn ids_starting(&self, start: &str, most: u64) -> Result<Vec<i64>> {
        let query = Entity::find().select_only().column(Column::Id).filter(starts_with(start));
        let query = query.order_by_asc(Column::Reference).limit(most);
        timely(query.into_tuple().all(&self.reader)).await
    }
}

/// No byte of UTF-8 is 0xFF.
fn starts_with(start: &str) -> Expr {
    Column::Reference.between(start.as_bytes().to_vec(), [start.as_bytes(), &[0xFF]].concat())
}

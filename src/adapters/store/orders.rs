//! Reading orders and their history.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use sea_orm::{
    ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    Result, Store, bulk,
    sales::SalesFilter,
    tables::{history, order, sale},
    timely,
};
use crate::domain::{
    booking::Overdue,
    calendar::Time,
    order::{State, want::OrderId},
    railway::route::ShardId,
    storage::Record,
};

/// Orders expired or purged in one transaction.
const SWEEP: u64 = 256;

#[derive(Default)]
pub struct Filter {
    pub distributor: Option<i32>,
    pub state: Option<State>,
    pub reference: Option<String>,
    /// Only orders with such a ticket or refund.
    pub sold: Option<SalesFilter>,
    pub cursor: Option<OrderId>,
    pub newest_first: bool,
    pub limit: u64,
}

#[derive(Serialize, ToSchema)]
pub struct HistoryLine {
    pub at: Time,
    #[serde(rename = "type")]
    pub kind: String,
    pub detail: String,
}

/// `homes` is sorted. A node's shards lie in a few runs, which are far cheaper to send than a list.
pub(super) fn at_home(column: impl ColumnTrait, homes: &[ShardId]) -> Condition {
    let runs = homes.chunk_by(|a, b| a.0 + 1 == b.0);
    let between =
        |run: &[ShardId]| column.between(i32::from(run[0].0), i32::from(run[run.len() - 1].0));
    runs.map(between).fold(Condition::any(), Condition::add)
}

impl Store {
    pub async fn order(&self, id: OrderId) -> Result<Option<Record>> {
        let row = timely(order::Entity::find_by_id(id.0).one(&self.reader)).await?;
        Ok(row.and_then(|row| self.record(&row)))
    }

    /// Those that exist and can be read.
    pub(super) async fn orders_among(
        &self,
        ids: impl Iterator<Item = OrderId>,
    ) -> Result<BTreeMap<OrderId, Arc<Record>>> {
        let mut found = BTreeMap::new();
        for ids in ids.map(|id| id.0).unique().collect_vec().chunks(1024) {
            let query = order::Entity::find().filter(bulk::among(order::Column::Id, ids.to_vec()));
            let rows = timely(query.all(&self.reader)).await?;
            let records = rows.iter().filter_map(|row| self.record(row));
            found.extend(records.map(|record| (record.order.id, Arc::new(record))));
        }
        Ok(found)
    }

    /// One page, and the cursor of the next.
    pub async fn orders(&self, filter: Filter) -> Result<(Vec<Record>, Option<OrderId>)> {
        use order::Column::{Distributor, Id, Reference, State};
        let beyond = |id: OrderId| if filter.newest_first { Id.lt(id.0) } else { Id.gt(id.0) };
        let wanted = Condition::all()
            .add_option(filter.distributor.map(|id| Distributor.eq(id)))
            .add_option(filter.state.map(|state| State.eq(state.to_string())))
            .add_option(filter.reference.as_ref().map(|text| Reference.eq(text.as_bytes())))
            .add_option(filter.sold.as_ref().map(|sold| {
                let lines = sale::Entity::find().select_only().column(sale::Column::OrderId);
                Id.in_subquery(lines.filter(sold.condition()).into_query())
            }))
            .add_option(filter.cursor.map(beyond));
        let direction =
            if filter.newest_first { sea_orm::Order::Desc } else { sea_orm::Order::Asc };
        let query =
            order::Entity::find().filter(wanted).order_by(Id, direction).limit(filter.limit + 1);
        let rows = timely(query.all(&self.reader)).await?;
        let (page, more) = rows.split_at(rows.len().min(filter.limit as usize));
        let cursor = page.last().filter(|_| !more.is_empty()).map(|row| OrderId(row.id));
        Ok((page.iter().filter_map(|row| self.record(row)).collect(), cursor))
    }

    /// Oldest first. The first line is not stored, since it would double the cost of intake.
    pub async fn history(&self, record: &Record) -> Result<Vec<HistoryLine>> {
        let query = history::Entity::find().filter(history::Column::OrderId.eq(record.order.id.0));
        let rows = timely(query.order_by_asc(history::Column::Seq).all(&self.reader)).await?;
        let first = HistoryLine {
            at: record.created_at,
            kind: "order.accepted".into(),
            detail: "watching for seats".into(),
        };
        let line = |row: history::Model| HistoryLine {
            at: Time(row.at),
            kind: row.kind,
            detail: row.detail,
        };
        Ok([first].into_iter().chain(rows.into_iter().map(line)).collect())
    }

    /// Some of the watching orders whose time has run out, after the first `skip` of them.
    pub async fn overdue(&self, homes: &[ShardId], now: Time, skip: u64) -> Result<Overdue> {
        let mut sound =
            self.due(State::Watching, at_home(order::Column::Home, homes), now, skip).await?;
        let damaged = sound.extract_if(.., |id| self.damage(*id).is_some()).count() as u64;
        Ok(Overdue { sound, damaged })
    }

    pub(super) async fn due(
        &self,
        state: State,
        also: Condition,
        by: Time,
        skip: u64,
    ) -> Result<Vec<OrderId>> {
        use order::Column::{DueAt, Id, State};
        let wanted =
            Condition::all().add(also).add(State.eq(state.to_string())).add(DueAt.lte(by.0));
        let query =
            order::Entity::find().select_only().column(Id).filter(wanted).order_by_asc(DueAt);
        let ids: Vec<i64> =
            timely(query.offset(skip).limit(SWEEP).into_tuple().all(&self.reader)).await?;
        Ok(ids.into_iter().map(OrderId).collect())
    }
}

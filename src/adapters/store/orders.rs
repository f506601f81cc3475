//! Reading orders and their history.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    Result, Store, bulk,
    tables::{history, order},
    timely,
};
use crate::{
    adapters::unreadable,
    domain::{
        booking::Overdue,
        calendar::Time,
        message::{Message, msg},
        order::{State, want::OrderId},
        railway::route::ShardId,
        storage::Record,
    },
};

/// Orders expired or purged in one transaction.
const SWEEP: u64 = 256;

#[derive(Serialize, ToSchema)]
pub struct HistoryLine {
    pub at: Time,
    #[serde(rename = "type")]
    pub kind: String,
    pub detail: String,
    pub message: Message,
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
    pub async fn orders_among(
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

    /// Oldest first. The first line is not stored, since it would double the cost of intake.
    pub async fn history(&self, record: &Record) -> Result<Vec<HistoryLine>> {
        let query = history::Entity::find().filter(history::Column::OrderId.eq(record.order.id.0));
        let rows = timely(query.order_by_asc(history::Column::Seq).all(&self.reader)).await?;
        let first = HistoryLine {
            at: record.created_at,
            kind: "order.accepted".into(),
            detail: msg::accepted().to_string(),
            message: msg::accepted(),
        };
        let line = |history::Model { at, kind, detail, message, .. }| {
            let read = |stored: String| {
                unreadable::or_report("history", "a line of history", serde_json::from_str(&stored))
            };
            let message = Message::behind(&detail, &message.and_then(read));
            HistoryLine { at: Time(at), kind, detail, message }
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

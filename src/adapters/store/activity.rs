//! Each node's totals, as they stood in each minute of the last day.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::{
    Result, Store, bulk, json,
    tables::activity::{Column, Entity, Model},
    timely,
};
use crate::{
    adapters::unreadable,
    domain::{activity::Reading, calendar::Time},
};

impl Store {
    pub async fn save_activity(&self, reading: &Reading) -> Result<()> {
        let row = Model {
            minute: reading.slot().0,
            node: reading.node.clone(),
            at: reading.at.0,
            totals: json(&reading.totals),
        };
        timely(bulk::upsert(&self.writer, vec![row], &[Column::At, Column::Totals])).await
    }

    pub async fn activity(&self, since: Time) -> Result<Vec<Reading>> {
        let query = Entity::find().filter(Column::Minute.gte(since.0));
        let read = |Model { minute, node, at, totals }| {
            let totals = serde_json::from_str(&totals);
            let totals = unreadable::or_report("activity", "a node's saved totals", totals)?;
            Some(Reading { node, at: Time(at), totals, is_first: minute == at })
        };
        Ok(timely(query.all(&self.reader)).await?.into_iter().filter_map(read).collect())
    }

    pub async fn purge_activity(&self, before: Time) -> Result<()> {
        let delete = Entity::delete_many().filter(Column::Minute.lt(before.0));
        timely(delete.exec(&self.writer)).await.map(drop)
    }
}

//! Nodes' heartbeats, and the operator's drain flag.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};

use super::{
    AuditEntry, Result, Store, bulk, json,
    tables::node::{Column, Entity, Model},
    timely,
};
use crate::{
    adapters::unreadable,
    domain::{
        calendar::Time,
        cluster::heartbeat::{Heartbeat, Report},
    },
};

impl Store {
    pub async fn write_heartbeat(&self, node: &str, at: Time, report: &Report) -> Result<()> {
        let row = Model { id: node.into(), at: at.0, draining: false, report: json(report) };
        let written =
            timely(bulk::upsert(&self.writer, vec![row], &[Column::At, Column::Report])).await;
        self.health.record_heartbeat(written.as_ref().err().map(|error| error.0.as_str()));
        written
    }

    pub async fn heartbeats(&self) -> Result<Vec<Heartbeat>> {
        let rows = timely(Entity::find().order_by_asc(Column::Id).all(&self.reader)).await?;
        let heartbeat = |row: Model| {
            let node = String::from_utf8_lossy(&row.id).into_owned();
            let report = unreadable::or_report(
                "heartbeat",
                "a heartbeat",
                serde_json::from_str(&row.report),
            );
            Heartbeat::new(node, Time(row.at), row.draining, report.unwrap_or_default())
        };
        Ok(rows.into_iter().map(heartbeat).collect())
    }

    /// False if there is no such node.
    pub async fn set_draining(
        &self,
        node: &str,
        draining: bool,
        audit: AuditEntry,
    ) -> Result<bool> {
        self.write(async |txn| {
            if Entity::find_by_id(node.as_bytes().to_vec()).one(txn).await?.is_none() {
                return Ok(false);
            }
            let update = Entity::update_many().col_expr(Column::Draining, draining.into());
            update.filter(Column::Id.eq(node.as_bytes())).exec(txn).await?;
            audit.write(txn).await.map(|()| true)
        })
        .await
    }

    /// Deletes its row, unless it has beaten since `beat`. False if nothing was deleted.
    pub async fn forget_node(&self, beat: &Heartbeat, audit: Option<AuditEntry>) -> Result<bool> {
        self.write(async |txn| {
            let delete = Entity::delete_many().filter(Column::Id.eq(beat.node.as_bytes()));
            let deleted =
                delete.filter(Column::At.eq(beat.stamp.0)).exec(txn).await?.rows_affected > 0;
            if let Some(audit) = audit.filter(|_| deleted) {
                audit.write(txn).await?;
            }
            Ok(deleted)
        })
        .await
    }
}

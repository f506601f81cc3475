//! What reconciling reads to judge a listing, and what it keeps between runs.

use std::collections::BTreeMap;

use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder,
    QuerySelect,
};

use super::{
    AuditEntry, DbResult, Result, Store, bulk, follow_ups, holds, json,
    tables::{abandoned, meta, sale, settlement},
    timely,
};
use crate::{
    adapters::unreadable,
    domain::{
        calendar::Time,
        message::msg,
        order::{HoldId, want::OrderId},
        reconciling::{
            Known,
            listing::Listed,
            reconciler::Stored,
            report::{Ended, Occasion, Reconciliation},
        },
    },
};

/// The name of its row, which is made at its first use.
const ROW: &str = "reconciliation";
/// Items whose ids go into one statement.
const CHUNK: usize = 512;

impl Store {
    pub async fn reconciliation(&self) -> Result<Reconciliation> {
        timely(read(&self.reader)).await
    }

    pub async fn stored_for_reconciling(&self, tickets_since: Option<Time>) -> Result<Stored> {
        use sale::Column::{At, Id, Spent, Supplier};
        let mut latest_tickets = BTreeMap::new();
        // Each read finds the latest ticket of one more supplier. A refund spends nothing.
        while let Some(since) = tickets_since {
            let query = sale::Entity::find().select_only().columns([Supplier, Id]);
            let others = Supplier.is_not_in(latest_tickets.keys().cloned());
            let query = query.filter(At.gte(since.0)).filter(Spent.gt(0)).filter(others);
            let latest = query.order_by_desc(At).into_tuple::<(String, String)>();
            let Some((supplier, id)) = timely(latest.one(&self.reader)).await? else { break };
            latest_tickets.insert(supplier, HoldId(id));
        }
        Ok(Stored { reconciliation: self.reconciliation().await?, latest_tickets })
    }

    /// The tables are read in the order in which a hold passes through them, so none slips between.
    pub async fn known(&self, items: &[Listed]) -> Result<Known> {
        let mut known = Known::default();
        for items in items.chunks(CHUNK) {
            timely(add_known(&self.reader, items, &mut known)).await?;
        }
        let named = items.iter().filter_map(|item| item.order);
        known.orders = self.orders_among(named.chain(known.sold.values().copied())).await?;
        Ok(known)
    }

    /// Returns whether it has ended a loss.
    pub async fn save_run(&self, run: &Ended, node: &str, now: Time) -> Result<bool> {
        self.write_marked(now, async |txn| {
            change(txn, |stored| stored.add(run)).await?;
            let mut has_ended = false;
            if let (Occasion::Loss(loss), true) = (run.occasion, run.ends_loss) {
                self.change_frequency(txn, now, |stored| has_ended = stored.end_loss(loss)).await?;
            }
            let has_acted = !run.report.adopted.is_empty() || !run.report.released.is_empty();
            if has_ended || has_acted && run.occasion != Occasion::Asked {
                let summary = run.report.summary();
                let detail = summary.to_string();
                let (action, message) = if has_ended {
                    ("database.reconciled", msg::did_end_loss(summary))
                } else {
                    ("suppliers.reconciled", msg::did_reconcile(summary))
                };
                AuditEntry::new(now, format!("node {node}"), action, detail, message)
                    .write(txn)
                    .await?;
            }
            Ok(has_ended)
        })
        .await
    }

    /// Returns whether it was unexplained.
    pub async fn dismiss_finding(&self, id: &HoldId, audit: AuditEntry) -> Result<bool> {
        self.write(async |txn| {
            let was_there = change(txn, |stored| stored.dismiss(id)).await?;
            if was_there {
                audit.write(txn).await?;
            }
            Ok(was_there)
        })
        .await
    }
}

async fn add_known(db: &impl ConnectionTrait, items: &[Listed], known: &mut Known) -> DbResult<()> {
    let ids = || items.iter().map(|item| item.id.0.clone());
    known.followed.extend(holds::find(db, ids().collect()).await?.into_iter().map(|one| one.id));
    known
        .followed
        .extend(follow_ups::find(db, ids().collect()).await?.into_iter().map(|one| one.id));
    let left = abandoned::Entity::find().filter(bulk::among(abandoned::Column::Id, ids()));
    known.followed.extend(left.all(db).await?.into_iter().map(|row| HoldId(row.id)));
    let settled = settlement::Entity::find().filter(bulk::among(settlement::Column::Id, ids()));
    known.followed.extend(settled.all(db).await?.into_iter().map(|row| HoldId(row.id)));

    let with_tickets = ids().chain(items.iter().map(|item| item.ticket_id().0.clone()));
    let sold =
        sale::Entity::find().select_only().columns([sale::Column::Id, sale::Column::OrderId]);
    let sold: Vec<(String, i64)> =
        sold.filter(bulk::among(sale::Column::Id, with_tickets)).into_tuple().all(db).await?;
    known.sold.extend(sold.into_iter().map(|(id, order)| (HoldId(id), OrderId(order))));
    Ok(())
}

async fn read(db: &impl ConnectionTrait) -> DbResult<Reconciliation> {
    let Some(row) = meta::Entity::find_by_id(ROW).one(db).await? else {
        return Ok(Reconciliation::default());
    };
    let stored = serde_json::from_str(&row.value);
    Ok(unreadable::or_report("reconciliation", "what reconciling has found", stored)
        .unwrap_or_default())
}

async fn change<T>(
    txn: &DatabaseTransaction,
    change: impl FnOnce(&mut Reconciliation) -> T,
) -> DbResult<T> {
    let row = |value: String| vec![meta::Model { name: ROW.into(), version: 0, value }];
    // This makes the row, or else locks it.
    bulk::upsert(txn, row("{}".into()), &[meta::Column::Version]).await?;
    let mut stored = read(txn).await?;
    let outcome = change(&mut stored);
    bulk::upsert(txn, row(json(&stored)), &[meta::Column::Value]).await?;
    Ok(outcome)
}

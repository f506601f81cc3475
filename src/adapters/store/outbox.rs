//! Events for distributors: written with the change that they report, then read as a feed and
//! delivered as webhooks.

use std::time::Duration;

use itertools::Itertools;
use sea_orm::{
    ColumnTrait, Condition, DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder, QuerySelect,
    QueryTrait, Select, sea_query::Expr,
};
use serde_json::json;

use super::{
    AuditEntry, DbResult, Result, Store, bulk,
    orders::at_home,
    printable,
    tables::{
        distributor,
        event::{Column, Entity, Model},
    },
    timely,
};
use crate::{
    adapters::unreadable,
    domain::{
        calendar::{Time, millis},
        order::{Distributor, ExtraEvent, HistoryEntry, Kind, Spec, want::OrderId},
        plan::OfferView,
        railway::route::ShardId,
        storage::{Record, high_water::Loss},
        webhooks::delivery::{Delivery, Webhook},
    },
};

/// Orders whose webhooks are fetched at once.
const PAGE: u64 = 128;

pub(super) struct Draft {
    distributor: i32,
    order: OrderId,
    ends_the_order: bool,
    home: i32,
    body: String,
    /// It is dropped unless its distributor has asked for this.
    opt_in: Option<ExtraEvent>,
}

impl Draft {
    pub fn of(entry: &HistoryEntry, record: &Record, home: i32, now: Time) -> Option<Self> {
        let opt_in = entry.kind.opt_in();
        (entry.kind.is_webhook() || opt_in.is_some()).then(|| {
            let mut data = json!({ "order": record.clone().view() });
            if !entry.plans.is_empty() {
                let offers = entry.plans.iter().flat_map(|plan| &plan.0).map(|pick| &*pick.offer);
                let offers = offers.unique_by(|offer| offer.key).map(OfferView::from);
                data["offers"] = json!(offers.collect_vec());
                let Spec { asked, party, .. } = &record.order.spec;
                if asked.longer_ride.is_some() || asked.transfer.is_some() {
                    data["plans"] =
                        json!(entry.plans.iter().map(|one| one.view(*party)).collect_vec());
                }
            }
            let suspended = record.order.progress.suspended_trains.last();
            if let Some(one) = suspended.filter(|_| entry.kind == Kind::TrainSuspended) {
                (data["train"], data["date"]) = (json!(one.train), json!(one.date));
            }
            let body =
                json!({ "type": entry.kind.name(), "timestamp": now, "data": data }).to_string();
            Self {
                distributor: record.order.distributor,
                order: record.order.id,
                ends_the_order: entry.kind.ends_the_order(),
                home,
                body,
                opt_in,
            }
        })
    }

    pub fn of_loss(to: &Distributor, Loss { from, to: until, noticed_at, .. }: Loss) -> Self {
        let kind = ExtraEvent::DatabaseWentBack;
        let data = json!({ "from": from, "to": until });
        Self {
            distributor: to.id,
            // Webhooks queue by order. It is about none, so it gets a queue that no order has.
            order: OrderId(-i64::from(to.id)),
            ends_the_order: false,
            home: 0,
            body: json!({ "type": kind, "timestamp": noticed_at, "data": data }).to_string(),
            opt_in: Some(kind),
        }
    }
}

impl Store {
    pub(super) async fn queue_events(
        &self,
        txn: &DatabaseTransaction,
        drafts: Vec<Draft>,
        now: Time,
    ) -> DbResult<()> {
        if drafts.is_empty() {
            return Ok(());
        }
        let mut drafts = drafts.into_iter().into_group_map_by(|draft| draft.distributor);
        let owners = distributor::Entity::find()
            .filter(bulk::among(distributor::Column::Id, drafts.keys().copied()));
        let mut owners =
            owners.order_by_asc(distributor::Column::Id).lock_exclusive().all(txn).await?;
        let mut rows = Vec::new();
        for owner in &mut owners {
            let profile = self.profile(owner).unwrap_or_default();
            let listens = profile.webhook_url.is_some();
            let is_wanted = |draft: &Draft| {
                draft.opt_in.is_none_or(|kind| profile.extra_events.contains(&kind))
            };
            for draft in drafts.remove(&owner.id).into_iter().flatten().filter(is_wanted) {
                // Like order ids, places follow the clock: a cursor outlives a restored backup.
                owner.feed = (owner.feed + 1).max(now.0 * 1000);
                owner.live_orders -= i64::from(draft.ends_the_order);
                rows.push(Model {
                    distributor: owner.id,
                    seq: owner.feed,
                    order_id: draft.order.0,
                    home: draft.home,
                    body: self.vault.seal(draft.body.into()),
                    queued_at: now.0,
                    attempts: 0,
                    next_at: listens.then_some(now.0),
                    failed_at: None,
                    last_error: String::new(),
                });
            }
        }
        bulk::insert(txn, rows).await?;
        bulk::upsert(txn, owners, &[distributor::Column::Feed, distributor::Column::LiveOrders])
            .await
    }

    pub async fn feed(&self, distributor: i32, after: i64, limit: u64) -> Result<Vec<Webhook>> {
        self.webhooks(
            of(distributor).filter(Column::Seq.gt(after)).order_by_asc(Column::Seq).limit(limit),
        )
        .await
    }

    /// Those whose last attempt failed, the latest first.
    pub async fn failed_webhooks(&self, distributor: i32, limit: u64) -> Result<Vec<Webhook>> {
        let failed = of(distributor).filter(Column::FailedAt.gt(0));
        self.webhooks(failed.order_by_desc(Column::FailedAt).limit(limit)).await
    }

    /// Makes failed webhooks due at once, with a new day of retries. Returns how many.
    pub async fn redeliver(&self, distributor: i32, audit: AuditEntry) -> Result<u64> {
        self.write(async |txn| {
            let update = Entity::update_many()
                .col_expr(Column::NextAt, audit.at.0.into())
                .col_expr(Column::QueuedAt, audit.at.0.into())
                .col_expr(Column::Attempts, 0.into())
                .filter(Column::Distributor.eq(distributor))
                .filter(Column::FailedAt.gt(0));
            let count = update.exec(txn).await?.rows_affected;
            audit.write(txn).await.map(|()| count)
        })
        .await
    }

    /// Brings the waiting webhooks of these shards forward, after the clock was set back `by`.
    pub async fn hasten_webhooks(&self, homes: &[ShardId], by: Duration, now: Time) -> Result<()> {
        let waiting =
            Condition::all().add(Column::NextAt.gt(now.0)).add(at_home(Column::Home, homes));
        let sooner = sea_orm::sea_query::ExprTrait::sub(Expr::col(Column::NextAt), millis(by));
        let update = Entity::update_many().col_expr(Column::NextAt, sooner).filter(waiting);
        timely(update.exec(&self.writer)).await.map(drop)
    }

    /// The distributors that are owed a webhook from these shards.
    pub async fn owed(&self, homes: &[ShardId], now: Time) -> Result<Vec<i32>> {
        self.distributors_with_events(due(homes, now)).await
    }

    /// The distributors with a webhook whose last attempt failed after a time.
    pub async fn with_failed_webhooks(&self, since: Time) -> Result<Vec<i32>> {
        self.distributors_with_events(Condition::all().add(Column::FailedAt.gt(since.0))).await
    }

    async fn distributors_with_events(&self, wanted: Condition) -> Result<Vec<i32>> {
        use sea_orm::sea_query::ExprTrait;
        let theirs = Expr::col((Entity, Column::Distributor))
            .equals((distributor::Entity, distributor::Column::Id));
        let any = Entity::find().select_only().column(Column::Seq).filter(theirs).filter(wanted);
        let query = distributor::Entity::find().select_only().column(distributor::Column::Id);
        timely(query.filter(Expr::exists(any.into_query())).into_tuple().all(&self.reader)).await
    }

    /// For some orders with a webhook due, all of their waiting webhooks, oldest first.
    pub async fn due_webhooks(
        &self,
        distributor: i32,
        homes: &[ShardId],
        now: Time,
    ) -> Result<Vec<Vec<Webhook>>> {
        let query = of(distributor).select_only().column(Column::OrderId).filter(due(homes, now));
        let orders: Vec<i64> =
            timely(query.order_by_asc(Column::NextAt).limit(PAGE).into_tuple().all(&self.reader))
                .await?;
        if orders.is_empty() {
            return Ok(Vec::new());
        }
        let query = Entity::find()
            .filter(bulk::among(Column::OrderId, orders))
            .filter(Column::NextAt.is_not_null());
        let waiting =
            self.webhooks(query.order_by_asc(Column::OrderId).order_by_asc(Column::Seq)).await?;
        Ok(waiting
            .into_iter()
            .chunk_by(|hook| hook.order)
            .into_iter()
            .map(|(_, all)| all.collect())
            .collect())
    }

    pub async fn record_deliveries(
        &self,
        distributor: i32,
        deliveries: &[Delivery],
        now: Time,
    ) -> Result<()> {
        use sea_orm::sea_query::ExprTrait;
        let update =
            || Entity::update_many().filter(ColumnTrait::eq(&Column::Distributor, distributor));
        let none = || Expr::from(None::<i64>);
        self.write(async |txn| {
            for delivered in
                deliveries.iter().flat_map(|one| one.delivered.clone()).collect_vec().chunks(1024)
            {
                let done =
                    update().col_expr(Column::NextAt, none()).col_expr(Column::FailedAt, none());
                done.filter(bulk::among(Column::Seq, delivered.iter().copied())).exec(txn).await?;
            }
            for Delivery { order, failed, .. } in deliveries {
                let Some((seq, error, retry)) = failed else { continue };
                if let Some(retry) = retry {
                    let behind =
                        Entity::update_many().filter(ColumnTrait::eq(&Column::OrderId, order.0));
                    let behind = behind.filter(ColumnTrait::is_not_null(&Column::NextAt));
                    behind.col_expr(Column::NextAt, retry.0.into()).exec(txn).await?;
                }
                update()
                    .col_expr(Column::NextAt, retry.map(|at| at.0).into())
                    .col_expr(Column::Attempts, Expr::col(Column::Attempts).add(1))
                    .col_expr(Column::FailedAt, now.0.into())
                    .col_expr(Column::LastError, printable(error).into())
                    .filter(ColumnTrait::eq(&Column::Seq, *seq))
                    .exec(txn)
                    .await?;
            }
            Ok(())
        })
        .await
    }

    async fn webhooks(&self, query: Select<Entity>) -> Result<Vec<Webhook>> {
        let open = |row: Model| {
            let body = self.vault.open(&row.body).and_then(|body| String::from_utf8(body).ok());
            let what = format_args!("event {} of order {}", row.seq, row.order_id);
            let body = unreadable::or_report("event", what, body.ok_or("it does not decrypt"));
            Webhook {
                id: format!("msg_{}_{}", row.distributor, row.seq),
                seq: row.seq,
                order: OrderId(row.order_id),
                body: body.unwrap_or_default(),
                queued_at: Time(row.queued_at),
                attempts: row.attempts,
                next_at: row.next_at.map(Time),
                last_error: row.last_error,
            }
        };
        Ok(timely(query.all(&self.reader)).await?.into_iter().map(open).collect())
    }
}

fn of(distributor: i32) -> Select<Entity> {
    Entity::find().filter(Column::Distributor.eq(distributor))
}

fn due(homes: &[ShardId], now: Time) -> Condition {
    Condition::all().add(Column::NextAt.lte(now.0)).add(at_home(Column::Home, homes))
}

//! Accepting new orders. One lock, on the id counter, orders them and guards references and quotas.

use foldhash::HashMap;
use sea_orm::{DatabaseTransaction, EntityTrait, QueryFilter, sea_query::Expr};

use super::{
    DbResult, Distributor, Record, Result, Store,
    books::Stamps,
    bulk, json,
    meta::{Counter, raise},
    tables::{
        distributor,
        order::{Column, Entity, Model},
    },
};
use crate::domain::{
    calendar::Time,
    order::{Intake, Order, OrderRequest},
    route::ShardId,
    text::Invalid,
    want::{Changes, OrderId},
};

/// A request made ready to store, so that this work is done outside the lock.
pub struct Submission {
    reference: Vec<u8>,
    fingerprint: Vec<u8>,
    checked: std::result::Result<(Record, Model), Invalid>,
}

pub enum Admission {
    Created(Record),
    Repeated(Record),
    /// The reference is in use for other content.
    Conflict,
    Invalid(Invalid),
    OverQuota(u32),
}

impl Store {
    pub fn submission(
        &self,
        mut request: OrderRequest,
        distributor: i32,
        intake: &Intake,
    ) -> Submission {
        request.normalise(intake.stations);
        let reference = request.reference.as_bytes().to_vec();
        let fingerprint = self.vault.fingerprint(json(&request).as_bytes());
        let checked = request.check(intake).map(|(spec, passengers)| {
            let order = Order::new(OrderId(0), spec);
            let row = Model {
                id: 0,
                distributor,
                reference: reference.clone(),
                fingerprint: fingerprint.clone(),
                spec: json(&order.spec),
                passengers: self.vault.seal(json(&passengers).into()),
                state: order.state.to_string(),
                version: order.version,
                progress: "{}".into(),
                home: order.home(self.shards).0.into(),
                due_at: order.spec.ends().0,
                notes: 0,
                created_at: intake.now.0,
            };
            (Record { order, passengers, distributor, created_at: intake.now }, row)
        });
        Submission { reference, fingerprint, checked }
    }

    /// One admission for each submission, and what to tell the shards. A dry run stores no order.
    pub async fn admit(
        &self,
        distributor: &Distributor,
        submissions: Vec<Submission>,
        now: Time,
        dry_run: bool,
    ) -> Result<(Vec<Admission>, Vec<(ShardId, Changes)>)> {
        self.write(async |txn| {
            // Ids follow the clock, so that a restored backup does not give one out twice.
            let count = submissions.len() as i64;
            let mut id = raise(txn, Counter::OrderId.into(), now.0 * 1000, count).await? - count;
            let mut rows = known(txn, distributor.id, &submissions).await?;
            let stored = rows.len();
            let mut by_reference: HashMap<Vec<u8>, usize> = rows
                .iter()
                .enumerate()
                .map(|(index, row)| (row.reference.clone(), index))
                .collect();
            let room = room(txn, distributor).await?;

            let mut admissions = Vec::with_capacity(submissions.len());
            for Submission { reference, fingerprint, checked } in submissions {
                admissions.push(
                    match (by_reference.get(&reference).map(|&index| &rows[index]), checked) {
                        (Some(row), _) if row.fingerprint == fingerprint => {
                            self.record(row).map_or(Admission::Conflict, Admission::Repeated)
                        }
                        (Some(_), _) => Admission::Conflict,
                        (None, Err(invalid)) => Admission::Invalid(invalid),
                        _ if (rows.len() - stored) as u64 >= room => {
                            Admission::OverQuota(distributor.max_live_orders.unwrap_or_default())
                        }
                        (None, Ok((mut record, row))) => {
                            id += 1;
                            record.order.id = OrderId(id);
                            by_reference.insert(reference, rows.len());
                            rows.push(Model { id, ..row });
                            Admission::Created(record)
                        }
                    },
                );
            }
            if dry_run {
                return Ok((admissions, Vec::new()));
            }
            let created = rows.len() - stored;
            bulk::insert(txn, rows.split_off(stored)).await?;
            let news = self.enter(txn, &admissions).await?;
            count_in(txn, distributor, created).await?;
            Ok((admissions, news))
        })
        .await
    }

    async fn enter(
        &self,
        txn: &DatabaseTransaction,
        admissions: &[Admission],
    ) -> DbResult<Vec<(ShardId, Changes)>> {
        let mut entries = Vec::new();
        for admission in admissions {
            if let Admission::Created(Record { order, .. }) = admission {
                let entry = |shard| (shard, order.id, order.standing(shard, self.shards));
                entries.extend(order.shards(self.shards).into_iter().map(entry));
            }
        }
        let mut stamps = Stamps::lock(txn, entries.iter().map(|entry| entry.0)).await?;
        entries
            .into_iter()
            .try_for_each(|(shard, id, standing)| stamps.stamp(shard, id, standing))?;
        stamps.write(txn, true).await
    }
}

/// Asks by reference alone: given the distributor too, a planner may walk all of its orders.
async fn known(
    txn: &DatabaseTransaction,
    distributor: i32,
    submissions: &[Submission],
) -> DbResult<Vec<Model>> {
    let references = submissions.iter().map(|one| one.reference.clone());
    let mut rows =
        Entity::find().filter(bulk::among(Column::Reference, references)).all(txn).await?;
    rows.retain(|row| row.distributor == distributor);
    Ok(rows)
}

/// How many more live orders its quota allows.
async fn room(txn: &DatabaseTransaction, of: &Distributor) -> DbResult<u64> {
    let Some(quota) = of.max_live_orders else { return Ok(u64::MAX) };
    let row = distributor::Entity::find_by_id(of.id).one(txn).await?;
    Ok(u64::from(quota).saturating_sub(row.map_or(0, |row| row.live_orders) as u64))
}

async fn count_in(txn: &DatabaseTransaction, of: &Distributor, orders: usize) -> DbResult<()> {
    use {
        distributor::Column::{Id, LiveOrders},
        sea_orm::sea_query::ExprTrait,
    };
    let update = distributor::Entity::update_many()
        .col_expr(LiveOrders, Expr::col(LiveOrders).add(orders as i64));
    update.filter(Expr::col(Id).eq(of.id)).exec(txn).await.map(drop)
}

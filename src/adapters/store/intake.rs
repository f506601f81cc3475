//! Accepting new orders. One lock, on the id counter, orders them and guards references and quotas.

use foldhash::HashMap;
use sea_orm::{DatabaseTransaction, EntityTrait, QueryFilter, sea_query::Expr};

use super::{
    DbResult, Result, Store,
    books::Stamps,
    bulk, json,
    meta::{Counter, raise},
    migrations::require_format_2,
    tables::{
        distributor,
        order::{Column, Entity, Model},
    },
};
use crate::domain::{
    order::{
        Distributor, Intake, Order, OrderRequest, TypedStations,
        want::{Changes, OrderId},
    },
    railway::route::ShardId,
    storage::Record,
    text::Invalid,
};

/// A request made ready to store, so that this work is done outside the lock.
pub struct Submission {
    /// Normalised.
    request: OrderRequest,
    typed: TypedStations,
    fingerprint: Vec<u8>,
    checked: std::result::Result<(Record, Model), Invalid>,
}

pub enum Admission {
    Created(Record),
    Repeated(Record),
    /// The reference is in use for other content.
    Conflict,
    /// The reference is that of an order that cannot be read.
    Damaged,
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
        let typed = TypedStations::of(&request);
        request.normalise(intake.stations);
        let fingerprint = self.fingerprint(&request);
        let checked = request.clone().check(intake).map(|mut spec| {
            spec.station_names = Some(typed.meanings(intake.stations));
            let order = Order::new(OrderId(0), distributor, spec);
            let row = Model {
                id: 0,
                distributor,
                reference: request.reference.clone().into(),
                fingerprint: fingerprint.clone(),
                spec: json(&order.spec),
                passengers: self.vault.seal(json(&order.spec.passengers).into()),
                state: order.state.to_string(),
                version: order.version,
                progress: "{}".into(),
                home: order.home(self.shards).0.into(),
                due_at: order.ends().0,
                history_lines: 0,
                created_at: intake.now.0,
            };
            (Record { order, created_at: intake.now }, row)
        });
        Submission { request, typed, fingerprint, checked }
    }

    /// One admission for each submission, and what to tell the shards. A dry run stores no order.
    pub async fn admit(
        &self,
        distributor: &Distributor,
        submissions: Vec<Submission>,
        intake: &Intake<'_>,
        dry_run: bool,
    ) -> Result<(Vec<Admission>, Vec<(ShardId, Changes)>)> {
        self.write_marked(intake.now, async |txn| {
            // Ids follow the clock, so that a restored backup does not give one out twice.
            let (floor, count) = (intake.now.0 * 1000, submissions.len() as i64);
            let mut id = raise(txn, Counter::OrderId.into(), floor, count).await? - count;
            let mut rows = known(txn, distributor.id, &submissions).await?;
            let stored = rows.len();
            let mut by_reference: HashMap<Vec<u8>, usize> = rows
                .iter()
                .enumerate()
                .map(|(index, row)| (row.reference.clone(), index))
                .collect();
            let room = room(txn, distributor).await?;

            let mut admissions = Vec::with_capacity(submissions.len());
            for submission in submissions {
                if let Some(&index) = by_reference.get(submission.request.reference.as_bytes()) {
                    admissions.push(self.repeat(&submission, &rows[index]));
                    continue;
                }
                admissions.push(match submission.checked {
                    Err(invalid) => Admission::Invalid(invalid),
                    _ if (rows.len() - stored) as u64 >= room => {
                        Admission::OverQuota(distributor.max_live_orders.unwrap_or_default())
                    }
                    Ok((mut record, row)) => {
                        id += 1;
                        record.order.id = OrderId(id);
                        by_reference.insert(row.reference.clone(), rows.len());
                        rows.push(Model { id, ..row });
                        Admission::Created(record)
                    }
                });
            }
            if dry_run || rows.len() == stored {
                return Ok((admissions, Vec::new()));
            }
            let created = admissions.iter_mut().filter_map(|admission| match admission {
                Admission::Created(record) => Some(record),
                _ => None,
            });
            let mut created: Vec<&mut Record> = created.collect();
            let news = self.enter(txn, &mut created, rows.split_off(stored), intake).await?;
            count_in(txn, distributor, created.len()).await?;
            Ok((admissions, news))
        })
        .await
    }

    fn fingerprint(&self, normalised: &OrderRequest) -> Vec<u8> {
        self.vault.fingerprint(json(normalised).as_bytes())
    }

    /// Judges a submission whose reference `row` already has.
    fn repeat(&self, submission: &Submission, row: &Model) -> Admission {
        let Submission { request, typed, fingerprint, .. } = submission;
        let same = |record: &Record| {
            row.fingerprint == *fingerprint
                || row.fingerprint
                    == self.fingerprint(&typed.as_read_for(&record.order.spec, request))
        };
        match self.record(row) {
            Some(record) if same(&record) => Admission::Repeated(record),
            Some(_) => Admission::Conflict,
            None => Admission::Damaged,
        }
    }

    /// Stores new orders, given as records and as rows in the same order.
    async fn enter(
        &self,
        txn: &DatabaseTransaction,
        records: &mut [&mut Record],
        mut rows: Vec<Model>,
        intake: &Intake<'_>,
    ) -> DbResult<Vec<(ShardId, Changes)>> {
        let listing = self.warn_of_other_orders(txn, records, intake.stations).await?;
        let records = || records.iter().map(|record| &**record);
        self.list_travellers(txn, &listing, records()).await?;
        for (row, Record { order, .. }) in rows.iter_mut().zip(records()) {
            if !order.spec.warnings.is_empty() {
                row.spec = json(&order.spec);
            }
        }
        bulk::insert(txn, rows).await?;

        let mut entries = Vec::new();
        for Record { order, .. } in records() {
            let entry = |shard| (shard, order.id, order.standing(shard, self.shards));
            entries.extend(order.shards(self.shards).into_iter().map(entry));
        }
        let mut stamps = Stamps::lock(txn, entries.iter().map(|entry| entry.0)).await?;
        if records().any(|record| record.order.needs_format_2()) {
            require_format_2(txn, intake.now).await?;
        }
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
    let references = submissions.iter().map(|one| one.request.reference.as_bytes().to_vec());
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
    use distributor::Column::{Id, LiveOrders};
    use sea_orm::sea_query::ExprTrait;
    let update = distributor::Entity::update_many()
        .col_expr(LiveOrders, Expr::col(LiveOrders).add(orders as i64));
    update.filter(Expr::col(Id).eq(of.id)).exec(txn).await.map(drop)
}

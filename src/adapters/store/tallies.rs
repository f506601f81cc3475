//! Counts for statements: what became of the orders of some days, and how suppliers answered.

use std::{collections::BTreeMap, time::Duration};

use sea_orm::{
    ColumnTrait, Condition, DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder, QuerySelect,
    sea_query::Expr,
};

use super::{
    DbResult, Result, Store, bulk,
    tables::{order, purged, supplier_day},
    timely,
};
use crate::domain::{
    calendar::{Days, Time, millis},
    order::{FirstAnswer, Mode},
    statement::OrderGroup,
    storage::Record,
};

/// Orders counted in one statement.
const CHUNK: u64 = 50_000;
/// An order's id is its time in microseconds, or later if a clock has been ahead.
const IDS_RUN_AHEAD: Duration = Duration::from_secs(24 * 3600);

#[derive(Default)]
pub struct SupplierAnswers {
    pub answers: i64,
    pub granted: i64,
    pub waited_ms: i64,
}

type GroupRow = (i32, String, i64, i64);

impl Store {
    /// Of the orders that were placed on these days, stored or purged.
    pub async fn order_groups(
        &self,
        days: Days,
        distributor: Option<i32>,
    ) -> Result<Vec<OrderGroup>> {
        let query = purged::Entity::find()
            .filter(purged::Column::Day.between(days.first.0, days.last.0))
            .filter(
                Condition::all()
                    .add_option(distributor.map(|id| purged::Column::Distributor.eq(id))),
            );
        let purged = timely(query.all(&self.reader)).await?.into_iter();
        let mut rows: Vec<GroupRow> =
            purged.map(|row| (row.distributor, row.state, row.orders, row.lived_ms)).collect();
        let mut next = Some(days.start().0 * 1000);
        while let Some(first) = next {
            next = self.count_chunk(first, days, distributor, &mut rows).await?;
        }
        // An order whose state cannot be read is reported as damaged elsewhere.
        let group = |(distributor, state, orders, lived_ms): GroupRow| {
            Some(OrderGroup { distributor, state: state.parse().ok()?, orders, lived_ms })
        };
        Ok(rows.into_iter().filter_map(group).collect())
    }

    /// Returns the first id of the next chunk.
    async fn count_chunk(
        &self,
        first: i64,
        days: Days,
        distributor: Option<i32>,
        rows: &mut Vec<GroupRow>,
    ) -> Result<Option<i64>> {
        use order::Column::{CreatedAt, Distributor, DueAt, Id, Spec, State};
        let end = (days.end() + IDS_RUN_AHEAD).0 * 1000;
        let ids_below = |end: i64| {
            let owner = Condition::all().add_option(distributor.map(|id| Distributor.eq(id)));
            order::Entity::find().select_only().filter(owner.add(Id.gte(first)).add(Id.lt(end)))
        };
        let boundary = ids_below(end).column(Id).order_by_asc(Id).offset(CHUNK);
        let next: Option<i64> = timely(boundary.into_tuple().one(&self.reader)).await?;
        let lived = sea_orm::ExprTrait::sub(Expr::col(DueAt), Expr::col(CreatedAt));
        let counts = ids_below(next.unwrap_or(end))
            .columns([Distributor, State])
            .expr_as(Id.count(), "orders")
            .expr_as(bulk::sum(&self.reader, lived), "lived_ms")
            .filter(CreatedAt.between(days.start().0, days.end().0 - 1))
            // An order's own texts have their quotes escaped, and its metadata has no lists.
            .filter(Spec.not_like(r#"%"mode":"notify","from":[%"#))
            .group_by(Distributor)
            .group_by(State);
        rows.extend(timely(counts.into_tuple::<GroupRow>().all(&self.reader)).await?);
        Ok(next)
    }

    pub async fn supplier_answers(&self, days: Days) -> Result<BTreeMap<String, SupplierAnswers>> {
        let query = supplier_day::Entity::find()
            .filter(supplier_day::Column::Day.between(days.first.0, days.last.0));
        let mut sums: BTreeMap<String, SupplierAnswers> = BTreeMap::new();
        for row in timely(query.all(&self.reader)).await? {
            let sum = sums.entry(row.supplier).or_default();
            sum.answers += row.answers;
            sum.granted += row.granted;
            sum.waited_ms += row.waited_ms;
        }
        Ok(sums)
    }
}

pub(super) async fn add_answers(
    txn: &DatabaseTransaction,
    answers: impl Iterator<Item = &FirstAnswer>,
    now: Time,
) -> DbResult<()> {
    use supplier_day::Column::{Answers, Granted, WaitedMs};
    let mut sums: BTreeMap<&str, SupplierAnswers> = BTreeMap::new();
    for FirstAnswer { supplier, is_granted, waited } in answers {
        let sum = sums.entry(supplier).or_default();
        sum.answers += 1;
        sum.granted += i64::from(*is_granted);
        sum.waited_ms += millis(*waited);
    }
    for (name, SupplierAnswers { answers, granted, waited_ms }) in sums {
        let supplier = name.into();
        let row = supplier_day::Model { day: now.day().0, supplier, answers, granted, waited_ms };
        bulk::add(txn, row, &[Answers, Granted, WaitedMs]).await?;
    }
    Ok(())
}

/// Each comes with when it ended.
pub(super) async fn add_purged(
    txn: &DatabaseTransaction,
    records: impl Iterator<Item = (&Record, Time)>,
) -> DbResult<()> {
    let mut sums: BTreeMap<(i32, i32, String), (i64, i64)> = BTreeMap::new();
    for (Record { order, created_at }, ended_at) in records {
        if order.spec.asked.mode != Mode::Notify {
            let key = (created_at.day().0, order.distributor, order.state.to_string());
            let (orders, lived_ms) = sums.entry(key).or_default();
            *orders += 1;
            *lived_ms += ended_at.0 - created_at.0;
        }
    }
    for ((day, distributor, state), (orders, lived_ms)) in sums {
        let row = purged::Model { day, distributor, state, orders, lived_ms };
        bulk::add(txn, row, &[purged::Column::Orders, purged::Column::LivedMs]).await?;
    }
    Ok(())
}

//! Statements over many rows. Their sizes are powers of two, so few are ever prepared.

use sea_orm::{
    ActiveModelTrait, ColumnTrait, ConnectionTrait, DbBackend, EntityTrait, IntoActiveModel,
    Iterable, ModelTrait, PrimaryKeyToColumn, Value,
    sea_query::{Expr, ExprTrait, Func, OnConflict},
};

use super::DbResult;

const MAX_ROWS: usize = 256;

type Column<M> = <<M as ModelTrait>::Entity as EntityTrait>::Column;
type Active<M> = <<M as ModelTrait>::Entity as EntityTrait>::ActiveModel;

pub async fn insert<M>(db: &impl ConnectionTrait, rows: Vec<M>) -> DbResult<()>
where
    M: ModelTrait<Entity: EntityTrait<Model = M>> + IntoActiveModel<Active<M>>,
    Active<M>: ActiveModelTrait<Entity = M::Entity>,
{
    upsert(db, rows, &[]).await
}

/// Where a row exists, `columns` are replaced. With no columns, an existing row is an error.
pub async fn upsert<M>(
    db: &impl ConnectionTrait,
    rows: Vec<M>,
    columns: &[Column<M>],
) -> DbResult<()>
where
    M: ModelTrait<Entity: EntityTrait<Model = M>> + IntoActiveModel<Active<M>>,
    Active<M>: ActiveModelTrait<Entity = M::Entity>,
{
    let mut rows = rows.into_iter();
    while let Some(power) = rows.len().min(MAX_ROWS).checked_ilog2() {
        let chunk: Vec<Active<M>> =
            rows.by_ref().take(1 << power).map(M::into_active_model).collect();
        let mut statement = M::Entity::insert_many(chunk);
        if !columns.is_empty() {
            statement =
                statement.on_conflict(on_key::<M>().update_columns(columns.to_vec()).to_owned());
        }
        statement.exec_without_returning(db).await?;
    }
    Ok(())
}

/// `column IN (...)`, padded with repeats.
pub fn among<V: Into<Value> + Clone>(
    column: impl ColumnTrait,
    values: impl IntoIterator<Item = V>,
) -> Expr {
    let mut values: Vec<V> = values.into_iter().collect();
    if let Some(last) = values.last().cloned() {
        values.resize(values.len().next_power_of_two(), last);
    }
    ColumnTrait::is_in(&column, values)
}

/// Inserts the row, or else adds its values in `columns` to those of the row that is there.
pub async fn add<M>(db: &impl ConnectionTrait, row: M, columns: &[Column<M>]) -> DbResult<()>
where
    M: ModelTrait<Entity: EntityTrait<Model = M>> + IntoActiveModel<Active<M>>,
    Active<M>: ActiveModelTrait<Entity = M::Entity>,
{
    let raised = |&column: &Column<M>| {
        (column, ExprTrait::add(Expr::col((M::Entity::default(), column)), row.get(column)))
    };
    let conflict = on_key::<M>().values(columns.iter().map(raised)).to_owned();
    let statement = M::Entity::insert(row.into_active_model()).on_conflict(conflict);
    statement.exec_without_returning(db).await.map(drop)
}

fn on_key<M: ModelTrait>() -> OnConflict {
    OnConflict::columns(<M::Entity as EntityTrait>::PrimaryKey::iter().map(|key| key.into_column()))
}

/// A sum as a 64-bit integer, and 0 of no rows. PostgreSQL and MySQL would give a decimal.
pub fn sum(db: &impl ConnectionTrait, of: Expr) -> Expr {
    let integer = if db.get_database_backend() == DbBackend::MySql { "SIGNED" } else { "BIGINT" };
    Expr::from(Func::coalesce([of.sum(), Expr::cust("0")])).cast_as(integer)
}

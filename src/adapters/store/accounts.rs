//! Distributors' accounts: their rules on buying, and what they have used of a spending limit.

use std::collections::BTreeSet;

use sea_orm::{
    ConnectionTrait, DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder, QuerySelect,
};

use super::{
    DbResult, Result, Store,
    books::Stamps,
    bulk, json,
    migrations::require_format_2,
    sales,
    tables::account::{Column, Entity, Model},
    timely,
};
use crate::{
    adapters::unreadable,
    domain::{
        calendar::{Day, Time},
        order::{Account, Accounts, BuyingRules},
        railway::route::ShardId,
    },
};

impl Store {
    pub async fn accounts(&self) -> Result<Accounts> {
        timely(all(&self.reader)).await
    }

    /// Once it has committed, every purchase obeys them.
    pub(super) async fn set_rules(
        &self,
        txn: &DatabaseTransaction,
        distributor: i32,
        rules: BuyingRules,
        now: Time,
    ) -> DbResult<()> {
        // A purchase looks for an account under its shard's lock, so none can miss a new one.
        Stamps::lock(txn, (0..self.shards).map(ShardId)).await?;
        let known = lock(txn, [distributor].into(), now.day()).await?.0.remove(&distributor);
        let mut account =
            Account { reserved: known.map_or(0, |known| known.reserved), ..Account::new(rules) };
        count_day(txn, distributor, &mut account, now.day()).await?;
        let rows = vec![row(distributor, &account)];
        bulk::upsert(txn, rows, &[Column::Rules, Column::Day, Column::Spent]).await?;
        require_format_2(txn, now).await
    }
}

pub(super) async fn all(db: &impl ConnectionTrait) -> DbResult<Accounts> {
    Ok(Accounts(Entity::find().all(db).await?.into_iter().map(read).collect()))
}

/// Those of these distributors that have one, each counted for `today`. Call it under a shard's
/// lock, which keeps the rules as they are. So only the accounts that count money are locked.
pub(super) async fn lock(
    txn: &DatabaseTransaction,
    distributors: BTreeSet<i32>,
    today: Day,
) -> DbResult<Accounts> {
    if distributors.is_empty() {
        return Ok(Accounts::default());
    }
    let among = |ids: BTreeSet<i32>| Entity::find().filter(bulk::among(Column::Id, ids));
    let mut accounts =
        Accounts(among(distributors).all(txn).await?.into_iter().map(read).collect());
    let counting = accounts.0.iter().filter(|(_, one)| one.has_limit() || one.reserved > 0);
    let counting: BTreeSet<i32> = counting.map(|(id, _)| *id).collect();
    if !counting.is_empty() {
        let query = among(counting).order_by_asc(Column::Id).lock_exclusive();
        accounts.0.extend(query.all(txn).await?.into_iter().map(read));
    }
    for (distributor, account) in &mut accounts.0 {
        count_day(txn, *distributor, account, today).await?;
    }
    Ok(accounts)
}

/// Writes those that count money.
pub(super) async fn save(
    txn: &DatabaseTransaction,
    before: &Accounts,
    after: &Accounts,
) -> DbResult<()> {
    let changed =
        after.0.iter().filter(|(id, now)| now.has_limit() || before.0.get(id) != Some(now));
    let rows = changed.map(|(id, account)| row(*id, account)).collect();
    bulk::upsert(txn, rows, &[Column::Reserved, Column::Day, Column::Spent]).await
}

/// From the statements, so that it is right for a new limit, and whichever way a clock has moved.
async fn count_day(
    txn: &DatabaseTransaction,
    distributor: i32,
    account: &mut Account,
    today: Day,
) -> DbResult<()> {
    if account.has_limit() && account.day != today {
        account.day = today;
        account.spent = sales::spent_on(txn, distributor, today).await?;
    }
    Ok(())
}

fn row(id: i32, Account { rules, reserved, day, spent }: &Account) -> Model {
    Model { id, rules: json(rules), reserved: *reserved as i64, day: day.0, spent: *spent as i64 }
}

/// Rules that cannot be read may have held a limit, so they count as a pause.
fn read(Model { id, rules, reserved, day, spent }: Model) -> (i32, Account) {
    let what = format_args!("the buying rules of distributor {id}, so buying is paused for it");
    let rules = unreadable::or_report("distributor", what, serde_json::from_str(&rules));
    let rules = rules.unwrap_or(BuyingRules { paused: true, ..BuyingRules::default() });
    (id, Account { rules, reserved: reserved as u64, day: Day(day), spent: spent as u64 })
}

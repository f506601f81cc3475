//! Distributors. There are few, so every node keeps them all.

use sea_orm::{
    ConnectionTrait, EntityTrait, PaginatorTrait, QueryOrder, QuerySelect, sea_query::Expr,
};

use super::{
    AuditEntry, DbResult, Document, Result, Store, accounts, bulk, json,
    meta::raise,
    tables::{
        distributor::{Column, Entity, Model},
        hold,
    },
    timely,
};
use crate::{
    adapters::{json::rewrite, unreadable},
    domain::order::Distributor,
};

impl Store {
    pub async fn distributors(&self) -> Result<Vec<Distributor>> {
        timely(self.all_distributors(&self.reader)).await
    }

    /// Those with no open plan, each counted once.
    pub async fn watching_orders(&self) -> Result<u64> {
        let sum = bulk::sum(&self.reader, Expr::col(Column::LiveOrders));
        let live = Entity::find().select_only().expr(sum).into_tuple::<i64>();
        let live = timely(live.one(&self.reader)).await?.unwrap_or_default();
        let with_holds = timely(hold::Entity::find().count(&self.reader)).await?;
        Ok((live.max(0) as u64).saturating_sub(with_holds))
    }

    /// Stores the distributor that `decide` makes, given the one of that name if there is one.
    pub async fn save_distributor<E>(
        &self,
        name: &str,
        audit: AuditEntry,
        decide: impl FnOnce(Option<Distributor>) -> std::result::Result<Distributor, E>,
    ) -> Result<std::result::Result<Distributor, E>> {
        self.write_marked(audit.at, async |txn| {
            let version = raise(txn, Document::Distributors.into(), 0, 1).await?;
            let known =
                self.all_distributors(txn).await?.into_iter().find(|known| known.name == name);
            let id = known.as_ref().map_or(version as i32, |known| known.id);
            let decided = decide(known.clone()).map(|decided| Distributor { id, ..decided });
            if let Ok(distributor) = &decided {
                if distributor.buying
                    != known.as_ref().map(|one| one.buying.clone()).unwrap_or_default()
                {
                    self.set_rules(txn, id, distributor.buying.clone(), audit.at).await?;
                }
                let blank = Distributor::default();
                let changes = distributor.changes_from(known.as_ref().unwrap_or(&blank));
                let row = Entity::find_by_id(id).one(txn).await?;
                let profile = match row.and_then(|row| self.vault.open(&row.profile)).zip(known) {
                    Some((stored, known)) => {
                        rewrite(&String::from_utf8_lossy(&stored), &known, distributor)
                    }
                    None => json(distributor),
                };
                let row =
                    Model { id, profile: self.vault.seal(profile.into()), feed: 0, live_orders: 0 };
                bulk::upsert(txn, vec![row], &[Column::Profile]).await?;
                audit.with_changes(changes).write(txn).await?;
            }
            Ok(decided)
        })
        .await
    }

    pub(super) async fn all_distributors(
        &self,
        db: &impl ConnectionTrait,
    ) -> DbResult<Vec<Distributor>> {
        let rows = Entity::find().order_by_asc(Column::Id).all(db).await?;
        let mut accounts = accounts::all(db).await?.0;
        let with_rules = |one: Distributor| Distributor {
            buying: accounts.remove(&one.id).map(|account| account.rules).unwrap_or_default(),
            ..one
        };
        Ok(rows.iter().filter_map(|row| self.profile(row)).map(with_rules).collect())
    }

    pub(super) fn profile(&self, row: &Model) -> Option<Distributor> {
        let json = self.vault.open(&row.profile).ok_or("it does not decrypt");
        // The parser's own message could quote a secret.
        let read =
            json.and_then(|json| serde_json::from_slice(&json).or(Err("it is not a profile")));
        unreadable::or_report("distributor", format_args!("distributor {}", row.id), read)
    }
}

//! Finds a traveller's other orders with the same distributor, by a keyed hash of the document.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use itertools::Itertools;
use sea_orm::{ColumnTrait, DatabaseTransaction, EntityTrait, QueryFilter};

use super::{
    DbResult, Store, bulk, json,
    tables::{
        order,
        traveller::{Column, Entity, Model},
    },
};
use crate::domain::{
    order::{Mode, Order, documents},
    railway::stations::Stations,
    storage::Record,
};

/// A traveller's latest orders that are listed, which bounds the work for each passenger.
const MAX_ORDERS: usize = 16;
/// Values in one statement.
const CHUNK: usize = 1024;

/// The listed orders of some travellers, by id.
#[derive(Clone, Default)]
pub(super) struct Listing(BTreeMap<i64, BTreeSet<i64>>);

impl Listing {
    fn add(&mut self, traveller: i64, order: i64) {
        let orders = self.0.entry(traveller).or_default();
        orders.insert(order);
        if orders.len() > MAX_ORDERS {
            orders.pop_first();
        }
    }

    fn of(&self, traveller: i64) -> impl DoubleEndedIterator<Item = &i64> {
        self.0.get(&traveller).into_iter().flatten()
    }

    /// The rows that this has and `other` lacks.
    fn beyond<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Model> {
        self.0.iter().flat_map(move |(&traveller, orders)| {
            let new = orders.iter().filter(move |id| !other.of(traveller).contains(id));
            new.map(move |&order_id| Model { order_id, traveller })
        })
    }
}

impl Store {
    /// Warns each record of its passengers' other orders, which may be among those before it.
    /// Returns the listing as it is stored.
    pub(super) async fn warn_of_other_orders(
        &self,
        txn: &DatabaseTransaction,
        records: &mut [&mut Record],
        table: &Stations,
    ) -> DbResult<Listing> {
        let stored = self.listing(txn, records.iter().map(|record| &**record)).await?;
        let mut orders: HashMap<i64, &Order> = HashMap::default();
        let mut earlier = Vec::new();
        for ids in stored.0.values().flatten().copied().unique().collect_vec().chunks(CHUNK) {
            let among = bulk::among(order::Column::Id, ids.iter().copied());
            let rows = order::Entity::find().filter(among).all(txn).await?;
            earlier.extend(rows.iter().filter_map(|row| self.record(row)));
        }
        orders.extend(earlier.iter().map(|record| (record.order.id.0, &record.order)));

        let mut listing = stored.clone();
        for record in records {
            let travellers = self.travellers(record);
            let others = travellers.iter().flat_map(|&(passenger, traveller)| {
                let newest_first = listing.of(traveller).rev().filter_map(|id| orders.get(id));
                newest_first.map(move |other| (passenger, *other))
            });
            record.order.warn_of_other_orders(others, table);
            for (_, traveller) in travellers {
                listing.add(traveller, record.order.id.0);
            }
            orders.insert(record.order.id.0, &record.order);
        }
        Ok(stored)
    }

    pub(super) async fn listing(
        &self,
        txn: &DatabaseTransaction,
        records: impl Iterator<Item = &Record>,
    ) -> DbResult<Listing> {
        let travellers = records.flat_map(|record| self.travellers(record)).map(|(_, hash)| hash);
        let mut listing = Listing::default();
        for hashes in travellers.unique().collect_vec().chunks(CHUNK) {
            let among = bulk::among(Column::Traveller, hashes.iter().copied());
            for row in Entity::find().filter(among).all(txn).await? {
                listing.0.entry(row.traveller).or_default().insert(row.order_id);
            }
        }
        Ok(listing)
    }

    /// Lists the records under their travellers, whose listing was `stored`.
    pub(super) async fn list_travellers(
        &self,
        txn: &DatabaseTransaction,
        stored: &Listing,
        records: impl Iterator<Item = &Record>,
    ) -> DbResult<()> {
        let mut listing = stored.clone();
        for record in records {
            for (_, traveller) in self.travellers(record) {
                listing.add(traveller, record.order.id.0);
            }
        }
        let dropped = stored.beyond(&listing).map(|row| (row.traveller, row.order_id));
        for (traveller, orders) in dropped.into_group_map() {
            let delete = Entity::delete_many().filter(Column::Traveller.eq(traveller));
            delete.filter(bulk::among(Column::OrderId, orders)).exec(txn).await?;
        }
        bulk::insert(txn, listing.beyond(stored).collect()).await
    }

    /// Lists an order afresh, after its passengers have changed.
    pub(super) async fn relist(&self, txn: &DatabaseTransaction, record: &Record) -> DbResult<()> {
        Entity::delete_many().filter(Column::OrderId.eq(record.order.id.0)).exec(txn).await?;
        let stored = self.listing(txn, [record].into_iter()).await?;
        self.list_travellers(txn, &stored, [record].into_iter()).await
    }

    /// Each passenger's place and hash. A `notify` order buys nothing, so it has none.
    fn travellers(&self, record: &Record) -> Vec<(usize, i64)> {
        let hash = |(place, document)| {
            let content = json(&(record.order.distributor, document));
            (place, self.vault.short_fingerprint(content.as_bytes()))
        };
        let buys = record.order.spec.asked.mode != Mode::Notify;
        documents(&record.order.spec.passengers).filter(|_| buys).map(hash).collect()
    }
}

//! Finds the orders that must hear of a suspended train, and records that they have.

use std::sync::Arc;

use tokio::sync::Mutex;

use super::recorder::Recorders;
use crate::{
    adapters::{
        clock,
        latest::Latest,
        store::{Filter, Store},
    },
    domain::{
        order::{Event, search::Term},
        railway::{stations::Stations, suspension::Suspension},
        storage::{Change, Unavailable, recorder::Lane},
    },
};

const PAGE: u64 = 256;

pub struct SuspensionTeller {
    pub store: Arc<Store>,
    pub recorders: Recorders,
    pub stations: Latest<Stations>,
    /// A storm suspends hundreds of trains. They take turns, and leave the connections to holds.
    pub turn: Mutex<()>,
}

impl SuspensionTeller {
    pub async fn tell(&self, suspension: Suspension) -> Result<(), Unavailable> {
        let _turn = self.turn.lock().await;
        let terms = [Term::Train(suspension.of.train), Term::Date(suspension.of.date)].into();
        let mut filter = Filter { terms, limit: PAGE, ..Filter::default() };
        loop {
            let (page, table) = (self.store.orders(&filter).await?, self.stations.get());
            let orders = page.records.iter().map(|record| &record.order);
            let untold = orders.filter(|order| order.must_hear_of(suspension, &table));
            let changes: Vec<Change> = untold
                .map(|order| Change::unfenced(order.id, Event::Suspended(suspension)))
                .collect();
            // The operator comes first: once the orders are told, nothing would show that it was not.
            if !changes.is_empty() {
                self.store.add_suspended_train(suspension.of, clock::now()).await?;
            }
            let outcomes = self.recorders.record_all(Lane::Background, changes).await;
            outcomes.into_iter().find_map(|(_, outcome)| outcome.err()).map_or(Ok(()), Err)?;
            filter.cursor = page.next;
            match page.next {
                Some(_) => {}
                None if page.is_complete => return Ok(()),
                None => return Err(Unavailable("its search index is behind".into())),
            }
        }
    }
}

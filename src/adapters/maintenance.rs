//! Carries out the tasks of maintenance, on SQL and the railway.

use std::sync::Arc;

use super::{bus::Bus, documents::Documents, railway::Railway, store::Store};
use crate::domain::storage::maintenance::{Extent, Task};

pub struct Maintainer {
    pub store: Arc<Store>,
    pub documents: Arc<Documents>,
    pub bus: Arc<Bus>,
    pub railway: Arc<Railway>,
}

impl Maintainer {
    pub async fn run(&self, task: Task) -> anyhow::Result<Extent> {
        let store = &self.store;
        let extent = |has_more: bool| if has_more { Extent::Page } else { Extent::All };
        match task {
            Task::FetchStations => self.documents.fetch_stations(&self.railway).await?,
            Task::RecheckDamaged { after } => {
                let (last, news) = store.recheck_damaged(after).await?;
                self.bus.send_all_changes(news);
                return Ok(last.map_or(Extent::All, Extent::UpTo));
            }
            Task::RestartBackfill => store.restart_backfill().await?,
            Task::Backfill => {
                let page = store.backfill().await?.map(|news| self.bus.send_all_changes(news));
                return Ok(extent(page.is_some()));
            }
            Task::IndexOrders => return Ok(extent(store.index_orders().await?)),
            Task::SaveActivity(reading) => store.save_activity(&reading).await?,
            Task::PurgeActivity { before } => store.purge_activity(before).await?,
            Task::PurgeOrders { ended_before } => {
                return Ok(extent(store.purge_orders(ended_before).await? > 0));
            }
            Task::PurgeAudit { before } => store.purge_audit(before).await?,
            Task::PurgeMarks => return Ok(extent(store.purge_marks().await?)),
            Task::ForgetNode(beat) => store.forget_node(&beat, None).await.map(|_was_there| ())?,
        }
        Ok(Extent::All)
    }
}

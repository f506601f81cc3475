//! Runs the maintenance core.

use std::sync::Arc;

use super::driver::{Performer, Tasks, log};
use crate::{
    adapters::{bus::Bus, documents::Documents, latest::Latest, railway::Railway, store::Store},
    domain::{
        cluster::registry::MembershipStatus,
        storage::maintenance::{Effect, Extent, Input, Maintenance, Setup, Task, View},
    },
};

#[derive(Clone)]
pub struct MaintenanceActor {
    pub setup: Setup,
    pub store: Arc<Store>,
    pub documents: Arc<Documents>,
    pub bus: Arc<Bus>,
    pub railway: Arc<Railway>,
    pub membership: Latest<MembershipStatus>,
}

impl Performer for MaintenanceActor {
    type Core = Maintenance;
    /// The label that its metrics were released with.
    const NAME: &'static str = "keeper";

    fn start(&mut self, _: &mut Tasks<Maintenance>) -> Maintenance {
        Maintenance::new(self.setup.clone())
    }

    fn view(&self) -> View {
        View {
            stations_fetched_at: self.documents.stations_fetched_at(),
            cluster: self.documents.cluster().get(),
            membership: self.membership.get(),
        }
    }

    fn perform(&mut self, effect: Effect, tasks: &mut Tasks<Maintenance>) {
        match effect {
            Effect::Do(task) => tasks.call_with(self, async |actor| {
                Input::Done(actor.run(task).await.map_err(|why| format!("{why:#}")))
            }),
            Effect::Log(line) => log(line),
        }
    }
}

impl MaintenanceActor {
    async fn run(&self, task: Task) -> anyhow::Result<Extent> {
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

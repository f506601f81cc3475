//! Runs the maintenance core.

use std::sync::Arc;

use super::driver::Performer;
use crate::{
    adapters::{
        documents::Documents, latest::Latest, log::log, maintenance::Maintainer, tasks::Tasks,
    },
    domain::{
        cluster::registry::MembershipStatus,
        storage::maintenance::{Effect, Input, Maintenance, Setup, View},
    },
};

pub struct MaintenanceActor {
    pub setup: Setup,
    pub documents: Arc<Documents>,
    pub maintainer: Arc<Maintainer>,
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
            Effect::Do(task) => tasks.call_with(&self.maintainer, async |maintainer| {
                Input::Done(maintainer.run(task).await.map_err(|why| format!("{why:#}")))
            }),
            Effect::Log(line) => log(line),
        }
    }
}

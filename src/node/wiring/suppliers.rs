//! Hands the actors that call suppliers the parts that they use.

use std::sync::Arc;

use super::{Wiring, supplier_names};
use crate::{
    actors::{
        booking::BookingActor, follow_ups::FollowUpsActor, reconciler::ReconcilerActor,
        releaser::ReleaserActor,
    },
    adapters::{latest::Publisher, supplier::Supplier},
    domain::{booking, reconciling::reconciler},
};

impl Wiring {
    pub(super) fn supplier_clients(&self) -> anyhow::Result<Arc<[Supplier]>> {
        let public_url = self.settings.node.public_url.as_ref();
        self.settings.suppliers.iter().map(|one| Supplier::new(one, public_url)).collect()
    }

    pub(super) fn booking_actor(&self, clients: Arc<[Supplier]>) -> BookingActor {
        BookingActor {
            setup: booking::Setup {
                shards: self.store.shards(),
                configured_period: self.settings.polling.period,
                calls_in_flight: self
                    .settings
                    .suppliers
                    .iter()
                    .map(|one| one.max_in_flight)
                    .collect(),
            },
            store: self.store.clone(),
            seats: self.seats.clone(),
            clients,
            recorders: self.recorders.clone(),
            guard: self.guard.clone(),
            stations: self.documents.stations(),
            frequency: self.documents.frequency(),
            homes: self.homes.latest(),
            suppliers: self.suppliers.clone(),
            accounts: self.documents.accounts(),
            unsettled_holds: Publisher::default(),
        }
    }

    pub(super) fn releaser_actor(&self, clients: Arc<[Supplier]>) -> ReleaserActor {
        ReleaserActor {
            supplier_names: supplier_names(&self.settings),
            store: self.store.clone(),
            clients,
            recorders: self.recorders.clone(),
            booking: self.booking.clone(),
            homes: self.homes.latest(),
            unwanted_tickets: Publisher::default(),
        }
    }

    /// They have connections of their own, so that no purchase shares one with their thread.
    pub(super) fn after_sales_actors(&self) -> anyhow::Result<(FollowUpsActor, ReconcilerActor)> {
        let clients = self.supplier_clients()?;
        let follow_ups = FollowUpsActor {
            abilities: self.settings.abilities(),
            store: self.store.clone(),
            clients: clients.clone(),
            recorders: self.recorders.clone(),
            guard: self.guard.clone(),
            homes: self.homes.latest(),
            suppliers: self.suppliers.latest(),
            documents: self.documents.clone(),
            status: Publisher::default(),
        };
        let reconciler = ReconcilerActor {
            node: self.node.clone(),
            setup: reconciler::Setup {
                suppliers: self.settings.abilities(),
                resumes: self.settings.booking.resume_after_loss,
                configured_period: self.settings.polling.period,
            },
            store: self.store.clone(),
            documents: self.documents.clone(),
            seats: self.seats.clone(),
            clients,
            recorders: self.recorders.clone(),
            homes: self.homes.latest(),
            status: Publisher::default(),
            region: self.region.clone(),
        };
        Ok((follow_ups, reconciler))
    }
}

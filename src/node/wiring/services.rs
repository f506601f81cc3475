//! Hands each service of the API the parts that it uses.

use std::{iter, sync::Arc};

use secrecy::ExposeSecret;

use super::{Wiring, supplier_names};
use crate::{
    adapters::vault::key_hash,
    config::Keys,
    http::Services,
    service::{
        access::Access,
        cluster::ClusterService,
        distributors::Distributors,
        events::Events,
        explain::Explainer,
        frequency::FrequencyService,
        holds::Holds,
        intake::IntakeService,
        intake_gate::Gate,
        orders::Orders,
        seats::{LookupState, Lookups},
    },
};

impl Wiring {
    pub fn services(&self, keys: &Keys) -> Services {
        let Self { node, settings, store, documents, bus, .. } = self;
        let hash = |key: &secrecy::SecretString| key_hash(key.expose_secret());
        let distributors = Arc::new(Distributors {
            node: node.clone(),
            store: store.clone(),
            documents: documents.clone(),
        });
        let orders = Arc::new(Orders {
            node: node.clone(),
            seats: self.seats.clone(),
            stations: documents.stations(),
            cluster: documents.cluster(),
            store: store.clone(),
            recorders: self.recorders.clone(),
            distributors: distributors.clone(),
        });
        let lookups = Arc::new(Lookups {
            rules: settings.railway.rules(),
            configured_period: settings.polling.period,
            shards: store.shards(),
            seats: self.seats.clone(),
            bus: bus.clone(),
            pool: self.pools.query.clone(),
            railway: self.lookups.clone(),
            stations: documents.stations(),
            frequency: documents.frequency(),
            state: LookupState::default(),
        });
        Services {
            access: Arc::new(Access {
                admin_hashes: iter::once(&keys.admin)
                    .chain(&settings.auth.previous_admin_key)
                    .map(hash)
                    .collect(),
                metrics_hash: settings.auth.metrics_key.as_ref().map(hash),
                supplier_hashes: settings
                    .suppliers
                    .iter()
                    .map(|one| (one.name.clone(), hash(&one.token)))
                    .collect(),
                documents: documents.clone(),
            }),
            cluster: Arc::new(ClusterService {
                node: node.clone(),
                grab_budget: settings.railway.grab.rate,
                supplier_names: supplier_names(settings),
                store: store.clone(),
                documents: documents.clone(),
                pools: self.pools.clone(),
                membership: self.membership_status.latest(),
                assignment: self.assignment.latest(),
                is_leaving: self.is_leaving.latest(),
            }),
            events: Arc::new(Events {
                store: store.clone(),
                distributors: distributors.clone(),
                notifier: self.notifier.clone(),
            }),
            explainer: Arc::new(Explainer {
                rules: settings.railway.rules(),
                shards: store.shards(),
                orders: orders.clone(),
                lookups: lookups.clone(),
                seats: self.seats.clone(),
                bus: bus.clone(),
                grab: self.pools.grab.clone(),
                stations: documents.stations(),
                frequency: documents.frequency(),
                suppliers: self.suppliers.latest(),
            }),
            frequency: Arc::new(FrequencyService {
                rules: settings.railway.rules(),
                configured_period: settings.polling.period,
                grab_budget: settings.railway.grab.rate,
                supplier_names: supplier_names(settings),
                store: store.clone(),
                documents: documents.clone(),
                region: self.region.clone(),
            }),
            holds: Arc::new(Holds {
                store: store.clone(),
                recorders: self.recorders.clone(),
                booking: self.booking.clone(),
                releaser: self.releaser.clone(),
            }),
            intake: Arc::new(IntakeService {
                node: node.clone(),
                has_suppliers: !settings.suppliers.is_empty(),
                store: store.clone(),
                bus: bus.clone(),
                stations: documents.stations(),
                cluster: documents.cluster(),
                seats: self.seats.clone(),
                gate: Gate::default(),
            }),
            distributors,
            lookups,
            orders,
        }
    }
}

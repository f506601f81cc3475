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
        audit::AuditTrail,
        cluster::ClusterService,
        distributors::Distributors,
        events::Events,
        explain::Explainer,
        files::Files,
        frequency::FrequencyService,
        holds::Holds,
        intake::IntakeService,
        intake_gate::Gate,
        operators::Operators,
        orders::Orders,
        overview::OverviewService,
        reconciling::Reconciling,
        refunds::Refunds,
        routes::Routes,
        search::Search,
        seats::{LookupState, Lookups},
        statements::Statements,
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
            suppliers: settings.abilities(),
        });
        let orders = Arc::new(Orders {
            node: node.clone(),
            rules: settings.railway.rules(),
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
        let frequency = Arc::new(FrequencyService {
            node: node.clone(),
            rules: settings.railway.rules(),
            configured_period: settings.polling.period,
            configured_budget: settings.railway.grab.rate,
            learns: settings.polling.learning,
            supplier_names: supplier_names(settings),
            store: store.clone(),
            documents: documents.clone(),
            region: self.region.clone(),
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
                store: store.clone(),
                documents: documents.clone(),
                membership: self.membership_status.latest(),
                assignment: self.assignment.latest(),
                is_leaving: self.is_leaving.latest(),
            }),
            overview: Arc::new(OverviewService {
                node: node.clone(),
                rules: settings.railway.rules(),
                configured_budget: settings.railway.grab.rate,
                supplier_names: supplier_names(settings),
                store: store.clone(),
                documents: documents.clone(),
                pools: self.pools.clone(),
                last_counts: Default::default(),
            }),
            routes: Arc::new(Routes {
                rules: settings.railway.rules(),
                frequency: frequency.clone(),
                store: store.clone(),
                seats: self.seats.clone(),
            }),
            audit: Arc::new(AuditTrail { store: store.clone() }),
            operators: Arc::new(Operators {
                node: node.clone(),
                store: store.clone(),
                documents: documents.clone(),
            }),
            search: Arc::new(Search { orders: orders.clone() }),
            files: Arc::new(Files::default()),
            events: Arc::new(Events { store: store.clone(), notifier: self.notifier.clone() }),
            explainer: Arc::new(Explainer {
                rules: settings.railway.rules(),
                shards: store.shards(),
                orders: orders.clone(),
                seats: self.seats.clone(),
                bus: bus.clone(),
                grab: self.pools.grab.clone(),
                stations: documents.stations(),
                frequency: documents.frequency(),
                suppliers: self.suppliers.latest(),
                accounts: documents.accounts(),
            }),
            reconciling: Arc::new(Reconciling {
                suppliers: settings.abilities(),
                resumes: settings.booking.resume_after_loss,
                store: store.clone(),
                documents: documents.clone(),
                reconciler: self.reconciler.clone(),
            }),
            refunds: Arc::new(Refunds { orders: orders.clone(), suppliers: settings.abilities() }),
            statements: Arc::new(Statements {
                suppliers: settings.abilities(),
                store: store.clone(),
                documents: documents.clone(),
                distributors: distributors.clone(),
            }),
            holds: Arc::new(Holds {
                supplier_names: supplier_names(settings),
                store: store.clone(),
                distributors: distributors.clone(),
                recorders: self.recorders.clone(),
                booking: self.booking.clone(),
                releaser: self.releaser.clone(),
            }),
            intake: Arc::new(IntakeService {
                node: node.clone(),
                rules: settings.railway.rules(),
                suppliers: settings.abilities(),
                store: store.clone(),
                bus: bus.clone(),
                stations: documents.stations(),
                cluster: documents.cluster(),
                seats: self.seats.clone(),
                gate: Gate::default(),
            }),
            distributors,
            frequency,
            lookups,
            orders,
        }
    }
}

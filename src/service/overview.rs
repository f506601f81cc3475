//! How the whole is doing: in full for those who run it, and in brief for anybody who signs in.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Error, Result,
    access::{Caller, Staff},
};
use crate::{
    adapters::{clock, documents::Documents, railway::Pools, store::Store},
    domain::{
        activity::{self, Minute},
        alerts::incident::{Incidents, Texts, in_language},
        calendar::{Day, SalesRules, Time},
        cluster::{heartbeat::Load, status::ClusterStatus},
        message::{Language, Message, msg},
        order::is_among,
        polling::{budget::Demand, frequency::Paused},
        railway::{seats::TrainNumber, suspension::SuspendedTrain},
        storage::high_water::Loss,
    },
};

/// The overview must answer when the database does not.
const DATABASE_WAIT: Duration = Duration::from_secs(1);
/// One slow answer is no outage.
const COUNTS_LAST: Duration = Duration::from_secs(30);
/// Retries go on for this long.
const WEBHOOKS_FAIL_FOR: Duration = Duration::from_secs(24 * 3600);

#[derive(Serialize, ToSchema)]
pub struct Overview {
    /// The one that answers.
    node: String,
    /// When it last read the database.
    as_of: Time,
    /// It cannot read the database now, so the figures are those of `as_of`.
    stale: bool,
    /// Summed over the working nodes, but with each order counted once.
    load: Load,
    /// The budget for monitoring, in requests a second.
    rate: f64,
    required_rate: f64,
    /// Set while the railway's refusal pauses the pool.
    grab_paused_until: Option<Time>,
    query_paused_until: Option<Time>,
    /// Set in the railway's closed hours, when nothing is watched.
    closed_until: Option<Time>,
    paused: Paused,
    /// Set from when the database is found to have gone back until booking is resumed.
    #[schema(required)]
    lost: Option<Loss>,
    suppliers: Vec<SupplierView>,
    /// The distributors with a webhook that failed within the last day, and is still undelivered.
    failing_webhooks: Vec<String>,
    /// Those that orders have been told of, until an operator dismisses them.
    suspended_trains: Vec<SuspendedTrain>,
    /// What the alert channels are told, by key: `stale_routes`, `unsettled_holds`,
    /// `node_lost:ID`, `circuit_open:NAME`, `account_refused:NAME`, `database_went_back`,
    /// `no_high_water_mark:ID`, `unwanted_ticket:HOLD`, `supplier_busy:NAME`, `proxy_down:ADDRESS`,
    /// `unreadable:KIND`, `idle_shards`, `database`, `database_unwritable`,
    /// `service_down:etcd`, `service_down:nats`, `service_down:redis`, `no_leader`,
    /// `unexplained`, `reconcile_failed:NAME`, `missing_part:ORDER`, `train_suspended:TRAIN:DATE`.
    #[schema(value_type = std::collections::BTreeMap<String, String>)]
    incidents: Texts,
    /// Under the keys of `incidents`.
    #[schema(value_type = std::collections::BTreeMap<String, Message>)]
    incident_messages: Incidents,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Supplier)]
struct SupplierView {
    name: String,
    /// On any node.
    circuit_open: bool,
    account_refused: bool,
    /// An operator has paused it by name.
    paused: bool,
}

#[derive(Serialize, ToSchema)]
pub struct Me {
    name: String,
    /// `admin`, `agent`, `viewer` or `distributor`.
    role: String,
    /// The one that answers.
    node: String,
    /// Empty for a distributor.
    distributors: Vec<String>,
    /// For a distributor, those that it may buy from.
    suppliers: Vec<String>,
    /// A distributor's own.
    #[schema(required)]
    webhook_url: Option<String>,
    status: ServiceStatus,
}

/// Whatever keeps orders from being watched or bought.
#[derive(Serialize, ToSchema)]
struct ServiceStatus {
    database_down: bool,
    polling_paused: bool,
    booking_paused: bool,
    /// For this distributor alone.
    buying_paused: bool,
    /// Each of its suppliers is paused, failing or refusing the account.
    no_supplier: bool,
    /// Some routes are not being polled.
    not_watching: bool,
    #[schema(required)]
    closed_until: Option<Time>,
    #[schema(required)]
    railway_paused_until: Option<Time>,
}

#[derive(Serialize, ToSchema)]
pub struct Activity {
    /// The last 24 hours, oldest first. A minute in which no node ran is left out.
    minutes: Vec<Minute>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SuspensionDismissal {
    train: TrainNumber,
    date: Day,
    /// What was done about it, for the audit trail.
    reason: String,
}

pub struct OverviewService {
    pub node: String,
    pub rules: SalesRules,
    /// `railway.grab.rate`.
    pub configured_budget: f64,
    pub supplier_names: Vec<String>,
    pub store: Arc<Store>,
    pub documents: Arc<Documents>,
    pub pools: Pools,
    pub last_counts: Mutex<Option<Counts>>,
}

/// What the heartbeats cannot tell.
#[derive(Clone)]
pub struct Counts {
    at: Time,
    watching_orders: usize,
    failing_webhooks: Vec<String>,
}

impl OverviewService {
    pub async fn overview(&self) -> Overview {
        let read = self.stored_counts().await;
        let mut counts = self.last_counts.lock().unwrap_or_else(PoisonError::into_inner);
        *counts = read.or(counts.take());
        let (situation, now) = (self.documents.situation(), clock::both());
        let frequency = &self.documents.frequency().get().value;
        let reports = || situation.cluster.working().map(|beat| &beat.report);
        let supplier = |name| self.supplier(name, &situation.cluster);
        let load: Load = reports().map(|report| report.load).sum();
        let Counts { at: counted_at, watching_orders: orders, failing_webhooks } =
            counts.clone().unwrap_or(Counts {
                at: Time(0),
                watching_orders: load.orders,
                failing_webhooks: Vec::new(),
            });
        let are_counts_old = now.wall.since(counted_at) > COUNTS_LAST;
        let incidents = situation.incidents(&self.node, now);
        Overview {
            node: self.node.clone(),
            as_of: situation.cluster.at,
            stale: !situation.cluster.is_fresh(now) || are_counts_old,
            load: Load { orders, ..load },
            rate: frequency.budget.unwrap_or(self.configured_budget),
            required_rate: reports().map(|report| report.demand).sum::<Demand>().rate,
            grab_paused_until: if_ahead(self.pools.grab.paused_until()),
            query_paused_until: if_ahead(self.pools.query.paused_until()),
            closed_until: self.rules.closed_until(now.wall),
            paused: frequency.paused.clone(),
            lost: frequency.lost,
            suppliers: self.supplier_names.iter().map(supplier).collect(),
            failing_webhooks,
            suspended_trains: situation.coming_suspensions(now.wall).collect(),
            incidents: in_language(&incidents, Language::En),
            incident_messages: incidents,
        }
    }

    fn supplier(&self, name: &String, cluster: &ClusterStatus) -> SupplierView {
        let reports = || cluster.working().map(|beat| &beat.report);
        SupplierView {
            name: name.clone(),
            circuit_open: reports().any(|report| report.open_circuits.contains(name)),
            account_refused: reports().any(|report| report.refused_accounts.contains(name)),
            paused: self.documents.frequency().get().value.paused.suppliers.contains(name),
        }
    }

    /// The region reports a database that does not answer.
    async fn stored_counts(&self) -> Option<Counts> {
        if !self.documents.cluster().get().is_fresh(clock::both()) {
            return None;
        }
        let failing = self.store.with_failed_webhooks(clock::now().before(WEBHOOKS_FAIL_FOR));
        let both = async { tokio::try_join!(self.store.watching_orders(), failing) };
        let read = tokio::time::timeout(DATABASE_WAIT, both).await.ok()?;
        let (orders, failing) = read.inspect_err(|why| tracing::debug!("{why}")).ok()?;
        let all = self.documents.distributors().get();
        let names = all.value.iter().filter(|one| failing.contains(&one.id));
        Some(Counts {
            at: clock::now(),
            watching_orders: orders as usize,
            failing_webhooks: names.map(|one| one.name.clone()).collect(),
        })
    }

    /// It needs no service to be up.
    pub fn me(&self, caller: &Caller) -> Result<Me> {
        let (situation, now) = (self.documents.situation(), clock::both());
        let paused = &self.documents.frequency().get().value.paused;
        let (name, role, own) = match caller {
            Caller::Staff(one) => (&one.name, one.role.to_string(), None),
            Caller::Distributor(own) => (&own.name, "distributor".into(), Some(own)),
            _ => return Err(Error::forbidden(msg::needs_distributor())),
        };
        let all = self.documents.distributors().get();
        let others = all.value.iter().filter(|_| own.is_none());
        let is_usable =
            |name: &&String| own.is_none_or(|own| is_among(&own.buying.suppliers, name));
        let suppliers: Vec<String> =
            self.supplier_names.iter().filter(is_usable).cloned().collect();
        let is_out = |name: &String| {
            let view = self.supplier(name, &situation.cluster);
            view.paused || view.circuit_open || view.account_refused
        };
        let no_supplier = !suppliers.is_empty() && suppliers.iter().all(is_out);
        let incidents = situation.incidents(&self.node, now);
        Ok(Me {
            name: name.clone(),
            role,
            node: self.node.clone(),
            distributors: others.map(|one| one.name.clone()).collect(),
            suppliers,
            webhook_url: own.and_then(|own| own.webhook_url.clone()),
            status: ServiceStatus {
                database_down: !situation.cluster.is_fresh(now)
                    || situation.writes.failure.is_some(),
                polling_paused: paused.polling,
                booking_paused: paused.booking,
                buying_paused: own.is_some_and(|own| own.buying.paused),
                no_supplier,
                not_watching: ["idle_shards", "stale_routes"]
                    .iter()
                    .any(|key| incidents.contains_key(*key)),
                closed_until: self.rules.closed_until(now.wall),
                railway_paused_until: if_ahead(self.pools.grab.paused_until()),
            },
        })
    }

    pub async fn activity(&self) -> Result<Activity> {
        let readings = self.store.activity(clock::now().before(activity::KEPT_FOR)).await?;
        Ok(Activity { minutes: activity::by_minute(readings) })
    }

    pub async fn dismiss_suspension(&self, by: &Staff, typed: SuspensionDismissal) -> Result<()> {
        let SuspensionDismissal { train, date, reason } = typed;
        let reason = super::reason(&reason)?;
        let detail = format!("{train} on {date}: {reason}");
        let message = msg::did_dismiss_suspension(train, date, reason);
        let audit = by.did("suspension.dismissed", detail, message);
        if !self.store.dismiss_suspended_train(SuspendedTrain { train, date }, audit).await? {
            return Err(Error::not_found("train", msg::no_such_suspension()));
        }
        Ok(self.documents.refresh().await?)
    }
}

fn if_ahead(until: Time) -> Option<Time> {
    (until > clock::now()).then_some(until)
}

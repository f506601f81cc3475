//! The state of the cluster as a whole, draining and forgetting nodes, and the audit trail.

use std::sync::Arc;

use serde::Serialize;
use utoipa::ToSchema;

use super::{Error, Paging, Result, access::Admin, cursor, page_size};
use crate::{
    adapters::{
        clock,
        documents::Documents,
        latest::Latest,
        railway::Pools,
        store::{AuditEntry, Store},
    },
    domain::{
        alerts::incident::{self, Incidents},
        calendar::Time,
        cluster::{
            heartbeat::{Heartbeat, Load, Report, Totals},
            placement::Assignment,
            registry::MembershipStatus,
        },
        polling::frequency::Paused,
        storage::high_water::Loss,
    },
};

#[derive(Serialize, ToSchema)]
#[schema(as = Cluster)]
pub struct ClusterView {
    #[schema(required)]
    leader: Option<String>,
    coordination: Coordination,
    shard_count: u16,
    nodes: Vec<NodeView>,
    /// Known nodes, running or not, that read only an older stored format. Whatever needs a newer
    /// one is refused until they are upgraded or forgotten.
    outdated_nodes: Vec<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Coordination {
    Ok,
    /// This node cannot reach etcd or SQL, or there is no leader. Shards are not rebalanced.
    Degraded,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Node)]
struct NodeView {
    id: String,
    /// `node.zone`.
    zone: String,
    shards: Vec<u16>,
    /// The shards that it would take if their owners stopped.
    standby_shards: Vec<u16>,
    #[serde(flatten)]
    load: Load,
    draining: bool,
    lookups_only: bool,
    /// Its heartbeat is fresh.
    healthy: bool,
    heartbeat_at: Time,
    /// When it stopped, if nobody told it to. It is listed until it returns or is forgotten.
    #[schema(required)]
    lost_at: Option<Time>,
    /// It lost shards by being slow, and gets none until it has been steady for a while.
    recovering: bool,
    totals: Totals,
    /// The highest stored format that it reads.
    format: u32,
}

#[derive(Serialize, ToSchema)]
pub struct Overview {
    /// Summed over the working nodes.
    load: Load,
    /// `railway.grab.rate`.
    rate: f64,
    required_rate: f64,
    /// Set while the railway's refusal pauses the pool.
    grab_paused_until: Option<Time>,
    query_paused_until: Option<Time>,
    paused: Paused,
    /// Set from when the database is found to have gone back until booking is resumed.
    #[schema(required)]
    lost: Option<Loss>,
    suppliers: Vec<SupplierView>,
    /// What the alert channels are told, by key: `stale_routes`, `unsettled_holds`,
    /// `node_lost:ID`, `circuit_open:NAME`, `account_refused:NAME`, `database_went_back`,
    /// `no_high_water_mark:ID`, `unwanted_ticket:HOLD`, `supplier_busy:NAME`, `proxy_down:ADDRESS`,
    /// `unreadable:KIND`, `idle_shards`, `database`, `database_unwritable`,
    /// `service_down:etcd`, `service_down:nats`, `service_down:redis`, `no_leader`,
    /// `unexplained`, `reconcile_failed:NAME`, `missing_part:ORDER`.
    #[schema(value_type = std::collections::BTreeMap<String, String>)]
    incidents: Incidents,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Supplier)]
struct SupplierView {
    name: String,
    /// On any node.
    circuit_open: bool,
    account_refused: bool,
}

#[derive(Serialize, ToSchema)]
pub struct AuditPage {
    /// Newest first.
    entries: Vec<AuditEntry>,
    next_cursor: Option<String>,
}

pub struct ClusterService {
    pub node: String,
    /// `railway.grab.rate`.
    pub grab_budget: f64,
    pub supplier_names: Vec<String>,
    pub store: Arc<Store>,
    pub documents: Arc<Documents>,
    pub pools: Pools,
    pub membership: Latest<MembershipStatus>,
    pub assignment: Latest<Assignment>,
    pub is_leaving: Latest<bool>,
}

impl ClusterService {
    pub fn ready(&self) -> Result<()> {
        let not = |why: &str| Err(Error::Unavailable(why.into()));
        if *self.is_leaving.get() {
            return not("the node is stopping");
        }
        if !self.documents.cluster().get().is_fresh(clock::both()) {
            return not("the database is not answering");
        }
        if self.store.write_health().writability().failure.is_some() {
            return not("the database takes no writes; it may be read-only or full");
        }
        super::fetched(&self.documents.stations()).map(drop)
    }

    /// At most a second old, and needs no service to be up.
    pub fn cluster(&self) -> ClusterView {
        let now = clock::now();
        let status = self.documents.cluster().get();
        let membership = self.membership.get();
        let leader = membership.leader(now).map(String::from);
        let assignment = self.assignment.get();
        // While the database takes no writes, an old heartbeat says nothing about its node.
        let is_writable = self.store.write_health().writability().failure.is_none();
        let node = |beat @ Heartbeat { node, report, .. }: &Heartbeat| {
            let owned = (0..).zip(&status.shards).filter(|(_, row)| row.fence.owner == *node);
            let shards: Vec<u16> = owned.map(|(id, _)| id).collect();
            let named = (0..).zip(&assignment.standbys).filter(|(_, standby)| *standby == node);
            let healthy = beat.is_fresh(status.at);
            let is_member = membership.is_sound(now) && membership.registry.members.contains(node);
            let lost_at = (beat.is_lost(status.at) && is_writable).then_some(beat.at);
            (!beat.has_left(status.at) || is_member || !shards.is_empty()).then(|| NodeView {
                id: node.clone(),
                zone: report.zone.clone(),
                shards,
                standby_shards: named.map(|(id, _)| id).collect(),
                load: if lost_at.is_some() { Load::default() } else { report.load },
                lost_at,
                recovering: healthy && report.recovering,
                draining: beat.draining || report.leaving,
                lookups_only: report.lookups_only,
                healthy,
                heartbeat_at: beat.at,
                totals: report.totals,
                format: beat.format(),
            })
        };
        let sound = leader.is_some() && status.is_fresh(clock::both());
        ClusterView {
            leader,
            coordination: if sound { Coordination::Ok } else { Coordination::Degraded },
            shard_count: self.store.shards(),
            nodes: status.heartbeats.iter().filter_map(node).collect(),
            outdated_nodes: status.outdated_nodes(&self.node),
        }
    }

    pub fn overview(&self) -> Overview {
        let status = self.documents.cluster().get();
        let writes = self.store.write_health().writability();
        let frequency = &self.documents.frequency().get().value;
        let reports = || status.working().map(|beat| &beat.report);
        let ahead = |until: Time| (until > clock::now()).then_some(until);
        let lists = |name: &String, list: fn(&Report) -> &Vec<String>| {
            reports().any(|report| list(report).contains(name))
        };
        let supplier = |name: String| SupplierView {
            circuit_open: lists(&name, |report| &report.open_circuits),
            account_refused: lists(&name, |report| &report.refused_accounts),
            name,
        };
        Overview {
            load: reports().map(|report| report.load).sum(),
            rate: self.grab_budget,
            required_rate: reports().map(|report| report.demand.rate).sum(),
            grab_paused_until: ahead(self.pools.grab.paused_until()),
            query_paused_until: ahead(self.pools.query.paused_until()),
            paused: frequency.paused.clone(),
            lost: frequency.lost,
            suppliers: self.supplier_names.iter().cloned().map(supplier).collect(),
            incidents: incident::seen_by(
                &self.node,
                &status,
                frequency.lost,
                &writes,
                clock::both(),
            ),
        }
    }

    pub async fn drain(&self, admin: &Admin, node: &str, draining: bool) -> Result<()> {
        let audit = admin.did(if draining { "node.drained" } else { "node.undrained" }, node);
        if !self.store.set_draining(node, draining, audit).await? {
            return Err(Error::NotFound("id: no such node"));
        }
        Ok(self.documents.survey().await?)
    }

    pub async fn forget_node(&self, admin: &Admin, node: &str) -> Result<()> {
        self.documents.survey().await?;
        let status = self.documents.cluster().get();
        let beat = status.heartbeat(node).ok_or(Error::NotFound("id: no such node"))?;
        let audit = Some(admin.did("node.forgotten", node));
        if beat.is_fresh(status.at) || !self.store.forget_node(beat, audit).await? {
            return Err(Error::Conflict("id: the node is running; stop it first".into()));
        }
        Ok(self.documents.survey().await?)
    }

    pub async fn audit(&self, entry: AuditEntry) -> Result<()> {
        Ok(self.store.audit(entry).await?)
    }

    pub async fn audit_trail(&self, paging: &Paging) -> Result<AuditPage> {
        let limit = page_size(paging.limit)?;
        let rows = self.store.audit_trail(cursor(paging.cursor.as_deref())?, limit).await?;
        let next_cursor = rows.get(limit as usize - 1).map(|(id, _)| id.to_string());
        Ok(AuditPage { entries: rows.into_iter().map(|(_, entry)| entry).collect(), next_cursor })
    }
}

//! The state of the cluster as a whole, draining and forgetting nodes, and the audit trail.

use std::sync::atomic::Ordering;

use serde::Serialize;
use utoipa::ToSchema;

use super::{Error, Paging, Result, Service, access::Admin, cursor, page_size};
use crate::{
    adapters::{clock, store::AuditEntry},
    domain::{
        calendar::Time,
        frequency::Paused,
        heartbeat::{Heartbeat, Load, Report, Totals},
        high_water::Loss,
        incident::Incidents,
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
    /// This node cannot reach etcd or SQL, or there is no leader. Shards do not move.
    Degraded,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Node)]
struct NodeView {
    id: String,
    shards: Vec<u16>,
    #[serde(flatten)]
    load: Load,
    draining: bool,
    lookups_only: bool,
    /// Its heartbeat is fresh.
    healthy: bool,
    heartbeat_at: Time,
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
    /// `unreadable:KIND`, `idle_shards`, `database`, `database_unwritable`.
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

impl Service {
    pub fn ready(&self) -> Result<()> {
        let not = |why: &str| Err(Error::Unavailable(why.into()));
        if self.hub.leaving.load(Ordering::Relaxed) {
            return not("the node is stopping");
        }
        if !self.hub.view.census.get().is_fresh() {
            return not("the database is not answering");
        }
        if self.hub.write_failure().is_some() {
            return not("the database takes no writes; it may be read-only or full");
        }
        self.stations().map(drop)
    }

    /// At most a second old, and needs no service to be up.
    pub fn cluster(&self) -> ClusterView {
        let (hub, now) = (&self.hub, clock::now());
        let (census, coordination, leader) =
            (hub.view.census.get(), hub.view.coordination.get(), hub.leader());
        let node = |beat @ Heartbeat { node, report, .. }: &Heartbeat| {
            let owned = (0..).zip(&census.shards).filter(|(_, row)| row.fence.owner == *node);
            let (shards, healthy): (Vec<u16>, bool) =
                (owned.map(|(id, _)| id).collect(), beat.is_fresh(census.at));
            let present = if coordination.is_sound(now) {
                coordination.roll.members.contains(node)
            } else {
                healthy
            };
            (present || !shards.is_empty()).then(|| NodeView {
                id: node.clone(),
                shards,
                load: report.load,
                draining: beat.draining || report.leaving,
                lookups_only: report.lookups_only,
                healthy,
                heartbeat_at: beat.at,
                totals: report.totals,
                format: beat.format(),
            })
        };
        let sound = leader.is_some() && census.is_fresh();
        ClusterView {
            leader,
            coordination: if sound { Coordination::Ok } else { Coordination::Degraded },
            shard_count: hub.store.shards(),
            nodes: census.heartbeats.iter().filter_map(node).collect(),
            outdated_nodes: hub.outdated_nodes(),
        }
    }

    pub fn overview(&self) -> Overview {
        let (hub, census) = (&self.hub, self.hub.view.census.get());
        let frequency = &hub.view.frequency.get().value;
        let reports = || census.working().map(|beat| &beat.report);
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
            rate: hub.settings.railway.grab.rate,
            required_rate: reports().map(|report| report.appetite.rate).sum(),
            grab_paused_until: ahead(hub.grab.paused_until()),
            query_paused_until: ahead(hub.query.paused_until()),
            paused: frequency.paused.clone(),
            lost: frequency.lost,
            suppliers: hub.suppliers.iter().map(|one| supplier(one.name().into())).collect(),
            incidents: hub.incidents(clock::now()),
        }
    }

    pub async fn drain(&self, admin: &Admin, node: &str, draining: bool) -> Result<()> {
        let audit = admin.did(if draining { "node.drained" } else { "node.undrained" }, node);
        if !self.hub.store.set_draining(node, draining, audit).await? {
            return Err(Error::NotFound("id: no such node"));
        }
        Ok(self.hub.survey().await?)
    }

    pub async fn forget_node(&self, admin: &Admin, node: &str) -> Result<()> {
        let hub = &self.hub;
        hub.survey().await?;
        let census = hub.view.census.get();
        let beat = census.heartbeats.iter().find(|beat| beat.node == node);
        let beat = beat.ok_or(Error::NotFound("id: no such node"))?;
        let audit = Some(admin.did("node.forgotten", node));
        if beat.is_fresh(census.at) || !hub.store.forget_node(beat, audit).await? {
            return Err(Error::Conflict("id: the node is running; stop it first".into()));
        }
        Ok(hub.survey().await?)
    }

    pub async fn audit(&self, entry: AuditEntry) -> Result<()> {
        Ok(self.hub.store.audit(entry).await?)
    }

    pub async fn audit_trail(&self, paging: &Paging) -> Result<AuditPage> {
        let limit = page_size(paging.limit)?;
        let rows = self.hub.store.audit_trail(cursor(paging.cursor.as_deref())?, limit).await?;
        let next_cursor = rows.get(limit as usize - 1).map(|(id, _)| id.to_string());
        Ok(AuditPage { entries: rows.into_iter().map(|(_, entry)| entry).collect(), next_cursor })
    }
}

//! The cluster's nodes and their shards, and draining and forgetting nodes.

use std::sync::Arc;

use serde::Serialize;
use utoipa::ToSchema;

use super::{Error, Result, access::Staff};
use crate::{
    adapters::{clock, documents::Documents, latest::Latest, store::Store},
    domain::{
        calendar::Time,
        cluster::{
            heartbeat::{Heartbeat, Load, Totals},
            placement::Assignment,
            registry::MembershipStatus,
        },
        message::msg,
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

pub struct ClusterService {
    pub node: String,
    pub store: Arc<Store>,
    pub documents: Arc<Documents>,
    pub membership: Latest<MembershipStatus>,
    pub assignment: Latest<Assignment>,
    pub is_leaving: Latest<bool>,
}

impl ClusterService {
    pub fn ready(&self) -> Result<()> {
        let not = |why| Err(Error::unavailable(why));
        if *self.is_leaving.get() {
            return not(msg::node_stopping());
        }
        if !self.documents.cluster().get().is_fresh(clock::both()) {
            return not(msg::database_silent());
        }
        if self.store.write_health().writability().failure.is_some() {
            return not(msg::database_takes_no_writes());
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

    pub async fn drain(&self, by: &Staff, node: &str, draining: bool) -> Result<()> {
        let audit = if draining {
            by.did("node.drained", node, msg::did_drain(node))
        } else {
            by.did("node.undrained", node, msg::did_undrain(node))
        };
        if !self.store.set_draining(node, draining, audit).await? {
            return Err(no_such_node());
        }
        Ok(self.documents.survey().await?)
    }

    pub async fn forget_node(&self, by: &Staff, node: &str) -> Result<()> {
        self.documents.survey().await?;
        let status = self.documents.cluster().get();
        let beat = status.heartbeat(node).ok_or_else(no_such_node)?;
        let audit = Some(by.did("node.forgotten", node, msg::did_forget(node)));
        if beat.is_fresh(status.at) || !self.store.forget_node(beat, audit).await? {
            return Err(Error::conflict("id", msg::node_is_running()));
        }
        Ok(self.documents.survey().await?)
    }
}

fn no_such_node() -> Error {
    Error::not_found("id", msg::no_such_node())
}

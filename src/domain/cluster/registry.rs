//! What etcd last showed: who is alive, who leads, and the assignment.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use super::{placement::Assignment, status::ClusterStatus};
use crate::domain::{
    calendar::Time,
    storage::high_water::{Marks, MarksByProcess},
};

/// What was read from etcd is not trusted for longer than this.
const TRUSTED_FOR: Duration = Duration::from_millis(2500);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lease(pub i64);

/// Everything under the cluster's prefix, at one revision.
#[derive(Debug, Clone, Default)]
pub struct Registry {
    pub members: BTreeSet<String>,
    pub leader: Option<(String, Lease)>,
    pub assignment: Assignment,
    /// As it is stored, with any fields of a newer release.
    pub assignment_json: String,
    pub assignment_revision: i64,
    /// By database id and process, with a slash between.
    pub marks: MarksByProcess,
}

impl Registry {
    pub fn marks_of(&self, database: &str) -> MarksByProcess {
        let of_database = |(key, marks): (&String, &Marks)| {
            Some((key.strip_prefix(database)?.strip_prefix('/')?.into(), marks.clone()))
        };
        self.marks.iter().filter_map(of_database).collect()
    }
}

/// What membership's last round found.
#[derive(Debug, Clone, Default)]
pub struct MembershipStatus {
    /// The last that could be read.
    pub registry: Arc<Registry>,
    pub read_at: Time,
    /// `None` unless that round found the node registered.
    pub lease: Option<Lease>,
    /// The life that etcd gave this node's lease, which can be longer than was asked for.
    pub lease_ttl: Duration,
    /// When etcd, or a lease, was last regained after a loss.
    pub regained: Time,
    pub enrolment: Enrolment,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Enrolment {
    #[default]
    Starting,
    /// Another lease holds this node's id: that of an earlier life, or of a duplicate.
    Waiting,
    /// Registered, or unable to tell because etcd is down.
    Admitted,
    /// Another live node has this id.
    Duplicate,
    /// This node has no cluster, and so always leads.
    Alone(String),
}

impl MembershipStatus {
    pub fn alone(node: &str) -> Self {
        Self { enrolment: Enrolment::Alone(node.into()), ..Self::default() }
    }

    /// Whether `node` may start work. It need not wait out a lease whose holder has stopped.
    pub fn admits(&self, node: &str, cluster: &ClusterStatus) -> bool {
        match self.enrolment {
            Enrolment::Admitted | Enrolment::Alone(_) => true,
            Enrolment::Waiting => cluster.heartbeat(node).is_some() && cluster.is_overdue(node),
            Enrolment::Starting | Enrolment::Duplicate => false,
        }
    }

    /// Whether `registry` can be trusted.
    pub fn is_sound(&self, now: Time) -> bool {
        self.lease.is_some() && self.reaches_etcd(now)
    }

    /// Whether etcd has just answered, though this node may not be registered yet.
    pub fn reaches_etcd(&self, now: Time) -> bool {
        let has_answer = self.lease.is_some() || self.enrolment == Enrolment::Waiting;
        has_answer && now.since(self.read_at) < TRUSTED_FOR
    }

    pub fn leader(&self, now: Time) -> Option<&str> {
        match (&self.enrolment, &self.registry.leader) {
            (Enrolment::Alone(node), _) => Some(node),
            (_, Some((node, _))) if self.is_sound(now) => Some(node),
            _ => None,
        }
    }

    pub fn is_leader(&self, node: &str, now: Time) -> bool {
        self.leader(now) == Some(node)
    }
}

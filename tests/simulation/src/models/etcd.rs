//! etcd: leases, the keys that hang on them, the assignment, and marks.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use crate::{
    domain::{
        cluster::{
            membership::{Request, Response},
            placement::Assignment,
            registry::{Lease, Registry},
        },
        storage::high_water::Marks,
    },
    load::LEASE_MS,
};

#[derive(Default)]
pub struct Etcd {
    /// Each with when it expires.
    leases: BTreeMap<Lease, i64>,
    last_lease: i64,
    members: BTreeMap<&'static str, Lease>,
    registry: Arc<Registry>,
    /// Whether the watchers have yet to hear of a change.
    pub has_changed: bool,
}

impl Etcd {
    pub fn registry(&self) -> &Arc<Registry> {
        &self.registry
    }

    pub fn answer(
        &mut self,
        node: &'static str,
        request: Request,
        now: i64,
    ) -> Result<Response, String> {
        self.expire(now);
        if let Request::Register(lease) | Request::Campaign(lease) = request
            && !self.leases.contains_key(&lease)
        {
            return Err("requested lease not found".into());
        }
        Ok(match request {
            Request::Connect { .. } => Response::Connected,
            Request::Renew(lease) => match self.leases.get_mut(&lease) {
                Some(expiry) => {
                    *expiry = now + LEASE_MS;
                    Response::Renewed(lease)
                }
                None => Response::LeaseIsDead,
            },
            Request::Grant => {
                self.last_lease += 1;
                self.leases.insert(Lease(self.last_lease), now + LEASE_MS);
                Response::Granted(Lease(self.last_lease), Duration::from_millis(LEASE_MS as u64))
            }
            Request::Register(lease) if *self.members.entry(node).or_insert(lease) == lease => {
                self.change().members.insert(node.into());
                Response::Registered
            }
            Request::Register(_) => Response::IdIsTaken,
            Request::Read => Response::Registry(self.registry.clone()),
            Request::Campaign(lease) => {
                self.change().leader.get_or_insert((node.into(), lease));
                Response::Done
            }
            Request::Resign(lease) => {
                self.change().leader.take_if(|(_, holder)| *holder == lease);
                Response::Done
            }
            Request::Revoke(lease) => {
                self.revoke(lease);
                Response::Done
            }
        })
    }

    pub fn assign(&mut self, next: &Assignment, read: &Registry, lease: Lease, now: i64) -> bool {
        self.expire(now);
        let leads = self.registry.leader.as_ref().is_some_and(|(_, holder)| *holder == lease);
        let is_allowed = leads && self.registry.assignment_revision == read.assignment_revision;
        if is_allowed {
            let registry = self.change();
            registry.assignment = next.clone();
            registry.assignment_revision += 1;
        }
        is_allowed
    }

    pub fn save_marks(&mut self, key: String, marks: Marks) {
        self.change().marks.insert(key, marks);
    }

    /// When etcd returns, it gives every lease a whole life again.
    pub fn extend_leases(&mut self, returns_at: i64) {
        self.leases.values_mut().for_each(|expiry| *expiry = returns_at + LEASE_MS);
    }

    /// As after a restore from an empty backup.
    pub fn forget_all(&mut self) {
        *self = Self { last_lease: self.last_lease, ..Self::default() };
    }

    fn expire(&mut self, now: i64) {
        while let Some((&lease, _)) = self.leases.iter().find(|(_, expiry)| **expiry <= now) {
            self.revoke(lease);
        }
    }

    fn revoke(&mut self, lease: Lease) {
        self.leases.remove(&lease);
        self.members.retain(|_, holder| *holder != lease);
        let members = self.members.keys().map(|name| name.to_string()).collect();
        let registry = self.change();
        registry.members = members;
        registry.leader.take_if(|(_, holder)| *holder == lease);
    }

    fn change(&mut self) -> &mut Registry {
        self.has_changed = true;
        Arc::make_mut(&mut self.registry)
    }
}

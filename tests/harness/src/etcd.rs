//! An etcd cluster of one member or several.

use serde_json::json;

use crate::{
    Api, Signal, free_port, items,
    servers::{self, Server},
    wait_for,
};

pub struct Etcd {
    pub members: Vec<Server>,
}

impl Etcd {
    /// Several members keep etcd's own timing, so that their elections take as long as real ones.
    pub fn start(members: usize) -> Self {
        if members == 1 {
            return Self { members: vec![servers::etcd("http", "")] };
        }
        let peers: Vec<u16> = (0..members).map(|_| free_port()).collect();
        let member = |peer: &u16| servers::etcd_member("http", *peer, &peers, "");
        let etcd = Self { members: peers.iter().map(member).collect() };
        etcd.leader();
        etcd
    }

    /// Waits for an election, and returns the index of its winner. All members must be running.
    pub fn leader(&self) -> usize {
        let leads = |member: &Server| {
            let (_, status) = api(member).call("POST", "/v3/maintenance/status", &json!({}));
            status["leader"].is_string() && status["leader"] == status["header"]["member_id"]
        };
        wait_for("etcd to have a leader", || self.members.iter().position(leads))
    }

    pub fn signal(&mut self, signal: Signal) {
        self.members.iter_mut().for_each(|member| member.process.signal(signal));
    }

    pub fn kill(&mut self) {
        self.members.iter_mut().for_each(|member| member.process.kill());
    }

    pub fn restart(&mut self) {
        self.members.iter_mut().for_each(Server::restart);
    }

    pub fn revoke_leases(&self) {
        let api = api(&self.members[self.leader()]);
        let leases = api.ok("POST", "/v3/lease/leases", &json!({}));
        assert!(!items(&leases["leases"]).is_empty(), "there is no lease to revoke");
        for lease in items(&leases["leases"]) {
            api.call("POST", "/v3/lease/revoke", lease);
        }
    }
}

fn api(member: &Server) -> Api {
    Api::new(member.port, "")
}

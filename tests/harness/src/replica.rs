//! A streaming replica of a cluster's PostgreSQL, which can fall behind and then be promoted.

use crate::{
    Link,
    cluster::Cluster,
    servers::{self, Server, ask_postgres},
    wait_until,
};

pub struct Replica {
    server: Server,
    stream: Link,
}

impl Replica {
    pub fn of(cluster: &Cluster) -> Self {
        let stream = Link::to(cluster.sql.port);
        Self { server: servers::postgres_replica(stream.port), stream }
    }

    /// It has all that is committed so far, and hears nothing more.
    pub fn fall_behind(&self, cluster: &Cluster) {
        let written = ask_postgres(&cluster.sql, "SELECT pg_current_wal_flush_lsn()");
        let has_it = format!("SELECT pg_last_wal_replay_lsn() >= '{written}'");
        wait_until("the replica", || ask_postgres(&self.server, &has_it) == "t");
        self.stream.cut();
    }

    /// The primary dies, and this takes its place.
    pub fn promote(self, cluster: &mut Cluster) {
        cluster.sql.process.kill();
        assert_eq!(ask_postgres(&self.server, "SELECT pg_promote()"), "t");
        cluster.links.values().for_each(|links| links.sql.point_at(self.server.port));
        cluster.sql = self.server;
    }
}

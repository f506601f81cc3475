//! etcd: who is alive, who leads, the assignment, and high-water marks. Every call has its own
//! deadline, because a frozen etcd hangs without an error.

use std::{fs, sync::Arc, time::Duration};

use anyhow::{Context, anyhow};
use etcd_client::{
    Certificate, Client, Compare, CompareOp, ConnectOptions, GetOptions, Identity, PutOptions,
    TlsOptions, Txn, TxnOp, WatchOptions, WatchStream,
};
use futures_util::{Stream, TryStreamExt, stream};
use parking_lot::Mutex;
use secrecy::ExposeSecret;
use url::Url;

use super::{json::rewrite, unreadable, versions};
use crate::{
    config::Cluster,
    domain::{
        cluster::{
            membership::{Request, Response},
            placement::Assignment,
            registry::{Lease, Registry},
        },
        storage::high_water::Marks,
    },
};

const DEADLINE: Duration = Duration::from_millis(1500);
/// A watch that is silent for this long is given up.
const LONGEST_SILENCE: Duration = Duration::from_secs(15);
/// A transaction takes 128 operations.
const MAX_DELETES: usize = 100;

/// A node's current connection. Membership replaces it, and the coordinator and the guard use it.
#[derive(Clone, Default)]
pub struct EtcdLink(Arc<Mutex<Option<Etcd>>>);

impl EtcdLink {
    pub fn client(&self) -> anyhow::Result<Etcd> {
        self.0.lock().clone().context("no etcd member is connected")
    }

    /// Makes one of membership's requests for `node`.
    pub async fn ask(
        &self,
        settings: &Cluster,
        node: &str,
        request: Request,
    ) -> anyhow::Result<Response> {
        Ok(match request {
            Request::Connect { member } => {
                *self.0.lock() = None;
                let etcd = Etcd::connect(settings, &settings.etcd[member]).await?;
                *self.0.lock() = Some(etcd);
                Response::Connected
            }
            Request::Renew(lease) if self.client()?.renew(lease).await? => Response::Renewed(lease),
            Request::Renew(_) => Response::LeaseIsDead,
            Request::Grant => {
                let (lease, ttl) = self.client()?.grant(settings.lease_ttl).await?;
                Response::Granted(lease, ttl)
            }
            Request::Register(lease) if self.client()?.register(node, lease).await? => {
                Response::Registered
            }
            Request::Register(_) => Response::IdIsTaken,
            Request::Read => Response::Registry(self.client()?.registry().await?.into()),
            Request::Campaign(lease) => {
                self.client()?.campaign(node, lease).await.map(|_has_won| Response::Done)?
            }
            Request::Resign(lease) => {
                self.client()?.resign(lease).await.map(|()| Response::Done)?
            }
            Request::Revoke(lease) => {
                self.client()?.revoke(lease).await.map(|()| Response::Done)?
            }
        })
    }

    /// An item for each change, which never says what changed. It ends with its first error.
    pub fn watch(&self) -> impl Stream<Item = anyhow::Result<()>> + use<> {
        let link = self.clone();
        let open = async move { link.client()?.watch().await };
        let next = |mut watch: WatchStream| async move {
            // A watch on a member that has frozen never ends by itself.
            let message = tokio::time::timeout(LONGEST_SILENCE, watch.message()).await??;
            message.filter(|message| !message.canceled()).context("the watch ended")?;
            Ok(Some(((), watch)))
        };
        stream::once(open).map_ok(move |watch| stream::try_unfold(watch, next)).try_flatten()
    }
}

#[derive(Clone)]
pub struct Etcd {
    client: Client,
    prefix: String,
}

async fn timely<T>(call: impl Future<Output = Result<T, etcd_client::Error>>) -> anyhow::Result<T> {
    let answer =
        tokio::time::timeout(DEADLINE, call).await.map_err(|_| anyhow!("no answer in time"))?;
    answer.map_err(|error| match error {
        etcd_client::Error::GRpcStatus(status) => anyhow!("{}", status.message()),
        other => other.into(),
    })
}

impl Etcd {
    /// Talks to one member. Given them all, the client would go on sending calls to a dead one.
    /// Succeeds with no server, unless there is a password to check.
    pub async fn connect(settings: &Cluster, member: &Url) -> anyhow::Result<Self> {
        // A member that is cut off from the others then says so at once.
        let mut options =
            ConnectOptions::new().with_connect_timeout(DEADLINE).with_require_leader(true);
        if let Some((user, password)) =
            settings.etcd_user.as_ref().zip(settings.etcd_password.as_ref())
        {
            options = options.with_user(user, password.expose_secret());
        }
        if member.scheme() == "https" {
            let mut tls = match &settings.etcd_tls.ca {
                Some(ca) => TlsOptions::new().ca_certificate(Certificate::from_pem(fs::read(ca)?)),
                None => TlsOptions::new().with_native_roots(),
            };
            if let Some((cert, key)) = settings.etcd_tls.identity() {
                tls = tls.identity(Identity::from_pem(fs::read(cert)?, fs::read(key)?));
            }
            options = options.with_tls(tls);
        }
        let client = timely(Client::connect([member], Some(options))).await?;
        Ok(Self { client, prefix: format!("{}/", settings.name) })
    }

    pub async fn check(&mut self) -> anyhow::Result<()> {
        self.registry().await?;
        versions::ETCD.check(timely(self.client.status()).await?.version())
    }

    /// Also returns the lease's life, which etcd lengthens to outlast its own elections.
    async fn grant(&mut self, ttl: Duration) -> anyhow::Result<(Lease, Duration)> {
        let granted = timely(self.client.lease_grant(ttl.as_secs() as i64, None)).await?;
        Ok((Lease(granted.id()), Duration::from_secs(granted.ttl().unsigned_abs())))
    }

    /// False if the lease is dead. Only the server's answer counts as a renewal.
    async fn renew(&mut self, lease: Lease) -> anyhow::Result<bool> {
        timely(async {
            // Opening the stream renews once, and waits for the answer.
            match self.client.lease_keep_alive(lease.0).await {
                Err(etcd_client::Error::LeaseKeepAliveError(why)) if why.contains("not found") => {
                    Ok(false)
                }
                other => other.map(|_| true),
            }
        })
        .await
    }

    async fn revoke(&mut self, lease: Lease) -> anyhow::Result<()> {
        timely(self.client.lease_revoke(lease.0)).await.map(drop)
    }

    /// False while another lease holds this node id.
    async fn register(&mut self, node: &str, lease: Lease) -> anyhow::Result<bool> {
        let key = self.key(&format!("nodes/{node}"));
        let mine = Txn::new().when([Compare::lease(key.clone(), CompareOp::Equal, lease.0)]);
        Ok(self.create(key, node, lease).await? || timely(self.client.txn(mine)).await?.succeeded())
    }

    async fn campaign(&mut self, node: &str, lease: Lease) -> anyhow::Result<bool> {
        self.create(self.key("leader"), node, lease).await
    }

    async fn resign(&mut self, lease: Lease) -> anyhow::Result<()> {
        let txn = Txn::new()
            .when([self.leads(lease)])
            .and_then([TxnOp::delete(self.key("leader"), None)]);
        timely(self.client.txn(txn)).await.map(drop)
    }

    /// Writes only if `lease` still leads and the assignment is still the one in `registry`.
    pub async fn assign(
        &mut self,
        next: &Assignment,
        registry: &Registry,
        lease: Lease,
    ) -> anyhow::Result<bool> {
        let key = self.key("assignment");
        let unchanged =
            Compare::mod_revision(key.clone(), CompareOp::Equal, registry.assignment_revision);
        let write =
            TxnOp::put(key, rewrite(&registry.assignment_json, &registry.assignment, next), None);
        let txn = Txn::new().when([self.leads(lease), unchanged]).and_then([write]);
        Ok(timely(self.client.txn(txn)).await?.succeeded())
    }

    pub async fn registry(&mut self) -> anyhow::Result<Registry> {
        let all =
            timely(self.client.get(self.prefix.clone(), Some(GetOptions::new().with_prefix())))
                .await?;
        let mut registry = Registry::default();
        for entry in all.kvs() {
            let value = || String::from_utf8_lossy(entry.value()).into_owned();
            match &entry.key()[self.prefix.len()..] {
                b"leader" => registry.leader = Some((value(), Lease(entry.lease()))),
                b"assignment" => {
                    let read = serde_json::from_slice(entry.value());
                    registry.assignment =
                        unreadable::or_report("assignment", "the assignment in etcd", read)
                            .unwrap_or_default();
                    registry.assignment_json = value();
                    registry.assignment_revision = entry.mod_revision();
                }
                key if let Some(name) = key.strip_prefix(b"marks/") => {
                    let name = String::from_utf8_lossy(name).into_owned();
                    match serde_json::from_slice(entry.value()) {
                        Ok(marks) => drop(registry.marks.insert(name, marks)),
                        Err(why) => unreadable::report("mark", format!("etcd's marks/{name}"), why),
                    }
                }
                key if key.starts_with(b"nodes/") => drop(registry.members.insert(value())),
                _ => {}
            }
        }
        Ok(registry)
    }

    /// Stores one process's marks, and drops those of the `retired` ones.
    pub async fn save_marks(
        &mut self,
        database: &str,
        process: &str,
        marks: &Marks,
        retired: &[String],
    ) -> anyhow::Result<()> {
        let key = |process: &str| self.key(&format!("marks/{database}/{process}"));
        let put = TxnOp::put(key(process), serde_json::to_vec(marks)?, None);
        let deletes = retired.iter().take(MAX_DELETES).map(|old| TxnOp::delete(key(old), None));
        let txn = Txn::new().and_then(deletes.chain([put]).collect::<Vec<_>>());
        timely(self.client.txn(txn)).await.map(drop)
    }

    async fn watch(&mut self) -> anyhow::Result<WatchStream> {
        let options = WatchOptions::new().with_prefix();
        timely(self.client.watch(self.prefix.clone(), Some(options))).await
    }

    async fn create(&mut self, key: String, value: &str, lease: Lease) -> anyhow::Result<bool> {
        let absent = Compare::create_revision(key.clone(), CompareOp::Equal, 0);
        let write = TxnOp::put(key, value, Some(PutOptions::new().with_lease(lease.0)));
        Ok(timely(self.client.txn(Txn::new().when([absent]).and_then([write]))).await?.succeeded())
    }

    fn leads(&self, lease: Lease) -> Compare {
        Compare::lease(self.key("leader"), CompareOp::Equal, lease.0)
    }

    fn key(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }
}

//! Checks settings against their limits and against each other.

use anyhow::Context;
use itertools::Itertools;
use secrecy::ExposeSecret;
use url::Url;

use super::{AlertKind, Cluster, Settings, Supplier, keys};
use crate::domain::{polling::frequency::PERIODS, text};

const MAX_SHARDS: u16 = 4096;
const MIN_KEY: usize = 16;

fn require(holds: bool, key: &str, otherwise: &str) -> anyhow::Result<()> {
    anyhow::ensure!(holds, "{key}: {otherwise}");
    Ok(())
}

fn scheme(key: &str, url: &Url, allowed: &[&str]) -> anyhow::Result<()> {
    let otherwise = format!("must start with {}://", allowed.join(":// or "));
    require(allowed.contains(&url.scheme()) && url.has_host(), key, &otherwise)
}

fn http(key: &str, url: &Url) -> anyhow::Result<()> {
    scheme(key, url, &["http", "https"])
}

/// Names that go into URLs, etcd keys and NATS subjects.
fn plain_name(key: &str, name: &str) -> anyhow::Result<()> {
    text::check(key, name, 64)?;
    let plain = name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    require(plain, key, "may hold only letters, digits, - and _")
}

impl Settings {
    pub fn check(&self) -> anyhow::Result<()> {
        let Self { node, auth, database, railway, polling, .. } = self;
        node.id.iter().try_for_each(|id| text::check("node.id", id, 128))?;
        if !node.zone.is_empty() {
            text::check("node.zone", &node.zone, 128)?;
        }
        node.public_url.iter().try_for_each(|url| http("node.public_url", url))?;
        let watched = !node.lookups_only || self.cluster.is_some();
        require(
            watched,
            "node.lookups_only",
            "needs a cluster, whose other nodes take the shards",
        )?;
        for (name, key) in [
            ("auth.admin_key", &auth.admin_key),
            ("auth.previous_admin_key", &auth.previous_admin_key),
        ] {
            let long = key.as_ref().is_none_or(|key| key.expose_secret().len() >= MIN_KEY);
            require(long, name, "must be 16 characters or more")?;
        }
        let set = auth.metrics_key.as_ref().is_none_or(|key| !key.expose_secret().is_empty());
        require(set, "auth.metrics_key", "is empty; leave it out instead")?;
        if let Some(key) = &auth.passenger_key {
            keys::decode("auth.passenger_key", key)?;
        }
        let engine = database.url.as_ref().and_then(|url| url.expose_secret().split(':').next());
        let known = matches!(engine, None | Some("sqlite" | "postgres" | "postgresql" | "mysql"));
        require(known, "database.url", "must start with postgres://, mysql:// or sqlite://")?;
        require(!database.retention.is_zero(), "database.retention", "must be above zero")?;

        http("railway.url", &railway.url)?;
        let printable =
            |text: &String| !text.is_empty() && text.bytes().all(|b| (32..127).contains(&b));
        require(
            railway.user_agent.iter().all(printable),
            "railway.user_agent",
            "must be printable ASCII",
        )?;
        let presale = (1..=366).contains(&railway.presale_days);
        require(presale, "railway.presale_days", "must be from 1 to 366")?;
        for (name, pool) in [("grab", &railway.grab), ("query", &railway.query)] {
            let rate = pool.rate.is_finite() && pool.rate > 0.0;
            require(rate, &format!("railway.{name}.rate"), "must be above zero")?;
            pool.proxies
                .iter()
                .try_for_each(|url| http(&format!("railway.{name}.proxies"), url))?;
        }
        require(PERIODS.contains(&polling.period), "polling.period", "must be from 100ms to 10m")?;
        self.check_partners()?;

        let Some(cluster) = &self.cluster else { return Ok(()) };
        cluster.check()?;
        let shared = matches!(engine, Some("postgres" | "postgresql" | "mysql"));
        require(shared, "database.url", "a cluster needs PostgreSQL or MySQL")?;
        let same = "a cluster needs it, the same on every node";
        require(auth.admin_key.is_some(), "auth.admin_key", same)?;
        require(auth.passenger_key.is_some(), "auth.passenger_key", same)
    }

    fn check_partners(&self) -> anyhow::Result<()> {
        for (index, supplier) in self.suppliers.iter().enumerate() {
            let key = |name: &str| format!("suppliers[{index}].{name}");
            plain_name(&key("name"), &supplier.name)?;
            http(&key("url"), &supplier.url)?;
            text::check(&key("token"), supplier.token.expose_secret(), 4096)?;
            require(!supplier.timeout.is_zero(), &key("timeout"), "must be above zero")?;
            let in_flight = (1..=4096).contains(&supplier.max_in_flight);
            require(in_flight, &key("max_in_flight"), "must be from 1 to 4096")?;
            let party = (1..=Supplier::any_party()).contains(&supplier.max_passengers);
            require(party, &key("max_passengers"), "must be from 1 to 9")?;
            let choices = (1..=60).contains(&supplier.waitlist_choices);
            require(choices, &key("waitlist_choices"), "must be from 1 to the railway's 60")?;
            let check = (100..=24 * 3_600_000).contains(&supplier.waitlist_check.as_millis());
            require(check, &key("waitlist_check"), "must be from 100ms to 24h")?;
        }
        let releases = self.booking.releases_per_day;
        require(releases > 0, "booking.releases_per_day", "must be at least 1")?;
        let distinct = self.suppliers.iter().map(|supplier| &supplier.name).all_unique();
        require(distinct, "suppliers", "two have the same name")?;
        for (index, alert) in self.alerts.iter().enumerate() {
            let key = format!("alerts[{index}].url");
            http(&key, &alert.url)?;
            let addressed = match alert.kind {
                AlertKind::Ntfy => alert.url.path() != "/",
                AlertKind::Bark => alert.url.path() != "/" || alert.secret.is_some(),
                _ => true,
            };
            require(addressed, &key, "must end in the ntfy topic or the Bark device key")?;
        }
        Ok(())
    }
}

impl Cluster {
    fn check(&self) -> anyhow::Result<()> {
        require(!self.etcd.is_empty(), "cluster.etcd", "needs at least one URL")?;
        self.etcd.iter().try_for_each(|url| http("cluster.etcd", url))?;
        let paired = self.etcd_user.is_some() == self.etcd_password.is_some();
        require(paired, "cluster.etcd_user", "goes with etcd_password")?;
        require(!self.nats.is_empty(), "cluster.nats", "is needed")?;
        self.nats.iter().try_for_each(|url| scheme("cluster.nats", url, &["nats", "tls"]))?;
        let one_login = self.nats.iter().map(|url| (url.username(), url.password())).all_equal();
        require(one_login, "cluster.nats", "every URL needs the same credentials")?;
        let redis = self.redis.as_ref().context("cluster.redis: is needed")?;
        scheme("cluster.redis", redis, &["redis", "rediss"])?;
        // NATS has no such trap: it starts TLS on a plain connection.
        let etcd_is_plain = self.etcd.iter().any(|url| url.scheme() == "http");
        for (name, tls, is_plain, secure) in [
            ("etcd", &self.etcd_tls, etcd_is_plain, "https"),
            ("redis", &self.redis_tls, redis.scheme() == "redis", "rediss"),
        ] {
            let unused = format!("would not be used; start cluster.{name} with {secure}://");
            require(!(tls.is_set() && is_plain), &format!("cluster.{name}_tls"), &unused)?;
        }
        for (name, tls) in
            [("etcd", &self.etcd_tls), ("nats", &self.nats_tls), ("redis", &self.redis_tls)]
        {
            let key = format!("cluster.{name}_tls");
            require(tls.cert.is_some() == tls.key.is_some(), &key, "cert goes with key")?;
            for file in [&tls.ca, &tls.cert, &tls.key].into_iter().flatten() {
                require(file.is_file(), &key, &format!("{} is not a file", file.display()))?;
            }
        }
        plain_name("cluster.name", &self.name)?;
        let lease = self.lease_ttl.as_secs() >= 2 && self.lease_ttl.subsec_nanos() == 0;
        require(lease, "cluster.lease_ttl", "must be whole seconds, and at least etcd's 2s")?;
        require((1..=MAX_SHARDS).contains(&self.shards), "cluster.shards", "must be from 1 to 4096")
    }
}

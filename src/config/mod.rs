//! Typed settings, with their defaults.

mod check;
mod keys;
mod load;

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use secrecy::SecretString;
use serde::{Deserialize, Deserializer};
use url::Url;

pub use self::keys::{Keys, random_token};
use crate::domain::{
    calendar::{SalesRules, Window},
    message::Language,
    order::{Abilities, Context, MAX_PASSENGERS},
};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub node: Node,
    pub auth: Auth,
    pub database: Database,
    pub cluster: Option<Cluster>,
    pub railway: Railway,
    pub polling: Polling,
    pub booking: Booking,
    pub suppliers: Vec<Supplier>,
    pub alerts: Vec<Alert>,
    pub messages: Messages,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Messages {
    /// Of alerts, and of `query`, `watch` and `stops`.
    pub language: Option<Language>,
}

impl Messages {
    /// Unless it is set, that of the locale.
    pub fn language(&self) -> Language {
        let set = |name: &str| std::env::var(name).ok().filter(|locale| !locale.is_empty());
        let locale = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(set);
        let is_chinese = locale.is_some_and(|locale| locale.starts_with("zh"));
        self.language.unwrap_or(if is_chinese { Language::Zh } else { Language::En })
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Node {
    pub id: Option<String>,
    /// Nodes that may fail together have the same one.
    pub zone: String,
    pub listen: SocketAddr,
    pub data_dir: PathBuf,
    pub public_url: Option<Url>,
    /// Serves the API, and takes no shards.
    pub lookups_only: bool,
}

impl Default for Node {
    fn default() -> Self {
        Self {
            id: None,
            zone: String::new(),
            listen: ([127, 0, 0, 1], 8080).into(),
            data_dir: "data".into(),
            public_url: None,
            lookups_only: false,
        }
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Auth {
    pub admin_key: Option<SecretString>,
    /// Still accepted, while its users change to a new `admin_key`.
    pub previous_admin_key: Option<SecretString>,
    pub passenger_key: Option<SecretString>,
    /// Set for one start, beside a new `passenger_key`, to rotate it.
    pub previous_passenger_key: Option<SecretString>,
    pub metrics_key: Option<SecretString>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Database {
    pub url: Option<SecretString>,
    #[serde(with = "humantime_serde")]
    pub retention: Duration,
}

impl Default for Database {
    fn default() -> Self {
        Self { url: None, retention: Duration::from_secs(90 * 24 * 3600) }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cluster {
    pub etcd: Vec<Url>,
    pub etcd_user: Option<String>,
    pub etcd_password: Option<SecretString>,
    pub etcd_tls: Tls,
    /// One URL, or a list.
    #[serde(deserialize_with = "one_or_many")]
    pub nats: Vec<Url>,
    pub nats_tls: Tls,
    pub redis: Option<Url>,
    pub redis_tls: Tls,
    pub name: String,
    #[serde(with = "humantime_serde")]
    pub lease_ttl: Duration,
    pub shards: u16,
}

impl Default for Cluster {
    fn default() -> Self {
        Self {
            etcd: Vec::new(),
            etcd_user: None,
            etcd_password: None,
            etcd_tls: Tls::default(),
            nats: Vec::new(),
            nats_tls: Tls::default(),
            redis: None,
            redis_tls: Tls::default(),
            name: "seatwatch".into(),
            lease_ttl: Duration::from_secs(3),
            shards: 256,
        }
    }
}

/// PEM files. Without `ca`, the system's roots are trusted.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tls {
    pub ca: Option<PathBuf>,
    pub cert: Option<PathBuf>,
    pub key: Option<PathBuf>,
}

impl Tls {
    pub fn is_set(&self) -> bool {
        self.ca.is_some() || self.cert.is_some()
    }

    pub fn identity(&self) -> Option<(&PathBuf, &PathBuf)> {
        self.cert.as_ref().zip(self.key.as_ref())
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Railway {
    pub url: Url,
    /// Says who is asking.
    pub user_agent: Option<String>,
    pub stations_file: Option<PathBuf>,
    pub presale_days: u16,
    #[serde(with = "humantime_serde")]
    pub stop_sale: Duration,
    pub closed: Vec<Window>,
    pub grab: Egress,
    pub query: Egress,
}

impl Default for Railway {
    fn default() -> Self {
        Self {
            url: "https://kyfw.12306.cn".parse().expect("a URL"),
            user_agent: None,
            stations_file: None,
            presale_days: 15,
            stop_sale: Duration::from_secs(25 * 60),
            closed: vec!["01:00-05:00".parse().expect("a window")],
            grab: Egress::default(),
            query: Egress::default(),
        }
    }
}

impl Railway {
    pub fn rules(&self) -> SalesRules {
        SalesRules {
            presale_days: self.presale_days,
            stop_sale: self.stop_sale,
            closed: self.closed.clone(),
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Egress {
    /// Requests a second, for the whole cluster.
    pub rate: f64,
    pub proxies: Vec<Url>,
}

impl Default for Egress {
    fn default() -> Self {
        Self { rate: 1.0, proxies: Vec::new() }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Polling {
    #[serde(with = "humantime_serde")]
    pub period: Duration,
    /// Whether a short budget goes where seats come back, or only by the orders that wait.
    pub learning: bool,
}

impl Default for Polling {
    fn default() -> Self {
        Self { period: five_seconds(), learning: true }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Booking {
    /// Plans that one order may give back in a day, over a missing part or a required place.
    pub releases_per_day: u8,
    /// Whether the pause after lost commits lifts by itself, once every supplier is reconciled.
    pub resume_after_loss: bool,
}

impl Default for Booking {
    fn default() -> Self {
        Self { releases_per_day: Context::USUAL_RELEASES_PER_DAY, resume_after_loss: true }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Supplier {
    pub name: String,
    pub url: Url,
    pub token: SecretString,
    #[serde(default = "five_seconds", with = "humantime_serde")]
    pub timeout: Duration,
    /// Calls that one node has open at once.
    #[serde(default = "Supplier::usual_in_flight")]
    pub max_in_flight: usize,
    /// In one hold.
    #[serde(default = "Supplier::any_party")]
    pub max_passengers: u8,
    #[serde(default)]
    pub waitlist: bool,
    /// In one entry.
    #[serde(default = "Supplier::usual_choices")]
    pub waitlist_choices: u8,
    #[serde(default = "Supplier::usual_check", with = "humantime_serde")]
    pub waitlist_check: Duration,
    #[serde(default)]
    pub refunds: bool,
    #[serde(default)]
    pub listing: bool,
}

impl Settings {
    /// In the order of the suppliers.
    pub fn abilities(&self) -> Vec<Abilities> {
        let abilities = |one: &Supplier| Abilities {
            name: one.name.clone(),
            timeout: one.timeout,
            max_passengers: one.max_passengers,
            waitlist: one.waitlist,
            waitlist_choices: one.waitlist_choices,
            waitlist_check: one.waitlist_check,
            refunds: one.refunds,
            listing: one.listing,
        };
        self.suppliers.iter().map(abilities).collect()
    }
}

impl Supplier {
    fn usual_choices() -> u8 {
        Abilities::plain("").waitlist_choices
    }

    fn usual_check() -> Duration {
        Abilities::plain("").waitlist_check
    }

    pub fn any_party() -> u8 {
        MAX_PASSENGERS as u8
    }

    fn usual_in_flight() -> usize {
        128
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Alert {
    pub kind: AlertKind,
    pub url: Url,
    pub secret: Option<SecretString>,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    serde_with::DeserializeFromStr,
    strum::Display,
    strum::EnumString,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = unknown_channel)]
pub enum AlertKind {
    Dingtalk,
    Feishu,
    Wecom,
    Bark,
    Ntfy,
    Webhook,
}

fn unknown_channel(typed: &str) -> String {
    format!("{typed:?} is not dingtalk, feishu, wecom, bark, ntfy or webhook")
}

fn one_or_many<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Url>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a URL or a list of URLs")]
    enum Urls {
        One(Url),
        Many(Vec<Url>),
    }
    Ok(match Urls::deserialize(from)? {
        Urls::One(url) => vec![url],
        Urls::Many(urls) => urls,
    })
}

fn five_seconds() -> Duration {
    Duration::from_secs(5)
}

//! Creating and managing distributors.

use std::{mem, sync::Arc, time::Duration};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_with::rust::double_option;
use url::Url;
use utoipa::ToSchema;

use super::{Error, Result, access::Admin};
use crate::{
    adapters::{clock, documents::Documents, store::Store, vault::key_hash},
    config::random_token,
    domain::{
        calendar::Time,
        order::{Distributor, Previous},
        text::{self, Invalid},
    },
};

const MAX_NAME: usize = 100;
const MAX_URL: usize = 2000;
const USUAL_OVERLAP: Duration = Duration::from_secs(24 * 3600);
const LONGEST_OVERLAP: Duration = Duration::from_secs(30 * 24 * 3600);
const NO_SUCH: Error = Error::NotFound("name: no such distributor");

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewDistributor {
    name: String,
    webhook_url: Option<String>,
    max_priority: Option<i32>,
    #[schema(format = Int64, maximum = 4_294_967_295u32)]
    max_live_orders: Option<u32>,
}

/// An absent field stays as it is, and `null` clears it.
#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DistributorChange {
    #[serde(with = "double_option")]
    #[schema(value_type = Option<String>)]
    webhook_url: Option<Option<String>>,
    max_priority: Option<i32>,
    #[serde(with = "double_option")]
    #[schema(value_type = Option<u32>, format = Int64, maximum = 4_294_967_295u32)]
    max_live_orders: Option<Option<u32>>,
    /// Its key is refused. Its orders are still watched, and its webhooks sent.
    disabled: Option<bool>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Distributor)]
pub struct DistributorView {
    name: String,
    webhook_url: Option<String>,
    max_priority: i32,
    #[schema(format = Int64)]
    max_live_orders: Option<u32>,
    disabled: bool,
    /// Until when a key that was replaced is still accepted.
    #[schema(required)]
    previous_key_until: Option<Time>,
    /// Until when webhooks are also signed with a secret that was replaced.
    #[schema(required)]
    previous_webhook_secret_until: Option<Time>,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Rotation {
    /// How long the old one stays in use beside the new: a day unless given, and 30 at most.
    #[schema(maximum = 2_592_000_000u64)]
    overlap_ms: Option<u64>,
}

/// Shown once.
#[derive(Serialize, ToSchema)]
pub struct NewKey {
    name: String,
    key: String,
    /// Null if the old key is refused at once.
    #[schema(required)]
    previous_key_until: Option<Time>,
}

/// Shown once.
#[derive(Serialize, ToSchema)]
pub struct NewWebhookSecret {
    name: String,
    webhook_secret: String,
    /// Null if the old secret signs nothing more.
    #[schema(required)]
    previous_webhook_secret_until: Option<Time>,
}

/// Shown once.
#[derive(Serialize, ToSchema)]
pub struct Credentials {
    name: String,
    key: String,
    webhook_secret: String,
}

#[derive(Serialize, ToSchema)]
pub struct DistributorList {
    distributors: Vec<DistributorView>,
}

impl From<&Distributor> for DistributorView {
    fn from(one: &Distributor) -> Self {
        let Distributor { name, webhook_url, max_priority, max_live_orders, disabled, .. } =
            one.clone();
        let now = clock::now();
        Self {
            name,
            webhook_url,
            max_priority,
            max_live_orders,
            disabled,
            previous_key_until: one.previous_key_hashes.until(now),
            previous_webhook_secret_until: one.previous_webhook_secrets.until(now),
        }
    }
}

impl Credentials {
    fn new(name: &str) -> Self {
        let webhook_secret =
            format!("whsec_{}", BASE64_STANDARD.encode(rand::random::<[u8; 24]>()));
        Self { name: name.into(), key: random_token(Distributor::KEY_PREFIX), webhook_secret }
    }

    fn given_to(&self, one: Distributor) -> Distributor {
        Distributor {
            key_hash: key_hash(&self.key),
            webhook_secret: self.webhook_secret.clone(),
            ..one.without_overlaps()
        }
    }
}

pub struct Distributors {
    pub node: String,
    pub store: Arc<Store>,
    pub documents: Arc<Documents>,
}

impl Distributors {
    pub async fn distributors(&self) -> Result<DistributorList> {
        self.documents.refresh().await?;
        let distributors =
            self.documents.distributors().get().value.iter().map(|one| (&**one).into()).collect();
        Ok(DistributorList { distributors })
    }

    pub async fn distributor_named(&self, name: &str) -> Result<Arc<Distributor>> {
        self.documents.refresh().await?;
        self.documents
            .distributors()
            .get()
            .value
            .iter()
            .find(|one| one.name == name)
            .cloned()
            .ok_or(NO_SUCH)
    }

    pub async fn create_distributor(
        &self,
        admin: &Admin,
        new: NewDistributor,
    ) -> Result<Credentials> {
        let name = new.name.trim();
        text::check("name", name, MAX_NAME)?;
        if name.chars().all(|c| c == '.') {
            return Err(Invalid::new("name", "is only dots, which a URL cannot hold").into());
        }
        let credentials = Credentials::new(name);
        let distributor = credentials.given_to(Distributor {
            name: name.into(),
            webhook_url: webhook_url(new.webhook_url)?,
            max_priority: new.max_priority.unwrap_or_default(),
            max_live_orders: new.max_live_orders,
            ..Distributor::default()
        });
        let taken = Error::Conflict("name: a distributor has it already".into());
        self.save(admin, "distributor.created", name, "", |known| {
            known.map_or(Ok(distributor), |_| Err(taken))
        })
        .await?;
        Ok(credentials)
    }

    pub async fn change_distributor(
        &self,
        admin: &Admin,
        name: &str,
        change: DistributorChange,
    ) -> Result<DistributorView> {
        let DistributorChange { webhook_url: url, max_priority, max_live_orders, disabled } =
            change;
        let url = url.map(webhook_url).transpose()?;
        let said = [
            url.as_ref().map(|_| " webhook_url".into()),
            max_priority.map(|most| format!(" max_priority={most}")),
            max_live_orders.map(|quota| format!(" max_live_orders={}", serde_json::json!(quota))),
            disabled.map(|disabled| format!(" disabled={disabled}")),
        ];
        let decide = |known: Option<Distributor>| {
            let old = known.ok_or(NO_SUCH)?;
            Ok(Distributor {
                webhook_url: url.unwrap_or(old.webhook_url),
                max_priority: max_priority.unwrap_or(old.max_priority),
                max_live_orders: max_live_orders.unwrap_or(old.max_live_orders),
                disabled: disabled.unwrap_or(old.disabled),
                ..old
            })
        };
        let said: String = said.into_iter().flatten().collect();
        Ok((&self.save(admin, "distributor.changed", name, &said, decide).await?).into())
    }

    /// Replaces both the key and the webhook secret, with no overlap.
    pub async fn rotate_distributor(&self, admin: &Admin, name: &str) -> Result<Credentials> {
        let credentials = Credentials::new(name);
        self.save(admin, "distributor.rotated", name, "", |known| {
            Ok(credentials.given_to(known.ok_or(NO_SUCH)?))
        })
        .await?;
        Ok(credentials)
    }

    pub async fn rotate_key(&self, admin: &Admin, name: &str, how: Rotation) -> Result<NewKey> {
        let Credentials { name, key, .. } = Credentials::new(name);
        let previous_key_until = self
            .rotate(admin, "distributor.key_rotated", &name, how, |one| {
                (mem::replace(&mut one.key_hash, key_hash(&key)), &mut one.previous_key_hashes)
            })
            .await?;
        Ok(NewKey { name, key, previous_key_until })
    }

    pub async fn rotate_webhook_secret(
        &self,
        admin: &Admin,
        name: &str,
        how: Rotation,
    ) -> Result<NewWebhookSecret> {
        let Credentials { name, webhook_secret, .. } = Credentials::new(name);
        let previous_webhook_secret_until = self
            .rotate(admin, "distributor.webhook_secret_rotated", &name, how, |one| {
                let old = mem::replace(&mut one.webhook_secret, webhook_secret.clone());
                (old, &mut one.previous_webhook_secrets)
            })
            .await?;
        Ok(NewWebhookSecret { name, webhook_secret, previous_webhook_secret_until })
    }

    /// `replace` puts the new credential in place, and returns the old one and where to keep it.
    /// Returns when the overlap ends, if there is one.
    async fn rotate(
        &self,
        admin: &Admin,
        action: &str,
        name: &str,
        how: Rotation,
        replace: impl FnOnce(&mut Distributor) -> (String, &mut Previous),
    ) -> Result<Option<Time>> {
        let overlap = how.overlap_ms.map_or(USUAL_OVERLAP, Duration::from_millis);
        if overlap > LONGEST_OVERLAP {
            return Err(Invalid::new("overlap_ms", "is more than 30 days").into());
        }
        let outdated = self.documents.cluster().get().outdated_nodes(&self.node);
        if !overlap.is_zero() && !outdated.is_empty() {
            let nodes = outdated.join(", ");
            let why = format!("overlap_ms: older nodes know no overlap; upgrade or forget {nodes}");
            return Err(Error::Conflict(why));
        }
        let now = clock::now();
        let decide = |known: Option<Distributor>| {
            let mut one = known.ok_or(NO_SUCH)?;
            let (old, previous) = replace(&mut one);
            previous
                .add(old, now + overlap, now)
                .map_err(|why| Error::Conflict(why.to_string()))?;
            Ok(one)
        };
        self.save(admin, action, name, &format!(" overlap_ms={}", overlap.as_millis()), decide)
            .await?;
        Ok((!overlap.is_zero()).then_some(now + overlap))
    }

    pub async fn end_overlap(&self, admin: &Admin, name: &str) -> Result<DistributorView> {
        let decide = |known: Option<Distributor>| Ok(known.ok_or(NO_SUCH)?.without_overlaps());
        Ok((&self.save(admin, "distributor.overlap_ended", name, "", decide).await?).into())
    }

    async fn save(
        &self,
        admin: &Admin,
        action: &str,
        name: &str,
        said: &str,
        decide: impl FnOnce(Option<Distributor>) -> Result<Distributor>,
    ) -> Result<Distributor> {
        let saved = self
            .store
            .save_distributor(name, admin.did(action, [name, said].concat()), decide)
            .await??;
        // New credentials must reach the caller even if this read fails.
        if let Err(why) = self.documents.refresh().await {
            tracing::debug!("distributor {name} is saved, but was not read back: {why}");
        }
        Ok(saved)
    }
}

fn webhook_url(typed: Option<String>) -> Result<Option<String>> {
    let Some(typed) = typed.as_deref().map(str::trim) else { return Ok(None) };
    text::check("webhook_url", typed, MAX_URL)?;
    match Url::parse(typed) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Some(typed.into())),
        _ => Err(Invalid::new("webhook_url", "is not an http or https URL").into()),
    }
}

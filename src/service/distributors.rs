//! Creating and managing distributors.

use std::{mem, sync::Arc, time::Duration};

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_with::rust::double_option;
use url::Url;
use utoipa::ToSchema;

use super::{
    Error, Expected, Result,
    access::{Caller, Staff},
    new_name, require_upgraded,
};
use crate::{
    adapters::{
        clock,
        documents::Documents,
        store::{AuditEntry, Store},
        vault::key_hash,
    },
    config::random_token,
    domain::{
        calendar::Time,
        message::{Message, msg},
        operator::Role,
        order::{Abilities, Distributor, ExtraEvent, Previous},
        text::{self, Invalid},
    },
};

const MAX_NAME: usize = 100;
const MAX_URL: usize = 2000;
/// A million million yuan, which every database and every reader of JSON can hold.
const MAX_LIMIT_FEN: u64 = 100_000_000_000_000;
const USUAL_OVERLAP: Duration = Duration::from_secs(24 * 3600);
const LONGEST_OVERLAP: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewDistributor {
    name: String,
    webhook_url: Option<String>,
    max_priority: Option<i32>,
    #[schema(format = Int64, maximum = 4_294_967_295u32)]
    max_live_orders: Option<u32>,
    daily_limit_fen: Option<u64>,
    suppliers: Option<Vec<String>>,
    extra_events: Option<Vec<ExtraEvent>>,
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
    /// Its key is refused. Its orders are still bought unless `buying_paused` is set too.
    disabled: Option<bool>,
    /// Nothing new is held or queued for it. Its orders keep their places.
    buying_paused: Option<bool>,
    /// The most that its tickets of one Beijing day may cost.
    #[serde(with = "double_option")]
    #[schema(value_type = Option<u64>)]
    daily_limit_fen: Option<Option<u64>>,
    /// Buy for it only through these. Empty for all.
    #[serde(with = "double_option")]
    #[schema(value_type = Option<Vec<String>>)]
    suppliers: Option<Option<Vec<String>>>,
    /// The types of webhook that it opts into.
    #[serde(with = "double_option")]
    #[schema(value_type = Option<Vec<ExtraEvent>>)]
    extra_events: Option<Option<Vec<ExtraEvent>>>,
    expected: Expected,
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
    buying_paused: bool,
    daily_limit_fen: Option<u64>,
    /// With a limit: what today's tickets have cost.
    spent_today_fen: Option<u64>,
    /// With a limit: what its open holds and waitlist entries may yet cost.
    reserved_fen: Option<u64>,
    suppliers: Vec<String>,
    extra_events: Vec<ExtraEvent>,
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
    pub suppliers: Vec<Abilities>,
}

impl Distributors {
    fn view(&self, one: &Distributor) -> DistributorView {
        let now = clock::now();
        let accounts = self.documents.accounts().get();
        let account = accounts.0.get(&one.id).filter(|account| account.has_limit());
        DistributorView {
            name: one.name.clone(),
            webhook_url: one.webhook_url.clone(),
            max_priority: one.max_priority,
            max_live_orders: one.max_live_orders,
            disabled: one.disabled,
            buying_paused: one.buying.paused,
            daily_limit_fen: one.buying.daily_limit_fen,
            spent_today_fen: account.map(|account| account.spent_on(now.day())),
            reserved_fen: account.map(|account| account.reserved),
            suppliers: one.buying.suppliers.clone(),
            extra_events: one.extra_events.clone(),
            previous_key_until: one.previous_key_hashes.until(now),
            previous_webhook_secret_until: one.previous_webhook_secrets.until(now),
        }
    }

    /// A distributor sees only its own. An operator sees the one that it names, or else all.
    pub(super) async fn in_view_of(
        &self,
        caller: &Caller,
        named: Option<&str>,
    ) -> Result<Option<i32>> {
        Ok(match (caller, named.map(str::trim).filter(|name| !name.is_empty())) {
            (Caller::Distributor(own), _) => Some(own.id),
            (_, Some(name)) => {
                let of_filter =
                    |why: Error| Error { field: why.field.map(|_| "distributor".into()), ..why };
                Some(self.distributor_named(name).await.map_err(of_filter)?.id)
            }
            (_, None) => None,
        })
    }

    /// For a filter. A supplier that has left the settings still has its sales, so its name will do.
    pub(super) async fn supplier_named(&self, typed: Option<&str>) -> Result<Option<String>> {
        let Some(typed) = typed.map(str::trim).filter(|name| !name.is_empty()) else {
            return Ok(None);
        };
        text::check("supplier", typed, MAX_NAME)?;
        Ok(Some(match Abilities::find(&self.suppliers, typed) {
            Ok(name) => name,
            Err(_) if self.store.has_sold(typed).await? => typed.into(),
            Err(cause) => return Err(Invalid::new("supplier", cause).into()),
        }))
    }

    /// Those that may be bought from for this distributor.
    pub(super) fn suppliers_of(&self, id: i32) -> Vec<Abilities> {
        let all = self.documents.distributors().get();
        let found = all.value.iter().find(|one| one.id == id);
        found.map_or_else(|| self.suppliers.clone(), |one| one.usable(&self.suppliers))
    }

    pub(super) fn name_of(&self, id: i32) -> Option<String> {
        let all = self.documents.distributors().get();
        all.value.iter().find(|one| one.id == id).map(|one| one.name.clone())
    }

    pub async fn distributors(&self, reader: &Staff) -> Result<DistributorList> {
        self.documents.refresh().await?;
        let view = |one: &Arc<Distributor>| match reader.role {
            Role::Admin => self.view(one),
            _ => DistributorView { webhook_url: one.webhook_origin(), ..self.view(one) },
        };
        let distributors = self.documents.distributors().get().value.iter().map(view).collect();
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
            .ok_or_else(no_such)
    }

    pub async fn create_distributor(&self, by: &Staff, new: NewDistributor) -> Result<Credentials> {
        let name = new_name(&new.name)?;
        let credentials = Credentials::new(name);
        let profile = DistributorChange {
            webhook_url: Some(new.webhook_url),
            max_priority: new.max_priority,
            max_live_orders: Some(new.max_live_orders),
            daily_limit_fen: Some(new.daily_limit_fen),
            suppliers: Some(new.suppliers),
            extra_events: Some(new.extra_events),
            ..DistributorChange::default()
        };
        let blank = Distributor { name: name.into(), ..Distributor::default() };
        let distributor = credentials.given_to(self.changed(blank, profile)?);
        let taken = Error::conflict("name", msg::distributor_name_taken());
        let audit = by.did("distributor.created", name, msg::did_create_distributor(name));
        self.save(name, audit, |known| known.map_or(Ok(distributor), |_| Err(taken))).await?;
        Ok(credentials)
    }

    pub async fn change_distributor(
        &self,
        by: &Staff,
        name: &str,
        change: DistributorChange,
    ) -> Result<DistributorView> {
        let detail = [name, &change.for_audit()].concat();
        let audit = by.did("distributor.changed", detail, msg::did_change_distributor(name));
        let decide = |known: Option<Distributor>| {
            let known = known.ok_or_else(no_such)?;
            change.expected.check(&self.view(&known))?;
            self.changed(known, change)
        };
        Ok(self.view(&self.save(name, audit, decide).await?))
    }

    fn changed(&self, old: Distributor, change: DistributorChange) -> Result<Distributor> {
        let mut new = old.clone();
        if let Some(typed) = change.webhook_url {
            new.webhook_url = webhook_url(typed)?;
        }
        new.max_priority = change.max_priority.unwrap_or(old.max_priority);
        new.max_live_orders = change.max_live_orders.unwrap_or(old.max_live_orders);
        new.disabled = change.disabled.unwrap_or(old.disabled);
        new.buying.paused = change.buying_paused.unwrap_or(old.buying.paused);
        new.buying.daily_limit_fen = change.daily_limit_fen.unwrap_or(old.buying.daily_limit_fen);
        if new.buying.daily_limit_fen > Some(MAX_LIMIT_FEN) {
            return Err(Invalid::new("daily_limit_fen", msg::limit_too_large()).into());
        }
        if let Some(typed) = change.suppliers {
            let name = |typed: &str| Abilities::find(&self.suppliers, typed);
            new.buying.suppliers =
                text::list("suppliers", &typed.unwrap_or_default(), MAX_NAME, name)?;
        }
        if let Some(typed) = change.extra_events {
            new.extra_events = typed.into_iter().flatten().unique().collect();
        }

        let newer = [
            ("buying_paused", new.buying.paused != old.buying.paused),
            ("daily_limit_fen", new.buying.daily_limit_fen != old.buying.daily_limit_fen),
            ("suppliers", new.buying.suppliers != old.buying.suppliers),
            ("extra_events", new.extra_events != old.extra_events),
        ];
        if let Some((field, _)) = newer.into_iter().find(|(_, has_changed)| *has_changed) {
            let outdated = self.documents.cluster().get().outdated_nodes(&self.node);
            require_upgraded(&outdated, field, msg::older_nodes_disobey())?;
        }
        Ok(new)
    }

    /// Replaces both the key and the webhook secret, with no overlap.
    pub async fn rotate_distributor(&self, by: &Staff, name: &str) -> Result<Credentials> {
        let credentials = Credentials::new(name);
        let audit = by.did("distributor.rotated", name, msg::did_rotate_both(name));
        self.save(name, audit, |known| Ok(credentials.given_to(known.ok_or_else(no_such)?)))
            .await?;
        Ok(credentials)
    }

    pub async fn rotate_key(&self, by: &Staff, name: &str, how: Rotation) -> Result<NewKey> {
        let Credentials { name, key, .. } = Credentials::new(name);
        let previous_key_until = self
            .rotate(
                by,
                ("distributor.key_rotated", msg::did_rotate_key(&name)),
                &name,
                how,
                |one| {
                    (mem::replace(&mut one.key_hash, key_hash(&key)), &mut one.previous_key_hashes)
                },
            )
            .await?;
        Ok(NewKey { name, key, previous_key_until })
    }

    pub async fn rotate_webhook_secret(
        &self,
        by: &Staff,
        name: &str,
        how: Rotation,
    ) -> Result<NewWebhookSecret> {
        let Credentials { name, webhook_secret, .. } = Credentials::new(name);
        let previous_webhook_secret_until = self
            .rotate(
                by,
                ("distributor.webhook_secret_rotated", msg::did_rotate_secret(&name)),
                &name,
                how,
                |one| {
                    let old = mem::replace(&mut one.webhook_secret, webhook_secret.clone());
                    (old, &mut one.previous_webhook_secrets)
                },
            )
            .await?;
        Ok(NewWebhookSecret { name, webhook_secret, previous_webhook_secret_until })
    }

    /// `replace` puts the new credential in place, and returns the old one and where to keep it.
    /// Returns when the overlap ends, if there is one.
    async fn rotate(
        &self,
        by: &Staff,
        (action, message): (&str, Message),
        name: &str,
        how: Rotation,
        replace: impl FnOnce(&mut Distributor) -> (String, &mut Previous),
    ) -> Result<Option<Time>> {
        let overlap = how.overlap_ms.map_or(USUAL_OVERLAP, Duration::from_millis);
        if overlap > LONGEST_OVERLAP {
            return Err(Invalid::new("overlap_ms", msg::overlap_too_long()).into());
        }
        if !overlap.is_zero() {
            let outdated = self.documents.cluster().get().outdated_nodes(&self.node);
            require_upgraded(&outdated, "overlap_ms", msg::older_nodes_lack_overlaps())?;
        }
        let now = clock::now();
        let decide = |known: Option<Distributor>| {
            let mut one = known.ok_or_else(no_such)?;
            let (old, previous) = replace(&mut one);
            previous.add(old, now + overlap, now).map_err(|why| Error::conflict("name", why))?;
            Ok(one)
        };
        let until = (!overlap.is_zero()).then_some(now + overlap);
        let detail = format!("{name} overlap_ms={}", overlap.as_millis());
        let message = until.into_iter().fold(message, msg::overlapping_until);
        self.save(name, by.did(action, detail, message), decide).await?;
        Ok(until)
    }

    pub async fn end_overlap(&self, by: &Staff, name: &str) -> Result<DistributorView> {
        let audit = by.did("distributor.overlap_ended", name, msg::did_end_overlap(name));
        let decide = |known: Option<Distributor>| Ok(known.ok_or_else(no_such)?.without_overlaps());
        Ok(self.view(&self.save(name, audit, decide).await?))
    }

    async fn save(
        &self,
        name: &str,
        audit: AuditEntry,
        decide: impl FnOnce(Option<Distributor>) -> Result<Distributor>,
    ) -> Result<Distributor> {
        let saved = self.store.save_distributor(name, audit, decide).await??;
        // New credentials must reach the caller even if this read fails.
        if let Err(why) = self.documents.refresh().await {
            tracing::debug!("distributor {name} is saved, but was not read back: {why}");
        }
        Ok(saved)
    }
}

fn no_such() -> Error {
    Error::not_found("name", msg::no_such_distributor())
}

fn webhook_url(typed: Option<String>) -> Result<Option<String>> {
    let Some(typed) = typed.as_deref().map(str::trim) else { return Ok(None) };
    text::check("webhook_url", typed, MAX_URL)?;
    match Url::parse(typed) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Some(typed.into())),
        _ => Err(Invalid::new("webhook_url", msg::not_a_web_url()).into()),
    }
}

impl DistributorChange {
    /// A URL may hold a secret, so only its change is told.
    fn for_audit(&self) -> String {
        fn said(name: &str, value: &Option<impl Serialize>) -> Option<String> {
            value.as_ref().map(|value| format!(" {name}={}", serde_json::json!(value)))
        }
        let all = [
            self.webhook_url.as_ref().map(|_| " webhook_url".into()),
            said("max_priority", &self.max_priority),
            said("max_live_orders", &self.max_live_orders),
            said("disabled", &self.disabled),
            said("buying_paused", &self.buying_paused),
            said("daily_limit_fen", &self.daily_limit_fen),
            said("suppliers", &self.suppliers),
            said("extra_events", &self.extra_events),
        ];
        all.into_iter().flatten().collect()
    }
}

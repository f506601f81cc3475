//! The node's own keys: from its settings, or else generated once and kept in `data_dir`.

use std::{
    fs::{self, OpenOptions},
    io::Write,
    os::unix::fs::OpenOptionsExt,
    path::Path,
};

use anyhow::Context;
use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::{ExposeSecret, SecretString};

use super::Settings;

pub struct Keys {
    pub admin: SecretString,
    pub passenger: [u8; 32],
    pub previous_passenger: Option<[u8; 32]>,
}

impl Keys {
    /// `None` if a key would have to be generated.
    pub fn existing(settings: &Settings) -> anyhow::Result<Option<Self>> {
        let auth = &settings.auth;
        let keys = [(&auth.admin_key, "admin_key"), (&auth.passenger_key, "passenger_key")];
        let known = keys
            .iter()
            .all(|(key, file)| key.is_some() || settings.node.data_dir.join(file).exists());
        known.then(|| Self::of(settings)).transpose()
    }

    pub fn of(settings: &Settings) -> anyhow::Result<Self> {
        let (auth, dir) = (&settings.auth, &settings.node.data_dir);
        let admin = match &auth.admin_key {
            Some(key) => key.clone(),
            None => kept(&dir.join("admin_key"), random_token("swa_"))?,
        };
        let passenger = match &auth.passenger_key {
            Some(key) => key.clone(),
            None => kept(
                &dir.join("passenger_key"),
                BASE64_STANDARD.encode(rand::random::<[u8; 32]>()),
            )?,
        };
        let previous = auth.previous_passenger_key.as_ref();
        Ok(Self {
            admin,
            passenger: decode("auth.passenger_key", &passenger)?,
            previous_passenger: previous
                .map(|key| decode("auth.previous_passenger_key", key))
                .transpose()?,
        })
    }
}

/// 128 random bits, in hex.
pub fn random_token(prefix: &str) -> String {
    format!("{prefix}{:032x}", rand::random::<u128>())
}

pub(super) fn decode(name: &str, key: &SecretString) -> anyhow::Result<[u8; 32]> {
    let bytes = BASE64_STANDARD.decode(key.expose_secret().trim()).unwrap_or_default();
    let help = "must be 32 bytes in base64; make one with `openssl rand -base64 32`";
    bytes.try_into().map_err(|_| anyhow::anyhow!("{name}: {help}"))
}

fn kept(path: &Path, fresh: String) -> anyhow::Result<SecretString> {
    let read_or_write = || {
        if !path.exists() {
            // Written aside first: a crash must not leave half a key in place.
            let draft = path.with_extension("new");
            let mut file = OpenOptions::new()
                .write(true)
                .create(true)
                .truncate(true)
                .mode(0o600)
                .open(&draft)?;
            writeln!(file, "{fresh}")?;
            file.sync_all()?;
            fs::rename(draft, path)?;
            tracing::info!("generated {}", path.display());
        }
        fs::read_to_string(path)
    };
    let key =
        read_or_write().with_context(|| format!("cannot keep a key in {}", path.display()))?;
    anyhow::ensure!(
        key.trim().len() >= 16,
        "{} holds no key of 16 characters or more",
        path.display()
    );
    Ok(key.trim().into())
}

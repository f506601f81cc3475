//! Reads settings from a TOML file and the environment.

use std::path::Path;

use anyhow::{Context, anyhow};
use config::{Config, File, FileFormat};

use super::Settings;

/// Keys whose variable may also be written `a,b`.
const LISTS: [&str; 5] = [
    "cluster.etcd",
    "cluster.nats",
    "railway.closed",
    "railway.grab.proxies",
    "railway.query.proxies",
];

impl Settings {
    pub fn load(file: Option<&Path>) -> anyhow::Result<Self> {
        let Some(path) = file else { return Self::over("") };
        let text = std::fs::read_to_string(path);
        Self::over(&text.with_context(|| format!("cannot read {}", path.display()))?)
    }

    /// The environment, laid over `toml`.
    pub fn over(toml: &str) -> anyhow::Result<Self> {
        let text = |os: std::ffi::OsString| os.to_string_lossy().into_owned();
        Self::parse(toml, std::env::vars_os().map(|(name, value)| (text(name), text(value))))
            .context("bad settings")
    }

    fn parse(
        toml: &str,
        variables: impl Iterator<Item = (String, String)>,
    ) -> anyhow::Result<Self> {
        let mut layers = Config::builder().add_source(File::from_str(toml, FileFormat::Toml));
        for (name, value) in variables {
            let Some(key) = key_of(&name) else { continue };
            layers = if !LISTS.contains(&key.as_str()) {
                layers.set_override(key, value)
            } else if value.trim_start().starts_with('[') {
                Ok(layers.add_source(File::from_str(&format!("{key} = {value}"), FileFormat::Toml)))
            } else {
                let items = value.split(',').map(str::trim).filter(|item| !item.is_empty());
                layers.set_override(key, items.collect::<Vec<&str>>())
            }
            .with_context(|| format!("{name} names no setting"))?;
        }
        let settings: Self = serde_path_to_error::deserialize(layers.build()?)
            .map_err(|error| anyhow!("{}: {}", error.path(), error.inner()))?;
        settings.check()?;
        Ok(settings)
    }
}

/// `SEATWATCH_SUPPLIERS__0__TOKEN` is `suppliers[0].token`.
fn key_of(variable: &str) -> Option<String> {
    let name = variable.strip_prefix("SEATWATCH_")?.to_lowercase();
    let (section, rest) = name.split_once("__")?;
    let step = |part: &str| match part.parse::<u8>() {
        Ok(index) => format!("[{index}]"),
        Err(_) => format!(".{part}"),
    };
    Some(section.to_owned() + &rest.split("__").map(step).collect::<String>())
}

#[cfg(test)]
mod tests {
    use secrecy::ExposeSecret;

    use super::*;

    fn parse(toml: &str, variables: &[(&str, &str)]) -> Result<Settings, String> {
        let variables = variables.iter().map(|(name, value)| (name.to_string(), value.to_string()));
        Settings::parse(toml, variables).map_err(|error| format!("{error:#}"))
    }

    #[test]
    fn variables_override_the_file() {
        let file = "\u{feff}[polling]\r\nperiod = '9s'\r\n\
                    [[suppliers]]\nname = 'east'\nurl = 'http://127.0.0.1:9'\ntoken = 'old'";
        let settings = parse(
            file,
            &[
                ("SEATWATCH_POLLING__PERIOD", "500ms"),
                ("SEATWATCH_RAILWAY__GRAB__RATE", "2.5"),
                ("SEATWATCH_RAILWAY__CLOSED", "[]"),
                ("SEATWATCH_RAILWAY__QUERY__PROXIES", "http://a:1, http://b:2"),
                ("SEATWATCH_SUPPLIERS__0__TOKEN", "007"),
                ("SEATWATCH_KEY", "not a setting"),
            ],
        )
        .unwrap();
        assert_eq!(settings.polling.period.as_millis(), 500);
        assert_eq!(settings.railway.grab.rate, 2.5);
        assert_eq!(settings.railway.closed, []);
        assert_eq!(settings.railway.query.proxies.len(), 2);
        assert_eq!(settings.suppliers[0].token.expose_secret(), "007");
    }

    #[test]
    fn a_bad_setting_is_named() {
        for (toml, named) in [
            ("[node]\nlisten_on = 1", "listen_on"),
            ("[poling]\nperiod = '5s'", "poling"),
            ("[polling]\nperiod = 'soon'", "polling.period"),
            ("[polling]\nperiod = '50ms'", "polling.period"),
            ("[railway.grab]\nrate = 0", "railway.grab.rate"),
            ("[railway]\nclosed = ['1-5']", "railway.closed"),
            ("[railway]\nurl = 'ftp://a'", "railway.url"),
            ("[auth]\nadmin_key = 'short'", "auth.admin_key"),
            ("[auth]\npassenger_key = 'c2hvcnQ='", "auth.passenger_key"),
            ("[cluster]\nname = 'x'", "cluster.etcd"),
            ("[railway]\nuser_agent = '旅行社'", "railway.user_agent"),
            ("[database]\nurl = 'oracle://a'", "database.url"),
        ] {
            let error = parse(toml, &[]).unwrap_err();
            assert!(error.contains(named), "{toml}: {error}");
        }
        assert!(parse("", &[("SEATWATCH_NODE__COLOUR", "red")]).unwrap_err().contains("colour"));
    }

    #[test]
    fn tls_files_beside_a_plain_url_are_refused_and_nats_takes_a_list() {
        let cluster = |lines: &str, variables: &[(&str, &str)]| {
            let toml = format!(
                "database.url = 'postgres://a/b'
                 auth = {{ admin_key = '0123456789abcdef', passenger_key = '{}=' }}
                 [cluster]
                 etcd = ['http://a:1']
                 nats = 'nats://a:1'
                 redis = 'redis://a:1'
                 {lines}",
                "A".repeat(43)
            );
            parse(&toml, variables).map(|settings| settings.cluster.unwrap())
        };
        for key in ["etcd_tls", "redis_tls"] {
            let error = cluster(&format!("{key}.ca = 'Cargo.toml'"), &[]).unwrap_err();
            assert!(error.contains(key) && error.contains("would not be used"), "{error}");
        }
        let two = [("SEATWATCH_CLUSTER__NATS", "nats://a:1,nats://b:1")];
        assert_eq!([&[][..], &two].map(|set| cluster("", set).unwrap().nats.len()), [1, 2]);
    }

    #[test]
    fn the_sample_settings_load() {
        let alone = parse(include_str!("../../config/seatwatch.toml"), &[]).unwrap();
        assert!(alone.cluster.is_none());
        let cluster = parse(
            include_str!("../../config/cluster.toml"),
            &[
                ("SEATWATCH_AUTH__ADMIN_KEY", "0123456789abcdef"),
                ("SEATWATCH_AUTH__PASSENGER_KEY", &format!("{}=", "A".repeat(43))),
            ],
        );
        assert_eq!(cluster.unwrap().cluster.unwrap().shards, 256);
    }
}

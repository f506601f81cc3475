//! Messages to a phone or a chat group.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::{Client, RequestBuilder};
use ring::hmac;
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::{clock, vault::key_hash, web};
use crate::config::{Alert, AlertKind};

const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_ANSWER: usize = 64 << 10;
/// WeCom takes 2,048 bytes, which is the least of all channels.
const MAX_TEXT: usize = 2000;

#[derive(Clone)]
pub struct Channel {
    settings: Alert,
    client: Client,
}

impl Channel {
    pub fn all(settings: &[Alert]) -> anyhow::Result<Vec<Self>> {
        let client = web::client(TIMEOUT).build()?;
        Ok(settings
            .iter()
            .map(|one| Self { settings: one.clone(), client: client.clone() })
            .collect())
    }

    /// Tells channels apart without showing their secret URLs.
    pub fn name(&self) -> String {
        format!("{}-{}", self.settings.kind, &key_hash(self.settings.url.as_str())[..6])
    }

    /// The least time between two messages that keeps within the channel's limit.
    pub fn spacing(&self) -> Duration {
        Duration::from_secs(match self.settings.kind {
            AlertKind::Dingtalk | AlertKind::Wecom => 4,
            AlertKind::Ntfy => 5,
            AlertKind::Feishu | AlertKind::Bark | AlertKind::Webhook => 1,
        })
    }

    pub async fn send(&self, title: &str, text: &str) -> Result<(), String> {
        let text = &text[..text.floor_char_boundary(MAX_TEXT.saturating_sub(title.len()))];
        let response = self.request(title, text).send().await.map_err(web::cause)?;
        if !response.status().is_success() {
            return Err(format!("HTTP {}", response.status().as_u16()));
        }
        let (field, success) = match self.settings.kind {
            AlertKind::Dingtalk | AlertKind::Wecom => ("errcode", 0),
            AlertKind::Feishu => ("code", 0),
            AlertKind::Bark => ("code", 200),
            AlertKind::Ntfy | AlertKind::Webhook => return Ok(()),
        };
        let answer: Value =
            serde_json::from_slice(&web::body(response, MAX_ANSWER).await?).unwrap_or_default();
        if answer[field] == success { Ok(()) } else { Err(format!("{field} {}", answer[field])) }
    }

    fn request(&self, title: &str, text: &str) -> RequestBuilder {
        let Alert { kind, url, secret } = &self.settings;
        let secret = secret.as_ref().map(|secret| secret.expose_secret());
        let whole = format!("{title}\n{text}");
        let (millis, seconds) = (clock::now().0, clock::now().0 / 1000);
        let last_segment =
            url.path_segments().and_then(|mut path| path.rfind(|part| !part.is_empty()));
        let mut parent = url.clone();
        if let Ok(mut path) = parent.path_segments_mut() {
            path.pop_if_empty().pop();
        }
        let bearer =
            |request: RequestBuilder| secret.into_iter().fold(request, RequestBuilder::bearer_auth);
        let post = self.client.post(url.clone());
        match kind {
            AlertKind::Dingtalk | AlertKind::Wecom => {
                let signature = secret.filter(|_| *kind == AlertKind::Dingtalk).map(|secret| {
                    [
                        ("timestamp", millis.to_string()),
                        ("sign", sign(secret, &format!("{millis}\n{secret}"))),
                    ]
                });
                let post = signature.iter().fold(post, |post, query| post.query(query));
                post.json(&json!({ "msgtype": "text", "text": { "content": whole } }))
            }
            AlertKind::Feishu => {
                let mut body = json!({ "msg_type": "text", "content": { "text": whole } });
                if let Some(secret) = secret {
                    body["timestamp"] = seconds.to_string().into();
                    body["sign"] = sign(&format!("{seconds}\n{secret}"), "").into();
                }
                post.json(&body)
            }
            AlertKind::Bark => {
                // The device key is the secret, or else ends the URL as the app shows it.
                let key = secret.or(last_segment);
                let server =
                    if secret.is_some() && last_segment != Some("push") { url } else { &parent };
                let body = json!({ "device_key": key, "title": title, "body": text });
                self.client.post(web::below(server, ["push"])).json(&body)
            }
            AlertKind::Ntfy => bearer(self.client.post(parent))
                .json(&json!({ "topic": last_segment, "title": title, "message": text })),
            AlertKind::Webhook => {
                bearer(post).json(&json!({ "title": title, "text": text, "at": clock::now() }))
            }
        }
    }
}

fn sign(key: &str, message: &str) -> String {
    BASE64_STANDARD
        .encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes()), message.as_bytes()))
}

//! Messages to a phone or a chat group.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::{Client, RequestBuilder};
use ring::hmac;
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::{clock, metrics::METRICS, vault::key_hash, web};
use crate::{
    config::{Alert, AlertKind},
    domain::alerts::{
        incident::Texts,
        messages::{ChannelLimits, Listener, Sent, Style},
    },
};

const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_ANSWER: usize = 64 << 10;
/// The codes by which DingTalk, Feishu and WeCom say that they are busy, or are sent too much.
const TRY_LATER: [i64; 7] = [-1, 9499, 11232, 45009, 45033, 130_101, 410_100];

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

    pub fn limits(&self) -> ChannelLimits {
        ChannelLimits {
            name: self.name(),
            spacing: self.spacing(),
            longest_text: self.longest_text(),
        }
    }

    /// The least time between two messages that keeps within the channel's limit.
    fn spacing(&self) -> Duration {
        Duration::from_secs(match self.settings.kind {
            AlertKind::Dingtalk | AlertKind::Wecom => 4,
            AlertKind::Ntfy => 5,
            AlertKind::Feishu | AlertKind::Bark | AlertKind::Webhook => 1,
        })
    }

    /// In bytes, with room for a title. WeCom takes 2,048, and Bark and ntfy 4,096.
    fn longest_text(&self) -> usize {
        match self.settings.kind {
            AlertKind::Wecom => 2000,
            AlertKind::Bark | AlertKind::Ntfy => 3000,
            AlertKind::Dingtalk | AlertKind::Feishu | AlertKind::Webhook => 15_000,
        }
    }

    /// Sends the next message that `listener` needs, if any. Returns how long the channel must
    /// then be left alone.
    pub async fn tell(
        &self,
        listener: &mut Listener,
        open: &Texts,
        style: Style,
        title: &str,
    ) -> Option<Duration> {
        let message = listener.next_message(open, style, self.longest_text())?;
        let sent = self.deliver(title, &message.text).await;
        let text = message.text.clone();
        let (wait, given_up) = listener.record(message, sent, self.spacing());
        if given_up {
            tracing::error!("alert channel {} will never get this: {text}", self.name());
        }
        Some(wait)
    }

    pub async fn deliver(&self, title: &str, text: &str) -> Sent {
        let (sent, outcome) = match self.send(title, text).await {
            Ok(()) => (Sent::Delivered, "delivered"),
            Err((sent, why)) => {
                tracing::warn!("alert channel {} failed: {why}", self.name());
                (sent, "failed")
            }
        };
        METRICS.alerts.with_label_values(&[outcome]).inc();
        sent
    }

    async fn send(&self, title: &str, text: &str) -> Result<(), (Sent, String)> {
        let later = |why: String| (Sent::TryLater, why);
        let response = self.request(title, text).send().await.map_err(web::cause).map_err(later)?;
        let (status, body) = (response.status(), web::body(response, MAX_ANSWER).await);
        let words = || match &body {
            Ok(body) => web::excerpt(&String::from_utf8_lossy(body)),
            Err(why) => why.clone(),
        };
        if !status.is_success() {
            let passing = status.is_server_error() || matches!(status.as_u16(), 408 | 429);
            let sent = if passing { Sent::TryLater } else { Sent::Rejected };
            return Err((sent, format!("HTTP {} {}", status.as_u16(), words())));
        }
        let (field, success) = match self.settings.kind {
            AlertKind::Dingtalk | AlertKind::Wecom => ("errcode", 0),
            AlertKind::Feishu => ("code", 0),
            AlertKind::Bark => ("code", 200),
            AlertKind::Ntfy | AlertKind::Webhook => return Ok(()),
        };
        let answer = serde_json::from_slice::<Value>(body.as_ref().map_err(|_| later(words()))?);
        match answer.ok().and_then(|answer| answer[field].as_i64()) {
            Some(code) if code == success => Ok(()),
            Some(code) if TRY_LATER.contains(&code) => Err(later(words())),
            _ => Err((Sent::Rejected, format!("it answered {}", words()))),
        }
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

//! What all outbound HTTP shares: no redirects, a deadline, and a limit on the answer.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use libdeflater::{DecompressionError, Decompressor};
use parking_lot::Mutex;
use reqwest::{
    Body, ClientBuilder, Response,
    header::{CONTENT_ENCODING, RETRY_AFTER},
    redirect::Policy,
};
use rustls::crypto::ring::{self, kx_group};
use url::Url;

use super::clock;
use crate::domain::calendar::Time;

/// Chooses the cryptography for the whole process. Call it before any client is built.
#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but needs only a C compiler")]
pub fn set_up_tls() {
    let mut provider = ring::default_provider();
    // The first is offered unasked, and P-384 takes many times as long.
    provider.kx_groups = vec![kx_group::X25519, kx_group::SECP256R1, kx_group::SECP384R1];
    provider.install_default().ok();
}

pub fn client(timeout: Duration) -> ClientBuilder {
    reqwest::Client::builder()
        .user_agent(concat!("seatwatch/", env!("CARGO_PKG_VERSION")))
        .redirect(Policy::none())
        .no_proxy()
        .timeout(timeout)
}

/// `limit` counts bytes after decompression.
pub async fn body(response: Response, limit: usize) -> Result<Bytes, String> {
    match Limited::new(Body::from(response), limit).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(over(limit)),
        Err(error) => Err(format!(
            "the answer was cut off: {}",
            anyhow::Error::from_boxed(error).root_cause()
        )),
    }
}

/// Reads answers for a client that does not unzip them. Unzipping one whole takes half the time.
pub struct Unzipper {
    limit: usize,
    /// With room for the longest answer.
    gunzip: Mutex<(Decompressor, Vec<u8>)>,
}

impl Unzipper {
    pub fn new(limit: usize) -> Self {
        Self { limit, gunzip: Mutex::new((Decompressor::new(), vec![0; limit])) }
    }

    pub async fn body(&self, response: Response) -> Result<Bytes, String> {
        let is_zipped = response.headers().get(CONTENT_ENCODING).is_some_and(|name| name == "gzip");
        let sent = body(response, self.limit).await?;
        if !is_zipped || sent.is_empty() {
            return Ok(sent);
        }
        let (gunzip, room) = &mut *self.gunzip.lock();
        match gunzip.gzip_decompress(&sent, room) {
            Ok(length) => Ok(Bytes::copy_from_slice(&room[..length])),
            Err(DecompressionError::InsufficientSpace) => Err(over(self.limit)),
            Err(DecompressionError::BadData) => Err("the answer's gzip is damaged".into()),
        }
    }
}

fn over(limit: usize) -> String {
    format!("the answer is over the limit of {} KiB", limit / 1024)
}

/// The cause of a failed call, without its URL, which may hold a secret.
pub fn cause(error: reqwest::Error) -> String {
    anyhow::Error::from(error.without_url()).root_cause().to_string()
}

/// `Retry-After`, as seconds or as an HTTP date.
pub fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.headers().get(RETRY_AFTER)?.to_str().ok()?.trim();
    let date = || chrono::DateTime::parse_from_rfc2822(value).ok();
    let seconds = value.parse().ok().map(Duration::from_secs);
    seconds.or_else(|| Some(Time::from(date()?).since(clock::now())))
}

pub fn without_login(url: &Url) -> Url {
    let mut url = url.clone();
    // Only a URL without a host refuses this, and it has no login.
    url.set_password(None).and(url.set_username("")).unwrap_or_default();
    url
}

/// Another party's words, cut to what a log line or an error needs.
pub fn excerpt(text: &str) -> String {
    text.trim().chars().filter(|c| !c.is_control()).take(200).collect()
}

/// `base` with more path segments, each escaped.
pub fn below<'a>(base: &Url, segments: impl IntoIterator<Item = &'a str>) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

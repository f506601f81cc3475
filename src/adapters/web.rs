//! What all outbound HTTP shares: no redirects, a deadline, and a limit on the answer.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use reqwest::{Body, ClientBuilder, Response, redirect::Policy};
use url::Url;

/// Chooses the cryptography for the whole process. Call it before any client is built.
#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but needs only a C compiler")]
pub fn set_up_tls() {
    rustls::crypto::ring::default_provider().install_default().ok();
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
        Err(error) if error.is::<LengthLimitError>() => {
            Err(format!("the answer is over the limit of {} KiB", limit / 1024))
        }
        Err(_) => Err("the answer was cut off".into()),
    }
}

/// The cause of a failed call, without its URL, which may hold a secret.
pub fn cause(error: reqwest::Error) -> String {
    anyhow::Error::from(error.without_url()).root_cause().to_string()
}

/// `base` with more path segments, each escaped.
pub fn below<'a>(base: &Url, segments: impl IntoIterator<Item = &'a str>) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

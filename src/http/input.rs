//! Request bodies and queries, with errors that name the field.

use std::time::Duration;

use actix_web::{HttpRequest, http::header, web::Bytes, web::Payload};
use serde::{Deserialize, de::DeserializeOwned, de::IgnoredAny};
use tokio::time::timeout;

use crate::{
    domain::text::Invalid,
    service::{Error, Result},
};

pub const MAX_BODY: usize = 64 << 10;
/// A stalled upload must give back its room at intake.
const UPLOAD: Duration = Duration::from_secs(15);

pub fn too_large(limit: usize) -> Error {
    Error::TooLarge(format!("body: it is over the limit of {} KiB", limit >> 10))
}

/// The size that a request declares, or else `limit`.
pub fn declared_size(request: &HttpRequest, limit: usize) -> Result<usize> {
    let declared = request
        .headers()
        .get(header::CONTENT_LENGTH)
        .and_then(|value| value.to_str().ok()?.parse().ok());
    Some(declared.unwrap_or(limit)).filter(|size| *size <= limit).ok_or_else(|| too_large(limit))
}

pub async fn bytes(payload: Payload, limit: usize) -> Result<Bytes> {
    let late = |_| Error::Unreadable(format!("body: it did not arrive within {UPLOAD:?}"));
    let read = timeout(UPLOAD, payload.to_bytes_limited(limit)).await.map_err(late)?;
    let read = read.map_err(|_| too_large(limit))?;
    read.map_err(|_| Error::Unreadable("body: it was cut off".into()))
}

pub async fn body<T: DeserializeOwned>(payload: Payload) -> Result<T> {
    json(&bytes(payload, MAX_BODY).await?)
}

/// No body, or `null`, gives the default.
pub async fn optional_body<T: DeserializeOwned + Default>(payload: Payload) -> Result<T> {
    match bytes(payload, MAX_BODY).await?.trim_ascii() {
        b"" | b"null" => Ok(T::default()),
        body => json(body),
    }
}

pub fn json<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let is_object = bytes.trim_ascii_start().starts_with(b"{");
    if is_object && let Ok(value) = serde_json::from_slice(bytes) {
        return Ok(value);
    }
    let unreadable =
        |why: &dyn std::fmt::Display| Error::Unreadable(format!("body: it is not JSON: {why}"));
    let text = str::from_utf8(bytes).map_err(|why| unreadable(&why))?;
    serde_json::from_str::<IgnoredAny>(text).map_err(|why| unreadable(&why))?;
    if !is_object {
        return Err(Invalid::new("body", "must be a JSON object").into());
    }
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text))
        .map_err(|error| named(&error, "body"))
}

pub fn query<T: DeserializeOwned>(request: &HttpRequest) -> Result<T> {
    let pairs = url::form_urlencoded::parse(request.query_string().as_bytes());
    // An empty `limit=` is no limit given.
    let given = pairs.filter(|(_, value)| !value.is_empty());
    let text = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
    let pairs = serde_urlencoded::Deserializer::new(url::form_urlencoded::parse(text.as_bytes()));
    serde_path_to_error::deserialize(pairs).map_err(|error| named(&error, "query"))
}

fn named(error: &serde_path_to_error::Error<impl std::fmt::Display>, root: &str) -> Error {
    let (path, message) = (error.path().to_string(), error.inner().to_string());
    let message = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    // The parser quotes a value of the wrong type, which could be an id number.
    let cause = match message.rsplit_once(", expected ") {
        Some((_, wanted)) if message.starts_with("invalid type") => {
            format!("has the wrong type; expected {wanted}")
        }
        _ => message.into(),
    };
    Invalid::new(if path == "." { root.into() } else { path }, cause).into()
}

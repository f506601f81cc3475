//! Request bodies and queries, with errors that name the field.

use std::time::Duration;

use actix_web::{
    HttpRequest,
    http::header,
    web::{Bytes, Payload},
};
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use tokio::time::timeout;

use crate::{
    domain::message::{Arg, Message, msg},
    service::{Error, ErrorKind, Result},
};

pub const MAX_BODY: usize = 64 << 10;
/// A stalled upload must give back its room at intake.
const UPLOAD: Duration = Duration::from_secs(15);

pub fn too_large(limit: usize) -> Error {
    Error::new(ErrorKind::TooLarge, "body", msg::body_too_large(limit >> 10))
}

fn unreadable(cause: Message) -> Error {
    Error::new(ErrorKind::Unreadable, "body", cause)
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
    let late = |_| unreadable(msg::body_too_slow(UPLOAD.as_secs()));
    let read = timeout(UPLOAD, payload.to_bytes_limited(limit)).await.map_err(late)?;
    let read = read.map_err(|_| too_large(limit))?;
    read.map_err(|_| unreadable(msg::body_cut_off()))
}

pub async fn body<T: DeserializeOwned>(payload: Payload) -> Result<T> {
    json(&bytes(payload, MAX_BODY).await?)
}

/// No body, or `null`, gives the default.
pub async fn optional_body<T: DeserializeOwned + Default>(payload: Payload) -> Result<T> {
    optional_json(&bytes(payload, MAX_BODY).await?)
}

pub fn optional_json<T: DeserializeOwned + Default>(bytes: &[u8]) -> Result<T> {
    match bytes.trim_ascii() {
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
    let not_json = |why: String| unreadable(msg::not_json(why));
    let text = str::from_utf8(bytes).map_err(|why| not_json(why.to_string()))?;
    serde_json::from_str::<IgnoredAny>(text).map_err(|why| not_json(why.to_string()))?;
    if !is_object {
        return Err(Error::invalid("body", msg::not_an_object()));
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
    Error::invalid(if path == "." { root } else { &path }, parser_message(message))
}

/// The parser has only English sentences, of which these are the common ones.
fn parser_message(english: &str) -> Message {
    let quoted_after = |start: &str| english.strip_prefix(start)?.split_once('`');
    if let Some((name, _)) = quoted_after("missing field `") {
        msg::missing_field(Arg::field(name))
    } else if let Some((name, known)) = quoted_after("unknown field `") {
        msg::unknown_field(name, known.trim_start_matches(", "))
    } else if let Some((_, wanted)) = english.rsplit_once(", expected ")
        && english.starts_with("invalid type")
    {
        // It quotes the value, which could be an id number.
        msg::wrong_type(wanted)
    } else {
        msg::unreadable_value(english)
    }
}

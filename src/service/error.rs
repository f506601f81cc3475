//! Why a request is refused.

use std::fmt;

use crate::domain::{
    message::{Message, msg},
    order::Refusal,
    storage::{Rejection, Unavailable},
    text::Invalid,
};

#[derive(Debug, Clone, thiserror::Error)]
pub struct Error {
    pub kind: ErrorKind,
    /// The one at fault, where there is one.
    pub field: Option<String>,
    pub cause: Message,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ErrorKind {
    Unreadable,
    Unauthorised,
    Forbidden,
    NotFound,
    Conflict,
    TooLarge,
    Invalid,
    OverQuota,
    Unavailable,
    Damaged,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn new(kind: ErrorKind, field: &str, cause: Message) -> Self {
        Self { kind, field: Some(field.into()), cause }
    }

    pub fn unauthorised(cause: Message) -> Self {
        Self::new(ErrorKind::Unauthorised, "Authorization", cause)
    }

    pub fn forbidden(cause: Message) -> Self {
        Self::new(ErrorKind::Forbidden, "Authorization", cause)
    }

    pub fn not_found(field: &str, cause: Message) -> Self {
        Self::new(ErrorKind::NotFound, field, cause)
    }

    pub fn conflict(field: &str, cause: Message) -> Self {
        Self::new(ErrorKind::Conflict, field, cause)
    }

    pub fn invalid(field: &str, cause: Message) -> Self {
        Self::new(ErrorKind::Invalid, field, cause)
    }

    pub fn unavailable(cause: Message) -> Self {
        Self { kind: ErrorKind::Unavailable, field: None, cause }
    }

    pub fn damaged() -> Self {
        Self { kind: ErrorKind::Damaged, field: None, cause: msg::order_damaged() }
    }

    pub fn no_such_order() -> Self {
        Self::not_found("id", msg::no_such_order())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.field.iter().try_for_each(|field| write!(out, "{field}: "))?;
        self.cause.fmt(out)
    }
}

impl From<Invalid> for Error {
    fn from(Invalid { field, cause }: Invalid) -> Self {
        Self::invalid(&field, cause)
    }
}

impl From<Unavailable> for Error {
    /// The driver's own words can name hosts and users, so they go to the log alone.
    fn from(error: Unavailable) -> Self {
        tracing::warn!("{error}");
        Self::unavailable(msg::database_fails())
    }
}

impl From<Rejection> for Error {
    fn from(rejection: Rejection) -> Self {
        match rejection {
            Rejection::Missing | Rejection::Fenced => Self::no_such_order(),
            Rejection::Refused(Refusal::Invalid(invalid)) => invalid.into(),
            Rejection::Refused(other) => Self { kind: ErrorKind::Conflict, ..other.fault().into() },
        }
    }
}

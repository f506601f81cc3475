//! The one error envelope, RFC 9457, alone or among the results for many orders.

use actix_web::{
    HttpResponse, ResponseError,
    http::{StatusCode, header},
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    domain::{message::Message, order::OrderView},
    service::{Error, ErrorKind},
};

pub const MEDIA_TYPE: &str = "application/problem+json";

#[derive(Serialize, ToSchema)]
pub struct Problem {
    #[serde(rename = "type")]
    kind: &'static str,
    title: &'static str,
    status: u16,
    /// The field at fault, and the cause.
    #[schema(example = "dates: all are past; today is 2027-01-20 in Beijing")]
    detail: String,
    /// The one at fault, where there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
    /// The cause alone.
    #[serde(flatten)]
    cause: Message,
}

impl Problem {
    pub fn new(status: StatusCode, error: &Error) -> Self {
        Self {
            kind: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            detail: error.to_string(),
            field: error.field.clone(),
            cause: error.cause.clone(),
        }
    }
}

impl From<&Error> for Problem {
    fn from(error: &Error) -> Self {
        Self::new(error.status_code(), error)
    }
}

#[derive(Serialize, ToSchema)]
pub struct BatchResults {
    /// One for each order, in the order sent.
    pub results: Vec<BatchResult>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize, ToSchema)]
pub struct BatchResult {
    /// As for one order.
    status: u16,
    order: Option<OrderView>,
    problem: Option<Problem>,
}

impl BatchResult {
    pub fn of(outcome: Result<(StatusCode, Option<OrderView>), Error>) -> Self {
        match outcome.map_err(|error| Problem::from(&error)) {
            Ok((status, order)) => Self { status: status.as_u16(), order, problem: None },
            Err(problem) => Self { status: problem.status, order: None, problem: Some(problem) },
        }
    }
}

impl ResponseError for Error {
    fn status_code(&self) -> StatusCode {
        match self.kind {
            ErrorKind::Unreadable => StatusCode::BAD_REQUEST,
            ErrorKind::Unauthorised => StatusCode::UNAUTHORIZED,
            ErrorKind::Forbidden => StatusCode::FORBIDDEN,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Conflict => StatusCode::CONFLICT,
            ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorKind::Invalid => StatusCode::UNPROCESSABLE_ENTITY,
            ErrorKind::OverQuota => StatusCode::TOO_MANY_REQUESTS,
            ErrorKind::Damaged => StatusCode::INTERNAL_SERVER_ERROR,
            ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        }
    }

    fn error_response(&self) -> HttpResponse {
        let mut response = HttpResponse::build(self.status_code());
        match self.kind {
            ErrorKind::Unauthorised => response.insert_header((header::WWW_AUTHENTICATE, "Bearer")),
            ErrorKind::Unavailable => response.insert_header((header::RETRY_AFTER, "1")),
            _ => &mut response,
        }
        .content_type(MEDIA_TYPE)
        .json(Problem::from(self))
    }
}

//! One function for each thing that a user can do. Each file has one service, whose fields are
//! all that it may touch.

pub mod access;
pub mod cluster;
pub mod distributors;
pub mod events;
pub mod explain;
pub mod frequency;
pub mod holds;
pub mod intake;
pub mod intake_gate;
pub mod orders;
pub mod reconciling;
pub mod refunds;
pub mod seats;
pub mod statements;

use std::sync::Arc;

use crate::{
    adapters::{cache::SeatCache, clock, latest::Latest},
    domain::{
        order::{OrderView, Refusal},
        plan::advice::{Adviser, NO_DIRECT_TRAIN},
        railway::stations::Stations,
        storage::{Record, Rejection, Unavailable},
        text::{self, Invalid},
    },
};

/// Each message starts with the field at fault, where there is one.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Unreadable(String),
    #[error("Authorization: {0}")]
    Unauthorised(&'static str),
    #[error("Authorization: this needs {0}")]
    Forbidden(&'static str),
    #[error("{0}")]
    NotFound(&'static str),
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    TooLarge(String),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error("max_live_orders: the quota of {0} live orders is used up")]
    OverQuota(u32),
    #[error("{0}")]
    Unavailable(String),
    #[error("the order exists, but its stored row is damaged; the operator has been alerted")]
    Damaged,
}

pub type Result<T> = std::result::Result<T, Error>;

const NO_SUCH_ORDER: Error = Error::NotFound("id: no such order");

impl From<Unavailable> for Error {
    /// The driver's own words can name hosts and users, so they go to the log alone.
    fn from(error: Unavailable) -> Self {
        tracing::warn!("{error}");
        Self::Unavailable(
            "the database is not answering, or takes no writes; it is safe to send the same request again".into(),
        )
    }
}

impl From<Rejection> for Error {
    fn from(rejection: Rejection) -> Self {
        match rejection {
            Rejection::Missing | Rejection::Fenced => NO_SUCH_ORDER,
            Rejection::Refused(Refusal::Invalid(invalid)) => invalid.into(),
            Rejection::Refused(conflict) => Self::Conflict(conflict.to_string()),
        }
    }
}

fn fetched(stations: &Latest<Stations>) -> Result<Arc<Stations>> {
    let table = Some(stations.get()).filter(|table| !table.all().is_empty());
    table.ok_or_else(|| {
        Error::Unavailable("the station table is not yet fetched from the railway".into())
    })
}

/// An order, with a warning if the last polls show no direct train for it. That is not stored,
/// since a timetable can change.
fn view(record: Record, seats: &SeatCache, table: &Stations) -> OrderView {
    let adviser = Adviser { order: &record.order, polls: seats, table, now: clock::now() };
    let warning = adviser.sees_no_direct_train().then(|| NO_DIRECT_TRAIN.into());
    let mut view = record.view();
    view.warnings.extend(warning);
    view
}

/// An operator's reason, for the audit trail.
fn reason(typed: &str) -> Result<String> {
    const LONGEST: usize = 1000;
    text::check("reason", typed.trim(), LONGEST)?;
    Ok(typed.trim().into())
}

/// Refuses `what`, which starts with its field, while a node could misread it.
fn require_upgraded(outdated_nodes: &[String], what: &str) -> Result<()> {
    if outdated_nodes.is_empty() {
        return Ok(());
    }
    Err(Error::Conflict(format!("{what}; upgrade or forget {}", outdated_nodes.join(", "))))
}

/// The size of a page: 100 unless given, and at most 1,000.
fn page_size(limit: Option<u64>) -> Result<u64> {
    match limit.unwrap_or(100) {
        limit @ 1..=1000 => Ok(limit),
        _ => Err(Invalid::new("limit", "must be from 1 to 1000").into()),
    }
}

fn cursor(typed: Option<&str>) -> Result<Option<i64>> {
    let read = |typed: &str| {
        typed.parse().map_err(|_| Invalid::new("cursor", "is not a next_cursor of this list"))
    };
    Ok(typed.filter(|typed| !typed.is_empty()).map(read).transpose()?)
}

/// Where a list goes on from, and how long a page is.
#[derive(serde::Deserialize, utoipa::IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The `next_cursor` of the last answer.
    pub cursor: Option<String>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    pub limit: Option<u64>,
}

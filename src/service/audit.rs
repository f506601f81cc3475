//! Reading the audit trail.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Result, cursor, given, page_size};
use crate::{
    adapters::{
        clock,
        store::{AuditEntry, AuditFilter, Store},
    },
    domain::calendar::Span,
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AuditQuery {
    /// An operator's name, or `admin` for the admin key.
    operator: Option<String>,
    /// The start of an action, such as `order.`.
    action: Option<String>,
    /// Words in the entry, such as an order's id, its reference or a reason.
    q: Option<String>,
    /// A time, or a Beijing day.
    since: Option<String>,
    /// A time, or a Beijing day.
    until: Option<String>,
    /// The `next_cursor` of the last answer.
    cursor: Option<String>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<u64>,
}

#[derive(Serialize, ToSchema)]
pub struct AuditPage {
    /// Newest first.
    entries: Vec<AuditEntry>,
    next_cursor: Option<String>,
}

pub struct AuditTrail {
    pub store: Arc<Store>,
}

impl AuditTrail {
    pub async fn page(&self, query: AuditQuery) -> Result<AuditPage> {
        let limit = page_size(query.limit)?;
        let filter = AuditFilter {
            operator: given(&query.operator).map(String::from),
            action_prefix: given(&query.action).map(String::from),
            words: given(&query.q).map(String::from),
            span: Span::typed(given(&query.since), given(&query.until), clock::now().day())?,
            before: cursor(query.cursor.as_deref())?,
        };
        let rows = self.store.audit_trail(filter, limit).await?;
        let next_cursor = rows.get(limit as usize - 1).map(|(id, _)| id.to_string());
        Ok(AuditPage { entries: rows.into_iter().map(|(_, entry)| entry).collect(), next_cursor })
    }
}

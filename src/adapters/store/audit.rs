//! The trail of what operators did.

use sea_orm::{
    ColumnTrait, Condition, DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder, QuerySelect,
    sea_query::{ExprTrait, LikeExpr},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    DbResult, Result, Store, bulk, json,
    meta::{Counter, raise},
    printable,
    tables::audit::{Column, Entity, Model},
    timely,
};
use crate::{
    adapters::unreadable,
    domain::{
        calendar::{Span, Time},
        message::{Message, msg},
        operator::Role,
    },
};

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct AuditEntry {
    pub at: Time,
    /// Who did it, and from which address.
    pub actor: String,
    /// Whose key it was: `admin` for the admin key. Null for a node or a distributor.
    #[schema(required)]
    pub operator: Option<String>,
    pub action: String,
    pub detail: String,
    #[serde(flatten)]
    pub facts: Facts,
}

// Stored as JSON.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = AuditFacts)]
pub struct Facts {
    #[schema(required)]
    pub role: Option<Role>,
    /// What was done, as a sentence without its subject.
    pub message: Message,
    /// Each with a field's old and new value.
    pub changes: Vec<Message>,
}

#[derive(Default)]
pub struct AuditFilter {
    pub operator: Option<String>,
    pub action_prefix: Option<String>,
    /// A part of the detail, or of a value in the message.
    pub words: Option<String>,
    pub span: Span,
    pub before: Option<i64>,
}

impl AuditEntry {
    pub fn new(at: Time, actor: String, action: &str, detail: String, message: Message) -> Self {
        let facts = Facts { role: None, message, changes: Vec::new() };
        Self { at, actor, operator: None, action: action.into(), detail, facts }
    }

    pub fn with_changes(mut self, changes: Vec<Message>) -> Self {
        self.facts.changes = changes;
        self
    }

    /// Call it last in a transaction.
    pub(super) async fn write(self, txn: &DatabaseTransaction) -> DbResult<()> {
        let row = Model {
            id: raise(txn, Counter::AuditId.into(), 0, 1).await?,
            at: self.at.0,
            actor: printable(&self.actor),
            action: self.action,
            detail: printable(&self.detail),
            operator: self.operator,
            facts: Some(json(&self.facts)),
        };
        bulk::insert(txn, vec![row]).await
    }

    fn read(Model { at, actor, operator, action, detail, facts, .. }: Model) -> Self {
        let parse = |stored: String| {
            unreadable::or_report(
                "audit",
                "a line of the audit trail",
                serde_json::from_str(&stored),
            )
        };
        let bare = Self::new(Time(at), actor, &action, detail.clone(), msg::verbatim(detail));
        Self { operator, facts: facts.and_then(parse).unwrap_or(bare.facts), ..bare }
    }
}

/// A pattern in which `text` stays text.
fn like(before: &str, text: &str) -> LikeExpr {
    let text = printable(text).replace('!', "!!").replace('%', "!%").replace('_', "!_");
    LikeExpr::new(format!("{before}{text}%")).escape('!')
}

impl Store {
    pub async fn audit(&self, entry: AuditEntry) -> Result<()> {
        self.write(async |txn| entry.write(txn).await).await
    }

    /// Newest first, each with the cursor that continues after it.
    pub async fn audit_trail(
        &self,
        filter: AuditFilter,
        limit: u64,
    ) -> Result<Vec<(i64, AuditEntry)>> {
        let holds = |words: String| {
            Column::Detail.like(like("%", &words)).or(Column::Facts.like(like("%", &words)))
        };
        let wanted = Condition::all()
            .add_option(filter.before.map(|id| Column::Id.lt(id)))
            .add_option(filter.operator.map(|name| Column::Operator.eq(printable(&name))))
            .add_option(filter.action_prefix.map(|start| Column::Action.like(like("", &start))))
            .add_option(filter.words.map(holds))
            .add_option(filter.span.since.map(|since| Column::At.gte(since.0)))
            .add_option(filter.span.until.map(|until| Column::At.lte(until.0)));
        let query = Entity::find().filter(wanted).order_by_desc(Column::Id).limit(limit);
        let rows = timely(query.all(&self.reader)).await?;
        Ok(rows.into_iter().map(|row| (row.id, AuditEntry::read(row))).collect())
    }

    pub async fn purge_audit(&self, before: Time) -> Result<()> {
        timely(Entity::delete_many().filter(Column::At.lt(before.0)).exec(&self.writer))
            .await
            .map(drop)
    }
}

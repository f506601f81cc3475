//! Statements, and each supplier's figures. A statement is written as it is read, a page at a time.

mod document;

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use futures_util::{Stream, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use self::document::Writer;
pub use self::document::{Format, Statement};
use super::{Result, access::Caller, distributors::Distributors};
use crate::{
    adapters::{
        clock,
        documents::Documents,
        store::{SalesFilter, Store, SupplierAnswers},
    },
    domain::{
        calendar::{Day, Days},
        cluster::heartbeat::Heartbeat,
        order::Abilities,
        statement::{Totals, share},
        text::{self, one_of},
    },
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct StatementQuery {
    /// The first Beijing day. Today unless given.
    from: Option<String>,
    /// The last. At most 366 days in all.
    to: Option<String>,
    /// For the admin: one distributor's.
    distributor: Option<String>,
    supplier: Option<String>,
    #[param(value_type = Option<Format>)]
    format: Option<String>,
    /// List only the first so many lines. The totals are still of all.
    #[param(value_type = Option<u64>, maximum = 4_294_967_295u32)]
    max_lines: Option<u32>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DaysQuery {
    /// The first Beijing day. Today unless given.
    from: Option<String>,
    to: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct SupplierList {
    from: Day,
    to: Day,
    /// In the order of the settings.
    suppliers: Vec<SupplierFigures>,
}

#[derive(Serialize, ToSchema)]
struct SupplierFigures {
    name: String,
    waitlist: bool,
    refunds: bool,
    listing: bool,
    /// Requests for a hold that it granted or refused.
    answers: i64,
    granted: i64,
    /// `granted` out of `answers`.
    win_rate: Option<f64>,
    /// From seeing the seats to its answer.
    mean_answer_ms: Option<i64>,
    totals: Totals,
}

pub struct Statements {
    pub suppliers: Vec<Abilities>,
    pub store: Arc<Store>,
    pub documents: Arc<Documents>,
    pub distributors: Arc<Distributors>,
}

/// A statement that has begun. If the database fails later, its body ends in an error.
pub struct Download<S> {
    pub format: Format,
    pub days: Days,
    pub body: S,
}

impl Statements {
    pub async fn statement(
        &self,
        caller: &Caller,
        query: StatementQuery,
    ) -> Result<Download<impl Stream<Item = Result<Bytes>> + use<>>> {
        let days = Days::typed(query.from.as_deref(), query.to.as_deref(), clock::now().day())?;
        let format = query.format.map(|typed| one_of("format", &text::word(&typed))).transpose()?;
        let format = format.unwrap_or(Format::Json);
        let filter = SalesFilter {
            days: Some(days),
            distributor: self.distributors.in_view_of(caller, query.distributor.as_deref()).await?,
            supplier: self.distributors.supplier_named(query.supplier.as_deref()).await?,
        };
        let store = self.store.clone();
        self.documents.refresh().await?;
        let mut writer = Writer::new(format, days, query.max_lines, &self.documents);
        writer.is_complete = store.is_backfilled().await?
            && !self.documents.cluster().get().working().any(Heartbeat::is_outdated);
        // An order that has no ticket has no supplier either.
        if filter.supplier.is_none() {
            writer.count_orders(store.order_groups(days, filter.distributor).await?);
        }
        let first = store.sales(&filter, None).await?;

        let body = stream::try_unfold(Some((writer, first)), move |state| {
            let (store, filter) = (store.clone(), filter.clone());
            async move {
                let Some((mut writer, page)) = state else { return Ok(None) };
                let Some(last) = page.last() else { return Ok(Some((writer.end(), None))) };
                let next = store.sales(&filter, Some(&last.sale)).await?;
                Ok(Some((writer.page(page), Some((writer, next)))))
            }
        });
        // An empty piece would end the answer.
        let body = body.try_filter(|bytes| std::future::ready(!bytes.is_empty()));
        Ok(Download { format, days, body })
    }

    pub async fn suppliers(&self, query: DaysQuery) -> Result<SupplierList> {
        let days = Days::typed(query.from.as_deref(), query.to.as_deref(), clock::now().day())?;
        let mut answers = self.store.supplier_answers(days).await?;
        let mut totals: BTreeMap<String, Totals> = BTreeMap::new();
        let filter = SalesFilter { days: Some(days), ..SalesFilter::default() };
        let mut page = self.store.sales(&filter, None).await?;
        while let Some(last) = page.last() {
            for one in &page {
                totals.entry(one.sale.supplier.clone()).or_default().add(&one.sale);
            }
            page = self.store.sales(&filter, Some(&last.sale)).await?;
        }
        let figures = |Abilities { name, waitlist, refunds, listing, .. }| {
            let SupplierAnswers { answers, granted, waited_ms } =
                answers.remove(&name).unwrap_or_default();
            SupplierFigures {
                totals: totals.remove(&name).unwrap_or_default(),
                name,
                waitlist,
                refunds,
                listing,
                answers,
                granted,
                win_rate: share(granted, answers),
                mean_answer_ms: waited_ms.checked_div(answers),
            }
        };
        let suppliers = self.suppliers.iter().cloned().map(figures).collect();
        Ok(SupplierList { from: days.first, to: days.last, suppliers })
    }
}

//! Reconciling with suppliers on request, and what has been found.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;
use utoipa::ToSchema;

use super::{Error, Result, access::Staff, holds::Dismissal};
use crate::{
    actors::{reconciler::Caller, supervisor::Address},
    adapters::{clock, documents::Documents, store::Store},
    domain::{
        calendar::Time,
        message::msg,
        order::{Abilities, HoldId},
        reconciling::{
            reconciler::{Input, NotReconciled},
            report::{Finding, Reconciliation, Report},
        },
        storage::high_water::Loss,
        text::Invalid,
    },
};

const USUAL_SPAN: Duration = Duration::from_secs(24 * 3600);

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReconcileRequest {
    /// A day ago unless given.
    #[schema(format = DateTime)]
    since: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Reconciliation)]
pub struct ReconciliationView {
    /// The last run. The runs for one loss are added up.
    #[schema(required)]
    last: Option<Report>,
    /// From any run, until a later one explains it or an operator dismisses it.
    unexplained: Vec<Finding>,
    /// When the last complete nightly run began.
    #[schema(required)]
    nightly_at: Option<Time>,
    /// The loss that pauses booking now.
    #[schema(required)]
    lost: Option<Loss>,
    /// The last one that was reconciled, for distributors to be told of.
    #[schema(required)]
    last_loss: Option<Loss>,
    /// `booking.resume_after_loss`.
    resume_after_loss: bool,
    /// The suppliers that can be reconciled.
    with_listing: Vec<String>,
    /// While there is any, only an operator resumes booking after a loss.
    without_listing: Vec<String>,
}

pub struct Reconciling {
    pub suppliers: Vec<Abilities>,
    pub resumes: bool,
    pub store: Arc<Store>,
    pub documents: Arc<Documents>,
    pub reconciler: Address<Input<Caller>>,
}

impl Reconciling {
    pub async fn reconcile(&self, by: &Staff, request: ReconcileRequest) -> Result<Report> {
        let now = clock::now();
        let since = request.since.map(|typed| typed.parse::<Time>()).transpose();
        let since =
            since.map_err(|why| Invalid::new("since", why))?.unwrap_or(now.before(USUAL_SPAN));
        if since > now {
            return Err(Invalid::new("since", msg::still_to_come(since)).into());
        }
        if !self.suppliers.iter().any(|one| one.listing) {
            return Err(Error::conflict("listing", msg::no_supplier_lists()));
        }
        let (caller, answer) = oneshot::channel();
        self.reconciler.send(Input::Asked(since, caller));
        let report = match answer.await.unwrap_or(Err(NotReconciled::Busy)) {
            Ok(report) => report,
            Err(NotReconciled::Unavailable(why)) => return Err(why.into()),
            Err(NotReconciled::Busy) => return Err(Error::unavailable(msg::reconciling_busy())),
        };
        let summary = report.summary();
        let audit =
            by.did("suppliers.reconciled", summary.to_string(), msg::did_reconcile(summary));
        self.store.audit(audit).await?;
        Ok(report)
    }

    pub async fn reconciliation(&self) -> Result<ReconciliationView> {
        let Reconciliation { last, unexplained, nightly_at, last_loss, .. } =
            self.store.reconciliation().await?;
        let names = |listing: bool| {
            let those = self.suppliers.iter().filter(|one| one.listing == listing);
            those.map(|one| one.name.clone()).collect()
        };
        Ok(ReconciliationView {
            last,
            unexplained,
            nightly_at,
            lost: self.documents.frequency().get().value.lost,
            last_loss,
            resume_after_loss: self.resumes,
            with_listing: names(true),
            without_listing: names(false),
        })
    }

    pub async fn dismiss(&self, by: &Staff, id: HoldId, dismissal: Dismissal) -> Result<()> {
        let reason = super::reason(&dismissal.reason)?;
        let audit = by.did(
            "finding.dismissed",
            format!("{id}: {reason}"),
            msg::did_dismiss_finding(&id, reason),
        );
        let was_there = self.store.dismiss_finding(&id, audit).await?;
        was_there.then_some(()).ok_or_else(|| Error::not_found("id", msg::no_such_finding()))
    }
}

//! What a run of reconciling found, and what is kept from one run to the next.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::listing::ListedKind;
use crate::domain::{
    calendar::Time,
    message::{Message, msg},
    order::{HoldId, want::OrderId},
    storage::high_water::Loss,
};

/// In each list. Anything beyond is counted in `omitted`.
const MAX_FINDINGS: usize = 1000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    /// Its own id, whatever its kind.
    pub hold_id: HoldId,
    pub kind: ListedKind,
    pub supplier: String,
    pub order_id: Option<OrderId>,
    pub detail: String,
    pub message: Option<Message>,
}

impl Finding {
    pub(super) fn saying(self, message: Message) -> Self {
        Self { detail: message.to_string(), message: Some(message), ..self }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ListingFailure {
    pub supplier: String,
    pub cause: String,
    pub message: Option<Message>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
#[schema(as = ReconcileReport)]
pub struct Report {
    pub since: Time,
    /// When the run began.
    pub at: Time,
    /// Holds, entries and refunds that were compared.
    pub compared: u64,
    pub adopted: Vec<Finding>,
    /// Open holds and entries that the database did not know, and that are now closed.
    pub released: Vec<Finding>,
    pub unexplained: Vec<Finding>,
    /// Findings beyond the first 1,000 of a list.
    pub omitted: u64,
    /// The suppliers that could not be compared to the end.
    pub failed: Vec<ListingFailure>,
    /// The suppliers without `listing`.
    pub skipped: Vec<String>,
}

/// Why a run was made.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Occasion {
    Asked,
    Nightly,
    Loss(Loss),
}

/// A run that is over.
#[derive(Debug, Clone)]
pub struct Ended {
    pub report: Report,
    pub occasion: Occasion,
    /// The earlier findings that it saw, and found in order.
    pub explained: Vec<HoldId>,
    /// Nothing that it saw needs another run.
    pub is_complete: bool,
    /// It has proved that booking may go on after its loss.
    pub ends_loss: bool,
}

/// Stored as JSON.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reconciliation {
    pub last: Option<Report>,
    /// From any run, until a later one explains it or an operator dismisses it.
    pub unexplained: Vec<Finding>,
    /// The latest last.
    pub dismissed: Vec<HoldId>,
    /// When the last complete nightly run began.
    pub nightly_at: Option<Time>,
    pub last_loss: Option<Loss>,
}

impl Report {
    pub(super) fn add(&mut self, list: fn(&mut Self) -> &mut Vec<Finding>, finding: Finding) {
        if list(self).len() < MAX_FINDINGS {
            list(self).push(finding);
        } else {
            self.omitted += 1;
        }
    }

    pub fn summary(&self) -> Message {
        let [adopted, released, unexplained] =
            [&self.adopted, &self.released, &self.unexplained].map(Vec::len);
        let counts = msg::reconciled(self.since, self.compared, adopted, released, unexplained);
        let failure = |one: &ListingFailure| {
            msg::because(&one.supplier, Message::behind(&one.cause, &one.message))
        };
        self.failed.iter().map(failure).fold(counts, msg::and_also)
    }
}

impl Reconciliation {
    pub fn add(&mut self, run: &Ended) {
        let Ended { report, explained, .. } = run;
        let is_found_again = |id: &HoldId| report.unexplained.iter().any(|new| new.hold_id == *id);
        self.unexplained
            .retain(|old| !explained.contains(&old.hold_id) && !is_found_again(&old.hold_id));
        let found = report.unexplained.iter().filter(|new| !self.dismissed.contains(&new.hold_id));
        self.unexplained.extend(found.cloned());
        self.unexplained.truncate(MAX_FINDINGS);

        let mut last = report.clone();
        match run.occasion {
            Occasion::Nightly if run.is_complete => self.nightly_at = Some(report.at),
            // A loss takes several runs, and the first does most of the work.
            Occasion::Loss(loss) => {
                let is_same = self.last_loss.is_some_and(|known| known.from == loss.from);
                if let Some(earlier) =
                    self.last.take().filter(|one| is_same && one.since == last.since)
                {
                    last.adopted.splice(..0, earlier.adopted);
                    last.released.splice(..0, earlier.released);
                    last.adopted.truncate(MAX_FINDINGS);
                    last.released.truncate(MAX_FINDINGS);
                }
                self.last_loss = Some(loss);
            }
            _ => {}
        }
        self.last = Some(last);
    }

    /// Returns whether it was unexplained.
    pub fn dismiss(&mut self, id: &HoldId) -> bool {
        let was_there = self.unexplained.extract_if(.., |one| one.hold_id == *id).count() > 0;
        self.dismissed.extend(was_there.then(|| id.clone()));
        self.dismissed.drain(..self.dismissed.len().saturating_sub(MAX_FINDINGS));
        was_there
    }
}

//! Placing orders.

use std::time::Duration;

use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::timeout,
};

use super::{Error, Result, Service};
use crate::{
    adapters::{
        clock,
        store::{Admission, Distributor},
    },
    domain::order::{Intake, OrderRequest, OrderView},
};

/// Request bodies that may wait for the database, in KiB. Each counts for at least 16.
const WAITING_KIB: usize = 16 << 10;
const LEAST_KIB: usize = 16;
/// Intake is serial in SQL. More transactions would only hold connections that holds need.
const TRANSACTIONS: usize = 2;
const LONGEST_WAIT: Duration = Duration::from_secs(3);
const DEADLINE: Duration = Duration::from_millis(4700);

pub(super) struct Gate {
    waiting: Semaphore,
    writing: Semaphore,
}

impl Default for Gate {
    fn default() -> Self {
        Self { waiting: Semaphore::new(WAITING_KIB), writing: Semaphore::new(TRANSACTIONS) }
    }
}

pub struct Placed {
    pub order: OrderView,
    /// False for a repeat of an order that was accepted before.
    pub is_new: bool,
}

fn overloaded() -> Error {
    Error::Unavailable(
        "orders are arriving faster than the database takes them; send this again shortly".into(),
    )
}

impl Service {
    /// Room for a body of this size. Take it before reading the body.
    pub fn intake_room(&self, bytes: usize) -> Result<SemaphorePermit<'_>> {
        self.intake
            .waiting
            .try_acquire_many((bytes >> 10).max(LEAST_KIB) as u32)
            .map_err(|_| overloaded())
    }

    /// One result for each request. A request that could not be read passes through as its error.
    pub async fn place(
        &self,
        by: &Distributor,
        requests: Vec<Result<OrderRequest>>,
        dry_run: bool,
    ) -> Result<Vec<Result<Placed>>> {
        let (hub, stations) = (&self.hub, self.stations()?);
        let intake = Intake {
            stations: &stations,
            now: clock::now(),
            max_priority: by.max_priority,
            has_suppliers: !hub.suppliers.is_empty(),
            outdated_nodes: &hub.outdated_nodes(),
        };
        let mut submissions = Vec::with_capacity(requests.len());
        let mut submit = |request| submissions.push(hub.store.submission(request, by.id, &intake));
        let slots: Vec<Result<()>> =
            requests.into_iter().map(|request| request.map(&mut submit)).collect();
        let admit = async {
            let _turn = timeout(LONGEST_WAIT, self.intake.writing.acquire())
                .await
                .map_err(|_| overloaded())?;
            Result::Ok(hub.store.admit(by, submissions, &intake, dry_run).await?)
        };
        let (admissions, news) = timeout(DEADLINE, admit).await.map_err(|_| overloaded())??;
        for (shard, changes) in news {
            hub.bus.send_changes(shard, changes);
        }
        let mut results = admissions.into_iter().map(placed);
        Ok(slots
            .into_iter()
            .filter_map(|slot| slot.map_or_else(|error| Some(Err(error)), |()| results.next()))
            .collect())
    }
}

fn placed(admission: Admission) -> Result<Placed> {
    match admission {
        Admission::Created(record) => Ok(Placed { order: record.view(), is_new: true }),
        Admission::Repeated(record) => Ok(Placed { order: record.view(), is_new: false }),
        Admission::Conflict => {
            Err(Error::Conflict("reference: it is in use for an order with other content".into()))
        }
        Admission::Invalid(invalid) => Err(invalid.into()),
        Admission::OverQuota(quota) => Err(Error::OverQuota(quota)),
    }
}

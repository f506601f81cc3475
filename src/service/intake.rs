//! Placing orders.

use std::{sync::Arc, time::Duration};

use tokio::{sync::OwnedSemaphorePermit, time::timeout};

use super::{Error, ErrorKind, Result, access::Staff, intake_gate::Gate};
use crate::{
    adapters::{
        bus::Bus,
        cache::SeatCache,
        clock,
        latest::Latest,
        store::{Admission, Store},
    },
    domain::{
        calendar::SalesRules,
        cluster::status::ClusterStatus,
        message::msg,
        order::{Abilities, Distributor, Intake, OrderRequest, OrderView},
        railway::stations::Stations,
        storage::Record,
    },
};

const LONGEST_WAIT: Duration = Duration::from_secs(3);
const DEADLINE: Duration = Duration::from_millis(4700);

pub struct Placed {
    pub order: OrderView,
    /// False for a repeat of an order that was accepted before.
    pub is_new: bool,
}

fn overloaded() -> Error {
    Error::unavailable(msg::overloaded())
}

pub struct IntakeService {
    pub node: String,
    pub rules: SalesRules,
    pub suppliers: Vec<Abilities>,
    pub store: Arc<Store>,
    pub bus: Arc<Bus>,
    pub seats: Arc<SeatCache>,
    pub stations: Latest<Stations>,
    pub cluster: Latest<ClusterStatus>,
    pub gate: Gate,
}

impl IntakeService {
    /// Room for a body of this size. Take it before reading the body.
    pub fn intake_room(&self, by: &Distributor, bytes: usize) -> Result<OwnedSemaphorePermit> {
        self.gate.room(by.id, bytes).ok_or_else(overloaded)
    }

    /// One result for each request. A request that could not be read passes through as its error.
    pub async fn place(
        &self,
        by: &Distributor,
        requests: impl ExactSizeIterator<Item = Result<OrderRequest>>,
        dry_run: bool,
    ) -> Result<Vec<Result<Placed>>> {
        let place_all = async {
            let turn = timeout(LONGEST_WAIT, self.gate.request_turn(by.id)).await;
            let _turn = turn.map_err(|_| overloaded())?;
            let (mut requests, mut results) = (requests, Vec::new());
            while requests.len() > 0 {
                // A dry run stores nothing, so only a whole one sees a reference repeated.
                let size = if dry_run { usize::MAX } else { self.gate.slice(by.id) };
                results.extend(self.place_slice(by, requests.by_ref().take(size), dry_run).await?);
            }
            Ok(results)
        };
        timeout(DEADLINE, place_all).await.map_err(|_| overloaded())?
    }

    /// For the orders that an operator has placed on a distributor's behalf.
    pub async fn audit<'a>(
        &self,
        by: &Staff,
        owner: &Distributor,
        placed: impl Iterator<Item = &'a Placed>,
    ) -> Result<()> {
        let (new, name): (Vec<_>, _) = (placed.filter(|one| one.is_new).collect(), &owner.name);
        let (detail, message) = match new[..] {
            [] => return Ok(()),
            [Placed { order, .. }] => {
                (format!("order {}", order.id), msg::did_place_order(&order.asked.reference, name))
            }
            _ => (format!("{} orders", new.len()), msg::did_place_orders(new.len(), name)),
        };
        let entry = by.did("order.accepted", format!("{detail} for {name}"), message);
        Ok(self.store.audit(entry).await?)
    }

    /// In one transaction.
    async fn place_slice(
        &self,
        by: &Distributor,
        requests: impl Iterator<Item = Result<OrderRequest>>,
        dry_run: bool,
    ) -> Result<Vec<Result<Placed>>> {
        let stations = super::fetched(&self.stations)?;
        let intake = Intake {
            stations: &stations,
            now: clock::now(),
            max_priority: by.max_priority,
            suppliers: &by.usable(&self.suppliers),
            outdated_nodes: &self.cluster.get().outdated_nodes(&self.node),
        };
        let mut submissions = Vec::new();
        let mut submit = |request| submissions.push(self.store.submission(request, by.id, &intake));
        let slots: Vec<Result<()>> = requests.map(|request| request.map(&mut submit)).collect();
        let turn = self.gate.transaction_turn().await;
        let (admissions, news) = self.store.admit(by, submissions, &intake, dry_run).await?;
        drop(turn);
        self.bus.send_all_changes(news);
        let view = |record| super::view(record, &self.seats, &stations, &self.rules);
        let mut results = admissions.into_iter().map(|one| placed(one, view));
        Ok(slots
            .into_iter()
            .filter_map(|slot| slot.map_or_else(|error| Some(Err(error)), |()| results.next()))
            .collect())
    }
}

fn placed(admission: Admission, view: impl Fn(Record) -> OrderView) -> Result<Placed> {
    match admission {
        Admission::Created(record) => Ok(Placed { order: view(record), is_new: true }),
        Admission::Repeated(record) => Ok(Placed { order: view(record), is_new: false }),
        Admission::Conflict => Err(Error::conflict("reference", msg::reference_in_use())),
        Admission::Damaged => Err(Error::damaged()),
        Admission::Invalid(invalid) => Err(invalid.into()),
        Admission::OverQuota(quota) => {
            Err(Error::new(ErrorKind::OverQuota, "max_live_orders", msg::over_quota(quota)))
        }
    }
}

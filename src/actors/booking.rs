//! Runs the booking core.

use std::sync::Arc;

use futures_util::FutureExt;

use super::{
    driver::Performer,
    loss_guard::{Caller, clear},
    recorder::Recorders,
    supervisor::Address,
};
use crate::{
    adapters::{
        cache::SeatCache,
        clock,
        latest::{Latest, Publisher},
        log::log,
        metrics::METRICS,
        store::Store,
        supplier::Supplier,
        tasks::Tasks,
    },
    domain::{
        booking::{
            Booking, Effect, Input, MAX_PURCHASES, Overdue, Setup, View, suppliers::Suppliers,
        },
        order::{Accounts, HoldIds},
        polling::frequency::Frequency,
        railway::{route::ShardId, stations::Stations},
        storage::{Unavailable, Versioned, loss_guard, recorder::Lane},
    },
};

pub struct BookingActor {
    pub setup: Setup,
    pub store: Arc<Store>,
    pub seats: Arc<SeatCache>,
    pub clients: Arc<[Supplier]>,
    pub recorders: Recorders,
    pub guard: Address<loss_guard::Input<Caller>>,
    pub stations: Latest<Stations>,
    pub frequency: Latest<Versioned<Frequency>>,
    pub accounts: Latest<Accounts>,
    pub homes: Latest<Vec<ShardId>>,
    pub suppliers: Publisher<Suppliers>,
    pub unsettled_holds: Publisher<usize>,
}

impl Performer for BookingActor {
    type Core = Booking;
    const NAME: &'static str = "booking";

    fn start(&mut self, _: &mut Tasks<Booking>) -> Booking {
        let suppliers = (*self.suppliers.get()).clone();
        Booking::new(self.setup.clone(), suppliers, HoldIds(rand::random()))
    }

    fn view(&self) -> View {
        View {
            stations: self.stations.get(),
            frequency: self.frequency.get(),
            homes: self.homes.get(),
            accounts: self.accounts.get(),
        }
    }

    fn perform(&mut self, effect: Effect, tasks: &mut Tasks<Booking>) {
        match effect {
            Effect::ReadOpenHolds(homes) => tasks.call_with(&self.store, async move |store| {
                Input::OpenHoldsRead(store.open_holds(Some(&homes), MAX_PURCHASES as u64).await)
            }),
            Effect::ReadOrder(id) => tasks.call_with(&self.store, async move |store| {
                Input::OrderRead(id, store.order(id.order).await.map(|found| found.map(Arc::new)))
            }),
            Effect::Clear(id, hold) => {
                tasks.call(clear(&self.guard, hold).map(move |got| Input::Cleared(id, got)));
            }
            Effect::Call(about, call) => tasks.call_with(&self.clients, async move |clients| {
                let (part, record) = about.unzip();
                let result = clients[call.supplier].perform(&call, record.as_deref()).await;
                Input::Answered(part, call, result.into())
            }),
            Effect::Record(id, event) => {
                let outcome = self.recorders.event(id.order, *event);
                tasks.call(outcome.map(move |outcome| Input::Recorded(id, outcome.into())));
            }
            Effect::ReadOverdue { homes, skip } => {
                let seats = self.seats.clone();
                tasks.call_with(&self.store, async move |store| {
                    Input::OverdueRead(read_overdue(&store, &seats, &homes, skip).await)
                })
            }
            Effect::Expire(changes) => {
                tasks
                    .call(self.recorders.record_all(Lane::Background, changes).map(Input::Expired));
            }
            Effect::PublishSuppliers(suppliers) => {
                for one in suppliers.all() {
                    let gauge = METRICS.circuit_open.with_label_values(&[one.name()]);
                    gauge.set(one.circuit_is_open().into());
                }
                self.suppliers.set(suppliers);
            }
            Effect::PublishUnsettled { count, longest_wait } => {
                METRICS.oldest_unsettled_hold.set(longest_wait.as_secs_f64());
                self.unsettled_holds.set(count);
            }
            Effect::Panicked(order) => tracing::error!("the purchase for order {order} panicked"),
            Effect::FirstSent(wait) => METRICS.sighting_to_hold.observe(wait.as_secs_f64()),
            Effect::Moved { supplier, outcome } => {
                METRICS.holds.with_label_values(&[&supplier, &outcome]).inc();
            }
            Effect::Log(line) => log(line),
        }
    }
}

/// Some of their routes may be another node's, so the seats that were seen there are fetched.
async fn read_overdue(
    store: &Store,
    seats: &SeatCache,
    homes: &[ShardId],
    skip: u64,
) -> Result<Overdue, Unavailable> {
    let overdue = store.overdue(homes, clock::now(), skip).await?;
    if seats.is_shared() {
        let records = store.orders_among(overdue.sound.iter().copied()).await?;
        seats.fetch_routes_of(records.values().map(|record| &record.order)).await;
    }
    Ok(overdue)
}

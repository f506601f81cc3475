//! Drives open holds to their end, and ends orders whose time has run out.
//!
//! The node that commits a change makes the next call at once. An order's home finds every open
//! hold in SQL each second, so none is forgotten. Two drivers for one hold are harmless.

mod driver;

use std::{rc::Rc, sync::Arc, time::Duration};

use actix::prelude::*;
use foldhash::{HashMap, HashSet};
use futures_util::future::join_all;
use tokio::task::JoinHandle;

use self::driver::{Cue, Driver};
use super::{
    hub::Hub,
    recorder::{Lane, Outcome},
    supervisor::Rounds,
};
use crate::{
    adapters::{
        clock,
        metrics::METRICS,
        store::{Change, OpenHold, Record, Unavailable},
    },
    domain::{order::Event, want::OrderId},
};

pub const MAILBOX: usize = 16_384;
/// Open holds that one node drives at once; the rest wait their turn.
const MAX_DRIVERS: usize = 50_000;
/// A hold can be `pending` for a minute. After two, an operator is told.
const UNSETTLED_AFTER: Duration = Duration::from_secs(120);

#[derive(Message)]
#[rtype("()")]
pub enum Drive {
    Changed(Box<Record>),
    /// The supplier has something new to say.
    Prompted(OrderId),
}

pub struct Booking {
    hub: Arc<Hub>,
    drivers: HashMap<OrderId, (Rc<Cue>, JoinHandle<()>)>,
    expiring: Option<JoinHandle<Result<(), Unavailable>>>,
}

impl Booking {
    pub fn new(hub: Arc<Hub>) -> Self {
        Self { hub, drivers: HashMap::default(), expiring: None }
    }

    fn cue(&mut self, id: OrderId) -> Option<&Cue> {
        if self.drivers.get(&id).is_none_or(|(_, task)| task.is_finished()) {
            if self.drivers.len() >= MAX_DRIVERS {
                return None;
            }
            let cue = Rc::new(Cue::default());
            let driver = Driver::new(self.hub.clone(), id, cue.clone());
            self.drivers.insert(id, (cue, actix::spawn(driver.run())));
        }
        self.drivers.get(&id).map(|(cue, _)| &**cue)
    }

    fn adopt(&mut self, holds: Vec<OpenHold>) {
        let now = clock::now();
        let waits = || holds.iter().filter_map(|hold| Some(now.since(hold.waiting_since?)));
        METRICS.oldest_unsettled_hold.set(waits().max().unwrap_or_default().as_secs_f64());
        self.hub.view.unsettled_holds.set(waits().filter(|wait| *wait > UNSETTLED_AFTER).count());
        // Another node may have closed a hold that is driven here.
        let open: HashSet<OrderId> = holds.iter().map(|hold| hold.order_id).collect();
        self.drivers
            .iter()
            .filter(|(id, _)| !open.contains(id))
            .for_each(|(_, (cue, _))| cue.doubt());
        for hold in &holds {
            self.cue(hold.order_id).inspect(|cue| cue.reached(hold.version));
        }
    }

    fn probe_suppliers(&self) {
        for index in
            (0..self.hub.suppliers.len()).filter(|&index| self.hub.suppliers[index].wants_probe())
        {
            let hub = self.hub.clone();
            actix::spawn(async move { hub.suppliers[index].probe().await });
        }
    }
}

impl Rounds for Booking {
    fn round(&mut self) -> ResponseActFuture<Self, ()> {
        self.drivers.retain(|_, (_, task)| !task.is_finished());
        self.probe_suppliers();
        if self.expiring.as_ref().is_none_or(JoinHandle::is_finished) {
            self.expiring = Some(actix::spawn(expire(self.hub.clone())));
        }
        let (hub, homes) = (self.hub.clone(), self.hub.view.homes.get());
        let holds = async move { hub.store.open_holds(Some(&homes), MAX_DRIVERS as u64).await };
        Box::pin(
            holds
                .into_actor(self)
                .map(|holds, booking, _| holds.map_or((), |all| booking.adopt(all))),
        )
    }
}

async fn expire(hub: Arc<Hub>) -> Result<(), Unavailable> {
    // Orders that cannot be ended, such as damaged ones, stay at the head of the list.
    let mut stuck = 0;
    loop {
        let mut overdue = hub.store.overdue(&hub.view.homes.get(), clock::now(), stuck).await?;
        let listed = overdue.len();
        if listed == 0 {
            return Ok(());
        }
        overdue.retain(|id| hub.store.damage(*id).is_none());
        let tick = |order| {
            hub.recorder.change(Change { order, event: Event::Tick, fence: None }, Lane::Background)
        };
        let outcomes: Vec<Outcome> = join_all(overdue.into_iter().map(tick)).await;
        let verdicts: Vec<_> = outcomes.into_iter().collect::<Result<_, _>>()?;
        let ended = verdicts.iter().flatten().filter(|applied| !applied.notes.is_empty()).count();
        stuck += (listed - ended) as u64;
    }
}

impl Actor for Booking {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.run_rounds(Arc::default(), ctx);
    }
}

impl Supervised for Booking {}

impl Handler<Drive> for Booking {
    type Result = ();

    fn handle(&mut self, drive: Drive, _: &mut Context<Self>) {
        match drive {
            Drive::Changed(record) if record.order.open_hold().is_none() => {
                self.drivers.get(&record.order.id).inspect(|(cue, _)| cue.changed(*record));
            }
            Drive::Changed(record) => {
                self.cue(record.order.id).inspect(|cue| cue.changed(*record));
            }
            Drive::Prompted(id) => drop(self.cue(id).inspect(|cue| cue.prompt())),
        }
    }
}

//! One shard's polls in flight, each of which can be cancelled.

use std::{cell::RefCell, rc::Rc, sync::Arc};

use foldhash::HashMap;
use futures_util::{
    FutureExt,
    future::{AbortHandle, abortable},
};

use super::Railway;
use crate::{
    adapters::metrics::METRICS,
    domain::{
        polling::{query::Inquiry, watchlist::Query},
        railway::{route::Route, stations::Stations},
    },
};

pub struct Polls {
    railway: Arc<Railway>,
    in_flight: Rc<RefCell<HashMap<Route, AbortHandle>>>,
}

impl Polls {
    pub fn new(railway: Arc<Railway>) -> Self {
        Self { railway, in_flight: Rc::default() }
    }

    /// `None` if it is cancelled.
    pub fn start(
        &self,
        Query { asked, known, rank, due }: Query,
        stations: Arc<Stations>,
    ) -> impl Future<Output = Option<Inquiry>> + use<> {
        let railway = self.railway.clone();
        let in_flight = self.in_flight.clone();
        let (poll, handle) = abortable(async move {
            let inquiry = railway.query(asked, known, rank, &stations).await;
            in_flight.borrow_mut().remove(&asked);
            METRICS.count_poll(due, &inquiry);
            inquiry
        });
        self.in_flight.borrow_mut().insert(asked, handle);
        poll.map(Result::ok)
    }

    pub fn cancel(&self, asked: Route) {
        if let Some(poll) = self.in_flight.borrow_mut().remove(&asked) {
            poll.abort();
        }
    }
}

//! The railway's seats, and a node's pool of requests to it.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use crate::{
    cores::Me,
    domain::{
        calendar::Time,
        cluster::region::{self, Region},
        polling::{
            query::{Failure, Inquiry},
            throttle::{Blame, Throttle},
            watchlist::Query,
        },
        railway::{
            route::Route,
            seats::{OfferKey, Seats, Snapshot},
        },
        shard::{self, Shard},
    },
    faults::Mishap,
    load::Workload,
    models::timetable::{self, CELLS},
    network::Service,
    world::World,
};

/// A waiting request looks again this often, as in the real pool.
const RECHECK_MS: i64 = 200;

pub struct Railway {
    /// For each route of the catalogue.
    pub seats: Vec<[u32; CELLS]>,
}

#[derive(Default)]
pub struct Pool {
    pub throttle: Throttle,
    /// For the checks, by the history's clock: until when it must rest, and its latest requests.
    pub refused_until: i64,
    pub requests: VecDeque<i64>,
    waiting: VecDeque<Request>,
    has_timer: bool,
    /// The polls that have not been cancelled, by their shard's life and their route.
    wanted: BTreeMap<(u64, Route), u64>,
}

struct Request {
    id: u64,
    shard: Me,
    /// `None` for a stop list.
    query: Option<Query>,
}

enum Page {
    Trains(Option<Snapshot>),
    Error,
    Refusal(Option<Duration>),
}

impl Railway {
    pub fn new(load: &Workload) -> Self {
        Self { seats: vec![[0; CELLS]; load.catalogue.routes.len()] }
    }
}

impl World {
    /// The seats behind an offer.
    pub fn seats_of(&mut self, offer: &OfferKey) -> &mut u32 {
        let route = self.load.catalogue.place_of(offer.stations());
        &mut self.railway.seats[route][timetable::cell_of(offer)]
    }

    pub fn fetch_stops(&mut self, shard: Me) {
        let request = Request { id: 0, shard, query: None };
        self.nodes[shard.node].process.pool.waiting.push_back(request);
        self.send_waiting_polls(shard.node);
    }

    pub fn poll(&mut self, shard: Me, query: Query) {
        let id = self.new_id();
        let pool = &mut self.nodes[shard.node].process.pool;
        pool.wanted.insert((shard.life, query.asked), id);
        pool.waiting.push_back(Request { id, shard, query: Some(query) });
        self.send_waiting_polls(shard.node);
    }

    pub fn cancel_poll(&mut self, shard: Me, asked: Route) {
        self.nodes[shard.node].process.pool.wanted.remove(&(shard.life, asked));
    }

    fn is_wanted(&mut self, Request { id, shard, query }: &Request) -> bool {
        let wanted = &self.nodes[shard.node].process.pool.wanted;
        let is_current = |query: &Query| wanted.get(&(shard.life, query.asked)) == Some(id);
        query.as_ref().is_none_or(is_current) && self.lives::<Shard>(*shard)
    }

    fn send_waiting_polls(&mut self, node: usize) {
        let now = self.clock(node).wall;
        while let Some(request) = self.nodes[node].process.pool.waiting.pop_front() {
            if !self.is_wanted(&request) {
                continue;
            }
            let pool = &mut self.nodes[node].process.pool;
            let Err(wait) = pool.throttle.take(now) else {
                self.send_poll(request, now);
                continue;
            };
            pool.waiting.push_front(request);
            if !std::mem::replace(&mut pool.has_timer, true) {
                self.after_on(node, RECHECK_MS.min(wait.as_millis() as i64), move |world| {
                    world.nodes[node].process.pool.has_timer = false;
                    world.send_waiting_polls(node);
                });
            }
            return;
        }
    }

    fn send_poll(&mut self, request: Request, began: Time) {
        let node = request.shard.node;
        self.check_rate(node);
        let Some(Query { asked, known, .. }) = request.query else {
            return self.call(
                node,
                Service::Railway,
                |_| timetable::stop_list(),
                move |world, list| {
                    let list = list.map(Into::into).map_err(|why| Failure::Failed(why.to_string()));
                    world.feed::<Shard>(request.shard, shard::Input::StopsFetched(list));
                },
            );
        };
        if !self.is_cut(node, Service::Railway) {
            self.progress.polled(asked, self.now);
        }
        let answer = move |world: &mut Self| world.page(asked, known);
        self.call(node, Service::Railway, answer, move |world, page| {
            if !world.is_wanted(&request) {
                return;
            }
            let outcome = match page {
                Ok(page) => world.judge_page(node, asked, page),
                Err(why) => Err(Failure::Failed(why.to_string())),
            };
            let inquiry = Inquiry { began, age: Duration::ZERO, outcome };
            world.feed::<Shard>(request.shard, shard::Input::Polled(asked, inquiry));
        });
    }

    fn page(&mut self, asked: Route, known: Option<u64>) -> Page {
        if self.befalls(Mishap::RailwayErrorPage) {
            return Page::Error;
        }
        if self.befalls(Mishap::RailwayRefuses) {
            return Page::Refusal(self.dice.pick(&[None, Some(Duration::from_secs(5))]));
        }
        // An order with two destinations may look for a second leg against the line's direction.
        if timetable::hops(asked.pair).is_empty() {
            return Page::Trains(Some(Snapshot::default()));
        }
        let seats = self.railway.seats[self.load.catalogue.place_of(asked.pair)];
        let counts = seats.map(|count| count.min(Seats::PLENTY.into()) as u8);
        let digest = counts.iter().fold(1, |digest, count| digest << 8 | u64::from(*count));
        let snapshot = || Snapshot { digest, rows: timetable::rows(asked, counts) };
        Page::Trains((known != Some(digest)).then(snapshot))
    }

    /// As the railway adapter does.
    fn judge_page(
        &mut self,
        node: usize,
        asked: Route,
        page: Page,
    ) -> Result<Option<Snapshot>, Failure> {
        let now = self.clock(node).wall;
        let throttle = &mut self.nodes[node].process.pool.throttle;
        match page {
            Page::Trains(snapshot) => {
                throttle.accepted(asked, now);
                return Ok(snapshot);
            }
            Page::Error if throttle.bad_reply(asked, now) != Blame::Pool => {
                return Err(Failure::Rejected("its error page".into()));
            }
            Page::Error => {}
            Page::Refusal(retry_after) => {
                throttle.refused(retry_after, now);
                self.refused(node, retry_after.map_or(1000, |wait| wait.as_millis() as i64));
            }
        }
        self.send::<Region>(node, 0, region::Input::Refused);
        Err(Failure::Refused("HTTP 429".into()))
    }
}

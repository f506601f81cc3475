//! The railway's seats, and a node's pool of requests to it.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use crate::{
    cores::Me,
    domain::{
        calendar::{Clock, Time},
        cluster::region::{self, Region},
        polling::{
            query::{Failure, Inquiry},
            throttle::{Blame, Throttle},
            watchlist::Query,
        },
        railway::{
            route::Route,
            seats::{Class, OfferKey, Row, Seats, Snapshot, TrainNumber, TrainStatus},
        },
        shard::{self, Shard},
    },
    faults::Mishap,
    load::{FARE, Workload},
    network::Service,
    people::TRAINS,
    world::World,
};

/// A waiting request looks again this often, as in the real pool.
const RECHECK_MS: i64 = 200;

pub struct Railway {
    /// By route and train. All are second class.
    pub seats: Vec<[u32; TRAINS]>,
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
    query: Query,
}

enum Page {
    Trains(Option<Snapshot>),
    Error,
    Refusal(Option<Duration>),
}

impl Railway {
    pub fn new(load: &Workload) -> Self {
        Self { seats: vec![[0; TRAINS]; load.routes] }
    }
}

fn train_number(index: usize) -> TrainNumber {
    ["G1", "G2"][index].parse().expect("a train number")
}

impl World {
    /// The seats behind an offer.
    pub fn seats_of(&mut self, offer: &OfferKey) -> &mut u32 {
        let route = self.load.routes().iter().position(|route| route.pair == offer.stations());
        let train = usize::from(offer.train != train_number(0));
        &mut self.railway.seats[route.expect("an offer is on a route")][train]
    }

    pub fn poll(&mut self, shard: Me, query: Query) {
        let id = self.new_id();
        let pool = &mut self.nodes[shard.node].process.pool;
        pool.wanted.insert((shard.life, query.asked), id);
        pool.waiting.push_back(Request { id, shard, query });
        self.send_waiting_polls(shard.node);
    }

    pub fn cancel_poll(&mut self, shard: Me, asked: Route) {
        self.nodes[shard.node].process.pool.wanted.remove(&(shard.life, asked));
    }

    fn is_wanted(&mut self, Request { id, shard, query }: &Request) -> bool {
        let wanted = &self.nodes[shard.node].process.pool.wanted;
        wanted.get(&(shard.life, query.asked)) == Some(id) && self.lives::<Shard>(*shard)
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
        let Query { asked, known, .. } = request.query;
        let node = request.shard.node;
        self.check_rate(node);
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
        let route = self.load.routes().iter().position(|route| *route == asked);
        let seats = self.railway.seats[route.expect("only a known route is polled")];
        let counts = seats.map(|count| count.min(Seats::PLENTY.into()) as u8);
        let digest = counts.iter().fold(1, |digest, count| digest << 8 | u64::from(*count));
        let row = |(train, count)| Row {
            train: train_number(train),
            train_id: "".into(),
            stations: asked.pair,
            depart: Clock(390),
            arrive: Clock(684),
            duration_min: 294,
            status: TrainStatus::OnSale,
            sale_start: None,
            base_class: Class::Second,
            seats: [Seats { class: Class::Second, count, fare: Some(FARE) }].into_iter().collect(),
            sold_as: None,
        };
        let snapshot =
            || Snapshot { digest, rows: counts.into_iter().enumerate().map(row).collect() };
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

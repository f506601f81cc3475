//! Seat look-ups: local memory, then Redis, then the railway, with one flight for each route.

use std::{sync::Arc, time::Duration};

use foldhash::HashMap;
use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use parking_lot::Mutex;
use quick_cache::{Weighter, sync::Cache};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use tokio::{sync::Semaphore, time::timeout};
use utoipa::{IntoParams, ToSchema};

use super::{Error, Result};
use crate::{
    adapters::{
        bus::{Bus, News},
        cache::{Level, SeatCache},
        clock,
        latest::Latest,
        railway::{Pool, Railway},
    },
    domain::{
        calendar::{Day, SalesRules},
        message::{Message, msg},
        polling::{
            budget::Rank, following::Audience, frequency::Frequency, observation::Observation,
        },
        railway::{
            route::{Pair, Route},
            seats::Snapshot,
            stations::{Station, Stations},
            timetable::{Timetable, Train},
        },
        storage::Versioned,
        text::Invalid,
    },
};

const DEADLINE: Duration = Duration::from_millis(4500);
/// Routes may queue for this many seconds of the node's share of the `query` pool, and never
/// more than `MAX_QUEUE`. The rest are refused at once.
const QUEUE_SECONDS: f64 = 3.0;
const MAX_QUEUE: usize = 256;
/// A route that nobody watches is fresh for one period, and at least this long.
const LEAST_FRESH: Duration = Duration::from_secs(1);
const RENDERED_BYTES: u64 = 32 << 20;
const MAX_STATIONS: usize = 20;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SeatQuery {
    /// A name, telecode or pinyin.
    #[param(example = "北京南")]
    from: String,
    #[param(example = "上海虹桥")]
    to: String,
    #[param(example = "tomorrow")]
    date: String,
    /// Lists every station of both cities.
    #[param(value_type = Option<bool>)]
    same_city: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct StationMatches {
    stations: Vec<Station>,
}

/// An error holds the cause, and the last observation if there is one.
type Landing = std::result::Result<Observation, (Message, Option<Observation>)>;
/// A snapshot's digest, and the stations that it was narrowed to.
type Rendering = (u64, Option<Pair>);

pub struct Lookups {
    pub rules: SalesRules,
    pub configured_period: Duration,
    pub shards: u16,
    pub seats: Arc<SeatCache>,
    pub bus: Arc<Bus>,
    pub pool: Arc<Pool>,
    /// Through that pool.
    pub railway: Arc<Railway>,
    pub stations: Latest<Stations>,
    pub frequency: Latest<Versioned<Frequency>>,
    pub state: LookupState,
}

/// The look-ups under way, and the answers that are kept rendered.
pub struct LookupState {
    flights: Mutex<HashMap<Route, Shared<BoxFuture<'static, Option<Landing>>>>>,
    queue: Semaphore,
    rendered: Cache<Rendering, Arc<RawValue>, ByLength>,
}

#[derive(Clone)]
struct ByLength;

impl Weighter<Rendering, Arc<RawValue>> for ByLength {
    fn weight(&self, _: &Rendering, json: &Arc<RawValue>) -> u64 {
        64 + json.get().len() as u64
    }
}

impl Default for LookupState {
    fn default() -> Self {
        let rendered = Cache::with_weighter(4096, RENDERED_BYTES, ByLength);
        Self { flights: Mutex::default(), queue: Semaphore::new(MAX_QUEUE), rendered }
    }
}

impl Lookups {
    /// Without `typed`, the whole table.
    pub fn find_stations(&self, typed: &str) -> Result<StationMatches> {
        let most = if typed.trim().is_empty() { usize::MAX } else { MAX_STATIONS };
        Ok(StationMatches {
            stations: super::fetched(&self.stations)?.search(typed).take(most).cloned().collect(),
        })
    }

    pub async fn seats(self: &Arc<Self>, query: &SeatQuery) -> Result<Timetable<Arc<RawValue>>> {
        let (table, now) = (super::fetched(&self.stations)?, clock::now());
        let trip = table.trip(&query.from, &query.to)?;
        let on_sale = |date: Day| self.rules.check_on_sale(date, now).map(|()| date);
        let date = Day::typed(&query.date, now.day())
            .and_then(on_sale)
            .map_err(|why| Invalid::new("date", why))?;
        let only = match query.same_city.as_deref().map(str::to_lowercase).as_deref() {
            None | Some("" | "false" | "0") => Some(trip),
            Some("true" | "1") => None,
            Some(_) => return Err(Invalid::new("same_city", msg::not_a_flag()).into()),
        };
        let (mut seen, stale) = self.observe(Route { pair: table.cities(trip), date }).await?;
        let other_trains =
            only.map(|trip| seen.snapshot.trains_apart_from(|row| row.stations == trip).count());
        if only.is_some() && !seen.snapshot.serves(trip) {
            let own = self.polled_on_its_own(Route { pair: trip, date }, table.cities(trip));
            seen = own.await.unwrap_or(seen);
        }
        Ok(Timetable {
            date,
            observed_at: seen.at,
            stale,
            trains: self.render(&seen.snapshot, only),
            other_trains: other_trains.filter(|count| *count > 0),
        })
    }

    /// Monitoring polls a station pair on its own if its city's reply lacks it.
    async fn polled_on_its_own(&self, stations: Route, cities: Pair) -> Option<Observation> {
        let is_fresh = |seen: &Observation| seen.is_fresh(clock::now());
        match self.seats.follow(stations, cities)? {
            seen if is_fresh(&seen) => Some(seen),
            _ => self.seats.fetch(stations, cities).await.filter(is_fresh),
        }
    }

    /// The observation, and whether it is stale.
    async fn observe(self: &Arc<Self>, route: Route) -> Result<(Observation, bool)> {
        let local = self.seats.follow(route, route.pair);
        if let Some(fresh) = local.as_ref().filter(|seen| seen.is_fresh(clock::now())) {
            Level::Local.count("seats");
            return Ok((fresh.clone(), false));
        }
        let flight =
            self.state.flights.lock().entry(route).or_insert_with(|| self.take_off(route)).clone();
        let landing = timeout(DEADLINE, flight).await.ok().flatten();
        match landing.unwrap_or_else(|| Err((msg::railway_too_slow(), local))) {
            Ok(fresh) => Ok((fresh, false)),
            Err((_, Some(last))) => Ok((last, true)),
            Err((cause, None)) => Err(Error::unavailable(cause)),
        }
    }

    /// The flight goes on if its callers give up, so that asking again finds the answer.
    fn take_off(self: &Arc<Self>, route: Route) -> Shared<BoxFuture<'static, Option<Landing>>> {
        let service = self.clone();
        let flight = tokio::spawn(async move {
            let landing = std::panic::AssertUnwindSafe(service.fetch(route)).catch_unwind().await;
            service.state.flights.lock().remove(&route);
            landing.ok()
        });
        flight.map(|landing| landing.ok().flatten()).boxed().shared()
    }

    async fn fetch(&self, route: Route) -> Landing {
        let last = self.seats.fetch(route, route.pair).await;
        if let Some(fresh) = last.as_ref().filter(|seen| seen.is_fresh(clock::now())) {
            Level::Redis.count("seats");
            return Ok(fresh.clone());
        }
        let fail = |cause: Message| (cause, last.clone());
        if self.pool.paused_until() > clock::now() {
            return Err(fail(msg::lookups_paused(self.pool.paused_until())));
        }
        let limit = ((self.pool.rate() * QUEUE_SECONDS).ceil() as usize).clamp(1, MAX_QUEUE);
        let place = self.state.queue.try_acquire().ok();
        if place.is_none() || MAX_QUEUE - self.state.queue.available_permits() > limit {
            return Err(fail(msg::lookups_queue_full(limit)));
        }
        let inquiry = self.railway.query(route, None, Rank::Ordinary, &self.stations.get()).await;
        let at = inquiry.observed_at();
        let snapshot = inquiry.outcome.map_err(|why| fail(why.message()))?.unwrap_or_default();
        Level::Railway.count("seats");
        let period = self.frequency.get().value.period(route, self.configured_period);
        let fresh_until = clock::now() + period.max(LEAST_FRESH);
        let seen = Observation::new(Arc::new(snapshot), at, fresh_until);
        self.seats.share(route, seen.clone());
        let news = News::Changed(route, seen.clone());
        self.bus.announce_seats(route.pair.shard(self.shards), Audience::Everyone, &news);
        Ok(seen)
    }

    fn render(&self, snapshot: &Snapshot, only: Option<Pair>) -> Arc<RawValue> {
        let key = (snapshot.digest, only);
        self.state.rendered.get(&key).unwrap_or_else(|| {
            let rows =
                snapshot.rows.iter().filter(|row| only.is_none_or(|trip| row.stations == trip));
            let json: Arc<RawValue> =
                to_raw_value(&rows.map(Train::from).collect::<Vec<_>>()).unwrap_or_default().into();
            self.state.rendered.insert(key, json.clone());
            json
        })
    }
}

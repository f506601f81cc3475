//! The size of a history's cluster, its settings, and the orders that it is given.

use std::{fmt, rc::Rc, sync::Arc, time::Duration};

use serde_json::json;

use crate::{
    dice::Dice,
    domain::{
        calendar::Time,
        order::{
            Abilities, Intake, LongerRide, Mode, OrderRequest, Passenger, Places, Spec, Split,
            Transfer,
        },
        railway::{
            route::{Pair, Route},
            seats::{Class, Fen},
            stations::Stations,
        },
    },
};

/// Noon on 2027-01-25 in Beijing, when every history starts.
pub const START: Time = Time(1_800_849_600_000);
pub const FARE: Fen = Fen(66_100);
pub const SUPPLIERS: [&str; 2] = ["east", "west"];
/// The distributor that may have a spending limit, or be paused. The other is 1.
pub const LIMITED: i32 = 2;
pub const LEASE_MS: i64 = 3000;
pub const MOST_NODES: usize = 5;

const STATIONS: &str = "@|北京|BJP|beijing|bj|0|1|北京|@|上海|SHH|shanghai|sh|1|2|上海|\
                        @|苏州|SZH|suzhou|sz|2|3|苏州|@|宿州|OXH|suzhou|sz|3|4|宿州|\
                        @|武汉|WHN|wuhan|wh|4|5|武汉|";
/// Orders are for the first so many of these. The rest are fallbacks, but for `SEATLESS`.
#[rustfmt::skip]
const ROUTES: [[&str; 2]; 10] = [
    ["BJP", "SHH"], ["BJP", "SZH"], ["BJP", "OXH"], ["BJP", "WHN"], ["OXH", "SZH"],
    ["OXH", "SHH"], ["SZH", "SHH"], ["SZH", "WHN"], ["SHH", "WHN"], ["OXH", "WHN"],
];
/// The place of the route that never has a seat, so that only a fallback gets its orders home.
pub const SEATLESS: usize = ROUTES.len() - 1;

/// What every history shares, since it is slow to make.
pub struct Catalogue {
    pub stations: Arc<Stations>,
    pub routes: Vec<Route>,
    /// For each route, an order for one second-class seat on it.
    pub specs: Vec<Spec>,
    /// Three, of whom the first is a child. Everybody wishes for a window.
    family: Vec<Passenger>,
}

impl Catalogue {
    pub fn place_of(&self, pair: Pair) -> usize {
        self.routes.iter().position(|route| route.pair == pair).expect("a route of the line")
    }
}

impl Default for Catalogue {
    fn default() -> Self {
        let stations = Arc::new(Stations::parse(STATIONS).expect("a station table"));
        let intake = Intake {
            stations: &stations,
            now: START,
            max_priority: 0,
            suppliers: &[Abilities::plain(SUPPLIERS[0])],
            outdated_nodes: &[],
        };
        let spec = |[from, to]: [&str; 2]| {
            let request = json!({
                "reference": "A", "from": from, "to": to, "dates": ["2027-02-01"],
                "classes": ["second"],
                "passengers": [{"name": "测试甲", "id_type": "passport", "id_number": "E00000001"}],
            });
            let request: OrderRequest = serde_json::from_value(request).expect("an order");
            request.check(&intake).expect("a valid order")
        };
        let specs = ROUTES.map(spec).to_vec();
        let route = |spec: &Spec| Route { pair: spec.legs[0].cities, date: spec.asked.dates[0] };
        let passenger = |ticket: &str| json!({"name": "测试甲", "id_type": "passport", "id_number": "E1", "ticket": ticket, "seat": "window"});
        let family = json!(["child", "adult", "adult"].map(passenger));
        let family = serde_json::from_value(family).expect("passengers");
        Self { routes: specs.iter().map(route).collect(), specs, family, stations }
    }
}

pub struct Workload {
    pub catalogue: Rc<Catalogue>,
    pub nodes: usize,
    /// One node, with no etcd, NATS or Redis.
    pub is_alone: bool,
    pub shards: u16,
    /// The nodes are dealt to them in turn.
    pub zones: usize,
    /// The first so many of the catalogue's.
    pub routes: usize,
    pub period: Duration,
    /// Requests a second to the railway.
    pub budget: f64,
    pub suppliers: usize,
    pub calls_in_flight: usize,
    /// Whether orders split, ride longer, transfer and require places.
    pub has_journeys: bool,
    pub max_passengers: [u8; SUPPLIERS.len()],
    pub releases_per_day: u8,
    /// Whether the first supplier has the waitlist, refunds and a listing.
    pub has_after_sales: bool,
    /// Whether the second has them too, if the first has.
    pub both_have_after_sales: bool,
    pub resumes_after_loss: bool,
    /// For `LIMITED`, until the faults have healed.
    pub daily_limit: Option<u64>,
    /// Whether the notifier, the alerter and maintenance run too. They cost a quarter of the time.
    pub has_side_work: bool,
}

impl Workload {
    pub fn draw(dice: &mut Dice, catalogue: Rc<Catalogue>) -> Self {
        let nodes = dice.pick(&[1, 2, 2, 2, 3, 3, 3, 4, MOST_NODES]);
        let routes = dice.pick(&[1, 2, 3, 4]);
        let period = Duration::from_secs(dice.pick(&[1, 2]));
        let needed = routes as f64 / period.as_secs_f64();
        Self {
            catalogue,
            nodes,
            is_alone: nodes == 1 && dice.percent(60),
            shards: dice.pick(&[1, 2, 3, 3, 4, 6]),
            zones: dice.pick(&[1, 2]),
            routes,
            period,
            budget: if needed >= 2.0 && dice.percent(40) { needed / 2.0 } else { 200.0 },
            suppliers: dice.pick(&[1, 2]),
            calls_in_flight: dice.pick(&[1, 16]),
            has_journeys: dice.percent(50),
            max_passengers: dice.pick(&[[9, 9], [9, 9], [2, 9], [2, 2]]),
            releases_per_day: dice.pick(&[1, 3, 3]),
            has_after_sales: dice.percent(50),
            both_have_after_sales: dice.percent(80),
            resumes_after_loss: dice.percent(90),
            daily_limit: dice.percent(40).then(|| u64::from(FARE.0) * dice.pick(&[1, 2, 3, 5])),
            has_side_work: dice.percent(20),
        }
    }

    pub fn abilities(&self) -> Vec<Abilities> {
        let abilities = |place: usize| {
            let has = self.has_after_sales && (place == 0 || self.both_have_after_sales);
            Abilities {
                max_passengers: self.max_passengers[place],
                waitlist: has,
                waitlist_choices: 3,
                waitlist_check: self.period * 2,
                refunds: has,
                listing: has,
                ..Abilities::plain(SUPPLIERS[place])
            }
        };
        (0..self.suppliers).map(abilities).collect()
    }

    pub fn routes(&self) -> &[Route] {
        &self.catalogue.routes[..self.routes]
    }

    pub fn is_short_of_budget(&self) -> bool {
        self.budget < self.routes as f64 / self.period.as_secs_f64()
    }

    /// One order in four wants first class, which is never on sale, so its route stays watched.
    pub fn draw_order(&self, dice: &mut Dice, now: Time) -> Spec {
        let mut spec = self.catalogue.specs[dice.below(self.routes)].clone();
        let other = &self.catalogue.specs[dice.below(self.routes)];
        if other.legs != spec.legs && dice.percent(50) {
            spec.legs.extend(&other.legs);
            spec.legs.sort_by_key(|leg| leg.cities);
            spec.asked.to.extend(&other.asked.to);
        }
        spec.party = dice.pick(&[1, 1, 2]);
        spec.passengers = vec![spec.passengers[0].clone(); spec.party.into()].into();
        let asked = &mut spec.asked;
        asked.mode =
            dice.pick(&[Mode::Ticket, Mode::Ticket, Mode::Ticket, Mode::Hold, Mode::Notify]);
        asked.priority = dice.pick(&[0, 0, 1]);
        asked.max_fare_fen = dice.percent(50).then_some(FARE);
        if dice.percent(25) {
            asked.classes = vec![Class::First];
        }
        if dice.percent(15) {
            let deadline = chrono::DateTime::from_timestamp_millis(now.0 + dice.within(500..=9000));
            asked.deadline = deadline.map(|time| time.fixed_offset());
        }
        if self.has_journeys && dice.percent(75) {
            self.add_options(&mut spec, dice);
        }
        let with_own_document = |(place, one): (usize, &Passenger)| Passenger {
            id_number: format!("E{place}"),
            ..one.clone()
        };
        spec.passengers = spec.passengers.iter().enumerate().map(with_own_document).collect();
        let asked = &mut spec.asked;
        let may_queue = asked.mode == Mode::Ticket
            && asked.split != Some(Split::OneByOne)
            && asked.places.is_none();
        asked.waitlist = self.has_after_sales && may_queue && dice.percent(60);
        if self.suppliers > 1 && dice.percent(10) {
            asked.suppliers = vec![SUPPLIERS[1].into()];
        }
        spec
    }

    fn add_options(&self, spec: &mut Spec, dice: &mut Dice) {
        let is_seatless = !self.is_short_of_budget() && dice.percent(40);
        if is_seatless {
            let Spec { legs, asked, .. } = self.catalogue.specs[SEATLESS].clone();
            (spec.legs, spec.asked.from, spec.asked.to) = (legs, asked.from, asked.to);
        }
        spec.party = dice.pick(&[1, 2, 3, 3]);
        let has_child = spec.party > 1 && dice.percent(40);
        let family = &self.catalogue.family;
        let passenger = |place: u8| family[usize::from(place > 0 || !has_child)].clone();
        spec.passengers = (0..spec.party).map(passenger).collect();

        let asked = &mut spec.asked;
        let (is_longer, is_transfer) = match dice.below(4) {
            0 if !is_seatless => (false, false),
            0 | 1 => (false, true),
            2 => (true, false),
            _ => (true, true),
        };
        asked.longer_ride =
            is_longer.then_some(LongerRide { before: 1, after: 1, max_extra_fen: Fen(1000) });
        if is_transfer {
            let via = if is_seatless && dice.percent(50) { "SZH".parse().ok() } else { None };
            asked.transfer = Some(Transfer { via: Vec::from_iter(via), ..Transfer::default() });
            asked.max_fare_fen = asked.max_fare_fen.map(|cap| Fen(cap.0 * 2));
        }
        if asked.mode == Mode::Notify {
            return;
        }
        if asked.classes == [Class::Second] && dice.percent(70) {
            asked.classes.push(Class::Business);
        }
        let may_go_one_by_one = asked.mode == Mode::Ticket && !is_transfer;
        asked.split = match dice.below(3) {
            0 => None,
            1 if may_go_one_by_one => Some(Split::OneByOne),
            _ => Some(Split::Classes),
        };
        asked.places = dice.percent(25).then_some(Places::Required);
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { nodes, shards, routes, period, budget, suppliers, .. } = self;
        let alone = if self.is_alone { " (alone)" } else { "" };
        write!(out, "nodes {nodes}{alone}, shards {shards}, routes {routes}, period {period:?}, ")?;
        write!(
            out,
            "budget {budget}/s, suppliers {suppliers} for {:?} passengers",
            self.max_passengers
        )?;
        let after_sales = (self.has_after_sales, self.both_have_after_sales);
        write!(out, ", after sales {after_sales:?}, limit {:?}", self.daily_limit)
    }
}

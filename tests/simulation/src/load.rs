//! The size of a history's cluster, its settings, and the orders that it is given.

use std::{fmt, rc::Rc, sync::Arc, time::Duration};

use serde_json::json;

use crate::{
    dice::Dice,
    domain::{
        calendar::Time,
        order::{Intake, Mode, OrderRequest, Spec},
        railway::{
            route::Route,
            seats::{Class, Fen},
            stations::Stations,
        },
    },
};

/// Noon on 2027-01-25 in Beijing, when every history starts.
pub const START: Time = Time(1_800_849_600_000);
pub const FARE: Fen = Fen(66_100);
pub const SUPPLIERS: [&str; 2] = ["east", "west"];
pub const LEASE_MS: i64 = 3000;
pub const MOST_NODES: usize = 5;

const STATIONS: &str = "@|北京|BJP|beijing|bj|0|1|北京|@|上海|SHH|shanghai|sh|1|2|上海|\
                        @|苏州|SZH|suzhou|sz|2|3|苏州|@|宿州|OXH|suzhou|sz|3|4|宿州|\
                        @|武汉|WHN|wuhan|wh|4|5|武汉|";
const DESTINATIONS: [&str; 4] = ["SHH", "SZH", "OXH", "WHN"];

/// What every history shares, since it is slow to make.
pub struct Catalogue {
    pub stations: Arc<Stations>,
    pub routes: Vec<Route>,
    /// For each route, an order for one second-class seat on it.
    pub specs: Vec<Spec>,
}

impl Default for Catalogue {
    fn default() -> Self {
        let stations = Arc::new(Stations::parse(STATIONS).expect("a station table"));
        let intake = Intake {
            stations: &stations,
            now: START,
            max_priority: 0,
            has_suppliers: true,
            outdated_nodes: &[],
        };
        let spec = |to: &str| {
            let request = json!({
                "reference": "A", "from": "BJP", "to": to, "dates": ["2027-02-01"],
                "classes": ["second"],
                "passengers": [{"name": "测试甲", "id_type": "passport", "id_number": "E00000001"}],
            });
            let request: OrderRequest = serde_json::from_value(request).expect("an order");
            request.check(&intake).expect("a valid order").0
        };
        let specs = DESTINATIONS.map(spec).to_vec();
        let route = |spec: &Spec| Route { pair: spec.legs[0].cities, date: spec.asked.dates[0] };
        Self { routes: specs.iter().map(route).collect(), specs, stations }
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
            has_side_work: dice.percent(20),
        }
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
        spec
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { nodes, shards, routes, period, budget, suppliers, .. } = self;
        let alone = if self.is_alone { " (alone)" } else { "" };
        write!(out, "nodes {nodes}{alone}, shards {shards}, routes {routes}, period {period:?}, ")?;
        write!(out, "budget {budget}/s, suppliers {suppliers}")
    }
}

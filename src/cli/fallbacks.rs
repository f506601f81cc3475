//! Longer rides and transfers for `query` and `watch`, which look for them without a node.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use crate::{
    adapters::{clock, railway::Railway},
    domain::{
        calendar::Time,
        message::{Language, Message, msg},
        order::{
            Intake, OrderRequest,
            want::{Memory, Want},
        },
        plan::{Criteria, HoldLimit, Plan, PlanKind, Search, Sight, survey::Surveyor},
        polling::observation::Observation,
        railway::{
            route::Route,
            seats::{Class, Snapshot},
            stations::Stations,
            stops::StopList,
        },
    },
};

/// At one request a second, more would keep a traveller waiting for too long.
const MAX_ROUTES: usize = 12;
const PLANS_OF_EACH_KIND: usize = 10;

#[derive(clap::Args)]
pub struct Flags {
    /// Also look for tickets that start up to this many stops earlier or end this many later
    #[arg(long, value_name = "STOPS", num_args = 0..=1, default_missing_value = "2")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=5))]
    longer: Option<u8>,
    /// With --longer: the most to pay extra for each passenger
    #[arg(long, value_name = "YUAN", requires = "longer")]
    max_extra: Option<u16>,
    /// Also look for two trains that connect at one of these stations
    #[arg(long, value_name = "STATION", value_delimiter = ',')]
    via: Vec<String>,
}

impl Flags {
    pub fn are_set(&self) -> bool {
        self.longer.is_some() || !self.via.is_empty()
    }

    /// A look for seats is a `notify` order, and is checked and matched like one. `order` has its
    /// other fields, and no `classes` means all but standing room.
    pub fn want(
        &self,
        mut order: serde_json::Value,
        classes: &[Class],
        stations: &Stations,
        language: Language,
    ) -> anyhow::Result<Want> {
        use serde_json::json;
        let seated =
            <Class as strum::IntoEnumIterator>::iter().filter(|one| *one != Class::Standing);
        let max_extra_fen = self.max_extra.map_or(u32::MAX, |yuan| u32::from(yuan) * 100);
        order["reference"] = "look".into();
        order["mode"] = "notify".into();
        order["classes"] =
            if classes.is_empty() { json!(Vec::from_iter(seated)) } else { json!(classes) };
        order["longer_ride"] = json!(
            self.longer.map(|n| json!({"before": n, "after": n, "max_extra_fen": max_extra_fen}))
        );
        order["transfer"] = json!((!self.via.is_empty()).then(|| json!({"via": self.via})));
        let spec = serde_json::from_value::<OrderRequest>(order)?.check(&Intake {
            stations,
            now: clock::now(),
            max_priority: 0,
            suppliers: &[],
            outdated_nodes: &[],
        })?;
        spec.warning_messages.iter().for_each(|warning| eprintln!("{}", warning.text(language)));
        Ok(spec.want(Memory::default()))
    }
}

/// The last good look at each route, and the stop lists that were read.
#[derive(Default)]
pub struct Looks {
    polls: BTreeMap<Route, Observation>,
    stop_lists: BTreeMap<Box<str>, (Arc<StopList>, Time)>,
}

impl Looks {
    pub fn keep(&mut self, route: Route, snapshot: Snapshot) {
        self.polls.insert(route, Observation::new(snapshot.into(), clock::now(), Time::NEVER));
    }

    pub fn forget(&mut self, route: Route) {
        self.polls.remove(&route);
    }

    /// Works out the fallback routes from the looks so far, and reads the stop lists for that.
    pub async fn survey(
        &mut self,
        want: &mut Want,
        railway: &Railway,
        table: &Stations,
        language: Language,
    ) -> Vec<Route> {
        if want.terms.journey.is_none() {
            return Vec::new();
        }
        self.stop_lists.retain(|_, (_, until)| clock::now() < *until);
        let routes = loop {
            let survey = Surveyor {
                criteria: Criteria::of(want, table, clock::now()),
                sight: &self.sight(Duration::ZERO),
                stop_list: &|id| Some(self.stop_lists.get(id)?.0.clone()),
            }
            .survey();
            let Some(query) = survey.missing_stops.first() else { break survey.routes };
            if self.stop_lists.is_empty() {
                eprintln!("{}", msg::reading_stops(survey.missing_stops.len()).text(language));
            }
            let (list, life) = match railway.stops(query, table).await {
                Ok(list) => (list, StopList::LIFE),
                Err(why) => {
                    eprintln!("{}", msg::stops_not_read(why.message()).text(language));
                    (StopList::default(), Duration::from_secs(600))
                }
            };
            self.stop_lists.insert(query.train_id.clone(), (list.into(), clock::now() + life));
        };
        let journey = want.terms.journey.get_or_insert_default();
        journey.fallbacks = routes.into_iter().take(MAX_ROUTES).collect();
        journey.fallbacks.clone()
    }

    /// The longer rides, and then the transfers, best first.
    pub fn plans(&self, want: &Want, table: &Stations, stop_sale: Duration) -> Vec<Plan> {
        let sight = self.sight(stop_sale);
        let search = Search::new(Criteria::of(want, table, clock::now()), &sight, HoldLimit::NONE);
        let best = |kind| search.all(kind).into_iter().take(PLANS_OF_EACH_KIND);
        [PlanKind::LongerRide, PlanKind::Transfer].into_iter().flat_map(best).collect()
    }

    fn sight(&self, stop_sale: Duration) -> Sight<'_> {
        Sight::new(move |route| Some(self.polls.get(&route)?.scene(route, stop_sale, clock::now())))
    }
}

/// What to buy, and where to get on and off.
pub fn plan_line(plan: &Plan, table: &Stations) -> Message {
    let (Some(first), Some(last)) = (plan.0.first(), plan.0.last()) else { return plan.offers() };
    let (start, end) = (first.trip(), last.trip());
    let how = if first.longer.is_some() {
        msg::board_at(table.name(start.stations.from), start.depart)
    } else if start.train_id == end.train_id {
        msg::stay_aboard()
    } else {
        msg::time_to_change(end.departs().since(start.arrives).as_secs() / 60)
    };
    let station = table.name(end.stations.to);
    msg::whole_way(plan.describe(table), how, station, end.arrives.clock(), end.arrives.day())
}

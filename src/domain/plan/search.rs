//! Finds the plans that are in sight for one order, best first.

use std::{cmp::Reverse, rc::Rc};

use itertools::{Itertools, iproduct};

use super::{
    Criteria, HoldLimit, Longer, Pick, Plan, PlanKind, Section, Trip,
    sight::{OnSale, Scene, Sight},
};
use crate::domain::{
    order::{Split, want::Preference},
    railway::{
        route::Route,
        seats::{Fen, Row, TrainStatus},
    },
};

pub struct Search<'a> {
    criteria: Criteria<'a>,
    sight: &'a Sight<'a>,
    limit: HoldLimit,
    direct_routes: Vec<Route>,
}

impl<'a> Search<'a> {
    pub fn new(criteria: Criteria<'a>, sight: &'a Sight<'a>, limit: HoldLimit) -> Self {
        Self { direct_routes: criteria.direct_routes(), criteria, sight, limit }
    }

    /// Whether each of its routes has a fresh poll.
    pub fn sees_all(&self) -> bool {
        self.all_routes().all(|route| self.sight.scene(route).is_some_and(|scene| scene.is_fresh))
    }

    /// `is_its_turn` says whether the orders that come first leave it a pick's seats.
    pub fn best(&self, is_its_turn: impl Fn(&Pick) -> bool) -> Option<Plan> {
        let best_of = |kind| {
            let plans = self.sorted(kind, &is_its_turn);
            plans.into_iter().find(|plan| plan.0.iter().all(&is_its_turn))
        };
        PlanKind::ALL.into_iter().find_map(best_of)
    }

    /// A first leg is given once, with its best connection.
    pub fn all(&self, kind: PlanKind) -> Vec<Plan> {
        self.sorted(kind, &|_| true)
    }

    fn sorted(&self, kind: PlanKind, is_its_turn: &dyn Fn(&Pick) -> bool) -> Vec<Plan> {
        let journey = self.criteria.terms.journey();
        let direct = || self.picks(self.direct_routes.iter().copied(), Section::Whole);
        let mut plans = match kind {
            PlanKind::Direct => self.together(&direct()),
            PlanKind::Split if journey.split != Split::Never => self.apart(&direct()),
            PlanKind::LongerRide if journey.longer_ride.is_some() => {
                self.seatings(&self.longer_picks())
            }
            PlanKind::Transfer if journey.transfer.is_some() => self.transfers(is_its_turn),
            _ => Vec::new(),
        };
        plans.retain(|plan| self.criteria.can_be_held(plan, self.limit));
        let seats = |plan: &Plan| Reverse(plan.0.iter().map(|pick| pick.seats).sum::<u8>());
        let liking = |plan: &Plan| self.liking(&plan.0[0]);
        match kind {
            PlanKind::Direct => plans.sort_by_cached_key(liking),
            PlanKind::Split => plans.sort_by_cached_key(|plan| {
                (liking(plan).map(|liking| liking.train), seats(plan), liking(plan))
            }),
            PlanKind::LongerRide => plans
                .sort_by_cached_key(|plan| (seats(plan), plan.extra(), plan.0.len(), liking(plan))),
            PlanKind::Transfer => plans.sort_by_cached_key(|plan| {
                let last = &plan.0[plan.0.len() - 1];
                (last.offer.arrives, plan.0.len(), self.liking(last), liking(plan))
            }),
        }
        plans
    }

    fn liking(&self, pick: &Pick) -> Option<Preference> {
        let offer = &pick.offer;
        let (key, depart) = match &pick.longer {
            Some(longer) => (longer.wanted.key(offer.key.class), longer.wanted.depart),
            None => (offer.key, offer.depart),
        };
        self.criteria.terms.preference(self.criteria.trains, key, depart)
    }

    fn all_routes(&self) -> impl Iterator<Item = Route> {
        self.direct_routes.iter().chain(&self.criteria.terms.journey().fallbacks).copied()
    }

    fn scenes(&self, routes: impl Iterator<Item = Route>) -> Vec<Rc<Scene>> {
        routes.filter_map(|route| self.sight.scene(route)).collect()
    }

    /// A pick of every free seat, for each offer on these routes that suits a section.
    fn picks(&self, routes: impl Iterator<Item = Route>, section: Section) -> Vec<Pick> {
        let mut picks = Vec::new();
        for scene in self.scenes(routes) {
            picks.extend(
                scene.on_sale.iter().filter_map(|one| self.pick(&scene, one, section, None)),
            );
        }
        picks
    }

    fn pick(
        &self,
        scene: &Scene,
        on_sale: &OnSale,
        section: Section,
        longer: Option<Longer>,
    ) -> Option<Pick> {
        // Seats that others have asked for are still news to a `notify` order.
        let free = if self.criteria.terms.notify { u32::MAX } else { on_sale.free.get() };
        let seats = free.min(on_sale.offer.count.into()) as u8;
        if seats == 0 || !self.criteria.terms.classes.contains(&on_sale.offer.key.class) {
            return None;
        }
        let pick =
            Pick { offer: on_sale.offer.clone(), seats, section, longer: longer.map(Box::new) };
        let suits = self.criteria.suits(&pick) && self.affords_berths(scene.row(on_sale), &pick);
        suits.then_some(pick)
    }

    /// An offer shows the upper berth's fare, and a required lower one may be over a cap.
    fn affords_berths(&self, row: &Row, pick: &Pick) -> bool {
        let required = self.criteria.terms.journey().required_berths.iter();
        let fares = required.filter_map(|berth| row.berth_fare(pick.offer.key.class, *berth));
        fares.max().is_none_or(|fare| self.criteria.cap_on(pick).is_none_or(|cap| fare <= cap))
    }

    /// The offers that cover a wanted stretch, on the same run of the same train.
    fn longer_picks(&self) -> Vec<Pick> {
        let mut selling = self.scenes(self.all_routes());
        selling.retain(|scene| !scene.on_sale.is_empty());
        let direct = self.scenes(self.direct_routes.iter().copied());
        let mut picks = Vec::new();
        for (scene, direct) in iproduct!(&selling, &direct) {
            for on_sale in &scene.on_sale {
                let longer = |wanted| longer(direct.route, wanted, scene.row(on_sale), on_sale);
                let pick = |longer| self.pick(scene, on_sale, Section::Whole, Some(longer));
                picks.extend(direct.snapshot.rows.iter().filter_map(longer).filter_map(pick));
            }
        }
        picks
    }

    fn transfers(&self, is_its_turn: &dyn Fn(&Pick) -> bool) -> Vec<Plan> {
        let seatings = |section| match self.criteria.terms.seats_missing(section) {
            0 => vec![Plan::default()],
            _ => self.seatings(&self.picks(self.all_routes(), section)),
        };
        let firsts = seatings(Section::FirstLeg);
        if firsts.is_empty() {
            return Vec::new();
        }
        let mut seconds = seatings(Section::SecondLeg);
        seconds.sort_by_cached_key(|plan| {
            plan.0.first().map(|pick| (pick.offer.arrives, plan.0.len(), self.liking(pick)))
        });
        let with_best_connection = |first: Plan| {
            let near = |second: &&Plan| match (first.0.first(), second.0.first()) {
                (Some(a), Some(b)) => a.offer.key.to == b.offer.key.from,
                _ => true,
            };
            let joined = |second: &Plan| Plan(first.0.iter().chain(&second.0).cloned().collect());
            seconds.iter().filter(near).map(joined).find(|plan| {
                self.criteria.is_whole(plan)
                    && self.criteria.can_be_held(plan, self.limit)
                    && plan.section(Section::SecondLeg).all(is_its_turn)
            })
        };
        firsts.into_iter().filter_map(with_best_connection).collect()
    }

    /// Each way in which these picks of one section can seat the party.
    fn seatings(&self, picks: &[Pick]) -> Vec<Plan> {
        [self.together(picks), self.apart(picks)].concat()
    }

    fn missing(&self, pick: &Pick) -> u8 {
        self.criteria.terms.seats_missing(pick.section)
    }

    fn together(&self, picks: &[Pick]) -> Vec<Plan> {
        let enough = picks.iter().filter(|pick| pick.seats >= self.missing(pick));
        enough
            .map(|pick| Plan([Pick { seats: self.missing(pick), ..pick.clone() }].into()))
            .collect()
    }

    fn apart(&self, picks: &[Pick]) -> Vec<Plan> {
        match self.criteria.terms.journey().split {
            Split::Never => Vec::new(),
            Split::Classes => {
                let row = |pick: &&Pick| {
                    let key = pick.offer.key;
                    let wanted = pick.longer.as_ref().map(|longer| longer.wanted.stations);
                    (key.date, key.train, key.stations(), wanted)
                };
                let rows = picks.iter().sorted_by_key(row).chunk_by(row);
                rows.into_iter().filter_map(|(_, picks)| self.fill_classes(picks)).collect()
            }
            Split::OneByOne => {
                let some = |pick: &Pick| {
                    let seats = pick.seats.min(self.limit.passengers);
                    let is_only_some = seats < self.missing(pick);
                    is_only_some.then(|| Plan([Pick { seats, ..pick.clone() }].into()))
                };
                picks.iter().filter_map(some).collect()
            }
        }
    }

    /// Fills the classes of one row in the order listed. If that takes more parts than there are
    /// adults, it leaves out the classes with the fewest seats.
    fn fill_classes<'p>(&self, picks: impl Iterator<Item = &'p Pick>) -> Option<Plan> {
        let mut classes: Vec<&Pick> = picks.sorted_by_key(|pick| self.liking(pick)).collect();
        while classes.len() > 1 {
            let mut missing = self.missing(classes[0]);
            let mut plan = Plan::default();
            for pick in &classes {
                let seats = pick.seats.min(missing);
                missing -= seats;
                plan.0.extend((seats > 0).then(|| Pick { seats, ..(*pick).clone() }));
            }
            if missing > 0 || plan.0.len() == 1 {
                return None;
            }
            if self.criteria.can_be_held(&plan, self.limit) {
                return Some(plan);
            }
            let smallest = classes.iter().position_max_by_key(|pick| Reverse(pick.seats))?;
            classes.remove(smallest);
        }
        None
    }
}

/// How the row of an offer is longer than the `wanted` row, if it is.
fn longer(wanted_route: Route, wanted: &Row, row: &Row, on_sale: &OnSale) -> Option<Longer> {
    let (inner, outer) = wanted.run.zip(row.run)?;
    let is_one_run = inner.origin_day == outer.origin_day && wanted.train_id == row.train_id;
    if !is_one_run || inner == outer || wanted.status == TrainStatus::Suspended {
        return None;
    }
    let base_fare: Fen = wanted.seats_of(on_sale.offer.key.class)?.fare?;
    Some(Longer {
        stops_before: inner.from_stop.get().checked_sub(outer.from_stop.get())?,
        stops_after: outer.to_stop.get().checked_sub(inner.to_stop.get())?,
        wanted: Trip::of_row(wanted_route.date, wanted),
        base_fare,
    })
}

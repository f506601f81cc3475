//! What is in sight at one moment: the last poll of each route, and the seats that are still free.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    sync::Arc,
};

use super::Plan;
use crate::domain::{
    HashMap,
    calendar::Time,
    railway::{
        route::Route,
        seats::{Offer, OfferKey, Row, Snapshot, TrainStatus},
    },
};

/// Looks at a route when a search first needs it. It never waits for a poll.
pub struct Sight<'a> {
    look: Box<dyn Fn(Route) -> Option<Scene> + 'a>,
    scenes: RefCell<HashMap<Route, Option<Rc<Scene>>>>,
    offers: RefCell<HashMap<OfferKey, (Rc<Scene>, usize)>>,
}

/// One route.
pub struct Scene {
    pub route: Route,
    pub snapshot: Arc<Snapshot>,
    /// By key.
    pub on_sale: Vec<OnSale>,
    /// If not, it tells only the timetable.
    pub is_fresh: bool,
}

pub struct OnSale {
    pub offer: Arc<Offer>,
    row: usize,
    /// The seats that nobody has asked for.
    pub free: Cell<u32>,
}

impl Scene {
    /// With the seats of the rows that `counts` picks and that leave after `sales_end`, all free.
    pub fn new(
        route: Route,
        snapshot: Arc<Snapshot>,
        sales_end: Time,
        counts: impl Fn(&Row) -> bool,
    ) -> Self {
        let mut on_sale = Vec::new();
        for (index, row) in snapshot.rows.iter().enumerate() {
            if row.status == TrainStatus::OnSale
                && sales_end < row.departs(route.date)
                && counts(row)
            {
                on_sale.extend(row.seats.iter().filter(|seats| seats.count > 0).map(|seats| {
                    let offer = Offer::new(route.date, row, *seats).into();
                    OnSale { offer, row: index, free: Cell::new(seats.count.into()) }
                }));
            }
        }
        // A row that the railway repeats does not double its seats.
        on_sale.sort_by_key(|one| one.offer.key);
        on_sale.dedup_by_key(|one| one.offer.key);
        Self { route, snapshot, on_sale, is_fresh: true }
    }

    pub fn stale(route: Route, snapshot: Arc<Snapshot>) -> Self {
        Self { route, snapshot, on_sale: Vec::new(), is_fresh: false }
    }

    pub fn row(&self, on_sale: &OnSale) -> &Row {
        &self.snapshot.rows[on_sale.row]
    }
}

impl<'a> Sight<'a> {
    pub fn new(look: impl Fn(Route) -> Option<Scene> + 'a) -> Self {
        Self { look: Box::new(look), scenes: RefCell::default(), offers: RefCell::default() }
    }

    pub fn scene(&self, route: Route) -> Option<Rc<Scene>> {
        let known = self.scenes.borrow().get(&route).cloned();
        known.unwrap_or_else(|| {
            self.scenes.borrow_mut().insert(route, None);
            (self.look)(route).map(|scene| self.show(scene))
        })
    }

    /// Puts a scene in sight without a look.
    pub fn show(&self, scene: Scene) -> Rc<Scene> {
        let scene = Rc::new(scene);
        let places = scene.on_sale.iter().enumerate();
        self.offers
            .borrow_mut()
            .extend(places.map(|(at, one)| (one.offer.key, (scene.clone(), at))));
        self.scenes.borrow_mut().insert(scene.route, Some(scene.clone()));
        scene
    }

    /// The route on which an offer was seen, and how many of its seats are free.
    pub fn find(&self, offer: &OfferKey) -> Option<(Route, u32)> {
        let offers = self.offers.borrow();
        let (scene, at) = offers.get(offer)?;
        Some((scene.route, scene.on_sale[*at].free.get()))
    }

    pub fn take_seats(&self, plan: &Plan) {
        for (offer, seats) in plan.asks() {
            if let Some((scene, at)) = self.offers.borrow().get(&offer) {
                scene.on_sale[*at].free.update(|free| free.saturating_sub(seats.into()));
            }
        }
    }

    /// The routes that were looked for, and of which nothing is known.
    pub fn unknown(&self) -> Vec<Route> {
        let scenes = self.scenes.borrow();
        scenes.iter().filter(|(_, scene)| scene.is_none()).map(|(route, _)| *route).collect()
    }

    /// The routes that were looked for, and of which no fresh poll was at hand.
    pub fn unseen(&self) -> Vec<Route> {
        let scenes = self.scenes.borrow();
        let unseen = scenes.iter().filter(|(_, scene)| !scene.as_ref().is_some_and(|s| s.is_fresh));
        unseen.map(|(route, _)| *route).collect()
    }
}

//! One document gets one ticket for a train: the checks within an order, and across orders.

use itertools::Itertools;
use serde::Serialize;

use super::{Mode, Order, Passenger, passenger::IdType};
use crate::domain::{
    message::{Arg, msg},
    railway::{route::Route, stations::Stations},
    text::Invalid,
};

const WARNING_START: &str = "passengers[";

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub struct Document<'a>(IdType, &'a str);

impl Passenger {
    fn document(&self) -> Document<'_> {
        Document(self.id_type, &self.id_number)
    }
}

/// Each document once, with the place of the first passenger who has it.
pub fn documents(passengers: &[Passenger]) -> impl Iterator<Item = (usize, Document<'_>)> {
    passengers.iter().map(Passenger::document).enumerate().unique_by(|(_, document)| *document)
}

/// Only children may share a document, and only that of an adult in the party.
pub(super) fn check_documents(party: &[Passenger]) -> Result<(), Invalid> {
    let with_an_adult = |child: &Passenger| {
        party.iter().any(|other| !other.is_child() && other.document() == child.document())
    };
    let own_document =
        party.iter().enumerate().filter(|(_, p)| !(p.is_child() && with_an_adult(p)));
    for ((first, a), (second, b)) in own_document.tuple_combinations() {
        if a.document() == b.document() {
            let cause = msg::same_document(Arg::field(&format!("passengers[{first}]")));
            return Err(Invalid::new(format!("passengers[{second}].id_number"), cause));
        }
    }
    Ok(())
}

impl Order {
    /// The routes on which its passengers have a ticket, or may get one.
    fn travelled_routes(&self, table: &Stations) -> Vec<Route> {
        let ticketed = self.tickets().map(|ticket| {
            let trip = ticket.trip();
            Route { pair: table.cities(trip.stations), date: trip.date }
        });
        let mut routes: Vec<Route> = ticketed.collect();
        if self.state.is_live() && self.spec.asked.mode != Mode::Notify {
            routes.extend(self.want().itinerary.routes());
        }
        routes
    }

    /// Replaces its warnings about passengers who already have an order for one of its routes.
    /// `others` pairs a passenger's place with another order of that passenger.
    pub fn warn_of_other_orders<'a>(
        &mut self,
        others: impl Iterator<Item = (usize, &'a Self)>,
        table: &Stations,
    ) {
        self.spec.drop_warnings(|warning| warning.starts_with(WARNING_START));
        let mut others = others.filter(|(_, other)| other.id != self.id).peekable();
        if others.peek().is_none() {
            return;
        }
        let own = self.travelled_routes(table);
        let mut warned = None;
        for (passenger, other) in others {
            if warned == Some(passenger) {
                continue;
            }
            let Some(Route { pair, date }) =
                other.travelled_routes(table).into_iter().find(|route| own.contains(route))
            else {
                continue;
            };
            warned = Some(passenger);
            let [from, to] = [pair.from, pair.to].map(|code| table.name(code));
            let reference = Arg::typed(&other.spec.asked.reference);
            let cause = if other.state.is_live() {
                msg::has_another_order(from, to, date, reference)
            } else {
                msg::has_another_ticket(from, to, date, reference)
            };
            self.spec.warn(&format!("{WARNING_START}{passenger}]"), cause);
        }
    }
}

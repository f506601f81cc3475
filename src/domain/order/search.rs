//! The terms by which orders are found. The store indexes a keyed hash of each.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Order;
use crate::domain::{
    calendar::Day,
    railway::{
        route::{Route, Telecode},
        seats::TrainNumber,
    },
    text,
};

/// The rarest kinds come first, since a search begins with its least term. Their JSON is hashed,
/// so no release may change it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Term {
    TicketNumber(String),
    Document(String),
    Name(String),
    /// It has a ticket, and this route is one of its own.
    Won(Route),
    /// The two stations that stand for its cities.
    Cities(Telecode, Telecode),
    Train(TrainNumber),
    /// A station that it names or has a ticket from, or the one that stands for its city.
    From(Telecode),
    To(Telecode),
    Date(Day),
}

/// Text as it is compared: without spaces, full-width forms or lower case.
pub fn plain(typed: &str) -> String {
    text::code(typed).replace(char::is_whitespace, "")
}

impl Order {
    pub fn terms(&self) -> BTreeSet<Term> {
        let (spec, asked) = (&self.spec, &self.spec.asked);
        let mut terms = BTreeSet::new();
        for one in spec.passengers.iter() {
            terms.extend([Term::Name(plain(&one.name)), Term::Document(plain(&one.id_number))]);
        }
        for cities in spec.legs.iter().map(|leg| leg.cities) {
            let (from, to) = (cities.from, cities.to);
            terms.extend([Term::Cities(from, to), Term::From(from), Term::To(to)]);
        }
        terms.extend(asked.from.iter().copied().map(Term::From));
        terms.extend(asked.to.iter().copied().map(Term::To));
        terms.extend(asked.trains.iter().copied().map(Term::Train));
        terms.extend(asked.dates.iter().copied().map(Term::Date));
        for ticket in self.tickets() {
            let (key, trip) = (ticket.offer.key, ticket.trip());
            terms.extend([Term::Train(key.train), Term::Train(trip.train)]);
            terms.extend([Term::Date(key.date), Term::Date(trip.date)]);
            terms.extend([Term::From(key.from), Term::To(key.to)]);
            let Some(reply) = &ticket.reply else { continue };
            let own_numbers = reply.seats.iter().flatten().map(|seat| &seat.ticket_number);
            let numbers = own_numbers.chain([&reply.ticket_number]).flatten();
            terms.extend(numbers.map(|number| Term::TicketNumber(plain(number))));
        }
        terms.extend(self.route_won().map(Term::Won));
        terms
    }

    /// Of several city pairs, the one that shares the most with its ticket.
    fn route_won(&self) -> Option<Route> {
        let trip = self.tickets().min_by_key(|ticket| ticket.part.section)?.trip();
        let legs = self.spec.legs.iter().rev();
        let leg = legs.max_by_key(|leg| {
            (leg.stations.from == trip.stations.from, leg.stations.to == trip.stations.to)
        })?;
        Some(Route { pair: leg.cities, date: trip.date })
    }

    /// A quick test, since most changes to an order leave its terms alone.
    pub fn may_have_other_terms_than(&self, before: &Self) -> bool {
        self.spec != before.spec || self.tickets().count() != before.tickets().count()
    }
}

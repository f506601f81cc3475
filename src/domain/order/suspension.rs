//! An order is told once of each suspended train that it names, or has a ticket for.

use super::{HistoryEntry, Hold, Kind, Order};
use crate::domain::{
    message::msg,
    railway::{
        stations::Stations,
        suspension::{SuspendedTrain, Suspension},
    },
};

impl Order {
    pub fn must_hear_of(&self, Suspension { of, cities }: Suspension, table: &Stations) -> bool {
        let SuspendedTrain { date, train } = of;
        let asked = &self.spec.asked;
        let names_it = self.state.is_live()
            && asked.trains.contains(&train)
            && asked.dates.contains(&date)
            && self.spec.legs.iter().any(|leg| leg.cities == cities);
        // A longer ticket is on two routes: its own, and that of the stretch that is ridden.
        let is_for_it = |ticket: &Hold| {
            let (key, trip) = (ticket.offer.key, ticket.trip());
            [(key.date, key.train, key.stations()), (trip.date, trip.train, trip.stations)]
                .into_iter()
                .any(|one| (one.0, one.1, table.cities(one.2)) == (date, train, cities))
        };
        (names_it || self.tickets().any(is_for_it)) && !self.progress.suspended_trains.contains(&of)
    }

    pub(super) fn note_suspension(
        &mut self,
        suspension: Suspension,
        table: &Stations,
    ) -> Vec<HistoryEntry> {
        if !self.must_hear_of(suspension, table) {
            return Vec::new();
        }
        let SuspendedTrain { date, train } = suspension.of;
        self.progress.suspended_trains.push(suspension.of);
        vec![HistoryEntry::new(Kind::TrainSuspended, msg::train_suspended(train, date))]
    }
}

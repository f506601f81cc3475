//! Which part of its order a ticket is, when all that is left of its hold is a supplier's listing.

use super::listing::{SentOffer, Traveller};
use crate::domain::{
    message::{Message, msg},
    order::{Context, Order, Part},
    plan::{Criteria, Longer, Section, Trip},
    polling::observation::LastPolls,
    railway::{
        route::Route,
        seats::{Offer, Row, Seats},
    },
};

/// The places of these passengers in the order's list. Seats are listed in that order too.
pub(super) fn places(order: &Order, travellers: &[Traveller]) -> Result<Vec<u8>, Message> {
    let mut places = Vec::new();
    for Traveller { name, id_number } in travellers {
        let mut others =
            (0..).zip(order.spec.passengers.iter()).filter(|(n, _)| !places.contains(n));
        let found = others.find(|(_, one)| one.name == *name && one.id_number == *id_number);
        places.push(found.ok_or_else(msg::other_passengers)?.0);
    }
    if places.is_empty() { Err(msg::no_passengers_listed()) } else { Ok(places) }
}

/// The order's trains and dates are not asked, since an amendment of them may have been lost too.
/// A listing has no arrival, so anything but a direct ticket needs the last poll of its route.
pub(super) fn offer_and_part(
    order: &Order,
    sent: &SentOffer,
    travellers: &[Traveller],
    polls: &dyn LastPolls,
    context: &Context,
) -> Result<(Offer, Part), Message> {
    let places = places(order, travellers)?;
    let is_everybody = places.iter().copied().eq(0..order.spec.party);
    let part = Part { passengers: (!is_everybody).then_some(places), ..Part::default() };
    let want = order.want();
    let criteria = Criteria::of(&want, &context.stations, context.now);
    let Criteria { terms, table, .. } = criteria;

    let seen = seen_offer(sent, polls, context);
    let is_seen = seen.is_some();
    let offer = seen.unwrap_or_else(|| Offer {
        key: sent.key,
        train_id: sent.train_id.as_str().into(),
        depart: sent.depart,
        arrives: sent.key.date.at(sent.depart.0),
        class_code: sent.class_code,
        count: 0,
        fare: None,
        sold_as: None,
    });
    if terms.serves(offer.key.stations(), offer.sold_as, table) {
        return Ok((offer, part));
    }
    let asked = &order.spec.asked;
    let part = if !terms.journey().has_fallbacks() {
        return Err(msg::other_stations());
    } else if !is_seen {
        return Err(msg::route_not_polled());
    } else if let Some(longer) = asked.longer_ride.and(wanted_within(&offer, &criteria, polls)) {
        Part { longer: Some(longer.into()), ..part }
    } else if asked.transfer.is_some() && terms.starts_at(offer.key.from, table) {
        Part { section: Section::FirstLeg, ..part }
    } else if asked.transfer.is_some() && terms.ends_at(offer.key.to, table) {
        Part { section: Section::SecondLeg, ..part }
    } else {
        return Err(msg::neither_ride_nor_leg());
    };
    // A stretch that was not polled could make a longer ride look like a leg.
    let sees_direct_routes =
        criteria.direct_routes().iter().all(|one| polls.last_poll(*one).is_some());
    if part.section != Section::Whole && asked.longer_ride.is_some() && !sees_direct_routes {
        return Err(msg::own_route_not_polled());
    }
    Ok((offer, part))
}

fn seen_offer(sent: &SentOffer, polls: &dyn LastPolls, context: &Context) -> Option<Offer> {
    let (date, stations) = (sent.key.date, sent.key.stations());
    let seen = polls.last_poll(Route { pair: context.stations.cities(stations), date })?;
    let is_it =
        |row: &&Row| row.train == sent.key.train && row.sold_as.unwrap_or(row.stations) == stations;
    let row = seen.snapshot.rows.iter().find(is_it)?;
    let unlisted = Seats { class: sent.key.class, count: 0, fare: None };
    Some(Offer::new(date, row, row.seats_of(sent.key.class).unwrap_or(unlisted)))
}

/// The order's own stretch of the ticket's run, if the ticket covers it.
fn wanted_within(offer: &Offer, criteria: &Criteria, polls: &dyn LastPolls) -> Option<Longer> {
    criteria.direct_routes().into_iter().find_map(|route| {
        let seen = polls.last_poll(route)?;
        let is_covered = |row: &&Row| {
            row.train_id == offer.train_id
                && criteria.terms.serves(row.stations, row.sold_as, criteria.table)
                && offer.key.date.at(offer.depart.0) <= row.departs(route.date)
                && row.arrives(route.date) <= offer.arrives
        };
        let row = seen.snapshot.rows.iter().find(is_covered)?;
        let base_fare = row.seats_of(offer.key.class).and_then(|seats| seats.fare).or(offer.fare)?;
        // The stops matter only to the choice of a plan, which has been made.
        let wanted = Trip::of_row(route.date, row);
        Some(Longer { wanted, base_fare, stops_before: 0, stops_after: 0 })
    })
}

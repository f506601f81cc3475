//! An order: what was asked for, and how far it has come.

mod abilities;
mod account;
mod amendment;
mod answers;
mod changes;
mod claim;
mod distributor;
mod ends;
mod entry;
mod history;
mod hold;
mod journey;
mod machine;
mod missed;
mod options;
mod passenger;
#[cfg(test)]
mod plan_tests;
mod progress;
mod refund;
mod refunding;
mod refusal;
mod repeat;
mod request;
pub mod search;
mod sighting;
mod spec;
mod spending;
mod suspension;
#[cfg(test)]
mod tests;
mod travellers;
mod view;
mod waitlist;
pub mod want;

use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use self::want::{Leg, OrderId, Standing, Want};
pub use self::{
    abilities::{Abilities, is_among},
    account::{Account, Accounts, Buyer, BuyingRules},
    amendment::{Amendment, MAX_ROUTES},
    distributor::{Distributor, ExtraEvent, Previous},
    entry::{Entry, EntryReply, EntryState},
    history::{FirstAnswer, HistoryEntry, Kind},
    hold::{
        Attempt, Call, CallRank, Hold, HoldId, HoldIds, HoldState, Part, Reason, Remark, Reply,
        Seat, Stage,
    },
    journey::{Booked, Journey},
    machine::{Context, Event},
    options::{LongerRide, Places, Split, Transfer},
    passenger::{MAX_PASSENGERS, Passenger, masked_number},
    progress::{Missed, Progress, SupplierRefusal},
    refund::{Estimate, Refund, RefundReply, RefundState},
    refunding::{RefundRequest, RefundWay},
    refusal::Refusal,
    repeat::TypedStations,
    request::{Intake, MAX_REFERENCE, OrderRequest},
    sighting::Sighting,
    spec::{MAX_QUOTED, Mode, Spec},
    travellers::documents,
    view::OrderView,
};
use super::{
    calendar::{Day, Time},
    message::as_arg,
    plan::Section,
    railway::route::ShardId,
};

/// No two tickets of one journey start more days apart than this.
const DAYS_APART: u32 = 4;

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    #[default]
    Watching,
    Holding,
    Held,
    Confirming,
    Ticketed,
    Cancelling,
    Cancelled,
    Expired,
    Failed,
    /// It has ended with only some of its tickets.
    Partial,
}

as_arg!(word: State);

impl State {
    pub const LIVE: [Self; 5] =
        [Self::Watching, Self::Holding, Self::Held, Self::Confirming, Self::Cancelling];
    pub const ENDED: [Self; 5] =
        [Self::Ticketed, Self::Cancelled, Self::Expired, Self::Failed, Self::Partial];

    pub fn is_live(self) -> bool {
        Self::LIVE.contains(&self)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Order {
    pub id: OrderId,
    pub distributor: i32,
    pub version: i32,
    pub state: State,
    pub spec: Spec,
    pub progress: Progress,
}

impl Order {
    pub fn new(id: OrderId, distributor: i32, spec: Spec) -> Self {
        let progress = Progress::default();
        Self { id, distributor, version: 1, state: State::Watching, spec, progress }
    }

    /// The parts of its one open plan that are neither issued nor proven closed.
    pub fn open_holds(&self) -> impl Iterator<Item = &Hold> + Clone {
        self.progress.holds.iter().filter(|hold| self.state.is_live() && !hold.is_issued())
    }

    pub fn open_hold(&self, id: &HoldId) -> Option<&Hold> {
        self.open_holds().find(|hold| hold.id == *id)
    }

    pub fn has_open_plan(&self) -> bool {
        self.open_holds().next().is_some()
    }

    pub fn tickets(&self) -> impl Iterator<Item = &Hold> + Clone {
        let Progress { earlier_tickets, holds, .. } = &self.progress;
        earlier_tickets.iter().chain(holds.iter().filter(|hold| hold.is_issued()))
    }

    pub fn has_tickets(&self) -> bool {
        self.tickets().next().is_some()
    }

    pub fn ticket(&self, hold: &HoldId) -> Option<&Hold> {
        self.tickets().find(|ticket| ticket.id == *hold)
    }

    pub fn has_ticket_from(&self, hold: &HoldId) -> bool {
        self.ticket(hold).is_some()
    }

    /// The places of the passengers who have no ticket that overlaps a section.
    pub fn unseated(&self, section: Section) -> Vec<u8> {
        let tickets = self.tickets().filter(|ticket| ticket.part.section.overlaps(section));
        let seated: Vec<u8> = tickets.flat_map(|ticket| ticket.passengers(&self.spec)).collect();
        (0..self.spec.party).filter(|place| !seated.contains(place)).collect()
    }

    /// Whether everybody has tickets for the whole way.
    pub fn is_fully_ticketed(&self) -> bool {
        self.unseated(Section::FirstLeg).is_empty() && self.unseated(Section::SecondLeg).is_empty()
    }

    /// The deadline, or the end of the last day on which it could still board if that is sooner.
    pub fn ends(&self) -> Time {
        let asked = &self.spec.asked;
        let longest_wait = asked.transfer.as_ref().map_or(0, |transfer| transfer.max_wait);
        let last_day_after = |ticket: &Hold| match ticket.part.section {
            Section::FirstLeg => {
                (ticket.offer.arrives + Duration::from_secs(u64::from(longest_wait) * 60)).day()
            }
            Section::Whole | Section::SecondLeg => ticket.trip().date,
        };
        let bound_by_tickets = self.tickets().map(last_day_after).max();
        let last_day = bound_by_tickets.or(asked.dates.iter().copied().max());
        let last = last_day.map_or(Time(0), |day| day.plus(1).at(0));
        asked.deadline.map_or(last, |deadline| last.min(deadline.into()))
    }

    /// The day on which it has given back as many plans as it may.
    pub fn rests_on(&self) -> Option<Day> {
        self.progress.given_back.filter(|given| given.is_at_limit).map(|given| given.day)
    }

    /// Whether a node of format 1 would misread it.
    pub fn needs_format_2(&self) -> bool {
        let mut holds = self.progress.holds.iter().chain(&self.progress.earlier_tickets);
        self.spec.field_of_format_2().is_some()
            || holds.any(|hold| !hold.part.is_whole_plan())
            || self.progress.entry.is_some()
            || !self.progress.refunds.is_empty()
    }

    /// The shards that watch this order, lowest first.
    pub fn shards(&self, shards: u16) -> Vec<ShardId> {
        let direct = self.spec.legs.iter().map(|leg| leg.cities);
        let pairs = direct.chain(self.progress.fallbacks.iter().map(|route| route.pair));
        pairs.map(|pair| pair.shard(shards)).sorted().dedup().collect()
    }

    /// The lowest shard of its direct routes at intake, whose owner drives its holds, deadline and
    /// webhooks.
    pub fn home(&self, shards: u16) -> ShardId {
        let Spec { first_legs, legs, .. } = &self.spec;
        lowest_shard(if first_legs.is_empty() { legs } else { first_legs }, shards)
    }

    pub fn want(&self) -> Want {
        let mut want = self.spec.want(self.progress.memory.clone());
        want.buyer = self.buyer();
        if want.terms.journey.is_some() || self.has_tickets() || self.rests_on().is_some() {
            let journey = want.terms.journey.get_or_insert_with(|| self.spec.journey().into());
            journey.fallbacks = self.progress.fallbacks.clone();
            journey.booked = self.booked();
            for Booked { trip, .. } in &journey.booked {
                journey.fallbacks.retain(|route| route.date.0.abs_diff(trip.date.0) <= DAYS_APART);
            }
            journey.rests_on = self.rests_on();
            journey.reported = self.progress.reported_plans.clone();
            if let Some(booked) = journey.booked(Section::Whole) {
                want.itinerary.dates = [booked.trip.date].into_iter().collect();
            }
        }
        want
    }

    fn booked(&self) -> Vec<Booked> {
        let of_section = |section: Section| {
            let tickets = self.tickets().filter(|ticket| ticket.part.section == section);
            let first = tickets.clone().next()?;
            Some(Booked {
                section,
                trip: first.trip(),
                class: first.offer.key.class,
                seats: tickets.clone().map(|one| one.passengers(&self.spec).len() as u8).sum(),
                fare: tickets.filter_map(|one| one.highest_fare(&self.spec)).max(),
            })
        };
        Section::ALL.into_iter().filter_map(of_section).collect()
    }

    /// What one shard must know of it.
    pub fn standing(&self, shard: ShardId, shards: u16) -> Standing {
        if self.state != State::Watching {
            let unanswered = self.open_holds().filter(|hold| hold.reply.is_none());
            let ask = |hold: &Hold| (hold.offer.key, hold.passengers(&self.spec).len() as u8);
            // Seats that one part was refused stay spoken for while the rest is released. Only
            // then does the book hear of the refusal, and till then it must not look like a grant.
            let refused = self.progress.refused.filter(|_| self.has_open_plan());
            return Standing::asking(unanswered.map(ask).chain(refused));
        }
        let mut want = Box::new(self.want());
        want.itinerary.legs.retain(|leg| leg.cities.shard(shards) == shard);
        // An order with other stations may no longer be in its home's book.
        let is_lowest = lowest_shard(&self.spec.legs, shards) == shard;
        want.terms.joining = self.joining().filter(|_| is_lowest);
        if let Some(journey) = &mut want.terms.journey {
            let here = journey.fallbacks.iter().positions(|one| one.pair.shard(shards) == shard);
            journey.fallbacks_here = here.map(|place| 1 << place).sum();
            journey.is_home = is_lowest;
        }
        if want.itinerary.legs.is_empty() && want.terms.journey().fallbacks_here == 0 {
            return Standing::Out;
        }
        Standing::Watching { want, refused: self.progress.refused }
    }
}

fn lowest_shard(legs: &[Leg], shards: u16) -> ShardId {
    legs.iter().map(|leg| leg.cities.shard(shards)).min().unwrap_or(ShardId(0))
}

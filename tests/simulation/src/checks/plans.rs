//! What a supplier must never be asked to hold or to issue. It goes by the suppliers' ledger.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::{
    coverage::Subject,
    domain::{
        message::msg,
        order::{
            HistoryEntry, HoldId, HoldState, Kind, Mode, Order, Reply, Seat, Stage, want::Leg,
        },
        plan::Section,
        railway::route::Pair,
    },
    load::SUPPLIERS,
    models::{
        suppliers::Asked,
        timetable::{LEAST_FARE, fare, hops},
    },
    world::World,
};

/// What became of plans, for the report of what a run has reached.
#[derive(Clone, Copy, strum::VariantNames)]
pub enum PlanOutcome {
    SplitByClasses,
    SplitBySupplier,
    OneByOne,
    LongerRide,
    Transfer,
    TransferAcrossNodes,
    GivenBack,
    PartLost,
    LostPartBought,
    EndedPartial,
    ReleasesUsedUp,
}

#[derive(Default)]
pub struct Plans {
    /// For each hold whose claim was ever committed: the first hold of its plan, and its number.
    parts: BTreeMap<HoldId, (HoldId, u8)>,
    /// The holds for which the decision to pay was ever committed.
    confirming: Vec<HoldId>,
}

impl Plans {
    /// Each part of a hold's plan, as the holds that were tried for it.
    fn parts_beside(&self, id: &HoldId) -> BTreeMap<u8, Vec<&HoldId>> {
        let plan = self.parts.get(id).map(|(plan, _)| plan);
        let mut parts: BTreeMap<u8, Vec<&HoldId>> = BTreeMap::new();
        for (hold, (_, number)) in self.parts.iter().filter(|(_, (its, _))| Some(its) == plan) {
            parts.entry(*number).or_default().push(hold);
        }
        parts
    }
}

impl World {
    /// `answered` is the hold that the change was about, unless it was a claim.
    pub fn note_plan(
        &mut self,
        order: &Order,
        history: &[HistoryEntry],
        answered: Option<&HoldId>,
    ) {
        let earlier = answered.and_then(|hold| self.plans.parts.get(hold));
        let plan = earlier.map(|(plan, _)| plan).or(order.open_holds().next().map(|hold| &hold.id));
        for (hold, plan) in order.open_holds().cartesian_product(plan.cloned()) {
            self.plans.parts.entry(hold.id.clone()).or_insert((plan, hold.part.number));
            self.plans
                .confirming
                .extend((hold.stage == Stage::Confirming).then(|| hold.id.clone()));
        }
        for entry in history {
            if let Some(outcome) = self.outcome(order, entry.kind) {
                self.coverage.count(Subject::Plan, outcome as usize);
            }
        }
    }

    fn outcome(&self, order: &Order, kind: Kind) -> Option<PlanOutcome> {
        let has_lost_a_part = || order.want().terms.journey().has_lost_a_part();
        let tickets = order.tickets();
        let owner = |pair: Pair| &self.sql.shard(pair.shard(self.load.shards)).row.fence.owner;
        Some(match kind {
            Kind::PlanGivenBack => PlanOutcome::GivenBack,
            Kind::HoldClosed if order.rests_on().is_some() => PlanOutcome::ReleasesUsedUp,
            Kind::PartTicketed if has_lost_a_part() => PlanOutcome::PartLost,
            Kind::Partial => PlanOutcome::EndedPartial,
            Kind::Ticketed => match &tickets.clone().collect_vec()[..] {
                _ if !order.progress.earlier_tickets.is_empty() && has_lost_a_part() => {
                    PlanOutcome::LostPartBought
                }
                _ if !order.progress.earlier_tickets.is_empty() => PlanOutcome::OneByOne,
                [first, ..] if first.part.longer.is_some() => PlanOutcome::LongerRide,
                [first, ..] if first.part.section != Section::Whole => {
                    let mut owners = tickets.map(|one| owner(one.offer.key.stations()));
                    if owners.all_equal() {
                        PlanOutcome::Transfer
                    } else {
                        PlanOutcome::TransferAcrossNodes
                    }
                }
                [first, .., last] if first.offer.key == last.offer.key => {
                    PlanOutcome::SplitBySupplier
                }
                [_, _, ..] => PlanOutcome::SplitByClasses,
                _ => return None,
            },
            _ => return None,
        })
    }

    /// No passenger is held twice for a stretch, but by holds that an operator has abandoned.
    pub fn check_new_hold(&mut self, id: &HoldId, asked: &Asked) {
        let is_claimed = self.plans.parts.contains_key(id);
        self.require(is_claimed, format_args!("hold {id} was sent, and its claim never committed"));
        let is_cleared = self.safety.cleared.contains(id);
        self.require(is_cleared, format_args!("hold {id} was sent, and no guard had cleared it"));

        let order = &asked.record.order;
        let ridden = hops(asked.offer.stations());
        let mut has_a_ticket = false;
        for (other, _, state) in self.suppliers.live_holds().iter().filter(|one| one.1 == order.id)
        {
            let Some((theirs, _)) = self.suppliers.get(other) else { continue };
            let overlaps = hops(theirs.offer.stations()).any(|hop| ridden.contains(&hop));
            has_a_ticket |= overlaps && *state == HoldState::Ticketed;
            // An order may hold seats before it has heard that its entry has won.
            let is_twice = overlaps
                && !self.after_sales.entries.contains_key(other)
                && theirs.passengers.iter().any(|one| asked.passengers.contains(one));
            let is_excused = [id, other].iter().any(|hold| self.safety.abandoned.contains(*hold));
            self.require(
                !is_twice || is_excused,
                format_args!(
                    "order {} is bought twice: {id} is sent while {other} is {state}",
                    order.id
                ),
            );
        }
        let is_child = |place: &u8| {
            order.spec.passengers.get(usize::from(*place)).is_some_and(|one| one.is_child())
        };
        let has_an_adult = has_a_ticket || !asked.passengers.iter().all(is_child);
        self.require(has_an_adult, format_args!("hold {id} has a child and no adult"));
        let is_allowed = order.spec.asked.allows_supplier(SUPPLIERS[asked.supplier]);
        self.require(is_allowed, format_args!("hold {id} went to a supplier that its order bars"));
        let most = self.load.max_passengers[asked.supplier];
        let fits = asked.passengers.len() <= usize::from(most);
        self.require(fits, format_args!("hold {id} has more passengers than its supplier takes"));
    }

    /// Nothing is paid for that breaks its order, before the decision to pay has committed, or
    /// before its whole plan is held. The first part is paid for first.
    pub fn check_confirmation(&mut self, id: &HoldId) {
        let is_decided = self.plans.confirming.contains(id);
        self.require(is_decided, format_args!("hold {id} was confirmed before that was committed"));
        let Some((asked, reply)) = self.suppliers.get(id) else { return };
        let order = &asked.record.order;
        let is_wanted = match order.spec.asked.mode {
            Mode::Ticket => true,
            Mode::Hold => self.safety.confirmed_by_distributor.contains(&order.id),
            Mode::Notify => false,
        };
        let parts = self.plans.parts_beside(id);
        let sent = |holds: &Vec<&HoldId>| {
            holds.iter().filter_map(|one| self.suppliers.get(one)).collect_vec()
        };
        let is_held = |holds| sent(holds).iter().any(|(asked, _)| asked.was_granted);
        let is_paid =
            |holds| sent(holds).iter().any(|(_, reply)| reply.state == HoldState::Ticketed);
        let follows_the_first =
            parts.get(&0).is_some_and(|first| first.contains(&id) || is_paid(first));
        let failure = match () {
            () if !is_wanted || !suits(asked, reply) => format!("breaks order {}", order.id),
            () if !parts.values().all(is_held) => "a part of its plan was never held".into(),
            () if !follows_the_first => "the first part of its plan is not issued".into(),
            () => return,
        };
        self.fail(format!("hold {id} was confirmed, and {failure}"));
    }

    /// Whether the suppliers' tickets take everybody from where the order starts to where it ends.
    pub fn gets_everybody_there(&self, order: &Order) -> bool {
        let issued = order.tickets().filter_map(|ticket| self.suppliers.get(&ticket.id));
        let issued = issued.filter(|(_, reply)| reply.state == HoldState::Ticketed).collect_vec();
        let rides = |place: u8, hop: u8| {
            let covers = |one: &Asked| {
                one.passengers.contains(&place) && hops(one.offer.stations()).contains(&hop)
            };
            issued.iter().any(|(asked, _)| covers(asked))
        };
        // A waitlist entry may have won before a correction of the stations could withdraw it.
        let warning = msg::ticket_predates_change().to_string();
        let is_warned = order.spec.warnings.iter().any(|one| one.contains(&warning));
        let as_sent = issued.iter().flat_map(|(asked, _)| &asked.record.order.spec.legs);
        order.spec.legs.iter().chain(as_sent.filter(|_| is_warned)).any(|leg| {
            (0..order.spec.party)
                .cartesian_product(hops(leg.stations))
                .all(|(place, hop)| rides(place, hop))
        })
    }
}

fn suits(request: &Asked, reply: &Reply) -> bool {
    let spec = &request.record.order.spec;
    let stations = request.offer.stations();
    let is_leg = |leg: &Leg| hops(stations).len() < hops(leg.stations).len();
    let other_leg = if spec.legs.iter().all(is_leg) { LEAST_FARE.0 } else { 0 };
    let most_extra = spec.asked.longer_ride.map_or(0, |longer| longer.max_extra_fen.0);
    let is_near = spec.legs.iter().any(|leg| fare(stations).0 <= fare(leg.stations).0 + most_extra);
    let fits = |seat: &Seat| {
        let cost = seat.fare_fen.map_or(0, |fare| fare.0) + other_leg;
        request.offer.class.name() == seat.class
            && spec.asked.max_fare_fen.is_none_or(|cap| cost <= cap.0)
            && (!spec.requires_places() || seat.seat.as_deref() == Some("1A"))
    };
    let seats = reply.seats.as_deref().unwrap_or_default();
    spec.asked.classes.contains(&request.offer.class)
        && is_near
        && seats.len() == request.passengers.len()
        && seats.iter().all(fits)
}

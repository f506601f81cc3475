//! Turns a plan into holds: who goes in which, and what each may cost.

use itertools::Itertools;

use super::{
    Attempt, Context, HistoryEntry, Hold, Kind, Mode, Order, Part, Refusal, State,
    history::passengers_at, refusal::Outcome,
};
use crate::domain::{
    message::msg,
    plan::{Criteria, HoldLimit, Pick, Plan, Section},
    railway::seats::{Fen, Offer},
};

impl Order {
    pub(super) fn claim(&mut self, plan: &Plan, attempt: &Attempt, context: &Context) -> Outcome {
        // Its expiry may be waiting in a queue, and until then it would win this seat at every poll.
        if self.state == State::Watching && context.now >= self.ends() {
            return Ok(vec![self.end_expired(context.now)]);
        }
        if !context.paused.allows_holds_with(&attempt.supplier) {
            return Err(Refusal::Conflict(self.state, msg::booking_is_paused()));
        }
        let want = self.want();
        let criteria = Criteria::of(&want, &context.stations, context.now);
        let room = context.accounts.room(self.buyer(), context.now.day());
        let wanted = self.state == State::Watching
            && self.spec.asked.mode != Mode::Notify
            && self.may_buy_from(&attempt.supplier, context)
            && criteria.accepts(plan, HoldLimit { room, ..attempt.limit });
        if !wanted {
            return Err(Refusal::Unwanted(self.state));
        }

        let mut parts = Vec::new();
        for section in Section::ALL {
            let sized = |pick| hold_sizes(pick, attempt.limit.passengers).map(move |n| (pick, n));
            let (picks, sizes): (Vec<&Pick>, Vec<u8>) =
                plan.section(section).flat_map(sized).unzip();
            for (pick, passengers) in picks.into_iter().zip(self.deal(section, &sizes)) {
                let part = Part {
                    number: parts.len() as u8,
                    passengers: (passengers.len() < usize::from(self.spec.party))
                        .then_some(passengers),
                    section,
                    longer: pick.longer.clone(),
                    max_fare: cap_on(pick, plan, &criteria),
                    takes_any_berth: self.gives_up_berths_on(&pick.offer),
                };
                parts.push((Offer::clone(&pick.offer), part));
            }
        }
        Ok(parts.into_iter().map(|(offer, part)| self.ask(offer, part, attempt)).collect())
    }

    pub(super) fn ask(&mut self, offer: Offer, part: Part, attempt: &Attempt) -> HistoryEntry {
        let Attempt { supplier, sighted_at, .. } = attempt;
        let id = attempt.id.numbered(part.number);
        let detail = match &part.passengers {
            Some(some) => msg::asked_for_part(supplier, offer.key, passengers_at(some), &id),
            None => msg::asked_for_hold(supplier, offer.key, &id),
        };
        self.state = State::Holding;
        let hold = Hold::asking(id, supplier.clone(), offer, *sighted_at);
        self.progress.holds.push(Hold { part, ..hold });
        self.progress.holds.sort_by_key(|hold| hold.part.number);
        HistoryEntry::new(Kind::Holding, detail)
    }

    /// A lower berth can cost more than the cap, which the offer's own fare is within.
    fn gives_up_berths_on(&self, offer: &Offer) -> bool {
        !self.spec.requires_places()
            && self.spec.passengers.iter().any(|one| one.berth.is_some())
            && self.progress.memory.shunned.iter().any(|(key, _)| *key == offer.key)
    }

    /// Deals the passengers who lack a section's ticket into holds of these sizes, in listed order.
    /// If that would leave children without an adult, each hold gets an adult first.
    fn deal(&self, section: Section, sizes: &[u8]) -> Vec<Vec<u8>> {
        let waiting = self.unseated(section);
        let is_adult = |place: &u8| {
            self.spec.passengers.get(usize::from(*place)).is_none_or(|one| !one.is_child())
        };
        let fill = |leaders: &[u8]| -> Vec<Vec<u8>> {
            let mut others = waiting.iter().copied().filter(|place| !leaders.contains(place));
            let hold = |(number, size): (usize, &u8)| {
                let leader = leaders.get(number).copied();
                leader.into_iter().chain(&mut others).take((*size).into()).sorted().collect()
            };
            sizes.iter().enumerate().map(hold).collect()
        };
        let listed = fill(&[]);
        let has_a_ticketed_adult = waiting.len() < usize::from(self.spec.party);
        if has_a_ticketed_adult || listed.iter().all(|hold| hold.iter().any(is_adult)) {
            return listed;
        }
        fill(&waiting.iter().copied().filter(is_adult).take(sizes.len()).collect_vec())
    }
}

/// As few holds as a supplier that takes `most` passengers in one allows.
fn hold_sizes(pick: &Pick, most: u8) -> impl Iterator<Item = u8> {
    (0..pick.seats).step_by(most.into()).map(move |dealt| most.min(pick.seats - dealt))
}

/// `None` where the order's own cap says it all. A leg may cost what the other leg leaves of that.
fn cap_on(pick: &Pick, plan: &Plan, criteria: &Criteria) -> Option<Fen> {
    let other_leg = match pick.section {
        Section::Whole => return pick.longer.as_ref().and(criteria.cap_on(pick)),
        Section::FirstLeg => Section::SecondLeg,
        Section::SecondLeg => Section::FirstLeg,
    };
    let spent = criteria.fare_of(other_leg, plan);
    criteria.terms.max_fare.map(|cap| Fen(cap.0.saturating_sub(spent.0)))
}

//! How often each kind of fault and of plan came up, and each core was left in each of its phases.

use strum::VariantNames;

use crate::{
    checks::{money::SaleOutcome, plans::PlanOutcome},
    domain::{
        alerts::alerter,
        booking::{self, follow_ups, releaser},
        cluster::{coordinator, membership, region, standby},
        reconciling::reconciler,
        shard,
        storage::{loss_guard, maintenance, recorder},
        webhooks::notifier,
    },
    drills::Drill,
    faults::{Mishap, Outage},
};

/// A row of the report.
#[derive(Clone, Copy, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Subject {
    Mishap,
    Outage,
    Drill,
    Plan,
    Sale,
    Shard,
    Booking,
    Region,
    Standby,
    Membership,
    Coordinator,
    Recorder,
    Guard,
    Releaser,
    FollowUps,
    Reconciler,
    Notifier,
    Alerter,
    Maintenance,
}

/// In the order of `Subject`.
const KINDS: [&[&str]; Subject::VARIANTS.len()] = [
    Mishap::VARIANTS,
    Outage::VARIANTS,
    Drill::VARIANTS,
    PlanOutcome::VARIANTS,
    SaleOutcome::VARIANTS,
    shard::Phase::VARIANTS,
    booking::Phase::VARIANTS,
    region::Phase::VARIANTS,
    standby::Phase::VARIANTS,
    membership::Phase::VARIANTS,
    coordinator::Phase::VARIANTS,
    recorder::Phase::VARIANTS,
    loss_guard::Phase::VARIANTS,
    releaser::Phase::VARIANTS,
    follow_ups::Phase::VARIANTS,
    reconciler::Phase::VARIANTS,
    notifier::Phase::VARIANTS,
    alerter::Phase::VARIANTS,
    maintenance::Phase::VARIANTS,
];
const MOST_KINDS: usize = 40;

pub struct Coverage([[u64; MOST_KINDS]; KINDS.len()]);

impl Default for Coverage {
    fn default() -> Self {
        Self([[0; MOST_KINDS]; KINDS.len()])
    }
}

impl Coverage {
    pub fn count(&mut self, subject: Subject, kind: usize) {
        self.0[subject as usize][kind] += 1;
    }

    pub fn add(&mut self, other: &Self) {
        let pairs = self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened());
        pairs.for_each(|(total, more)| *total += more);
    }

    /// Returns what was never reached.
    pub fn print(&self) -> Vec<String> {
        let mut missed = Vec::new();
        for ((subject, kinds), counts) in Subject::VARIANTS.iter().zip(KINDS).zip(&self.0) {
            for (kind, count) in kinds.iter().zip(counts) {
                println!("{subject:<12} {kind:<22} {count:>12}");
                missed.extend((*count == 0).then(|| format!("{subject} {kind}")));
            }
        }
        missed
    }
}

//! High-water marks, by which a node notices that the database has lost its last moments.
//!
//! Each transaction that changes an order stores a new mark. Nodes keep the latest marks outside
//! the database too, so a mark that the database no longer has proves that commits were lost. A
//! counter would not do: later writes raise it again, and hide the gap.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    time::Duration,
};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::domain::{
    calendar::Time,
    message::{Message, msg},
};

/// The database keeps a mark this long, far longer than it takes every node to see a newer one.
pub const KEPT_FOR: Duration = Duration::from_secs(3600);
const NOISE_BITS: u32 = 20;

/// A time in milliseconds, above some random bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mark(pub i64);

impl Mark {
    pub fn new(at: Time, noise: u32) -> Self {
        Self(at.0 << NOISE_BITS | i64::from(noise % (1 << NOISE_BITS)))
    }

    pub fn time(self) -> Time {
        Time(self.0 >> NOISE_BITS)
    }
}

pub type Marks = BTreeSet<Mark>;
/// The latest marks of each process that has written, under an id that it made up at its start.
pub type MarksByProcess = BTreeMap<String, Marks>;

/// The marks that one process expects the database to have.
#[derive(Debug, Default)]
pub struct Expected {
    own: Marks,
    others: MarksByProcess,
    /// What the last commit found.
    verified: Marks,
}

impl Expected {
    pub fn own(&self) -> &Marks {
        &self.own
    }

    pub fn all(&self) -> Marks {
        self.others.values().flatten().chain(&self.own).copied().collect()
    }

    /// A new mark. It is later than any known one, even if the clock was set back.
    pub fn next(&self, now: Time, noise: u32) -> Mark {
        let after = self.all().last().map_or(now, |latest| Time(latest.time().0 + 1));
        Mark::new(now.max(after), noise)
    }

    /// `mark` was committed by a transaction that found the `verified` ones. A database that
    /// has `mark` has those too, so it replaces them.
    pub fn committed(&mut self, mark: Mark, verified: &Marks) {
        self.own.retain(|own| !verified.contains(own));
        self.own.insert(mark);
        self.verified.clone_from(verified);
    }

    /// Takes the marks that an earlier life of this node left as its own.
    pub fn inherit(&mut self, marks: Marks) {
        self.own.extend(marks);
    }

    /// Returns the processes that need no longer be kept, because a far newer mark stands for
    /// theirs.
    pub fn learn(&mut self, read: MarksByProcess) -> Vec<String> {
        for (process, marks) in read {
            let known = self.others.entry(process).or_default();
            // One copy may lag behind another.
            if marks.last() >= known.last() {
                *known = marks;
            }
        }
        let Some(newest) = self.own.last().map(|mark| mark.time()) else { return Vec::new() };
        let is_old = |marks: &Marks| {
            marks.is_subset(&self.verified)
                && marks.last().is_none_or(|last| newest.since(last.time()) > KEPT_FOR)
        };
        self.others.extract_if(.., |_, marks| is_old(marks)).map(|(process, _)| process).collect()
    }
}

/// The span whose commits the database lost.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Loss {
    /// The last commit that is known to have survived. Null if there is none.
    pub from: Option<Time>,
    /// The last commit that is known to be lost.
    pub to: Time,
    pub noticed_at: Time,
    /// Nobody has paused booking for another reason, so reconciling may resume it.
    #[serde(default)]
    pub is_only_pause: bool,
}

impl Loss {
    pub fn widened_by(self, later: Self) -> Self {
        Self { from: self.from.min(later.from), to: self.to.max(later.to), ..later }
    }
}

impl Loss {
    pub fn describe(self) -> Message {
        self.from.map_or_else(|| msg::lost_until(self.to), |from| msg::lost_span(from, self.to))
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe().fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::samples::NOW;

    #[test]
    fn a_mark_stands_only_for_those_that_its_transaction_found() {
        let mut expected = Expected::default();
        let [first, beside, last] = [1, 2, 3].map(|noise| Mark::new(NOW, noise));
        expected.committed(first, &Marks::new());
        expected.committed(beside, &Marks::new());
        expected.committed(last, &[first].into());
        assert_eq!(expected.all(), [beside, last].into());
        assert!(expected.next(NOW.before(KEPT_FOR), 0) > last);
    }

    #[test]
    fn a_process_is_remembered_until_a_far_newer_mark_stands_for_its_own() {
        let (mut expected, mark) = (Expected::default(), Mark::new(NOW, 0));
        let copy = |mark: Mark| MarksByProcess::from([("dead".into(), [mark].into())]);
        for read in [copy(mark), copy(Mark(mark.0 - 1)), MarksByProcess::new()] {
            assert!(expected.learn(read).is_empty());
            assert_eq!(expected.all(), [mark].into());
        }
        expected.committed(Mark::new(NOW + KEPT_FOR * 2, 0), &Marks::new());
        assert!(expected.learn(copy(mark)).is_empty(), "it has not been looked for yet");
        expected.committed(Mark::new(NOW + KEPT_FOR * 2, 1), &[mark].into());
        assert_eq!(expected.learn(copy(mark)), ["dead"]);
    }
}

//! When a supplier or a proxy is passed over. An order sent to a dead supplier must wait for it,
//! so an open circuit is closed by a harmless probe and never by risking an order.

use std::time::Duration;

use crate::domain::calendar::Time;

/// Failures in a row that open the circuit.
const TRIP: u32 = 5;
const FIRST_REST: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_secs(15);

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Circuit {
    failures: u32,
    /// While open: the rest before the next probe, and when that is due.
    open: Option<(Duration, Time)>,
}

impl Circuit {
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub fn succeed(&mut self) {
        *self = Self::default();
    }

    /// `unreachable` is a failure that leaves no doubt, such as a refused connection.
    pub fn fail(&mut self, unreachable: bool, now: Time) {
        self.failures += 1;
        if self.open.is_none() && (unreachable || self.failures >= TRIP) {
            self.open = Some((FIRST_REST, now + FIRST_REST));
        }
    }

    /// True when a probe should be sent now.
    pub fn take_probe(&mut self, now: Time) -> bool {
        // A probe that is further off than any rest was planned before the clock was set back.
        let is_due = |(_, due): &(Duration, Time)| *due <= now || *due > now + LONGEST_REST;
        let Some((rest, _)) = self.open.filter(is_due) else { return false };
        let rest = (rest * 2).min(LONGEST_REST);
        self.open = Some((rest, now + rest));
        true
    }
}

/// A run of `busy` answers from a supplier.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct BusySpell(Option<(Time, Time)>);

impl BusySpell {
    /// After each such answer it gets no new hold for this long, however short the period is.
    const REST: Duration = Duration::from_secs(1);
    /// A spell is worth an alert when it has lasted this long.
    const LONG: Duration = Duration::from_secs(10);
    /// It is over when no such answer has come for this long.
    const OVER_AFTER: Duration = Duration::from_secs(60);

    pub fn extend(&mut self, now: Time) {
        self.0 = Some((self.current(now).map_or(now, |(first, _)| first), now));
    }

    pub fn end(&mut self) {
        self.0 = None;
    }

    pub fn is_on(&self, now: Time) -> bool {
        self.current(now).is_some()
    }

    pub fn is_resting(&self, now: Time) -> bool {
        self.current(now).is_some_and(|(_, last)| now < last + Self::REST)
    }

    pub fn is_long(&self, now: Time) -> bool {
        self.current(now).is_some_and(|(first, last)| last.since(first) >= Self::LONG)
    }

    /// The first answer and the last.
    fn current(&self, now: Time) -> Option<(Time, Time)> {
        self.0.filter(|(_, last)| (*last..*last + Self::OVER_AFTER).contains(&now))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failures_in_a_row_open_it_and_probes_slow_down_until_one_succeeds() {
        let mut circuit = Circuit::default();
        (0..4).for_each(|_| circuit.fail(false, Time(0)));
        assert!(!circuit.is_open());
        circuit.fail(false, Time(0));
        let probes: Vec<i64> = (0..40).filter(|s| circuit.take_probe(Time(s * 1000))).collect();
        assert_eq!(probes, [1, 3, 7, 15, 30]);
        circuit.succeed();
        assert!(!circuit.is_open());
        circuit.fail(true, Time(0));
        assert!(circuit.is_open());
    }
}

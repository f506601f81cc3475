//! The shape that every protocol has. A core makes the decisions; an actor, or the simulation,
//! feeds it inputs and performs its effects.

use std::{ops::Add, time::Duration};

use super::calendar::{Time, millis};

/// Every wait, retry and deadline of a protocol is state of its core. Every effect that can fail
/// is answered by exactly one input.
pub trait Core {
    /// What it reads of the values that other cores publish.
    type View;
    type Input;
    type Effect;
    /// What it is doing, in a word.
    type Phase: Into<&'static str>;

    /// The input to give it at `next_wake`. One that comes early does no harm.
    const TICK: Self::Input;

    /// Brings its view up to date before a step. It decides nothing.
    fn see(&mut self, view: Self::View);

    fn step(&mut self, now: Now, input: Self::Input, effects: &mut Vec<Self::Effect>);

    fn next_wake(&self) -> Option<Uptime>;

    fn phase(&self) -> Self::Phase;
}

/// One moment on both clocks. What is stored or shared bears the wall clock's time. Waits are
/// measured in uptime, so that a wall clock that steps stalls none.
#[derive(Debug, Clone, Copy)]
pub struct Now {
    pub wall: Time,
    pub uptime: Uptime,
}

/// Milliseconds since the process started.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Uptime(pub i64);

impl Uptime {
    /// As a time to wake at: as soon as the inputs that are already waiting have been fed.
    pub const AT_ONCE: Self = Self(0);

    /// How long after `earlier` this is; zero if it is not after.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis((self.0 - earlier.0).max(0) as u64)
    }

    /// Waits that end on a multiple of one step end together, and share a wake-up or a commit.
    pub fn next_multiple(self, step: Duration) -> Self {
        let step = millis(step);
        Self((self.0 / step + 1) * step)
    }
}

impl Add<Duration> for Uptime {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self(self.0.saturating_add(millis(span)))
    }
}

pub fn earliest<const N: usize>(times: [Option<Uptime>; N]) -> Option<Uptime> {
    times.into_iter().flatten().min()
}

/// A line for the node's log.
#[derive(Debug, Clone, PartialEq)]
pub enum Log {
    Debug(String),
    Info(String),
    Warn(String),
    Error(String),
}

/// The timing of work that is done again and again. Two rounds never overlap. `wake` only
/// starts the next one early: each round reads its state afresh, so a lost wake-up only delays it.
#[derive(Debug)]
pub struct Rounds {
    every: Duration,
    /// When the next round is due if nothing wakes it.
    due: Uptime,
    /// The soonest that the next round may begin. `None` while one is running.
    allowed_from: Option<Uptime>,
}

impl Rounds {
    /// However often they are woken, two rounds are this far apart.
    const LEAST_GAP: Duration = Duration::from_millis(40);

    /// The first round is due at once.
    pub fn every(every: Duration) -> Self {
        Self { every, due: Uptime::AT_ONCE, allowed_from: Some(Uptime::AT_ONCE) }
    }

    /// Returns whether a round begins. If so, call `end` when it is over.
    pub fn begin_if_due(&mut self, now: Now) -> bool {
        let is_due = self.next_wake().is_some_and(|at| at <= now.uptime);
        if is_due {
            self.due = now.uptime + self.every;
            self.allowed_from = None;
        }
        is_due
    }

    pub fn end(&mut self, now: Now) {
        self.allowed_from = Some(now.uptime + Self::LEAST_GAP);
    }

    /// Brings the next round forward.
    pub fn wake(&mut self) {
        self.due = Uptime::AT_ONCE;
    }

    pub fn is_running(&self) -> bool {
        self.allowed_from.is_none()
    }

    pub fn next_wake(&self) -> Option<Uptime> {
        self.allowed_from.map(|from| from.max(self.due))
    }
}

/// How long an actor that has panicked rests before it gets a new core.
pub struct RestartDelay(Duration);

impl Default for RestartDelay {
    fn default() -> Self {
        Self(Self::SHORTEST)
    }
}

impl RestartDelay {
    const SHORTEST: Duration = Duration::from_millis(50);
    const LONGEST: Duration = Duration::from_secs(2);
    /// An actor that lived this long has recovered, and the doubling starts again.
    const RECOVERED: Duration = Duration::from_secs(30);

    pub fn after_living(&mut self, life: Duration) -> Duration {
        self.0 =
            if life > Self::RECOVERED { Self::SHORTEST } else { Self::LONGEST.min(self.0 * 2) };
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::samples::after_ms;

    #[test]
    fn rounds_never_overlap_and_a_wake_up_during_one_brings_the_next_forward() {
        let mut rounds = Rounds::every(Duration::from_secs(1));
        assert!(rounds.begin_if_due(after_ms(0)));
        rounds.end(after_ms(10));
        assert_eq!(rounds.next_wake(), Some(Uptime(1000)));

        assert!(rounds.begin_if_due(after_ms(1000)));
        rounds.wake();
        assert!(!rounds.begin_if_due(after_ms(1100)));
        rounds.end(after_ms(1200));
        assert_eq!(rounds.next_wake(), Some(Uptime(1240)));
    }
}

//! A semaphore whose waiters are served by rank, the lowest first, and in order within a rank.

use std::{collections::BTreeMap, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::oneshot;

pub struct Turns<R: Ord>(Arc<Mutex<Line<R>>>);

struct Line<R: Ord> {
    free: usize,
    arrivals: u64,
    waiting: BTreeMap<(R, u64), oneshot::Sender<Turn<R>>>,
}

/// Dropping it passes the turn on.
pub struct Turn<R: Ord>(Option<Arc<Mutex<Line<R>>>>);

impl<R: Ord> Turns<R> {
    pub fn new(at_once: usize) -> Self {
        Self(Arc::new(Mutex::new(Line { free: at_once, arrivals: 0, waiting: BTreeMap::new() })))
    }

    pub async fn wait(&self, rank: R) -> Turn<R> {
        let turn = {
            let mut line = self.0.lock();
            if line.free > 0 {
                line.free -= 1;
                return Turn(Some(self.0.clone()));
            }
            let (sender, turn) = oneshot::channel();
            line.arrivals += 1;
            let place = (rank, line.arrivals);
            line.waiting.insert(place, sender);
            turn
        };
        turn.await.expect("a waiter leaves the line only with a turn")
    }
}

impl<R: Ord> Drop for Turn<R> {
    fn drop(&mut self) {
        let Some(shared) = self.0.take() else { return };
        loop {
            let mut line = shared.lock();
            let Some((_, next)) = line.waiting.pop_first() else { return line.free += 1 };
            drop(line);
            match next.send(Self(Some(shared.clone()))) {
                Ok(()) => return,
                // That waiter has given up.
                Err(mut unwanted) => unwanted.0 = None,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn the_lowest_rank_goes_first_and_one_that_gives_up_loses_no_turn() {
        let turns = Turns::new(1);
        let mut turn = turns.wait(0).now_or_never();
        let mut waiters = Vec::new();
        for (name, rank) in [("a", 2), ("gone", 0), ("b", 1), ("c", 2)] {
            let mut wait = Box::pin(turns.wait(rank));
            assert!(wait.as_mut().now_or_never().is_none());
            waiters.extend((name != "gone").then_some((name, wait)));
        }
        for expected in ["b", "a", "c"] {
            drop(turn.take());
            let place = waiters.iter_mut().position(|(_, wait)| {
                turn = wait.as_mut().now_or_never();
                turn.is_some()
            });
            assert_eq!(waiters.remove(place.unwrap()).0, expected);
        }
    }
}

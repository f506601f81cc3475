//! Shares intake among distributors, so that a greedy or stalled one delays no other.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Request bodies that may wait for the database, in KiB. Each distributor has room of its own for
/// its largest batch and some single orders, and then shares the rest.
const OWN_KIB: usize = 5 << 10;
const SHARED_KIB: usize = 12 << 10;
/// Each request counts for at least this much.
const LEAST_KIB: usize = 16;
/// Intake is serial in SQL. More transactions would only hold connections that holds need.
const TRANSACTIONS: u32 = 2;
/// While another distributor is placing orders, a batch is stored this many at a time.
const FAIR_SLICE: usize = 50;
const ACTIVE_FOR: Duration = Duration::from_secs(10);

pub struct Gate {
    shared_room: Arc<Semaphore>,
    /// Tokio's semaphores are fair, so distributors take turns here.
    transactions: Arc<Semaphore>,
    distributors: Mutex<HashMap<i32, Share>>,
}

#[derive(Clone)]
struct Share {
    room: Arc<Semaphore>,
    /// Its requests that may compete for a transaction.
    requests: Arc<Semaphore>,
    active_at: Instant,
}

impl Default for Gate {
    fn default() -> Self {
        Self {
            shared_room: Semaphore::new(SHARED_KIB).into(),
            transactions: Semaphore::new(TRANSACTIONS as usize).into(),
            distributors: Mutex::default(),
        }
    }
}

impl Gate {
    pub fn room(&self, distributor: i32, bytes: usize) -> Option<OwnedSemaphorePermit> {
        let kib = (bytes >> 10).max(LEAST_KIB) as u32;
        let rooms = [self.share(distributor).room, self.shared_room.clone()];
        rooms.into_iter().find_map(|room| room.try_acquire_many_owned(kib).ok())
    }

    /// Keep it for a whole request. Beside others, a distributor has one request at work.
    pub async fn request_turn(&self, distributor: i32) -> Option<OwnedSemaphorePermit> {
        let permits = if self.is_contested(distributor) { TRANSACTIONS } else { 1 };
        self.share(distributor).requests.acquire_many_owned(permits).await.ok()
    }

    pub async fn transaction_turn(&self) -> Option<OwnedSemaphorePermit> {
        self.transactions.clone().acquire_owned().await.ok()
    }

    /// How many orders its next transaction may store.
    pub fn slice(&self, distributor: i32) -> usize {
        if self.is_contested(distributor) { FAIR_SLICE } else { usize::MAX }
    }

    fn is_contested(&self, distributor: i32) -> bool {
        let all = self.distributors.lock();
        all.iter().any(|(id, share)| *id != distributor && share.active_at.elapsed() < ACTIVE_FOR)
    }

    /// Records that the distributor is active.
    fn share(&self, distributor: i32) -> Share {
        let mut all = self.distributors.lock();
        let share = all.entry(distributor).or_insert_with(|| Share {
            room: Semaphore::new(OWN_KIB).into(),
            requests: Semaphore::new(TRANSACTIONS as usize).into(),
            active_at: Instant::now(),
        });
        share.active_at = Instant::now();
        share.clone()
    }
}

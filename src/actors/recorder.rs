//! Commits changes to orders, many to a transaction, and tells whoever must act on them.

use std::{sync::Arc, time::Duration};

use tokio::sync::{Semaphore, mpsc, oneshot};

use super::{booking::Drive, hub::Hub};
use crate::{
    adapters::{
        metrics::METRICS,
        store::{Applied, Change, Rejection, Unavailable},
    },
    domain::{
        order::{Event, Kind},
        want::OrderId,
    },
};

/// Changes that may wait in a lane: a second's worth of the largest release of seats.
const BACKLOG: usize = 32_768;

pub type Outcome = Result<Result<Applied, Rejection>, Unavailable>;
type Job = (Change, oneshot::Sender<Outcome>);

#[derive(Clone, Copy)]
pub enum Lane {
    /// Purchases, and whatever a caller waits for.
    Urgent,
    /// Sightings and expiries, which can come by the thousand. A purchase waits for at most one
    /// small transaction of theirs.
    Background,
}

impl Lane {
    fn batch(self) -> usize {
        match self {
            Self::Urgent => 256,
            Self::Background => 32,
        }
    }

    /// With two, one can be read and decided while the other commits.
    fn transactions(self) -> usize {
        match self {
            Self::Urgent => 2,
            Self::Background => 1,
        }
    }

    fn deadline(self) -> Duration {
        match self {
            Self::Urgent => Duration::from_millis(4500),
            Self::Background => Duration::from_secs(30),
        }
    }
}

/// By lane.
pub struct Recorder([mpsc::Sender<Job>; 2]);
pub struct Backlog(Lane, mpsc::Receiver<Job>);

impl Recorder {
    /// Also returns the urgent backlog and the background one, which must each be run.
    pub fn new() -> (Self, [Backlog; 2]) {
        let [(urgent, first), (background, second)] = [(); 2].map(|()| mpsc::channel(BACKLOG));
        (
            Self([urgent, background]),
            [Backlog(Lane::Urgent, first), Backlog(Lane::Background, second)],
        )
    }

    pub fn depth(&self) -> usize {
        self.0.iter().map(|lane| BACKLOG - lane.capacity()).sum()
    }

    pub fn event(&self, order: OrderId, event: Event) -> impl Future<Output = Outcome> + use<> {
        self.change(Change { order, event, fence: None }, Lane::Urgent)
    }

    /// The change takes its place in line at once, without being awaited.
    pub fn change(&self, change: Change, lane: Lane) -> impl Future<Output = Outcome> + use<> {
        let (reply, outcome) = oneshot::channel();
        self.0[lane as usize].try_send((change, reply)).ok();
        async move {
            let outcome =
                tokio::time::timeout(lane.deadline(), outcome).await.ok().and_then(Result::ok);
            outcome.unwrap_or_else(|| Err(Unavailable("too many changes are waiting".into())))
        }
    }
}

impl Backlog {
    pub async fn run(self, hub: Arc<Hub>) {
        let Self(lane, mut waiting) = self;
        let slots = Arc::new(Semaphore::new(lane.transactions()));
        let mut jobs = Vec::new();
        while let Ok(slot) = slots.clone().acquire_owned().await
            && waiting.recv_many(&mut jobs, lane.batch()).await > 0
        {
            jobs.retain(|(_, reply)| !reply.is_closed());
            if jobs.is_empty() {
                continue;
            }
            let (hub, jobs) = (hub.clone(), std::mem::take(&mut jobs));
            // A task of its own, so that a panic costs one batch.
            actix::spawn(async move {
                commit(&hub, jobs).await;
                drop(slot);
            });
        }
    }
}

async fn commit(hub: &Hub, jobs: Vec<Job>) {
    let (changes, replies): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
    let (verdicts, news) = match hub.store.change(changes, hub.surroundings()).await {
        Ok(committed) => committed,
        Err(error) => {
            return replies.into_iter().for_each(|reply| drop(reply.send(Err(error.clone()))));
        }
    };
    for (shard, changes) in news {
        hub.bus.send_changes(shard, changes);
    }
    for (verdict, reply) in verdicts.into_iter().zip(replies) {
        if let Ok(applied) = &verdict {
            follow_up(hub, applied);
        }
        reply.send(Ok(verdict)).ok();
    }
}

fn follow_up(hub: &Hub, Applied { record, notes, .. }: &Applied) {
    for note in notes {
        tracing::debug!(order = %record.order.id, "{}: {}", note.kind.name(), note.detail);
        if note.kind.is_webhook() {
            hub.wake.notifier.notify_one();
        }
        if note.abandoned.is_some() {
            hub.wake.releaser.notify_one();
        }
        if note.kind == Kind::Ticketed {
            METRICS.tickets.inc();
        }
    }
    let resolved = notes.iter().any(|note| note.kind == Kind::HoldResolved);
    if resolved || !notes.is_empty() && record.order.progress.hold.is_some() {
        // If the mailbox is full, the order's home finds the hold in SQL within a second.
        hub.booking.try_send(Drive::Changed(Box::new(record.clone()))).ok();
    }
}

//! The threads that shards run on, and the region's handle on each shard.

use std::sync::Arc;

use actix::prelude::*;
use tokio::sync::{Semaphore, oneshot};

use super::{Brief, Progress, Shard, Stop};
use crate::{
    actors::{
        hub::{Hub, Latest, Versioned},
        supervisor::Mailbox,
    },
    adapters::{clock, railway::Railway},
    domain::{frequency::Frequency, route::ShardId},
};

/// The region sends a brief only when something has changed, and again if this was full.
const MAILBOX: usize = 4;

pub struct Threads {
    pollers: Vec<(ArbiterHandle, Arc<Railway>)>,
    loaders: Arc<Loaders>,
}

/// Books load on threads of their own, so that polls stay on time meanwhile.
pub(super) struct Loaders {
    threads: Vec<ArbiterHandle>,
    /// Bounds the memory and the connections that loading takes.
    slots: Semaphore,
    /// One book at a time is copied to Redis.
    pub copying: Arc<Semaphore>,
}

impl Threads {
    pub fn start(hub: &Hub) -> anyhow::Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let poller =
            |_| anyhow::Ok((Arbiter::new().handle(), Arc::new(Railway::new(hub.grab.clone())?)));
        let threads: Vec<_> = (0..cores.min(4)).map(|_| Arbiter::new().handle()).collect();
        let loaders = Loaders {
            slots: Semaphore::new(threads.len() + 1),
            threads,
            copying: Arc::new(Semaphore::new(1)),
        };
        Ok(Self {
            pollers: (0..cores.div_ceil(2)).map(poller).collect::<Result<_, _>>()?,
            loaders: Arc::new(loaders),
        })
    }

    pub fn start_shard(&self, hub: &Arc<Hub>, id: ShardId, epoch: i64) -> Handle {
        let (thread, railway) = &self.pollers[id.index() % self.pollers.len()];
        let progress = Arc::new(Latest::default());
        progress.set(Progress { at: clock::now(), ..Progress::default() });
        let mailbox = Mailbox::new(MAILBOX);
        let brief = Brief { epoch, version: 0, frequency: 0, loss_noticed_at: None };
        let handle = Handle { address: mailbox.address.clone(), progress: progress.clone(), brief };
        let shard =
            Shard::new(hub.clone(), id, brief, railway.clone(), self.loaders.clone(), progress);
        thread.spawn_fn(move || drop(mailbox.supervise("shard", shard)));
        handle
    }
}

impl Loaders {
    pub fn are_idle(&self) -> bool {
        self.slots.available_permits() > self.threads.len()
    }

    /// `None` if the work panicked. Dropping the future stops the work.
    pub async fn run<T: Send + 'static>(
        &self,
        id: ShardId,
        work: impl AsyncFnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let _slot = self.slots.acquire().await.ok()?;
        let (mut reply, result) = oneshot::channel();
        self.threads[id.index() % self.threads.len()].spawn_fn(move || {
            actix::spawn(async move {
                tokio::select! {
                    value = work() => drop(reply.send(value)),
                    () = reply.closed() => {}
                }
            });
        });
        result.await.ok()
    }
}

/// Dropping it stops the shard.
pub struct Handle {
    address: Addr<Shard>,
    progress: Arc<Latest<Progress>>,
    brief: Brief,
}

impl Handle {
    pub fn epoch(&self) -> i64 {
        self.brief.epoch
    }

    pub fn progress(&self) -> Arc<Progress> {
        self.progress.get()
    }

    pub fn brief(&mut self, epoch: i64, version: Option<i64>, frequency: &Versioned<Frequency>) {
        let brief = Brief {
            epoch,
            version: version.unwrap_or(self.brief.version),
            frequency: frequency.version,
            loss_noticed_at: frequency.value.lost.map(|loss| loss.noticed_at),
        };
        if brief != self.brief && self.address.try_send(brief).is_ok() {
            self.brief = brief;
        }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.address.do_send(Stop);
    }
}

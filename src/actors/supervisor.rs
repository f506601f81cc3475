//! Mailboxes, and keeping actors alive. actix's own `Supervisor` does not restart one that panics.

use std::{panic::AssertUnwindSafe, sync::Arc};

use actix::{
    dev::channel::{AddressReceiver, channel},
    prelude::*,
};
use futures_util::FutureExt;
use tokio::{
    sync::Notify,
    time::{Instant, sleep},
};

use super::driver::{Driver, Feed, InputOf, Performer};
use crate::{adapters::metrics::METRICS, domain::protocol::RestartDelay};

/// It lasts through every restart of its actor.
pub struct Mailbox<P: Performer> {
    sender: Addr<Driver<P>>,
    inbox: AddressReceiver<Driver<P>>,
    stopped: Arc<Notify>,
}

/// Usable before its actor starts. It names only the core's input, not the actor.
pub struct Address<I: Send> {
    recipient: Recipient<Feed<I>>,
    stopped: Arc<Notify>,
}

impl<P: Performer> Mailbox<P> {
    pub fn new(capacity: usize) -> Self {
        let (sender, inbox) = channel(capacity);
        Self { sender: Addr::new(sender), inbox, stopped: Arc::default() }
    }

    pub fn address(&self) -> Address<InputOf<P>> {
        Address { recipient: self.sender.clone().recipient(), stopped: self.stopped.clone() }
    }

    /// Runs the actor on this thread until it stops itself. After a panic it gets a new core.
    pub fn supervise(self, performer: P) {
        let Self { sender, inbox, stopped } = self;
        let restarts = METRICS.restarts.with_label_values(&[P::NAME]);
        let mut life = Context::with_receiver(inbox).into_future(Driver::new(performer));
        actix::spawn(async move {
            // An actor without an address cannot be restarted.
            let _sender = sender;
            let mut delay = RestartDelay::default();
            let mut born = Instant::now();
            while AssertUnwindSafe(&mut life).catch_unwind().await.is_err() {
                let rest = delay.after_living(born.elapsed());
                tracing::error!("a {} actor panicked, and restarts in {rest:?}", P::NAME);
                restarts.inc();
                sleep(rest).await;
                life.restart();
                born = Instant::now();
            }
            stopped.notify_one();
        });
    }
}

impl<I: Send> Address<I> {
    /// Every core makes up for a message that a full mailbox has dropped.
    pub fn send(&self, input: I) {
        if let Err(why) = self.recipient.try_send(Feed(input)) {
            tracing::debug!("a message to {} was dropped: {why}", std::any::type_name::<I>());
        }
    }

    /// Sends an input that makes the actor stop, and waits until it has.
    pub async fn stop_with(&self, input: I) {
        self.recipient.do_send(Feed(input));
        self.stopped.notified().await;
    }
}

impl<I: Send> Clone for Address<I> {
    fn clone(&self) -> Self {
        Self { recipient: self.recipient.clone(), stopped: self.stopped.clone() }
    }
}

//! Keeps actors alive and busy. actix's own `Supervisor` does not restart one that panics.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use actix::{
    dev::channel::{AddressReceiver, channel},
    prelude::*,
};
use futures_util::FutureExt;
use tokio::{
    sync::Notify,
    time::{Instant, sleep, timeout_at},
};

use crate::adapters::metrics::METRICS;

const FIRST_REST: Duration = Duration::from_millis(50);
const LONGEST_REST: Duration = Duration::from_secs(2);
/// An actor that lived this long has its next restart without delay.
const RECOVERED: Duration = Duration::from_secs(30);
/// However often a round is woken, two are this far apart.
const BREATH: Duration = Duration::from_millis(40);

/// An address, usable before its actor starts and through every restart.
pub struct Mailbox<A: Actor> {
    pub address: Addr<A>,
    inbox: AddressReceiver<A>,
}

impl<A: Supervised<Context = Context<A>>> Mailbox<A> {
    pub fn new(capacity: usize) -> Self {
        let (sender, inbox) = channel(capacity);
        Self { address: Addr::new(sender), inbox }
    }

    /// Runs the actor on this thread until it stops itself. After a panic, `restarting` must
    /// reset it, and `started` runs again.
    pub fn supervise(self, name: &'static str, actor: A) -> Addr<A> {
        let restarts = METRICS.restarts.with_label_values(&[name]);
        let mut life = Context::with_receiver(self.inbox).into_future(actor);
        let address = self.address.clone();
        actix::spawn(async move {
            // An actor without an address cannot be restarted.
            let _address = address;
            let (mut rest, mut born) = (FIRST_REST, Instant::now());
            while AssertUnwindSafe(&mut life).catch_unwind().await.is_err() {
                rest = if born.elapsed() > RECOVERED {
                    FIRST_REST
                } else {
                    (rest * 2).min(LONGEST_REST)
                };
                tracing::error!("a {name} actor panicked, and restarts in {rest:?}");
                restarts.inc();
                sleep(rest).await;
                life.restart();
                born = Instant::now();
            }
        });
        self.address
    }
}

/// An actor that does the same work again and again. A wake-up carries no data, so recovery
/// runs the everyday code.
pub trait Rounds: Actor<Context = Context<Self>> {
    const EVERY: Duration = Duration::from_secs(1);

    fn round(&mut self) -> ResponseActFuture<Self, ()>;

    /// Rounds never overlap. `wake` brings the next one forward.
    fn run_rounds(&mut self, wake: Arc<Notify>, ctx: &mut Context<Self>) {
        let next = Instant::now() + Self::EVERY;
        let pause = async move {
            sleep(BREATH).await;
            timeout_at(next, wake.notified()).await.ok();
            wake
        };
        let round = self.round().then(|(), actor, _| pause.into_actor(actor));
        ctx.spawn(round.map(|wake, actor, ctx| actor.run_rounds(wake, ctx)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Tally(u32);

    impl Actor for Tally {
        type Context = Context<Self>;
    }

    impl Supervised for Tally {
        fn restarting(&mut self, _: &mut Context<Self>) {
            self.0 = 0;
        }
    }

    #[derive(Message)]
    #[rtype("u32")]
    struct Add(Option<u32>);

    impl Handler<Add> for Tally {
        type Result = u32;

        fn handle(&mut self, Add(amount): Add, _: &mut Context<Self>) -> u32 {
            self.0 += amount.expect("a planted panic");
            self.0
        }
    }

    #[test]
    fn a_panic_restarts_that_actor_alone_on_the_same_mailbox() {
        System::new().block_on(async {
            let [hurt, other] = [(); 2].map(|()| Mailbox::new(8).supervise("tally", Tally(10)));
            let (fatal, queued) = (hurt.send(Add(None)), hurt.send(Add(Some(1))));
            assert!(fatal.await.is_err());
            assert_eq!(queued.await, Ok(1));
            assert_eq!(other.send(Add(Some(1))).await, Ok(11));
            assert_eq!(METRICS.restarts.with_label_values(&["tally"]).get(), 1);
        });
    }
}

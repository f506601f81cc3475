//! The actix actor that runs any core: it owns the core, its timer and its calls in flight.

use std::{pin::Pin, task};

use actix::prelude::*;
use futures_util::FutureExt;
use tokio::time::{Instant, Sleep, sleep_until};

use crate::{
    adapters::{
        clock,
        tasks::{Arrival, Tasks},
    },
    domain::protocol::Core,
};

pub type InputOf<P> = <<P as Performer>::Core as Core>::Input;

/// The adapters of one core.
pub trait Performer: Unpin + Sized + 'static {
    type Core: Core<Input: Send> + Unpin;
    const NAME: &'static str;

    /// Makes the core: at the start, and again after a panic.
    fn start(&mut self, tasks: &mut Tasks<Self::Core>) -> Self::Core;

    fn view(&self) -> <Self::Core as Core>::View;

    fn perform(&mut self, effect: <Self::Core as Core>::Effect, tasks: &mut Tasks<Self::Core>);
}

pub struct Driver<P: Performer> {
    performer: P,
    core: P::Core,
    tasks: Tasks<P::Core>,
    timer: Pin<Box<Sleep>>,
}

#[derive(Message)]
#[rtype("()")]
pub struct Feed<I>(pub I);

impl<P: Performer> Driver<P> {
    pub fn new(mut performer: P) -> Self {
        let mut tasks = Tasks::new();
        let core = performer.start(&mut tasks);
        Self { performer, core, tasks, timer: Box::pin(sleep_until(Instant::now())) }
    }

    fn feed(&mut self, input: InputOf<P>) {
        let mut effects = Vec::new();
        self.core.see(self.performer.view());
        self.core.step(clock::both(), input, &mut effects);
        for effect in effects {
            self.performer.perform(effect, &mut self.tasks);
        }
    }

    /// Whether the core wants a tick. If not, the task is woken when it does.
    fn is_due(&mut self, task: &mut task::Context) -> bool {
        let Some(at) = self.core.next_wake() else { return false };
        let at = Instant::from_std(clock::instant(at));
        if at <= Instant::now() {
            return true;
        }
        if self.timer.deadline() != at {
            self.timer.as_mut().reset(at);
        }
        self.timer.poll_unpin(task).is_ready()
    }
}

/// Feeds the core all that is ready. It is the only future: actix polls each at every wake-up.
struct Run;

impl<P: Performer> ActorFuture<Driver<P>> for Run {
    type Output = ();

    fn poll(
        self: Pin<&mut Self>,
        driver: &mut Driver<P>,
        ctx: &mut Context<Driver<P>>,
        task: &mut task::Context,
    ) -> task::Poll<()> {
        loop {
            match driver.tasks.next(task) {
                Some(Arrival::Input(input)) => driver.feed(input),
                Some(Arrival::Query(query)) => query(&driver.core),
                Some(Arrival::Stop) => break ctx.stop(),
                None if driver.is_due(task) => driver.feed(P::Core::TICK),
                None => return task::Poll::Pending,
            }
        }
        task::Poll::Ready(())
    }
}

impl<P: Performer> Actor for Driver<P> {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        ctx.spawn(Run);
    }
}

impl<P: Performer> Supervised for Driver<P> {
    fn restarting(&mut self, _: &mut Context<Self>) {
        tracing::error!("the {} core was in its phase {}", P::NAME, self.core.phase().into());
        self.tasks = Tasks::new();
        self.core = self.performer.start(&mut self.tasks);
    }
}

impl<P: Performer, I: Into<InputOf<P>>> Handler<Feed<I>> for Driver<P> {
    type Result = ();

    fn handle(&mut self, Feed(input): Feed<I>, _: &mut Context<Self>) {
        self.feed(input.into());
    }
}

//! The actix actor that runs any core: it owns the core, its timer and its calls in flight.

use std::{
    pin::Pin,
    task::{self, Poll},
};

use actix::prelude::*;
use futures_util::{
    FutureExt, Stream, StreamExt,
    future::LocalBoxFuture,
    stream::{FuturesUnordered, LocalBoxStream, SelectAll},
};
use tokio::time::{Instant, Sleep, sleep_until};

use crate::{adapters::clock, domain::protocol::Core};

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

/// What a stream brings an actor.
pub enum Arrival<C: Core> {
    Input(C::Input),
    /// A question that the core answers at once, with no effect.
    Query(Box<dyn FnOnce(&mut C)>),
    Stop,
}

/// An actor's calls in flight, and the streams that it listens to. A restart drops them all.
pub struct Tasks<C: Core> {
    calls: FuturesUnordered<LocalBoxFuture<'static, Option<C::Input>>>,
    streams: SelectAll<LocalBoxStream<'static, Arrival<C>>>,
    is_stopping: bool,
}

impl<C: Core + 'static> Tasks<C> {
    pub fn call(&mut self, call: impl Future<Output = C::Input> + 'static) {
        self.spawn(call.map(Some));
    }

    /// Makes a call that needs its own handle on an adapter.
    pub fn call_with<A: Clone + 'static>(
        &mut self,
        adapter: &A,
        call: impl AsyncFnOnce(A) -> C::Input + 'static,
    ) {
        let adapter = adapter.clone();
        self.call(async move { call(adapter).await });
    }

    /// For work that may end with no input.
    pub fn spawn(&mut self, work: impl Future<Output = Option<C::Input>> + 'static) {
        self.calls.push(work.boxed_local());
    }

    pub fn listen(&mut self, stream: impl Stream<Item = Arrival<C>> + 'static) {
        self.streams.push(stream.boxed_local());
    }

    pub fn stop(&mut self) {
        self.is_stopping = true;
    }

    fn next(&mut self, task: &mut task::Context) -> Option<Arrival<C>> {
        while let Poll::Ready(Some(input)) = self.calls.poll_next_unpin(task) {
            if let Some(input) = input {
                return Some(Arrival::Input(input));
            }
        }
        if let Poll::Ready(arrival) = self.streams.poll_next_unpin(task) { arrival } else { None }
    }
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
        let (core, tasks) = Self::start(&mut performer);
        Self { performer, core, tasks, timer: Box::pin(sleep_until(Instant::now())) }
    }

    fn start(performer: &mut P) -> (P::Core, Tasks<P::Core>) {
        let mut tasks =
            Tasks { calls: FuturesUnordered::new(), streams: SelectAll::new(), is_stopping: false };
        (performer.start(&mut tasks), tasks)
    }

    fn feed(&mut self, input: InputOf<P>) {
        let mut effects = Vec::new();
        self.core.see(self.performer.view());
        self.core.step(clock::both(), input, &mut effects);
        for effect in effects {
            self.performer.perform(effect, &mut self.tasks);
        }
    }

    /// Feeds the core all that is ready, and ends when it has stopped.
    fn run(&mut self, task: &mut task::Context) -> Poll<()> {
        while !self.tasks.is_stopping {
            match self.tasks.next(task) {
                Some(Arrival::Input(input)) => self.feed(input),
                Some(Arrival::Query(query)) => query(&mut self.core),
                Some(Arrival::Stop) => break,
                None if self.is_due(task) => self.feed(P::Core::TICK),
                None => return Poll::Pending,
            }
        }
        Poll::Ready(())
    }

    /// If not, the task is woken when it is.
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

/// The one future of an actor, since actix polls all of an actor's futures at every wake-up.
struct Run;

impl<P: Performer> ActorFuture<Driver<P>> for Run {
    type Output = ();

    fn poll(
        self: Pin<&mut Self>,
        driver: &mut Driver<P>,
        ctx: &mut Context<Driver<P>>,
        task: &mut task::Context,
    ) -> Poll<()> {
        driver.run(task).map(|()| ctx.stop())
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
        (self.core, self.tasks) = Self::start(&mut self.performer);
    }
}

impl<P: Performer, I: Into<InputOf<P>>> Handler<Feed<I>> for Driver<P> {
    type Result = ();

    fn handle(&mut self, Feed(input): Feed<I>, _: &mut Context<Self>) {
        self.feed(input.into());
    }
}

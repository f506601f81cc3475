//! Turns calls and streams into the inputs of a core.

use std::task::{self, Poll};

use futures_util::{
    FutureExt, Stream, StreamExt,
    future::LocalBoxFuture,
    stream::{FuturesUnordered, LocalBoxStream, SelectAll},
};

use crate::domain::protocol::Core;

/// What a stream brings an actor.
pub enum Arrival<C: Core> {
    Input(C::Input),
    /// A question that the core answers at once, with no effect.
    Query(Box<dyn FnOnce(&C)>),
    Stop,
}

/// An actor's calls in flight, and the streams that it listens to. A restart drops them all.
pub struct Tasks<C: Core> {
    calls: FuturesUnordered<LocalBoxFuture<'static, Option<C::Input>>>,
    streams: SelectAll<LocalBoxStream<'static, Arrival<C>>>,
    is_stopping: bool,
}

impl<C: Core + 'static> Tasks<C> {
    pub fn new() -> Self {
        Self { calls: FuturesUnordered::new(), streams: SelectAll::new(), is_stopping: false }
    }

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

    /// With `None`, the task is woken when something arrives.
    pub fn next(&mut self, task: &mut task::Context) -> Option<Arrival<C>> {
        if self.is_stopping {
            return Some(Arrival::Stop);
        }
        while let Poll::Ready(Some(input)) = self.calls.poll_next_unpin(task) {
            if let Some(input) = input {
                return Some(Arrival::Input(input));
            }
        }
        if let Poll::Ready(arrival) = self.streams.poll_next_unpin(task) { arrival } else { None }
    }
}

//! Watch channels: one side replaces a value whole, and others read the latest.

use std::sync::Arc;

use futures_util::{Stream, stream};
use tokio::sync::watch;

#[derive(Default)]
pub struct Publisher<T>(watch::Sender<Arc<T>>);

pub struct Latest<T>(watch::Receiver<Arc<T>>);

impl<T> Publisher<T> {
    pub fn new(value: T) -> Self {
        Self(watch::Sender::new(Arc::new(value)))
    }

    pub fn latest(&self) -> Latest<T> {
        Latest(self.0.subscribe())
    }

    pub fn get(&self) -> Arc<T> {
        self.0.borrow().clone()
    }

    pub fn set(&self, value: impl Into<Arc<T>>) {
        self.0.send_replace(value.into());
    }

    /// Replaces the value unless `rank` puts it above the new one.
    pub fn advance<R: Ord>(&self, value: T, rank: impl Fn(&T) -> R) {
        self.0.send_modify(|current| {
            if rank(&value) >= rank(current) {
                *current = Arc::new(value);
            }
        });
    }
}

impl<T> Latest<T> {
    pub fn get(&self) -> Arc<T> {
        self.0.borrow().clone()
    }

    /// The first value that passes `test`. `None` if its publisher is gone before that.
    pub async fn wait_for(&mut self, test: impl Fn(&T) -> bool) -> Option<Arc<T>> {
        self.0.wait_for(|value| test(value)).await.ok().map(|value| value.clone())
    }

    /// New values, until their publisher is gone. Of two in quick succession one may be missed.
    pub fn changes(&self) -> impl Stream<Item = Arc<T>> + use<T> {
        stream::unfold(self.clone(), |mut latest| async move {
            latest.0.changed().await.ok()?;
            Some((latest.get(), latest))
        })
    }
}

impl<T> Clone for Publisher<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Clone for Latest<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

//! A starting node's wait for its database.

use std::{fmt::Display, net::TcpListener, pin::pin, time::Duration};

use actix_web::dev::ServerHandle;
use tokio::time::{sleep, timeout};

use crate::{domain::storage::Unavailable, http};

const RETRY_EVERY: Duration = Duration::from_secs(1);
/// A step that takes longer is a wait too, during which health checks must be answered.
const PROMPT: Duration = Duration::from_millis(500);

pub struct Waiting {
    listener: TcpListener,
    /// Answers on the node's port from the first slow or failed step on.
    server: Option<ServerHandle>,
    last_cause: String,
}

impl Waiting {
    pub fn on(listener: TcpListener) -> Self {
        Self { listener, server: None, last_cause: String::new() }
    }

    /// Takes `step` until the database answers it.
    pub async fn until_done<T>(
        &mut self,
        step: impl AsyncFn() -> Result<T, Unavailable>,
    ) -> anyhow::Result<T> {
        loop {
            match self.during(step()).await? {
                Ok(value) => return Ok(value),
                Err(why) => self.rest(why).await?,
            }
        }
    }

    pub async fn during<T>(&mut self, step: impl Future<Output = T>) -> anyhow::Result<T> {
        let mut step = pin!(step);
        if let Ok(outcome) = timeout(PROMPT, &mut step).await {
            return Ok(outcome);
        }
        self.answer_meanwhile()?;
        Ok(step.await)
    }

    /// Says why, if that is news, and waits until it is time to try again.
    pub async fn rest(&mut self, why: impl Display) -> anyhow::Result<()> {
        let cause = format!("{why:#}");
        if cause != self.last_cause {
            tracing::warn!("this node waits for its database, and is not ready: {cause}");
            self.last_cause = cause;
        }
        self.answer_meanwhile()?;
        sleep(RETRY_EVERY).await;
        Ok(())
    }

    fn answer_meanwhile(&mut self) -> std::io::Result<()> {
        if self.server.is_none() {
            let serving = http::serve_while_waiting(self.listener.try_clone()?)?;
            self.server = Some(serving.handle());
            actix::spawn(serving);
        }
        Ok(())
    }

    /// Frees the port for the API.
    pub async fn end(self) -> TcpListener {
        if let Some(server) = self.server {
            server.stop(true).await;
        }
        self.listener
    }
}

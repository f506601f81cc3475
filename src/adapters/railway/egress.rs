//! The ways out to the railway: direct, or through a pool's proxies in turn.
//!
//! A proxy that does not answer is a network fault, and is out of use until it does. Whatever the
//! railway itself does to a request, that request is never sent another way.

use std::{
    future::pending,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use futures_util::future::join_all;
use parking_lot::Mutex;
use reqwest::{Client, Method, Request, Response};
use url::Url;

use crate::{
    adapters::{clock, web},
    domain::booking::circuit::Circuit,
};

const TIMEOUT: Duration = Duration::from_secs(10);
/// A proxy is probed when a request through it fails, or takes this long. It has as long to answer.
const PROBE: Duration = Duration::from_secs(2);
/// Each idle connection keeps its buffers. Their number has no limit of its own: after a backlog,
/// closing some and opening others would spend on TLS the time that is needed to catch up.
const IDLE_FOR: Duration = Duration::from_secs(15);

pub struct Proxy {
    url: Url,
    circuit: Mutex<Circuit>,
}

impl Proxy {
    pub fn new(url: &Url) -> Arc<Self> {
        Arc::new(Self { url: url.clone(), circuit: Mutex::default() })
    }

    /// Its host and port.
    pub fn name(&self) -> String {
        web::without_login(&self.url).authority().into()
    }

    pub fn is_dead(&self) -> bool {
        self.circuit.lock().is_open()
    }

    /// Asks the proxy itself, and not the railway. Any HTTP answer will do.
    async fn probe(&self, prober: &Client) -> bool {
        let answer = prober.request(Method::OPTIONS, web::without_login(&self.url)).send().await;
        let mut circuit = self.circuit.lock();
        match answer {
            Ok(_) if circuit.is_open() => {
                tracing::info!("proxy {} answers again", self.name());
                circuit.succeed();
            }
            Err(error) if !circuit.is_open() => {
                tracing::warn!("proxy {} is out of use: {}", self.name(), web::cause(error));
                circuit.fail(true, clock::now());
            }
            _ => {}
        }
        !circuit.is_open()
    }
}

pub struct Egress {
    /// With no proxy, only this is used. Otherwise it only probes them.
    direct: Client,
    proxies: Vec<(Arc<Proxy>, Client)>,
    turn: AtomicUsize,
}

impl Egress {
    pub fn new(proxies: &[Arc<Proxy>], user_agent: Option<&str>) -> reqwest::Result<Self> {
        let builder = |timeout: Duration| {
            let builder = web::client(timeout).pool_idle_timeout(IDLE_FOR).no_gzip();
            user_agent.into_iter().fold(builder, |builder, name| builder.user_agent(name))
        };
        let through = |proxy: &Arc<Proxy>| {
            let client = builder(TIMEOUT).proxy(reqwest::Proxy::all(proxy.url.clone())?).build()?;
            Ok((proxy.clone(), client))
        };
        Ok(Self {
            direct: builder(if proxies.is_empty() { TIMEOUT } else { PROBE }).build()?,
            proxies: proxies.iter().map(through).collect::<reqwest::Result<_>>()?,
            turn: AtomicUsize::new(0),
        })
    }

    pub async fn send(&self, request: impl Fn() -> Request) -> Result<Response, String> {
        if self.proxies.is_empty() {
            return self.direct.execute(request()).await.map_err(web::cause);
        }
        let mut tries = 0;
        loop {
            let (proxy, client) = self.next_proxy();
            let dies = async {
                tokio::time::sleep(PROBE).await;
                if proxy.probe(&self.direct).await {
                    pending().await
                }
            };
            let error = tokio::select! {
                sent = client.execute(request()) => match sent {
                    Ok(response) => return Ok(response),
                    Err(error) => error,
                },
                () = dies => return Err(format!("proxy {} does not answer", proxy.name())),
            };
            tries += 1;
            let never_left = !proxy.probe(&self.direct).await && error.is_connect();
            if !never_left || tries == self.proxies.len() {
                return Err(format!("through proxy {}: {}", proxy.name(), web::cause(error)));
            }
        }
    }

    pub async fn probe_all(&self) {
        join_all(self.proxies.iter().map(|(proxy, _)| proxy.probe(&self.direct))).await;
    }

    /// The next that is not dead. If all are, any.
    fn next_proxy(&self) -> &(Arc<Proxy>, Client) {
        for (proxy, _) in &self.proxies {
            if proxy.circuit.lock().take_probe(clock::now()) {
                let (proxy, prober) = (proxy.clone(), self.direct.clone());
                tokio::spawn(async move { proxy.probe(&prober).await });
            }
        }
        let turn = self.turn.fetch_add(1, Ordering::Relaxed);
        let alive = || self.proxies.iter().filter(|(proxy, _)| !proxy.is_dead());
        let next_alive = turn.checked_rem(alive().count()).and_then(|place| alive().nth(place));
        next_alive.unwrap_or(&self.proxies[turn % self.proxies.len()])
    }
}

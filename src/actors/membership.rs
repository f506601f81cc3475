//! Keeps this node's lease, its place on the roll, and its bid to lead. It has a thread to itself.

use std::{
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use actix::prelude::*;
use tokio::sync::{Notify, watch};

use super::{hub::Hub, supervisor::Rounds};
use crate::{
    adapters::{
        clock,
        etcd::{Etcd, Lease, Roll},
        metrics::METRICS,
        web,
    },
    config::Cluster,
    domain::calendar::Time,
};

/// What was read from etcd is not trusted for longer than this.
const TRUSTED_FOR: Duration = Duration::from_millis(2500);
/// A crashed node's lease is gone well within this many lives. If not, the node is alive.
const RIVAL_LIVES: u32 = 2;
/// A watch that is silent for this long is opened again.
const WATCH_FOR: Duration = Duration::from_secs(15);

/// The last round's view of etcd.
#[derive(Clone, Default)]
pub struct Coordination {
    pub roll: Roll,
    /// `None` unless that round found the node registered.
    pub session: Option<(Etcd, Lease)>,
    pub at: Time,
    /// When etcd, or a lease, was last regained after a loss.
    pub regained: Time,
    /// The life that etcd gave this node's lease, which can be longer than was asked for.
    pub lease_ttl: Duration,
}

impl Coordination {
    pub fn is_sound(&self, now: Time) -> bool {
        self.session.is_some() && now.since(self.at) < TRUSTED_FOR
    }

    pub fn leader(&self, now: Time) -> Option<&str> {
        self.roll.leader.as_ref().filter(|_| self.is_sound(now)).map(|(node, _)| node.as_str())
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Enrolment {
    /// Starting, or waiting out the lease of an earlier life.
    Waiting,
    /// Registered, or unable to tell because etcd is down.
    Admitted,
    /// Another live node has this id.
    Duplicate,
}

#[derive(Clone, Default)]
struct Session {
    etcd: Option<Etcd>,
    /// The place in `cluster.etcd` of the member that is talked to.
    member: usize,
    lease: Option<Lease>,
    lease_ttl: Duration,
    registered: bool,
    /// Since when another lease has been seen to hold this node's id.
    blocked: Option<Instant>,
    lost: bool,
}

pub struct Membership {
    hub: Arc<Hub>,
    settings: Cluster,
    session: Session,
    enrolment: watch::Sender<Enrolment>,
}

/// Gives up the lease, and with it the lead, at once.
#[derive(Message)]
#[rtype("()")]
pub struct Depart;

impl Membership {
    pub fn new(hub: Arc<Hub>, settings: Cluster, enrolment: watch::Sender<Enrolment>) -> Self {
        Self { hub, settings, session: Session::default(), enrolment }
    }

    fn publish(&mut self, outcome: anyhow::Result<Option<Roll>>) {
        METRICS.service("etcd", &outcome);
        let (now, view, session) = (clock::now(), &self.hub.view, &mut self.session);
        let before = view.coordination.get();
        let mut next = Coordination {
            session: None,
            regained: before.regained.min(now),
            lease_ttl: session.lease_ttl,
            ..(*before).clone()
        };
        let enrolment = match outcome {
            Ok(Some(roll)) => {
                if std::mem::take(&mut session.lost) {
                    next.regained = now;
                }
                next = Coordination {
                    roll,
                    session: session.etcd.clone().zip(session.lease),
                    at: now,
                    ..next
                };
                session.blocked = None;
                Enrolment::Admitted
            }
            Ok(None) => {
                let waited = session.blocked.get_or_insert_with(Instant::now).elapsed();
                let patience = session.lease_ttl * RIVAL_LIVES + Duration::from_secs(1);
                if waited > patience { Enrolment::Duplicate } else { Enrolment::Waiting }
            }
            Err(_) => {
                (session.blocked, session.lost) = (None, true);
                Enrolment::Admitted
            }
        };
        if next.roll.assignment.generation > view.assignment.get().generation {
            view.assignment.advance(next.roll.assignment.clone(), |plan| plan.generation);
            self.hub.wake.region.notify_one();
        }
        let changed =
            (&next.roll.members, &next.roll.leader) != (&before.roll.members, &before.roll.leader);
        view.coordination.set(next);
        METRICS.leader.set(self.hub.is_leader().into());
        if changed {
            self.hub.wake.coordinator.notify_one();
        }
        self.enrolment.send_replace(enrolment);
    }
}

impl Session {
    /// Tries each member in turn, from the one that last answered.
    async fn attend_any(&mut self, hub: &Hub, settings: &Cluster) -> anyhow::Result<Option<Roll>> {
        let mut untried = settings.etcd.len();
        loop {
            let error = match self.attend(hub, settings).await {
                Ok(roll) => return Ok(roll),
                Err(error) => error,
            };
            // Connect afresh even to the same member: a password's token dies with the server.
            let failed = &settings.etcd[self.member];
            (self.etcd, self.member) = (None, (self.member + 1) % settings.etcd.len());
            untried -= 1;
            if untried == 0 {
                return Err(error);
            }
            if !self.lost {
                tracing::warn!("etcd member {} failed: {error}", web::without_login(failed));
            }
        }
    }

    /// `None` while another lease holds this node's id.
    async fn attend(&mut self, hub: &Hub, settings: &Cluster) -> anyhow::Result<Option<Roll>> {
        let etcd = match &mut self.etcd {
            Some(etcd) => etcd,
            none => none.insert(Etcd::connect(settings, &settings.etcd[self.member]).await?),
        };
        let lease = match self.lease {
            Some(lease) if etcd.renew(lease).await? => lease,
            dead => {
                (self.registered, self.lost) = (false, self.lost || dead.is_some());
                let (lease, ttl) = etcd.grant(settings.lease_ttl).await?;
                self.lease_ttl = ttl;
                *self.lease.insert(lease)
            }
        };
        self.registered = self.registered || etcd.register(&hub.node, lease).await?;
        if !self.registered {
            return Ok(None);
        }
        let roll = etcd.roll().await?;
        self.registered = roll.members.contains(&hub.node);
        // A leader that cannot reach SQL cannot mint a generation.
        let fit = hub.view.census.get().is_fresh();
        let in_demand = !hub.leaving.load(Ordering::Relaxed) || roll.members.len() == 1;
        match &roll.leader {
            None if fit && in_demand => drop(etcd.campaign(&hub.node, lease).await?),
            Some((_, holder)) if *holder == lease && !fit => etcd.resign(lease).await?,
            _ => return Ok(Some(roll)),
        }
        etcd.roll().await.map(Some)
    }
}

impl Rounds for Membership {
    const EVERY: Duration = Duration::from_millis(500);

    fn round(&mut self) -> ResponseActFuture<Self, ()> {
        let (hub, settings, mut session) =
            (self.hub.clone(), self.settings.clone(), self.session.clone());
        let attend = async move { (session.attend_any(&hub, &settings).await, session) };
        Box::pin(attend.into_actor(self).map(|(outcome, session), membership, _| {
            membership.session = session;
            membership.publish(outcome);
        }))
    }
}

impl Actor for Membership {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        let wake = Arc::new(Notify::new());
        ctx.spawn(watch(self.hub.clone(), wake.clone()).into_actor(self));
        self.run_rounds(wake, ctx);
    }
}

/// Only brings rounds forward, so a watch that hangs or breaks costs half a second.
async fn watch(hub: Arc<Hub>, wake: Arc<Notify>) {
    loop {
        if let Some((mut etcd, _)) = hub.view.coordination.get().session.clone()
            && let Ok(mut watch) = etcd.watch().await
        {
            // A watch on a member that has frozen never ends by itself.
            while let Ok(Ok(())) = tokio::time::timeout(WATCH_FOR, watch.changed()).await {
                wake.notify_one();
            }
        }
        tokio::time::sleep(Membership::EVERY).await;
    }
}

impl Supervised for Membership {}

impl Handler<Depart> for Membership {
    type Result = AtomicResponse<Self, ()>;

    fn handle(&mut self, Depart: Depart, _: &mut Context<Self>) -> Self::Result {
        let session = self.session.etcd.clone().zip(self.session.lease);
        let revoke = async move {
            session.map(async |(mut etcd, lease)| etcd.revoke(lease).await)?.await.ok()
        };
        AtomicResponse::new(Box::pin(revoke.into_actor(self).map(|_, _, ctx| ctx.stop())))
    }
}

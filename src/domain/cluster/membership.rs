//! The membership core: keeps this node's lease in etcd, its registration, and its bid to lead.
//!
//! A round renews the lease, reads the registry, and stands for leader if there is none. After a
//! failure it starts again at the next etcd member, until each has been tried.

use std::{sync::Arc, time::Duration};

use super::{
    placement::Assignment,
    registry::{Enrolment, Lease, MembershipStatus, Registry},
    status::ClusterStatus,
};
use crate::domain::protocol::{Core, Log, Now, Rounds, Uptime};

const EVERY: Duration = Duration::from_millis(500);
/// If another lease holds this node's id for this many TTLs, a live node is using it.
const DUPLICATE_ID_TTLS: u32 = 2;
/// After a longer gap between rounds, that wait starts again: etcd may have renewed every lease.
const LONGEST_BLIND_SPELL: Duration = Duration::from_secs(2);

pub struct Membership {
    setup: Setup,
    view: View,
    rounds: Rounds,
    round_began: Uptime,
    /// What etcd is being asked. `None` between rounds.
    request: Option<Request>,
    /// The place in `Setup::members` of the one that is talked to.
    member: usize,
    /// How many members this round may still try.
    untried: usize,
    is_connected: bool,
    is_watching: bool,
    lease: Option<Lease>,
    lease_ttl: Duration,
    is_registered: bool,
    /// Whether this round has already stood for leader, or resigned.
    has_acted_on_lead: bool,
    /// Whether this round has found this node's id taken.
    is_id_taken: bool,
    /// Since when another lease has been seen to hold this node's id.
    blocked_since: Option<Uptime>,
    /// etcd or the lease has been lost since the last good round.
    was_lost: bool,
    is_departing: bool,
    status: Arc<MembershipStatus>,
}

#[derive(Clone)]
pub struct Setup {
    pub node: String,
    /// The etcd members, as the log may name them.
    pub members: Vec<String>,
}

#[derive(Default)]
pub struct View {
    pub cluster: Arc<ClusterStatus>,
    /// The newest that this node knows.
    pub assignment: Arc<Assignment>,
    pub is_leaving: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Request {
    Connect { member: usize },
    Renew(Lease),
    Grant,
    Register(Lease),
    Read,
    Campaign(Lease),
    Resign(Lease),
    Revoke(Lease),
}

#[derive(Debug)]
pub enum Response {
    Connected,
    Renewed(Lease),
    LeaseIsDead,
    Granted(Lease, Duration),
    Registered,
    IdIsTaken,
    Registry(Arc<Registry>),
    /// To a campaign, a resignation or a revocation. Only a read tells who leads now.
    Done,
}

#[derive(Debug)]
pub enum Input {
    Tick,
    Answered(Result<Response, String>),
    /// Something has changed, or the watch has ended. It only brings rounds forward, so one that
    /// hangs or breaks costs half a second.
    Watched(Result<(), String>),
    /// Gives up the lease, and with it the lead, at once.
    Depart,
}

#[derive(Debug)]
pub enum Effect {
    Ask(Request),
    Watch,
    Publish(Arc<MembershipStatus>),
    /// Whether etcd answered this round, for the log and the metrics.
    Reached(Result<(), String>),
    /// Publish this newer assignment, and wake the region.
    Adopt(Assignment),
    WakeCoordinator,
    Log(Log),
    Stop,
}

#[derive(Debug, Clone, Copy, strum::IntoStaticStr, strum::VariantNames)]
pub enum Phase {
    Follower,
    Leader,
    WithoutEtcd,
    WaitingForOwnId,
    Connecting,
    Renewing,
    Granting,
    Registering,
    Reading,
    Campaigning,
    Resigning,
    Departing,
}

/// How a round ended.
enum Finding {
    Registered(Arc<Registry>),
    IdIsTaken(Arc<Registry>),
    Unreachable(String),
}

impl Core for Membership {
    type View = View;
    type Input = Input;
    type Effect = Effect;
    type Phase = Phase;

    const TICK: Input = Input::Tick;

    fn see(&mut self, view: View) {
        self.view = view;
    }

    fn step(&mut self, now: Now, input: Input, effects: &mut Vec<Effect>) {
        match input {
            Input::Tick if !self.is_departing && self.rounds.begin_if_due(now) => {
                if now.uptime.since(self.round_began) > LONGEST_BLIND_SPELL {
                    self.blocked_since = None;
                }
                self.round_began = now.uptime;
                self.untried = self.setup.members.len();
                self.attend(effects);
            }
            Input::Tick => {}
            Input::Answered(answer) if self.is_departing => self.depart(Some(answer), effects),
            Input::Answered(Ok(response)) => self.go_on(now, response, effects),
            Input::Answered(Err(why)) => self.try_next_member(now, why, effects),
            Input::Watched(Ok(())) => self.rounds.wake(),
            Input::Watched(Err(why)) => {
                self.is_watching = false;
                effects.push(Effect::Log(Log::Debug(format!("etcd is watched afresh: {why}"))));
            }
            Input::Depart => {
                self.is_departing = true;
                if self.request.is_none() {
                    self.depart(None, effects);
                }
            }
        }
    }

    fn next_wake(&self) -> Option<Uptime> {
        self.rounds.next_wake().filter(|_| !self.is_departing)
    }

    fn phase(&self) -> Phase {
        let holder = self.status.registry.leader.as_ref().map(|(_, lease)| *lease);
        match self.request {
            Some(Request::Connect { .. }) => Phase::Connecting,
            Some(Request::Renew(_)) => Phase::Renewing,
            Some(Request::Grant) => Phase::Granting,
            Some(Request::Register(_)) => Phase::Registering,
            Some(Request::Read) => Phase::Reading,
            Some(Request::Campaign(_)) => Phase::Campaigning,
            Some(Request::Resign(_)) => Phase::Resigning,
            Some(Request::Revoke(_)) => Phase::Departing,
            None if self.blocked_since.is_some() => Phase::WaitingForOwnId,
            None if self.status.lease.is_none() => Phase::WithoutEtcd,
            None if holder == self.lease => Phase::Leader,
            None => Phase::Follower,
        }
    }
}

impl Membership {
    /// After a panic, it goes on with the lease in the `status` that was last published.
    pub fn new(setup: Setup, status: Arc<MembershipStatus>) -> Self {
        Self {
            setup,
            view: View::default(),
            rounds: Rounds::every(EVERY),
            round_began: Uptime::default(),
            request: None,
            member: 0,
            untried: 0,
            is_connected: false,
            is_watching: false,
            lease: status.lease,
            lease_ttl: status.lease_ttl,
            is_registered: false,
            has_acted_on_lead: false,
            is_id_taken: false,
            blocked_since: None,
            was_lost: false,
            is_departing: false,
            status,
        }
    }

    fn ask(&mut self, request: Request, effects: &mut Vec<Effect>) {
        self.request = Some(request);
        effects.push(Effect::Ask(request));
    }

    /// Starts a round's requests to one member.
    fn attend(&mut self, effects: &mut Vec<Effect>) {
        self.has_acted_on_lead = false;
        self.is_id_taken = false;
        let request = match self.lease {
            _ if !self.is_connected => Request::Connect { member: self.member },
            Some(lease) => Request::Renew(lease),
            None => Request::Grant,
        };
        self.ask(request, effects);
    }

    fn go_on(&mut self, now: Now, response: Response, effects: &mut Vec<Effect>) {
        match response {
            Response::Connected => {
                self.is_connected = true;
                self.attend(effects);
            }
            Response::Renewed(_) if self.is_registered => self.ask(Request::Read, effects),
            Response::Renewed(lease) => self.ask(Request::Register(lease), effects),
            Response::LeaseIsDead => {
                self.was_lost = true;
                self.is_registered = false;
                self.ask(Request::Grant, effects);
            }
            Response::Granted(lease, ttl) => {
                self.lease = Some(lease);
                self.lease_ttl = ttl;
                self.ask(Request::Register(lease), effects);
            }
            // The node may start work meanwhile, and must then know the high-water marks in etcd.
            Response::IdIsTaken => {
                self.is_id_taken = true;
                self.ask(Request::Read, effects);
            }
            Response::Registry(registry) if self.is_id_taken => {
                self.end_round(now, Finding::IdIsTaken(registry), effects);
            }
            Response::Registered | Response::Done => self.ask(Request::Read, effects),
            Response::Registry(registry) => {
                self.is_registered = registry.members.contains(&self.setup.node);
                match self.move_for_lead(now, &registry) {
                    Some(request) => {
                        self.has_acted_on_lead = true;
                        self.ask(request, effects);
                    }
                    None => self.end_round(now, Finding::Registered(registry), effects),
                }
            }
        }
    }

    fn move_for_lead(&self, now: Now, registry: &Registry) -> Option<Request> {
        let lease = self.lease.filter(|_| !self.has_acted_on_lead)?;
        // A leader that cannot reach SQL cannot mint a generation.
        let is_fit = self.view.cluster.is_fresh(now);
        let is_willing = !self.view.is_leaving || registry.members.len() == 1;
        match &registry.leader {
            None if is_fit && is_willing => Some(Request::Campaign(lease)),
            Some((_, holder)) if *holder == lease && !is_fit => Some(Request::Resign(lease)),
            _ => None,
        }
    }

    fn try_next_member(&mut self, now: Now, why: String, effects: &mut Vec<Effect>) {
        let failed = self.member;
        // Connect afresh even to the same member: a password's token dies with the server.
        self.is_connected = false;
        self.member = (failed + 1) % self.setup.members.len();
        // etcd may be electing a leader, which then gives every lease a new life.
        self.blocked_since = None;
        self.untried -= 1;
        if self.untried == 0 {
            return self.end_round(now, Finding::Unreachable(why), effects);
        }
        if !self.was_lost {
            let text = format!("etcd member {} failed: {why}", self.setup.members[failed]);
            effects.push(Effect::Log(Log::Warn(text)));
        }
        self.attend(effects);
    }

    fn end_round(&mut self, now: Now, finding: Finding, effects: &mut Vec<Effect>) {
        self.request = None;
        self.rounds.end(now);
        effects.push(Effect::Reached(match &finding {
            Finding::Unreachable(why) => Err(why.clone()),
            Finding::Registered(_) | Finding::IdIsTaken(_) => Ok(()),
        }));
        let next = Arc::new(self.status_after(now, finding));
        let before = std::mem::replace(&mut self.status, next.clone());
        effects.push(Effect::Publish(next.clone()));

        let registry = &next.registry;
        if registry.assignment.generation > self.view.assignment.generation {
            effects.push(Effect::Adopt(registry.assignment.clone()));
        }
        if registry.members != before.registry.members || registry.leader != before.registry.leader
        {
            effects.push(Effect::WakeCoordinator);
        }
        if next.lease.is_some() && !std::mem::replace(&mut self.is_watching, true) {
            effects.push(Effect::Watch);
        }
    }

    fn status_after(&mut self, now: Now, finding: Finding) -> MembershipStatus {
        let mut next = MembershipStatus {
            registry: self.status.registry.clone(),
            read_at: self.status.read_at,
            lease: None,
            lease_ttl: self.lease_ttl,
            regained: self.status.regained.min(now.wall),
            enrolment: Enrolment::Admitted,
        };
        match finding {
            Finding::Registered(registry) => {
                if std::mem::take(&mut self.was_lost) {
                    next.regained = now.wall;
                }
                next.registry = registry;
                next.read_at = now.wall;
                next.lease = self.lease;
                self.blocked_since = None;
            }
            Finding::IdIsTaken(registry) => {
                next.registry = registry;
                next.read_at = now.wall;
                // The answer may have lain unread in a frozen process, so the round's start counts.
                let waited = self.round_began.since(*self.blocked_since.get_or_insert(now.uptime));
                let patience = self.lease_ttl * DUPLICATE_ID_TTLS + Duration::from_secs(1);
                next.enrolment =
                    if waited > patience { Enrolment::Duplicate } else { Enrolment::Waiting };
            }
            Finding::Unreachable(_) => {
                self.was_lost = true;
            }
        }
        next
    }

    /// `answer` is to the revocation, or else to the last request of a round that is given up.
    fn depart(&mut self, answer: Option<Result<Response, String>>, effects: &mut Vec<Effect>) {
        if let Some(Err(why)) = answer {
            let text = format!("the lease is left to expire, since etcd failed: {why}");
            return effects.extend([Effect::Log(Log::Debug(text)), Effect::Stop]);
        }
        match self.lease.take().filter(|_| self.is_connected) {
            Some(lease) => self.ask(Request::Revoke(lease), effects),
            None => effects.push(Effect::Stop),
        }
    }
}

//! The alerter core: tells each alert channel of incidents and their ends. The working node with
//! the lowest id speaks for all: unlike a leader, it is still there when etcd or SQL is not.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use super::{
    incident::{Recent, Situation, Texts, in_language},
    messages::{ChannelLimits, Listener, Message, Sent, Style},
};
use crate::domain::{
    calendar::Time,
    cluster::{heartbeat::STALE_AFTER, registry::MembershipStatus},
    message::Language,
    protocol::{Core, Log, Now, Rounds, Uptime},
    storage::{Unavailable, Versioned},
};

const EVERY: Duration = Duration::from_secs(1);
/// Just after SQL returns, every heartbeat looks old.
const SETTLING: Duration = Duration::from_secs(3);
/// A slow database seems to return at every reading, which must not silence the alerts.
const LONGEST_SETTLING: Duration = Duration::from_secs(10);

/// By channel name. It is kept in SQL, so that the next speaker repeats nothing.
pub type Told = BTreeMap<String, Texts>;

pub struct Alerter {
    node: String,
    language: Language,
    view: View,
    rounds: Rounds,
    phase: Phase,
    channels: Vec<Channel>,
    recent: Recent,
    /// `ClusterStatus::regained` when SQL was last asked what others have told.
    read_at: Option<Time>,
    /// Of the stored document.
    version: i64,
    /// The last time that the database took no writes.
    unwritable_at: Option<Uptime>,
    /// The last time that this node's heartbeat failed.
    heartbeat_failed_at: Option<Uptime>,
    settling_since: Option<Uptime>,
}

struct Channel {
    limits: ChannelLimits,
    listener: Listener,
    quiet_until: Uptime,
    sending: Option<Message>,
}

#[derive(Default)]
pub struct View {
    pub situation: Situation,
    pub membership: Arc<MembershipStatus>,
}

#[derive(Debug)]
pub enum Input {
    Tick,
    ToldRead(Result<Versioned<Told>, Unavailable>),
    /// With the channel's place in the settings.
    Sent(usize, Sent),
    ToldSaved(Result<(), Unavailable>),
}

#[derive(Debug)]
pub enum Effect {
    ReadTold,
    Send(usize, String),
    SaveTold(Versioned<Told>),
    Log(Log),
}

#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr, strum::VariantNames)]
pub enum Phase {
    /// Another node speaks.
    Silent,
    Watching,
    ReadingTold,
    Sending,
    SavingTold,
}

impl Core for Alerter {
    type View = View;
    type Input = Input;
    type Effect = Effect;
    type Phase = Phase;

    const TICK: Input = Input::Tick;

    fn see(&mut self, view: View) {
        self.view = view;
    }

    fn step(&mut self, now: Now, input: Input, effects: &mut Vec<Effect>) {
        self.phase = match input {
            Input::Tick if self.rounds.begin_if_due(now) => self.begin(now, effects),
            Input::Tick => return,
            Input::ToldRead(result) => {
                match result {
                    Ok(told) => self.catch_up(now, told),
                    Err(why) => effects.push(Effect::Log(why.log("past alerts were not read"))),
                }
                self.tell(now, effects)
            }
            Input::Sent(place, sent) => self.sent(now, place, sent, effects),
            Input::ToldSaved(result) => {
                effects
                    .extend(result.err().map(|why| Effect::Log(why.log("alerts were not saved"))));
                Phase::Watching
            }
        };
        if matches!(self.phase, Phase::Silent | Phase::Watching) {
            self.rounds.end(now);
        }
    }

    fn next_wake(&self) -> Option<Uptime> {
        self.rounds.next_wake()
    }

    fn phase(&self) -> Phase {
        self.phase
    }
}

impl Alerter {
    pub fn new(node: String, language: Language, channels: Vec<ChannelLimits>) -> Self {
        let channel = |limits| Channel {
            limits,
            listener: Listener::default(),
            quiet_until: Uptime::AT_ONCE,
            sending: None,
        };
        Self {
            node,
            language,
            view: View::default(),
            rounds: Rounds::every(EVERY),
            phase: Phase::Silent,
            channels: channels.into_iter().map(channel).collect(),
            recent: Recent::default(),
            read_at: None,
            version: 0,
            unwritable_at: None,
            heartbeat_failed_at: None,
            settling_since: None,
        }
    }

    fn begin(&mut self, now: Now, effects: &mut Vec<Effect>) -> Phase {
        if self.view.situation.writes.last_heartbeat_failed {
            self.heartbeat_failed_at = Some(now.uptime);
        }
        if !self.speaks(now) {
            self.forget_all();
            return Phase::Silent;
        }
        let cluster = &self.view.situation.cluster;
        if cluster.is_fresh(now) && self.read_at != Some(cluster.regained) {
            effects.push(Effect::ReadTold);
            return Phase::ReadingTold;
        }
        self.tell(now, effects)
    }

    fn speaks(&self, now: Now) -> bool {
        let View { situation: Situation { cluster, .. }, membership } = &self.view;
        // While nobody can write a heartbeat, and until all have again, only etcd knows who is there.
        let member_comes_first =
            self.heartbeat_failed_at.is_some_and(|at| now.uptime.since(at) < STALE_AFTER * 2)
                && membership.is_sound(now.wall)
                && membership.registry.members.iter().any(|member| *member < self.node);
        !member_comes_first && !cluster.working().any(|beat| beat.node < self.node)
    }

    /// If this node speaks again, it starts from what the others have told meanwhile.
    fn forget_all(&mut self) {
        self.channels.iter_mut().for_each(|channel| channel.listener = Listener::default());
        self.recent = Recent::default();
        self.read_at = None;
        self.unwritable_at = None;
        self.settling_since = None;
    }

    fn catch_up(&mut self, now: Now, mut told: Versioned<Told>) {
        self.read_at = Some(self.view.situation.cluster.regained);
        self.version = told.version;
        for channel in &mut self.channels {
            let incidents = told.value.remove(&channel.limits.name).unwrap_or_default();
            self.recent.see(incidents.clone(), now.wall);
            // What this node has said itself is ended in the same words.
            let own = std::mem::replace(&mut channel.listener.told, incidents);
            channel.listener.told.extend(own);
        }
    }

    /// Whether the database has only just returned, so that its rows may still mislead.
    fn waits_to_settle(&mut self, now: Now) -> bool {
        let Situation { cluster, writes, .. } = &self.view.situation;
        let is_unwritable = cluster.write_failure(writes, now).is_some();
        if is_unwritable {
            self.unwritable_at = Some(now.uptime);
        }
        let has_just_returned =
            cluster.is_fresh(now) && now.wall.since(cluster.regained) < SETTLING;
        let was_just_unwritable =
            self.unwritable_at.is_some_and(|at| now.uptime.since(at) < SETTLING);
        let is_settling = !is_unwritable && (has_just_returned || was_just_unwritable);
        self.settling_since = is_settling.then(|| self.settling_since.unwrap_or(now.uptime));
        self.settling_since.is_some_and(|since| now.uptime.since(since) < LONGEST_SETTLING)
    }

    fn tell(&mut self, now: Now, effects: &mut Vec<Effect>) -> Phase {
        if self.waits_to_settle(now) {
            return Phase::Watching;
        }
        let incidents = self.view.situation.incidents(&self.node, now);
        let open = self.recent.see(in_language(&incidents, self.language), now.wall);
        let style = Style::Incidents(self.language);
        for (place, channel) in self.channels.iter_mut().enumerate() {
            if now.uptime >= channel.quiet_until {
                let limit = channel.limits.longest_text;
                channel.sending = channel.listener.next_message(&open, style, limit);
                let text = channel.sending.as_ref().map(|message| message.text.clone());
                effects.extend(text.map(|text| Effect::Send(place, text)));
            }
        }
        if self.is_sending() { Phase::Sending } else { Phase::Watching }
    }

    fn sent(&mut self, now: Now, place: usize, sent: Sent, effects: &mut Vec<Effect>) -> Phase {
        let channel = &mut self.channels[place];
        if let Some(message) = channel.sending.take() {
            let text = message.text.clone();
            let (wait, is_given_up) =
                channel.listener.record(message, sent, channel.limits.spacing);
            channel.quiet_until = now.uptime + wait;
            if is_given_up {
                let name = &channel.limits.name;
                let text = format!("alert channel {name} will never get this: {text}");
                effects.push(Effect::Log(Log::Error(text)));
            }
        }
        if self.is_sending() {
            return Phase::Sending;
        }
        self.version = now.wall.0.max(self.version + 1);
        let told =
            self.channels.iter().map(|one| (one.limits.name.clone(), one.listener.told.clone()));
        effects.push(Effect::SaveTold(Versioned { version: self.version, value: told.collect() }));
        Phase::SavingTold
    }

    fn is_sending(&self) -> bool {
        self.channels.iter().any(|channel| channel.sending.is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{
        cluster::{placement::Tenure, status::ClusterStatus},
        samples::{after_ms, cluster, effects, heartbeat},
        storage::ShardRow,
    };

    fn alerter_of_b() -> Alerter {
        let spacing = Duration::from_secs(1);
        let channel = ChannelLimits { name: "chat".into(), spacing, longest_text: 999 };
        Alerter::new("b".into(), Language::En, vec![channel])
    }

    fn view_of(cluster: Arc<ClusterStatus>) -> View {
        View { situation: Situation { cluster, ..Situation::default() }, ..View::default() }
    }

    /// A round of node b at `millis`, when a and c last wrote heartbeats at these times.
    fn round(alerter: &mut Alerter, millis: i64, [a, c]: [i64; 2]) -> Vec<String> {
        let cluster = cluster(millis, &[("a", a), ("b", millis), ("c", c)]);
        alerter.see(view_of(cluster));
        effects(alerter, millis, Input::Tick)
    }

    #[test]
    fn idle_shards_are_told_though_a_slow_database_is_read_only_every_3_seconds() {
        let (alerter, mut cluster) = (&mut alerter_of_b(), Arc::<ClusterStatus>::default());
        let first_alert = (0..60_000).step_by(3000).find_map(|millis| {
            let now = after_ms(millis);
            let shards = vec![ShardRow { version: 0, fence: Tenure::default() }];
            cluster = cluster.followed_by(now, shards, vec![heartbeat("b", millis)], now).into();
            alerter.see(view_of(cluster.clone()));
            assert_eq!(effects(alerter, millis, Input::Tick), ["ReadTold"]);
            let nothing_told = Versioned { version: 0, value: Told::new() };
            Some(millis).zip(effects(alerter, millis, Input::ToldRead(Ok(nothing_told))).pop())
        });
        let alert = r#"Send(0, "ALERT: shards whose orders nobody matches: 1")"#;
        assert_eq!(first_alert, Some((21_000, alert.into())));
    }

    #[test]
    fn the_next_node_speaks_when_the_first_is_lost_and_repeats_nothing() {
        let alerter = &mut alerter_of_b();
        assert_eq!(round(alerter, 5000, [5000, 0]), [""; 0]);

        assert_eq!(round(alerter, 10_000, [5000, 0]), ["ReadTold"]);
        let told = Texts::from([("node_lost:c".into(), "node c is lost".into())]);
        let stored = Versioned { version: 1, value: Told::from([("chat".into(), told)]) };
        let alert = [r#"Send(0, "ALERT: node a is lost")"#];
        assert_eq!(effects(alerter, 10_000, Input::ToldRead(Ok(stored))), alert);
        effects(alerter, 10_500, Input::Sent(0, Sent::TryLater));
        effects(alerter, 10_500, Input::ToldSaved(Ok(())));

        assert_eq!(round(alerter, 11_000, [5000, 0]), [""; 0], "the channel is left alone");
        assert_eq!(round(alerter, 12_000, [5000, 0]), alert);
        assert!(
            effects(alerter, 12_000, Input::Sent(0, Sent::Delivered))[0].contains("node_lost:a")
        );
    }
}

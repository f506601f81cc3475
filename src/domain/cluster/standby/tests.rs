use super::*;
use crate::domain::samples::{after_ms, cluster, heartbeat};

/// What node `b` meets. It stands by for the one shard, which `a` owns. Times are in milliseconds.
#[derive(Clone, Copy)]
struct Scene {
    last_beacon: i64,
    last_heartbeat: i64,
    /// Until then `b` hears its own beacons, and can write to SQL.
    nats_until: i64,
    writable_until: i64,
    is_recovering: bool,
    owner_format: u32,
}

const NEVER: i64 = 99_999;
const CALM: Scene = Scene {
    last_beacon: NEVER,
    last_heartbeat: NEVER,
    nats_until: NEVER,
    writable_until: NEVER,
    is_recovering: false,
    owner_format: 2,
};
const DEATH: Scene = Scene { last_beacon: 3000, last_heartbeat: 3000, ..CALM };

/// Runs ten seconds with a reading of SQL every 200 ms. Returns when `b` does what.
fn story(scene: Scene) -> Vec<(i64, &'static str)> {
    let assignment =
        Arc::new(Assignment { standbys: vec!["b".into()], ..Assignment::alone("a", 1, 7) });
    let rows = vec![ShardRow { version: 0, fence: assignment.shards[0].clone() }];
    let mut standby = Standby::new(Setup { node: "b".into(), process: 1 }, Arc::default());
    let mut cluster = Arc::new(ClusterStatus::default());
    let mut story = Vec::new();
    for at in (200..10_000).step_by(200) {
        let mut beats = vec![
            heartbeat("a", at.min(scene.last_heartbeat) / 1000 * 1000),
            heartbeat("b", at.min(scene.writable_until)),
        ];
        beats[0].report.format = Some(scene.owner_format);
        beats[1].report.recovering = scene.is_recovering;
        cluster = cluster.followed_by(after_ms(at), rows.clone(), beats, after_ms(at)).into();
        standby.see(View {
            cluster: cluster.clone(),
            assignment: assignment.clone(),
            last_heartbeat_failed: at > scene.writable_until,
        });
        let beacon = |node: &str, until: i64| {
            (at <= until).then(|| {
                Input::Heard(Beacon { node: node.into(), process: 1, sent: at, can_judge: true })
            })
        };
        let heard =
            [beacon("a", scene.last_beacon.min(scene.nats_until)), beacon("b", scene.nats_until)];
        let mut effects = Vec::new();
        for input in heard.into_iter().flatten().chain([Input::Surveyed, Input::Tick]) {
            standby.step(after_ms(at), input, &mut effects);
        }
        story.extend(effects.iter().filter_map(|effect| match effect {
            Effect::Cover(covers) if covers.is_empty() => Some((at, "stops covering")),
            Effect::Cover(_) => Some((at, "covers")),
            Effect::TakeOver { .. } => Some((at, "takes over")),
            _ => None,
        }));
    }
    story
}

#[test]
fn a_dead_node_is_covered_and_then_taken_over_from_once() {
    assert_eq!(story(DEATH), [(3600, "covers"), (4400, "takes over")]);
}

#[test]
fn a_node_that_has_only_lost_nats_is_covered_until_its_next_heartbeat() {
    assert_eq!(
        story(Scene { last_beacon: 3000, ..CALM }),
        [(3600, "covers"), (4000, "stops covering")]
    );
}

#[test]
fn nothing_is_done_for_a_node_that_is_heard_or_while_none_can_be() {
    assert_eq!(story(Scene { last_heartbeat: 3000, ..CALM }), []);
    assert_eq!(story(Scene { nats_until: 3000, ..DEATH }), []);
}

#[test]
fn a_standby_that_has_lost_nats_or_cannot_write_goes_on_covering_and_takes_nothing() {
    assert_eq!(story(Scene { nats_until: 3600, ..DEATH }), [(3600, "covers")]);
    assert_eq!(story(Scene { writable_until: 3000, ..DEATH }), [(3600, "covers")]);
}

#[test]
fn a_recovering_standby_waits_until_the_heartbeat_is_stale() {
    assert_eq!(
        story(Scene { is_recovering: true, ..DEATH }),
        [(3600, "covers"), (7000, "takes over")]
    );
}

#[test]
fn standbys_are_off_beside_a_node_of_format_1() {
    assert_eq!(story(Scene { owner_format: 1, ..DEATH }), []);
}

#[test]
fn no_shard_is_left_to_a_node_that_cannot_judge() {
    let able_beside = |can_judge| {
        let mut standby = Standby::new(Setup { node: "b".into(), process: 1 }, Arc::default());
        standby.see(View { cluster: cluster(0, &[("b", 0), ("c", 0)]), ..View::default() });
        let beacon = Beacon { node: "c".into(), process: 1, sent: 0, can_judge };
        standby.step(after_ms(0), Input::Heard(beacon), &mut Vec::new());
        standby.able_nodes().concat()
    };
    assert_eq!([true, false].map(able_beside), ["bc", "b"]);
}
